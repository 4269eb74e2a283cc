"""A model tried on the end of a recording, with all that a page shows of it, as plain data."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from shaftwright.forecasting.evaluation import (
    BacktestScores,
    Forecasts,
    Score,
    evaluate,
    held_out_start,
)
from shaftwright.forecasting.forecaster import Routing
from shaftwright.forecasting.inputs import Signals
from shaftwright.forecasting.model import STEP, ForecastModel
from shaftwright.progress import Progress, part, silent
from shaftwright.results import ResultTable, Verdict

_WINDOWS_KEPT = 12
_ROLLING_STEPS = 16


@dataclass(frozen=True)
class Window:
    """One forecast, in the signal's unit. `measured` begins `lead` samples before the origin."""

    origin: int
    lead: int
    measured: list[float]
    forecast: list[float]
    low: list[float] = field(default_factory=list)
    high: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class ForecastTest:
    title: str
    channel: str
    rate_hz: float
    horizon: int
    parameters: int
    evaluation: BacktestScores
    coming: Window
    """The forecast beyond the recording's end."""
    windows: list[Window]
    """Backtest forecasts, spread over the test part."""
    rolling: Window | None
    rolling_score: Score | None
    routing: Routing | None

    @property
    def conclusion(self) -> Verdict:
        scores, width = self.evaluation, np.subtract(self.coming.high, self.coming.low).mean() / 2
        ahead = f"{self.horizon:,} samples ({1000 * self.horizon / self.rate_hz:,.4g} ms)"
        tested = scores.conclusion
        detail = f"{tested.headline}, on the recording's end, which the model had not learnt."
        headline = f"The next {ahead} are forecast to ±{width:.3g} {scores.unit}".rstrip()
        return replace(tested, headline=headline, detail=f"{detail} {tested.detail}")

    def tables(self) -> list[ResultTable]:
        return replace(self.evaluation, title=self.title).tables()

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def try_out(
    model: ForecastModel, signals: Signals, step: int | None = None, progress: Progress = silent
) -> ForecastTest:
    samples, horizon = signals.channel.samples, model.horizon
    start = held_out_start(len(samples), horizon)
    step = step or max(STEP, horizon // 4)
    backtest = model.backtest(signals, start, step, part(progress, 0, 0.8))
    rows = np.unique(np.linspace(0, len(backtest.origins) - 1, _WINDOWS_KEPT).astype(int))
    rolling = rolling_score = None
    if len(signals.scaled) == 1:
        stride = min(step, horizon)
        fed = model.rolling(signals, start, stride, _ROLLING_STEPS * stride, part(progress, 0.8, 1))
        measured = samples[start : start + len(fed)]
        rolling = Window(origin=start, lead=0, measured=_short(measured), forecast=_short(fed))
        rolling_score = Score.of(measured, fed, signals.deviation)
    return ForecastTest(
        title=model.training.title,
        channel=signals.channel.name,
        rate_hz=signals.channel.rate_hz,
        horizon=horizon,
        parameters=model.card.settings["parameters"],
        evaluation=evaluate(signals, backtest),
        coming=_window(samples, model.predict(signals), 0),
        windows=[_window(samples, backtest, row) for row in rows],
        rolling=rolling,
        rolling_score=rolling_score,
        routing=model.forecaster.routing(signals, start),
    )


def _window(samples: np.ndarray, forecasts: Forecasts, row: int) -> Window:
    origin, horizon = int(forecasts.origins[row]), forecasts.values.shape[1]
    lead = min(origin, max(horizon, 64))
    return Window(
        origin=origin,
        lead=lead,
        measured=_short(samples[origin - lead : origin + horizon]),
        forecast=_short(forecasts.values[row]),
        low=_short(forecasts.low[row]),
        high=_short(forecasts.high[row]),
    )


def _short(values: np.ndarray) -> list[float]:
    return [float(f"{value:.9g}") for value in values]
