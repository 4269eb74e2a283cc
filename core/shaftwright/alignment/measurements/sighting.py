"""The sighting sheet, by laser or piano wire: bearing offsets and the shape of the bedplate."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from shaftwright.alignment.measurements import sheets
from shaftwright.alignment.measurements.bedplate import (
    BedplateLimits,
    BedplateShape,
    evaluate_bedplate,
)
from shaftwright.alignment.measurements.sheets import Floats, find_column, require_column, tidied
from shaftwright.errors import InputError
from shaftwright.files.tables import Table
from shaftwright.files.text import name_key, quoted
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.result_tables import result_table
from shaftwright.results import ResultTable, Verdict

MAX_ROWS = 5_000
_SIDES = {1: ("port", "p", "ps"), -1: ("starboard", "s", "sb", "stbd"), 0: ("", "centre", "center")}


class Wire(sheets.Settings):
    """A piano wire between two rests, on the sheet's own x axis, stretched by a hanging mass."""

    from_mm: float
    to_mm: float
    diameter_mm: float = Field(gt=0, le=5)
    tension_kg: float = Field(gt=0)
    density_kg_m3: float = Field(default=7850, gt=0)

    @model_validator(mode="after")
    def _has_a_span(self) -> Self:
        if self.to_mm <= self.from_mm:
            raise ValueError("the wire's forward rest must lie forward of its aft rest")
        return self

    def sag_mm(self, x_mm: Floats) -> Floats:
        """How far it hangs below its chord. A taut wire's catenary is close to a parabola."""
        kg_per_mm = self.density_kg_m3 * 1e-9 * math.pi * self.diameter_mm**2 / 4
        return kg_per_mm * (x_mm - self.from_mm) * (self.to_mm - x_mm) / (2 * self.tension_kg)


class SightingSetup(sheets.Settings):
    larger_reading: Literal["higher", "lower"] = Field(description="where a larger reading lies")
    """Measuring down from a wire, a point with a larger reading lies lower."""
    wire: Wire | None = None
    """None for a laser or a telescope."""
    surface: Literal["top", "bottom"] | None = None
    """Where on the diameter a reading was taken, if the sheet gives diameters."""
    reference: tuple[str, str] | None = None
    """The two points that the reference line runs through. By default the outermost."""
    tolerance_mm: float = Field(default=0.1, gt=0)
    bedplate: BedplateLimits = BedplateLimits()


@dataclass(frozen=True)
class SightedPoint:
    name: str
    x_mm: float
    wire_sag_mm: float
    offset_mm: float
    offset_port_mm: float | None
    design_mm: float | None
    design_port_mm: float | None
    within_tolerance: bool | None


@dataclass(frozen=True)
class Sighting(sheets.SheetResult):
    points: tuple[SightedPoint, ...]
    reference: tuple[str, ...]
    bedplate: BedplateShape | None
    setup: SightingSetup
    notes: tuple[str, ...]

    @property
    def passed(self) -> bool | None:
        """None where there is nothing to judge by."""
        results = [p.within_tolerance for p in self.points if p.within_tolerance is not None]
        results += [check.passed for check in self.bedplate.checks] if self.bedplate else []
        return all(results) if results else None

    @property
    def conclusion(self) -> Verdict:
        parts, left = [], ["bearing loads", "the slope of each bore"]
        within = f"{self.setup.tolerance_mm:g} mm"
        if off := [point.name for point in self.points if point.within_tolerance is False]:
            parts.append(f"More than {within} from the design offset: {', '.join(off)}.")
        elif any(point.within_tolerance for point in self.points):
            parts.append(f"Every sighted bearing is within {within} of its design offset.")
        elif self.points:
            parts.append(f"Offsets are from the line through {' and '.join(self.reference)}.")
            left.append("the offsets against a design")
        if self.bedplate:
            parts.append(self.bedplate.verdict)
        if all(point.offset_port_mm is None for point in self.points):
            left.append("horizontal offsets" if self.points else "the bearings' offsets")
        headline = {True: "Within its limits", False: "Beyond a limit", None: "Not judged"}
        state = sheets.STATES[self.passed]
        return Verdict(headline[self.passed], state, " ".join(parts), tuple(left))

    def tables(self) -> list[ResultTable]:
        rows = [
            {
                "Point": point.name,
                "x [mm]": point.x_mm,
                "Wire sag [mm]": point.wire_sag_mm if self.setup.wire else None,
                "Offset [mm]": point.offset_mm,
                "Design [mm]": point.design_mm,
                "To port [mm]": point.offset_port_mm,
                "Design to port [mm]": point.design_port_mm,
                "Tolerance": "reference"
                if point.name in self.reference
                else sheets.WITHIN.get(point.within_tolerance),
            }
            for point in self.points
        ]
        filled = pd.DataFrame(rows).dropna(axis="columns", how="all").to_dict("records")
        tables = [result_table("Sighted offsets", filled)] if rows else []
        return [*tables, self.bedplate.table()] if self.bedplate else tables


