"""One kind of sheet on a page: choose or add one, see its result, and edit it."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd
import streamlit as st

from pages.widgets.drafts import KeptEdits, saving
from pages.widgets.items import delete_button, opened, pick_item, show_if_out_of_date
from pages.widgets.measurement_settings import SETTINGS, Fields
from pages.widgets.tables import table_downloads
from pages.widgets.text import answer, plain, shown_errors, synthetic_mark
from pages.widgets.upload_corrections import pick_encoding
from shaftwright.alignment.measurements.examples import blank_sheets
from shaftwright.alignment.measurements.kinds import SHEETS, Sheet
from shaftwright.alignment.measurements.reverse_readings import KINDS as QUANTITIES
from shaftwright.alignment.measurements.sighting import point_names
from shaftwright.alignment.measurements.strain_gauges import BRIDGE_OUTPUTS
from shaftwright.errors import InputError
from shaftwright.files.grids.workbook import SheetChoiceError
from shaftwright.files.units import join_header, split_header, symbols
from shaftwright.workspace.areas import measurements, shaft
from shaftwright.workspace.project import Item, Project

View = Callable[[Project, Item, Sheet], None]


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
    for warning in sheet.warnings:
        answer(plain(warning), "caution")
    if not show_if_out_of_date(project, item, "Choose a shaft line below, then save."):
        with shown_errors():
            if missing := sheet.still_needed:
                answer(f"Enter {missing} below, then save.")
            else:
                view(project, item, sheet)
    st.subheader("Readings and settings", anchor=False)
    _edit(project, item, sheet, how)
    if kind == "reverse" and st.button("Add this line's jack-up, crank and strain results"):
        with shown_errors():
            save(project, item, measurements.with_stored_readings(project, sheet))
    with st.container(horizontal=True, vertical_alignment="center"):
        delete_button(project, item, "Delete this sheet")
        table_downloads(sheet.readings, sheet.name, f"readings {kind}")


def save(project: Project, item: Item, sheet: Sheet, edits: KeptEdits | None = None) -> None:
    with saving(project, item):
        measurements.save_sheet(project, sheet, item.revision, item.file if item.path else None)
        if edits:
            edits.discard()
        st.rerun()


def _new_sheet(project: Project, kind: str) -> None:
    # The design that this tab is working on, or else the newest.
    designs, picked = shaft.designs(project), st.session_state.get(f"picked {shaft.LINES.key}")
    line = next(iter([at for at in designs if at.name == picked] or designs), None)
    line_name = line.name if line else None
    name = st.text_input("Name of a blank sheet", placeholder=SHEETS[kind].title, key=f"new {kind}")
    for blank in blank_sheets(kind, shaft.LINES.load(line) if line else None):
        with st.container(horizontal=True, vertical_alignment="center"):
            if st.button(f"Type in: {blank.name.lower()}", icon=":material/edit:"):
                with shown_errors():
                    title = name.strip() or SHEETS[kind].title
                    measurements.add_sheet(project, replace(blank, name=title, line=line_name))
                    st.rerun()
            st.caption("Template", width="content")
            table_downloads(blank.readings, f"{kind} template", f"template {kind} {blank.name}")
    turn = st.session_state.setdefault(f"uploads {kind}", 0)
    file = st.file_uploader("Or upload a sheet", key=f"upload {kind} {turn}", max_upload_size=20)
    with st.expander("If names are garbled"):
        st.caption("Choose the file's encoding, then upload it again.")
        encoding = pick_encoding(kind)
    if file is None:
        return
    with shown_errors():
        upload = project, kind, file.name, file.getvalue(), line_name
        try:
            measurements.add_upload(*upload, encoding=encoding)
        except SheetChoiceError as error:
            worksheet = st.selectbox(
                "Which worksheet holds the readings?", error.sheets, index=None
            )
            if worksheet is None:
                return
            measurements.add_upload(*upload, worksheet=worksheet)
        st.session_state[f"uploads {kind}"] = turn + 1
        st.rerun()


@st.fragment
def _edit(project: Project, item: Item, sheet: Sheet, how: str) -> None:
    edits = KeptEdits(project, item)
    st.caption(how)
    readings = edits.table("Readings", sheet.readings, choices=_choices(sheet))
    with st.container(border=True):
        lines = {stored.name: stored for stored in shaft.LINES.items(project)}
        stored = sheet.line if sheet.line in lines else None
        line_name = edits.field(
            st.selectbox, "Shaft line", stored, "Shaft line", lines, index=None, placeholder="None"
        )
        line = shaft.LINES.load(lines[line_name]) if line_name else None
        fields = Fields(sheet.setup, edits)
        SETTINGS[sheet.kind](fields, line, _points(sheet))
        headers = _headers(sheet, edits)
        # The notices come last, or they would move the button between a press and its release.
        with st.container(horizontal=True):
            saved = st.button("Save and evaluate", type="primary", icon=":material/save:")
            if edits.unsaved:
                edits.discard_button()
        if saved:
            with shown_errors():
                readings, setup = readings.set_axis(headers, axis="columns"), fields.read()
                typed = replace(sheet, readings=readings, setup=setup, line=line_name)
                save(project, item, typed, edits)
        if edits.unsaved:
            edits.show_notice()
            answer("These changes are not saved yet, so the result above is without them.")


def _points(sheet: Sheet) -> list[str]:
    try:
        return point_names(sheet.table) if sheet.kind == "sighting" else []
    except InputError:
        return []


def _choices(sheet: Sheet) -> dict[str, list[str]]:
    if "Quantity" not in sheet.readings:
        return {}
    return {"Quantity": list(dict.fromkeys([*QUANTITIES, *sheet.readings["Quantity"].astype(str)]))}


def _headers(sheet: Sheet, edits: KeptEdits) -> list[str]:
    """The columns' names and units, which an uploaded sheet may lack."""
    parts = [split_header(header) for header in sheet.readings.columns]
    table = pd.DataFrame({"Name": [name for name, _ in parts], "Unit": [u or "" for _, u in parts]})
    known = symbols("length", "pressure", "force", "mass")
    if sheet.kind == "strain":
        known = [*symbols("strain"), *BRIDGE_OUTPUTS, *symbols("length", "angle")]
    units = dict.fromkeys(["", *known, *table["Unit"]])
    with st.expander(
        "Columns and units", expanded=sheet.kind != "reverse" and not any(table["Unit"])
    ):
        edited = edits.table(
            "Columns and units", table, rows="fixed", choices={"Unit": list(units)}
        )
    return [join_header(name.strip(), unit) for name, unit in edited.itertuples(index=False)]
