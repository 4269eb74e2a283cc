"""The bearing-load model of any method: training it, loading it and predicting with it."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
from pydantic import TypeAdapter

from shaftwright.errors import InputError
from shaftwright.files.units import convert, join_header
from shaftwright.learning.arrays import NOT_STORED, Arrays, StoredAs, from_arrays
from shaftwright.learning.model_file import ModelCard
from shaftwright.learning.trained_model import TrainedModel
from shaftwright.loads.campaign import Campaign, Rig, Trials, ZoneLayout, check_seed
from shaftwright.loads.method_table import METHODS
from shaftwright.loads.predictions import (
    ExpectedStrain,
    FittedMethod,
    LoadPredictor,
    Prediction,
    StrainPredictor,
    Validation,
)
from shaftwright.progress import Progress, silent
from shaftwright.results import ResultTable, Verdict

if TYPE_CHECKING:
    import pandas as pd

_CHUNK_CELLS = 500_000
"""Rows are predicted in chunks whose square matrices have about this many cells."""
_RANGE_SLACK = 0.005
"""Of the usual pressure, so that sensor noise at the edge of the range raises no flag."""
_STEP_MPA = 1e-4


@dataclass(frozen=True, eq=False)
class LoadModel(TrainedModel):
    """Predicts a raft's bearing loads from its air springs' pressures, and any strains.

    Get one from `train` or `load`.

    Attributes
    ----------
    rig
        The names of the `springs`, `gauges` and `loads`, and the `load_units`.
    reference_mpa
        The levelled pressures, in the order of `rig.springs`.
    validation, validation_alone
        The held-out rows beside their predictions: with any strains, and from pressures alone.
    card, layout, predictor
        The file's description, the springs' zones, and the method's own trained part.

    Examples
    --------
    >>> trials = sw.Commissioning.of(sw.Raft.example("small")).simulated_table(40)
    >>> trials.to_csv("simulated.csv", index=False)
    >>> model = sw.LoadModel.train(sw.Campaign.read("simulated.csv"))
    >>> model.predict(model.reference_mpa).loads.shape
    (1, 2)
    """

    job = "bearing loads"
    rig: Annotated[Rig, NOT_STORED]
    layout: Annotated[ZoneLayout | None, StoredAs("")]
    reference_mpa: np.ndarray
    predictor: LoadPredictor
    validation: Validation
    validation_alone: Annotated[Validation | None, StoredAs("alone")]

    @classmethod
    def train(
        cls,
        campaign: Campaign,
        method: str = "auto",
        *,
        seed: int = 0,
        progress: Progress = silent,
        **options: Any,
    ) -> Self:
        """Train a model. Its errors and its band come from rows that were held out in turn.

        Parameters
        ----------
        campaign
            The tables to learn from.
        method
            "auto", or the paper's "fefp-bp", "fp-bp", "mstl-blp" or "smdf-blp", which need torch.
        seed
            Fixes the folds and the networks' first weights.
        progress
            Called with the share that is done and a few words.
        **options
            `search=False` uses the paper's tuned values instead of its genetic search.
            `meta_learner`, for "smdf-blp", is "residual", "linear" or "attention".

        Examples
        --------
        >>> _ = sw.Twin.build(sw.Raft.example("small")).campaign().write(".")
        >>> sw.LoadModel.train(sw.Campaign.read(training="training.csv")).validation.mae_kg < 10
        True
        """
        from threadpoolctl import threadpool_limits

        check_seed(seed)
        checked = METHODS.checked_options(method, options)
        if reason := METHODS[method].lacking(campaign):
            raise InputError(reason)
        fit = METHODS[method].implementation()
        # The matrices are so small that threads only wait for each other.
        with threadpool_limits(1, "blas"):
            fitted: FittedMethod = fit(campaign, method, checked, seed, progress)
        known = campaign.rig, campaign.layout, campaign.reference_mpa
        learnt = fitted.predictor, fitted.validation, fitted.validation_alone
        return cls(_card(campaign, method, seed, fitted), *known, *learnt)

    @classmethod
    def restore(cls, card: ModelCard, arrays: Arrays) -> Self:
        settings, kind = card.settings, resolve_name(METHODS[card.method].predictor)
        zones = tuple(settings["zones"] or ())
        return from_arrays(
            cls,
            arrays,
            card=card,
            rig=TypeAdapter(Rig).validate_python(settings["rig"]),
            checked_on=settings["checked_on"],
            layout=ZoneLayout(zones, arrays.get("positions_mm")) if zones else None,
            predictor=from_arrays(kind, arrays, "predictor", kind=settings.get("meta_learner")),
        )

    @property
    def method(self) -> str:
        return self.card.method

    @property
    def caveat(self) -> str | None:
        """What the band cannot know, where the tables leave something unmeasured."""
        return self.card.settings.get("caveat")

    @property
    def models_gauges(self) -> bool:
        """Whether it knows what each gauge should read, and so can find a faulty one."""
        return bool(self.rig.gauges) and isinstance(self.predictor, StrainPredictor)

    @property
    def conclusion(self) -> Verdict:
        checked = self.validation.conclusion
        if self.caveat:
            headline = "Not fully checked on the rig"
            return replace(checked, headline=headline, state="caution", detail=self.caveat)
        return replace(checked, state="good")

    def tables(self) -> list[ResultTable]:
        alone = self.validation_alone.tables() if self.validation_alone else []
        renamed = [replace(table, caption="The same from pressures alone") for table in alone]
        return [*self.validation.tables(), *renamed]

    def to_dict(self) -> dict[str, Any]:
        alone = self.validation_alone
        return {
            "method": self.method,
            **asdict(self.rig),
            "checked_on": self.validation.checked_on,
            "errors": self.errors().to_dict("records"),
            "errors_from_pressures_alone": alone.errors().to_dict("records") if alone else None,
        }

    @property
    def lowest_mpa(self) -> np.ndarray:
        return np.array([self.card.training_range[name][0] for name in self.rig.springs])

    @property
    def highest_mpa(self) -> np.ndarray:
        return np.array([self.card.training_range[name][1] for name in self.rig.springs])

    def errors(self) -> pd.DataFrame:
        return self.validation.errors()

    def ranges(self) -> pd.DataFrame:
        """A row for each spring, with its levelled pressure and its trained range."""
        import pandas as pd

        unit = self.rig.pressure_unit
        columns: dict[str, Any] = {"Spring": self.rig.springs}
        if self.layout:
            columns["Zone"] = self.layout.zones
        pressures = self.lowest_mpa, self.reference_mpa, self.highest_mpa
        for name, values in zip(("Lowest", "Levelled", "Highest"), pressures, strict=True):
            columns[join_header(name, unit)] = convert(values, "MPa", unit)
        return pd.DataFrame(columns)

    def predict(
        self, pressures_mpa: np.ndarray, strains_ue: np.ndarray | None = None
    ) -> Prediction:
        """A column for each spring and gauge, in the rig's order. NaN leaves a gauge out."""
        pressures = self._pressures(pressures_mpa)
        shape = (len(pressures), len(self.rig.gauges))
        strains = np.full(shape, np.nan) if strains_ue is None else np.atleast_2d(strains_ue)
        if strains.shape != shape:
            raise InputError(f"The strains need {shape[0]} rows of {shape[1]} gauges.")
        widest = max(len(self.rig.springs), len(self.rig.gauges) + len(self.rig.loads), 16)
        step = _CHUNK_CELLS // widest**2
        parts = [
            self.predictor.estimate(pressures[start : start + step], strains[start : start + step])
            for start in range(0, len(pressures), step)
        ]
        *arrays, stops = zip(*parts, strict=True)
        loads, half_band, gauges_used = map(np.concatenate, arrays)
        on_stop = None if stops[0] is None else np.concatenate(stops)
        slack = _RANGE_SLACK * np.abs(self.reference_mpa).mean()
        outside = (pressures < self.lowest_mpa - slack) | (pressures > self.highest_mpa + slack)
        low, high = loads - half_band, loads + half_band
        return Prediction(loads, low, high, outside, gauges_used, on_stop)

    def check(self, trials: Trials) -> Validation:
        """Set new measured rows beside their predictions."""
        predicted = self.predict(trials.pressures_mpa, trials.strains_ue)
        bands = predicted.loads, predicted.low, predicted.high
        return Validation(self.rig, f"{len(trials):,} rows", trials, *bands)

    def sensitivity(self, pressures_mpa: np.ndarray) -> np.ndarray:
        """The change of each load (rows) for each spring (columns), per MPa, at these pressures."""
        steps = _STEP_MPA * np.eye(len(self.rig.springs))
        above, below = (self.predict(pressures_mpa + sign * steps).loads for sign in (1, -1))
        return (above - below).T / (2 * _STEP_MPA)

    def expected_strain(self, pressures_mpa: np.ndarray) -> ExpectedStrain:
        """Only for a model that `models_gauges`."""
        assert isinstance(self.predictor, StrainPredictor)
        return self.predictor.expected_strain(self._pressures(pressures_mpa))

    def _pressures(self, pressures_mpa: np.ndarray) -> np.ndarray:
        pressures = np.atleast_2d(np.asarray(pressures_mpa, dtype=float))
        springs = len(self.rig.springs)
        if pressures.shape[1:] != (springs,) or not pressures.size:
            raise InputError(f"The pressures need at least one row of {springs} springs.")
        if not np.isfinite(pressures).all():
            raise InputError("A pressure is not a number. Give every spring's pressure.")
        return pressures


