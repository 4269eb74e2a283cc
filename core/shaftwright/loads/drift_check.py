"""Finds drifting sensors by comparing the strains with the pressures.

A gauge's residual is its reading less the strain that the pressures should give. The residuals of
sound gauges move together, so each is judged against the others as well as against the pressures.
A pressure sensor's error has a pattern of its own across the gauges, and is told apart by that.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache, reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shaftwright.loads.events import Event, RowEvents
from shaftwright.loads.methods import LoadModel
from shaftwright.loads.running import Running
from shaftwright.mechanics.beam import Array

# A sensor is named when its median score over a window passes the first, in standard deviations,
# and is sound again below the second.
_FAULT, _SOUND = 5.0, 2.5
# A median of fewer samples would follow a stray reading or two.
_WINDOW = 7
_SAMPLE_S = 600
SHARE_OF_AGE = 0.1
"""Early in a log, no check waits for longer than this share of its length so far."""
# A pressure sensor is blamed only if it explains this share of all the disagreement.
_EXPLAINS = 0.7
_UNKNOWN_UE2 = 1e8
_WINDOWS_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class StrainResiduals:
    """Of each row, with the inverse of their covariance. A blank gauge has no weight."""

    values: Array
    precision: Array

    @classmethod
    def of(cls, model: LoadModel, pressures: Array, strains: Array) -> StrainResiduals:
        blank, expected = np.isnan(strains), model.expected_strain(pressures)
        unknown = _UNKNOWN_UE2 * blank[..., None] * np.eye(strains.shape[1])
        values = np.where(blank, 0.0, strains - expected.strains_ue)
        return cls(values, np.linalg.inv(expected.covariance + unknown))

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


@dataclass
class DriftCheck:
    """It tests a sliding window of sampled rows. A named sensor no longer counts for the others."""

    suspects: list[int] = field(default_factory=list)
    """Places among the gauges and then the springs."""
    samples: list[list[float]] = field(default_factory=list)
    """The newest ones, each a time, the pressures and the strains."""
    running: Running = field(default_factory=Running)

    def take(
        self, model: LoadModel, ms: Array, seconds: Array, pressures: Array, strains: Array
    ) -> RowEvents:
        rows = np.flatnonzero(~np.isnan(strains).all(axis=1))
        slots = _slot(ms[rows] / 1000)
        rows = rows[slots != self.running.previous("slot", slots)]
        if not len(rows):
            return []
        samples = np.vstack([*self.samples, np.c_[seconds[rows], pressures[rows], strains[rows]]])
        self.samples, events = samples[1 - _WINDOW :].tolist(), []
        for start in range(0, len(samples) + 1 - _WINDOW, _WINDOWS_AT_ONCE):
            part = samples[start : start + _WINDOWS_AT_ONCE + _WINDOW - 1]
            for window, event in self._changes(model, part):
                events.append((rows[start + window + _WINDOW - 1 - len(samples)], event))
        return events

    def _changes(self, model: LoadModel, samples: Array) -> Iterator[tuple[int, Event]]:
        seconds, pressures, strains = np.hsplit(samples, [1, 1 + len(model.rig.springs)])
        residuals, window = StrainResiduals.of(model, pressures, strains), 0
        count, patterns = strains.shape[1], _patterns(model)
        names = *model.rig.gauges, *model.rig.springs
        while True:
            size, score, share = _medians(residuals, patterns, self.suspects)
            score[:, count:] *= share[:, count:] > _EXPLAINS
            score[:, self.suspects] = 0
            is_new = (score.max(axis=1) >= _FAULT) & (len(self.suspects) < count)
            is_sound = np.zeros(score.shape, bool)
            for own in self.suspects:
                others = [at for at in self.suspects if at != own]
                is_sound[:, own] = _medians(residuals, patterns, others)[1][:, own] < _SOUND
            if not (due := (is_new | is_sound.any(axis=1))[window:]).any():
                return
            window += int(due.argmax())
            sensor = int((score if is_new[window] else is_sound)[window].argmax())
            kind, rows = (
                "drifting" if sensor < count else "disagrees",
                slice(window, window + _WINDOW),
            )
            if not is_new[window]:
                self.suspects.remove(sensor)
                yield window, Event("cleared", names[sensor], kind, seconds[rows][-1, 0])
                window += 1
                continue
            self.suspects.append(sensor)
            amount = size[window, sensor]
            detail = f"It reads {amount:+.2g} µε off what the other sensors say."
            if sensor >= count:
                detail = (
                    f"The gauges read as if its pressure were {abs(amount):.2g} MPa "
                    f"{'higher' if amount > 0 else 'lower'} than logged. Check its sensor and "
                    "those beside it, and whether the raft's loading or alignment has changed."
                )
            elif np.ptp(strains[rows, sensor][_WINDOW // 2 :]) == 0:
                kind, detail = "dead", "Its reading is stuck."
            since = seconds[window + _WINDOW // 2, 0]
            yield window, Event("fault", names[sensor], kind, since, detail)


def _medians(residuals: StrainResiduals, patterns: Array, left_out: list[int]) -> list[Array]:
    """Of each window and pattern: the size, the absolute score and the share."""
    rest = reduce(StrainResiduals.without, patterns.T[left_out], residuals)
    windows = sliding_window_view(np.array(rest.test(patterns)), _WINDOW, axis=1)
    size, score, share = np.median(windows, axis=-1)
    return [size, np.abs(score), share]


def _slot(age_s: Array) -> Array:
    """One row of each slot is a sample. Slots lengthen with the age, from 1 s to `_SAMPLE_S`."""
    growth_s = _WINDOW / SHARE_OF_AGE
    young_s = np.minimum(age_s, growth_s * (_SAMPLE_S - 1))
    return np.floor(growth_s * np.log1p(young_s / growth_s) + (age_s - young_s) / _SAMPLE_S)


@lru_cache(maxsize=4)
def _patterns(model: LoadModel) -> Array:
    """A column for each gauge and then each spring: the strains that a unit error leaves."""
    step, usual = 0.02, model.reference_mpa
    expected = model.expected_strain(usual + step * np.eye(len(usual) + 1, len(usual), -1))
    per_mpa = (expected.strains_ue[1:] - expected.strains_ue[0]).T / step
    return np.hstack([np.eye(len(per_mpa)), per_mpa])
