"""Which pressures to set, so that every bearing load is within its limits."""

from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from pages.widgets.charts import show_chart
from pages.widgets.items import show_if_out_of_date
from pages.widgets.loads_model import pick_model
from pages.widgets.loads_sliders import send_to_sliders_button
from pages.widgets.raft_limits import (
    edit_load_limits,
    edit_rows,
    opened_or_none,
    raft_report_downloads,
)
from pages.widgets.session import current_project
from pages.widgets.tables import show_result_table
from pages.widgets.text import (
    answer,
    page_header,
    plain,
    plain_label,
    show_verdict,
    shown_errors,
    synthetic_mark,
)
from shaftwright.charts.load_limits import advice_chart, change_chart
from shaftwright.files.units import convert
from shaftwright.loads.advice import PressureAdvice
from shaftwright.loads.campaign import Rig
from shaftwright.loads.limits import Limits, check_pressures
from shaftwright.loads.methods import LoadModel
from shaftwright.workspace.areas import pressure_advice as area
from shaftwright.workspace.areas.load_limits import (
    limits_item,
    load_limits,
    save_limits,
    spring_ranges,
)
from shaftwright.workspace.areas.load_logs import WATCHED_LOGS, result_of
from shaftwright.workspace.areas.raft import raft_of
from shaftwright.workspace.areas.raft_report import report
from shaftwright.workspace.project import Item, Project
from shaftwright.workspace.provenance import changes


@st.cache_resource(
    max_entries=16, show_spinner="Searching", hash_funcs={Item: lambda at: at.revision}
)
def advice_of(_model: LoadModel, model: Item, *inputs: Item | None) -> PressureAdvice:
    return area.advice_of(_model, *inputs)


def show_advice(advice: PressureAdvice, model: Item) -> None:
    show_verdict(advice.conclusion)
    for warning in advice.warnings:
        answer(plain(warning), "caution")
    with st.container(horizontal=True):
        for load in range(len(advice.limits.names)):
            with st.container(width=230):
                show_chart(advice_chart(advice, load), key=f"advice {load}")
    loads, *springs = advice.tables()
    show_result_table(loads)
    for table in springs:
        show_chart(change_chart(advice), key="changes")
        show_result_table(table)
    send_to_sliders_button(model, advice.advised.pressures_mpa)


def choose_start(project: Project, item: Item | None, rig: Rig) -> None:
    present = area.present_of(item, rig)
    with st.container(horizontal=True, vertical_alignment="center"), shown_errors():
        st.markdown(f"Starting from: **{plain(present.source)}**")
        for watched in WATCHED_LOGS.items(project):
            row = area.newest_row_of(watched)
            is_new = row != present or (item is not None and changes(project, item))
            is_offered = is_new and row.cover(rig) and area.log_is_unchanged(project, watched)
            if is_offered and result_of(watched).ends_frozen:
                st.caption(f"{plain(watched.name)} ends frozen, so it has no present pressures.")
            elif is_offered and st.button(f"Use the newest row of {plain_label(watched.name)}"):
                area.take_present_from(project, item, watched)
                st.rerun()
        if present.source != area.LEVELLED and st.button("Use the levelled pressures"):
            area.save_present(project, item, area.PresentPressures())
            st.rerun()


def edit_present(project: Project, item: Item | None, model: LoadModel) -> None:
    rig, unit = model.rig, model.rig.pressure_unit
    pressures, strains, measured = area.present_of(item, rig).arrays(model)
    with st.form("present", border=False):
        key, (left, right) = f"{item and item.revision} {rig}", st.columns(2)
        with left:
            shown = convert(pressures, "MPa", unit).round(6)
            frame = pd.DataFrame({"Spring": rig.springs, f"Pressure [{unit}]": shown})
            springs = edit_rows(frame, "Pressures", f"present pressures {key}")
        with right:
            in_kg = (measured * rig.kg_per_unit).round(6)
            frame = pd.DataFrame({"Load": rig.loads, "Measured [kg]": in_kg})
            loads = edit_rows(frame, "Loads", f"present loads {key}")
            st.caption("A load that was measured at these pressures corrects the advice.")
        if st.form_submit_button("Save the readings", type="primary"):
            with shown_errors():
                typed, weighed = (
                    springs.numbers("Pressure", "MPa"),
                    loads.numbers("Measured", blanks=True),
                )
                check_pressures(rig.springs, typed, model.highest_mpa.max())
                # Strains belong to the pressures at which they were read.
                kept = (
                    strains
                    if np.allclose(typed, pressures, rtol=0, atol=1e-5)
                    else strains * np.nan
                )
                readings = map(
                    by_name, (rig.springs, rig.gauges, rig.loads), (typed, kept, weighed)
                )
                content = area.PresentPressures("readings entered by hand", *readings)
                area.save_present(project, item, content)
                st.rerun()


def by_name(names: tuple[str, ...], values: np.ndarray) -> dict[str, float]:
    return {name: at for name, at in zip(names, values.tolist(), strict=True) if not np.isnan(at)}


def edit_ranges(project: Project, item: Item | None, rig: Rig) -> None:
    with st.form("spring ranges", border=False):
        st.caption(
            "Advice keeps within the trained pressures and the raft model's. Narrow a spring's "
            "range here. To hold one where it is, give that pressure as both low and high."
        )
        frame = spring_ranges(item, rig).frame("Spring", rig.pressure_unit)
        table = edit_rows(frame, "Ranges", f"ranges {item and item.revision} {rig}")
        if st.form_submit_button("Save the ranges", type="primary"):
            with shown_errors():
                save_limits(project, item, springs=Limits.of_springs(table, rig))
                st.rerun()


project = current_project()
page_header(
    "Pressure advice",
    "The smallest change of air-spring pressures that brings every bearing load into its limits.",
)
picked = pick_model(project)
if picked is None:
    st.stop()
model_item, model = picked
limits, present = map(opened_or_none, (limits_item(project), area.present_item(project)))
own = area.own_item(present, model.rig)
raft = raft_of(project, model.rig)
has_limits = load_limits(limits, model.rig).are_set

if has_limits:
    with st.container(horizontal=True, vertical_alignment="center"):
        synthetic_mark(model_item.synthetic or bool(own and own.synthetic))
        st.caption(
            f"The model of {plain(raft.name)} keeps the raft level, and keeps bearings that have "
            "no limit safely loaded."
            if raft
            else "The raft is kept level by the springs' positions."
        )
    choose_start(project, present, model.rig)
    result = st.container()
else:
    answer("Enter the loads' limits below. Advice follows as soon as they are saved.")

with st.expander("Load limits", expanded=not has_limits):
    edit_load_limits(project, limits, model.rig)
with st.expander("Present pressures and measured loads"):
    edit_present(project, present, model)
with st.expander("Ranges of the springs"):
    edit_ranges(project, limits, model.rig)

if has_limits:
    with result, shown_errors():
        cure = "Choose other pressures to start from, or save these as readings."
        if not (own and show_if_out_of_date(project, own, cure)):
            show_advice(advice_of(model, model_item, limits, own, raft), model_item)
    raft_report_downloads(project, partial(report, project, model_item))
