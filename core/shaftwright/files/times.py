"""The one reader of time columns, for logs, trends and recordings."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone
from itertools import chain
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shaftwright.errors import InputError
from shaftwright.files import dates
from shaftwright.files.dates import DAY, DateOrder, DateOrderError, Moments
from shaftwright.files.grids.cells import CellError, Floats
from shaftwright.files.numbers import MISSING
from shaftwright.files.tables import Column, Table
from shaftwright.files.text import listed, name_key, quoted

TIME_WORDS = "time|times|time ?stamp|zeit|uhrzeit|temps|tiempo|时间|時間|時刻|시간"
_NAME = re.compile(rf"(?:^|[\W_])(?:{TIME_WORDS}|date|date[\W_]?time|datum|日期|日付)(?:$|[\W_])")
_EPOCH = datetime(1970, 1, 1)
# A clock that is set back, as in autumn, goes back by no more than this.
_SET_BACK_S = 3_600

TimeKind = Literal["dates", "times of day", "elapsed"]


@dataclass(frozen=True)
class TimeScale:
    """What a table's seconds mean, so that they can be shown as the file wrote them.

    Dates count from 1970, in UTC if the file gives a zone. Times of day count from the midnight
    before the oldest row.
    """

    kind: TimeKind = "dates"
    zones: tuple[tuple[float, int], ...] = ()
    """Each time from which an offset from UTC holds, and that offset in seconds."""

    def joined(self, other: TimeScale) -> TimeScale:
        """With the zones of another part of the same log."""
        zones = np.array(self.zones + other.zones).reshape(-1, 2)
        return replace(self, zones=_zone_changes(*zones.T))

    @property
    def title(self) -> str:
        """For an axis of `local` times."""
        if self.zones:
            return f"Time ({_zone(self.zones[-1][1])})"
        return "Time [s]" if self.kind == "elapsed" else "Time (as in the file)"

    def local(self, seconds: ArrayLike) -> NDArray[Any]:
        """For a chart, whose axis cannot jump: all in the newest row's zone."""
        if self.kind == "elapsed":
            return np.asarray(seconds)
        offset = self.zones[-1][1] if self.zones else 0
        return np.round((np.asarray(seconds) + offset) * 1000).astype("datetime64[ms]")

    def text(self, seconds: float, form: str = "%Y-%m-%d %H:%M:%S") -> str:
        if self.kind == "elapsed":
            return f"{seconds:,.10g} s"
        offset = int(self._offsets(seconds))
        moment = _EPOCH + timedelta(seconds=round(seconds) + offset)
        if self.kind == "dates":
            written = moment.strftime(form)
        else:
            day = (moment - _EPOCH).days
            written = f"{moment:%H:%M:%S}" + (f" on day {day + 1}" if day else "")
        return f"{written} {_zone(offset)}" if self.zones else written

    def column(self, seconds: Floats) -> dict[str, Any]:
        """For a written table, which reads back as the same times."""
        if self.kind == "elapsed":
            return {"Time [s]": seconds}
        offsets = self._offsets(seconds)
        moments = np.round((seconds + offsets) * 1000).astype("datetime64[ms]")
        texts = np.strings.replace(np.datetime_as_string(moments), "T", " ")
        texts = np.strings.replace(texts, ".000", "")
        if self.kind == "times of day":
            texts = np.strings.partition(texts, " ")[2]
        if self.zones:
            used, rows = np.unique(offsets, return_inverse=True)
            texts = texts + np.array([_zone(at)[3:] or "Z" for at in used.tolist()])[rows]
        return {"Time": texts}

    def _offsets(self, seconds: ArrayLike) -> NDArray[np.int64]:
        since, offsets = np.array(self.zones or [(0, 0)]).T
        return offsets[np.searchsorted(since[1:], seconds, side="right")].astype(np.int64)


@dataclass(frozen=True, eq=False)
class Times:
    seconds: Floats
    scale: TimeScale


