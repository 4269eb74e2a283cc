"""The condition survey of a project's trends, defect checks and diagnoses."""

from collections.abc import Sequence
from contextlib import suppress

from shaftwright.errors import InputError
from shaftwright.forecasting.trend.assessment import Trend
from shaftwright.reports import condition_survey as parts
from shaftwright.reports.document import Report
from shaftwright.workspace.areas import defects, diagnosis, trends
from shaftwright.workspace.project import Item, Project
from shaftwright.workspace.provenance import changes
from shaftwright.workspace.report_inputs import with_inputs

_TOPICS = {at.kind.key: at for at in (trends.TRENDED, defects.CHECKED, diagnosis.DIAGNOSED)}


def results(project: Project) -> list[Item]:
    """All that a survey can hold."""
    return [item for at in _TOPICS.values() for item in (at.shown or at.kind.items)(project)]


def report(project: Project) -> Report | None:
    """The survey of every bearing, or None if there is no result."""
    return survey(project, items) if (items := results(project)) else None


def survey(project: Project, items: Sequence[Item], replay: Trend | None = None) -> Report:
    """`replay` stands for the stored trend of its name, as that was at an earlier reading."""
    found = [_part(project, item, replay) for item in items]
    return with_inputs(parts.condition_survey(project.name, found), project, items)


def _part(project: Project, item: Item, replay: Trend | None) -> parts.SurveyPart:
    if not changes(project, item):
        with suppress(InputError):
            if item.kind == defects.CHECKS.key:
                return parts.defects_part(defects.load_check(item), item.name)
            if item.kind == diagnosis.DIAGNOSES.key:
                return parts.diagnosis_part(diagnosis.DIAGNOSES.load(item), item.name)
            is_replayed = replay and replay.history.name == item.name
            return parts.trend_part(replay if replay and is_replayed else trends.load_trend(item))
    # The topic's verdict says why the item has no section.
    title = f"{item.noun.capitalize()}: {item.name}"
    return parts.SurveyPart(title, _TOPICS[item.kind].verdict(project, item))
