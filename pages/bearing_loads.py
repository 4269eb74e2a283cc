"""Bearing loads from the air springs' pressures: try pressures, predict a table, train a model."""

from functools import partial

import pandas as pd
import streamlit as st

from pages.widgets.items import delete_button, model_download, pick_item
from pages.widgets.jobs import job_panel
from pages.widgets.loads_model import model_of, show_fit
from pages.widgets.loads_sliders import panel_of, show_sliders
from pages.widgets.loads_tables import campaign_uploads, role_upload, understood_campaign
from pages.widgets.navigation import link
from pages.widgets.session import current_project
from pages.widgets.tables import show_table
from pages.widgets.tabs import Views, show_views
from pages.widgets.text import answer, page_header, plain, synthetic_mark
from pages.widgets.uploads import table_of
from shaftwright.loads.batch import Tally
from shaftwright.loads.methods import META_LEARNERS, METHODS, lacking
from shaftwright.loads.model import Validation
from shaftwright.workspace.areas import loads, raft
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
                method = st.selectbox("Method", METHODS, format_func=lambda key: METHODS[key].title)
                st.caption(METHODS[method].summary)
                search = method != "auto" and st.toggle(
                    "Genetic search", True, help="Off: the paper's tuned values, in a few seconds."
                )
                kinds = META_LEARNERS if method == "smdf-blp" else ()
                kind = st.selectbox("Meta-learner", kinds) if kinds else META_LEARNERS[0]
                seed = st.number_input("Seed", 0, 2**32 - 1)
        if reason := campaign and lacking(campaign, method):
            answer(plain(reason), "caution")
        title = f"Train {METHODS[method].title}"
        if button.button(title, type="primary", disabled=not campaign or bool(reason)):
            tables = {role: item.name for role, item in chosen.items()}
            options = {"method": method, "search": search, "meta_learner": kind, "seed": seed}
            project.submit(loads.train, title, tables=tables, **options)
            st.rerun()


def try_pressures(item: Item) -> None:
    limits = raft.load_limits(project.latest(raft.LIMITS), model_of(item).rig)
    show_sliders(panel_of(item), limits)
    link("pressure_advice", "Change the limits" if limits.are_set else "Enter the loads' limits")


def show_accuracy(item: Item) -> None:
    model = model_of(item)
    checked = model.validation
    if model.validation_alone and st.toggle("From pressures alone, as the sliders predict"):
        checked = model.validation_alone
    show_errors(checked, model.card.settings["checked_on"], "Held-out errors")


def show_errors(checked: Validation, rows: str, name: str) -> None:
    error = checked.mae_kg / checked.rig.kg_per_unit[0]
    answer(
        f"**The mean absolute error is {error:.3g} {checked.rig.load_units[0]}**, and the 90 % "
        f"band held {100 * checked.coverage:.0f} % of the loads, on {rows}."
    )
    show_table(checked.errors(), name, decimals={"In the band [%]": 0})
    show_fit(checked, name)


@st.cache_resource(
    max_entries=2, show_spinner="Predicting", hash_funcs={Item: lambda item: item.revision}
)
def predicted(item: Item, rows: Item) -> tuple[pd.DataFrame, list[str], Validation | None]:
    model, table = model_of(item), table_of(rows)
    tally = Tally(model)
    frame, checked = tally.predict(table), None
    if all(table.has(name) and table.column(name).holds_numbers for name in model.rig.loads):
        checked = model.check(model.rig.trials(table, loads=True))
    return frame, [warning for warning in tally.warnings if warning != model.caveat], checked


def show_batch(item: Item) -> None:
    rows = role_upload(project, "test", "Table to predict")
    if rows is None:
        st.caption("Upload a table with every spring's pressure. Strain is used where it has any.")
        return
    frame, warnings, checked = predicted(item, rows)
    for warning in warnings:
        answer(plain(warning), "caution")
    show_table(frame, "Predicted loads")
    if checked and rows.name in item.data["tables"]:
        st.caption("The model learnt from this table, so its errors here would flatter it.")
    elif checked:
        show_errors(checked, f"this table's {len(frame):,} rows", "Errors on the table")


def show_model(item: Item) -> None:
    model = model_of(item)
    st.write(f"**{METHODS[model.method].title}.** {METHODS[model.method].summary}")
    st.caption(
        f"Trained on {plain(', '.join(item.data['tables']) or 'tables outside this project')}, "
        f"with seed {model.card.seed}, on {item.saved_at:%Y-%m-%d at %H:%M} UTC."
    )
    show_table(model.ranges(), "Trained range")
    with st.container(horizontal=True):
        model_download(item)
        delete_button(project, item)


page_header("Bearing loads", "From the air springs' pressures, and the raft's strain if measured.")
with st.container(horizontal=True, vertical_alignment="bottom"):
    chosen_model = pick_item(project, loads.MODEL, "Load model")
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
    if caveat := chosen_model.data["caveat"]:
        answer(plain(caveat), "caution")
    views: Views = {
        "Try pressures": partial(try_pressures, chosen_model),
        "Accuracy": partial(show_accuracy, chosen_model),
        "Predict a table": partial(show_batch, chosen_model),
        "Tables and training": show_training,
        "Model": partial(show_model, chosen_model),
    }
    show_views(views, "loads view")
