"""A feed as it stands at one moment. The live page, the overview and the command show this."""

from __future__ import annotations

import re
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from shaftwright.feeds.alarm_list import LOST, SILENT
from shaftwright.feeds.snapshot import LatestValue, LiveAdvice, Snapshot
from shaftwright.files.text import counted, listed
from shaftwright.files.units import convert
from shaftwright.results import ResultTable, State, Verdict

DEAD_AFTER_S = 6.0
"""A feed that has stored nothing for this long is not running."""


@dataclass(frozen=True)
class LoggedAlarm:
    number: int
    event: str
    name: str
    kind: str
    time: str
    detail: str
    cleared: str | None = None
    acknowledged: str | None = None
    acknowledged_by: str | None = None
    note: str | None = None

    @property
    def title(self) -> str:
        return f"{self.name}: {self.kind}"


@dataclass(frozen=True)
class FeedSetup:
    """What a project shows of a feed's file. Nothing is ever opened from it."""

    sources: tuple[str, ...]
    keep_MB: float
    is_demo: bool = False
    caveat: str | None = None
    trends: tuple[str, ...] = ()


@dataclass(frozen=True)
class FeedStatus:
    setup: FeedSetup
    snapshot: Snapshot
    now: float
    seen_at: float
    has_stopped: bool
    """It ended in good order."""
    alarms: list[LoggedAlarm]
    """The open ones and then the newest that are not acknowledged."""
    unacknowledged: int

    @property
    def is_running(self) -> bool:
        return not self.has_stopped and abs(self.now - self.seen_at) < DEAD_AFTER_S

    @property
    def open_alarms(self) -> list[LoggedAlarm]:
        return [at for at in self.alarms if at.cleared is None]

    @property
    def advice(self) -> LiveAdvice | None:
        loads = [at for at in self.snapshot.values.values() if at.role == "load"]
        return self.snapshot.advice if all(map(self.is_current, loads)) else None

    def is_current(self, value: LatestValue) -> bool:
        return self.is_running and self.now < value.current_until

    def state_of(self, value: LatestValue) -> tuple[str, State]:
        if value.value is None or not self.is_current(value):
            return "Unknown", "neutral"
        low = -np.inf if value.low is None else value.low
        high = np.inf if value.high is None else value.high
        own = (value.name, "too low"), (value.name, "too high")
        alarms = [at for at in self.open_alarms if (at.name, at.kind) in own]
        if not low <= value.value <= high:
            return "Too low" if value.value < low else "Too high", "bad" if alarms else "caution"
        if alarms:
            return "Clearing", "caution"
        disagrees = any(at.kind == "disagrees" for at in self.open_alarms)
        if value.role == "load" and (self.snapshot.outside or disagrees):
            return "In doubt", "caution"
        if not low + value.half_band <= value.value <= high - value.half_band:
            return "Near a limit", "caution"
        return ("No limits", "neutral") if value.low is value.high is None else ("Inside", "good")

    def state_of_bearing(self, bearing: str) -> tuple[str, State]:
        verdicts = self.snapshot.recordings[bearing].verdicts
        kinds = *verdicts, SILENT, LOST  # A load or a tag may have the same name.
        alarms = [at for at in self.open_alarms if at.name == bearing and at.kind in kinds]
        if not (self.is_running and verdicts) or any(at.kind in (SILENT, LOST) for at in alarms):
            return "Unknown", "neutral"
        if alarms:
            is_bad = any(at.event == "alarm" for at in alarms)
            return ("Alarm", "bad") if is_bad else ("Not checked", "caution")
        return "No alarm", "good"

    @property
    def conclusion(self) -> Verdict:
        values, not_checked = self.watched, ["the values between readings"]
        if free := [at.name for at in values if at.low is at.high is None]:
            not_checked.append(f"{listed(free, 6)}, for want of limits")
        headline, state, detail = self._finding()
        if self.is_running and self.snapshot.outside:
            springs = listed(self.snapshot.outside, 4)
            detail += f" The loads are extrapolated: {springs} left the trained range."
        if self.is_running and self.setup.caveat:
            detail += f" {self.setup.caveat}"
        return Verdict(headline, state, detail.strip(), tuple(not_checked))

    def tables(self) -> list[ResultTable]:
        frames = {"Readings": self.value_table(), "Alarms": alarm_table(self.alarms)}
        frames |= {"Recordings": self.recording_table(), "Pressures to set": self.advice_table()}
        return [ResultTable(caption, frame) for caption, frame in frames.items() if len(frame)]

    def to_dict(self) -> dict[str, Any]:
        said, advice = self.conclusion, self.advice
        return {
            "headline": said.headline,
            "state": said.state,
            "is_running": self.is_running,
            "time": self.snapshot.time,
            "values": self.value_table().rename(columns=_key).to_dict("records"),
            "alarms": list(map(asdict, self.alarms)),
            "recordings": self.recording_table().rename(columns=_key).to_dict("records"),
            "advice": advice.details if advice else None,
        }

    def value_table(self) -> pd.DataFrame:
        """A value that is not current is left empty."""
        rows = []
        for at in self.snapshot.values.values():
            now = (at.value, at.half_band or None) if self.is_current(at) else (None, None)
            said = at.name, self.state_of(at)[0], at.unit
            rows.append((*said, *now, at.low, at.high, shown_time(at.time)))
        numbers = ["Value", "Half band", "Low limit", "High limit"]
        frame = pd.DataFrame(rows, columns=["Name", "State", "Unit", *numbers, "Last read"])
        return frame.astype(dict.fromkeys(numbers, float))

    def recording_table(self) -> pd.DataFrame:
        rows = [
            (bearing, shown_time(latest.time), check.capitalize(), verdict.headline, verdict.detail)
            for bearing, latest in self.snapshot.recordings.items()
            for check, verdict in latest.verdicts.items()
        ]
        return pd.DataFrame(
            rows, columns=["Bearing", "Last recording", "Check", "Finding", "Detail"]
        )

    def advice_table(self) -> pd.DataFrame:
        """In the unit of the source's own pressures."""
        advised = self.advice.advised_mpa if self.advice else {}
        springs = [at for at in self.snapshot.values.values() if at.role == "spring"]
        if not advised:
            return pd.DataFrame()
        unit = springs[0].unit
        now = np.array([convert(at.value or 0.0, at.unit, unit) for at in springs])
        wanted = convert(list(advised.values()), "MPa", unit)
        columns = {"Now": now, "Change": wanted - now, "Set to": wanted}
        return pd.DataFrame(
            {"Spring": list(advised)} | {f"{k} [{unit}]": columns[k] for k in columns}
        )

    @property
    def watched(self) -> list[LatestValue]:
        """The loads, the other tags, and any spring or gauge that has a limit."""
        values = self.snapshot.values.values()
        return [
            at for at in values if at.role in ("load", "tag") or (at.low, at.high) != (None,) * 2
        ]

    def _excess(self, alarm: LoggedAlarm) -> float:
        """How far its value is beyond its limit, as a share of that."""
        at = self.snapshot.values.get(alarm.name)
        limit = at and {"too low": at.low, "too high": at.high}.get(alarm.kind)
        if not at or not limit or at.value is None:
            return 0.0
        return (at.value - limit) / abs(limit) * (1 if alarm.kind == "too high" else -1)

    def _finding(self) -> tuple[str, State, str]:
        standing, snapshot = self.open_alarms, self.snapshot
        titles = "; ".join(at.title for at in standing[:5])
        titles += f"; and {len(standing) - 5} more" * (len(standing) > 5)
        last = f"The last reading is of {shown_time(snapshot.time)}." * bool(snapshot.time)
        if not self.is_running:
            if self.setup.is_demo:
                return "The demo has ended", "neutral", ""
            was_open = f"Open when it stopped: {titles}." * bool(standing)
            state: State = "caution" if self.has_stopped and not standing else "bad"
            return "The feed is not running", state, f"Nothing is watched. {last} {was_open}"
        unknown = [at.name for at in self.watched if not self.is_current(at)]
        lacking = f"Unknown now: {listed(unknown, 6)}. {last}" * bool(unknown)
        if snapshot.is_behind:
            return "Catching up with the log", "caution", lacking
        if standing:
            # With no current value, its cause comes before an alarm that may be long over.
            is_blind = bool(unknown) and len(unknown) == len(self.watched)
            first = min(
                standing, key=lambda at: ((at.event == "alarm") == is_blind, -self._excess(at))
            )
            others = f"All open alarms: {titles}." * (len(standing) > 1)
            is_bad = bool(unknown) or any(at.event != "fault" for at in standing)
            return first.title, "bad" if is_bad else "caution", f"{first.detail} {others} {lacking}"
        if unknown:
            return "Waiting for readings", "caution", lacking
        states = {at.name: self.state_of(at) for at in self.watched}
        for name, (words, state) in states.items():
            if state == "caution":
                return f"No alarm, but {name} is {words.lower()}", "caution", ""
        if self.unacknowledged:
            waiting = counted(self.unacknowledged, "cleared alarm")
            return f"No alarm now, and {waiting} to acknowledge", "caution", ""
        if self.setup.caveat:
            return "No alarm, but the loads are in doubt", "caution", ""
        is_judged = any(at.verdicts for at in snapshot.recordings.values())
        if is_judged or any(state == "good" for _, state in states.values()):
            return "No alarm", "good", ""
        if states:
            return "No limits are set, so there are no limit alarms", "neutral", ""
        return "Waiting for recordings", "neutral", ""


def alarm_table(alarms: list[LoggedAlarm]) -> pd.DataFrame:
    rows = [
        (
            *(at.name, at.kind.capitalize(), shown_time(at.time), shown_time(at.cleared or "Open")),
            *(
                at.detail,
                shown_time(at.acknowledged or ""),
                at.acknowledged_by or "",
                at.note or "",
            ),
        )
        for at in alarms
    ]
    columns = ["Name", "Alarm", "From", "Cleared", "Detail", "Acknowledged", "By", "Note"]
    return pd.DataFrame(rows, columns=columns)


def shown_time(time: str) -> str:
    """An event's time in whole seconds, with its zone spelt out."""
    whole = re.sub(r"(?<=:\d\d)\.\d+", "", time)
    return re.sub(r"(?<=:\d\d)(?:Z|\+00:00|([-+]\d\d:\d\d))$", r" UTC\1", whole)


def _key(header: str) -> str:
    return header.lower().replace(" ", "_")
