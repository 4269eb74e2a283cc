"""Blank sheets, and synthetic ones from the 6S60MC example as a yard might have built it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from shaftwright.alignment.fitting.attitude import READING_NAMES, Attitude
from shaftwright.alignment.fitting.gap_sag import open_line
from shaftwright.alignment.measurements.crank import SPLIT_AT_BOTTOM, SPLIT_AT_TOP
from shaftwright.alignment.measurements.jack_model import JackModel
from shaftwright.alignment.measurements.reverse_readings import (
    COLUMNS,
    KINDS,
    PlacedReadings,
    Reading,
)
from shaftwright.alignment.measurements.sighting import Wire
from shaftwright.mechanics.line import ShaftLine, example_line


@dataclass(frozen=True, eq=False)
class Form:
    """A sheet's table, with the settings that go with it."""

    name: str
    table: pd.DataFrame
    setup: dict[str, Any]


def blank_forms(sheet: str, line: ShaftLine | None = None) -> list[Form]:
    """The usual layouts of one kind of sheet, with the names that a line already gives."""
    if sheet == "jack-up":
        return [
            Form(name, _blank(["Lift [mm]", header], [""] * 12), {})
            for name, header in (("Pressures", "Pressure [bar]"), ("Loads", "Load [kN]"))
        ]
    if sheet == "crank":
        count = len(line.engine.cylinder_x_mm) if line and line.engine else 6
        return [
            Form(
                f"Positions of the {whose}",
                _blank(["Cylinder", *(f"{at} [mm]" for at in positions)], range(1, count + 1)),
                {"positions": whose},
            )
            for whose, positions in (("crankpin", SPLIT_AT_BOTTOM), ("dial", SPLIT_AT_TOP))
        ]
    if sheet == "sighting":
        bearings = _blank(["Point", "x [mm]", "Reading [mm]", "To port [mm]"], [""] * 4)
        if line:
            places = [{"Point": at.name, "x [mm]": at.x_mm} for at in line.bearings]
            bearings = pd.DataFrame(places).reindex(columns=bearings.columns, fill_value="")
        bedplate = _blank(["Side", "x [mm]", "Reading [mm]"], ["port"] * 5 + ["starboard"] * 5)
        return [Form("Bearings", bearings, {}), Form("Bedplate", bedplate, {})]
    if sheet == "reverse":
        return [Form("Readings", _blank(list(COLUMNS), [""] * 6), {})]
    flanges = [flange.name for flange in line.flanges] if line else [""]
    return [Form("Flanges", _blank(["Flange", *(f"{n} [mm]" for n in READING_NAMES)], flanges), {})]


def example_form(sheet: str) -> Form:
    design = example_line("6s60mc")
    plant = design.with_engine_moved((-0.27, -0.33, -0.2))
    return _EXAMPLES[sheet](design, plant, np.random.default_rng(3))


def _blank(headers: list[str], first_column: Any) -> pd.DataFrame:
    first = pd.DataFrame({headers[0]: [str(cell) for cell in first_column]})
    return first.reindex(columns=headers, fill_value="")


def _jack_up(design: ShaftLine, plant: ShaftLine, random: np.random.Generator) -> Form:
    table = JackModel(plant, "Intermediate").synthetic_sheet(scatter=0.004, dial_mm=0.01)
    piston_mm = 60.0
    table["Pressure [bar]"] = (1e4 * table.pop("Load [kN]") / (np.pi * piston_mm**2 / 4)).round()
    setup = {"bearing": "Intermediate", "piston_diameter_mm": piston_mm}
    return Form("Intermediate bearing, before chocking", table, setup)


def _crank(design: ShaftLine, plant: ShaftLine, random: np.random.Generator) -> Form:
    response = plant.model().respond()
    up, across = response.crank_vertical_mm, response.crank_horizontal_mm
    readings = np.array([0 * up, (up + across) / 2, up, (up - across) / 2, 0 * up])
    readings[1:] += random.normal(0, 0.003, readings[1:].shape)
    table = pd.DataFrame(readings.T.round(2) + 0.0, columns=[f"{p} [mm]" for p in SPLIT_AT_BOTTOM])
    table.insert(0, "Cylinder", [str(number + 1) for number in table.index])
    return Form("All cranks, before chocking", table, {"positions": "crankpin"})


def _sighting(design: ShaftLine, plant: ShaftLine, random: np.random.Generator) -> Form:
    wire = Wire(from_mm=1000, to_mm=22_000, diameter_mm=0.5, tension_kg=40)
    stern, intermediate, *mains = design.bearings
    rows = [
        (at.name, "", at.x_mm, at.offset_mm + random.normal(0, 0.02))
        for at in (stern, intermediate, mains[0], mains[-1])
    ]
    x = np.array([at.x_mm for at in mains])
    along = (x - x[0]) / np.ptp(x)
    for side, twist in (("port", 0.03), ("starboard", -0.02)):
        heights = -0.6 * along * (1 - along) + twist * along + random.normal(0, 0.008, len(x))
        rows += [(at.name, side, at.x_mm, h) for at, h in zip(mains, heights, strict=True)]
    table = pd.DataFrame(rows, columns=["Point", "Side", "x [mm]", "height"])
    x = table["x [mm]"].to_numpy()
    table["Reading [mm]"] = (20 + 5e-5 * x - wire.sag_mm(x) - table.pop("height")).round(2)
    setup = {"larger_reading": "lower", "wire": wire.model_dump()}
    return Form("Bearings and bedplate, by piano wire", table, setup)


def _reverse(design: ShaftLine, plant: ShaftLine, random: np.random.Generator) -> Form:
    readings = [
        *(Reading("Bearing load", name, 0) for name in ("Intermediate", "Main 8", "Main 7")),
        *(Reading("Crank deflection", cylinder, 0) for cylinder in (4, 5, 6)),
        *(Reading("Bending strain", x, 0) for x in (5000, 7500, 11_500)),
    ]
    model = plant.model()
    values = PlacedReadings(model, readings, "The example").predict(model.respond())
    values *= 1 + random.normal(0, 0.01, len(values))
    rows = [
        (r.quantity, str(r.at), round(v, 2 if abs(v) < 1 else 1), KINDS[r.quantity].unit, "")
        for r, v in zip(readings, values.tolist(), strict=True)
    ]
    return Form(
        "Loads, cranks and strains, before chocking", pd.DataFrame(rows, columns=COLUMNS), {}
    )


def _flanges(design: ShaftLine, plant: ShaftLine, random: np.random.Generator) -> Form:
    opened = open_line(design)
    landed = Attitude(to_port_mm=0.9, up_mm=-0.8, pitch_mrad=-0.12, yaw_mrad=0.1)
    readings = [opened.flanges[0].reading, opened.reading_at(landed)]
    rows = [
        (flange.name, *np.round(reading.values[:4], 2) + 0.0)
        for flange, reading in zip(opened.flanges, readings, strict=True)
    ]
    table = pd.DataFrame(rows, columns=["Flange", *(f"{n} [mm]" for n in READING_NAMES[:4])])
    return Form("Engine as first landed", table, {})


_EXAMPLES: dict[str, Callable[[ShaftLine, ShaftLine, np.random.Generator], Form]] = {
    "jack-up": _jack_up,
    "crank": _crank,
    "sighting": _sighting,
    "reverse": _reverse,
    "gap-sag": _flanges,
}
