"""The start and the end of an alarm."""

from dataclasses import dataclass
from typing import Literal

EventType = Literal["alarm", "cleared", "fault", "stale", "resumed"]


@dataclass(frozen=True)
class Event:
    """`cleared` ends the `alarm` or `fault` of the same name and kind, and `resumed` a `stale`."""

    event: EventType
    name: str
    kind: str
    """Such as "too high" or "drifting"."""
    seconds: float
    """A start is dated from the first row that showed it, which is before its delay has run."""
    detail: str = ""

    @property
    def is_start(self) -> bool:
        return self.event not in ("cleared", "resumed")


RowEvents = list[tuple[int, Event]]
"""Each with the row of its piece that decided it."""


def in_row_order(events: RowEvents) -> RowEvents:
    return sorted(events, key=lambda pair: pair[0])
