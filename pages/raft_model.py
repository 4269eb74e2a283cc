"""A raft on air springs: enter it, level it, see it deform, and prepare its commissioning."""

from functools import partial

import streamlit as st

from pages.widgets.charts import show_chart
from pages.widgets.raft_commissioning import show_commissioning
from pages.widgets.raft_editor import EDITOR
from pages.widgets.raft_limits import raft_report_downloads
from pages.widgets.session import current_project
from pages.widgets.tables import show_table
from pages.widgets.text import page_header, plain_label, show_verdict, shown_errors
from pages.widgets.toml_editor import edit_as_text, edit_in_tables, open_item
from shaftwright.charts.raft_drawing import raft_drawing
from shaftwright.charts.raft_shape import shape_in_3d, side_view
from shaftwright.loads.trials import Commissioning
from shaftwright.mechanics.raft import EXAMPLES, example_text
from shaftwright.reports.raft_results import RaftResult
from shaftwright.workspace.areas import raft_report
from shaftwright.workspace.areas.raft import RAFTS, design_of

VIEWS = ("Plan", "Deformed shape", "Bending alone", "From the side")


@st.fragment
def show_results(design: Commissioning, revision: int) -> None:
    verdict = st.container()
    view = st.segmented_control(
        "View", VIEWS, default=VIEWS[0], required=True, label_visibility="collapsed"
    )
    picture = st.container()
    st.caption("Change a zone's pressures from the levelled ones")
    with st.container(horizontal=True, gap="medium"):
        changes = {
            zone: st.slider(
                plain_label(zone), -60, 60, 0, 1, "%+d %%", key=f"{zone} {revision}", width=130
            )
            for zone in dict.fromkeys(design.zones)
        }
    state = design.with_zones_changed(changes)
    result = RaftResult(design, state)
    with verdict:
        show_verdict(result.conclusion)
    with picture:
        if view == "Plan":
            show_chart(raft_drawing(design.zoned_raft, state), key="plan")
            st.caption("Pressures are in MPa and loads in kg.")
        elif view == "From the side":
            show_chart(side_view(state), key="side")
        else:
            show_chart(shape_in_3d(state, bending_only=view == "Bending alone"), key="shape")
    for place, table in enumerate(result.tables()):
        with st.expander(table.caption, expanded=place == 0):
            show_table(table.frame, table.caption, decimals=table.decimals)


project = current_project()
page_header("Raft model", "A flexible raft on air springs, from its drawing to a plan of trials.")
item = open_item(project, RAFTS, "Raft", EXAMPLES, example_text)

tabs = st.tabs(["Results", "Commissioning", "Edit in tables", "Edit as TOML"])
with tabs[0], shown_errors():
    show_results(design_of(item), item.revision)
    raft_report_downloads(project, partial(raft_report.report, project, item))
with tabs[1], shown_errors():
    show_commissioning(project, item, design_of(item))
with tabs[2]:
    edit_in_tables(project, EDITOR, item)
with tabs[3]:
    edit_as_text(project, EDITOR, item)
