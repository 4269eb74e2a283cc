"""Moves to tolerance, queries and verdicts on synthetic plants.

python -m benchmarks.accuracy.alignment [auto] [paper] [from-scratch]
"""

import itertools
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.timing import ROOT
from shaftwright.alignment.advice.advice import advise
from shaftwright.alignment.advice.advisers import Bayesian
from shaftwright.alignment.advice.design import Design, MeasurementHistory
from shaftwright.alignment.advice.network import PreTrainedNetwork
from shaftwright.alignment.advice.sampling import latin_hypercube
from shaftwright.alignment.advice.tables import read_design
from shaftwright.alignment.session.plant import (
    Exact,
    Gauges,
    as_measured,
    built_plant,
    random_start,
    wide_deviations,
)
from shaftwright.alignment.study.study import run_study
from shaftwright.alignment.study.trial import align, learning_curve
from shaftwright.mechanics.line import example_line
from tests.alignment.foreign_plant import ForeignPlant

LINE = example_line("6s60mc")
TABLES = {
    "500 Latin hypercube rows": latin_hypercube(500),
    "3 × 3 × 3 grid": np.array(list(itertools.product((-2.0, 0.0, 2.0), repeat=3))),
    "4 rows, 0.1 mm apart": np.r_[np.zeros((1, 3)), 0.1 * np.eye(3)],
}
SLIPS = {
    "Thrust load, sign": ([1], -1),
    "Intermediate load in tonnes": ([0], 1 / 9.81),
    "Thrust load in tonnes": ([1], 1 / 9.81),
    "Both loads in tonnes": ([0, 1], 1 / 9.81),
    "Deflections in 1/100 mm": ([2, 3], 100),
    "Vertical deflection, sign": ([2], -1),
    "Horizontal deflection, sign": ([3], -1),
}


def foreign_plants(heights_mm: np.ndarray) -> Iterator[tuple[Design, Exact]]:
    for ship in range(100, 110):
        drawn = ForeignPlant.ship(ship)
        design, random = drawn.design(heights_mm), np.random.default_rng(ship)
        for _ in range(10):
            built, start = drawn.as_built(random), random_start(random)
            yield design, lambda heights, built=built, start=start: built.exact(start + heights)


def other_models() -> pd.DataFrame:
    rows = []
    for name, heights in TABLES.items():
        plants = enumerate(foreign_plants(heights))
        trials = [align(design, exact, Bayesian(), seed) for seed, (design, exact) in plants]
        moves = [trial.moves for trial in trials]
        advice = [each for trial in trials for each in trial.advice]
        alarms = sum(bool(each.queries) or not each.reachable for each in advice)
        rows.append((name, len(moves), np.mean(moves), max(moves), alarms))
    return pd.DataFrame(rows, columns=["Table", "Plants", "Mean", "Most", "False alarms"])


def wide_plants(design: Design, count: int) -> Iterator[tuple[Exact, np.random.Generator]]:
    for seed in range(count):
        random = np.random.default_rng([7, seed])
        yield built_plant(LINE, design, wide_deviations(random), random_start(random)), random


def slips(design: Design) -> pd.DataFrame:
    """Only slips that change a value by more than its tolerance are counted."""
    rows = []
    for (name, (columns, factor)), measurements in itertools.product(SLIPS.items(), (1, 2)):
        caught = []
        for plant, random in wide_plants(design, 40):
            heights = np.array([[0, 0, 0], random.uniform(-0.4, 0.4, 3)])[:measurements]
            clean = as_measured(design, plant(heights), random)
            typed = clean.copy()
            typed[-1, columns] *= factor
            if np.any(np.abs(typed - clean) > design.tolerances):
                queried = {
                    q.reading for q in advise(design, MeasurementHistory(heights, typed)).queries
                }
                caught.append(any(design.readings[i].name in queried for i in columns))
        rows.append((name, measurements, sum(caught), len(caught)))
    return pd.DataFrame(rows, columns=["Slip", "In measurement", "Queried", "Of"])


def false_queries() -> pd.DataFrame:
    """Honest first measurements that are queried, on the example and on the other beam model."""
    own = Gauges(LINE).design()
    groups = {name: foreign_plants(heights) for name, heights in TABLES.items()}
    groups["The example"] = ((own, plant) for plant, _ in wide_plants(own, 300))
    rows = []
    for name, plants in groups.items():
        first = [align(*each, Bayesian(), seed, 0).advice[0] for seed, each in enumerate(plants)]
        rows.append((name, sum(bool(advice.queries) for advice in first), len(first)))
    return pd.DataFrame(rows, columns=["Plants", "Queried", "Of"])


