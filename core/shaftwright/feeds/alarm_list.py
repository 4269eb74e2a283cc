"""A feed's alarms: the events that open and close them."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from shaftwright.feeds.readings import local_scale
from shaftwright.feeds.snapshot import pressures_to_set
from shaftwright.files.times import TimeScale
from shaftwright.loads.events import Event, EventType

# The kinds that are no limit's and no gauge's.
SILENT, LOST = "silent", "connection lost"
BAD_QUALITY, UNREADABLE, CLOCK_STANDS = "bad quality", "unreadable", "clock stands"
SOURCE, TREND = "Source", "Trend"


@dataclass(frozen=True)
class FeedEvent(Event):
    time: str = ""
    """As ISO 8601 writes it, with a zone where that is known. Or elapsed, as in "12.5 s"."""
    advice: dict[str, Any] | None = None
    """With a load's alarm that still stands: the JSON of `raft advise`."""

    @classmethod
    def of(cls, event: Event, scale: TimeScale | None = None) -> "FeedEvent":
        """Without a scale, its time is of this machine's clock."""
        seconds = float(event.seconds)
        time = time_text(seconds, scale or local_scale(seconds))
        return cls(event.event, event.name, event.kind, seconds, event.detail, time)

    @property
    def text(self) -> str:
        ended = "" if self.is_start else "no longer "
        said = f"{self.time}  {self.event.upper():7}  {self.name}: {ended}{self.kind}."
        return f"{said} {self.detail}".strip()

    @property
    def advice_lines(self) -> list[str]:
        if not self.advice:
            return []
        springs = pressures_to_set(self.advice)
        pressures = ", ".join(f"{name} {mpa:.3f}" for name, mpa in springs.items())
        said = " ".join([self.advice["reason"], *self.advice["warnings"]])
        return [f"    Advice: {said}", *[f"    Set, in MPa: {pressures}"] * bool(springs)]

    def to_dict(self) -> dict[str, Any]:
        keys = "event", "name", "time", "kind", "seconds", "detail", *["advice"] * bool(self.advice)
        return {key: getattr(self, key) for key in keys}


def time_text(seconds: float, scale: TimeScale) -> str:
    if scale.kind == "elapsed":
        return scale.text(seconds)
    return str(scale.column(np.array([seconds]))["Time"][0])


@dataclass
class AlarmList:
    """The open alarms. None opens twice, and none closes unless it is open."""

    open: list[FeedEvent] = field(default_factory=list)

    def find(self, name: str, kind: str) -> FeedEvent | None:
        return next((at for at in self.open if (at.name, at.kind) == (name, kind)), None)

    def take(self, event: FeedEvent) -> list[FeedEvent]:
        """The event, if it changes anything."""
        standing = self.find(event.name, event.kind)
        if event.is_start == bool(standing):
            return []
        if standing:
            self.open.remove(standing)
            ending: EventType = "resumed" if standing.event == "stale" else "cleared"
            return [replace(event, event=ending)]
        self.open.append(event)
        return [event]
