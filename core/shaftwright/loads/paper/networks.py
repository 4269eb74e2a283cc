"""The paper's trained models. They predict with NumPy alone."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from shaftwright.learning.arrays import NOT_STORED, StoredAs
from shaftwright.learning.ensemble import NetworkEnsemble
from shaftwright.loads.holdout import FOLDS
from shaftwright.loads.predictions import LoadEstimate


@dataclass(frozen=True, eq=False)
class Scaling:
    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, units: np.ndarray | float = 1.0) -> Scaling:
        """One spread for all columns, once `units` has brought them to one unit."""
        spread = float(np.sqrt(np.mean(np.var(values * units, axis=0)))) or 1.0
        return cls(values.mean(axis=0), np.full(values.shape[1], spread) / units)

    def scaled(self, values: np.ndarray) -> np.ndarray:
        return (values - self.centre) / self.spread

    def restored(self, values: np.ndarray) -> np.ndarray:
        return self.centre + self.spread * values


@dataclass(frozen=True, eq=False)
class Transfer:
    """For each zone, a network on simulated increments and one that corrects it."""

    springs: Annotated[np.ndarray, StoredAs("transfer.springs")]
    """Each zone's springs, padded with -1."""
    simulated: NetworkEnsemble
    correction: NetworkEnsemble

    def __call__(self, change: np.ndarray) -> np.ndarray:
        """Each zone's load increments, side by side."""
        local = zone_inputs(change, self.springs)
        drawn = by_zone(self.simulated, local)
        increments = drawn + by_zone(self.correction, np.concatenate([local, drawn], axis=2))
        return np.hstack(list(increments))


def zone_inputs(change: np.ndarray, springs: np.ndarray) -> np.ndarray:
    """Zones by rows by springs."""
    return np.pad(change, ((0, 0), (0, 1)))[:, springs].transpose(1, 0, 2)


def by_zone(networks: NetworkEnsemble, inputs: np.ndarray) -> np.ndarray:
    """The mean of each zone's networks, of which there is one a fold."""
    outputs = networks(np.repeat(inputs, FOLDS, axis=0))
    return outputs.reshape(len(inputs), FOLDS, *outputs.shape[1:]).mean(axis=1)


def final_inputs(change: np.ndarray, transfer: Transfer | None) -> np.ndarray:
    """FEFP-BP sees the pressures, FP-BP also their increments, and MSTL-BLP only the zones'."""
    if transfer is None:
        return change
    return transfer(change) if len(transfer.springs) > 1 else np.hstack([change, transfer(change)])


def meta_inputs(first: np.ndarray, second: np.ndarray, disagreement: float) -> np.ndarray:
    """Two predictions are nearly equal, so they go in as their mean and their scaled difference."""
    return np.hstack([(first + second) / 2, (second - first) / disagreement])


def meta_head(kind: str, inputs: Any, raw: Any) -> Any:
    """The scaled step from the two predictions' mean. It takes arrays and tensors alike."""
    if kind != "attention":
        return raw
    # A softmax over two learners, as the weight of the second.
    weight = 1 / (1 + math.e ** -raw.clip(-30, 30))
    return (weight - 0.5) * inputs[..., raw.shape[-1] :]


@dataclass(frozen=True, eq=False)
class StrainStack:
    """SMDF-BLP's second base learner and its meta-learner."""

    kind: Annotated[str, NOT_STORED]
    gauges: Annotated[np.ndarray, StoredAs("stack.gauges")]
    """Which of the rig's gauges it reads."""
    strains: Scaling
    strain_network: NetworkEnsemble
    meta_learner: NetworkEnsemble
    disagreement: Annotated[float, StoredAs("stack.disagreement")]
    half_band: Annotated[np.ndarray, StoredAs("stack.half_band")]

    def __call__(self, first: np.ndarray, strains_ue: np.ndarray) -> np.ndarray:
        second = self.strain_network(self.strains.scaled(strains_ue[:, self.gauges])).mean(axis=0)
        inputs = meta_inputs(first, second, self.disagreement)
        step = meta_head(self.kind, inputs, self.meta_learner(inputs)).mean(axis=0)
        return (first + second) / 2 + self.disagreement * step


@dataclass(frozen=True, eq=False)
class PaperPredictor:
    pressures: Scaling
    loads: Scaling
    transfer: Annotated[Transfer | None, StoredAs("")]
    final: NetworkEnsemble
    half_band: Annotated[np.ndarray, StoredAs("model.half_band")]
    change_allowance: Annotated[float, StoredAs("model.change_allowance")]
    stack: Annotated[StrainStack | None, StoredAs("")]

    def estimate(self, pressures_mpa: np.ndarray, strains_ue: np.ndarray) -> LoadEstimate:
        """A row that lacks one of SMDF-BLP's gauges gets MSTL-BLP's answer and band."""
        change = self.pressures.scaled(pressures_mpa)
        loads = self.final(final_inputs(change, self.transfer)).mean(axis=0)
        half_band = np.hypot(self.half_band, self.change_allowance * self.loads.spread * loads)
        used = np.zeros(strains_ue.shape, dtype=bool)
        if self.stack:
            rows = np.isfinite(strains_ue[:, self.stack.gauges]).all(axis=1)
            loads[rows] = self.stack(loads[rows], strains_ue[rows])
            half_band[rows], used[rows] = self.stack.half_band, self.stack.gauges
        return self.loads.restored(loads), half_band, used, None
