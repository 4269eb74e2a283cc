"""What a history says: whether wear has begun, and how long it is until the limit."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from shaftwright.errors import InputError
from shaftwright.files.text import quoted
from shaftwright.forecasting.trend.alarm import (
    BASELINE_READINGS,
    CONFIRMING_READINGS,
    LEAST_RISE,
    Floats,
    WearAlarm,
    onset_of,
    wear_alarm,
)
from shaftwright.forecasting.trend.growth import COVERAGE, GrowthPaths, growth_paths
from shaftwright.forecasting.trend.history import Indicator, TrendHistory
from shaftwright.results import ResultTable, State, Verdict

Stage = Literal["no trend yet", "raised", "rising", "limit reached"]

_HORIZON = 5
"""No time is given that lies further ahead than this many times the history's length."""
_NOT_CHECKED = ("whether speed and load stayed the same", "which part of the bearing wears")


@dataclass(frozen=True)
class TimeToLimit:
    """From the last reading. None lies beyond what the history can tell."""

    low_h: float | None
    likely_h: float | None
    high_h: float | None


@dataclass(frozen=True, eq=False)
class Trend:
    all_readings: TrendHistory
    history: TrendHistory
    """The rows in which the indicator was read."""
    indicator: Indicator
    limit: float | None
    least_rise: float
    alarm: WearAlarm
    onset: int | None
    """The reading at which the rise began, counted from 0."""

    @property
    def latest(self) -> float:
        return float(self.indicator.values[-1])

    @property
    def baseline(self) -> float | None:
        return self._value(self.alarm.baseline)

    @property
    def threshold(self) -> float | None:
        return self._value(self.alarm.threshold)

    @property
    def stage(self) -> Stage:
        if self.limit is not None and self.latest >= self.limit:
            return "limit reached"
        if self.paths is None:
            return "no trend yet"
        return "rising" if self.paths.is_rising else "raised"

    @cached_property
    def paths(self) -> GrowthPaths | None:
        if self.onset is None:
            return None
        levels = self.indicator.to_levels(self.indicator.values)
        return growth_paths(self.history.hours, levels, self.onset)

    @cached_property
    def time_to_limit(self) -> TimeToLimit | None:
        if self.limit is None or self.paths is None or self.stage != "rising":
            return None
        hours = self.paths.hours_to(self.indicator.to_levels(self.limit))
        horizon = _HORIZON * np.ptp(self.history.hours)
        return TimeToLimit(*(float(each) if each <= horizon else None for each in hours))

    def forecast(self) -> tuple[Floats, Floats] | None:
        """Times ahead, and the low, likely and high value at each."""
        if self.paths is None or self.stage != "rising":
            return None
        span, left = float(np.ptp(self.history.hours)), self.time_to_limit
        reach = 1.1 * (left.high_h or span) if left else span / 4
        ahead = np.linspace(0, np.clip(reach, span / 50, span), 120)
        values = self.indicator.from_levels(np.minimum(self.paths.levels_after(ahead), 200))
        return self.history.hours[-1] + ahead, values

    def after_reading(self, number: int) -> "Trend":
        """The trend as it was then. Readings count from 1."""
        earlier = self.all_readings.rows(self.all_readings.hours <= self.history.hours[number - 1])
        return assess(earlier, self.indicator.header, self.limit, self.least_rise)

    @property
    def conclusion(self) -> Verdict:
        words = {"raised": "Raised, but not rising", "rising": "Wear is growing"}
        headline, left = words.get(self.stage, self.stage.capitalize()), self.time_to_limit
        if left and left.likely_h is not None:
            headline = f"About {self.history.duration(left.likely_h)} to the limit"
        state: State = "bad" if self.stage == "limit reached" else "caution"
        if self.stage == "no trend yet" and not self._is_above_threshold:
            state = "neutral" if self.threshold is None else "good"
        no_limit = ("the time to a limit, as none is set",) * (self.limit is None)
        return Verdict(headline, state, self._reason(), no_limit + _NOT_CHECKED)

    @property
    def alarm_text(self) -> str:
        since = self.alarm.raised_at
        return "No" if since is None else f"Since {self.history.written(self.history.hours[since])}"

    def tables(self) -> list[ResultTable]:
        """Each indicator's own alarm. Peak and kurtosis often rise before the RMS does."""
        trends = (
            assess(self.all_readings, each.header, None, self.least_rise)
            for each in self.all_readings.indicators
            if each.can_trend and not np.isnan(each.values).all()
        )
        frame = pd.DataFrame(
            [(t.indicator.header, t.baseline, t.threshold, t.latest, t.alarm_text) for t in trends],
            columns=["Indicator", "Baseline", "Alarm level", "Latest", "Alarm"],
        ).astype({"Baseline": float, "Alarm level": float})
        return [ResultTable("Each indicator against its own baseline", frame)]

    def to_dict(self) -> dict[str, Any]:
        return {
            "stage": self.stage,
            "reason": self._reason(),
            "alarm": self.alarm.raised_at is not None,
            "indicator": self.indicator.name,
            "unit": self.indicator.unit or None,
            "readings": len(self.history),
            "latest": self.latest,
            "baseline": self.baseline,
            "alarm_level": self.threshold,
            "limit": self.limit,
            "onset": self._reading(self.onset),
            "alarm_since": self._reading(self.alarm.raised_at),
            "time_to_limit": self.time_to_limit and vars(self.time_to_limit),
            "synthetic": self.history.synthetic,
            "warnings": self.history.warnings,
            "indicators": self.tables()[0].frame.to_dict("records"),
        }

    def _reading(self, index: int | None) -> dict[str, Any] | None:
        if index is None:
            return None
        history, hours = self.history, self.history.hours[[index]]
        date = history.dated and history.scale.column(hours * 3600)["Time"][0].replace(" ", "T")
        return {"reading": index + 1, "time": date or float(hours[0])}

    @property
    def _is_above_threshold(self) -> bool:
        return self.threshold is not None and self.latest > self.threshold

    def _reason(self) -> str:
        name, written, history = self.indicator.name, self.indicator.written, self.history
        now = f"{name} is {written(self.latest)}"
        if self.limit is not None:
            now += f", against a limit of {written(self.limit, 6)}"
        if self.baseline is None or self.threshold is None:
            needed = BASELINE_READINGS + CONFIRMING_READINGS
            return f"{now}. A trend needs {needed} readings, and there are {len(history)}."
        if self.onset is None:
            again = " This reading is above that, so measure again." * self._is_above_threshold
            return f"{now}. A lasting rise above {written(self.threshold)} raises the alarm.{again}"
        began = history.written(history.hours[self.onset])
        rise = f"It left its baseline of {written(self.baseline)} at about {began}."
        return f"{self._outlook()} {now}. {rise}".strip()

    def _outlook(self) -> str:
        if (left := self.time_to_limit) is None:
            return ""
        if left.low_h is None:
            return "The limit lies further ahead than this history can tell."
        if left.high_h is None:
            least = self.history.duration(left.low_h)
            return f"The limit is at least {least} away, with no upper bound yet."
        last, duration = self.history.hours[-1], self.history.duration
        early, late = (self.history.written(last + each) for each in (left.low_h, left.high_h))
        return (
            f"The {100 * COVERAGE:.0f} % interval is {duration(left.low_h)} to "
            f"{duration(left.high_h)} from the last reading: {early} to {late}."
        )

    def _value(self, level: float | None) -> float | None:
        return None if level is None else float(self.indicator.from_levels(level))


