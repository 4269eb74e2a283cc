"""The parts of a shaft line, as its file names them.

x runs forward from the aft end. Up and port are positive, and so is a slope that rises forward.
"""

import re
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    Strict,
    StringConstraints,
    ValidationInfo,
    field_validator,
    model_validator,
)

from shaftwright.files.text import name_key, tidy
from shaftwright.files.units import GRAVITY
from shaftwright.mechanics.lubricants import OIL_GRADES

KN_PER_KG = GRAVITY / 1000
# Places closer than this are one place: it covers round-off in a sum of lengths.
SAME_PLACE_MM = 1e-6
_POINTS_IN_A_BORE = 10
USUAL_GROOVE_DEG = 30.0


def no_such(kind: str, name: str, known: Iterable[str]) -> str:
    choices = ", ".join(f"'{choice}'" for choice in known)
    return f"there is no {kind} '{name}'. " + (f"Choose from {choices}." if choices else "Add it.")


def _on_text(change: Callable[[str], str]) -> BeforeValidator:
    return BeforeValidator(lambda value: change(value) if isinstance(value, str) else value)


def _in_kg_m3(density: float) -> float:
    if 1.5 < density < 25:
        raise ValueError(f"{density:g} looks like t/m³. Give it in kg/m³: steel has 7850")
    return density


def _as_oil_grade(grade: object) -> str | None:
    """`100`, `vg100` and `ISO VG 100` are all `VG 100`."""
    if grade is None:
        return None
    found = re.fullmatch(r"(?:ISO)?\W*(VG|SAE)?\W*(\d+)", str(grade).strip().upper())
    name = f"{found[1] or 'VG'} {found[2]}" if found else ""
    if name not in OIL_GRADES:
        raise ValueError(f"use one of {', '.join(OIL_GRADES)}, or give viscosity_Pa_s instead")
    return name


# Strict, because a quoted "6.000" could mean two numbers.
Number = Annotated[float, Strict()]
# Tidied, so that two names which look alike are one name.
Name = Annotated[str, StringConstraints(min_length=1, max_length=100), _on_text(tidy)]
AnyCase = _on_text(name_key)
Note = Annotated[str, StringConstraints(max_length=2000)]
Position = Annotated[Number, Field(ge=-1e6, le=1e6)]
Size = Annotated[Number, Field(ge=1e-6, le=1e6)]
Offset = Annotated[Number, Field(ge=-1e4, le=1e4)]
Force = Annotated[Number, Field(ge=-1e9, le=1e9)]
Mass = Annotated[Number, Field(ge=0, le=1e9)]
Stiffness = Annotated[Number, Field(ge=1e-6, le=1e30)]
# The upper bound catches a modulus that was typed in MPa.
Modulus = Annotated[Number, Field(ge=1e-3, le=50_000)]
Density = Annotated[Number, Field(ge=0, le=1e5), AfterValidator(_in_kg_m3)]
Percent = Annotated[Number, Field(ge=0, le=100)]
Temperature = Annotated[Number, Field(ge=-60, le=200)]
LubricantTemperature = Annotated[Number, Field(ge=-5, le=150)]
Angles = tuple[Annotated[Number, Field(ge=-360, le=360)], ...]
"""Around the shaft, in degrees from the bottom towards port."""
Medium = Literal["air", "water", "oil"]
Role = Literal["aft stern", "forward stern", "bracket", "intermediate", "gear", "main"]
Lining = Literal["white metal", "synthetic", "rubber"]
Lubricant = Literal["oil", "water", "grease"]


class Part(BaseModel):
    """Frozen, and strict about keys, so that a misspelt one is never passed over."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, validate_by_name=True, defer_build=True
    )


def tables(key: str, most: int) -> Any:
    """A list of parts, which the file names in the singular."""
    return Field(default=(), validation_alias=key, max_length=most)


class Segment(Part):
    """A cylinder or a cone. What it leaves out of its material comes from the line's.

    A liner lies outside the outer diameter. It adds stiffness only if it has a modulus.
    """

    name: Name | None = None
    length_mm: Size
    outer_diameter_mm: Size
    inner_diameter_mm: Number = Field(default=0.0, ge=0)
    outer_diameter_end_mm: Size | None = None
    inner_diameter_end_mm: Number | None = Field(default=None, ge=0)
    medium: Annotated[Medium, AnyCase] = "air"
    youngs_modulus_GPa: Modulus | None = None
    shear_modulus_GPa: Modulus | None = None
    density_kg_m3: Density | None = None
    liner_thickness_mm: Number = Field(default=0.0, ge=0, le=1e3)
    liner_density_kg_m3: Density = 8800.0  # bronze
    liner_modulus_GPa: Modulus | None = None
    note: Note = ""

    @property
    def diameters_mm(self) -> tuple[float, float, float, float]:
        """Outer and inner at the aft end, then at the forward end."""
        outer, inner = self.outer_diameter_mm, self.inner_diameter_mm
        inner_end = inner if self.inner_diameter_end_mm is None else self.inner_diameter_end_mm
        return outer, inner, self.outer_diameter_end_mm or outer, inner_end

    def between(self, from_mm: float, to_mm: float) -> Self:
        """The stretch between two distances from this segment's aft end."""
        outer, inner, outer_end, inner_end = self.diameters_mm
        start, end = from_mm / self.length_mm, to_mm / self.length_mm
        return self.model_copy(
            update={
                "length_mm": to_mm - from_mm,
                "outer_diameter_mm": outer + (outer_end - outer) * start,
                "inner_diameter_mm": inner + (inner_end - inner) * start,
                "outer_diameter_end_mm": outer + (outer_end - outer) * end,
                "inner_diameter_end_mm": inner + (inner_end - inner) * end,
            }
        )

    @model_validator(mode="after")
    def _has_a_wall(self) -> Self:
        diameters = self.diameters_mm
        for outer, inner in (diameters[:2], diameters[2:]):
            if inner >= outer:
                raise ValueError(
                    f"the bore (inner diameter {inner:g} mm) is not smaller than the outer "
                    f"diameter ({outer:g} mm). Correct one of them."
                )
        return self


