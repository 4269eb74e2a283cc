"""The project's four reports, in one place."""

from collections.abc import Callable

import streamlit as st

from pages.widgets.navigation import link
from pages.widgets.reports import report_downloads
from pages.widgets.session import current_project
from pages.widgets.text import page_header, plain, shown_errors, synthetic_mark
from shaftwright.reports.document import Report
from shaftwright.workspace.areas import alignment, health, raft, shaft
from shaftwright.workspace.project import Project

Build = Callable[[Project], Report | None]

# Title, what it holds, who builds it, and the page that has its inputs.
REPORTS: tuple[tuple[str, str, Build, str], ...] = (
    (
        "Shaft-line calculation",
        "The model, its loads and curves in each condition, and every check with its source.",
        lambda at: next((shaft.report(at, item) for item in shaft.LINES.items(at)), None),
        "shaft_line",
    ),
    (
        "Alignment record",
        "For the surveyor: every reading, move and correction, the limits, and lines to sign.",
        alignment.report,
        "engine_alignment",
    ),
    (
        "Raft commissioning",
        "The raft, its load model with measured errors, the loads in service, and pressure advice.",
        raft.report,
        "pressure_advice",
    ),
    (
        "Condition survey",
        "The health trend, the evidence for a bearing defect, and the last diagnosis.",
        health.report,
        "health_trend",
    ),
)


@st.cache_resource(max_entries=16, show_spinner=False)
def _built(_build: Build, _project: Project, title: str, state: object) -> Report | None:
    return _build(_project)


def _card(project: Project, title: str, contents: str, build: Build, page: str) -> None:
    st.subheader(title, anchor=False)
    st.write(contents)
    report = _built(build, project, title, project.state())
    if report is None:
        link(page, "There is nothing to report yet. Start here.")
        return
    st.caption(plain("\n".join(report.inputs)))
    synthetic_mark(report.synthetic)
    report_downloads(lambda: report, f"{project.name}, {title.lower()}")
    link(page, "Report on other inputs")


page_header("Reports", "Documents for owners and surveyors, from this project's newest results.")
for entry in REPORTS:
    with st.container(border=True), shown_errors():
        _card(current_project(), *entry)
