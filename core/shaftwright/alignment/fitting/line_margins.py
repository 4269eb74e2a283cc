"""The margin to each side of each limit, in every condition, with a line's bearings moved."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from shaftwright.alignment.measurements.sheets import Floats
from shaftwright.mechanics.film.result import BearingFilm
from shaftwright.mechanics.limits import LOADS, Check
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.applied_limits import limits_of
from shaftwright.mechanics.line.checks import check_limits
from shaftwright.mechanics.line.response import Response

FIXED = ("length_diameters", "bore_slopes", "horizontal_load_kN", "crank_horizontal_mm")
"""No vertical move changes these, so they must not hide the margins that a move can widen."""
_MM_PER_MPA = 1e-3

Moves = Mapping[str, Floats]
"""The arguments of `LineModel.respond`."""


def film_or_contact_mm(response: Response) -> Floats:
    """A broken film is 0 however hard the contact, so its pressure shows a search the way."""
    film = np.nan_to_num(response.min_film_mm)
    return np.where(film > 0, film, -_MM_PER_MPA * response.peak_pressure_MPa)


class SideMargins(NamedTuple):
    values: Floats
    """The cases, and on the last axis a column for each bound and end of each check."""
    checks: list[tuple[str, Check]]
    """Each column's condition and check."""
    responses: list[Response]

    @classmethod
    def of(cls, solved: list[tuple[str, Response, list[Check]]]) -> Self:
        blocks, columns = [], []
        for condition, response, checks in solved:
            for check in checks:
                blocks.append(check.side_margins)
                columns += [(condition, check)] * blocks[-1].shape[-1]
                if check.limit.quantity in LOADS and check.low is not None:
                    # A lifted bearing's load is zero however low it is, which shows no way up.
                    lift = response.lift_mm[..., check.index]
                    blocks[-1][..., -1] -= lift * (check.low > 0)
                elif check.limit.quantity == "min_film_mm" and check.low is not None:
                    film = film_or_contact_mm(response)[..., check.index]
                    blocks[-1][..., -1] = (film - check.low) / check.scale
        values = np.concatenate(blocks, axis=-1) if blocks else np.zeros(0)
        return cls(values, columns, [response for _, response, _ in solved])

    def where(self, *quantities: str) -> np.ndarray:
        """Which columns are of these quantities."""
        return np.array([at.limit.quantity in quantities for _, at in self.checks], dtype=bool)


class LineMargins:
    def __init__(self, line: ShaftLine) -> None:
        states = line.in_each_condition()
        self._states = {name: (at.model(), limits_of(at)) for name, at in states.items()}
        self.running = [name for name, state in states.items() if state.running_rpm]
        self.at_rest = [name for name in states if name not in self.running]

    def in_contact(
        self, conditions: Iterable[str], moves: Moves, *, held: bool = False
    ) -> SideMargins:
        """For many moves at once, without films. `held`: without lift-off too."""
        solved = []
        for name in conditions:
            model, limits = self._states[name]
            response = (model.respond_held if held else model.respond)(**moves)
            solved.append((name, response, check_limits(response, limits)))
        return SideMargins.of(solved)

    def on_films(self, conditions: Iterable[str], moves: Moves) -> SideMargins:
        """For one move, in running conditions. The films have the coarse mesh."""
        solved = []
        for name in conditions:
            model, limits = self._states[name]
            response = model.run(coarse=True, **moves)
            # A film that did not converge must not count as a pass.
            films = {
                bearing: BearingFilm("broken down") if film.state == "not converged" else film
                for bearing, film in response.films.items()
            }
            response = replace(response, films=films)
            solved.append((name, response, check_limits(response, limits)))
        return SideMargins.of(solved)
