"""A trend's readings: adding a stored recording, and deleting a faulty reading."""

from contextlib import suppress

import numpy as np
import streamlit as st

from pages.widgets.items import confirm_deletion, delete_button
from pages.widgets.tables import show_table
from pages.widgets.text import shown_errors
from shaftwright.errors import InputError
from shaftwright.forecasting.trend.history import TrendHistory
from shaftwright.workspace.areas import signals, trends
from shaftwright.workspace.project import Item, Project

_REMOVABLE = 500


def manage_readings(project: Project, item: Item, history: TrendHistory) -> None:
    show_table(history.to_frame(), "Readings", height=280)
    sources = {hours: f", from {used.name}" for hours, used in trends.TRENDS.load(item).sources}

    def described(row: int) -> str:
        hours = history.hours[row]
        return f"{row + 1}: {history.written(hours)}{sources.get(hours, '')}"

    if history.sensor:
        _add_recording(project, item, history, history.sensor.channel)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        rows = list(dict.fromkeys([*range(len(history))[::-1][:_REMOVABLE], *_passes(item)]))
        row = st.selectbox("A faulty reading", rows, format_func=described, width=340)
        if st.button("Delete the reading", disabled=len(history) < 2):
            rest = history.rows(np.arange(len(history)) != row)

            def delete() -> None:
                trends.save_history(project, rest, item)

            confirm_deletion(f"reading {row + 1}", delete)
        delete_button(project, item, "Delete the trend")


def _passes(item: Item) -> list[int]:
    """The rows at which a limit was first passed, since a false one there holds the verdict."""
    with suppress(InputError):
        trend = trends.load_trend(item)
        earlier = len(trends.TRENDS.load(item).hours) - len(trend.history)
        return [earlier + at.passed_at for at in trend.each if at.passed_at is not None]
    return []


def _add_recording(project: Project, item: Item, history: TrendHistory, channel: str) -> None:
    recordings = {each.name: each for each in signals.RECORDINGS.items(project)}
    if not recordings:
        return
    with st.form(f"add reading {item.revision}", border=False):
        columns = st.columns((3, 2, 2, 2), vertical_alignment="bottom")
        name = columns[0].selectbox("Add a recording of this project", list(recordings))
        channel = columns[1].text_input("Its channel", channel)
        label, hint = ("Taken at", "2026-01-05 08:00") if history.dated else ("Taken at [h]", "")
        time = columns[2].text_input(label, placeholder=hint)
        if columns[3].form_submit_button("Add the reading"):
            with shown_errors():
                trends.add_reading(project, item, recordings[name], channel, time)
                st.rerun()
