"""Telling a manifest, a table of indicators and a recording apart."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files.archive import files_in
from shaftwright.files.dates import DateOrderError
from shaftwright.files.recordings import is_text_or_workbook
from shaftwright.files.tables import Column, Table, table_chunks
from shaftwright.files.text import listed, name_key
from shaftwright.files.times import TimeColumn, has_time
from shaftwright.forecasting.trend.quantities import Indicator

_NO_INDICATOR = re.compile(
    r"no\.?|nr\.?|#|index|row|id|snapshot|reading|column \d+|synthetic|"
    r".*\b(hours|date|time|counter)\b.*"
)
_SHORTEST_STEP_S = 0.09  # No logger writes indicators more than ten times a second.


def manifest_in(folder: Path, encoding: str | None = None) -> Path | None:
    """The table that is named so, or else a folder's odd file out, if that lists files."""
    files = [folder / name for name in files_in(folder)]
    named = [file for file in files if "manifest" in file.stem.casefold()]
    if len(named) > 1:
        raise InputError(
            f"There are several manifests: {listed([at.name for at in named])}. Keep one."
        )
    kinds = Counter(file.suffix.lower() for file in files)
    odd = (file for file in files if kinds[file.suffix.lower()] == 1)
    lists = (at for at in odd if (start := _start_of(at, encoding)) and start.has("file"))
    return named[0] if named else next(lists, None)


def holds_indicators(path: Path, encoding: str | None = None) -> bool:
    """Whether a file is a table of readings over time, and no signal."""
    if not (start := _start_of(path, encoding)) or not has_time(start):
        return False
    return not is_recording(path, encoding)


def is_recording(path: Path, encoding: str | None = None) -> bool:
    """Whether a file is surely a signal's samples: by its format, its rate or its swing."""
    if not is_text_or_workbook(path):
        return path.is_file()
    if not (start := _start_of(path, encoding)) or start.has("file") or len(start) < 20:
        return False
    with suppress(InputError):
        step = _step_s(start)
        if step is not None and not _SHORTEST_STEP_S <= step <= 1:
            return step < _SHORTEST_STEP_S
        # An indicator does not swing about zero, as a signal does.
        values = (each.values for each in readings_in(start, ()))
        return any(min(np.mean(each < 0), np.mean(each > 0)) > 0.2 for each in values)
    return False


def readings_in(table: Table, clocks: Sequence[Column]) -> list[Indicator]:
    """The indicators and the duties. A manifest's rate, or a peak's frequency, is neither."""
    found = []
    for column in table.columns:
        words = name_key(column.name).replace("_", " ")
        is_counter = column in clocks or column.kind == "time" or _NO_INDICATOR.fullmatch(words)
        each = Indicator(column.name, column.unit or "", np.empty(0))
        is_wanted = each.duty or not (column.kind == "frequency" or table.has("file"))
        if column.holds_numbers and is_wanted and not is_counter:
            found.append(replace(each, values=table.numbers(column.name, blanks=True)))
    return found


def _step_s(table: Table) -> float | None:
    """The mean time between rows, if the table shows it."""
    with suppress(InputError):
        try:
            time = TimeColumn.find(table)
        except DateOrderError as error:  # Any order shows how far apart the rows are.
            time = TimeColumn.find(table, next(iter(error.choices)))
        return float(np.mean(np.abs(np.diff(time.read(table).seconds))))
    return None


def _start_of(path: Path, encoding: str | None) -> Table | None:
    """The first rows, if the file is a table with a header."""
    with suppress(InputError):
        if is_text_or_workbook(path):
            return next(table_chunks(path, expect=("file",), encoding=encoding)).head(200)
    return None
