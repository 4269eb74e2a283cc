"""The aftmost bearing's double slope that gives the thickest film over all running conditions."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from shaftwright.alignment.fitting.line_margins import FIXED, LineMargins, film_or_contact_mm
from shaftwright.alignment.fitting.margin_search import ON_FILMS, LinearBounds, local_search
from shaftwright.alignment.measurements.sheets import Floats
from shaftwright.errors import InputError
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.parts import Bearing
from shaftwright.progress import Progress

# The unknowns: the forward slope's change and the aft slope's excess over it, in mrad, and the
# knuckle's distance from the aft end, as a share of the length.
_LOWEST, _HIGHEST = np.array([-1.0, 0.05, 0.15]), np.array([1.0, 1.5, 0.5])
_STARTS = np.array(list(product((-0.3, -0.2, -0.1, 0.0, 0.1), (0.1, 0.25, 0.45), (0.3,))))
# The other checks keep this margin, so that the yard has a tolerance left.
_RESERVE = 0.1
_PENALTY = 10.0
_USUAL_FILM_MM = 0.03


class DoubleSlope(NamedTuple):
    bearing: str
    knuckle_mm: float
    """From the bearing's aft end."""
    aft_slope_mrad: float
    forward_slope_mrad: float

    def bored_into(self, line: ShaftLine) -> ShaftLine:
        tilts = [-at.slope_mrad * (at.name == self.bearing) for at in line.bearings]
        slopes = [(self.knuckle_mm, self.aft_slope_mrad), (None, self.forward_slope_mrad)]
        return line.moved([0.0] * len(tilts), tilts).with_bore(self.bearing, slopes)


@dataclass(frozen=True)
class ProposedBore:
    bearing: str
    knuckle_mm: float
    aft_slope_mrad: float
    forward_slope_mrad: float
    film_before_mm: float
    film_mm: float
    """The least over all running conditions, or 0 where the film breaks down."""


def bore_heights_mm(bearing: Bearing) -> dict[float, float]:
    """The height of the bore's centre by x, at both ends and each knuckle."""
    half = (bearing.length_mm or 0) / 2
    places = [-half, *(end - half for _, end, _ in bearing.bore_pieces)]
    return {
        bearing.x_mm + at: bearing.offset_mm
        + at * bearing.slope_mrad / 1000
        + bearing.bore_rise_mm(at)
        for at in places
    }


def bearing_to_bore(line: ShaftLine) -> Bearing:
    bearing = min(line.bearings, key=lambda at: at.x_mm)
    if not any(line.condition(name).rpm for name in line.condition_names):
        raise InputError(f"{line.name}: a bore is designed for its film. Add a running condition.")
    if reason := line.why_no_film(bearing):
        raise InputError(f"{line.name}: '{bearing.name}' has no film to design for: {reason}.")
    return bearing


def design_bore(line: ShaftLine, progress: Progress) -> DoubleSlope:
    """The offsets stay. Where every bore breaks the film, it seeks the least contact pressure."""
    bearing = bearing_to_bore(line)
    index, length = line.bearings.index(bearing), bearing.length_mm or 0.0
    mean = sum((end - start) * slope for start, end, slope in bearing.bore_pieces) / length

    def bore(unknowns: Floats) -> DoubleSlope:
        change, excess, share = unknowns.tolist()
        return DoubleSlope(bearing.name, share * length, mean + change + excess, mean + change)

    # Contact is quick to solve, and an even contact pressure goes with a thick film.
    least, peaks = np.zeros((2, len(_STARTS)))
    for row, unknowns in enumerate(_STARTS):
        margins = LineMargins(bore(unknowns).bored_into(line))
        at_rest = margins.in_contact(margins.at_rest, {})
        least[row] = at_rest.values[~at_rest.where(*FIXED)].min()
        running = margins.in_contact(margins.running, {}).responses
        peaks[row] = max(response.peak_pressure_MPa[index] for response in running)
    reserve = min(_RESERVE, least.max())
    start = _STARTS[np.where(least >= reserve, peaks, np.inf).argmin()]
    reserves: list[Floats] = []

    def goals(change: Floats) -> Floats:
        """Each film, and the thinnest film again with each other check's shortfall taken off."""
        progress(0.5, "Trying bores for the thickest film")
        margins = LineMargins(bore(start + change).bored_into(line))
        solved = margins.in_contact(margins.at_rest, {}), margins.on_films(margins.running, {})
        films = [film_or_contact_mm(at)[index] / _USUAL_FILM_MM for at in solved[1].responses]
        others = np.hstack([at.values[~at.where("min_film_mm", *FIXED)] for at in solved])
        if not reserves:  # A margin that is narrow at the start only may not narrow further.
            reserves.append(others.clip(max=_RESERVE))
        return np.append(films, min(films) + _PENALTY * (others - reserves[0]))

    bounds = LinearBounds(np.eye(3), _LOWEST - start, _HIGHEST - start)
    best = local_search(lambda at: np.apply_along_axis(goals, -1, at), bounds, 0 * start, ON_FILMS)
    name, knuckle, aft, forward = bore(start + best.variables)
    # As a workshop can bore it.
    return DoubleSlope(name, max(round(knuckle, -1), 1.0), round(aft, 2), round(forward, 2))
