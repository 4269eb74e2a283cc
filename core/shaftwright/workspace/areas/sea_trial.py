"""Stored sea trials: the plan of each, and a result for each of its measuring points."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from shaftwright.errors import InputError
from shaftwright.files.channels import Recording
from shaftwright.files.text import quoted
from shaftwright.progress import Progress, silent
from shaftwright.signals.levels import measures_motion
from shaftwright.signals.sea_trial.acceptance import TrialAcceptance
from shaftwright.signals.sea_trial.level_check import LevelCheck
from shaftwright.signals.sea_trial.plan import MeasuringPoint, TrialPlan
from shaftwright.signals.sea_trial.run_up import RunUp
from shaftwright.workspace.areas import signals
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import Item, Project
from shaftwright.workspace.provenance import changes
from shaftwright.workspace.status import Topic

if TYPE_CHECKING:
    from shaftwright.reports.document import Report

EXAMPLE_NAME = "Builder's trial"


@dataclass(frozen=True)
class StoredLevel:
    trial: str
    point: MeasuringPoint
    result: LevelCheck


@dataclass(frozen=True)
class StoredRunUp:
    trial: str
    point: MeasuringPoint
    result: RunUp


TRIALS = Kind("sea_trial", TrialPlan)
LEVELS = Kind("vibration_level", StoredLevel)
RUN_UPS = Kind("run-up", StoredRunUp)


@TRIALS.aspect("point")
def _plan_of_point(item: Item, title: str) -> object:
    """The point's own row, and the settings that bear on it."""
    plan = TRIALS.load(item)
    own = tuple(point for point in plan.points if point.title == title)
    return replace(plan, points=own, orders=plan.orders if any(p.is_run_up for p in own) else ())


def results_of(project: Project, trial: str) -> dict[MeasuringPoint, Item]:
    """Whether they are current or not."""
    kinds: tuple[Kind[Any], ...] = (LEVELS, RUN_UPS)
    stored = ((kind.load(item), item) for kind in kinds for item in kind.items(project))
    return {content.point: item for content, item in stored if content.trial == trial}


def acceptance(project: Project, trial: Item) -> TrialAcceptance:
    """With the results that are current."""
    plan, stored = TRIALS.load(trial), results_of(project, trial.name)
    return TrialAcceptance(
        plan,
        {
            point: (RUN_UPS if point.is_run_up else LEVELS).load(stored[point]).result
            for point in plan.points
            if point in stored and not changes(project, stored[point])
        },
    )


def save_plan(project: Project, trial: Item, plan: TrialPlan) -> Item:
    """Results of points that are gone from the plan, or changed in it, go too."""
    saved = TRIALS.update(project, trial, plan)
    for point, item in results_of(project, trial.name).items():
        if point not in plan.points:
            project.delete(item)
    return saved


def measure(project: Project, progress: Progress, trial: str) -> None:
    """Measure each point that has no current result. One that fails does not stop the others."""
    item = TRIALS.require(project, trial)
    plan, faults = TRIALS.load(item), []
    points = sorted(acceptance(project, item).missing, key=lambda point: point.recording)
    load = lru_cache(maxsize=1)(signals.load_recording)
    for number, point in enumerate(points):
        progress(number / len(points), point.title)
        try:
            recording = signals.RECORDINGS.require(project, point.recording)
            channels = point.channels_in(load(recording))
            result = plan.measure(point, *channels)
        except InputError as error:
            faults.append(f"{quoted(point.title)}: {error}")
            continue
        inputs = [signals.CHANNEL.of(recording, channel=each.name) for each in channels]
        inputs.append(_plan_of_point.of(item, title=point.title))
        if earlier := results_of(project, trial).get(point):
            project.delete(earlier)
        kind: Kind[Any] = RUN_UPS if point.is_run_up else LEVELS
        name, content = f"{trial[:80]}: {point.title[:200]}", kind.content(trial, point, result)
        kind.add(project, name, content, inputs=inputs, synthetic=recording.synthetic)
    if faults:
        raise InputError(" ".join(faults[:3]) + f" And {len(faults) - 3} more." * (len(faults) > 3))


def new_points(
    plan: TrialPlan, recording: Recording, speed: float | str | None, is_run_up: bool, place: str
) -> tuple[MeasuringPoint, ...]:
    """A point for each of the recording's channels that can be measured and is not yet."""
    taken = {point.channel for point in plan.points if point.recording == recording.name}
    usable = [each for each in recording.channels if each.name != speed]
    usable = [each for each in usable if is_run_up or measures_motion(each.unit)]
    if is_run_up and not isinstance(speed, str):
        raise InputError("A run-up needs a speed channel. Choose one.")
    if not usable:
        raise InputError(
            f"{recording.name} has no channel with a unit of acceleration, velocity or "
            "displacement. Enter the units under the recording, above."
        )
    place = "" if is_run_up else place
    points = (
        MeasuringPoint(at.name, recording.name, at.name, speed, is_run_up, place) for at in usable
    )
    titles = {point.title for point in plan.points}
    return tuple(at for at in points if at.channel not in taken and at.title not in titles)


def report(project: Project, trial: Item) -> Report | None:
    from shaftwright.reports.sea_trial import acceptance_report
    from shaftwright.workspace.report_inputs import with_inputs

    result, stored = acceptance(project, trial), results_of(project, trial.name)
    if not stored:
        return None
    recordings = (signals.RECORDINGS.get(project, at.recording) for at in result.plan.points)
    outdated = (item for point, item in stored.items() if point not in result.results)
    written = acceptance_report(f"{project.name}, {trial.name}", result)
    return with_inputs(written, project, [trial, *recordings, *outdated])


def add_example(project: Project) -> None:
    from shaftwright.signals.sea_trial.example import PLAN, example_recordings

    for recording in example_recordings():
        signals.save_recording(project, recording.name, recording, synthetic=True)
    TRIALS.save(project, EXAMPLE_NAME, PLAN, synthetic=True)
    measure(project, silent, EXAMPLE_NAME)


TOPICS = (
    Topic("Sea trial", "sea_trial", TRIALS, lambda project, at: acceptance(project, at).conclusion),
)
