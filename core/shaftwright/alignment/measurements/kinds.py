"""The one table of the kinds of sheet, for the command line, the workspace and the pages."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from shaftwright.alignment.fitting.flange_moves import FlangeSetup, evaluate_flanges
from shaftwright.alignment.measurements.crank import CrankSetup, evaluate_crank
from shaftwright.alignment.measurements.jack_up import JackUpSetup, evaluate_jack_up
from shaftwright.alignment.measurements.reverse import ReverseSetup, reverse_calculate
from shaftwright.alignment.measurements.sheets import Settings
from shaftwright.alignment.measurements.sighting import SightingSetup, evaluate_sighting
from shaftwright.alignment.measurements.strain_gauges import StrainSetup, evaluate_strain
from shaftwright.errors import InputError, validated
from shaftwright.files.tables import Table, read_table
from shaftwright.mechanics.line import ShaftLine


@dataclass(frozen=True)
class SheetKind:
    title: str
    setup: type[Settings]
    evaluation: Callable[[Table, Any, Any], Any]
    needs_line: bool = False
    headers: tuple[str, ...] = ()
    """Names that help to find the header of a table that is mostly text."""

    def read(self, path: Path, worksheet: str | None = None, encoding: str | None = None) -> Table:
        return read_table(path, expect=self.headers, sheet=worksheet, encoding=encoding)

    def evaluate(self, table: Table, setup: Mapping[str, Any], line: ShaftLine | None) -> Any:
        if self.needs_line and line is None:
            raise InputError(f"{table.name}: this needs the shaft line. Choose one.")
        return self.evaluation(table, validated(self.setup, setup, f"{table.name}, settings"), line)


SHEETS = {
    "jack-up": SheetKind("Jack-up", JackUpSetup, evaluate_jack_up),
    "crank": SheetKind("Crank deflection", CrankSetup, evaluate_crank),
    "sighting": SheetKind("Sighting", SightingSetup, evaluate_sighting),
    "strain": SheetKind("Strain gauges", StrainSetup, evaluate_strain, True),
    "reverse": SheetKind(
        "Reverse calculation", ReverseSetup, reverse_calculate, True, ("Quantity", "Value")
    ),
    "gap-sag": SheetKind("Gap and sag", FlangeSetup, evaluate_flanges, True),
}


@dataclass(frozen=True, eq=False)
class Sheet:
    """It may be half filled in: a cell or a setting is judged only when it is evaluated."""

    kind: str
    name: str
    readings: pd.DataFrame
    setup: dict[str, Any] = field(default_factory=dict)
    line: str | None = None
    synthetic: bool = False
    warnings: tuple[str, ...] = ()
    """About the file that it was read from, such as hidden rows."""

    @property
    def table(self) -> Table:
        return Table.from_frame(self.readings, self.name)

    @property
    def still_needed(self) -> str:
        """What a new sheet lacks before there is anything to judge, in words."""
        table, settings = self.table, SHEETS[self.kind].setup.model_fields
        needs = [
            setting.description or name
            for name, setting in settings.items()
            if setting.is_required() and name not in self.setup
        ]
        # A blank sheet already has its names and places.
        readings = [c for c in table.columns if c.unit and c.name not in ("Cylinder", "x", "Angle")]
        filled = any(any(table.texts(column, blanks=True)) for column in readings)
        if not len(table) or (readings and not filled):
            needs.insert(0, "the readings")
        return " and ".join(needs)
