"""When one recording was taken, and where that lies on its trend's clock."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from pathlib import Path
from typing import Literal
from zoneinfo import ZoneInfo

import numpy as np

from shaftwright.errors import InputError
from shaftwright.feeds.recording_settings import RecordingsSettings
from shaftwright.files import dates
from shaftwright.files.text import quoted
from shaftwright.forecasting.trend.history import TrendHistory
from shaftwright.forecasting.trend.recording_times import (
    hours_in_name,
    moment_in,
    moment_in_content,
)

_EPOCH = datetime(1970, 1, 1)
_AHEAD_S = 26 * 3_600  # No two zones lie further apart.
_TOGETHER_S = 60  # Files that are written within this time may be one copy of a longer run.


@dataclass(frozen=True)
class Moment:
    source: Literal["name", "contents", "modified"]
    at: datetime | float
    """A date, with a zone if it states one, or else running hours."""


@dataclass(frozen=True)
class Timing:
    moments: tuple[Moment, ...]
    """The best first. The last is when the file was written."""
    problem: str = ""
    anchor: tuple[float, float] | None = None
    """If it shows only a time of day: when it was written, and the seconds that it was given."""


class Clock:
    def __init__(self, settings: RecordingsSettings, anchor: tuple[float, float] | None) -> None:
        self._settings, self._anchor = settings, anchor
        self._zone = _zone_named(settings.zone) if settings.zone else None

    def timing(self, folder: Path, name: str, written_at: float) -> Timing:
        """Give files in the order in which they were written."""
        written = Moment("modified", datetime.fromtimestamp(round(max(written_at, 0), 3), UTC))
        before, wanted = self._anchor, self._settings.time_from
        try:
            stated = [] if wanted == "modified" else self._stated(folder, name, written)
        except InputError as error:
            cure = "Set date_order or time_from in the feed file."
            return Timing((written,), f"{name}: its time is not clear: {error} {cure}")
        if wanted not in (None, "modified") and not stated:
            return Timing((written,), f"{name}: there is no time in its {wanted}. Check the file.")
        return Timing((*stated, written), anchor=None if self._anchor is before else self._anchor)

    def placed(self, moment: Moment, like: TrendHistory | None) -> TrendHistory:
        """A history of this one time and no indicator, on the clock of `like`."""
        name, at = self._settings.bearing, moment.at
        if isinstance(at, float):
            return TrendHistory(name, np.array([at]), False, ())
        if like is None or not like.dated:
            has_zone = bool(at.tzinfo or self._zone)
        else:
            has_zone = bool(like.zones)
        if has_zone:
            at = self.with_zone(at, like)
            at = at.astimezone(self._zone_of(like)) if moment.source == "modified" else at
            zones = ((at.timestamp(), int((at.utcoffset() or timedelta()).total_seconds())),)
            return TrendHistory(name, np.array([at.timestamp() / 3600]), True, (), zones=zones)
        if at.tzinfo:
            # Format 1 kept the times that had a zone in UTC, and did not note it.
            is_utc = like is not None and like.zones is None and moment.source != "modified"
            at = at.astimezone(UTC if is_utc else self._zone).replace(tzinfo=None)
        return TrendHistory(name, np.array([(at - _EPOCH).total_seconds() / 3600]), True, ())

    def with_zone(self, at: datetime, like: TrendHistory | None) -> datetime:
        # Windows knows no local time before 1970.
        local = at if 1970 < at.year < 3000 else datetime.now()
        return at.replace(tzinfo=at.tzinfo or self._zone_of(like) or local.astimezone().tzinfo)

    def check_past(self, reading: TrendHistory, name: str) -> None:
        """A time in the future would make every true one late, and so silence the alarms."""
        if reading.dated and reading.hours[0] * 3600 > time.time() + _AHEAD_S:
            raise InputError(
                f"{name}: its time, {reading.typed(reading.hours[0])}, lies in the future. Set the "
                "collector's clock, or time_from in the feed file."
            )

    def _stated(self, folder: Path, name: str, written: Moment) -> list[Moment]:
        assert isinstance(written.at, datetime)
        path, wanted, found = folder / name, self._settings.time_from, []
        named = moment_in(path.name) or moment_in(name.replace("/", "_"))
        day = self._parsed(named) if named and wanted != "contents" else None
        if day and ":" in (named or ""):
            found.append(Moment("name", day))
        if wanted != "contents" and (hours := hours_in_name(path)):
            found.append(Moment("name", float(hours)))
        if wanted != "name" and (inside := self._inside(path, is_needed=not found)):
            text, at = inside
            if ":" not in text:
                day = day or at
            elif dates.split(text)[0]:
                found.append(Moment("contents", at))
            else:
                found.append(Moment("contents", self._on_its_day(at, day, written.at)))
        if day and not any(isinstance(each.at, datetime) for each in found):
            # A date alone would put all of a day's recordings at its midnight.
            is_that_day = written.at.astimezone(self._zone).date() == day.date()
            dated = written if is_that_day else Moment("name", day)
            found.insert(0 if moment_in(path.name) else len(found), dated)
        return found

    def _inside(self, path: Path, is_needed: bool) -> tuple[str, datetime] | None:
        """The time in a file's contents. Damage is left for the reader to describe."""
        text = None
        with suppress(InputError):
            text = moment_in_content(path)
        try:
            return (text, self._parsed(text)) if text else None
        except InputError:
            if is_needed:
                raise
            return None

    def _parsed(self, text: str) -> datetime:
        read = dates.parse([text], self._settings.date_order)
        at = _EPOCH + timedelta(days=int(read.days[0]), seconds=float(read.seconds[0]))
        if read.offsets is None:
            return at
        return at.replace(tzinfo=UTC).astimezone(timezone(timedelta(seconds=int(read.offsets[0]))))

    def _on_its_day(self, clock: datetime, day: datetime | None, written: datetime) -> datetime:
        """With no date, a time of day is the one nearest to when the file was written."""
        if day:
            return datetime.combine(day, clock.timetz())
        near = written.astimezone(clock.tzinfo or self._zone).replace(tzinfo=None)
        if self._anchor and abs(written.timestamp() - self._anchor[0]) < _TOGETHER_S:
            near = _EPOCH + timedelta(seconds=self._anchor[1])
        at = datetime.combine(near, clock.time())
        at += timedelta(days=round((near - at) / timedelta(days=1)))
        self._anchor = written.timestamp(), (at - _EPOCH).total_seconds()
        return at.replace(tzinfo=clock.tzinfo)

    def _zone_of(self, like: TrendHistory | None) -> tzinfo | None:
        """The collector's: as set, or the trend's, or else None for this computer's.

        A trend in UTC tells nothing, since TDMS states UTC wherever it is written.
        """
        if self._zone or like is None or not like.zones or not like.zones[-1][1]:
            return self._zone
        since, offset = like.zones[-1]
        is_local = time.localtime(max(since, 0)).tm_gmtoff == offset
        return None if is_local else timezone(timedelta(seconds=offset))


def _zone_named(name: str) -> tzinfo:
    if re.fullmatch(r"(?:UTC|GMT)(?: ?[-+][01]?\d(?::[0-5]\d)?)?", name):
        return timezone(timedelta(seconds=dates.zone_in(name) or 0))
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InputError(
            f"{quoted(name)} is no zone that this computer knows. Write it as UTC, UTC+08:00 or "
            "Europe/Oslo."
        ) from None
