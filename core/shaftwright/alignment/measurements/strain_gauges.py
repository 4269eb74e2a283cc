"""Bending moments in both planes, from strain gauges read while the shaft is turned.

A gauge at the angle θ from the top, towards port, reads ε = ε₀ − (Mv·cos θ + Mh·sin θ) / (E·W).
The fit takes the zero ε₀ out, so the bridge need not be balanced.
"""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from shaftwright.alignment.measurements import sheets
from shaftwright.alignment.measurements.reverse_readings import KINDS, Reading
from shaftwright.alignment.measurements.sheets import Floats, find_column, require_column, tidied
from shaftwright.errors import InputError
from shaftwright.files.tables import Column, Table
from shaftwright.files.text import name_key, quoted
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.model import LineModel
from shaftwright.mechanics.line.result_tables import result_table
from shaftwright.results import ResultTable, Verdict

MAX_ROWS = 50_000
MIN_ANGLES = 4
# Steel yields near here, so such a sheet has the wrong unit or bridge.
IMPOSSIBLE_MICROSTRAIN = 1500
BRIDGE_OUTPUTS = {"mV/V": 1000, "µV/V": 1}
"""Units of a bridge's output, in µV/V."""

_ACTIVE_GAUGES = {"quarter": 1, "half": 2, "full": 4}
_X = ("x", "Distance", "Position", "At")
_ANGLE_HEADER = re.compile(r"(\d{1,3}(?:\.\d+)?) ?(?:°|º|deg(?:rees?)?)?", re.I)
_X_HEADER = re.compile(r"x ?=? ?(\d{1,7}(?:\.\d{1,2})?) ?(?:mm)?", re.I)
_USUAL = KINDS["Bending strain"]
# Readings further than this from the sine, in usual uncertainties, are to be taken again.
_MOST_MISFIT = 2.0


class StrainSetup(sheets.Settings):
    """How strain gauges were wired and read.

    Parameters
    ----------
    bridge : str
        "quarter", "half" or "full": one, two or four gauges add up in a reading. Give "quarter"
        if the indicator already divides by that number.
    at_90 : str
        "port" or "starboard": where the gauge that is on top at 0° lies at 90°.
    gauge_factor : float, optional
        Needed for readings in mV/V, and with `indicator_factor`.
    indicator_factor : float, optional
        The gauge factor that an indicator of strain was set to, if not the gauges' own.
    tension : str
        "positive" or "negative": how tension in that gauge reads.
    condition : str, optional
        The line's condition when it was measured. By default the line as drawn.

    Examples
    --------
    >>> sw.StrainSetup(bridge="half", at_90="port", gauge_factor=2.08).tension
    'positive'
    """

    bridge: Literal["quarter", "half", "full"] = Field(description="the kind of bridge")
    at_90: Literal["port", "starboard"] = Field(description="where the gauge lies at 90°")
    gauge_factor: float | None = Field(default=None, ge=0.5, le=200)
    indicator_factor: float | None = Field(default=None, ge=0.5, le=200)
    tension: Literal["positive", "negative"] = "positive"
    condition: str | None = None


@dataclass(frozen=True, eq=False)
class GaugeStation:
    """A sagging moment is positive, and so is one that bends the shaft's ends to port."""

    x_mm: float
    moment_kNm: float
    uncertainty_kNm: float
    horizontal_moment_kNm: float
    horizontal_uncertainty_kNm: float
    calculated_kNm: float
    calculated_horizontal_kNm: float
    stress_MPa: float
    misfit_microstrain: float
    """The largest distance of a reading from the fitted sine."""
    consistent: bool
    angles_deg: Floats
    """From the top, towards port."""
    microstrain: Floats
    """Of one gauge, without the bridge's zero."""
    top_microstrain: float
    port_microstrain: float


