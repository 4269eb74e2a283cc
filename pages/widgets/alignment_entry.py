"""The forms of an alignment session: readings, moves, gaps and corrections."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from pages.widgets.drafts import KeptEdits
from pages.widgets.text import answer, plain, plain_label, shown_errors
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

    def save(self, changed: Callable[[], Session], edits: KeptEdits | None = None) -> None:
        with shown_errors():
            alignment.save_session(self.project, self.item, changed())
            if edits:
                edits.discard()
            st.rerun()


class StepForm:
    """The boxes of one step. What is typed is kept, and only a button saves it.

    It is no `st.form`, which Enter sends, and which loses its values on a change of tab.
    """

    def __init__(self, view: SessionView, step: str) -> None:
        self._view, self._step = view, step
        self.edits = KeptEdits(view.project, view.item)

    def text(self, label: str, start: str = "", **options: Any) -> str:
        title = f"{self._step}: {label} {start}"
        return str(self.edits.field(st.text_input, title, start, plain_label(label), **options))

    def numbers(
        self, units: Mapping[str, str], filled: Mapping[str, Any], placeholder: str = ""
    ) -> Callable[[], dict[str, float]]:
        """A box for each number. The result reads those that are filled in."""
        typed = {}
        with st.container(horizontal=True):
            for name, unit in units.items():
                start = "" if filled.get(name) is None else f"{filled[name]:.10g}"
                typed[name] = self.text(
                    f"{name} [{unit}]", start, placeholder=placeholder, width=200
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

    def circumstances(
        self, old: Circumstances | None = None, note_label: str = "Note"
    ) -> Callable[[], Circumstances]:
        """Draught and temperature carry over from the step before."""
        latest = (entry.circumstances for _, entry in self._view.session.current()[-1:])
        old = old or next(latest, Circumstances())
        filled = {"Draught": old.draught_m, "Temperature": old.temperature_C}
        with st.container(horizontal=True):
            with st.container(width="content"):
                values = self.numbers(_AROUND, filled)
            note = self.text(note_label)

        def parsed() -> Circumstances:
            read = values()
            fields = {"draught_m": read.get("Draught"), "temperature_C": read.get("Temperature")}
            return validated(Circumstances, {**fields, "note": note}, "This step")

        return parsed

    def button(self, label: str, changed: Callable[[], Session], **options: Any) -> None:
        if st.button(label, key=f"{self._step}: {label}", **options):
            self._view.save(changed, self.edits)


def readings_form(view: SessionView) -> None:
    session, design = view.session, view.standing.design
    form = StepForm(view, f"Measurement {len(session.measurements()) + 1} at move {session.moves}")
    taken = {} if session.practice else _from_sheets(view)
    filled = {r.name: taken[r.name].of(r) for r in design.readings if r.name in taken}
    if session.practice:
        filled = gauge_readings(session, design)
        st.caption("The simulated gauges have filled this in. Change a value to see it queried.")

    def measured() -> Session:
        read = values()
        used = {name: at for name, at in taken.items() if read.get(name) == filled[name]}
        sheets = {name: at.sheet for name, at in used.items()}
        synthetic = session.synthetic or any(at.synthetic for at in used.values())
        added = session.measured(read, circumstances=around(), sheets=sheets)
        return added.model_copy(update={"synthetic": synthetic})

    with st.container(border=True):
        values = form.numbers({r.name: r.unit for r in design.readings}, filled, "Not read")
        around = form.circumstances()
        form.button("Save the readings", measured, type="primary")


def readings_in_words(view: SessionView) -> None:
    standing = view.standing
    sentences = standing.design.in_words(standing.history.present())
    st.markdown("\n".join(f"- {plain(sentence)}" for sentence in sentences))
    if any(reading.millimetre for reading in standing.design.readings):
        st.caption(
            "A crank deflection is the dial's reading with the crankpin at the top less that at "
            "the bottom, or to port less to starboard. Opening webs are positive. A design table "
            "from another program must count the same way."
        )


def confirmation_form(view: SessionView) -> None:
    with st.container(border=True):
        st.markdown("**Is this what was found at the engine?**")
        readings_in_words(view)
        if st.button("Yes, show the move", type="primary"):
            view.save(view.standing.confirmed_in_words)
    with st.expander("No, correct a reading"):
        correction_form(view)


def move_form(view: SessionView) -> None:
    standing = view.standing
    form, advised = StepForm(view, f"Move {view.session.moves + 1}"), standing.advised_bolts()
    with st.container(border=True):
        st.markdown("**The move that was really made.** Up is positive, and down is negative.")
        values = form.numbers(dict.fromkeys(advised, "mm"), advised)
        around = form.circumstances()
        form.button(
            "Record the move",
            lambda: standing.moved(values(), circumstances=around()),
            type="primary",
        )


def query_form(view: SessionView, query: Query) -> None:
    standing, name = view.standing, query.reading
    form = StepForm(view, f"Query on {name or query.about} in {query.measurement}")
    answer(plain(query.message), "caution")
    if name is None:
        subject = "readings are" if query.about == "start" else "move is"
        form.button(f"The {subject} right as recorded", lambda: standing.answered(query, None))
        return

    def corrected() -> Session:
        if not values():
            raise InputError("Enter the right value first.")
        return standing.answered(query, values()[name])

    unit = next(r.unit for r in standing.design.readings if r.name == name)
    with st.container(border=True):
        values = form.numbers({name: unit}, {name: query.suggestion}, "Read it again")
        with st.container(horizontal=True):
            form.button("Correct it to this", corrected, type="primary")
            form.button("It is right as entered", lambda: standing.answered(query, None, True))
            form.button("Leave it out", lambda: standing.answered(query, None))


def gaps_form(view: SessionView) -> None:
    session, old = view.session, view.session.gaps()
    gaps: Mapping[str, float | None] = old.values if old else dict.fromkeys(session.layout.names)
    shrinkage = {"Resin shrinkage": old.shrinkage_percent if old else USUAL_SHRINKAGE_PERCENT}
    step = f"Gaps at move {session.moves}"
    form = StepForm(view, step)

    def gauged() -> Session:
        if not percent():
            raise InputError("Enter the resin's shrinkage, or 0.")
        measured = gaps_from(Table.from_frame(edited, "Gaps"))
        return session.gauged(measured, percent()["Resin shrinkage"], circumstances=around())

    with st.container(border=True):
        st.caption("The gap between bedplate and foundation at each chock. Add rows as needed.")
        edited = form.edits.table(step, pd.DataFrame(gaps.items(), columns=["Chock", "Gap [mm]"]))
        percent = form.numbers({"Resin shrinkage": "%"}, shrinkage)
        st.caption("Take the shrinkage from the resin maker's data. It is 0 for steel chocks.")
        around = form.circumstances()
        form.button("Calculate the chock heights", gauged, type="primary")


def correction_form(view: SessionView) -> None:
    session = view.session
    entries = dict(session.current())
    number = _pick_entry(view, "Entry to correct", list(entries))
    if number is None:
        return
    entry, form = entries[number], StepForm(view, f"Correction of {number}")
    units = dict.fromkeys(entry.values, "mm")
    if entry.kind == "measurement":
        units = {reading.name: reading.unit for reading in session.readings}
    values = form.numbers(units, entry.values)
    around = form.circumstances(entry.circumstances, "Reason")
    with st.container(horizontal=True):
        form.button(
            "Save the correction", lambda: session.corrected(number, values(), **dict(around()))
        )
        form.button("Withdraw the entry", lambda: session.withdrawn(number, around().note))


def restoring_form(view: SessionView) -> None:
    if number := _pick_entry(view, "Withdrawn entry", list(view.session.withdrawals())):
        form = StepForm(view, f"Return of {number}")
        reason = form.text("Reason for putting it back")
        form.button("Put it back", lambda: view.session.restored(number, reason))


def _pick_entry(view: SessionView, label: str, numbers: list[int]) -> int | None:
    titles = log.step_titles(view.session)
    return st.selectbox(
        label,
        numbers[::-1],
        format_func=lambda number: f"Entry {number}: {titles[number]}",
        key=view.key(label),
        persist_state="session",
    )


def _from_sheets(view: SessionView) -> dict[str, alignment.SheetValue]:
    """Every sheet is offered, but one that may not show this engine now is never preselected."""
    found = alignment.sheet_values(view.project, view.session)
    label = "Take readings from jack-up and crank sheets"
    if not found or not st.toggle(label, key=view.key("sheets"), persist_state="session"):
        return {}
    chosen = {}
    for reading in view.session.readings:
        offered = [at for at in found if at.fits(reading)]
        own = [at for at in offered if at.name == reading.name and not at.caveat]
        chosen[reading.name] = st.selectbox(
            plain_label(f"Sheet for {reading.name}"),
            offered,
            index=offered.index(own[0]) if own else None,
            format_func=lambda at: (
                f"{at.name}: {at.value:.4g} {at.unit}, on {at.sheet}"
                + f" ({at.caveat})" * bool(at.caveat)
            ),
            placeholder="None: type it in",
            key=view.key(f"sheet {reading.name}"),
            persist_state="session",
        )
    return {name: at for name, at in chosen.items() if at}
