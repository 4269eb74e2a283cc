"""A project's rafts, load limits, present pressures and watched logs.

A raft is stored as the text of its file. The limits are `{"loads": {name: {"unit", "low",
"high"}}, "springs": ...}`, with null for no limit. The present state is `{"source",
"pressures_MPa", "strains_ue", "loads_kg"}`, each by name. A watched log is `{"watch", "inputs"}`,
and its file holds every row's loads.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import asdict, replace
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files.text import name_key
from shaftwright.files.units import convert
from shaftwright.loads.advice import Advice, advise
from shaftwright.loads.campaign import Rig
from shaftwright.loads.frozen import frozen_error
from shaftwright.loads.limits import Limits
from shaftwright.loads.model import LoadModel
from shaftwright.loads.monitoring import monitor
from shaftwright.loads.trials import Commissioning
from shaftwright.loads.twin import Twin
from shaftwright.loads.twin_log import service_log
from shaftwright.loads.watch import Watch
from shaftwright.mechanics.raft import Raft, example_text
from shaftwright.progress import Progress, silent
from shaftwright.reports.document import Report
from shaftwright.workspace.areas import loads, signals
from shaftwright.workspace.project import NEW, Item, Project
from shaftwright.workspace.status import Status
from shaftwright.workspace.toml_kind import TomlKind

RAFTS = TomlKind("raft", Raft)
LIMITS, PRESENT, WATCH = "load limits", "present pressures", "watched log"
LEVELLED = "the levelled pressures"
LOG = "load log"
"""The purpose under which a log is stored as a table."""


@lru_cache(maxsize=8)
def design_of(item: Item) -> Commissioning:
    return Commissioning.of(RAFTS.load(item))


def raft_of(project: Project, rig: Rig) -> Item | None:
    """The newest raft that has this rig's springs."""
    springs = set(map(name_key, rig.springs))
    rafts = project.items(RAFTS.key)
    return next(
        (at for at in rafts if set(map(name_key, RAFTS.load(at).spring_names)) == springs), None
    )


def load_limits(item: Item | None, rig: Rig) -> Limits:
    return _limits(item, "loads", Limits.none(rig.loads, rig.load_units))


def spring_ranges(item: Item | None, rig: Rig) -> Limits:
    return _limits(item, "springs", Limits.none(rig.springs, ("MPa",) * len(rig.springs)))


def _limits(item: Item | None, part: str, limits: Limits) -> Limits:
    stored = _by_key(item, part)
    for at, (name, unit) in enumerate(zip(limits.names, limits.units, strict=True)):
        entry = stored.get(name_key(name), {})
        for side in ("low", "high"):
            if entry.get(side) is not None:
                getattr(limits, side)[at] = convert(entry[side], entry["unit"], unit)
    return limits


def save_limits(project: Project, based_on: Item | None, **parts: Limits) -> Item:
    """Store the limits of `loads`, of `springs` or of both. Those of other rigs are kept."""
    data = dict(based_on.data) if based_on else {}
    for part, limits in parts.items():
        keys = set(map(name_key, limits.names))
        data[part] = {k: at for k, at in data.get(part, {}).items() if name_key(k) not in keys}
        for name, unit, *sides in zip(
            limits.names, limits.units, limits.low, limits.high, strict=True
        ):
            low, high = (side if np.isfinite(side) else None for side in sides)
            data[part][name] = {"unit": unit, "low": low, "high": high}
    return project.save(LIMITS, "Limits", data, revision=_revision(based_on))


def present_state(item: Item | None, model: LoadModel) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pressures, strains and measured loads (NaN: none). Another rig's give way to the level."""
    rig = model.rig
    pressures, strains, measured = (
        np.array([_by_key(item, part).get(name_key(name), np.nan) for name in names])
        for part, names in _parts(rig).items()
    )
    if np.isnan(pressures).any():
        return model.reference_mpa, strains * np.nan, measured * np.nan
    return pressures, strains, measured / rig.kg_per_unit


def present_source(item: Item | None, rig: Rig) -> str:
    """Where the readings of `present_state` came from."""
    known = set(map(name_key, rig.springs)) <= set(_by_key(item, "pressures_MPa"))
    return item.data["source"] if item and known else LEVELLED


def save_present(
    project: Project,
    based_on: Item | None,
    source: str,
    pressures_mpa: dict[str, float],
    strains_ue: dict[str, float] | None = None,
    loads_kg: dict[str, float] | None = None,
    *,
    synthetic: bool = False,
) -> Item:
    """`source` says in a few words where the readings came from."""
    data = {"source": source, "pressures_MPa": pressures_mpa}
    data |= {"strains_ue": strains_ue or {}, "loads_kg": loads_kg or {}}
    return project.save(PRESENT, "Present", data, synthetic=synthetic, revision=_revision(based_on))


def newest_row_of(watched: Item) -> str:
    watch = watch_of(watched)
    return f"{watch.log}, {watch.when(watch.latest.seconds)}"


def take_present_from(project: Project, based_on: Item | None, watched: Item) -> Item:
    latest, source = watch_of(watched).latest, newest_row_of(watched)
    if watch_of(watched).ends_frozen:
        raise frozen_error(watched.name, watch_of(watched).when(latest.seconds))
    readings = latest.pressures_mpa, latest.strains_ue
    return save_present(project, based_on, source, *readings, synthetic=watched.synthetic)


