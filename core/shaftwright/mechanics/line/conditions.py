"""Named service conditions: heat, hull deflection, propeller immersion and thrust."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from shaftwright.mechanics.line.engine import Engine
from shaftwright.mechanics.parts import (
    Bearing,
    Load,
    Name,
    Note,
    Offset,
    Part,
    Percent,
    Position,
    Surroundings,
    Temperature,
    tables,
)
from shaftwright.mechanics.spline import cubic_spline

AS_DRAWN = "As drawn"


class BearingChange(Part):
    """What a condition does to one bearing: its foundation's temperature, or a stated shift."""

    name: Name
    temperature_C: Temperature | None = None
    raised_mm: Offset = 0.0
    to_port_mm: Offset = 0.0
    tilted_mrad: Offset = 0.0


class HullPoint(Part):
    """The hull's deflection since alignment, up positive."""

    x_mm: Position
    deflection_mm: Offset


class Condition(Part):
    """Changes from the line as drawn, which is the line as it is aligned."""

    name: Name
    immersion_percent: Percent | None = None
    engine_temperature_C: Temperature | None = None
    note: Note = ""
    bearings: tuple[BearingChange, ...] = tables("bearing", 300)
    hull: tuple[HullPoint, ...] = Field(default=(), max_length=1000)
    loads: tuple[Load, ...] = tables("load", 200)

    @model_validator(mode="after")
    def _has_a_hull_curve(self) -> Self:
        places = {point.x_mm for point in self.hull}
        if len(places) == 1 or len(places) < len(self.hull):
            raise ValueError("the hull curve needs two or more points, each at its own x_mm.")
        return self

    def applied_to(self, loads: tuple[Load, ...]) -> tuple[Load, ...]:
        immersed = {"immersion_percent": self.immersion_percent}
        floats = self.immersion_percent is not None
        drawn = (
            load.model_copy(update=immersed) if floats and load.density_kg_m3 else load
            for load in loads
        )
        return (*drawn, *self.loads)

    def moved(
        self, bearings: tuple[Bearing, ...], engine: Engine | None, surroundings: Surroundings
    ) -> tuple[Bearing, ...]:
        changes = {change.name: change for change in self.bearings}
        moved = []
        for bearing, rise, slope in zip(bearings, *self._hull_at(bearings), strict=True):
            change = changes.get(bearing.name) or BearingChange(name=bearing.name)
            temperature, height = change.temperature_C, bearing.foundation_height_mm
            if bearing.engine and engine:
                temperature = self.engine_temperature_C if temperature is None else temperature
                height = engine.crank_height_mm if height is None else height
            rise += change.raised_mm + surroundings.thermal_rise_mm(height, temperature)
            update = {
                "offset_mm": bearing.offset_mm + rise,
                "offset_port_mm": bearing.offset_port_mm + change.to_port_mm,
                "slope_mrad": bearing.slope_mrad + 1000 * slope + change.tilted_mrad,
            }
            moved.append(bearing.model_copy(update=update))
        return tuple(moved)

    def _hull_at(self, bearings: tuple[Bearing, ...]) -> tuple[list[float], list[float]]:
        """The rise and slope of a cubic spline through the hull's points."""
        if not self.hull:
            return [0.0] * len(bearings), [0.0] * len(bearings)
        x, y = np.array(sorted((at.x_mm, at.deflection_mm) for at in self.hull)).T
        rises, slopes = cubic_spline(x, y, np.array([bearing.x_mm for bearing in bearings]))
        return rises.tolist(), slopes.tolist()
