"""A spinning shaft on its supports: whirling modes and critical speeds.

With the modes at rest as coordinates, a vertical and b horizontal, the equations are
a'' + Ω P b' + A² a = 0 and b'' - Ω Pᵀ a' + B² b = 0. A and B hold the frequencies at rest, and P is
the gyroscopic coupling. A mode is a cos ωt with b sin ωt.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shaftwright.errors import InputError
from shaftwright.files.text import quoted
from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.dynamics.elements import System, assemble, beams, spinning_discs, springs
from shaftwright.mechanics.dynamics.solvers import modes
from shaftwright.mechanics.line.data import LineData
from shaftwright.mechanics.line.sections import Sections
from shaftwright.mechanics.parts import Load
from shaftwright.vibration.mesh import Mesh
from shaftwright.vibration.supports import WhirlSupport

RAD_S_PER_RPM = np.pi / 30
# With these, the lowest twelve frequencies are within 0.1 % of those of a mesh four times finer.
_ELEMENTS, _ELEMENTS_A_BEARING, _MODES_BEYOND_BEARINGS = 64, 8, 16
_RIGID_N_M = 1e16
# Two modes of one frequency may be mixed at will. This much coupling parts them into circles.
_PARTING = 1e-7


@dataclass(frozen=True)
class Orbits:
    """Modes in rising order, as [..., mode]. The coordinates are [..., mode at rest, mode]."""

    Hz: Array
    forward: NDArray[np.bool_]
    vertical: Array
    horizontal: Array


class Rotor:
    def __init__(self, line: LineData, supports: Sequence[WhirlSupport], fineness: int = 1) -> None:
        points = [
            (x, *at.stiffness_kN_mm, *at.tilt_kNm_mrad) for at in supports for x in at.points_mm
        ]
        if len(points) < 2 and not (points and min(points[0][3:]) > 0):
            raise InputError(
                f"{line.name}: the shaft rests on one point, so it has no whirling modes. Align it "
                "so that two bearings carry it."
            )
        x_mm, *stiffness = np.array(points).T
        loads = [load for load in line.loads if load.mass_kg or load.polar_inertia_kg_m2]
        elements = fineness * max(_ELEMENTS, _ELEMENTS_A_BEARING * len(supports))
        mesh = Mesh(line, [*x_mm, *(load.x_mm for load in loads)], elements)
        self.nodes_mm, size = mesh.nodes_mm, 2 * len(mesh.nodes_mm)
        dofs = np.arange(2 * size).reshape(2, -1, 2).swapaxes(0, 1)

        at_loads, load_arms = mesh.nearest(load.x_mm for load in loads)
        inertias = np.array([_inertias(line, load) for load in loads]).reshape(-1, 3).T
        at_points, arms = mesh.nearest(x_mm)
        levers = np.column_stack([np.ones_like(arms), arms])
        shift, tilt = np.minimum(1e6 * np.reshape(stiffness, (2, 2, -1)), _RIGID_N_M)
        system = assemble(
            2 * size,
            beams(dofs, mesh.nodes_mm / 1000, mesh.beam_cells()),
            spinning_discs(dofs[at_loads], load_arms, *inertias),
            *(springs(dofs[at_points, plane], shift[plane], lever=levers) for plane in (0, 1)),
            *(springs(dofs[at_points, plane, 1], tilt[plane]) for plane in (0, 1)),
        )

        up, across = slice(size), slice(size, None)
        count = fineness * (len(supports) + _MODES_BEYOND_BEARINGS)
        self._a = self._b = modes(System(*(matrix[up, up] for matrix in system)), count)
        if not (np.array_equal(*shift) and np.array_equal(*tilt)):
            self._b = modes(System(*(matrix[across, across] for matrix in system)), count)
        if not len(self._a.rad_s):
            raise InputError(f"{line.name}: nothing on the line has a mass. Give it its density.")
        self._coupling = self._a.shapes.T @ (system.gyroscopic[up, across] @ self._b.shapes)
        self._overlap = self._a.shapes.T @ (system.mass[up, up] @ self._b.shapes)

    def spinning(self, rpm: ArrayLike, count: int) -> Orbits:
        """The lowest modes at each speed: the singular values of [[A, 0], [Ω Pᵀ, -B]]."""
        a, b, n = self._a.rad_s, self._b.rad_s, len(self._a.rad_s)
        coupled, parting = np.zeros((2, n + len(b), n + len(b)))
        coupled[n:, :n], parting[n:, :n] = self._coupling.T, _PARTING * a[0] * self._overlap.T
        spin = RAD_S_PER_RPM * np.asarray(rpm, float)[..., None, None]
        matrix = np.diag(np.append(a, -b)) + spin * coupled
        left, _, right = np.linalg.svd(matrix + parting)
        left, right = left[..., : -count - 1 : -1], right.swapaxes(-1, -2)[..., : -count - 1 : -1]
        rad_s = (left * (matrix @ right)).sum(axis=-2)
        vertical, horizontal = left[..., :n, :] / a[:, None], -right[..., n:, :] / b[:, None]
        return self._orbits(np.maximum.accumulate(rad_s, axis=-1), vertical, horizontal)

    def critical(self, order: int) -> Orbits:
        """The modes whose frequency is `order` times the speed, from one eigenproblem in 1/ω²."""
        at_rest, n = np.append(self._a.rad_s, self._b.rad_s), len(self._a.rad_s)
        inertia = np.eye(len(at_rest))
        inertia[n:, :n] = -(self._coupling / order + _PARTING * self._overlap).T
        inverse, shapes = np.linalg.eigh(inertia / np.outer(at_rest, at_rest), "L")
        # A forward mode that stiffens faster than the order rises never meets it.
        met = np.flatnonzero(inverse > 0)[::-1]
        shapes = shapes[:, met] / at_rest[:, None]
        return self._orbits(inverse[met] ** -0.5, shapes[:n], shapes[n:])

    def shapes(self, orbits: Orbits) -> Array:
        """The orbits' half axes at one speed, as [mode, plane, node]. The largest is 1."""
        both = self._a.shapes[::2] @ orbits.vertical, self._b.shapes[::2] @ orbits.horizontal
        shapes = np.transpose(both, (2, 0, 1))
        flat = shapes.reshape(len(shapes), -1)
        largest = flat[np.arange(len(flat)), np.abs(flat).argmax(axis=1)]
        return shapes / np.where(largest, largest, 1.0)[:, None, None]

    def _orbits(self, rad_s: Array, vertical: Array, horizontal: Array) -> Orbits:
        # Parts of a shaft may whirl in opposite senses, so the angular momentum decides.
        momentum = (vertical * (self._overlap @ horizontal)).sum(axis=-2)
        return Orbits(rad_s / (2 * np.pi), momentum > 0, vertical, horizontal)


