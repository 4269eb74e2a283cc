"""What one indicator says: whether wear has begun, and how long it is until its limit."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files.text import counted, quoted
from shaftwright.forecasting.trend.alarm import (
    BASELINE_READINGS,
    CONFIRMING_READINGS,
    Floats,
    WearAlarm,
    onset_of,
    wear_alarm,
)
from shaftwright.forecasting.trend.duty import comparable
from shaftwright.forecasting.trend.growth import (
    TEMPERATURE_SPEED_UP,
    VIBRATION_SPEED_UP,
    GrowthPaths,
    growth_paths,
    hours_at_pace,
)
from shaftwright.forecasting.trend.history import TrendHistory
from shaftwright.forecasting.trend.quantities import KELVIN_PER_LEVEL, Indicator
from shaftwright.results import State, Verdict

Stage = Literal["no trend yet", "raised", "rising", "limit reached"]

FAST_RISE_K_H = 10.0
"""Above the alarm level, so fast a rise calls for action without waiting for more readings."""
_HORIZON = 5
"""No time is given that lies further ahead than this many times the history's length."""


class NoRunningReadings(InputError):
    """An indicator was never read while the machine ran."""


@dataclass(frozen=True)
class TimeToLimit:
    """From the last running reading. None lies beyond what the history can tell."""

    low_h: float | None
    """The early end, by which to plan."""
    likely_h: float | None
    """If the growth goes on as fitted."""
    high_h: float | None


