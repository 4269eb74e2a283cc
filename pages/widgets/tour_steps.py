"""The tour's steps. Each calculates live from the example vessel, and stores nothing."""

import streamlit as st

from pages.widgets.charts import ink, show_chart
from pages.widgets.diagnosis_results import show_diagnosis
from pages.widgets.health_results import show_replay
from pages.widgets.loads_sliders import panel_of, show_sliders
from pages.widgets.navigation import link
from pages.widgets.shaft_films import show_film
from pages.widgets.shaft_results import drawing_of
from pages.widgets.tables import show_result_table
from pages.widgets.text import plain_label, show_verdict
from shaftwright.alignment.session.guide import Standing
from shaftwright.alignment.session.practice import gauge_readings
from shaftwright.charts.alignment_session import convergence, engine_plan
from shaftwright.charts.defects import envelope_chart
from shaftwright.charts.load_limits import change_chart, log_chart
from shaftwright.charts.shaft_line import load_chart
from shaftwright.mechanics.line.calculation import Calculation
from shaftwright.workspace.areas import (
    alignment,
    defects,
    diagnosis,
    load_logs,
    loads,
    raft,
    shaft,
    trends,
)
from shaftwright.workspace.areas.load_limits import limits_item, load_limits
from shaftwright.workspace.areas.pressure_advice import advice_of, present_item
from shaftwright.workspace.project import Project


@st.fragment
def calculate(project: Project) -> None:
    line = shaft.LINES.load(shaft.LINES.require(project, shaft.EXAMPLE_NAME))
    bearing, verdict = line.bearings[1].name, st.container()
    show_chart(drawing_of(line))
    raised_mm = st.slider(f"Raise the bearing '{plain_label(bearing)}' [mm]", -2.0, 2.0, 0.0, 0.05)
    calculation = Calculation.of(line.with_bearings_moved({bearing: raised_mm}, {}))
    with verdict:
        show_verdict(calculation.conclusion)
    show_chart(load_chart(calculation))
    running = [name for name, solution in calculation.solutions.items() if solution.films]
    if running:
        condition = st.selectbox("The stern bearing's oil film in", running, width=320)
        show_film(calculation, line.bearings[0].name, condition)


@st.fragment
def align(project: Project) -> None:
    stored = alignment.standing(
        project, alignment.SESSIONS.require(project, alignment.EXAMPLE_PRACTICE)
    )
    design, key = stored.design, "tour session"
    standing: Standing = st.session_state.get(key, stored)

    def move_and_measure() -> None:
        session = standing.session
        if standing.verdict == "move":
            session = standing.moved(standing.advised_bolts())
        st.session_state[key] = Standing.of(
            session.measured(gauge_readings(session, design)), design
        )

    show_verdict(standing.conclusion)
    advice = standing.advice if standing.verdict == "move" else None
    if standing.verdict != "accepted":
        st.button("Make the move and measure again", type="primary", on_click=move_and_measure)
    elif key in st.session_state:
        st.button("Play it again", on_click=st.session_state.pop, args=(key,))
    if advice:
        show_chart(engine_plan(standing.session.layout, advice.move_mm, ink()))
    show_chart(convergence(design, standing.history, advice.outlook if advice else None))
    show_result_table(standing.readings())


def predict(project: Project) -> None:
    model = loads.MODELS.items(project)[0]
    show_sliders(panel_of(model), load_limits(limits_item(project), loads.model_of(model).rig))


def watch(project: Project) -> None:
    watched = load_logs.result_of(load_logs.WATCHED_LOGS.items(project)[0])
    show_verdict(watched.conclusion)
    for series in watched.series[:2]:
        show_chart(log_chart(watched, series))
    model = loads.model_of(loads.MODELS.items(project)[0])
    rig = raft.raft_of(project, model.rig)
    advice = advice_of(model, limits_item(project), present_item(project), rig)
    show_verdict(advice.conclusion)
    show_chart(change_chart(advice))
    link("live", "See a leak and its cure as they happen: play the demo on the page Live")


@st.fragment
def foresee(project: Project) -> None:
    item = trends.TRENDS.require(project, trends.EXAMPLE_TREND)
    show_replay(trends.load_trend(item), item.revision)


def diagnose(project: Project) -> None:
    check = defects.load_check(defects.CHECKS.items(project)[0])
    show_verdict(check.conclusion)
    show_chart(envelope_chart(check, check.leading))
    st.write("A model trained on a sister bearing's known faults gives a second opinion.")
    found = diagnosis.DIAGNOSES.load(diagnosis.DIAGNOSES.items(project)[0])
    show_diagnosis(found.diagnoses[0], synthetic=False)
