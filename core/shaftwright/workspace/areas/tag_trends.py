"""A feed's other tags join health trends, as means over ten minutes."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from shaftwright.errors import InputError
from shaftwright.feeds.alarm_list import TREND
from shaftwright.feeds.feed_file import Feed
from shaftwright.feeds.readings import Readings
from shaftwright.feeds.runner import Task
from shaftwright.feeds.tags import Tag
from shaftwright.files.text import name_key, quoted
from shaftwright.forecasting.trend.history import TrendHistory
from shaftwright.forecasting.trend.indicator_trend import NoRunningReadings
from shaftwright.forecasting.trend.quantities import Indicator
from shaftwright.workspace.areas.feed_trends import ProjectTrends
from shaftwright.workspace.feed_store import FEEDS, StoredFeed
from shaftwright.workspace.project import Project

_WIDTH_S, _EVERY_S = 600, 15


def trend_tasks(feed: Feed, project: Project) -> list[Task]:
    return [Task(TREND, TagTrends(feed, project).poll, _EVERY_S, "not continued")]


class TagTrends:
    """It works from the stored bins, so nothing is lost or doubled when the feed is killed."""

    def __init__(self, feed: Feed, project: Project) -> None:
        self._feed, self._project, self._trends = feed, project, ProjectTrends(project)
        self._joined_until = -np.inf

    def poll(self) -> Iterable[Readings]:
        if not self._feed.other_tags or not (item := FEEDS.get(self._project, self._feed.name)):
            return ()
        try:
            self._join(StoredFeed(self._project, item))
        except InputError as error:
            raise ConnectionError(str(error)) from None
        return ()

    def _join(self, stored: StoredFeed) -> None:
        with stored.reading() as rows:
            snapshot, quantities = rows.snapshot, rows.quantities
            end = snapshot.seconds // _WIDTH_S * _WIDTH_S
            if not snapshot.scale or snapshot.is_behind or end == self._joined_until:
                return
            start = self._joined_until if self._joined_until < end else -np.inf
            bins = rows.readings.bins(_WIDTH_S, start, end)
        # A tag whose unit was changed has two columns, and the newer one counts.
        places = {name_key(at.name): place for place, at in enumerate(quantities)}
        columns = {
            tag: Indicator(tag.name, quantities[at].unit, bins.mean[:, at].astype(float).round(6))
            for tag in self._feed.other_tags
            if (at := places.get(name_key(tag.name))) is not None
        }
        # Speed, load and sea temperature correct every trend, unless they name one.
        shared = [at for tag, at in columns.items() if at.duty and not tag.trend]
        own = {tag: self._feed.trend_of(tag) for tag, at in columns.items() if at not in shared}
        scale, hours = snapshot.scale, (bins.starts + _WIDTH_S / 2) / 3600
        every = TrendHistory("", hours, scale.kind == "dates", (), zones=scale.zones)
        for name in dict.fromkeys(own.values()):
            tags = [tag for tag in own if own[tag] == name]
            more = replace(every, name=name, columns=(*map(columns.__getitem__, tags), *shared))
            try:
                self._continue(replace(more, synthetic=stored.item.synthetic), tags)
            except InputError as error:
                raise InputError(f"The trend {quoted(name)} was not continued. {error}") from None
        self._joined_until = end

    def _continue(self, more: TrendHistory, tags: list[Tag]) -> None:
        """The user may have deleted older readings, so only newer ones join."""
        names, earlier = {name_key(tag.name) for tag in tags}, self._trends.history(more.name)
        if earlier and earlier.sensor:
            raise InputError("It is of recordings. Give the tags a trend of their own.")
        is_new = _has_reading(more, names)
        if earlier:
            hours = earlier.in_own_zone(more).hours
            # A clock that once ran ahead has left readings in the future.
            is_past = earlier.hours <= hours.max(initial=-np.inf)
            is_new &= hours > earlier.hours[_has_reading(earlier, names) & is_past].max(
                initial=-np.inf
            )
        if is_new.any():
            limits = {tag.name: tag.high for tag in tags if tag.high is not None}
            with suppress(NoRunningReadings):
                self._trends.join(more.rows(is_new), limits)


def _has_reading(history: TrendHistory, names: set[str]) -> np.ndarray:
    read = [np.isfinite(at.values) for at in history.columns if name_key(at.name) in names]
    return sum(read, np.zeros(len(history))) > 0
