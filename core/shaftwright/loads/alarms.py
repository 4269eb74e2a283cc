"""Limit alarms with a delay and a dead band, for a log and for a live feed alike."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from shaftwright.loads.events import Event, RowEvents
from shaftwright.loads.running import Running
from shaftwright.mechanics.beam import Array

Side = Literal["low", "high"]

DELAY_S = 3.0
DEAD_BAND_SHARE = 0.01
"""Of the limit."""
# An alarm clears when the band has been past the dead band for half of a slow roll of the ship.
CLEAR_S = 10
# A load that settles within the dead band must not stay in alarm for ever.
CLEAR_IN_DEAD_BAND_S = 900
# What a row counts towards the delay if its time stands still, so that this hides no alarm.
_UNTIMED_ROW_MS = 1_000


@dataclass(frozen=True)
class Exceedance:
    """It covers the rows whose load is beyond the limit, from the first to the last.

    `excess` is how far the load went beyond. If it is not above 0, only the rows' bands did.
    """

    load: str
    side: Side
    start_seconds: float
    end_seconds: float
    rows: int
    excess: float
    is_brief: bool = False
    """The load was beyond the limit, but for less than the alarm's delay."""

    @property
    def is_alarm(self) -> bool:
        return self.excess > 0 and not self.is_brief

    def joined(self, later: Exceedance) -> Exceedance:
        if (self.excess > 0) != (later.excess > 0):
            return self if self.excess > 0 else later
        rows, excess = self.rows + later.rows, max(self.excess, later.excess)
        return replace(self, end_seconds=later.end_seconds, rows=rows, excess=excess)


@dataclass(frozen=True)
class AlarmRule:
    """One side of one quantity. An infinite limit raises nothing."""

    name: str
    unit: str
    side: Side
    limit: float
    delay_s: float = DELAY_S
    given_dead_band: float | None = None

    @property
    def kind(self) -> str:
        return f"too {self.side}"

    @property
    def sign(self) -> int:
        return 1 if self.side == "high" else -1

    @property
    def dead_band(self) -> float:
        usual = DEAD_BAND_SHARE * abs(self.limit) if np.isfinite(self.limit) else 0.0
        return usual if self.given_dead_band is None else self.given_dead_band

    def written(self, value: float) -> str:
        return f"{value:,.5g} {self.unit}".strip()


@dataclass
class LimitAlarm:
    """An exceedance lasts from the first band beyond the limit until it clears.

    It becomes an alarm once its rows beyond the limit add up to the delay. A row counts for the
    time since the one before, so in a slow log one row is enough.
    """

    exceedance: Exceedance | None = None
    beyond_ms: float = 0.0
    worst: float = -np.inf
    """Of the exceedance's values, each times its rule's sign."""
    running: Running = field(default_factory=Running)

    def take(
        self, rule: AlarmRule, ms: Array, seconds: Array, values: Array, band_edge: Array
    ) -> tuple[RowEvents, list[Exceedance]]:
        """The events of the next rows, and the exceedances that ended. `ms` is their clock."""
        running, inside = self.running, rule.sign * (rule.limit - band_edge)
        steps, near = ms - running.previous("time", ms, -np.inf), inside < 0
        events: RowEvents = []
        ended: list[Exceedance] = []
        if self.exceedance is None and not near.any():
            return events, ended
        clears = ms - running.held("near", ms, near) >= 1000 * CLEAR_IN_DEAD_BAND_S
        clears |= running.lasted("clear", ms, inside >= rule.dead_band) >= 1000 * CLEAR_S
        is_open = running.latched("open", near, clears)
        ends = np.flatnonzero(~is_open & np.r_[self.exceedance is not None, is_open[:-1]])
        steps, rows = np.where(steps > 0, steps, _UNTIMED_ROW_MS), np.flatnonzero(near)
        for own, end in zip(np.split(rows, rows.searchsorted(ends)), [*ends, None], strict=True):
            if len(own):
                raised = self._extend(rule, steps[own], seconds[own], values[own])
                events += [(own[row], event) for row, event in raised]
            if end is not None and self.exceedance:
                if self.exceedance.is_alarm:
                    detail = f"Its {rule.side}est was {rule.written(rule.sign * self.worst)}."
                    events.append(
                        (end, Event("cleared", rule.name, rule.kind, seconds[end], detail))
                    )
                ended.append(self.exceedance)
                self.exceedance, self.beyond_ms, self.worst = None, 0.0, -np.inf
        return events, ended

    def _extend(self, rule: AlarmRule, steps: Array, seconds: Array, values: Array) -> RowEvents:
        excess, before = rule.sign * (values - rule.limit), self.exceedance
        own = seconds[excess > 0] if excess.max() > 0 else seconds
        start, end = own[[0, -1]].tolist()
        now = Exceedance(rule.name, rule.side, start, end, len(own), float(excess.max()))
        now = before.joined(now) if before else now
        beyond_ms = self.beyond_ms + np.where(excess > 0, steps, 0).cumsum()
        is_due = (excess > 0) & (beyond_ms >= 1000 * rule.delay_s)
        was_alarm = before is not None and before.is_alarm
        is_brief = now.excess > 0 and not (was_alarm or is_due.any())
        self.exceedance, self.beyond_ms = replace(now, is_brief=is_brief), float(beyond_ms[-1])
        self.worst = max(self.worst, float((rule.sign * values).max()))
        if was_alarm or not is_due.any():
            return []
        row = int(is_due.argmax())
        detail = (
            f"It was {rule.written(values[row])} when the alarm rose, and its {rule.side} limit is "
            f"{rule.written(rule.limit)}."
        )
        return [(row, Event("alarm", rule.name, rule.kind, now.start_seconds, detail))]
