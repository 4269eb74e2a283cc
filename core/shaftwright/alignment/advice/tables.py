"""The design, targets and history tables, as users bring them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from shaftwright.alignment.advice.design import (
    HEIGHTS,
    MAX_HEIGHT_MM,
    MAX_MEASUREMENTS,
    MAX_READINGS,
    Design,
    MeasurementHistory,
    ReadingSpec,
)
from shaftwright.errors import InputError, validated
from shaftwright.files.numbers import not_a_number, read_numeral, value_of
from shaftwright.files.tables import Table, read_table
from shaftwright.files.text import name_key, quoted
from shaftwright.files.units import convert, kind_of, split_header


def read_design(design: str | Path, targets: str | Path) -> Design:
    """Read an engine's design table, with the readings that a targets table names.

    Parameters
    ----------
    design
        A table of `h1`, `h2`, `h3` and the calculated readings, with a row for each attitude.
    targets
        A table of `reading`, `target` and `tolerance`.

    Examples
    --------
    >>> rows = ["h1 [mm],h2 [mm],h3 [mm],Aft [kN]", "0,0,0,80", "1,0,0,95", "0,1,0,95", "0,0,1,70"]
    >>> np.savetxt("design.csv", rows, "%s")
    >>> np.savetxt("targets.csv", ["reading,target,tolerance", "Aft,80,5%"], "%s")
    >>> sw.read_design("design.csv", "targets.csv").readings[0].tolerance
    4.0
    """
    table = read_table(design)
    wanted = read_table(targets, expect=("reading", "target", "tolerance"))
    return design_from(table, readings_from(wanted, table))


def read_history(path: str | Path, design: Design) -> MeasurementHistory:
    """Read the measurements of an engine alignment. An empty cell is a missing reading.

    Parameters
    ----------
    path
        A table of `h1`, `h2`, `h3` and the readings, with a row for each measurement.
    design
        From `read_design`. It names the readings and their units.

    Examples
    --------
    >>> rows = ["h1 [mm],h2 [mm],h3 [mm],Aft [kN]", "0,0,0,80", "1,0,0,95", "0,1,0,95", "0,0,1,70"]
    >>> np.savetxt("design.csv", rows, "%s")
    >>> np.savetxt("targets.csv", ["reading,target,tolerance", "Aft,80,5%"], "%s")
    >>> np.savetxt("history.csv", [rows[0], "0,0,0,62"], "%s")
    >>> sw.read_alignment_history("history.csv", sw.read_design("design.csv", "targets.csv")).values
    array([[62.]])
    """
    table = read_table(path)
    if len(table) > MAX_MEASUREMENTS:
        raise InputError(
            f"{table.name}: a history has at most {MAX_MEASUREMENTS} measurements, and this has "
            f"{len(table)}. Check that it is not the design table."
        )
    heights = _heights(table)
    values = np.transpose([table.numbers(r.name, r.unit, blanks=True) for r in design.readings])
    for row, column in np.argwhere(np.abs(values) > 1e12)[:1]:
        place = table.place(int(row), design.readings[column].name)
        raise InputError(f"{place}: the number is too large for a reading. Correct it.")
    if np.isnan(values).all():
        raise InputError(f"{table.name}: no reading is filled in. Enter the first measurement.")
    return MeasurementHistory(heights - heights[0], values, _confirmed(table))


def design_from(table: Table, readings: Sequence[ReadingSpec]) -> Design:
    heights = _heights(table)
    values = np.transpose([table.numbers(reading.name, reading.unit) for reading in readings])
    return Design(tuple(readings), heights, values, table.name)


def readings_from(targets: Table, design: Table) -> tuple[ReadingSpec, ...]:
    """A reading's unit is the one after its name, or else that of its column in the design."""
    if len(targets) > MAX_READINGS:
        raise InputError(f"{targets.name}: it has over {MAX_READINGS} readings. Leave some out.")
    readings: dict[str, ReadingSpec] = {}
    for row, header in enumerate(targets.texts("reading")):
        place = targets.place(row)
        name, unit = split_header(header)
        if not design.has(name) or name_key(name) in HEIGHTS:
            raise InputError(
                f"{place}: {design.name} has no reading {quoted(name)}. "
                "Spell it as in that table's header."
            )
        column = design.column(name)
        if not column.unit:
            raise InputError(
                f"{design.name}: the column {quoted(column.name)} has no unit. "
                "Add it to the header, as in 'Thrust bearing [kN]'."
            )
        if column.name in readings:
            raise InputError(f"{place}: {quoted(name)} comes twice. Delete one of its rows.")
        unit = unit or column.unit
        target = _figure(targets, row, "target", unit, None)
        fields = {"name": column.name, "unit": unit, "target": target}
        for key in ("tolerance", "limit", "scatter"):
            if key == "tolerance" or targets.has(key):
                fields[key] = _figure(targets, row, key, unit, target)
        for key in filter(targets.has, ("low", "high")):
            fields[key] = _figure(targets, row, key, unit, None)
        if targets.has("source"):
            fields["source"] = targets.texts("source", blanks=True)[row]
        readings[column.name] = validated(ReadingSpec, fields, place)
    return tuple(readings.values())


def _heights(table: Table) -> np.ndarray:
    heights = np.transpose([table.numbers(name, "mm") for name in HEIGHTS])
    for row, column in np.argwhere(np.abs(heights) > MAX_HEIGHT_MM)[:1]:
        raise InputError(
            f"{table.place(int(row), HEIGHTS[column])}: the height is beyond {MAX_HEIGHT_MM:g} mm. "
            "Check its unit, and give the change of height, not the height above the foundation."
        )
    return heights


def _figure(table: Table, row: int, key: str, unit: str, target: float | None) -> float | None:
    """A cell in the reading's unit. One that spans a range may have a ±, or be a percentage."""
    text = table.texts(key, blanks=key not in ("target", "tolerance"))[row]
    if not text:
        return None
    if target is not None:
        text = text.removeprefix("±").removeprefix("+/-")
    try:
        numeral = read_numeral(text)
        if numeral is None:
            raise InputError(not_a_number(text))
        stated = numeral.unit or table.column(key).unit or unit
        value = value_of(numeral, table.notation, stated)
        if target is not None and kind_of(stated) == "ratio" != kind_of(unit):
            if not target:
                raise InputError(f"a percentage of a target of 0 is 0. Give the {key} in {unit}.")
            return abs(target) * value / 100
        return convert(value, stated, unit)
    except InputError as error:
        raise InputError(f"{table.place(row, key)}: {error}") from None


def _confirmed(table: Table) -> np.ndarray:
    """A `confirmed` cell of "yes" says that the crew has checked that row's readings."""
    marks = table.texts("confirmed", blanks=True) if table.has("confirmed") else [""] * len(table)
    return np.array([[name_key(mark) in ("yes", "y", "true", "x", "1")] for mark in marks])
