"""Whirling: the bending vibration of the turning line."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files.text import listed, quoted
from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.result_tables import Row, result_table
from shaftwright.results import ResultTable, Verdict
from shaftwright.vibration.criticals import (
    CriticalSpeed,
    bladed,
    critical_speeds,
    judged,
    ranges_around,
)
from shaftwright.vibration.rotor import Orbits, Rotor, check_inertias
from shaftwright.vibration.speeds import SpeedRange
from shaftwright.vibration.supports import WhirlSupport, service_conditions, supports_of

_MODES, _CAMPBELL_SPEEDS, _FASTEST_RPM = 12, 50, 1e5
_RIGID_FILMS = "with rigid films"


@dataclass(frozen=True)
class WhirlMode:
    """Each node moves on an ellipse with these half axes, forward where they have one sign."""

    frequency_Hz: float
    whirl: Literal["forward", "backward"]
    x_mm: Array = field(repr=False)
    vertical: Array = field(repr=False)
    horizontal: Array = field(repr=False)

    @property
    def largest_at_mm(self) -> float:
        return float(self.x_mm[np.hypot(self.vertical, self.horizontal).argmax()])


@dataclass(frozen=True)
class Whirling:
    """`modes` are at `rpm`. `supports` are those of `condition`, at that condition's own speed."""

    line: ShaftLine
    rpm: float
    condition: str | None
    supports: tuple[WhirlSupport, ...]
    rotor: Rotor = field(repr=False)
    modes: tuple[WhirlMode, ...]
    other_cases: dict[str, tuple[WhirlSupport, ...]] = field(repr=False)

    @property
    def orders(self) -> list[int]:
        propeller = bladed(self.line)
        return [1, propeller.blades] if propeller and propeller.blades else [1]

    @cached_property
    def critical_speeds(self) -> list[CriticalSpeed]:
        return self._criticals(self.rotor)

    @cached_property
    def other_critical_speeds(self) -> list[CriticalSpeed]:
        """With rigid films, and in the service conditions that load the bearings otherwise."""
        cases = self.other_cases.items()
        return [at for case, held in cases for at in self._criticals(Rotor(self.line, held), case)]

    def _criticals(self, rotor: Rotor, case: str = "") -> list[CriticalSpeed]:
        found = []
        for order in self.orders:
            orbits = rotor.critical(order)
            motions = [f"{_sense(forward)} whirl" for forward in orbits.forward]
            found += critical_speeds(self.line, order, orbits.Hz.tolist(), motions, case)
        return sorted(found, key=lambda at: at.rpm)

    def campbell(self, top_rpm: float | None = None) -> tuple[Array, Orbits]:
        """Fifty speeds from rest, by default to past the lowest critical speeds, and the modes."""
        rated = self.line.drive.rpm if self.line.drive else self.rpm
        lowest = max((at.rpm for at in self.critical_speeds[:2]), default=0.0)
        speeds = np.linspace(0, top_rpm or max(1.5 * rated, 1.15 * lowest), _CAMPBELL_SPEEDS)
        return speeds, self.rotor.spinning(speeds, _MODES)

    @property
    def speeds_to_avoid(self) -> list[SpeedRange]:
        return ranges_around(self.line, self.critical_speeds + self.other_critical_speeds)

    @property
    def conclusion(self) -> Verdict:
        criticals = self.critical_speeds + self.other_critical_speeds
        return judged(self.line, "whirling", criticals, [*self._doubts()], [*self._not_checked()])

    def _doubts(self) -> Iterator[str]:
        line = self.line
        names = [at.bearing for at in self.supports if not at.points_mm]
        # A main bearing's neighbours are close, and firing loads close its gap.
        if unloaded := [name for name in names if line.role(line.bearing(name)) != "main"]:
            yield f"Unloaded, and so no support: {listed(unloaded, 3)}."
        if rigid := [at.bearing for at in self.supports if math.inf in at.seat_kN_mm]:
            yield f"Rigid seats make the frequencies too high: {listed(rigid, 3)}."
        own = {(at.order, at.mode): at.margin_percent or 0.0 for at in self.critical_speeds}
        if any(
            own.get((at.order, at.mode), 0.0) < 0 < (at.margin_percent or 0.0)
            for at in self.other_critical_speeds
            if at.case == _RIGID_FILMS
        ):
            yield "A stiffer film would move a critical speed through the rated speed."
        if line.propeller and line.propeller.polar_inertia_kg_m2 is None:
            yield "The overhung mass has no inertia, which makes the frequencies too high."

    def _not_checked(self) -> Iterator[str]:
        yield "whirling amplitudes and the films' stability"
        if not any(at.state == "on its film" for at in self.supports):
            yield "the films' stiffness (it needs a condition with an rpm, and a full film)"
        if any(segment.medium == "water" for segment in self.line.segments):
            yield "water that the bare shaft entrains"

    def tables(self) -> list[ResultTable]:
        modes: list[Row] = [
            {
                "Mode": number,
                "Frequency [Hz]": mode.frequency_Hz,
                "Whirl": mode.whirl,
                "Largest at x [mm]": round(mode.largest_at_mm),
            }
            for number, mode in enumerate(self.modes, 1)
        ]
        state = f"condition {quoted(self.condition)}" if self.condition else "as drawn"
        rows = {
            "Whirling critical speeds": [at.row() for at in self.critical_speeds],
            "Whirling critical speeds in other cases": [
                at.row() for at in self.other_critical_speeds if at.order == self.orders[-1]
            ],
            f"Whirling modes at {self.rpm:g} rpm": modes,
            f"Supports, {state}": list(map(_support_row, self.supports)),
        }
        places = dict.fromkeys(("Mode", "Order", "Largest at x [mm]"), 0) | {"Frequency [Hz]": 2}
        places |= dict.fromkeys(_support_row(self.supports[0]), 0)
        return [result_table(caption, at, places) for caption, at in rows.items() if at]

    def to_dict(self) -> dict[str, Any]:
        speeds, orbits = self.campbell()
        return {
            "name": self.line.name,
            "synthetic": self.line.synthetic,
            "rpm": self.rpm,
            "condition": self.condition,
            "modes": [asdict(mode) for mode in self.modes],
            "critical_speeds": [asdict(at) for at in self.critical_speeds],
            "other_critical_speeds": [asdict(at) for at in self.other_critical_speeds],
            "speeds_to_avoid": [asdict(at) for at in self.speeds_to_avoid],
            "supports": [asdict(at) for at in self.supports],
            "campbell": {"rpm": speeds, "frequency_Hz": orbits.Hz, "forward": orbits.forward},
            "conclusion": asdict(self.conclusion),
        }


