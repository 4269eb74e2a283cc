"""One kind of sheet on a page: choose or add one, see its result, and edit it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from pages.widgets.drafts import KeptEdits, saving
from pages.widgets.items import delete_button, opened, pick_item
from pages.widgets.measurement_settings import SETTINGS, Fields
from pages.widgets.tables import edit_table, show_table, table_downloads
from pages.widgets.text import answer, plain, shown_errors, synthetic_mark
from shaftwright.alignment.measurements.examples import blank_forms
from shaftwright.alignment.measurements.kinds import SHEETS
from shaftwright.alignment.measurements.reverse_readings import KINDS as QUANTITIES
from shaftwright.alignment.measurements.sighting import point_names
from shaftwright.errors import InputError
from shaftwright.files.grids.workbook import SheetChoiceError
from shaftwright.files.units import join_header, split_header, symbols
from shaftwright.mechanics.line import ShaftLine
from shaftwright.results import State
from shaftwright.workspace.areas import measurements, shaft
from shaftwright.workspace.areas.measurements import Sheet
from shaftwright.workspace.project import Item, Project

View = Callable[[Project, Item, Sheet], None]

_DECIMALS = {"x [mm]": 0, "Diameter [mm]": 0}
_STATES: dict[bool | None, State] = {False: "bad", None: "neutral"}


def sheet_panel(project: Project, kind: str, view: View, how: str) -> None:
    """`view` shows the result. `how` says how to fill in the readings."""
    choice, adding = st.columns([3, 1], vertical_alignment="bottom")
    with choice:
        item = pick_item(project, measurements.KINDS[kind], "Sheet")
    if item is None:
        answer(f"No sheet yet. Start a blank one, or upload one. {how}")
        _new_sheet(project, kind)
        return
    with adding, st.popover("New sheet", icon=":material/add:", width="stretch"):
        _new_sheet(project, kind)
    item = opened(item)
    sheet = measurements.load_sheet(item)
    synthetic_mark(sheet.synthetic)
    if missing := SHEETS[kind].still_needed(measurements.table_of(sheet), sheet.setup):
        answer(f"Enter {missing} below, then save.")
    else:
        with shown_errors():
            view(project, item, sheet)
    st.subheader("Readings and settings", anchor=False)
    _edit(project, item, sheet, how)
    if kind == "reverse" and st.button("Add this line's jack-up and crank results"):
        with shown_errors():
            save(project, item, measurements.with_stored_readings(project, sheet))
    with st.container(horizontal=True, vertical_alignment="center"):
        delete_button(project, item, "Delete this sheet")
        table_downloads(sheet.readings, sheet.name, f"readings {kind}")


def show_verdict(result: Any, passed: State = "good") -> None:
    answer(plain(result.verdict), passed if result.passed else _STATES[result.passed])
    for note in result.notes:
        answer(plain(note), "caution")


def show_figures(table: pd.DataFrame, name: str) -> None:
    """A table of results, with lengths to the micrometre and loads to 0.1 kN."""
    numbers = table.select_dtypes("number")
    decimals = {header: _DECIMALS.get(header, 1 if "[kN]" in header else 3) for header in numbers}
    # Rounded, so that no zero shows a sign.
    show_table(table.assign(**dict((numbers.round(3) + 0.0).items())), name, decimals=decimals)


def save(project: Project, item: Item, sheet: Sheet, edits: KeptEdits | None = None) -> None:
    with saving(project, item):
        measurements.save_sheet(project, sheet, item.revision)
        if edits:
            edits.discard()
        st.rerun()


def _new_sheet(project: Project, kind: str) -> None:
    lines = {item.name: item for item in project.items(shaft.KIND)}
    # The line that this tab is working on, or else the newest.
    line_item = lines.get(st.session_state.get(f"picked {shaft.KIND}", "")) or project.latest(
        shaft.KIND
    )
    line_name = line_item.name if line_item else None
    forms = blank_forms(kind, shaft.load_line(line_item) if line_item else None)
    name = st.text_input("Name of a blank sheet", placeholder=SHEETS[kind].title, key=f"new {kind}")
    for form in forms:
        with st.container(horizontal=True, vertical_alignment="center"):
            if st.button(f"Type in: {form.name.lower()}", icon=":material/edit:"):
                with shown_errors():
                    title = name.strip() or SHEETS[kind].title
                    measurements.add_sheet(
                        project, Sheet(kind, title, form.table, form.setup, line_name)
                    )
                    st.rerun()
            st.caption("Template", width="content")
            table_downloads(form.table, f"{kind} template", f"template {kind} {form.name}")
    turn = st.session_state.setdefault(f"uploads {kind}", 0)
    file = st.file_uploader("Or upload a sheet", key=f"upload {kind} {turn}", max_upload_size=20)
    if file is None:
        return
    with shown_errors():
        upload = project, kind, file.name, file.getvalue(), line_name
        try:
            measurements.add_upload(*upload)
        except SheetChoiceError as error:
            worksheet = st.selectbox(
                "Which worksheet holds the readings?", error.sheets, index=None
            )
            if worksheet is None:
                return
            measurements.add_upload(*upload, worksheet)
        st.session_state[f"uploads {kind}"] = turn + 1
        st.rerun()


@st.fragment
def _edit(project: Project, item: Item, sheet: Sheet, how: str) -> None:
    key, edits = f"{item.kind} {item.revision}", KeptEdits(project, item)
    st.caption(how)
    readings = edits.table("Readings", sheet.readings, choices=_choices(sheet))
    with st.container():  # always there, so that the form below keeps its place
        if edits.unsaved:
            edits.show_notice()
            with st.container(horizontal=True, vertical_alignment="center"):
                answer("These readings are not saved yet, so the result above is without them.")
                edits.discard_button()
    lines = {stored.name: stored for stored in project.items(shaft.KIND)}
    names = list(lines)
    # Outside the form, because the fields offer this line's bearings.
    line_name = st.selectbox(
        "Shaft line",
        names,
        index=names.index(sheet.line) if sheet.line in lines else None,
        placeholder="None",
        key=f"line {key}",
    )
    line: ShaftLine | None = shaft.load_line(lines[line_name]) if line_name else None
    with st.form(f"sheet {key}", enter_to_submit=False):
        fields = Fields(sheet.setup, key)
        SETTINGS[sheet.kind](fields, line, _points(sheet))
        headers = _headers(sheet, key)
        if st.form_submit_button("Save and evaluate", type="primary", icon=":material/save:"):
            with shown_errors():
                readings, setup = readings.set_axis(headers, axis="columns"), fields.read()
                typed = replace(sheet, readings=readings, setup=setup, line=line_name)
                save(project, item, typed, edits)


def _points(sheet: Sheet) -> list[str]:
    try:
        return point_names(measurements.table_of(sheet)) if sheet.kind == "sighting" else []
    except InputError:
        return []


def _choices(sheet: Sheet) -> dict[str, list[str]]:
    if "Quantity" not in sheet.readings:
        return {}
    return {"Quantity": list(dict.fromkeys([*QUANTITIES, *sheet.readings["Quantity"].astype(str)]))}


def _headers(sheet: Sheet, key: str) -> list[str]:
    """The columns' names and units, which an uploaded sheet may lack."""
    parts = [split_header(header) for header in sheet.readings.columns]
    table = pd.DataFrame({"Name": [name for name, _ in parts], "Unit": [u or "" for _, u in parts]})
    units = dict.fromkeys(["", *symbols("length", "pressure", "force", "mass"), *table["Unit"]])
    with st.expander(
        "Columns and units", expanded=sheet.kind != "reverse" and not any(table["Unit"])
    ):
        edited = edit_table(table, f"headers {key}", rows="fixed", choices={"Unit": list(units)})
    return [join_header(name.strip(), unit) for name, unit in edited.itertuples(index=False)]
