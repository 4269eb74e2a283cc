"""Uploading a bearing's readings, and correcting an upload that was refused."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from pages.widgets.items import delete_button
from pages.widgets.tables import edit_table, table_downloads
from pages.widgets.text import answer, plain, shown_errors
from pages.widgets.upload_corrections import pick_encoding
from shaftwright.errors import InputError
from shaftwright.files.dates import DateOrder, DateOrderError
from shaftwright.files.export import csv_bytes
from shaftwright.files.numbers import parse_number
from shaftwright.progress import silent
from shaftwright.workspace.areas import trend_uploads as area
from shaftwright.workspace.project import Item, Project, checked_name

_DATES = ["2026-01-05 08:00", "2026-01-12 08:00"]
_TEMPLATES = {
    "Table template": {
        "Time": _DATES,
        "RMS [mm/s]": [2.1, 2.2],
        "Bearing [°C]": [45.0, 45.5],
        "Speed [rpm]": [92, 95],
        "Sea water [°C]": [14, 15],
    },
    "manifest": {"file": ["week1.wav", "week2.wav"], "time": _DATES},
}
# Each option's label, and what holds while it is empty.
_FIELDS = {
    "every": ("One recording every [s]", "As their names or contents say"),
    "unit": ("Unit", "As the files state"),
    "scale": ("Scale to that unit", "1"),
    "velocity": ("Follow velocity in the band [Hz]", "Such as 10-1000"),
    "channel": ("Channel", "The first"),
    "rate_hz": ("Sampling rate [Hz]", "As the files state"),
    "bands": ("Bands [Hz]", "Such as 10-1000; 1000-5000"),
}


def upload_readings(project: Project, current: Item | None) -> None:
    turn = st.session_state.setdefault("trend uploads", 0)
    with st.form(f"trend upload {turn}", border=False):
        label = "Recordings or a table of indicators, loose or in a zip"
        files = st.file_uploader(label, accept_multiple_files=True)
        st.caption(
            "Recordings take their times from their names, their contents or a table named "
            "`manifest`. A table needs `Time` with dates, or `Time [h]` with running hours. Its "
            "readings are corrected for any columns of speed, load and sea temperature."
        )
        name, typed, encoding = _ask_for_options(f"trend upload {turn}", {})
        # The choice holds only for the files that it was asked about.
        asked = f"trend dates {[file.file_id for file in files]}"
        if doubt := st.session_state.get(asked):
            answer(plain(doubt), "caution")
        order = _ask_for_order(doubt.choices if doubt else {}, f"{asked}?")
        with st.container(horizontal=True):
            start = st.form_submit_button("Start a new trend", type="primary")
            extend = bool(current) and st.form_submit_button("Add to this trend")
    if start or extend:
        with shown_errors():
            if not files:
                raise InputError("Choose the files first.")
            name = current.name if current and extend else name or Path(files[0].name).stem
            options = _options(name, extend, typed, encoding)
            try:
                uploads = [(file.name, file) for file in files]
                _read(project, area.store_upload(project, uploads, order, encoding), options)
                st.session_state["trend uploads"] = turn + 1
            except DateOrderError as error:
                st.session_state[asked] = error
            st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        for label, (file, template) in zip(("Table", "Manifest"), _TEMPLATES.items(), strict=True):
            st.caption(f"{label} template", width="content")
            table_downloads(pd.DataFrame(template), file, f"trend template {label}")


def correct_refused(project: Project) -> None:
    for item in area.refused(project):
        with st.container(border=True):
            _correct(project, item, f"refused upload {item.revision}")
            delete_button(project, item, "Discard these files")


def _correct(project: Project, item: Item, key: str) -> None:
    stored = area.UPLOADS.load(item)
    assert stored.refusal
    before = stored.refusal.options
    kept = f"All {stored.files:,} files are kept, so correct only what is wrong."
    answer(f"**The upload was not read.** {plain(stored.refusal.cause)} {kept}", "bad")
    with st.form(key, border=False):
        edited = manifest = area.manifest_of(item, before.get("encoding"))
        if manifest is not None:
            edited = edit_table(manifest, f"{key} manifest", height=240)
        label = "A corrected manifest, or missing or corrected recordings"
        files = st.file_uploader(label, accept_multiple_files=True, key=f"{key} files")
        name, typed, encoding = _ask_for_options(key, before)
        order = _ask_for_order(stored.refusal.date_orders, f"{key} order") or stored.date_order
        is_sent = st.form_submit_button("Read it again", type="primary")
    if is_sent:
        with shown_errors():
            extend = before.get("extend", False)
            options = _options(
                name if name and not extend else before["name"], extend, typed, encoding
            )
            uploads: list[Any] = [(file.name, file) for file in files]
            is_edited = any(st.session_state.get(f"{key} manifest", {}).values())
            if is_edited and edited is not None:
                uploads.append(("manifest.csv", io.BytesIO(csv_bytes(edited))))
            _read(project, area.correct_upload(project, item, uploads, order, encoding), options)
            st.rerun()


def _ask_for_options(key: str, before: Mapping[str, Any]) -> tuple[str, dict[str, str], str | None]:
    columns = [column for _ in range(2) for column in st.columns(4, vertical_alignment="bottom")]
    name = columns[0].text_input(
        "Name of a new trend",
        before.get("name", ""),
        placeholder="The first file's",
        key=f"{key} new",
    )
    typed = {}
    for column, (field, (label, hint)) in zip(columns[1:], _FIELDS.items(), strict=True):
        value = before.get(field) or ""
        text = value if isinstance(value, str) else f"{value:.10g}"
        typed[field] = column.text_input(
            label, text, placeholder=hint, key=f"{key} {field}"
        ).strip()
    return (name or "").strip(), typed, pick_encoding(key, before.get("encoding"))


def _ask_for_order(choices: Mapping[DateOrder, str], key: str) -> DateOrder | None:
    if not choices:
        return None
    return st.radio("The dates are", list(choices), None, choices.get, key=key)


def _options(
    name: str, extend: bool, typed: dict[str, str], encoding: str | None
) -> dict[str, Any]:
    return {
        **typed,
        "name": checked_name(name),
        "extend": extend,
        "encoding": encoding,
        "channel": typed["channel"] or None,
        "rate_hz": parse_number(typed["rate_hz"], "Hz") if typed["rate_hz"] else None,
        "scale": parse_number(typed["scale"] or 1),
    }


def _read(project: Project, upload: Item, options: dict[str, Any]) -> None:
    if area.UPLOADS.load(upload).files == 1:
        area.read_upload(project, silent, upload=upload.name, **options)
    else:
        title = f"Reading {options['name']}"
        project.submit(area.read_upload, title, upload=upload.name, **options)
