"""Which gauges are dead or drifting, row by row, from what has been read so far."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from shaftwright.loads.drift_check import SHARE_OF_AGE, DriftCheck
from shaftwright.loads.events import Event, RowEvents
from shaftwright.loads.methods import LoadModel
from shaftwright.loads.running import Flags, Running
from shaftwright.mechanics.beam import Array

# A gauge is dead after this long without a new reading, and after missing this many.
_SILENT_S, _MISSED = 3_600, 3
# The chance that a sound gauge is called stuck, in all its readings.
_STUCK_BY_CHANCE = 1e-4


@dataclass
class GaugeCheck:
    faults: dict[str, Event] = field(default_factory=dict)
    """By gauge. It has one fault at a time, which lasts until no check objects."""
    drift: DriftCheck = field(default_factory=DriftCheck)
    running: Running = field(default_factory=Running)

    def take(
        self, model: LoadModel, ms: Array, seconds: Array, pressures: Array, strains: Array
    ) -> tuple[Flags, RowEvents]:
        """For each row and gauge, whether to leave it out. The events are of springs too."""
        gauges, read = model.rig.gauges, ~np.isnan(strains)
        times = (
            ms[:, None],
            seconds[:, None],
            np.minimum(1000 * _SILENT_S, SHARE_OF_AGE * ms)[:, None],
        )
        readings = self.running.total("readings", read)
        is_blank, blank_since = self._blank(*times, read, readings)
        is_stuck, stuck_since = self._stuck(*times, strains, readings)
        is_drifting = np.zeros_like(read)
        is_drifting[:, [at for at in self.drift.suspects if at < len(gauges)]] = True
        events, drifts = [], {}
        if model.models_gauges:
            alive = np.where(is_stuck, np.nan, strains)
            for row, event in self.drift.take(model, ms, seconds, pressures, alive):
                if event.kind == "disagrees":
                    events.append((row, event))
                else:
                    is_drifting[row:, gauges.index(event.name)] = event.is_start
                    drifts[row, event.name] = event
        left_out = is_blank | is_stuck | is_drifting
        for row, at in np.argwhere(left_out != self.running.previous("out", left_out, 0)):
            name = gauges[at]
            if not left_out[row, at]:
                event = Event("cleared", name, self.faults.pop(name).kind, seconds[row])
            elif is_blank[row, at]:
                cause = "It went blank." if readings[row, at] else "There is no reading of it."
                event = Event("fault", name, "dead", blank_since[row, at], cause)
            elif is_stuck[row, at] or drifts[row, name].kind == "dead":
                event = Event("fault", name, "dead", stuck_since[row, at], "Its reading is stuck.")
            else:
                event = drifts[row, name]
            self.faults |= {name: event} if event.is_start else {}
            events.append((row, event))
        return left_out, events

    def _blank(
        self, ms: Array, seconds: Array, silent_ms: Array, read: Flags, readings: Array
    ) -> tuple[Flags, Array]:
        """Strains may be logged less often than pressures, so a gauge must miss its own turns."""
        running = self.running
        blanks = running.total("blanks", ~read)
        missed = blanks - running.held("blanks before", blanks, read, 0)
        blank_ms = ms - running.held("blank from", ms, missed == 1)
        read_ms = running.held("read", ms, read)
        step_ms = running.held("step", ms - running.previous("read before", read_ms), read)
        # Until a gauge has shown its own step, the most read one counts the turns.
        most = readings.max(axis=1, keepdims=True)
        is_behind = most - running.held("most", most, read, 0) >= _MISSED
        is_late = np.where(np.isnan(step_ms), is_behind, blank_ms >= (_MISSED - 1.1) * step_ms)
        is_blank = (missed >= _MISSED) & is_late & (blank_ms >= silent_ms)
        since = running.held("blank since", seconds, missed == 1)
        return running.latched("blank", is_blank, read), since

    def _stuck(
        self, ms: Array, seconds: Array, silent_ms: Array, strains: Array, readings: Array
    ) -> tuple[Flags, Array]:
        """A coarse logger repeats sound gauges too, so the others must change meanwhile."""
        running, read = self.running, ~np.isnan(strains)
        before = running.previous("strain before", running.held("strain", strains, read))
        changed = read & (strains != before)
        is_quiet = 2 * changed.sum(axis=1) < read.sum(axis=1) - 1
        quiet = running.total("quiet", read & is_quiet[:, None])
        earlier = running.held("earlier", readings, changed, 0)
        repeats = readings - earlier
        usual = (quiet - running.held("quiet before", quiet, changed, 0)) / repeats.clip(min=1)
        own = (earlier - running.total("changes", changed) + 1) / (earlier + 2)
        is_stuck = read & (usual < 0.2) & (ms - running.held("changed", ms, changed) >= silent_ms)
        chance = readings[is_stuck] * np.maximum(usual, own)[is_stuck] ** repeats[is_stuck]
        is_stuck[is_stuck] = chance < _STUCK_BY_CHANCE
        since = running.held("stuck since", seconds, changed)
        return running.latched("stuck", is_stuck, changed), since
