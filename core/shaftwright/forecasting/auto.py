"""The default forecaster: linear predictors, ridge and repeats, weighed on the validation part."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np

from shaftwright.forecasting.forecaster import Fitted, ForecastData, Forecaster
from shaftwright.forecasting.linear import LinearPredictor, autocorrelation, prediction_weights
from shaftwright.forecasting.methods import Training
from shaftwright.forecasting.repeats import Repeats
from shaftwright.forecasting.ridge import InformedPredictor, RidgeForecaster, ridges
from shaftwright.forecasting.stacking import StackWeights, fit_stack
from shaftwright.learning.arrays import Arrays, StoredAs, from_arrays
from shaftwright.progress import Progress, part, silent

_LONGEST_ORDER = 2**15
_LONGEST_SPAN = 2**14
_SHORTEST_SPAN = 2**7
_RIDGE_INPUTS = 2048

Member = LinearPredictor | RidgeForecaster | Repeats | InformedPredictor


@dataclass(frozen=True)
class Members:
    linear: dict[int, LinearPredictor]
    """By order, shortest first."""
    ridge: Annotated[RidgeForecaster, StoredAs("")]
    repeats: dict[int, Repeats]
    """By span."""
    informed: InformedPredictor | None
    """Only where there are further channels."""

    @property
    def names(self) -> list[str]:
        return [
            *(f"Linear prediction from {order:,} samples" for order in self.linear),
            f"Ridge on {self.ridge.history:,} samples of each channel",
            *(f"Repeats of the last {span:,} samples" for span in self.repeats),
            *["Linear prediction, informed by the other channels"] * bool(self.informed),
        ]

    def forecasts(
        self, signals: np.ndarray, origins: np.ndarray, progress: Progress = silent
    ) -> np.ndarray:
        """(origin, member, step). Where a member lacks history, the longest linear one is used."""
        members: list[Member] = [*self.linear.values(), self.ridge, *self.repeats.values()]
        members += [self.informed] if self.informed else []
        fallback = members[0].forecast(signals, origins)
        forecasts = [fallback]
        for member in members[1:]:
            progress(len(forecasts) / len(members), "Trying each member")
            forecast, able = fallback.copy(), origins >= member.history
            if able.any():
                forecast[able] = member.forecast(signals, origins[able])
            if isinstance(member, LinearPredictor):
                fallback = forecast
            forecasts.append(forecast)
        return np.stack(forecasts, 1)


@dataclass(frozen=True)
class AutoForecaster(Forecaster):
    members: Annotated[Members, StoredAs("")]
    stack: StackWeights

    @classmethod
    def train(cls, data: ForecastData, journal: object, progress: Progress) -> Fitted:
        """Weigh members fitted to the training part, then fit the linear ones to all samples."""
        training = data.signals[:, : data.split]
        samples, horizon = training.shape[1], data.horizon
        orders = _lengths(min(samples // 8, _LONGEST_ORDER), 4)[-6:]
        spans = _lengths(min(2 ** int(np.log2(samples / 2)), _LONGEST_SPAN), _SHORTEST_SPAN)[-3:]
        window = max(1, min(512, min(samples // 8, _RIDGE_INPUTS) // len(training)))
        progress(0.0, "Looking for repeats")
        repeats = {span: Repeats.fit(training[0], span, horizon) for span in spans}

        def members_of(signals: np.ndarray) -> Members:
            correlation = autocorrelation(signals[0], orders[-1])
            weights = {order: prediction_weights(correlation[: order + 1]) for order in orders}
            linear = {order: LinearPredictor(weights[order], horizon) for order in orders}
            longest = linear[orders[-1]]
            informed = InformedPredictor.fit(signals, longest, window) if len(signals) > 1 else None
            return Members(linear, ridges(signals, window, horizon, [1e-4])[0], repeats, informed)

        progress(0.15, "Fitting the linear predictors")
        members, targets = members_of(training), data.validation_targets
        tried = members.forecasts(data.signals, data.validation_origins, part(progress, 0.3, 0.8))
        stack, validation = fit_stack(tried, targets)
        progress(0.85, "Fitting to the whole recording")
        errors, weights = ((tried - targets[:, None]) ** 2).mean((0, 2)), _weights(stack, targets)
        notes = [
            {"member": name, "validation_mse": float(error), "weight": float(weight)}
            for name, error, weight in zip(members.names, errors, weights, strict=True)
        ]
        return Fitted(cls(members_of(data.signals), stack), validation, {"members": notes})

    @classmethod
    def restore(cls, training: Training, settings: dict[str, Any], arrays: Arrays) -> Self:
        horizon = training.horizon
        linear = {n: LinearPredictor(arrays[f"linear.{n}"], horizon) for n in settings["orders"]}
        repeats = {
            span: from_arrays(Repeats, arrays, f"repeats.{span}", span=span, horizon=horizon)
            for span in settings["spans"]
        }
        return from_arrays(cls, arrays, linear=linear, repeats=repeats, longest=linear[max(linear)])

    @property
    def settings(self) -> dict[str, Any]:
        return {"orders": list(self.members.linear), "spans": list(self.members.repeats)}

    def forecast(self, signals: np.ndarray, origins: np.ndarray) -> np.ndarray:
        return self.stack.blend(self.members.forecasts(signals, origins))


def _lengths(top: int, bottom: int) -> list[int]:
    """Lengths a factor of four apart, shortest first."""
    return [top >> shift for shift in range(30, -1, -2) if top >> shift >= bottom]


def _weights(stack: StackWeights, targets: np.ndarray) -> np.ndarray:
    """Each member's weight, averaged over the signal's energy."""
    members = stack.weights.shape[1]
    alone = (stack.blend(targets[:, None] * unit[:, None]) for unit in np.eye(members))
    return np.array([(blend * targets).sum() for blend in alone]) / ((targets**2).sum() or 1.0)
