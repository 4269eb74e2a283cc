"""The best offsets, gap and sag at the open flanges, and the moves that meet them."""

import streamlit as st

from pages.widgets.charts import show_chart
from pages.widgets.fitting_offsets import best_offsets
from pages.widgets.measurement_settings import Fields, opening_fields
from pages.widgets.measurement_sheets import sheet_panel
from pages.widgets.navigation import link
from pages.widgets.session import current_project
from pages.widgets.shaft_lines import on_a_line
from pages.widgets.tables import show_result_table
from pages.widgets.tabs import Views, show_views
from pages.widgets.text import (
    answer,
    page_header,
    plain,
    show_verdict,
    shown_errors,
)
from shaftwright.alignment.fitting.attitude import ATTITUDE_HEADERS, READING_NAMES, Attitude
from shaftwright.alignment.fitting.gap_sag import SIGNS, Opening, OpenLine, open_line
from shaftwright.alignment.measurements.kinds import Sheet
from shaftwright.charts.fitting import open_line_chart
from shaftwright.mechanics.line import ShaftLine
from shaftwright.workspace.areas import measurements
from shaftwright.workspace.project import Item, Project

_SLIDER_RANGES = (3.0, 3.0, 3.0, 0.5, 0.5, 0.5)


def gap_and_sag(project: Project, item: Item, line: ShaftLine) -> None:
    top = st.container()
    with st.expander("Which flanges are open"):
        fields = Fields({}, f"opening {item.revision}")
        opening_fields(fields, line)
    link("shaft_line", "Edit the flanges, temporary supports and loads on the shaft line's page")
    with top, shown_errors():
        opened = open_line(line, Opening(**fields.read()))
        show_verdict(opened.conclusion)
        for note in opened.notes:
            answer(plain(note), "caution")
        show_chart(open_line_chart(opened))
        st.caption(SIGNS)
        flanges, supports = opened.tables()
        show_result_table(flanges)
        with st.expander("Loads on the bearings and temporary supports"):
            show_result_table(supports)
        if any(piece.is_engine for piece in opened.pieces[1:]):
            what_if(opened)


@st.fragment
def what_if(opened: OpenLine) -> None:
    st.subheader("If the engine stood elsewhere", anchor=False)
    columns = [at for _ in range(2) for at in st.columns(3, vertical_alignment="bottom")]
    attitude = [
        column.slider(label, -reach, reach, 0.0, 0.01)
        for column, label, reach in zip(columns, ATTITUDE_HEADERS, _SLIDER_RANGES, strict=True)
    ]
    reading, design = opened.reading_at(Attitude(*attitude)), opened.engine_flange.reading
    st.caption(f"Then {plain(opened.engine_flange.name)} would read:")
    with st.container(horizontal=True):
        for name, value, change in zip(
            READING_NAMES, reading.values, (reading - design).values, strict=True
        ):
            moved = f"{change:+.2f} mm" if round(change, 2) else None
            st.metric(name, f"{round(value, 2) + 0:+.2f} mm", moved, delta_color="off")


def moves(project: Project, item: Item, sheet: Sheet) -> None:
    result = measurements.evaluate(project, sheet)
    show_verdict(result.conclusion)
    for note in result.notes:
        answer(plain(note), "caution")
    for table in result.tables():
        show_result_table(table)


def flange_readings(project: Project) -> None:
    how = f"{SIGNS} An empty horizontal or axial reading counts as specified."
    sheet_panel(project, "gap-sag", moves, how)


page_header(
    "Offsets, gap and sag",
    "Find the best bearing offsets, and the flange readings that set them on board.",
)
views: Views = {
    "Best offsets": on_a_line(best_offsets),
    "Gap and sag": on_a_line(gap_and_sag),
    "Flange readings": flange_readings,
}
show_views(views, "fitting", current_project())
