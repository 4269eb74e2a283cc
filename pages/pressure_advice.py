"""Which pressures to set, so that every bearing load is within its limits."""

import numpy as np
import pandas as pd
import streamlit as st

from pages.widgets.charts import show_chart
from pages.widgets.loads_model import pick_model
from pages.widgets.raft_limits import (
    commissioning_downloads,
    edit_load_limits,
    edit_rows,
    opened_latest,
)
from pages.widgets.session import current_project
from pages.widgets.tables import show_table, whole_if_short
from pages.widgets.text import answer, page_header, plain, shown_errors, synthetic_mark
from shaftwright.charts.load_limits import advice_chart, change_chart
from shaftwright.files.units import convert
from shaftwright.loads.advice import Advice, pressure_decimals
from shaftwright.loads.campaign import Rig
from shaftwright.loads.limits import Limits, check_pressures
from shaftwright.loads.model import LoadModel
from shaftwright.workspace.areas import raft as area
from shaftwright.workspace.project import Item, Project


@st.cache_resource(
    max_entries=16, show_spinner="Searching", hash_funcs={Item: lambda at: at.revision}
)
def advice_of(_model: LoadModel, model: Item, *inputs: Item | None) -> Advice:
    return area.advice_of(_model, *inputs)


def show_advice(advice: Advice, rig: Rig) -> None:
    answer(f"**{advice.headline}.** {plain(advice.reason)}", advice.state)
    for warning in advice.warnings:
        answer(plain(warning), "caution")
    with st.container(horizontal=True):
        for load in range(len(rig.loads)):
            with st.container(width=230):
                show_chart(advice_chart(advice, load), key=f"advice {load}")
    show_table(advice.load_table(), "Loads after the advice")
    if advice.verdict == "inside":
        return
    impossible = not advice.reaches_limits
    st.subheader("The closest pressures" if impossible else "Pressures to set", anchor=False)
    show_chart(change_chart(advice, rig.pressure_unit), key="changes")
    table = advice.spring_table(rig.pressure_unit)
    height = whole_if_short(table)
    show_table(table, "Advised pressures", decimals=pressure_decimals(table), height=height)


def choose_start(project: Project, item: Item | None, model: LoadModel) -> None:
    source, watched = area.present_source(item, model.rig), project.latest(area.WATCH)
    with st.container(horizontal=True, vertical_alignment="center"), shown_errors():
        st.markdown(f"Starting from: **{plain(source)}**")
        is_new = watched is not None and source != area.newest_row_of(watched)
        if watched and is_new and st.button(f"Use the newest row of {plain(watched.name)}"):
            area.take_present_from(project, item, watched)
            st.rerun()
        if source != area.LEVELLED and st.button("Use the levelled pressures"):
            area.save_present(project, item, area.LEVELLED, {})
            st.rerun()


def edit_present(project: Project, item: Item | None, model: LoadModel) -> None:
    rig, unit = model.rig, model.rig.pressure_unit
    pressures, strains, measured = area.present_state(item, model)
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
                area.save_present(
                    project,
                    item,
                    "readings entered by hand",
                    *map(by_name, (rig.springs, rig.gauges, rig.loads), (typed, kept, weighed)),
                )
                st.rerun()


def by_name(names: tuple[str, ...], values: np.ndarray) -> dict[str, float]:
    return {name: at for name, at in zip(names, values.tolist(), strict=True) if not np.isnan(at)}


def edit_ranges(project: Project, item: Item | None, rig: Rig) -> None:
    with st.form("spring ranges", border=False):
        st.caption(
            "Advice keeps within the trained pressures and the raft model's. Narrow a spring's "
            "range here. To hold one where it is, give that pressure as both low and high."
        )
        frame = area.spring_ranges(item, rig).frame("Spring", rig.pressure_unit)
        table = edit_rows(frame, "Ranges", f"ranges {item and item.revision} {rig}")
        if st.form_submit_button("Save the ranges", type="primary"):
            with shown_errors():
                area.save_limits(project, item, springs=Limits.of_springs(table, rig))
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
limits, present = (opened_latest(project, kind) for kind in (area.LIMITS, area.PRESENT))
raft = area.raft_of(project, model.rig)
has_limits = area.load_limits(limits, model.rig).are_set

if has_limits:
    with st.container(horizontal=True, vertical_alignment="center"):
        synthetic_mark(model_item.synthetic or bool(present and present.synthetic))
        st.caption(
            f"The model of {plain(raft.name)} keeps the raft level, and keeps bearings that have "
            "no limit safely loaded."
            if raft
            else "The raft is kept level by the springs' positions."
        )
    choose_start(project, present, model)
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
        show_advice(advice_of(model, model_item, limits, present, raft), model.rig)
    commissioning_downloads(project, model_item, raft)
