"""Writing tables, so that a spreadsheet never takes a user's text for a formula."""

from __future__ import annotations

import codecs
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shaftwright.errors import InputError
from shaftwright.files.atomic import atomic_stream, write_atomically
from shaftwright.files.numbers import parse_number
from shaftwright.files.units import split_header

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_HARMLESS = re.compile(r"[-+]?[\d.,]*(?:[eE][-+]?\d+)?")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NOT_IN_TITLE = re.compile(r"[\\/*?:\[\]'\x00-\x1f]")
_SHORT_ROWS = 2_000
_SHEET_ROWS = 1_048_575


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    """Write UTF-8 CSV with commas and decimal points, or a workbook if `path` ends in .xlsx."""
    is_workbook = Path(path).suffix.lower() == ".xlsx"
    write_atomically(path, xlsx_bytes(frame) if is_workbook else csv_bytes(frame))


def write_table_chunks(frames: Iterable[pd.DataFrame], path: str | Path) -> None:
    """Write consecutive parts of one long table as CSV. If `frames` raises, no file appears."""
    with atomic_stream(path) as stream:
        stream.writelines(csv_chunks(frames))


def csv_chunks(frames: Iterable[pd.DataFrame]) -> Iterator[bytes]:
    """Consecutive parts of one table. Only the first has the header."""
    return (csv_bytes(frame, header=number == 0) for number, frame in enumerate(frames))


def csv_bytes(frame: pd.DataFrame, *, header: bool = True) -> bytes:
    """The table without its index. Text that starts like a formula gets an apostrophe first."""
    safe = _escaped_table(frame)
    if len(frame) > _SHORT_ROWS and (rows := _plain_rows(safe)):
        return csv_bytes(frame.head(0), header=header) + rows
    return safe.to_csv(index=False, header=header, lineterminator="\n").encode()


def excel_csv_bytes(frame: pd.DataFrame) -> bytes:
    """CSV for a download. Excel reads UTF-8 only after a byte-order mark."""
    return codecs.BOM_UTF8 + csv_bytes(frame)


def _plain_rows(frame: pd.DataFrame) -> bytes | None:
    """Arrow writes ten times faster than pandas, but cannot quote only the cells that need it."""
    import pyarrow as pa
    from pyarrow import compute, csv

    stream, columns = io.BytesIO(), {}
    try:
        for place in range(frame.shape[1]):
            column = pa.array(frame.iloc[:, place])
            is_flag = column.type == pa.bool_()
            columns[str(place)] = compute.if_else(column, "True", "False") if is_flag else column
        options = csv.WriteOptions(include_header=False, quoting_style="none")
        csv.write_csv(pa.table(columns), stream, options)
    except pa.ArrowException:
        return None
    return stream.getvalue()


def xlsx_bytes(sheets: pd.DataFrame | Mapping[str, pd.DataFrame]) -> bytes:
    """A workbook of one table, or with a sheet for each named table."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    for title, frame in (sheets if isinstance(sheets, Mapping) else {"Table": sheets}).items():
        if len(frame) > _SHEET_ROWS:
            raise InputError(f"{len(frame):,} rows do not fit on a sheet. Write CSV instead.")
        sheet = book.create_sheet(_NOT_IN_TITLE.sub(" ", title)[:30].strip() or None)
        sheet.freeze_panes = "A2"
        cells = frame.astype(object).where(frame.notna(), None)
        columns = [_typed(str(header), column.tolist()) for header, column in cells.items()]
        for number, column in enumerate(columns, 1):
            longest = max(len(str(cell)) for cell in column[:200] if not isinstance(cell, float))
            sheet.column_dimensions[get_column_letter(number)].width = min(max(12, longest + 3), 60)
        for number, row in enumerate(map(list, zip(*columns, strict=True))):
            for place, value in enumerate(row):
                if value is None or isinstance(value, int | float) or _is_plain_date(value):
                    continue
                row[place] = cell = WriteOnlyCell(sheet, _NOT_IN_XML.sub("", str(value)))
                cell.data_type = "s"
                if number == 0:
                    cell.font = Font(bold=True)
            sheet.append(row)
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def _typed(header: str, cells: list[Any]) -> list[Any]:
    """A column from its header down. An editor holds numbers as text, and they become numbers.

    Without a unit, a column may hold names such as 007 or 1.10, so it changes only if every
    cell is written exactly as its number would be.
    """
    unit = split_header(header)[1]
    typed = [None if cell == "" else cell for cell in cells]
    for row, cell in enumerate(cells):
        if isinstance(cell, str) and cell:
            with suppress(InputError):
                typed[row] = parse_number(cell, unit)
            if not unit and (isinstance(typed[row], str) or f"{typed[row]:.15g}" != cell):
                return [header, *cells]
    return [header, *typed]


def _is_plain_date(value: object) -> bool:
    return hasattr(value, "year") and getattr(value, "tzinfo", None) is None


def _escaped(value: object) -> object:
    if isinstance(value, str) and _FORMULA.match(value) and not _HARMLESS.fullmatch(value):
        return "'" + value
    return value


def _escaped_table(frame: pd.DataFrame) -> pd.DataFrame:
    safe = frame.copy(deep=False)
    for place, dtype in enumerate(frame.dtypes):
        if dtype.kind in "OU":
            safe.isetitem(place, frame.iloc[:, place].astype(object).map(_escaped).to_numpy())
    return safe.set_axis([_escaped(str(header)) for header in frame.columns], axis="columns")
