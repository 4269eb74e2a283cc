"""The cells of a column, and their values as numbers or text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, time
from itertools import chain, zip_longest
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from shaftwright.errors import InputError
from shaftwright.files.numbers import MISSING, Notation, not_a_number, read_numeral, value_of
from shaftwright.files.text import tidy

Cell: TypeAlias = str | float | date | time
Row: TypeAlias = list[Cell]
Floats: TypeAlias = NDArray[np.float64]
# A run of one column's cells: a list, numbers that are parsed already, or Arrow's strings.
Run: TypeAlias = Any

_PLAIN = re.compile(r"[-+0-9.eE \n]*")


class CellError(InputError):
    """A fault in one cell. The table adds the file, the row and the column."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(cause)
        self.index = index


@dataclass(frozen=True)
class RowBlock:
    """Consecutive rows of a table, column by column, with their row numbers in the file."""

    rows: Sequence[int]
    runs: list[Run]

    @classmethod
    def of(cls, rows: Sequence[tuple[int, Row]], width: int) -> RowBlock:
        padded = (row if len(row) == width else (row + [""] * width)[:width] for _, row in rows)
        runs = [list(run) for run in zip(*padded, strict=True)] or [[] for _ in range(width)]
        return cls([number for number, _ in rows], runs)


def as_cell(value: object) -> Cell:
    if isinstance(value, float | int | np.number) and not isinstance(value, bool):
        return float(value)
    return value if isinstance(value, str | date | time) else str(value)


def is_blank(cell: Cell) -> bool:
    return isinstance(cell, str) and not cell.strip(" \t\r\n\xa0\0\x1a\ufeff")


def is_number(cell: Cell) -> bool:
    return isinstance(cell, float) or (isinstance(cell, str) and read_numeral(cell) is not None)


def text_of(cell: Cell) -> str:
    if isinstance(cell, float):
        return "" if cell != cell else f"{cell:.15g}"
    if isinstance(cell, str):
        # The apostrophe is how a written table keeps a formula-like text harmless.
        return tidy(cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell)
    return str(cell)


def cells_of(run: Run) -> list[Cell]:
    if not isinstance(run, list):
        run = run.tolist() if isinstance(run, np.ndarray) else run.to_pylist()
    return cast(list[Cell], run)


def notation_of(rows: Sequence[Row], delimiter: str | None = None) -> Notation:
    """The table's way of writing numbers, from its cells or else from its delimiter."""
    columns = [
        [numeral for cell in column if isinstance(cell, str) and (numeral := read_numeral(cell))]
        for column in zip_longest(*rows)
    ]
    shown = Notation.shown_by(chain(*columns))
    if shown.mark:
        return Notation(".", grouped=True) if (shown.mark, delimiter) == (".", ",") else shown
    # Every number is now whole, or like 2.076 or 2,076.
    marks = [{re.sub("[^.,]", "", numeral.digits) for numeral in column} for column in columns]
    if delimiter == ";" and any("," in column for column in marks):
        return Notation(",")
    # 2.076 may be two thousand: between semicolons, or in a column with a whole number.
    is_mixed = delimiter in (";", "\t") and any(column >= {".", ""} for column in marks)
    return Notation(None if is_mixed or (delimiter == ";" and len(columns) > 1) else ".")


def numbers_of(run: Run, notation: Notation, unit: str | None) -> Floats:
    """The run's numbers in `unit`, with NaN for a cell that is empty or says so."""
    if isinstance(run, np.ndarray):
        return run
    cells = cells_of(run)
    if (plain := _plain_numbers(cells, notation)) is not None:
        return plain
    numerals = [read_numeral(cell) if isinstance(cell, str) else None for cell in cells]
    own = Notation.shown_by(numerals)
    if (own.mark and own.mark != notation.mark) or own.grouped:
        notation = own
    values = np.full(len(cells), np.nan)
    for index, (cell, numeral) in enumerate(zip(cells, numerals, strict=True)):
        if numeral:
            try:
                values[index] = value_of(numeral, notation, unit)
            except InputError as error:
                raise CellError(index, str(error)) from None
        elif isinstance(cell, float):
            values[index] = cell
        elif text_of(cell).lower() not in MISSING:
            raise CellError(index, not_a_number(text_of(cell)))
    return values


def _plain_numbers(cells: list[Cell], notation: Notation) -> Floats | None:
    """All cells at once, if each is a bare number with the table's decimal mark."""
    if set(map(type, cells)) == {float}:
        return np.array(cells)
    with suppress(TypeError, ValueError):
        joined = "\n".join(cells)  # type: ignore[arg-type]
        if notation.mark != ".":
            joined = joined.replace(".", "?").replace(",", ".")
        parts = joined.split("\n")
        if len(parts) == len(cells) and _PLAIN.fullmatch(joined):
            return np.array(parts, dtype=np.float64)
    return None
