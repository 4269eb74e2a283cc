"""A straight Timoshenko beam in one plane, in any consistent units.

The beam is integrated, not meshed. Between two supports, deflection and rotation follow from
integrals of M/EI and V/κGA. A short piece adds a small number to a sum, where a finite element
would add a huge one to a matrix, so the result does not depend on how the beam is cut.

Forces and deflections are positive up, couples anticlockwise with x to the right, and a sagging
moment is positive. Shear is the sum of the forces to the left: V = dM/dx.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

# Six Gauss points on a cell of unit length: exact for a cylinder, and to round-off for a taper
# that is cut as `sections` cuts it.
_POINTS, _WEIGHTS = np.polynomial.legendre.leggauss(6)
_POINTS, _WEIGHTS = (_POINTS + 1) / 2, _WEIGHTS / 2
_MOMENTS = _WEIGHTS[:, None] * _POINTS[:, None] ** np.arange(3)
_TO_END = _WEIGHTS * (1 - _POINTS)
# These integrate a polynomial once and twice, from the cell's start to each Gauss point.
_POWERS = np.arange(1, 7)
_FIT = np.linalg.inv(np.vander(_POINTS, increasing=True))
_ONCE = (_POINTS[:, None] ** _POWERS / _POWERS @ _FIT).T
_TWICE = (_POINTS[:, None] ** (_POWERS + 1) / (_POWERS * (_POWERS + 1)) @ _FIT).T


class Properties(NamedTuple):
    """1/EI, 1/κGA (0 for Euler-Bernoulli) and weight per length, at some places."""

    bending: Array
    shear: Array
    weight: Array


@dataclass(frozen=True)
class Loading:
    """Point forces and couples at `x`, and whether the beam's own weight acts."""

    x: Array
    forces: Array
    couples: Array
    own_weight: bool


class BeamState(NamedTuple):
    """Values at each station. Shear and moment are those just left and just right of it."""

    deflection: Array
    rotation: Array
    shear_left: Array
    shear_right: Array
    moment_left: Array
    moment_right: Array


class Beam:
    """A beam cut into cells at `stations`, among which lie all steps, loads and supports.

    `properties` takes positions with a row for each cell.
    """

    def __init__(self, stations: Array, properties: Callable[[Array], Properties]) -> None:
        self.stations = stations
        self.lengths = length = stations[1:] - stations[:-1]
        bending, shear, weight = properties(stations[:-1, None] + length[:, None] * _POINTS)
        plain, first, second = bending.dot(_MOMENTS).T
        squared = length * length
        # A cell's rotation and deflection for a unit moment and a unit shear at its start.
        self._turn = length * plain, squared * first
        self._bend = (
            squared * (plain - first),
            length * (squared * (first - second) - shear.dot(_WEIGHTS)),
        )
        self.weights = length * weight.dot(_WEIGHTS)
        self._weight_moment = squared * weight.dot(_TO_END)
        curvature = bending * weight.dot(_TWICE)
        self._weight_turn = -squared * length * curvature.dot(_WEIGHTS)
        self._weight_bend = squared * (
            (shear * weight.dot(_ONCE)).dot(_WEIGHTS) - squared * curvature.dot(_TO_END)
        )

    def index(self, x: Array) -> NDArray[np.intp]:
        return self.stations.searchsorted(x)

    def shape(self, loading: Loading, supports: Array, unknowns: Array) -> BeamState:
        """The beam's state from the solved `unknowns` of `Supported`, for any number of cases."""
        count, at = len(supports), self.index(supports)
        forces, couples = self._gathered(loading)
        forces = forces + np.zeros((*unknowns.shape[:-1], 1))
        forces[..., at] += unknowns[..., :count]
        shear, moment = self._statics(forces, couples, loading.own_weight)
        turn, bend = self._strains(shear, moment, loading.own_weight)
        rotation = _running(turn)
        rotation += (unknowns[..., 2 * count] - rotation[..., at[0]])[..., None]
        deflection = _running(bend + rotation[..., :-1] * self.lengths)
        # Each span starts from its own support, so that round-off does not build up along the beam.
        span = supports[1:].searchsorted(self.stations, "right")
        deflection += (unknowns[..., count : 2 * count] - deflection[..., at])[..., span]
        return BeamState(deflection, rotation, shear - forces, shear, moment + couples, moment)

    def _gathered(self, loading: Loading) -> tuple[Array, Array]:
        at, size = self.index(loading.x), len(self.stations)
        return (
            np.bincount(at, loading.forces, size).astype(float),
            np.bincount(at, loading.couples, size).astype(float),
        )

    def _statics(self, forces: Array, couples: Array, own_weight: bool) -> tuple[Array, Array]:
        """Shear and moment just right of each station."""
        shear = np.add.accumulate(forces, -1)
        if own_weight:
            shear[..., 1:] -= np.add.accumulate(self.weights)
        gained = shear[..., :-1] * self.lengths - own_weight * self._weight_moment
        return shear, _running(gained) - np.add.accumulate(couples)

    def _strains(self, shear: Array, moment: Array, own_weight: bool) -> tuple[Array, Array]:
        """Each cell's rotation, and its deflection from the tangent at its start."""
        shear, moment = shear[..., :-1], moment[..., :-1]
        turn = moment * self._turn[0] + shear * self._turn[1]
        bend = moment * self._bend[0] + shear * self._bend[1]
        return (turn + self._weight_turn, bend + self._weight_bend) if own_weight else (turn, bend)


