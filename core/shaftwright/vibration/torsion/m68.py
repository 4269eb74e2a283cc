"""IACS UR M68: least diameters, permissible torsional stresses and the barred speed range."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.line.torsion import Feature

LEAST_TENSILE_MPA = 400.0
"""The weakest steel that the rule allows. It stands in for a strength that is not given."""
NO_BARRING_FROM = 0.8
"""In normal firing, no range may be barred from this share of the rated speed up."""

_LR = "Confirmed: LR Naval Ships Vol 2 Pt 5 Ch 1"
_CITED = "Unconfirmed: IACS UR M68"
_USUAL = "Unconfirmed: a usual figure"
STRESS_SOURCE = _CITED


class FeatureFactors(NamedTuple):
    k: float
    c_k: float
    c_k_source: str
    of_propeller_shaft: bool = False


FEATURES: dict[Feature, FeatureFactors] = {
    "plain": FeatureFactors(1.0, 1.0, f"{_LR} Table 1.3.1, 2023"),
    "tapered keyway": FeatureFactors(1.1, 0.6, f"{_LR} Table 1.3.1, 2023"),
    "cylindrical keyway": FeatureFactors(1.1, 0.45, _USUAL),
    "radial hole": FeatureFactors(1.1, 0.5, _USUAL),
    "slot": FeatureFactors(1.2, 0.3, _USUAL),
    "thrust collar": FeatureFactors(1.1, 0.85, _USUAL),
    "propeller end": FeatureFactors(1.22, 0.55, _CITED, True),
    "keyed propeller end": FeatureFactors(1.26, 0.55, _USUAL, True),
    "stern tube": FeatureFactors(1.15, 0.8, _USUAL, True),
}

SOURCES = {
    "Stress compared: nominal, half range, all orders synthesised": f"{_LR} 3.1.2 and 3.1.3, 2023",
    "Size factor cD = 0.35 + 0.93 d^-0.2": f"{_LR} 3.1.1, 2023",
    "Continuous limit (σB + 160) / 18 · cK · cD · (3 - 2 λ²), with 1.38 from λ = 0.9": _CITED,
    "Transient limit 1.7 τC / √cK": _CITED,
    "Barred range from 16 nc / (18 - λc) to (18 - λc) nc / 16": _CITED,
    "No barred range from 80 % of the rated speed up, in normal firing": _USUAL,
    "Least diameter, with its factors F and k": _USUAL,
    "Strength counted: up to 800 MPa, and 600 MPa in a propeller shaft": _USUAL,
}


@dataclass(frozen=True)
class RuleShaft:
    """The thinnest section of a stretch of shaft. Over 600 MPa, the steel is taken as alloyed."""

    name: str
    outer_mm: float
    inner_mm: float
    feature: Feature
    tensile_MPa: float | None

    @property
    def factors(self) -> FeatureFactors:
        return FEATURES[self.feature]

    @property
    def strength_MPa(self) -> float:
        most = 600.0 if self.factors.of_propeller_shaft else 800.0
        return min(self.tensile_MPa or LEAST_TENSILE_MPA, most)

    def continuous_MPa(self, speed_ratio: Array) -> Array:
        size = 0.35 + 0.93 * self.outer_mm**-0.2
        by_speed = np.where(speed_ratio < 0.9, 3 - 2 * speed_ratio**2, 1.38)
        return (self.strength_MPa + 160) / 18 * self.factors.c_k * size * by_speed

    def transient_MPa(self, speed_ratio: Array) -> Array:
        """NaN at the speeds that may not be barred."""
        limit = 1.7 * self.continuous_MPa(speed_ratio) / math.sqrt(self.factors.c_k)
        return np.where(speed_ratio <= NO_BARRING_FROM + 1e-9, limit, np.nan)

    def least_diameter_mm(self, power_kW: float, rpm: float, smooth_drive: bool) -> float:
        drive = 95 if smooth_drive and not self.factors.of_propeller_shaft else 100
        bore = self.inner_mm / self.outer_mm
        wall = 1 - bore**4 if bore > 0.4 else 1.0
        duty = power_kW / rpm * 560 / (self.strength_MPa + 160) / wall
        return drive * self.factors.k * math.cbrt(duty)


def barred_range(critical_rpm: float, rated_rpm: float) -> tuple[float, float]:
    width = (18 - critical_rpm / rated_rpm) / 16
    return critical_rpm / width, critical_rpm * width
