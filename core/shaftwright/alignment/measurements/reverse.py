"""The reverse calculation: the offsets that best explain what was measured, and how well."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from pydantic import Field

from shaftwright.alignment.measurements import sheets
from shaftwright.alignment.measurements.reverse_posterior import OffsetPosterior
from shaftwright.alignment.measurements.reverse_readings import (
    PlacedReadings,
    Reading,
    read_readings,
)
from shaftwright.alignment.measurements.reverse_unknowns import ENGINE_SEAT_MM, Unknown, unknowns_of
from shaftwright.alignment.measurements.sheets import Floats, Settings, match_name, tidied
from shaftwright.errors import InputError
from shaftwright.files.tables import Table
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.result_tables import result_table
from shaftwright.results import ResultTable, Verdict

DETERMINED = 0.35
"""The readings determine a figure if they narrow it to this share of its expected spread."""
_UNLIKELY = 0.005


class ReverseSetup(Settings):
    """The settings of a reverse calculation. Each is optional.

    Parameters
    ----------
    condition : str
        The line's condition when it was measured. By default the line as drawn.
    reference : (str, str)
        The bearings that keep their design offsets. By default the two aftmost.
    spread_mm : float
        How far a bearing may well be from its design offset: one standard deviation.

    Examples
    --------
    >>> sw.ReverseSetup(reference=("Stern tube", "Main 1")).spread_mm
    1.0
    """

    condition: str | None = None
    reference: tuple[str, str] | None = None
    spread_mm: float = Field(default=1.0, ge=0.001, le=50)


@dataclass(frozen=True)
class FoundChange:
    """A departure from the design, with one standard deviation."""

    name: str
    unit: str
    change: float
    uncertainty: float
    determined: bool


@dataclass(frozen=True)
class FoundOffset:
    name: str
    x_mm: float
    design_mm: float
    offset_mm: float
    uncertainty_mm: float
    determined: bool
    load_kN: float
    load_uncertainty_kN: float
    """Half the wider side of the load's band. Away from lift-off, one standard deviation."""
    load_low_kN: float
    load_high_kN: float
    offset_port_mm: float | None = None
    """Found only from readings in the horizontal plane."""
    port_uncertainty_mm: float | None = None


@dataclass(frozen=True)
class ExplainedReading:
    reading: str
    unit: str
    measured: float
    uncertainty: float
    design: float
    explained: float

    @property
    def misfit(self) -> float:
        return (self.measured - self.explained) / self.uncertainty


