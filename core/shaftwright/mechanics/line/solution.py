"""One solved state of a shaft line, by the names of its parts."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.film.result import BearingFilm
from shaftwright.mechanics.limits import Check, Limit
from shaftwright.mechanics.line.checks import check_limits
from shaftwright.mechanics.line.data import LineData
from shaftwright.mechanics.line.model import LineModel
from shaftwright.mechanics.line.response import Curves, Response


@dataclass(frozen=True)
class ContactPoint:
    x_mm: float
    load_kN: float
    lift_mm: float
    pressure_MPa: float | None


@dataclass(frozen=True)
class BearingResult:
    """`lifted` means that the shaft touches nowhere. Against the cap, the load is negative."""

    name: str
    x_mm: float
    offset_mm: float
    load_kN: float
    lifted: bool
    lift_mm: float
    horizontal_load_kN: float
    relative_slope_mrad: float
    """Of both planes together, at the end where it is larger."""
    end_slopes_mrad: tuple[float, float]
    """The vertical relative slope at the aft end and at the forward end."""
    horizontal_end_slopes_mrad: tuple[float, float]
    pressure_MPa: float | None
    points: tuple[ContactPoint, ...]
    reaction_angle_deg: float
    """Where the shaft presses on the bearing, from the bottom towards port."""
    film: BearingFilm | None
    """In a running condition."""

    @property
    def load(self) -> float:
        """In newtons."""
        return 1000 * self.load_kN

    @property
    def state(self) -> str:
        if self.lifted:
            return "lifted"
        if self.film and self.film.state == "full film":
            return "on its film"
        return "against the cap" if self.load_kN < 0 else "loaded" if self.load_kN else "unloaded"


@dataclass(frozen=True)
class Solution:
    response: Response

    @property
    def line(self) -> LineData:
        return self.response.model.line

    @cached_property
    def bearings(self) -> dict[str, BearingResult]:
        response, model = self.response, self.response.model
        columns = response.contacts.forces, response.contacts.lifts, response.point_pressures_MPa
        points: list[list[ContactPoint]] = [[] for _ in self.line.bearings]
        for owner, x, load, lift, pressure in zip(
            model.owner, *np.array([model.points_mm, *columns]).tolist(), strict=True
        ):
            points[owner].append(ContactPoint(x, load, lift, _known(pressure)))
        return {
            bearing.name: BearingResult(
                bearing.name,
                bearing.x_mm,
                float(response.offsets_mm[at]),
                float(response.loads_kN[at]),
                bool(response.lifted[at]),
                float(response.lift_mm[at]),
                float(response.horizontal_loads_kN[at]),
                float(response.relative_slope_mrad[at]),
                tuple(response.end_slopes_mrad[0][at].tolist()),
                tuple(response.end_slopes_mrad[1][at].tolist()),
                _known(response.pressure_MPa[at]),
                tuple(points[at]),
                float(response.reaction_angles_deg[at]),
                response.films.get(bearing.name),
            )
            for at, bearing in enumerate(self.line.bearings)
        }

    @property
    def films(self) -> Mapping[str, BearingFilm]:
        """By bearing, in a running condition."""
        return self.response.films

    @cached_property
    def lowest_rpm(self) -> dict[str, float]:
        """The lowest speed at which each film is full, under this condition's loads.

        A film that has broken down has one only if it is full at three times the speed.
        """
        rpm = self.line.running_rpm
        if rpm is None or not self.films:
            return {}
        from shaftwright.mechanics.line.running import RunningShaft  # SciPy is slow to import

        states = {film.state for film in self.films.values()}
        if "not converged" in states:
            return {}
        return RunningShaft(self._at_rest).lowest_speeds(
            rpm * (3 if "broken down" in states else 1)
        )

    @cached_property
    def _at_rest(self) -> Response:
        if not self.films:
            return self.response
        model, response = LineModel(self.line), self.response
        return model.respond(
            raised_mm=response.offsets_mm - model.offsets_mm,
            tilted_mrad=response.slopes_mrad - model.slopes_mrad,
        )

    @cached_property
    def influence_kN_per_mm(self) -> Array:
        """At rest, with every bearing in contact, and a long bearing on the points that touch."""
        response = self._at_rest
        touching = response.contacts.closed | response.lifted[response.model.owner]
        return response.model.influence_kN_per_mm(touching)

    @property
    def stations(self) -> Curves:
        """Where a value jumps, the one just forward of the station."""
        return self.response.stations["forward"]

    def check(self, limits: Iterable[Limit] | None = None) -> tuple[Check, ...]:
        """Against these limits, by default the usual ones and the line's own."""
        return tuple(check_limits(self.response, limits))

    def to_dict(self) -> dict[str, Any]:
        response = self.response
        return {
            "rpm": self.line.state and self.line.state.rpm,
            "bearings": [
                asdict(replace(at, film=None))
                | {
                    "film": at.film
                    and at.film.to_dict() | {"lowest_rpm": self.lowest_rpm.get(name)}
                }
                for name, at in self.bearings.items()
            ],
            "crank_vertical_mm": response.crank_vertical_mm.tolist(),
            "crank_horizontal_mm": response.crank_horizontal_mm.tolist(),
            "bedplate_sag_mm": float(response.bedplate_sag_mm) if self.line.engine else None,
            "checks": [
                {"quantity": at.limit.quantity, "place": at.subject, "value": float(at.value)}
                | {"low": at.low, "high": at.high, "passed": bool(at.passed)}
                | {"source": at.limit.source}
                for at in self.check()
            ],
        }


def _known(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
