"""A project's health trends, as a live feed continues them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from shaftwright.feeds.recording_trends import continued, own_limits
from shaftwright.forecasting.trend.assessment import Trend
from shaftwright.forecasting.trend.history import TrendHistory
from shaftwright.workspace.areas.trends import (
    TRENDS,
    StoredTrend,
    assessed,
    load_history,
    save_history,
    stored_readings,
)
from shaftwright.workspace.project import NEW, Conflict, Project

_TRIES = 20


class ProjectTrends:
    def __init__(self, project: Project) -> None:
        # The page follows saves that have no author, so its user's edits are not refused.
        self._project = replace(project, author="")

    def history(self, name: str) -> TrendHistory | None:
        item = TRENDS.get(self._project, name)
        return load_history(item) if item else None

    def renewed_h(self, name: str) -> float | None:
        item = TRENDS.get(self._project, name)
        return TRENDS.load(item).renewed_h if item else None

    def join(self, more: TrendHistory, limits: Mapping[str, float]) -> Trend:
        """If someone saves the trend meanwhile, the readings join that newer one."""
        try:
            for _ in range(_TRIES - 1):
                with suppress(Conflict):
                    return self._join(more, limits)
            return self._join(more, limits)
        finally:
            # Each join makes a revision, and the cache would hold dozens of a long trend.
            TRENDS.load.cache_clear()  # type: ignore[attr-defined]

    def _join(self, more: TrendHistory, limits: Mapping[str, float]) -> Trend:
        item = TRENDS.get(self._project, more.name)
        history = continued(load_history(item) if item else None, more)
        stored = TRENDS.load(item) if item else StoredTrend(**stored_readings(history))
        stored = replace(stored, limits={**stored.limits, **own_limits(history, more, limits)})
        trend = assessed(history, stored)
        if item:
            save_history(self._project, history, item, limits=stored.limits)
        else:
            TRENDS.save(self._project, more.name, stored, synthetic=more.synthetic, revision=NEW)
        return trend
