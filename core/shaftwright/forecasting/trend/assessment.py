"""What a bearing's history says, by the worst of its indicators."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, get_args

import numpy as np
import pandas as pd

from shaftwright.errors import InputError
from shaftwright.files.text import listed
from shaftwright.forecasting.trend.alarm import LEAST_RISE, LEAST_RISE_K
from shaftwright.forecasting.trend.history import TrendHistory
from shaftwright.forecasting.trend.indicator_trend import (
    IndicatorTrend,
    NoRunningReadings,
    Stage,
    TimeToLimit,
)
from shaftwright.forecasting.trend.quantities import KELVIN_PER_LEVEL, Indicator
from shaftwright.results import WORST_FIRST, ResultTable, Verdict

EARLY_END_NOTE = (
    "Plan by the early end, and assess again with each reading. A worn bearing often leaves its "
    "fitted growth suddenly, and now and then it reaches the limit even before the early end."
)


@dataclass(frozen=True, eq=False)
class Trend:
    history: TrendHistory
    named: str | None
    """The indicator that the user asked for."""
    limits: Mapping[str, float | None]
    """By the indicator's name."""
    least_rise: float = LEAST_RISE
    least_rise_k: float = LEAST_RISE_K

    def __post_init__(self) -> None:
        if not 0 < self.least_rise <= 100:
            raise InputError(
                f"The least rise is {self.least_rise:.0%}. Give more than 0 %, up to 10,000 %."
            )
        if not 0 < self.least_rise_k <= 100:
            raise InputError(
                f"The least rise is {self.least_rise_k:g} K. Give more than 0 K, up to 100 K."
            )
        _ = self.subject  # Bad input is refused here, and not at the first use.

    @cached_property
    def each(self) -> list[IndicatorTrend]:
        """The named or default indicator first. Of the others, those that can be trended."""
        found = [self._first]
        for indicator in self.history.indicators:
            if indicator is not self._first.indicator and indicator.can_trend:
                with suppress(NoRunningReadings):
                    found.append(self._trend_of(indicator))
        return found

    @cached_property
    def subject(self) -> IndicatorTrend:
        """The named indicator. Otherwise the worst that has a limit, or the worst of all."""
        if self.named:
            return self._first
        return min([at for at in self.each if at.limit is not None] or self.each, key=_urgency)

    @cached_property
    def worst(self) -> IndicatorTrend:
        return min(self.subject, *self.each, key=_urgency)

    @property
    def stage(self) -> Stage:
        """The subject's. Unless that was named, any indicator's alarm makes it at least raised."""
        is_other = not self.named and not self.subject.in_alarm and self.worst.in_alarm
        return "raised" if is_other and self.subject.passed_at is None else self.subject.stage

    @property
    def time_to_limit(self) -> TimeToLimit | None:
        return self.subject.time_to_limit

    @property
    def measure_next_h(self) -> float | None:
        """The soonest that the subject or the worst indicator asks for."""
        hours = self.worst.measure_next_h
        return hours and min(hours, self.subject.measure_next_h or hours)

    def after_reading(self, number: int) -> "Trend":
        """The trend as it was then. Readings count from 1."""
        return replace(self, history=self.history.rows(slice(number)))

    @property
    def conclusion(self) -> Verdict:
        verdict, subject = self.worst.verdict, self.subject
        headline, details = verdict.headline, [verdict.detail]
        if self.worst is not self._first:
            headline = f"{self.worst.indicator.name}: {headline[0].lower()}{headline[1:]}"
        if self.worst is not subject:
            details.append(f"{subject.indicator.name}: {subject.verdict.headline.lower()}.")
        others = [at for at in self.each if at not in (self.worst, subject)]
        if alarms := [at.indicator.name for at in others if at.in_alarm or at.state == "bad"]:
            details.append(f"Also in alarm: {listed(alarms, 3)}.")
        return Verdict(headline, verdict.state, " ".join(details), self._not_checked())

    def tables(self) -> list[ResultTable]:
        """Each indicator's own alarm. Peak and kurtosis often rise before the RMS does."""
        rows = [
            {
                "Indicator": at.indicator.header,
                "Baseline": at.baseline,
                "Alarm level": at.threshold,
                "Latest": at.latest,
                "At heavy duty": at.corrected,
                "Limit": at.limit,
                "Rise [K/h]": at.rise_k_h,
                "Stage": at.stage,
                "Alarm": at.alarm_text,
            }
            for at in self.each
        ]
        frame = pd.DataFrame(rows)
        frame = frame.astype(dict.fromkeys(frame.columns[1:-2], float))
        unused = [name for name in frame.columns[4:-2] if frame[name].isna().all()]
        caption = "Each indicator against its own baseline"
        return [ResultTable(caption, frame.drop(columns=unused))]

    def to_dict(self) -> dict[str, Any]:
        subject, conclusion = self.subject, self.conclusion
        onset, since = subject.onset, subject.alarm.raised_at
        rows = np.flatnonzero(subject.rows)
        return {
            "stage": self.stage,
            "headline": conclusion.headline,
            "reason": conclusion.detail,
            "alarm": subject.in_alarm or (not self.named and self.worst.in_alarm),
            "indicator": subject.indicator.name,
            "unit": subject.indicator.unit or None,
            "readings": len(rows),
            "set_aside": int(subject.set_aside.sum()),
            "latest": subject.latest,
            "corrected": subject.corrected,
            "corrected_for": [each.name for each in subject.corrected_for],
            "rise_K_h": subject.rise_k_h,
            "baseline": subject.baseline,
            "alarm_level": subject.threshold,
            "limit": subject.limit,
            "limit_passed": self._reading(subject.passed_at),
            "onset": self._reading(None if onset is None else rows[onset]),
            "alarm_since": self._reading(None if since is None else rows[since]),
            "time_to_limit": self.time_to_limit and vars(self.time_to_limit),
            "measure_next_h": self.measure_next_h,
            "worst": {"indicator": self.worst.indicator.name, "stage": self.worst.stage},
            "synthetic": self.history.synthetic,
            "warnings": self.history.warnings,
            "indicators": self.tables()[0].frame.to_dict("records"),
        }

    @cached_property
    def _first(self) -> IndicatorTrend:
        return self._trend_of(self.history.indicator(self.named))

    def _trend_of(self, indicator: Indicator) -> IndicatorTrend:
        margin = math.log1p(self.least_rise)
        if indicator.is_temperature:
            margin = self.least_rise_k / KELVIN_PER_LEVEL
        return IndicatorTrend.of(self.history, indicator, self._limit_of(indicator), margin)

    def _limit_of(self, indicator: Indicator) -> float | None:
        """A pad with no limit of its own takes the lowest of its fellow pads'."""
        if (own := self.limits.get(indicator.name)) is not None or indicator.pads_of is None:
            return own
        pads = (at for at in self.history.indicators if at.pads_of == indicator.pads_of)
        limits = (self.limits.get(at.name) for at in pads if at.unit == indicator.unit)
        return min((limit for limit in limits if limit is not None), default=None)

    def _not_checked(self) -> tuple[str, ...]:
        worst, given = self.worst, {each.duty for each in self.history.duties}
        duties = ["speed", "load", *["ambient"] * worst.indicator.is_temperature]
        missing = [each for each in duties if each not in given]
        found = ["the time to a limit, as none is set"] * (worst.limit is None)
        if missing:
            found.append(f"changes of {' or '.join(missing).replace('ambient', 'sea temperature')}")
        if worst.indicator.is_temperature:
            return (*found, "a sudden loss of the oil film, which gives no warning in a trend")
        if worst.state == "good":
            found.append("a failure that begins and ends between readings")
        return (*found, "which part of the bearing wears")

    def _reading(self, row: int | None) -> dict[str, Any] | None:
        if row is None:
            return None
        history, hours = self.history, self.history.hours[[row]]
        date = history.dated and history.scale.column(hours * 3600)["Time"][0].replace(" ", "T")
        return {"reading": int(row) + 1, "time": date or float(hours[0])}


