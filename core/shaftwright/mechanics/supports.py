"""A shaft on supports that couple its two planes, solved by Newton's method.

Each support law says how the forces at its points relate to the shaft's lifts there. The seats'
springs lie in series with it, in the beam's own equations. Forces and lifts are
[case, plane, point], the vertical plane first. A lift of 0 is the bottom of the bore.
"""

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from shaftwright.mechanics.contact import Array, ContactState

Indices = NDArray[np.intp]

SETTLED_MM = 1e-7
_MOST_STEPS, _MOST_RELEASES = 120, 3
# A bearing without a clearance is one whose cap is this far above its centre.
_NO_CAP_MM = 1e3
# The force within the clearance, as a share of the largest load. It keeps the equations regular.
_SLACK, _FADED = 1e-11, 1e-3


class NotSettled(Exception):
    pass


class SupportLaw(Protocol):
    points: Indices

    def linearised(self) -> tuple[Array, Array, Array]:
        """A, B and c of A·forces + B·lifts = c, with both planes' points along one axis."""

    def allowed_share(self, lifts: Array) -> float:
        """How much of the step to these lifts the linearisation can be trusted for."""

    def move(self, forces: Array, lifts: Array, share: float) -> float:
        """Take a share of the step, and say how far from settled that leaves it, in mm."""


