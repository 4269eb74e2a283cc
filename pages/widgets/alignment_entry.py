"""The forms of an alignment session: readings, moves, gaps and corrections."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from pages.widgets.tables import edit_table
from pages.widgets.text import answer, plain, shown_errors
from shaftwright.alignment.advice.queries import Query
from shaftwright.alignment.session import log
from shaftwright.alignment.session.chocks import USUAL_SHRINKAGE_PERCENT, gaps_from
from shaftwright.alignment.session.guide import Standing
from shaftwright.alignment.session.practice import gauge_readings
from shaftwright.alignment.session.record import Circumstances, Session
from shaftwright.errors import InputError, validated
from shaftwright.files.numbers import parse_number
from shaftwright.files.tables import Table
from shaftwright.workspace.areas import alignment
from shaftwright.workspace.project import Item, Project

_AROUND = {"Draught": "m", "Temperature": "°C"}


@dataclass(frozen=True)
class SessionView:
    """The session as this tab shows it."""

    project: Project
    item: Item
    standing: Standing

    @property
    def session(self) -> Session:
        return self.standing.session

    def key(self, what: str) -> str:
        return f"{what} {self.item.revision}"

    def save(self, changed: Callable[[], Session]) -> None:
        with shown_errors():
            alignment.save_session(self.project, self.item, changed())
            st.rerun()


def readings_form(view: SessionView) -> None:
    session, design = view.session, view.standing.design
    taken = {} if session.practice else _from_sheets(view)
    filled = {r.name: taken[r.name].of(r) for r in design.readings if r.name in taken}
    if session.practice:
        filled = gauge_readings(session, design)
        st.caption("The simulated gauges have filled this in. Change a value to see it queried.")
    units = {reading.name: reading.unit for reading in design.readings}
    with st.form(view.key("readings")):
        values = _numbers(units, filled, view.key("reading"), "Not read")
        around = _circumstances(view, "readings")
        submitted = st.form_submit_button("Save the readings", type="primary")

    def measured() -> Session:
        read = values()
        used = {name: at for name, at in taken.items() if read.get(name) == filled[name]}
        sheets = {name: at.sheet for name, at in used.items()}
        synthetic = session.synthetic or any(at.synthetic for at in used.values())
        added = session.measured(read, circumstances=around(), sheets=sheets)
        return added.model_copy(update={"synthetic": synthetic})

    if submitted:
        view.save(measured)


def move_form(view: SessionView) -> None:
    advised = view.standing.advised_bolts()
    with st.form(view.key("move")):
        st.markdown("**The move that was really made.** Up is positive, and down is negative.")
        values = _numbers(dict.fromkeys(advised, "mm"), advised, view.key("bolt"))
        around = _circumstances(view, "move")
        submitted = st.form_submit_button("Record the move", type="primary")
    if submitted:
        view.save(lambda: view.standing.moved(values(), circumstances=around()))


def query_form(view: SessionView, query: Query) -> None:
    standing, key = view.standing, view.key(f"{query.measurement} {query.reading}")
    answer(plain(query.message), "caution")
    if query.reading is None:
        st.caption("To change the move, use *Correct an entry* under *Record*.")
        if st.button("The move is right as recorded", key=f"confirm {key}"):
            view.save(lambda: standing.answered(query, None))
        return
    unit = next(r.unit for r in standing.design.readings if r.name == query.reading)
    suggested = {} if query.suggestion is None else {query.reading: query.suggestion}
    with st.form(f"query {key}"):
        values = _numbers({query.reading: unit}, suggested, f"answer {key}", "Read it again")
        with st.container(horizontal=True):
            corrected = st.form_submit_button("Correct it to this", type="primary")
            confirmed = st.form_submit_button("It is right as entered")
            left_out = st.form_submit_button("Leave it out")

    def answered() -> Session:
        value = next(iter(values().values()), None) if corrected else None
        if corrected and value is None:
            raise InputError("Enter the right value first.")
        return standing.answered(query, value, confirmed)

    if corrected or confirmed or left_out:
        view.save(answered)


def gaps_form(view: SessionView) -> None:
    session, old = view.session, view.session.gaps()
    gaps: Mapping[str, float | None] = old.values if old else dict.fromkeys(session.layout.names)
    shrinkage = {"Resin shrinkage": old.shrinkage_percent if old else USUAL_SHRINKAGE_PERCENT}
    with st.form(view.key("gaps")):
        st.caption("The gap between bedplate and foundation at each chock. Add rows as needed.")
        frame = pd.DataFrame(gaps.items(), columns=["Chock", "Gap [mm]"])
        edited = edit_table(frame, view.key("gap table"))
        percent = _numbers({"Resin shrinkage": "%"}, shrinkage, view.key("shrinkage"))
        st.caption("Take the shrinkage from the resin maker's data. It is 0 for steel chocks.")
        around = _circumstances(view, "gaps")
        submitted = st.form_submit_button("Calculate the chock heights", type="primary")

    def gauged() -> Session:
        if not percent():
            raise InputError("Enter the resin's shrinkage, or 0.")
        measured = gaps_from(Table.from_frame(edited, "Gaps"))
        return session.gauged(measured, percent()["Resin shrinkage"], circumstances=around())

    if submitted:
        view.save(gauged)


def correction_form(view: SessionView) -> None:
    session = view.session
    entries, titles = dict(session.standing()), log.step_titles(session)
    if not entries:
        return
    number = st.selectbox(
        "Entry to correct",
        list(entries)[::-1],
        format_func=lambda number: f"Entry {number}: {titles[number]}",
        key=view.key("corrected"),
    )
    entry = entries[number]
    units = dict.fromkeys(entry.values, "mm")
    if entry.kind == "measurement":
        units = {reading.name: reading.unit for reading in session.readings}
    with st.form(view.key(f"correction {number}"), border=False):
        values = _numbers(units, entry.values, view.key(f"correction of {number}"))
        around = _circumstances(view, f"correction {number}", entry.circumstances, "Reason")
        with st.container(horizontal=True):
            corrected = st.form_submit_button("Save the correction")
            withdrawn = st.form_submit_button("Withdraw the entry")
    if corrected or withdrawn:
        view.save(
            lambda: session.corrected(number, values() if corrected else {}, **dict(around()))
        )


def _from_sheets(view: SessionView) -> dict[str, alignment.SheetValue]:
    """A sheet from before the last step is offered, but marked and never chosen by itself."""
    session, found = view.session, alignment.sheet_values(view.project)
    if not found or not st.toggle("Take readings from jack-up and crank sheets"):
        return {}
    since = max((entry.circumstances.time for entry in session.entries), default=None)
    fresh = [at for at in found if since is None or at.saved_at > since]
    chosen = {}
    for reading in session.readings:
        offered = [at for at in found if at.fits(reading)]
        own = [at for at in offered if at in fresh and at.name == reading.name]
        chosen[reading.name] = st.selectbox(
            f"Sheet for {plain(reading.name)}",
            offered,
            index=offered.index(own[0]) if own else None,
            format_func=lambda at: (
                f"{at.name}: {at.value:.4g} {at.unit}, on {at.sheet}"
                + " (older than the last step)" * (at not in fresh)
            ),
            placeholder="None: type it in",
            key=view.key(f"sheet {reading.name}"),
        )
    return {name: at for name, at in chosen.items() if at}


def _numbers(
    units: Mapping[str, str], filled: Mapping[str, Any], key: str, placeholder: str = ""
) -> Callable[[], dict[str, float]]:
    """A box for each number. The result reads those that are filled in."""
    typed = {}
    with st.container(horizontal=True):
        for name, unit in units.items():
            shown = "" if filled.get(name) is None else f"{filled[name]:.10g}"
            typed[name] = st.text_input(
                plain(f"{name} [{unit}]"),
                shown,
                key=f"{key} {name} {shown}",
                placeholder=placeholder,
                width=200,
            )

    def parsed() -> dict[str, float]:
        values = {}
        for name, text in typed.items():
            try:
                if text.strip():
                    values[name] = parse_number(text, units[name])
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
        return values

    return parsed


def _circumstances(
    view: SessionView, form: str, old: Circumstances | None = None, note_label: str = "Note"
) -> Callable[[], Circumstances]:
    """Draught and temperature carry over from the step before."""
    old = old or next((e.circumstances for e in view.session.entries[-1:]), Circumstances())
    filled = {"Draught": old.draught_m, "Temperature": old.temperature_C}
    with st.container(horizontal=True):
        with st.container(width="content"):
            values = _numbers(_AROUND, filled, view.key(f"around {form}"))
        note = st.text_input(note_label, key=view.key(f"note {form}"))

    def parsed() -> Circumstances:
        read = values()
        fields = {"draught_m": read.get("Draught"), "temperature_C": read.get("Temperature")}
        return validated(Circumstances, {**fields, "note": note}, "This step")

    return parsed
