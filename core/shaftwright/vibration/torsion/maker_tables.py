"""Makers' tables of masses, harmonics and cylinder pressure: read, and written back to edit."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from shaftwright.errors import InputError, validated
from shaftwright.files.tables import Column, Table
from shaftwright.files.text import listed, name_key, quoted
from shaftwright.files.units import join_header
from shaftwright.mechanics.line.torsion import (
    MOST_MASSES,
    CylinderHarmonics,
    PressureCurve,
    Torsion,
    TorsionMass,
)

# For each key of a mass: its unit, and the names of its column with the usual one first.
_NUMBERS: dict[str, tuple[str | None, str]] = {
    "inertia_kg_m2": ("kg m2", "inertia|moment of inertia|mass moment of inertia|polar inertia|j"),
    "stiffness_MNm_rad": ("MNm/rad", "stiffness|torsional stiffness|stiffness to next|k"),
    "flexibility_rad_Nm": ("rad/Nm", "flexibility|torsional flexibility|compliance"),
    "speed_ratio": (None, "speed ratio"),
    "damping_Nms_rad": ("Nms/rad", "damping|absolute damping|damping to ground"),
    "relative_damping_Nms_rad": ("Nms/rad", "relative damping"),
    "loss_factor": (None, "loss factor"),
    "diameter_mm": ("mm", "diameter|outer diameter|shaft diameter"),
    "inner_diameter_mm": ("mm", "inner diameter|bore"),
    "tensile_MPa": ("MPa", "tensile strength|tensile"),
    "stress_limit_MPa": ("MPa", "stress limit"),
    "vibratory_torque_limit_kNm": ("kNm", "vibratory torque limit"),
    "peak_torque_limit_kNm": ("kNm", "peak torque limit"),
    "heat_limit_kW": ("kW", "heat limit"),
    "power_percent": ("%", "power"),
}
_TEXTS = {
    "name": "name|description|component|mass name|mass",
    "next": "next|branch|branch to|connects to|leads to|to",
    "feature": "feature",
    "cylinders": "cylinders|cylinder",
    "engine": "engine",
}
_ROW_NUMBERS = {"no", "nr", "number", "#", "mass no", "mass", "row", "index"}
# How each figure changes with the square of the speed ratio when it is referred.
_REFERRED = {
    "inertia_kg_m2": 1,
    "stiffness_MNm_rad": 1,
    "flexibility_rad_Nm": -1,
    "damping_Nms_rad": 1,
    "relative_damping_Nms_rad": 1,
}
_YES = {"yes", "y", "true", "x", "1"}
_NO = {"no", "n", "false", "", "0"}


def masses_from(table: Table) -> tuple[tuple[TorsionMass, ...], list[str]]:
    """The rows, and a sentence on any column of numbers that was not understood."""
    if len(table) > MOST_MASSES:
        raise InputError(f"{table.name}: a table may have {MOST_MASSES:,} masses. Merge some.")
    values: dict[str, list[Any]] = {}
    used, referred = [], []
    for key, names in _TEXTS.items():
        if column := _column(table, names):
            values[key] = [text or None for text in table.texts(column, blanks=key != "name")]
            used.append(column)
    for key, (unit, names) in _NUMBERS.items():
        column = _column(table, names)
        if not column and key in _REFERRED:
            column = _column(table, "|".join(f"referred {name}" for name in names.split("|")))
            referred += [key] if column else []
        if column:
            numbers = table.numbers(column, unit, blanks=key != "inertia_kg_m2")
            values[key] = [None if np.isnan(at) else at for at in numbers.tolist()]
            used.append(column)
    for needed in ("name", "inertia [kg m2]"):
        if not any(key.startswith(needed[:4]) for key in values):
            table.column(needed)
    if not values.keys() & {"stiffness_MNm_rad", "flexibility_rad_Nm"}:
        table.column("stiffness [MNm/rad]")
    unread = [at for at in table.columns if at not in used and _key(at) not in _ROW_NUMBERS]
    if ratio := next((at for at in unread if re.search(r"\bratio\b|^speed$", _key(at))), None):
        raise InputError(
            f"{table.name}: the column {quoted(ratio.name)} could be read in two ways. If it holds "
            "each row's own speed over a common one, name it 'speed ratio'. Else remove it."
        )
    rows = []
    for index, cells in enumerate(zip(*values.values(), strict=True)):
        row = {key: cell for key, cell in zip(values, cells, strict=True) if cell is not None}
        if "cylinders" in row:
            row["cylinders"] = re.split(r"[\s,;+&/]+", row["cylinders"])
        for key in row.keys() & referred:
            row[key] /= (row.get("speed_ratio") or 1.0) ** (2 * _REFERRED[key])
        rows.append(validated(TorsionMass, row, table.place(index)))
    ignored = [column.header for column in unread if column.holds_numbers]
    return tuple(rows), [f"These columns were not used: {listed(ignored)}."] if ignored else []


def masses_frame(rows: Sequence[TorsionMass]) -> pd.DataFrame:
    """With every column that `masses_from` reads."""
    columns = {}
    for key, field in TorsionMass.model_fields.items():
        unit, names = _NUMBERS.get(key) or (None, _TEXTS[key])
        cells = [None if (cell := getattr(row, key)) == field.default else cell for row in rows]
        cells = ["; ".join(map(str, at)) if isinstance(at, tuple) else at for at in cells]
        header = join_header(names.partition("|")[0].capitalize(), unit)
        columns[header] = pd.Series(cells, dtype=float if key in _NUMBERS else object)
    return pd.DataFrame(columns)


def excitation_from(table: Table) -> dict[str, tuple[Any, ...]]:
    """The keys `harmonics` and `pressure_curves`, of which the table fills one."""
    order = _column(table, "order|harmonic|harmonic order")
    angle = _column(table, "crank angle|angle|crank")
    if order:
        kind, columns = CylinderHarmonics, {"orders": table.numbers(order), **_cos_and_sin(table)}
        return {"harmonics": _by_load(table, kind, columns), "pressure_curves": ()}
    if angle is None:
        raise InputError(
            f"{table.name}: harmonics need a column 'order', and a pressure curve a column "
            "'crank angle [°]'. Add one."
        )
    pressure = _column(table, "cylinder pressure") or "pressure [MPa]"
    columns = {
        "crank_deg": table.numbers(angle, "°"),
        "pressure_MPa": table.numbers(pressure, "MPa"),
    }
    return {"harmonics": (), "pressure_curves": _by_load(table, PressureCurve, columns)}


def excitation_frame(torsion: Torsion) -> pd.DataFrame:
    """The pressure curves, or else the harmonics, as `excitation_from` reads them."""
    loads: Iterable[CylinderHarmonics | PressureCurve] = (
        torsion.pressure_curves or torsion.harmonics
    )
    unit = "Nm" if any(at.cos_Nm for at in torsion.harmonics) else "MPa"
    columns = {"Order": "orders", f"Cos [{unit}]": f"cos_{unit}", f"Sin [{unit}]": f"sin_{unit}"}
    if torsion.pressure_curves:
        columns = {"Crank angle [°]": "crank_deg", "Pressure [MPa]": "pressure_MPa"}
    rows = [
        (*cells, load.rpm, load.mip_MPa, "yes" if load.misfiring else "")
        for load in loads
        for cells in zip(*(getattr(load, key) for key in columns.values()), strict=False)
    ]
    return pd.DataFrame(rows, columns=[*columns, "Speed [rpm]", "MIP [MPa]", "Misfiring"])


def _cos_and_sin(table: Table) -> dict[str, Any]:
    amplitude = _column(table, "amplitude|resultant")
    first = amplitude or _column(table, "cos|cosine") or table.column("cos [MPa]")
    unit = "Nm" if first.kind == "moment" else "MPa"
    if amplitude is None:
        cos, sin = (table.numbers(at, unit) for at in (first, _column(table, "sine") or "sin"))
    else:
        # amplitude · sin(order θ + phase)
        size, phase = table.numbers(amplitude, unit), table.numbers("phase [°]", "rad")
        cos, sin = size * np.sin(phase), size * np.cos(phase)
    return {f"cos_{unit}": cos, f"sin_{unit}": sin}


def _by_load(
    table: Table, kind: type[CylinderHarmonics | PressureCurve], columns: dict[str, Any]
) -> tuple[Any, ...]:
    """One set for each speed, mean indicated pressure and state of firing."""
    loads: dict[str, list[Any]] = {"misfiring": [False] * len(table)}
    if speed := _column(table, "speed|engine speed|rpm"):
        unit = None if _key(speed) == "rpm" and not speed.unit else "rpm"
        loads["rpm"] = table.numbers(speed, unit, blanks=True).round(6).tolist()
    if mip := _column(table, "mip|mean indicated pressure"):
        loads["mip_MPa"] = table.numbers(mip, "MPa", blanks=True).tolist()
    if misfiring := _column(table, "misfiring|misfire"):
        for index, word in enumerate(map(name_key, table.texts(misfiring, blanks=True))):
            if word not in _YES | _NO:
                raise InputError(f"{table.place(index, misfiring)}: Write yes or no.")
            loads["misfiring"][index] = word in _YES
    groups: dict[tuple[Any, ...], list[int]] = {}
    for index, cells in enumerate(zip(*loads.values(), strict=True)):
        groups.setdefault(tuple(at if at == at else None for at in cells), []).append(index)
    return tuple(
        validated(
            kind,
            dict(zip(loads, load, strict=True))
            | {key: numbers[rows].tolist() for key, numbers in columns.items()},
            f"{table.place(rows[0])} and on",
        )
        for load, rows in groups.items()
    )


def _key(column: Column) -> str:
    return name_key(column.name).replace("_", " ").rstrip(".")


def _column(table: Table, names: str) -> Column | None:
    """The first of these names that the table has. Two columns of that name are refused."""
    found = (at for name in names.split("|") for at in table.columns if _key(at) == name)
    column = next(found, None)
    return column and table.column(column.name)
