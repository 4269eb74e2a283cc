"""The verdict on each item of a project, for its overview and its surveys."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from shaftwright.errors import InputError
from shaftwright.results import WORST_FIRST, Verdict
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import Item, Project
from shaftwright.workspace.provenance import out_of_date


@dataclass(frozen=True)
class Status:
    title: str
    page: str
    item: Item
    verdict: Verdict


@dataclass(frozen=True)
class Topic:
    """The items of one kind on the overview. Topics with one title share a card."""

    title: str
    """Such as "Engine alignment"."""
    page: str
    """The page that tells more, such as "engine_alignment"."""
    kind: Kind[Any]
    judge: Callable[[Project, Item], Verdict]
    """The `conclusion` that the item's page shows."""
    shown: Callable[[Project], Iterable[Item]] | None = None
    """The items that count, in order of importance. By default all, newest first."""

    def statuses(self, project: Project) -> list[Status]:
        """Worst first."""
        items = (self.shown or self.kind.items)(project)
        return worst_first(
            Status(self.title, self.page, item, self.verdict(project, item)) for item in items
        )

    def verdict(self, project: Project, item: Item) -> Verdict:
        """Never the verdict of inputs that have changed since."""
        try:
            own = self.judge(project, item)
        except InputError as error:
            # One item that cannot be read must not hide the others.
            own = Verdict("Cannot be judged", "caution", str(error))
        outdated = out_of_date(project, item)
        if outdated and own.state == "bad":
            return replace(outdated, detail=f"{outdated.detail} Before that it called for action.")
        return outdated or own


def worst_first(statuses: Iterable[Status]) -> list[Status]:
    return sorted(statuses, key=lambda status: WORST_FIRST.index(status.verdict.state))