@dataclass(frozen=True, eq=False)
class StrainMoments(sheets.SheetResult):
    stations: tuple[GaugeStation, ...]
    notes: tuple[str, ...]

    @property
    def passed(self) -> bool | None:
        """Moments have no limit of their own, so only readings that disagree are judged."""
        return None if all(at.consistent for at in self.stations) else False

    @property
    def readings(self) -> list[Reading]:
        """For a reverse calculation, without the stations that are to be measured again."""
        return [
            Reading(quantity, at.x_mm, round(moment, 3), round(uncertainty, 3) or 0.001)
            for at in self.stations
            if at.consistent
            for quantity, moment, uncertainty in (
                ("Bending moment", at.moment_kNm, at.uncertainty_kNm),
                ("Horizontal moment", at.horizontal_moment_kNm, at.horizontal_uncertainty_kNm),
            )
        ]

    @property
    def conclusion(self) -> Verdict:
        left = "bearing loads and offsets, which a reverse calculation gives", "the gauges' angle"
        if again := [f"{at.x_mm:g}" for at in self.stations if not at.consistent]:
            headline = f"The readings at x = {', '.join(again)} mm do not lie on a sine"
            detail = "Look for a slip of the pen, a drifting zero or torque left in the shaft."
            return Verdict(headline, "bad", f"{detail} Measure again.", left)
        top = max(self.stations, key=lambda at: abs(at.moment_kNm - at.calculated_kNm))
        side = max(self.stations, key=lambda at: abs(at.horizontal_moment_kNm))
        detail = (
            f"Furthest from the calculation: {top.moment_kNm:+.1f} ± {2 * top.uncertainty_kNm:.1f} "
            f"kNm (95 %) at x = {top.x_mm:g} mm, against {top.calculated_kNm:+.1f}. The largest "
            f"horizontal moment is {side.horizontal_moment_kNm:+z.1f} ± "
            f"{2 * side.horizontal_uncertainty_kNm:.1f} kNm, at x = {side.x_mm:g} mm."
        )
        count = len(self.stations)
        headline = f"Moments in both planes at {count} station{'s' * (count > 1)}"
        return Verdict(headline, "neutral", detail, left)

    def tables(self) -> list[ResultTable]:
        rows = (
            {
                "x [mm]": at.x_mm,
                "Vertical [kNm]": at.moment_kNm,
                "± 95 % [kNm]": 2 * at.uncertainty_kNm,
                "Calculated [kNm]": at.calculated_kNm,
                "Horizontal [kNm]": at.horizontal_moment_kNm,
                "Horizontal ± 95 % [kNm]": 2 * at.horizontal_uncertainty_kNm,
                "Calculated horizontal [kNm]": at.calculated_horizontal_kNm,
                "Stress [MPa]": at.stress_MPa,
                "Misfit [µε]": at.misfit_microstrain,
                "Readings": "agree" if at.consistent else "DISAGREE",
            }
            for at in self.stations
        )
        return [result_table("Bending moments", rows, {"Misfit [µε]": 1})]


def evaluate_strain(table: Table, setup: StrainSetup, line: ShaftLine) -> StrainMoments:
    """Bending moments in both planes, from a sheet of strain gauges at four or more shaft angles.

    Parameters
    ----------
    table : the sheet, from `read_table`
        With x, angle and reading in columns; or a column for each angle; or one for each gauge.
    setup : StrainSetup
    line : ShaftLine
        It gives the section at each gauge, and the moments to compare with.

    Returns
    -------
    A result with its `stations`, `conclusion`, and `readings` for `reverse_calculate`.

    Examples
    --------
    >>> with open("strain.csv", "w") as file:
    ...     print("x [mm],0 [um/m],90 [um/m],180 [um/m],270 [um/m]", file=file)
    ...     print("7500,60,5,-50,5", file=file)
    >>> setup = sw.StrainSetup(bridge="half", at_90="port")
    >>> result = sw.evaluate_strain(sw.read_table("strain.csv"), setup, sw.example_line())
    >>> round(result.stations[0].moment_kNm, 1)
    -41.2
    """
    sheets.check_size(table, MAX_ROWS)
    x, angles, strain = _read(table, setup)
    if setup.at_90 == "starboard":
        angles = -angles
    model, places = line.under(setup.condition).model(), np.unique(x)
    notes = [*table.notes, *(_place_note(model, at, table.name) for at in places)]
    curves = model.respond().curves(places)
    calculated = zip(places, curves.moment_kNm, curves.horizontal_moment_kNm, strict=True)
    stations = [
        _fit(model, at, angles[x == at] % 360, strain[x == at], moments, table.name)
        for at, *moments in calculated
    ]
    return StrainMoments(tuple(stations), tuple(filter(None, notes)))


def _fit(
    model: LineModel, x: float, angles: Floats, strain: Floats, calculated: list[float], source: str
) -> GaugeStation:
    distinct = np.unique(angles.round(3))
    if len(distinct) < MIN_ANGLES or np.diff(distinct, append=distinct[0] + 360).max() >= 180:
        raise InputError(
            f"{source}: the gauge at x = {x:g} mm needs readings at {MIN_ANGLES} or more angles "
            "all round the shaft, such as 0°, 90°, 180° and 270°. Add them."
        )
    turn = np.radians(angles)
    design = np.column_stack([np.cos(turn), np.sin(turn), np.ones(len(turn))])
    fitted = np.linalg.lstsq(design, strain)[0]
    residuals, bending = strain - design @ fitted, fitted[:2]
    amplitude, misfit = float(np.hypot(*bending)), float(abs(residuals).max())
    if amplitude > IMPOSSIBLE_MICROSTRAIN:
        raise InputError(
            f"{source}: a bending strain of {amplitude:.0f} µε at x = {x:g} mm is not possible. "
            "Check the unit, the bridge and the gauge factor."
        )
    scatter = residuals @ residuals / (len(turn) - 3) * np.linalg.inv(design.T @ design).diagonal()
    # A shaft that stops 1.7° from its mark moves 3 % of one plane's strain into the other, so the
    # usual share is of the amplitude in both.
    usual = np.hypot(_USUAL.floor, _USUAL.share * amplitude)
    at = np.array([x])
    modulus = float(model.sections.youngs_modulus_GPa(at)[0])
    per_strain = 1e-9 * modulus * model.sections.section_modulus_mm3(at)[0]
    moments, errors = -per_strain * bending, per_strain * np.sqrt(scatter[:2] + usual**2)
    return GaugeStation(
        x_mm=float(x),
        moment_kNm=tidied(moments[0]),
        uncertainty_kNm=float(errors[0]),
        horizontal_moment_kNm=tidied(moments[1]),
        horizontal_uncertainty_kNm=float(errors[1]),
        calculated_kNm=tidied(calculated[0]),
        calculated_horizontal_kNm=tidied(calculated[1]),
        stress_MPa=modulus * amplitude / 1000,
        misfit_microstrain=tidied(misfit),
        consistent=bool(misfit <= _MOST_MISFIT * usual),
        angles_deg=angles,
        microstrain=strain - fitted[2],
        top_microstrain=tidied(bending[0]),
        port_microstrain=tidied(bending[1]),
    )


