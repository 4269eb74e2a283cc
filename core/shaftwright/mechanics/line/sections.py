"""The round sections of a shaft line along its length, in kN and mm."""

import math
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from shaftwright.mechanics.beam import Array, Properties
from shaftwright.mechanics.line.data import LineData
from shaftwright.mechanics.parts import KN_PER_KG

Value = TypeVar("Value", Array, float)

# A taper is cut until its wall changes by at most this ratio in a cell.
_TAPER_RATIO = 1.1


def cowper(poisson: Value, bore_ratio: Value | float = 0.0) -> Value:
    """Cowper's shear factor (1966) for a solid or hollow circle."""
    hollow = (bore_ratio / (1 + bore_ratio**2)) ** 2
    return 6 * (1 + poisson) / (7 + 6 * poisson + (20 + 12 * poisson) * hollow)


def hutchinson(poisson: Value, bore_ratio: Value | float = 0.0) -> Value:
    """Hutchinson's shear factor (2001) for a solid or hollow circle."""
    hollow = (bore_ratio / (1 + bore_ratio**2)) ** 2
    solid = 7 + 12 * poisson + 4 * poisson**2
    return 6 * (1 + poisson) ** 2 / (solid + (20 + 24 * poisson + 8 * poisson**2) * hollow)


SHEAR_FACTORS = {"cowper": cowper, "hutchinson": hutchinson}


class Sections:
    """Diameters, rigidities and weight at any place on a line."""

    def __init__(self, line: LineData) -> None:
        self._shear_factor = line.shear_factor if line.theory == "timoshenko" else None
        self.edges = np.array(line.edges_mm)
        fluid, afloat = line.surroundings.density_of, line.afloat
        rows = [
            (*at.diameters_mm, *line.material.of(at), fluid(at.medium, afloat))
            for at in line.segments
        ]
        table = np.array(rows)
        self._aft, self._forward, self._materials = table[:, 0:2], table[:, 2:4], table[:, 4:]
        self._tapered = [at for at, row in enumerate(rows) if row[0:2] != row[2:4]]
        self.cuts = np.concatenate([self.edges, *map(self._taper_cuts, self._tapered)])
        # For a line's few segments, plain floats are quicker than arrays.
        self._cylinders = np.array([self._properties(*row[2:]) for row in rows]).T[..., None]

    def segment_at(self, x_mm: Array, side: str = "forward") -> NDArray[np.intp]:
        """The index of the segment on that side of each place."""
        return self.edges[1:-1].searchsorted(x_mm, "right" if side == "forward" else "left")

    def diameters(self, x_mm: Array, side: str = "forward") -> tuple[Array, Array]:
        """The outer and inner diameters at each place."""
        outer, inner = self._diameters(x_mm[:, None], self.segment_at(x_mm, side))
        return outer[:, 0], inner[:, 0]

    def section_modulus_mm3(self, x_mm: Array, side: str = "forward") -> Array:
        outer, inner = self.diameters(x_mm, side)
        return np.pi / 32 * (outer**4 - inner**4) / outer

    def youngs_modulus_GPa(self, x_mm: Array, side: str = "forward") -> Array:
        return self._materials[self.segment_at(x_mm, side), 0]

    def __call__(self, x_mm: Array) -> Properties:
        """The properties at places that lie within one segment a row."""
        segment = self.segment_at(x_mm[:, x_mm.shape[1] // 2])
        if self._tapered:
            figures = *self._diameters(x_mm, segment), *self._materials[segment].T[..., None]
            return Properties(*self._properties(*figures))
        return Properties(*self._cylinders.take(segment, 1).repeat(x_mm.shape[1], axis=2))

    def _properties(
        self,
        outer: Value,
        inner: Value,
        youngs: Value,
        rigidity: Value,
        density: Value,
        fluid: Value,
    ) -> tuple[Value, Value, Value]:
        outer_squared, inner_squared = outer * outer, inner * inner
        area = np.pi / 4 * (outer_squared - inner_squared)
        bending = 16 / (youngs * area * (outer_squared + inner_squared))
        # A bore is sealed, so the whole outer diameter displaces the fluid.
        weight = (density * area - fluid * (np.pi / 4) * outer_squared) * (1e-9 * KN_PER_KG)
        if self._shear_factor is None:
            return bending, 0 * bending, weight
        factor = (
            SHEAR_FACTORS[self._shear_factor](youngs / (2 * rigidity) - 1, inner / outer)
            if isinstance(self._shear_factor, str)
            else self._shear_factor
        )
        return bending, 1 / (factor * rigidity * area), weight

    def _diameters(self, x_mm: Array, segment: NDArray[np.intp]) -> Array:
        aft = self._aft.take(segment, 0).T[..., None]
        if not self._tapered:
            return aft
        start, end = self.edges[segment, None], self.edges[segment + 1, None]
        forward = self._forward[segment].T[..., None]
        return aft + (forward - aft) * ((x_mm - start) / (end - start))

    def _taper_cuts(self, segment: int) -> Array:
        """Cuts that keep the diameter and the wall nearly even in each cell."""
        (outer, inner), (outer_end, inner_end) = self._aft[segment], self._forward[segment]
        start, end = self.edges[segment : segment + 2]
        shares = [np.array([0.5])]
        for aft, forward in ((outer, outer_end), (outer - inner, outer_end - inner_end)):
            cells = math.ceil(abs(math.log(forward / aft, _TAPER_RATIO)))
            if cells > 1:
                shares.append((np.geomspace(aft, forward, cells + 1)[1:-1] - aft) / (forward - aft))
        return start + (end - start) * np.concatenate(shares)
