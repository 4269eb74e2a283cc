"""A raft as tables to edit, and back again without loss."""

from collections.abc import Mapping

import pandas as pd

from shaftwright.mechanics.line.tables import Sheets, line_from_tables, line_tables
from shaftwright.mechanics.part_tables import parts_from, rows_table, settings_from, settings_table
from shaftwright.mechanics.parts import Material
from shaftwright.mechanics.raft.definition import Raft
from shaftwright.mechanics.raft.parts import (
    Equipment,
    Gauge,
    Girder,
    GirderSection,
    Spring,
    SpringType,
)

_LISTS: Sheets = {
    "Springs": ("springs", Spring),
    "Spring types": ("spring_types", SpringType),
    "Girders": ("girders", Girder),
    "Sections": ("sections", GirderSection),
    "Equipment": ("equipment", Equipment),
    "Gauges": ("gauges", Gauge),
}
# The shaft line's tables that matter on a raft, under their titles here.
_OF_THE_SHAFT = {
    "Bearings": "Bearings",
    "Shaft segments": "Segments",
    "Shaft loads": "Loads",
    "Shaft": "General",
    "Shaft material": "Material",
}


def raft_tables(raft: Raft) -> dict[str, pd.DataFrame]:
    shaft = line_tables(raft.shaft)
    return {
        "General": settings_table(Raft, raft),
        "Material": settings_table(Material, raft.material),
        **{title: rows_table(kind, getattr(raft, key)) for title, (key, kind) in _LISTS.items()},
        **{title: shaft[own] for title, own in _OF_THE_SHAFT.items()},
    }


def raft_from_tables(tables: Mapping[str, pd.DataFrame], before: Raft) -> Raft:
    """The raft in edited tables, which `raft_tables` made from the raft `before`."""
    fields = settings_from(Raft, tables["General"], "General")
    fields["material"] = settings_from(Material, tables["Material"], "Material")
    for title, (key, kind) in _LISTS.items():
        fields[key] = list(parts_from(kind, tables[title], title).values())
    shaft = line_tables(before.shaft) | {own: tables[title] for title, own in _OF_THE_SHAFT.items()}
    fields["shaft"] = line_from_tables(shaft, before.shaft)
    return Raft.from_dict(fields, "The tables")
