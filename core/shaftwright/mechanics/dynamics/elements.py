"""The elements of M q'' + (C + Ω G) q' + K q = f, each kind as one batch, in SI units.

A rod, a disc and a spring serve translation and rotation alike: "mass" may be an inertia.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from shaftwright.mechanics.beam import Array

Dofs = NDArray[np.intp]

_STRETCH = np.array([[1.0, -1.0], [-1.0, 1.0]])
# The mean of the lumped and the consistent mass, whose errors in frequency cancel.
_ROD_MASS = np.array([[5.0, 1.0], [1.0, 5.0]]) / 12
# Four points integrate the square of a cubic exactly.
_GAUSS_PLACES, _GAUSS_WEIGHTS = np.polynomial.legendre.leggauss(4)


@dataclass(frozen=True)
class Elements:
    """`dofs` is [element, local], and each matrix [element, local, local]."""

    dofs: Dofs
    mass: Array | None = None
    stiffness: Array | None = None
    damping: Array | None = None
    gyroscopic: Array | None = None


class System(NamedTuple):
    """Assembled matrices. A stiffness k (1 + iη) has the loss factor η."""

    mass: sparse.csr_array
    stiffness: sparse.csr_array
    damping: sparse.csr_array
    gyroscopic: sparse.csr_array


def assemble(size: int, *batches: Elements) -> System:
    def matrix(name: str) -> sparse.csr_array:
        entries = [(np.zeros(0), np.zeros(0, int), np.zeros(0, int))]
        for batch in batches:
            if (local := getattr(batch, name)) is not None:
                spread = np.broadcast_arrays(local, batch.dofs[:, :, None], batch.dofs[:, None, :])
                entries.append((spread[0].ravel(), spread[1].ravel(), spread[2].ravel()))
        values, rows, columns = map(np.concatenate, zip(*entries, strict=True))
        return sparse.csr_array((values, (rows, columns)), shape=(size, size))

    return System(*map(matrix, System._fields))


def discs(dofs: ArrayLike, mass: ArrayLike) -> Elements:
    """A mass or an inertia at each of these degrees of freedom."""
    return Elements(np.asarray(dofs, int).reshape(-1, 1), mass=_each(mass))


def springs(
    dofs: ArrayLike, stiffness: ArrayLike = 0.0, damping: ArrayLike = 0.0, lever: ArrayLike = 1.0
) -> Elements:
    """Springs and dampers to the ground, which stretch by `lever` · q.

    `dofs` is [spring], or [spring, local] with a lever for each, as for a gear mesh.
    """
    places = np.asarray(dofs, int)
    places = places[:, None] if places.ndim == 1 else places
    levers = np.broadcast_to(np.asarray(lever, float), places.shape)
    shape = levers[:, :, None] * levers[:, None, :]
    return Elements(places, stiffness=_each(stiffness) * shape, damping=_each(damping) * shape)


def rods(
    dofs: ArrayLike, stiffness: ArrayLike = 0.0, mass: ArrayLike = 0.0, damping: ArrayLike = 0.0
) -> Elements:
    """Rods in tension or torsion between pairs, [rod, 2]. One without mass is a spring."""
    pairs = np.asarray(dofs, int).reshape(-1, 2)
    stiff, damped = _each(stiffness) * _STRETCH, _each(damping) * _STRETCH
    return Elements(pairs, _each(mass) * _ROD_MASS, stiff, damped)


def spinning_discs(
    dofs: Dofs, arm_m: Array, mass: Array, diametral: Array, polar: Array
) -> Elements:
    """Rigid discs at `arm_m` from their nodes. `dofs` is [disc, plane, deflection and slope]."""
    shift, tilt = np.column_stack([np.ones_like(arm_m), arm_m]), np.diag([0.0, 1.0])
    inertia = _each(mass) * shift[:, :, None] * shift[:, None, :] + _each(diametral) * tilt
    return _in_two_planes(dofs, inertia, 0 * inertia, _each(polar) * tilt)


class BeamCells(NamedTuple):
    """Even stretches of a shaft, between `edges_m`. The other figures are for a metre."""

    edges_m: Array
    bending_flexibility: Array
    shear_flexibility: Array
    mass: Array
    diametral_inertia: Array


def beams(dofs: Dofs, nodes_m: Array, cells: BeamCells) -> Elements:
    """Timoshenko beams between nodes. `dofs` is [node, plane, deflection and slope].

    Every node is the edge of a cell. The shape functions are the element's exact static
    deflections under a moment a + b s, so one element may span any number of steps in the shaft.
    """
    first = cells.edges_m.searchsorted(nodes_m)
    owner = np.repeat(np.arange(len(nodes_m) - 1), np.diff(first))
    start, length = (cells.edges_m[:-1] - nodes_m[owner])[:, None], np.diff(cells.edges_m)[:, None]
    s = start + length * np.append((_GAUSS_PLACES + 1) / 2, 1.0)

    # From the element's start: the integrals of 1/EI, s/EI, s²/EI and 1/κGA.
    bending, shear = cells.bending_flexibility[:, None], cells.shear_flexibility[:, None]
    within = np.array([*(bending * (s**n - start**n) / n for n in (1, 2, 3)), shear * (s - start)])
    before = within[..., -1].cumsum(axis=1) - within[..., -1]
    t0, t1, t2, sheared = within + (before - before[:, first[owner]])[..., None]

    # Deflection and slope for a unit of each of: the start's deflection, its slope, a and b.
    one = np.ones_like(s)
    deflection = np.stack([one, s, s * t0 - t1, s * t1 - t2 - sheared], axis=-1)
    slope = np.stack([0 * one, one, t0, t1], axis=-1)
    last = first[1:] - 1
    ends = np.tile(np.eye(4), (len(last), 1, 1))
    ends[:, 2], ends[:, 3] = deflection[last, -1], slope[last, -1]
    from_ends = np.linalg.inv(ends)

    def integral(shape: Array, per_metre: Array) -> Array:
        values = shape[:, :-1] @ from_ends[owner]
        weights = per_metre[:, None] * length * _GAUSS_WEIGHTS / 2
        return np.add.reduceat(values.swapaxes(1, 2) @ (weights[..., None] * values), first[:-1])

    energy = np.array([[t0, t1], [t1, t2 + sheared]])[:, :, last, -1].transpose(2, 0, 1)
    stiffness = from_ends[:, 2:].swapaxes(1, 2) @ energy @ from_ends[:, 2:]
    rotary = integral(slope, cells.diametral_inertia)
    pairs = np.concatenate([dofs[:-1], dofs[1:]], axis=2)
    return _in_two_planes(pairs, integral(deflection, cells.mass) + rotary, stiffness, 2 * rotary)


def _in_two_planes(dofs: Dofs, mass: Array, stiffness: Array, polar: Array) -> Elements:
    """The shaft spins from the first plane towards the second."""
    both, across = np.eye(2)[None], np.array([[[0.0, 1.0], [-1.0, 0.0]]])
    return Elements(
        dofs.reshape(len(dofs), 2 * dofs.shape[2]),
        mass=np.kron(both, mass).astype(float),
        stiffness=np.kron(both, stiffness).astype(float),
        gyroscopic=np.kron(across, polar),
    )


def _each(values: ArrayLike) -> Array:
    return np.reshape(values, (-1, 1, 1))
