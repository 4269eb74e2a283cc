"""Several methods trained on one split, and scored on the same unseen rows."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import PlainSerializer, PlainValidator

from shaftwright.errors import InputError
from shaftwright.files.units import convert, join_header
from shaftwright.learning.methods import Options
from shaftwright.learning.parallel import parallel_map
from shaftwright.loads.campaign import Campaign, Rig, Trials, check_seed
from shaftwright.loads.holdout import FOLDS
from shaftwright.loads.method_table import METHODS
from shaftwright.loads.methods import LoadModel
from shaftwright.loads.predictions import Validation
from shaftwright.progress import Progress, silent
from shaftwright.results import ResultTable, Verdict

MOST_TEST_ROWS = 10_000
JsonArray = Annotated[
    np.ndarray,
    PlainValidator(lambda rows: np.array(rows, float)),
    PlainSerializer(np.ndarray.tolist),
]


@dataclass(frozen=True, eq=False)
class MethodRun:
    """One method's predictions of the test rows."""

    title: str
    predicted: JsonArray
    low: JsonArray
    high: JsonArray
    seconds: float | None
    networks: dict[str, dict[str, Any]]
    """For each of the paper's networks: its design, and its loss and search curves."""
    zone_shares: dict[str, list[float]]
    """How far each zone's pressures alone move each load: the root mean square over the rows."""


@dataclass(frozen=True, eq=False)
class LoadComparison:
    """`pressures_mpa` and `loads` are the test rows. A project stores these fields."""

    entries: tuple[MethodRun, ...]
    tested_on: str
    rig: Rig
    reference_mpa: JsonArray
    pressures_mpa: JsonArray
    loads: JsonArray

    @property
    def ranked(self) -> list[MethodRun]:
        return sorted(self.entries, key=lambda entry: self.validation(entry).mae_kg)

    def validation(self, entry: MethodRun) -> Validation:
        test = Trials(self.pressures_mpa, np.empty((len(self.loads), 0)), self.loads)
        return Validation(self.rig, self.tested_on, test, entry.predicted, entry.low, entry.high)

    @property
    def conclusion(self) -> Verdict:
        unit = self.rig.load_units[0]
        errors = {entry.title: f"{self.validation(entry).mae:.3g} {unit}" for entry in self.ranked}
        best, *others = errors
        rival = next((each for each in others if each.split(",")[0] != best.split(",")[0]), None)
        beside = f" The next method, {rival}, has {errors[rival]}." if rival else ""
        return Verdict(
            f"The lowest mean absolute error is {errors[best]}, from {best}",
            detail=f"Tested on {self.tested_on}.{beside}",
            not_checked=("whether other test rows or another seed give the same order",),
        )

    def tables(self) -> list[ResultTable]:
        decimals = {"In the band [%]": 0, "Training [s]": 1}
        return [
            ResultTable(f"Errors on {self.tested_on}", self.summary(), decimals),
            ResultTable("By bearing", self.errors(), decimals),
        ]

    def to_dict(self) -> dict[str, Any]:
        summary, errors = (table.frame.to_dict("records") for table in self.tables())
        return {"tested_on": self.tested_on, "methods": summary, "errors": errors}

    def summary(self) -> pd.DataFrame:
        """A row for each method, over all bearings, in the first load's unit."""
        rows = []
        for entry in self.ranked:
            checked = self.validation(entry)
            errors = checked.errors_kg / self.rig.kg_per_unit[0]
            sizes = errors.mean(), np.sqrt(np.mean(errors**2)), errors.max()
            rows.append([entry.title, *sizes, 100 * checked.coverage, entry.seconds])
        names = [join_header(name, self.rig.load_units[0]) for name in ("MAE", "RMSE", "Maximum")]
        frame = pd.DataFrame(rows, columns=["Method", *names, "In the band [%]", "Training [s]"])
        return frame.astype({"Training [s]": float})

    def errors(self) -> pd.DataFrame:
        """A row for each bearing and method."""
        tables = {entry.title: self.validation(entry).errors() for entry in self.ranked}
        table = pd.concat(tables, names=["Method", "place"]).reset_index()
        return table.sort_values("place", kind="stable").drop(columns="place")

    def worst_cases(self, entry: MethodRun, count: int = 10) -> pd.DataFrame:
        """The rows with the largest errors, and their pressures."""
        rig, errors = self.rig, self.validation(entry).errors_kg
        rows = np.argsort(-errors.max(axis=1), kind="stable")[:count]
        loads, pressures = errors[rows].argmax(axis=1), self.pressures_mpa[rows]
        cases = {
            "Test row": rows + 1,
            "Load": np.array(rig.load_headers)[loads],
            "Measured": self.loads[rows, loads],
            "Predicted": entry.predicted[rows, loads],
            "Error": (entry.predicted - self.loads)[rows, loads],
            "Most deflated": np.array(rig.springs)[(pressures - self.reference_mpa).argmin(axis=1)],
        }
        headers = [join_header(name, rig.pressure_unit) for name in rig.springs]
        shown = pd.DataFrame(convert(pressures, "MPa", rig.pressure_unit), columns=headers)
        return pd.concat([pd.DataFrame(cases), shown], axis=1)


