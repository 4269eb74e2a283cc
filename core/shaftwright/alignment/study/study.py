"""Every adviser on the same simulated plants."""

from collections.abc import Sequence
from dataclasses import astuple
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from shaftwright.alignment.advice.advisers import METHODS, Adviser, adviser_for
from shaftwright.alignment.advice.design import Design, FrozenModel
from shaftwright.alignment.session.plant import (
    Exact,
    Gauges,
    built_plant,
    random_start,
    wide_deviations,
)
from shaftwright.alignment.study.trial import MOST_MOVES, MoveScores, align, learning_curve
from shaftwright.errors import InputError
from shaftwright.files.text import counted
from shaftwright.learning.parallel import parallel_map
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.as_built import PAPER_DEVIATIONS
from shaftwright.progress import Progress, part, silent
from shaftwright.results import ResultTable, Verdict

MAX_PLANTS = 2000
SAMPLE_COUNTS = (0, 1, 2, 4, 7, 11, 16)
CURVE_PLANTS = 6
"""How many of the plants also give a learning curve."""


class PlantOutcome(FrozenModel):
    method: str
    plant: int
    deviations: str
    moves: int
    accepted: bool
    truly_within: bool
    queried: bool
    called_unreachable: bool
    largest_move_mm: float


class Study(FrozenModel):
    line: str
    seed: int
    outcomes: tuple[PlantOutcome, ...]
    curves: dict[str, tuple[MoveScores, ...]]
    pre_training: dict[str, float] = Field(default_factory=dict)
    """The pre-trained network's errors on its test pairs."""
    exact_curves: dict[str, tuple[MoveScores, ...]] = Field(default_factory=dict)
    """Under the paper's conditions: its deviations, and readings without scatter."""

    def summary(self) -> pd.DataFrame:
        """A row for each method. The mean and the most moves are of the accepted plants only.

        The median is of all plants, so there is none if half of them were never accepted.
        """
        plants = pd.DataFrame([dict(outcome) for outcome in self.outcomes])
        plants["moves"] = plants["moves"].where(plants["accepted"])
        plants["needed"] = plants["moves"].fillna(np.inf)
        each = plants.groupby("method", sort=False)
        columns = {
            "Plants": each.size(),
            "Never accepted": each.size() - each["accepted"].sum(),
            "Median moves": each["needed"].median().replace(np.inf, np.nan),
            "Mean moves": each["moves"].mean(),
            "Most moves": each["moves"].max(),
            "Accepted [%]": 100 * each["accepted"].mean(),
            "Truly in tolerance [%]": 100 * each["truly_within"].mean(),
            "Queried [%]": 100 * each["queried"].mean(),
            "Called unreachable [%]": 100 * each["called_unreachable"].mean(),
            "Largest move [mm]": each["largest_move_mm"].max(),
        }
        return pd.DataFrame(columns).rename_axis("Method").reset_index()

    @property
    def conclusion(self) -> Verdict:
        sentences = []
        for method, plants, never, median, _, most, *_ in self.summary().itertuples(index=False):
            moves = f", in {most:.0f} move{'s' * (most != 1)} at most" * (never < plants)
            moves += f" (median {median:g})" * (not np.isnan(median))
            sentences.append(
                f"{method} aligned {plants - never} of {counted(plants, 'plant')}{moves}."
            )
            if never:
                share = (
                    f"{never} ({100 * never / plants:.0f}\u00a0%) {'was' if never == 1 else 'were'}"
                )
                sentences.append(f"{share} never accepted in {MOST_MOVES} moves.")
        return Verdict("On simulated plants", "neutral", " ".join(sentences), ("a real engine",))

    def tables(self) -> list[ResultTable]:
        summary = self.summary()
        decimals = dict.fromkeys(summary.columns[5:10], 0) | {"Median moves": 1, "Mean moves": 2}
        exact = ResultTable(
            "The same without scatter, as in the paper", self.curve_table(exact=True)
        )
        return [
            ResultTable("Moves to tolerance, on synthetic plants", summary, decimals),
            ResultTable("Predicted moves against true ones", self.curve_table()),
            *[exact] * bool(self.exact_curves),
        ]

    def to_dict(self) -> dict[str, Any]:
        return {"summary": self.summary().to_dict("records"), **self.model_dump(mode="json")}

    def curve_table(self, exact: bool = False) -> pd.DataFrame:
        curves = self.exact_curves if exact else self.curves
        rows = [(name, *astuple(point)) for name, curve in curves.items() for point in curve]
        return pd.DataFrame(rows, columns=["Method", "Samples", "EDS", "CS", "1/(1 + MAE)"])


