"""What every bearing-load method gives: predictions, and their errors on unseen rows."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, Protocol, runtime_checkable

import numpy as np

from shaftwright.learning.arrays import NOT_STORED, StoredAs
from shaftwright.learning.metrics import coverage, error_table
from shaftwright.loads.campaign import Rig, Trials
from shaftwright.results import ResultTable, Verdict

if TYPE_CHECKING:
    import pandas as pd

LoadEstimate = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray | None]
"""A method's loads and half bands, then `gauges_used` and `on_stop` as in `Prediction`."""
NOT_CHECKED = ("the loads against their limits", "the accuracy outside the trained range")


@dataclass(frozen=True, eq=False)
class Prediction:
    """Loads, with the band that should hold 90 % of new measurements. A row for each input row."""

    loads: np.ndarray
    low: np.ndarray
    high: np.ndarray
    outside: np.ndarray
    """For each spring, whether its pressure lies outside the trained range."""
    gauges_used: np.ndarray
    on_stop: np.ndarray | None
    """For each spring, the probability that it rests on its end stop, if the model knows stops."""

    @property
    def probably_on_stop(self) -> np.ndarray:
        return np.zeros_like(self.outside) if self.on_stop is None else self.on_stop > 0.5


@dataclass(frozen=True, eq=False)
class ExpectedStrain:
    """What the gauges should read at given pressures, and the covariance of a new reading."""

    strains_ue: np.ndarray
    covariance: np.ndarray


@dataclass(frozen=True, eq=False)
class Validation:
    """Rows that the model did not see, beside what it predicted for them."""

    rig: Annotated[Rig, NOT_STORED]
    checked_on: Annotated[str, NOT_STORED]
    """Which rows these are, in words."""
    trials: Annotated[Trials, StoredAs("")]
    predicted: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @property
    def errors_kg(self) -> np.ndarray:
        return np.abs(self.predicted - self.trials.loads) * self.rig.kg_per_unit

    @property
    def mae_kg(self) -> float:
        """The mean absolute error over all bearings."""
        return float(self.errors_kg.mean())

    @property
    def mae(self) -> float:
        """The same in the first load's unit."""
        return self.mae_kg / self.rig.kg_per_unit[0]

    @property
    def coverage(self) -> float:
        return coverage(self.trials.loads, self.low, self.high)

    def errors(self) -> pd.DataFrame:
        """A row for each bearing load."""
        measured = self.trials.loads
        names = {"mae": "MAE", "rmse": "RMSE", "mre_percent": "MRE [%]", "maximum": "Maximum"}
        table = error_table(measured, self.predicted, self.rig.loads)[list(names)]
        table = table.rename(columns=names).reset_index(names="Load")
        table.insert(1, "Unit", self.rig.load_units)
        held = map(coverage, measured.T, self.low.T, self.high.T)
        table["In the band [%]"] = [100 * share for share in held]
        return table

    @property
    def conclusion(self) -> Verdict:
        return Verdict(
            f"The mean absolute error is {self.mae:.3g} {self.rig.load_units[0]}",
            detail=f"The 90 % band held {100 * self.coverage:.0f} % of the loads, on "
            f"{self.checked_on}.",
            not_checked=NOT_CHECKED,
        )

    def tables(self) -> list[ResultTable]:
        return [ResultTable(f"Errors on {self.checked_on}", self.errors(), {"In the band [%]": 0})]

    def to_dict(self) -> dict[str, Any]:
        figures = {"rows": len(self.trials), "mae_kg": self.mae_kg, "coverage": self.coverage}
        return figures | {"errors": self.errors().to_dict("records")}


class LoadPredictor(Protocol):
    """What each method's trained part can do."""

    def estimate(self, pressures_mpa: np.ndarray, strains_ue: np.ndarray) -> LoadEstimate: ...


@runtime_checkable
class StrainPredictor(Protocol):
    def expected_strain(self, pressures_mpa: np.ndarray) -> ExpectedStrain: ...


@dataclass(frozen=True, eq=False)
class FittedMethod:
    """What each method's training gives."""

    predictor: LoadPredictor
    validation: Validation
    validation_alone: Validation | None = None
    """The same rows from pressures alone, where the first validation used strain."""
    settings: dict[str, Any] = field(default_factory=dict)
    """For the card."""
