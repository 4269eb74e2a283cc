"""Stored health trends. Their readings come through `trend_uploads`."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np

from shaftwright.forecasting.trend.alarm import LEAST_RISE, LEAST_RISE_K
from shaftwright.forecasting.trend.assessment import Trend
from shaftwright.forecasting.trend.history import TrendHistory
from shaftwright.forecasting.trend.indicators import AS_STATED, Calibration, Sensor
from shaftwright.forecasting.trend.quantities import Indicator
from shaftwright.forecasting.trend.reading import one_reading
from shaftwright.workspace.areas import signals
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import Item, Project
from shaftwright.workspace.provenance import Input
from shaftwright.workspace.status import Topic

EXAMPLE_TREND = "Drive-end bearing"
_KEPT_AS_THEY_ARE = ("dated", "warnings", "sensor", "zones", "calibration")


@dataclass(frozen=True)
class StoredIndicator:
    name: str
    unit: str
    values: list[float | None]


@dataclass(frozen=True)
class StoredTrend:
    """The fields of a `TrendHistory`, and the user's settings."""

    hours: list[float]
    dated: bool
    indicators: list[StoredIndicator]
    """With any speed, load and sea temperature."""
    warnings: tuple[str, ...]
    sensor: Sensor | None
    zones: tuple[tuple[float, int], ...] | None = None
    indicator: str | None = None
    limits: dict[str, float | None] = field(default_factory=dict)
    least_rise: float = LEAST_RISE
    sources: tuple[tuple[float, Input], ...] = ()
    """The time and the input of each reading that was taken from a stored recording."""
    calibration: Calibration = AS_STATED
    least_rise_k: float = LEAST_RISE_K
    renewed_h: float | None = None
    """The readings before it are those of an earlier bearing."""


TRENDS = Kind("health trend", StoredTrend)


def load_history(item: Item) -> TrendHistory:
    at = TRENDS.load(item)
    columns = tuple(Indicator(i.name, i.unit, np.array(i.values, float)) for i in at.indicators)
    kept = {name: getattr(at, name) for name in _KEPT_AS_THEY_ARE}
    hours = np.array(at.hours)
    return TrendHistory(item.name, hours, columns=columns, synthetic=item.synthetic, **kept)


@lru_cache(maxsize=16)
def load_trend(item: Item) -> Trend:
    """By the stored settings."""
    return assessed(load_history(item), TRENDS.load(item))


def assessed(history: TrendHistory, at: StoredTrend) -> Trend:
    history = history if at.renewed_h is None else history.since(at.renewed_h)
    return Trend(history, at.indicator, at.limits, at.least_rise, at.least_rise_k)


TRENDED = Topic("Bearing health", "health_trend", TRENDS, lambda _, at: load_trend(at).conclusion)
TOPICS = (TRENDED,)


def stored_readings(history: TrendHistory) -> dict[str, Any]:
    """The fields of `StoredTrend` that are no settings."""
    indicators = [
        StoredIndicator(each.name, each.unit, [None if v != v else v for v in each.values.tolist()])
        for each in history.columns
    ]
    kept = {name: getattr(history, name) for name in _KEPT_AS_THEY_ARE}
    return kept | {"hours": history.hours.tolist(), "indicators": indicators}


def save_history(
    project: Project, history: TrendHistory, over: Item | None = None, **changes: Any
) -> Item:
    """A new trend, or new readings for the one in `over`. Its settings stay, but for `changes`."""
    changes |= stored_readings(history)
    if over is None:
        stored = StoredTrend(**changes)
        return TRENDS.add(project, history.name, stored, synthetic=history.synthetic)
    stored = replace(TRENDS.load(over), **changes)
    sources = tuple((hours, used) for hours, used in stored.sources if hours in history.hours)
    return TRENDS.save(
        project,
        over.name,
        replace(stored, sources=sources),
        inputs=[used for _, used in sources],
        synthetic=history.synthetic,
        revision=over.revision,
    )


def save_settings(project: Project, item: Item, **settings: Any) -> Item:
    """`settings` are fields of `StoredTrend`. Those that cannot be assessed are refused."""
    stored = replace(TRENDS.load(item), **settings)
    assessed(load_history(item), stored)
    return TRENDS.update(project, item, stored)


def add_reading(project: Project, item: Item, recording: Item, channel: str, time: str) -> Item:
    history, chosen = load_history(item), signals.load_recording(recording).channel(channel)
    reading = one_reading(history, recording.name, chosen, time)
    joined = history.joined(replace(reading, synthetic=recording.synthetic))
    used = signals.CHANNEL.of(recording, channel=chosen.name)
    added = [(hours, used) for hours in np.setdiff1d(joined.hours, history.hours).tolist()]
    return save_history(project, joined, item, sources=(*TRENDS.load(item).sources, *added))


def current_sources(project: Project, item: Item) -> tuple[tuple[float, Input], ...]:
    """The trend's sources, without those whose recording has changed or was deleted."""
    current = []
    for hours, used in TRENDS.load(item).sources:
        now = signals.RECORDINGS.get(project, used.name)
        if signals.CHANNEL.named(used.name, now, **used.arguments).digest == used.digest:
            current.append((hours, used))
    return tuple(current)


def add_example(project: Project) -> None:
    from shaftwright.forecasting.trend.example import LIMIT_G, example_history

    save_history(project, example_history(EXAMPLE_TREND), indicator="RMS", limits={"RMS": LIMIT_G})
