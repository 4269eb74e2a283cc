"""The vibration of a project's shaft lines. It is calculated afresh, so nothing is stored."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from shaftwright.errors import InputError
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.torsion import Torsion
from shaftwright.reports.document import Report
from shaftwright.results import Verdict
from shaftwright.workspace.areas.shaft import LINES, designs
from shaftwright.workspace.project import Item, Project
from shaftwright.workspace.report_inputs import with_inputs
from shaftwright.workspace.status import Topic

if TYPE_CHECKING:
    from shaftwright.vibration.assessment import VibrationAssessment


@lru_cache(maxsize=8)
def assessment_of(line: ShaftLine) -> VibrationAssessment:
    from shaftwright.vibration.assessment import VibrationAssessment  # SciPy is slow to import

    return VibrationAssessment.of(line)


def report(project: Project, item: Item) -> Report:
    from shaftwright.reports.shaft_vibration import vibration_report

    found = assessment_of(LINES.load(item))
    return with_inputs(vibration_report(found), project, [item])


def _has_vibration_data(item: Item) -> bool:
    try:
        line = LINES.load(item)
    except InputError:  # the card of the shaft lines says why
        return False
    inertias = any(load.polar_inertia_kg_m2 for load in line.loads)
    return bool(inertias or line.thrust_bearing or line.torsion != Torsion())


def _judge(project: Project, item: Item) -> Verdict:
    return assessment_of(LINES.load(item)).conclusion


TOPICS = (
    Topic(
        "Shaft vibration",
        "shaft_vibration",
        LINES,
        _judge,
        lambda project: filter(_has_vibration_data, designs(project)),
    ),
)
