"""The old names of trends, defects and survey, until their users have moved."""

from shaftwright.workspace.areas import defects, trends
from shaftwright.workspace.areas.defects import load_check
from shaftwright.workspace.areas.survey import report
from shaftwright.workspace.areas.trends import EXAMPLE_TREND, load_trend
from shaftwright.workspace.project import Project

__all__ = ["EXAMPLE_TREND", "load_check", "load_trend", "report"]
TREND, CHECK = trends.TRENDS.key, defects.CHECKS.key
TOPICS = (*trends.TOPICS, *defects.TOPICS)


def add_example(project: Project) -> None:
    trends.add_example(project)
    defects.add_example(project)
