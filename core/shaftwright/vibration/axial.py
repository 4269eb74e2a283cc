"""Axial vibration: the line on its thrust bearing, under the propeller's thrust at blade rate."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shaftwright.errors import InputError
from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.dynamics.elements import System, assemble, discs, rods, springs
from shaftwright.mechanics.dynamics.solvers import harmonic_response, modes
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.result_tables import Row, result_table
from shaftwright.mechanics.line.vibration_data import ThrustBearing
from shaftwright.results import ResultTable, Verdict
from shaftwright.vibration.criticals import (
    OVERSPEED,
    CriticalSpeed,
    bladed,
    critical_speeds,
    judged,
    ranges_around,
)
from shaftwright.vibration.mesh import Mesh
from shaftwright.vibration.speeds import SpeedRange

_MODES, _ELEMENTS, _SPEEDS = 6, 200, 150
# Ships' thrust bearings lie well inside this range, in kN/mm.
_USUAL_STIFFNESS = 10, 1e5


@dataclass(frozen=True)
class AxialMode:
    frequency_Hz: float
    x_mm: Array = field(repr=False)
    shape: Array = field(repr=False)


@dataclass(frozen=True)
class AxialResponse:
    """Amplitudes at blade rate. Only the ratio is known without the propeller's thrust."""

    rpm: Array
    force_ratio: Array
    """The force in the thrust bearing over that at the propeller."""
    thrust_kN: Array | None = None
    propeller_mm: Array | None = None
    thrust_bearing_kN: Array | None = None

    def columns(self) -> dict[str, Array]:
        named = {
            "Speed [rpm]": self.rpm,
            "Bearing force / thrust": self.force_ratio,
            "Thrust at the propeller [kN]": self.thrust_kN,
            "Propeller's motion [mm]": self.propeller_mm,
            "Force in the thrust bearing [kN]": self.thrust_bearing_kN,
        }
        return {name: values for name, values in named.items() if values is not None}