def _place_note(model: LineModel, x_mm: float, source: str) -> str:
    """Refuse a place where the line has no real surface, and remark on one beside a step."""
    line, (throws_aft, throws_end) = model.line, model.line.throws_mm
    if not line.start_mm <= x_mm <= line.end_mm or throws_aft <= x_mm <= throws_end:
        raise InputError(
            f"{source}: x = {x_mm:g} mm is beyond the shaft or among the cranks. Count it from "
            "the shaft's aft end."
        )
    for bearing in line.bearings:
        if abs(x_mm - bearing.x_mm) < (bearing.length_mm or 0) / 2:
            raise InputError(
                f"{source}: x = {x_mm:g} mm is inside '{bearing.name}'. Count it from the shaft's "
                "aft end."
            )
    outer = model.sections.diameters(np.array([x_mm]))[0]
    beside = model.sections.diameters(x_mm + outer * [-0.5, 0.5])[0]
    if abs(beside / outer - 1).max() < 0.05:
        return ""
    return (
        f"The gauge at x = {x_mm:g} mm is within half a diameter of a step, where strain is not "
        f"that of a plain beam. The section is taken as {outer[0]:g} mm across."
    )


def _read(table: Table, setup: StrainSetup) -> Floats:
    """Rows of x, the angle in degrees, and one gauge's strain in µε."""
    if angle := find_column(table, "Angle", "Shaft angle", "Rotation"):
        angles = table.numbers(angle, "°" if angle.unit else None)
        gauges = _headed(table, _X_HEADER)
        if not gauges:
            reading = require_column(table, "Reading", "Strain", "Output", "Value")
            gauges = [(_places(table), reading)]
        parts = [(x, angles, _strain(table, column, setup)) for x, column in gauges]
    elif turned := _headed(table, _ANGLE_HEADER):
        x = table.numbers(require_column(table, *_X), "mm")
        parts = [(x, at, _strain(table, column, setup)) for at, column in turned]
    else:
        raise InputError(
            f"{table.name}: the sheet has no angles. Add a column 'Angle [°]', or head a column "
            "for each angle as in '90 [µε]'."
        )
    rows = np.hstack([np.broadcast_arrays(*part) for part in parts])
    rows = rows[:, ~np.isnan(rows[2])]
    if not rows.size:
        raise InputError(f"{table.name}: the sheet has no readings. Enter them.")
    return rows


def _headed(table: Table, pattern: re.Pattern[str]) -> list[tuple[Floats, Column]]:
    """The columns whose names hold a number, each with that number."""
    matches = ((pattern.fullmatch(column.name[:40]), column) for column in table.columns)
    return [(np.array(float(match[1])), column) for match, column in matches if match]


def _places(table: Table) -> Floats:
    """An empty x is that of the row above, as merged cells leave it."""
    column = require_column(table, *_X)
    x = table.numbers(column, "mm", blanks=True)
    if np.isnan(x[0]):
        raise InputError(f"{table.place(0, column)}: It is empty. Enter the gauge's place.")
    return x[np.maximum.accumulate(np.where(np.isnan(x), 0, np.arange(len(x))))]


def _strain(table: Table, column: Column, setup: StrainSetup) -> Floats:
    outputs = {name_key(unit): size for unit, size in BRIDGE_OUTPUTS.items()} | {"uv/v": 1}
    if size := outputs.get(name_key(column.unit or "")):
        # A bridge gives a quarter of the gauge factor times its arms' summed strain.
        shown, factor = 4 * size * table.numbers(column, blanks=True), 1.0
    else:
        shown, factor = table.numbers(column, "µε", blanks=True), setup.indicator_factor or 0.0
    if factor and not setup.gauge_factor:
        raise InputError(
            f"{table.name}: {quoted(column.header)} needs the gauge factor. Enter it.",
            option="--gauge-factor",
        )
    scale = factor / setup.gauge_factor if factor and setup.gauge_factor else 1.0
    return shown * scale / _ACTIVE_GAUGES[setup.bridge] * (1 if setup.tension == "positive" else -1)