@dataclass(frozen=True, eq=False)
class IndicatorTrend:
    all_readings: TrendHistory
    indicator: Indicator
    """A column of `all_readings`."""
    limit: float | None
    rows: np.ndarray
    """Which of those readings count: where it was read while the machine ran."""
    levels: Floats
    """Of the readings that count, corrected to heavy duty."""
    corrected_for: tuple[Indicator, ...]
    alarm: WearAlarm
    onset: int | None
    """Where the rise began, in the readings that count."""

    @classmethod
    def of(
        cls, history: TrendHistory, indicator: Indicator, limit: float | None, margin: float
    ) -> "IndicatorTrend":
        """`margin` is the least rise in level that counts as wear."""
        named = f"{history.name}: {quoted(indicator.name)}"
        if limit is not None and not (-2e3 if indicator.per_level else 0) < limit < math.inf:
            raise InputError(
                f"{limit:g} is no limit for {quoted(indicator.name)}. Give a positive one."
            )
        if not indicator.per_level and (negative := indicator.values < 0).any():
            when = history.written(history.hours[negative.argmax()])
            raise InputError(
                f"{named} is negative at {when}. Correct it, or choose another indicator."
            )
        read = comparable(history, indicator)
        if not read.rows.any():
            raise NoRunningReadings(f"{named} has no readings of a running machine. Enter some.")
        alarm = wear_alarm(read.levels, margin)
        onset = onset_of(read.levels, alarm)
        return cls(
            history, indicator, limit, read.rows, read.levels, read.corrected_for, alarm, onset
        )

    @cached_property
    def hours(self) -> Floats:
        return self.all_readings.hours[self.rows]

    @property
    def latest(self) -> float:
        """As it was read."""
        return float(self.indicator.values[self.rows][-1])

    @property
    def corrected(self) -> float | None:
        return self._value(self.levels[-1]) if self.corrected_for else None

    @property
    def baseline(self) -> float | None:
        return self._value(self.alarm.baseline)

    @property
    def threshold(self) -> float | None:
        return self._value(self.alarm.threshold)

    @property
    def set_aside(self) -> np.ndarray:
        """The rows of a standstill."""
        return ~self.rows & ~np.isnan(self.indicator.values)

    @cached_property
    def passed_at(self) -> int | None:
        """The first row at or above the limit. A bearing may be hottest just after it stops."""
        counts = self.rows | self.indicator.is_temperature
        passed = counts & (
            self.indicator.values >= (math.inf if self.limit is None else self.limit)
        )
        return int(passed.argmax()) if passed.any() else None

    @property
    def stage(self) -> Stage:
        if self.passed_at is not None:
            return "limit reached"
        if self.is_heating_fast or (self.paths and self.paths.is_rising):
            return "rising"
        return "raised" if self.paths else "no trend yet"

    @property
    def in_alarm(self) -> bool:
        return self.onset is not None or self.is_heating_fast

    @cached_property
    def paths(self) -> GrowthPaths | None:
        return None if self.onset is None else growth_paths(self.hours, self.levels, self.onset)

    @cached_property
    def is_heating_fast(self) -> bool:
        return self._is_above_threshold and (self._last_hours_rise_k or 0) >= FAST_RISE_K_H

    @property
    def rise_k_h(self) -> float | None:
        """A temperature's rate of rise: the fitted one, or the last hour's if that is fast."""
        if self.is_heating_fast:
            return self._last_hours_rise_k
        if self.indicator.is_temperature and self.paths and self.paths.is_rising:
            return float(np.median(self.paths.rates)) * KELVIN_PER_LEVEL
        return None

    @cached_property
    def time_to_limit(self) -> TimeToLimit | None:
        if self.limit is None or not self.paths or self.onset is None or self.passed_at is not None:
            return None
        limit, since = self.indicator.to_levels(self.limit), slice(self.onset, None)
        low, likely, high = self.paths.hours_to(limit)
        if not self.paths.is_rising:
            likely = high = math.inf
        assert self.alarm.baseline is not None
        at_pace = hours_at_pace(self.hours[since], self.levels[since], self.alarm.baseline, limit)
        speed_up = TEMPERATURE_SPEED_UP if self.indicator.is_temperature else VIBRATION_SPEED_UP
        hours, horizon = (min(low, at_pace / speed_up), likely, high), _HORIZON * np.ptp(self.hours)
        return TimeToLimit(*(float(each) if each <= horizon else None for each in hours))

    @property
    def early_end_h(self) -> float:
        left = self.time_to_limit
        return math.inf if left is None or left.low_h is None else left.low_h

    @cached_property
    def measure_next_h(self) -> float | None:
        """Within half the early end, and never later than usual. None if it is time to act."""
        if self.state == "bad" or len(self.hours) < 2:
            return None
        usual = float(np.median(np.diff(self.hours[-50:])))
        is_unbounded = self.state == "caution" and self.early_end_h == math.inf
        return usual / 2 if is_unbounded else min(usual, self.early_end_h / 2)

    def forecast(self) -> tuple[Floats, Floats] | None:
        """Times ahead, and the fitted growth's low, likely and high value at each."""
        if not (self.paths and self.paths.is_rising) or self.passed_at is not None:
            return None
        span, left = float(np.ptp(self.hours)), self.time_to_limit
        reach = 1.1 * (left.high_h or span) if left else span / 4
        ahead = np.linspace(0, np.clip(reach, span / 50, span), 120)
        values = self.indicator.from_levels(np.minimum(self.paths.levels_after(ahead), 200))
        return self.hours[-1] + ahead, values

    @property
    def state(self) -> State:
        if self.passed_at is not None or self.is_heating_fast or self.early_end_h == 0:
            return "bad"
        if self.in_alarm or self._is_above_threshold:
            return "caution"
        return "neutral" if self.threshold is None else "good"

    @property
    def verdict(self) -> Verdict:
        reasons = self._outlook(), self._now(), self._rise(), self._standstill()
        return Verdict(self._headline(), self.state, " ".join(filter(None, reasons)))

    @property
    def alarm_text(self) -> str:
        if (since := self.alarm.raised_at) is None:
            return "Fast rise" if self.is_heating_fast else "No"
        return f"Since {self.all_readings.written(self.hours[since])}"

    @property
    def _is_above_threshold(self) -> bool:
        return self.alarm.threshold is not None and bool(self.levels[-1] > self.alarm.threshold)

    @property
    def _last_hours_rise_k(self) -> float | None:
        if not self.indicator.is_temperature:
            return None
        before = np.interp(self.hours[-1] - 1, self.hours, self.levels)
        return float(self.levels[-1] - before) * KELVIN_PER_LEVEL

    def _headline(self) -> str:
        if self.passed_at is not None:
            return "Limit reached"
        if self.is_heating_fast:
            return "The temperature is rising fast"
        if self.early_end_h == 0:
            return "At the limit" + " under heavy duty" * bool(self.corrected_for)
        if self.early_end_h < math.inf:
            return f"Plan for {self.all_readings.duration(self.early_end_h)} to the limit"
        if self.stage == "rising":
            return (
                "The temperature is rising" if self.indicator.is_temperature else "Wear is growing"
            )
        if self.stage == "raised":
            return "Raised, but not rising"
        return "A high reading, but no trend yet" if self._is_above_threshold else "No trend yet"

    def _outlook(self) -> str:
        history, left = self.all_readings, self.time_to_limit
        if self.passed_at is not None:
            values = self.indicator.values
            top = self.passed_at + int(np.nanargmax(values[self.passed_at :]))
            first, highest = map(history.written, history.hours[[self.passed_at, top]])
            most = f"{self.indicator.written(values[top])} at {highest}"
            return f"The limit was passed at {first}. The highest reading is {most}."
        if self.measure_next_h is None or self.state != "caution":
            return ""
        again = f"Measure again within {history.duration(self.measure_next_h)} of the last reading."
        if left is None:
            return again
        if left.low_h is None:
            return f"{again} The limit lies further ahead than this history can tell."
        early = f"{again} The early end falls at {history.written(self.hours[-1] + left.low_h)}."
        if left.likely_h is None:
            return f"{early} The level is hardly growing now, but a worn bearing can fail suddenly."
        return (
            f"{early} If the growth goes on as fitted, it takes {history.duration(left.likely_h)}."
        )

    def _now(self) -> str:
        written = self.indicator.written
        now = f"{self.indicator.name} is {written(self.latest)}"
        if self.limit is not None:
            now += f", against a limit of {written(self.limit, 6)}"
        if self.corrected is None:
            return f"{now}."
        duties = ", ".join(quoted(each.name) for each in self.corrected_for)
        return f"{now}. Corrected for {duties} to heavy duty, it is {written(self.corrected)}."

    def _rise(self) -> str:
        written = self.indicator.written
        if self.baseline is None or self.threshold is None:
            needed = BASELINE_READINGS + CONFIRMING_READINGS
            return f"A trend needs {needed} readings, and there are {len(self.hours)}."
        rate = "" if self.rise_k_h is None else f" It rises by {self.rise_k_h:.2g} K an hour."
        if self.onset is None:
            return f"A lasting rise above {written(self.threshold)} raises the alarm.{rate}"
        began = self.all_readings.written(self.hours[self.onset])
        return f"It left its baseline of {written(self.baseline)} at about {began}.{rate}"

    def _standstill(self) -> str:
        if not (count := int(self.set_aside.sum())):
            return ""
        said = f"Set aside as a standstill: {counted(count, 'reading')}"
        if np.flatnonzero(self.set_aside)[-1] < np.flatnonzero(self.rows)[-1]:
            return f"{said}."
        return f"{said}, including all after {self.all_readings.written(self.hours[-1])}."

    def _value(self, level: float | None) -> float | None:
        return None if level is None else float(self.indicator.from_levels(level))