@dataclass(frozen=True)
class TimeColumn:
    """Elapsed time with a unit, one column of dates or times of day, or a date and a time."""

    columns: tuple[Column, ...]
    date_order: DateOrder | None = None
    is_newest_first: bool = False
    """Of times of day only, whose direction tells a new day from the day before."""
    first_day: int = 0

    @classmethod
    def find(
        cls,
        table: Table | Iterable[Table],
        date_order: DateOrder | None = None,
        *,
        prefer_elapsed: bool = False,
    ) -> TimeColumn:
        """Of a table, or of all pieces of a log: 02/03/2026 may show its order only days later."""
        rest = iter([table] if isinstance(table, Table) else table)
        first = next(rest, None)
        if first is None:
            raise InputError("The log has no rows. Export it again.")
        found = cls(_time_columns(first, prefer_elapsed), date_order)
        if found.is_elapsed:
            return found
        cells = (found._texts(piece) for piece in chain([first], rest))
        if not dates.split(_first_cell(first, found.columns[0]))[0]:
            return found._with_direction(cells)
        with found._naming_rows(first):
            return replace(found, date_order=date_order or dates.order_of(cells))

    @property
    def is_elapsed(self) -> bool:
        return self.columns[0].kind == "time"

    def blanks(self, table: Table) -> dict[str, NDArray[np.bool_]]:
        """For the name of each of its columns, the rows in which that is empty."""
        return {
            at.name: np.array([text.lower() in MISSING for text in table.texts(at, blanks=True)])
            for at in self.columns
        }

    def read(self, table: Table, after: float | None = None) -> Times:
        """`after` is the time of the row before, where `table` is a later piece of a log."""
        if self.is_elapsed:
            return Times(table.numbers(self.columns[0], "s"), TimeScale("elapsed"))
        moments = self._moments(table)
        seconds = moments.days * DAY + moments.seconds
        if not moments.has_dates and len(seconds):
            start = self.first_day * DAY + seconds[0] if after is None else after
            with self._naming_rows(table):
                seconds = past_midnight(seconds, start, self.is_newest_first)
        kind: TimeKind = "dates" if moments.has_dates else "times of day"
        zones = () if moments.offsets is None else _zone_changes(seconds, moments.offsets)
        return Times(seconds, TimeScale(kind, zones))

    def _moments(self, table: Table) -> Moments:
        zone = dates.zone_in(self.columns[-1].header)
        if len(self.columns) == 1 and zone is None:
            runs = [block.runs[self.columns[0].place] for block in table.blocks]
            if moments := dates.parse_iso(runs):
                return moments
        with self._naming_rows(table):
            return dates.parse(self._texts(table), self.date_order, zone)

    def _texts(self, table: Table) -> list[str]:
        texts, *times = (table.texts(column, blanks=True) for column in self.columns)
        if not times:
            return texts
        # A spreadsheet's date cell comes with its midnight.
        pairs = zip(texts, times[0], strict=True)
        return [date and time and f"{dates.split(date)[0]} {time}" for date, time in pairs]

    def _with_direction(self, pieces: Iterable[list[str]]) -> TimeColumn:
        """Most steps, each taken the short way round the clock, go the way that the rows run."""
        forward, midnights, last = 0, 0, np.empty(0)
        for texts in pieces:
            known = [at for _, at, _ in map(dates.split, texts) if at is not None]
            seconds = np.r_[last, known]
            steps, last = np.diff(seconds), seconds[-1:]
            forward += int(np.sign(DAY / 2 - steps[steps != 0] % DAY).sum())
            midnights += int((steps >= DAY / 2).sum() - (steps <= _SET_BACK_S - DAY).sum())
        return replace(self, is_newest_first=True, first_day=midnights) if forward < 0 else self

    @contextmanager
    def _naming_rows(self, table: Table) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            raise InputError(f"{table.place(error.index, self.columns[0])}: {error}") from None
        except DateOrderError as error:
            place = f"{table.name}, column {quoted(self.columns[0].header)}"
            raise DateOrderError(f"{place}: {error}", error.choices) from None


