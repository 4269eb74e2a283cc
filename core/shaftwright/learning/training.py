"""The training loop that every network uses."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from shaftwright.errors import InputError
from shaftwright.progress import Progress, silent

_WARM_UP = 0.03
# torch has one random state for the process, and a cluster's worker may run several threads.
_RANDOM_STATE = threading.RLock()


@dataclass(frozen=True)
class Recipe:
    """How a network is trained."""

    epochs: int
    batch_size: int
    learning_rate: float = 1e-3
    optimiser: Literal["adam", "sgd"] = "adam"
    weight_decay: float = 0.0
    schedule: Literal["constant", "cosine", "step"] = "constant"
    """`step` divides the learning rate by ten every ten epochs."""
    clip_norm: float | None = None
    steps_per_epoch: int | None = None
    """Cut an epoch short, so that a large set is validated more often."""
    seconds: float | None = None
    """A budget of compute. A run that it cuts short is not exactly repeatable."""
    patience: int | None = None
    """Stop after so many epochs without a lower validation loss."""
    averaging: float | None = None
    """Validate and keep an exponential moving average of the weights, with this decay a step."""


@dataclass(frozen=True)
class TrainingHistory:
    """Losses by epoch. For a population, the validation loss is its best member's."""

    training_loss: tuple[float, ...]
    validation_loss: tuple[float, ...]
    best_epoch: int
    best_loss: np.ndarray
    """The validation loss of the weights kept: one number, or one for each member."""
    steps: int
    converged: bool = False
    """Whether the patience ended the run, and not the epochs or the seconds."""


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Make weights and dropout repeatable, and leave the caller's random state alone."""
    with _RANDOM_STATE, torch.random.fork_rng():
        torch.manual_seed(seed)
        yield


def fit(
    network: nn.Module,
    batch_loss: Callable[[Tensor], Tensor],
    sample_count: int,
    validation_loss: Callable[[], Tensor | float] | None,
    recipe: Recipe,
    *,
    seed: int = 0,
    progress: Progress = silent,
    optimiser: torch.optim.Optimizer | None = None,
) -> TrainingHistory:
    """Train the unfrozen parameters, and leave the network at its best epoch, in eval mode.

    `batch_loss` gets the indices of a batch, on the CPU. Without `validation_loss` the last
    epoch is kept. A population returns one validation loss for each member and has the members
    along the first axis of every tensor: each member then keeps its own best epoch.
    """
    optimiser = optimiser or _optimiser(network, recipe)
    rates = [group["lr"] for group in optimiser.param_groups]
    batches = math.ceil(sample_count / recipe.batch_size)
    steps_per_epoch = min(batches, recipe.steps_per_epoch or batches)
    # The thread's own clock gives equal compute on a busy machine too.
    started = time.thread_time()
    best, average = _BestEpoch(network), _MovingAverage(network, recipe.averaging)
    training: list[float] = []
    validation: list[float] = []
    steps, done, converged = 0, 0.0, False
    with seeded(seed):
        for epoch in range(recipe.epochs):
            network.train()
            losses = []
            for batch in torch.randperm(sample_count).tensor_split(batches)[:steps_per_epoch]:
                for group, rate in zip(optimiser.param_groups, rates, strict=True):
                    group["lr"] = rate * _rate_factor(recipe, epoch, done)
                losses.append(_step(network, optimiser, batch_loss(batch), recipe))
                steps += 1
                average.update(steps)
                spent = (time.thread_time() - started) / (recipe.seconds or math.inf)
                done = min(1.0, max(steps / (recipe.epochs * steps_per_epoch), spent))
                progress(done, f"Epoch {epoch + 1}")
                if done == 1.0:
                    break
            training.append(float(torch.stack(losses).mean()))
            network.eval()
            if validation_loss is not None:
                average.swap()
                with torch.no_grad():
                    validation.append(best.offer(torch.as_tensor(validation_loss())))
                average.swap()
                converged = epoch - int(np.argmin(validation)) == recipe.patience
            if done == 1.0 or converged:
                break
    if validation_loss is None:
        average.swap()
        return TrainingHistory(tuple(training), (), len(training) - 1, np.array(np.nan), steps)
    curves = tuple(training), tuple(validation)
    return TrainingHistory(*curves, int(np.argmin(validation)), best.restore(), steps, converged)


def _optimiser(network: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    free = [parameter for parameter in network.parameters() if parameter.requires_grad]
    if recipe.optimiser == "sgd":
        return torch.optim.SGD(
            free, recipe.learning_rate, momentum=0.9, weight_decay=recipe.weight_decay
        )
    return torch.optim.AdamW(
        free, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True
    )


def _rate_factor(recipe: Recipe, epoch: int, done: float) -> float:
    if recipe.schedule == "cosine":
        return min(1.0, 0.1 + done / _WARM_UP) * (1 + math.cos(math.pi * done)) / 2
    if recipe.schedule == "step":
        return 0.1 ** (epoch // 10)
    return 1.0


def _step(
    network: nn.Module, optimiser: torch.optim.Optimizer, loss: Tensor, recipe: Recipe
) -> Tensor:
    optimiser.zero_grad()
    loss.backward()
    if recipe.clip_norm:
        nn.utils.clip_grad_norm_(network.parameters(), recipe.clip_norm)
    optimiser.step()
    return loss.detach()


class _MovingAverage:
    """Polyak averaging of the weights and of batch normalisation's statistics. None is off."""

    def __init__(self, network: nn.Module, decay: float | None) -> None:
        tensors = network.state_dict().values() if decay else ()
        self._pairs = [(live, live.clone()) for live in tensors if live.is_floating_point()]
        self._decay = decay or 0.0

    def update(self, steps: int) -> None:
        # The first weights are random, so the average starts with a short memory.
        share = 1 - min(self._decay, (1 + steps) / (10 + steps))
        for live, mean in self._pairs:
            mean.lerp_(live, share)

    def swap(self) -> None:
        """Exchange the network's weights with their averages."""
        for live, mean in self._pairs:
            held = live.clone()
            live.copy_(mean)
            mean.copy_(held)


class _BestEpoch:
    """The weights with the lowest validation loss so far, member by member."""

    def __init__(self, network: nn.Module) -> None:
        self._live = network.state_dict()
        self._kept = {name: tensor.clone() for name, tensor in self._live.items()}
        self._loss = torch.tensor(math.inf)

    def offer(self, loss: Tensor) -> float:
        # A diverged run must lose to every other, and NaN compares false both ways.
        loss = loss.cpu().nan_to_num(nan=math.inf, posinf=math.inf)
        better = loss < self._loss
        if better.any():
            self._loss = torch.minimum(loss, self._loss)
            members = better if better.ndim else ...
            for name, tensor in self._live.items():
                self._kept[name][members] = tensor[members]
        return float(loss.min())

    def restore(self) -> np.ndarray:
        for name, tensor in self._live.items():
            tensor.copy_(self._kept[name])
        return self._loss.numpy()


def load_weights(network: nn.Module, arrays: Mapping[str, np.ndarray], prefix: str = "") -> None:
    """Put back the weights that `to_arrays` stored, and switch the network to eval mode."""
    try:
        network.load_state_dict(
            {name: torch.tensor(arrays[prefix + name]) for name in network.state_dict()}
        )
    except (KeyError, RuntimeError):
        raise InputError("The model's weights do not fit its card. Train it again.") from None
    network.eval()
