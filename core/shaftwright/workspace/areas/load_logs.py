"""Watched logs. Each has its log's name, and its file holds every row's loads."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from shaftwright.loads.limits import Limits
from shaftwright.loads.monitor_result import MonitorResult
from shaftwright.loads.monitoring import monitor
from shaftwright.loads.twin import Twin, service_log
from shaftwright.progress import Progress, silent
from shaftwright.workspace.areas import loads, signals
from shaftwright.workspace.areas.load_limits import as_input, limits_item, load_limits, save_limits
from shaftwright.workspace.areas.raft import RAFTS
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import Item, Project
from shaftwright.workspace.provenance import Input, since_changed
from shaftwright.workspace.status import Topic

LOG = "load log"
"""The purpose under which a log is stored as a table."""


@dataclass(frozen=True)
class WatchedLog:
    watch: MonitorResult
    inputs: dict[str, Any]
    """`model` is the load model's name. Format 1 also has `files` and the log's corrections."""


WATCHED_LOGS = Kind("watched log", WatchedLog)
TOPICS = (
    Topic("Loads in service", "load_monitor", WATCHED_LOGS, lambda _, at: result_of(at).conclusion),
)


def result_of(item: Item) -> MonitorResult:
    return WATCHED_LOGS.load(item).watch


def model_name(item: Item) -> str:
    return WATCHED_LOGS.load(item).inputs["model"]


def watch_log(project: Project, progress: Progress, *, model: str, log: str) -> None:
    """The job that watches a stored log."""
    model_item, table = loads.MODELS.require(project, model), signals.TABLES.require(project, log)
    trained, stored_limits = loads.model_of(model_item), limits_item(project)
    limits, order = load_limits(stored_limits, trained.rig), signals.TABLES.load(table).date_order
    inputs = [loads.MODELS.whole.of(model_item), signals.TABLE_CONTENT.of(table)]
    inputs.append(as_input(stored_limits, limits))
    with TemporaryDirectory() as folder:
        out, pieces = Path(folder) / "loads.csv", partial(signals.load_pieces, table, growing=True)
        result = monitor(trained, pieces, limits, out=out, date_order=order, progress=progress)
        content = WatchedLog(result, {"model": model})
        synthetic = model_item.synthetic or table.synthetic
        WATCHED_LOGS.save(project, log, content, file=out, inputs=inputs, synthetic=synthetic)


@WATCHED_LOGS.in_format_1
def _inputs_in_format_1(project: Project, item: Item) -> list[Input]:
    corrections = dict(WATCHED_LOGS.load(item).inputs)
    name, (model_digest, log_digest) = corrections.pop("model"), corrections.pop("files")
    model, log = loads.MODELS.get(project, name), signals.TABLES.get(project, item.name)
    same_model = model and model.file_digest == model_digest
    same_log = log and (log.file_digest, log.content) == (log_digest, corrections)
    return [
        since_changed(loads.MODELS.whole.named(name, model), not same_model),
        since_changed(signals.TABLE_CONTENT.named(item.name, log), not same_log),
        as_input(limits_item(project), result_of(item).limits),
    ]


def add_example(project: Project) -> None:
    """A week in service, in which two springs leak and a gauge drifts."""
    raft = RAFTS.load(RAFTS.items(project)[0])
    low, high = np.array([(2200.0, 2520.0), (1700.0, 2100.0), (3300.0, 3900.0)]).T
    save_limits(project, None, loads=Limits(raft.load_names, ("kg",) * 3, low, high))
    week = service_log(Twin.build(raft), leaks={"V5": 0.38, "V7": 0.38}, drifts_ue={"C4": 4.0})
    log = signals.save_table(project, "A week in service", week.table, purpose=LOG, synthetic=True)
    watch_log(project, silent, model=loads.MODELS.items(project)[0].name, log=log.name)
