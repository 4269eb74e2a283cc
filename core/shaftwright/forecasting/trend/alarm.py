"""The onset of wear: a rise above the settled level that is both real and large enough to matter.

An amplitude's level is its logarithm, since wear and scatter both act on it in proportion. Each
reading is judged from those before it alone, so that a replay gives what was shown at the time.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Floats = NDArray[np.float64]

LEAST_RISE = 0.25
LEAST_RISE_K = 3.0
BASELINE_READINGS = 8
CONFIRMING_READINGS = 3
_SIGMAS = 3.0
_CALM_READINGS = 8
_MOST_SAMPLED = 256
_MOST_CHANGES = 2_048
_MAD_TO_SIGMA = 1.4826


@dataclass(frozen=True, eq=False)
class WearAlarm:
    raised: NDArray[np.bool_]
    """As of each reading."""
    baseline: float | None = None
    threshold: float | None = None
    first: int = 0
    """The first reading of this bearing's life, as far as the levels show it."""

    @property
    def raised_at(self) -> int | None:
        """The reading since which the alarm has stood."""
        return int(np.flatnonzero(~self.raised)[-1]) + 1 if self.raised[-1] else None


def wear_alarm(levels: Floats, least_margin: float) -> WearAlarm:
    """`least_margin` is the least rise in level that counts."""
    raised = np.zeros(len(levels), bool)
    first, now, basis = 0, BASELINE_READINGS + CONFIRMING_READINGS - 1, levels[:0]
    while now < len(levels):
        past = levels[first : now + 1 - CONFIRMING_READINGS]
        basis = past if len(past) >= BASELINE_READINGS else basis
        # One more reading changes little in a long past, so the work grows with its logarithm.
        end = min(len(levels), now + math.ceil(len(past) / 50))
        # The more readings there are, the more chances noise has of a short run.
        run = max(CONFIRMING_READINGS, int(math.log2(len(past))) - 2)
        lows = np.min([levels[now - back : end - back] for back in range(run)], axis=0)
        # Most readings lie under a bound of the threshold that costs far less than it does.
        top = lows.max()
        if top > basis.min() + least_margin and top > _settled(basis)[0] + least_margin:
            baseline, threshold = _bounds(basis, least_margin)
            if (is_high := lows > threshold).any():
                start = now + int(is_high.argmax())
                calm = _first_calm(levels, start, baseline, threshold)
                raised[start:calm], end = True, calm + 1
                first = end - _CALM_READINGS if calm < len(levels) else first
        now = end
    if not len(basis):
        return WearAlarm(raised)
    return WearAlarm(raised, *_bounds(basis, least_margin), first)


def _bounds(past: Floats, least_margin: float) -> tuple[float, float]:
    """The baseline and the threshold."""
    baseline, _ = _settled(past)
    return baseline, baseline + max(least_margin, _SIGMAS * scatter_of(past))


def _median(values: Floats) -> Floats:
    """Along the last axis. On so few values `np.median` spends most of its time on checks."""
    ordered, count = np.sort(values), values.shape[-1]
    return (ordered[..., (count - 1) // 2] + ordered[..., count // 2]) / 2


def _first_calm(levels: Floats, start: int, baseline: float, threshold: float) -> int:
    """Wear can smooth itself for a while, so only a lasting return to normal clears the alarm."""
    for begin in range(start, len(levels), _MOST_SAMPLED):
        stretch = levels[begin + 1 - _CALM_READINGS : begin + _MOST_SAMPLED]
        if stretch.min() <= threshold:
            recent = sliding_window_view(stretch, _CALM_READINGS)
            is_calm = recent.max(axis=1) <= threshold
            is_calm &= np.median(recent, axis=1) <= (baseline + threshold) / 2
            if is_calm.any():
                return begin + int(is_calm.argmax())
    return len(levels)


def scatter_of(levels: Floats) -> float:
    """A robust standard deviation, from changes over a few readings so that a trend adds none."""
    longest = min(4, max(1, len(levels) // 4))
    step = math.ceil(len(levels) / _MOST_CHANGES)
    changes = [levels[lag::step] - levels[:-lag:step] for lag in range(1, longest + 1)]
    spread = max(float(_median(np.abs(each - _median(each)))) for each in changes)
    # Few readings can look steady by chance.
    return _MAD_TO_SIGMA * spread / math.sqrt(2) * (1 + 4 / len(levels))


def onset_of(levels: Floats, alarm: WearAlarm) -> int | None:
    """The reading at which the present rise began: where the cumulative excess was lowest."""
    if (end := alarm.raised_at) is None or alarm.baseline is None or alarm.threshold is None:
        return None
    margin = alarm.threshold - alarm.baseline
    # Running in is noisy too, and is no wear.
    start = alarm.first + _settled(levels[alarm.first : end])[1]
    excess = np.clip(levels[start:end] - alarm.baseline, -margin, margin) - margin / 3
    return start + int(np.argmin(np.concatenate([[0], np.cumsum(excess)])))


def _settled(levels: Floats) -> tuple[float, int]:
    """The lowest median of a quarter of the past, and where that quarter starts.

    It lies after the running-in, and before any wear.
    """
    step = math.ceil(len(levels) / _MOST_SAMPLED)
    sampled = levels[::step]
    length = min(len(sampled), max(BASELINE_READINGS, len(sampled) // 4))
    medians = _median(sliding_window_view(sampled, length))
    return float(medians.min()), step * int(medians.argmin())
