"""A feed's whole state: its alarms and latest values, as rows, recordings and silence change it."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from shaftwright.feeds import alarm_list as kinds
from shaftwright.feeds import setup_change
from shaftwright.feeds.alarm_list import SOURCE, AlarmList, FeedEvent, time_text
from shaftwright.feeds.bearing_report import BearingReport
from shaftwright.feeds.feed_file import Feed
from shaftwright.feeds.readings import Readings
from shaftwright.feeds.row_monitor import RowMonitor, RowState
from shaftwright.feeds.snapshot import LatestRecording, LatestValue, Role, Snapshot, band_names
from shaftwright.files.text import name_key
from shaftwright.loads.events import Event, EventType
from shaftwright.loads.frozen import CONTROLLER, FROZEN
from shaftwright.loads.watch import WatchState

_UNREADABLE_S = 60
# Some loggers write their times in whole minutes.
_CLOCK_STANDS_S = 90
# Long enough to set the pressures without the advice moving meanwhile.
_ADVICE_S = 60


@dataclass
class FeedState:
    """Stored with the readings that led to it, so a restart goes on exactly there."""

    model: str = ""
    pressures: str = ""
    """Digests of the model, and of the keys that give the pressures."""
    position: dict[str, Any] = field(default_factory=dict)
    rows: RowState = field(default_factory=RowState)
    alarms: AlarmList = field(default_factory=AlarmList)
    folders: dict[str, dict[str, Any]] = field(default_factory=dict)
    snapshot: Snapshot = field(default_factory=Snapshot)


STATE = TypeAdapter(FeedState)


@dataclass
class Changes:
    """What has happened since the last store."""

    events: list[FeedEvent] = field(default_factory=list)
    rows: list[Readings] = field(default_factory=list)
    recordings: list[BearingReport] = field(default_factory=list)


class FeedMonitor:
    def __init__(self, feed: Feed, stored: Mapping[str, Any]) -> None:
        self.feed, self.state, self.changes = feed, STATE.validate_python(stored), Changes()
        self.snapshot, self._alarms = self.state.snapshot, self.state.alarms
        state, pressures = self.state, setup_change.pressures_digest(feed)
        if state.model != setup_change.model_digest(feed):
            state.rows.watch, state.pressures = WatchState(), ""
        state.rows.has_worked &= state.pressures == pressures
        state.pressures = pressures
        self._columns: list[str] | None = None
        if not feed.settings.source:
            self._end_unwatched([])
        self._rows = RowMonitor(feed, self.state.rows, self._alarms)
        self._heard_at = self._skipped_at = self._started_at = time.monotonic()
        self._advised_at, self._clock = -np.inf, (np.nan, 0.0)
        self._troubles: dict[tuple[str, str], tuple[float, str]] = {}
        self.tried: set[tuple[str, str]] = set()
        """The sources that have made their first try."""
        self.snapshot.advice = None
        self.snapshot.values = self._no_values()

    def take(self, readings: Readings) -> None:
        self.state.position, now = readings.position, time.time()
        if readings.skipped:
            self._skipped_at = time.monotonic()
            self._set("fault", SOURCE, kinds.UNREADABLE, readings.skipped)
        self.snapshot.is_behind = readings.arrived_at is None
        if not len(readings.seconds):
            return
        rows, events = self._rows.take(readings)
        if (columns := [at.name for at in readings.quantities]) != self._columns:
            self._end_unwatched(columns)
        self._check_clock(float(readings.seconds[-1]))
        age_s = now - (now if readings.arrived_at is None else readings.arrived_at)
        self._heard_at = max(self._heard_at, time.monotonic() - age_s)
        if readings.arrived_at and age_s < self.feed.settings.stale_after_s:
            self._set("resumed", SOURCE, kinds.SILENT)
        for event in events:
            self._add(FeedEvent.of(event, readings.scale))
        if len(rows.seconds):
            self.changes.rows.append(rows)
            self._keep_latest(rows, readings.seconds[-1])
        has_frozen = any(at.kind == FROZEN and at.is_start for at in events)
        self._outdate(has_frozen and self._loads_are_unknown())

    def report(self, report: BearingReport) -> None:
        bearing, findings = report.bearing, report.findings
        self.changes.recordings.append(report)
        self.state.folders[bearing], before = report.state, self.snapshot.recordings[bearing]
        verdicts = before.verdicts | {check: at.verdict for check, at in findings.items()}
        written_at = max(report.written_at, before.written_at)
        self.snapshot.recordings[bearing] = LatestRecording(
            report.file, report.time, written_at, verdicts
        )
        for check, finding in findings.items():
            if finding.is_alarm is not None:
                raised: EventType = "fault" if check == "recording" else "alarm"
                event = raised if finding.is_alarm else "cleared"
                detail = replace(finding.verdict, not_checked=()).text * finding.is_alarm
                self._add(FeedEvent(event, bearing, check, report.written_at, detail, report.time))

    def trouble(self, name: str, kind: str, cause: str) -> None:
        """A source's last try failed for this cause, or else it worked."""
        self.tried.add((name, kind))
        since = self._troubles.pop((name, kind), (time.monotonic(), ""))[0]
        if cause:
            self._troubles[name, kind] = since, cause
        else:
            self._set("cleared", name, kind)

    def tick(self) -> None:
        """Raise what the mere passing of time raises."""
        now, settings = time.monotonic(), self.feed.settings
        for (name, kind), (since, cause) in self._troubles.items():
            if now - since >= settings.delay_s:
                self._set("fault", name, kind, cause)
        if settings.source and now - self._heard_at >= settings.stale_after_s:
            self.snapshot.is_behind = False
            said = f"No reading has come for {settings.stale_after_s:g} s."
            self._set("stale", SOURCE, kinds.SILENT, said)
        if now - self._skipped_at >= _UNREADABLE_S:
            self._set("cleared", SOURCE, kinds.UNREADABLE)
        for folder in settings.recordings:
            wait_s, latest = folder.stale_after_s, self.snapshot.recordings[folder.bearing]
            if not wait_s or time.time() - latest.written_at < wait_s:
                self._set("resumed", folder.bearing, kinds.SILENT)
            elif now - self._started_at >= wait_s:
                self._set("stale", folder.bearing, kinds.SILENT, f"No recording for {wait_s:g} s.")
        self._outdate()

    def advise(self, events: list[FeedEvent]) -> list[FeedEvent]:
        """Renew the advice if it is due. It is added to those `events` that it answers."""
        watch, present, snapshot = self._rows.watch, self._rows.present, self.snapshot
        alarms = [at for at in self._alarms.open if at.name in self.feed.rig.loads]
        alarms = [at for at in alarms if at.kind.startswith("too")]
        if not (alarms and watch and present) or snapshot.is_behind or self._loads_are_unknown():
            snapshot.advice = None
            return events
        is_due = time.monotonic() - self._advised_at >= _ADVICE_S or not snapshot.advice
        if is_due or any(at in alarms for at in events):
            from shaftwright.feeds.advice import live_advice

            snapshot.advice = live_advice(self.feed, watch, *present, snapshot.time)
            self._advised_at = time.monotonic()
        assert snapshot.advice
        return [
            replace(at, advice=snapshot.advice.details) if at in alarms else at for at in events
        ]

    def keep_only(self, checks: Mapping[str, tuple[str, ...]]) -> None:
        """Forget the bearings, and their checks, that are no longer set up."""
        known, self.snapshot.recordings = self.snapshot.recordings, {}
        for bearing, own in checks.items():
            latest = known.get(bearing, LatestRecording())
            verdicts = {check: at for check, at in latest.verdicts.items() if check in own}
            self.snapshot.recordings[bearing] = replace(latest, verdicts=verdicts)
        for bearing, latest in known.items():
            own = (*checks[bearing], kinds.SILENT, kinds.LOST) if bearing in checks else ()
            for kind in {*latest.verdicts, kinds.SILENT, kinds.LOST} - set(own):
                self._set("cleared", bearing, kind, "It is no longer watched.")

    def _check_clock(self, seconds: float) -> None:
        """Most delays run on the rows' own time, so a clock that stands is a fault."""
        if seconds != self._clock[0]:
            if not np.isnan(self._clock[0]):
                self._set("cleared", SOURCE, kinds.CLOCK_STANDS)
            self._clock = seconds, time.monotonic()
        elif time.monotonic() - self._clock[1] >= _CLOCK_STANDS_S:
            said = "Rows keep coming with one time. Check the logger's clock."
            self._set("fault", SOURCE, kinds.CLOCK_STANDS, said)

    def _end_unwatched(self, columns: list[str]) -> None:
        """Only once the edited feed file has given rows, so that a slip in it ends no alarm."""
        feed, state, model = self.feed, self.state, setup_change.model_digest(self.feed)
        kept = set(setup_change.possible_alarms(feed, columns, state.model == model))
        for bearing, latest in self.snapshot.recordings.items():
            kept |= {(bearing, kind) for kind in (*latest.verdicts, kinds.SILENT, kinds.LOST)}
        own = (SOURCE, kinds.TREND) if feed.settings.source else ()
        for at in [at for at in self._alarms.open if (at.name, at.kind) not in kept]:
            if at.name not in own:
                self._set("cleared", at.name, at.kind, "The feed's model or tags changed.")
                state.rows.limits.pop(f"{at.name} {at.kind.removeprefix('too ')}", None)
                state.rows.quality.heartbeats.pop(at.name, None)
        state.model, self._columns = model, columns

    def _no_values(self) -> dict[str, LatestValue]:
        """Everything that is watched, with its limits and any value from before the start."""
        rig, watch, values = self.feed.rig, self._rows.watch, {}
        for at, name in enumerate(rig.loads):
            limits = watch.limits.pair(at) if watch else ()
            values[name] = LatestValue(name, rig.load_units[at], "load", *limits)
        others = [tag.name for tag in self.feed.other_tags]
        roles: dict[Role, Any] = {"tag": others, "spring": rig.springs, "gauge": rig.gauges}
        for role, names in roles.items():
            for tag in map(self._rows.tag, names):
                values[tag.name] = LatestValue(tag.name, tag.unit or "", role, tag.low, tag.high)
        for name, old in self.snapshot.values.items():
            if (new := values.get(name)) and new.unit in ("", old.unit):
                values[name] = replace(old, low=new.low, high=new.high, current_until=0.0)
        return values

    def _keep_latest(self, rows: Readings, newest_seconds: float) -> None:
        snapshot, scale = self.snapshot, rows.scale
        snapshot.seconds, snapshot.outside = float(rows.seconds[-1]), self._rows.outside
        snapshot.time = time_text(snapshot.seconds, scale)
        is_alike = snapshot.scale and bool(snapshot.scale.zones) == bool(scale.zones)
        snapshot.scale = snapshot.scale.joined(scale) if snapshot.scale and is_alike else scale
        read = ~np.isnan(rows.values)
        lasts = len(read) - 1 - read[::-1].argmax(axis=0)
        places = {name_key(at.name): place for place, at in enumerate(rows.quantities)}
        for name, old in snapshot.values.items():
            if (at := places.get(name_key(name))) is None or not read[row := lasts[at], at]:
                continue
            seconds, value = rows.seconds[row], float(rows.values[row, at])
            wait_s = self._rows.tag(name).stale_after_s or self.feed.settings.stale_after_s
            age_s = max(0.0, newest_seconds - seconds)
            edge = places[name_key(band_names(name)[1])] if old.role == "load" else at
            snapshot.values[name] = replace(
                old,
                unit=rows.quantities[at].unit,
                value=value,
                half_band=float(rows.values[row, edge]) - value,
                time=snapshot.time if seconds == snapshot.seconds else time_text(seconds, scale),
                current_until=float(rows.arrived_at + wait_s - age_s) if rows.arrived_at else 0.0,
            )

    def _outdate(self, is_all: bool = False) -> None:
        """A value that a fault puts in doubt is old at once."""
        doubts = kinds.BAD_QUALITY, "dead", "drifting"
        faulty = {name_key(at.name) for at in self._alarms.open if at.kind in doubts}
        is_all, are_loads = is_all or self._is_cut_off(), self._loads_are_unknown()
        for name, value in self.snapshot.values.items():
            is_doubted = is_all or name_key(name) in faulty or (are_loads and value.role == "load")
            if is_doubted and value.current_until:
                self.snapshot.values[name] = replace(value, current_until=0.0)

    def _is_cut_off(self) -> bool:
        return any(
            (at.kind == FROZEN and at.name != CONTROLLER)
            or (at.name == SOURCE and at.kind in (kinds.LOST, kinds.SILENT))
            for at in self._alarms.open
        )

    def _loads_are_unknown(self) -> bool:
        springs = set(map(name_key, self.feed.rig.springs))
        return self._is_cut_off() or any(
            at.kind == FROZEN or (at.kind == kinds.BAD_QUALITY and name_key(at.name) in springs)
            for at in self._alarms.open
        )

    def _set(self, event: EventType, name: str, kind: str, detail: str = "") -> None:
        """An event at this machine's present time, unless it changes nothing."""
        now = Event(event, name, kind, round(time.time()), detail)
        if now.is_start != bool(self._alarms.find(name, kind)):
            self._add(FeedEvent.of(now))

    def _add(self, event: FeedEvent) -> None:
        self.changes.events += self._alarms.take(event)
