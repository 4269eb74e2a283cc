"""Ranges of speed, which every kind of vibration reports alike."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

_MOST_REASONS = 3


@dataclass(frozen=True, order=True)
class SpeedRange:
    """Speeds of the propeller shaft. `reason` is a phrase that can follow a colon."""

    low_rpm: float
    high_rpm: float
    reason: str

    @property
    def text(self) -> str:
        """Rounded outwards, so that the range never shrinks."""
        return f"{math.floor(self.low_rpm)} to {math.ceil(self.high_rpm)} rpm"


def joined(ranges: Sequence[SpeedRange]) -> list[SpeedRange]:
    """From the slowest, with those that overlap made one. The first that are given say why."""
    groups: list[list[SpeedRange]] = []
    for each in sorted(ranges):
        if groups and each.low_rpm <= max(at.high_rpm for at in groups[-1]):
            groups[-1].append(each)
        else:
            groups.append([each])
    found = []
    for group in groups:
        reasons = list(dict.fromkeys(at.reason for at in ranges if at in group))
        if more := len(reasons[_MOST_REASONS:]):
            reasons[_MOST_REASONS:] = [f"and {more} more"]
        high = max(at.high_rpm for at in group)
        found.append(SpeedRange(group[0].low_rpm, high, "; ".join(reasons)))
    return found
