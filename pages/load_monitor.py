"""Bearing loads, alarms and faulty gauges over a time-stamped log."""

import pandas as pd
import streamlit as st

from pages.widgets.charts import show_chart
from pages.widgets.items import delete_button
from pages.widgets.jobs import job_panel
from pages.widgets.loads_model import pick_model
from pages.widgets.navigation import link
from pages.widgets.raft_limits import commissioning_downloads, edit_load_limits, opened_latest
from pages.widgets.session import current_project
from pages.widgets.tables import show_table
from pages.widgets.text import answer, page_header, plain, synthetic_mark
from pages.widgets.uploads import table_upload
from shaftwright.charts.load_limits import log_chart
from shaftwright.files.units import join_header
from shaftwright.workspace.areas import raft as area
from shaftwright.workspace.file_store import safe_file_name
from shaftwright.workspace.project import Item, Project


def show_watch(project: Project, item: Item) -> None:
    watch = area.watch_of(item)
    answer(f"**{plain(watch.headline)}.** {plain(watch.detail)}", watch.verdict)
    if watch.verdict == "bad":
        link("pressure_advice", "Find the pressures that cure it")
    show_table(watch.load_table(), "Loads in the log")
    for number, series in enumerate(watch.series):
        show_chart(log_chart(watch, series), key=f"log {number}")
    st.caption("The band around each line should hold 90 % of readings. Shaded spells are alarms.")
    for title, table in (("Alarms", watch.spell_table()), ("Faulty sensors", watch.fault_table())):
        if len(table):
            st.subheader(title, anchor=False)
            show_table(table, title)
    for note in watch.notes:
        st.caption(plain(note))
    with st.container(horizontal=True):
        st.download_button(
            "Every row's loads",
            item.file.read_bytes,
            file_name=safe_file_name(f"{item.name} loads.csv"),
            icon=":material/download:",
            on_click="ignore",
        )
        delete_button(project, item, "Delete this result")


project = current_project()
page_header("Load monitor", "Bearing loads and alarms over a log, with faulty gauges left out.")
picked = pick_model(project)
if picked is None:
    st.stop()
model_item, model = picked
rig, result = model.rig, st.container()

st.subheader("Log", anchor=False)
pressures = [join_header(name, rig.pressure_unit) for name in rig.springs]
template = pd.DataFrame(columns=["Time", *pressures, *(f"{name} [µε]" for name in rig.gauges)])
log = table_upload(
    project,
    "A log of time, pressures and any strains",
    key=area.LOG,
    template=template.assign(Time=["2026-03-02 14:30:00"]),
    roles={"pressure": "Air spring", "strain": "Gauge", "time": "Time"},
    needs=pressures,
    long=True,
    timed=True,
)
limits = opened_latest(project, area.LIMITS)
with st.expander("Load limits", expanded=not area.load_limits(limits, rig).are_set):
    edit_load_limits(project, limits, rig)

watched = project.get(area.WATCH, log.name) if log else None
is_current = watched is not None and area.is_current(project, watched, model_item)
with result:
    is_busy = job_panel(project, area.watch_log)
    if log and not is_current and not is_busy:
        stale = "The model, the log or the limits have changed since this log was watched."
        answer(stale if watched else "This log has not been watched yet.")
        if st.button("Watch the log", type="primary", icon=":material/play_arrow:"):
            project.submit(area.watch_log, f"Watch {log.name}", model=model_item.name, log=log.name)
            st.rerun()
    elif not log:
        answer("Upload a log below: a time column, each spring's pressure and any strains.")
    if watched and is_current:
        synthetic_mark(watched.synthetic)
        show_watch(project, watched)
commissioning_downloads(project, model_item, area.raft_of(project, rig))
