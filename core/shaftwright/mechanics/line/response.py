"""What a shaft line does at one set of offsets or at many, each quantity on demand."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shaftwright.errors import InputError
from shaftwright.mechanics.beam import Array, Beam, BeamState, merged
from shaftwright.mechanics.contact import ContactState
from shaftwright.mechanics.film.result import BearingFilm
from shaftwright.mechanics.line.equations import LineEquations
from shaftwright.mechanics.parts import SAME_PLACE_MM

Side = Literal["aft", "forward"]

_EVEN_STEPS = 200


@dataclass(frozen=True)
class Curves:
    """Values along the shaft. Slope is the rotation of the section, as a flange's face shows it.

    A sagging moment is positive. Stress is that of both planes' moments together.
    """

    x_mm: Array
    deflection_mm: Array
    slope_mrad: Array
    shear_kN: Array
    moment_kNm: Array
    stress_MPa: Array
    horizontal_deflection_mm: Array
    horizontal_slope_mrad: Array
    horizontal_shear_kN: Array
    horizontal_moment_kNm: Array


@dataclass(frozen=True)
class Response:
    """The last axis of each array runs over bearings, cylinders or points. Cases come before it."""

    model: LineEquations
    offsets_mm: Array
    offsets_port_mm: Array
    slopes_mrad: Array
    contacts: ContactState
    sideways: Array | None = None
    """The horizontal plane's unknowns, unless nothing happens in it."""
    films: Mapping[str, BearingFilm] = field(default_factory=dict)
    """By bearing, if the shaft was solved running."""

    @cached_property
    def loads_kN(self) -> Array:
        """Positive where the bearing carries the shaft, negative where its cap holds it down."""
        return self.contacts.forces @ self.model.membership

    @cached_property
    def span_share_percent(self) -> Array:
        """Each load over the adjacent spans' weight. On weightless spans any load is 100 %."""
        weights = self.model.span_weights_kN
        share = self.loads_kN / np.where(weights > 0, weights, 1.0)
        return 100 * np.where(weights > 0, share, np.sign(self.loads_kN))

    @cached_property
    def horizontal_loads_kN(self) -> Array:
        """Positive where the bearing pushes the shaft to port."""
        return self._horizontal[..., : len(self.model.owner)] @ self.model.membership

    @cached_property
    def reaction_angles_deg(self) -> Array:
        """Where the shaft presses on each bearing, from the bottom towards port."""
        return np.degrees(np.arctan2(-self.horizontal_loads_kN, self.loads_kN)) + 0.0

    @cached_property
    def min_film_mm(self) -> Array:
        """0 where the film breaks down, and NaN where none was calculated."""
        broken = [at.state == "broken down" for at in self.films.values()]
        return np.where(broken or False, 0.0, self._of_films("min_film_mm"))

    @cached_property
    def film_pressure_MPa(self) -> Array:
        """The peak, and NaN without a full film."""
        return self._of_films("peak_pressure_MPa")

    @cached_property
    def lifted(self) -> NDArray[np.bool_]:
        """Where the shaft touches the bearing nowhere, neither below nor above."""
        return self.contacts.closed @ self.model.membership == 0

    @cached_property
    def lift_mm(self) -> Array:
        """The least gap between the shaft and the bottom of each bearing."""
        return self._over_points(np.minimum, self.contacts.lifts)

    @cached_property
    def end_slopes_mrad(self) -> tuple[Array, Array]:
        """The shaft's slope less the bore's, vertical and horizontal, as [..., bearing, end].

        The aft end comes first. A bearing without a length has both ends at its one point.
        """
        beam, at = self.model.beam_with_ends
        vertical, *sideways = (1000 * plane.rotation[..., at] for plane in self._planes(beam))
        bore = self.slopes_mrad[..., None] + self.model.bore_end_slopes_mrad
        return vertical - bore, sideways[0] if sideways else 0 * vertical

    @cached_property
    def relative_slopes_mrad(self) -> Array:
        """At each end, of both planes together, with the sign of the vertical one."""
        vertical, horizontal = self.end_slopes_mrad
        return np.copysign(np.hypot(vertical, horizontal), vertical)

    @cached_property
    def relative_slope_mrad(self) -> Array:
        """At the end where it is larger."""
        return _largest(self.relative_slopes_mrad)

    @cached_property
    def areas_mm2(self) -> Array:
        """Each bearing's projected area; NaN without a length."""
        return self._lengths_mm * self.model.journals_mm

    @cached_property
    def length_diameters(self) -> Array:
        """Each bearing's length over its journal's diameter."""
        return np.broadcast_to(self._lengths_mm / self.model.journals_mm, self.loads_kN.shape)

    @property
    def point_forces_kN(self) -> Array:
        """Up and to port at each contact point, as [..., plane, point]."""
        sideways = self._horizontal[..., : len(self.model.owner)]
        return np.stack([self.contacts.forces, sideways], axis=-2)

    @cached_property
    def point_pressures_MPa(self) -> Array:
        """Each contact point's resultant load on its strip's projected area."""
        model = self.model
        strips = self.areas_mm2[model.owner] * model.shares
        sideways = self._horizontal[..., : len(model.owner)]
        return 1000 * np.hypot(self.contacts.forces, sideways) / strips

    @cached_property
    def pressure_MPa(self) -> Array:
        """The resultant of both planes' loads on the projected area. A load on the cap adds."""
        vertical = np.abs(self.contacts.forces) @ self.model.membership
        return 1000 * np.hypot(vertical, self.horizontal_loads_kN) / self.areas_mm2

    @cached_property
    def peak_pressure_MPa(self) -> Array:
        with np.errstate(invalid="ignore"):
            return self._over_points(np.maximum, self.point_pressures_MPa)

    @cached_property
    def crank_vertical_mm(self) -> Array:
        """Crankpin at the top less at the bottom, opening webs positive, from cylinder 1."""
        return self._web_openings(self.contacts.unknowns)

    @cached_property
    def crank_horizontal_mm(self) -> Array:
        """Crankpin to port less to starboard."""
        return self._web_openings(self._horizontal)

    @cached_property
    def bedplate_deflection_mm(self) -> Array:
        """At each main bearing from aft, up positive, from the plane of the bolts' feet."""
        bedplate, forces = self.model.bedplate, self.contacts.forces
        if bedplate is None:
            return forces[..., :0]
        return -bedplate.descent_mm - forces[..., self.model.on_engine] @ bedplate.compliance_mm_kN

    @cached_property
    def bedplate_sag_mm(self) -> Array:
        """The seats' largest departure from the line through the end ones; sagging is positive."""
        seats = self.bedplate_deflection_mm
        if self.model.bedplate is None:
            return np.zeros(seats.shape[:-1])
        x = self.model.points_mm[self.model.on_engine]
        share = (x - x[0]) / (x[-1] - x[0])
        return _largest(seats[..., :1] * (1 - share) + seats[..., -1:] * share - seats)

    @cached_property
    def stations(self) -> dict[Side, Curves]:
        """The curves at every step, load and bearing and evenly between, on both sides of each."""
        line, known = self.model.line, self.model.beam.stations
        known = merged(known, [at.x_mm for at in line.bearings], [at.x_mm for at in line.flanges])
        even = np.linspace(known[0], known[-1], _EVEN_STEPS + 1)[1:-1]
        after = known.searchsorted(even)
        apart = np.minimum(known[after] - even, even - known[after - 1]) > SAME_PLACE_MM
        x = merged(known, even[apart])
        beam = self.model.cut_at(x)
        planes = self._planes(beam)
        return {side: self._curves(x, side, beam, planes) for side in ("aft", "forward")}

    @cached_property
    def max_stress_MPa(self) -> Array:
        """Outside the throws, where an equivalent diameter gives no real stress."""
        aft, forward = self.stations.values()
        start, end = self.model.line.throws_mm
        beside_throws = (
            (aft.x_mm <= start) | (aft.x_mm > end),
            (aft.x_mm < start) | (aft.x_mm >= end),
        )
        return np.maximum(
            aft.stress_MPa * beside_throws[0], forward.stress_MPa * beside_throws[1]
        ).max(axis=-1)

    def curves(self, x_mm: ArrayLike, side: Side = "forward") -> Curves:
        """Exact values at any places. Where a value jumps, `side` says which one to give."""
        x = self._on_shaft(x_mm)
        beam = self.model.cut_at(x)
        return self._curves(x, side, beam, self._planes(beam))

    def deflection_mm(self, x_mm: ArrayLike) -> Array:
        """The vertical deflection alone, which is quicker than all the `curves`."""
        model, x = self.model, self._on_shaft(x_mm)
        beam = model.cut_at(x)
        shape = beam.shape(model.vertical, model.points_mm, self.contacts.unknowns)
        return shape.deflection.take(beam.index(x), -1)

    def _of_films(self, figure: str) -> Array:
        if not self.films:
            return np.full(self.loads_kN.shape, np.nan)
        return np.array([getattr(film, figure) for film in self.films.values()], dtype=float)

    def _on_shaft(self, x_mm: ArrayLike) -> Array:
        x, stations = np.array(x_mm, dtype=float, ndmin=1), self.model.beam.stations
        if not ((x >= stations[0] - SAME_PLACE_MM) & (x <= stations[-1] + SAME_PLACE_MM)).all():
            raise InputError(
                f"{self.model.line.name}: a place lies beyond the shaft, which runs from "
                f"{stations[0]:g} to {stations[-1]:g} mm."
            )
        return x

    def _planes(self, beam: Beam) -> list[BeamState]:
        """The vertical plane, and the horizontal one if anything happens in it."""
        model = self.model
        planes = [beam.shape(model.vertical, model.points_mm, self.contacts.unknowns)]
        if self.sideways is not None:
            planes.append(beam.shape(model.horizontal, model.points_mm, self._horizontal))
        return planes

    def _curves(self, x_mm: Array, side: Side, beam: Beam, planes: list[BeamState]) -> Curves:
        at = beam.index(x_mm)
        values = np.zeros((2, 4, *planes[0].rotation.shape[:-1], len(at)))
        for found, plane in zip(values, planes, strict=False):
            found[:] = (
                plane.deflection.take(at, -1),
                plane.rotation.take(at, -1) * 1000,
                (plane.shear_left if side == "aft" else plane.shear_right).take(at, -1),
                (plane.moment_left if side == "aft" else plane.moment_right).take(at, -1) / 1000,
            )
        modulus = self.model.sections.section_modulus_mm3(x_mm, side)
        stress = 1e6 * np.hypot(values[0, 3], values[1, 3]) / modulus
        return Curves(*[x_mm, *values[0], stress, *values[1]])

    @property
    def _horizontal(self) -> Array:
        return np.zeros(self.contacts.unknowns.shape) if self.sideways is None else self.sideways

    @property
    def _lengths_mm(self) -> Array:
        return np.array([at.length_mm or np.nan for at in self.model.line.bearings])

    def _over_points(self, combine: np.ufunc, values: Array) -> Array:
        """Combine the values of each bearing's contact points."""
        order = self.model.owner.argsort(kind="stable")
        starts = self.model.owner[order].searchsorted(np.arange(len(self.model.line.bearings)))
        return combine.reduceat(values[..., order], starts, axis=-1)

    def _web_openings(self, unknowns: Array) -> Array:
        """A throw bends by the difference of the rotations in its two main bearings."""
        model, engine = self.model, self.model.line.engine
        if engine is None:
            return unknowns[..., :0]
        rotation = unknowns[..., 2 * len(model.owner) + model.on_engine]
        forward = model.points_mm[model.on_engine].searchsorted(engine.cylinder_x_mm)
        return engine.web_opening_mm_per_rad * (rotation[..., forward] - rotation[..., forward - 1])


def _largest(values: Array) -> Array:
    """The value of the largest size along the last axis, with its sign."""
    return np.take_along_axis(values, np.abs(values).argmax(axis=-1, keepdims=True), -1)[..., 0]
