"""auto on public recordings, with whole loads, mountings, bearings and classes held out.

python -m benchmarks.accuracy.diagnosis_recorded [loads] [mountings] [sizes] [unfamiliar]
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.timing import SHARED_DATA
from shaftwright.diagnosis.evaluation import DiagnosisEvaluation, evaluate
from shaftwright.diagnosis.manifest import Manifest
from shaftwright.diagnosis.model import DiagnosisModel
from shaftwright.diagnosis.specimen import Specimen


def recordings(name: str) -> list[Specimen]:
    path = SHARED_DATA / name / "manifest.csv"
    if not path.exists():
        raise SystemExit(f"Skipped: ../shared/data/{name} is absent.")
    return Manifest.read(path).specimens()


def summary(result: DiagnosisEvaluation) -> str:
    table = pd.DataFrame(map(vars, result.outcomes))
    right = table["truth"] == table["label"]
    return (
        f"{right.sum()} of {len(table)} = {right.mean():.1%}; mean confidence "
        f"{table['confidence'].mean():.1%}; unfamiliar {table['unfamiliar'].sum()}; "
        f"wrong: {' '.join(table['file'][~right])}"
    )


def loads() -> str:
    return summary(evaluate(recordings("cwru_12k")))


def mountings() -> str:
    return summary(evaluate(recordings("ae_plate")))


def sizes() -> str:
    """Each fault size is another bearing, so it is the group, and the class is the part."""
    bearings = []
    for each in recordings("cwru_12k"):
        part, size, _ = each.label.rsplit(" ", 2)
        bearings.append(replace(each, label=part, group=size))
    without_speed = [replace(each, speed_rpm=None) for each in bearings]
    return f"{summary(evaluate(bearings))}\n  without speeds: {summary(evaluate(without_speed))}"


def unfamiliar() -> str:
    """Each class is left out with each load, and the load's nine recordings are diagnosed."""
    everything = recordings("cwru_12k")
    new, known = [], []
    for label in sorted({each.label for each in everything}):
        for load in sorted({each.group for each in everything}):
            learned = [each for each in everything if each.label != label and each.group != load]
            tested = [each for each in everything if each.group == load]
            for each, found in zip(
                tested, DiagnosisModel.train(learned).diagnose(tested), strict=True
            ):
                (new if each.label == label else known).append(found.unfamiliar)
    return (
        f"{sum(new)} of {len(new)} = {np.mean(new):.1%} of the left-out class flagged, and "
        f"{sum(known)} of {len(known)} = {np.mean(known):.1%} of the known"
    )


if __name__ == "__main__":
    studies = {study.__name__: study for study in (loads, mountings, sizes, unfamiliar)}
    for name in sys.argv[1:] or studies:
        print(f"{name}: {studies[name]()}", flush=True)
