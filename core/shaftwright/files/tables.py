"""The one table reader: CSV, other delimited text and Excel, as people save them."""

from __future__ import annotations

import logging
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files import limits
from shaftwright.files.grids import workbook
from shaftwright.files.grids.cells import (
    CellError,
    Floats,
    RowBlock,
    as_cell,
    cells_of,
    is_blank,
    is_number,
    notation_of,
    numbers_of,
    text_of,
)
from shaftwright.files.grids.delimited import DelimitedText
from shaftwright.files.grids.footer import refuse_bare_totals
from shaftwright.files.grids.layout import numbered, unit_in_cells
from shaftwright.files.grids.options import TableRequest
from shaftwright.files.numbers import MISSING, Notation, with_decimal_point
from shaftwright.files.text import listed, maybe_garbled, name_key, quoted
from shaftwright.files.units import convert, join_header, kind_of, split_header

if TYPE_CHECKING:
    import pandas as pd

_CELLS_SAMPLED = 50


@dataclass(frozen=True)
class Column:
    name: str
    unit: str | None
    place: int = 0  # counted from the left, from 0
    holds_numbers: bool = True

    @property
    def kind(self) -> str | None:
        """What its unit measures: "pressure", "strain", "mass", "force", "length" and so on."""
        return kind_of(self.unit)

    @property
    def header(self) -> str:
        return join_header(self.name, self.unit)


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns. A cell is checked only when its column is read, so remarks do no harm.

    Names match whatever their letter case and spacing, with or without their unit.
    """

    name: str
    columns: tuple[Column, ...]
    blocks: tuple[RowBlock, ...] = field(repr=False)
    notation: Notation
    details: tuple[str, ...] = ()  # the lines above and beside the table
    notes: tuple[str, ...] = ()  # for the user to see, such as what was left out
    warnings: tuple[str, ...] = ()  # those of the notes that may make a result wrong
    has_header: bool = True

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, name: str) -> Table:
        """An edited or computed table with `Name [unit]` headers. Its rows count from 1."""
        values = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
        rows = numbered([[c if type(c) is float else as_cell(c) for c in row] for row in values])
        block = RowBlock.of(rows, frame.shape[1])
        headers = [split_header(str(header)) for header in frame.columns]
        notation = notation_of([row for _, row in rows[:400]])
        return cls(name, _columns(headers, block), (block,), notation)

    def __len__(self) -> int:
        return sum(len(block.rows) for block in self.blocks)

    def has(self, name: str) -> bool:
        return bool(self._named(name))

    def column(self, name: str | Column) -> Column:
        if isinstance(name, Column):
            return name
        found = self._named(name)
        if not found:
            raise maybe_garbled(
                f"{self.name}: there is no column {quoted(name)}. Add it, or correct its header. "
                f"The table has {listed([column.header for column in self.columns])}.",
                *(column.name for column in self.columns),
            )
        if len(found) > 1:
            raise InputError(
                f"{self.name}: columns {found[0].place + 1} and {found[1].place + 1} are both "
                f"named {quoted(found[0].name)}. Rename or delete one."
            )
        return found[0]

    def numbers(
        self, name: str | Column, unit: str | None = None, *, blanks: bool = False
    ) -> Floats:
        """The column in `unit`, or else in its own. `blanks` lets empty cells pass as NaN."""
        column = self.column(name)
        if unit and not column.unit:
            raise InputError(
                f"{self.name}: the column {quoted(column.name)} has no unit. Add it to the "
                f"header, as in {quoted(join_header(column.name, unit))}."
            )
        values = np.concatenate([self._numbers(block, column) for block in self.blocks])
        faulty = np.isinf(values) if blanks else ~np.isfinite(values)
        if faulty.any():
            index = int(faulty.argmax())
            cause = "The number is infinite." if np.isinf(values[index]) else "It is empty or NaN."
            raise InputError(f"{self.place(index, column)}: {cause} Enter its value.")
        try:
            return convert(values, column.unit, unit) if unit and column.unit else values
        except InputError as error:
            raise InputError(f"{self.name}, column {quoted(column.header)}: {error}") from error

    def texts(self, name: str | Column, *, blanks: bool = False) -> list[str]:
        """The column's cells as tidy text. `blanks` lets empty cells pass as ""."""
        column = self.column(name)
        texts = [text_of(c) for block in self.blocks for c in cells_of(block.runs[column.place])]
        if not blanks and "" in texts:
            raise InputError(f"{self.place(texts.index(''), column)}: It is empty. Fill it in.")
        return texts

    def place(self, index: int, name: str | Column | None = None) -> str:
        """For a message: the file, the spreadsheet row of entry `index`, and the column."""
        for block in self.blocks:
            if index < len(block.rows):
                column = "" if name is None else f", column {quoted(self.column(name).header)}"
                return f"{self.name}, row {block.rows[index]}{column}"
            index -= len(block.rows)
        return self.name

    def empty_row(self) -> int | None:
        """Where the longest run of empty rows starts, unless the file is double-spaced."""
        spans = [block.rows for block in self.blocks if block.rows]
        if len(self) < 2 or spans[-1][-1] - spans[0][0] + 1 == len(self):
            return None
        rows = np.concatenate(spans)
        steps = np.diff(rows)
        return int(rows[steps.argmax()]) + 1 if steps.max() > min(steps.min(), 2) else None

    def head(self, rows: int) -> Table:
        """The table's first rows, at most those of its first block."""
        first = self.blocks[0]
        return replace(self, blocks=(RowBlock(first.rows[:rows], [r[:rows] for r in first.runs]),))

    def to_frame(self) -> pd.DataFrame:
        """With `Name [unit]` headers. A column that is not all numbers comes as text.

        That text has decimal points, as the frame no longer shows how the file wrote numbers.
        """
        import pandas as pd

        def values(column: Column) -> Floats | list[str]:
            if column.holds_numbers:
                with suppress(InputError):
                    return self.numbers(column, blanks=True)
            texts = self.texts(column, blanks=True)
            for index, text in enumerate(texts):
                try:
                    texts[index] = with_decimal_point(text, self.notation)
                except InputError as error:
                    raise InputError(f"{self.place(index, column)}: {error}") from None
            return texts

        frame = pd.DataFrame({column.place: values(column) for column in self.columns})
        return frame.set_axis([column.header for column in self.columns], axis="columns")

    def corrected(self, headers: Mapping[int, str]) -> Table:
        """With new `Name [unit]` headers for the columns at these places; "" leaves one out."""
        columns = []
        for column in self.columns:
            name, unit = split_header(headers.get(column.place, column.header))
            if name:
                columns.append(replace(column, name=name, unit=unit))
        return replace(self, columns=tuple(columns))

    def _named(self, name: str) -> list[Column]:
        for key in map(name_key, (name, split_header(name)[0])):
            if found := [c for c in self.columns if key in (name_key(c.name), name_key(c.header))]:
                return found
        return []

    def _numbers(self, block: RowBlock, column: Column) -> Floats:
        run = block.runs[column.place]
        try:
            return numbers_of(run, self.notation, column.unit)
        except CellError as error:
            cause, (written, _) = str(error), split_header(text_of(cells_of(run)[error.index]))
            if name_key(written) == name_key(column.name):
                cause = "The header comes again, so the file holds two records. Split it in two."
            place = replace(self, blocks=(block,)).place(error.index, column)
            raise InputError(f"{place}: {cause}") from None


