"""What the advice and the monitor share: the load limits, and the commissioning report."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from pages.widgets.items import opened
from pages.widgets.reports import report_downloads
from pages.widgets.tables import edit_table, whole_if_short
from pages.widgets.text import shown_errors
from shaftwright.files.tables import Table
from shaftwright.loads.campaign import Rig
from shaftwright.loads.limits import Limits
from shaftwright.reports.document import Report
from shaftwright.workspace.areas.load_limits import load_limits, save_limits
from shaftwright.workspace.project import Item, Project


def opened_or_none(item: Item | None) -> Item | None:
    return opened(item) if item else None


def edit_rows(frame: pd.DataFrame, title: str, key: str) -> Table:
    """A table with a fixed row for each name in its first column."""
    height = whole_if_short(frame)
    edited = edit_table(frame, key, rows="fixed", locked=[frame.columns[0]], height=height)
    return Table.from_frame(edited, title)


def edit_load_limits(project: Project, item: Item | None, rig: Rig) -> None:
    with st.form("load limits", border=False):
        st.caption("From the bearing's maker or the alignment calculation. Blank: no limit.")
        frame = load_limits(item, rig).frame("Load")
        table = edit_rows(frame, "Limits", f"limits {item and item.revision} {rig}")
        if st.form_submit_button("Save the limits", type="primary"):
            with shown_errors():
                save_limits(project, item, loads=Limits.of_loads(table, rig))
                st.rerun()


def raft_report_downloads(project: Project, build: Callable[[], Report]) -> None:
    report_downloads(build, f"{project.name} raft commissioning")
