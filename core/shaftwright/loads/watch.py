"""Loads, limit alarms and faulty sensors, from rows as they come. A log and a feed both use this.

Each row is judged from those before it alone, so neither the size of the pieces nor a restart
from a stored state changes an alarm.
"""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from shaftwright.loads.alarms import DELAY_S, AlarmRule, Exceedance, LimitAlarm
from shaftwright.loads.campaign import Trials
from shaftwright.loads.events import RowEvents, in_row_order
from shaftwright.loads.frozen import FrozenCheck, RepeatedRows
from shaftwright.loads.gauge_check import GaugeCheck
from shaftwright.loads.limits import Limits
from shaftwright.loads.methods import LoadModel
from shaftwright.loads.predictions import Prediction
from shaftwright.loads.running import Running
from shaftwright.mechanics.beam import Array


@dataclass
class WatchState:
    """All that a watch remembers. Its size does not grow with the rows."""

    running: Running = field(default_factory=Running)
    frozen: FrozenCheck = field(default_factory=FrozenCheck)
    gauges: GaugeCheck = field(default_factory=GaugeCheck)
    alarms: dict[str, LimitAlarm] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class CheckedRows:
    ms: Array
    strains_ue: Array
    """Without those of faulty gauges."""
    repeats: RepeatedRows
    events: RowEvents


@dataclass(frozen=True, eq=False)
class WatchedRows:
    checked: CheckedRows
    prediction: Prediction
    """It means nothing in the rows that are frozen."""
    events: RowEvents
    """In the order of their rows."""
    ended: list[Exceedance]


@dataclass(eq=False)
class LoadWatch:
    model: LoadModel
    limits: Limits
    delay_s: float = DELAY_S
    dead_band_kg: float | None = None
    frozen_after_s: float | None = None
    state: WatchState = field(default_factory=WatchState)

    def __post_init__(self) -> None:
        limits, kg = self.limits, self.model.rig.kg_per_unit
        self.rules: list[tuple[int, AlarmRule]] = []
        for at, (name, unit) in enumerate(zip(limits.names, limits.units, strict=True)):
            times = self.delay_s, self.dead_band_kg and self.dead_band_kg / kg[at]
            self.rules.append((at, AlarmRule(name, unit, "low", limits.low[at], *times)))
            self.rules.append((at, AlarmRule(name, unit, "high", limits.high[at], *times)))

    @property
    def exceedances(self) -> list[Exceedance]:
        """Those that have not ended."""
        return [at.exceedance for at in self.state.alarms.values() if at.exceedance]

    def check(self, seconds: Array, trials: Trials) -> CheckedRows:
        """The sensors' part of `take`, for a caller that needs no loads."""
        state, pressures, strains = self.state, trials.pressures_mpa, trials.strains_ue.copy()
        ms = state.running.clock(seconds)
        repeats, events = state.frozen.take(ms, seconds, pressures, self.frozen_after_s)
        if self.model.rig.gauges and len(live := np.flatnonzero(~repeats.is_frozen)):
            rows = (at[live] for at in (ms, seconds, pressures, strains))
            left_out, found = state.gauges.take(self.model, *rows)
            strains[live] = np.where(left_out, np.nan, strains[live])
            events += [(live[row], event) for row, event in found]
        return CheckedRows(ms, strains, repeats, events)

    def take(self, seconds: Array, trials: Trials) -> WatchedRows:
        """The next rows, at least one. Each has every pressure."""
        checked = self.check(seconds, trials)
        at = self.model.predict(trials.pressures_mpa, checked.strains_ue)
        live, events, ended = np.flatnonzero(~checked.repeats.is_frozen), [*checked.events], []
        for load, rule in self.rules if len(live) else ():
            alarm = self.state.alarms.setdefault(f"{rule.name} {rule.side}", LimitAlarm())
            values = at.loads[live, load], getattr(at, rule.side)[live, load]
            found, over = alarm.take(rule, checked.ms[live], seconds[live], *values)
            events += [(live[row], event) for row, event in found]
            ended += over
        return WatchedRows(checked, at, in_row_order(events), ended)
