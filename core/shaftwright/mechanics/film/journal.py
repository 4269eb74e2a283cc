"""A journal bearing as its film sees it, and the mesh on which the film is solved.

Angles count from the bottom towards port, so a shaft that turns clockwise from aft turns towards
larger angles. A vector is (up, port).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from shaftwright.mechanics.beam import Array

# About three times the combined roughness of a journal and a lining. Below it their peaks touch.
FULL_FILM_MM = 0.01

# Cells are this wide away from the load, and three times finer under it.
_CELL_RAD, _FINER, _LOADED_ARC_RAD = math.radians(7.5), 3.0, math.radians(45)
# How far the strips crowd towards the ends, where the pressure falls: 1 is Chebyshev spacing.
_CROWDING = 0.8


@dataclass(frozen=True)
class JournalBearing:
    diameter_mm: float
    length_mm: float
    clearance_mm: float
    """Diametral."""
    viscosity_Pa_s: float
    groove_deg: float = 0.0
    """Without grooves, the lubricant enters along the line where the film is thickest."""
    groove_angles_deg: tuple[float, ...] = (90.0, 270.0)
    lining_mm_MPa: float = 0.0
    """How far the lining yields where it is pressed: its thickness over its modulus."""
    full_film_mm: float = FULL_FILM_MM
    knuckles_mm: tuple[float, ...] = ()
    """Where the bore's slope changes, from the middle."""
    bore_rise_mm: Callable[[float], float] = lambda from_middle_mm: 0.0

    def strips(self, fineness: float) -> tuple[Array, Array]:
        """The middle of each strip, from the bearing's middle, and its width."""
        count = round(fineness * min(7 + 5 * self.length_mm / self.diameter_mm, 24))
        places = np.sin(np.linspace(-1, 1, 2 * count + 1) * _CROWDING * np.pi / 2)
        places *= self.length_mm / 2 / places[-1]
        return places[1::2], np.diff(places[::2])

    def pads(self, loaded_rad: float, fineness: float) -> list[Array]:
        """The nodes' angles on each pad between two grooves. They crowd around `loaded_rad`."""
        arcs = [(-np.pi, np.pi)]
        if self.groove_deg:
            middles = np.radians(sorted(angle % 360 for angle in self.groove_angles_deg))
            half = math.radians(self.groove_deg) / 2
            arcs = [(a + half, b - half) for a, b in pairwise([*middles, middles[0] + 2 * np.pi])]
        pads = []
        for start, end in arcs:
            steps = np.linspace(start, end, 201)
            away = ((steps[1:] + steps[:-1]) / 2 - loaded_rad + np.pi) % (2 * np.pi) - np.pi
            density = 1 + (_FINER - 1) * np.exp(-((away / _LOADED_ARC_RAD) ** 2))
            cells = np.append(0, np.cumsum(density * np.diff(steps) / _CELL_RAD))
            count = round(fineness * max(cells[-1], 8))
            pads.append(np.interp(np.linspace(0, cells[-1], count + 1), cells, steps))
        return pads


def direction(angle_rad: Array | float) -> Array:
    """The unit vector from the axis towards each angle, on the first axis."""
    return np.array([-np.cos(angle_rad), np.sin(angle_rad)])


def angle_of(vector: Array) -> float:
    return math.atan2(vector[1], -vector[0])
