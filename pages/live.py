"""A running feed: its values, its alarms and their acknowledgement, and its history."""

import codecs
from collections.abc import Sequence

import streamlit as st

from pages.widgets.charts import show_chart
from pages.widgets.items import delete_button, pick_item
from pages.widgets.jobs import job_panel
from pages.widgets.live_board import show_board, show_summary
from pages.widgets.navigation import link
from pages.widgets.session import current_project
from pages.widgets.tables import MAX_ROWS_SHOWN, show_result_table, show_table
from pages.widgets.text import answer, page_header, plain, plain_label, show_verdict, shown_errors
from shaftwright.charts.live import live_chart
from shaftwright.errors import InputError
from shaftwright.feeds.status import FeedStatus, LoggedAlarm, alarm_table, shown_time
from shaftwright.files.export import csv_chunks
from shaftwright.results import ResultTable
from shaftwright.workspace.areas import feeds
from shaftwright.workspace.areas.trends import TRENDS
from shaftwright.workspace.feed_store import FEEDS, StoredFeed
from shaftwright.workspace.file_store import safe_file_name
from shaftwright.workspace.jobs import function_name
from shaftwright.workspace.project import Item, Project

PERIODS = {
    "10 minutes": 600,
    "Hour": 3_600,
    "Day": 86_400,
    "Week": 7 * 86_400,
    "Month": 31 * 86_400,
    "Year": 366 * 86_400,
}
_MOST_CHARTS, _MOST_BUTTONS = 8, 8


def alarms_seen(status: FeedStatus) -> object:
    """When this changes, the parts of the page that do not refresh themselves are out of date."""
    return status.alarms, status.is_running


@st.fragment(run_every=0.5)
def board(feed: StoredFeed, others: Sequence[StoredFeed]) -> None:
    try:
        status = feed.status()
        beside = [(other.item, other.status()) for other in others]
    except InputError as error:
        answer(plain(error), "bad")
        return
    show_board(feed.item, status)
    for item, other in beside:
        if other.conclusion.state in ("bad", "caution") and not other.setup.is_demo:
            show_summary(item, other)
    if alarms_seen(status) != st.session_state["alarms seen"]:
        st.rerun()


def acknowledge(feed: StoredFeed, alarms: Sequence[LoggedAlarm]) -> None:
    """`alarms` are those that the user saw, and not any that have come since."""
    state = st.session_state
    try:
        feed.acknowledge([at.number for at in alarms], state["watchkeeper"], state["alarm note"])
        state["alarm note"] = ""
    except InputError as error:
        state["acknowledge refused"] = str(error)


def alarm_form(feed: StoredFeed, status: FeedStatus) -> None:
    waiting = [at for at in status.alarms if not at.acknowledged]
    for at in status.open_alarms:
        if at.acknowledged:
            when = shown_time(at.acknowledged)
            said = f"{at.title} was acknowledged by {at.acknowledged_by} at {when}."
            st.markdown(f":material/done_all: {plain(said)} {plain(at.note)}")
    if not waiting:
        return
    with st.form("acknowledge", enter_to_submit=False):
        name, note = st.columns([1, 4])
        name.text_input("Your name", key="watchkeeper")
        note.text_input("Note", key="alarm note", placeholder="What you found, or did")
        if refusal := st.session_state.pop("acknowledge refused", ""):
            answer(plain(refusal), "bad")
        groups = [[at] for at in waiting[:_MOST_BUTTONS]] + [waiting] * (len(waiting) > 1)
        for group in groups:
            button, words = st.columns([1, 4], vertical_alignment="center")
            button.form_submit_button(
                "Acknowledge" if len(group) == 1 else f"Acknowledge these {len(group)}",
                key=f"acknowledge {group[0].number} {len(group)}",
                type="primary" if len(group) == 1 else "secondary",
                width="stretch",
                on_click=acknowledge,
                args=(feed, group),
            )
            words.markdown(_described(group))


def _described(group: Sequence[LoggedAlarm]) -> str:
    if len(group) > 1:
        return "The alarm log below lists them." if len(group) > _MOST_BUTTONS else ""
    (at,) = group
    end = f"cleared at {shown_time(at.cleared)}" if at.cleared else "still open"
    return f"**{plain(at.title)}**, {plain(f'from {shown_time(at.time)}, {end}. {at.detail}')}"


@st.fragment(run_every=2)
def advice(feed: StoredFeed) -> None:
    status = feed.status()
    if not status.advice:
        return
    st.subheader("Pressure advice", anchor=False)
    show_verdict(status.advice.verdict)
    if len(table := status.advice_table()):
        places = dict.fromkeys(table.columns[1:], 3 if table.iloc[:, 1].max() < 100 else 0)
        caption = f"Pressures to set, worked out at {shown_time(status.advice.time)}"
        show_result_table(ResultTable(caption, table, places), key="advice")