class Supported:
    """The equations of a beam on `supports` (two or more stations, in rising order).

    The unknowns are the forces, then the deflections, then the rotations at the supports. The
    rows are those of a `ContactSystem`: each support's lift, each span's deflection, each span's
    rotation, and equilibrium. `compliance` is the seats' descent for unit forces.
    """

    def __init__(self, beam: Beam, supports: Array, compliance: Array) -> None:
        self.beam, count = beam, len(supports)
        self._at = beam.index(supports)
        cell_ends = beam.stations[1 : self._at[-1] + 1]
        self._to_support = supports[supports.searchsorted(cell_ends)] - cell_ends
        self._length = float(beam.stations[-1] - beam.stations[0])
        # Every row is scaled to a deflection, for the sake of the pivoting.
        self._flexibility = float(beam._turn[0].sum()) * (self._length / count) ** 2 / count

        arm = beam.stations - supports[:, None]
        by_force = self._rows((arm >= 0).astype(float), np.maximum(arm, 0.0), own_weight=False)
        self.matrix = matrix = np.zeros((3 * count, 3 * count))
        matrix[:count, :count] = compliance
        matrix[count:, :count] = by_force.T
        support, span = np.arange(count), np.arange(count - 1)
        matrix[support, count + support] = 1.0
        deflection, rotation = count + span, 2 * count + span
        matrix[deflection, deflection], matrix[deflection, deflection + 1] = 1.0, -1.0
        matrix[deflection, rotation] = supports[1:] - supports[:-1]
        matrix[rotation - 1, rotation] = self._length / count
        matrix[rotation - 1, rotation + 1] = -self._length / count

    def rhs(self, loading: Loading, seats: Array) -> Array:
        """The right-hand side for seats at these heights, for any number of cases."""
        count = len(self._at)
        statics = self.beam._statics(*self.beam._gathered(loading), loading.own_weight)
        rhs = np.empty((*seats.shape[:-1], 3 * count))
        rhs[..., :count] = seats
        rhs[..., count:] = -self._rows(*statics, loading.own_weight)
        return rhs

    def _rows(self, shear: Array, moment: Array, own_weight: bool) -> Array:
        """What these shears and moments add to the rows of the spans and of equilibrium."""
        turn, bend = self.beam._strains(shear, moment, own_weight)
        starts, end = self._at[:-1], self._at[-1]
        turn = turn[..., :end]
        return np.concatenate(
            [
                np.add.reduceat(bend[..., :end] + turn * self._to_support, starts, axis=-1),
                np.add.reduceat(turn, starts, axis=-1) * (self._length / len(self._at)),
                shear[..., -1:] * self._flexibility,
                moment[..., -1:] * (self._flexibility / self._length),
            ],
            axis=-1,
        )


def merged(*places: ArrayLike) -> Array:
    """Stations in rising order, each once."""
    x = np.concatenate(places, dtype=float)
    x.sort()
    first = np.empty(len(x), dtype=bool)
    first[:1], first[1:] = True, x[1:] != x[:-1]
    return x[first]


def _running(steps: Array) -> Array:
    """The running sum along the last axis, from 0."""
    total = np.zeros((*steps.shape[:-1], steps.shape[-1] + 1))
    np.add.accumulate(steps, -1, out=total[..., 1:])
    return total


def bending_stiffness(
    length: ArrayLike, bending_rigidity: ArrayLike, shear_rigidity: ArrayLike = np.inf
) -> Array:
    """The exact stiffness of uniform members, (..., 4, 4), for frames that are no straight line.

    The freedoms are deflection and rotation at the start, then at the end.
    """
    span, bending, shear = np.broadcast_arrays(length, bending_rigidity, shear_rigidity)
    ratio = 12 * bending / (shear * span**2)
    force, arm = np.full(span.shape, 12.0), 6.0 * span
    near, far = (4 + ratio) * span**2, (2 - ratio) * span**2
    rows = [
        [force, arm, -force, arm],
        [arm, near, -arm, far],
        [-force, -arm, force, -arm],
        [arm, far, -arm, near],
    ]
    return np.moveaxis(np.array(rows) * (bending / ((1 + ratio) * span**3)), (0, 1), (-2, -1))
