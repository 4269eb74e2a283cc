"""The fields of a raft's file, before they are checked against each other."""

from collections.abc import Iterable

import numpy as np
from pydantic import Field

from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.file_part import FilePart
from shaftwright.mechanics.line.definition import ShaftLine
from shaftwright.mechanics.parts import Material, Name, Number, Position
from shaftwright.mechanics.raft.parts import (
    Equipment,
    Gauge,
    Girder,
    GirderSection,
    Placed,
    Spring,
    SpringType,
)


class RaftData(FilePart):
    """Its shaft shares its x. The `on_hull` bearings do not move with it."""

    name: Name = "Raft"
    level_tolerance_mm: Number = Field(default=1.0, ge=0.01, le=100)
    shaft_y_mm: Position = 0.0
    load_cells: tuple[Name, ...] = ()
    on_hull: tuple[Name, ...] = ()
    material: Material = Material()
    sections: tuple[GirderSection, ...] = Field(
        validation_alias="section", min_length=1, max_length=300
    )
    girders: tuple[Girder, ...] = Field(validation_alias="girder", min_length=1, max_length=300)
    equipment: tuple[Equipment, ...] = Field(default=(), max_length=300)
    spring_types: tuple[SpringType, ...] = Field(
        validation_alias="spring_type", min_length=1, max_length=200
    )
    springs: tuple[Spring, ...] = Field(validation_alias="spring", min_length=3, max_length=200)
    gauges: tuple[Gauge, ...] = Field(default=(), validation_alias="gauge", max_length=200)
    shaft: ShaftLine

    @property
    def spring_names(self) -> tuple[str, ...]:
        return tuple(spring.name for spring in self.springs)

    @property
    def gauge_names(self) -> tuple[str, ...]:
        return tuple(gauge.name for gauge in self.gauges)

    @property
    def load_names(self) -> tuple[str, ...]:
        """The bearings whose loads are measured: those with a load cell, or else all."""
        return self.load_cells or self.shaft.bearing_names

    @property
    def girder_sections(self) -> list[GirderSection]:
        named = {section.name: section for section in self.sections}
        return [named[at.section] if at.section else self.sections[0] for at in self.girders]

    @property
    def types_of_springs(self) -> list[SpringType]:
        named = {kind.name: kind for kind in self.spring_types}
        return [named[at.type] if at.type else self.spring_types[0] for at in self.springs]

    @property
    def pressure_range_mpa(self) -> tuple[Array, Array]:
        low, high = np.array([(at.low_MPa, at.high_MPa) for at in self.types_of_springs]).T
        return low, high

    @property
    def spring_points_mm(self) -> Array:
        return _points(self.springs)

    @property
    def gauge_points_mm(self) -> Array:
        return _points(self.gauges)

    @property
    def feet_mm(self) -> Array:
        return np.array([at.feet_mm for at in self.equipment]).reshape(-1, 2)

    @property
    def seat_points_mm(self) -> Array:
        """Where the shaft bears on the raft, from aft."""
        seats = [
            x for at in self.shaft.bearings if at.name not in self.on_hull for x in at.points_mm
        ]
        return np.array([(x, self.shaft_y_mm) for x in sorted(seats)]).reshape(-1, 2)


def _points(parts: Iterable[Placed]) -> Array:
    return np.array([(part.x_mm, part.y_mm) for part in parts]).reshape(-1, 2)
