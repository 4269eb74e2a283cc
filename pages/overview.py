"""A project's state at a glance."""

import streamlit as st

from pages.widgets.jobs import job_panel
from pages.widgets.live_board import show_summary
from pages.widgets.navigation import link
from pages.widgets.session import current_project
from pages.widgets.text import (
    VERDICTS,
    answer,
    page_header,
    plain,
    plain_label,
    shown_errors,
    synthetic_mark,
)
from shaftwright.workspace.areas.feeds import LIVE
from shaftwright.workspace.feed_store import FEEDS, StoredFeed
from shaftwright.workspace.project import Project
from shaftwright.workspace.status import Status
from shaftwright.workspace.vessel import overview

FIRST_STEPS = {
    "shaft_line": "Enter a shaft line and calculate its bearing loads",
    "engine_alignment": "Align the main engine in a guided session",
    "bearing_loads": "Upload a raft's commissioning tables and predict its loads",
    "signals": "Upload a vibration recording",
    "diagnosis": "Train a diagnosis on labelled recordings",
    "live": "Watch a running shaft, or play the demo of it",
}


# More than this many items of one topic are folded away.
_LISTED = 3


@st.cache_data(max_entries=32, show_spinner="Reading the project")
def _overview(_project: Project, state: object) -> dict[str, list[Status]]:
    """Without the live feeds, which change while the project's items do not."""
    return {title: found for title, found in overview(_project).items() if title != LIVE.title}


@st.fragment(run_every=2)
def _live(project: Project) -> None:
    for item in FEEDS.items(project):
        with shown_errors():
            status = StoredFeed(project, item).status()
            show_summary(item, status)
            link("live", f"Open the live page of {plain_label(item.name)}", item=item)


def _card(title: str, statuses: list[Status]) -> None:
    """The worst item in full, and a line for each of the others."""
    first, *others = statuses
    word, icon, colour = VERDICTS[first.verdict.state]
    with st.container(border=True, height="stretch"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{title}**", width="stretch")
            st.badge(word, icon=icon, color=colour)
        st.subheader(plain(first.verdict.headline), anchor=False)
        st.caption(f"**{plain(first.item.name)}.** {plain(first.verdict.detail)}")
        if first.verdict.not_checked:
            st.caption(plain(first.verdict.not_checked_text))
        _lines(others[:_LISTED])
        if rest := others[_LISTED:]:
            with st.expander(f"{len(rest)} more"):
                _lines(rest)
        st.space("stretch")
        with st.container(horizontal=True, vertical_alignment="center"):
            link(first.page, item=first.item, width="content")
            synthetic_mark(any(status.item.synthetic for status in statuses))


def _lines(statuses: list[Status]) -> None:
    for status in statuses:
        word, icon, colour = VERDICTS[status.verdict.state]
        said = f"{status.item.name}: {status.verdict.headline}"
        link(status.page, f":{colour}-badge[{icon} {word}] {plain_label(said)}", item=status.item)


project = current_project()
page_header(plain(project.name), "The state of this vessel's shafting at a glance, worst first.")
found = _overview(project, project.state())
if has_feeds := bool(FEEDS.items(project)):
    _live(project)
if not (found or has_feeds):
    answer("This project has no results yet. Start with the job in hand.")
    for page, step in FIRST_STEPS.items():
        link(page, step)
with st.container(key="cards"):  # The theme lays them out as a grid.
    for title, statuses in found.items():
        _card(title, statuses)

st.subheader("Jobs", anchor=False)
if not job_panel(project):
    st.caption("No job is running.")