def unreachable(design: Design) -> pd.DataFrame:
    rows = []
    for column, change in ((0, 65.0), (1, 120.0), (2, 0.15), (3, 0.3)):
        readings = list(design.readings)
        wrong = readings[column]
        readings[column] = wrong.model_copy(update={"target": wrong.target + change})
        affected = Design(tuple(readings), design.heights_mm, design.values)
        given = [
            align(affected, plant, Bayesian(), 0, most_moves=0).advice[0]
            for plant, _ in wide_plants(design, 25)
        ]
        rows.append(
            (
                f"{wrong.name} {change:+g} {wrong.unit}",
                sum(not advice.reachable for advice in given),
                sum(wrong.name in advice.blocking for advice in given),
                len(given),
                max(np.abs(advice.move_mm).max() for advice in given),
            )
        )
    return pd.DataFrame(rows, columns=["Target", "Unreachable", "Named", "Of", "Largest move"])


def calibration(design: Design) -> str:
    steps = []
    for seed, (plant, _) in enumerate(wide_plants(design, 100)):
        trial = align(design, plant, Bayesian(), seed)
        for advice, values in zip(trial.advice, trial.history.values[1:], strict=False):
            held = (advice.outlook.low <= values) & (values <= advice.outlook.high)
            steps.append((advice.outlook.chance, design.within(values).all(), held.mean()))
    return "Stated chance {:.2f}, accepted {:.2f}, inside the 90 % band {:.2f}".format(
        *np.mean(steps, axis=0)
    )


def studied(methods: list[str], plants: int, curve_plants: int = 30) -> None:
    study = run_study(LINE, plants, methods, curve_plants=curve_plants)
    for table in study.tables():
        print(table.caption, table.frame.round(3).to_string(), sep="\n")
    first = [outcome.method for outcome in study.outcomes if outcome.moves <= 1]
    print("Accepted within one move:", Counter(first), study.pre_training, flush=True)


def tuned_and_untuned(design: Design, plants: list[Exact]) -> Iterator[dict[str, object]]:
    """One pre-trained network on each plant, with and without its tuning and the scatter."""
    tuned = PreTrainedNetwork.train(design).adviser(design)
    advisers = tuned, replace(tuned, method="untuned")
    for adviser, scatter, seed in itertools.product(advisers, (False, True), range(len(plants))):
        run = align(design, plants[seed], adviser, seed, scatter=scatter)
        (score,) = learning_curve(design, plants[seed], adviser, seed, (11,), scatter)
        moves = run.moves if run.accepted else np.inf
        yield {"scatter": scatter, "method": adviser.method, "moves": moves, **vars(score)}


def gain_of_tuning(designs: Iterable[tuple[Design, list[Exact]]]) -> pd.DataFrame:
    rows = pd.DataFrame(row for each in designs for row in tuned_and_untuned(*each))
    return rows.groupby(["scatter", "method"]).agg(
        plants=("moves", "size"),
        never_accepted=("moves", lambda moves: np.isinf(moves).sum()),
        median_moves=("moves", "median"),
        accuracy_after_11=("accuracy", "mean"),
    )


if __name__ == "__main__":
    parts, own = sys.argv[1:] or ["auto", "paper", "from-scratch"], Gauges(LINE).design()
    if "auto" in parts:
        studied(["auto"], 100)
        print(other_models(), slips(own), unreachable(own), calibration(own), sep="\n", flush=True)
        print(false_queries(), flush=True)
    if "paper" in parts:
        studied(["fine-tune", "untuned"], 100)
        print(gain_of_tuning([(own, [plant for plant, _ in wide_plants(own, 30)])]), flush=True)
        foreign = itertools.islice(foreign_plants(latin_hypercube(2000)), 30)
        ships = itertools.groupby(foreign, key=lambda pair: pair[0])
        print(gain_of_tuning((design, [plant for _, plant in pairs]) for design, pairs in ships))
        folder = ROOT / "tests" / "data" / "engine"
        sample = read_design(folder / "design.csv", folder / "targets.csv")
        print("On the sample table:", PreTrainedNetwork.train(sample).card.validation_errors)
    if "from-scratch" in parts:
        studied(["from-scratch"], 10, curve_plants=6)
