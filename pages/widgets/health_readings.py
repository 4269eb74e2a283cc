"""Bringing a bearing's readings into a trend, and correcting them."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pages.widgets.items import confirm_deletion, delete_button
from pages.widgets.tables import show_table, table_downloads
from pages.widgets.text import answer, plain, shown_errors
from pages.widgets.upload_corrections import pick_encoding
from shaftwright.errors import InputError
from shaftwright.files.dates import DateOrderError
from shaftwright.files.numbers import parse_number
from shaftwright.forecasting.trend.history import TrendHistory
from shaftwright.progress import silent
from shaftwright.workspace.areas import signals, trends
from shaftwright.workspace.project import Item, Project, checked_name

_REMOVABLE = 500
_DATES = ["2026-01-05 08:00", "2026-01-12 08:00"]
_TEMPLATES = {
    "Table template": {"Time": _DATES, "RMS [mm/s]": [2.1, 2.2], "Peak [g]": [0.8, 0.9]},
    "manifest": {"file": ["week1.wav", "week2.wav"], "time": _DATES},
}


def upload_readings(project: Project, current: Item | None) -> None:
    turn = st.session_state.setdefault("trend uploads", 0)
    with st.form(f"trend upload {turn}", border=False):
        files = st.file_uploader(
            "A table of indicators, or recordings with their manifest, loose or in a zip",
            accept_multiple_files=True,
        )
        st.caption(
            "Both kinds of table need `Time` with dates, or `Time [h]` with running hours. A "
            "manifest is named `manifest`, and lists each recording under `file`."
        )
        columns = st.columns(4, vertical_alignment="bottom")
        name = columns[0].text_input("Name of a new trend", placeholder="The table's name")
        channel = columns[1].text_input("Channel", placeholder="The first")
        rate = columns[2].text_input("Sampling rate [Hz]", placeholder="As the files state")
        bands = columns[3].text_input("Bands [Hz]", placeholder="Such as 10-1000; 1000-5000")
        encoding = pick_encoding("trend")
        # The choice holds only for the files that it was asked about.
        asked = f"trend dates {[file.file_id for file in files]}"
        order = None
        if doubt := st.session_state.get(asked):
            answer(plain(doubt), "caution")
            order = st.radio(
                "The dates are", doubt.choices, None, doubt.choices.get, key=f"{asked}?"
            )
        with st.container(horizontal=True):
            start = st.form_submit_button("Start a new trend", type="primary")
            extend = bool(current) and st.form_submit_button("Add to this trend")
    if start or extend:
        with shown_errors():
            if not files:
                raise InputError("Choose the files first.")
            name = current.name if current and extend else name.strip() or Path(files[0].name).stem
            options: dict[str, Any] = {
                "name": checked_name(name),
                "extend": extend,
                "channel": channel.strip() or None,
                "rate_hz": parse_number(rate, "Hz") if rate.strip() else None,
                "bands": bands,
                "encoding": encoding,
            }
            try:
                uploads = [(file.name, file) for file in files]
                upload = trends.store_upload(project, uploads, order, encoding)
            except DateOrderError as error:
                st.session_state[asked] = error
                st.rerun()
            if trends.UPLOADS.load(upload).files == 1:
                trends.read_upload(project, silent, upload=upload.name, **options)
            else:
                project.submit(trends.read_upload, f"Reading {name}", upload=upload.name, **options)
            st.session_state["trend uploads"] = turn + 1
            st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        for label, (file, template) in zip(("Table", "Manifest"), _TEMPLATES.items(), strict=True):
            st.caption(f"{label} template", width="content")
            table_downloads(pd.DataFrame(template), file, f"trend template {label}")


def manage_readings(project: Project, item: Item, history: TrendHistory) -> None:
    show_table(history.to_frame(), "Readings", height=280)
    sources = {hours: f", from {used.name}" for hours, used in trends.TRENDS.load(item).sources}

    def described(row: int) -> str:
        hours = history.hours[row]
        return f"{row + 1}: {history.written(hours)}{sources.get(hours, '')}"

    if history.sensor:
        _add_recording(project, item, history, history.sensor.channel)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        rows = range(len(history))[::-1][:_REMOVABLE]
        row = st.selectbox("A faulty reading", rows, format_func=described, width=340)
        if st.button("Delete the reading", disabled=len(history) < 2):
            rest = history.rows(np.arange(len(history)) != row)

            def delete() -> None:
                trends.save_history(project, rest, item)

            confirm_deletion(f"reading {row + 1}", delete)
        delete_button(project, item, "Delete the trend")


def _add_recording(project: Project, item: Item, history: TrendHistory, channel: str) -> None:
    recordings = {each.name: each for each in signals.RECORDINGS.items(project)}
    if not recordings:
        return
    with st.form(f"add reading {item.revision}", border=False):
        columns = st.columns((3, 2, 2, 2), vertical_alignment="bottom")
        name = columns[0].selectbox("Add a recording of this project", list(recordings))
        channel = columns[1].text_input("Its channel", channel)
        label, hint = ("Taken at", _DATES[0]) if history.dated else ("Taken at [h]", "")
        time = columns[2].text_input(label, placeholder=hint)
        if columns[3].form_submit_button("Add the reading"):
            with shown_errors():
                trends.add_reading(project, item, recordings[name], channel, time)
                st.rerun()
