"""A jack under a shaft line: the simulated curve, and the factors from jack to bearing."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from shaftwright.alignment.measurements.jack_up_sheet import JackCurve
from shaftwright.alignment.measurements.sheets import match_name
from shaftwright.errors import InputError
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.response import Response
from shaftwright.mechanics.parts import Bearing

USUAL_LIFT_MM = 0.3  # beyond the break-away
_HIGHEST_MM = 20.0
_SAME_FACTOR = 0.005


@dataclass(frozen=True)
class Factors:
    """What turns a load on the jack into the load on the bearing."""

    intercept: float
    """For the straight stretch, extended to zero lift: −A_bb/A_bj."""
    break_away: float | None
    """For the load at which the shaft leaves the bearing: −A_bj/A_jj."""
    basis: Literal["influence numbers", "simulated curve", "entered"]


class JackModel:
    """The line with a rigid jack beside one bearing. The dial is at the jack unless placed."""

    def __init__(
        self,
        line: ShaftLine,
        bearing: str,
        jack_x_mm: float | None = None,
        dial_x_mm: float | None = None,
    ) -> None:
        self.bearing = line.bearing(match_name(bearing, line.bearing_names, "bearing", line.name))
        self.jack_x_mm = _jack_place(line, self.bearing, jack_x_mm)
        self._dial_x_mm = self.jack_x_mm if dial_x_mm is None else dial_x_mm
        self._index, self._source = line.bearing_names.index(self.bearing.name), line.name
        rest = line.model().respond()
        under_jack, self._dial_zero = rest.deflection_mm([self.jack_x_mm, self._dial_x_mm])
        self.bearing_load_kN = float(rest.loads_kN[self._index])
        jack = Bearing(name="Jack-up jack", x_mm=self.jack_x_mm, offset_mm=float(under_jack))
        self._model = line.changed(bearings=(*line.bearings, jack), limits=()).model()

    def curve(self, stroke_mm: ArrayLike) -> JackCurve:
        """What the dial and the gauge show, without friction, at these strokes of the jack."""
        response = self._respond(stroke_mm)
        lift = response.deflection_mm(self._dial_x_mm)[..., 0] - self._dial_zero
        return JackCurve(lift, response.loads_kN[..., -1])

    @cached_property
    def free_strokes_mm(self) -> tuple[float, float]:
        """From where the shaft leaves the bearing to the usual lift, or to the next change."""
        strokes = np.append(0, np.geomspace(1e-4, _HIGHEST_MM, 60))
        for _ in range(3):
            free = self._respond(strokes).lift_mm[:, self._index] > 0
            if not free.any():
                raise InputError(
                    f"{self._source}: a jack at x = {self.jack_x_mm:g} mm does not lift the shaft "
                    f"out of '{self.bearing.name}'. Move the jack nearer, and check the bearing's "
                    "clearance."
                )
            first = int(free.argmax())
            strokes = np.linspace(strokes[max(first - 1, 0)], strokes[first], 40)
        strokes = strokes[-1] + np.linspace(0, USUAL_LIFT_MM, 61)
        lifted = self._respond(strokes).lifted[:, :-1]
        unchanged = np.logical_and.accumulate((lifted == lifted[0]).all(axis=1))
        return float(strokes[0]), float(max(strokes[unchanged][-1], strokes[0] + 1e-3))

    @cached_property
    def gradient_kN_mm(self) -> float:
        """Of the straight stretch."""
        ends = self.curve(self.free_strokes_mm)
        return float(np.diff(ends.load_kN)[0] / np.diff(ends.lift_mm)[0])

    @cached_property
    def factors(self) -> Factors:
        """From the influence numbers, unless the simulated curve shows that they do not hold.

        They assume that no other contact changes, and that the dial is at the jack.
        """
        model, b = self._model, self._index
        touching = self._respond(0.0).contacts.closed | (model.owner == len(model.offsets_mm) - 1)
        if not touching[model.owner == b].any():
            touching |= model.owner == b
        numbers = model.influence_kN_per_mm(touching)
        if not numbers[b, -1] < 0:
            raise InputError(
                f"{self._source}: a jack at x = {self.jack_x_mm:g} mm takes no load off "
                f"'{self.bearing.name}'. Check the jack's place and the bearing's name."
            )
        linear = -numbers[b, b] / numbers[b, -1], -numbers[b, -1] / numbers[-1, -1]
        if self.bearing_load_kN > 0:
            stretch = self.curve(np.linspace(*self.free_strokes_mm, 12))
            intercept = np.polyfit(stretch.lift_mm, stretch.load_kN, 1)[1]
            simulated = self.bearing_load_kN / np.array([intercept, stretch.load_kN[0]])
            if not np.allclose(simulated, linear, rtol=_SAME_FACTOR):
                return Factors(float(simulated[0]), float(simulated[1]), "simulated curve")
        return Factors(float(linear[0]), float(linear[1]), "influence numbers")

    @cached_property
    def also_freed(self) -> tuple[str, ...]:
        """Other bearings that the shaft leaves before it leaves this one."""
        before, after = self._respond([0.0, self.free_strokes_mm[0]]).lifted[:, :-1]
        names = self._model.line.bearing_names
        return tuple(names[i] for i in np.flatnonzero(after & ~before) if i != self._index)

    def _respond(self, stroke_mm: ArrayLike) -> Response:
        jack = np.eye(len(self._model.offsets_mm))[-1]
        return self._model.respond(raised_mm=np.multiply.outer(stroke_mm, jack))


def _jack_place(line: ShaftLine, bearing: Bearing, x_mm: float | None) -> float:
    x_mm = bearing.jack_x_mm if x_mm is None else x_mm
    if x_mm is None:
        raise InputError(
            f"{line.name}: '{bearing.name}' has no jack_x_mm. Say where the jack stood, counted "
            "from the shaft's aft end."
        )
    if not line.start_mm <= x_mm <= line.end_mm:
        raise InputError(
            f"{line.name}: the jack at x = {x_mm:g} mm is beyond the shaft. Count its place from "
            "the shaft's aft end."
        )
    for other in line.bearings:
        if abs(x_mm - other.x_mm) < (other.length_mm or 2) / 2:
            raise InputError(
                f"{line.name}: the jack at x = {x_mm:g} mm is inside '{other.name}'. Give its "
                "place beside the bearing."
            )
        if min(x_mm, bearing.x_mm) < other.x_mm < max(x_mm, bearing.x_mm):
            raise InputError(
                f"{line.name}: '{other.name}' lies between '{bearing.name}' and the jack at x = "
                f"{x_mm:g} mm. Count the jack's place from the shaft's aft end."
            )
    return x_mm
