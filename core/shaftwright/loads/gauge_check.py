"""Finds faulty sensors by comparing the strains with the pressures.

A gauge's residual is its reading less the strain that the pressures should give. The residuals of
sound gauges move together, so each is judged against the others as well as against the pressures.
A pressure sensor's error has a pattern of its own across the gauges, and is told apart by that.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from shaftwright.loads.methods import LoadModel
from shaftwright.mechanics.beam import Array

# A fault must hold over most of a window, at this many standard deviations.
_WINDOW_S, _FAULT = 4_500, 5.0
# A median of fewer rows would follow a stray reading or two.
_WINDOW_ROWS = 7
# A pressure sensor is blamed only if it explains this share of all the disagreement.
_EXPLAINS = 0.7
# A gauge is dead after this long without a new reading.
_SILENT_S = 3_600
# In a short log, neither of those times is more than this share of its length.
_SHARE_OF_LOG = 0.1
# The chance that a sound gauge is called stuck, in a whole log.
_STUCK_BY_CHANCE = 1e-4
_UNKNOWN_UE2 = 1e8


@dataclass(frozen=True)
class SensorFault:
    """`seconds` is when it first showed. A gauge that is at fault is left out of the whole log."""

    sensor: str
    kind: Literal["dead", "drifting", "disagrees", "frozen"]
    seconds: float
    detail: str


@dataclass(frozen=True, eq=False)
class StrainResiduals:
    """Of each row, with the inverse of their covariance. A blank gauge has no weight."""

    values: Array
    precision: Array

    def test(self, patterns: Array) -> tuple[Array, Array, Array]:
        """For each row and pattern (a column): its size, its z score, and the share it explains."""
        weighted = np.einsum("nij,nj->ni", self.precision, self.values)
        information = ((self.precision @ patterns) * patterns).sum(axis=1).clip(min=1e-7)
        size = weighted @ patterns / information
        score = size * np.sqrt(information)
        total = (weighted * self.values).sum(axis=1, keepdims=True).clip(min=1e-12)
        return size, score, score**2 / total

    def without(self, pattern: Array) -> StrainResiduals:
        """With this pattern projected out, so that its sensor no longer counts."""
        along = self.precision @ pattern
        outer = along[:, :, None] * along[:, None, :] / (along @ pattern).clip(1e-12)[:, None, None]
        size = self.test(pattern[:, None])[0]
        return StrainResiduals(self.values - size * pattern, self.precision - outer)


def find_faults(
    model: LoadModel, logged: Array, seconds: Array, pressures: Array, strains: Array
) -> list[SensorFault]:
    """The faulty sensors, from rows that have a strain and are in order of time.

    `logged` has the times of the log's other rows too.
    """
    gauges, strains = model.rig.gauges, strains.copy()
    if not len(seconds):
        return []
    longest_s = _SHARE_OF_LOG * np.ptp(logged)
    faults = list(_dead_gauges(gauges, logged, seconds, strains, min(_SILENT_S, longest_s)))
    strains[:, [gauges.index(fault.sensor) for fault in faults]] = np.nan
    if not model.models_gauges:
        return faults

    count, blank, expected = len(gauges), np.isnan(strains), model.expected_strain(pressures)
    covariance = expected.covariance + _UNKNOWN_UE2 * blank[..., None] * np.eye(count)
    values = np.where(blank, 0.0, strains - expected.strains_ue)
    residuals = StrainResiduals(values, np.linalg.inv(covariance))
    patterns = np.hstack([np.eye(count), _strain_per_mpa(model)])
    windows = _windows(seconds, min(_WINDOW_S, longest_s))
    for _ in range(count):
        tested = np.array(residuals.test(patterns))
        medians = [np.median(tested[:, rows], axis=1) for rows in windows]
        size, score, share = np.stack(medians, axis=1)
        score = np.abs(score)
        score[:, count:] *= share[:, count:] > _EXPLAINS
        window, worst = np.unravel_index(score.argmax(), score.shape)
        if score[window, worst] < _FAULT:
            break
        since = float(seconds[windows[(score[:, worst] >= _FAULT).argmax()]].min())
        amount = size[window, worst]
        if worst >= count:
            detail = (
                f"The gauges read as if its pressure were {abs(amount):.2g} MPa "
                f"{'higher' if amount > 0 else 'lower'} than logged. Check its sensor and those "
                "beside it, and whether the raft's loading or alignment has changed."
            )
            faults.append(SensorFault(model.rig.springs[worst - count], "disagrees", since, detail))
        elif np.ptp(strains[windows[window], worst]) == 0 and len(seconds) >= _WINDOW_ROWS:
            faults.append(SensorFault(gauges[worst], "dead", since, "Its reading is stuck."))
        else:
            detail = f"It reads up to {amount:+.2g} µε off what the other sensors say."
            faults.append(SensorFault(gauges[worst], "drifting", since, detail))
        residuals = residuals.without(patterns[:, worst])
    return faults


def _windows(seconds: Array, length_s: float) -> list[slice]:
    """Consecutive runs of rows. The last one reaches back, so that it is as long as the others."""
    windows, start = [], 0
    ends = np.searchsorted(seconds, seconds + length_s)
    while (end := max(int(ends[start]), start + _WINDOW_ROWS)) < len(seconds):
        windows.append(slice(start, end))
        start = end
    start = int(np.searchsorted(seconds, seconds[-1] - length_s, side="right"))
    return [*windows, slice(max(0, min(start, len(seconds) - _WINDOW_ROWS)), None)]


def _strain_per_mpa(model: LoadModel) -> Array:
    step, usual = 0.02, model.reference_mpa
    expected = model.expected_strain(usual + step * np.eye(len(usual) + 1, len(usual), -1))
    return (expected.strains_ue[1:] - expected.strains_ue[0]).T / step


def _dead_gauges(
    gauges: tuple[str, ...], logged: Array, seconds: Array, strains: Array, silent_s: float
) -> Iterator[SensorFault]:
    """Gauges that are blank, or repeat one value while the others change, for `silent_s`."""
    blank = np.isnan(strains)
    for at, name in enumerate(gauges):
        read, values = seconds[~blank[:, at]], strains[~blank[:, at]]
        if not len(read):
            yield SensorFault(name, "dead", float(logged[0]), "The log has no reading of it.")
        elif (since := _blank_since(logged, read, silent_s)) is not None:
            yield SensorFault(name, "dead", since, "It went blank.")
        elif (since := _stuck_since(read, values, at, silent_s)) is not None:
            yield SensorFault(name, "dead", since, "Its reading is stuck.")


def _blank_since(logged: Array, read: Array, silent_s: float) -> float | None:
    # Strains may be logged less often than pressures, so it must also miss three of its own turns.
    least_s = max(silent_s, 1.9 * np.median(np.diff(read)) if len(read) > 1 else 0)
    firsts = np.asarray(np.searchsorted(logged, np.r_[-np.inf, read], side="right"))
    lasts = np.asarray(np.searchsorted(logged, np.r_[read, np.inf])) - 1
    starts, ends = (logged[rows[lasts - firsts >= 2]] for rows in (firsts, lasts))
    return next(iter(starts[ends - starts >= least_s].tolist()), None)


def _stuck_since(seconds: Array, strains: Array, gauge: int, silent_s: float) -> float | None:
    changes = np.abs(np.diff(strains, axis=0)) > 0
    firsts = np.r_[0, np.flatnonzero(changes[:, gauge]) + 1]
    lasts = np.r_[firsts[1:], len(seconds)] - 1
    is_long = (seconds[lasts] - seconds[firsts] >= silent_s) & (lasts > firsts)
    for first, last in zip(firsts[is_long], lasts[is_long], strict=True):
        # A coarse logger repeats the values of sound gauges too, when nothing moves.
        others = 1 - np.delete(changes[first:last], gauge, axis=1).mean(axis=0)
        usual = np.median(others) if len(others) else 0.0
        elsewhere = np.delete(~changes[:, gauge], slice(first, last))
        chance = max(usual, (elsewhere.sum() + 1) / (len(elsewhere) + 2))
        if usual < 0.2 and len(seconds) * chance ** (last - first) < _STUCK_BY_CHANCE:
            return float(seconds[first])
    return None
