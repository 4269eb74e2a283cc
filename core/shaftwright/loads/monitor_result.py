"""What monitoring a log found. It holds plain values only, and is stored as it is."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from shaftwright.files.dates import DAY
from shaftwright.files.text import counted, listed
from shaftwright.files.times import TimeScale
from shaftwright.loads.alarms import Exceedance
from shaftwright.loads.limits import Limits
from shaftwright.results import ResultTable, State, Verdict

# Loggers drop the odd row. More than this share could hide an alarm.
_USUAL_LOSS = 0.01


@dataclass(frozen=True)
class SensorFault:
    """`seconds` is when it first showed. A gauge is left out for as long as it is at fault."""

    sensor: str
    kind: str
    """One of "dead", "drifting", "disagrees" or "frozen" (the controller)."""
    seconds: float
    detail: str


@dataclass(frozen=True)
class LoadSeries:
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


@dataclass(frozen=True)
class NewestRow:
    """The newest row that gave loads. It has no strain for a gauge that was left out."""

    seconds: float
    pressures_mpa: dict[str, float]
    strains_ue: dict[str, float]
    loads: list[float]
    low: list[float]
    high: list[float]


@dataclass(frozen=True)
class MonitorResult:
    log: str
    rows: int
    is_elapsed: bool
    series: list[LoadSeries]
    latest: NewestRow
    alarms: int
    spells: list[Exceedance]
    faults: list[SensorFault]
    rows_outside: dict[str, int]
    notes: list[str]
    rows_left_out: int = 0
    newest_left_out: int = 0
    time_scale: TimeScale | None = None
    rows_frozen: int = 0
    ends_frozen: bool = False
    synthetic: bool = False

    @property
    def limits(self) -> Limits:
        """Those by which the log was judged."""
        names, units = zip(*((at.load, at.unit) for at in self.series), strict=True)
        low, high = np.array([(at.low_limit, at.high_limit) for at in self.series], float).T
        return Limits(names, units, np.fmax(low, -np.inf), np.fmin(high, np.inf))

    @property
    def is_format_1(self) -> bool:
        """Such a log was judged by rules that counted rows and knew no frozen controller."""
        return self.time_scale is None

    @property
    def conclusion(self) -> Verdict:
        headline, state = self._headline_and_state()
        free = [at.load for at in self.series if at.low_limit is at.high_limit is None]
        not_checked = ["bearings that the load model does not predict", "the loads between rows"]
        not_checked += [f"{listed(free)}, for want of limits"] if free else []
        not_checked += [] if self.latest.strains_ue else ["whether the pressure sensors read true"]
        if (self.faults or self.is_format_1) and state != "bad":
            state = "caution"
        return Verdict(headline, state, self._detail, tuple(not_checked))

    def tables(self) -> list[ResultTable]:
        frames = {"Loads in the log": self.load_table(), "Alarms": self.spell_table()}
        frames["Faulty sensors"] = self.fault_table()
        columns = ["Latest", "Band ±", "Least", "Most", "Beyond by"]
        decimals = dict.fromkeys(columns, self.limits.decimals)
        return [ResultTable(title, at, decimals) for title, at in frames.items() if len(at)]

    def to_dict(self) -> dict[str, Any]:
        said = self.conclusion
        return asdict(self) | {"headline": said.headline, "not_checked": said.not_checked}

    def _headline_and_state(self) -> tuple[str, State]:
        if self.ends_frozen:
            unknown = "The pressures are frozen, so the present loads are unknown"
            return unknown, "bad" if self._out_now else "caution"
        if self._out_now:
            return f"{' and '.join(self._out_now)} at the end of the log", "bad"
        if self.alarms:
            end = "and the newest loads are unknown" if self.newest_left_out > 1 else "now cleared"
            return f"{counted(self.alarms, 'alarm')}, {end}", "caution"
        if not self.limits.are_set:
            unset = "No limits are set, so there are no alarms"
            return unset, "caution" if self._cautions else "neutral"
        if self._cautions:
            return "No alarm, but the loads are in doubt", "caution"
        if self.spells:
            return "No alarm, but near a limit", "caution"
        return "Every load stayed in its limits", "good"

    @property
    def _detail(self) -> str:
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
        if self.is_format_1:
            said.append(
                "An earlier release watched this log, and could miss a frozen controller or a "
                "late alarm. Watch it again."
            )
        return " ".join(said + self._cautions)

    @property
    def _out_now(self) -> list[str]:
        states = zip(self.series, self.limits.states(np.array(self.latest.loads)), strict=True)
        return [f"{at.load} is {state.lower()}" for at, state in states if state.startswith("Too")]

    @property
    def _cautions(self) -> list[str]:
        """Why the bands may not hold, or an alarm may have been missed."""
        cautions = []
        if self.rows_frozen:
            cautions.append(
                f"In {counted(self.rows_frozen, 'row')} every pressure only repeats, which gives "
                "no loads. Check the controller."
            )
        if springs := [at.sensor for at in self.faults if at.kind == "disagrees"]:
            cautions.append(f"The strains contradict the pressures near {listed(springs)}.")
        if self.rows_outside:
            cautions.append(f"{listed(list(self.rows_outside), 4)} left the trained range.")
        # One incomplete last row may be a logger that is still writing.
        if self.newest_left_out > 1:
            cautions.append(f"The newest {self.newest_left_out:,} rows give no loads.")
        elif self.rows_left_out > _USUAL_LOSS * self.rows + 1:
            cautions.append("An alarm may hide in the incomplete rows.")
        return cautions

    @property
    def times(self) -> TimeScale:
        """Format 1 stored no scale, and put times of day on the first day of 1970."""
        undated = TimeScale("elapsed" if self.is_elapsed else "times of day")
        is_dated = self.latest.seconds >= DAY and not self.is_elapsed
        return self.time_scale or (TimeScale() if is_dated else undated)

    def when(self, seconds: float) -> str:
        return self.times.text(seconds)

    def load_table(self) -> pd.DataFrame:
        limits, latest = self.limits, self.latest
        now = {"Latest": latest.loads, "Band ±": np.subtract(latest.high, latest.low) / 2}
        states = limits.states(np.array(latest.loads))
        frame = pd.DataFrame({"Load": limits.names, "State": states, "Unit": limits.units, **now})
        if self.ends_frozen:
            frame[["State", *now]] = "Unknown", np.nan, np.nan
        frame[["Least", "Most"]] = [(min(at.least), max(at.most)) for at in self.series]
        frame[["Low limit", "High limit"]] = limits.sides
        return frame

    def spell_table(self) -> pd.DataFrame:
        units = {at.load: at.unit for at in self.series}
        rows = []
        for at in self.spells:
            event = f"Alarm: too {at.side}" if at.is_alarm else f"Near the {at.side} limit"
            event = f"Briefly too {at.side}" if at.is_brief else event
            period = self.when(at.start_seconds), self.when(at.end_seconds)
            excess = at.excess if at.excess > 0 else np.nan
            rows.append((at.load, event, *period, at.rows, excess, units[at.load]))
        columns = ["Load", "Event", "From", "To", "Rows", "Beyond by", "Unit"]
        return pd.DataFrame(rows, columns=columns)

    def fault_table(self) -> pd.DataFrame:
        rows = [
            (at.sensor, at.kind.capitalize(), self.when(at.seconds), at.detail)
            for at in self.faults
        ]
        return pd.DataFrame(rows, columns=["Sensor", "Finding", "First seen", "Evidence"])
