"""Which project a browser tab is in."""

import hashlib
import os
import uuid
from dataclasses import replace
from typing import cast

import streamlit as st

from pages.widgets.text import answer, shown_errors
from shaftwright.gate import BROWSER_COOKIE
from shaftwright.workspace.project import Project
from shaftwright.workspace.store import Workspace
from shaftwright.workspace.vessel import projects_or_example


def current_project() -> Project:
    return st.session_state["project"]


def current_workspace() -> Workspace:
    return cast(Workspace, current_project().workspace)


def browser_id() -> str:
    """The same across one browser's tabs and reloads, and different in any other browser."""
    name = st.context.cookies.get(BROWSER_COOKIE) or current_project().author
    return hashlib.sha256(str(name).encode()).hexdigest()[:12]


def switch_to(project: Project) -> None:
    """Open another project, leaving behind whatever was typed into this one's pages."""
    st.session_state["next project"] = project
    st.rerun()


def choose_project() -> Project | None:
    """None if this tab's project, or that of its link, is gone. No other takes its place."""
    state = st.session_state
    if wanted := state.pop("next project", None):
        state.clear()
    wanted = wanted or state.get("project")
    workspace = wanted.workspace if wanted else _workspace(os.environ.get("SHAFTWRIGHT_WORKSPACE"))
    projects = {project.id: project for project in projects_or_example(workspace)}
    wanted_id = wanted.id if wanted else st.query_params.get("project") or next(iter(projects))
    if project := projects.get(wanted_id):
        state["project"] = replace(project, author=state.setdefault("author", uuid.uuid4().hex))
    if st.query_params.get("project") != wanted_id:
        st.query_params["project"] = wanted_id

    ids = sorted(projects, key=lambda key: projects[key].name.casefold())
    chosen = st.selectbox(
        "Project",
        ids,
        index=ids.index(wanted_id) if project else None,
        format_func=lambda key: projects[key].name,
        placeholder="Choose a project",
        key=f"project picker {project and project.id}",
    )
    if chosen and chosen != wanted_id:
        switch_to(projects[chosen])
    if st.button("New project", icon=":material/add:", type="tertiary"):
        _new_project(workspace)
    return current_project() if project else None


def show_missing_project() -> None:
    st.title("Project not found", anchor=False)
    answer(
        "This project was deleted, or its link is of another workspace. "
        "Choose a project in the sidebar, or create one.",
        "caution",
    )


@st.cache_resource(show_spinner=False)
def _workspace(folder: str | None) -> Workspace:
    return Workspace(folder)


@st.dialog("New project")
def _new_project(workspace: Workspace) -> None:
    with st.form("new project", border=False):
        name = st.text_input("Vessel or rig", placeholder="Hull 12")
        if st.form_submit_button("Create", type="primary"):
            with shown_errors():
                switch_to(workspace.create_project(name))