def advice_of(
    model: LoadModel, limits: Item | None, present: Item | None, raft: Item | None
) -> Advice:
    pressures, strains, measured = present_state(present, model)
    return advise(
        model,
        pressures,
        load_limits(limits, model.rig),
        strains_ue=strains,
        measured=measured,
        raft=RAFTS.load(raft) if raft else None,
        ranges=spring_ranges(limits, model.rig),
    )


def watch_log(project: Project, progress: Progress, *, model: str, log: str) -> None:
    """The job that watches a stored log."""
    model_item, log_item = project.require(loads.MODEL, model), project.require(signals.TABLE, log)
    trained = loads.model_of(model_item)
    limits = load_limits(project.latest(LIMITS), trained.rig)
    with TemporaryDirectory() as folder:
        out = Path(folder) / "loads.csv"
        pieces = partial(signals.load_pieces, log_item, growing=True)
        order = signals.TABLES.load(log_item).date_order
        watch = monitor(trained, pieces, limits, out=out, date_order=order, progress=progress)
        data = {"watch": asdict(watch), "inputs": _inputs(model_item, log_item)}
        synthetic = model_item.synthetic or log_item.synthetic
        project.save(WATCH, log, data, file=out, synthetic=synthetic)


@lru_cache(maxsize=8)
def watch_of(item: Item) -> Watch:
    return Watch.from_dict(item.data["watch"])


def is_current(project: Project, watched: Item, model: Item) -> bool:
    """Whether the log was watched with this model and with today's limits."""
    log = project.get(signals.TABLE, watched.name)
    if log is None or watched.data["inputs"] != _inputs(model, log):
        return False
    watch = watch_of(watched)
    return watch.was_judged_by(_limits(project.latest(LIMITS), "loads", watch.no_limits))


def _inputs(model: Item, log: Item) -> dict[str, object]:
    # A file's folder is named after its content, which an export and import leave as it is.
    return {"model": model.name, "files": [at.file.parent.name for at in (model, log)], **log.data}


def _parts(rig: Rig) -> dict[str, tuple[str, ...]]:
    return {"pressures_MPa": rig.springs, "strains_ue": rig.gauges, "loads_kg": rig.loads}


def _by_key(item: Item | None, part: str) -> dict:
    return {name_key(name): at for name, at in (item.data.get(part, {}) if item else {}).items()}


def _revision(item: Item | None) -> int:
    return item.revision if item else NEW


def report(project: Project, model: Item | None = None, raft: Item | None = None) -> Report | None:
    """The commissioning report: by default of the newest model, and of the raft that it is of."""
    from shaftwright.reports.raft_commissioning import Record, commissioning_report

    if model is None and raft is None:
        model = project.latest(loads.MODEL)
    trained = loads.model_of(model) if model else None
    raft = raft or (raft_of(project, trained.rig) if trained else project.latest(RAFTS.key))
    if raft is None and trained is None:
        return None
    record, used = Record(design_of(raft) if raft else None, trained), [raft, model]
    if model and trained:
        limits, present = project.latest(LIMITS), project.latest(PRESENT)
        watched = next((at for at in project.items(WATCH) if is_current(project, at, model)), None)
        bounds = load_limits(limits, trained.rig)
        record = replace(record, limits=bounds, watch=watch_of(watched) if watched else None)
        used += [limits, watched]
        if present and bounds.are_set:
            with suppress(InputError):  # The page says why there is no advice.
                record = replace(record, advice=advice_of(trained, limits, present, raft))
                used.append(present)
    items = [item for item in used if item]
    inputs = [f"The {at.kind} '{at.name}', saved {at.saved_at:%Y-%m-%d %H:%M} UTC" for at in items]
    record = replace(record, synthetic=any(item.synthetic for item in items))
    return commissioning_report(record, project.name, inputs)


def add_example(project: Project) -> None:
    """A week in service, in which two springs leak and a gauge drifts."""
    raft = RAFTS.load(RAFTS.save_text(project, example_text("paper"), "paper"))
    low, high = np.array([(2200.0, 2520.0), (1700.0, 2100.0), (3300.0, 3900.0)]).T
    save_limits(project, None, loads=Limits(raft.load_names, ("kg",) * 3, low, high))
    week = service_log(Twin.build(raft), leaks={"V5": 0.38, "V7": 0.38}, drifts_ue={"C4": 4.0})
    log = signals.save_table(project, "A week in service", week.table, purpose=LOG, synthetic=True)
    watch_log(project, silent, model=project.items(loads.MODEL)[0].name, log=log.name)
    take_present_from(project, None, project.require(WATCH, log.name))


def status(project: Project) -> Status | None:
    if item := project.latest(WATCH):
        watch = watch_of(item)
        said = watch.headline, watch.detail, watch.verdict
        model = project.get(loads.MODEL, item.data["inputs"]["model"])
        if model and not is_current(project, item, model):
            said = "Watch the log again", "Its limits or its model have changed.", "caution"
        return Status("Loads in service", *said, "load_monitor", item.synthetic)
    if item := project.latest(RAFTS.key):
        raft = RAFTS.load(item)
        headline = f"{len(raft.springs)} air springs"
        return Status("Raft", headline, raft.name, "neutral", "raft_model", item.synthetic)
    return None
