"""The advisers side by side, on simulated as-built copies of a shaft line."""

import pandas as pd
import streamlit as st

from pages.widgets.charts import show_chart
from pages.widgets.items import delete_button, pick_item, show_if_out_of_date
from pages.widgets.jobs import job_panel
from pages.widgets.methods import can_train, pick_methods
from pages.widgets.navigation import link
from pages.widgets.session import current_project
from pages.widgets.shaft_lines import pick_line
from pages.widgets.tables import show_result_table, show_table
from pages.widgets.text import answer, page_header, show_verdict, shown_errors, synthetic_mark
from shaftwright.alignment.advice import sampling
from shaftwright.alignment.advice.advisers import METHODS
from shaftwright.alignment.study.study import CURVE_PLANTS, Study, check_study
from shaftwright.alignment.study.trial import MOST_MOVES
from shaftwright.charts import alignment_study as charts
from shaftwright.workspace.areas import alignment
from shaftwright.workspace.project import Project

_PAPERS_ERRORS = {"r2": ("R²", 0.99), "mae": ("MAE", 0.0021), "rmse": ("RMSE", 0.0039)}


def new_study(project: Project) -> None:
    picked = pick_line(project)
    if picked is None:
        answer("A study needs a shaft line with an engine. Add one first.")
        link("shaft_line")
        return
    with st.form("study", border=False, enter_to_submit=False):
        methods = pick_methods(METHODS, list(METHODS), "Advisers")
        with st.container(horizontal=True):
            plants = st.number_input("Plants", value=20)
            seed = st.number_input("Seed", value=0)
        st.caption("The baseline from-scratch takes several seconds for each plant.")
        asked = st.form_submit_button("Run the study", type="primary")
        if asked and can_train(*(METHODS[name] for name in methods)):
            check_study(plants, methods, seed)
            arguments = {"line": picked[0].name, "plants": plants, "methods": methods, "seed": seed}
            project.submit(alignment.study, "Alignment study", **arguments)


def results(study: Study) -> None:
    summary, *curves = study.tables()
    show_verdict(study.conclusion)
    show_result_table(summary)
    st.subheader("Plants accepted after each move", anchor=False)
    show_chart(charts.moves_to_tolerance(study), "moves")
    st.caption(
        "Half the plants have the paper's deviations and half have wider ones. They start within "
        f"±1.5 mm, loads scatter by 1 %, and the dial reads to 0.01 mm. "
        f"A run stops at {MOST_MOVES} moves. The paper needed 8 on its own plant."
    )
    st.subheader("Learning from measurements", anchor=False)
    st.caption(
        f"Each adviser names the moves between unseen attitudes of up to {CURVE_PLANTS} plants. "
        "The paper's scores are all 1 for a perfect match: Euclidean distance similarity (EDS), "
        "cosine similarity (CS) and 1/(1 + MAE), of moves in millimetres."
    )
    conditions = {"With the crew's scatter": False}
    if study.exact_curves:
        conditions = {"The paper's: its deviations, no scatter": True, **conditions}
    exact = conditions[st.radio("Conditions", conditions, horizontal=True)]
    with st.container(horizontal=True):  # Three columns would cut the legends off on a tablet.
        for score in curves[0].frame.columns[:1:-1]:
            with st.container(width=400):
                show_chart(charts.learning(study, score, exact), score)
    scores = study.curve_table(exact).query("Samples == 11")[["Method", "1/(1 + MAE)"]]
    if len(scores):
        figures = ", ".join(f"{name} {score:.3f}" for name, score in scores.to_numpy())
        st.caption(f"1/(1 + MAE) after 11 moves: {figures}. The paper's fine-tune has about 0.95.")
    if study.pre_training:
        st.subheader("The pre-trained network", anchor=False)
        rows = [(name, study.pre_training[k], paper) for k, (name, paper) in _PAPERS_ERRORS.items()]
        errors = pd.DataFrame(rows, columns=["On unseen pairs, scaled 0 to 1", "Here", "Paper"])
        show_table(errors, "Network errors", decimals={"Here": 4, "Paper": 4})
    with st.expander("Every plant and score"):
        plants = pd.DataFrame([dict(outcome) for outcome in study.outcomes])
        show_table(
            plants.rename(columns=lambda name: name.replace("_", " ").capitalize()), "Plants"
        )
        for table in curves:
            show_result_table(table)


@st.fragment
def sampling_plans() -> None:
    st.subheader("Latin hypercube against random sampling", anchor=False)
    count = st.select_slider("Attitudes", (20, 50, 100, 200, 500, 1000, 2000), 50)
    plans = {"Latin hypercube": sampling.latin_hypercube, "Random": sampling.random_sample}
    for column, (name, draw) in zip(st.columns(2), plans.items(), strict=True):
        with column:
            heights = draw(count)
            gap = sampling.distance_from_uniform(heights)
            st.caption(f"**{name}:** at most {gap:.3f} from the uniform distribution (dashed)")
            show_chart(charts.ecdf(heights), name)


project = current_project()
page_header("Alignment study", "How many moves each adviser needs, on many simulated plants.")
item = pick_item(project, alignment.STUDIES, "Study")
with st.expander("Run a new study", expanded=item is None), shown_errors():
    new_study(project)
job_panel(project, alignment.study)
if item:
    synthetic_mark()
    if not show_if_out_of_date(project, item, "Run the study again."):
        results(alignment.STUDIES.load(item))
    delete_button(project, item, "Delete this study")
sampling_plans()