def check_study(plants: int, methods: Sequence[str], seed: int) -> None:
    if not 1 <= plants <= MAX_PLANTS or not methods:
        raise InputError(f"A study takes 1 to {MAX_PLANTS} plants, and at least one method.")
    if not 0 <= seed < 2**32:
        raise InputError(f"The seed is {seed}. Enter one from 0 to {2**32 - 1}.")


def run_study(
    line: ShaftLine,
    plants: int = 100,
    methods: Sequence[str] | None = None,
    seed: int = 0,
    progress: Progress = silent,
    curve_plants: int = CURVE_PLANTS,
) -> Study:
    """Every other plant has the paper's deviations, and the rest have wider, random ones.

    An adviser sees only the design table and the measurements. `methods` are by default all that
    are installed.
    """
    if methods is None:
        methods = [name for name, method in METHODS.items() if not method.unavailable]
    check_study(plants, methods, seed)
    design, methods = Gauges(line).design(), list(dict.fromkeys(methods))
    advisers = {name: adviser_for(design, name, seed, part(progress, 0, 0.1)) for name in methods}
    tasks = [(plant, adviser) for plant in range(plants) for adviser in advisers.values()]
    workers = 1 if methods == ["auto"] and plants <= 200 else None
    in_parallel = partial(parallel_map, workers=workers)
    run = partial(_run, line, design, seed)
    outcomes = in_parallel(run, tasks, progress=part(progress, 0.1, 0.7), words="Aligned")
    first = tasks[: curve_plants * len(methods)]
    curve = partial(_curves, line, design, seed)
    scores = in_parallel(curve, first, progress=part(progress, 0.7, 1), words="Learning curves")
    curves, exact_curves = (
        {name: _mean(each[place :: len(methods)]) for place, name in enumerate(methods)}
        for each in ([pair[0] for pair in scores], [pair[1] for pair in scores])
    )
    return Study(
        line=line.name,
        seed=seed,
        outcomes=tuple(outcomes),
        curves=curves,
        exact_curves=exact_curves,
        pre_training=getattr(advisers.get("fine-tune"), "errors", {}),
    )


def _plant(
    line: ShaftLine, design: Design, seed: int, index: int, wider: bool
) -> tuple[Exact, int]:
    """A study's plant, and the seed of its scatter."""
    random = np.random.default_rng([seed, index])
    start = random_start(random)
    deviations = wide_deviations(random) if wider else PAPER_DEVIATIONS
    return built_plant(line, design, deviations, start), int(random.integers(2**32))


def _run(line: ShaftLine, design: Design, seed: int, task: tuple[int, Adviser]) -> PlantOutcome:
    index, adviser = task
    wider = index % 2 == 1
    plant, noise_seed = _plant(line, design, seed, index, wider)
    trial = align(design, plant, adviser, noise_seed)
    return PlantOutcome(
        method=adviser.method,
        plant=index + 1,
        deviations="wider" if wider else "paper",
        moves=trial.moves,
        accepted=trial.accepted,
        truly_within=trial.truly_within,
        queried=any(advice.queries for advice in trial.advice),
        called_unreachable=not all(advice.reachable for advice in trial.advice),
        largest_move_mm=max(np.abs(advice.move_mm).max() for advice in trial.advice),
    )


def _curves(
    line: ShaftLine, design: Design, seed: int, task: tuple[int, Adviser]
) -> tuple[list[MoveScores], list[MoveScores]]:
    """One plant's learning curve, and that under the paper's conditions from the same start."""
    index, adviser = task

    def curve(wider: bool, scatter: bool) -> list[MoveScores]:
        plant, noise_seed = _plant(line, design, seed, index, wider)
        return learning_curve(design, plant, adviser, noise_seed, SAMPLE_COUNTS, scatter)

    return curve(wider=index % 2 == 1, scatter=True), curve(wider=False, scatter=False)


def _mean(curves: list[list[MoveScores]]) -> tuple[MoveScores, ...]:
    means = np.mean([[astuple(point) for point in curve] for curve in curves], 0) if curves else []
    return tuple(MoveScores(round(count), *rest) for count, *rest in means)
