"""Many small networks, each with its own shape, rate and rows, trained as one computation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from shaftwright.learning.ensemble import NetworkDesign, NetworkEnsemble
from shaftwright.learning.training import Recipe, TrainingHistory, device, fit

_LARGEST_BATCH = 128
_MOST_STEPS = 10

Head = Callable[[Tensor, Tensor], Tensor]
"""Turns the networks' inputs and raw outputs into predictions."""


@dataclass(frozen=True, eq=False)
class PopulationData:
    """What each member learns from. Inputs and targets are one table for all, or one for each."""

    inputs: np.ndarray
    targets: np.ndarray
    trains_on: np.ndarray
    """Members by rows: whether the member trains on the row."""
    stops_on: np.ndarray
    """Likewise, the rows that choose the member's best epoch."""


def recipe_for(rows: int, epochs: int) -> Recipe:
    batch = min(-(-rows // 2), _LARGEST_BATCH)
    return Recipe(epochs, batch, schedule="cosine", steps_per_epoch=_MOST_STEPS)


def train_population(
    designs: Sequence[NetworkDesign],
    genes: Sequence[np.ndarray],
    data: PopulationData,
    epochs: int,
    *,
    seed: int = 0,
    head: Head | None = None,
) -> tuple[NetworkEnsemble, TrainingHistory]:
    """Each member ends as AdamW would leave it if trained alone, at its own best epoch.

    A member's genes, between -1 and 1, are its initial weights and biases.
    """
    inputs, targets, trains_on, stops_on = (
        torch.tensor(array, dtype=torch.float32, device=device()) for array in vars(data).values()
    )
    inputs, targets = (each.expand(len(designs), -1, -1) for each in (inputs, targets))
    network = _Population(designs, genes, inputs.shape[2], targets.shape[2]).to(device())

    def losses(given: Tensor, wanted: Tensor, counted: Tensor) -> Tensor:
        predicted = head(given, network(given)) if head else network(given)
        squares = (predicted - wanted).square().mean(dim=2)
        return (squares * counted).sum(dim=1) / counted.sum(dim=1).clamp(min=1)

    # Each member is validated on its own few rows only, gathered once.
    longest = int(stops_on.sum(dim=1).max())
    counted, rows = stops_on.sort(dim=1, descending=True, stable=True)
    held = [each.take_along_dim(rows[:, :longest, None], dim=1) for each in (inputs, targets)]
    history = fit(
        network,
        lambda batch: losses(inputs[:, batch], targets[:, batch], trains_on[:, batch]).mean(),
        inputs.shape[1],
        lambda: losses(held[0], held[1], counted[:, :longest]),
        recipe_for(inputs.shape[1], epochs),
        seed=seed,
        optimiser=network.optimiser(),
    )
    return network.ensemble(), history


def initial_layers(
    design: NetworkDesign, genes: np.ndarray, inputs: int, outputs: int
) -> list[np.ndarray]:
    """Each layer's weights, with the biases as a last row, at PyTorch's usual scale."""
    layers, start = [], 0
    for before, after in pairwise([inputs, *design.hidden, outputs]):
        end = start + (before + 1) * after
        layers.append(genes[start:end].reshape(before + 1, after) / np.sqrt(before))
        start = end
    return layers


class _Population(nn.Module):
    """Members are padded with zeros to one shape, and a zero unit gets no gradient.

    Adam's step does not depend on the size of the gradient. So weights are stored divided by
    their member's learning rate, and one fused step of rate 1 gives each member its own.
    """

    rates: Tensor
    decays: Tensor
    carries: Tensor

    def __init__(
        self,
        designs: Sequence[NetworkDesign],
        genes: Sequence[np.ndarray],
        inputs: int,
        outputs: int,
    ) -> None:
        super().__init__()
        depth = max(len(design.hidden) for design in designs)
        width = max(max(design.hidden, default=0) for design in designs)
        shapes = list(pairwise([inputs, *[width] * depth, outputs]))
        weights = [np.zeros((len(designs), *shape), np.float32) for shape in shapes]
        biases = [np.zeros((len(designs), 1, shape[1]), np.float32) for shape in shapes]
        carries = np.ones((len(designs), depth + 1), np.float32)
        for member, (design, own) in enumerate(zip(designs, genes, strict=True)):
            places = [*range(len(design.hidden)), depth]
            layers = initial_layers(design, own, inputs, outputs)
            for place, layer in zip(places, layers, strict=True):
                before, after = layer[:-1].shape
                weights[place][member, :before, :after] = layer[:-1] / design.learning_rate
                biases[place][member, 0, :after] = layer[-1] / design.learning_rate
                carries[member, place] = design.residual
        self.weights = nn.ParameterList(map(torch.tensor, weights))
        self.biases = nn.ParameterList(map(torch.tensor, biases))
        rates = torch.tensor([design.learning_rate for design in designs])[:, None, None]
        decays = torch.tensor([design.weight_decay for design in designs])[:, None, None]
        self.register_buffer("rates", rates, persistent=False)
        self.register_buffer("decays", rates * decays, persistent=False)
        self.register_buffer("carries", torch.tensor(carries), persistent=False)
        self._carried = [place > 0 and carries[:, place].any() for place in range(depth)]

    def forward(self, signal: Tensor) -> Tensor:
        *hidden, (last_weight, last_bias) = zip(self.weights, self.biases, strict=True)
        for place, (weight, bias) in enumerate(hidden):
            raised = torch.baddbmm(bias, signal, weight).relu_() * self.rates
            if self._carried[place]:
                raised = raised.addcmul_(signal, self.carries[:, place, None, None])
            signal = raised
        return torch.baddbmm(last_bias, signal, last_weight) * self.rates

    def optimiser(self) -> torch.optim.Optimizer:
        adam = torch.optim.Adam(self.parameters(), lr=1.0, eps=1e-12, fused=True)

        def decay(*_: object) -> None:
            kept = 1 - adam.param_groups[0]["lr"] * self.decays
            for parameter in adam.param_groups[0]["params"]:
                parameter.data.mul_(kept)

        adam.register_step_pre_hook(decay)
        return adam

    def ensemble(self) -> NetworkEnsemble:
        pairs = zip(self.weights, self.biases, strict=True)
        layers = [(torch.cat(pair, dim=1) * self.rates).detach().cpu().numpy() for pair in pairs]
        return NetworkEnsemble(tuple(layers), self.carries.cpu().numpy())