class Material(Part):
    """Without a shear modulus, Poisson's ratio is 0.3."""

    youngs_modulus_GPa: Modulus = 206.0
    shear_modulus_GPa: Modulus | None = None
    density_kg_m3: Density = 7850.0

    def of(self, segment: Segment) -> tuple[float, float, float]:
        """A segment's E, G and density. With an E of its own, it keeps this Poisson's ratio."""
        youngs = segment.youngs_modulus_GPa or self.youngs_modulus_GPa
        shear = self.shear_modulus_GPa or self.youngs_modulus_GPa / 2.6
        return (
            youngs,
            segment.shear_modulus_GPa or shear * youngs / self.youngs_modulus_GPa,
            self.density_kg_m3 if segment.density_kg_m3 is None else segment.density_kg_m3,
        )


class Surroundings(Part):
    water_density_kg_m3: Number = Field(default=1025.0, ge=500, le=2000)
    oil_density_kg_m3: Number = Field(default=900.0, ge=500, le=2000)
    alignment_temperature_C: Temperature = 20.0
    expansion_per_K: Number = Field(default=11.5e-6, ge=0, le=1e-3)

    def density_of(self, medium: Medium, afloat: bool) -> float:
        if medium == "air" or (medium == "water" and not afloat):
            return 0.0
        return self.water_density_kg_m3 if medium == "water" else self.oil_density_kg_m3

    def thermal_rise_mm(self, height_mm: float | None, temperature_C: float | None) -> float:
        if height_mm is None or temperature_C is None:
            return 0.0
        return self.expansion_per_K * height_mm * (temperature_C - self.alignment_temperature_C)


class Load(Part):
    """A mass, force or couple at one place.

    A positive couple lifts the shaft forward of it, or moves that side to port. A propeller has
    its mass in air, its density, and the share of its volume that is under water.
    """

    name: Name | None = None
    x_mm: Position
    mass_kg: Mass = 0.0
    force_up_kN: Force = 0.0
    moment_kNm: Force = 0.0
    force_port_kN: Force = 0.0
    horizontal_moment_kNm: Force = 0.0
    density_kg_m3: Annotated[Number, Field(ge=100, le=1e5)] | None = None
    immersion_percent: Percent = 0.0
    polar_inertia_kg_m2: Mass | None = None
    diametral_inertia_kg_m2: Mass | None = None
    blades: Annotated[int, Field(ge=2, le=15)] | None = None
    note: Note = ""

    def apparent_mass_kg(self, water_density_kg_m3: float) -> float:
        """The mass less that of the water it displaces."""
        if self.density_kg_m3 is None:
            return self.mass_kg
        displaced = self.immersion_percent / 100 * water_density_kg_m3 / self.density_kg_m3
        return self.mass_kg * (1 - displaced)

    @model_validator(mode="after")
    def _has_a_volume(self) -> Self:
        if self.immersion_percent and self.density_kg_m3 is None:
            raise ValueError(
                "immersion_percent needs density_kg_m3, from which the volume follows. "
                "Add it (about 7600 for a bronze propeller)."
            )
        return self


class BoreSlope(Part):
    """One stretch of a bearing's bore. Without a length, it runs to the forward end."""

    length_mm: Size | None = None
    slope_mrad: Offset


