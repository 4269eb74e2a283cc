"""The paper's network: from the readings before and after a move to the move itself."""

import copy
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Self, cast

import numpy as np
import torch
from torch import Tensor, nn

from shaftwright.alignment.advice import sampling
from shaftwright.alignment.advice.design import HEIGHTS, Design
from shaftwright.alignment.advice.moves import MoveConstraints
from shaftwright.alignment.advice.posterior import Posterior
from shaftwright.errors import InputError
from shaftwright.files.text import listed
from shaftwright.learning.arrays import Arrays, StoredAs, from_arrays
from shaftwright.learning.metrics import errors_of
from shaftwright.learning.model_file import ModelCard
from shaftwright.learning.trained_model import TrainedModel
from shaftwright.learning.training import Recipe, device, fit, seeded
from shaftwright.progress import Progress, silent

PRE_TRAINING = Recipe(epochs=500, batch_size=200, learning_rate=5e-3, schedule="cosine")
FROM_SCRATCH = Recipe(epochs=500, batch_size=1000, learning_rate=1e-2, schedule="cosine")

_WIDTH = 64
_WEIGHT_CHANGE_MM = 0.35
"""The prior standard deviation of a last-layer weight's change, in millimetres of move."""
_LEAST_PENALTY = 0.03
"""Even exact readings can mislead: one beyond a lift-off would bend the whole layer."""
_FEWEST_ROWS = 200
_TRIAL_MOVE_MM = np.array([0.3, 0.1, -0.2])


