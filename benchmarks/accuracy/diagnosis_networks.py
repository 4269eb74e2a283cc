"""The five networks and the ablation beside auto, at equal compute.

python -m benchmarks.accuracy.diagnosis_networks bench|plate [--seconds 120] [METHOD ...]
"""

import argparse
from dataclasses import replace

from benchmarks.timing import SHARED_DATA
from shaftwright.diagnosis.evaluation import TrainTestSplit, train_and_test
from shaftwright.diagnosis.manifest import Manifest
from shaftwright.diagnosis.methods import METHODS
from shaftwright.diagnosis.networks.classifier import RECIPES
from shaftwright.diagnosis.thrust_bench import bench_data_set

PLATE = SHARED_DATA / "ae_plate" / "manifest.csv"


def bench() -> TrainTestSplit:
    """Data set A: 24 runs of each class to learn and validate, and 16 others to test."""
    runs = bench_data_set("A", runs=40, seconds=0.050176, seed=1)
    return 0, runs[:96], runs[96:]


def plate() -> TrainTestSplit:
    """Mountings 1 to 4 to learn and validate, and 5 and 6 to test."""
    if not PLATE.exists():
        raise SystemExit("Skipped: ../shared/data/ae_plate is absent.")
    events = Manifest.read(PLATE).specimens()
    tested = [each for each in events if each.group in ("mounting 5", "mounting 6")]
    return 0, [each for each in events if each not in tested], tested


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", choices=["bench", "plate"])
    parser.add_argument("methods", nargs="*", default=list(METHODS))
    parser.add_argument("--seconds", type=float, default=120)
    arguments = parser.parse_args()
    trial = {"bench": bench, "plate": plate}[arguments.data]()
    # The budget ends each run. It buys a fast network many epochs, so they are made longer.
    budget = {"seconds": arguments.seconds, "epochs": 100_000, "steps_per_epoch": 75}
    RECIPES["quick"] = replace(RECIPES["quick"], **budget)
    for method in arguments.methods:
        outcomes, seconds = train_and_test(method, {"seed": 0}, trial)
        right = sum(outcome.label == outcome.truth for outcome in outcomes)
        print(
            f"{METHODS[method].title:24} {right} of {len(outcomes)} = {right / len(outcomes):.1%}"
            f"  ({seconds:.1f} s of processor time)",
            flush=True,
        )


if __name__ == "__main__":
    main()
