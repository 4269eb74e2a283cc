"""Bringing in a table or a recording: upload or pick it, see what was understood, correct it."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pages.widgets.items import delete_button, opened, pick_item
from pages.widgets.tables import edit_table, table_downloads
from pages.widgets.text import answer, plain, show_input_error, shown_errors, synthetic_mark
from shaftwright.errors import InputError
from shaftwright.files.dates import DateOrder, DateOrderError
from shaftwright.files.grids.workbook import SheetChoiceError
from shaftwright.files.numbers import parse_number
from shaftwright.files.recordings import (
    Channel,
    MissingRateError,
    Recording,
    check_rate,
    is_text_or_workbook,
)
from shaftwright.files.tables import Column, Table
from shaftwright.files.text import counted, listed
from shaftwright.files.times import check_date_order
from shaftwright.files.units import join_header, split_header, symbols
from shaftwright.workspace.areas import signals
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import Item, Project

_FORMATS = "CSV or text, xlsx, WAV, MATLAB, NumPy, TDMS, LabVIEW, UFF 58, AEwin or Vallen .tradb"
_MARKS = {None: "Automatic", ".": "Point: 1.5", ",": "Comma: 1,5"}
_ENCODINGS = {
    "gbk": "Chinese, simplified (GBK)",
    "cp950": "Chinese, traditional (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (949)",
    "cp1258": "Vietnamese (1258)",
    "cp1252": "Western European (1252)",
    "cp1250": "Central European (1250)",
    "cp1251": "Cyrillic (1251)",
    "cp1253": "Greek (1253)",
    "cp1254": "Turkish (1254)",
}
_ITEM_IDENTITY: dict[Any, Any] = {Item: lambda item: (item.path, item.name, item.revision)}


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


@st.cache_resource(max_entries=4, show_spinner=False, hash_funcs=_ITEM_IDENTITY)
def recording_of(item: Item) -> Recording:
    """The corrected recording, read once for all reruns and tabs. Do not write to its samples."""
    corrections = signals.RECORDINGS.load(item).channels
    return signals.corrected_recording(_recording_as_uploaded(item), corrections)


@st.cache_resource(max_entries=32, show_spinner="Reading the table", hash_funcs=_ITEM_IDENTITY)
def _table_as_uploaded(item: Item) -> Table:
    return signals.table_as_uploaded(item)


@st.cache_resource(max_entries=8, show_spinner="Reading the table", hash_funcs=_ITEM_IDENTITY)
def _first_piece(item: Item) -> Table:
    return next(signals.pieces_as_uploaded(item, growing=True))


@st.cache_resource(max_entries=4, show_spinner="Reading the recording", hash_funcs=_ITEM_IDENTITY)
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
        _unreadable(project, item, key, error)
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
    is_dated = not timed or _ask_date_order(project, edited, key)
    summary = f"{len(table):,} rows, " * (not long) + f"{len(table.columns)} columns"
    with st.expander(summary + ", synthetic" * item.synthetic, expanded=bool(faults or bare)):
        for note in table.notes:
            if note not in table.warnings:
                st.caption(plain(note))
        _correct_columns(project, edited, f"{key} {item.name}", uploaded, roles or {})
        _correct_reading(project, edited, key)
        if is_own:
            delete_button(project, item)
    return is_dated and not faults


def _ask_date_order(project: Project, item: Item, key: str) -> bool:
    """Whether the order of the dates is known. Where they do not show it, the user chooses."""
    choices, order = _date_orders(item), signals.TABLES.load(item).date_order
    if not choices:
        return True
    if order is None:
        answer("The dates can be read in more than one way. Choose the right one.", "caution")
    widget = f"dates {key} {item.name} {item.revision}"
    start = list(choices).index(order) if order in choices else None
    chosen = st.radio("Order of the dates", choices, start, choices.__getitem__, key=widget)
    if chosen and chosen != order:
        _save(project, item, date_order=chosen)
    return order is not None


@st.cache_resource(max_entries=32, show_spinner="Reading the dates", hash_funcs=_ITEM_IDENTITY)
def _date_orders(item: Item) -> dict[DateOrder, str]:
    """The orders that the dates leave open. A long log is read on only if its start leaves any."""
    pieces = partial(signals.load_pieces, item, growing=True)
    return _open_orders(islice(pieces(), 1)) and _open_orders(pieces())


def _open_orders(pieces: Iterable[Table]) -> dict[DateOrder, str]:
    try:
        check_date_order(pieces)
    except DateOrderError as error:
        return error.choices
    return {}


def _save(project: Project, item: Item, **corrections: Any) -> None:
    with shown_errors():
        signals.correct(project, item, **corrections)
        st.rerun()


def _correct_reading(project: Project, item: Item, key: str) -> None:
    """Where the data lies in text or a workbook, and how it is written."""
    if not is_text_or_workbook(item.path):
        return
    stored, key = signals.kind_of_upload(item).load(item), f"{key} {item.name} {item.revision}"
    with st.form(f"reading {key}", border=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            said: dict[str, Any] = {
                "encoding": pick_encoding(key, stored.encoding),
                "first_row": st.number_input(
                    "First row",
                    1,
                    value=stored.first_row,
                    placeholder="Automatic",
                    width=150,
                    help="The row of the header or, if there is none, of the first sample.",
                ),
                "columns": st.text_input(
                    "Columns",
                    stored.columns or "",
                    placeholder="All",
                    width=110,
                    help="The only columns to read, such as A, D-E or 4-5.",
                ).strip()
                or None,
                "decimal_mark": st.selectbox(
                    "Decimal mark",
                    _MARKS,
                    list(_MARKS).index(stored.decimal_mark),
                    _MARKS.__getitem__,
                    width=150,
                ),
            }
        if st.form_submit_button("Read again"):
            _save(project, item, **said)


def _fault(table: Table, header: str) -> str | None:
    name, unit = split_header(header)
    try:
        column = table.column(name)
    except InputError as error:
        return str(error)
    return (
        f"The column '{name}' has no unit. Choose it below." if unit and not column.unit else None
    )


def _correct_columns(
    project: Project, item: Item, key: str, uploaded: Table, roles: Mapping[str, str]
) -> None:
    in_use = {column.place: column for column in signals.corrected_table(uploaded, item).columns}
    columns = [in_use.get(column.place, column) for column in uploaded.columns]
    understood = pd.DataFrame(
        {
            "Use": [column.place in in_use for column in columns],
            "Name": [column.name for column in columns],
            "Unit": [column.unit or "" for column in columns],
            "Read as": [_role(column, roles) for column in columns],
            "First value": uploaded.head(1).to_frame().iloc[0].tolist(),
        }
    )
    units = list(dict.fromkeys(["", *symbols(*roles), *symbols(), *understood["Unit"]]))
    with st.form(f"columns {key}", border=False):
        edited = edit_table(
            understood,
            f"columns {key} {item.revision}",
            rows="fixed",
            choices={"Unit": units},
            locked=("Read as", "First value"),
        )
        if st.form_submit_button("Save corrections"):
            said = zip(uploaded.columns, edited["Use"], edited["Name"], edited["Unit"], strict=True)
            headers = {
                str(column.place): join_header(name or column.name, unit) if use else ""
                for column, use, name, unit in said
            }
            # Only what differs is kept, so that another encoding still changes the other names.
            as_read = {(str(column.place), column.header) for column in uploaded.columns}
            _save(
                project,
                item,
                headers={at: h for at, h in headers.items() if (at, h) not in as_read},
            )


def _role(column: Column, roles: Mapping[str, str]) -> str:
    if not column.holds_numbers:
        return "Text"
    return roles.get(column.kind or "", (column.kind or "number").capitalize())


def _review_recording(project: Project, item: Item, key: str) -> bool:
    try:
        uploaded, recording = _recording_as_uploaded(item), recording_of(item)
    except InputError as error:
        _unreadable(project, item, key, error)
        return False
    for warning in recording.warnings[:5]:
        answer(plain(warning), "caution")
    first, count = recording.channels[0], len(recording.channels)
    summary = f"{counted(count, 'channel')}, {first.duration_s:.4g} s at {first.rate_hz:,.10g} Hz"
    if not all(channel.unit for channel in recording.channels):
        summary += ". The file states no unit: enter it here"
    with st.expander(summary):
        for warning in recording.warnings[5:50]:
            st.caption(plain(warning))
        edited = opened(item)
        _correct_channels(project, edited, f"{key} {item.name}", uploaded)
        _correct_reading(project, edited, key)
        delete_button(project, item)
    return True


def _correct_channels(project: Project, item: Item, key: str, uploaded: Recording) -> None:
    stored = signals.RECORDINGS.load(item).channels
    said = [stored.get(channel.name, signals.ChannelCorrection()) for channel in uploaded.channels]
    understood = pd.DataFrame(
        {
            "Use": own.name != "",
            "Name": own.name or channel.name,
            "Unit": channel.unit if own.unit is None else own.unit,
            "Scale": own.scale,
            "Samples": f"{len(channel.samples):,}",
            "Rate [Hz]": f"{channel.rate_hz:,.10g}",
        }
        for channel, own in zip(uploaded.channels, said, strict=True)
    )
    with st.form(f"channels {key}", border=False):
        locked = ("Samples", "Rate [Hz]")
        edited = edit_table(
            understood, f"channels {key} {item.revision}", rows="fixed", locked=locked
        )
        st.caption("Samples are multiplied by the scale: 8 for a WAV file whose full scale is 8 g.")
        rate = _rate_input(item, "As the file states")
        if st.form_submit_button("Save corrections"):
            with shown_errors():
                channels = {
                    channel.name: signals.ChannelCorrection(
                        (row["Name"].strip() or channel.name) if row["Use"] else "",
                        row["Unit"],
                        parse_number(row["Scale"]),
                    )
                    for channel, row in zip(
                        uploaded.channels, edited.to_dict("records"), strict=True
                    )
                }
                signals.corrected_recording(uploaded, channels)
                signals.correct(project, item, channels=channels, rate_hz=_rate(rate))
                st.rerun()


def _unreadable(project: Project, item: Item, key: str, error: InputError) -> None:
    """Ask for what the file lacks, or else say what is wrong with it."""
    if isinstance(error, MissingRateError | SheetChoiceError):
        with st.form(f"ask {key} {item.name}"):
            if isinstance(error, SheetChoiceError):
                sheet, rate = st.selectbox("Which sheet holds the table?", error.sheets), None
            else:
                st.write(plain(error.cause))
                sheet, rate = None, _rate_input(item, "Such as 48000 or 25.6 kHz")
            if st.form_submit_button("Save", type="primary"):
                with shown_errors():
                    said = {"sheet": sheet} if rate is None else {"rate_hz": _rate(rate)}
                    signals.correct(project, item, **said)
                    st.rerun()
    else:
        show_input_error(error)
    with st.expander("How the file is read") if is_text_or_workbook(item.path) else nullcontext():
        _correct_reading(project, item, key)
    if item.kind != signals.TABLES.key or signals.TABLES.load(item).purpose == key:
        delete_button(project, item)


def _rate_input(item: Item, placeholder: str) -> str:
    given = signals.RECORDINGS.load(item).rate_hz
    shown = f"{given:.12g}" if given else ""
    return st.text_input("Sampling rate [Hz]", shown, placeholder=placeholder, width=260)


def _rate(typed: str) -> float | None:
    rate_hz = parse_number(typed, "Hz") if typed.strip() else None
    check_rate(rate_hz)
    return rate_hz


def pick_encoding(key: str, current: str | None = None) -> str | None:
    """The code page of a file that is not Unicode, or None for that of this computer."""
    offered = list(dict.fromkeys([None, *_ENCODINGS, current]))
    return st.selectbox(
        "Encoding",
        offered,
        offered.index(current),
        lambda page: _ENCODINGS.get(page, page) if page else "As on this computer",
        key=f"encoding {key}",
        help="If names or units are garbled, choose the language of the computer that wrote them.",
        width=260,
    )