class Bearing(Part):
    """A support. Without a stiffness it is rigid, and without a clearance the shaft lifts freely.

    With several contact points it is a long bearing: `x_mm` and `offset_mm` are those of its
    middle, `slope_mrad` is that of its bore, and the points share the length and the stiffness.
    The slopes in `bore` run from aft, and add to `slope_mrad`.
    """

    name: Name
    role: Annotated[Role | None, AnyCase] = None
    x_mm: Position
    offset_mm: Offset = 0.0
    offset_port_mm: Offset = 0.0
    stiffness_kN_mm: Stiffness | None = None
    clearance_mm: Annotated[Offset, Field(ge=0)] | None = None
    length_mm: Size | None = None
    contact_points: int = Field(default=1, ge=1, le=50)
    slope_mrad: Offset = 0.0
    lining: Annotated[Lining | None, AnyCase] = None
    lubricant: Annotated[Lubricant | None, AnyCase] = None
    engine: bool = False
    foundation_height_mm: Annotated[Position, Field(ge=0)] | None = None
    jack_x_mm: Position | None = None
    oil_grade: Annotated[str | None, BeforeValidator(_as_oil_grade)] = None
    lubricant_temperature_C: LubricantTemperature | None = None
    viscosity_Pa_s: Annotated[Number, Field(ge=1e-4, le=5)] | None = None
    groove_deg: Annotated[Number, Field(ge=0, le=150)] | None = None
    groove_angles_deg: Angles = Field(default=(90.0, 270.0), min_length=1, max_length=24)
    lining_thickness_mm: Annotated[Number, Field(ge=0, le=500)] | None = None
    lining_modulus_GPa: Modulus | None = None
    full_film_mm: Annotated[Number, Field(ge=1e-4, le=0.2)] | None = None
    whirl_stiffness_kN_mm: Stiffness | None = None
    whirl_horizontal_stiffness_kN_mm: Stiffness | None = None
    note: Note = ""
    bore: tuple[BoreSlope, ...] = Field(default=(), max_length=10)

    @property
    def bore_pieces(self) -> list[tuple[float, float, float]]:
        """Each stretch's distances from the aft end, and its slope with `slope_mrad` added."""
        length, start, pieces = self.length_mm or 0.0, 0.0, []
        for piece in self.bore:
            end = min(start + (piece.length_mm or length), length)
            pieces.append((start, end, self.slope_mrad + piece.slope_mrad))
            start = end
        if not pieces or length - start > SAME_PLACE_MM:
            pieces.append((start, length, self.slope_mrad))
        return pieces

    def bore_rise_mm(self, from_middle_mm: float) -> float:
        """What the slopes in `bore` add to the height of the bore's middle."""
        middle = (self.length_mm or 0.0) / 2
        return sum(
            (min(max(middle + from_middle_mm, start), end) - min(max(middle, start), end))
            * (slope - self.slope_mrad)
            / 1000
            for start, end, slope in (self.bore_pieces if self.bore else ())
        )

    @property
    def points_mm(self) -> list[float]:
        """The contact points, each in the middle of an equal strip."""
        count = self.contact_points
        if count == 1 or self.length_mm is None:
            return [self.x_mm]
        return [
            self.x_mm + self.length_mm * ((strip + 0.5) / count - 0.5) for strip in range(count)
        ]

    @model_validator(mode="before")
    @classmethod
    def _takes_its_length_from_its_bore(cls, data: Any) -> Any:
        """A bore of slopes makes a long bearing, whatever else is stated."""
        bore = data.get("bore") if isinstance(data, dict) else None
        if not bore or not isinstance(bore, list | tuple):
            return data
        lengths = [dict(at).get("length_mm") for at in bore if isinstance(at, dict | BoreSlope)]
        numbers = [length for length in lengths if isinstance(length, int | float)]
        data = dict(data)
        if data.get("length_mm") is None and len(numbers) == len(bore):
            data["length_mm"] = sum(numbers)
        if data.get("contact_points", 1) == 1 and data.get("length_mm"):
            data["contact_points"] = _POINTS_IN_A_BORE
        return data

    @model_validator(mode="after")
    def _has_room_for_its_bore(self) -> Self:
        if not self.bore:
            return self
        lengths = [piece.length_mm for piece in self.bore]
        if None in lengths[:-1] or self.length_mm is None:
            raise ValueError(
                "only the last slope of a bore may leave out its length_mm, and only if the "
                "bearing has one. Add it."
            )
        bored = sum(length or 2 * SAME_PLACE_MM for length in lengths)
        if bored > self.length_mm + SAME_PLACE_MM:
            raise ValueError(
                f"the bore's slopes need more than the bearing's length of {self.length_mm:g} mm. "
                "Correct one of the lengths."
            )
        return self

    @field_validator("groove_angles_deg")
    @classmethod
    def _grooves_lie_apart(cls, stated: Angles, info: ValidationInfo) -> Angles:
        angles, width = sorted(angle % 360 for angle in stated), info.data.get("groove_deg")
        pitch = min(second - first for first, second in pairwise([*angles, angles[0] + 360]))
        if width is None and len(angles) > 2:
            raise ValueError("more than two grooves need their width. Add groove_deg.")
        if pitch < (USUAL_GROOVE_DEG if width is None else width) + 1:
            raise ValueError("the grooves overlap. Correct groove_deg or groove_angles_deg.")
        return stated

    @model_validator(mode="after")
    def _has_room_for_its_points(self) -> Self:
        if self.contact_points > 1 and self.length_mm is None:
            raise ValueError("several contact_points need the bearing's length_mm. Add it.")
        return self


class Flange(Part):
    """A coupling that is open when gap and sag are measured."""

    name: Name
    x_mm: Position
    diameter_mm: Size
    note: Note = ""
