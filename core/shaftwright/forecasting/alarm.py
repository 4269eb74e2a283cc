"""The change alarm: where does a signal leave what was learnt from the training recording?

The forecasters adapt to a changed signal within moments, which would hide a lasting change. So the
alarm watches the errors of linear predictors that stay as they were trained.
"""

import math
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from scipy.signal import oaconvolve
from scipy.stats import beta, binom

from shaftwright.errors import InputError
from shaftwright.files.samples import BLOCK_SAMPLES
from shaftwright.forecasting.linear import autocorrelation, error_filter, prediction_weights
from shaftwright.learning.arrays import StoredAs
from shaftwright.results import ResultTable, Verdict

FALSE_ALARM_RATE = 0.001

# For each view, what a higher and a lower error than in training mean.
_CAUSES = (
    ("louder", "quieter"),
    ("new frequency content", "less frequency content"),
    ("the repeating pattern changed", "steadier than before"),
)
_TAIL_SHARE = 0.1
_CONFIDENCE = 0.95
_CHANCE = 1e-3


@dataclass(frozen=True)
class ChangeCheck:
    """A recording judged block by block."""

    block: int
    rate_hz: float
    scores: np.ndarray
    causes: np.ndarray
    threshold: float
    false_alarm_rate: float
    beyond_chance: float
    """The score at which one block alone shows a change."""

    @property
    def raised(self) -> np.ndarray:
        return self.scores > self.threshold

    @property
    def expected(self) -> float:
        """How many blocks of an unchanged signal may raise the alarm."""
        return self.false_alarm_rate * len(self.scores)

    @property
    def changed(self) -> bool:
        """Whether the alarms are too many, or one is too high, to be chance."""
        chance = binom.sf(self.raised.sum() - 1, len(self.scores), self.false_alarm_rate)
        return bool(chance < _CHANCE or self.scores.max() > max(self.threshold, self.beyond_chance))

    @property
    def conclusion(self) -> Verdict:
        counted = (
            f"{self.raised.sum():,} of {len(self.scores):,} blocks raise the alarm, and the "
            f"false-alarm rate allows {self.expected:,.1f} on average."
        )
        if not self.changed:
            return Verdict("No change", "good", counted, ("whether the learnt state was sound",))
        start, end, _, cause = max(self.stretches().to_numpy(), key=lambda row: row[1] - row[0])
        detail = f"{counted} The longest stretch is {start:.4g} to {end:.4g} s ({cause})."
        return Verdict("Changed", "caution", detail, ("whether speed or load caused the change",))

    def tables(self) -> list[ResultTable]:
        return [ResultTable("Alarms", self.stretches())] if self.raised.any() else []

    def to_dict(self) -> dict[str, Any]:
        keyed = self.stretches().set_axis(["from_s", "to_s", "score", "cause"], axis="columns")
        return {
            "changed": self.changed,
            "alarms": int(self.raised.sum()),
            "blocks": len(self.scores),
            "block_samples": self.block,
            "expected_false_alarms": self.expected,
            "threshold": self.threshold,
            "stretches": keyed.to_dict("records"),
        }

    def stretches(self) -> pd.DataFrame:
        """Each unbroken run of alarms."""
        edges = np.flatnonzero(np.diff(self.raised, prepend=False, append=False)).reshape(-1, 2)
        worst = [first + int(self.scores[first:end].argmax()) for first, end in edges]
        seconds = edges * self.block / self.rate_hz
        columns = {"From [s]": seconds[:, 0], "To [s]": seconds[:, 1]}
        return pd.DataFrame(columns | {"Score": self.scores[worst], "Cause": self.causes[worst]})


