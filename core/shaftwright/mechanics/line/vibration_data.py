"""What a line's file holds for its whirling and axial vibration."""

from typing import Annotated, Any

from pydantic import Field

from shaftwright.mechanics.parts import Load, Mass, Note, Number, Part, Position

Share = Annotated[Number, Field(ge=0, le=300)]

OF_A_LOAD = {"polar_inertia_kg_m2", "diametral_inertia_kg_m2", "blades"}
OF_A_BEARING = {"whirl_stiffness_kN_mm", "whirl_horizontal_stiffness_kN_mm"}
VIBRATION_KEYS: dict[str, Any] = {
    "torsion": True,
    "thrust_bearing": True,
    "vibration": True,
    "loads": {"__all__": OF_A_LOAD},
    "bearings": {"__all__": OF_A_BEARING},
}
"""What no alignment depends on, as `model_dump` takes it for `exclude`."""


class ThrustBearing(Part):
    """The stiffness is that of collar, film, housing and seat together. `mass_kg` moves with it."""

    x_mm: Position
    stiffness_kN_mm: Number = Field(ge=1e-3, le=1e12)
    mass_kg: Mass = 0.0
    note: Note = ""


class VibrationSettings(Part):
    """Entrained water is a share of the propeller's own figure in air. The defaults are usual ones.

    `thrust_kN` is the mean at the rated speed, and its variation is the amplitude at blade rate.
    """

    water_lateral_percent: Share = 10.0
    water_axial_percent: Share = 50.0
    water_polar_percent: Share = 25.0
    water_diametral_percent: Share = 60.0
    margin_percent: Number = Field(default=20.0, ge=1, le=50)
    thrust_kN: Annotated[Number, Field(gt=0, le=1e5)] | None = None
    thrust_variation_percent: Annotated[Number, Field(gt=0, le=100)] | None = None
    axial_damping_percent: Number = Field(default=3.0, ge=0, le=50)
    note: Note = ""

    def with_water(self, load: Load, figure: float | None, motion: str) -> float:
        """A load's mass or inertia in `motion`: lateral, axial, polar or diametral."""
        percent = getattr(self, f"water_{motion}_percent") if load.blades else 0.0
        return (figure or 0.0) * (1 + percent / 100)
