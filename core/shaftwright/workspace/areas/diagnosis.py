"""Stored models of diagnosis, their evaluations and inspections, and their diagnoses."""

import io
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shaftwright.diagnosis.batch import Diagnoses, diagnose_files
from shaftwright.diagnosis.evaluation import DiagnosisEvaluation, evaluate
from shaftwright.diagnosis.inspection import Inspection, InspectionNames
from shaftwright.diagnosis.methods import METHODS
from shaftwright.diagnosis.model import DiagnosisModel
from shaftwright.diagnosis.overlap import with_overlaps_joined
from shaftwright.diagnosis.specimen import Specimen
from shaftwright.diagnosis.splits import lone_classes
from shaftwright.diagnosis.thrust_bench import bench_data_set
from shaftwright.learning.arrays import from_arrays, to_arrays
from shaftwright.progress import Progress, part, silent
from shaftwright.results import Verdict
from shaftwright.signals.synthetic import FAULTS, BearingRig, Fault, bearing_vibration
from shaftwright.workspace.areas import diagnosis_sets as sets
from shaftwright.workspace.areas.format_1 import by_name
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import Item, Project
from shaftwright.workspace.provenance import Aspect, Input, changes, dependents, inputs_of
from shaftwright.workspace.status import Topic


@dataclass(frozen=True)
class StoredDiagnosisModel:
    data_set: str
    method: str
    validation: dict[str, Any]
    notes: list[str]
    evaluation: str | None = None
    """Only in format 1. Now a model's evaluation has the model among its inputs."""


@dataclass(frozen=True)
class StoredDiagnosisEvaluation:
    data_set: str
    training: dict[str, Any]
    """The method's options."""
    evaluation: DiagnosisEvaluation


MODELS = Kind("diagnosis model", StoredDiagnosisModel)
EVALUATIONS = Kind("diagnosis evaluation", StoredDiagnosisEvaluation)
INSPECTIONS = Kind("network inspection", InspectionNames)
DIAGNOSES = Kind("diagnosis", Diagnoses)


def simulate(project: Project, progress: Progress, *, data_set: str, **plan: Any) -> None:
    made = bench_data_set(data_set, progress=progress, **plan)
    sets.store_specimens(project, sets.TRAINING_SETS, f"Thrust bench {data_set}", made)


def train(
    project: Project,
    progress: Progress,
    *,
    data_set: str,
    method: str = "auto",
    training: dict[str, Any] | None = None,
) -> Item:
    """Train on the whole set. Then test `auto` group by group, and a network on one fold."""
    source, options = sets.TRAINING_SETS.require(project, data_set), training or {}
    specimens, network = with_overlaps_joined(sets.load_specimens(source)), METHODS[method].network
    model = DiagnosisModel.train(specimens, method, progress=part(progress, 0, 0.4), **options)
    result = None
    if len(lone_classes(specimens)) < len(model.layout.labels):
        testing, folds = part(progress, 0.4, 0.85 if network else 1), 1 if network else None
        result = evaluate(specimens, method, folds=folds, progress=testing, **options)

    name = project.unused_name(MODELS.key, f"{source.name}, {METHODS[method].title}")
    content = StoredDiagnosisModel(source.name, method, model.card.validation_errors, model.notes)
    file, used = (f"{name}.model", model.to_bytes()), _used(sets.LABELLED, source, method)
    item = MODELS.add(project, name, content, file=file, inputs=[used], synthetic=source.synthetic)
    if result:
        _save_evaluation(project, source, options, result, MODELS.whole.of(item))
    if network:
        from shaftwright.diagnosis.networks.inspect import inspect_network

        seen, stream = inspect_network(model, specimens, part(progress, 0.85, 1)), io.BytesIO()
        np.savez_compressed(stream, allow_pickle=False, **to_arrays(seen))
        file, inputs = ("inspection.npz", stream.getvalue()), [used, MODELS.whole.of(item)]
        INSPECTIONS.save(
            project, name, seen.names, file=file, inputs=inputs, synthetic=item.synthetic
        )
    return item


def compare(
    project: Project,
    progress: Progress,
    *,
    data_set: str,
    methods: list[str],
    training: dict[str, Any],
    **plan: Any,
) -> None:
    """`plan` holds the split, repeats and folds."""
    source = sets.TRAINING_SETS.require(project, data_set)
    specimens = sets.load_specimens(source)
    for number, method in enumerate(methods):
        own = part(progress, number / len(methods), (number + 1) / len(methods))
        own(0, f"Training {METHODS[method].title}")
        result = evaluate(specimens, method, progress=own, **plan, **training)
        _save_evaluation(project, source, training, result)


def diagnose(project: Project, progress: Progress, *, model: str, recordings: str) -> None:
    item = MODELS.require(project, model)
    source = sets.SETS_TO_DIAGNOSE.require(project, recordings)
    trained = DiagnosisModel.load(item.file)
    with sets.opened_set(source) as manifest:
        found = diagnose_files(trained, manifest, explain=True, progress=progress)
    inputs = [*_model_inputs(project, item), _used(sets.UNLABELLED, source, trained.card.method)]
    content = Diagnoses(found, model, recordings, item.synthetic)
    DIAGNOSES.add(
        project, recordings, content, inputs=inputs, synthetic=item.synthetic or source.synthetic
    )


