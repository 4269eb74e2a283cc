"""Measurement sheets, gap and sag, and offset optimisation, at the usual size and ten times it."""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.accuracy.measurements import evolved_margin
from benchmarks.timing import Feature, Race, Row, best_of, command_seconds
from shaftwright.alignment.fitting.gap_sag import open_line
from shaftwright.alignment.fitting.optimise import optimise_offsets
from shaftwright.alignment.fitting.tolerances import find_tolerances
from shaftwright.alignment.measurements.jack_model import JackModel
from shaftwright.alignment.measurements.kinds import Sheet
from shaftwright.files.export import write_table
from shaftwright.mechanics.line import ShaftLine, example_line
from shaftwright.workspace.areas import measurements, shaft
from shaftwright.workspace.store import Workspace
from tests.driving import open_page

SPAN_MM = 5000


def long_line(bearings: int) -> ShaftLine:
    """Even spans with a flange in every second one, cold and hot."""
    places = 500 + SPAN_MM * np.arange(bearings)
    warm = [{"name": f"B{i}", "raised_mm": 0.2} for i in range(bearings // 2, bearings)]
    return ShaftLine.from_dict(
        {
            "synthetic": True,
            "segment": [{"length_mm": places[-1] + 500, "outer_diameter_mm": 350}],
            "load": [{"x_mm": 0, "mass_kg": 3000}],
            "bearing": [
                {"name": f"B{i}", "x_mm": x, "offset_mm": 0.4 * np.sin(i), "stiffness_kN_mm": 1000}
                for i, x in enumerate(places)
            ],
            "flange": [
                {"name": f"F{i}", "x_mm": x + SPAN_MM / 2, "diameter_mm": 700}
                for i, x in enumerate(places[1:-2:2])
            ],
            "condition": [{"name": "hot", "bearing": warm}],
        }
    )


def sheets(line: ShaftLine, scale: int) -> Iterator[tuple[Sheet, str, list[object]]]:
    """Each sheet, its usual size, and its options on the command line."""
    strokes = np.linspace(0, 0.4, 15 * scale)
    curve = JackModel(line, "B1", 5900).curve(np.append(strokes, strokes[-2::-1]))
    table = pd.DataFrame({"Lift [mm]": curve.lift_mm, "Load [kN]": curve.load_kN})
    setup = {"bearing": "B1", "jack_x_mm": 5900}
    options = ["--bearing", "B1", "--jack-x", 5900]
    yield Sheet("jack-up", "Jack-up", table, setup, line.name), "29 readings", options

    headers = [f"{position} [mm]" for position in ("B1", "Port", "Top", "Starboard", "B2")]
    table = pd.DataFrame(0.01, range(6 * scale), headers).assign(Cylinder=range(1, 6 * scale + 1))
    sheet = Sheet("crank", "Crank deflection", table, {"positions": "crankpin"}, line.name)
    yield sheet, "6 cylinders", ["--positions", "crankpin"]

    x = np.tile(np.linspace(0, 8000, 10 * scale), 2)
    sides = np.repeat(["port", "starboard"], 10 * scale)
    table = pd.DataFrame({"Side": sides, "x [mm]": x, "Reading [mm]": 0.1 * np.sin(x / 2500)})
    sheet = Sheet("sighting", "Sighting", table, {"larger_reading": "lower"}, line.name)
    yield sheet, "20 points", ["--larger-reading", "lower"]

    gauges = np.linspace(1200, 2400, 4 * scale)
    turned = {f"{angle}° [µε]": 40 * np.cos(np.radians(angle)) for angle in range(0, 360, 45)}
    table, setup = pd.DataFrame({"x [mm]": gauges, **turned}), {"bridge": "half", "at_90": "port"}
    sheet = Sheet("strain", "Strain gauges", table, setup, line.name)
    yield sheet, "4 gauges", ["--bridge", "half", "--at-90", "port"]

    loads = line.with_offsets({"B2": 0.0, "B3": 0.3}).solve().response.loads_kN
    columns = {"Quantity": "Bearing load", "At": line.bearing_names, "Value": loads, "Unit": "kN"}
    sheet = Sheet("reverse", "Reverse calculation", pd.DataFrame(columns), {}, line.name)
    yield sheet, "6 bearings and loads", []


def timings(folder: Path, scale: int) -> Iterator[tuple[tuple[str, str, str], float]]:
    line, path = long_line(6 * scale), folder / "line.toml"
    project = Workspace(folder / "workspace").create_project("Benchmark")
    shaft.LINES.save_model(project, line)
    path.write_text(line.to_toml(), encoding="utf-8")

    def tab(page: str, key: str, title: str) -> Callable[[], object]:
        opened = open_page(page, project)
        opened.session_state[key] = title
        return opened.run

    for sheet, size, options in sheets(line, scale):
        measurements.add_sheet(project, sheet)
        write_table(sheet.readings, file := folder / f"{sheet.kind}.csv")
        name = sheet.name
        yield (name, "API", size), best_of(lambda s=sheet: measurements.evaluate(project, s))
        command = "measure", sheet.kind, file, "--line", path, *options
        yield (name, "command line", size), command_seconds(*command)
        yield (name, "page", size), best_of(tab("shaft_measurements", "sheet", name), 1)
    for name, work, command in (
        ("Best offsets", optimise_offsets, "optimise"),
        ("Gap and sag", open_line, "gap-sag"),
    ):
        yield (name, "API", "6 bearings"), best_of(lambda work=work: work(line), 2)
        yield (name, "command line", "6 bearings"), command_seconds("shaft", command, path)
        rerun = tab("shaft_fitting", "fitting", name)
        shaft.LINES.save_model(project, line)  # a new revision, so that nothing is cached
        yield (name, "page", "6 bearings"), best_of(rerun, 1)
    yield ("Tolerances", "API", "6 bearings"), best_of(lambda: find_tolerances(line), 1)
    yield ("Tolerances", "command line", "6 bearings"), command_seconds("shaft", "tolerances", path)
    yield (
        ("Tolerances", "page", "6 bearings"),
        best_of(tab("shaft_submission", "submission", "Tolerances"), 1),
    )


def measure() -> Iterator[Row]:
    with TemporaryDirectory() as usual, TemporaryDirectory() as large:
        pairs = zip(timings(Path(usual), 1), timings(Path(large), 10), strict=True)
        for (labels, seconds), (_, at_ten_times) in pairs:
            yield Feature(*labels, seconds, at_ten_times)
    line = example_line("conventional")
    ours, peer = best_of(lambda: optimise_offsets(line)), best_of(lambda: evolved_margin(line), 1)
    yield Race("Best offsets of a six-bearing line", ours, "SciPy differential evolution", peer, 2)
