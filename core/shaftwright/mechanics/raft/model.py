"""A raft's equations, in kN and mm: built once, solved for any number of sets of pressures.

The sparse grillage is factorised once, on springs of a middling stiffness, and condensed to its
ports: the bearing seats, then the springs. A case pays only for the springs in which it differs
from the usual case (the Woodbury identity), and for the end stops that it reaches. Those stops and
the shaft's bearings are settled as one contact problem.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.sparse.linalg import splu

from shaftwright.errors import InputError
from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.contact import ContactSystem, TipsOver
from shaftwright.mechanics.grillage import Indices
from shaftwright.mechanics.parts import KN_PER_KG
from shaftwright.mechanics.raft.definition import Raft
from shaftwright.mechanics.raft.frame import Frame
from shaftwright.mechanics.raft.parts import SpringType

_ENTRIES_AT_ONCE = 1_000_000


class RaftModel:
    def __init__(self, raft: Raft) -> None:
        self.raft, self.frame, self.shaft = raft, Frame(raft), raft.shaft.model()
        self._types = raft.types_of_springs
        self._springs_of_type: dict[SpringType, list[int]] = {}
        for spring, kind in enumerate(self._types):
            self._springs_of_type.setdefault(kind, []).append(spring)
        self.kN_per_mpa = np.array([kind.area_cm2 / 10 for kind in self._types])
        self.seats = seats = len(self.shaft.points_mm)
        self._middling = self.stiffness_kN_mm(np.mean(raft.pressure_range_mpa, axis=0))

        grillage = self.frame.grillage
        on_raft = [raft.shaft.bearings[at].name not in raft.on_hull for at in self.shaft.owner]
        to_seats = sparse.csr_array(np.eye(seats)[:, on_raft])
        springs = self.frame.brackets(raft.spring_points_mm)
        ports = sparse.vstack([to_seats @ self.frame.brackets(raft.seat_points_mm), springs])
        foot_loads = np.repeat([-KN_PER_KG * at.mass_kg / 4 for at in raft.equipment], 4)
        weight = grillage.own_weight() + self.frame.brackets(raft.feet_mm).T @ foot_loads
        matrix = grillage.stiffness() + springs.T @ sparse.diags_array(self._middling) @ springs

        # The displacements under a unit force at each port, and in the last column under weight.
        self.shapes = splu(matrix.tocsc()).solve(np.column_stack([ports.T.toarray(), weight]))
        self._port_shapes = ports @ self.shapes

    def stiffness_kN_mm(self, pressures_mpa: Array) -> Array:
        stiffness = np.empty(pressures_mpa.shape)
        for kind, springs in self._springs_of_type.items():
            stiffness[..., springs] = kind.stiffness_kN_mm(pressures_mpa[..., springs])
        return stiffness

    def solve(self, pressures_mpa: ArrayLike, *, stops: bool = True) -> RaftState:
        """The last axis runs over the springs. Axes before it are cases."""
        pressures, count = np.asarray(pressures_mpa, dtype=float), len(self._types)
        if pressures.shape[-1:] != (count,) or not pressures.size:
            raise InputError(f"{self.raft.name}: give {count} pressures, one for each spring.")
        if not np.isfinite(pressures).all():
            raise InputError(f"{self.raft.name}: a pressure is not a number. Enter its value.")
        cases = pressures.reshape(-1, count)
        stiffness = self.stiffness_kN_mm(cases)
        usual = np.sort(stiffness, axis=0)[len(cases) // 2]
        shapes = self._port_shapes
        shapes = self._stiffened(shapes, shapes[None], (usual - self._middling)[None])[0]

        def settle(rows: Indices, stopped: Indices) -> list[Array]:
            return self._settle(shapes, cases[rows], stiffness[rows], usual, stopped)

        step, no_stops = max(1, _ENTRIES_AT_ONCE // (3 * self.seats + count) ** 2), np.arange(0)
        parts = [settle(rows, no_stops) for rows in _batches(np.arange(len(cases)), step)]
        arrays = [np.concatenate(part) for part in zip(*parts, strict=True)]
        passed = self._past_stops(arrays[1]) & stops
        again = np.flatnonzero(passed.any(axis=1))
        # Cases that reach the same stops go together, so that a batch needs few of them.
        for rows in _batches(again[passed[again].argmax(axis=1).argsort()], step):
            stopped = np.zeros(count, dtype=bool)
            while len(rows):
                stopped |= passed[rows].any(axis=0)
                for array, part in zip(arrays, settle(rows, stopped.nonzero()[0]), strict=True):
                    array[rows] = part
                passed[rows] = self._past_stops(arrays[1][rows]) & ~stopped
                rows = rows[passed[rows].any(axis=1)]
        return RaftState(self, pressures, *(a.reshape(*pressures.shape[:-1], -1) for a in arrays))

    def _past_stops(self, heights_mm: Array) -> NDArray[np.bool_]:
        return (heights_mm < -self._stops[0]) | (heights_mm > self._stops[1])

    def _settle(
        self, shapes: Array, pressures: Array, stiffness: Array, usual: Array, stopped: Indices
    ) -> list[Array]:
        """Port forces, heights, stop forces and the shaft's unknowns, with these springs' stops.

        `shapes` are the ports' rises on springs of the `usual` stiffness.
        """
        shaft, seats, (cases, count) = self.shaft, self.seats, pressures.shape
        gap, top_gap, give = self._stops[:, stopped]
        touching = np.concatenate([np.arange(seats), seats + stopped])
        lifts = pressures * self.kN_per_mpa
        loaded = np.repeat(shapes[None, :, np.r_[touching, -1]], cases, axis=0)
        loaded[:, :, -1] += lifts @ shapes[:, seats:-1].T
        loaded = self._stiffened(shapes, loaded, stiffness - usual)
        # Every port's rise for a unit force at each contact, and with no shaft or stop.
        flexibility, free = loaded[:, :, :-1], loaded[:, :, -1]
        # A bearing's load presses the raft down, and a stop's force lifts it.
        sign = np.where(touching < seats, -1.0, 1.0)
        contacts, size = len(touching), 3 * seats + len(stopped)
        of_shaft = np.r_[:seats, contacts:size]

        matrix, rhs = np.zeros((cases, size, size)), np.zeros((cases, size))
        matrix[:, of_shaft[:, None], of_shaft] = shaft.supported.matrix
        matrix[:, :contacts, :contacts] += (
            sign[:, None] * flexibility[:, touching] * sign
        ) + np.diag(np.r_[np.zeros(seats), give])
        rhs[:, of_shaft] = shaft.supported.rhs(
            shaft.vertical, shaft.seats_mm(shaft.offsets_mm, shaft.slopes_mrad)
        )
        rhs[:, :contacts] -= sign * free[:, touching] + np.r_[np.zeros(seats), gap]
        clearance = np.concatenate([shaft.contacts.clearance, gap + top_gap])
        try:
            settled = ContactSystem(matrix, clearance, 2, seats).settle(rhs, touching < seats)
        except TipsOver:
            raise TipsOver(
                f"{self.raft.name}: the shaft would tip off its bearings, which do not lie on both "
                "sides of its centre of load. Add a bearing, or give one a clearance_mm."
            ) from None

        forces = np.zeros((cases, seats + count))
        forces[:, touching] = sign * settled.forces
        rises = free + np.matvec(flexibility, forces[:, touching])
        stop_forces = forces[:, seats:].copy()
        forces[:, seats:] += lifts - (stiffness - self._middling) * rises[:, seats:]
        return [forces, rises[:, seats:], stop_forces, settled.unknowns[:, of_shaft]]

    def _stiffened(self, shapes: Array, rises: Array, added: Array) -> Array:
        """The ports' `rises` (cases, ports, loads) with `added` stiffness (cases, springs).

        By the Woodbury identity they are u − F[:, s] (I + D F[s, s])⁻¹ D u[s], where F is the
        flexibility in `shapes`, s the springs that change, and D their added stiffness.
        """
        most = np.count_nonzero(added, axis=1).max()
        changed = np.argsort(added == 0, axis=1, kind="stable")[:, :most]
        case, ports = np.arange(len(added))[:, None], self.seats + changed
        added, columns = added[case, changed, None], shapes.T[ports].mT
        coupling = np.eye(most) + added * columns[case, ports]
        return rises - columns @ np.linalg.solve(coupling, added * rises[case, ports])

    @cached_property
    def _stops(self) -> Array:
        """The gap below, the gap above and the compliance, each over the springs."""
        stops = [
            (at.stop_gap_mm or np.inf, at.top_stop_gap_mm or np.inf, 1 / at.stop_stiffness_kN_mm)
            for at in self._types
        ]
        return np.array(stops).T

    @cached_property
    def strain_shapes(self) -> Array:
        """Each gauge's strain in each of the `shapes`."""
        rows, fixed = self.frame.strains()
        strains = rows @ self.shapes
        strains[:, -1] += fixed
        return strains

    @cached_property
    def to_plane(self) -> Array:
        return to_plane(self.raft.spring_points_mm)


