"""Stored forecasters, and how each did on a recording."""

import time
from dataclasses import dataclass
from typing import Any

from shaftwright.forecasting.evaluation import held_out_start
from shaftwright.forecasting.methods import METHODS, Training
from shaftwright.forecasting.model import ForecastModel
from shaftwright.forecasting.outcome import ForecastTest, try_out
from shaftwright.learning.model_file import read_model
from shaftwright.progress import Progress, part, silent
from shaftwright.workspace.areas import signals
from shaftwright.workspace.areas.format_1 import by_name, channels_as_used
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import Item, Project
from shaftwright.workspace.provenance import Input, changes
from shaftwright.workspace.status import Topic


@dataclass(frozen=True)
class StoredForecaster:
    """Its file is a model file."""

    recording: str
    seconds: float


@dataclass(frozen=True)
class StoredTest:
    model: str
    recording: str
    outcome: ForecastTest
    seconds: float
    notes: dict[str, Any]
    trained_here: bool
    recording_state: dict[str, Any] | None = None
    """In format 1, the recording's digest and corrections."""

    @property
    def channel(self) -> str:
        return self.outcome.channel


MODELS = Kind("forecast model", StoredForecaster)
TESTS = Kind("forecast test", StoredTest)
SWARMS = Kind("unfinished swarm", dict[str, Any])


@dataclass(frozen=True)
class _ProjectJournal:
    project: Project
    name: str

    def read(self) -> dict[str, Any]:
        item = SWARMS.get(self.project, self.name)
        return SWARMS.load(item) if item else {}

    def write(self, entry: dict[str, Any]) -> None:
        SWARMS.save(self.project, self.name, entry)


def train(
    project: Project,
    progress: Progress,
    *,
    recording: str,
    training: dict[str, Any],
    step: int | None = None,
) -> None:
    """Train on all but the end of a recording, and test on that end."""
    options, source = Training.of(training), signals.RECORDINGS.require(project, recording)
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
    stored = StoredForecaster(recording, time.perf_counter() - started)
    outcome = try_out(model, model.read(loaded), step, part(progress, 0.7, 1))
    name = project.unused_name(TESTS.key, project.unused_name(MODELS.key, wanted))
    file = (f"{name[:100]}.model", model.to_bytes())
    inputs = [signals.CHANNEL.of(source, channel=each) for each in model.card.inputs]
    item = MODELS.save(project, name, stored, file=file, inputs=inputs, synthetic=source.synthetic)
    _save_test(project, item, model, source, outcome)
    if unfinished := SWARMS.get(project, wanted):
        project.delete(unfinished)


def apply(project: Project, progress: Progress, *, model: str, recordings: list[str]) -> None:
    """Test one trained model on the ends of other recordings, such as other bearing states."""
    item = MODELS.require(project, model)
    loaded = ForecastModel.load(item.file)
    for index, name in enumerate(recordings):
        source = signals.RECORDINGS.require(project, name)
        share = part(progress, index / len(recordings), (index + 1) / len(recordings))
        outcome = try_out(loaded, loaded.read(signals.load_recording(source)), progress=share)
        _save_test(project, item, loaded, source, outcome)


def _save_test(
    project: Project, item: Item, model: ForecastModel, source: Item, outcome: ForecastTest
) -> None:
    stored, notes = MODELS.load(item), model.card.settings["notes"]
    is_own = source.name == stored.recording
    channels = (outcome.channel, *model.card.inputs[1:])
    TESTS.save(
        project,
        item.name if is_own else f"{item.name[:170]}, on {source.name[:120]}",
        StoredTest(item.name, source.name, outcome, stored.seconds, notes, is_own),
        inputs=[MODELS.whole.of(item), *(signals.CHANNEL.of(source, channel=c) for c in channels)],
        synthetic=source.synthetic or item.synthetic,
    )


def tests(project: Project, **wanted: str) -> list[Item]:
    """The tests that have a given `model`, `recording` or `channel`, newest first."""
    return [
        item
        for item in TESTS.items(project)
        if all(getattr(TESTS.load(item), name) == value for name, value in wanted.items())
    ]


def best_first(project: Project, items: list[Item]) -> list[Item]:
    """Tests by their skill, with those that are out of date last."""
    ranked = sorted(items, key=lambda at: -TESTS.load(at).outcome.evaluation.skill)
    return sorted(ranked, key=lambda at: bool(changes(project, at)))


def _best_tests(project: Project) -> list[Item]:
    """One for each channel of each recording. It is out of date only if all of them are."""
    best: dict[tuple[str, str], Item] = {}
    for item in best_first(project, TESTS.items(project)):
        best.setdefault((TESTS.load(item).recording, TESTS.load(item).channel), item)
    return list(best.values())


TOPICS = (
    Topic(
        "Forecast", "forecast", TESTS, lambda _, at: TESTS.load(at).outcome.conclusion, _best_tests
    ),
)


@MODELS.in_format_1
def _model_inputs(project: Project, item: Item) -> list[Input]:
    """A model kept no record of its recording, but its test of the same name did."""
    name, channels = MODELS.load(item).recording, read_model(item.file, ForecastModel.job)[0].inputs
    recording, test = signals.RECORDINGS.get(project, name), TESTS.get(project, item.name)
    if recording and test and recording.revision > test.revision:
        return channels_as_used(project, item, name, channels, TESTS.load(test).recording_state)
    return [by_name(project, item, signals.CHANNEL, name, channel=each) for each in channels]


@TESTS.in_format_1
def _test_inputs(project: Project, item: Item) -> list[Input]:
    stored = TESTS.load(item)
    model = MODELS.get(project, stored.model)
    further = read_model(model.file, ForecastModel.job)[0].inputs[1:] if model else []
    channels = [stored.channel, *further]
    used = channels_as_used(project, item, stored.recording, channels, stored.recording_state)
    return [MODELS.whole.named(stored.model, model), *used]


def add_example(project: Project) -> None:
    train(project, silent, recording=signals.HEALTHY_EXAMPLE, training={"method": "neighbours"})
    # Short runs of narrow networks keep the archive small. The page shows their steps.
    short = {"width": 32, "epochs": 4, "steps": 150, "learning_rate": 0.008}
    short |= {"particles": 3, "iterations": 2, "trial_epochs": 1, "trial_steps": 40, "widest": 32}
    for name, method in reversed(METHODS.items()):
        training = {"method": name, **(short if method.needs_torch else {})}
        train(project, silent, recording=signals.WORN_EXAMPLE, training=training)
