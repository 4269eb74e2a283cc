"""Named service conditions: heat, hull deflection, propeller immersion and thrust."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from shaftwright.mechanics.line.engine import Engine
from shaftwright.mechanics.parts import (
    Bearing,
    Load,
    LubricantTemperature,
    Name,
    Note,
    Number,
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

# The upper bound catches a moment that was typed in kNm.
TorqueShare = Annotated[Number, Field(ge=-200, le=200)]
Draught = Annotated[Number, Field(ge=0, le=40)]


class BearingChange(Part):
    """What a condition does to one bearing: its foundation's temperature, or a stated shift."""

    name: Name
    temperature_C: Temperature | None = None
    raised_mm: Offset = 0.0
    to_port_mm: Offset = 0.0
    tilted_mrad: Offset = 0.0
    lubricant_temperature_C: LubricantTemperature | None = None


class HullPoint(Part):
    """The hull's deflection since alignment, up positive."""

    x_mm: Position
    deflection_mm: Offset


class Condition(Part):
    """Changes from the line as drawn, which is the line as it is aligned.

    With an `rpm` above 0 the shaft turns. The propeller's moments are shares of the torque at that
    speed, with the signs of a load's couples: a positive one bends the propeller down.
    """

    name: Name
    based_on: Name | None = None
    immersion_percent: Percent | None = None
    engine_temperature_C: Temperature | None = None
    rpm: Annotated[Number, Field(ge=0, le=1e5)] | None = None
    astern: bool | None = None
    manoeuvre: bool | None = None
    torque_percent: Annotated[TorqueShare, Field(ge=0)] | None = None
    propeller_moment_percent: TorqueShare | None = None
    propeller_side_moment_percent: TorqueShare | None = None
    draught_aft_m: Draught | None = None
    draught_forward_m: Draught | None = None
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

    def on_top_of(self, base: Self) -> Self:
        """What this condition leaves out comes from `base`. The loads of both act."""
        stated = {key: value for key, value in self if value not in (None, ())}
        changes = {change.name: change for change in (*base.bearings, *self.bearings)}
        merged = {"bearings": tuple(changes.values()), "loads": base.loads + self.loads}
        return base.model_copy(update=stated | merged)

    def is_hot(self, surroundings: Surroundings) -> bool:
        """Whether a foundation is warmer than it was when the line was aligned."""
        temperatures = [self.engine_temperature_C, *(at.temperature_C for at in self.bearings)]
        cold = surroundings.alignment_temperature_C
        return any(at is not None and at > cold for at in temperatures)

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
            if change.lubricant_temperature_C is not None:
                update["lubricant_temperature_C"] = change.lubricant_temperature_C
            moved.append(bearing.model_copy(update=update))
        return tuple(moved)

    def _hull_at(self, bearings: tuple[Bearing, ...]) -> tuple[list[float], list[float]]:
        """The rise and slope of a cubic spline through the hull's points."""
        if not self.hull:
            return [0.0] * len(bearings), [0.0] * len(bearings)
        x, y = np.array(sorted((at.x_mm, at.deflection_mm) for at in self.hull)).T
        rises, slopes = cubic_spline(x, y, np.array([bearing.x_mm for bearing in bearings]))
        return rises.tolist(), slopes.tolist()
