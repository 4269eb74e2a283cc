"""The line file's `[torsion]`: the maker's mass-elastic table, the excitation and the steels."""

from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from shaftwright.mechanics.parts import AnyCase, Name, Note, Number, Part, Position, Size, tables

MOST_MASSES = 1000

Feature = Literal[
    "plain",
    "tapered keyway",
    "cylindrical keyway",
    "radial hole",
    "slot",
    "thrust collar",
    "propeller end",
    "keyed propeller end",
    "stern tube",
]
"""The design features of IACS UR M68."""

_Positive = Annotated[Number, Field(gt=0, le=1e9)]
_Damping = Annotated[Number, Field(ge=0, le=1e9)]
_Tensile = Annotated[Number, Field(ge=200, le=2500)]
_Cylinders = tuple[Annotated[int, Field(ge=1, le=24)], ...]
# The upper bound catches a pressure that was typed in bar.
_Pressures = tuple[Annotated[Number, Field(ge=-40, le=40)], ...]


class TorsionMass(Part):
    """A row of a mass-elastic table: an inertia, and the spring from it to the next.

    Its figures hold at its own speed. A gear mesh lies at the far end of its spring.
    """

    name: Name
    inertia_kg_m2: Number = Field(ge=0, le=1e8)
    # The upper bounds catch figures in Nm/rad and in µrad/Nm.
    stiffness_MNm_rad: Annotated[Number, Field(ge=0, le=1e6)] | None = None
    flexibility_rad_Nm: Annotated[Number, Field(ge=0, le=1)] | None = None
    next: Name | None = None
    speed_ratio: Annotated[Number, Field(ge=1e-4, le=1e4)] | None = None
    damping_Nms_rad: _Damping | None = None
    relative_damping_Nms_rad: _Damping | None = None
    loss_factor: Annotated[Number, Field(ge=0, le=2)] | None = None
    diameter_mm: Annotated[Number, Field(ge=2, le=5000)] | None = None
    inner_diameter_mm: Number = Field(default=0.0, ge=0)
    feature: Annotated[Feature | None, AnyCase] = None
    tensile_MPa: _Tensile | None = None
    stress_limit_MPa: Annotated[Number, Field(gt=0, le=1000)] | None = None
    vibratory_torque_limit_kNm: _Positive | None = None
    peak_torque_limit_kNm: _Positive | None = None
    heat_limit_kW: _Positive | None = None
    cylinders: _Cylinders = Field(default=(), max_length=4)
    engine: Name | None = None
    power_percent: Annotated[Number, Field(ge=-1000, le=1000)] | None = None

    @model_validator(mode="after")
    def _has_one_spring(self) -> Self:
        if self.stiffness_MNm_rad and self.flexibility_rad_Nm is not None:
            product = 1e6 * self.stiffness_MNm_rad * self.flexibility_rad_Nm
            if abs(product - 1) > 0.02:
                raise ValueError("its stiffness and its flexibility disagree. Give only one.")
        by_stress = self.feature or self.tensile_MPa or self.stress_limit_MPa
        if (by_stress or self.inner_diameter_mm) and not self.diameter_mm:
            raise ValueError("a stress needs the shaft's diameter. Add it.")
        if self.diameter_mm and self.inner_diameter_mm >= self.diameter_mm:
            raise ValueError("the bore is not smaller than the diameter. Correct one of them.")
        return self


class ShaftSteel(Part):
    """The strength or the design feature of a stretch of the line. A later one overrides."""

    name: Name | None = None
    from_mm: Position
    to_mm: Position
    tensile_MPa: _Tensile | None = None
    feature: Annotated[Feature | None, AnyCase] = None
    note: Note = ""

    @model_validator(mode="after")
    def _has_a_length(self) -> Self:
        if self.to_mm <= self.from_mm:
            raise ValueError("to_mm must lie forward of from_mm. Swap them.")
        return self


