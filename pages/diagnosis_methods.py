"""The paper's networks beside auto, and what goes on inside one."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import streamlit as st

from pages.widgets import diagnosis_results as results
from pages.widgets.charts import show_chart
from pages.widgets.items import delete_button, pick_item, show_if_out_of_date
from pages.widgets.jobs import job_panel
from pages.widgets.methods import can_train, method_options, pick_method, pick_methods
from pages.widgets.navigation import link
from pages.widgets.session import current_project
from pages.widgets.tables import show_table
from pages.widgets.tabs import show_views
from pages.widgets.text import (
    answer,
    page_header,
    plain_label,
    show_verdict,
    shown_errors,
    synthetic_mark,
)
from shaftwright.charts import diagnosis as charts
from shaftwright.charts.training_curves import loss_chart
from shaftwright.diagnosis.evaluation import SPLITS, check_plan
from shaftwright.diagnosis.inspection import Inspection
from shaftwright.diagnosis.methods import COMPARED, METHODS
from shaftwright.diagnosis.ranking import ranking
from shaftwright.learning.methods import MethodTable
from shaftwright.workspace.areas import diagnosis
from shaftwright.workspace.areas.diagnosis import EVALUATIONS, INSPECTIONS, MODELS
from shaftwright.workspace.areas.diagnosis_sets import TRAINING_SETS
from shaftwright.workspace.project import Item, Project
from shaftwright.workspace.provenance import changes, inputs_of

NETWORKS = MethodTable({name: method for name, method in METHODS.items() if method.network})


def score(item: Item) -> dict[str, object]:
    stored = EVALUATIONS.load(item)
    result, method = stored.evaluation, METHODS[stored.evaluation.method]
    return {
        "Method": method.title,
        "Accuracy [%]": 100 * result.accuracy,
        "Deviation [%]": np.nan if result.deviation is None else 100 * result.deviation,
        "Training [s]": result.seconds,
        "Repeats": len(result.accuracies),
        "Tested": len(result.outcomes),
        "Split": "Groups" if result.split == "groups" else "Windows (optimistic)",
        "Recipe": stored.training["preset"] + ", short run" * result.is_short
        if method.network
        else "",
        "Steps": result.curves.get("steps", np.nan),
    }


def comparison(project: Project, source: Item) -> None:
    stored = [e for e in EVALUATIONS.items(project) if EVALUATIONS.load(e).data_set == source.name]
    current = [item for item in stored if not changes(project, item)]
    if current:
        evaluations = [EVALUATIONS.load(item).evaluation for item in current]
        show_verdict(ranking(evaluations))
        decimals = {"Accuracy [%]": 1, "Deviation [%]": 1, "Training [s]": 1, "Steps": 0}
        show_table(pd.DataFrame(map(score, current)), "Methods compared", decimals=decimals)
        loss_curves({each.method: each.curves for each in reversed(evaluations) if each.curves})
    if outdated := len(stored) - len(current):
        st.caption(f"Results that are out of date, and so not compared: {outdated}.")
    with st.expander("Run a comparison", expanded=len(current) < 2):
        ask_for_comparison(project, source)
    job_panel(project, diagnosis.compare)
    if item := pick_item(project, EVALUATIONS, "Details of", among=stored):
        results.show_evaluation(project, item)
        tested = [used.name for used in inputs_of(project, item) if used.kind == MODELS.key]
        if any(MODELS.get(project, name) for name in tested):
            st.caption("This is the test of a stored model, and is deleted with it.")
        else:
            delete_button(project, item, "Delete this result")


def loss_curves(by_method: dict[str, dict]) -> None:
    """Of each network's newest result."""
    titles = {"training_loss": "Training loss", "validation_loss": "Validation loss"}
    for column, key in zip(st.columns(2), titles, strict=True) if by_method else ():
        curves = {METHODS[name].title: own[key] for name, own in by_method.items()}
        with column:
            show_chart(loss_chart(curves, "Epoch", titles[key]), key)


