"""A film on its way to equilibrium: its forces on the shaft, and how they change with it."""

import math

import numpy as np

from shaftwright.mechanics.beam import Array, merged
from shaftwright.mechanics.film.journal import JournalBearing, angle_of, direction
from shaftwright.mechanics.film.result import BearingFilm, Matrix, PressureMap
from shaftwright.mechanics.film.reynolds import Grid, allowed_share, settle

_FIRST_ECCENTRICITY, _FIRST_ATTITUDE_RAD = 0.6, math.radians(45)
_PEAK_FROM_LOAD_RAD = math.radians(12)
# The mesh cannot resolve a film that is thinner than this share of the radial clearance.
THINNEST = 0.002


class Film:
    """Offsets and forces are [plane, strip]: up and to port, in mm and kN.

    The journal moves as a sum of `shapes`, [strip, shape], in each plane: each strip alone, or all
    together if it is `rigid`. A positive `rpm` is clockwise from aft.
    """

    def __init__(
        self,
        journal: JournalBearing,
        rpm: float,
        load_angle_rad: float,
        fineness: float = 1.0,
        *,
        rigid: bool = False,
    ) -> None:
        self.journal, self.rpm, self.radial_mm = journal, rpm, journal.clearance_mm / 2
        sense = math.copysign(1, rpm)
        # Without grooves the mesh turns with the journal, and the pressure peaks before its angle.
        peak = sense * _PEAK_FROM_LOAD_RAD
        pads = journal.pads(load_angle_rad + peak if journal.groove_deg else -peak, fineness)
        self.grid = grid = Grid(journal.diameter_mm / 2, pads, *journal.strips(fineness))
        count = len(grid.z_mm)
        self.shapes = np.ones((count, 1)) if rigid else np.eye(count)
        start = direction(load_angle_rad + sense * _FIRST_ATTITUDE_RAD)
        self.offsets_mm = np.outer(_FIRST_ECCENTRICITY * self.radial_mm * start, np.ones(count))
        self.pressure_MPa = np.zeros(grid.areas_mm2.shape)
        self.unsettled = 1.0

        # The film is often thinnest between the strips' middles: at an end or at a knuckle.
        half = journal.length_mm / 2
        self._places = merged(grid.z_mm, [-half, 0, half], journal.knuckles_mm)
        self._to_places = _interpolation(grid.z_mm, self._places)
        rise = np.vectorize(journal.bore_rise_mm, otypes=[float])
        self._kinks_mm = np.zeros((2, len(self._places)))
        self._kinks_mm[0] = rise(grid.z_mm) @ self._to_places - rise(self._places)

    def linearise(self) -> tuple[Array, Array]:
        """The forces, and their change for 1 mm of each shape, as [plane, strip, plane × shape]."""
        grid, normals = self.grid, self._normals(self.offsets_mm)
        gap, lining = self.radial_mm - normals.T @ self.offsets_mm, self.journal.lining_mm_MPa
        self.pressure_MPa, self._flow, self.unsettled = settle(
            grid, gap, self.pressure_MPa, self._drag, lining
        )
        closing = (normals[:, None, :, None] * self.shapes.T[:, None]).reshape(-1, *gap.shape)
        turning = np.zeros(len(closing))
        tangents = np.array([normals[1], -normals[0]])
        if not self.journal.groove_deg:
            up, port = self._mean(self.offsets_mm)
            turn = np.array([port, -up]) / (up**2 + port**2 + (1e-6 * self.radial_mm) ** 2)
            turning = np.outer(turn, self._mean(self.shapes.T)).ravel()
            closing = closing + turning[:, None, None] * (tangents.T @ self.offsets_mm)
        self._pressure_per_mm = self._flow.pressures(self._flow.by_thickness @ -closing)
        per_mm = self._forces(normals, self._pressure_per_mm)
        per_mm += turning[:, None, None] * self._forces(tangents, self.pressure_MPa)
        return self._forces(normals, self.pressure_MPa), np.moveaxis(per_mm, 0, -1)

    def allowed_share(self, step_mm: Array) -> float:
        """How much of a step, [plane, shape], the linearisation can be trusted for."""
        now = self._thickness(self.offsets_mm, self.pressure_MPa)
        share = min(1.0, 0.5 * self.radial_mm / (np.abs(step_mm).max() or 1e-9))
        for _ in range(30):
            less = allowed_share(now, self._thickness(*self._after(share * step_mm)) - now)
            if less > 0.9:
                break
            share *= less
        return share

    def move(self, step_mm: Array) -> None:
        self.offsets_mm, self.pressure_MPa = self._after(step_mm)

    @property
    def min_film_mm(self) -> float:
        return float(self._thickness(self.offsets_mm, self.pressure_MPa).min())

    def result(self) -> BearingFilm:
        journal, grid = self.journal, self.grid
        forces, per_mm = self.linearise()
        force, couple = forces.sum(axis=1), forces @ grid.z_mm
        stiffness = -per_mm.sum(axis=1).reshape(2, 2, -1).sum(axis=-1)
        normals = self._normals(self.offsets_mm)
        squeezed = -12e-6 * journal.viscosity_Pa_s * normals[:, :, None] * grid.areas_mm2
        damping = -self._forces(normals, self._flow.pressures(squeezed)).sum(axis=-1).T

        turned = grid.angles + self._turn(self.offsets_mm)
        angles = (np.degrees(turned) + 180) % 360 - 180
        thickness = self._thickness(self.offsets_mm, self.pressure_MPa)
        pressure, from_aft = self._at_places(self.pressure_MPa), self._places - self._places[0]
        angle, place = np.unravel_index(thickness.argmin(), thickness.shape)
        middle = (self.offsets_mm @ self._to_places + self._kinks_mm)[:, self._places == 0][:, 0]
        attitude = math.copysign(1, self.rpm) * math.degrees(angle_of(middle) - angle_of(-force))
        # The point about which the film has no moment in the plane of its force.
        support = couple @ force / (force @ force or math.inf)
        tilt = None
        if self.shapes.shape[1] > 1:
            arms, by_strip = (grid.z_mm - support) / 1000, per_mm.reshape(2, len(grid.z_mm), 2, -1)
            tilt = tuple((-np.einsum("i,pipj,j->p", arms, by_strip, arms)).tolist())
        order = angles.argsort(kind="stable")
        return BearingFilm(
            "full film",
            min_film_mm=-self._peak(-thickness),
            min_film_from_aft_mm=float(from_aft[place]),
            min_film_angle_deg=float(angles[angle]),
            peak_pressure_MPa=self._peak(pressure),
            eccentricity=math.hypot(*middle) / self.radial_mm,
            attitude_deg=(attitude + 180) % 360 - 180,
            force_kN=tuple(force.tolist()),
            couple_kNm=tuple((couple / 1000).tolist()),
            moment_kNm=math.hypot(*couple) / 1000,
            support_from_aft_mm=float(journal.length_mm / 2 + support),
            viscosity_Pa_s=journal.viscosity_Pa_s,
            stiffness_kN_mm=_matrix(stiffness),
            damping_kN_s_mm=_matrix(damping),
            tilt_stiffness_kNm_mrad=tilt,
            map=PressureMap(angles[order], from_aft, pressure[order], thickness[order]),
        )

    @property
    def _drag(self) -> float:
        """6μU, in MPa·mm."""
        surface_speed = self.rpm * math.pi / 60 * self.journal.diameter_mm
        return 6e-6 * self.journal.viscosity_Pa_s * surface_speed

    def _after(self, step_mm: Array) -> tuple[Array, Array]:
        pressure = self.pressure_MPa + np.tensordot(step_mm.ravel(), self._pressure_per_mm, 1)
        return self.offsets_mm + step_mm @ self.shapes.T, np.maximum(pressure, 0.0)

    def _mean(self, by_strip: Array) -> Array:
        return by_strip @ self.grid.widths_mm / self.journal.length_mm

    def _turn(self, offsets_mm: Array) -> float:
        return 0.0 if self.journal.groove_deg else angle_of(self._mean(offsets_mm))

    def _normals(self, offsets_mm: Array) -> Array:
        return direction(self.grid.angles + self._turn(offsets_mm))

    def _forces(self, normals: Array, pressure_MPa: Array) -> Array:
        return normals @ (pressure_MPa * self.grid.areas_mm2) / -1000

    def _at_places(self, pressure_MPa: Array) -> Array:
        pressure = pressure_MPa @ self._to_places
        pressure[:, [0, -1]] = 0.0
        return pressure

    def _thickness(self, offsets_mm: Array, pressure_MPa: Array) -> Array:
        offsets = offsets_mm @ self._to_places + self._kinks_mm
        gap = self.radial_mm - self._normals(offsets_mm).T @ offsets
        return gap + self.journal.lining_mm_MPa * self._at_places(pressure_MPa)

    def _peak(self, values: Array) -> float:
        """The largest value, from a parabola through the nearest three angles."""
        angle, place = np.unravel_index(values.argmax(), values.shape)
        if not self.grid.inside[angle]:
            return float(values[angle, place])
        near = slice(int(angle) - 1, int(angle) + 2)
        steps = self.grid.angles[near] - self.grid.angles[angle]
        curvature, slope, top = np.polyfit(steps, values[near, place], 2)
        return float(top - slope**2 / (4 * curvature) if curvature < 0 else top)


def _interpolation(known: Array, wanted: Array) -> Array:
    """Weights [known, wanted] of straight lines between the points, extended beyond the ends."""
    span = known[1:-1].searchsorted(wanted)
    share = (wanted - known[span]) / (known[span + 1] - known[span])
    weights, columns = np.zeros((len(known), len(wanted))), np.arange(len(wanted))
    weights[span, columns], weights[span + 1, columns] = 1 - share, share
    return weights


def _matrix(values: Array) -> Matrix:
    (up_up, up_port), (port_up, port_port) = values.tolist()
    return (up_up, up_port), (port_up, port_port)
