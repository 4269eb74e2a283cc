"""A growing log file as a source. It is read once: across rotations, rewrites and restarts."""

import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field, TypeAdapter

from shaftwright.errors import InputError
from shaftwright.feeds.log_columns import LogColumns
from shaftwright.feeds.log_files import Bookmark, Lines, LogFiles
from shaftwright.feeds.readings import Readings
from shaftwright.feeds.tags import MAX_TAGS, FeedSection, Tag
from shaftwright.files import limits
from shaftwright.files.dates import DAY, DateOrder
from shaftwright.files.grids.options import TableRequest
from shaftwright.files.grids.workbook import SIGNATURES
from shaftwright.files.tables import GrowingTable
from shaftwright.files.text import name_key, quoted
from shaftwright.files.times import Times, TimeScale
from shaftwright.mechanics.beam import Array

_START_BYTES = 64_000
# With fewer rows below the header, they may not yet show how the log writes its numbers.
_SETTLED_ROWS = 30
_REWRITE_S = 1.0


class LogSource(FeedSection):
    file: str = Field(min_length=1)
    date_order: DateOrder | None = None
    encoding: str | None = None
    decimal_mark: Literal[".", ","] | None = None
    tag: tuple[Tag, ...] = Field(default=(), max_length=MAX_TAGS)
    every_s: float = Field(default=0.1, ge=0.01, le=3_600)

    @property
    def description(self) -> str:
        return f"the log {Path(self.file).name}"


@dataclass(frozen=True)
class LogPosition:
    file: str
    """As the feed file names it."""
    read: Bookmark = field(default_factory=Bookmark)
    header: Bookmark = field(default_factory=Bookmark)
    """Where the newest header is. A logger may write another when it starts again."""
    date_order: DateOrder | None = None
    header_text: str = ""
    """That header in hexadecimal, for a later file that has none."""
    last_seconds: float | None = None
    shift_s: float = 0.0
    """What elapsed times need in order to run on."""


