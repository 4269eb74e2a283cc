"""Spells in which a load, or its band, is beyond a limit. A log is taken in pieces."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from shaftwright.mechanics.beam import Array

# A load that hovers at its limit is one spell, not hundreds. So a spell ends only where a row is
# clear of the limit, and the band stays inside it for longer than this.
CLEAR_S = 900
MAX_SPELLS = 200


@dataclass(frozen=True)
class Spell:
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

    def joined(self, other: Spell) -> Spell:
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
class LimitWatch:
    """One side of one load. It counts every alarm, and keeps the worst spells."""

    load: str
    side: Literal["low", "high"]
    limit: float
    _kept: list[Spell] = field(default_factory=list)
    _dropped_alarms: int = 0
    # The last row whose band was beyond the limit: its time, and its place before the next piece.
    _last_seconds: float = np.inf
    _last_row: float = -np.inf

    @property
    def spells(self) -> list[Spell]:
        return list(self._kept)

    @property
    def alarms(self) -> int:
        return self._dropped_alarms + sum(spell.is_alarm for spell in self._kept)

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
        spells = list(map(self._spell, np.split(times, starts), np.split(excess, starts)))
        if not is_new[0]:
            spells[0] = self._kept.pop().joined(spells[0])
        # The last spell may go on in the next piece, so it stays last.
        ended = sorted([*self._kept, *spells[:-1]], key=lambda spell: -spell.excess)
        self._dropped_alarms += sum(spell.is_alarm for spell in ended[MAX_SPELLS:])
        self._kept = [*ended[:MAX_SPELLS], spells[-1]]

    def _spell(self, seconds: Array, excess: Array) -> Spell:
        own = seconds[excess > 0] if excess.max() > 0 else seconds
        start, end = float(own.min()), float(own.max())
        return Spell(self.load, self.side, start, end, len(own), float(excess.max()))
