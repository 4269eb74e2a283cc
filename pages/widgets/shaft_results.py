"""A shaft line's results, with sliders that try other offsets."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial

import streamlit as st

from pages.widgets import text
from pages.widgets.charts import show_chart
from pages.widgets.reports import report_downloads
from pages.widgets.shaft_films import offer_mirrored_copy, show_films, show_rows
from pages.widgets.text import plain, plain_label, show_input_error
from pages.widgets.toml_editor import save_button
from shaftwright.charts import shaft_line as charts
from shaftwright.charts.shaft_drawing import line_drawing
from shaftwright.errors import InputError
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line import result_tables as results
from shaftwright.mechanics.line.calculation import Calculation
from shaftwright.mechanics.line.film_tables import bore_rows
from shaftwright.mechanics.line.solution import Solution
from shaftwright.workspace.areas.shaft import LINES, report
from shaftwright.workspace.project import Item, Project

View = Callable[[Calculation], None]

_TRAVEL_MM = 3.0
_TILT_MRAD = 1.0


def show_verdict(calculation: Calculation, lead: str = "") -> None:
    verdict = calculation.conclusion
    text.show_verdict(replace(verdict, headline=lead + verdict.headline))


@st.fragment
def show_results(project: Project, item: Item) -> None:
    stored, verdict = LINES.load(item), st.container()
    show_chart(drawing_of(stored), key="drawing")
    line = _tried(project, item, stored)
    with verdict:
        try:
            calculation = Calculation.of(line)
        except InputError as error:
            show_input_error(error)
            return
        show_verdict(calculation, "" if line is stored else "With the sliders' offsets: ")
    views = _views(line, partial(show_films, project, item))
    chosen = st.segmented_control(
        "Show", list(views), default="Loads", required=True, label_visibility="collapsed"
    )
    views[chosen or "Loads"](calculation)
    report_downloads(lambda: report(project, item, line), item.name)
    offer_mirrored_copy(project, item)


@lru_cache(maxsize=8)
def drawing_of(line: ShaftLine) -> object:
    return line_drawing(line)


def _tried(project: Project, item: Item, line: ShaftLine) -> ShaftLine:
    """The line with the sliders' moves. The main bearings follow the two at the engine's ends."""
    turn = st.session_state.setdefault("offset resets", 0)

    def slider(label: str, most: float) -> float:
        key = f"{label} {item.revision} {turn}"
        return st.slider(plain_label(label), -most, most, 0.0, 0.01, "%+.2f", key=key, width=165)

    mains = line.main_bearings
    with st.expander("Try other offsets: up is positive", expanded=len(line.bearings) <= 20):
        with st.container(horizontal=True, gap="medium", vertical_alignment="bottom"):
            raised, tilted = {}, {}
            for bearing in line.bearings:
                if bearing not in mains[1:-1]:
                    of = "Engine at " if bearing.engine and line.engine else ""
                    raised[bearing.name] = slider(f"{of}{bearing.name} [mm]", _TRAVEL_MM)
                if bearing.contact_points > 1:
                    tilted[bearing.name] = slider(f"{bearing.name}, slope [mrad]", _TILT_MRAD)
        if not any([*raised.values(), *tilted.values()]):
            return line
        line = line.with_bearings_moved(raised, tilted)
        with st.container(horizontal=True):
            save_button(project, LINES, item, line, "Save these offsets")
            st.button(
                "Reset", on_click=st.session_state.update, args=({"offset resets": turn + 1},)
            )
    return line


def _one_condition(calculation: Calculation) -> Solution:
    names = list(calculation.solutions)
    name = st.selectbox("Condition", names, width=320) if len(names) > 1 else names[0]
    return calculation.solutions[name]


def _loads(calculation: Calculation) -> None:
    show_chart(charts.load_chart(calculation), key="loads")
    show_rows(results.load_rows(calculation.solutions), "Bearing loads")


def _bearings(calculation: Calculation) -> None:
    show_rows(results.bearing_rows(_one_condition(calculation)), "Bearings")
    show_rows(results.slope_rows(calculation.solutions), "Relative slopes at the ends")
    show_rows(results.offset_rows(calculation.solutions), "Offsets, with heat and hull deflection")


def _curves(calculation: Calculation) -> None:
    titles = {title: quantity for quantity, title in results.CURVES.items()}
    shown = st.multiselect("Curves", list(titles), default=["Deflection [mm]", "Moment [kNm]"])
    for title in shown:
        show_chart(charts.curve_chart(calculation, titles[title]), key=title)
    st.caption("The dashed rules are the bearings. A sagging moment is positive.")
    show_rows(results.station_rows(_one_condition(calculation)), "Stations")


def _pressure(calculation: Calculation) -> None:
    for bearing in calculation.line.bearings:
        if bearing.contact_points > 1:
            st.caption(f"Pressure along {plain(bearing.name)}, in contact")
            show_chart(
                charts.pressure_chart(calculation, bearing.name), key=f"along {bearing.name}"
            )
    show_rows(results.contact_rows(calculation.solutions), "Contact points")
    show_rows(bore_rows(calculation.line), "Slope boring")


def _engine(calculation: Calculation) -> None:
    show_chart(charts.crank_chart(calculation), key="cranks")
    st.caption("Webs that open with the crankpin at the top, or to port, are positive.")
    show_rows(results.engine_rows(calculation.solutions), "Crank deflections")


def _influence(calculation: Calculation) -> None:
    solution = _one_condition(calculation)
    st.caption(
        "The change of each row's load when a column's bearing is raised by 1 mm, as long as "
        "every bearing stays in contact."
    )
    show_rows(results.influence_rows(solution), "Influence numbers")


def _checks(calculation: Calculation) -> None:
    every = st.toggle("Every condition, not only each limit's worst")
    show_rows(results.check_rows(calculation.ranked, worst_only=not every), "Checks")
    st.caption("Change the limits and their sources under Edit in tables, Limits.")


def _views(line: ShaftLine, films: View) -> dict[str, View]:
    views: dict[str, View] = {
        "Loads": _loads,
        "Checks": _checks,
        "Bearings": _bearings,
        "Curves": _curves,
    }
    if any(bearing.contact_points > 1 for bearing in line.bearings):
        views["Pressure"] = _pressure
    views["Oil film"] = films
    if line.engine:
        views["Engine"] = _engine
    return {**views, "Influence numbers": _influence}