def _batches(rows: Indices, size: int) -> list[Indices]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def to_plane(points_mm: Array) -> Array:
    """From heights at these points to those of the plane that fits them best."""
    basis = np.linalg.qr(np.column_stack([np.ones(len(points_mm)), points_mm])).Q
    return basis @ basis.T


@dataclass(frozen=True, eq=False)
class RaftState:
    """The raft at rest. Heights count up from the springs' design height. Cases come first."""

    model: RaftModel
    pressures_mpa: Array
    port_forces_kN: Array
    height_mm: Array
    stop_force_kN: Array
    shaft_unknowns: Array

    @property
    def on_stop(self) -> NDArray[np.bool_]:
        return self.stop_force_kN != 0

    @property
    def spring_force_kN(self) -> Array:
        """What each air spring carries, apart from its stop."""
        stiffness = self.model.stiffness_kN_mm(self.pressures_mpa)
        return self.pressures_mpa * self.model.kN_per_mpa - stiffness * self.height_mm

    @property
    def bearing_load_kg(self) -> Array:
        """The load on every bearing, in the file's order."""
        forces = self.shaft_unknowns[..., : self.model.seats]
        return forces @ self.model.shaft.membership / KN_PER_KG

    @property
    def load_kg(self) -> Array:
        """The measured loads, in the order of the raft's `load_names`."""
        raft = self.model.raft
        return self.bearing_load_kg[..., list(map(raft.shaft.bearing_names.index, raft.load_names))]

    @property
    def strain_ue(self) -> Array:
        """From the unloaded steel, not from the levelled state."""
        return self._combined(self.model.strain_shapes)

    @property
    def node_height_mm(self) -> Array:
        return self._combined(self.model.shapes[::3])

    @property
    def plane_height_mm(self) -> Array:
        """Sinkage, trim and heel together, as a height at each spring."""
        return self.height_mm @ self.model.to_plane

    @property
    def out_of_level_mm(self) -> Array:
        return np.abs(self.plane_height_mm).max(axis=-1)

    def shaft_line_mm(self) -> tuple[Array, Array]:
        """Places along the shaft, and its deflection there."""
        shaft = self.model.shaft
        beam = shaft.cut_at(np.linspace(shaft.line.start_mm, shaft.line.end_mm, 80))
        shape = beam.shape(shaft.vertical, shaft.points_mm, self.shaft_unknowns)
        return beam.stations, shape.deflection

    def _combined(self, shapes: Array) -> Array:
        return self.port_forces_kN @ shapes[:, :-1].T + shapes[:, -1]
