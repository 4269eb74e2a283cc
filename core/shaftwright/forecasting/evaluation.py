"""The one evaluation of every forecasting method: a backtest beside the naive rules."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from shaftwright.files.units import join_header
from shaftwright.forecasting.baselines import naive_forecasts
from shaftwright.forecasting.inputs import Signals
from shaftwright.forecasting.windows import after, before
from shaftwright.learning.metrics import coverage, errors_of
from shaftwright.results import ResultTable, Verdict
from shaftwright.signals.denoising import denoise, universal_threshold

_TRAINING_PERCENT = 85
_LEAD = 64
_USEFUL_SKILL = 0.1
_NOT_CHECKED = ("the bearing's condition", "other speeds and loads")


@dataclass(frozen=True)
class Forecasts:
    """Forecasts and their 90 % band as (origin, step), in the signal's own unit."""

    title: str
    origins: np.ndarray
    values: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def to_frame(self) -> pd.DataFrame:
        count, horizon = self.values.shape
        origin, step = self.origins.repeat(horizon), np.tile(np.arange(horizon), count)
        values = {"forecast": self.values, "low": self.low, "high": self.high}
        columns = {name: array.ravel() for name, array in values.items()}
        return pd.DataFrame({"origin": origin, "step": step, **columns})


def held_out_start(samples: int, horizon: int) -> int:
    """Where the test part begins: the last 15 %, or less of a very long recording."""
    held_out = max(samples - samples * _TRAINING_PERCENT // 100, horizon)
    return max(0, samples - min(held_out, 256 * max(horizon, 256)))


@dataclass(frozen=True)
class Score:
    """Errors in z-scores of the training part, over all origins and steps."""

    mse: float
    rmse: float
    mae: float

    @classmethod
    def of(cls, measured: np.ndarray, forecast: np.ndarray, deviation: float) -> "Score":
        errors = errors_of(measured / deviation, forecast / deviation)
        return cls(errors.mse, errors.rmse, errors.mae)


@dataclass(frozen=True)
class BacktestScores:
    score: Score
    """Against the raw signal."""
    paper_score: Score
    """The paper's way: denoised, against the whole recording denoised, in its z-scores."""
    naive: dict[str, Score]
    mse_by_step: list[float]
    coverage: float
    deviation: float
    """One z-score, in the signal's unit."""
    unit: str
    origins: int
    title: str = "The model"

    @property
    def skill(self) -> float:
        """The share of the best naive rule's squared error that the model removes."""
        best = min(score.mse for score in self.naive.values())
        return 1 - self.score.mse / best if best else 0.0

    @property
    def conclusion(self) -> Verdict:
        detail = (
            f"The 90 % band held {100 * self.coverage:.1f} % of the samples tested. Scored the "
            f"paper's way, both sides denoised, the z-scored MSE is {self.paper_score.mse:.4g}."
        )
        if self.skill < _USEFUL_SKILL:
            return Verdict("Little or no better than a naive rule", "caution", detail, _NOT_CHECKED)
        headline = f"{100 * self.skill:.0f} % less squared error than the best naive rule"
        return Verdict(headline, "good", detail, _NOT_CHECKED)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def tables(self) -> list[ResultTable]:
        """The method's errors, then the naive rules'."""
        frame = pd.DataFrame(
            {
                "Forecast": name,
                "MSE": score.mse,
                "RMSE": score.rmse,
                "MAE": score.mae,
                join_header("RMSE", self.unit or "signal's unit"): score.rmse * self.deviation,
                join_header("MAE", self.unit or "signal's unit"): score.mae * self.deviation,
            }
            for name, score in {self.title: self.score, **self.naive}.items()
        )
        caption = f"Errors from {self.origins:,} origins, z-scored where no unit is shown"
        return [ResultTable(caption, frame)]


def evaluate(signals: Signals, forecasts: Forecasts) -> BacktestScores:
    samples, origins, deviation = signals.channel.samples, forecasts.origins, signals.deviation
    horizon = forecasts.values.shape[1]
    measured = after(samples, origins, horizon)
    naive = naive_forecasts(samples, origins, horizon)
    return BacktestScores(
        score=Score.of(measured, forecasts.values, deviation),
        paper_score=_paper_score(samples, forecasts, deviation),
        naive={name: Score.of(measured, values, deviation) for name, values in naive.items()},
        mse_by_step=(((forecasts.values - measured) / deviation) ** 2).mean(0).tolist(),
        coverage=coverage(measured, forecasts.low, forecasts.high),
        deviation=deviation,
        unit=signals.channel.unit,
        origins=len(origins),
        title=forecasts.title,
    )


def _paper_score(samples: np.ndarray, forecasts: Forecasts, deviation: float) -> Score:
    """The paper forecasts the denoised signal, so the forecasts pass the same denoising here."""
    origins, horizon = forecasts.origins, forecasts.values.shape[1]
    padded = np.pad(samples, (0, max(0, _LEAD - len(samples))))
    threshold = universal_threshold(padded)
    denoised = denoise(padded, threshold=threshold)
    led = np.hstack([before(samples, origins, _LEAD), forecasts.values])
    values = denoise(led, threshold=threshold)[:, _LEAD:]
    return Score.of(after(denoised, origins, horizon), values, float(denoised.std()) or deviation)
