"""A time-stamped log of pressures and strains, read in pieces."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
from numpy.typing import NDArray

from shaftwright.errors import InputError
from shaftwright.files.dates import DateOrder
from shaftwright.files.invalid_readings import blanked, only_rows
from shaftwright.files.tables import Table, table_chunks
from shaftwright.files.text import counted, listed, quoted
from shaftwright.files.times import TimeColumn, Times, TimeScale, has_time
from shaftwright.loads.campaign import Trials
from shaftwright.loads.frozen import frozen_error
from shaftwright.loads.limits import Limits, are_pressures
from shaftwright.loads.methods import LoadModel
from shaftwright.loads.watch import LoadWatch
from shaftwright.mechanics.beam import Array

Pieces = Callable[[], Iterable[Table]]
"""Gives a log's consecutive parts, from the start each time it is called."""

SAMPLE_ROWS = 10_000
# In any unit of pressure or strain. Loggers write such numbers as 9.9e37 for an overload.
LARGEST_READING = 1e9
# A log pauses where a step is longer than this, and than so many of its usual steps.
_PAUSE_S, PAUSE_STEPS = 900, 10


def newest_row(
    path: Path, model: LoadModel, date_order: DateOrder | None = None
) -> tuple[Trials, tuple[str, ...]]:
    """By its time if the table has one, or else the last. With it come the reader's notes.

    It has no strain for a gauge that the log shows to be faulty.
    """
    rig, start = model.rig, list(islice(table_chunks(path, growing=True), 2))
    pieces = partial(table_chunks, path, growing=has_time(start[0]))
    if sum(map(len, start)) > 1 and has_time(start[0]):
        scan = LogScan(pieces(), model, TimeColumn.find(pieces(), date_order))
        watch = LoadWatch(model, Limits.none(rig.loads, rig.load_units))
        for rows in scan.in_time_order(pieces()):
            repeats = watch.check(*rows).repeats
        if repeats.is_frozen[-1]:
            raise frozen_error(scan.name, scan.time_scale.text(repeats.since_seconds[-1]))
        row, faults = scan.newest_row, list(watch.state.gauges.faults)
    else:
        row, faults = sum(map(len, pieces())) - 1, []
    for table in pieces():
        if 0 <= row < len(table):
            newest = only_rows(table, np.arange(len(table)) == row)
        row -= len(table)
    now = rig.trials(newest)
    now.strains_ue[:, np.isin(rig.gauges, faults)] = np.nan
    for at, (name, unit) in enumerate(zip(rig.loads, rig.load_units, strict=True)):
        if newest.has(name):
            now.loads[:, at] = newest.numbers(name, unit, blanks=True)
    return now, table.notes


@dataclass(frozen=True, eq=False)
class LogRows:
    """Of a part of a log, the rows that have their time and every pressure."""

    times: Times
    trials: Trials
    kept: NDArray[np.bool_]
    lacking: dict[str, NDArray[np.bool_]]
    """For a column's name, the table's rows in which it has no reading."""


class LogReader:
    """Reads consecutive parts of one log, down to one row at a time."""

    def __init__(self, model: LoadModel, time: TimeColumn) -> None:
        self._rig, self._highest_mpa, self._time = model.rig, model.highest_mpa.max(), time
        self._last_seconds: float | None = None

    def read(self, table: Table) -> LogRows:
        piece = self._complete(table) or self._incomplete(table)
        if len(piece.trials):
            self._last_seconds = piece.times.seconds[-1]
        return piece

    def _complete(self, table: Table) -> LogRows | None:
        with suppress(InputError):  # Most pieces are sound, and any other fault comes up again.
            trials = self._rig.trials(table)
            overloaded = (np.abs(trials.strains_ue) > LARGEST_READING).any()
            if are_pressures(trials.pressures_mpa, self._highest_mpa).all() and not overloaded:
                times = self._time.read(table, self._last_seconds)
                return LogRows(times, trials, np.ones(len(table), bool), {})
        return None

    def _incomplete(self, table: Table) -> LogRows:
        rig = self._rig
        sensors = [*rig.springs, *filter(table.has, rig.gauges)]
        table = blanked(table, list(map(table.column, sensors)), LARGEST_READING)
        lacking = {
            name: ~are_pressures(table.numbers(name, "MPa", blanks=True), self._highest_mpa)
            for name in rig.springs
        }
        lacking |= self._time.blanks(table)
        kept = ~np.any(list(lacking.values()), axis=0)
        table = only_rows(table, kept)
        return LogRows(self._time.read(table, self._last_seconds), rig.trials(table), kept, lacking)


