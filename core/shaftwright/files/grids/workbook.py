"""Excel workbooks, old and new."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from shaftwright.errors import InputError
from shaftwright.files import limits
from shaftwright.files.grids.cells import RowBlock, as_cell
from shaftwright.files.grids.footer import without_footer
from shaftwright.files.grids.layout import Numbered, TableLayout, find_layout, numbered
from shaftwright.files.grids.options import TableRequest, column_number
from shaftwright.files.grids.workbook_display import CellDisplay, display_of
from shaftwright.files.text import counted, listed, name_key, quoted
from shaftwright.files.units import split_header

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class SheetChoiceError(InputError):
    """Several sheets hold a table. A page offers `sheets` to choose from."""

    def __init__(self, message: str, sheets: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.sheets = list(sheets)


class ExcelSheet:
    """The layout and body of the one sheet that holds the table."""

    def __init__(self, path: Path, request: TableRequest) -> None:
        with limits.refusing_damage(path.name, "an Excel workbook"):
            sheets = _read_sheets(path, request.sheet)
        layouts = {}
        for title, sheet in sheets.items():
            # The user's first row and columns may leave nothing of a cover sheet.
            with suppress(InputError) if len(sheets) > 1 else nullcontext():
                layouts[title] = find_layout(sheet.rows, path.name, request, None, sheet.left)
        ranks = {title: _rank(layout, request.expect) for title, layout in layouts.items()}
        best = [title for title, rank in ranks.items() if rank == max(ranks.values())]
        if not best:
            raise InputError(f"{path.name}: the workbook holds no table. Export it again.")
        if len(best) > 1:
            raise SheetChoiceError(
                f"{path.name}: the sheets {listed(best)} each hold a table. Save the one that "
                "you mean as a file of its own, or hide the others.",
                best,
            )
        self.layout, sheet = layouts[best[0]], sheets[best[0]]
        self._rows, self.notes = without_footer(self.layout.body, self.layout)
        if len(sheets) > 1:
            self.notes.append(f"Read from the sheet {quoted(best[0])}.")
        columns = {sheet.left + place + 1 for place in self.layout.numeric}
        hidden = {
            "row": sheet.display.hidden_rows.intersection(number for number, _ in self._rows),
            "column": sheet.display.hidden_columns & columns,
        }
        self.warnings = [_hidden(path.name, noun, at) for noun, at in hidden.items() if at]

    def blocks(self) -> Iterator[RowBlock]:
        yield RowBlock.of(self._rows, len(self.layout.headers))


class _Worksheet(NamedTuple):
    rows: list[Numbered]
    left: int  # the empty columns before the first cell of each row
    display: CellDisplay


def _hidden(name: str, noun: str, numbers: set[int]) -> str:
    shown = ", ".join(map(str, sorted(numbers)[:12])) + ", …" * (len(numbers) > 12)
    return (
        f"{name} has {counted(len(numbers), f'hidden {noun}')} ({noun} {shown}). Hidden cells are "
        "read like any other. Delete those that should not count."
    )


def _rank(layout: TableLayout, expect: Sequence[str]) -> tuple[bool, ...]:
    """How much a sheet looks like the table, and not like a cover or notes."""
    names = {name_key(name) for name, _ in layout.headers}
    return (
        all(name_key(split_header(name)[0]) in names for name in expect),
        bool(layout.body),
        any(unit for _, unit in layout.headers),
        len(layout.numeric) * len(layout.body) >= 30 or len(layout.numeric) > 1,
    )


def _read_sheets(path: Path, chosen: str | None) -> dict[str, _Worksheet]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    limits.check_file(path, limits.WORKBOOK_BYTES)
    if limits.first_bytes(path, 4) == SIGNATURES[0]:
        _check_extent(path)
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    if chosen is not None and chosen not in book.sheet_names:
        raise InputError(
            f"{path.name}: there is no sheet {quoted(chosen)}. Choose {listed(book.sheet_names)}."
        )
    titles = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    sheets = {}
    for title in titles if chosen is None else [chosen]:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        if sheet.start is not None:
            (top, left), display, values = sheet.start, display_of(path, title), sheet.to_python()
            rows = [[c if type(c) is float else as_cell(c) for c in row] for row in values]
            for row, column in display.percentages:
                r, c = row - top - 1, column - left - 1
                share = rows[r][c] if 0 <= r < len(rows) and 0 <= c < len(rows[r]) else None
                if isinstance(share, float):
                    rows[r][c] = f"{100 * share:.12g}%"
            sheets[title] = _Worksheet(numbered(rows, top + 1), left, display)
    return {title: sheet for title, sheet in sheets.items() if sheet.rows}


def _check_extent(path: Path) -> None:
    """Calamine allocates the whole rectangle up to the farthest cell, so find that first."""
    with zipfile.ZipFile(path) as archive:
        limits.check_archive(archive, path.name, limits.WORKBOOK_BYTES)
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(f"{path.name}: this is no xlsx workbook. Save it as xlsx or CSV.")
        cells = 0
        for entry in archive.infolist():
            rows, columns, rest = 0, 0, b""
            with archive.open(entry) as stream:
                while chunk := stream.read(4_000_000):
                    # Only cells with content count: people format whole rows and columns.
                    found = re.findall(
                        rb"""r=["']([A-Za-z]{1,9})(\d{1,12})["'][^<>]{0,150}(?<!/)>""", rest + chunk
                    )
                    rest = chunk[-200:]
                    if found:
                        letters, numbers = zip(*found, strict=True)
                        columns = max(columns, *(column_number(at.decode()) for at in set(letters)))
                        rows = max(rows, *map(int, set(numbers)))
            cells += rows * columns
            if cells > limits.SHEET_CELLS:
                raise InputError(
                    f"{path.name}: a sheet reaches to row {rows:,} and column {columns:,}, past "
                    f"the limit of {limits.SHEET_CELLS:,} cells. Delete stray cells far from the "
                    "table, or save it as CSV."
                )
