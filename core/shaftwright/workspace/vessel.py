"""A project across all its areas: the example vessel, and the state at a glance."""

import hashlib

from filelock import FileLock

from shaftwright.resources import ASSETS
from shaftwright.workspace import areas
from shaftwright.workspace.archive import import_project
from shaftwright.workspace.project import Project
from shaftwright.workspace.status import Status, worst_first
from shaftwright.workspace.store import Workspace

EXAMPLE_NAME = "Example vessel"
EXAMPLE_ARCHIVE = ASSETS / "examples" / "vessel.zip"
"""Made by `shaftwright.workspace.example`, since its networks take minutes to train."""


def add_example(workspace: Workspace) -> Project:
    """A fresh copy of the example vessel, for the user to change at will."""
    with EXAMPLE_ARCHIVE.open("rb") as stream:
        return import_project(workspace, stream, EXAMPLE_ARCHIVE.name)


def tour_vessel(workspace: Workspace) -> Project:
    """The example vessel as shipped, kept aside where no user's edit can spoil the tour."""
    edition = hashlib.sha256(EXAMPLE_ARCHIVE.read_bytes()).hexdigest()[:12]
    with FileLock(workspace.root / "example.lock"):
        kept = Workspace(workspace.root / "example")
        if edition not in [project.name for project in kept.projects()]:
            for outdated in kept.projects():
                kept.delete_project(outdated)
            kept.rename_project(add_example(kept), edition)
        return kept.project(edition)


def projects_or_example(workspace: Workspace) -> list[Project]:
    """The projects. An empty workspace gets the example, once, however many tabs ask."""
    if projects := workspace.projects():
        return projects
    with FileLock(workspace.root / "first-start.lock"):
        return workspace.projects() or [add_example(workspace)]


def overview(project: Project) -> dict[str, list[Status]]:
    """Every judged item, by the title of its topic. Titles and their items come worst first."""
    topics = [topic for area in areas.load_all() for topic in getattr(area, "TOPICS", ())]
    found: dict[str, list[Status]] = {}
    for status in worst_first(status for topic in topics for status in topic.statuses(project)):
        found.setdefault(status.title, []).append(status)
    return found
