"""A project's rafts. Each is stored as the text of its file."""

from functools import lru_cache

from shaftwright.files.text import name_key
from shaftwright.loads.campaign import Rig
from shaftwright.loads.trials import Commissioning
from shaftwright.mechanics.raft import Raft, example_text
from shaftwright.reports.raft_results import verdict
from shaftwright.workspace.project import Item, Project
from shaftwright.workspace.status import Topic
from shaftwright.workspace.toml_kind import TomlKind

RAFTS = TomlKind("raft", Raft)


@lru_cache(maxsize=8)
def design_of(item: Item) -> Commissioning:
    return Commissioning.of(RAFTS.load(item))


TOPICS = (Topic("Raft", "raft_model", RAFTS, lambda _, item: verdict(design_of(item).levelled)),)


def raft_of(project: Project, rig: Rig) -> Item | None:
    """The newest raft that has this rig's springs."""
    springs = set(map(name_key, rig.springs))
    for item in RAFTS.items(project):
        if set(map(name_key, RAFTS.load(item).spring_names)) == springs:
            return item
    return None


def add_example(project: Project) -> None:
    RAFTS.save_text(project, example_text("paper"), "paper")
