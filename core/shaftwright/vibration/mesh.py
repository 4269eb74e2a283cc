"""A line's mesh. It follows the bearings and masses, and not the way the segments are cut."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.dynamics.elements import BeamCells, Dofs
from shaftwright.mechanics.line.data import LineData
from shaftwright.mechanics.line.sections import Sections

# A shorter element, as a share of the longest, would cost the stiffness matrix its digits.
_SHORTEST = 0.03
# Each cell has one section, so a taper needs many.
_CELLS = 800
_PLACES, _WEIGHTS = np.polynomial.legendre.leggauss(2)


class Mesh:
    """At least `elements`, with a node at or very near each of `places_mm`."""

    def __init__(self, line: LineData, places_mm: Iterable[float], elements: int) -> None:
        longest = (line.end_mm - line.start_mm) / elements
        fixed = [line.start_mm]
        for x in sorted(places_mm):
            if min(x - fixed[-1], line.end_mm - x) > _SHORTEST * longest:
                fixed.append(x)
        stretches = [
            np.linspace(aft, forward, int(np.ceil((forward - aft) / longest - 1e-6)), False)
            for aft, forward in pairwise([*fixed, line.end_mm])
        ]
        self.nodes_mm = np.concatenate([*stretches, [line.end_mm]])

        sections = Sections(line)
        even = np.linspace(line.start_mm, line.end_mm, _CELLS)
        self._edges_mm = edges = np.union1d(self.nodes_mm, np.append(sections.cuts, even))
        inside = edges[:-1, None] + np.diff(edges)[:, None] * (_PLACES + 1) / 2
        self._section = sections.at(inside.ravel())
        self._shear_factor = line.shear_factor if line.theory == "timoshenko" else None

    def nearest(self, x_mm: Iterable[float]) -> tuple[Dofs, Array]:
        """The node nearest to each place, and the distance from it in metres."""
        places, nodes = np.fromiter(x_mm, float), self.nodes_mm
        index = ((nodes[1:] + nodes[:-1]) / 2).searchsorted(places)
        return index, (places - nodes[index]) / 1000

    def beam_cells(self) -> BeamCells:
        section = self._section
        bending, shear, _ = section.properties(self._shear_factor)
        of_liner = np.pi / 64 * (section.journal_mm**4 - section.outer_mm**4)
        rotary = section.density_kg_m3 * section.second_moment_mm4
        rotary += section.liner_density_kg_m3 * of_liner
        in_si = 1e3 * bending, 1e-3 * shear, 1e3 * section.mass_kg_mm, 1e-12 * rotary
        return BeamCells(self._edges_mm / 1000, *map(_cell_means, in_si))

    def axial_rods(self) -> tuple[Array, Array]:
        """Each element's stiffness in N/m, and its mass in kg."""
        section, first = self._section, self._edges_mm.searchsorted(self.nodes_mm[:-1])
        of_liner = np.pi / 4 * (section.journal_mm**2 - section.outer_mm**2)
        rigidity = section.youngs_modulus_GPa * section.area_mm2
        rigidity += section.liner_modulus_GPa * of_liner
        mm_per_kN, mass = (
            np.add.reduceat(_cell_means(values) * np.diff(self._edges_mm), first)
            for values in (1 / rigidity, section.mass_kg_mm)
        )
        return 1e6 / mm_per_kN, mass


def _cell_means(values: Array) -> Array:
    return values.reshape(-1, len(_WEIGHTS)) @ _WEIGHTS / 2