def ask_for_comparison(project: Project, source: Item) -> None:
    methods = pick_methods(METHODS, COMPARED)
    rows = [METHODS[name] for name in methods]
    split = st.radio("Split", list(SPLITS), format_func=SPLITS.__getitem__)
    with st.container(horizontal=True):
        repeats = st.number_input("Repeats", value=1)
        folds = st.number_input("Folds of groups to test", value=1)
    options = method_options(*rows, key="compare")
    if st.button("Compare", type="primary", disabled=not (methods and can_train(*rows))):
        with shown_errors():
            check_plan(split, repeats, folds)
            for name in methods:
                METHODS.checked_options(name, options)
            plan = {"methods": methods, "split": split, "repeats": repeats, "folds": folds}
            title = f"Comparing methods on {source.name}"
            project.submit(diagnosis.compare, title, data_set=source.name, training=options, **plan)


def inside(project: Project, source: Item) -> None:
    trained = [each for each in MODELS.items(project) if INSPECTIONS.get(project, each.name)]
    trained = [each for each in trained if MODELS.load(each).data_set == source.name]
    if not trained:
        answer("Train a network on this set to see its curves, images, feature maps and t-SNE.")
    with st.expander("Train a network", expanded=not trained):
        method = pick_method(NETWORKS, "Network", "network")
        options = method_options(METHODS[method], key="network")
        if st.button("Train", type="primary", disabled=not can_train(METHODS[method])):
            results.submit_training(project, source, method, options)
    job_panel(project, diagnosis.train)
    if model := pick_item(project, MODELS, "Trained network", key="trained network", among=trained):
        seen = INSPECTIONS.require(project, model.name)
        show_if_out_of_date(project, seen, "These pictures show the set as it was before.")
        curves(model)
        layers(diagnosis.load_inspection(seen))


def curves(model: Item) -> None:
    history = MODELS.load(model).validation["curves"]
    st.subheader("Training curves", anchor=False)
    kept = f"Epoch {history['best_epoch']} had the lowest validation loss, and was kept."
    short = " This was a short run: it did not wait for validation to stop improving."
    st.caption(kept + short * history.get("short", False))
    left, right = st.columns(2)
    with left:
        losses = {"training_loss": "Training", "validation_loss": "Validation"}
        show_chart(charts.curves_chart(history, losses, "Cross-entropy"))
    with right:
        accuracy = {"validation_accuracy": "Validation"}
        show_chart(charts.curves_chart(history, accuracy, "Share of windows right"))


@st.fragment
def layers(seen: Inspection) -> None:
    st.subheader("Grey images and feature maps", anchor=False)
    left, right = st.columns(2)
    number = seen.names.labels.index(left.selectbox("Class", seen.names.labels))
    layer = right.selectbox("Layer", list(seen.feature_maps))
    st.caption("One window of this class, as a grey image for each sensor.")
    pictures(seen.grey_images[number], seen.names.sensors)
    maps = seen.feature_maps[layer][number]
    st.caption(f"The feature maps that {layer} makes of it.")
    pictures(maps, ["All maps", *(f"Most active {place}" for place in range(1, len(maps)))])
    if seen.sensor_weights.size:
        st.subheader("Sensor weights", anchor=False)
        st.caption("The mean weight that squeeze-and-excitation gives each sensor, by class.")
        show_chart(charts.sensor_weights_chart(seen))
    st.subheader("t-SNE, layer by layer", anchor=False)
    st.caption("Each point is a window of the training set, so clean clusters prove no accuracy.")
    names = seen.names.layers
    for start in range(0, len(names), 3):
        for column, name in zip(st.columns(3), names[start : start + 3], strict=False):
            with column:
                show_chart(charts.embedding_chart(seen, name))


def pictures(images: np.ndarray, captions: Sequence[str]) -> None:
    with st.container(horizontal=True):
        for image, caption in zip(images, captions, strict=True):
            st.image(charts.enlarged(image), plain_label(caption), width=120, output_format="PNG")


project = current_project()
page_header("Diagnosis methods", "The paper's networks beside auto, on your own recordings.")
source = pick_item(project, TRAINING_SETS, "Training set")
if source is None:
    answer("This project has no labelled recordings yet. Upload or simulate some first.")
    link("diagnosis")
else:
    synthetic_mark(source.synthetic)
    views = {"Comparison": comparison, "Inside a network": inside}
    show_views(views, "diagnosis methods view", project, source)
