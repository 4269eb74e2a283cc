"""Judges a source's rows: the loads through a `LoadWatch`, and each tag by its own limits."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from shaftwright.feeds.alarm_list import AlarmList
from shaftwright.feeds.feed_file import Feed
from shaftwright.feeds.quality import QualityCheck, impossible, no_pressure, refuse_slips
from shaftwright.feeds.readings import FeedQuantity, Readings
from shaftwright.feeds.snapshot import band_names
from shaftwright.feeds.tags import Tag
from shaftwright.files.text import name_key
from shaftwright.loads.alarms import AlarmRule, LimitAlarm
from shaftwright.loads.campaign import Trials
from shaftwright.loads.events import Event, RowEvents, in_row_order
from shaftwright.loads.frozen import COARSE_S
from shaftwright.loads.limits import Limits, are_pressures
from shaftwright.loads.running import Flags, Running
from shaftwright.loads.watch import LoadWatch, WatchState
from shaftwright.mechanics.beam import Array


@dataclass
class RowState:
    watch: WatchState = field(default_factory=WatchState)
    quality: QualityCheck = field(default_factory=QualityCheck)
    running: Running = field(default_factory=Running)
    limits: dict[str, LimitAlarm] = field(default_factory=dict)
    has_worked: bool = False
    """Whether this set-up has given possible pressures."""


class RowMonitor:
    def __init__(self, feed: Feed, state: RowState, alarms: AlarmList) -> None:
        self.feed, self._state, self._alarms = feed, state, alarms
        self.watch: LoadWatch | None = None
        self.present: tuple[Array, Array] | None = None
        """The newest pressures and strains that gave loads."""
        self.outside: list[str] = []
        rig = feed.rig
        # A log's springs and gauges need not be listed as tags.
        unlisted = (Tag(name=name) for name in (*rig.springs, *rig.gauges))
        self._tags = {name_key(tag.name): tag for tag in (*unlisted, *feed.tags)}
        self._waits = {key: self._waits_s(tag) for key, tag in self._tags.items()}
        self._predicted = [
            FeedQuantity(name, unit)
            for load, unit in zip(rig.loads, rig.load_units, strict=True)
            for name in (load, *band_names(load))
        ]
        self._others = set(feed.other_tags)
        if feed.model:
            settings = feed.settings
            limits = feed.limits or Limits.none(rig.loads, rig.load_units)
            # While its heartbeat runs, a controller's steady pressures are most likely just steady.
            usual_s = COARSE_S if any(tag.heartbeat for tag in feed.tags) else None
            rule = settings.delay_s, settings.dead_band_kg, settings.frozen_after_s or usual_s
            self.watch = LoadWatch(feed.model, limits, *rule, state.watch)

    def tag(self, name: str) -> Tag:
        return self._tags.get(name_key(name)) or Tag(name=name)

    def take(self, readings: Readings) -> tuple[Readings, list[Event]]:
        """The rows to store, which have the loads and their bands too, and the rows' events."""
        quantities, seconds, values = readings.quantities, readings.seconds, readings.values.copy()
        state, causes = self._state, dict(readings.problems)
        times, names = (state.running.clock(seconds), seconds), [at.name for at in quantities]
        tags = list(map(self.tag, names))
        live = np.ones(len(seconds), bool)
        events: RowEvents = []
        for at, tag in enumerate(tags):
            if tag.heartbeat:
                wait_s = tag.stale_after_s or self.feed.settings.stale_after_s
                stands, found = state.quality.heartbeat(tag.name, times, values[:, at], wait_s)
                live, events = live & ~stands, events + found
            elif (
                tag in self._others
                and (wrong := impossible(values[:, at], quantities[at].unit)).any()
            ):
                causes[tag.name] = f"It gives {values[wrong, at][-1]:g}, which is no reading."
                values[wrong, at] = np.nan
        loads, is_frozen = np.empty((len(seconds), 0)), np.zeros(len(seconds), bool)
        if self.watch:
            own = replace(readings, values=values)
            loads, is_frozen, found = self._loads(self.watch, own, live, causes)
            events += found
        waits_s = np.array([self._waits[name_key(name)] for name in names]).T
        events += state.quality.missing(
            self._alarms, names, times, np.isnan(values), (waits_s[0], waits_s[1]), causes
        )
        for at, tag in enumerate(tags):
            events += self._limits(tag, quantities[at], times, values[:, at], live)
        # Beside frozen pressures, only a value that moves is known to be new.
        repeats = values == state.quality.running.previous("values", values)
        values[is_frozen[:, None] & repeats], loads[is_frozen] = np.nan, np.nan
        kept = [at for at, tag in enumerate(tags) if not tag.heartbeat]
        live &= ~(is_frozen & np.isnan(values[:, kept]).all(axis=1))
        rows = replace(
            readings,
            quantities=(*(quantities[at] for at in kept), *self._predicted),
            seconds=seconds[live],
            values=np.c_[values[:, kept], loads][live],
        )
        return rows, [event for _, event in in_row_order(events)]

    def _loads(
        self, watch: LoadWatch, readings: Readings, live: Flags, causes: dict[str, str]
    ) -> tuple[Array, Flags, RowEvents]:
        """Each load with its band, and the frozen rows. It blanks impossible pressures."""
        rig, values = watch.model.rig, readings.values
        places = {name_key(at.name): place for place, at in enumerate(readings.quantities)}

        def in_unit(names: tuple[str, ...], unit: str) -> Array:
            found = np.full((len(values), len(names)), np.nan)
            for at, name in enumerate(names):
                if (place := places.get(name_key(name))) is not None:
                    found[:, at] = readings.quantities[place].in_unit(values[:, place], unit)
            return found

        pressures, strains = in_unit(rig.springs, "MPa"), in_unit(rig.gauges, "µε")
        if not self._state.has_worked:
            refuse_slips(watch.model, pressures)
        possible = are_pressures(pressures, watch.model.highest_mpa.max())
        for at in np.flatnonzero((~possible & ~np.isnan(pressures)).any(axis=0)):
            place, wrong = places[name_key(rig.springs[at])], ~possible[:, at]
            causes[readings.quantities[place].name] = no_pressure(pressures[wrong, at])
            values[wrong, place] = np.nan
        loads = np.full((len(values), 3 * len(rig.loads)), np.nan)
        is_frozen = np.zeros(len(values), bool)
        if not len(rows := np.flatnonzero(live & possible.all(axis=1))):
            return loads, is_frozen, []
        self._state.has_worked = True
        watched = watch.take(readings.seconds[rows], Trials(pressures[rows], strains[rows], loads))
        at_rows, checked = watched.prediction, watched.checked
        bands = np.stack([at_rows.loads, at_rows.low, at_rows.high], axis=2)
        loads[rows], is_frozen[rows] = bands.reshape(len(rows), -1), checked.repeats.is_frozen
        self.present = pressures[rows[-1]], checked.strains_ue[-1]
        self.outside = np.array(rig.springs)[at_rows.outside[-1]].tolist()
        # A gauge that the source does not have is no fault of the gauge.
        absent = {name for name in rig.gauges if name_key(name) not in places}
        events = [(rows[row], at) for row, at in watched.events if at.name not in absent]
        return loads, is_frozen, events

    def _waits_s(self, tag: Tag) -> tuple[float, float]:
        """How long a tag must lack a reading for its alarm, and have one again to clear it."""
        settings, key = self.feed.settings, name_key(tag.name)
        if self.feed.is_polled or key in map(name_key, self.feed.rig.springs):
            return settings.delay_s, settings.delay_s
        # A log may leave a slow tag's cells empty, and the gauge check knows that of strains.
        is_gauge = key in map(name_key, self.feed.rig.gauges)
        return np.inf if is_gauge else tag.stale_after_s or settings.stale_after_s, 0.0

    def _limits(
        self,
        tag: Tag,
        quantity: FeedQuantity,
        times: tuple[Array, Array],
        values: Array,
        live: Flags,
    ) -> RowEvents:
        events: RowEvents = []
        delay_s = self.feed.settings.delay_s if tag.delay_s is None else tag.delay_s
        for side, limit in (("low", tag.low), ("high", tag.high)):
            if limit is not None and len(rows := np.flatnonzero(live & ~np.isnan(values))):
                rule = AlarmRule(tag.name, quantity.unit, side, limit, delay_s, tag.dead_band)  # type: ignore[arg-type]
                alarm = self._state.limits.setdefault(f"{tag.name} {side}", LimitAlarm())
                own = (at[rows] for at in (*times, values, values))
                events += [(rows[row], event) for row, event in alarm.take(rule, *own)[0]]
        return events
