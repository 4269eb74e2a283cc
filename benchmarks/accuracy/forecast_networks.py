"""The forecast networks on real recordings: their defaults, and the paper's three claims.

    python -m benchmarks.accuracy.forecast_networks [PART ...] [--seconds 10]

Each finished run is kept in a file, so the same command goes on where it stopped. Delete that file
after a change to the networks. Every run uses one core.
"""

import argparse
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.accuracy.forecasts import record, trained
from benchmarks.timing import ROOT
from shaftwright.files.atomic import write_atomically
from shaftwright.forecasting.evaluation import evaluate
from shaftwright.forecasting.methods import Training

RECORDS = (135, 97, 109, 122, 174)
SEEDS = (0, 1, 2)
NETWORKS: dict[str, dict[str, Any]] = {
    "MoSA-Informer": {"method": "mosa-informer"},
    "Informer (ProbSparse)": {"method": "informer"},
    # ProbSparse attention that keeps every query is dense attention.
    "Informer with dense attention": {"method": "informer", "factor": 10_000},
    "Transformer": {"method": "transformer"},
    "iTransformer": {"method": "itransformer"},
    "Flowformer": {"method": "flowformer"},
    "LSTM": {"method": "lstm"},
}
Row = dict[str, Any]


def figures(number: int, training: Training) -> Row:
    recording, started = record(number), time.process_time()
    model, start = trained(recording, training)
    seconds = time.process_time() - started
    signals, notes = model.read(recording), model.card.settings["notes"]
    result = evaluate(signals, model.backtest(signals, start))
    return {
        "validation": model.card.validation_errors["mse"],
        "mse": result.score.mse,
        "mae": result.score.mae,
        "paper's way": result.paper_score.mse,
        "in band": result.coverage,
        "parameters": model.card.settings["parameters"],
        "seconds": seconds,
        **{name: notes.get(name) for name in ("window", "patch", "steps", "best_epoch")},
    }


class Runs:
    """Finished runs by their record and options."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.finished: dict[str, Row] = json.loads(path.read_bytes()) if path.exists() else {}

    def row(self, name: str, number: int, **options: Any) -> Row:
        training = Training.of({"method": "mosa-informer"} | options)
        key = f"{number} {training.model_dump_json(exclude_defaults=True)}"
        if key not in self.finished:
            self.finished[key] = figures(number, training)
            self.path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self.path, json.dumps(self.finished, indent=1).encode(), update=True)
            print(key, self.finished[key], flush=True)
        return {"run": name, "record": number, **self.finished[key]}


def budget(seconds: float) -> dict[str, float]:
    return {"seconds": seconds, "epochs": 10_000}


def defaults(runs: Runs, number: int, seconds: float) -> Iterator[Row]:
    yield runs.row("Default", number)


def paper(runs: Runs, number: int, seconds: float) -> Iterator[Row]:
    yield runs.row("The paper's preset", number, preset="paper")


def windows(runs: Runs, number: int, seconds: float) -> Iterator[Row]:
    yield runs.row("Its own window", number, **budget(seconds))
    yield runs.row("The paper's preset", number, preset="paper", **budget(seconds))


def networks(runs: Runs, number: int, seconds: float) -> Iterator[Row]:
    for seed in SEEDS:
        for name, options in NETWORKS.items():
            yield runs.row(name, number, seed=seed, **options, **budget(seconds))


def swarm(runs: Runs, number: int, seconds: float) -> Iterator[Row]:
    """Twelve short trials, then the budget. The last rival trains as long as all of that took."""
    search = {"particles": 4, "iterations": 3, "trial_steps": max(1, round(2 * seconds))}
    for seed in SEEDS:
        yield runs.row("Untuned", number, seed=seed, **budget(seconds))
        tuned = runs.row("Tuned", number, seed=seed, tune=True, **search, **budget(seconds))
        yield tuned
        yield runs.row("Untuned, same total", number, seed=seed, **budget(round(tuned["seconds"])))


PARTS = {
    "defaults": (defaults, RECORDS),
    "paper": (paper, RECORDS),
    "windows": (windows, RECORDS),
    "networks": (networks, RECORDS[:1]),
    "swarm": (swarm, RECORDS[:1]),
}


def summary(rows: list[Row]) -> pd.DataFrame:
    """Means over the seeds, with the range of the test MSE."""
    each = pd.DataFrame(rows).groupby(["record", "run"], sort=False)
    spread = each["mse"].agg(seeds="size", lowest="min", highest="max")
    return each.mean(numeric_only=True).join(spread).round(4)


if __name__ == "__main__":
    import torch

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=", ".join(PARTS))
    parser.add_argument("--seconds", type=float, default=10.0, help="a network's training budget")
    parser.add_argument("--records", type=int, nargs="+", choices=RECORDS)
    parser.add_argument("--runs", type=Path, default=ROOT / "build" / "forecast_networks.json")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    os.environ["LOKY_MAX_CPU_COUNT"] = "1"
    # PyTorch's first optimiser imports modules for a second, which must count against no run.
    torch.optim.AdamW([torch.zeros(1)])
    kept = Runs(arguments.runs)
    for part, usual in (PARTS[name] for name in arguments.parts):
        numbers = arguments.records or usual
        rows = [row for number in numbers for row in part(kept, number, arguments.seconds)]
        print(summary(rows).to_string(), flush=True)
