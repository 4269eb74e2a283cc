"""What a bearing's film is calculated from: its stated figures, and usual ones for the rest."""

from dataclasses import dataclass
from typing import Any, Self

from shaftwright.mechanics.film.journal import FULL_FILM_MM, JournalBearing
from shaftwright.mechanics.line.data import LineData
from shaftwright.mechanics.lubricants import oil_viscosity_Pa_s, water_viscosity_Pa_s
from shaftwright.mechanics.parts import USUAL_GROOVE_DEG, Bearing

# The usual stern tube oil, somewhat warmer than it runs; and tropical water.
_OIL_GRADE, _TEMPERATURES_C = "VG 100", {"oil": 45.0, "water": 32.0}
# Each lining's modulus in GPa when it is bonded and pressed, and its thickness over the diameter.
# Makers' figures for synthetics differ several times over.
_LININGS = {"white metal": (50.0, 0.006), "synthetic": (2.0, 0.05), "rubber": (0.1, 0.04)}


@dataclass(frozen=True)
class Lubrication:
    """`bearing` has every key of its film filled in. `assumed` lists those that were not stated."""

    bearing: Bearing
    diameter_mm: float
    assumed: tuple[str, ...]

    @classmethod
    def of(cls, line: LineData, bearing: Bearing, diameter_mm: float) -> Self:
        lubricant = line.lubricant(bearing)
        lining = bearing.lining or ("white metal" if lubricant == "oil" else "synthetic")
        modulus, thickness = _LININGS[lining]
        usual: dict[str, Any] = {
            # A gear's bearings are loaded in any direction, so their grooves lie clear of the load.
            "groove_deg": 0.0 if line.role(bearing) == "gear" else USUAL_GROOVE_DEG,
            "lining": lining,
            "lining_modulus_GPa": modulus,
            "lining_thickness_mm": round(thickness * diameter_mm, 1),
        }
        if bearing.viscosity_Pa_s is None:
            grade = {"oil_grade": _OIL_GRADE} if lubricant == "oil" else {}
            usual = grade | {"lubricant_temperature_C": _TEMPERATURES_C[lubricant]} | usual
        assumed = {key: value for key, value in usual.items() if getattr(bearing, key) is None}
        filled = bearing.model_copy(update=assumed | {"lubricant": lubricant})
        return cls(filled, diameter_mm, tuple(assumed))

    @property
    def viscosity_Pa_s(self) -> float:
        bearing, temperature = self.bearing, self.bearing.lubricant_temperature_C or 0.0
        if bearing.viscosity_Pa_s:
            return bearing.viscosity_Pa_s
        if bearing.lubricant == "water":
            return water_viscosity_Pa_s(temperature)
        return oil_viscosity_Pa_s(bearing.oil_grade or _OIL_GRADE, temperature)

    def journal(self) -> JournalBearing:
        bearing, length = self.bearing, self.bearing.length_mm or 0.0
        return JournalBearing(
            self.diameter_mm,
            length,
            bearing.clearance_mm or 0.0,
            self.viscosity_Pa_s,
            bearing.groove_deg or 0.0,
            bearing.groove_angles_deg,
            (bearing.lining_thickness_mm or 0.0) / (1000 * (bearing.lining_modulus_GPa or 1.0)),
            bearing.full_film_mm or FULL_FILM_MM,
            tuple(start - length / 2 for start, _, _ in bearing.bore_pieces[1:]),
            bearing.bore_rise_mm,
        )
