"""The engine: its cranks, and the bedplate that carries the main bearings on jacking bolts."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from shaftwright.mechanics.beam import Array, Beam, Loading, Properties, Supported, merged
from shaftwright.mechanics.contact import ContactSystem
from shaftwright.mechanics.parts import (
    KN_PER_KG,
    Mass,
    Modulus,
    Name,
    Note,
    Number,
    Part,
    Position,
    Size,
    Stiffness,
)


class Bolt(Part):
    """A jacking bolt. x is the shaft line's, and y is positive to port of the crank axis."""

    name: Name
    x_mm: Position
    y_mm: Position


class Engine(Part):
    """The crankshaft itself is made of the line's segments, loads and main bearings.

    `mass_kg` is what the bedplate carries besides the crankshaft and its loads. Without a second
    moment the bedplate is rigid.
    """

    name: Name = "Main engine"
    stroke_mm: Size
    journal_diameter_mm: Size
    cylinder_x_mm: tuple[Position, ...] = Field(min_length=1, max_length=30)
    deflection_factor: Number = Field(default=1.0, gt=0, le=10)
    crank_height_mm: Size
    bedplate_x_mm: Position
    bedplate_length_mm: Size
    bedplate_width_mm: Size
    mass_kg: Mass = 0.0
    bedplate_second_moment_m4: Annotated[Number, Field(ge=1e-9, le=1e4)] | None = None
    bedplate_shear_area_m2: Annotated[Number, Field(ge=1e-6, le=1e3)] | None = None
    bedplate_modulus_GPa: Modulus = 206.0
    bolt_stiffness_kN_mm: Stiffness | None = None
    note: Note = ""
    bolts: tuple[Bolt, ...] = Field(default=(), validation_alias="bolt", max_length=200)

    @property
    def bedplate_end_mm(self) -> float:
        return self.bedplate_x_mm + self.bedplate_length_mm

    @property
    def jacking_bolts(self) -> tuple[Bolt, ...]:
        """The bolts given, or one at each corner."""
        half = self.bedplate_width_mm / 2
        return self.bolts or tuple(
            Bolt(name=f"{end} {side}", x_mm=x, y_mm=y)
            for end, x in (("Aft", self.bedplate_x_mm), ("Forward", self.bedplate_end_mm))
            for side, y in (("port", half), ("starboard", -half))
        )

    @property
    def attitude_points_mm(self) -> Array:
        """x and y of h1 (flywheel end, port), h2 (starboard) and h3 (middle of the free end)."""
        aft, half = self.bedplate_x_mm, self.bedplate_width_mm / 2
        return np.array([[aft, half], [aft, -half], [self.bedplate_end_mm, 0.0]])

    @property
    def web_opening_mm_per_rad(self) -> float:
        """Crank deflection for the bend of one throw.

        The gauge sits (S + D)/2 from the crankpin's axis, and half a turn reverses its reading.
        """
        return self.deflection_factor * (self.stroke_mm + self.journal_diameter_mm)

    def plane(self, x_mm: ArrayLike, y_mm: ArrayLike = 0.0) -> Array:
        """The weights of h1, h2 and h3 in the rise of the bedplate at (x, y)."""
        forward = (np.asarray(x_mm) - self.bedplate_x_mm) / self.bedplate_length_mm
        across = np.asarray(y_mm) / self.bedplate_width_mm
        aft = (1 - forward) / 2
        return np.stack(np.broadcast_arrays(aft + across, aft - across, forward), axis=-1)

    def move(self, heights_mm: ArrayLike) -> tuple[Array, Array]:
        """The bedplate's slope in mrad, and the crank axis's shift to port in mm from its roll."""
        port, starboard, free_end = np.moveaxis(np.asarray(heights_mm, dtype=float), -1, 0)
        return (
            1000 * (free_end - (port + starboard) / 2) / self.bedplate_length_mm,
            (starboard - port) * self.crank_height_mm / self.bedplate_width_mm,
        )

    @model_validator(mode="after")
    def _stands_on_its_bolts(self) -> Self:
        for bolt in self.bolts:
            if not self.bedplate_x_mm <= bolt.x_mm <= self.bedplate_end_mm:
                raise ValueError(
                    f"bolt '{bolt.name}' at x = {bolt.x_mm:g} mm is off the bedplate "
                    f"({self.bedplate_x_mm:g} to {self.bedplate_end_mm:g} mm). "
                    "Count its x from the shaft's aft end."
                )
        if len({bolt.x_mm for bolt in self.bolts}) == 1:
            raise ValueError("all bolts have the same x, so the engine would tip. Add the others.")
        return self


@dataclass(frozen=True)
class Bedplate:
    """How the bedplate descends at the seats: under the engine's weight, and for 1 kN at each."""

    descent_mm: Array
    compliance_mm_kN: Array

    @classmethod
    def under(cls, engine: Engine, seats_mm: Array) -> Self:
        """The bedplate as a beam on its bolts, for seats at these places."""
        bolts = [bolt.x_mm for bolt in engine.jacking_bolts]
        nodes = merged(bolts, seats_mm)
        bolts_at = np.bincount(nodes.searchsorted(bolts), minlength=len(nodes))
        bolted = bolts_at > 0
        give = bolted / (bolts_at.clip(1) * (engine.bolt_stiffness_kN_mm or np.inf))

        modulus = engine.bedplate_modulus_GPa
        uniform = (
            1 / (modulus * (engine.bedplate_second_moment_m4 or _RIGID_M4) * 1e12),
            2.6 / (modulus * (engine.bedplate_shear_area_m2 or np.inf) * 1e6),
            engine.mass_kg * KN_PER_KG / engine.bedplate_length_mm,
        )
        stations = merged(nodes, [engine.bedplate_x_mm, engine.bedplate_end_mm])
        beam = Beam(stations, lambda x: Properties(*(np.full(x.shape, at) for at in uniform)))
        supported = Supported(beam, nodes, np.diag(give))

        # One case for the weight, and one for 1 kN down at each seat, which may lie on a bolt.
        level, none = np.zeros(len(nodes)), np.zeros(0)
        cases = [Loading(none, none, none, own_weight=True)] + [
            Loading(np.array([x]), -np.ones(1), np.zeros(1), own_weight=False) for x in seats_mm
        ]
        rhs = np.array([supported.rhs(loading, level) for loading in cases])
        unknowns = ContactSystem(supported.matrix, level).hold(bolted, rhs)
        descent = -unknowns[:, len(nodes) + nodes.searchsorted(seats_mm)]
        return cls(descent[0], descent[1:])


# A rigid bedplate on three or more rows of rigid bolts shares its load in no definite way. This
# is stiff enough to bend by less than a nanometre, and still gives the equations an answer.
_RIGID_M4 = 1e12
