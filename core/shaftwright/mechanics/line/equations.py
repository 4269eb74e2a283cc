"""A shaft line's equations, in kN and mm: the beam, its contacts and the bedplate."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shaftwright.mechanics.beam import Array, Beam, Loading, Supported, merged
from shaftwright.mechanics.contact import ContactSystem
from shaftwright.mechanics.line.data import LineData
from shaftwright.mechanics.line.engine import Bedplate
from shaftwright.mechanics.line.sections import Sections
from shaftwright.mechanics.parts import KN_PER_KG, Bearing
from shaftwright.mechanics.supports import Planes


class Strips(NamedTuple):
    """Where a film acts, from its bearing's middle, and each strip's share of the length."""

    from_middle_mm: Array
    shares: Array


class LineEquations:
    """Arrays over contact points run from aft. Arrays over bearings are in the file's order.

    A bearing that is listed in `strips`, by its index, has those in place of its contact points.
    """

    def __init__(self, line: LineData, strips: Mapping[int, Strips] | None = None) -> None:
        self.line, self.sections, strips = line, Sections(line), strips or {}
        points = sorted(
            (
                x,
                index,
                x - bearing.x_mm,
                share,
                bearing.bore_rise_mm(x - bearing.x_mm) if bearing.bore else 0.0,
                1 / (share * (bearing.stiffness_kN_mm or np.inf)),
                np.inf if bearing.clearance_mm is None else bearing.clearance_mm,
            )
            for index, bearing in enumerate(line.bearings)
            for x, share in _points(bearing, strips.get(index))
        )
        table = np.array(points).T
        self.points_mm, owner, self.from_middle_mm, self.shares, self._bore_mm = table[:5]
        give, clearance = table[5:]
        self.owner = owner.astype(int)
        self.membership = (self.owner[:, None] == np.arange(len(line.bearings))).astype(float)
        self.offsets_mm, self.offsets_port_mm, self.slopes_mrad = np.array(
            [(at.offset_mm, at.offset_port_mm, at.slope_mrad) for at in line.bearings]
        ).T

        water = line.surroundings.water_density_kg_m3
        loads = [
            (
                load.x_mm,
                load.force_up_kN - KN_PER_KG * load.apparent_mass_kg(water),
                1000 * load.moment_kNm,
                load.force_port_kN,
                1000 * load.horizontal_moment_kNm,
            )
            for load in line.loads
        ]
        x, up, couple, to_port, horizontal_couple = np.array(loads).reshape(-1, 5).T
        self.vertical = Loading(x, up, couple, own_weight=True)
        self.horizontal = Loading(x, to_port, horizontal_couple, own_weight=False)
        self.loaded_sideways = any(row[3] or row[4] for row in loads)

        self.beam = Beam(merged(self.sections.cuts, x, self.points_mm), self.sections)
        compliance = np.diag(give)
        for index in strips:
            # Under a film the housing sinks and tilts as one body, as stiffly as on its springs.
            bearing, own = line.bearings[index], np.flatnonzero(self.owner == index)
            arms = self.from_middle_mm[own] / (bearing.length_mm or 1.0)
            stiffness = bearing.stiffness_kN_mm or np.inf
            compliance[np.ix_(own, own)] = (1 + 12 * np.outer(arms, arms)) / stiffness
        self.supported = Supported(self.beam, self.points_mm, compliance)
        self.bedplate: Bedplate | None = None
        matrix = self.supported.matrix
        if line.engine:
            self.bedplate = Bedplate.under(line.engine, self.points_mm[self.on_engine])
            matrix = matrix.copy()
            matrix[np.ix_(self.on_engine, self.on_engine)] += self.bedplate.compliance_mm_kN
        self.contacts = ContactSystem(matrix, clearance, rigid_modes=2)

    @cached_property
    def on_engine(self) -> NDArray[np.intp]:
        """The contact points of the main bearings."""
        return np.flatnonzero([self.line.bearings[index].engine for index in self.owner])

    @cached_property
    def journals_mm(self) -> Array:
        """The diameter in each bearing. In the engine it is not the equivalent crankshaft's."""
        line, places = self.line, np.array([bearing.x_mm for bearing in self.line.bearings])
        # On a step the smaller diameter is the safe one.
        shaft = np.minimum(*(self.sections.at(places, at).journal_mm for at in ("aft", "forward")))
        if line.engine is None:
            return shaft
        return np.where([at.engine for at in line.bearings], line.engine.journal_diameter_mm, shaft)

    @cached_property
    def bore_end_slopes_mrad(self) -> Array:
        """What each bearing's `bore` adds to its slope, at its aft end and at its forward end."""
        bearings = self.line.bearings
        ends = [(at.bore_pieces[0][2], at.bore_pieces[-1][2]) for at in bearings]
        return np.array(ends) - self.slopes_mrad[:, None]

    @cached_property
    def beam_with_ends(self) -> tuple[Beam, NDArray[np.intp]]:
        """The beam cut at each bearing's aft and forward end too, and those stations' indices."""
        middles, lengths = np.array([(at.x_mm, at.length_mm or 0) for at in self.line.bearings]).T
        stations = self.beam.stations
        ends = (middles[:, None] + np.outer(lengths, [-0.5, 0.5])).clip(stations[0], stations[-1])
        beam = self.cut_at(ends.ravel())
        return beam, beam.index(ends)

    def cut_at(self, x_mm: Array) -> Beam:
        """The beam with stations at these places too."""
        return Beam(merged(self.beam.stations, x_mm), self.sections)

    def seats_mm(self, offsets_mm: Array, slopes_mrad: Array) -> Array:
        """The heights of the contact points before the shaft presses on them."""
        seats = offsets_mm[..., self.owner]
        seats += slopes_mrad[..., self.owner] * (self.from_middle_mm / 1000) + self._bore_mm
        if self.bedplate:
            seats[..., self.on_engine] -= self.bedplate.descent_mm
        return seats

    def planes(self, offsets_mm: Array, offsets_port_mm: Array, slopes_mrad: Array) -> Planes:
        """Both planes' equations, for a row of each a case. Sideways, the bedplate is rigid."""
        vertical = self.supported.rhs(self.vertical, self.seats_mm(offsets_mm, slopes_mrad))
        horizontal = self.supported.rhs(self.horizontal, offsets_port_mm[:, self.owner])
        return Planes([self.contacts.matrix, self.supported.matrix], [vertical, horizontal])

    def influence_kN_per_mm(self, touching: NDArray[np.bool_] | None = None) -> Array:
        """The change of load at bearing i when bearing j rises 1 mm, as [i, j].

        The shaft is held at the `touching` contact points, by default all.
        """
        count = len(self.owner)
        touching = np.ones(count, dtype=bool) if touching is None else touching
        lifts = np.zeros((len(self.line.bearings), 3 * count))
        lifts[:, :count] = self.membership.T * touching
        return (self.contacts.hold(touching, lifts)[:, :count] @ self.membership).T

    @cached_property
    def span_weights_kN(self) -> Array:
        """The weight of shaft and masses from each bearing's aft neighbour to its forward one."""
        places = np.array([bearing.x_mm for bearing in self.line.bearings])
        beam = self.cut_at(places)
        water = self.line.surroundings.water_density_kg_m3
        masses = [KN_PER_KG * load.apparent_mass_kg(water) for load in self.line.loads]
        middles = (beam.stations[1:] + beam.stations[:-1]) / 2
        x, weights = np.concatenate([middles, self.vertical.x]), np.append(beam.weights, masses)
        fence = np.concatenate([[-np.inf], np.sort(places), [np.inf]])
        rank = places.argsort().argsort()
        return ((fence[rank, None] < x) & (x < fence[rank + 2, None])) @ weights


def _points(bearing: Bearing, strips: Strips | None) -> Iterable[tuple[float, float]]:
    """Each point's place, and its share of the bearing's length."""
    if strips is None:
        return [(x, 1 / bearing.contact_points) for x in bearing.points_mm]
    return zip(bearing.x_mm + strips.from_middle_mm, strips.shares, strict=True)