class GrowingLog:
    def __init__(
        self,
        source: LogSource,
        folder: Path,
        springs: Sequence[str],
        gauges: Sequence[str],
        position: Mapping[str, Any],
    ) -> None:
        self._path = folder / source.file
        if not self._path.parent.is_dir() or self._path.is_dir():
            raise InputError(f"{self._path}: no log can be here. Check the key 'file'.")
        self._units = dict.fromkeys(map(name_key, gauges), "µε")
        self._units |= dict.fromkeys(map(name_key, springs), "MPa")
        listed = {name_key(tag.name) for tag in source.tag}
        needed, self._optional = (
            [Tag(name=name) for name in names if name_key(name) not in listed]
            for names in (springs, gauges)
        )
        self._needed = [*needed, *source.tag]
        self._source, self._files = source, LogFiles(self._path)
        self._request = TableRequest(
            expect=[self._needed[0].name],
            encoding=source.encoding,
            decimal_mark=source.decimal_mark,
        )
        self._at = LogPosition(source.file)
        if position:
            stored = TypeAdapter(LogPosition).validate_python(position)
            if stored.file == source.file or self._files.has(stored.read):
                self._at = replace(stored, file=source.file)
        self._lost_at: float | None = None
        self._missed = ""
        self._columns: LogColumns | None = None
        self._has_worked = self._is_caught_up = False

    def poll(self) -> Iterator[Readings]:
        try:
            while (yield from self._step()):
                pass
        except OSError as error:
            self._is_caught_up = False
            said = f"{quoted(self._path.name)} cannot be read: {error.strerror}."
            raise ConnectionError(said if error.strerror else str(error)) from None
        except InputError as error:
            if not self._has_worked:
                raise
            raise ConnectionError(str(error)) from None
        self._is_caught_up = True

    def close(self) -> None:
        """No file is open between polls."""

    def _step(self) -> Generator[Readings, None, bool]:
        """Yields the next lines' readings, and returns whether there may be more."""
        at, files = self._at, self._files
        path = files.holding(at.read) if at.read.name else None
        later = files.after(path, at.read) if at.read.name else list(filter(None, [files.newest()]))
        if path and self._columns_at(path, at.header, is_last=not later):
            self._lost_at = None
            # Asked first, so that no row can come to this file after it was found exhausted.
            is_over, read = self._is_followed(later), self._at.read
            lines = Lines.read(path, read.offset, limits.LINE_BYTES)
            if not read.fits(path):
                return True
            if not (lines.whole or lines.is_end):
                lines = replace(lines, whole=[lines.rest])  # It will be skipped as no row.
            if is_over and not lines.whole:
                lines = self._last_row(path, lines)
            if lines.whole:
                now = time.time()
                arrived_at = now if self._is_caught_up else min(now, lines.written_at)
                is_newest = lines.is_end and not is_over
                yield from self._readings(lines, lines.whole, arrived_at if is_newest else None)
                return True
            if not is_over and any(map(self._has_rows, later)):
                return True
        # A logger writes on in a renamed file until it opens the next, so that must have a row.
        if following := next(filter(self._has_rows, later), None):
            return self._turn_to(following, is_lost=bool(at.read.name) and not path)
        if not (path or later):
            raise ConnectionError(f"There is no file {quoted(self._path.name)} in its folder.")
        return False

    def _turn_to(self, path: Path, is_lost: bool) -> bool:
        """To the next file, after any rows that it repeats. `is_lost`: the last one is gone."""
        start, repeated = Bookmark(path.name), self._at.read.found_in(path)
        if is_lost and not repeated:
            # It may be half way through being written anew, and reach the old rows in a moment.
            self._lost_at = self._lost_at or time.monotonic()
            if time.monotonic() - self._lost_at < _REWRITE_S:
                return False
            if not self._has_worked:
                self._missed = "The log was replaced while the feed was down. Rows may be missing."
        self._columns, self._lost_at = None, None
        self._at = replace(self._at, read=repeated or start, header=start)
        self._files.expect(path)
        return True

    def _is_followed(self, later: list[Path]) -> bool:
        try:
            return any(map(self._has_rows, later))
        except InputError:  # That is reported once this file is finished.
            return True

    def _has_rows(self, path: Path) -> bool:
        columns = self._columns_of(path, Bookmark())
        return bool(columns and columns.time)

    def _last_row(self, path: Path, lines: Lines) -> Lines:
        start = max(self._at.header.offset, self._at.read.offset - 8_000)
        is_row = lines.rest and Lines.read(path, start, limits.LINE_BYTES).rest_is_a_row
        return replace(lines, whole=[lines.rest]) if is_row else lines

    def _columns_at(self, path: Path, header: Bookmark, is_last: bool) -> bool:
        """Make sure of the columns, and go past the header. False until it has a row below it."""
        if self._columns and len(self._columns.table.start) >= _SETTLED_ROWS:
            return True
        try:
            self._columns = self._columns_of(path, header)
        except InputError:
            if is_last:
                raise
            return False
        if not (self._columns and self._columns.time):
            return False
        at = self._at
        if at.read.offset <= header.offset:
            lines = Lines.read(path, header.offset, _START_BYTES)
            above = lines.whole[: self._columns.table.header_rows]
            text, order = lines.plain(above).hex() or at.header_text, self._columns.time.date_order
            self._at = replace(at, read=header.after(above), date_order=order, header_text=text)
        return True

    def _columns_of(self, path: Path, header: Bookmark) -> LogColumns | None:
        if limits.first_bytes(path, 4) in SIGNATURES:
            raise InputError(f"{path.name}: a feed cannot follow a workbook. Log to CSV.")
        lines = Lines.read(path, header.offset, _START_BYTES)
        if not (start := lines.plain(lines.whole)).strip():
            return None
        table = GrowingTable(start, path.name, self._request, bytes.fromhex(self._at.header_text))
        has_names = any(table.start.has(tag.name) for tag in self._needed)
        if not (has_names or any(column.holds_numbers for column in table.start.columns)):
            return None  # only titles so far
        order = self._source.date_order or self._at.date_order
        columns = LogColumns(table, self._needed, self._optional, order)
        # Until there is a reading, a row of units may still follow the header.
        for quantity in (at for at in columns.quantities if columns.time or at.unit):
            if unit := self._units.get(name_key(quantity.name)):
                quantity.in_unit(1.0, unit)
        return columns

    def _readings(
        self, lines: Lines, own: list[bytes], arrived_at: float | None
    ) -> Generator[Readings, None, bool]:
        """One bad line must not cost the others, so a piece that fails is halved.

        It returns False at a new header, since the lines below may have other columns.
        """
        columns, at, skipped = self._columns, self._at, self._missed
        assert columns
        try:
            times, values = columns.rows(lines.plain(own), at.read.lines + 1)
        except InputError as error:
            if half := len(own) // 2:
                goes_on = yield from self._readings(lines, own[:half], None)
                return goes_on and (yield from self._readings(lines, own[half:], arrived_at))
            names = [tag.name for tag in self._needed]
            if LogColumns.is_header(lines.plain(own), names, self._request):
                self._columns, self._at = None, replace(at, header=at.read)
                return False
            times, skipped = Times(np.empty(0), TimeScale()), f"A row was left out. {error}"
            values = np.empty((0, len(columns.quantities)))
        if at.last_seconds is None:
            columns.refuse_newest_first(times.seconds)
        seconds, self._at = _running_on(times, replace(at, read=at.read.after(own)))
        known: dict[str, Any] = {"skipped": skipped, "position": asdict(self._at)}
        self._has_worked, self._missed = True, ""
        yield Readings(columns.quantities, seconds, values, times.scale, arrived_at, **known)
        return True


def _running_on(times: Times, at: LogPosition) -> tuple[Array, LogPosition]:
    """Times without a date start again, at midnight or with the logger."""
    seconds, last = times.seconds, at.last_seconds
    if not len(seconds):
        return seconds, at
    if times.scale.kind == "times of day" and last is not None:
        # As in a whole log, a step back of up to an hour is the clock being set.
        seconds = seconds + DAY * np.ceil((last - 3_600 - seconds[0]) / DAY)
    elif times.scale.kind == "elapsed":
        before = np.r_[seconds[0] if last is None else last - at.shift_s, seconds[:-1]]
        shifts = at.shift_s + np.where(seconds < before / 2, before, 0).cumsum()
        seconds, at = seconds + shifts, replace(at, shift_s=float(shifts[-1]))
    return seconds, replace(at, last_seconds=float(seconds[-1]))