def read_table(
    path: str | Path,
    *,
    expect: Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    first_row: int | None = None,
    columns: str | None = None,
    decimal_mark: Literal[".", ","] | None = None,
) -> Table:
    """Read a table from CSV, other delimited text, xlsx or xls. Headers are `Name [unit]`.

    Parameters
    ----------
    path
        The file. Its content shows its format, delimiter and header row.
    expect
        Names of columns, which help to find the header of a table without numbers.
    sheet
        The worksheet, if several hold a table.
    encoding
        The code page, such as "gbk", of a file that is not Unicode. By default this computer's.
    first_row, columns
        The header's row, from 1, and the only columns to read, such as "A, D-E".
    decimal_mark
        "." or ",", where the numbers do not show it.

    Returns
    -------
    Table
        With `columns`, `notes`, `numbers(name, unit)`, `texts(name)` and `to_frame()`.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("loads.csv").write_text("Bearing;Load [t]\\nAft;25,5\\n")
    >>> sw.read_table("loads.csv").numbers("load", "kg").tolist()
    [25500.0]
    """
    request = TableRequest(
        expect=expect,
        sheet=sheet,
        encoding=encoding,
        first_row=first_row,
        columns=columns,
        decimal_mark=decimal_mark,
    )
    return joined(table_parts(Path(path), request))


