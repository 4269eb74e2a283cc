"""A frozen controller: the log goes on, but every pressure repeats exactly."""

from __future__ import annotations

import numpy as np

from shaftwright.errors import InputError
from shaftwright.mechanics.beam import Array

# Noise moves some spring's reading at nearly every row, if the logger resolves steps this fine.
_FINE_MPA = 0.002
_FROZEN_S = 1_800
# A coarser logger repeats on a quiet raft too, but hardly through a day's change of temperature.
_FROZEN_COARSE_S = 86_400
_LEAST_ROWS = 4


class FrozenCheck:
    """Takes a log's rows in pieces of any size, forwards or backwards in time."""

    def __init__(self) -> None:
        self._ended: list[tuple[float, float]] = []
        self._last_mpa: Array | None = None
        self._run = (0.0, 0.0, 0)  # the first and last time, and the rows, of the newest repeats
        self._finest_mpa = np.inf

    @property
    def periods(self) -> list[tuple[float, float]]:
        """For each freeze, the time of the last live row and that of its last repeat."""
        is_coarse = _FINE_MPA < self._finest_mpa < np.inf
        least = _FROZEN_COARSE_S if is_coarse else _FROZEN_S
        found = self._ended + _long(*np.array([self._run]).T)
        return sorted((start, end) for start, end in found if end - start >= least)

    def take(self, seconds: Array, pressures_mpa: Array) -> None:
        if not len(seconds):
            return
        before = pressures_mpa[:1] * np.nan if self._last_mpa is None else self._last_mpa
        steps = np.abs(np.diff(pressures_mpa, axis=0, prepend=before))
        self._finest_mpa = steps.min(where=steps > 0, initial=self._finest_mpa)
        starts = np.flatnonzero(steps.any(axis=1))
        first, last, rows = self._run
        firsts = np.r_[first, seconds[starts]]
        lasts = np.r_[last, seconds][np.r_[starts, len(seconds)]]
        counts = np.diff(starts, prepend=-rows, append=len(seconds))
        self._ended += _long(firsts[:-1], lasts[:-1], counts[:-1])
        self._run, self._last_mpa = (firsts[-1], lasts[-1], counts[-1]), pressures_mpa[-1:]


def frozen_error(log: str, since: str) -> InputError:
    return InputError(
        f"{log}: every pressure is frozen since {since}, so the present ones are unknown. "
        "Check the controller, and read the pressures again."
    )


def _long(firsts: Array, lasts: Array, rows: Array) -> list[tuple[float, float]]:
    is_long = (np.abs(lasts - firsts) >= _FROZEN_S) & (rows >= _LEAST_ROWS)
    return [(min(ends), max(ends)) for ends in np.c_[firsts, lasts][is_long].tolist()]