# The same two under their documented names.
train, open_model = LoadModel.train, LoadModel.load


def _card(campaign: Campaign, method: str, seed: int, fitted: FittedMethod) -> ModelCard:
    rig, pressures = campaign.rig, campaign.pressures_mpa
    if METHODS[method].tables == ("simulated",) and campaign.simulated:
        pressures = campaign.simulated.pressures_mpa
    ranges = zip(pressures.min(axis=0).tolist(), pressures.max(axis=0).tolist(), strict=True)
    units = dict.fromkeys(rig.springs, "MPa") | dict.fromkeys(rig.gauges, "µε")
    errors = fitted.validation.errors().set_index("Load").to_dict("index")
    zones = list(campaign.layout.zones) if campaign.layout else None
    settings = {"rig": asdict(rig), "zones": zones, "checked_on": fitted.validation.checked_on}
    return ModelCard(
        job=LoadModel.job,
        method=method,
        inputs=[*rig.springs, *rig.gauges],
        units=units | dict(zip(rig.loads, rig.load_units, strict=True)),
        training_range=dict(zip(rig.springs, ranges, strict=True)),
        validation_errors={str(load): row for load, row in errors.items()},
        seed=seed,
        synthetic=campaign.synthetic,
        settings=settings | fitted.settings,
    )