def _urgency(trend: IndicatorTrend) -> tuple[int, float, int]:
    """Least for the most urgent."""
    return WORST_FIRST.index(trend.state), trend.early_end_h, -get_args(Stage).index(trend.stage)


def assess(
    history: TrendHistory,
    indicator: str | None = None,
    limit: float | None = None,
    least_rise: float = LEAST_RISE,
    *,
    limits: Mapping[str, float | None] | None = None,
    least_rise_k: float = LEAST_RISE_K,
) -> Trend:
    """Find whether wear has begun, and how long it is until a limit.

    Parameters
    ----------
    history
        The readings, from `read_trend_history`.
    indicator
        The indicator that `stage` and `time_to_limit` are of. By default the worst that has a
        limit, or the worst of all. The `conclusion` always follows the worst of all.
    limit
        Of `indicator`, in its unit. With no indicator named, it is of the RMS or else the first,
        and if that is a temperature, of every bearing temperature in its unit.
    least_rise, least_rise_k
        The least rise above the baseline that counts as wear: as a share, and for a temperature
        in kelvin.
    limits
        Further limits, by the indicator's name.

    Returns
    -------
    The trend, with `stage`, `time_to_limit`, `measure_next_h`, `conclusion`, `tables()` and
    `to_dict()`.

    Examples
    --------
    >>> rows = [(24 * day, 2 + max(0, day - 20) / 5) for day in range(35)]
    >>> np.savetxt("pump.csv", rows, delimiter=",", header="Time [h],RMS [mm/s]", comments="")
    >>> sw.assess_trend(sw.read_trend_history("pump.csv"), limit=7.1).stage
    'rising'
    """
    limited = [chosen := history.indicator(indicator)]
    if indicator is None and chosen.is_temperature:
        limited += [at for at in history.indicators if at.unit == chosen.unit and not at.is_spread]
    by_name = {at.name: limit for at in limited}
    by_name |= {history.indicator(name).name: value for name, value in (limits or {}).items()}
    return Trend(history, indicator, by_name, least_rise, least_rise_k)
