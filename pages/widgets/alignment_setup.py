"""Starting an alignment session: the design, the readings and their targets, and the bolts."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from pages.widgets.drafts import KeptEdits
from pages.widgets.navigation import link
from pages.widgets.shaft_lines import pick_line
from pages.widgets.tables import edit_table
from pages.widgets.text import answer, plain, shown_errors
from pages.widgets.uploads import table_of, table_upload
from shaftwright.alignment.advice.bolts import BoltLayout, empty_layout_table
from shaftwright.alignment.advice.design import HEIGHTS, ReadingSpec
from shaftwright.alignment.advice.export import HEIGHT_HEADERS, design_table, targets_table
from shaftwright.alignment.advice.tables import design_from, readings_from
from shaftwright.alignment.session.guide import Standing
from shaftwright.alignment.session.plant import Gauges, engine_of, usual_readings_of
from shaftwright.alignment.session.practice import hidden_plant
from shaftwright.alignment.session.record import Session
from shaftwright.files.tables import Table
from shaftwright.files.text import listed, name_key
from shaftwright.workspace.areas import alignment, shaft, signals
from shaftwright.workspace.project import Item, Project, checked_name
from shaftwright.workspace.provenance import inputs_of

Editor = Callable[..., pd.DataFrame]

_FROM_LINE, _FROM_TABLE = "A shaft line of this project", "A table from another program"
_PLANTS = ("No: a real engine", "With the paper's deviations", "With wider, random deviations")


def new_session(project: Project) -> None:
    line, practice = None, _PLANTS[0]
    if st.radio("Design", (_FROM_LINE, _FROM_TABLE), horizontal=True) == _FROM_LINE:
        picked = pick_line(project)
        if picked is None:
            answer("This project has no shaft line yet. Add one, or upload a design table.")
            link("shaft_line")
            return
        item, line = picked
        if shaft.is_measured(item):
            answer(
                "This line was saved as measured. Its values are no design to aim for.", "caution"
            )
        gauges = Gauges(line)
        offered, usual = gauges.names, gauges.default_names
        bolts = BoltLayout.of(engine_of(line)).table()
        practice = st.radio("Practise on a hidden, simulated plant", _PLANTS, horizontal=True)
    else:
        uploaded = table_upload(
            project,
            "Design table",
            key="design",
            needs=HEIGHT_HEADERS,
            template=pd.DataFrame(columns=[*HEIGHT_HEADERS, "Thrust bearing [kN]"]),
            help="The readings against the heights h1, h2 and h3, a row for each attitude",
        )
        if uploaded is None:
            return
        item, table = uploaded, table_of(uploaded)
        columns = [c for c in table.columns if c.holds_numbers and c.unit]
        offered = [column.name for column in columns if name_key(column.name) not in HEIGHTS]
        usual, bolts = offered[:8], empty_layout_table()

    key = f"{item.name} {item.revision}"
    names = st.multiselect("Readings", offered, usual, key=f"readings {key}")
    if not names:
        answer("Choose at least one reading.")
        return
    if line:
        table = gauges.table(names)
    wanted = gauges.usual_readings(names) if line else usual_readings_of(table, names)
    files = []
    with st.expander("Take the targets or the bolts from a file"):
        if own := _optional_table(project, "Targets", targets_table(wanted)):
            files.append(own)
            every = gauges.table(offered) if line else table
            read = {reading.name: reading for reading in readings_from(table_of(own), every)}
            wanted = tuple(read.get(reading.name, reading) for reading in wanted)
            if unused := [name for name in read if name not in names]:
                answer(f"Not among the chosen readings: {plain(listed(unused))}.", "caution")
        if own := _optional_table(project, "Points and bolts", bolts):
            files.append(own)
            bolts = BoltLayout.from_table(table_of(own)).table()
    with st.form("new session", border=False, enter_to_submit=False):
        edit = partial(_edited_anew, key)
        targets, bolts = _edited_targets(wanted, edit), _edited_bolts(bolts, edit)
        seed = len(alignment.SESSIONS.items(project)) + 1
        if practice != _PLANTS[0]:
            seed = st.number_input("Plant number", value=seed, help="One number, one plant")
        usual_name = "Alignment" if practice == _PLANTS[0] else "Practice"
        name = st.text_input("Name", project.unused_name(alignment.SESSIONS.key, usual_name))
        if not st.form_submit_button("Start the session", type="primary"):
            return
    with shown_errors():
        readings = _readings(targets, wanted, table)
        hidden = None
        if line and practice != _PLANTS[0]:
            hidden = hidden_plant(line, seed, wider=practice == _PLANTS[2])
        session = Session(
            name=checked_name(name),
            design_source=item.name,
            readings=readings,
            layout=_layout(bolts),
            practice=hidden,
            synthetic=any(each.synthetic for each in (item, *files)) or hidden is not None,
        )
        if line:
            source = alignment.LINE_DESIGN.of(item, names=names)
        else:
            source = alignment.table_input(item.name, item, readings)
        inputs = [source, *map(signals.TABLE_CONTENT.of, files)]
        alignment.start_session(project, session, design_from(table, readings), inputs)
        st.session_state["setting up"] = False
        st.rerun()


def revision_form(project: Project, item: Item, standing: Standing) -> None:
    session, edits = standing.session, KeptEdits(project, item)
    st.caption("With changes here, the entries carry over to a new session. This one is kept.")
    targets = _edited_targets(session.readings, edits.table)
    bolts = _edited_bolts(session.layout.table(), edits.table)
    free = project.unused_name(alignment.SESSIONS.key, session.name)
    name = edits.field(st.text_input, f"Name {free}", free, "Name")
    if not st.button("Continue with these"):
        return
    with shown_errors():
        table = Table.from_frame(design_table(standing.design), session.design_source)
        readings = _readings(targets, session.readings, table)
        revised = session.revised(checked_name(name), readings, _layout(bolts))
        alignment.start_session(
            project, revised, design_from(table, readings), inputs_of(project, item)
        )
        edits.discard()
        st.rerun()


def _optional_table(project: Project, label: str, template: pd.DataFrame) -> Item | None:
    key = f"alignment {label.lower()}"
    return table_upload(project, label, key=key, template=template, optional=True)


def _readings(
    targets: pd.DataFrame, before: tuple[ReadingSpec, ...], design: Table
) -> tuple[ReadingSpec, ...]:
    typed = readings_from(Table.from_frame(targets, "Targets"), design)
    return tuple(new.in_place_of(old) for new, old in zip(typed, before, strict=True))


def _layout(bolts: pd.DataFrame) -> BoltLayout:
    return BoltLayout.from_table(Table.from_frame(bolts, "Points and bolts"))


def _edited_anew(key: str, title: str, frame: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """An editor whose edits are dropped when the table that it starts from changes."""
    return edit_table(frame, f"{title} {key} {hash(frame.to_csv())}", **options)


def _edited_bolts(bolts: pd.DataFrame, edit: Editor) -> pd.DataFrame:
    st.caption(
        "Points and bolts: x is forward and y to port. h1 (port) and h2 (starboard) are at the "
        "flywheel end, and h3 is the middle of the free end. Add a row for each bolt, and "
        "check its thread's pitch and its travel."
    )
    return edit("Points and bolts", bolts)


def _edited_targets(readings: tuple[ReadingSpec, ...], edit: Editor) -> pd.DataFrame:
    st.caption(
        "Targets: a reading is accepted within its tolerance and its limits. The limit counts "
        "from the target, while low and high bound the reading itself. Tolerance and limit may be "
        "percentages. Scatter, if empty, is 1 % or that of a 0.01 mm dial."
    )
    usual = targets_table(readings).rename(columns=str.capitalize)
    return edit("Targets", usual, rows="fixed", locked=["Reading"])
