"""The trained `auto` model: pressures settle the raft, and the gauges correct the loads."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from shaftwright.learning.arrays import StoredAs
from shaftwright.loads.auto.covariance import ErrorModel, FitUncertainty
from shaftwright.loads.auto.suspension import Suspension
from shaftwright.loads.campaign import Campaign, Trials
from shaftwright.loads.predictions import ExpectedStrain, LoadEstimate


@dataclass(frozen=True, eq=False)
class ScaledRows:
    """Scaled rows: changes of pressure, then loads and strains side by side, NaN if not read."""

    change: np.ndarray
    outputs: np.ndarray
    load_count: int

    def __len__(self) -> int:
        return len(self.change)

    def __getitem__(self, rows: np.ndarray) -> ScaledRows:
        return ScaledRows(self.change[rows], self.outputs[rows], self.load_count)

    def blocks(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Rows and columns with no gaps: the loads, then each set of gauges read together."""
        read = np.isfinite(self.outputs)
        sets: dict[bytes, list[int]] = {}
        for column in range(self.load_count, read.shape[1]):
            sets.setdefault(read[:, column].tobytes(), []).append(column)
        columns = [list(range(self.load_count)), *sets.values()]
        return [(np.flatnonzero(read[:, each[0]]), np.array(each)) for each in columns]


@dataclass(frozen=True, eq=False)
class LinearResponse:
    weights: np.ndarray
    """A row for each of `features`, a column for each output."""
    noise: np.ndarray
    posteriors: np.ndarray
    """The covariance of the weights for unit noise, for each block of outputs."""
    block: np.ndarray

    def leverage(self, features: np.ndarray) -> np.ndarray:
        """The variance of each fitted output, as a multiple of its noise."""
        each = [np.einsum("nf,nf->n", features @ matrix, features) for matrix in self.posteriors]
        return np.maximum(np.column_stack(each), 0)[:, self.block]


def features_of(
    change: np.ndarray, net_forces: np.ndarray, stop_forces: np.ndarray, patterns: np.ndarray
) -> np.ndarray:
    """A constant and the net forces, then terms for what the mechanics leave out."""
    scores = change @ patterns
    first, second = np.triu_indices(patterns.shape[1])
    products = scores[:, first] * scores[:, second]
    return np.hstack([np.ones((len(change), 1)), net_forces, stop_forces, change**2, products])


@dataclass(frozen=True, eq=False)
class Scales:
    """Sensors of one kind share a scale, so that a quiet gauge's noise is not blown up."""

    reference_mpa: np.ndarray
    pressure_mpa: float
    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, campaign: Campaign, trials: Trials) -> Scales:
        reference = campaign.reference_mpa
        swing = float(np.sqrt(np.mean((campaign.pressures_mpa - reference) ** 2)))
        kg = campaign.rig.kg_per_unit
        outputs = np.hstack([trials.loads, trials.strains_ue])
        spread = np.nanstd(outputs, axis=0)
        loads, gauges = np.split(spread, [len(kg)])
        return cls(
            reference,
            max(float(np.abs(reference).mean()), 3 * swing),
            np.nanmean(outputs, axis=0),
            np.append(_shared(loads * kg) / kg, _shared(gauges)),
        )

    def change(self, pressures_mpa: np.ndarray) -> np.ndarray:
        return (pressures_mpa - self.reference_mpa) / self.pressure_mpa

    def readings(self, trials: Trials) -> ScaledRows:
        outputs = (np.hstack([trials.loads, trials.strains_ue]) - self.centre) / self.spread
        return ScaledRows(self.change(trials.pressures_mpa), outputs, trials.loads.shape[1])


def _shared(spreads: np.ndarray) -> np.ndarray:
    return np.full(len(spreads), np.sqrt(np.sum(spreads**2) / max(len(spreads), 1)) or 1.0)


@dataclass(frozen=True, eq=False)
class PressureResponse:
    """The outputs from pressures alone."""

    suspension: Suspension
    patterns: np.ndarray
    response: LinearResponse

    @property
    def influence(self) -> np.ndarray:
        return self.response.weights[1 : 1 + len(self.patterns)]

    def expect(self, change: np.ndarray) -> tuple[np.ndarray, FitUncertainty, np.ndarray]:
        """The outputs, their uncertainty, and each spring's probability of being on its stop."""
        contact = self.suspension.contact(change)
        features = features_of(change, contact.net_forces, contact.stop_forces, self.patterns)
        fit = FitUncertainty(
            self.response.leverage(features) * self.response.noise,
            contact.stop_variance,
            contact.stop_forces,
            np.mean(change**2, axis=1),
        )
        return features @ self.response.weights, fit, contact.probability


@dataclass(frozen=True, eq=False)
class LoadBand:
    coverage_factors: Annotated[np.ndarray, StoredAs("reach")]
    """Half the band in standard deviations: from pressures alone, and with strain."""
    offset_allowance: np.ndarray
    change_allowance: float
    """With no measured row, what is added for the rig as built: a load, and a share of change."""
    shows_stops: bool


@dataclass(frozen=True, eq=False)
class AutoPredictor:
    scales: Scales
    mechanics: Annotated[PressureResponse, StoredAs("")]
    errors: Annotated[ErrorModel, StoredAs("scatter")]
    band: LoadBand

    def estimate(self, pressures_mpa: np.ndarray, strains_ue: np.ndarray) -> LoadEstimate:
        count, centre, spread = self.errors.load_count, self.scales.centre, self.scales.spread
        outputs, fit, on_stop = self.mechanics.expect(self.scales.change(pressures_mpa))
        residuals = (strains_ue - centre[count:]) / spread[count:] - outputs[:, count:]
        shift, variance, used = self.errors.correct(fit, residuals)
        loads = outputs[:, :count] + shift
        factor = self.band.coverage_factors[used.any(axis=1).astype(int), None]
        moved = self.band.change_allowance * (loads - self.mechanics.response.weights[0, :count])
        half_band = spread[:count] * np.sqrt(factor**2 * variance + moved**2)
        half_band = np.hypot(half_band, self.band.offset_allowance)
        stops = on_stop if self.band.shows_stops else None
        return centre[:count] + spread[:count] * loads, half_band, used, stops

    def expected_strain(self, pressures_mpa: np.ndarray) -> ExpectedStrain:
        gauges = slice(self.errors.load_count, None)
        outputs, fit, _ = self.mechanics.expect(self.scales.change(pressures_mpa))
        spread = self.scales.spread[gauges]
        return ExpectedStrain(
            self.scales.centre[gauges] + spread * outputs[:, gauges],
            self.errors.covariance(fit)[:, gauges, gauges] * np.outer(spread, spread),
        )
