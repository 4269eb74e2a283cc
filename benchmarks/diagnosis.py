"""Diagnosis: the FFT kernels, auto beside MMFCNN, real time, and each way in."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from benchmarks.timing import Feature, Race, Row, best_of, command_seconds
from shaftwright.diagnosis.evaluation import evaluate
from shaftwright.diagnosis.export import specimens_zip
from shaftwright.diagnosis.model import DiagnosisModel
from shaftwright.diagnosis.networks.mmfcnn import depthwise_by_fft
from shaftwright.diagnosis.overlap import with_overlaps_joined
from shaftwright.diagnosis.specimen import Specimen
from shaftwright.diagnosis.thrust_bench import bench_data_set
from shaftwright.progress import silent
from shaftwright.signals.synthetic import EXAMPLE_ORDERS, FAULTS, BearingRig, bearing_vibration
from shaftwright.workspace.areas import diagnosis, diagnosis_sets
from shaftwright.workspace.store import Workspace
from tests.driving import open_page


def measure() -> Iterator[Row]:
    yield depthwise()
    yield from on_the_bench()
    small, large = (through_each_door(bearings(count)) for count in (10, 100))
    for (name, door), seconds in small.items():
        yield Feature(name, door, "10 recordings of 1 s at 12 kHz", seconds, large[name, door])
    yield from in_large_sets()


def depthwise() -> Race:
    images = torch.randn(16, 7, 224, 224, requires_grad=True)
    kernels = torch.randn(7, 113, 113, requires_grad=True)

    def direct() -> None:
        torch.nn.functional.conv2d(images, kernels[:, None], groups=7).sum().backward()

    # The first steps also pay for fresh memory, which training pays only once.
    ours = best_of(lambda: depthwise_by_fft(images, kernels).sum().backward(), 6)
    name = "113 × 113 depthwise step, forward and backward, batch of 16"
    return Race(name, ours, "PyTorch's direct convolution", best_of(direct, 1), 50)


def on_the_bench() -> Iterator[Race]:
    runs = bench_data_set("A", runs=4, seconds=0.050176)
    model = DiagnosisModel.train(runs)
    yield Race(
        "Training auto on 16 runs of the bench",
        best_of(lambda: DiagnosisModel.train(runs), 1),
        "MMFCNN, the paper's 30 epochs",
        best_of(lambda: DiagnosisModel.train(runs, "mmfcnn", preset="paper"), 1),
        20,
    )
    second = bench_data_set("A", runs=5, seconds=0.05, seed=1)
    name = "Diagnosing 1 s of 7 channels at 1 MHz"
    yield Race(name, best_of(lambda: model.diagnose(second)), "The time to record it", 1.0, 1)


def in_large_sets() -> Iterator[Feature]:
    """The work on each recording, once the fixed costs no longer hide it."""
    model = DiagnosisModel.train(bearings(10))
    small, large = bearings(100), bearings(1_000)
    with_orders = [[replace(e, orders=EXAMPLE_ORDERS) for e in own] for own in (small, large)]
    rows: dict[str, tuple[Callable[[list[Specimen]], object], Sequence[list[Specimen]]]] = {
        "Find files that share samples": (with_overlaps_joined, (small, large)),
        "Train a diagnosis model": (DiagnosisModel.train, (small, large)),
        "Train with the bearing's orders": (DiagnosisModel.train, with_orders),
        "Cross-validate a diagnosis, two folds": (partial(evaluate, folds=2), (small, large)),
        "Diagnose recordings with one model": (model.diagnose, (small, large)),
    }
    for name, (work, sets) in rows.items():
        seconds = [best_of(partial(work, own), 1) for own in sets]
        yield Feature(name, "API", "100 recordings of 1 s at 12 kHz", *seconds)


def bearings(count: int) -> list[Specimen]:
    specimens = []
    for number in range(count):
        fault, rig = FAULTS[number % 5], BearingRig(speed_rpm=1_400 + number)
        samples = bearing_vibration(rig, fault, seed=number)
        known = {"speed_rpm": rig.speed_rpm, "synthetic": True}
        specimens.append(Specimen(str(number), samples, rig.rate_hz, fault, **known))
    return specimens


def through_each_door(specimens: list[Specimen]) -> dict[tuple[str, str], float]:
    def once(work: Callable[[], object]) -> float:
        return best_of(work, 1)

    train, predict = "Train a diagnosis model", "Diagnose recordings"
    with TemporaryDirectory() as temporary:
        files, model, out = (Path(temporary, name) for name in ("set.zip", "model", "out.csv"))
        files.write_bytes(specimens_zip(specimens))
        project = Workspace(Path(temporary, "workspace")).create_project("Benchmark")
        for kind in (diagnosis_sets.TRAINING_SETS, diagnosis_sets.SETS_TO_DIAGNOSE):
            diagnosis_sets.store_specimens(project, kind, "Set", specimens)
        diagnosis.train(project, silent, data_set="Set")
        diagnosis.diagnose(project, silent, model="Set, auto", recordings="Set")
        trained = DiagnosisModel.load(diagnosis.MODELS.require(project, "Set, auto").file)
        return {
            (train, "API"): once(lambda: DiagnosisModel.train(specimens)),
            (predict, "API"): once(lambda: trained.diagnose(specimens)),
            (train, "command line"): command_seconds("diagnose", "train", files, "--out", model),
            (predict, "command line"): command_seconds(
                "diagnose", "predict", model, files, "--out", out
            ),
            ("Diagnosis with its evidence", "page"): best_of(
                lambda: open_page("diagnosis", project), 2
            ),
        }
