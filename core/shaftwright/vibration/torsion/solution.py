"""A plant's torsional modes, critical speeds, stresses and barred ranges."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.line.torsion import Torsion
from shaftwright.vibration.speeds import SpeedRange
from shaftwright.vibration.torsion import m68
from shaftwright.vibration.torsion.checks import TorsionCurve, barred_ranges, order_label
from shaftwright.vibration.torsion.mass_elastic import MassElastic

# A minor order is listed if it alone takes this share of a limit.
_NOTABLE_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class TorsionalMode:
    frequency_Hz: float
    shape: Array
    """For each of the system's inertias, referred to one speed. The largest is 1."""
    twists: str
    """The place that holds most of the strain energy."""


@dataclass(frozen=True)
class TorsionalCritical:
    """`order` counts the turns of its `source`, and `mode` counts from 1."""

    rpm: float
    mode: int
    source: str
    order: float
    is_major: bool

    @property
    def label(self) -> str:
        return order_label(self.source, self.order)


@dataclass(frozen=True)
class LeastDiameter:
    shaft: m68.RuleShaft
    least_mm: float

    @property
    def passed(self) -> bool:
        return self.shaft.outer_mm >= self.least_mm


@dataclass(frozen=True, eq=False)
class TorsionalSolution:
    """Speeds are the propeller's, or in a table without one those of a speed ratio of 1."""

    name: str
    synthetic: bool
    system: MassElastic
    torsion: Torsion
    modes: tuple[TorsionalMode, ...]
    criticals: tuple[TorsionalCritical, ...]
    rated_rpm: float | None
    rpm: Array
    curves: tuple[TorsionCurve, ...]
    misfires: tuple[str, ...]
    """The cylinder of each row of a curve's `misfiring`."""
    diameters: tuple[LeastDiameter, ...]
    doubts: tuple[str, ...]
    gaps: tuple[str, ...]
    """Missing data without which the stresses cannot pass."""
    assumptions: tuple[str, ...]
    not_checked: tuple[str, ...]

    @cached_property
    def speeds_to_avoid(self) -> tuple[SpeedRange, ...]:
        """The barred ranges in normal firing."""
        return self._barred(misfiring=False)

    @cached_property
    def misfiring_ranges(self) -> tuple[SpeedRange, ...]:
        """The barred ranges with any one cylinder misfiring."""
        return self._barred(misfiring=True)

    @property
    def ranked_curves(self) -> list[TorsionCurve]:
        """Those nearest to their continuous limit first."""
        return sorted(self.curves, key=lambda curve: -curve.shares().max())

    @cached_property
    def notable_criticals(self) -> list[TorsionalCritical]:
        def is_notable(critical: TorsionalCritical) -> bool:
            at, label = self.rpm.searchsorted(critical.rpm), critical.label
            excited = (curve for curve in self.curves if label in curve.orders)
            return any(c.orders[label][at] > _NOTABLE_SHARE * c.continuous[at] for c in excited)

        return [at for at in self.criticals if at.is_major or is_notable(at)]

    def _barred(self, misfiring: bool) -> tuple[SpeedRange, ...]:
        rated, tolerance = self.rated_rpm or 0.0, self.torsion.tachometer_percent
        return tuple(barred_ranges(self.curves, self.rpm, rated, tolerance, misfiring))
