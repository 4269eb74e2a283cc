"""Which columns of a campaign's tables are air springs, gauges and bearing loads."""

import re
from collections.abc import Sequence

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files.tables import Column, Table
from shaftwright.files.text import maybe_garbled, name_key, quoted
from shaftwright.files.units import join_header

ROLES = {
    "pressure": "Air spring",
    "strain": "Strain gauge",
    "mass": "Bearing load",
    "force": "Bearing load",
}
MOST = {"Air spring": 128, "Strain gauge": 64, "Bearing load": 32}
_EXAMPLES = {"Air spring": "V1 [MPa]", "Bearing load": "Thrust [kg]"}


def sensors_of(
    tables: Sequence[Table], measured: Sequence[Table]
) -> tuple[list[Column], list[Column], list[Column], list[str]]:
    """The springs, measured gauges and loads of all tables, by their units, and notes."""
    notes = [note for table in tables for note in (*table.notes, *_unitless(table))]
    gauges = []
    for gauge in _with_role(tables, "Strain gauge"):
        read = [t.numbers(gauge.name, "µε", blanks=True) for t in measured if t.has(gauge.name)]
        if len(np.unique(np.concatenate([[np.nan], *read]))) > 2:
            gauges.append(gauge)
        else:
            cause = "its reading never changes" if read else "no measured table has it"
            notes.append(f"The gauge {quoted(gauge.name)} is left out: {cause}.")
    springs, loads = _with_role(tables, "Air spring"), _with_role(tables, "Bearing load")
    return _by_number(springs), _by_number(gauges), loads, notes


def _by_number(sensors: list[Column]) -> list[Column]:
    """Numbered sensors go by their numbers, so that the order of the columns changes nothing."""
    numbers = {each: list(map(float, re.findall(r"\d+", each.name))) for each in sensors}
    if not all(numbers.values()):
        return sensors
    return sorted(sensors, key=lambda each: (numbers[each], name_key(each.name)))


def _with_role(tables: Sequence[Table], role: str) -> list[Column]:
    found: dict[str, Column] = {}
    for table in tables:
        for column in table.columns:
            if ROLES.get(column.kind or "") == role:
                found.setdefault(name_key(column.name), column)
        if len(found) > MOST[role]:
            raise InputError(
                f"{table.name}: a rig has at most {MOST[role]} {role.lower()}s, and this has "
                f"{len(found)}. Delete the other columns in that kind of unit."
            )
    if role in _EXAMPLES and not found:
        raise maybe_garbled(
            f"{tables[0].name}: no column's unit marks it as {'an' if role[0] == 'A' else 'a'} "
            f"{role.lower()}. Give each its unit, as in '{_EXAMPLES[role]}'.",
            "".join(each.unit or "" for table in tables for each in table.columns if not each.kind),
        )
    return list(found.values())


def _unitless(table: Table) -> list[str]:
    """Notes on numeric columns with no known unit. One that looks like a sensor is refused."""
    sensors = [c for c in table.columns if c.kind in ROLES and c.holds_numbers]
    notes = []
    for column in table.columns:
        if column.kind is not None or not column.holds_numbers:
            continue
        alike = next((c for c in sensors if _same_series(column, c)), None)
        alike = alike or next((c for c in sensors if _same_size(table, column, c)), None)
        fault = f"the unknown unit {quoted(column.unit)}" if column.unit else "no unit"
        if alike:
            raise maybe_garbled(
                f"{table.name}: the column {quoted(column.name)} has {fault}, and looks like a "
                f"sensor. Give its unit, as in {quoted(join_header(column.name, alike.unit))}, "
                "or delete it.",
                column.unit or "",
            )
        notes.append(f"{table.name}: the column {quoted(column.name)} has {fault} and is left out.")
    return notes


def _same_series(column: Column, sensor: Column) -> bool:
    """Whether the names differ only in their number, as V3 and V4 do."""
    return len({re.sub(r"\d+", "#", name_key(each.name)) for each in (column, sensor)}) == 1


def _same_size(table: Table, column: Column, sensor: Column) -> bool:
    try:
        values, readings = (table.head(200).numbers(each) for each in (column, sensor))
    except InputError:
        return False
    whole, whole_readings = (bool(np.all(each == each.round())) for each in (values, readings))
    counts_rows = whole and bool(np.all(np.diff(values) > 0))
    if sensor.kind == "strain" or counts_rows or whole != whole_readings or not np.ptp(values):
        return False
    size, usual = np.abs(values).mean(), np.abs(readings).mean()
    reach = 1.5 if sensor.kind == "pressure" else 5
    return bool(usual / reach < size < usual * reach)
