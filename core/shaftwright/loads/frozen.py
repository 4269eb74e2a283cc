"""A frozen controller: the rows go on, but every pressure repeats exactly."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files.units import convert
from shaftwright.loads.events import Event, RowEvents
from shaftwright.loads.running import Flags, Running
from shaftwright.mechanics.beam import Array

CONTROLLER, FROZEN = "Controller", "frozen"
# Noise moves some spring's reading at nearly every row, if the logger resolves steps this fine.
_FINE_MPA = 0.002
# Such pressures are frozen when they have stood for as long as their last changes took.
_CHANGES, _SHORTEST_S, _LONGEST_S = 60, 60, 1_800
# A coarser logger repeats on a quiet raft too, but hardly through a day's change of temperature.
COARSE_S = 86_400
_LEAST_REPEATS = 3


@dataclass(frozen=True, eq=False)
class RepeatedRows:
    """Of each row."""

    repeats: Flags
    is_frozen: Flags
    since_seconds: Array
    """The time of the last row in which a pressure changed."""


@dataclass
class FrozenCheck:
    changes_ms: list[float] = field(default_factory=lambda: [-np.inf] * _CHANGES)
    running: Running = field(default_factory=Running)

    def take(
        self, ms: Array, seconds: Array, pressures_mpa: Array, after_s: float | None = None
    ) -> tuple[RepeatedRows, RowEvents]:
        """`after_s` takes the place of the time that the readings themselves suggest."""
        running = self.running
        steps = np.abs(pressures_mpa - running.previous("pressures", pressures_mpa))
        changed = np.count_nonzero(steps, axis=1) > 0
        finest = running.least("step", steps.min(axis=1, where=steps > 0, initial=np.inf))
        changes_ms, count = np.r_[self.changes_ms, ms[changed]], changed.cumsum()
        self.changes_ms = changes_ms[-_CHANGES:].tolist()
        newest_ms = changes_ms[count + _CHANGES - 1]
        least_s = np.clip((newest_ms - changes_ms[count]) / 1000, _SHORTEST_S, _LONGEST_S)
        is_coarse, unmoved = finest > _FINE_MPA, finest == np.inf
        is_coarse[unmoved] = _are_round(pressures_mpa[0])
        least_s[is_coarse] = COARSE_S
        repeats = running.total("repeats", ~changed)
        is_frozen = repeats - running.held("repeats before", repeats, changed) >= _LEAST_REPEATS
        is_frozen &= ms - newest_ms >= 1000 * (after_s or least_s)
        since = running.held("since", seconds, changed)
        detail = "Every pressure only repeats."
        events = frozen_events(running, CONTROLLER, is_frozen, since, seconds, detail)
        return RepeatedRows(~changed, is_frozen, since), events


def frozen_events(
    running: Running, name: str, is_frozen: Flags, since: Array, seconds: Array, detail: str
) -> RowEvents:
    """Where a freeze starts and ends. `since` is each row's time of the last change."""
    events: RowEvents = []
    for row in np.flatnonzero(is_frozen != running.previous("frozen", is_frozen, 0)).tolist():
        began = Event("fault", name, FROZEN, since[row], detail)
        ended = Event("cleared", name, FROZEN, seconds[row])
        events.append((row, began if is_frozen[row] else ended))
    return events


def _are_round(pressures_mpa: Array) -> bool:
    """Before any step has shown the resolution: are all whole multiples of a coarse one?"""
    steps = [convert(*step, "MPa") for step in ((0.005, "MPa"), (0.05, "kgf/cm²"), (0.5, "psi"))]
    counts = pressures_mpa / np.array(steps)[:, None]
    return bool((np.abs(counts - counts.round()) < 1e-3).all(axis=1).any())


def frozen_error(log: str, since: str) -> InputError:
    return InputError(
        f"{log}: every pressure is frozen since {since}, so the present ones are unknown. "
        "Check the controller, and read the pressures again."
    )
