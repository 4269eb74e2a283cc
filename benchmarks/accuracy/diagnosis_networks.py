"""The diagnosis networks on held-out groups, and MMFCNN under the paper's own conditions.

python -m benchmarks.accuracy.diagnosis_networks default|equal-steps|paper [RUN ...]

Each finished run is kept in --results and not repeated. Delete that folder after a change of code.
"""

import argparse
import json
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks.timing import SHARED_DATA
from shaftwright.diagnosis.manifest import Manifest
from shaftwright.diagnosis.methods import METHODS
from shaftwright.diagnosis.model import DiagnosisModel
from shaftwright.diagnosis.specimen import Specimen
from shaftwright.diagnosis.thrust_bench import DATA_SETS, RATE_HZ, bench_data_set, bench_run
from shaftwright.files.atomic import write_atomically

Split = tuple[list[Specimen], list[Specimen]]
"""The recordings to learn and validate on, and those to test."""


@cache
def bench() -> Split:
    """Data set A: 24 runs of each class to learn and validate, and 16 others to test."""
    runs = bench_data_set("A", runs=40, seconds=0.050176, seed=1)
    return runs[:96], runs[96:]


def recorded(name: str, tested: slice) -> Split:
    """`tested` counts the groups in the order of their names."""
    if not (path := SHARED_DATA / name / "manifest.csv").exists():
        raise SystemExit(f"Skipped: ../shared/data/{name} is absent.")
    specimens = Manifest.read(path).specimens()
    groups = sorted({each.group for each in specimens})[tested]
    learned = [each for each in specimens if each.group not in groups]
    return learned, [each for each in specimens if each.group in groups]


def papers_split(size: int) -> Split:
    """1,260 windows of each class, from 30 runs. A tenth is tested. At 224 they take 7 GB."""
    random, span = np.random.default_rng(1), size**2
    learned, tested = [], []
    for condition in DATA_SETS["A"]:
        runs = (bench_run(condition, run, 42 * span / RATE_HZ, random) for run in range(30))
        windows = [window for run in runs for window in run.pieces(span)]
        for place, at in enumerate(random.permutation(len(windows))):
            window = replace(windows[at], group=f"{condition.label} {at}")
            (tested if place < len(windows) / 10 else learned).append(window)
    return learned, tested


DATA = {
    "bench": bench,
    "plate": partial(recorded, "ae_plate", slice(4, 6)),
    **{f"cwru{load}": partial(recorded, "cwru_12k", slice(load, load + 1)) for load in range(4)},
}


def run(split: Callable[[], Split], method: str, **options: object) -> dict[str, object]:
    learned, tested = split()
    METHODS[method].implementation()  # Importing torch is no part of the training time.
    started = time.process_time()
    model = DiagnosisModel.train(learned, method, **options)
    seconds, curves = time.process_time() - started, model.card.validation_errors.get("curves", {})
    pieces = [piece for each in tested for piece in each.pieces(round(each.rate_hz / 2))]

    def right(specimens: list[Specimen]) -> str:
        pairs = zip(specimens, model.diagnose(specimens), strict=True)
        count = sum(own.label == found.label for own, found in pairs)
        return f"{count} of {len(specimens)} = {count / len(specimens):.1%}"

    scores = {"right": right(tested)}
    if len(pieces) > len(tested):
        scores["pieces of 0.5 s"] = right(pieces)
    validation = {"validation": round(model.card.validation_errors["accuracy"], 3)}
    return scores | validation | {"processor seconds": round(seconds, 1)} | curves


def studies(epochs: int) -> dict[str, dict[str, Callable[[], dict[str, object]]]]:
    return {
        "default": {
            f"{data}-{method}": partial(run, DATA[data], method)
            for data in DATA
            for method in ("mmfcnn", "auto")
        },
        "equal-steps": {
            f"{data}-{method}-{epochs}": partial(run, DATA[data], method, epochs=epochs)
            for data in ("bench", "plate")
            for method, row in METHODS.items()
            if row.network
        },
        "paper": {
            f"size-{size}": partial(
                run, partial(papers_split, size), "mmfcnn", preset="paper", image_size=size
            )
            for size in (48, 224)
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies(1))
    parser.add_argument("runs", nargs="*", default=[""], help="How their names start.")
    parser.add_argument("--epochs", type=int, default=20, help="Of 50 steps, for equal-steps.")
    parser.add_argument("--results", type=Path, default=Path(".benchmarks", "diagnosis_networks"))
    given = parser.parse_args()
    given.results.mkdir(parents=True, exist_ok=True)
    for name, work in studies(given.epochs)[given.study].items():
        if name.startswith(tuple(given.runs)):
            if not (path := given.results / f"{given.study}-{name}.json").exists():
                write_atomically(path, json.dumps(work()).encode())
            found = json.loads(path.read_text())
            figures = [f"{key} {at}" for key, at in found.items() if not isinstance(at, list)]
            print(f"{name:20}", "; ".join(figures), flush=True)


if __name__ == "__main__":
    main()
