"""How each bearing holds a whirling shaft, in one state of the alignment."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from shaftwright.mechanics.film.result import BearingFilm
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.conditions import Condition
from shaftwright.mechanics.line.solution import Solution
from shaftwright.mechanics.parts import Bearing

Pair = tuple[float, float]
"""Vertical and horizontal, in kN/mm. Infinite is rigid."""

_RIGID: Pair = math.inf, math.inf
# Below this eccentricity a journal floats in the middle of its bore.
_CENTRED = 0.05


@dataclass(frozen=True)
class WhirlSupport:
    """The seat and the film act in series. Each of `points_mm` has `share` of their stiffness.

    A film acts at one point, and also resists tilt. In contact, the spread of the points does that.
    """

    bearing: str
    state: Literal["on its film", "in contact", "unloaded"]
    points_mm: tuple[float, ...]
    share: float
    seat_kN_mm: Pair
    film_kN_mm: Pair = _RIGID
    seat_kNm_mrad: Pair = 0.0, 0.0
    film_kNm_mrad: Pair = _RIGID

    @property
    def stiffness_kN_mm(self) -> list[float]:
        """Of one point."""
        return [self.share * at for at in map(_in_series, self.seat_kN_mm, self.film_kN_mm)]

    @property
    def tilt_kNm_mrad(self) -> list[float]:
        return list(map(_in_series, self.seat_kNm_mrad, self.film_kNm_mrad))

    def with_rigid_film(self) -> "WhirlSupport":
        return replace(self, film_kN_mm=_RIGID, film_kNm_mrad=_RIGID)


def supports_of(solution: Solution) -> tuple[WhirlSupport, ...]:
    response, supports = solution.response, []
    for index, bearing in enumerate(solution.line.bearings):
        vertical = bearing.whirl_stiffness_kN_mm or bearing.stiffness_kN_mm or math.inf
        seat = vertical, bearing.whirl_horizontal_stiffness_kN_mm or vertical
        touching = (response.model.owner == index) & response.contacts.closed
        points = tuple(response.model.points_mm[touching].tolist())
        state: Literal["in contact", "unloaded"] = "in contact" if points else "unloaded"
        support = WhirlSupport(bearing.name, state, points, 1 / bearing.contact_points, seat)
        film = solution.films.get(bearing.name)
        supports.append(_on_film(bearing, seat, film) if film and film.min_film_mm else support)
    return tuple(supports)


def _on_film(bearing: Bearing, seat: Pair, film: BearingFilm) -> WhirlSupport:
    (up, _), (_, port) = film.stiffness_kN_mm or ((0, 0), (0, 0))
    # A film that carries next to nothing has cross stiffness alone.
    if min(up, port) <= 0 or (film.eccentricity or 0) < _CENTRED:
        return WhirlSupport(bearing.name, "unloaded", (), 1, seat)
    length, tilt = bearing.length_mm or 0.0, film.tilt_stiffness_kNm_mrad or (0.0, 0.0)
    x = bearing.x_mm - length / 2 + min(max(film.support_from_aft_mm or 0.0, 0.0), length)
    # As in the alignment, the seat's stiffness is spread evenly along the bearing.
    spread_m2 = (length / 1000) ** 2 / 12
    tilts = (seat[0] * spread_m2, seat[1] * spread_m2), (max(tilt[0], 0.0), max(tilt[1], 0.0))
    return WhirlSupport(bearing.name, "on its film", (x,), 1, seat, (up, port), *tilts)


def _in_series(first: float, second: float) -> float:
    soft, stiff = sorted((first, second))
    return soft / (1 + soft / stiff) if 0 < soft < math.inf else soft


def service_conditions(line: ShaftLine) -> list[Condition]:
    """Those in which the shaft may turn for long, the most like its rating first.

    They are the steady running ones. A line without any has those in which it is afloat.
    """
    conditions = [line.condition(name) for name in line.condition_names]
    if running := [at for at in conditions if at.rpm and not (at.astern or at.manoeuvre)]:
        rated = line.drive.rpm if line.drive else max(at.rpm or 0 for at in running)
        return sorted(running, key=lambda at: abs((at.rpm or 0) - rated))
    afloat = [at for at in conditions if not at.rpm and at.immersion_percent != 0]
    return sorted(afloat, key=lambda at: not at.is_hot(line.surroundings))
