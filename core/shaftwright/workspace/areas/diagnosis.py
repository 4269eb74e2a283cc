"""Stored models of diagnosis, their evaluations and their verdicts."""

import io
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from shaftwright.diagnosis.batch import Diagnoses, diagnose_files
from shaftwright.diagnosis.classifier import Training
from shaftwright.diagnosis.evaluation import Evaluation, Split, evaluate
from shaftwright.diagnosis.findings import Diagnosis
from shaftwright.diagnosis.inspection import Inspection
from shaftwright.diagnosis.methods import method_named
from shaftwright.diagnosis.model import DiagnosisModel
from shaftwright.diagnosis.simulators.bench import bench_data_set
from shaftwright.diagnosis.specimen import Specimen
from shaftwright.diagnosis.splits import lone_classes
from shaftwright.files.text import name_key
from shaftwright.progress import Progress, part, silent
from shaftwright.results import State
from shaftwright.signals.synthetic import BearingRig, Fault, bearing_vibration
from shaftwright.workspace.areas.diagnosis_kinds import EVALUATION as EVALUATION
from shaftwright.workspace.areas.diagnosis_kinds import INSPECTION as INSPECTION
from shaftwright.workspace.areas.diagnosis_kinds import MODEL as MODEL
from shaftwright.workspace.areas.diagnosis_kinds import VERDICTS as VERDICTS
from shaftwright.workspace.areas.diagnosis_kinds import fresh_name
from shaftwright.workspace.areas.diagnosis_sets import (
    NEW_SET,
    TRAINING_SET,
    load_specimens,
    opened_set,
    store_specimens,
)
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import Item, Project
from shaftwright.workspace.provenance import changes
from shaftwright.workspace.status import Status, Topic

_SOUND_LABELS = {"healthy", "normal", "good", "ok", "new", "baseline", "no fault"}
DIAGNOSES = Kind("diagnosis", Diagnoses)


def _not_replaced(project: Project) -> list[Item]:
    """A set's newer diagnosis replaces one by the same model, and one that is out of date."""
    models: dict[str, set[str]] = {}
    kept = []
    for item in DIAGNOSES.items(project):
        found = DIAGNOSES.load(item)
        newer = models.setdefault(found.recordings, set())
        if not newer or not (found.model in newer or changes(project, item)):
            kept.append(item)
        newer.add(found.model)
    return kept


DIAGNOSED = Topic(
    "Diagnosis",
    "diagnosis",
    DIAGNOSES,
    lambda _, item: DIAGNOSES.load(item).conclusion,
    _not_replaced,
)
TOPICS = (DIAGNOSED,)


def simulate(
    project: Project, progress: Progress, *, data_set: str, runs: int, seconds: float, seed: int
) -> None:
    made = bench_data_set(data_set, runs=runs, seconds=seconds, seed=seed, progress=progress)
    store_specimens(project, TRAINING_SET, f"Thrust bench {data_set}", made)


def train(
    project: Project,
    progress: Progress,
    *,
    data_set: str,
    method: str = "auto",
    training: dict[str, Any] | None = None,
) -> None:
    """Train on the whole set. Then test `auto` group by group, and a network on one fold."""
    source = project.require(TRAINING_SET, data_set)
    specimens, recipe = load_specimens(source), Training(**(training or {}))
    network = method_named(method).network
    model = DiagnosisModel.train(specimens, method, recipe, part(progress, 0, 0.4))
    result = None
    if len(lone_classes(specimens)) < len(model.layout.labels):
        tested = part(progress, 0.4, 0.85 if network else 1)
        result = evaluate(specimens, method, recipe, folds=1 if network else None, progress=tested)
    item = _save_model(project, source, model, specimens, recipe, result)
    if network:
        _save_inspection(project, item, model, specimens, part(progress, 0.85, 1))


def compare(
    project: Project,
    progress: Progress,
    *,
    data_set: str,
    methods: list[str],
    training: dict[str, Any],
    split: Split,
    repeats: int,
    folds: int | None,
) -> None:
    source = project.require(TRAINING_SET, data_set)
    specimens, recipe = load_specimens(source), Training(**training)
    for number, method in enumerate(methods):
        own = part(progress, number / len(methods), (number + 1) / len(methods))
        own(0, f"Training {method_named(method).title}")
        result = evaluate(
            specimens, method, recipe, split=split, repeats=repeats, folds=folds, progress=own
        )
        _save_evaluation(project, source, result, recipe)


def diagnose(project: Project, progress: Progress, *, model: str, recordings: str) -> None:
    trained, source = project.require(MODEL, model), project.require(NEW_SET, recordings)
    with opened_set(source) as manifest:
        found = diagnose_files(load_model(trained), manifest, explain=True, progress=progress)
    data = {"model": model, "recordings": recordings, "diagnoses": [asdict(each) for each in found]}
    name = project.unused_name(VERDICTS, recordings)
    project.save(VERDICTS, name, data, synthetic=trained.synthetic or source.synthetic)


