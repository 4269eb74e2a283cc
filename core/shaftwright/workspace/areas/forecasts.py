"""Stored forecasters, and how each did on a recording.

A model's file is a model file, and its data is `{"recording", "seconds"}`. A test's data is
`{"model", "recording", "recording_state", "outcome", "seconds", "notes", "trained_here"}`.
"""

import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from shaftwright.errors import validated
from shaftwright.forecasting.evaluation import held_out_start
from shaftwright.forecasting.methods import Training
from shaftwright.forecasting.model import ForecastModel
from shaftwright.forecasting.outcome import Outcome, try_out
from shaftwright.progress import Progress, part, silent
from shaftwright.results import State
from shaftwright.workspace.areas import signals
from shaftwright.workspace.project import Item, Project
from shaftwright.workspace.status import Status

MODEL, TEST, SWARM = "forecast model", "forecast test", "unfinished swarm"

_USEFUL_SKILL = 0.1


@dataclass(frozen=True)
class ForecastTest:
    item: Item

    @cached_property
    def outcome(self) -> Outcome:
        return validated(Outcome, self.item.data["outcome"], self.item.name)

    @property
    def model(self) -> str:
        return str(self.item.data["model"])

    @property
    def recording(self) -> str:
        return str(self.item.data["recording"])

    @property
    def notes(self) -> dict[str, Any]:
        return dict(self.item.data["notes"])

    @property
    def state(self) -> State:
        return "good" if self.outcome.skill >= _USEFUL_SKILL else "caution"


@dataclass(frozen=True)
class _ProjectJournal:
    project: Project
    name: str

    def read(self) -> dict[str, Any]:
        item = self.project.get(SWARM, self.name)
        return item.data if item else {}

    def write(self, entry: dict[str, Any]) -> None:
        self.project.save(SWARM, self.name, entry)


def train(
    project: Project,
    progress: Progress,
    *,
    recording: str,
    training: dict[str, Any],
    step: int | None = None,
) -> None:
    """Train on all but the end of a recording, and test on that end."""
    options = validated(Training, training, "Options")
    source = project.require(signals.RECORDING, recording)
    loaded = signals.load_recording(source)
    channel = loaded.channel(options.channel)
    wanted = f"{options.title}, {recording[:120]}, {channel.name[:120]}"
    started = time.perf_counter()
    model = ForecastModel.train(
        loaded,
        options,
        samples=held_out_start(len(channel.samples), options.horizon),
        synthetic=source.synthetic,
        journal=_ProjectJournal(project, wanted),
        progress=part(progress, 0, 0.7),
    )
    data = {"recording": recording, "seconds": time.perf_counter() - started}
    outcome = try_out(model, model.read(loaded), step, part(progress, 0.7, 1))
    name = _free_name(project, wanted)
    file = (f"{name[:100]}.model", model.to_bytes())
    item = project.save(MODEL, name, data, file=file, synthetic=source.synthetic)
    _save_test(project, name, item, model, source, outcome)
    if unfinished := project.get(SWARM, wanted):
        project.delete(unfinished)


def apply(project: Project, progress: Progress, *, model: str, recordings: list[str]) -> None:
    """Test one trained model on the ends of other recordings, such as other bearing states."""
    item = project.require(MODEL, model)
    loaded = ForecastModel.load(item.file)
    for index, name in enumerate(recordings):
        source = project.require(signals.RECORDING, name)
        share = part(progress, index / len(recordings), (index + 1) / len(recordings))
        outcome = try_out(loaded, loaded.read(signals.load_recording(source)), progress=share)
        title = model if name == item.data["recording"] else f"{model[:170]}, on {name[:120]}"
        _save_test(project, title, item, loaded, source, outcome)


def tests(
    project: Project, *, recording: str | None = None, model: str | None = None
) -> list[ForecastTest]:
    """The tests on one recording, or of one model, newest first.

    A test no longer counts once its recording is corrected, replaced or deleted.
    """
    states = {item.name: _state(item) for item in project.items(signals.RECORDING)}
    return [
        ForecastTest(item)
        for item in project.items(TEST)
        if recording in (None, item.data["recording"])
        and model in (None, item.data["model"])
        and item.data["recording_state"] == states.get(item.data["recording"])
    ]


def delete_model(project: Project, model: str) -> None:
    """Delete a model and its tests."""
    for test in project.items(TEST):
        if test.data["model"] == model:
            project.delete(test)
    if item := project.get(MODEL, model):
        project.delete(item)


def _state(recording: Item) -> dict[str, Any]:
    """The file's hash and the corrections, which unlike a revision survive an export."""
    return {"sha256": recording.file.parent.name, **recording.data}


def _free_name(project: Project, wanted: str) -> str:
    return project.unused_name(TEST, project.unused_name(MODEL, wanted))


def _save_test(
    project: Project, name: str, item: Item, model: ForecastModel, source: Item, outcome: Outcome
) -> None:
    data = {
        "model": item.name,
        "recording": source.name,
        "recording_state": _state(source),
        "outcome": outcome.model_dump(),
        "seconds": item.data["seconds"],
        "notes": model.card.settings["notes"],
        "trained_here": source.name == item.data["recording"],
    }
    project.save(TEST, name, data, synthetic=source.synthetic or item.synthetic)


def add_example(project: Project) -> None:
    for recording, method in (
        (signals.HEALTHY_EXAMPLE, "ridge"),
        (signals.WORN_EXAMPLE, "neighbours"),
        (signals.WORN_EXAMPLE, "auto"),
    ):
        train(project, silent, recording=recording, training={"method": method})


def status(project: Project) -> Status | None:
    test = next(iter(tests(project)), None)
    if test is None:
        return None
    outcome = test.outcome
    headline = f"{max(0.0, 100 * outcome.skill):.0f} % less error than a naive rule"
    detail = f"{outcome.title} on {test.recording}, {1000 * outcome.horizon_s:.3g} ms ahead"
    return Status("Forecast", headline, detail, "neutral", "forecast", test.item.synthetic)
