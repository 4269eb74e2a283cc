"""Blank sheets, and the synthetic ones of the 6S60MC example."""

import json
from collections.abc import Iterable
from typing import Any

import pandas as pd

from shaftwright.alignment.fitting.attitude import READING_NAMES
from shaftwright.alignment.measurements.crank import SPLIT_AT_BOTTOM, SPLIT_AT_TOP
from shaftwright.alignment.measurements.kinds import Sheet
from shaftwright.alignment.measurements.reverse_readings import COLUMNS
from shaftwright.mechanics.line import ShaftLine
from shaftwright.resources import ASSETS


def blank_sheets(kind: str, line: ShaftLine | None = None) -> list[Sheet]:
    """The usual layouts of one kind of sheet, with the names that a line already gives."""

    def blank(name: str, headers: list[str], rows: Iterable[Any], **setup: str) -> Sheet:
        """Each row is given by its first cells."""
        cells = [[*row, *[""] * (len(headers) - len(row))] for row in rows]
        return Sheet(kind, name, pd.DataFrame(cells, columns=headers), setup)

    if kind == "jack-up":
        loads = {"Pressures": "Pressure [bar]", "Loads": "Load [kN]"}
        return [blank(name, ["Lift [mm]", header], [()] * 12) for name, header in loads.items()]
    if kind == "crank":
        count = len(line.engine.cylinder_x_mm) if line and line.engine else 6
        rows = [(str(number + 1),) for number in range(count)]
        return [
            blank(f"Positions of the {whose}", ["Cylinder", *_in_mm(names)], rows, positions=whose)
            for whose, names in (("crankpin", SPLIT_AT_BOTTOM), ("dial", SPLIT_AT_TOP))
        ]
    if kind == "sighting":
        bearings = [(at.name, at.x_mm) for at in line.bearings] if line else [()] * 4
        sides = [("port",)] * 5 + [("starboard",)] * 5
        return [
            blank("Bearings", ["Point", *_in_mm(["x", "Reading", "To port"])], bearings),
            blank("Bedplate", ["Side", *_in_mm(["x", "Reading"])], sides),
        ]
    if kind == "strain":
        angles = [f"{angle}° [µε]" for angle in range(0, 361, 90)]
        turn = [("", str(angle)) for angle in range(0, 361, 45)]
        return [
            blank("A row for each gauge", ["x [mm]", *angles], [()] * 4),
            blank("A row for each angle", ["x [mm]", "Angle [°]", "Reading [mV/V]"], turn),
        ]
    if kind == "reverse":
        return [blank("Readings", list(COLUMNS), [()] * 6)]
    flanges = [(flange.name,) for flange in line.flanges] if line else [()]
    return [blank("Flanges", ["Flange", *_in_mm(READING_NAMES)], flanges)]


def example_sheet(kind: str) -> Sheet:
    stored = json.loads((ASSETS / "examples" / "sheets.json").read_bytes())[kind]
    readings = pd.DataFrame(stored["rows"], columns=stored["columns"])
    return Sheet(kind, stored["name"], readings, stored["setup"], synthetic=True)


def _in_mm(names: Iterable[str]) -> list[str]:
    return [f"{name} [mm]" for name in names]