def delete_model(project: Project, model: Item) -> None:
    """With its test and its inspection. Its diagnoses are records of the machine, and stay."""
    parts = (
        project.get(EVALUATION, model.data["evaluation"] or ""),
        project.get(INSPECTION, model.name),
    )
    for item in (model, *filter(None, parts)):
        project.delete(item)


def load_model(item: Item) -> DiagnosisModel:
    return DiagnosisModel.read(item.file)


def load_evaluation(item: Item) -> Evaluation:
    return TypeAdapter(Evaluation).validate_python(item.data["evaluation"])


def load_diagnoses(item: Item) -> list[Diagnosis]:
    return TypeAdapter(list[Diagnosis]).validate_python(item.data["diagnoses"])


def load_inspection(item: Item) -> Inspection:
    names = {name: item.data[name] for name in ("labels", "sensors", "layers")}
    with np.load(item.file, allow_pickle=False) as stored:
        arrays = dict(stored)
    maps = {layer: arrays.pop(layer) for layer in names["layers"] if layer in arrays}
    return Inspection(**names, **arrays, feature_maps=maps)


def state_of(diagnosis: Diagnosis) -> State:
    """Only the user knows what a label means, so any but the usual words for sound is a caution."""
    sound = name_key(diagnosis.label) in _SOUND_LABELS
    return "good" if sound and not diagnosis.unfamiliar else "caution"


def status(project: Project) -> Status | None:
    item = project.latest(VERDICTS)
    if item is None:
        return None
    diagnoses = load_diagnoses(item)
    shown = next((each for each in diagnoses if state_of(each) != "good"), diagnoses[0])
    headline = "Unfamiliar recording" if shown.unfamiliar else shown.label
    detail = f"{shown.file}: {shown.confidence_words} confidence in '{shown.label}'"
    headline = headline[:1].upper() + headline[1:]
    return Status("Diagnosis", headline, detail, state_of(shown), "diagnosis", item.synthetic)


def add_example(project: Project) -> None:
    """A sister bearing's known faults, and then the vessel's own worn one."""
    rig = BearingRig(channels=2, resonances_hz=(1_250, 2_200), slip=0.003)

    def record(fault: Fault, speed_rpm: float, seed: int, name: str) -> Specimen:
        severity = np.random.default_rng(seed).uniform(0.6, 1.2)
        at_speed = replace(rig, speed_rpm=speed_rpm)
        samples = bearing_vibration(at_speed, fault, seconds=0.6, severity=severity, seed=seed)
        sensors, group = ("Drive end", "Free end"), f"{speed_rpm:g} rpm"
        return Specimen(
            name, samples, rig.rate_hz, fault, group, speed_rpm, sensors, ("g", "g"), True
        )

    faults: tuple[Fault, ...] = ("healthy", "inner race", "outer race", "rolling element")
    specimens = [
        record(
            fault, speed, 10 * speed + 2 * number + take, f"{fault}, {speed} rpm, take {take + 1}"
        )
        for number, fault in enumerate(faults)
        for speed in (1_300, 1_400, 1_550, 1_650)
        for take in range(2)
    ]
    source = store_specimens(project, TRAINING_SET, "Sister bearing", specimens)
    train(project, silent, data_set=source.name)
    today = [replace(record("outer race", 1_500, 1, "Bearing today"), label="", group="")]
    recordings = store_specimens(project, NEW_SET, "Bearing today", today)
    diagnose(project, silent, model=project.items(MODEL)[0].name, recordings=recordings.name)


def _save_model(
    project: Project,
    source: Item,
    model: DiagnosisModel,
    specimens: Sequence[Specimen],
    recipe: Training,
    result: Evaluation | None,
) -> Item:
    name = fresh_name(project, MODEL, f"{source.name}, {method_named(model.card.method).title}")
    warnings = dict.fromkeys(warning for each in specimens for warning in each.warnings)
    data = {
        "data_set": source.name,
        "method": model.card.method,
        "validation": model.card.validation_errors,
        "notes": [*model.notes, *list(warnings)[:10]],
        "evaluation": _save_evaluation(project, source, result, recipe).name if result else None,
    }
    file = (f"{name}.model", model.to_bytes())
    return project.save(MODEL, name, data, file=file, synthetic=source.synthetic)


def _save_evaluation(project: Project, source: Item, result: Evaluation, recipe: Training) -> Item:
    name = fresh_name(project, EVALUATION, f"{source.name}, {method_named(result.method).title}")
    data = {"data_set": source.name, "training": asdict(recipe), "evaluation": asdict(result)}
    return project.save(EVALUATION, name, data, synthetic=source.synthetic)


def _save_inspection(
    project: Project,
    item: Item,
    model: DiagnosisModel,
    specimens: Sequence[Specimen],
    progress: Progress,
) -> None:
    from shaftwright.diagnosis.networks.inspect import inspect_network

    parts = dict(vars(inspect_network(model, specimens, progress)))
    data = {name: parts.pop(name) for name in ("labels", "sensors", "layers")}
    stream = io.BytesIO()
    np.savez_compressed(stream, **parts.pop("feature_maps"), **parts)
    file = ("inspection.npz", stream.getvalue())
    project.save(INSPECTION, item.name, data, file=file, synthetic=item.synthetic)
