"""A recording and its channels."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from shaftwright.errors import InputError
from shaftwright.files.text import listed, name_key, quoted
from shaftwright.files.units import split_header

_RECORD = re.compile(r"(X\d{3,}|(?:run|rec|record|test)_?\d+)[_.]", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Channel:
    name: str
    samples: NDArray[np.float64] = field(repr=False)
    rate_hz: float
    unit: str = ""  # empty where the file states none

    @property
    def duration_s(self) -> float:
        return len(self.samples) / self.rate_hz

    def between(self, start_s: float, end_s: float) -> tuple[Channel, float]:
        """The stretch between two times, of at least two samples, and its first sample's time."""
        first = min(max(0, round(start_s * self.rate_hz)), len(self.samples) - 2)
        end = max(first + 2, round(end_s * self.rate_hz))
        return replace(self, samples=self.samples[first:end]), first / self.rate_hz


@dataclass(frozen=True, eq=False)
class Recording:
    name: str
    channels: tuple[Channel, ...]
    warnings: tuple[str, ...] = ()

    @property
    def records(self) -> list[str]:
        """The separate measurements that channel names such as X098_DE and X099_DE show."""
        found = (_RECORD.match(channel.name) for channel in self.channels)
        return list(dict.fromkeys(match[1] for match in found if match))

    def channel(self, name: str | None = None) -> Channel:
        """The channel of that name, in any letter case, or else the first."""
        names = [channel.name for channel in self.channels]
        if name is None and len(self.records) > 1:
            raise InputError(
                f"{self.name}: the file holds {len(self.records)} records, {listed(self.records)}. "
                f"Name the channel that you mean: {listed(names)}.",
                option="--channel",
            )
        if name is None or name in names:
            return self.channels[0 if name is None else names.index(name)]
        for channel in self.channels:
            if name_key(channel.name) in (name_key(name), name_key(split_header(name)[0])):
                return channel
        raise InputError(
            f"{self.name}: there is no channel {quoted(name)}. Choose {listed(names)}."
        )


def quality_warning(channel: Channel) -> str | None:
    """A warning if the channel is constant or clipped."""
    samples = channel.samples
    low, high = float(samples.min()), float(samples.max())
    if low == high:
        return f"{quoted(channel.name)} is constant at {low:.6g}. Check its sensor and cable."
    clipped = {high: _clipped_count(samples, high, low), low: _clipped_count(samples, low, high)}
    if not any(clipped.values()):
        return None
    levels = " and ".join(f"{level:.6g}" for level, count in clipped.items() if count)
    return (
        f"{quoted(channel.name)} is clipped: {sum(clipped.values()):,} samples lie at {levels}. "
        "Its peaks and RMS read too low. Record with a wider range."
    )


def _clipped_count(samples: NDArray[np.float64], limit: float, other_limit: float) -> int:
    """How many samples lie at the limit, if that is many more than at the next level."""
    margin = 1e-6 * (limit - other_limit)
    reaches, outermost = (np.greater_equal, np.max) if margin > 0 else (np.less_equal, np.min)
    at_limit = reaches(samples, limit - margin)
    if (count := int(np.count_nonzero(at_limit))) < 4:
        return 0
    next_level = outermost(samples, where=~at_limit, initial=other_limit)
    at_next = np.count_nonzero(reaches(samples, next_level - margin)) - count
    # A digitised sine has up to 2.4 times as many samples at its top level as at the next.
    return count if count > 3 * at_next and next_level != other_limit else 0
