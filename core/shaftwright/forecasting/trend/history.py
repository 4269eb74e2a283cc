"""Condition indicators over time."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from shaftwright.errors import InputError
from shaftwright.files.dates import DateOrderError
from shaftwright.files.numbers import parse_number
from shaftwright.files.tables import Table
from shaftwright.files.text import listed, name_key, quoted
from shaftwright.files.times import TimeColumn, TimeScale
from shaftwright.forecasting.trend.alarm import Floats
from shaftwright.forecasting.trend.indicators import AS_STATED, Calibration, Sensor, in_unit
from shaftwright.forecasting.trend.quantities import Indicator, pad_spreads

MAX_READINGS = 200_000


@dataclass(frozen=True, eq=False)
class TrendHistory:
    name: str
    hours: Floats
    """Rising. Running hours, or else hours since 1970 if `dated`."""
    dated: bool
    columns: tuple[Indicator, ...]
    """The indicators that were read, and any speed, load and sea temperature."""
    warnings: tuple[str, ...] = ()
    synthetic: bool = False
    sensor: Sensor | None = None
    zones: tuple[tuple[float, int], ...] | None = ()
    """As in `TimeScale`. None in a trend of format 1, which did not keep its file's zone."""
    calibration: Calibration = AS_STATED

    @property
    def scale(self) -> TimeScale:
        return TimeScale("dates", self.zones or ())

    def __len__(self) -> int:
        return len(self.hours)

    @cached_property
    def indicators(self) -> tuple[Indicator, ...]:
        """What says how the bearing is. In a table of loads or sea temperatures only, those."""
        read = [each for each in self.columns if not each.duty]
        read = read or [each for each in self.columns if each.duty != "speed"]
        names = {name_key(each.name) for each in read}
        return *read, *(at for at in pad_spreads(read) if name_key(at.name) not in names)

    @property
    def duties(self) -> tuple[Indicator, ...]:
        """What says how the machine was run."""
        others = (each for each in self.columns if each not in self.indicators)
        return tuple(each for each in others if np.isfinite(each.values).any())

    def indicator(self, name: str | None = None) -> Indicator:
        """The one of that name, or of those first words. By default the RMS, or else the first."""
        if name is None:
            usable = [each for each in self.indicators if each.can_trend] or [*self.columns]
            return max(usable, key=lambda each: "rms" in name_key(each.name))
        for each in (*self.indicators, *self.columns):
            if name_key(name) in (name_key(each.name), name_key(each.header)):
                return each
        begun = [at for at in self.indicators if name_key(at.name).startswith(f"{name_key(name)} ")]
        if len(begun) == 1:
            return begun[0]
        names = listed([each.name for each in self.indicators])
        raise InputError(f"{self.name}: there is no indicator {quoted(name)}. Choose {names}.")

    def rows(self, rows: slice | np.ndarray) -> Self:
        columns = tuple(replace(each, values=each.values[rows]) for each in self.columns)
        return replace(self, hours=self.hours[rows], columns=columns)

    def since(self, time: str | float) -> Self:
        """The readings of a bearing that was renewed at this time: as typed, or as in `hours`."""
        hours = self.hours_of(time) if isinstance(time, str) else time
        if not hours <= self.hours[-1]:
            raise InputError(
                f"{self.name}: there is no reading since {self.written(hours)}. Add one first, or "
                "correct the time."
            )
        return self.rows(self.hours >= hours)

    def hours_of(self, typed: str) -> float:
        """A typed date, or typed running hours, on this history's clock."""
        if not self.dated:
            return parse_number(typed, "h")
        table = Table.from_frame(pd.DataFrame({"Time": [typed]}), "The typed time")
        try:
            times = TimeColumn.find(table).read(table)
        except DateOrderError:
            raise InputError(
                f"{quoted(typed)} can mean more than one date. Write the year first, as in "
                "2026-02-03."
            ) from None
        if times.scale.kind != "dates":
            raise InputError(f"{quoted(typed)} has no date. Write it as 2026-02-03 14:30.")
        moment = replace(self, hours=times.seconds / 3600, zones=times.scale.zones)
        return float(self.in_own_zone(moment).hours[0])

    def joined(self, more: "TrendHistory") -> "TrendHistory":
        """With further readings. One at a time that is already here must agree with it."""
        if more.dated != self.dated:
            raise InputError(f"{more.name}: one history has dates and one has hours. Use one form.")
        if self.sensor and more.sensor:
            self.sensor.check_rate(more.sensor.rate_hz, more.name)
        more = self.in_own_zone(more)
        hours = np.union1d(self.hours, more.hours)
        if len(hours) > MAX_READINGS:
            raise InputError(
                f"{self.name}: it would hold over {MAX_READINGS:,} readings. Split it."
            )
        # A misspelt indicator is refused below, but a duty may first be logged later.
        known = {name_key(each.name) for each in self.columns}
        columns = [*self.columns, *(at for at in more.duties if name_key(at.name) not in known)]
        merged = {name_key(each.name): np.full(len(hours), np.nan) for each in columns}
        places = np.searchsorted(hours, self.hours)
        for each in self.columns:
            merged[name_key(each.name)][places] = each.values
        places = np.searchsorted(hours, more.hours)
        for each in more.columns:
            if np.isnan(each.values).all():
                continue
            own = each if each in columns else self.indicator(each.name)
            values = merged[name_key(own.name)]
            added, there = in_unit(each.values, each.unit, own.unit, more.name), values[places]
            if (differs := np.abs(added - there) > 1e-6 * np.abs(there)).any():
                when = self.written(more.hours[differs.argmax()])
                raise InputError(
                    f"{more.name}: {quoted(self.name)} already has another reading at {when}. "
                    "Correct the time, or start a new trend."
                )
            values[places] = np.where(np.isnan(added), there, added)
        return replace(
            self,
            hours=hours,
            columns=tuple(replace(at, values=merged[name_key(at.name)]) for at in columns),
            warnings=tuple(dict.fromkeys(self.warnings + more.warnings)),
            synthetic=self.synthetic or more.synthetic,
            zones=self.scale.joined(more.scale).zones or self.zones,
        )

    def in_own_zone(self, more: "TrendHistory") -> "TrendHistory":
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

    def typed(self, hours: float) -> str:
        """As `hours_of` reads it."""
        return self.scale.text(hours * 3600) if self.dated else f"{hours:.10g}"

    def duration(self, hours: float) -> str:
        """To two significant figures. Running hours do not make days."""
        size, unit = (24.0, "days") if self.dated and hours >= 72 else (1.0, "h")
        if hours < 1.5:
            size, unit = (1 / 60, "min") if hours >= 1.5 / 60 else (1 / 3600, "s")
        return f"{float(f'{hours / size:.2g}'):,g} {unit}"

    def to_frame(self) -> pd.DataFrame:
        time = {"Time" if self.dated else "Time [h]": self.times(self.hours)}
        if self.dated and self.zones:
            time = self.scale.column(self.hours * 3600)
        frame = pd.DataFrame(time | {each.header: each.values for each in self.columns})
        return frame.assign(Synthetic="yes") if self.synthetic else frame

    @cached_property
    def _span(self) -> float:
        return float(self.hours[-1] - self.hours[0])