@dataclass(frozen=True)
class Reverse(sheets.SheetResult):
    bearings: tuple[FoundOffset, ...]
    estimates: tuple[FoundChange, ...]
    readings: tuple[ExplainedReading, ...]
    reference: tuple[str, str]
    undetermined: tuple[str, ...]
    """A sentence on each thing that the readings cannot determine."""
    passed: bool
    """Whether any plausible offsets explain the readings within their uncertainties."""
    notes: tuple[str, ...]
    line: ShaftLine = field(repr=False)
    """The line as drawn, with the offsets and slopes that were found."""

    @property
    def conclusion(self) -> Verdict:
        left: tuple[str, ...] = "the loads against their limits", "errors in the line's data"
        if self.bearings[0].offset_port_mm is None:
            left += ("horizontal offsets",)
        if not self.passed:
            worst = max(self.readings, key=lambda reading: abs(reading.misfit)).reading
            detail = (
                f"Do not rely on the result. The worst is: {worst}. Check its sign and unit, the "
                "line, and the spread."
            )
            return Verdict("No plausible offsets explain these readings", "bad", detail, left)
        headline, detail = "The readings determine no offset by itself", "Add other readings."
        if known := [estimate for estimate in self.estimates if estimate.determined]:
            top = max(known, key=lambda estimate: abs(estimate.change) / estimate.uncertainty)
            headline = f"The readings determine {len(known)} of {len(self.estimates)} unknowns"
            size = f"{top.change:+.2f} ± {2 * top.uncertainty:.2f} {top.unit}"
            detail = f"The clearest: {top.name} is {size} from the design (95 %)."
        return Verdict(headline, "neutral", detail, left)

    def tables(self) -> list[ResultTable]:
        words = {True: "determined", False: "NOT determined"}
        offsets = (
            {
                "Bearing": at.name,
                "Design [mm]": at.design_mm,
                "Offset [mm]": at.offset_mm,
                "± 95 % [mm]": 2 * at.uncertainty_mm,
                "Height is": "reference" if at.name in self.reference else words[at.determined],
                "Load [kN]": at.load_kN,
                "95 % from [kN]": at.load_low_kN,
                "95 % to [kN]": at.load_high_kN,
            }
            | (
                {}
                if at.port_uncertainty_mm is None
                else {"To port [mm]": at.offset_port_mm}
                | {"To port ± 95 % [mm]": 2 * at.port_uncertainty_mm}
            )
            for at in self.bearings
        )
        departures = (
            {"Unknown": at.name, "From design": at.change, "± 95 %": 2 * at.uncertainty}
            | {"Unit": at.unit, "Determined": "yes" if at.determined else "NO"}
            for at in self.estimates
        )
        readings = (
            {name.capitalize(): value for name, value in vars(at).items()}
            | {"Misfit [σ]": at.misfit}
            for at in self.readings
        )
        return [
            result_table("Offsets found", offsets),
            result_table("Departures from the design", departures),
            result_table("Readings explained", readings, {"Misfit [σ]": 1}),
        ]


def reverse_calculate(
    readings: Table | Sequence[Reading], setup: ReverseSetup, line: ShaftLine
) -> Reverse:
    """The most probable offsets, given the readings and the design.

    Horizontal offsets are found too where there are readings in that plane.

    Parameters
    ----------
    readings : a list of `Reading`, or a sheet from `read_table`
    setup : ReverseSetup
    line : ShaftLine
        The design.

    Returns
    -------
    A result with each of the `bearings`' offset and load, `undetermined`, `conclusion`, and
    the `line` as measured.

    Examples
    --------
    >>> readings = [sw.Reading("Bearing load", "Intermediate", 70, uncertainty=0.1)]
    >>> result = sw.reverse_calculate(readings, sw.ReverseSetup(), sw.example_line())
    >>> round(result.bearings[1].load_kN)
    70
    """
    from scipy.special import chdtri

    source = readings.name if isinstance(readings, Table) else "The readings"
    notes = readings.notes if isinstance(readings, Table) else ()
    readings = read_readings(readings) if isinstance(readings, Table) else readings
    model = line.under(setup.condition).model()
    placed, reference = PlacedReadings(model, readings, source), _reference(line, setup)
    unknowns, basis, own_rows = unknowns_of(line, reference, setup.spread_mm, placed.sideways)
    posterior = OffsetPosterior(model, placed, basis)
    most_chi_square = float(chdtri(len(readings), _UNLIKELY))
    found, covariance, chi_square = posterior.most_probable(most_chi_square)
    low, high = posterior.load_bands(found, covariance)
    unloaded = (low <= 0) & (high >= 0)
    # No reading shows how far below the shaft an unloaded bearing is, so it gets its prior back.
    rows = [row for bearing, row in own_rows.items() if unloaded[bearing]]
    covariance[rows, rows] += 1 - 1 / np.linalg.inv(covariance)[rows, rows]

    response, moves = posterior.respond(found), (found @ basis).reshape(3, -1)
    variances = np.einsum("ia,ij,ja->a", basis, covariance, basis)
    errors, _, port_errors = np.sqrt(variances.clip(0)).reshape(3, -1)
    load_errors = np.maximum(high - response.loads_kN, response.loads_kN - low) / 2
    estimates, undetermined = _judge(unknowns, basis, found, covariance)
    for index in np.flatnonzero(unloaded):
        name = line.bearing_names[index]
        perhaps = f"may be unloaded, or may carry up to {high[index]:.1f} kN"
        load = perhaps if high[index] else "is unloaded"
        cure = " Offsets are counted from it, so choose another reference." * (name in reference)
        undetermined.append(
            f"{name} {load}. No reading shows the gap above an unloaded bearing.{cure}"
        )
    if len(line.main_bearings) > 3:
        undetermined.append(
            "Single main bearings are assumed to lie within about "
            f"{2 * ENGINE_SEAT_MM * setup.spread_mm:g} mm of the engine's smooth curve."
        )
    undetermined.append(
        "A shift or tilt of all bearings together changes no load, so offsets are counted from "
        f"the line through {' and '.join(reference)}."
    )
    bearings = [
        FoundOffset(
            name=at.name,
            x_mm=at.x_mm,
            design_mm=at.offset_mm,
            offset_mm=tidied(at.offset_mm + moves[0, i]),
            uncertainty_mm=tidied(errors[i]),
            determined=bool(errors[i] <= DETERMINED * setup.spread_mm),
            load_kN=float(response.loads_kN[i]),
            load_uncertainty_kN=float(load_errors[i]),
            load_low_kN=tidied(low[i]),
            load_high_kN=tidied(high[i]),
            offset_port_mm=tidied(at.offset_port_mm + moves[2, i]) if placed.sideways else None,
            port_uncertainty_mm=tidied(port_errors[i]) if placed.sideways else None,
        )
        for i, at in enumerate(line.bearings)
    ]
    figures = placed.values, placed.errors, *map(placed.predict, (model.respond(), response))
    explained = [
        ExplainedReading(reading.label, reading.unit, *row)
        for reading, row in zip(readings, np.transpose(figures).tolist(), strict=True)
    ]
    return Reverse(
        bearings=tuple(bearings),
        estimates=tuple(estimates),
        readings=tuple(explained),
        reference=reference,
        undetermined=tuple(undetermined),
        passed=bool(chi_square <= most_chi_square),
        notes=notes,
        line=line.moved(*moves.round(6)).changed(as_measured=True),
    )


