"""What monitoring a log found. It holds plain values only, and is stored as it is."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from shaftwright.files.dates import DAY
from shaftwright.files.text import counted, listed
from shaftwright.files.times import TimeScale
from shaftwright.loads.alarms import Spell
from shaftwright.loads.gauge_check import Fault
from shaftwright.loads.limits import Limits

_USUAL_LOSS = 0.01


@dataclass(frozen=True)
class Series:
    """One load in bins of rows: the load's mean and extremes, and those of its band."""

    load: str
    unit: str
    low_limit: float | None
    high_limit: float | None
    seconds: list[float]
    mean: list[float]
    least: list[float]
    most: list[float]
    low: list[float]
    high: list[float]

    def state(self, load: float) -> str:
        if self.low_limit is not None and load < self.low_limit:
            return "Too low"
        if self.high_limit is not None and load > self.high_limit:
            return "Too high"
        return "No limits" if self.low_limit is self.high_limit is None else "Inside"


@dataclass(frozen=True)
class Latest:
    """The newest row. It has no strain for a gauge that was left out."""

    seconds: float
    pressures_mpa: dict[str, float]
    strains_ue: dict[str, float]
    loads: list[float]
    low: list[float]
    high: list[float]


@dataclass(frozen=True)
class Watch:
    log: str
    rows: int
    is_elapsed: bool
    series: list[Series]
    latest: Latest
    alarms: int
    spells: list[Spell]
    faults: list[Fault]
    rows_outside: dict[str, int]
    notes: list[str]
    rows_left_out: int = 0
    newest_left_out: int = 0
    time_scale: TimeScale | None = None
    """None in format 1."""
    rows_frozen: int = 0
    ends_frozen: bool = False

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Watch:
        return TypeAdapter(cls).validate_python(data)

    @property
    def no_limits(self) -> Limits:
        """For this log's loads."""
        return Limits.none(*zip(*((at.load, at.unit) for at in self.series), strict=True))

    def was_judged_by(self, limits: Limits) -> bool:
        used = np.array([(at.low_limit, at.high_limit) for at in self.series], dtype=float)
        return np.array_equal(used, limits.sides, equal_nan=True)

    @property
    def states(self) -> list[str]:
        """Of each load, in the newest row."""
        if self.ends_frozen:
            return ["Unknown"] * len(self.series)
        return self._last_states

    @property
    def _last_states(self) -> list[str]:
        return [at.state(load) for at, load in zip(self.series, self.latest.loads, strict=True)]

    @property
    def verdict(self) -> Literal["good", "caution", "bad", "neutral"]:
        if self._out_now:
            return "bad"
        if self.spells or self.faults or self._doubts:
            return "caution"
        return "neutral" if set(self.states) == {"No limits"} else "good"

    @property
    def headline(self) -> str:
        if self.ends_frozen:
            return "The pressures are frozen, so the present loads are unknown"
        if self._out_now:
            return f"{' and '.join(self._out_now)} at the end of the log"
        if self.alarms:
            end = "and the newest loads are unknown" if self.newest_left_out > 1 else "now cleared"
            return f"{counted(self.alarms, 'alarm')}, {end}"
        if set(self.states) == {"No limits"}:
            return "No limits are set, so there are no alarms"
        if self._doubts:
            return "No alarm, but the loads are in doubt"
        return "No alarm, but near a limit" if self.spells else "Every load stayed in its limits"

    @property
    def detail(self) -> str:
        said = [f"{self.rows:,} rows up to {self.when(self.latest.seconds)}."]
        if self.ends_frozen:
            said.append(f"They raised {counted(self.alarms, 'alarm')}.")
            said += [f"In the last of them, {at}." for at in self._out_now]
        if self.rows_left_out:
            said.append(f"Left out as incomplete: {self.rows_left_out:,} more.")
        said += [
            f"Gauge '{at.sensor}' is {at.kind} and was left out."
            for at in self.faults
            if at.kind in ("dead", "drifting")
        ]
        return " ".join(said + self._doubts)

    @property
    def _out_now(self) -> list[str]:
        states = zip(self.series, self._last_states, strict=True)
        return [f"{at.load} is {state.lower()}" for at, state in states if state.startswith("Too")]

    @property
    def _doubts(self) -> list[str]:
        """Why the bands may not hold, or an alarm may have been missed."""
        doubts = []
        if self.rows_frozen:
            doubts.append(
                f"In {counted(self.rows_frozen, 'row')} every pressure only repeats, which gives "
                "no loads. Check the controller."
            )
        if springs := [at.sensor for at in self.faults if at.kind == "disagrees"]:
            doubts.append(f"The strains contradict the pressures near {listed(springs)}.")
        if self.rows_outside:
            doubts.append(f"{listed(list(self.rows_outside), 4)} left the trained range.")
        # One incomplete last row may be a logger that is still writing.
        if self.newest_left_out > 1:
            doubts.append(f"The newest {self.newest_left_out:,} rows give no loads.")
        elif self.rows_left_out > _USUAL_LOSS * self.rows + 1:
            doubts.append("An alarm may hide in the incomplete rows.")
        return doubts

    @property
    def times(self) -> TimeScale:
        undated = TimeScale("elapsed" if self.is_elapsed else "times of day")
        is_dated = self.latest.seconds >= DAY and not self.is_elapsed
        return self.time_scale or (TimeScale() if is_dated else undated)

    def when(self, seconds: float) -> str:
        return self.times.text(seconds)

    def load_table(self) -> pd.DataFrame:
        latest = zip(self.latest.loads, self.latest.low, self.latest.high, strict=True)
        rows = [
            (
                *(at.load, at.unit, load, (high - low) / 2, min(at.least), max(at.most)),
                *(at.low_limit, at.high_limit, state),
            )
            for at, (load, low, high), state in zip(self.series, latest, self.states, strict=True)
        ]
        numbers = ["Latest", "Band ±", "Least", "Most", "Low limit", "High limit"]
        frame = pd.DataFrame(rows, columns=["Load", "Unit", *numbers, "State"])
        if self.ends_frozen:
            frame[["Latest", "Band ±"]] = np.nan
        return frame.astype(dict.fromkeys(numbers, float))[["Load", "State", "Unit", *numbers]]

    def spell_table(self) -> pd.DataFrame:
        units = {at.load: at.unit for at in self.series}
        rows = [
            (
                at.load,
                f"Alarm: too {at.side}" if at.is_alarm else f"Near the {at.side} limit",
                *(self.when(at.start_seconds), self.when(at.end_seconds), at.rows),
                *(at.excess if at.is_alarm else float("nan"), units[at.load]),
            )
            for at in self.spells
        ]
        return pd.DataFrame(
            rows, columns=["Load", "Event", "From", "To", "Rows", "Beyond by", "Unit"]
        )

    def fault_table(self) -> pd.DataFrame:
        rows = [
            (at.sensor, at.kind.capitalize(), self.when(at.seconds), at.detail)
            for at in self.faults
        ]
        return pd.DataFrame(rows, columns=["Sensor", "Finding", "First seen", "Evidence"])