def parts_of(project: Project, model: Item) -> dict[str, Item]:
    """Its evaluation and inspection, by kind. Its diagnoses are records of the machine instead."""
    kinds = EVALUATIONS.key, INSPECTIONS.key
    return {item.kind: item for item in reversed(dependents(project, model)) if item.kind in kinds}


def load_inspection(item: Item) -> Inspection:
    names = INSPECTIONS.load(item)
    with np.load(item.file, allow_pickle=False) as arrays:
        maps = {layer: arrays[layer] for layer in names.layers if layer in arrays}
        return from_arrays(Inspection, arrays, names=names, feature_maps=maps)


def _used(aspect: Aspect, source: Item, method: str) -> Input:
    return aspect.of(source, speeds=not METHODS[method].network)


def _model_inputs(project: Project, model: Item) -> list[Input]:
    """With its set as it was in training: a model of old labels gives no current diagnosis.

    A model whose set was deleted still does.
    """
    kept = [used for used in inputs_of(project, model) if project.get(used.kind, used.name)]
    return [MODELS.whole.of(model), *kept]


def _save_evaluation(
    project: Project,
    source: Item,
    options: dict[str, Any],
    result: DiagnosisEvaluation,
    *model: Input,
) -> None:
    checked = METHODS.checked_options(result.method, options).model_dump()
    name = f"{source.name}, {METHODS[result.method].title}"
    inputs = [_used(sets.LABELLED, source, result.method), *model]
    content = StoredDiagnosisEvaluation(source.name, checked, result)
    EVALUATIONS.add(project, name, content, inputs=inputs, synthetic=source.synthetic)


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


def _outdated_models(project: Project) -> list[Item]:
    return [item for item in MODELS.items(project) if changes(project, item)]


DIAGNOSED = Topic(
    "Diagnosis", "diagnosis", DIAGNOSES, lambda _, at: DIAGNOSES.load(at).conclusion, _not_replaced
)
# A model says nothing about the machine, so the overview shows one only when it is out of date.
TOPICS = (
    DIAGNOSED,
    Topic("Diagnosis", "diagnosis", MODELS, lambda *_: Verdict("Trained"), _outdated_models),
)


@MODELS.in_format_1
def _model_in_format_1(project: Project, item: Item) -> list[Input]:
    return [by_name(project, item, sets.LABELLED, MODELS.load(item).data_set, speeds=True)]


@EVALUATIONS.in_format_1
def _evaluation_in_format_1(project: Project, item: Item) -> list[Input]:
    source = by_name(project, item, sets.LABELLED, EVALUATIONS.load(item).data_set, speeds=True)
    models = [each for each in MODELS.items(project) if MODELS.load(each).evaluation == item.name]
    return [source, *map(MODELS.whole.of, models)]


@INSPECTIONS.in_format_1
def _inspection_in_format_1(project: Project, item: Item) -> list[Input]:
    model = MODELS.require(project, item.name)
    return [MODELS.whole.of(model), *inputs_of(project, model)]


@DIAGNOSES.in_format_1
def _diagnoses_in_format_1(project: Project, item: Item) -> list[Input]:
    found = DIAGNOSES.load(item)
    source = by_name(project, item, sets.UNLABELLED, found.recordings, speeds=True)
    model = MODELS.get(project, found.model)
    used = by_name(project, item, MODELS.whole, found.model)
    return [source, used, *(_model_inputs(project, model) if model else [])]


def add_example(project: Project) -> None:
    """A sister bearing's known faults, and then the vessel's own worn one."""
    rig = BearingRig(channels=2, resonances_hz=(1_250, 2_200), slip=0.003)

    def record(fault: Fault, speed_rpm: float, seed: int, name: str) -> Specimen:
        severity = np.random.default_rng(seed).uniform(0.6, 1.2)
        at_speed = replace(rig, speed_rpm=speed_rpm)
        samples = bearing_vibration(at_speed, fault, seconds=0.6, severity=severity, seed=seed)
        samples = np.round(samples * 256) / 256  # as a converter's steps, which compress well
        sensors, group = ("Drive end", "Free end"), f"{speed_rpm:g} rpm"
        return Specimen(
            name, samples, rig.rate_hz, fault, group, speed_rpm, sensors, ("g", "g"), True
        )

    specimens = [
        record(
            fault, speed, 10 * speed + 2 * number + take, f"{fault}, {speed} rpm, take {take + 1}"
        )
        for number, fault in enumerate(FAULTS[:4])
        for speed in (1_300, 1_400, 1_550, 1_650)
        for take in range(2)
    ]
    source = sets.store_specimens(project, sets.TRAINING_SETS, "Sister bearing", specimens)
    # Short runs keep the rebuild quick. `auto` comes last, since pages open on the newest model.
    short, others = {"epochs": 4}, [at for at in METHODS if at != "mmfcnn"]
    compare(project, silent, data_set=source.name, methods=others[::-1], training=short, folds=1)
    train(project, silent, data_set=source.name, method="mmfcnn", training=short)
    model = train(project, silent, data_set=source.name)
    today = [replace(record("outer race", 1_500, 1, "Bearing today"), label="", group="")]
    recordings = sets.store_specimens(project, sets.SETS_TO_DIAGNOSE, "Bearing today", today)
    diagnose(project, silent, model=model.name, recordings=recordings.name)
