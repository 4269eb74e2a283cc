"""Learn faults from labelled recordings, and name them in new ones."""

import streamlit as st

from pages.widgets import diagnosis_results as results
from pages.widgets import diagnosis_sets as sets
from pages.widgets.items import confirm_deletion, delete_button, model_download, pick_item
from pages.widgets.jobs import job_panel
from pages.widgets.navigation import link
from pages.widgets.session import current_project
from pages.widgets.tabs import Views, show_views
from pages.widgets.text import answer, page_header, plain, shown_errors
from shaftwright.diagnosis.batch import diagnoses_frame
from shaftwright.diagnosis.methods import METHODS
from shaftwright.workspace.areas import diagnosis
from shaftwright.workspace.areas.diagnosis_sets import NEW_SET, TRAINING_SET, store_uploads
from shaftwright.workspace.project import Item, Project


def verdicts(project: Project, item: Item) -> None:
    found = diagnosis.load_diagnoses(item)
    place = 0
    if len(found) > 1:
        unfamiliar = sum(each.unfamiliar for each in found)
        st.markdown(f"**{len(found)} recordings**, {unfamiliar} of them unfamiliar")
        results.show_confidences(diagnoses_frame(found), "Diagnoses")
        place = st.selectbox("Recording", range(len(found)), format_func=lambda at: found[at].file)
    results.show_diagnosis(found[place], item.synthetic)
    st.caption(f"Diagnosed on {item.saved_at:%Y-%m-%d} by the model {plain(item.data['model'])}.")
    if st.toggle("Show the recording"):
        results.show_recording(project, NEW_SET, item.data["recordings"], found[place].file, "new")
    if len(found) == 1:
        with st.expander("As a table"):
            results.show_confidences(diagnoses_frame(found), "Diagnoses")
    delete_button(project, item, "Delete this diagnosis")


def new_recordings(project: Project, model: Item) -> None:
    def submit(recordings: Item) -> None:
        title = f"Diagnosing {recordings.name}"
        project.submit(diagnosis.diagnose, title, model=model.name, recordings=recordings.name)

    uploads = sets.dropped_files("New recordings or a zip", "new")
    rate = sets.rate_box("new")
    if st.button("Diagnose", type="primary", disabled=not uploads):
        with shown_errors():
            name = uploads[0][0] + f" and {len(uploads) - 1} more" * (len(uploads) > 1)
            submit(store_uploads(project, NEW_SET, name, uploads, rate_hz=sets.typed_rate(rate)))
            sets.empty_drop_zone("new")
            st.rerun()
    if project.latest(NEW_SET):
        with st.expander("Earlier uploads: enter rates and speeds, or diagnose again"):
            if earlier := pick_item(project, NEW_SET, "Upload", key="upload"):
                saved = sets.entries_editor(project, earlier, hidden=("label", "group"))
                if saved or st.button("Diagnose again"):
                    submit(saved or earlier)
                    st.rerun()
                delete_button(project, earlier, "Delete the upload")


def training(project: Project) -> None:
    item = sets.training_set(project)
    with st.expander("Method"):
        method = st.selectbox("Method", list(METHODS), format_func=lambda key: METHODS[key].title)
        options = results.training_options("train")
    if st.button("Train and test", type="primary", disabled=item is None) and item:
        title = f"Training {METHODS[method].title} on {item.name}"
        project.submit(diagnosis.train, title, data_set=item.name, method=method, training=options)


def quality(project: Project, model: Item) -> None:
    for note in model.data["notes"]:
        answer(plain(note), "caution")
    if tested := project.get(diagnosis.EVALUATION, model.data["evaluation"] or ""):
        results.show_evaluation(project, tested)
    else:
        answer("This model is untested: a test needs each class in at least two groups.", "caution")
    with st.container(horizontal=True):
        model_download(model)
        if st.button("Delete the model", icon=":material/delete:"):
            what = f"the model '{model.name}' and its test results, but not its diagnoses"
            confirm_deletion(what, lambda: diagnosis.delete_model(project, model))
    link("diagnosis_methods", "Compare methods, and look inside a network")


def diagnoses(project: Project, model: Item | None) -> None:
    if item := pick_item(project, diagnosis.VERDICTS, "Result", key="result"):
        verdicts(project, item)
        st.divider()
    if model:
        new_recordings(project, model)


project = current_project()
page_header("Diagnosis", "Learn faults from labelled recordings, and name them in new ones.")
model = pick_item(project, diagnosis.MODEL, "Model", key="model")
if model is None:
    diagnoses(project, None)
    if project.latest(TRAINING_SET):
        answer("Check the labels, then press **Train and test**.")
    else:
        answer("Upload labelled recordings or simulate some, then train a model.")
    training(project)
    job_panel(project, diagnosis.train)
    link("bearing_defects", "No labelled faults? Name a bearing defect from its speed")
else:
    panel = st.container()
    views: Views = {
        "Diagnosis": diagnoses,
        "How good is the model?": quality,
        "Train a model": lambda project, _: training(project),
    }
    diagnosed = any(each.data["model"] == model.name for each in project.items(diagnosis.VERDICTS))
    key = f"diagnosis view {model.name}"
    st.session_state.setdefault(key, list(views)[0 if diagnosed else 1])
    show_views(views, key, project, model)
    with panel:
        job_panel(project, diagnosis.train, diagnosis.diagnose)
