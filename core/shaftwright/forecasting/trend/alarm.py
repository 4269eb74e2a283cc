"""The onset of wear: a rise above the settled level that is both real and large enough to matter.

Levels are logarithms, since wear and scatter both act in proportion. Each reading is judged from
those before it alone, so that a replay gives what was shown at the time.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

LEAST_RISE = 0.25
BASELINE_READINGS = 8
CONFIRMING_READINGS = 3
_SIGMAS = 3.0
_CALM_READINGS = 8
_MOST_SAMPLED = 256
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


def wear_alarm(levels: Floats, least_rise: float = LEAST_RISE) -> WearAlarm:
    raised = np.zeros(len(levels), bool)
    first, settled, learnt = 0, None, 0
    for now in range(BASELINE_READINGS + CONFIRMING_READINGS - 1, len(levels)):
        if settled and raised[now - 1]:
            # Wear can smooth itself for a while, so only a lasting return to normal clears.
            calm = levels[now + 1 - _CALM_READINGS : now + 1]
            raised[now] = calm.max() > settled[1] or np.median(calm) > sum(settled) / 2
            if not raised[now]:
                first, learnt = now + 1 - _CALM_READINGS, 0
            continue
        past = levels[first : now + 1 - CONFIRMING_READINGS]
        # One more reading changes little in a long past, so the work grows with its logarithm.
        if len(past) >= max(BASELINE_READINGS, 1.02 * learnt):
            baseline, _ = _settled(past)
            margin = max(math.log1p(least_rise), _SIGMAS * scatter_of(past))
            settled, learnt = (baseline, baseline + margin), len(past)
        assert settled
        # The more readings there are, the more chances noise has of a short run.
        run = max(CONFIRMING_READINGS, int(math.log2(max(len(past), 1))) - 2)
        raised[now] = levels[now + 1 - run : now + 1].min() > settled[1]
    return WearAlarm(raised, settled[0], settled[1], first) if settled else WearAlarm(raised)


def scatter_of(levels: Floats) -> float:
    """A robust standard deviation, from changes over a few readings so that a trend adds none."""
    longest = min(4, max(1, len(levels) // 4))
    changes = [levels[lag:] - levels[:-lag] for lag in range(1, longest + 1)]
    spread = max(float(np.median(np.abs(each - np.median(each)))) for each in changes)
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
    medians = np.median(np.lib.stride_tricks.sliding_window_view(sampled, length), axis=1)
    return float(medians.min()), step * int(medians.argmin())
