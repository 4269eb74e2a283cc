"""Bringing in a table or a recording: upload or pick it, see what was understood, correct it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pages.widgets.items import delete_button, opened, pick_item
from pages.widgets.tables import table_downloads
from pages.widgets.text import answer, plain, shown_errors, synthetic_mark
from pages.widgets.upload_corrections import (
    ITEM_IDENTITY,
    ask_date_order,
    correct_channels,
    correct_columns,
    correct_reading,
    show_unreadable,
)
from shaftwright.errors import InputError
from shaftwright.files.recordings import (
    Channel,
    Recording,
)
from shaftwright.files.tables import Table
from shaftwright.files.text import counted, listed
from shaftwright.files.units import split_header
from shaftwright.workspace.areas import signals
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import Item, Project

_FORMATS = "CSV or text, xlsx, WAV, MATLAB, NumPy, TDMS, LabVIEW, UFF 58, AEwin or Vallen .tradb"


def table_upload(
    project: Project,
    label: str,
    *,
    key: str,
    template: pd.DataFrame | None = None,
    roles: Mapping[str, str] | None = None,
    needs: Sequence[str] = (),
    optional: bool = False,
    long: bool = False,
    timed: bool = False,
    help: str | None = None,
) -> Item | None:
    """The chosen table, or None until there is a readable one with the columns in `needs`.

    `key` is the table's purpose: the control shows the table last chosen for it. `roles`
    says what a kind of unit stands for here, as in `{"pressure": "Air spring"}`. `needs` holds
    headers such as "h1 [mm]", for which any convertible unit will do. Of a `long` table, such as a
    log, only the first rows are read. A `timed` table is not ready until the order of its dates is
    known.
    """
    _upload(project, signals.TABLES, label, key, help or "CSV, text, xlsx or xls", purpose=key)
    item = _pick_table(project, label, key, optional)
    ready = item if item and _review_table(project, item, key, roles, needs, long, timed) else None
    if template is not None:
        _template(template, label, key)
    return ready


def recording_upload(
    project: Project, label: str = "Recording", *, key: str = "recording"
) -> Item | None:
    """The chosen recording, or None until there is a readable one whose rate is known."""
    choice, upload = st.columns(2)
    with upload:
        _upload(project, signals.RECORDINGS, f"Upload a {label.lower()}", key, _FORMATS)
        times = np.arange(20) / 10_000
        _template(pd.DataFrame({"Time [s]": times, "Drive end [g]": None}), label, key)
    with choice:
        item = pick_item(project, signals.RECORDINGS, label, key=key)
        if item:
            synthetic_mark(item.synthetic)
        else:
            st.caption(f"This project has no recording yet. Upload one: {_FORMATS}.")
    return item if item and _review_recording(project, item, key) else None


def pick_channel(recording: Recording, key: str = "channel") -> Channel:
    names = [channel.name for channel in recording.channels]
    if len(recording.records) < 2:
        return recording.channel(st.selectbox("Channel", names, key=key))
    name = st.selectbox("Channel", names, index=None, key=key, placeholder="Choose a record")
    if name is None:
        st.stop()
    return recording.channel(name)


def table_of(item: Item) -> Table:
    """The corrected table, read once for all reruns and tabs."""
    return signals.corrected_table(_table_as_uploaded(item), item)


@st.cache_resource(max_entries=4, show_spinner=False, hash_funcs=ITEM_IDENTITY)
def recording_of(item: Item) -> Recording:
    """The corrected recording, read once for all reruns and tabs. Do not write to its samples."""
    corrections = signals.RECORDINGS.load(item).channels
    return signals.corrected_recording(_recording_as_uploaded(item), corrections)


@st.cache_resource(max_entries=32, show_spinner="Reading the table", hash_funcs=ITEM_IDENTITY)
def _table_as_uploaded(item: Item) -> Table:
    return signals.table_as_uploaded(item)


@st.cache_resource(max_entries=8, show_spinner="Reading the table", hash_funcs=ITEM_IDENTITY)
def _first_piece(item: Item) -> Table:
    return next(signals.pieces_as_uploaded(item, growing=True))


@st.cache_resource(max_entries=4, show_spinner="Reading the recording", hash_funcs=ITEM_IDENTITY)
def _recording_as_uploaded(item: Item) -> Recording:
    return signals.recording_as_uploaded(item)


def _upload(
    project: Project, kind: Kind[Any], label: str, key: str, help: str, **data: Any
) -> None:
    """Store a dropped file and choose it. A new key then empties the drop zone."""
    turn = st.session_state.setdefault(f"uploads {key}", 0)
    file = st.file_uploader(label, key=f"upload {key} {turn}", help=help)
    if file is None:
        return
    with shown_errors():
        item = signals.store_upload(project, kind, file.name, file.getvalue(), **data)
        st.session_state[f"uploads {key}"] = turn + 1
        if kind is signals.TABLES:
            signals.choose_table(project, key, item)
        else:
            st.session_state[f"picked {key}"] = item.name
        st.rerun()


def _template(template: pd.DataFrame, label: str, key: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Template", width="content")
        table_downloads(template, f"{label} template", f"template {key}")


def _pick_table(project: Project, label: str, key: str, optional: bool) -> Item | None:
    stored = {item.name: item for item in signals.TABLES.items(project)}
    chosen = signals.chosen_table(project, key)
    name = chosen.name if chosen else ""
    # What another tab chooses meanwhile shows after a reload, and never takes over by itself.
    source = signals.TABLE_CHOICES.get(project, key) or chosen
    if source and source.author not in (project.author, ""):
        name = st.session_state.get(f"shown {project.id} {key}", name)
    st.session_state[f"shown {project.id} {key}"] = name = name if name in stored else ""
    if not stored:
        return None
    own = [name for name, item in stored.items() if signals.TABLES.load(item).purpose == key]
    offered = [*own, *([""] if optional or not name else []), *(n for n in stored if n not in own)]
    st.session_state[f"pick {key}"] = name

    def remember() -> None:
        signals.choose_table(project, key, stored.get(st.session_state[f"pick {key}"]))

    st.selectbox(
        f"{label} in use",
        offered,
        format_func=lambda name: name or "None",
        key=f"pick {key}",
        on_change=remember,
        label_visibility="collapsed",
    )
    return stored.get(name)


def _review_table(
    project: Project,
    item: Item,
    key: str,
    roles: Mapping[str, str] | None,
    needs: Sequence[str],
    long: bool,
    timed: bool,
) -> bool:
    try:
        uploaded = _first_piece(item) if long else _table_as_uploaded(item)
        table = signals.corrected_table(uploaded, item)
    except InputError as error:
        show_unreadable(project, item, key, error)
        return False
    faults = [fault for header in needs if (fault := _fault(table, header))]
    bare = [c.name for c in table.columns if roles and c.holds_numbers and not c.kind]
    bare = [name for name in bare if name not in needs]
    for fault in faults[:3]:
        answer(plain(fault), "bad")
    if bare:
        cure = "Choose one below, or untick it. If it is garbled, choose the encoding."
        answer(f"No known unit: {plain(listed(bare))}. {cure}", "caution")
    for warning in table.warnings:
        answer(plain(warning), "caution")
    is_own = signals.TABLES.load(item).purpose == key  # another control may show the same table
    edited = opened(item) if is_own else item
    is_dated = not timed or ask_date_order(project, edited, key)
    summary = f"{len(table):,} rows, " * (not long) + f"{len(table.columns)} columns"
    with st.expander(summary + ", synthetic" * item.synthetic, expanded=bool(faults or bare)):
        for note in table.notes:
            if note not in table.warnings:
                st.caption(plain(note))
        correct_columns(project, edited, f"{key} {item.name}", uploaded, roles or {})
        correct_reading(project, edited, key)
        if is_own:
            delete_button(project, item)
    return is_dated and not faults


def _fault(table: Table, header: str) -> str | None:
    name, unit = split_header(header)
    try:
        column = table.column(name)
    except InputError as error:
        return str(error)
    return (
        f"The column '{name}' has no unit. Choose it below." if unit and not column.unit else None
    )


def _review_recording(project: Project, item: Item, key: str) -> bool:
    try:
        uploaded, recording = _recording_as_uploaded(item), recording_of(item)
    except InputError as error:
        show_unreadable(project, item, key, error)
        return False
    if recording.warnings:
        answer("  \n".join(map(plain, recording.warnings[:5])), "caution")
    first, count = recording.channels[0], len(recording.channels)
    summary = f"{counted(count, 'channel')}, {first.duration_s:.4g} s at {first.rate_hz:,.10g} Hz"
    if not all(channel.unit for channel in recording.channels):
        summary += ". The file states no unit: enter it here"
    with st.expander(summary):
        for warning in recording.warnings[5:50]:
            st.caption(plain(warning))
        edited = opened(item)
        correct_channels(project, edited, f"{key} {item.name}", uploaded)
        correct_reading(project, edited, key)
        delete_button(project, item)
    return True
