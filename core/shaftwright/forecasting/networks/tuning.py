"""Tuning any network's design with the swarm. Fitness is the validation MSE after a few epochs."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from shaftwright.forecasting.forecaster import ForecastData
from shaftwright.forecasting.journal import Journal
from shaftwright.forecasting.methods import METHODS
from shaftwright.forecasting.networks.look_back import longest_window, with_look_back
from shaftwright.forecasting.networks.settings import (
    LONGEST_PATCH,
    PAPER_WINDOW,
    Hyperparameters,
    NetworkOptions,
    Pipeline,
)
from shaftwright.learning.swarm import SwarmTrial, minimise
from shaftwright.learning.training import TrainingHistory
from shaftwright.progress import Progress

Space = dict[str, list[float]]


def search_space(given: NetworkOptions, start: NetworkOptions, samples: int) -> Space:
    """The values that each setting may take, with `start`'s among them.

    A window or patch that the user has `given` stays as it is.
    """
    choices: Space = {
        "width": list(range(16, start.widest + 1, 16)),
        "heads": [2, 4, 8],
        "encoder_layers": [1, 2, 3],
        "decoder_layers": [1, 2],
        "learning_rate": [float(f"{rate:.2g}") for rate in np.geomspace(1e-4, 1e-2, 21)],
        "dropout": [0.0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3],
        "batch_size": [16, 32, 64],
    }
    window, patch = start.only(Pipeline).window, start.only(Hyperparameters).patch
    if given.window is None:
        longest = longest_window(samples)
        choices["window"] = [min(n, longest) for n in (max(window // 2, PAPER_WINDOW), 2 * window)]
    if given.patch is None:
        choices["patch"] = [max(patch // 2, 1), min(2 * patch, LONGEST_PATCH)]
    return {
        name: sorted({*values, getattr(start, name)})
        for name, values in choices.items()
        if name not in start.unused
    }


def design_at(position: Sequence[float], space: Space, options: NetworkOptions) -> NetworkOptions:
    chosen = options.model_dump() | {
        name: values[min(int(place * len(values)), len(values) - 1)]
        for place, (name, values) in zip(position, space.items(), strict=True)
    }
    chosen["width"] += -chosen["width"] % chosen["heads"]
    chosen["dense_heads"] = min(chosen["dense_heads"], chosen["heads"] - 1)
    return options.model_validate(chosen)


def tune(
    data: ForecastData,
    given: NetworkOptions,
    train: Callable[[ForecastData, NetworkOptions], tuple[Any, TrainingHistory]],
    journal: Journal | None,
    progress: Progress,
) -> tuple[NetworkOptions, list[dict[str, Any]]]:
    """The best design, and each trial's iteration, fitness and hyperparameters."""
    options = with_look_back(given, data.signal[: data.split], data.horizon)
    space = search_space(given, options, data.split)
    guess = [
        (values.index(getattr(options, name)) + 0.5) / len(values) for name, values in space.items()
    ]
    task = f"{METHODS[data.training.method].architecture} {data.horizon} {data.training.seed} "
    digest = hashlib.sha256(task.encode() + given.search_settings() + data.signal.tobytes())
    entry, search = journal.read() if journal else {}, digest.hexdigest()
    earlier = entry["trials"] if entry.get("search") == search else ()

    def fitness(position: list[float], seconds: float | None) -> float:
        short = {"epochs": options.trial_epochs, "steps": options.trial_steps, "seconds": seconds}
        _, history = train(data, design_at(position, space, options).model_copy(update=short))
        return float(history.best_loss)

    def keep(trials: list[SwarmTrial]) -> None:
        if journal:
            journal.write({"search": search, "trials": [asdict(trial) for trial in trials]})

    trials = minimise(
        fitness,
        guess,
        particles=options.particles,
        iterations=options.iterations,
        seconds=options.swarm_seconds,
        seed=data.training.seed,
        earlier=[SwarmTrial(**one) for one in earlier],
        keep=keep,
        progress=progress,
    )
    designs = [design_at(trial.position, space, options) for trial in trials]
    record = [
        {"iteration": trial.iteration + 1, "validation_mse": trial.fitness}
        | design.model_dump(include=set(space))
        for trial, design in zip(trials, designs, strict=True)
    ]
    return designs[int(np.argmin([trial.fitness for trial in trials]))], record