def check_inertias(line: LineData) -> None:
    """Refuse a propeller without its inertias, and figures that no body can have."""
    propeller = line.propeller
    for load in line.loads:
        polar, diametral = load.polar_inertia_kg_m2, load.diametral_inertia_kg_m2
        place = f"{line.name}: load {quoted(load.name or f'at x = {load.x_mm:g} mm')}"
        is_propeller = load.blades or (load is propeller and load.density_kg_m3)
        if (is_propeller and None in (polar, diametral)) or (diametral and polar is None):
            keys = "polar_inertia_kg_m2", "diametral_inertia_kg_m2"
            missing = " and ".join(key for key in keys if getattr(load, key) is None)
            raise InputError(f"{place} needs its {missing} for whirling. Add the figures in air.")
        if polar and diametral is not None and polar > 2.2 * diametral:
            raise InputError(
                f"{place} has a polar inertia above twice its diametral one, which no body has. "
                "Give both in kg m², and divide a GD² by 4."
            )
        if is_propeller and polar and diametral and load.mass_kg:
            shaft_m = Sections(line).diameters(np.array([load.x_mm]))[0][0] / 2000
            for radius_m in np.sqrt(np.array([polar, diametral]) / load.mass_kg):
                if not shaft_m / 4 < radius_m < 10:
                    raise InputError(
                        f"{place} would have a radius of gyration of {radius_m:.3g} m. Check the "
                        "units: the mass is in kg, and the inertias are in kg m²."
                    )


def _inertias(line: LineData, load: Load) -> tuple[float, float, float]:
    """Mass, diametral and polar inertia with entrained water. A wheel is a thin disc by default."""
    polar, wet = load.polar_inertia_kg_m2, line.vibration.with_water
    diametral = load.diametral_inertia_kg_m2 or (polar or 0.0) / 2
    return (
        wet(load, load.mass_kg, "lateral"),
        wet(load, diametral, "diametral"),
        wet(load, polar, "polar"),
    )
