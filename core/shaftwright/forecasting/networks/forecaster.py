"""A network behind the paper's pipeline: how it trains, forecasts and is stored."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
import torch
from scipy.signal import resample
from torch import Tensor, nn
from torch.nn import functional

from shaftwright.errors import InputError
from shaftwright.forecasting.forecaster import Fitted, ForecastData, Forecaster, Routing
from shaftwright.forecasting.inputs import Signals
from shaftwright.forecasting.journal import Journal
from shaftwright.forecasting.methods import METHODS, Training
from shaftwright.forecasting.networks.architectures import ARCHITECTURES, InputShape
from shaftwright.forecasting.networks.attention import MixtureOfSparseAttention
from shaftwright.forecasting.networks.look_back import with_look_back
from shaftwright.forecasting.networks.pipeline import FittedPipeline
from shaftwright.forecasting.networks.settings import Hyperparameters, NetworkOptions, Pipeline
from shaftwright.forecasting.windows import after, batches, spread_origins
from shaftwright.learning.arrays import NOT_STORED, Arrays, StoredAs, from_arrays
from shaftwright.learning.training import Recipe, TrainingHistory, device, fit, seeded
from shaftwright.progress import Progress, part, silent

_VALIDATION_WINDOWS = 256
_BATCH = 64
_SPEEDS = 9


@dataclass(frozen=True)
class NetworkForecaster(Forecaster):
    scaling: Annotated[FittedPipeline, StoredAs("")]
    design: Annotated[Hyperparameters, NOT_STORED]
    network: nn.Module

    @classmethod
    def train(cls, data: ForecastData, journal: Journal | None, progress: Progress) -> Fitted:
        options = data.training.method_options()
        notes: dict[str, Any] = {}
        if options.tune:
            from shaftwright.forecasting.networks.tuning import tune

            options, notes["trials"] = tune(
                data, options, _trained, journal, part(progress, 0, 0.6)
            )
            progress = part(progress, 0.6, 1)
        options = with_look_back(options, data.signal[: data.split], data.horizon)
        trained, history = _trained(data, options, progress)
        if not history.best_loss < float("inf"):
            raise InputError("The network's training diverged. Lower its learning rate.")
        notes |= options.model_dump(include={"window", "patch"} - set(options.unused))
        notes |= {"steps": history.steps, "best_epoch": history.best_epoch + 1}
        return Fitted(trained, trained.forecast(data.signals, data.validation_origins), notes)

    @classmethod
    def restore(cls, training: Training, settings: dict[str, Any], arrays: Arrays) -> Self:
        pipeline, design = Pipeline(**settings["pipeline"]), Hyperparameters(**settings["design"])
        given = {"pipeline": pipeline, "design": design, "threshold": settings["threshold"]}
        return from_arrays(cls, arrays, network=_untrained(training, pipeline, design), **given)

    def forecast(self, signals: np.ndarray, origins: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            forecasts = [
                self.network(self.inputs(signals[0], one)) for one in batches(origins, _BATCH)
            ]
        return torch.cat(forecasts).cpu().numpy().astype(float)

    def inputs(self, signal: np.ndarray, origins: np.ndarray) -> Tensor:
        return _tensor(self.scaling.inputs(signal, origins))

    def routing(self, signals: Signals, origin: int) -> Routing | None:
        mixtures = (m for m in self.network.modules() if isinstance(m, MixtureOfSparseAttention))
        if (mixture := next(mixtures, None)) is None:
            return None
        seen: list[Tensor] = []
        with torch.no_grad():
            with mixture.register_forward_pre_hook(lambda _, tokens: seen.extend(tokens)):
                self.network(self.inputs(signals.scaled[0], np.array([origin])))
            scores, positions = mixture.choose(seen[0])
        chosen = scores.new_zeros(*scores.shape[:2], seen[0].shape[1]).scatter(2, positions, scores)
        window = signals.channel.samples[:origin][-self.scaling.pipeline.window :]
        return Routing(window.tolist(), self.design.patch, chosen[0].tolist())

    @property
    def parameters(self) -> int:
        return sum(parameter.numel() for parameter in self.network.parameters())

    @property
    def settings(self) -> dict[str, Any]:
        pipeline, design = self.scaling.pipeline.model_dump(), self.design.model_dump()
        return {"pipeline": pipeline, "design": design, "threshold": self.scaling.threshold}


def _untrained(training: Training, pipeline: Pipeline, design: Hyperparameters) -> nn.Module:
    shape = InputShape(pipeline.window, 1 + len(pipeline.features), training.horizon)
    with seeded(training.seed):
        return ARCHITECTURES[METHODS[training.method].architecture](shape, design).to(device())


def _trained(
    data: ForecastData, options: NetworkOptions, progress: Progress = silent
) -> tuple[NetworkForecaster, TrainingHistory]:
    """Train against the raw signal, and keep the epoch that validates best."""
    signal, horizon = data.signal, data.horizon
    pipeline, design = options.only(Pipeline), options.only(Hyperparameters)
    copies = _at_other_speeds(signal[: data.split], options.speed_wander)
    count, joined = copies.shape[1] - pipeline.window - horizon + 1, copies.ravel()
    if count < 1:
        raise InputError(
            f"The training part's {data.split:,} samples do not hold a window of "
            f"{pipeline.window:,} and a horizon of {horizon:,}. Shorten the window."
        )
    fitted = FittedPipeline.fit(pipeline, signal[: data.split])
    network = _untrained(data.training, pipeline, design)
    forecaster = NetworkForecaster(fitted, design, network)
    held_out = spread_origins(data.split, len(signal), horizon, _VALIDATION_WINDOWS)
    held_inputs = forecaster.inputs(signal, held_out).split(_BATCH)
    held_targets = _tensor(after(signal, held_out, horizon))

    def batch_loss(batch: Tensor) -> Tensor:
        starts = batch.numpy()
        origins = starts % len(copies) * copies.shape[1] + starts + pipeline.window
        forecasts = network(forecaster.inputs(joined, origins))
        return functional.mse_loss(forecasts, _tensor(after(joined, origins, horizon)))

    def validation_loss() -> Tensor:
        return functional.mse_loss(torch.cat([network(one) for one in held_inputs]), held_targets)

    recipe = Recipe(
        options.epochs,
        design.batch_size,
        design.learning_rate,
        weight_decay=0.05,
        schedule="cosine",
        clip_norm=1.0,
        steps_per_epoch=options.steps,
        seconds=options.seconds,
    )
    seed = data.training.seed
    history = fit(network, batch_loss, count, validation_loss, recipe, seed=seed, progress=progress)
    return forecaster, history


def _at_other_speeds(signal: np.ndarray, wander: float) -> np.ndarray:
    """(speed, sample): resampled copies, all cut to the shortest.

    No shaft holds its speed. A network that has met one speed only learns a fixed lag, which is
    out of phase as soon as the repeat comes a sample or two later.
    """
    lengths = np.unique(np.round(len(signal) * np.linspace(1 - wander, 1 + wander, _SPEEDS)))
    return np.stack(
        [resample(signal, int(n))[: int(lengths[0])] for n in lengths], dtype=np.float32
    )


def _tensor(array: np.ndarray) -> Tensor:
    return torch.as_tensor(array, dtype=torch.float32, device=device())
