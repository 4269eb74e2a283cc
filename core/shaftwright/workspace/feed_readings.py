"""A feed's stored readings: the newest as they came, and all of them in bins with their extremes.

Each reading joins a bin of every width as it is stored, so a chart of any period reads about a
thousand rows. Each width has a share of the feed's size, and drops its oldest rows to stay in it.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from shaftwright.files.limits import MEGABYTE
from shaftwright.mechanics.beam import Array

SHARES = {0: 0.45, 1: 0.02, 10: 0.04, 60: 0.14, 600: 0.2, 3_600: 0.08, 21_600: 0.05}
"""Of the size, by the width of a bin in seconds. Width 0 is the readings themselves."""
# A sum in single precision would stop growing in a long bin.
_BIN = np.dtype([("sum", "<f8"), ("count", "<u4"), ("least", "<f4"), ("most", "<f4")])
_READING = np.dtype("<f4")
_CHART_BINS = 1_500
_ROWS_AT_ONCE = 5_000
_OF_WIDTH = "FROM readings WHERE feed = ? AND width = ?"


def cell_type(width_s: int) -> np.dtype:
    return _BIN if width_s else _READING


@dataclass(frozen=True, eq=False)
class Bins:
    """A row for each bin and a column for each quantity. NaN is no reading."""

    width_s: int
    starts: Array
    mean: Array
    least: Array
    most: Array


@dataclass(frozen=True, eq=False)
class ReadingStore:
    connection: sqlite3.Connection
    feed: int
    columns: int
    """Quantities are only ever added, so an older row just has fewer."""
    first_seconds: float

    def append(self, seconds: Array, values: Array) -> None:
        with np.errstate(over="ignore"):
            values = values.astype(_READING)
        self.insert(0, seconds, values)
        read, cells = np.isfinite(values), np.empty(values.shape, _BIN)
        cells["sum"], cells["count"] = np.where(read, values, 0), read
        cells["least"] = cells["most"] = np.where(read, values, np.nan)
        starts = seconds
        for width_s in filter(None, SHARES):
            starts, cells = _combined(starts // width_s * width_s, cells)
            self._merge(width_s, starts, cells)

    def insert(self, width_s: int, starts: Array, cells: np.ndarray) -> None:
        rows = zip(starts.tolist(), map(np.ndarray.tobytes, cells), strict=True)
        self.connection.executemany(
            "INSERT INTO readings (feed, width, start, cells) VALUES (?, ?, ?, ?)",
            ((self.feed, width_s, *row) for row in rows),
        )

    def capacity(self, width_s: int, keep_mb: float) -> int:
        # With the row's keys, its two indexes and the unused ends of SQLite's pages.
        row_bytes = 1.2 * self.columns * cell_type(width_s).itemsize + 90
        return max(2, int(SHARES[width_s] * keep_mb * MEGABYTE / row_bytes))

    def thin(self, width_s: int, keep_mb: float) -> None:
        """Oldest means first stored, so that a wrong clock cannot push out today's rows."""
        last = f"SELECT id {_OF_WIDTH} ORDER BY id DESC LIMIT 1 OFFSET ?"
        keys = self.feed, width_s
        self.connection.execute(
            f"DELETE {_OF_WIDTH} AND id <= ({last})",
            (*keys, *keys, self.capacity(width_s, keep_mb)),
        )

    def for_chart(self, start: float, end: float) -> Bins:
        """In the narrowest bins that cover the period and are few enough to draw."""
        start, widths = max(start, self.first_seconds), list(filter(None, SHARES))
        few = (at for at in widths if end - start <= _CHART_BINS * at)
        width_s = next((at for at in few if self._oldest(at) <= start), widths[-1])
        return self.bins(width_s, start // width_s * width_s, end + 1e-3)

    def bins(self, width_s: int, start: float, end: float) -> Bins:
        query = f"SELECT start, cells {_OF_WIDTH} AND start >= ? AND start < ? ORDER BY start"
        rows = self.connection.execute(query, (self.feed, width_s, start, end)).fetchall()
        return _bins(width_s, *self._arrays(width_s, rows))

    def finest(self, since: float = -np.inf) -> Iterator[Bins]:
        """Everything once, oldest first: each period in the narrowest bins that are left of it."""
        oldest = {width_s: self._oldest(width_s) for width_s in SHARES}
        periods: list[tuple[int, float, float]] = []
        end, width_s = np.inf, 0
        while oldest[width_s] > max(since, self.first_seconds):
            wider = [at for at in SHARES if at > width_s and oldest[at] < oldest[width_s]]
            if not wider:
                break
            start = min(end, (oldest[width_s] // wider[0] + 1) * wider[0])
            # Each cut must also lie between two bins of the next width.
            periods = [(own, max(at, start), until) for own, at, until in periods]
            periods.append((width_s, start, end))
            end, width_s = start, wider[0]
        for own, start, until in reversed([*periods, (width_s, since - width_s, end)]):
            for starts, cells in self.stored(own, start, until, "start, id"):
                yield _bins(own, starts, cells)

    def stored(
        self, width_s: int, start: float = -np.inf, end: float = np.inf, order: str = "id"
    ) -> Iterator[tuple[Array, np.ndarray]]:
        query = f"SELECT start, cells {_OF_WIDTH} AND start >= ? AND start < ? ORDER BY {order}"
        cursor = self.connection.execute(query, (self.feed, width_s, start, end))
        while rows := cursor.fetchmany(_ROWS_AT_ONCE):
            yield self._arrays(width_s, rows)

    def _oldest(self, width_s: int) -> float:
        query = f"SELECT min(start) {_OF_WIDTH}"
        oldest = self.connection.execute(query, (self.feed, width_s)).fetchone()[0]
        return np.inf if oldest is None else oldest

    def _merge(self, width_s: int, starts: Array, cells: np.ndarray) -> None:
        query = f"SELECT start, cells, id {_OF_WIDTH} AND start BETWEEN ? AND ?"
        found = self.connection.execute(query, (self.feed, width_s, *starts[[0, -1]].tolist()))
        wanted = set(starts.tolist())
        if rows := [row for row in found if row[0] in wanted]:
            old = self._arrays(width_s, rows)
            starts, cells = _combined(np.r_[old[0], starts], np.concatenate([old[1], cells]))
            self.connection.executemany(
                "DELETE FROM readings WHERE id = ?", (at[2:] for at in rows)
            )
        self.insert(width_s, starts, cells)

    def _arrays(self, width_s: int, rows: Sequence[sqlite3.Row]) -> tuple[Array, np.ndarray]:
        kind = cell_type(width_s)
        empty = np.array([(0, 0, np.nan, np.nan) if width_s else np.nan] * self.columns, kind)
        padding = empty.tobytes()
        cells = np.frombuffer(b"".join(row[1] + padding[len(row[1]) :] for row in rows), kind)
        return np.array([row[0] for row in rows], float), cells.reshape(len(rows), self.columns)


def _combined(starts: Array, cells: np.ndarray) -> tuple[Array, np.ndarray]:
    """One row for each start, in order."""
    order = starts.argsort(kind="stable")
    unique, firsts = np.unique(starts[order], return_index=True)
    found = np.empty((len(unique), cells.shape[1]), _BIN)
    for key, join in (("sum", np.add), ("count", np.add), ("least", np.fmin), ("most", np.fmax)):
        found[key] = join.reduceat(cells[key][order], firsts)
    return unique, found


def _bins(width_s: int, starts: Array, cells: np.ndarray) -> Bins:
    if not width_s:
        return Bins(0, starts, cells, cells, cells)
    mean = cells["sum"] / np.where(cells["count"], cells["count"], np.nan)
    return Bins(width_s, starts, mean.astype(_READING), cells["least"], cells["most"])
