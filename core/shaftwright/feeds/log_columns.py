"""The columns of a growing log that a feed reads, and its rows as numbers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shaftwright.errors import InputError
from shaftwright.feeds.readings import quantity_of
from shaftwright.feeds.tags import Tag
from shaftwright.files.dates import DateOrder, DateOrderError
from shaftwright.files.grids.options import TableRequest
from shaftwright.files.invalid_readings import blanked, only_rows
from shaftwright.files.tables import GrowingTable
from shaftwright.files.text import quoted
from shaftwright.files.times import TimeColumn, Times
from shaftwright.loads.log import LARGEST_READING
from shaftwright.mechanics.beam import Array


class LogColumns:
    """`needed` must be in the log, and `optional` may be."""

    def __init__(
        self,
        table: GrowingTable,
        needed: Sequence[Tag],
        optional: Sequence[Tag],
        date_order: DateOrder | None,
    ) -> None:
        self.table, start = table, table.start
        self._tags = [*needed, *(tag for tag in optional if start.has(tag.name))]
        self._columns = [start.column(tag.name) for tag in self._tags]
        pairs = list(zip(self._tags, self._columns, strict=True))
        self.quantities = tuple(quantity_of(tag.name, tag.unit or at.unit) for tag, at in pairs)
        for tag, column in pairs:
            if tag.unit and column.unit:
                quantity_of(tag.name, column.unit).in_unit(1.0, tag.unit)
            elif column.unit and (tag.low, tag.high) != (None, None):
                raise InputError(
                    f"The limits of {quoted(tag.name)} have no unit, and a logger can change its "
                    f'own. Add it to the tag: unit = "{column.unit}".'
                )
        try:
            self.time = TimeColumn.find(start, date_order) if len(start) else None
        except DateOrderError as error:
            cure = 'The key is date_order under [source]: "dmy", "mdy" or "ymd".'
            raise InputError(f"{error} {cure}") from None

    @staticmethod
    def is_header(line: bytes, names: Sequence[str], request: TableRequest) -> bool:
        try:
            table = GrowingTable(line, "", replace(request, first_row=1)).start
        except InputError:
            return False
        return any(map(table.has, names))

    def rows(self, lines: bytes, first_row: int) -> tuple[Times, Array]:
        """Of the rows that have a time. An error word or an overload is no reading."""
        assert self.time
        table = self.table.part(lines, first_row)
        try:
            times = self.time.read(table)
        except InputError:
            table = only_rows(table, ~np.any(list(self.time.blanks(table).values()), axis=0))
            times = self.time.read(table)
        values = np.empty((len(table), len(self._tags)))
        for at, (tag, column) in enumerate(zip(self._tags, self._columns, strict=True)):
            try:
                read = table.numbers(column, blanks=True)
            except InputError:
                read = blanked(table, [column], LARGEST_READING).numbers(column, blanks=True)
            read = np.where(np.abs(read) > LARGEST_READING, np.nan, read) * tag.scale + tag.offset
            is_converted = tag.unit and column.unit
            own = quantity_of(tag.name, column.unit)
            values[:, at] = own.in_unit(read, tag.unit or "") if is_converted else read
        return times, values

    def refuse_newest_first(self, seconds: Array) -> None:
        steps = np.diff(seconds)
        if (self.time and self.time.is_newest_first) or (steps < 0).sum() > 2 + (steps > 0).sum():
            raise InputError(
                f"{quoted(self.table.start.name)} has its newest row first, and a feed follows "
                "the end of a file. Have the logger append its rows."
            )