def has_time(table: Table) -> bool:
    return any(_is_named_time(column) or column.kind == "time" for column in table.columns)


def check_date_order(pieces: Table | Iterable[Table], date_order: DateOrder | None = None) -> None:
    """Raise `DateOrderError` if a table's dates need the user's choice. Other faults can wait."""
    try:
        TimeColumn.find(pieces, date_order)
    except DateOrderError:
        raise
    except InputError:
        pass


def seconds_from_start(table: Table, column: Column) -> Floats:
    """A recording's times. It is unbroken, so its dates are in the order that leaves no gap."""
    try:
        readings = [TimeColumn((column,))._moments(table)]
    except DateOrderError as error:
        readings = [TimeColumn((column,), order)._moments(table) for order in error.choices]
    at = min(readings, key=lambda moments: np.ptp(moments.days))
    seconds = (at.days - at.days[0]) * DAY + at.seconds
    with TimeColumn((column,))._naming_rows(table):
        return (seconds if at.has_dates else past_midnight(seconds)) - seconds[0]


def past_midnight(seconds: Floats, start: float | None = None, backwards: bool = False) -> Floats:
    """Times of day that run on from `start` into later days, or `backwards` into earlier ones."""
    start, sign = seconds[0] if start is None else start, -1 if backwards else 1
    start_day = start // DAY
    steps = sign * np.diff(seconds, prepend=start - start_day * DAY)
    new_days = (steps <= -DAY / 2).astype(int) - (steps >= DAY - _SET_BACK_S)
    for index in np.flatnonzero(steps + DAY * new_days < -_SET_BACK_S)[:1]:
        raise CellError(int(index), "the clock runs back and there is no date. Add the dates.")
    return seconds + DAY * (start_day + sign * np.cumsum(new_days))


def _time_columns(table: Table, prefer_elapsed: bool) -> tuple[Column, ...]:
    named = [column for column in table.columns if _is_named_time(column)]
    elapsed = [column for column in table.columns if column.kind == "time"]
    counters = [at for at in elapsed if at in named or "hours" in name_key(at.name)]
    stamps = [at for at in named if at not in elapsed]
    found = (prefer_elapsed and counters) or stamps or counters or elapsed
    if found is stamps and len(stamps) > 1:
        days, clocks = [], []
        for column in stamps:
            date, time, _ = dates.split(_first_cell(table, column))
            days += [column] if dates.is_date(date) else []
            clocks += [column] if time is not None and not date else []
        if len(days) == 1 and len(clocks) <= 1:
            return *days, *clocks
    if len(found) != 1:
        names = listed([column.header for column in found])
        cause = f"any of {names} may be the time" if found else "no column gives the time"
        raise InputError(
            f"{table.name}: {cause}. Keep one column 'Time' with values such as "
            "2026-03-01 14:30:00, or one with a unit, such as 'Time [h]', for elapsed time."
        )
    column = found[0]
    if column in stamps and column.holds_numbers and not dates.is_date(_first_cell(table, column)):
        table.numbers(replace(column, unit=None), "h")  # This asks for the unit.
    return (column,)


def _is_named_time(column: Column) -> bool:
    return bool(_NAME.search(name_key(column.name)))


def _first_cell(table: Table, column: Column) -> str:
    filled = (at for at in table.texts(column, blanks=True) if at.lower() not in MISSING)
    return next(filled, "")


def _zone_changes(seconds: Floats, offsets: NDArray[Any]) -> tuple[tuple[float, int], ...]:
    order = np.argsort(seconds, kind="stable")
    changes = order[np.diff(offsets[order], prepend=np.inf) != 0]
    return tuple((float(seconds[at]), int(offsets[at])) for at in changes)


def _zone(offset_s: int) -> str:
    return str(timezone(timedelta(seconds=offset_s)))
