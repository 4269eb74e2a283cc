"""How each bearing holds a whirling shaft, in one state of the alignment."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.conditions import Condition
from shaftwright.mechanics.line.solution import Solution

Pair = tuple[float, float]
"""Vertical and horizontal, in kN/mm. Infinite is rigid."""

_NO_FILM: Pair = math.inf, math.inf


@dataclass(frozen=True)
class WhirlSupport:
    """The seat and the film act in series. Each of `points_mm` has `share` of their stiffness."""

    bearing: str
    state: Literal["on its film", "in contact", "unloaded"]
    points_mm: tuple[float, ...]
    share: float
    seat_kN_mm: Pair
    film_kN_mm: Pair = _NO_FILM

    @property
    def stiffness_kN_mm(self) -> list[float]:
        """Of one point."""
        gives = (
            1 / seat + 1 / film for seat, film in zip(self.seat_kN_mm, self.film_kN_mm, strict=True)
        )
        return [self.share / give if give else math.inf for give in gives]

    def without_film(self) -> "WhirlSupport":
        return replace(self, film_kN_mm=_NO_FILM)


def supports_of(solution: Solution) -> tuple[WhirlSupport, ...]:
    response, supports = solution.response, []
    for index, bearing in enumerate(solution.line.bearings):
        vertical = bearing.whirl_stiffness_kN_mm or bearing.stiffness_kN_mm or math.inf
        seat = vertical, bearing.whirl_horizontal_stiffness_kN_mm or vertical
        film = solution.films.get(bearing.name)
        if film and film.stiffness_kN_mm:
            length = bearing.length_mm or 0.0
            x = bearing.x_mm - length / 2 + min(max(film.support_from_aft_mm or 0.0, 0.0), length)
            (up, _), (_, port) = film.stiffness_kN_mm
            # A film that carries next to nothing has cross stiffness alone.
            if min(up, port) > 0:
                supports.append(
                    WhirlSupport(bearing.name, "on its film", (x,), 1, seat, (up, port))
                )
            else:
                supports.append(WhirlSupport(bearing.name, "unloaded", (), 1, seat))
            continue
        touching = (response.model.owner == index) & response.contacts.closed
        points = tuple(response.model.points_mm[touching].tolist())
        supports.append(
            WhirlSupport(
                bearing.name,
                "in contact" if points else "unloaded",
                points,
                1 / bearing.contact_points,
                seat,
            )
        )
    return tuple(supports)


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