class CylinderLoad(Part):
    """What one cylinder does at an engine speed, or at a mean indicated pressure."""

    rpm: Annotated[Number, Field(gt=0, le=1e5)] | None = None
    mip_MPa: Annotated[Number, Field(ge=0, le=5)] | None = None
    misfiring: bool = False


class CylinderHarmonics(CylinderLoad):
    """Σ cos · cos(order θ) + sin · sin(order θ), of the torque or of the tangential pressure."""

    orders: tuple[Annotated[Number, Field(ge=0.5, le=48, multiple_of=0.5)], ...] = Field(
        min_length=1
    )
    cos_MPa: _Pressures = ()
    sin_MPa: _Pressures = ()
    cos_Nm: tuple[Number, ...] = ()
    sin_Nm: tuple[Number, ...] = ()

    @model_validator(mode="after")
    def _has_both_parts(self) -> Self:
        count = len(self.orders)
        lengths = tuple(map(len, (self.cos_MPa, self.sin_MPa, self.cos_Nm, self.sin_Nm)))
        if lengths not in ((count, count, 0, 0), (0, 0, count, count)):
            raise ValueError("give cos_MPa and sin_MPa, or cos_Nm and sin_Nm, for each order.")
        if len(set(self.orders)) < count:
            raise ValueError("an order comes twice. Say at which speed each of them holds.")
        return self


class PressureCurve(CylinderLoad):
    """The pressure on the piston over one working cycle."""

    crank_deg: tuple[Number, ...] = Field(min_length=12, max_length=15_000)
    pressure_MPa: _Pressures

    @model_validator(mode="after")
    def _is_a_curve(self) -> Self:
        if len(self.crank_deg) != len(self.pressure_MPa):
            raise ValueError("give one pressure for each crank angle.")
        if any(second <= first for first, second in pairwise(self.crank_deg)):
            raise ValueError("the crank angles must rise. Give each curve its speed.")
        return self


class Torsion(Part):
    """All that torsional vibration needs beyond the line. The guide lists the keys."""

    note: Note = ""
    strokes: Annotated[int, Field(ge=2, le=4, multiple_of=2)] | None = None
    firing_order: _Cylinders = ()
    firing_angles_deg: tuple[Annotated[Number, Field(ge=0, le=720)], ...] = ()
    bore_mm: Annotated[Number, Field(ge=20, le=2000)] | None = None
    stroke_mm: Annotated[Number, Field(ge=20, le=5000)] | None = None
    rod_mm: Size | None = None
    reciprocating_mass_kg: Annotated[Number, Field(ge=0, le=1e5)] | None = None
    rated_mip_MPa: Annotated[Number, Field(gt=0, le=5)] | None = None
    blades: Annotated[int, Field(ge=2, le=12)] | None = None
    propeller_excitation_percent: tuple[Annotated[Number, Field(ge=0, le=100)], ...] = Field(
        default=(), max_length=4
    )
    archer_factor: Number = Field(default=25.0, ge=0, le=100)
    damping_percent: Number = Field(default=0.5, ge=0, le=20)
    lowest_rpm: Annotated[Number, Field(gt=0, le=1e5)] | None = None
    tachometer_percent: Number = Field(default=1.0, ge=0, le=10)
    smooth_drive: bool = False
    join_x_mm: Position | None = None
    join_mass: Name | None = None
    masses: tuple[TorsionMass, ...] = tables("mass", MOST_MASSES)
    shafts: tuple[ShaftSteel, ...] = tables("shaft", 200)
    harmonics: tuple[CylinderHarmonics, ...] = tables("harmonics", 200)
    pressure_curves: tuple[PressureCurve, ...] = tables("pressure_curve", 200)

    @model_validator(mode="after")
    def _says_each_thing_once(self) -> Self:
        if self.harmonics and self.pressure_curves:
            raise ValueError("give harmonics or pressure curves, and not both.")
        if self.firing_order and self.firing_angles_deg:
            raise ValueError("give firing_order or firing_angles_deg, and not both.")
        if sorted(self.firing_order) != list(range(1, len(self.firing_order) + 1)):
            raise ValueError("firing_order must name each cylinder once, from 1.")
        return self
