"""Condition indicators over time."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from shaftwright.errors import InputError
from shaftwright.files.numbers import parse_number
from shaftwright.files.text import listed, name_key, quoted
from shaftwright.files.times import TimeScale
from shaftwright.files.units import convert, join_header
from shaftwright.forecasting.trend.alarm import Floats
from shaftwright.forecasting.trend.indicators import Band

MAX_READINGS = 200_000


@dataclass(frozen=True, eq=False)
class Indicator:
    name: str
    unit: str
    values: Floats
    """NaN where it was not read."""

    @property
    def header(self) -> str:
        return join_header(self.name, self.unit)

    @property
    def in_decibels(self) -> bool:
        return self.unit.casefold().startswith("db")

    @property
    def can_trend(self) -> bool:
        """Growth in proportion needs an amount above zero."""
        return self.in_decibels or not (self.values <= 0).any()

    def to_levels(self, values: Any) -> Any:
        """Natural logarithms of an amplitude."""
        return values * math.log(10) / 20 if self.in_decibels else np.log(values)

    def from_levels(self, levels: Any) -> Any:
        return levels * 20 / math.log(10) if self.in_decibels else np.exp(levels)

    def parse(self, typed: str) -> float | None:
        """A typed limit, in this unit or with its own. None if nothing was typed."""
        bare = typed.strip().removesuffix(self.unit if self.in_decibels else "")
        return parse_number(bare, self.unit or None) if bare else None

    def written(self, value: float, figures: int = 3) -> str:
        return f"{float(f'{value:.{figures}g}'):g} {self.unit}".rstrip()


@dataclass(frozen=True)
class Sensor:
    """How recordings became indicators, so that later ones are measured alike."""

    channel: str
    rate_hz: float
    bands: tuple[Band, ...]

    def check_rate(self, rate_hz: float, source: str) -> None:
        """A wider spectrum holds more energy, which would pass for wear."""
        if abs(rate_hz / self.rate_hz - 1) > 0.01:
            raise InputError(
                f"{source}: it is sampled at {rate_hz:g} Hz and the first recording at "
                f"{self.rate_hz:g} Hz, so their levels do not compare. Trend each rate by itself."
            )


@dataclass(frozen=True, eq=False)
class TrendHistory:
    name: str
    hours: Floats
    """Rising. Running hours, or else hours since 1970 if `dated`."""
    dated: bool
    indicators: tuple[Indicator, ...]
    warnings: tuple[str, ...] = ()
    synthetic: bool = False
    sensor: Sensor | None = None
    zones: tuple[tuple[float, int], ...] | None = ()
    """As in `TimeScale`. None in a trend of format 1, which did not keep its file's zone."""

    @property
    def scale(self) -> TimeScale:
        return TimeScale("dates", self.zones or ())

    def __len__(self) -> int:
        return len(self.hours)

    def indicator(self, name: str | None = None) -> Indicator:
        """The one of that name, in any letter case. By default the RMS, or else the first."""
        if name is None:
            usable = [each for each in self.indicators if each.can_trend] or [*self.indicators]
            return max(usable, key=lambda each: "rms" in name_key(each.name))
        for each in self.indicators:
            if name_key(name) in (name_key(each.name), name_key(each.header)):
                return each
        names = listed([each.name for each in self.indicators])
        raise InputError(f"{self.name}: there is no indicator {quoted(name)}. Choose {names}.")

    def rows(self, rows: slice | np.ndarray) -> Self:
        indicators = tuple(Indicator(i.name, i.unit, i.values[rows]) for i in self.indicators)
        return replace(self, hours=self.hours[rows], indicators=indicators)

    def joined(self, more: "TrendHistory") -> "TrendHistory":
        """With further readings. One at a time that is already here must agree with it."""
        if more.dated != self.dated:
            raise InputError(f"{more.name}: one history has dates and one has hours. Use one form.")
        if self.sensor and more.sensor:
            self.sensor.check_rate(more.sensor.rate_hz, more.name)
        more = self._in_own_zone(more)
        hours = np.union1d(self.hours, more.hours)
        if len(hours) > MAX_READINGS:
            raise InputError(
                f"{self.name}: it would hold over {MAX_READINGS:,} readings. Split it."
            )
        merged = {name_key(each.name): np.full(len(hours), np.nan) for each in self.indicators}
        for each in self.indicators:
            merged[name_key(each.name)][np.searchsorted(hours, self.hours)] = each.values
        places = np.searchsorted(hours, more.hours)
        for each in more.indicators:
            own, values = self.indicator(each.name), merged[name_key(each.name)]
            added, there = in_unit(each.values, each.unit, own.unit, more.name), values[places]
            if (differs := np.abs(added - there) > 1e-6 * np.abs(there)).any():
                when = self.written(more.hours[differs.argmax()])
                raise InputError(
                    f"{more.name}: {quoted(self.name)} already has another reading at {when}. "
                    "Correct the time, or start a new trend."
                )
            values[places] = np.where(np.isnan(added), there, added)
        indicators = [Indicator(i.name, i.unit, merged[name_key(i.name)]) for i in self.indicators]
        return replace(
            self,
            hours=hours,
            indicators=tuple(indicators),
            warnings=tuple(dict.fromkeys(self.warnings + more.warnings)),
            synthetic=self.synthetic or more.synthetic,
            zones=self.scale.joined(more.scale).zones or self.zones,
        )

    def _in_own_zone(self, more: "TrendHistory") -> "TrendHistory":
        """Where only one of the two names a zone, both are taken to be in that zone."""
        if self.zones and not more.zones:
            return replace(more, hours=more.hours - self.zones[-1][1] / 3600)
        if more.zones and self.zones == ():
            return replace(more, hours=more.hours + more.zones[-1][1] / 3600, zones=())
        return more

    def times(self, hours: Floats) -> Any:
        """For a chart: dates in the file's zone, or else running hours."""
        return self.scale.local(hours * 3600) if self.dated else hours

    def written(self, hours: float) -> str:
        if not self.dated:
            return f"{hours:,.{max(0, 2 - int(math.log10(self._span + 0.1)))}f} h"
        form = "%Y-%m-%d" if self._span > 24 * 30 else "%Y-%m-%d %H:%M"
        return self.scale.text(hours * 3600, form)

    def duration(self, hours: float) -> str:
        """To two significant figures. Running hours do not make days."""
        size, unit = (24.0, "days") if self.dated and hours >= 72 else (1.0, "h")
        if hours < 1.5:
            size, unit = 1 / 60, "min"
        return f"{float(f'{hours / size:.2g}'):,g} {unit}"

    def to_frame(self) -> pd.DataFrame:
        time = {"Time" if self.dated else "Time [h]": self.times(self.hours)}
        if self.dated and self.zones:
            time = self.scale.column(self.hours * 3600)
        frame = pd.DataFrame(time | {each.header: each.values for each in self.indicators})
        return frame.assign(Synthetic="yes") if self.synthetic else frame

    @cached_property
    def _span(self) -> float:
        return float(self.hours[-1] - self.hours[0])


def in_unit(values: Floats, unit: str, wanted: str, source: str) -> Floats:
    if unit == wanted:
        return values
    if not (unit and wanted):
        raise InputError(
            f"{source}: some readings are in {unit or wanted} and some state no unit. "
            "Export them all alike."
        )
    try:
        return convert(values, unit, wanted)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
