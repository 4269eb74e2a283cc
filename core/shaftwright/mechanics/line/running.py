"""A turning shaft on its films. A bearing whose film breaks down carries it by contact."""

import math
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from shaftwright.errors import InputError
from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.film.result import BearingFilm
from shaftwright.mechanics.film.state import THINNEST, Film
from shaftwright.mechanics.line.equations import LineEquations, Strips
from shaftwright.mechanics.line.lubrication import Lubrication
from shaftwright.mechanics.line.response import Response
from shaftwright.mechanics.supports import (
    CircleContact,
    Indices,
    NotSettled,
    SupportLaw,
    contact_state,
)

MOST_FILMS = 60
# The lowest speed is sought down to a share of the running speed, until a step is this near to 1.
_SLOWEST, _NEAR = 0.01, 0.96
# A speed that leaves less than this share of a full film is too far below the lowest to use.
_OVERSHOOT = 0.9
# On its way to equilibrium a film may be thinner than it ends, down to this share of a full film.
_IN_PASSING = 0.25


class _BrokenDown(Exception):
    def __init__(self, bearing: int) -> None:
        self.bearing = bearing


@dataclass
class FilmSupport:
    """The support law of one bearing's film, for one case."""

    points: Indices
    film: Film
    bearing: int

    def linearised(self) -> tuple[Array, Array, Array]:
        forces, per_mm = self.film.linearise()
        per_mm = per_mm.reshape(forces.size, -1)
        lifts = (self.film.offsets_mm + self._centre).ravel()
        return np.eye(forces.size), -per_mm, forces.ravel() - per_mm @ lifts

    def allowed_share(self, lifts: Array) -> float:
        return self.film.allowed_share(self._step(lifts))

    def move(self, forces: Array, lifts: Array, share: float) -> float:
        film, step = self.film, self._step(lifts)
        film.move(share * step)
        least = max(_IN_PASSING * film.journal.full_film_mm, THINNEST * film.radial_mm)
        if film.min_film_mm < least:
            raise _BrokenDown(self.bearing)
        return max(float(np.abs(step).max()), 0.01 * film.unsettled * film.radial_mm)

    def _step(self, lifts: Array) -> Array:
        return lifts[0] - self._centre - self.film.offsets_mm

    @property
    def _centre(self) -> Array:
        return np.array([[self.film.radial_mm], [0.0]])


class RunningShaft:
    """It starts from the shaft `at_rest`, and each speed starts from the films of the last."""

    def __init__(self, at_rest: Response, fineness: float = 1.0) -> None:
        self._at_rest, self._line = at_rest, at_rest.model.line
        line, diameters = self._line, at_rest.model.journals_mm.tolist()
        self._without: dict[int, BearingFilm] = {}
        self._films: dict[int, Film] = {}
        for index, bearing in enumerate(line.bearings):
            if reason := line.why_no_film(bearing):
                self._without[index] = BearingFilm("not calculated", reason)
                continue
            journal = Lubrication.of(line, bearing, diameters[index]).journal()
            load_angle = math.radians(at_rest.reaction_angles_deg[index])
            self._films[index] = Film(journal, line.running_rpm or 1.0, load_angle, fineness)
        if len(self._films) > MOST_FILMS:
            raise InputError(
                f"{line.name}: {len(self._films)} bearings have a film, and the limit is "
                f"{MOST_FILMS}. Leave out the length_mm of those that do not need one."
            )

    def response(self, rpm: float) -> Response:
        response = self._with_full_films(rpm)
        films = self._without | {index: film.result() for index, film in self._films.items()}
        names = self._line.bearing_names
        return replace(response, films={names[index]: films[index] for index in sorted(films)})

    def lowest_speeds(self, rpm: float) -> dict[str, float]:
        """Slow down under the same loads, and find the speed at which each film stops being full.

        The least film is nearly a power of the speed, so the next speed comes from the secant in
        logarithms. Below its lowest speed, a bearing carries by contact.
        """
        self._with_full_films(rpm)
        lowest, powers = {}, dict.fromkeys(self._films, 1.0)
        speed, too_slow = abs(rpm), 0.0
        while self._films:
            before = {index: copy(film) for index, film in self._films.items()}
            for index, film in before.items():
                ratio = (film.journal.full_film_mm / film.min_film_mm) ** (1 / powers[index])
                lowest[index] = max(speed * ratio, _SLOWEST * abs(rpm))
            first = max(before, key=lowest.__getitem__)
            if lowest[first] > _NEAR * speed:
                del self._films[first]
                too_slow = 0.0
                continue
            slower = max(lowest[first], speed / 3, math.sqrt(speed * too_slow))
            try:
                self._settle(math.copysign(slower, rpm))
                for index, film in self._films.items():
                    if film.min_film_mm < _OVERSHOOT * film.journal.full_film_mm:
                        raise _BrokenDown(index)
            except (_BrokenDown, NotSettled) as failure:
                self._films, too_slow = before, slower
                if slower > _NEAR * speed:
                    first = failure.bearing if isinstance(failure, _BrokenDown) else first
                    lowest[first], too_slow = speed, 0.0
                    del self._films[first]
                continue
            for index, film in self._films.items():
                fall = math.log(before[index].min_film_mm / film.min_film_mm)
                powers[index] = max(fall / math.log(speed / slower), 0.3)
            speed = slower
        names = self._line.bearing_names
        return {names[index]: min(lowest[index], abs(rpm)) for index in sorted(lowest)}

    def _with_full_films(self, rpm: float) -> Response:
        while self._films:
            try:
                response = self._settle(rpm)
            except _BrokenDown as broken:
                thinnest = broken.bearing
            except NotSettled:
                unknown = BearingFilm("not converged", "the search for equilibrium did not end")
                self._without |= dict.fromkeys(self._films, unknown)
                self._films.clear()
                break
            else:
                spare = {
                    at: f.min_film_mm / f.journal.full_film_mm for at, f in self._films.items()
                }
                thinnest = min(spare, key=spare.__getitem__)
                if spare[thinnest] >= 1:
                    return response
            least = self._films.pop(thinnest).journal.full_film_mm
            reason = f"at {abs(rpm):g} rpm it would be thinner than {least:g} mm"
            self._without[thinnest] = BearingFilm("broken down", reason)
        return self._at_rest

    def _settle(self, rpm: float) -> Response:
        rest, strips = self._at_rest, {}
        for index, film in self._films.items():
            film.rpm = rpm
            strips[index] = Strips(film.grid.z_mm, film.grid.widths_mm / film.journal.length_mm)
        model = LineEquations(self._line, strips)
        supports: list[SupportLaw] = [
            FilmSupport(np.flatnonzero(model.owner == index), film, index)
            for index, film in self._films.items()
        ]
        closed = np.ones((1, len(model.owner)), dtype=bool)
        dry, contact = np.flatnonzero(~np.isin(model.owner, list(strips))), None
        if len(dry):
            forces = rest.point_forces_kN[None, :, ~np.isin(rest.model.owner, list(strips))]
            largest = np.abs(rest.point_forces_kN).max()
            contact = CircleContact(dry, model.contacts.clearance[dry], forces, largest)
            supports.append(contact)
        places = rest.offsets_mm, rest.offsets_port_mm, rest.slopes_mrad
        unknowns, lifts = model.planes(*(at[None] for at in places)).settle(supports)
        if contact:
            closed[:, dry] = contact.closed
        state = contact_state(unknowns[:, 0], lifts[0], closed[0])
        return Response(model, *places, state, unknowns[1, 0])
