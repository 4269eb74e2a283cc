"""Tables to read, download and edit."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import pandas as pd
import streamlit as st

from pages.widgets.text import plain
from shaftwright.files.export import excel_csv_bytes, xlsx_bytes
from shaftwright.reports.numbers import column_decimals
from shaftwright.results import ResultTable
from shaftwright.workspace.file_store import safe_file_name

MAX_ROWS_SHOWN = 5000


def show_table(
    frame: pd.DataFrame,
    name: str,
    *,
    decimals: Mapping[str, int] | None = None,
    key: str | None = None,
    **options: Any,
) -> Any:
    """A table without its index, and its downloads. `name` is unique on the page, or give `key`.

    Columns of numbers show four significant figures unless `decimals` says otherwise, and
    download in full. `options` go to `st.dataframe`, whose result is returned.
    """
    key, shown = key or name, frame.head(MAX_ROWS_SHOWN)
    formats = {
        column: st.column_config.NumberColumn(format=f"%.{places}f")
        for column, places in column_decimals(shown, decimals).items()
    }
    formats |= options.pop("column_config", {})
    with st.container(gap=None):
        result = st.dataframe(
            shown, hide_index=True, column_config=formats, placeholder="", key=key, **options
        )
        with st.container(horizontal=True, horizontal_alignment="right"):
            if len(frame) > len(shown):
                st.caption(f"The first {len(shown):,} of {len(frame):,} rows. Downloads have all.")
            table_downloads(frame, name, key)
    return result


def show_result_table(table: ResultTable, **options: Any) -> Any:
    """One of a result's `tables()`, under its caption. `options` are those of `show_table`."""
    st.markdown(f"**{plain(table.caption)}**")
    options.setdefault("height", whole_if_short(table.frame))
    return show_table(table.frame, table.caption, decimals=table.decimals, **options)


def whole_if_short(frame: pd.DataFrame) -> Literal["content", "auto"]:
    """The `height` at which a short table needs no scroll bar."""
    return "content" if len(frame) < 30 else "auto"


def table_downloads(frame: pd.DataFrame, name: str, key: str) -> None:
    """Buttons whose files are written only when they are clicked."""
    for label, suffix, write in (
        ("CSV", "csv", lambda: excel_csv_bytes(frame)),
        ("Excel", "xlsx", lambda: xlsx_bytes(frame)),
    ):
        st.download_button(
            label,
            write,
            file_name=safe_file_name(f"{name}.{suffix}"),
            key=f"{key} {suffix}",
            icon=":material/download:",
            type="tertiary",
            on_click="ignore",
        )


def edit_table(
    frame: pd.DataFrame,
    key: str,
    *,
    rows: Literal["dynamic", "fixed"] = "dynamic",
    choices: Mapping[str, Sequence[str]] | None = None,
    locked: Sequence[str] = (),
    **options: Any,
) -> pd.DataFrame:
    """The edited table, as text with "" for an empty cell. Read it with `Table.from_frame`.

    Streamlit's number columns corrupt pasted values (0,35 becomes 35), so every column but a
    tick box is text. Put the item's revision in `key`, so that a save starts the edits afresh.
    """
    words = [column for column in frame if not pd.api.types.is_bool_dtype(frame[column])]
    shown = frame.reset_index(drop=True)
    for column in words:
        shown[column] = pd.Series([_as_text(cell) for cell in shown[column]], dtype="str")
    columns: dict[str, Any] = {column: st.column_config.TextColumn() for column in words}
    for column, offered in (choices or {}).items():
        columns[column] = st.column_config.SelectboxColumn(options=list(offered))
    edited = st.data_editor(
        shown,
        key=key,
        num_rows=rows,
        hide_index=True,
        column_config=columns | options.pop("column_config", {}),
        disabled=list(locked),
        placeholder="",
        **options,
    )
    blanks = {column: "" if column in words else False for column in frame}
    return edited.fillna(blanks).reset_index(drop=True)


def _as_text(cell: object) -> str:
    if isinstance(cell, float) and cell == cell:
        # The shortest text that reads back as the same number.
        return repr(float(cell)).removesuffix(".0")
    return "" if pd.isna(cell) else str(cell)
