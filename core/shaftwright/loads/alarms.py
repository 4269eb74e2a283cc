"""Exceedances: periods in which a load, or its band, is beyond a limit."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from shaftwright.mechanics.beam import Array

# A load that hovers at its limit raises one alarm, not hundreds. So an exceedance ends only when
# its band has been inside the limit for longer than this, and a row has shown that.
CLEAR_S = 900
MAX_LISTED = 200


@dataclass(frozen=True)
class Exceedance:
    """An alarm covers the rows whose load is beyond the limit, from the first to the last.

    `excess` is how far the load went beyond. If it is not above 0, only the rows' bands did.
    """

    load: str
    side: Literal["low", "high"]
    start_seconds: float
    end_seconds: float
    rows: int
    excess: float

    @property
    def is_alarm(self) -> bool:
        return self.excess > 0

    def joined(self, other: Exceedance) -> Exceedance:
        if self.is_alarm != other.is_alarm:
            return self if self.is_alarm else other
        return replace(
            self,
            start_seconds=min(self.start_seconds, other.start_seconds),
            end_seconds=max(self.end_seconds, other.end_seconds),
            rows=self.rows + other.rows,
            excess=max(self.excess, other.excess),
        )


@dataclass
class ExceedanceFinder:
    """One side of one load. It counts every alarm, and keeps the worst exceedances."""

    load: str
    side: Literal["low", "high"]
    limit: float
    exceedances: list[Exceedance] = field(default_factory=list)
    _dropped_alarms: int = 0
    # The last row whose band was beyond the limit: its time, and its place before the next piece.
    _last_seconds: float = np.inf
    _last_row: float = -np.inf

    @property
    def alarms(self) -> int:
        return self._dropped_alarms + sum(each.is_alarm for each in self.exceedances)

    def take(self, seconds: Array, loads: Array, band_edge: Array) -> None:
        """The next rows in order of time, forwards or backwards."""
        sign = 1.0 if self.side == "high" else -1.0
        rows = np.flatnonzero(sign * (band_edge - self.limit) > 0)
        if not len(rows):
            self._last_row -= len(seconds)
            return
        times, excess = seconds[rows], sign * (loads[rows] - self.limit)
        is_new = np.diff(rows, prepend=self._last_row) > 1
        is_new &= np.abs(np.diff(times, prepend=self._last_seconds)) > CLEAR_S
        self._last_seconds, self._last_row = times[-1], rows[-1] - len(seconds)
        starts = np.flatnonzero(is_new[1:]) + 1
        found = list(map(self._exceedance, np.split(times, starts), np.split(excess, starts)))
        if not is_new[0]:
            found[0] = self.exceedances.pop().joined(found[0])
        # The last one may go on in the next piece, so it stays last.
        ended = sorted([*self.exceedances, *found[:-1]], key=lambda each: -each.excess)
        self._dropped_alarms += sum(each.is_alarm for each in ended[MAX_LISTED:])
        self.exceedances = [*ended[:MAX_LISTED], found[-1]]

    def _exceedance(self, seconds: Array, excess: Array) -> Exceedance:
        own = seconds[excess > 0] if excess.max() > 0 else seconds
        start, end = float(own.min()), float(own.max())
        return Exceedance(self.load, self.side, start, end, len(own), float(excess.max()))
