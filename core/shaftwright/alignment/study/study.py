"""Every adviser on the same simulated plants."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from shaftwright.alignment.advice.advisers import METHODS, Adviser, adviser_for
from shaftwright.alignment.advice.design import Design
from shaftwright.alignment.session.plant import Gauges, Plant, random_start, wide_deviations
from shaftwright.alignment.study.trial import MOST_MOVES, MoveScores, align, learning_curve
from shaftwright.errors import InputError
from shaftwright.files.text import counted
from shaftwright.learning.parallel import parallel_map
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.as_built import PAPER_DEVIATIONS
from shaftwright.progress import Progress, part, silent
from shaftwright.results import Verdict

MAX_PLANTS = 2000
SAMPLE_COUNTS = (0, 1, 2, 4, 7, 11, 16)
CURVE_PLANTS = 6
"""How many of the plants also give a learning curve."""


class PlantOutcome(BaseModel):
    model_config = ConfigDict(frozen=True)

    method: str
    plant: int
    deviations: str
    moves: int
    accepted: bool
    truly_within: bool
    queried: bool
    called_unreachable: bool
    largest_move_mm: float


class Study(BaseModel):
    model_config = ConfigDict(frozen=True)

    line: str
    seed: int
    outcomes: tuple[PlantOutcome, ...]
    curves: dict[str, tuple[MoveScores, ...]]
    pre_training: dict[str, float] = {}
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
        return Verdict("Moves to tolerance", "neutral", " ".join(sentences), ("a real engine",))

    def curve_table(self) -> pd.DataFrame:
        rows = [(name, *astuple(point)) for name, curve in self.curves.items() for point in curve]
        return pd.DataFrame(rows, columns=["Method", "Samples", "EDS", "CS", "1/(1 + MAE)"])


@dataclass(frozen=True)
class _PlantTask:
    line: ShaftLine
    design: Design
    method: str
    adviser: Adviser
    seed: int
    plant: int
    with_curve: bool


def run_study(
    line: ShaftLine,
    plants: int = 100,
    methods: Sequence[str] = tuple(METHODS),
    seed: int = 0,
    progress: Progress = silent,
    curve_plants: int = CURVE_PLANTS,
) -> Study:
    """Every other plant has the paper's deviations, and the rest have wider, random ones.

    An adviser sees only the design table and the measurements.
    """
    if not 1 <= plants <= MAX_PLANTS or not methods:
        raise InputError(f"A study takes 1 to {MAX_PLANTS} plants, and at least one method.")
    design, methods = Gauges(line).design(), list(dict.fromkeys(methods))
    advisers = {name: adviser_for(design, name, seed, part(progress, 0, 0.1)) for name in methods}
    tasks = [
        _PlantTask(line, design, name, adviser, seed, plant, plant < curve_plants)
        for plant in range(plants)
        for name, adviser in advisers.items()
    ]
    quick = methods == ["auto"] and plants <= 200
    results = parallel_map(
        _run, tasks, progress=part(progress, 0.1, 1), workers=1 if quick else None, words="Aligned"
    )
    curves = {}
    for name in methods:
        own = [curve for outcome, curve in results if outcome.method == name and curve]
        means = np.mean([[astuple(point) for point in curve] for curve in own], 0) if own else []
        curves[name] = tuple(MoveScores(round(count), *rest) for count, *rest in means)
    tuned = advisers.get("fine-tune")
    return Study(
        line=line.name,
        seed=seed,
        outcomes=tuple(outcome for outcome, _ in results),
        curves=curves,
        pre_training=dict(tuned.errors) if tuned else {},
    )


def _run(task: _PlantTask) -> tuple[PlantOutcome, list[MoveScores]]:
    random = np.random.default_rng([task.seed, task.plant])
    start, wider = random_start(random), task.plant % 2 == 1
    deviations = wide_deviations(random) if wider else PAPER_DEVIATIONS
    plant = Plant.built(task.line, task.design, deviations, start)
    noise_seed = int(random.integers(2**32))
    trial = align(task.design, plant.exact, task.adviser, noise_seed)
    outcome = PlantOutcome(
        method=task.method,
        plant=task.plant + 1,
        deviations="wider" if wider else "paper",
        moves=trial.moves,
        accepted=trial.accepted,
        truly_within=trial.truly_within,
        queried=any(advice.queries for advice in trial.advice),
        called_unreachable=not all(advice.reachable for advice in trial.advice),
        largest_move_mm=max(np.abs(advice.move_mm).max() for advice in trial.advice),
    )
    if not task.with_curve:
        return outcome, []
    return outcome, learning_curve(
        task.design, plant.exact, task.adviser, noise_seed, SAMPLE_COUNTS
    )
