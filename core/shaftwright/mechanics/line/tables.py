"""A shaft line as tables to edit, and back again without loss."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, get_args

import pandas as pd
from pydantic import BaseModel

from shaftwright.errors import InputError
from shaftwright.files.numbers import parse_number
from shaftwright.files.text import tidy
from shaftwright.mechanics.limits import QUANTITIES, Limit
from shaftwright.mechanics.line.applied_limits import limits_of
from shaftwright.mechanics.line.conditions import BearingChange, Condition, HullPoint
from shaftwright.mechanics.line.definition import ShaftLine
from shaftwright.mechanics.line.drive import Drive, Gear
from shaftwright.mechanics.line.engine import Bolt, Engine
from shaftwright.mechanics.line.submission import MakerLimits
from shaftwright.mechanics.line.vibration_data import ThrustBearing, VibrationSettings
from shaftwright.mechanics.lubricants import OIL_GRADES
from shaftwright.mechanics.part_tables import parts_from, rows_table, settings_from, settings_table
from shaftwright.mechanics.parts import (
    Bearing,
    BoreSlope,
    Flange,
    Lining,
    Load,
    Lubricant,
    Material,
    Medium,
    Role,
    Segment,
    Surroundings,
)

CHOICES = {
    "Medium": get_args(Medium),
    "Lining": get_args(Lining),
    "Lubricant": get_args(Lubricant),
    "Role": get_args(Role),
    "Oil grade": tuple(OIL_GRADES),
    "Quantity": tuple(QUANTITIES),
}

# Each table's title, with the field that it fills and the kind of part in it.
Sheets = dict[str, tuple[str, type[BaseModel]]]
_SETTINGS: Sheets = {
    "Material": ("material", Material),
    "Surroundings": ("surroundings", Surroundings),
    "Engine": ("engine", Engine),
    "Drive": ("drive", Drive),
    "Gear": ("gear", Gear),
    "Thrust bearing": ("thrust_bearing", ThrustBearing),
    "Vibration": ("vibration", VibrationSettings),
    "Maker": ("maker", MakerLimits),
}
_LISTS: Sheets = {
    "Segments": ("segments", Segment),
    "Loads": ("loads", Load),
    "Bearings": ("bearings", Bearing),
    "Flanges": ("flanges", Flange),
    "Temporary supports": ("temporary_supports", Bearing),
    "Temporary loads": ("temporary_loads", Load),
    "Conditions": ("conditions", Condition),
}
_IN_A_CONDITION: Sheets = {
    "Bearings in a condition": ("bearings", BearingChange),
    "Hull deflection": ("hull", HullPoint),
    "Loads in a condition": ("loads", Load),
}
# Tables whose rows belong to a row of another, by that table and the column that names the row.
_OWNED: dict[tuple[str, str], Sheets] = {
    ("Conditions", "Condition"): _IN_A_CONDITION,
    ("Bearings", "Bearing"): {"Bore slopes": ("bore", BoreSlope)},
}


def line_tables(line: ShaftLine) -> dict[str, pd.DataFrame]:
    """Every table by its title. The limits include the usual ones."""
    tables = {"General": settings_table(ShaftLine, line)}
    for title, (field, kind) in _SETTINGS.items():
        tables[title] = settings_table(kind, getattr(line, field))
    tables["Jacking bolts"] = rows_table(Bolt, line.engine.bolts if line.engine else ())
    for title, (field, kind) in _LISTS.items():
        tables[title] = rows_table(kind, getattr(line, field))
    # A table editor adds rows only at the end, so a number says where a new segment belongs.
    tables["Segments"].insert(0, "Order", [str(at + 1) for at in range(len(line.segments))])
    for (owners, column), sheets in _OWNED.items():
        for title, (field, kind) in sheets.items():
            parents = getattr(line, _LISTS[owners][0])
            owned = [(at.name, part) for at in parents for part in getattr(at, field)]
            tables[title] = rows_table(kind, [part for _, part in owned])
            tables[title].insert(0, column, pd.Series([name for name, _ in owned], dtype="str"))
    tables["Limits"] = rows_table(Limit, limits_of(line))
    return tables


def line_from_tables(tables: Mapping[str, pd.DataFrame], before: ShaftLine) -> ShaftLine:
    """The line in edited tables, which `line_tables` made from the line `before`."""
    fields = settings_from(ShaftLine, tables["General"], "General")
    for title, (field, kind) in _SETTINGS.items():
        if settings := settings_from(kind, tables[title], title):
            fields[field] = settings
    if bolts := parts_from(Bolt, tables["Jacking bolts"], "Jacking bolts"):
        fields.setdefault("engine", {})["bolts"] = list(bolts.values())
    for title, (field, kind) in _LISTS.items():
        parts = parts_from(kind, tables[title], title)
        order = partial(_order, tables[title]) if kind is Segment else None
        fields[field] = [parts[row] for row in sorted(parts, key=order)]
    for (owners, column), sheets in _OWNED.items():
        field = _LISTS[owners][0]
        fields[field] = _filled(fields[field], column, sheets, tables)
    # These have no table. A society that is typed in takes the place of the line's own rules.
    fields |= {key: getattr(before, key) for key in ("state", "submission", "scatter", "torsion")}
    fields["rule_set"] = before.rule_set if fields.get("rules") == before.rules else None
    limits = parts_from(Limit, tables["Limits"], "Limits")
    fields["limits"] = list(_own_limits(list(limits.values()), before))
    return ShaftLine.from_dict(fields, "The tables")


def _order(segments: pd.DataFrame, row: int) -> float:
    """A segment that states no order goes last."""
    text = segments["Order"].iloc[row]
    try:
        return parse_number(text) if text.strip() else float("inf")
    except InputError as error:
        raise InputError(f"Segments, row {row + 1}, Order: {error}") from None


def _filled(
    owners: list[BaseModel], column: str, sheets: Sheets, tables: Mapping[str, pd.DataFrame]
) -> list[dict[str, Any]]:
    """The conditions or bearings, with the rows of the tables that name them."""
    filled = [dict(owner) for owner in owners]
    by_name = {owner["name"]: owner for owner in filled}
    for title, (field, kind) in sheets.items():
        for row, part in parts_from(kind, tables[title], title).items():
            name = tidy(tables[title][column].iloc[row])
            if name not in by_name:
                raise InputError(
                    f"{title}, row {row + 1}: '{name}' is not in the table of {column.lower()}s. "
                    "Name one that is."
                )
            by_name[name][field] += (part,)
    return filled


def _own_limits(listed: list[Limit], before: ShaftLine) -> Iterator[Limit]:
    """Leave out the usual limits. One that was changed must not keep claiming its source."""
    usual = [limit for limit in limits_of(before) if limit not in before.limits]
    borrowed = {limit.source for limit in usual}
    for limit in listed:
        if limit in before.limits or limit.source not in borrowed:
            yield limit
        elif limit not in usual:
            yield limit.model_copy(update={"source": "Entered by the user"})
