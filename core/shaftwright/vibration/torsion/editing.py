"""A line's torsion data as tables to edit, and back again without loss."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from shaftwright.errors import validated
from shaftwright.files.tables import Table
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.torsion import ShaftSteel, Torsion
from shaftwright.mechanics.part_tables import parts_from, rows_table, settings_from, settings_table
from shaftwright.vibration.torsion.maker_tables import (
    excitation_frame,
    excitation_from,
    masses_frame,
    masses_from,
)

MASSES, LOAD, SETTINGS, STEELS = "Masses", "Cylinder load", "Engine and propeller", "Shaft steels"


def torsion_tables(torsion: Torsion) -> dict[str, pd.DataFrame]:
    return {
        MASSES: masses_frame(torsion.masses),
        LOAD: excitation_frame(torsion),
        SETTINGS: settings_table(Torsion, torsion),
        STEELS: rows_table(ShaftSteel, torsion.shafts),
    }


def with_torsion_tables(line: ShaftLine, tables: Mapping[str, pd.DataFrame]) -> ShaftLine:
    keys: dict[str, Any] = settings_from(Torsion, tables[SETTINGS], SETTINGS)
    keys["shafts"] = list(parts_from(ShaftSteel, tables[STEELS], STEELS).values())
    for title in (MASSES, LOAD):
        cells = tables[title].astype("str").fillna("")
        filled = cells.map(str.strip).ne("").any(axis="columns")
        if filled.any():
            keys |= _keys_of(title, Table.from_frame(tables[title][filled], title))[0]
    return line.changed(torsion=validated(Torsion, keys, SETTINGS))


def with_upload(line: ShaftLine, title: str, table: Table) -> tuple[ShaftLine, list[str]]:
    """The line with this table in place of its own, and what of it was not used."""
    keys, unread = _keys_of(title, table)
    return line.changed(torsion=validated(Torsion, dict(line.torsion) | keys, table.name)), unread


def _keys_of(title: str, table: Table) -> tuple[dict[str, Any], list[str]]:
    if title == LOAD:
        return excitation_from(table), []
    masses, unread = masses_from(table)
    return {"masses": masses}, unread