class Planes:
    """Both planes' `ContactSystem` equations, reduced to the forces and each plane's rigid move."""

    def __init__(self, matrices: Sequence[Array], rhs: Sequence[Array]) -> None:
        self._count = count = len(matrices[0]) // 3
        self._kept = kept = np.r_[: count + 1, 2 * count]
        self._rest = rest = np.setdiff1d(np.arange(3 * count), kept)
        spans, others = np.arange(count, 3 * count - 2), np.r_[:count, -2, -1]
        self._matrix = np.zeros((2, count + 2, 2, count + 2))
        self._rhs = np.empty((len(rhs[0]), 2, count + 2))
        self._eliminated = []
        for plane, (matrix, sides) in enumerate(zip(matrices, rhs, strict=True)):
            known = np.hstack([matrix[np.ix_(spans, kept)], sides[:, spans].T])
            solved = np.linalg.solve(matrix[np.ix_(spans, rest)], known)
            self._eliminated.append(np.hsplit(solved, [count + 2]))
            by_kept, fixed = np.hsplit(matrix[np.ix_(others, rest)] @ solved, [count + 2])
            self._matrix[plane, :, plane] = matrix[np.ix_(others, kept)] - by_kept
            self._rhs[:, plane] = sides[:, others] - fixed.T

    def settle(self, supports: Sequence[SupportLaw]) -> tuple[Array, Array]:
        """The unknowns as [plane, case, unknown], and the lifts."""
        cases, size = len(self._rhs), 2 * (self._count + 2)
        beam, beam_rhs = self._matrix.reshape(size, size), self._rhs.reshape(cases, size)
        history: list[float] = []
        for _ in range(_MOST_STEPS):
            matrix, rhs = np.repeat(beam[None], cases, axis=0), beam_rhs.copy()
            for support in supports:
                rows = np.concatenate([support.points, support.points + size // 2])
                by_force, by_lift, constant = support.linearised()
                matrix[:, rows] = by_lift @ beam[rows]
                matrix[:, rows[:, None], rows] += by_force
                rhs[:, rows] = constant + np.matvec(by_lift, beam_rhs[:, rows])
            scale = np.abs(matrix).max(axis=-1, keepdims=True)
            try:
                solved = np.linalg.solve(matrix / scale, rhs[..., None] / scale)[..., 0]
            except np.linalg.LinAlgError:
                break
            forces, lifts = (
                at.reshape(cases, 2, -1) for at in (solved, solved @ beam.T - beam_rhs)
            )
            share = min(at.allowed_share(lifts[..., at.points]) for at in supports)
            # Coming back to an earlier distance is a cycle, which half a step breaks.
            if any(math.isclose(at, history[-1], rel_tol=0.02) for at in history[-7:-1]):
                share = min(share, 0.5)
            left = [
                at.move(forces[..., at.points], lifts[..., at.points], share) for at in supports
            ]
            history.append(max(left))
            if history[-1] < SETTLED_MM:
                return self._unknowns(forces), lifts[..., : self._count]
        raise NotSettled

    def _unknowns(self, kept: Array) -> Array:
        unknowns = np.empty((2, len(kept), 3 * self._count))
        for plane, (by_kept, fixed) in enumerate(self._eliminated):
            unknowns[plane][:, self._kept] = kept[:, plane]
            unknowns[plane][:, self._rest] = fixed.T - kept[:, plane] @ by_kept.T
        return unknowns


class CircleContact:
    """Contact without friction, within the clearance circle: the force is normal to the bore.

    With w the journal's offset from the centre, against the force and over the radial clearance,
    the law is max(ε, |f|)·w = f. It is solved by Hintermüller and Stadler's primal-dual Newton
    method. A bearing without a clearance holds the shaft sideways only while it carries it,
    unless it is one of the `guides`.
    """

    def __init__(
        self,
        points: Indices,
        clearance_mm: Array,
        forces: Array,
        load_kN: float,
        guides: NDArray[np.bool_] | bool = False,
    ) -> None:
        self.points, self._slack = points, _SLACK * (load_kN or 1.0)
        self._no_cap = np.isinf(clearance_mm)
        self._lets_go = self._no_cap & ~np.asarray(guides)
        self._radius = np.where(self._no_cap, _NO_CAP_MM, clearance_mm / 2)
        self._round = np.array([np.ones(len(points)), ~self._no_cap])
        """1 in each plane where the circle acts."""
        self._forces = forces * self._round
        self._offsets = self._forces / self._sizes()
        self._held = self.closed
        self._releases = np.zeros(self._held.shape, dtype=int)

    @property
    def closed(self) -> NDArray[np.bool_]:
        return (_size(self._forces) > self._slack) | (self._radius == 0)

    def linearised(self) -> tuple[Array, Array, Array]:
        cases, _, count = self._forces.shape
        sizes = self._sizes()
        normals = self._forces / sizes
        offsets = self._offsets / np.maximum(_size(self._offsets), 1)[:, None]
        outer = offsets[:, :, None] * normals[:, None] * self.closed[:, None, None]
        tangent = np.eye(2)[..., None] - (outer + outer.swapaxes(1, 2)) / 2
        compliance = tangent * (self._radius / sizes)[:, None] * self._round * self._round[:, None]
        constant = (compliance * self._forces[:, None]).sum(axis=2) - self._radius * normals
        constant[:, 0] += self._radius
        compliance[:, 1, 1] += (self._lets_go & ~self._held) * self._radius / self._slack
        by_force = compliance[:, :, :, None].transpose(0, 1, 4, 2, 3) * np.eye(count)[:, None]
        flat = by_force.reshape(cases, 2 * count, 2 * count)
        return flat, np.eye(2 * count), constant.reshape(cases, -1)

    def allowed_share(self, lifts: Array) -> float:
        return 1.0

    def move(self, forces: Array, lifts: Array, share: float) -> float:
        centre = np.array([self._radius, 0 * self._radius])
        offsets = (centre - lifts) * self._round / np.where(self._radius, self._radius, np.inf)
        # An open point's force is smaller than the solver's round-off, so it comes from the law.
        # So does that of a point which has left the bore, and would take many steps to vanish.
        fading = (_size(offsets) < 1 - 1e-6) & (_size(forces) < self._slack * _FADED / _SLACK)
        fading &= self.closed & (self._radius > 0) & ~self._no_cap
        forces = np.where(
            (self.closed & ~fading)[:, None], forces * self._round, self._slack * offsets
        )
        self._forces = self._forces + share * (forces - self._forces)
        self._offsets = self._offsets + share * (offsets - self._offsets)
        left = float((self._radius * np.abs(offsets - self._forces / self._sizes())).max())
        # A bearing may lift whenever it holds sideways, and touch whenever not. Then it lets go.
        self._releases += self._held & ~self.closed
        held = self.closed & (self._releases < _MOST_RELEASES)
        changed = (self._lets_go & (held != self._held)).any()
        self._held = held
        return max(left, float(changed or fading.any()))

    def _sizes(self) -> Array:
        return np.maximum(_size(self._forces), self._slack)[:, None]


def _size(vectors: Array) -> Array:
    return np.hypot(vectors[:, 0], vectors[:, 1])


def contact_state(unknowns: Array, lifts: Array, closed: NDArray[np.bool_]) -> ContactState:
    """The vertical plane's state. It clears the slack force of the open points in both planes."""
    count = closed.shape[-1]
    unknowns[..., :count] *= closed
    vertical = np.where(lifts[..., 0, :] > 10 * SETTLED_MM, lifts[..., 0, :], 0.0)
    return ContactState(unknowns[0], unknowns[0][..., :count], vertical, closed)