def whirling(line: ShaftLine, rpm: float | None = None, condition: str | None = None) -> Whirling:
    """The line's forward and backward whirling modes, and its critical speeds.

    Parameters
    ----------
    line : ShaftLine
    rpm : float
        The speed of the `modes`. By default the condition's, or else the rated one, or else 0.
    condition : str
        The state of the alignment, which says which bearings carry the shaft and gives their
        films. By default the service condition nearest the rating, with the others as a check.

    Examples
    --------
    >>> sw.whirling(sw.example_line(), condition="hot, light").modes[0].whirl
    'backward'
    """
    if rpm is not None and not 0 <= rpm <= _FASTEST_RPM:
        raise InputError(f"The speed must be from 0 to {_FASTEST_RPM:g} rpm.", option="--rpm")
    check_inertias(line)
    names = [condition] if condition else [at.name for at in service_conditions(line)]
    chosen = names[0] if names else None
    state = line.under(chosen)
    supports = supports_of(state.solve())
    rotor = at_rpm = Rotor(line, supports)

    own_rpm = abs(state.running_rpm or 0.0)
    if rpm is None:
        rpm = own_rpm or (line.drive.rpm if line.drive else 0.0)
    elif own_rpm and rpm != own_rpm and state.state:
        # The same loads, on the films of this speed.
        slowed = state.changed(state=state.state.model_copy(update={"rpm": float(rpm)}))
        at_rpm = Rotor(line, supports_of(slowed.solve()))
    orbits = at_rpm.spinning(rpm, _MODES)
    modes = tuple(
        WhirlMode(float(hertz), _sense(forward), at_rpm.nodes_mm, *shape)
        for hertz, forward, shape in zip(
            orbits.Hz, orbits.forward, at_rpm.shapes(orbits), strict=True
        )
    )
    return Whirling(line, rpm, chosen, supports, rotor, modes, _others(line, supports, names[1:]))


def _others(
    line: ShaftLine, supports: tuple[WhirlSupport, ...], conditions: list[str]
) -> dict[str, tuple[WhirlSupport, ...]]:
    # A film's damping stiffens it at blade rate, so the truth lies between it and a rigid one.
    stiff = tuple(at.with_rigid_film() for at in supports)
    cases = {_RIGID_FILMS: stiff} if stiff != supports else {}
    for name in conditions:
        held = supports_of(line.under(name).solve())
        if held not in (supports, *cases.values()):
            cases[f"in condition {quoted(name)}"] = held
    return cases


def _sense(forward: bool) -> Literal["forward", "backward"]:
    return "forward" if forward else "backward"


def _support_row(support: WhirlSupport) -> Row:
    """A blank is rigid."""
    row: Row = {"Bearing": support.bearing, "State": support.state}
    total = [len(support.points_mm) * at for at in support.stiffness_kN_mm]
    parts = {
        "Seat, {} [kN/mm]": support.seat_kN_mm,
        "Film, {} [kN/mm]": support.film_kN_mm,
        "Acting, {} [kN/mm]": total,
        "Tilt, {} [kNm/mrad]": support.tilt_kNm_mrad,
    }
    for part, pair in parts.items():
        for plane, value in zip(("vertical", "horizontal"), pair, strict=True):
            row[part.format(plane)] = value if math.isfinite(value) else math.nan
    return row
