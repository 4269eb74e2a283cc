"""The round sections of a shaft line along its length, in kN and mm."""

import math
from dataclasses import dataclass
from typing import Generic, TypeVar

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


@dataclass(slots=True)
class ShaftSection(Generic[Value]):
    """A round section and its materials, at one place or at many."""

    outer_mm: Value
    inner_mm: Value
    youngs_modulus_GPa: Value
    shear_modulus_GPa: Value
    density_kg_m3: Value
    fluid_density_kg_m3: Value
    liner_mm: Value
    liner_density_kg_m3: Value
    liner_modulus_GPa: Value

    @property
    def area_mm2(self) -> Value:
        return np.pi / 4 * (self.outer_mm**2 - self.inner_mm**2)

    @property
    def second_moment_mm4(self) -> Value:
        """About a diameter. The polar moment is twice this."""
        return np.pi / 64 * (self.outer_mm**4 - self.inner_mm**4)

    @property
    def journal_mm(self) -> Value:
        """The diameter over the liner."""
        return self.outer_mm + 2 * self.liner_mm

    @property
    def mass_kg_mm(self) -> Value:
        liner_area = np.pi * self.liner_mm * (self.outer_mm + self.liner_mm)
        return 1e-9 * (self.density_kg_m3 * self.area_mm2 + self.liner_density_kg_m3 * liner_area)

    def properties(self, shear_factor: str | float | None) -> tuple[Value, Value, Value]:
        """1/EI, 1/κGA (0 without a shear factor) and the weight per length."""
        youngs, shear, journal = self.youngs_modulus_GPa, self.shear_modulus_GPa, self.journal_mm
        of_liner = self.liner_modulus_GPa * np.pi / 64 * (journal**4 - self.outer_mm**4)
        bending = 1 / (youngs * self.second_moment_mm4 + of_liner)
        # A bore is sealed, so the whole outer diameter displaces the fluid.
        displaced = 1e-9 * self.fluid_density_kg_m3 * np.pi / 4 * journal**2
        weight = (self.mass_kg_mm - displaced) * KN_PER_KG
        if shear_factor is None:
            return bending, 0 * bending, weight
        factor = (
            SHEAR_FACTORS[shear_factor](youngs / (2 * shear) - 1, self.inner_mm / self.outer_mm)
            if isinstance(shear_factor, str)
            else shear_factor
        )
        return bending, 1 / (factor * shear * self.area_mm2), weight


class Sections:
    """The section at any place on a line."""

    def __init__(self, line: LineData) -> None:
        self._shear_factor = factor = line.shear_factor if line.theory == "timoshenko" else None
        self.edges = np.array(line.edges_mm)
        fluid, afloat = line.surroundings.density_of, line.afloat
        rows = [
            (
                *at.diameters_mm,
                *line.material.of(at),
                fluid(at.medium, afloat),
                at.liner_thickness_mm,
                at.liner_density_kg_m3,
                at.liner_modulus_GPa or 0.0,
            )
            for at in line.segments
        ]
        table = np.array(rows)
        self._aft, self._forward, self._materials = table[:, 0:2], table[:, 2:4], table[:, 4:]
        self._tapered = [at for at, row in enumerate(rows) if row[0:2] != row[2:4]]
        self.cuts = np.concatenate([self.edges, *map(self._taper_cuts, self._tapered)])
        # For a line's few segments, plain floats are quicker than arrays.
        cylinders = [ShaftSection(*row[2:]).properties(factor) for row in rows if not self._tapered]
        self._cylinders = np.array(cylinders).T[..., None]

    def at(self, x_mm: Array, side: str = "forward") -> ShaftSection[Array]:
        """The section on that side of each place."""
        materials = self._materials[self.segment_at(x_mm, side)].T
        return ShaftSection(*self.diameters(x_mm, side), *materials)

    def segment_at(self, x_mm: Array, side: str = "forward") -> NDArray[np.intp]:
        """The index of the segment on that side of each place."""
        return self.edges[1:-1].searchsorted(x_mm, "right" if side == "forward" else "left")

    def diameters(self, x_mm: Array, side: str = "forward") -> tuple[Array, Array]:
        """The outer and inner diameters at each place."""
        outer, inner = self._diameters(x_mm[:, None], self.segment_at(x_mm, side))
        return outer[:, 0], inner[:, 0]

    def section_modulus_mm3(self, x_mm: Array, side: str = "forward") -> Array:
        section = self.at(x_mm, side)
        return 2 * section.second_moment_mm4 / section.outer_mm

    def youngs_modulus_GPa(self, x_mm: Array, side: str = "forward") -> Array:
        return self._materials[self.segment_at(x_mm, side), 0]

    def __call__(self, x_mm: Array) -> Properties:
        """The properties at places that lie within one segment a row."""
        segment = self.segment_at(x_mm[:, x_mm.shape[1] // 2])
        if self._tapered:
            figures = *self._diameters(x_mm, segment), *self._materials[segment].T[..., None]
            return Properties(*ShaftSection(*figures).properties(self._shear_factor))
        return Properties(*self._cylinders.take(segment, 1).repeat(x_mm.shape[1], axis=2))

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
