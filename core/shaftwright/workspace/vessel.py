"""A project across all its areas: the example vessel, and the state at a glance."""

from tempfile import TemporaryDirectory

from filelock import FileLock

from shaftwright import __version__
from shaftwright.progress import Progress, silent
from shaftwright.workspace import areas
from shaftwright.workspace.project import Project
from shaftwright.workspace.status import Status, worst_first
from shaftwright.workspace.store import Workspace

EXAMPLE_NAME = "Example vessel"


def tour_vessel(workspace: Workspace, progress: Progress = silent) -> Project:
    """The example vessel as calculated, kept aside where no user's edit can spoil the tour."""
    with FileLock(workspace.root / "example.lock"):
        kept = Workspace(workspace.root / "example")
        if __version__ not in [project.name for project in kept.projects()]:
            for outdated in kept.projects():
                kept.delete_project(outdated)
            with TemporaryDirectory() as folder:
                draft = Workspace(folder).create_project(EXAMPLE_NAME)
                for index, area in enumerate(areas.load_all()):
                    progress(index / len(areas.NAMES), "Calculating the example vessel")
                    if hasattr(area, "add_example"):
                        area.add_example(draft)
                _copy(draft, kept, __version__)
        return kept.project(__version__)


def add_example(workspace: Workspace, progress: Progress = silent) -> Project:
    """A fresh copy of the example vessel, for the user to change at will."""
    return _copy(tour_vessel(workspace, progress), workspace, EXAMPLE_NAME)


def projects_or_example(workspace: Workspace, progress: Progress = silent) -> list[Project]:
    """The projects. An empty workspace gets the example, once, however many tabs ask."""
    if projects := workspace.projects():
        return projects
    with FileLock(workspace.root / "first-start.lock"):
        return workspace.projects() or [add_example(workspace, progress)]


def overview(project: Project) -> dict[str, list[Status]]:
    """Every judged item, by the title of its topic. Titles and their items come worst first."""
    topics = [topic for area in areas.load_all() for topic in getattr(area, "TOPICS", ())]
    found: dict[str, list[Status]] = {}
    for status in worst_first(status for topic in topics for status in topic.statuses(project)):
        found.setdefault(status.title, []).append(status)
    return found


def _copy(project: Project, workspace: Workspace, name: str) -> Project:
    items = project.items()
    return workspace.adopt(name, items, [item.path and item.file for item in items])