def table_chunks(path: str | Path, *, growing: bool = False, **options: Any) -> Iterator[Table]:
    """Read a long log as consecutive tables of about 2 MB, so that it is never in memory whole.

    Parameters
    ----------
    path, options
        As for `read_table`.
    growing
        A logger may still be writing the file, so leave out a half-written last row.

    Examples
    --------
    >>> np.savetxt("log.csv", [0.5, 0.75], header="V1 [MPa]")
    >>> max(float(part.numbers("V1", "kPa").max()) for part in sw.table_chunks("log.csv"))
    750.0
    """
    parts = table_parts(Path(path), TableRequest(growing=growing, **options))
    return (part for part in parts if len(part))


def joined(consecutive: Iterable[Table]) -> Table:
    parts, cells = [], 0
    for part in consecutive:
        parts.append(part)
        cells += len(part) * len(part.columns)
        limits.check_samples(part.name, cells)
    return replace(parts[-1], blocks=tuple(part.blocks[0] for part in parts))


def table_parts(path: Path, request: TableRequest) -> Iterator[Table]:
    limits.check_file(path)
    is_workbook = limits.first_bytes(path, 4) in workbook.SIGNATURES
    source = workbook.ExcelSheet(path, request) if is_workbook else DelimitedText(path, request)
    layout, columns = source.layout, None
    if not (layout.has_header or request.is_recording):
        raise InputError(
            f"{path.name}: no header was found. Add a row above the data that names each column, "
            "as in 'V1 [MPa]'."
        )
    for warning in source.warnings:  # so that no command or script has to ask for them
        logging.getLogger("shaftwright").warning(warning)
    for block in source.blocks():
        if columns is None:
            if not block.rows:
                raise InputError(f"{path.name}: the table has no rows of data. Add them.")
            refuse_bare_totals(block, layout, path.name)
            columns = _columns(layout.headers, block, layout.left_out)
        yield Table(
            path.name,
            columns,
            (block,),
            layout.notation,
            tuple(layout.details),
            (*layout.notes, *source.notes, *source.warnings),
            tuple(source.warnings),
            layout.has_header,
        )


class GrowingTable:
    """A delimited log whose first rows, `start`, show how to read those that come later.

    `header` serves if they have none.
    """

    def __init__(self, start: bytes, name: str, request: TableRequest, header: bytes = b"") -> None:
        self._text = DelimitedText(Path(name), request, start)
        has_own = self._text.layout.has_header
        if header and not has_own:
            self._text = DelimitedText(Path(name), request, header + start)
        layout = self._text.layout
        block = RowBlock.of(layout.body, len(layout.headers))
        columns = _columns(layout.headers, block, layout.left_out)
        self.start = Table(name, columns, (block,), layout.notation)
        self.header_rows = block.rows[0] - 1 if block.rows and has_own else 0

    def part(self, lines: bytes, first_row: int) -> Table:
        return replace(self.start, blocks=(self._text.block_of(lines, first_row),))


def _columns(
    headers: Sequence[tuple[str, str | None]], block: RowBlock, left_out: Container[int] = ()
) -> tuple[Column, ...]:
    columns = []
    for place, ((name, unit), run) in enumerate(zip(headers, block.runs, strict=True)):
        if place not in left_out and (name or not all(map(is_blank, run))):
            filled = (cell for cell in run if text_of(cell).lower() not in MISSING)
            sample = list(islice(filled, _CELLS_SAMPLED))
            holds_numbers = 2 * sum(map(is_number, sample)) >= len(sample) > 0
            unit = unit or (unit_in_cells(sample) if holds_numbers else None)
            columns.append(Column(name or f"Column {place + 1}", unit, place, holds_numbers))
    return tuple(columns)