def compare(
    campaign: Campaign,
    methods: Sequence[str],
    test: Trials | None = None,
    *,
    seed: int = 0,
    search: bool = True,
    meta_learners: Sequence[str] = ("residual",),
    progress: Progress = silent,
) -> LoadComparison:
    """Without test rows, a third of the training rows are set aside, as in the paper.

    A method that has a meta-learner runs once with each of `meta_learners`.
    """
    check_seed(seed)
    variants = [{"search": search, "meta_learner": kind} for kind in meta_learners]
    every = ((name, METHODS.checked_options(name, each)) for name in methods for each in variants)
    runs = list(dict.fromkeys(every))
    if not runs:
        raise InputError("There is nothing to compare. Choose at least one method.")
    for name in methods:
        if reason := METHODS[name].lacking(campaign):
            raise InputError(reason)
    if test is None:
        campaign, test = _set_aside(campaign, seed)
        tested_on = f"{len(test)} measured rows that were set aside"
    else:
        _refuse_unfit(campaign, test)
        tested_on = f"the {len(test):,} rows of the test table"
    progress(0.0, "Training")
    found = parallel_map(
        partial(_train_and_test, campaign, test, seed),
        runs,
        progress=progress,
        workers=None if search else 1,
        words="Methods trained",
    )
    entries = tuple(entry for each in found for entry in each)
    rows = campaign.reference_mpa, test.pressures_mpa, test.loads
    return LoadComparison(entries, tested_on, campaign.rig, *rows)


def _train_and_test(
    campaign: Campaign, test: Trials, seed: int, run: tuple[str, Options]
) -> list[MethodRun]:
    """A model of the gauges also runs from pressures alone, to stand beside the pressure models."""
    started = time.perf_counter()
    model = LoadModel.train(campaign, run[0], seed=seed, **run[1].model_dump())
    seconds = time.perf_counter() - started
    settings, row = model.card.settings, METHODS[model.method]
    kind, usual = settings.get("meta_learner"), getattr(row.options(), "meta_learner", None)
    title = row.title if kind == usual else f"{row.title}, {kind}"
    at = model.predict(test.pressures_mpa, test.strains_ue)
    networks, shares = settings.get("networks", {}), zone_shares(model, test.pressures_mpa)
    runs = [MethodRun(title, at.loads, at.low, at.high, seconds, networks, shares)]
    if model.models_gauges and np.isfinite(test.strains_ue).any():
        at = model.predict(test.pressures_mpa)
        runs.append(MethodRun(f"{title}, pressures alone", at.loads, at.low, at.high, None, {}, {}))
    return runs


def zone_shares(model: LoadModel, pressures_mpa: np.ndarray) -> dict[str, list[float]]:
    levelled = model.predict(model.reference_mpa).loads
    shares = {}
    for zone, springs in (model.layout.members if model.layout else {}).items():
        alone = np.tile(model.reference_mpa, (len(pressures_mpa), 1))
        alone[:, springs] = pressures_mpa[:, springs]
        moved = model.predict(alone).loads - levelled
        shares[zone] = np.sqrt(np.mean(moved**2, axis=0)).tolist()
    return shares


def _set_aside(campaign: Campaign, seed: int) -> tuple[Campaign, Trials]:
    table = "training" if campaign.training else "calibration"
    trials = getattr(campaign, table)
    if trials is None or len(trials) < 2 * FOLDS:
        raise InputError(
            f"A comparison needs a test table, or else {2 * FOLDS} or more training rows, of which "
            "it sets a third aside. Add either."
        )
    _, state = np.unique(trials.pressures_mpa, axis=0, return_inverse=True)
    aside = np.random.default_rng(seed).permutation(state.max() + 1)[state] % 3 == 0
    return replace(campaign, **{table: trials[~aside]}), trials[aside][:MOST_TEST_ROWS]


def _refuse_unfit(campaign: Campaign, test: Trials) -> None:
    if len(test) > MOST_TEST_ROWS:
        raise InputError(f"A test table has at most {MOST_TEST_ROWS:,} rows. Use a part of it.")
    if not (measured := campaign.measured):
        return
    seen, tested = (np.hstack([at.pressures_mpa, at.loads]) for at in (measured, test))
    known = set(map(bytes, seen))
    if count := sum(bytes(row) in known for row in tested):
        raise InputError(
            f"{count} of the test table's rows are also training or calibration rows, so the "
            "errors would look too small. Remove them, or leave the test table out."
        )
