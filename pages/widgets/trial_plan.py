"""The editor of a sea trial's measuring points, limits and plant."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from pages.widgets.drafts import KeptEdits, saving
from pages.widgets.excitation import excitation_texts, typed_excitation, typed_number
from pages.widgets.items import opened
from pages.widgets.tables import show_table
from pages.widgets.uploads import recording_of, recording_upload
from shaftwright.files.tables import Table
from shaftwright.files.units import kind_of
from shaftwright.signals.sea_trial.limits import usual_limits
from shaftwright.signals.sea_trial.plan import TrialPlan, points_frame, read_points
from shaftwright.signals.sea_trial.run_up import parse_orders
from shaftwright.workspace.areas import sea_trial, signals
from shaftwright.workspace.project import Item, Project

_HELP = {
    "Gear ratio": "The engine's speed over the shaft's.",
    "Tacho pulses a turn": "Where the speed channel holds pulses.",
    "Orders in run-ups": "Such as 1, 4, 6. If empty: 1 to 12, and the blade and firing orders.",
}


def start_measuring(project: Project, item: Item) -> None:
    title = f"Measuring {item.name}"
    for job in project.jobs():
        if job.title == title:  # It failed, or it is at work on the plan as that was.
            project.workspace.jobs.dismiss(job)
    project.submit(sea_trial.measure, title, trial=item.name)
    st.rerun()


def edit_plan(project: Project, item: Item) -> None:
    item = opened(item)
    plan, edits = sea_trial.TRIALS.load(item), KeptEdits(project, item)
    with st.expander("Add a recording", expanded=not plan.points):
        adding = _ask_for_recording(project)
    frame = points_frame(plan.points)
    if plan.points:
        recordings = {each.name for each in signals.RECORDINGS.items(project)}
        choices = {
            "Recording": sorted(recordings | {point.recording for point in plan.points}),
            "Place": ["", *usual_limits()],
        }
        frame = edits.table("Measuring points", frame, choices=choices)
        st.caption(
            "Speed is a number in rpm, or the name of a channel of rpm or tacho pulses. The place "
            "gives the usual limit and band. Enter a limit, a band and a source to use your own."
        )
    typed = _ask_for_plant(edits, plan)
    edits.show_notice()
    with st.container(horizontal=True):
        is_saved = st.button("Save and measure", type="primary")
        if edits.unsaved:
            edits.discard_button()
    if is_saved or adding:
        with saving(project, item):
            plan = _typed_plan(frame, typed)
            added = sea_trial.new_points(plan, **adding) if adding else ()
            saved = sea_trial.save_plan(project, item, replace(plan, points=plan.points + added))
            edits.discard()
            start_measuring(project, saved)
    with st.expander("The usual limits"):
        rows = [(at, e.velocity_mm_s, str(e.band), e.source) for at, e in usual_limits().items()]
        headers = ["Place", "RMS velocity [mm/s]", "Band", "Source"]
        show_table(
            pd.DataFrame(rows, columns=headers),
            "Usual limits",
            decimals={headers[1]: 1},
            height="content",
        )


def _ask_for_recording(project: Project) -> dict[str, Any] | None:
    """The arguments of `new_points`, once the button is pressed."""
    if not (item := recording_upload(project)):
        return None
    recording = recording_of(item)
    names = [channel.name for channel in recording.channels]
    speeds = (n for n, at in enumerate(recording.channels) if kind_of(at.unit) == "frequency")
    columns = st.columns(4, vertical_alignment="bottom")
    run = columns[0].selectbox("Kind of run", ["Steady speed", "Run-up or run-down"])
    is_run_up = run != "Steady speed"
    channel = columns[1].selectbox(
        "Speed channel",
        [None, *names],
        next(speeds, -1) + 1,
        format_func=lambda name: name or "None",
    )
    rpm = columns[2].text_input("Or the speed [rpm]", disabled=is_run_up or bool(channel))
    place = columns[3].selectbox("Place", list(usual_limits()), disabled=is_run_up)
    if not st.button("Add its channels as points", type="primary"):
        return None
    typed = None if channel else typed_number("Speed", rpm, "rpm")
    speed = channel if typed is None else float(typed)
    return {"recording": recording, "speed": speed, "is_run_up": is_run_up, "place": place}


def _ask_for_plant(edits: KeptEdits, plan: TrialPlan) -> dict[str, str]:
    stored = excitation_texts(plan.excitation)
    stored["Tacho pulses a turn"] = f"{plan.pulses_per_turn:.10g}"
    stored["Orders in run-ups"] = ", ".join(f"{order:g}" for order in plan.orders)
    return {
        label: edits.field(column.text_input, label, text, label, help=_HELP.get(label))
        for column, (label, text) in zip(
            st.columns(6, vertical_alignment="bottom"), stored.items(), strict=True
        )
    }


def _typed_plan(frame: pd.DataFrame, typed: dict[str, str]) -> TrialPlan:
    pulses = typed_number("Tacho pulses a turn", typed["Tacho pulses a turn"])
    orders = tuple(parse_orders(typed["Orders in run-ups"]))
    filled = frame[frame.drop(columns="Run-up").ne("").any(axis="columns")]
    points = read_points(Table.from_frame(filled, "Measuring points")) if len(filled) else ()
    return TrialPlan(points, typed_excitation(typed), 1 if pulses is None else pulses, orders)
