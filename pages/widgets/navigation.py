"""The pages, and the frame that is drawn round each."""

from typing import Any

import streamlit as st

from pages.widgets import items, session
from pages.widgets.text import shown_errors
from shaftwright.resources import APP_ROOT, ASSETS
from shaftwright.workspace.project import Item

# File, title and icon.
PAGES = {
    "Project": (
        ("overview", "Overview", "dashboard"),
        ("tour", "Tour", "tour"),
        ("reports", "Reports", "description"),
        ("project_files", "Files and jobs", "folder_open"),
    ),
    "Align": (
        ("shaft_line", "Shaft line", "straighten"),
        ("shaft_fitting", "Offsets, gap and sag", "height"),
        ("shaft_vibration", "Shaft vibration", "vibration"),
        ("shaft_submission", "Submission", "fact_check"),
        ("shaft_measurements", "Measurements", "square_foot"),
        ("engine_alignment", "Engine alignment", "build"),
    ),
    "Loads": (
        ("bearing_loads", "Bearing loads", "weight"),
        ("pressure_advice", "Pressure advice", "tune"),
        ("load_monitor", "Load monitor", "monitoring"),
        ("raft_model", "Raft model", "grid_on"),
    ),
    "Monitor": (
        ("live", "Live", "sensors"),
        ("sea_trial", "Sea trial", "directions_boat"),
        ("signals", "Signals", "graphic_eq"),
        ("forecast", "Forecast", "show_chart"),
        ("health_trend", "Health trend", "trending_up"),
        ("bearing_defects", "Bearing defects", "troubleshoot"),
        ("diagnosis", "Diagnosis", "stethoscope"),
    ),
    "Compare methods": (
        ("alignment_study", "Alignment study", "science"),
        ("load_methods", "Load methods", "science"),
        ("forecast_methods", "Forecast methods", "science"),
        ("diagnosis_methods", "Diagnosis methods", "science"),
    ),
}


def run(start: str = "overview") -> None:
    st.set_page_config(page_icon=str(ASSETS / "icon.svg"), layout="wide", initial_sidebar_state=232)
    st.logo(str(ASSETS / "logo.svg"), icon_image=str(ASSETS / "icon.svg"), size="large")
    st.html(ASSETS / "theme.css")
    pages = {
        name: st.Page(
            APP_ROOT / "pages" / f"{name}.py",
            title=title,
            icon=f":material/{icon}:",
            default=name == start,
        )
        for group in PAGES.values()
        for name, title, icon in group
    }
    page = st.navigation(list(pages.values()), position="hidden")
    with shown_errors():
        with st.sidebar:
            project = session.choose_project()
        if project is None:
            session.show_missing_project()
            return
        st.session_state["pages"] = pages
        for heading, group in PAGES.items():
            st.sidebar.caption(heading)
            with st.sidebar.container(gap=None):
                for name, _, _ in group:
                    link(name)
        items.forget_on_arrival((project.id, page.title))
        page.run()


def link(page: str, label: str | None = None, *, item: Item | None = None, **options: Any) -> None:
    """A link to a page, by its file's name, which opens on `item`. `label` is Markdown."""
    # The project is in the address, so that a link opened in a new tab stays in it.
    query = {"project": session.current_project().id} | ({item.kind: item.name} if item else {})
    st.page_link(st.session_state["pages"][page], label=label, query_params=query, **options)
