"""What a raft's model gives for its commissioning: zones, trials and tables to train on."""

from collections.abc import Mapping

import pandas as pd
import streamlit as st

from pages.widgets.navigation import link
from pages.widgets.tables import show_table, whole_if_short
from pages.widgets.text import answer, plain, shown_errors
from pages.widgets.toml_editor import save_button
from shaftwright.loads.trials import Commissioning
from shaftwright.loads.twin import Twin
from shaftwright.workspace.areas import raft as area
from shaftwright.workspace.areas.loads import save_table
from shaftwright.workspace.project import Item, Project


@st.fragment
def show_commissioning(project: Project, item: Item, design: Commissioning) -> None:
    steps = {"Zones": _zones, "Plan of trials": _plan, "Simulated table": _simulated, "Twin": _twin}
    step = st.segmented_control(
        "Step", list(steps), default="Zones", required=True, label_visibility="collapsed"
    )
    # The boxes have no bounds: the browser would keep a refused value from the server, which would
    # go on with the old one. The library refuses it with a message instead.
    with shown_errors():
        steps[step or "Zones"](project, item, design)


def _zones(project: Project, item: Item, design: Commissioning) -> None:
    st.caption("Proposed zones group the springs that lie close and act alike on the loads.")
    raft, in_use = design.raft, design.zones
    count = st.number_input("Zones to propose", value=len(set(in_use)), width=200)
    proposed = design.proposed_zones(count)
    table = design.zones_table().assign(proposed=proposed)
    show_table(table, "Zones", height=whole_if_short(table))
    if proposed != tuple(spring.zone for spring in raft.springs):
        save_button(project, area.RAFTS, item, raft.zoned(proposed), "Use the proposed zones")


def _plan(project: Project, item: Item, design: Commissioning) -> None:
    st.caption(
        "Set each row's pressures, let the raft settle, and write down the pressures, strains and "
        "loads as read. The filled sheet is a training table. By the model, no trial takes a "
        "bearing below 25 % or above 175 % of its levelled load."
    )
    with st.container(horizontal=True):
        zoned = st.number_input("Trials of one zone", value=60, width=200)
        mixed = st.number_input("Trials of several zones", value=40, width=200)
    show_table(design.plan(zoned, mixed), "Plan of trials")


def _simulated(project: Project, item: Item, design: Commissioning) -> None:
    st.caption("The model's loads and heights, with one zone changed at a time.")
    table = design.simulated_table(st.number_input("Rows", value=340, width=200))
    show_table(table, "Simulated table")
    if st.button("Use it and the zones for Bearing loads", type="primary"):
        tables = {"simulated": table, "zones": design.zones_table()}
        _hand_over(project, tables, synthetic=item.synthetic)


def _twin(project: Project, item: Item, design: Commissioning) -> None:
    st.caption(
        "A synthetic campaign, to try the methods before anything is measured. The twin differs "
        "from the drawing in stiffnesses, areas, masses, offsets and stops, and its sensors "
        "are noisy."
    )
    seed = st.number_input("Seed of the twin", value=0, width=200)
    if st.button("Generate its campaign for Bearing loads", type="primary"):
        _hand_over(project, vars(Twin.build(design.raft, seed).campaign(seed)), synthetic=True)


def _hand_over(project: Project, tables: Mapping[str, pd.DataFrame], *, synthetic: bool) -> None:
    names = [save_table(project, *at, synthetic=synthetic).name for at in tables.items()]
    saved = plain(", ".join(names))
    answer(f"Saved {saved}. Bearing loads now uses them. Earlier tables are kept.", "good")
    link("bearing_loads", "Train a model on them")
