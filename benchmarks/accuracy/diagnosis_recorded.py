"""auto on public recordings, with whole loads, mountings, bearings, rigs and classes held out.

python -m benchmarks.accuracy.diagnosis_recorded [STUDY ...]

The studies are loads, mountings, plate_split, sensors, sizes, rigs and unfamiliar.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.timing import SHARED_DATA
from shaftwright.diagnosis.evaluation import TestedRecording, evaluate, train_and_test
from shaftwright.diagnosis.manifest import Manifest, ManifestEntry
from shaftwright.diagnosis.model import DiagnosisModel
from shaftwright.diagnosis.specimen import Specimen
from shaftwright.signals.orders import DefectOrders

CWRU_BEARING = DefectOrders.from_geometry(9, 7.94, 39.04)  # also that of the rig "hit"
ADI_BEARING = DefectOrders.from_geometry(8, 7.9375, 33.5)


def recordings(name: str) -> list[Specimen]:
    path = SHARED_DATA / name / "manifest.csv"
    if not path.exists():
        raise SystemExit(f"Skipped: ../shared/data/{name} is absent.")
    return Manifest.read(path).specimens()


def summary(outcomes: list[TestedRecording]) -> str:
    table = pd.DataFrame(map(vars, outcomes))
    right = table["truth"] == table["label"]
    return (
        f"{right.sum()} of {len(table)} = {right.mean():.1%}; mean confidence "
        f"{table['confidence'].mean():.1%}; unfamiliar {table['unfamiliar'].sum()}; "
        f"wrong: {' '.join(table['file'][~right][:8])}"
    )


def held_out(learned: list[Specimen], tested: list[Specimen]) -> str:
    return summary(train_and_test("auto", {"seed": 0}, (0, learned, tested))[0])


def loads() -> str:
    return summary(evaluate(recordings("cwru_12k")).outcomes)


def mountings() -> str:
    return summary(evaluate(recordings("ae_plate")).outcomes)


def plate_split() -> str:
    """The networks' split: mountings 1 to 4 to learn from, and 5 and 6 to test."""
    events = recordings("ae_plate")
    return held_out(*([e for e in events if (e.group[-1] in "56") == at] for at in (False, True)))


def sensors() -> str:
    """The same split with one sensor to learn from, and the other, at another distance, to test."""
    events = recordings("ae_plate")

    def heard(sensor: int, mountings: str) -> list[Specimen]:
        own = [each for each in events if each.group[-1] in mountings]
        return [replace(each, samples=each.samples[sensor], sensors=(), units=()) for each in own]

    return "".join(f"\n  {held_out(heard(at, '1234'), heard(1 - at, '56'))}" for at in (0, 1))


def sizes() -> str:
    """Each fault size is another bearing, so it is the group, and the class is the part."""
    bearings = []
    for each in recordings("cwru_12k"):
        part, size, _ = each.label.rsplit(" ", 2)
        bearings.append(replace(each, label=part, group=size))
    given = {"orders": {"orders": CWRU_BEARING}, "speeds": {}, "neither": {"speed_rpm": None}}
    return "".join(
        f"\n  with {name}: {summary(evaluate([replace(e, **own) for e in bearings]).outcomes)}"
        for name, own in given.items()
    )


def three_rigs() -> dict[str, list[Specimen]]:
    """Their sound bearings and race faults, each with its own rate, sensors and bearing."""
    found = {"adi": [], "hit": [], "cwru": []}
    for each in recordings("rigs"):
        rig = each.name[:3]
        found[rig].append(replace(each, orders=ADI_BEARING if rig == "adi" else CWRU_BEARING))
    for each in recordings("cwru_12k"):
        label = each.label.rsplit(" ", 2)[0]
        found["cwru"].append(replace(each, label=label, group=each.label, orders=CWRU_BEARING))
    sound = ManifestEntry("97.mat", "healthy", "sound", 48_000, 1_796, orders=CWRU_BEARING)
    found["cwru"] += Manifest(SHARED_DATA / "cwru_48k", (sound,)).specimens()
    return {rig: [e for e in own if e.label != "rolling element"] for rig, own in found.items()}


def rigs() -> str:
    """Each rig is diagnosed by a model of the other two: as recorded, and by its first sensor."""
    recorded = three_rigs()
    first = {
        rig: [replace(each, samples=each.samples[0], sensors=(), units=()) for each in own]
        for rig, own in recorded.items()
    }
    return "".join(
        f"\n  {rig}, {title}: "
        + held_out([each for other in found if other != rig for each in found[other]], tested)
        for title, found in (("all sensors", recorded), ("first sensor", first))
        for rig, tested in found.items()
    )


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
    everything = (loads, mountings, plate_split, sensors, sizes, rigs, unfamiliar)
    studies = {study.__name__: study for study in everything}
    for name in sys.argv[1:] or studies:
        print(f"{name}: {studies[name]()}", flush=True)