@dataclass(frozen=True)
class AxialVibration:
    line: ShaftLine
    thrust_bearing: ThrustBearing
    modes: tuple[AxialMode, ...]
    mesh: Mesh = field(repr=False)
    system: System = field(repr=False)

    @cached_property
    def critical_speeds(self) -> list[CriticalSpeed]:
        propeller, hertz = bladed(self.line), [mode.frequency_Hz for mode in self.modes]
        if not (propeller and propeller.blades):
            return []
        return critical_speeds(self.line, propeller.blades, hertz, ["axial vibration"] * len(hertz))

    def response(self, rpm: ArrayLike) -> AxialResponse:
        """At these speeds. The thrust goes with the square of the speed."""
        line, propeller, speeds = self.line, bladed(self.line), np.atleast_1d(rpm).astype(float)
        if not (propeller and propeller.blades):
            raise InputError(f"{line.name}: the response needs the propeller's blades. Add them.")
        given, system = line.vibration, self.system
        (at_propeller, at_bearing), _ = self.mesh.nearest(
            [propeller.x_mm, self.thrust_bearing.x_mm]
        )
        force = np.zeros((len(self.mesh.nodes_mm), 1))
        force[at_propeller] = 1e6  # so that the motion is in mm for 1 kN
        # A loss factor of twice the damping ratio gives every mode that ratio at its resonance.
        loss = [(system.stiffness, 2j * given.axial_damping_percent / 100)]
        motion = harmonic_response(system, propeller.blades * speeds * np.pi / 30, force, loss)
        mm_per_kN = np.abs(motion[..., 0])
        ratio = self.thrust_bearing.stiffness_kN_mm * mm_per_kN[:, at_bearing]
        if not (line.drive and given.thrust_kN and given.thrust_variation_percent):
            return AxialResponse(speeds, ratio)
        thrust = given.thrust_kN * given.thrust_variation_percent / 100
        thrusts = thrust * (speeds / line.drive.rpm) ** 2
        moved = thrusts * mm_per_kN[:, at_propeller]
        return AxialResponse(speeds, ratio, thrusts, moved, thrusts * ratio)

    @cached_property
    def sweep(self) -> AxialResponse | None:
        """To well past the rated speed, through each resonance. None without blades."""
        criticals = [at.rpm for at in self.critical_speeds]
        if not criticals:
            return None
        top = 1.5 * (self.line.drive.rpm if self.line.drive else criticals[0])
        peaks = [rpm for rpm in criticals if rpm < top and self._damped]
        return self.response(np.union1d(np.linspace(0, top, _SPEEDS + 1)[1:], peaks))

    @property
    def _damped(self) -> bool:
        return self.line.vibration.axial_damping_percent > 0

    @cached_property
    def in_service(self) -> AxialResponse | None:
        """At each critical speed in the running range, and last at the rated speed."""
        if not (self.line.drive and self.critical_speeds):
            return None
        rated = self.line.drive.rpm
        peaks = [at.rpm for at in self.critical_speeds if at.rpm < OVERSPEED * rated]
        return self.response([*(peaks if self._damped else ()), rated])

    @property
    def speeds_to_avoid(self) -> list[SpeedRange]:
        return ranges_around(self.line, self.critical_speeds)

    @property
    def conclusion(self) -> Verdict:
        doubts, left = [*self._doubts()], [*self._not_checked()]
        return judged(self.line, "axial", self.critical_speeds, doubts, left)

    def _doubts(self) -> Iterator[str]:
        stiffness, (low, high) = self.thrust_bearing.stiffness_kN_mm, _USUAL_STIFFNESS
        if not low <= stiffness <= high:
            yield f"Check the unit: a thrust bearing of {stiffness:g} kN/mm is not a ship's."
        response, variation = self.in_service, self.line.vibration.thrust_variation_percent
        if response and variation and response.force_ratio.max() * variation > 100:
            rpm = response.rpm[response.force_ratio.argmax()]
            yield f"At {rpm:.0f} rpm the force in the thrust bearing reverses."

    def _not_checked(self) -> Iterator[str]:
        if self.line.engine:
            yield "the crankshaft's own axial modes and firing forces (ask the engine's maker)"
        if not (self.sweep and self.sweep.thrust_kN is not None):
            yield "axial amplitudes (they need thrust_kN and thrust_variation_percent)"

    def tables(self) -> list[ResultTable]:
        rows: dict[str, list[Row]] = {
            "Axial critical speeds": [at.row() for at in self.critical_speeds],
            "Axial modes": [
                {"Mode": number, "Frequency [Hz]": mode.frequency_Hz}
                for number, mode in enumerate(self.modes, 1)
            ],
        }
        if self.in_service:
            columns, damping = self.in_service.columns(), self.line.vibration.axial_damping_percent
            rows[f"Axial amplitudes at blade rate, with {damping:g} % damping"] = [
                dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
            ]
        places = {"Mode": 0, "Order": 0, "Frequency [Hz]": 2}
        return [result_table(caption, at, places) for caption, at in rows.items() if at]

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.line.name,
            "synthetic": self.line.synthetic,
            "modes": [asdict(mode) for mode in self.modes],
            "critical_speeds": [asdict(at) for at in self.critical_speeds],
            "speeds_to_avoid": [asdict(at) for at in self.speeds_to_avoid],
            "response": self.sweep and asdict(self.sweep),
            "conclusion": asdict(self.conclusion),
        }


def axial_vibration(line: ShaftLine) -> AxialVibration:
    """The line's axial modes and critical speeds, and its `response` to thrust at blade rate.

    Parameters
    ----------
    line : ShaftLine
        With its `thrust_bearing`.

    Examples
    --------
    >>> sw.axial_vibration(sw.example_line()).critical_speeds[0].margin_percent > 20
    True
    """
    bearing = line.thrust_bearing
    if bearing is None:
        raise InputError(
            f"{line.name}: axial vibration needs a [thrust_bearing] with x_mm and stiffness_kN_mm."
        )
    if not line.start_mm <= bearing.x_mm <= line.end_mm:
        raise InputError(
            f"{line.name}: the thrust bearing at x = {bearing.x_mm:g} mm is beyond the shaft. "
            "Correct its x_mm."
        )
    places = [bearing.x_mm, *(load.x_mm for load in line.loads)]
    masses = [line.vibration.with_water(load, load.mass_kg, "axial") for load in line.loads]
    mesh = Mesh(line, places, _ELEMENTS)
    nodes, size = mesh.nearest(places)[0], len(mesh.nodes_mm)
    system = assemble(
        size,
        rods(np.arange(size - 1)[:, None] + [0, 1], *mesh.axial_rods()),
        discs(nodes, [bearing.mass_kg, *masses]),
        springs(nodes[:1], 1e6 * bearing.stiffness_kN_mm),
    )
    found = modes(system, _MODES)
    if not len(found.rad_s):
        raise InputError(f"{line.name}: nothing on the line has a mass. Give it its density.")
    axial_modes = tuple(
        AxialMode(float(rad_s / (2 * np.pi)), mesh.nodes_mm, shape / shape[np.abs(shape).argmax()])
        for rad_s, shape in zip(found.rad_s, found.shapes.T, strict=True)
    )
    return AxialVibration(line, bearing, axial_modes, mesh, system)
