"""Jack-up, crank, sighting and strain sheets, and the offsets that explain the readings."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from pages.widgets.charts import show_chart
from pages.widgets.measurement_sheets import save, sheet_panel
from pages.widgets.session import current_project
from pages.widgets.tables import show_result_table
from pages.widgets.tabs import Views, show_views
from pages.widgets.text import answer, page_header, plain, show_verdict, shown_errors
from shaftwright.alignment.measurements.jack_up import JackUp, JackUpSetup
from shaftwright.alignment.measurements.jack_up_sheet import read_branches
from shaftwright.alignment.measurements.kinds import SHEETS, Sheet
from shaftwright.charts import measurements as charts
from shaftwright.errors import validated
from shaftwright.workspace.areas import measurements, shaft
from shaftwright.workspace.project import Item, Project

WINDOWS = {"lifting_mm": "Lifting line", "lowering_mm": "Lowering line"}


@st.fragment
@shown_errors()
def jack_up(project: Project, item: Item, sheet: Sheet) -> None:
    setup = validated(JackUpSetup, sheet.setup, sheet.name)
    up, down = read_branches(sheet.table, setup.area_mm2)
    # A slider that was moved overrides the stored range until it is saved.
    moved = st.session_state.setdefault(f"ranges {item.revision}", {})
    tried, result = replace(sheet, setup=sheet.setup | moved), None
    with shown_errors():
        result = _answer(measurements.evaluate(project, tried))
    show_chart(charts.jack_up_chart(up, down, result))
    st.caption("Filled readings are fitted. The diamond is the mean of both lines at zero lift.")
    _ranges(project, item, tried, result, float(up.lift_mm.max()), moved)
    if result:
        show_result_table(*result.tables())


def _ranges(
    project: Project,
    item: Item,
    sheet: Sheet,
    result: JackUp | None,
    top: float,
    moved: dict[str, Any],
) -> None:
    step = 0.001 if top < 0.2 else 0.005
    end = round(top + step, 3)
    fits = (result.lifting, result.lowering) if result else (None, None)
    for column, (name, label), fit in zip(st.columns(2), WINDOWS.items(), fits, strict=True):
        key = f"{name} {item.revision}"
        window = (fit.from_mm, fit.to_mm) if fit else sheet.setup.get(name, (0.0, end))
        st.session_state[key] = tuple(min(max(float(side), 0.0), end) for side in window)
        column.slider(
            f"{label}: fit between these lifts [mm]",
            0.0,
            end,
            step=step,
            format="%.3f",
            key=key,
            on_change=lambda name=name, key=key: moved.update({name: st.session_state[key]}),
        )
    automatic = {name: value for name, value in sheet.setup.items() if name not in WINDOWS}
    with st.container(horizontal=True):
        if moved and st.button("Save these ranges", type="primary", icon=":material/save:"):
            save(project, item, sheet)
        if automatic != sheet.setup and st.button("Find the ranges automatically"):
            save(project, item, replace(sheet, setup=automatic))


def crank(project: Project, item: Item, sheet: Sheet) -> None:
    result = _answer(measurements.result_of(project, item))
    show_chart(charts.crank_chart(result))
    if result.limit_source:
        st.caption(f"The red marks are the limits. Source: {plain(result.limit_source)}")
    show_result_table(*result.tables())


def sighting(project: Project, item: Item, sheet: Sheet) -> None:
    result = _answer(measurements.result_of(project, item))
    tables = result.tables()
    if result.points:
        st.subheader("Bearing offsets", anchor=False)
        show_chart(charts.sighting_chart(result))
        show_result_table(tables[0])
    if result.bedplate:
        st.subheader("The bedplate's shape", anchor=False)
        show_chart(charts.bedplate_chart(result.bedplate))
        show_result_table(tables[-1])
        st.caption(f"Limits: {plain(result.bedplate.source)}")


def strain(project: Project, item: Item, sheet: Sheet) -> None:
    result = _answer(measurements.result_of(project, item))
    show_chart(charts.strain_chart(result))
    show_result_table(*result.tables())
    st.caption(
        "A sagging moment is positive, and so is a horizontal one with tension to starboard. "
        "A button under Reverse calculation takes these moments over."
    )


def reverse(project: Project, item: Item, sheet: Sheet) -> None:
    with st.spinner("Searching for the offsets"):
        result = measurements.result_of(project, item)
    _answer(result)
    show_chart(charts.reverse_chart(result))
    st.markdown("**What these readings cannot determine**")
    st.markdown("\n".join(f"- {plain(sentence)}" for sentence in result.undetermined))
    offsets, *details = result.tables()
    show_result_table(offsets)
    with st.expander("Departures from the design, and how well each reading is explained"):
        for table in details:
            show_result_table(table)
    if result.passed and st.button("Save these offsets as a new shaft line"):
        design = shaft.LINES.require(project, sheet.line or "")
        line = result.line.changed(synthetic=result.line.synthetic or sheet.synthetic)
        saved = shaft.add_line_beside(project, design, line, "as measured")
        st.toast(f"Saved {plain(saved.name)}", icon=":material/check:")


def _answer(result: Any) -> Any:
    show_verdict(result.conclusion)
    for note in result.notes:
        answer(plain(note), "caution")
    return result


PANELS = {
    "jack-up": (
        jack_up,
        "Enter the readings in the order taken: from the unloaded jack up to the top, then down.",
    ),
    "crank": (crank, "Enter five readings for each cylinder."),
    "sighting": (
        sighting,
        "A row with a side (port or starboard) is on the bedplate. A row without is a bearing.",
    ),
    "strain": (
        strain,
        "Enter each gauge's x from the aft end, and its readings at four or more shaft angles. At "
        "0° the marked gauge is on top.",
    ),
    "reverse": (
        reverse,
        "'At' is a bearing's name, a cylinder's number, or x in mm. A sagging moment is positive, "
        "and so is tension on top of the shaft. An empty uncertainty takes the usual one.",
    ),
}

page_header("Measurements", "Evaluate the sheets from on board, beside the calculation.")
views: Views = {
    SHEETS[kind].title: partial(sheet_panel, current_project(), kind, view, how)
    for kind, (view, how) in PANELS.items()
}
# A link to a sheet opens that sheet's tab.
tabs = {measurements.KINDS[kind].key: SHEETS[kind].title for kind in PANELS}
if linked := [tabs[key] for key in st.query_params if key in tabs]:
    st.session_state.setdefault("sheet", linked[-1])
show_views(views, "sheet")
