"""What a bearing's film does at one speed and load."""

from dataclasses import dataclass, field
from typing import Any, Literal

from shaftwright.mechanics.beam import Array

Matrix = tuple[tuple[float, float], tuple[float, float]]


@dataclass(frozen=True, eq=False)
class PressureMap:
    """Pressure and thickness are [angle, place]. Angles count from the bottom towards port."""

    angles_deg: Array
    from_aft_mm: Array
    pressure_MPa: Array
    thickness_mm: Array


@dataclass(frozen=True)
class BearingFilm:
    """Unless there is a full film, `message` says why not, and there are no figures."""

    state: Literal["full film", "broken down", "not calculated", "not converged"]
    message: str = ""
    min_film_mm: float | None = None
    min_film_from_aft_mm: float | None = None
    min_film_angle_deg: float | None = None
    peak_pressure_MPa: float | None = None
    eccentricity: float | None = None
    """At mid-length, over the radial clearance."""
    attitude_deg: float | None = None
    """At mid-length, from the load to the journal's offset, in the sense of rotation."""
    force_kN: tuple[float, float] | None = None
    """The pressure's integral on the shaft: up and to port."""
    couple_kNm: tuple[float, float] | None = None
    """About the bearing's middle, vertical and horizontal, with the signs of a load's couples."""
    moment_kNm: float | None = None
    """The size of both couples together."""
    support_from_aft_mm: float | None = None
    """Where along the bearing the film's force acts."""
    viscosity_Pa_s: float | None = None
    stiffness_kN_mm: Matrix | None = None
    """[force, movement], each up and then to port. Of film and lining, without the housing."""
    damping_kN_s_mm: Matrix | None = None
    tilt_stiffness_kNm_mrad: tuple[float, float] | None = None
    """Vertical and horizontal, about the place where the force acts. Only in a line."""
    map: PressureMap | None = field(default=None, repr=False, compare=False)

    def sentence(self, bearing: str) -> str:
        if self.min_film_mm is None:
            carried = "" if self.state == "not calculated" else " Contact carries the shaft."
            return f"The film in '{bearing}' is {self.state}: {self.message}.{carried}"
        return (
            f"The least film in '{bearing}' is {1000 * self.min_film_mm:.0f} µm, at "
            f"{self.min_film_from_aft_mm:.0f} mm from its aft end. The peak pressure is "
            f"{self.peak_pressure_MPa:.2f} MPa."
        )

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "map"}