@dataclass(frozen=True)
class ChangeAlarm:
    block_array: Annotated[np.ndarray, StoredAs("block")]
    filters: Annotated[tuple[np.ndarray, ...], StoredAs("filter")]
    """Error filters: none, one step from a short past, and a horizon ahead from a long past."""
    usual: np.ndarray
    """(block, view): the logarithm of the error power over the training recording."""

    @classmethod
    def fit(cls, signal: np.ndarray, horizon: int) -> "ChangeAlarm":
        """Each half is scored by the other half's predictors, which did not train on it."""
        block = int(np.clip(len(signal) // 100, 16, 4096))
        middle = len(signal) // block // 2
        early = _filters(signal[: middle * block], horizon)
        late = _filters(signal[-middle * block :], horizon)
        halves = (
            _log_powers(signal, late, block)[:middle],
            _log_powers(signal, early, block)[middle:],
        )
        return cls(np.array([block]), late, np.concatenate(halves))

    @property
    def block(self) -> int:
        return int(self.block_array[0])

    def watch(
        self,
        signal: np.ndarray,
        rate_hz: float,
        false_alarm_rate: float,
        mean: float = 0.0,
        deviation: float = 1.0,
    ) -> ChangeCheck:
        """`mean` and `deviation` turn the signal into z-scores of the training recording."""
        log_powers = _log_powers(signal, self.filters, self.block, mean, deviation)
        deviations = self._deviations(log_powers)
        scores, view = np.abs(deviations).max(1), np.abs(deviations).argmax(1)
        is_low = deviations[np.arange(len(view)), view] < 0
        causes = np.array(_CAUSES)[view, is_low.astype(int)]
        threshold = self.threshold(false_alarm_rate)
        beyond_chance = self.threshold(max(_CHANCE / len(scores), 1e-9))
        return ChangeCheck(
            self.block, rate_hz, scores, causes, threshold, false_alarm_rate, beyond_chance
        )

    def threshold(self, false_alarm_rate: float) -> float:
        """A tolerance limit on the training scores, with an exponential tail for small rates.

        A plain quantile of so few scores would be too low for every second model.
        """
        if not 1e-9 <= false_alarm_rate <= 0.5:
            raise InputError(
                f"A false-alarm rate of {false_alarm_rate:g} is out of range. "
                "Give a share of the blocks from 1e-9 to 0.5, such as 0.001."
            )
        scores = np.sort(np.abs(self._deviations(self.usual)).max(1))[::-1]
        ranks = np.arange(1, len(scores) + 1)
        most_above = beta.ppf(_CONFIDENCE, ranks, ranks[::-1])
        at = max(0, int(np.sum(most_above <= max(false_alarm_rate, _TAIL_SHARE))) - 1)
        top = scores[: math.ceil(_TAIL_SHARE * len(scores))]
        # A few top scores can understate the tail, which is no lighter than a normal one's here.
        excess = max(float(np.mean(top - top[-1])), 0.4)
        return float(scores[at] + excess * max(0.0, math.log(most_above[at] / false_alarm_rate)))

    def _deviations(self, log_powers: np.ndarray) -> np.ndarray:
        """Standard scores. A view that lacks the history for a block says nothing on it."""
        spread = np.maximum(np.nanstd(self.usual, 0), 0.01)
        return np.asarray(np.nan_to_num((log_powers - np.nanmean(self.usual, 0)) / spread))


def _filters(signal: np.ndarray, horizon: int) -> tuple[np.ndarray, ...]:
    short, long = min(len(signal) // 32, 256), min(len(signal) // 10, 8192)
    correlation = autocorrelation(signal, long + horizon - 1)
    near = error_filter(prediction_weights(correlation[: short + 1], floor=1e-3))
    return np.ones(1), near, error_filter(prediction_weights(correlation, horizon), horizon)


def _log_powers(
    signal: np.ndarray,
    filters: tuple[np.ndarray, ...],
    block: int,
    mean: float = 0.0,
    deviation: float = 1.0,
) -> np.ndarray:
    """(block, view). A long signal goes piece by piece, each with its filters' past."""
    end, stride = len(signal) // block * block, BLOCK_SAMPLES // block * block
    powers = np.empty((end // block, len(filters)))
    for start in range(0, end, stride):
        first, stop = max(0, start - max(map(len, filters))), min(start + stride, end)
        piece = (np.asarray(signal[first:stop], float) - mean) / deviation
        for view, taps in enumerate(filters):
            errors = oaconvolve(piece, taps)[: len(piece)]
            errors[: len(taps) - 1] = np.nan
            squares = errors[start - first :].reshape(-1, block) ** 2
            powers[start // block : stop // block, view] = squares.mean(1)
    return np.log(powers + 1e-12)
