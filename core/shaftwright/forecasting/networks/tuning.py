"""Tuning any network's design with the swarm. Fitness is the validation MSE after five epochs."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
from pydantic_core import to_json

from shaftwright.forecasting.forecaster import ForecastTrainingData
from shaftwright.forecasting.journal import Journal
from shaftwright.forecasting.methods import METHODS
from shaftwright.forecasting.networks.settings import (
    Hyperparameters,
    NetworkOptions,
    Pipeline,
    Schedule,
    SwarmSettings,
)
from shaftwright.learning.swarm import SwarmTrial, minimise
from shaftwright.progress import Progress

Loss = Callable[[Hyperparameters, Schedule], float]
"""Trains a network, and gives its validation MSE."""

_UNUSED = {"lstm": ("heads", "decoder_layers"), "itransformer": ("decoder_layers",)}


def search_space(architecture: str, options: NetworkOptions) -> dict[str, list[float]]:
    """The values that each hyperparameter may take. The given ones are always among them."""
    choices: dict[str, list[float]] = {
        "width": list(range(16, options.widest + 1, 16)),
        "heads": [2, 4, 8],
        "encoder_layers": [1, 2, 3],
        "decoder_layers": [1, 2],
        "learning_rate": [float(f"{rate:.2g}") for rate in np.geomspace(1e-4, 1e-2, 21)],
        "dropout": [0.0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3],
        "batch_size": [16, 32, 64],
    }
    return {
        name: sorted({*values, getattr(options, name)})
        for name, values in choices.items()
        if name not in _UNUSED.get(architecture, ())
    }


def design_at(
    position: Sequence[float], architecture: str, options: NetworkOptions
) -> Hyperparameters:
    space = search_space(architecture, options).items()
    chosen = options.only(Hyperparameters).model_dump() | {
        name: values[min(int(place * len(values)), len(values) - 1)]
        for place, (name, values) in zip(position, space, strict=True)
    }
    chosen["width"] += -chosen["width"] % chosen["heads"]
    chosen["dense_heads"] = min(chosen["dense_heads"], chosen["heads"] - 1)
    return Hyperparameters.model_validate(chosen)


def tune(
    data: ForecastTrainingData,
    options: NetworkOptions,
    loss: Loss,
    journal: Journal | None,
    progress: Progress,
) -> tuple[Hyperparameters, list[dict[str, Any]]]:
    """The best design, and each trial's iteration, fitness and hyperparameters."""
    architecture = METHODS[data.training.method].architecture
    space = search_space(architecture, options)
    guess = [
        (values.index(getattr(options, name)) + 0.5) / len(values) for name, values in space.items()
    ]
    search = _fingerprint(data, architecture, options)
    entry = journal.read() if journal else {}

    def keep(trials: list[SwarmTrial]) -> None:
        if journal:
            journal.write({"search": search, "trials": [asdict(trial) for trial in trials]})

    trials = minimise(
        partial(_fitness, loss, architecture, options),
        guess,
        particles=options.particles,
        iterations=options.iterations,
        seconds=options.swarm_seconds,
        seed=data.training.seed,
        earlier=[SwarmTrial(**one) for one in entry["trials"]]
        if entry.get("search") == search
        else (),
        keep=keep,
        progress=progress,
    )
    designs = [design_at(trial.position, architecture, options) for trial in trials]
    record = [
        {"iteration": trial.iteration + 1, "validation_mse": trial.fitness}
        | design.model_dump(include=set(space))
        for trial, design in zip(trials, designs, strict=True)
    ]
    return designs[int(np.argmin([trial.fitness for trial in trials]))], record


def _fitness(
    loss: Loss,
    architecture: str,
    options: NetworkOptions,
    position: list[float],
    seconds: float | None,
) -> float:
    schedule = Schedule(epochs=options.trial_epochs, steps=options.trial_steps, seconds=seconds)
    return loss(design_at(position, architecture, options), schedule)


def _fingerprint(data: ForecastTrainingData, architecture: str, options: NetworkOptions) -> str:
    """Equal for searches with equal trials. A larger budget may carry a search on."""
    swarm = options.only(SwarmSettings).model_dump(exclude={"swarm_seconds"})
    groups = {
        "pipeline": options.only(Pipeline),
        "design": options.only(Hyperparameters),
        "tuning": swarm,
    }
    settings = to_json(groups).decode()
    search = f"{architecture} {data.horizon} {data.training.seed} {settings}"
    return hashlib.sha256(search.encode() + data.signal.tobytes()).hexdigest()
