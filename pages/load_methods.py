"""The paper's four bearing-load models beside `auto`, on one split."""

from functools import partial
from typing import get_args

import pandas as pd
import streamlit as st

from pages.widgets.charts import show_chart
from pages.widgets.items import delete_button, pick_item, show_if_out_of_date
from pages.widgets.jobs import job_panel
from pages.widgets.loads_model import show_fit
from pages.widgets.loads_tables import campaign_uploads, role_upload, understood_campaign
from pages.widgets.session import current_project
from pages.widgets.tables import show_result_table, show_table
from pages.widgets.tabs import Views, show_views
from pages.widgets.text import answer, page_header, plain, show_verdict, synthetic_mark
from shaftwright.charts import load_fit as charts
from shaftwright.charts.training_curves import loss_chart
from shaftwright.loads.comparison import LoadComparison, MethodRun
from shaftwright.loads.method_table import METHODS, MetaLearner, obstacles
from shaftwright.workspace.areas import loads

project = current_project()
_CURVES = {
    "training_loss": ("Epoch", "Training loss"),
    "design_search": ("Generation of the search over hyperparameters", "Best validation loss"),
    "weight_search": ("Generation of the search over initial weights", "Best validation loss"),
}


def offer_comparison() -> None:
    top = st.container()
    with st.expander("Tables", expanded=not loads.chosen_tables(project)):
        tables = campaign_uploads(project)
        if test := role_upload(project, "test"):
            tables["test"] = test
        st.caption("Without a test table, a third of the training rows are set aside.")
    with top:
        campaign = understood_campaign(tables)
        if campaign is None:
            return
        reasons = obstacles(campaign)
        able = [name for name in METHODS if name not in reasons]
        chosen = st.pills(
            "Methods",
            able,
            selection_mode="multi",
            default=able,
            format_func=lambda name: METHODS[name].title,
        )
        for reason in reasons.values():
            st.caption(plain(reason))
        with st.container(horizontal=True):
            pressed = st.button("Compare", type="primary", disabled=not chosen)
            with st.popover("Search and meta-learners", icon=":material/tune:"):
                search = st.toggle(
                    "Genetic search", True, help="Off: the paper's tuned values, in a few seconds."
                )
                learners = get_args(MetaLearner)
                kinds = st.multiselect("Meta-learners", learners, learners[0])
                seed = st.number_input("Seed", value=0)
        if pressed:
            project.submit(
                loads.compare,
                "Compare load methods",
                tables={role: item.name for role, item in tables.items()},
                chosen=chosen,
                search=search,
                meta_learners=kinds or learners[:1],
                seed=seed,
            )
            st.rerun()


def show_errors(compared: LoadComparison) -> None:
    show_chart(charts.ranking_chart(compared), "ranking")
    for table in compared.tables():
        show_result_table(table)


def pick_entry(compared: LoadComparison) -> MethodRun:
    entries = {entry.title: entry for entry in compared.ranked}
    return entries[st.selectbox("Method", entries, key="entry")]


def show_parity(compared: LoadComparison) -> None:
    show_fit(compared.validation(pick_entry(compared)), "fit")


def show_curves(compared: LoadComparison) -> None:
    networks: dict[str, dict] = {}
    for entry in compared.entries:
        for name, record in entry.networks.items():
            networks.setdefault(f"{name} of {entry.title}" if "Meta" in name else name, record)
    if not networks:
        st.caption("Only the paper's networks have curves. Add one of them to the comparison.")
        return
    for kind, titles in _CURVES.items():
        if curves := {name: record[kind] for name, record in networks.items() if kind in record}:
            show_chart(loss_chart(curves, *titles), kind)
    st.caption("A loss is the mean square of the scaled error. Each network has its own scale.")
    designs = [
        (name, ", ".join(map(str, each["hidden"])), each["learning_rate"], each["weight_decay"])
        for name, each in networks.items()
    ]
    headers = ["Network", "Hidden layers", "Learning rate", "Weight decay"]
    show_table(pd.DataFrame(designs, columns=headers), "Networks")


def show_zones(compared: LoadComparison) -> None:
    entries, rig = [entry for entry in compared.ranked if entry.zone_shares], compared.rig
    if not entries:
        st.caption("Add a zones table to see each zone's contribution.")
        return
    load = rig.loads.index(st.selectbox("Load", rig.loads))
    show_chart(charts.zone_chart(entries, load, rig.load_units[load]), "zones")
    st.caption(
        "How far each zone's pressures move the load while the other zones stay levelled, as a "
        "root mean square over the test rows."
    )
    rows = [(e.title, zone, *share) for e in entries for zone, share in e.zone_shares.items()]
    show_table(pd.DataFrame(rows, columns=["Method", "Zone", *rig.load_headers]), "Zones")


def show_worst(compared: LoadComparison) -> None:
    show_table(compared.worst_cases(pick_entry(compared)), "Worst cases")
    st.caption("The largest errors mostly come where a deflated spring lands on its end stop.")


page_header("Load methods", "The paper's four models beside auto, trained and tested on one split.")
with st.container(horizontal=True, vertical_alignment="bottom"):
    item = pick_item(project, loads.COMPARISONS, "Comparison")
    if item:
        synthetic_mark(item.synthetic)
        delete_button(project, item)
working = job_panel(project, loads.compare)
if item is None:
    if not working:
        answer("No comparison has run yet. Choose the campaign's tables below, then compare.")
    offer_comparison()
else:
    comparison = loads.COMPARISONS.load(item)
    if not show_if_out_of_date(project, item, "Compare again under New comparison."):
        show_verdict(comparison.conclusion)
    views: Views = {
        "Errors": partial(show_errors, comparison),
        "Predicted against measured": partial(show_parity, comparison),
        "Curves": partial(show_curves, comparison),
        "Zones": partial(show_zones, comparison),
        "Worst cases": partial(show_worst, comparison),
        "New comparison": offer_comparison,
    }
    show_views(views, "comparison view")
