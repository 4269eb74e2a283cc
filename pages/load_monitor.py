"""Bearing loads, alarms and faulty gauges over a time-stamped log."""

from functools import partial

import pandas as pd
import streamlit as st

from pages.widgets.charts import show_chart
from pages.widgets.items import delete_button, pick_item, show_if_out_of_date
from pages.widgets.jobs import job_panel
from pages.widgets.loads_model import pick_model
from pages.widgets.navigation import link
from pages.widgets.raft_limits import edit_load_limits, opened_or_none, raft_report_downloads
from pages.widgets.session import current_project
from pages.widgets.tables import show_result_table
from pages.widgets.text import answer, page_header, plain, show_verdict, synthetic_mark
from pages.widgets.uploads import table_upload
from shaftwright.charts.load_limits import log_chart
from shaftwright.files.units import join_header
from shaftwright.loads.campaign import Rig
from shaftwright.workspace.areas import load_logs, loads, signals
from shaftwright.workspace.areas.load_limits import limits_item, load_limits
from shaftwright.workspace.areas.load_logs import WATCHED_LOGS, model_name
from shaftwright.workspace.areas.raft_report import log_report
from shaftwright.workspace.file_store import safe_file_name
from shaftwright.workspace.project import Item, Project


def choose_log(project: Project, rig: Rig) -> Item | None:
    pressures = [join_header(name, rig.pressure_unit) for name in rig.springs]
    template = pd.DataFrame(columns=["Time", *pressures, *(f"{name} [µε]" for name in rig.gauges)])
    log = table_upload(
        project,
        "A log of time, pressures and any strains",
        key=load_logs.LOG,
        template=template.assign(Time=["2026-03-02 14:30:00"]),
        roles={"pressure": "Air spring", "strain": "Gauge", "time": "Time"},
        needs=pressures,
        long=True,
        timed=True,
    )
    limits = opened_or_none(limits_item(project))
    with st.expander("Load limits", expanded=not load_limits(limits, rig).are_set):
        edit_load_limits(project, limits, rig)
    # Choosing a log opens its result. On arrival, a link to another result comes first.
    is_linked = WATCHED_LOGS.key in st.query_params
    before = st.session_state.get("chosen log", log.name if log and is_linked else "")
    st.session_state["chosen log"] = log.name if log else ""
    if log and log.name != before and WATCHED_LOGS.get(project, log.name):
        st.query_params[WATCHED_LOGS.key] = log.name
    return log


def watch_button(project: Project, label: str, model: Item, log: Item) -> None:
    if st.button(label, type="primary", icon=":material/play_arrow:"):
        project.submit(load_logs.watch_log, f"Watch {log.name}", model=model.name, log=log.name)
        st.rerun()


def show_result(item: Item) -> None:
    result = load_logs.result_of(item)
    show_verdict(result.conclusion)
    if result.conclusion.state == "bad" and not result.ends_frozen:
        link("pressure_advice", "Find the pressures that cure it")
    loads_table, *others = result.tables()
    show_result_table(loads_table)
    for number, series in enumerate(result.series):
        show_chart(log_chart(result, series), key=f"log {number}")
    st.caption("The band around each line should hold 90 % of readings. Alarms are shaded.")
    for table in others:
        show_result_table(table)
    for note in result.notes:
        st.caption(plain(note))


def show_watched(project: Project, item: Item, chosen_model: Item | None, can_watch: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        synthetic_mark(item.synthetic)
        st.caption(f"Watched with the load model {plain(model_name(item))}.")
    is_outdated = show_if_out_of_date(project, item, "Its loads and alarms are not shown.")
    if is_outdated or load_logs.result_of(item).is_format_1:
        model = loads.MODELS.get(project, model_name(item)) or chosen_model
        if can_watch and model and (log := signals.TABLES.get(project, item.name)):
            watch_button(project, "Watch the log again", model, log)
    if not is_outdated:
        show_result(item)
    raft_report_downloads(project, partial(log_report, project, item))
    with st.container(horizontal=True):
        if not is_outdated:
            st.download_button(
                "Every row's loads",
                lambda: item.file.read_bytes(),
                file_name=safe_file_name(f"{item.name} loads.csv"),
                icon=":material/download:",
                on_click="ignore",
            )
        delete_button(project, item, "Delete this result")


project = current_project()
page_header("Load monitor", "Bearing loads and alarms over a log, with faulty gauges left out.")
results = st.container()

st.subheader("Model and log", anchor=False)
picked = pick_model(project)
model_item = picked[0] if picked else None
log = choose_log(project, picked[1].rig) if picked else None

with results:
    is_busy = job_panel(project, load_logs.watch_log)
    earlier = WATCHED_LOGS.get(project, log.name) if log else None
    is_new = log and model_item and not (earlier and model_name(earlier) == model_item.name)
    if log and model_item and is_new and not is_busy:
        how = f" with the model {plain(model_item.name)}" if earlier else ""
        answer(f"**{plain(log.name)}** has not been watched{how} yet.")
        watch_button(project, "Watch the log", model_item, log)
    if WATCHED_LOGS.items(project):
        # Another log's verdict must not stand under the name of the new one.
        with st.expander("Earlier results") if is_new else st.container():
            if watched := pick_item(project, WATCHED_LOGS, "Watched log"):
                show_watched(project, watched, model_item, can_watch=not is_busy)
    elif picked and not signals.chosen_table(project, load_logs.LOG):
        answer("Upload a log below: a time column, each spring's pressure and any strains.")
