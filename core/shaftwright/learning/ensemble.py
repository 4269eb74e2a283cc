"""Trained ReLU networks side by side, run with NumPy alone."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from shaftwright.learning.arrays import StoredAs


@dataclass(frozen=True)
class NetworkDesign:
    """One network's hyperparameters. `residual` adds a skip round each later hidden layer."""

    hidden: tuple[int, ...]
    learning_rate: float
    weight_decay: float
    residual: bool = False

    def gene_count(self, inputs: int, outputs: int) -> int:
        """How many weights and biases it has."""
        sizes = np.array([inputs, *self.hidden, outputs])
        return int((sizes[:-1] + 1) @ sizes[1:])


@dataclass(frozen=True, eq=False)
class NetworkEnsemble:
    """Members lie along the first axis of every array, padded with zeros to one shape."""

    layers: Annotated[tuple[np.ndarray, ...], StoredAs("layer{}")]
    """Weights, with the biases as a last row."""
    carries: np.ndarray
    """For each member and layer, 1 where the layer's input is added to its output."""

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """Members by rows by outputs. `inputs` is the same for all, or one table for each."""
        signal = inputs.astype(np.float32)
        for place, layer in enumerate(self.layers[:-1]):
            raised = np.maximum(signal @ layer[:, :-1] + layer[:, -1:], 0)
            signal = raised + self.carries[:, place, None, None] * signal if place else raised
        return (signal @ self.layers[-1][:, :-1] + self.layers[-1][:, -1:]).astype(float)

    def __getitem__(self, members: slice) -> NetworkEnsemble:
        return NetworkEnsemble(
            tuple(layer[members] for layer in self.layers), self.carries[members]
        )
