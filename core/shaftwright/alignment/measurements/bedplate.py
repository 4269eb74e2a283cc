"""A bedplate's sag, flatness and twist, from heights along its two sides."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from shaftwright.alignment.measurements.sheets import WITHIN, Floats, Settings, is_within, tidied
from shaftwright.errors import InputError
from shaftwright.mechanics.line.result_tables import result_table
from shaftwright.results import ResultTable

SIDES = {"port": 1, "starboard": -1}


class BedplateLimits(Settings):
    sag_low_mm: float = -0.05
    sag_high_mm: float = 0.3
    flatness_mm: float = Field(default=0.35, gt=0)
    twist_mm: float = Field(default=0.1, gt=0)
    source: str = "Assumed starting values. Replace them with the engine maker's."

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.sag_low_mm > self.sag_high_mm:
            raise ValueError("the least sag is above the greatest. Swap them")
        return self


@dataclass(frozen=True)
class ShapeCheck:
    quantity: str
    value_mm: float
    low_mm: float
    high_mm: float
    passed: bool


@dataclass(frozen=True, eq=False)
class Edge:
    side: str
    x_mm: Floats
    height_mm: Floats
    """Above the chord between this side's end points."""


@dataclass(frozen=True)
class BedplateShape:
    edges: tuple[Edge, ...]
    sag_mm: float
    """The largest drop below a side's chord. Hogging is negative."""
    flatness_mm: float | None
    """The least distance between two parallel planes that enclose every point."""
    twist_mm: float | None
    """Port above starboard at the forward end, minus the same at the aft end."""
    checks: tuple[ShapeCheck, ...]
    source: str

    @property
    def verdict(self) -> str:
        figures = [f"sag {self.sag_mm:+.3f} mm"]
        if self.flatness_mm is not None:
            figures += [f"flatness {self.flatness_mm:.3f} mm", f"twist {self.twist_mm:+.3f} mm"]
        else:
            figures.append("flatness and twist need both sides")
        failed = [check.quantity.lower() for check in self.checks if not check.passed]
        judged = f"Beyond its limits: {'; '.join(failed)}" if failed else "It is within its limits"
        return f"Bedplate: {', '.join(figures)}. {judged}."

    def table(self) -> ResultTable:
        rows = (
            {
                "Quantity": check.quantity,
                "Measured [mm]": check.value_mm,
                "Least [mm]": check.low_mm,
                "Greatest [mm]": check.high_mm,
                "Limit": WITHIN[check.passed],
            }
            for check in self.checks
        )
        return result_table("Bedplate", rows)


def evaluate_bedplate(
    x_mm: Floats, side: np.ndarray, height_mm: Floats, limits: BedplateLimits, source: str
) -> BedplateShape:
    """`side` is 1 for port and −1 for starboard. No result depends on how the sight line leans."""
    edges, chords, checks = [], [], []
    for name, sign in SIDES.items():
        if not (side == sign).any():
            continue
        order = np.argsort(x_mm[side == sign])
        x, height = x_mm[side == sign][order], height_mm[side == sign][order]
        if len(x) < 3 or not np.diff(x).all():
            raise InputError(
                f"{source}: the bedplate's {name} side needs three or more points, each at an x "
                "of its own. Add or correct them."
            )
        slope = (height[-1] - height[0]) / (x[-1] - x[0])
        edge = Edge(name, x, height - height[0] - slope * (x - x[0]))
        # A wavy side has a dip and a hump. The smaller of them may be the one beyond its limit.
        drops = sorted((-edge.height_mm.max(), -edge.height_mm.min()), key=abs, reverse=True)
        sags = [_check(f"Sag, {name}", d, limits.sag_low_mm, limits.sag_high_mm) for d in drops]
        humped = not is_within(drops[1], min(limits.sag_low_mm, 0), max(limits.sag_high_mm, 0))
        checks.append(sags[1] if sags[0].passed and humped else sags[0])
        edges.append(edge)
        chords.append(slope)
    sag = -max((height for edge in edges for height in edge.height_mm), key=abs)
    flatness = twist = None
    if len(edges) == 2:
        flatness, twist = _flatness(x_mm, side, height_mm), (chords[0] - chords[1]) * np.ptp(x_mm)
        checks.append(_check("Flatness", flatness, 0.0, limits.flatness_mm))
        checks.append(_check("Twist", twist, -limits.twist_mm, limits.twist_mm))
        flatness, twist = checks[-2].value_mm, checks[-1].value_mm
    return BedplateShape(tuple(edges), tidied(sag), flatness, twist, tuple(checks), limits.source)


def _check(quantity: str, value: float, low: float, high: float) -> ShapeCheck:
    return ShapeCheck(quantity, tidied(value), low, high, is_within(value, low, high))


def _flatness(x: Floats, side: np.ndarray, height: Floats) -> float:
    from scipy.optimize import linprog

    plane = np.column_stack([np.ones(len(x)), (x - x.mean()) / np.ptp(x), side])
    height = height - plane @ np.linalg.lstsq(plane, height)[0]
    half = -np.ones((len(x), 1))
    zone = linprog(
        [0, 0, 0, 2],
        A_ub=np.block([[plane, half], [-plane, half]]),
        b_ub=np.concatenate([height, -height]),
        bounds=(None, None),
    )
    return float(zone.fun)
