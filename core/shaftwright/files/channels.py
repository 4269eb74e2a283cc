"""A recording and its channels."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from shaftwright.errors import InputError
from shaftwright.files.samples import blocks_of, empty_result
from shaftwright.files.text import listed, name_key, quoted
from shaftwright.files.units import split_header, symbol_of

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

    def rescaled(self, scale: float, unit: str | None = None) -> Channel:
        """Times `scale`, in `unit` or else in its own."""
        if not 1e-20 < abs(scale) < 1e20:
            cause = f"The scale of {quoted(self.name)} is zero or out of range. Correct it."
            raise InputError(cause, option="--scale")
        samples = self.samples
        if scale != 1:
            samples = np.multiply(samples, scale, out=empty_result(samples), casting="same_kind")
        return replace(self, samples=samples, unit=symbol_of(self.unit if unit is None else unit))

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


def refuse_constant(channel: Channel) -> None:
    """A dead sensor would pass every limit."""
    if channel.samples.min() == channel.samples.max():
        raise InputError(f"{quoted(channel.name)} is constant. Check its sensor and cable.")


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
    span, margin = abs(limit - other_limit), 1e-6 * abs(limit - other_limit)

    def gaps() -> Iterator[NDArray[np.float64]]:
        return (np.abs(block - limit) for block in blocks_of(samples))

    if (count := sum(int(np.count_nonzero(gap <= margin)) for gap in gaps())) < 4:
        return 0
    next_level = min(gap.min(where=gap > margin, initial=span) for gap in gaps())
    at_next = sum(np.count_nonzero(gap <= next_level + margin) for gap in gaps()) - count
    # A digitised sine has up to 2.4 times as many samples at its top level as at the next.
    return count if count > 3 * at_next and next_level < span else 0
