"""Trying another diameter, bearing or flywheel on a stored line."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from pages.widgets.text import plain, shown_errors
from shaftwright.errors import InputError
from shaftwright.files.numbers import parse_number
from shaftwright.mechanics.line import ShaftLine
from shaftwright.vibration.torsion import inertias, with_inertia
from shaftwright.vibration.what_if import with_bearing, with_diameter
from shaftwright.workspace.areas import shaft
from shaftwright.workspace.project import Item, Project

_OF_A_BEARING = {
    "x_mm": ("Place x", "mm"),
    "offset_mm": ("Offset", "mm"),
    "whirl_stiffness_kN_mm": ("Seat's stiffness", "kN/mm"),
}
_CHOICE_WIDTH, _FIELD_WIDTH = 320, 170

Change = Callable[[ShaftLine, float], ShaftLine]
Trials = dict[str, tuple[str, str, Change]]
"""By what is changed: the text that was typed, its unit, and how it changes a line."""


def what_if(project: Project, item: Item, line: ShaftLine) -> ShaftLine:
    """The line with all that was typed. Changes add up until they are undone or saved."""
    state = st.session_state.setdefault(f"what if {project.id} {item.digest}", {"round": 0})
    trials: Trials = state.setdefault("trials", {})
    key = f"what if {item.digest} {state['round']}"

    def field(of: str, label: str, unit: str, saved: float | None, change: Change) -> None:
        name = f"{of}, {label.lower()}"
        st.session_state.setdefault(f"{key} {name}", trials[name][0] if name in trials else "")
        shown = "rigid" if saved is None else f"{saved:.10g}"
        typed = st.text_input(
            f"{label} [{unit}]", key=f"{key} {name}", placeholder=shown, width=_FIELD_WIDTH
        )
        if typed.strip():
            trials[name] = typed, unit, change
        else:
            trials.pop(name, None)

    with st.expander("What if: another diameter, bearing or flywheel", icon=":material/tune:"):
        with st.container(horizontal=True):
            names = [f"{at}. {part.name or 'Segment'}" for at, part in enumerate(line.segments, 1)]
            longest = max(line.segments, key=lambda part: part.length_mm)
            of = st.selectbox("Segment", names, line.segments.index(longest), width=_CHOICE_WIDTH)
            index = names.index(of)
            saved = line.segments[index].outer_diameter_mm
            field(of, "Outer diameter", "mm", saved, lambda at, mm: with_diameter(at, index, mm))
        with st.container(horizontal=True):
            bearing = line.bearing(st.selectbox("Bearing", line.bearing_names, width=_CHOICE_WIDTH))
            seat = {
                "whirl_stiffness_kN_mm": bearing.whirl_stiffness_kN_mm or bearing.stiffness_kN_mm
            }
            for name, (label, unit) in _OF_A_BEARING.items():
                change = partial(_with_key, bearing.name, name)
                field(bearing.name, label, unit, (dict(bearing) | seat)[name], change)
        if masses := inertias(line):
            with st.container(horizontal=True):
                wheel = next((at for at, name in enumerate(masses) if "wheel" in name.lower()), 0)
                mass = st.selectbox("Flywheel or other mass", masses, wheel, width=_CHOICE_WIDTH)
                field(mass, "Inertia", "kg m²", masses[mass], partial(_with_inertia, mass))
        tried = line
        with shown_errors():
            tried = _applied(line, trials)
        if trials:
            listed = (f"{name}: {typed} {unit}" for name, (typed, unit, _) in trials.items())
            st.caption(plain("; ".join(listed)))
            with st.container(horizontal=True):
                if st.button("Save as a new line", type="primary", disabled=tried == line):
                    added = shaft.add_line_beside(project, item, tried, "retuned")
                    st.success(f"Saved as {plain(added.name)}.")
                if st.button("Undo the changes"):
                    state.update(round=state["round"] + 1, trials={})
                    st.rerun()
    return tried


def _applied(line: ShaftLine, trials: Trials) -> ShaftLine:
    for name, (typed, unit, change) in trials.items():
        try:
            line = change(line, parse_number(typed, unit))
        except InputError as error:
            why = str(error).removeprefix(f"{line.name}: ")
            raise InputError(f"No change is applied. {name}: {why}") from None
    return line


def _with_key(bearing: str, key: str, line: ShaftLine, value: float) -> ShaftLine:
    return with_bearing(line, bearing, **{key: value})


def _with_inertia(name: str, line: ShaftLine, kg_m2: float) -> ShaftLine:
    return with_inertia(line, name, kg_m2)
