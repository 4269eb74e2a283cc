"""Five minutes with the example vessel, from calculation to a worn bearing."""

import streamlit as st

from pages.widgets import tour_steps as steps
from pages.widgets.navigation import link
from pages.widgets.session import current_workspace
from pages.widgets.text import page_header, synthetic_mark
from shaftwright.workspace.project import Project
from shaftwright.workspace.store import Workspace
from shaftwright.workspace.vessel import tour_vessel

# Name, story, what draws it, and the page for the real job.
STEPS = (
    (
        "Calculate",
        "The yard enters the shaft line from its drawing, and gets every bearing's load, cold and "
        "hot, at rest and in a turn, with the oil film that carries it. **Move the slider** to see "
        "how little an offset may be out.",
        steps.calculate,
        "shaft_line",
    ),
    (
        "Align",
        "The engine is on board, and the plant is not quite as drawn. Each move costs a crew "
        "hours, so the adviser learns the real plant from every reading. **Make the move.**",
        steps.align,
        "engine_alignment",
    ),
    (
        "Predict",
        "On an air-spring raft, the pressures bend the raft and so shift the bearing loads. A "
        "model learnt at commissioning predicts them. **Change a zone's pressure.**",
        steps.predict,
        "bearing_loads",
    ),
    (
        "Watch",
        "A week in service: two springs leak and a strain gauge drifts. The log shows when a load "
        "left its limits, and the advice gives the smallest change that brings it back.",
        steps.watch,
        "load_monitor",
    ),
    (
        "Foresee",
        "Months later, a bearing's vibration begins to rise. **Drag the replay back** to see when "
        "the alarm came, and what was known then of the time left.",
        steps.foresee,
        "health_trend",
    ),
    (
        "Diagnose",
        "Which part is worn? Each defect strikes at a rate of its own, so one recording and the "
        "bearing's geometry can name it, with no training data.",
        steps.diagnose,
        "bearing_defects",
    ),
)
NAMES = [f"{number}  {step[0]}" for number, step in enumerate(STEPS, 1)]


@st.cache_resource(show_spinner="Preparing the example vessel")
def _vessel(_workspace: Workspace, folder: str) -> Project:
    return tour_vessel(_workspace)


def _go(name: str) -> None:
    st.session_state["tour step"] = name


page_header("Tour", "One vessel in five minutes. It is calculated as you go, and nothing is saved.")
workspace = current_workspace()
st.session_state.setdefault("tour step", NAMES[0])
with st.container(horizontal=True, vertical_alignment="center"):
    chosen = st.segmented_control(
        "Step", NAMES, key="tour step", required=True, label_visibility="collapsed"
    )
    synthetic_mark()
index = NAMES.index(chosen or NAMES[0])
_, story, draw, page = STEPS[index]
st.write(story)
draw(_vessel(workspace, str(workspace.root)))
with st.container(horizontal=True, vertical_alignment="center"):
    if index + 1 < len(STEPS):
        label, following = f"Next: {STEPS[index + 1][0].lower()}", NAMES[index + 1]
        st.button(label, icon=":material/arrow_forward:", on_click=_go, args=(following,))
    else:
        link("reports", "Hand it over: the reports")
    link(page, "Do this job with your own data")
