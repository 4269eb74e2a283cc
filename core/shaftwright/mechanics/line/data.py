"""What a shaft line's file holds, and the geometry that follows from it."""

from bisect import bisect_right
from itertools import accumulate
from typing import Annotated, Literal

import numpy as np

from shaftwright.errors import InputError
from shaftwright.mechanics.file_part import FilePart
from shaftwright.mechanics.limits import QUANTITIES, Limit
from shaftwright.mechanics.line.conditions import Condition
from shaftwright.mechanics.line.engine import Engine
from shaftwright.mechanics.parts import (
    AnyCase,
    Bearing,
    Flange,
    Load,
    Material,
    Name,
    Position,
    Segment,
    Surroundings,
    no_such,
    tables,
)


class LineData(FilePart):
    """The fields of a `ShaftLine`, which adds the checks of the whole and the calculations."""

    name: Name = "Shaft line"
    as_measured: bool = False
    theory: Annotated[Literal["timoshenko", "euler-bernoulli"], AnyCase] = "timoshenko"
    shear_factor: Annotated[str | float, AnyCase] = "cowper"
    start_mm: Position = 0.0
    material: Material = Material()
    surroundings: Surroundings = Surroundings()
    segments: tuple[Segment, ...] = tables("segment", 10_000)
    loads: tuple[Load, ...] = tables("load", 5000)
    bearings: tuple[Bearing, ...] = tables("bearing", 300)
    engine: Engine | None = None
    flanges: tuple[Flange, ...] = tables("flange", 100)
    temporary_supports: tuple[Bearing, ...] = tables("temporary_support", 100)
    temporary_loads: tuple[Load, ...] = tables("temporary_load", 100)
    conditions: tuple[Condition, ...] = tables("condition", 50)
    limits: tuple[Limit, ...] = tables("limit", 1000)

    @property
    def edges_mm(self) -> list[float]:
        """Where the segments meet, with both ends."""
        lengths = [segment.length_mm for segment in self.segments]
        # Rounded, so that a bearing typed at a step lies on it whatever the sum's round-off.
        return [round(x, 8) for x in accumulate(lengths, initial=self.start_mm)]

    @property
    def end_mm(self) -> float:
        return round(sum([segment.length_mm for segment in self.segments], self.start_mm), 8)

    @property
    def bearing_names(self) -> tuple[str, ...]:
        return tuple(bearing.name for bearing in self.bearings)

    @property
    def condition_names(self) -> tuple[str, ...]:
        return tuple(condition.name for condition in self.conditions)

    @property
    def main_bearings(self) -> tuple[Bearing, ...]:
        """The engine's bearings, from aft."""
        return tuple(sorted((at for at in self.bearings if at.engine), key=lambda at: at.x_mm))

    @property
    def throws_mm(self) -> tuple[float, float]:
        """Where the equivalent crankshaft starts and ends. Without an engine, both are infinite."""
        if self.engine is None:
            return np.inf, np.inf
        mains, cylinders = [at.x_mm for at in self.main_bearings], self.engine.cylinder_x_mm
        return max(x for x in mains if x < cylinders[-1]), min(x for x in mains if x > cylinders[0])

    @property
    def afloat(self) -> bool:
        """Whether water reaches the shaft's axis: the propeller is at least half immersed."""
        immersions = [load.immersion_percent for load in self.loads if load.density_kg_m3]
        return max(immersions, default=100) >= 50

    def lubricant(self, bearing: Bearing) -> str:
        """As stated, or else water in a segment whose medium is water."""
        segment = self.segments[bisect_right(self.edges_mm[1:-1], bearing.x_mm)]
        return bearing.lubricant or ("water" if segment.medium == "water" else "oil")

    def bearing(self, name: str) -> Bearing:
        if name not in self.bearing_names:
            raise InputError(f"{self.name}: {no_such('bearing', name, self.bearing_names)}")
        return self.bearings[self.bearing_names.index(name)]

    def places_of(self, limit: Limit) -> list[tuple[int, str]]:
        """The places that a limit covers, each with its index in the quantity's values."""
        cylinders = len(self.engine.cylinder_x_mm) if self.engine else 0
        names: list[str] = {
            "bearing": list(self.bearing_names),
            "bearing with length": [at.name if at.length_mm else "" for at in self.bearings],
            "shaft": ["Shaft"],
            "cylinder": [f"Cylinder {number + 1}" for number in range(cylinders)],
            "bedplate": ["Bedplate"] if self.engine else [],
        }[QUANTITIES[limit.quantity].place]
        return [
            (at, name) for at, name in enumerate(names) if name and limit.bearing in (None, name)
        ]
