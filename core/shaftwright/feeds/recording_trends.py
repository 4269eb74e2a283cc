"""Where a feed keeps its trends."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Protocol

import numpy as np

from shaftwright.files.text import name_key
from shaftwright.forecasting.trend.assessment import Trend
from shaftwright.forecasting.trend.history import TrendHistory
from shaftwright.forecasting.trend.indicators import in_unit


class TrendStore(Protocol):
    def history(self, name: str) -> TrendHistory | None:
        """All readings, also those from before a renewal."""

    def renewed_h(self, name: str) -> float | None:
        """When the bearing was renewed, as in the history's `hours`."""

    def join(self, more: TrendHistory, limits: Mapping[str, float]) -> Trend:
        """Add readings to the trend `more.name`, as `continued` does, and assess it.

        `limits` are by indicator, in the units of `more`. The trend's other limits stay. After
        an `InputError`, such as `NoRunningReadings` for a new trend, nothing has changed.
        """


class MemoryTrends:
    """For a feed with no project."""

    def __init__(self) -> None:
        self._trends: dict[str, Trend] = {}

    def history(self, name: str) -> TrendHistory | None:
        return self._trends[name].history if name in self._trends else None

    def renewed_h(self, name: str) -> float | None:
        return None

    def join(self, more: TrendHistory, limits: Mapping[str, float]) -> Trend:
        history = continued(self.history(more.name), more)
        earlier = self._trends[more.name].limits if more.name in self._trends else {}
        trend = Trend(history, None, {**earlier, **own_limits(history, more, limits)})
        self._trends[more.name] = trend
        return trend


def continued(earlier: TrendHistory | None, more: TrendHistory) -> TrendHistory:
    """Unlike an upload, a feed may bring a new indicator, and may send a reading again."""
    if earlier is None:
        return more
    more = earlier.in_own_zone(more)
    columns = {name_key(each.name): each for each in earlier.columns}
    for each in more.columns:
        own = columns.get(name_key(each.name)) or replace(each, values=earlier.hours * np.nan)
        is_sent = np.isin(earlier.hours, more.hours[np.isfinite(each.values)])
        columns[name_key(each.name)] = replace(own, values=np.where(is_sent, np.nan, own.values))
    if more.sensor and not earlier.sensor:
        earlier = replace(earlier, sensor=more.sensor, calibration=more.calibration)
    return replace(earlier, columns=tuple(columns.values())).joined(more)


def own_limits(
    history: TrendHistory, more: TrendHistory, limits: Mapping[str, float]
) -> dict[str, float]:
    """Limits of `more`, by the names and in the units of the history that it has joined."""
    units = {name_key(each.name): each.unit for each in more.columns}
    found = {}
    for name, limit in limits.items():
        own = history.indicator(name)
        unit = units.get(name_key(own.name), own.unit)
        found[own.name] = float(in_unit(np.array([limit]), unit, own.unit, more.name)[0])
    return found
