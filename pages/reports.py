"""The project's reports, in one place."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from pages.widgets.items import pick_item
from pages.widgets.navigation import link
from pages.widgets.reports import report_downloads
from pages.widgets.session import current_project
from pages.widgets.text import answer, page_header, plain, shown_errors, synthetic_mark
from shaftwright.reports.document import Report
from shaftwright.workspace.areas import (
    alignment,
    loads,
    raft,
    raft_report,
    sea_trial,
    shaft,
    survey,
    vibration,
)
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import Item, Project

Build = Callable[[Project, Any], Report | None]

# Title, what it holds, who builds it, the page that has its inputs, and the kinds that it can
# be of. The first kind that the project has is offered.
REPORTS: tuple[tuple[str, str, Build, str, Sequence[Kind[Any]]], ...] = (
    (
        "Shaft-line calculation",
        "The submission to class: loads, films, checks with sources, tolerances and procedure.",
        shaft.report,
        "shaft_line",
        [shaft.LINES],
    ),
    (
        "Vibration calculation",
        "For class: the speeds to avoid, with torsional, whirling and axial vibration.",
        vibration.report,
        "shaft_vibration",
        [shaft.LINES],
    ),
    (
        "Alignment record",
        "For the surveyor: every reading, move and correction, the limits, and lines to sign.",
        alignment.report,
        "engine_alignment",
        [alignment.SESSIONS],
    ),
    (
        "Raft commissioning",
        "The raft, its load model with measured errors, the loads in service, and pressure advice.",
        raft_report.report,
        "pressure_advice",
        [loads.MODELS, raft.RAFTS],
    ),
    (
        "Sea trial vibration",
        "For acceptance: each point's level against its limit, the run-ups, and lines to sign.",
        sea_trial.report,
        "sea_trial",
        [sea_trial.TRIALS],
    ),
    (
        "Condition survey",
        "Every health trend, defect check and diagnosis, worst first.",
        lambda project, _: survey.report(project),
        "health_trend",
        [],
    ),
)


@st.cache_resource(max_entries=16, show_spinner=False)
def _built(_build: Build, _project: Project, _item: Item | None, key: object) -> Report | None:
    return _build(_project, _item)


def _card(title: str, contents: str, build: Build, page: str, kinds: Sequence[Kind[Any]]) -> None:
    project = current_project()
    st.subheader(title, anchor=False)
    st.write(contents)
    kind = next((kind for kind in kinds if kind.items(project)), None)
    if kind and kind not in picked:
        picked[kind] = pick_item(project, kind, f"Of the {kind.noun}")
    item = picked[kind] if kind else None
    key = title, item and item.revision, project.state()
    report = _built(build, project, item, key) if item or not kinds else None
    if report is None:
        link(page, "There is nothing to report yet. Start here.")
        return
    if report.out_of_date:
        answer(plain("\n".join(report.out_of_date)), "caution")
    st.caption(plain("\n".join(report.inputs)))
    synthetic_mark(report.synthetic)
    report_downloads(lambda: report, f"{item.name if item else project.name}, {title.lower()}")


page_header("Reports", "Documents for owners and surveyors. Each holds what its page shows.")
# Reports of one kind share a choice.
picked: dict[Kind[Any], Item | None] = {}
for entry in REPORTS:
    with st.container(border=True), shown_errors():
        _card(*entry)
