"""A recording as the classifiers see it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from shaftwright.signals.orders import DefectOrders

Array = NDArray[np.float64]
Samples = NDArray[np.float32]
Indices = NDArray[np.intp]

MAX_SAMPLES = 500_000_000
"""Of one training set, which is held in memory."""


@dataclass(frozen=True, eq=False)
class Specimen:
    """One recording for `DiagnosisModel`, and what is known about it.

    Parameters
    ----------
    name, samples, rate_hz
        Its name in results, its samples as (sensors, time) or one row, and their rate.
    label, group
        For training: its class, and its run, load or mounting. The default group is its name.
    speed_rpm, sensors, units
        Where known: the shaft's speed, and each row's name and unit.
    synthetic, warnings
        Whether it was simulated, and what its reader noticed. Results pass both on.
    orders
        Its rolling bearing's `DefectOrders`. With the speed, they let `auto` judge another machine.

    Examples
    --------
    >>> sw.Specimen("run 1", np.ones((2, 4_000)), 8_000, "healthy").sensors
    ('Channel 1', 'Channel 2')
    """

    name: str
    samples: np.ndarray
    rate_hz: float
    label: str = ""
    group: str = ""
    speed_rpm: float | None = None
    sensors: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    synthetic: bool = False
    warnings: tuple[str, ...] = ()
    orders: DefectOrders | None = None

    def __post_init__(self) -> None:
        samples = np.atleast_2d(np.asarray(self.samples, np.float32))
        numbered = tuple(f"Channel {number + 1}" for number in range(len(samples)))
        object.__setattr__(self, "samples", samples)
        object.__setattr__(self, "group", self.group or self.name)
        object.__setattr__(self, "sensors", self.sensors or numbered)
        object.__setattr__(self, "units", self.units or ("",) * len(samples))

    @property
    def length(self) -> int:
        return int(self.samples.shape[1])

    @property
    def has_orders(self) -> bool:
        """Whether its defect frequencies are known, which takes the speed too."""
        return bool(self.orders and self.speed_rpm)

    def cut(self, start: int, length: int) -> Self:
        return replace(self, samples=self.samples[:, start : start + length])

    def pieces(self, length: int, most: int | None = None) -> list[Self]:
        """Up to `most` pieces that do not overlap, spread over the whole recording."""
        count = max(1, min(self.length // length, most or self.length))
        starts = np.linspace(0, max(0, self.length - length), count).astype(int)
        return [self.cut(start, length) for start in starts]
