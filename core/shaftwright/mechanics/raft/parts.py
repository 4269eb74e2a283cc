"""The parts of a raft, as its file names them. x runs forward, y to port, and up is positive."""

from itertools import pairwise
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.parts import Mass, Name, Number, Part, Position

Plate = Annotated[Number, Field(ge=0.5, le=500)]
Depth = Annotated[Number, Field(ge=10, le=10_000)]
Extent = Annotated[Number, Field(ge=0, le=1e5)]
Gap = Annotated[Number, Field(ge=0.01, le=1000)]
# The upper bound catches a pressure that was typed in kPa.
Pressure = Annotated[Number, Field(ge=0, le=50)]


class GirderSection(Part):
    """A girder's cross-section: a box with two webs, or an I with one."""

    name: Name
    shape: Literal["box", "I"] = "box"
    height_mm: Depth
    width_mm: Depth
    flange_mm: Plate
    web_mm: Plate

    @property
    def _webs_mm(self) -> float:
        return self.web_mm * (2 if self.shape == "box" else 1)

    @property
    def _hollow_mm(self) -> tuple[float, float]:
        return self.width_mm - self._webs_mm, self.height_mm - 2 * self.flange_mm

    @property
    def area_mm2(self) -> float:
        width, height = self._hollow_mm
        return self.width_mm * self.height_mm - width * height

    @property
    def shear_area_mm2(self) -> float:
        return self._webs_mm * self.height_mm

    @property
    def inertia_mm4(self) -> float:
        width, height = self._hollow_mm
        return (self.width_mm * self.height_mm**3 - width * height**3) / 12

    @property
    def torsion_constant_mm4(self) -> float:
        """Bredt's for a box, and Saint-Venant's for an I, whose warping is left out."""
        width, height = self.width_mm - self.web_mm, self.height_mm - self.flange_mm
        if self.shape == "I":
            return (2 * self.width_mm * self.flange_mm**3 + height * self.web_mm**3) / 3
        return 2 * (width * height) ** 2 / (width / self.flange_mm + height / self.web_mm)

    @model_validator(mode="after")
    def _has_room_for_its_plates(self) -> Self:
        if min(self._hollow_mm) <= 0:
            raise ValueError("the plates fill the whole section. Correct flange_mm or web_mm.")
        return self


class Girder(Part):
    """A straight beam. It is welded to every girder that it crosses or touches."""

    name: Name
    section: Name | None = None
    x1_mm: Position
    y1_mm: Position
    x2_mm: Position
    y2_mm: Position
    stiffness_factor: Number = Field(default=1.0, ge=0.01, le=100)


class Placed(Part):
    name: Name
    x_mm: Position
    y_mm: Position


class Equipment(Placed):
    """A mass on four feet, at the corners of its length and width. It adds no stiffness."""

    mass_kg: Mass
    length_mm: Extent = 0.0
    width_mm: Extent = 0.0

    @property
    def feet_mm(self) -> list[tuple[float, float]]:
        return [
            (self.x_mm + along * self.length_mm, self.y_mm + across * self.width_mm)
            for along in (-0.5, 0.5)
            for across in (-0.5, 0.5)
        ]


class SpringType(Part):
    """An air spring gives pressure × area at its design height, less stiffness × rise above it.

    The stiffnesses belong to `at_MPa`, or else to pressures spread evenly over the range.
    """

    name: Name
    area_cm2: Number = Field(ge=1, le=1e5)
    low_MPa: Pressure
    high_MPa: Pressure
    stiffness_N_mm: tuple[Annotated[Number, Field(ge=1, le=1e7)], ...] = Field(
        min_length=1, max_length=100
    )
    at_MPa: tuple[Pressure, ...] = Field(default=(), max_length=100)
    stop_gap_mm: Gap | None = None
    top_stop_gap_mm: Gap | None = None
    stop_stiffness_kN_mm: Number = Field(default=100.0, ge=0.01, le=1e6)

    def stiffness_kN_mm(self, pressures_mpa: Array) -> Array:
        """Beyond the ends of the curve it stays at the nearer end's value."""
        at = self.at_MPa or np.linspace(self.low_MPa, self.high_MPa, len(self.stiffness_N_mm))
        return np.interp(pressures_mpa, at, self.stiffness_N_mm) / 1000

    @field_validator("stiffness_N_mm", mode="before")
    @classmethod
    def _one_value_is_a_flat_curve(cls, value: object) -> object:
        return [value] if isinstance(value, int | float) else value

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.low_MPa >= self.high_MPa:
            raise ValueError("low_MPa is not below high_MPa. Correct one of them.")
        rising = all(low < high for low, high in pairwise(self.at_MPa))
        if self.at_MPa and not (rising and len(self.at_MPa) == len(self.stiffness_N_mm)):
            raise ValueError("at_MPa needs one pressure for each stiffness, in rising order.")
        if self.top_stop_gap_mm and not self.stop_gap_mm:
            raise ValueError("top_stop_gap_mm needs the lower stop's stop_gap_mm too. Add it.")
        return self


class Spring(Placed):
    type: Name | None = None
    zone: Name | None = None


class Gauge(Placed):
    """On the top of the nearest girder, or of the named one, and along it."""

    girder: Name | None = None
