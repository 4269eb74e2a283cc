"""A network behind the paper's pipeline: how it trains, forecasts and is stored."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from shaftwright.errors import InputError, validated
from shaftwright.forecasting.forecaster import Arrays, Course
from shaftwright.forecasting.networks.architectures import ARCHITECTURES, Shape
from shaftwright.forecasting.networks.attention import MixtureOfSparseAttention
from shaftwright.forecasting.networks.pipeline import FittedPipeline
from shaftwright.forecasting.networks.settings import Design, Pipeline, Schedule
from shaftwright.forecasting.windows import after, batches, spread_origins
from shaftwright.learning import training
from shaftwright.progress import Progress, silent

_VALIDATION_WINDOWS = 256
_BATCH = 64


@dataclass(frozen=True)
class NetworkForecaster:
    architecture: str
    pipeline: FittedPipeline
    design: Design
    horizon: int
    network: nn.Module

    @classmethod
    def untrained(
        cls, architecture: str, pipeline: FittedPipeline, design: Design, horizon: int, seed: int
    ) -> "NetworkForecaster":
        shape = Shape(pipeline.pipeline.window, len(pipeline.mean), horizon)
        with training.seeded(seed):
            network = ARCHITECTURES[architecture](shape, design)
        return cls(architecture, pipeline, design, horizon, network.to(training.device()))

    def forecast(self, signals: np.ndarray, origins: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            forecasts = [
                self.network(self.inputs(signals[0], one)) for one in batches(origins, _BATCH)
            ]
        return torch.cat(forecasts).cpu().numpy().astype(float)

    def inputs(self, signal: np.ndarray, origins: np.ndarray) -> Tensor:
        return _tensor(self.pipeline.inputs(signal, origins))

    def routed_tokens(self, signal: np.ndarray, origin: int) -> np.ndarray:
        """The first layer's router scores as (sparse head, token), zero where not chosen."""
        mixtures = (m for m in self.network.modules() if isinstance(m, MixtureOfSparseAttention))
        mixture = next(mixtures)
        seen: list[Tensor] = []
        with torch.no_grad():
            with mixture.register_forward_pre_hook(lambda _, tokens: seen.extend(tokens)):
                self.network(self.inputs(signal, np.array([origin])))
            scores, positions = mixture.choose(seen[0])
        chosen = scores.new_zeros(*scores.shape[:2], seen[0].shape[1])
        return chosen.scatter(2, positions, scores)[0].cpu().numpy()

    @property
    def parameters(self) -> int:
        return training.parameter_count(self.network)

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        settings = {
            "pipeline": self.pipeline.pipeline.model_dump(),
            "design": self.design.model_dump(),
            "threshold": self.pipeline.threshold,
        }
        scales = {"feature_mean": self.pipeline.mean, "feature_deviation": self.pipeline.deviation}
        return settings, scales | training.weights_of(self.network, "network.")


def restore(
    architecture: str, horizon: int, settings: dict[str, Any], arrays: Arrays
) -> NetworkForecaster:
    pipeline = FittedPipeline(
        validated(Pipeline, settings["pipeline"], "The model's pipeline"),
        settings["threshold"],
        arrays["feature_mean"],
        arrays["feature_deviation"],
    )
    design = validated(Design, settings["design"], "The model's design")
    forecaster = NetworkForecaster.untrained(architecture, pipeline, design, horizon, seed=0)
    training.load_weights(forecaster.network, arrays, "network.")
    return forecaster


def train(
    course: Course,
    architecture: str,
    pipeline: Pipeline,
    design: Design,
    schedule: Schedule,
    progress: Progress = silent,
) -> tuple[NetworkForecaster, training.TrainingHistory]:
    """Train against the raw signal, and keep the epoch that validates best."""
    signal, horizon = course.signal, course.horizon
    count = course.split - pipeline.window - horizon + 1
    if count < 1:
        raise InputError(
            f"The training part's {course.split:,} samples do not hold a window of "
            f"{pipeline.window:,} and a horizon of {horizon:,}. Shorten the window."
        )
    fitted = FittedPipeline.fit(pipeline, signal[: course.split])
    forecaster = NetworkForecaster.untrained(architecture, fitted, design, horizon, course.seed)
    network = forecaster.network
    held_out = spread_origins(course.split, len(signal), horizon, _VALIDATION_WINDOWS)
    held_inputs = forecaster.inputs(signal, held_out).split(_BATCH)
    held_targets = _tensor(after(signal, held_out, horizon))

    def batch_loss(batch: Tensor) -> Tensor:
        origins = batch.numpy() + pipeline.window
        forecasts = network(forecaster.inputs(signal, origins))
        return functional.mse_loss(forecasts, _tensor(after(signal, origins, horizon)))

    def validation_loss() -> Tensor:
        return functional.mse_loss(torch.cat([network(part) for part in held_inputs]), held_targets)

    recipe = training.Recipe(
        schedule.epochs,
        design.batch_size,
        design.learning_rate,
        weight_decay=0.05,
        schedule="cosine",
        clip_norm=1.0,
        steps_per_epoch=schedule.steps,
        seconds=schedule.seconds,
    )
    history = training.fit(
        network, batch_loss, count, validation_loss, recipe, seed=course.seed, progress=progress
    )
    return forecaster, history


def _tensor(array: np.ndarray) -> Tensor:
    return torch.as_tensor(array, dtype=torch.float32, device=training.device())