@dataclass(frozen=True)
class MoveNetwork:
    """Three hidden ReLU layers between min-max scaled inputs and outputs (equation 14)."""

    layers: nn.Sequential
    low: np.ndarray
    span: np.ndarray
    longest_mm: np.ndarray
    """The longest move of each height, up or down."""

    @classmethod
    def untrained(cls, design: Design, seed: int) -> "MoveNetwork":
        heights, values = _attitudes(design, seed)
        span = np.ptp(values, axis=0)
        return cls(
            _layers(len(span), seed),
            np.tile(values.min(axis=0), 2),
            np.tile(np.where(span > 0, span, 1), 2),
            np.ptp(heights, axis=0),
        )

    def inputs(self, readings: np.ndarray) -> Tensor:
        return _tensor((readings - self.low) / self.span)

    def outputs(self, moves_mm: np.ndarray) -> Tensor:
        return _tensor((moves_mm / self.longest_mm + 1) / 2)

    def moves_mm(self, readings: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            scaled = self.layers(self.inputs(readings)).cpu().numpy()
        return np.asarray((2 * scaled - 1) * self.longest_mm)

    def trained(self, readings: np.ndarray, moves_mm: np.ndarray) -> "MoveNetwork":
        """A copy whose every layer has learnt these pairs."""
        layers = copy.deepcopy(self.layers)
        inputs, wanted = self.inputs(readings), self.outputs(moves_mm)

        def loss(batch: Tensor) -> Tensor:
            return nn.functional.mse_loss(layers(inputs[batch]), wanted[batch])

        fit(layers, loss, len(wanted), None, FROM_SCRATCH)
        return replace(self, layers=layers)

    @torch.no_grad()
    def fine_tuned(
        self, readings: np.ndarray, moves_mm: np.ndarray, penalty: float
    ) -> "MoveNetwork":
        """A copy whose last layer minimises |errors|² + penalty·|change of its weights|².

        The layer is linear, so ridge regression gives that minimum exactly.
        """
        layers = copy.deepcopy(self.layers)
        last, hidden = cast(nn.Linear, layers[-1]), layers[:-1](self.inputs(readings))
        errors = (self.outputs(moves_mm) - last(hidden)).double()
        features = nn.functional.pad(hidden, (0, 1), value=1.0).double()
        gram = features.T @ features + penalty * torch.eye(_WIDTH + 1, device=device())
        change = torch.linalg.solve(gram, features.T @ errors)
        last.weight.add_(change[:-1].T)
        last.bias.add_(change[-1])
        return replace(self, layers=layers)

    def move_variance(self, design: Design) -> float:
        """The variance in mm² that the readings' scatter gives a height's move, at the targets."""
        targets = design.targets
        scattered = targets + np.diag(design.scatter(targets))
        exact, *changed = self.moves_mm(
            np.array([np.r_[r, targets] for r in (targets, *scattered)])
        )
        return float(np.sum((changed - exact) ** 2, axis=0).mean())


@dataclass(frozen=True, eq=False)
class PreTrainedNetwork(TrainedModel):
    job = "alignment"
    network: Annotated[MoveNetwork, StoredAs("")]

    @classmethod
    def restore(cls, card: ModelCard, arrays: Arrays) -> Self:
        return from_arrays(cls, arrays, card=card, layers=_layers(len(card.inputs), card.seed))

    def adviser(self, design: Design) -> "NetworkAdviser":
        headers = [reading.header for reading in design.readings]
        if self.card.inputs != headers:
            raise InputError(
                f"The network was trained on {listed(self.card.inputs)}, but the targets "
                f"name {listed(headers)}. Pre-train one on this design table."
            )
        change_mm = self.card.settings.get("weight_change_mm")
        return NetworkAdviser("fine-tune", self.network, self.card.validation_errors, change_mm)

    @classmethod
    def train(
        cls, design: Design, seed: int = 0, epochs: int | None = None, progress: Progress = silent
    ) -> Self:
        """Train on pairs of design attitudes. These are split 80/10/10 before they are paired."""
        network = MoveNetwork.untrained(design, seed)
        heights, values = _attitudes(design, seed)
        random = np.random.default_rng(seed)
        order = random.permutation(len(values))[: sampling.ATTITUDES]
        training, validation, test = np.split(order, [int(s * len(order)) for s in (0.8, 0.9)])

        def pairs(rows: np.ndarray, partners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return sampling.paired(heights, values, rows, partners)

        def loss(readings: np.ndarray, moves_mm: np.ndarray) -> Tensor:
            predicted = network.layers(network.inputs(readings))
            return nn.functional.mse_loss(predicted, network.outputs(moves_mm))

        def batch_loss(batch: Tensor) -> Tensor:
            return loss(*pairs(training[batch.numpy()], random.choice(training, len(batch))))

        held_out = partial(loss, *pairs(validation, np.roll(validation, 1)))
        recipe = replace(PRE_TRAINING, epochs=epochs or PRE_TRAINING.epochs)
        fit(
            network.layers,
            batch_loss,
            len(training),
            held_out,
            recipe,
            seed=seed,
            progress=progress,
        )
        readings, moves_mm = pairs(test, np.roll(test, 1))
        predicted = network.moves_mm(readings)
        in_mm = errors_of(moves_mm, predicted)
        scaled = errors_of(network.outputs(moves_mm).cpu(), network.outputs(predicted).cpu())
        card = ModelCard(
            job=cls.job,
            method="fine-tune",
            inputs=[reading.header for reading in design.readings],
            units={reading.name: reading.unit for reading in design.readings},
            training_range={
                h: (mm.min(), mm.max()) for h, mm in zip(HEIGHTS, heights.T, strict=True)
            },
            validation_errors={
                "r2": in_mm.r2,
                "mae": scaled.mae,
                "rmse": scaled.rmse,
                "mae_mm": in_mm.mae,
                "rmse_mm": in_mm.rmse,
            },
            seed=seed,
            settings={
                "epochs": recipe.epochs,
                "attitudes": len(order),
                "weight_change_mm": _WEIGHT_CHANGE_MM,
            },
        )
        return cls(card, network)


@dataclass(frozen=True)
class NetworkAdviser:
    """`fine-tune` learns the measurements in its last layer, and `from-scratch` in every layer."""

    method: str
    network: MoveNetwork
    errors: Mapping[str, float]
    """The pre-trained network's errors on its test pairs."""
    weight_change_mm: float | None = None
    """From the model's card. A card without it keeps the fixed penalty that it was stored with."""

    def move(self, posterior: Posterior, constraints: MoveConstraints) -> np.ndarray:
        heights, values = posterior.completed()
        if len(heights) == 1 and self.method == "from-scratch":
            return constraints.shortened(_TRIAL_MOVE_MM)
        wanted = self.moves_between(posterior, values[-1:], posterior.design.targets[None])
        return constraints.shortened(wanted[0])

    def moves_between(
        self, posterior: Posterior, before: np.ndarray, after: np.ndarray
    ) -> np.ndarray:
        heights, values = posterior.completed()
        readings, moves_mm = sampling.augmented(heights, values)
        network = self.network
        if len(readings) and self.method == "from-scratch":
            network = network.trained(readings, moves_mm)
        elif len(readings) and self.method == "fine-tune":
            penalty = self._penalty(posterior.design, len(heights))
            network = network.fine_tuned(readings, moves_mm, penalty)
        return network.moves_mm(np.c_[before, after])

    def _penalty(self, design: Design, measurements: int) -> float:
        """The noise's variance over the prior's, so that exact readings count for most."""
        if self.weight_change_mm is None:
            return 0.3 * math.sqrt(measurements * (measurements - 1))
        ratio = self.network.move_variance(design) / self.weight_change_mm**2
        # Pairing repeats each measurement in proportion to their number, and adds no evidence.
        return measurements * (_LEAST_PENALTY + ratio)


def fine_tune(design: Design, seed: int, progress: Progress) -> NetworkAdviser:
    return PreTrainedNetwork.train(design, seed, progress=progress).adviser(design)


def untuned(design: Design, seed: int, progress: Progress) -> NetworkAdviser:
    return replace(fine_tune(design, seed, progress), method="untuned")


def from_scratch(design: Design, seed: int, progress: Progress) -> NetworkAdviser:
    return NetworkAdviser("from-scratch", MoveNetwork.untrained(design, seed), {})


def _layers(readings: int, seed: int) -> nn.Sequential:
    with seeded(seed):
        layers = nn.Sequential()
        for inputs in (2 * readings, _WIDTH, _WIDTH):
            layers.extend([nn.Linear(inputs, _WIDTH), nn.ReLU()])
        return layers.append(nn.Linear(_WIDTH, len(HEIGHTS))).to(device())


def _attitudes(design: Design, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The table itself or, where it is too small to train on, samples of its fitted surface."""
    if len(design.values) >= _FEWEST_ROWS:
        return design.heights_mm, design.values
    heights = design.centre_mm + sampling.latin_hypercube(sampling.ATTITUDES, seed, design.reach_mm)
    return heights, design.seated(design.surface.readings(heights))


def _tensor(array: np.ndarray) -> Tensor:
    return torch.as_tensor(array, dtype=torch.float32, device=device())
