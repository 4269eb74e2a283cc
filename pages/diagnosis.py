"""Learn faults from labelled recordings, and name them in new ones."""

import streamlit as st

from pages.widgets import diagnosis_results as results
from pages.widgets import diagnosis_sets as sets
from pages.widgets.items import delete_button, model_download, pick_item, show_if_out_of_date
from pages.widgets.jobs import job_panel
from pages.widgets.methods import can_train, method_options, pick_method
from pages.widgets.navigation import link
from pages.widgets.session import current_project
from pages.widgets.tables import show_result_table
from pages.widgets.tabs import Views, show_views
from pages.widgets.text import (
    answer,
    page_header,
    plain,
    show_verdict,
    shown_errors,
    synthetic_mark,
)
from shaftwright.diagnosis.batch import UNFAMILIAR_NOTE
from shaftwright.diagnosis.methods import METHODS
from shaftwright.workspace.areas import diagnosis
from shaftwright.workspace.areas.diagnosis import DIAGNOSES, EVALUATIONS, MODELS
from shaftwright.workspace.areas.diagnosis_sets import (
    SETS_TO_DIAGNOSE,
    TRAINING_SETS,
    store_uploads,
)
from shaftwright.workspace.project import Item, Project


def show_diagnoses(project: Project, item: Item) -> None:
    result = DIAGNOSES.load(item)
    made = f"Diagnosed on {item.saved_at:%Y-%m-%d} by the model {plain(result.model)}."
    if show_if_out_of_date(project, item, "Diagnose the recordings again, with a current model."):
        with st.expander("What it said before the change"):
            st.caption(made)
            show_result_table(result.tables()[0])
        return
    show_verdict(result.conclusion)
    synthetic_mark(item.synthetic)
    results.show_warnings(result.warnings)
    show_result_table(result.tables()[0])
    st.caption(f"{made} {UNFAMILIAR_NOTE}")
    found, place = result.worst_first, 0
    if len(found) > 1:
        place = st.selectbox("Recording", range(len(found)), format_func=lambda at: found[at].file)
    results.show_evidence(found[place])
    if st.toggle("Show the recording"):
        results.show_recording(project, SETS_TO_DIAGNOSE, result.recordings, found[place].file)


def new_recordings(project: Project, model: Item) -> None:
    def submit(recordings: Item) -> None:
        title = f"Diagnosing {recordings.name}"
        project.submit(diagnosis.diagnose, title, model=model.name, recordings=recordings.name)

    uploads = sets.dropped_files("New recordings or a zip", "new")
    typed = sets.reading_options("new")
    if st.button("Diagnose", type="primary", disabled=not uploads):
        with shown_errors():
            name = uploads[0][0] + f" and {len(uploads) - 1} more" * (len(uploads) > 1)
            submit(store_uploads(project, SETS_TO_DIAGNOSE, name, uploads, **typed()))
            sets.empty_drop_zone("new")
            st.rerun()
    if SETS_TO_DIAGNOSE.items(project):
        with st.expander("Earlier uploads: enter rates, speeds and orders, or diagnose again"):
            if earlier := pick_item(project, SETS_TO_DIAGNOSE, "Upload"):
                saved = sets.entries_editor(project, SETS_TO_DIAGNOSE, earlier, ("label", "group"))
                if saved or st.button("Diagnose again"):
                    submit(saved or earlier)
                    st.rerun()
                delete_button(project, earlier, "Delete the upload")


def training(project: Project) -> None:
    item = sets.training_set(project)
    with st.expander("Method"):
        method = pick_method(METHODS)
        options = method_options(METHODS[method])
    ready = can_train(METHODS[method]) and item is not None
    if st.button("Train and test", type="primary", disabled=not ready) and item:
        results.submit_training(project, item, method, options)


def quality(project: Project, model: Item) -> None:
    notes, parts = MODELS.load(model).notes, diagnosis.parts_of(project, model)
    if tested := parts.get(EVALUATIONS.key):
        results.show_evaluation(project, tested, notes)
    else:
        answer("This model is untested: a test needs each class in at least two groups.", "caution")
        results.show_warnings(notes)
    with st.container(horizontal=True):
        model_download(model)
        delete_button(project, model, "Delete the model", parts=list(parts.values()))
    link("diagnosis_methods", "Compare methods, and look inside a network")


def diagnoses(project: Project, model: Item | None) -> None:
    if item := pick_item(project, DIAGNOSES, "Result"):
        show_diagnoses(project, item)
        delete_button(project, item, "Delete this diagnosis")
        st.divider()
    if model:
        new_recordings(project, model)


project = current_project()
page_header("Diagnosis", "Learn faults from labelled recordings, and name them in new ones.")
model = pick_item(project, MODELS, "Model")
if model is None:
    diagnoses(project, None)
    if TRAINING_SETS.items(project):
        answer("Check the labels, then press **Train and test**.")
    else:
        answer("Upload labelled recordings or simulate some, then train a model.")
    training(project)
    job_panel(project, diagnosis.train)
    link("bearing_defects", "No labelled faults? Name a bearing defect from its speed")
else:
    show_if_out_of_date(project, model, "This model learned the set as it was before.")
    panel = st.container()
    views: Views = {
        "Diagnosis": diagnoses,
        "How good is the model?": quality,
        "Train a model": lambda project, _: training(project),
    }
    key = f"diagnosis view {model.name}"
    used = any(DIAGNOSES.load(each).model == model.name for each in DIAGNOSES.items(project))
    st.session_state.setdefault(key, list(views)[0 if used else 1])
    if results.follows_link(DIAGNOSES):
        st.session_state[key] = "Diagnosis"
    show_views(views, key, project, model)
    with panel:
        job_panel(project, diagnosis.train, diagnosis.diagnose)
