"""Cutting a raft's girders into a grillage, and finding where things stand on it."""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.grillage import Grillage, Indices
from shaftwright.mechanics.parts import KN_PER_KG
from shaftwright.mechanics.raft.data import RaftData

# Places closer than this share a node. A rigid bracket spans the rest, so statics stay exact.
WELD_MM = 10.0


class Frame:
    """The girders in kN and mm, with a node at each joint and under each thing they carry."""

    def __init__(self, raft: RaftData) -> None:
        self.raft = raft
        ends = [[(at.x1_mm, at.y1_mm), (at.x2_mm, at.y2_mm)] for at in raft.girders]
        self.ends_mm = np.array(ends)

    def distances_mm(self, points_mm: Array) -> Array:
        """From each point to each girder."""
        return _nearest(self.ends_mm, points_mm)[1]

    @cached_property
    def grillage(self) -> Grillage:
        raft, (members, girder) = self.raft, self.girder_members
        youngs = raft.material.youngs_modulus_GPa
        shear = raft.material.shear_modulus_GPa or youngs / 2.6
        weight = raft.material.density_kg_m3 * 1e-9 * KN_PER_KG
        properties = [
            (
                at.stiffness_factor * youngs * section.inertia_mm4,
                at.stiffness_factor * shear * section.torsion_constant_mm4,
                at.stiffness_factor * shear * section.shear_area_mm2,
                weight * section.area_mm2,
            )
            for at, section in zip(raft.girders, raft.girder_sections, strict=True)
        ]
        return Grillage(self._nodes, members, *np.array(properties)[girder].T)

    def loose_girder(self) -> int | None:
        """A girder that is not joined to the main body of the raft."""
        members, girder = self.girder_members
        links = sparse.coo_array((np.ones(len(members)), members.T), (len(self._nodes),) * 2)
        body = connected_components(links, directed=False)[1][members[:, 0]]
        loose = girder[body != np.bincount(body).argmax()]
        return int(loose[0]) if len(loose) else None

    def brackets(self, points_mm: Array) -> sparse.csr_array:
        """The rise of each carried point, per freedom of the grillage."""
        nodes = KDTree(self._nodes).query(self._onto_girders(points_mm))[1]
        return self.grillage.brackets(nodes, points_mm)

    def strains(self) -> tuple[sparse.csr_array, Array]:
        """The gauges' strains, in µε with tension positive, are `rows @ displacements + fixed`."""
        raft, (members, girder) = self.raft, self.girder_members
        shares, distances = _nearest(self._nodes[members], raft.gauge_points_mm)
        names = np.array([at.name for at in raft.girders])[girder]
        for row, gauge in zip(distances, raft.gauges, strict=True):
            if gauge.girder:
                row[names != gauge.girder] = np.inf
        member = distances.argmin(axis=1)
        rows, fixed = self.grillage.moments(member, shares[np.arange(len(member)), member])
        heights = np.array([section.height_mm for section in raft.girder_sections])[girder]
        # Sagging shortens the top flange.
        per_moment = -1e6 * (heights / 2 / self.grillage.bending_rigidity)[member]
        return sparse.csr_array(rows * per_moment[:, None]), fixed * per_moment

    @cached_property
    def _nodes(self) -> Array:
        raft = self.raft
        carried = np.vstack([raft.spring_points_mm, raft.seat_points_mm, raft.feet_mm])
        places = np.vstack(
            [self.ends_mm.reshape(-1, 2), _crossings(self.ends_mm), self._onto_girders(carried)]
        )
        kept = np.ones(len(places), dtype=bool)
        for first, later in sorted(KDTree(places).query_pairs(WELD_MM)):
            kept[later] &= ~kept[first]
        return places[kept]

    @cached_property
    def girder_members(self) -> tuple[Indices, Indices]:
        """Each member's two nodes, and its girder."""
        members = []
        for girder, ends in enumerate(self.ends_mm):
            shares, distances = _nearest(ends[None], self._nodes)
            on_it = np.flatnonzero(distances[:, 0] <= WELD_MM * 1.001)
            chain = on_it[shares[on_it, 0].argsort()]
            members.append(
                np.column_stack([chain[:-1], chain[1:], np.full(len(chain) - 1, girder)])
            )
        joined = np.vstack(members)
        return joined[:, :2], joined[:, 2]

    def _onto_girders(self, points_mm: Array) -> Array:
        shares, distances = _nearest(self.ends_mm, points_mm)
        girder = distances.argmin(axis=1)
        start, end = self.ends_mm[girder, 0], self.ends_mm[girder, 1]
        return start + shares[np.arange(len(girder)), girder, None] * (end - start)


def _nearest(lines: Array, points: Array) -> tuple[Array, Array]:
    """For each point and line: the share of the line's length that is nearest, and the distance."""
    spans, arms = lines[:, 1] - lines[:, 0], points[:, None] - lines[:, 0]
    shares = ((arms * spans).sum(axis=-1) / (spans**2).sum(axis=-1)).clip(0, 1)
    return shares, np.linalg.norm(arms - shares[..., None] * spans, axis=-1)


def _crossings(lines: Array) -> Array:
    first, second = np.triu_indices(len(lines), 1)
    starts, spans = lines[:, 0], lines[:, 1] - lines[:, 0]
    apart = starts[second] - starts[first]
    with np.errstate(divide="ignore", invalid="ignore"):
        turn = _cross(spans[first], spans[second])
        shares = np.array([_cross(apart, spans[second]), _cross(apart, spans[first])]) / turn
    meet = ((shares >= 0) & (shares <= 1)).all(axis=0)
    return starts[first[meet]] + shares[0, meet, None] * spans[first[meet]]


def _cross(first: Array, second: Array) -> Array:
    return first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]