def _judge(
    unknowns: list[Unknown], basis: Floats, found: Floats, covariance: Floats
) -> tuple[list[FoundChange], list[str]]:
    weights = np.array([basis @ unknown.weights for unknown in unknowns]).reshape(-1, len(basis))
    joint = weights @ covariance @ weights.T
    errors = np.sqrt(np.diag(joint))
    estimates = [
        FoundChange(u.name, u.unit, float(change), error, error <= DETERMINED * u.spread)
        for u, change, error in zip(unknowns, weights @ found, errors.tolist(), strict=True)
    ]
    precision = np.linalg.pinv(joint / np.outer(errors, errors))
    # The conditional errors: what would be left of each if all other unknowns were known.
    alone = errors / np.sqrt(np.diag(precision))
    sentences = []
    for index, (unknown, estimate) in enumerate(zip(unknowns, estimates, strict=True)):
        if estimate.determined:
            continue
        correlations = abs(precision[index]) * alone / errors * (np.arange(len(unknowns)) != index)
        cause = "no reading responds enough to it"
        if alone[index] <= DETERMINED * unknown.spread:
            other = unknowns[int(correlations.argmax())].name
            cause = f"the readings do not tell it apart from the {other[0].lower()}{other[1:]}"
        width = f"± {2 * estimate.uncertainty:.2f} {unknown.unit}"
        sentences.append(f"{unknown.name} is known only to {width}: {cause}.")
    return estimates, sentences


def _reference(line: ShaftLine, setup: ReverseSetup) -> tuple[str, str]:
    from_aft = [at.name for at in sorted(line.bearings, key=lambda at: at.x_mm)]
    wanted = setup.reference or from_aft[:2]
    names = [match_name(name, from_aft, "bearing", line.name) for name in wanted]
    if len({line.bearing(name).x_mm for name in names}) < 2:
        raise InputError(f"{line.name}: the reference line needs two different bearings.")
    return names[0], names[1]