@st.fragment(run_every=5)
def history(feed: StoredFeed, period_s: float, names: Sequence[str]) -> None:
    status, found = feed.status(), feed.history(period_s)
    with st.container(key="live-charts"):
        for value in map(status.snapshot.values.get, names):
            if value and (curves := found.curves(value)):
                chart = live_chart(value, found.scale, found.bins.starts, curves)
                show_chart(chart, key=f"live {value.name} {period_s}")
    st.caption(
        f"Each point is the mean over {found.bins.width_s:,} s. The shade reaches the lowest and "
        "the highest reading, and for a load the edges of its 90 % band."
    )


@st.fragment(run_every=5)
def details(feed: StoredFeed) -> None:
    status = feed.status()
    for caption, frame in (
        ("Recordings", status.recording_table()),
        ("Readings", status.value_table()),
    ):
        if len(frame):
            show_result_table(ResultTable(caption, frame))
    st.caption(plain(status.conclusion.not_checked_text))


def readings_csv(feed: StoredFeed, period_s: float) -> bytes:
    return b"".join([codecs.BOM_UTF8, *csv_chunks(feed.reading_tables(period_s))])


def show_history(feed: StoredFeed, status: FeedStatus) -> None:
    st.subheader("History", anchor=False)
    period = st.segmented_control("Period", PERIODS, default="10 minutes", required=True)
    usual = [at.name for at in status.watched][:_MOST_CHARTS]
    key = f"charts of {feed.item.name}"
    names = st.multiselect(
        "Show", status.snapshot.values, usual, key=key, max_selections=_MOST_CHARTS
    )
    history(feed, PERIODS[period], names)
    st.download_button(
        "The readings of this period",
        lambda: readings_csv(feed, PERIODS[period]),
        file_name=safe_file_name(f"{feed.item.name} readings.csv"),
        icon=":material/download:",
        on_click="ignore",
    )


def show_feed(project: Project, feed: StoredFeed, others: Sequence[StoredFeed]) -> None:
    status = feed.status()
    st.session_state["alarms seen"] = alarms_seen(status)
    board(feed, others)
    with st.container():
        alarm_form(feed, status)
    advice(feed)
    if status.snapshot.values:
        show_history(feed, status)
    st.subheader("Alarm log", anchor=False)
    if log := feed.alarm_log(MAX_ROWS_SHOWN):
        show_table(alarm_table(log), "Alarm log")
    if len(log) in (0, MAX_ROWS_SHOWN):
        st.caption(f"These are the newest {len(log):,}." if log else "There has been no alarm.")
    with st.expander("All readings and checks"):
        details(feed)
    for trend in filter(None, (TRENDS.get(project, at) for at in status.setup.trends)):
        link("health_trend", f"The trend of {plain_label(trend.name)}", item=trend)
    st.caption(plain(f"This feed reads {' and '.join(status.setup.sources)}."))
    if not status.is_running:
        delete_button(project, feed.item, "Delete this feed with its readings and alarms")


def choose_feed(project: Project, items: list[Item]) -> Item | None:
    """A control room's screen must stay on its feed when someone else plays the demo."""
    plays = st.session_state.get("plays demo", False)
    items = sorted(items, key=lambda item: (FEEDS.load(item).is_demo != plays, item.name))
    if len(items) < 2:
        return next(iter(items), None)
    return pick_item(project, FEEDS, "Feed", among=items, follow_new=plays)


@st.fragment(run_every=1)
def wait_for_feeds(project: Project, known: set[tuple[str, int]]) -> None:
    if {(item.name, item.revision) for item in FEEDS.items(project)} != known:
        st.rerun()


project = current_project()
items = FEEDS.items(project)
page_header("Live", "Loads, alarms and bearing health as the readings arrive.")
wait_for_feeds(project, {(item.name, item.revision) for item in items})
choice, shown = st.container(), st.container()
with choice:
    picked = choose_feed(project, items)
with shown, shown_errors():
    if picked:
        others = [StoredFeed(project, item) for item in items if item.name != picked.name]
        show_feed(project, StoredFeed(project, picked), others)
    else:
        answer(
            "No feed runs into this project yet. A feed is started on the server, from a file that "
            "names its log, its controller or its folder of recordings. The guide *Live "
            "monitoring* leads from the controller's tag list to a service."
        )
        st.code(f"shaftwright feed run FEED.toml --project {project.id}", language=None)
with choice if picked and FEEDS.load(picked).is_demo else st.container():
    is_playing = job_panel(project, feeds.play_demo)
    if not is_playing and st.button("Play the demo", icon=":material/play_arrow:"):
        st.session_state["plays demo"] = True
        for job in project.jobs():
            if job.function == function_name(feeds.play_demo) and not job.active:
                project.workspace.jobs.dismiss(job)
        project.submit(feeds.play_demo, "Live demo")
        st.rerun()
    if not picked:
        st.caption(
            "For a minute, a synthetic twin of the example's raft loses air and is set right."
        )
