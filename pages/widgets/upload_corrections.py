"""What the user says about an upload: how it is read, and its columns or channels."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from functools import partial
from itertools import islice
from typing import Any

import pandas as pd
import streamlit as st

from pages.widgets.items import delete_button
from pages.widgets.tables import edit_table
from pages.widgets.text import answer, plain, show_input_error, shown_errors
from shaftwright.errors import InputError
from shaftwright.files.dates import DateOrder, DateOrderError
from shaftwright.files.grids.workbook import SheetChoiceError
from shaftwright.files.numbers import parse_number
from shaftwright.files.recordings import (
    MissingRateError,
    Recording,
    check_rate,
    is_text_or_workbook,
)
from shaftwright.files.tables import Column, Table
from shaftwright.files.times import check_date_order
from shaftwright.files.units import join_header, symbols
from shaftwright.workspace.areas import signals
from shaftwright.workspace.project import Item, Project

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
ITEM_IDENTITY: dict[Any, Any] = {Item: lambda item: (item.path, item.name, item.revision)}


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


def ask_date_order(project: Project, item: Item, key: str) -> bool:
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


@st.cache_resource(max_entries=32, show_spinner="Reading the dates", hash_funcs=ITEM_IDENTITY)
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


def correct_reading(project: Project, item: Item, key: str) -> None:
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


def correct_columns(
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
            "First value": [uploaded.head(1).texts(c, blanks=True)[0] for c in uploaded.columns],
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


def correct_channels(project: Project, item: Item, key: str, uploaded: Recording) -> None:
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


def show_unreadable(project: Project, item: Item, key: str, error: InputError) -> None:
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
        correct_reading(project, item, key)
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