def evaluate_sighting(
    table: Table, setup: SightingSetup, line: ShaftLine | None = None
) -> Sighting:
    """Rows with a side are points on the bedplate, and the others are bearings.

    With a `line`, the reference points take their design offsets, and the rest are compared.
    """
    sheets.check_size(table, MAX_ROWS)
    x = table.numbers(require_column(table, "x", "Distance", "Position"), "mm")
    sag = _wire_sag(table, x, setup.wire)
    reading = table.numbers(require_column(table, "Reading", "Height", "Vertical"), "mm")
    height = (reading if setup.larger_reading == "higher" else -reading) - sag
    side = _sides(table)
    edge = side != 0
    bedplate = None
    if edge.any():
        bedplate = evaluate_bedplate(x[edge], side[edge], height[edge], setup.bedplate, table.name)
    if edge.all():
        return Sighting((), (), bedplate, setup, table.notes)

    rows = np.flatnonzero(~edge)
    rows = rows[np.argsort(x[rows], kind="stable")]
    names = _names(table, rows)
    x, sag, height = x[rows], sag[rows], height[rows] + _up_to_centre(table, rows, setup)
    bearings = {name_key(bearing.name): bearing for bearing in line.bearings} if line else {}
    design = {name: bearings[name_key(name)] for name in names if name_key(name) in bearings}
    reference = _reference(table, setup, names, x, list(design))
    ends = [names.index(name) for name in reference]
    notes = [*table.notes]
    if line and (strangers := [name for name in names if name not in design]):
        notes.append(f"Not bearings of the shaft line, so not compared: {', '.join(strangers)}.")
    if not set(reference) <= set(design):
        if design:
            notes.append("A reference point is no bearing of the line, so nothing is compared.")
        design = {}

    def from_reference(values: Floats, datum: Mapping[str, float]) -> Floats:
        aft, forward = (values[end] - datum.get(names[end], 0.0) for end in ends)
        return values - aft - (forward - aft) * (x - x[ends[0]]) / (x[ends[1]] - x[ends[0]])

    offset = from_reference(height, {name: b.offset_mm for name, b in design.items()})
    to_port = np.full(len(rows), np.nan)
    if column := find_column(table, "To port", "Horizontal"):
        across = table.numbers(column, "mm", blanks=True)[rows]
        if not np.isnan(across).all() and np.isnan(across[ends]).any():
            raise InputError(
                f"{table.name}: {quoted(column.header)} is empty at a reference point. Fill it "
                f"in at {' and '.join(map(quoted, reference))}."
            )
        to_port = from_reference(across, {name: b.offset_port_mm for name, b in design.items()})
    points = []
    for index, name in enumerate(names):
        bearing = design.get(name)
        port = None if np.isnan(to_port[index]) else tidied(to_port[index])
        within = None
        if bearing and name not in reference:
            errors = [offset[index] - bearing.offset_mm, to_port[index] - bearing.offset_port_mm]
            within = bool(np.nanmax(np.abs(errors)) <= setup.tolerance_mm + sheets.ROUNDING)
        points.append(
            SightedPoint(
                name=name,
                x_mm=float(x[index]),
                wire_sag_mm=float(sag[index]),
                offset_mm=tidied(offset[index]),
                offset_port_mm=port,
                design_mm=bearing.offset_mm if bearing else None,
                design_port_mm=bearing.offset_port_mm if bearing and port is not None else None,
                within_tolerance=within,
            )
        )
    return Sighting(tuple(points), reference, bedplate, setup, tuple(notes))


def point_names(table: Table) -> list[str]:
    """The points that a reference line can run through."""
    rows = np.flatnonzero(_sides(table) == 0)
    return _names(table, rows) if len(rows) else []


def _wire_sag(table: Table, x: Floats, wire: Wire | None) -> Floats:
    if wire is None:
        return np.zeros(len(x))
    for row in np.flatnonzero((x < wire.from_mm) | (x > wire.to_mm)):
        raise InputError(
            f"{table.place(int(row))}: x = {x[row]:g} mm lies beyond the wire, which runs from "
            f"{wire.from_mm:g} to {wire.to_mm:g} mm. Correct one of them."
        )
    return wire.sag_mm(x)


def _sides(table: Table) -> np.ndarray:
    """1 for port, −1 for starboard and 0 for the shaft's line."""
    column = find_column(table, "Side")
    if column is None:
        return np.zeros(len(table), dtype=int)
    texts = table.texts(column, blanks=True)
    sides = {}
    for text in dict.fromkeys(texts):
        found = [side for side, spellings in _SIDES.items() if sheets.spelt_as(text, spellings)]
        if not found:
            raise InputError(
                f"{table.place(texts.index(text), column)}: {quoted(text)} is no side. Write "
                "'port' or 'starboard' for the bedplate, and nothing for a bearing."
            )
        sides[text] = found[0]
    return np.array([sides[text] for text in texts])


def _names(table: Table, rows: np.ndarray) -> list[str]:
    column = require_column(table, "Point", "Bearing", "Name")
    texts = table.texts(column, blanks=True)
    for row in rows:
        if not texts[row]:
            raise InputError(f"{table.place(row, column)}: It is empty. Name the point.")
    names = [texts[row] for row in rows]
    sheets.refuse_repeats(names, "the point", table)
    return names


def _up_to_centre(table: Table, rows: np.ndarray, setup: SightingSetup) -> Floats:
    column = find_column(table, "Diameter")
    diameter = table.numbers(column, "mm", blanks=True)[rows] if column else np.array([np.nan])
    if np.isnan(diameter).all():
        return np.zeros(len(rows))
    for row in rows[np.isnan(diameter)]:
        raise InputError(
            f"{table.place(row, column)}: It is empty. Enter the diameter, or 0 where the "
            "reading is to the centre."
        )
    if setup.surface is None:
        raise InputError(
            f"{table.name}: the sheet has diameters. Say which surface was read: top or bottom."
        )
    return diameter / 2 * (-1 if setup.surface == "top" else 1)


def _reference(
    table: Table, setup: SightingSetup, names: list[str], x: Floats, bearings: list[str]
) -> tuple[str, str]:
    outermost = bearings if len(bearings) > 1 else names
    wanted = setup.reference or (outermost[0], outermost[-1])
    first, second = (sheets.match_name(name, names, "point", table.name) for name in wanted)
    if x[names.index(first)] == x[names.index(second)]:
        raise InputError(
            f"{table.name}: a reference line needs two bearing points at different x. Add a "
            "point, or choose other reference points."
        )
    return first, second