def assess(
    history: TrendHistory,
    indicator: str | None = None,
    limit: float | None = None,
    least_rise: float = LEAST_RISE,
) -> Trend:
    """Find whether wear has begun, and how long it is until a limit.

    Parameters
    ----------
    history
        The readings, from `read_trend_history`.
    indicator
        The indicator's name. By default the RMS, or else the first.
    limit
        In the indicator's unit. Without it there is no time to the limit.
    least_rise
        The least rise above the baseline that counts as wear, as a share.

    Returns
    -------
    The trend, with `stage`, `time_to_limit`, `conclusion`, `tables()` and `to_dict()`.

    Examples
    --------
    >>> rows = [(24 * day, 2 + max(0, day - 20) / 5) for day in range(35)]
    >>> np.savetxt("pump.csv", rows, delimiter=",", header="Time [h],RMS [mm/s]", comments="")
    >>> sw.assess_trend(sw.read_trend_history("pump.csv"), limit=7.1).stage
    'rising'
    """
    chosen = history.indicator(indicator)
    if not chosen.can_trend:
        when = history.written(history.hours[np.argmax(chosen.values <= 0)])
        raise InputError(
            f"{history.name}: {quoted(chosen.name)} is zero or negative at {when}. Leave a "
            "reading empty where the machine stood still, or choose another indicator."
        )
    if limit is not None and not (-2_000 if chosen.in_decibels else 0) < limit < math.inf:
        raise InputError(f"{limit:g} is no limit for {quoted(chosen.name)}. Give a positive one.")
    if not 0 < least_rise <= 100:
        raise InputError(f"The least rise is {least_rise:.0%}. Give more than 0 %, up to 10,000 %.")
    if np.isnan(chosen.values).all():
        raise InputError(f"{history.name}: {quoted(chosen.name)} has no readings. Enter some.")
    read = history.rows(~np.isnan(chosen.values))
    chosen = read.indicator(chosen.header)
    levels = chosen.to_levels(chosen.values)
    alarm = wear_alarm(levels, least_rise)
    return Trend(history, read, chosen, limit, least_rise, alarm, onset_of(levels, alarm))
