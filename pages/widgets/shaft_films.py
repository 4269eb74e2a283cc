"""A shaft line's running conditions and films, and the ways to get them."""

import streamlit as st

from pages.widgets.charts import show_chart
from pages.widgets.drafts import saving
from pages.widgets.tables import show_result_table
from pages.widgets.text import answer, plain, shown_errors
from shaftwright.charts.oil_film import film_chart, pressure_map
from shaftwright.mechanics.line import film_tables
from shaftwright.mechanics.line.calculation import Calculation
from shaftwright.mechanics.line.conditions import AS_DRAWN
from shaftwright.mechanics.line.result_tables import Row, result_table
from shaftwright.workspace.areas.shaft import LINES
from shaftwright.workspace.project import Item, Project


def show_rows(rows: list[Row], caption: str) -> None:
    if rows:
        show_result_table(result_table(caption, rows))


def show_films(project: Project, item: Item, calculation: Calculation) -> None:
    solutions = {name: at for name, at in calculation.solutions.items() if at.films}
    if not solutions:
        answer("No condition has a speed, so there is no film yet.")
        _add_running_conditions(project, item)
        return
    line = calculation.line
    with st.container(horizontal=True):
        bearings = sorted(line.bearings, key=lambda at: (bool(line.why_no_film(at)), at.x_mm))
        bearing = st.selectbox("Bearing", [at.name for at in bearings], width=260)
        condition = st.selectbox("Running condition", list(solutions), width=320)
    show_film(calculation, bearing, condition)
    if any(at.films[bearing].map for at in solutions.values()):
        show_chart(film_chart(calculation, bearing), key="film along")
    show_rows(film_tables.film_rows(solutions), "Films")
    st.caption(
        "Angles count from the bottom towards port. The lowest speed with a full film is found "
        "under that condition's loads. A bearing needs a length and a clearance to have a film."
    )
    with st.expander("What the films were calculated from"):
        show_rows(film_tables.running_rows(line), "Running conditions")
        show_rows(film_tables.lubricant_rows(solutions), "Lubricants and linings")
    with st.expander("Stiffness and damping in the chosen condition"):
        show_rows(film_tables.coefficient_rows(solutions[condition].films), "Stiffness and damping")
    with st.expander("More running conditions"):
        _add_running_conditions(project, item)


def show_film(calculation: Calculation, bearing: str, condition: str) -> None:
    film = calculation.solutions[condition].films[bearing]
    answer(plain(film.sentence(bearing)), "neutral" if film.map else "caution")
    if film.map:
        show_chart(pressure_map(film), key="pressure map")


def offer_mirrored_copy(project: Project, item: Item) -> None:
    what = "A twin-screw ship's other line: port and starboard swap, and it turns the other way."
    if st.button("Save a mirrored copy", icon=":material/flip:", help=what):
        with shown_errors():
            text = LINES.load(item).mirrored().to_toml(LINES.text(item))
            st.toast(f"Saved {plain(LINES.add_text(project, text, item.name).name)}")
            st.rerun()


def _add_running_conditions(project: Project, item: Item) -> None:
    line = LINES.load(item)
    if line.drive is None:
        st.caption("Give the power and the speed under Edit in tables, Drive. Then come back here.")
        return
    st.caption(
        "The usual ones are straight running and hard turns at the rated speed, with the "
        "propeller's moments as shares of the torque, and astern for a reversing gear. The shares "
        "are unconfirmed: change them under Edit in tables, Conditions."
    )
    # The likeliest base comes first: the last hot condition that has no loads of its own.
    conditions = [line.condition(name) for name in reversed(line.condition_names)]
    conditions.sort(key=lambda at: (bool(at.loads), not at.is_hot(line.surroundings)))
    at_rest = [condition.name for condition in conditions if not condition.rpm]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        base = st.selectbox("On top of", at_rest or [AS_DRAWN], width=320)
        pressed = st.button("Add the usual running conditions", icon=":material/add:")
    if pressed:
        with saving(project, item):
            running = line.with_running_conditions(base if at_rest else None)
            LINES.save_model(project, running, item.revision)
            st.rerun()
