"""A line's torsional vibration: its curves, its modes, a measured run-up and the makers' data."""

from typing import get_args

import pandas as pd
import streamlit as st

from pages.widgets.charts import show_chart
from pages.widgets.drafts import KeptEdits
from pages.widgets.navigation import link
from pages.widgets.tables import show_result_table, whole_if_short
from pages.widgets.tabs import show_views
from pages.widgets.text import answer, plain, show_verdict, shown_errors, synthetic_mark
from pages.widgets.toml_editor import save_button
from pages.widgets.uploads import table_of, table_upload
from shaftwright.charts import torsion as charts
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.torsion import Feature
from shaftwright.vibration.torsion import TorsionalVibration, editing, torsional_vibration
from shaftwright.vibration.torsion import result_tables as captions
from shaftwright.vibration.torsion.measured import compare_run_up
from shaftwright.workspace.areas import sea_trial
from shaftwright.workspace.areas.shaft import LINES
from shaftwright.workspace.project import Item, Project

_ADVICE = {
    editing.MASSES: "The maker's mass-elastic table, from the free end to the flange that meets "
    "the line. A stiffness leads to the next row, or to the mass under Next. A flexibility of 0 is "
    "rigid. Name the cranks Cylinder 1, Cylinder 2 and so on. With gears, give each row's own "
    "speed over a common one, and its figures at its own speed.",
    editing.LOAD: "One cylinder's harmonics, or its pressure over a whole cycle. Give each set "
    "its engine speed or its mean indicated pressure. Upload a table to change the kind.",
    editing.SETTINGS: "List the firing order with semicolons. The propeller's excitation is in % "
    "of the mean torque, at blade rate and then at its multiples.",
    editing.STEELS: "The tensile strength and any keyway, hole or slot of a stretch of the line.",
}
_TEMPLATES = {
    editing.MASSES: ["Name", "Inertia [kg m2]", "Stiffness [MNm/rad]", "Speed ratio", "Next"],
    editing.LOAD: ["Order", "Cos [MPa]", "Sin [MPa]", "Speed [rpm]"],
}


def show_torsion(project: Project, item: Item, result: TorsionalVibration | None) -> None:
    """Without a result, only the data can be entered."""
    if result is None:
        _data(project, item)
        return
    show_verdict(result.conclusion)
    views = {
        "Stress and torque": lambda: _response(result),
        "Modes": lambda: _modes(result),
        "Diameters and rules": lambda: _rules(result),
        "Sea trial": lambda: _run_up(project, result),
        "Makers' data": lambda: _data(project, item),
    }
    if not result.curves:
        del views["Stress and torque"]
    show_views(views, "torsion view")


def _tables(result: TorsionalVibration, *wanted: str) -> None:
    for table in result.tables():
        if table.caption in wanted:
            show_result_table(table)


def _response(result: TorsionalVibration) -> None:
    curves = {curve.title: curve for curve in result.ranked_curves}
    title = st.selectbox("Place, from the nearest to its limit", list(curves))
    show_chart(charts.response_chart(result, curves[title]))
    _tables(result, captions.BARRED, captions.NORMAL, captions.MISFIRING)


def _modes(result: TorsionalVibration) -> None:
    show_chart(charts.mode_chart(result))
    _tables(result, captions.MODES, captions.CRITICALS)
    show_result_table(captions.system_table(result))
    st.caption(plain(result.system.origin))


def _rules(result: TorsionalVibration) -> None:
    if not result.diameters:
        answer("The least diameters need the line's drive, with its power and speed.")
    _tables(result, captions.DIAMETERS, captions.SOURCES)
    st.caption(plain(" ".join([*result.assumptions, result.torsion.note])))


def _run_up(project: Project, result: TorsionalVibration) -> None:
    run_ups = {
        f"{trial.name}: {point.title}": (run_up, trial.synthetic)
        for trial in sea_trial.TRIALS.items(project)
        for point, run_up in sea_trial.acceptance(project, trial).run_ups.items()
    }
    if not run_ups:
        answer("Measure a run-up in a sea trial, and it is drawn here over the calculation.")
        link("sea_trial")
        return
    compared = {name: compare_run_up(result, at[0]) for name, at in run_ups.items()}
    names = sorted(compared, key=lambda name: compared[name][0].state == "neutral")
    name = st.selectbox("Run-up", names)
    (run_up, synthetic), (verdict, table) = run_ups[name], compared[name]
    synthetic_mark(synthetic)
    show_verdict(verdict)
    show_chart(charts.run_up_chart(result, run_up))
    if len(table.frame):
        show_result_table(table)


def _data(project: Project, item: Item) -> None:
    line, said = LINES.load(item), st.container()
    edits, edited = KeptEdits(project, item), {}
    tables = editing.torsion_tables(line.torsion)
    for tab, (title, table) in zip(st.tabs(list(tables)), tables.items(), strict=True):
        with tab:
            st.caption(_ADVICE[title])
            is_settings = title == editing.SETTINGS
            edited[title] = edits.table(
                f"Torsion: {title.lower()}",
                table,
                rows="fixed" if is_settings else "dynamic",
                locked=["Setting"] if is_settings else [],
                choices={"Feature": get_args(Feature)} if "Feature" in table else {},
                height=whole_if_short(table),
            )
            if title in _TEMPLATES:
                with st.expander("Upload the maker's table"), shown_errors():
                    _upload(project, item, line, title)
    if edits.unsaved:
        with said:
            edits.show_notice()
            with shown_errors():
                changed = editing.with_torsion_tables(line, edited)
                _preview(changed)
                save_button(project, LINES, item, changed, "Save the torsion data", edits=edits)
            edits.discard_button()


def _upload(project: Project, item: Item, line: ShaftLine, title: str) -> None:
    template = pd.DataFrame(columns=_TEMPLATES[title])
    key = f"torsion {title.lower()}"
    if upload := table_upload(project, title, key=key, template=template, optional=True):
        changed, unread = editing.with_upload(line, title, table_of(upload))
        for sentence in unread:
            answer(plain(sentence), "caution")
        if changed == line:
            answer("The line holds this table.", "good")
        else:
            _preview(changed)
            save_button(project, LINES, item, changed, f"Use as the line's {title.lower()}")


def _preview(line: ShaftLine) -> None:
    """Data that are not yet complete can still be saved."""
    with shown_errors():
        verdict = torsional_vibration(line).conclusion
        answer(f"Not saved yet. {plain(verdict.headline)}. {plain(verdict.detail)}", verdict.state)
