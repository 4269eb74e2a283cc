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
from shaftwright.alignment.session.plant import Gauges, built_plant, random_start, wide_deviations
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

    def summary(self) -> pd.DataFrame:
        """A row for each method. Moves are of the accepted plants only."""
        plants = pd.DataFrame([dict(outcome) for outcome in self.outcomes])
        plants["moves"] = plants["moves"].where(plants["accepted"])
        each = plants.groupby("method", sort=False)
        columns = {
            "Plants": each.size(),
            "Never accepted": each.size() - each["accepted"].sum(),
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
        for method, plants, never, mean, most, *_ in self.summary().itertuples(index=False):
            moves = f", in {mean:.2f} moves on average and {most:.0f} at most" * (never < plants)
            sentences.append(
                f"{method} aligned {plants - never} of {counted(plants, 'plant')}{moves}."
            )
            if never:
                verb = "was" if never == 1 else "were"
                sentences.append(f"{never} {verb} never accepted in {MOST_MOVES} moves.")
        return Verdict("On simulated plants", "neutral", " ".join(sentences), ("a real engine",))

    def tables(self) -> list[ResultTable]:
        summary = self.summary()
        decimals = dict.fromkeys(summary.columns[4:9], 0) | {"Mean moves": 2}
        return [
            ResultTable("Moves to tolerance, on synthetic plants", summary, decimals),
            ResultTable("Predicted moves against true ones", self.curve_table()),
        ]

    def to_dict(self) -> dict[str, Any]:
        return {"summary": self.summary().to_dict("records"), **self.model_dump(mode="json")}

    def curve_table(self) -> pd.DataFrame:
        rows = [(name, *astuple(point)) for name, curve in self.curves.items() for point in curve]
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
    run = partial(_run, line, design, seed, curve_plants)
    quick = methods == ["auto"] and plants <= 200
    results = parallel_map(
        run, tasks, progress=part(progress, 0.1, 1), workers=1 if quick else None, words="Aligned"
    )
    curves = {}
    for name in methods:
        own = [curve for outcome, curve in results if outcome.method == name and curve]
        means = np.mean([[astuple(point) for point in curve] for curve in own], 0) if own else []
        curves[name] = tuple(MoveScores(round(count), *rest) for count, *rest in means)
    return Study(
        line=line.name,
        seed=seed,
        outcomes=tuple(outcome for outcome, _ in results),
        curves=curves,
        pre_training=getattr(advisers.get("fine-tune"), "errors", {}),
    )


def _run(
    line: ShaftLine, design: Design, seed: int, curve_plants: int, task: tuple[int, Adviser]
) -> tuple[PlantOutcome, list[MoveScores]]:
    index, adviser = task
    random = np.random.default_rng([seed, index])
    start, wider = random_start(random), index % 2 == 1
    deviations = wide_deviations(random) if wider else PAPER_DEVIATIONS
    plant = built_plant(line, design, deviations, start)
    noise_seed = int(random.integers(2**32))
    trial = align(design, plant, adviser, noise_seed)
    outcome = PlantOutcome(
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
    if index >= curve_plants:
        return outcome, []
    return outcome, learning_curve(design, plant, adviser, noise_seed, SAMPLE_COUNTS)
