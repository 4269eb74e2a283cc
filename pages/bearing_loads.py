"""Bearing loads from the air springs' pressures: try pressures, predict a table, train a model."""

from functools import partial

import pandas as pd
import streamlit as st

from pages.widgets.items import delete_button, model_download, pick_item, show_if_out_of_date
from pages.widgets.jobs import job_panel
from pages.widgets.loads_model import show_fit
from pages.widgets.loads_sliders import panel_of, show_sliders
from pages.widgets.loads_tables import campaign_uploads, role_upload, understood_campaign
from pages.widgets.methods import method_options, pick_method
from pages.widgets.navigation import link
from pages.widgets.session import current_project
from pages.widgets.tables import show_result_table, show_table
from pages.widgets.tabs import Views, show_views
from pages.widgets.text import answer, page_header, plain, show_verdict, synthetic_mark
from pages.widgets.uploads import table_of
from shaftwright.loads.batch import BatchPrediction
from shaftwright.loads.method_table import METHODS, obstacles
from shaftwright.loads.predictions import Validation
from shaftwright.workspace.areas import loads
from shaftwright.workspace.areas.load_limits import limits_item, load_limits
from shaftwright.workspace.areas.loads import model_of
from shaftwright.workspace.project import Item

project = current_project()


def show_training() -> None:
    top = st.container()
    chosen = campaign_uploads(project)
    with top:
        campaign = understood_campaign(chosen)
        with st.container(horizontal=True):
            button = st.empty()
            with st.popover("Method", icon=":material/tune:"):
                method = pick_method(METHODS)
                options = method_options(METHODS[method])
                seed = st.number_input("Seed", value=0)
        if reason := campaign and obstacles(campaign).get(method):
            answer(plain(reason), "caution")
        title = f"Train {METHODS[method].title}"
        if button.button(title, type="primary", disabled=not campaign or bool(reason)):
            tables = {role: item.name for role, item in chosen.items()}
            project.submit(loads.train, title, tables=tables, method=method, seed=seed, **options)
            st.rerun()


def try_pressures(item: Item) -> None:
    limits = load_limits(limits_item(project), model_of(item).rig)
    show_sliders(panel_of(item), limits)
    link("pressure_advice", "Change the limits" if limits.are_set else "Enter the loads' limits")


def show_accuracy(item: Item, is_current: bool) -> None:
    model = model_of(item)
    if is_current and not model.caveat:
        show_verdict(model.conclusion)
    for table in model.tables():
        show_result_table(table)
    alone = model.validation_alone
    if alone and st.toggle("Chart the errors from pressures alone, as the sliders predict"):
        show_fit(alone, "held out")
    else:
        show_fit(model.validation, "held out")


@st.cache_resource(
    max_entries=2, show_spinner="Predicting", hash_funcs={Item: lambda item: item.revision}
)
def predicted(item: Item, rows: Item) -> tuple[pd.DataFrame, list[str], Validation | None]:
    model, table = model_of(item), table_of(rows)
    batch = BatchPrediction(model)
    frame, checked = batch.predict(table), None
    if all(table.has(name) and table.column(name).holds_numbers for name in model.rig.loads):
        checked = model.check(model.rig.trials(table, loads=True))
    return frame, [warning for warning in batch.warnings if warning != model.caveat], checked


def show_batch(item: Item) -> None:
    rows = role_upload(project, "test", "Table to predict")
    if rows is None:
        st.caption("Upload a table with every spring's pressure. Strain is used where it has any.")
        return
    frame, warnings, checked = predicted(item, rows)
    for warning in warnings:
        answer(plain(warning), "caution")
    show_table(frame, "Predicted loads")
    if checked and rows.name in loads.MODELS.load(item).tables:
        st.caption("The model learnt from this table, so its errors here would look too small.")
    elif checked:
        show_verdict(checked.conclusion)
        show_result_table(*checked.tables())
        show_fit(checked, "table")


def show_model(item: Item) -> None:
    model = model_of(item)
    st.write(f"**{METHODS[model.method].title}.** {METHODS[model.method].summary}")
    tables = ", ".join(loads.MODELS.load(item).tables) or "tables outside this project"
    st.caption(
        f"Trained on {plain(tables)}, with seed {model.card.seed}, "
        f"on {item.saved_at:%Y-%m-%d at %H:%M} UTC."
    )
    show_table(model.ranges(), "Trained range")
    with st.container(horizontal=True):
        model_download(item)
        delete_button(project, item)


page_header("Bearing loads", "From the air springs' pressures, and the raft's strain if measured.")
with st.container(horizontal=True, vertical_alignment="bottom"):
    chosen_model = pick_item(project, loads.MODELS, "Load model")
    synthetic_mark(bool(chosen_model and chosen_model.synthetic))
working = job_panel(project, loads.train)
if chosen_model is None:
    if not working:
        answer(
            "Upload any of the simulated, calibration and training tables, then train. A column's "
            "unit gives its role: pressure is an air spring, strain a gauge, mass or force a load."
        )
        link("raft_model", "No tables yet? Start from the raft's drawing.")
    show_training()
else:
    cure = "Its loads are those of the tables as they were. Train again under Tables and training."
    is_current = not show_if_out_of_date(project, chosen_model, cure)
    if model_of(chosen_model).caveat:
        show_verdict(model_of(chosen_model).conclusion)
    views: Views = {
        "Try pressures": partial(try_pressures, chosen_model),
        "Accuracy": partial(show_accuracy, chosen_model, is_current),
        "Predict a table": partial(show_batch, chosen_model),
        "Tables and training": show_training,
        "Model": partial(show_model, chosen_model),
    }
    show_views(views, "loads view")