class LogScan:
    """A first pass over a log: its length, its invalid rows, and an even sample of its times."""

    def __init__(self, pieces: Iterable[Table], model: LoadModel, time: TimeColumn) -> None:
        self._model, self.time, self.rows, self.rows_read = model, time, 0, 0
        self.has_strain = False
        self._lacking: Counter[str] = Counter()
        self._first_lacking: dict[str, str] = {}
        self._steps = np.zeros(3, int)  # How often the time goes back, stands and goes on.
        self._ends = [-1, -1]  # The first and the last row that is kept.
        self._last_seconds, self._newest = np.empty(0), (-np.inf, -1)
        reader, sample = LogReader(model, time), _EvenSample()
        for table in pieces:
            piece = reader.read(table)
            self._count(table, piece)
            sample.take(piece.times.seconds)
            self.has_strain |= not np.isnan(piece.trials.strains_ue).all()
        self.name, self._table_notes = table.name, table.notes
        if not self.rows:
            raise InputError(
                f"{self.name}: no row has its time and every pressure, and "
                f"{quoted(self._lacking.most_common(1)[0][0])} lacks most. Check its unit."
            )
        self.sampled_seconds = np.sort(sample.seconds)

    @property
    def is_newest_first(self) -> bool:
        return bool(self._steps[0] > self._steps[2])

    @property
    def newest_left_out(self) -> int:
        """How many rows at the log's newest end are left out."""
        return self._ends[0] if self.is_newest_first else self.rows_read - 1 - self._ends[1]

    @property
    def newest_row(self) -> int:
        """Counted from 0, whether it is complete or not."""
        if self.newest_left_out:
            return 0 if self.is_newest_first else self.rows_read - 1
        return self._newest[1]

    def in_time_order(self, pieces: Iterable[Table]) -> Iterator[tuple[Array, Trials]]:
        """A second pass: the times and readings of the complete rows, oldest first."""
        if not self._steps[0]:
            yield from self._in_file_order(pieces)
            return
        rig = self._model.rig
        with TemporaryFile() as spool:  # so that only the times need to fit in memory
            for seconds, trials in self._in_file_order(pieces):
                spool.write(np.c_[seconds, trials.pressures_mpa, trials.strains_ue].tobytes())
            spool.flush()
            rows = np.memmap(spool, float, "r").reshape(self.rows, -1)
            order = rows[:, 0].argsort(kind="stable")
            for part in np.split(order, range(SAMPLE_ROWS, self.rows, SAMPLE_ROWS)):
                seconds, *readings = np.hsplit(np.array(rows[part]), [1, 1 + len(rig.springs)])
                loads = np.full((len(part), len(rig.loads)), np.nan)
                yield seconds[:, 0], Trials(readings[0], readings[1], loads)

    def _in_file_order(self, pieces: Iterable[Table]) -> Iterator[tuple[Array, Trials]]:
        rows, reader = 0, LogReader(self._model, self.time)
        for table in pieces:
            # A logger may still be writing. Its new rows were not counted, so they wait.
            if rows < self.rows_read:
                piece = reader.read(table.head(self.rows_read - rows))
                rows += len(piece.kept)
                if len(piece.trials):
                    yield piece.times.seconds, piece.trials
        if rows < self.rows_read:
            raise InputError(f"{self.name}: it shrank while it was read. Use a copy of it.")

    def notes(self) -> Iterator[str]:
        yield from self._table_notes
        alike: dict[tuple[int, str], list[str]] = {}
        for name, rows in sorted(self._lacking.items(), key=lambda at: (-at[1], at[0])):
            alike.setdefault((rows, self._first_lacking[name]), []).append(name)
        for (rows, place), names in alike.items():
            lacking = listed(names, 6)
            yield f"Left out for want of {lacking}: {counted(rows, 'row')}, first at {place}."
        if repeats := self._steps[1]:
            yield f"The time repeats in {counted(repeats, 'row')}. Each reading counts."
        if late := min(self._steps[0], self._steps[2]):
            yield f"The time is out of order in {counted(late, 'row')}. Check the logger's clock."
        steps = np.diff(self.sampled_seconds)
        if len(steps) and steps.max() > max(_PAUSE_S, PAUSE_STEPS * np.median(steps)):
            start, end = map(self.time_scale.text, self.sampled_seconds[steps.argmax() :][:2])
            yield f"The longest pause is from {start} to {end}. The loads in it are unknown."

    def _count(self, table: Table, piece: LogRows) -> None:
        for name, lacks in piece.lacking.items():
            if lacks.any():
                self._lacking[name] += int(lacks.sum())
                self._first_lacking.setdefault(name, table.place(int(lacks.argmax())))
        seconds, scale = piece.times.seconds, piece.times.scale
        if len(kept := self.rows_read + np.flatnonzero(piece.kept)):
            self._ends = [self._ends[0] if self.rows else int(kept[0]), int(kept[-1])]
            self._newest = max(self._newest, (seconds.max(), int(kept[last_of(seconds)])))
            self.time_scale: TimeScale = self.time_scale.joined(scale) if self.rows else scale
        seconds = np.r_[self._last_seconds, seconds]
        self._steps += np.bincount(np.sign(np.diff(seconds)).astype(int) + 1, minlength=3)
        self._last_seconds = seconds[-1:]
        self.rows, self.rows_read = self.rows + len(kept), self.rows_read + len(table)


def last_of(seconds: Array) -> int:
    """The row of the latest time. Of several, the last."""
    return len(seconds) - 1 - int(seconds[::-1].argmax())


class _EvenSample:
    """Every time, or every second, fourth and so on, so that at most `SAMPLE_ROWS` are held."""

    def __init__(self) -> None:
        self.seconds, self._seen, self._stride = np.empty(0), 0, 1

    def take(self, seconds: Array) -> None:
        self.seconds = np.r_[self.seconds, seconds[-self._seen % self._stride :: self._stride]]
        self._seen += len(seconds)
        while len(self.seconds) > SAMPLE_ROWS:
            self.seconds, self._stride = self.seconds[::2], 2 * self._stride
