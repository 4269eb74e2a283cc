"""What a source hands over."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from shaftwright.errors import InputError
from shaftwright.files.text import quoted
from shaftwright.files.times import TimeScale
from shaftwright.files.units import convert, symbol_of
from shaftwright.mechanics.beam import Array


@dataclass(frozen=True)
class FeedQuantity:
    name: str
    unit: str = ""

    def in_unit(self, values: Any, unit: str) -> Any:
        """Values of this quantity in another unit."""
        if not self.unit:
            raise InputError(
                f"{quoted(self.name)} has no unit. Give one such as {unit}: in the key unit of its "
                "[[source.tag]], or in the log's header."
            )
        try:
            return convert(values, self.unit, unit)
        except InputError as error:
            raise InputError(f"{quoted(self.name)} has a wrong unit. {error}") from None


@dataclass(frozen=True, eq=False)
class Readings:
    quantities: tuple[FeedQuantity, ...]
    seconds: Array
    values: Array
    """A row for each time and a column for each quantity. NaN is no reading."""
    scale: TimeScale
    arrived_at: float | None
    """When the last row reached this machine, by its clock. None while newer rows are waiting."""
    problems: Mapping[str, str] = field(default_factory=dict)
    """By a quantity's name, why the source has no reading of it."""
    skipped: str = ""
    """Why a row could not be read at all."""
    position: dict[str, Any] = field(default_factory=dict)
    """With this, the source goes on after these rows."""


def quantity_of(name: str, unit: str | None) -> FeedQuantity:
    return FeedQuantity(name, symbol_of(unit or ""))


def local_scale(seconds: float) -> TimeScale:
    """That of this machine's clock."""
    offset = datetime.fromtimestamp(seconds).astimezone().utcoffset()
    return TimeScale("dates", ((seconds, int(offset.total_seconds()) if offset else 0),))
