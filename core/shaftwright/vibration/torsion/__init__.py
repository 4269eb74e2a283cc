"""Torsional vibration: modes, synthesised stresses, barred speed ranges and least diameters."""

from shaftwright.vibration.torsion.analysis import torsional_vibration
from shaftwright.vibration.torsion.result import TorsionalVibration
from shaftwright.vibration.torsion.shafting import inertias, with_inertia

__all__ = ["TorsionalVibration", "inertias", "torsional_vibration", "with_inertia"]
