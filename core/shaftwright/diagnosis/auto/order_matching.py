"""Template matching of spectral lines at any speed, by cross-correlation over log frequency.

On that axis a change of speed shifts the whole pattern. Two recordings are compared by their cosine
distance at the best shift, or at the shift that their stated speeds give.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from shaftwright.diagnosis.auto.significance import GRID_HZ, LOWEST_HZ, STEP
from shaftwright.diagnosis.auto.spectral_lines import DEFECT_SERIES, TONE_SIZES, SpectralLines
from shaftwright.diagnosis.specimen import Array

PATTERN = "Pattern of lines"
KINDS_OF_LINE = {
    PATTERN: slice(0, TONE_SIZES),
    "Strike rate": slice(DEFECT_SERIES, DEFECT_SERIES + 1),
    "Strongest tones": slice(TONE_SIZES, TONE_SIZES + 1),
}
"""The families, and the kinds of line that each compares at one shift."""
_REACH = round(np.log(3) / STEP)  # speeds may differ by a factor of three
_SHIFTS = np.arange(-_REACH, _REACH + 1)
_SIZE = fft.next_fast_len(len(GRID_HZ) + 2 * _REACH, real=True)
_CYCLES = fft.rfftfreq(_SIZE)
# Slip moves a defect's lines by a per cent or two against the shaft's.
_LINE_WIDTHS = np.array([[0.01], [0.01], [0.01], [0.01], [0.03]]) / STEP
_SPEED_ERROR = 0.02 / STEP  # of a stated speed
_SIMILAR_SPEED = 0.08 / STEP  # within which spectra stay alike. Set by trial
_LOWEST_DEFECT_ORDER = 2.2  # above the shaft's second harmonic
_NO_LINES = 1.0  # the energy of one faint line, below which a pattern is as good as empty


@dataclass(frozen=True, eq=False)
class PatternDistances:
    """Distances from 0, the same lines, to 1, none in common, as (queries, templates)."""

    by_family: dict[str, Array]
    at_similar_speed: Array


@dataclass(frozen=True, eq=False)
class _SmoothedLines:
    """Each kind of line, scaled to unit length once it is smoothed by a Gaussian kernel.

    With `empty_share` as one more coordinate, a product is then a cosine, and two recordings
    without lines are alike.
    """

    places: np.ndarray
    strengths: np.ndarray
    empty_share: np.ndarray

    @classmethod
    def of(cls, places: Array, strengths: Array) -> Self:
        # The strongest series is the defect's. Its sidebands form weaker ones by chance.
        strengths = strengths.copy()
        best = strengths[:, DEFECT_SERIES].max(axis=1, keepdims=True) + 1e-9
        strengths[:, DEFECT_SERIES] = 2 * np.log1p(best) * (strengths[:, DEFECT_SERIES] / best) ** 2
        # Two smoothed lines overlap by a Gaussian of their separation.
        places = places.astype(int)
        gaps = (places[..., None] - places[..., None, :]) / (2 * _LINE_WIDTHS[..., None])
        energy = np.einsum("rki,rkij,rkj->rk", strengths, np.exp(-(gaps**2)), strengths) + _NO_LINES
        scaled = (strengths / np.sqrt(energy)[..., None]).astype(np.float32)
        return cls(places, scaled, np.sqrt(_NO_LINES / energy))

    @cached_property
    def overlaps(self) -> np.ndarray:
        """The product with a line of strength 1, as (kinds, its place, recordings, shifts)."""
        impulses = np.zeros((len(_LINE_WIDTHS), len(self.places), _SIZE), np.float32)
        recording, kind, _ = np.indices(self.places.shape)
        np.add.at(impulses, (kind, recording, _SIZE - 1 - _REACH - self.places), self.strengths)
        widths = _LINE_WIDTHS[..., None]
        kernel = 2 * np.sqrt(np.pi) * widths * np.exp(-((2 * np.pi * widths * _CYCLES) ** 2))
        smoothed = fft.irfft(fft.rfft(impulses) * kernel.astype(np.float32), _SIZE)
        # The axis runs backwards, so that the shifts lie in rising order in memory.
        return sliding_window_view(smoothed, len(_SHIFTS), axis=2)[:, :, ::-1].swapaxes(1, 2)

    def products(self, row: int, kinds: slice, templates: Self) -> np.ndarray:
        """The mean cosine of these kinds of line, as (templates, shifts). Lines are few."""
        empty = (templates.empty_share * self.empty_share[row])[:, kinds]
        total = np.zeros((len(empty), len(_SHIFTS)), np.float32)
        for kind in range(kinds.start, kinds.stop):
            for place, strength in zip(
                self.places[row, kind], self.strengths[row, kind], strict=True
            ):
                if strength:
                    total += strength * templates.overlaps[kind, place]
        return (
            np.asarray(total + empty.sum(axis=1, keepdims=True, dtype=np.float32)) / empty.shape[1]
        )


@dataclass(frozen=True, eq=False)
class LinePatterns:
    places: Array
    strengths: Array
    speeds: Array
    """The shaft's place on the logarithmic axis, and NaN where unknown."""

    @classmethod
    def of(cls, lines: list[SpectralLines], speeds_rpm: list[float | None]) -> Self:
        return cls(
            np.array([each.places for each in lines]),
            np.array([each.strengths for each in lines]),
            np.log([(speed or np.nan) / 60 / LOWEST_HZ for speed in speeds_rpm]) / STEP,
        )

    def compared_with(self, templates: Self) -> PatternDistances:
        shape = (len(self.speeds), len(templates.speeds))
        found = PatternDistances(
            {family: np.ones(shape) for family in KINDS_OF_LINE}, np.ones(shape)
        )
        for row, speed in enumerate(self.speeds):
            gaps = speed - templates.speeds
            in_orders = np.isfinite(gaps).all()
            ours, theirs = (
                each._in_orders if in_orders else each._in_hertz for each in (self, templates)
            )
            # With a speed unknown the gap is NaN, which rules out no shift.
            ruled_out = np.abs(_SHIFTS - gaps[:, None]) > _SPEED_ERROR
            for family, kinds in KINDS_OF_LINE.items():
                distance = (1 - ours.products(row, kinds, theirs)).clip(min=0)
                distance[ruled_out] = 1
                found.by_family[family][row] = distance.min(axis=1)
                if family == PATTERN:
                    similar = distance[:, np.abs(_SHIFTS) <= _SIMILAR_SPEED]
                    found.at_similar_speed[row] = similar.min(axis=1)
        return found

    @cached_property
    def _in_hertz(self) -> _SmoothedLines:
        return _SmoothedLines.of(self.places, self.strengths)

    @cached_property
    def _in_orders(self) -> _SmoothedLines:
        """With the speed known, a series as slow as the shaft or the cage is no race defect."""
        strengths = self.strengths.copy()
        lowest = self.speeds[:, None] + np.log(_LOWEST_DEFECT_ORDER) / STEP
        strengths[:, DEFECT_SERIES][self.places[:, DEFECT_SERIES] < lowest] = 0
        return _SmoothedLines.of(self.places, strengths)
