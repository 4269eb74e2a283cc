"""Everything that a project stores, its jobs, and its archive."""

import io
from datetime import datetime

import pandas as pd
import streamlit as st

from pages.widgets.items import confirm_deletion, delete_button, show_if_out_of_date
from pages.widgets.jobs import job_panel
from pages.widgets.session import current_project, current_workspace, switch_to
from pages.widgets.tables import show_table
from pages.widgets.text import answer, page_header, plain, plain_label, shown_errors
from shaftwright.workspace.archive import export_project, import_project, saved_items
from shaftwright.workspace.areas.signals import TABLE_CHOICES
from shaftwright.workspace.file_store import is_intact, safe_file_name
from shaftwright.workspace.project import Item, Project
from shaftwright.workspace.provenance import changes
from shaftwright.workspace.vessel import add_example, projects_or_example

TIME = "%Y-%m-%d %H:%M"


def _stored(project: Project) -> None:
    items = [item for item in saved_items(project) if item.kind != TABLE_CHOICES.key]
    if not items:
        st.caption("Nothing is stored yet. Uploads, models and results appear here.")
        return
    rows = pd.DataFrame([_row(project, item) for item in items])
    show_table(rows, "Stored items", decimals={"Size [kB]": 1})
    by_revision = {item.revision: item for item in items}
    chosen = st.selectbox(
        "Download or delete",
        by_revision,
        index=None,
        placeholder="Choose an item",
        format_func=lambda key: f"{by_revision[key].name} ({by_revision[key].noun})",
    )
    if chosen in by_revision:
        item = by_revision[chosen]
        show_if_out_of_date(project, item)
        with st.container(horizontal=True):
            if not _is_damaged(item):
                st.download_button(
                    "Download",
                    item.file.read_bytes if item.path else item.text,
                    file_name=item.path.name if item.path else safe_file_name(f"{item.name}.json"),
                    icon=":material/download:",
                    on_click="ignore",
                )
            delete_button(project, item)


def _row(project: Project, item: Item) -> dict[str, object]:
    size = item.path.stat().st_size if item.path and item.path.exists() else 0
    outdated = "out of date" if changes(project, item) else ""
    return {
        "Name": item.name,
        "Kind": item.noun,
        "State": "damaged" if _is_damaged(item) else outdated,
        "Synthetic": "yes" if item.synthetic else "no",
        "Saved": item.saved_at.astimezone().strftime(TIME),
        "Size [kB]": (size + len(item.text)) / 1000,
    }


def _is_damaged(item: Item) -> bool:
    return item.path is not None and not is_intact(item.path)


def _offer_repair(project: Project, item: Item) -> None:
    with shown_errors():
        label = f"A good copy of the {item.noun} '{item.name}'"
        if upload := st.file_uploader(plain_label(label), key=f"repair {item.revision}"):
            project.restore_file(item, upload.getvalue())
            st.rerun()


def _jobs(project: Project) -> None:
    job_panel(project)
    rows = [
        (job.title, datetime.fromtimestamp(job.submitted).strftime(TIME), job.state)
        for job in project.jobs()
    ]
    if rows:
        show_table(pd.DataFrame(rows, columns=["Job", "Started", "State"]), "Jobs")
    else:
        st.caption("No job has run yet. Training runs as a job, and goes on if you close this tab.")


def _archive_bytes(project: Project) -> bytes:
    stream = io.BytesIO()
    export_project(project, stream)
    return stream.getvalue()


def _archive(project: Project) -> None:
    st.download_button(
        "Export this project",
        lambda: _archive_bytes(project),
        file_name=safe_file_name(f"{project.name}.shaftwright.zip"),
        icon=":material/archive:",
        type="primary",
        disabled=any(map(_is_damaged, saved_items(project))),
        on_click="ignore",
    )
    upload = st.file_uploader("Import an archive, as a new project", type="zip")
    if upload and st.button("Import"):
        with shown_errors():
            switch_to(import_project(current_workspace(), upload, upload.name))


def _settings(project: Project) -> None:
    workspace = current_workspace()

    def delete() -> None:
        workspace.delete_project(project)
        switch_to(projects_or_example(workspace)[0])

    with st.form("rename", border=False), shown_errors():
        name = st.text_input("The project's name", project.name)
        if st.form_submit_button("Rename"):
            switch_to(workspace.rename_project(project, name))
    with st.container(horizontal=True):
        if st.button("Add a fresh example vessel", icon=":material/add:"):
            switch_to(add_example(workspace))
        if st.button("Delete this project", icon=":material/delete:"):
            confirm_deletion(
                f"the project '{project.name}' with all its uploads, models and results", delete
            )


page_header("Files and jobs", "What this project stores, its background work, and its archive.")
for damaged in filter(_is_damaged, saved_items(current_project())):
    answer(
        f"The stored file of the {damaged.noun} **{plain(damaged.name)}** is damaged or missing. "
        "Upload a good copy, or delete the item. Until then the project cannot be exported.",
        "bad",
    )
    _offer_repair(current_project(), damaged)
PARTS = {"Stored": _stored, "Jobs": _jobs, "Export and import": _archive, "Project": _settings}
for tab, draw in zip(st.tabs(list(PARTS)), PARTS.values(), strict=True):
    with tab:
        draw(current_project())
