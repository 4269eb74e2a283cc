"""A time-stamped log of pressures and strains, read in pieces."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shaftwright.errors import InputError
from shaftwright.files.invalid_readings import blanked, only_rows
from shaftwright.files.tables import Table
from shaftwright.files.text import counted, listed, quoted
from shaftwright.files.times import TimeColumn, has_time
from shaftwright.loads.campaign import Rig, Trials
from shaftwright.loads.log_clock import last_of
from shaftwright.loads.model import LoadModel
from shaftwright.mechanics.beam import Array

SAMPLE_ROWS = 10_000
# In any unit of pressure or strain. Loggers write such numbers as 9.9e37 for an overload.
_LARGEST_READING = 1e9
# A pressure below a vacuum, or so many times the highest trained, is a code such as -9999.
_VACUUM_MPA, _OVER_TRAINED = -0.102, 3


def newest_row(table: Table, rig: Rig) -> Trials:
    """By its time if the table has one, or else the last. Strains and loads may be missing."""
    row = len(table) - 1
    if has_time(table) and len(table) > 1:
        clock = TimeColumn.find(table)
        timed = ~np.any(list(clock.blanks(table).values()), axis=0)
        if timed[row]:  # Otherwise the last row may well be the newest.
            row = np.flatnonzero(timed)[last_of(clock.read(only_rows(table, timed)).seconds)]
    table = only_rows(table, np.arange(len(table)) == row)
    now = rig.trials(table)
    for at, (name, unit) in enumerate(zip(rig.loads, rig.load_units, strict=True)):
        if table.has(name):
            now.loads[:, at] = table.numbers(name, unit, blanks=True)
    return now


@dataclass(frozen=True, eq=False)
class Piece:
    """Of a part of a log, the rows that have their time and every pressure."""

    seconds: Array
    trials: Trials
    kept: NDArray[np.bool_]
    lacking: dict[str, NDArray[np.bool_]]
    """For a column's name, the table's rows in which it has no reading."""

    @classmethod
    def of(cls, table: Table, model: LoadModel, clock: TimeColumn) -> Piece:
        rig, most_mpa = model.rig, _OVER_TRAINED * model.highest_mpa.max()

        def are_pressures(mpa: Array) -> NDArray[np.bool_]:
            return (mpa >= _VACUUM_MPA) & (mpa <= most_mpa)

        with suppress(InputError):  # Most pieces are sound, and any other fault comes up again.
            trials = rig.trials(table)
            if are_pressures(trials.pressures_mpa).all():
                return cls(clock.read(table).seconds, trials, np.ones(len(table), bool), {})
        sensors = [*rig.springs, *filter(table.has, rig.gauges)]
        table = blanked(table, list(map(table.column, sensors)), _LARGEST_READING)
        lacking = {at: ~are_pressures(table.numbers(at, "MPa", blanks=True)) for at in rig.springs}
        lacking |= clock.blanks(table)
        kept = ~np.any(list(lacking.values()), axis=0)
        table = only_rows(table, kept)
        return cls(clock.read(table).seconds, rig.trials(table), kept, lacking)


class Survey:
    """A first pass over a log: its length, its blemishes, and even samples of its rows."""

    def __init__(self, pieces: Iterable[Table], model: LoadModel, clock: TimeColumn) -> None:
        self.clock, self.rows, self.rows_read, rig = clock, 0, 0, model.rig
        self._lacking: Counter[str] = Counter()
        self._first_lacking: dict[str, str] = {}
        self._steps = np.zeros(3, int)  # How often the time goes back, stands and goes on.
        self._ends = [-1, -1]  # The first and the last row that is kept.
        self._last_seconds = np.empty(0)
        timed, strained = _EvenSample(1), _EvenSample(1 + len(rig.springs) + len(rig.gauges))
        for table in pieces:
            piece = Piece.of(table, model, clock)
            self._count(table, piece)
            rows = np.c_[piece.seconds, piece.trials.pressures_mpa, piece.trials.strains_ue]
            timed.take(rows[:, :1])
            strained.take(rows[~np.isnan(piece.trials.strains_ue).all(axis=1)])
        self.name, self._table_notes = table.name, table.notes
        if not self.rows:
            raise InputError(
                f"{self.name}: no row has its time and every pressure, and "
                f"{quoted(self._lacking.most_common(1)[0][0])} lacks most. Check its unit."
            )
        self.sampled_seconds = timed.by_time()[:, 0]
        seconds, *readings = np.hsplit(strained.by_time(), [1, 1 + len(rig.springs)])
        self.strained = seconds[:, 0], *readings
        """Times, pressures and strains of rows that have a strain."""

    @property
    def is_newest_first(self) -> bool:
        return bool(self._steps[0] > self._steps[2])

    @property
    def newest_left_out(self) -> int:
        """How many rows at the log's newest end are left out."""
        return self._ends[0] if self.is_newest_first else self.rows_read - 1 - self._ends[1]

    def notes(self) -> Iterator[str]:
        yield from self._table_notes
        alike: dict[tuple[int, str], list[str]] = {}
        for name, rows in self._lacking.most_common():
            alike.setdefault((rows, self._first_lacking[name]), []).append(name)
        for (rows, place), names in alike.items():
            lacking = listed(names, 6)
            yield f"Left out for want of {lacking}: {counted(rows, 'row')}, first at {place}."
        if repeats := self._steps[1]:
            yield f"The time repeats in {counted(repeats, 'row')}. Each reading counts."
        if astray := min(self._steps[0], self._steps[2]):
            yield f"The time is out of order in {counted(astray, 'row')}. Check the logger's clock."

    def _count(self, table: Table, piece: Piece) -> None:
        for name, lacks in piece.lacking.items():
            if lacks.any():
                self._lacking[name] += int(lacks.sum())
                self._first_lacking.setdefault(name, table.place(int(lacks.argmax())))
        if len(kept := self.rows_read + np.flatnonzero(piece.kept)):
            self._ends = [self._ends[0] if self.rows else int(kept[0]), int(kept[-1])]
        seconds = np.r_[self._last_seconds, piece.seconds]
        self._steps += np.bincount(np.sign(np.diff(seconds)).astype(int) + 1, minlength=3)
        self._last_seconds = seconds[-1:]
        self.rows, self.rows_read = self.rows + len(kept), self.rows_read + len(table)


class _EvenSample:
    """Every row, or every second, fourth and so on, so that at most `SAMPLE_ROWS` are held."""

    def __init__(self, width: int) -> None:
        self._rows, self._seen, self._stride = np.empty((0, width)), 0, 1

    def take(self, rows: Array) -> None:
        self._rows = np.vstack([self._rows, rows[-self._seen % self._stride :: self._stride]])
        self._seen += len(rows)
        while len(self._rows) > SAMPLE_ROWS:
            self._rows, self._stride = self._rows[::2], 2 * self._stride

    def by_time(self) -> Array:
        return self._rows[self._rows[:, 0].argsort(kind="stable")]
