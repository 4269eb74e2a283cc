"""What a format's reader hands over, before its time axis and its samples are checked."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from shaftwright.files.units import kind_of

_NOT_TIME = re.compile(
    "fr[eé]q|order|speed|rpm|angle|position|distance|频率|周波数|주파수", re.IGNORECASE
)


@dataclass(frozen=True)
class Trace:
    """A stored series of numbers: a channel, or the time or sample number of other traces."""

    name: str
    samples: NDArray[Any]
    unit: str = ""
    rate_hz: float | None = None  # only if the format states it
    may_be_time: bool = False  # whatever its name: it has none and comes first, or holds dates
    is_over_time: bool = True  # a spectrum is not


@dataclass(frozen=True)
class FileContents:
    traces: list[Trace]
    warnings: list[str] = field(default_factory=list)
    place: Callable[[int], str] | None = None  # names the file and the row of a sample


def is_time_axis(name: str, unit: str) -> bool:
    """Whether a format's x axis is time, which it is unless its unit or its name says otherwise."""
    return kind_of(unit) == "time" if kind_of(unit) else not _NOT_TIME.search(f"{name} {unit}")


def round_rate(rate_hz: float, tolerance: float) -> float:
    """The roundest rate within a relative `tolerance`: steps of 1.52588e-5 s mean 65,536 Hz."""
    for digits in range(1, 13):
        rounded = float(f"{rate_hz:.{digits}g}")
        if math.isclose(rounded, rate_hz, rel_tol=max(tolerance, 1e-11)):
            return rounded
    return rate_hz


def rate_of_interval(seconds: float, digits: int = 12) -> float | None:
    """The rate behind a sampling interval that was written with so many digits."""
    if not 1e-15 < seconds < 1e15:
        return None
    last_digit = 10.0 ** (math.floor(math.log10(seconds)) - digits + 1)
    return round_rate(1 / seconds, last_digit / 2 / seconds)
