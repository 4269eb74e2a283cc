"""The shaft line: beside OpenSeesPy, and through each door at two sizes."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.shaft_peer import ATTITUDES, ELEMENTS, compare
from benchmarks.timing import Feature, Race, Row, best_of, command_seconds
from shaftwright.mechanics.line import ShaftLine, example_line
from shaftwright.mechanics.line.calculation import Calculation
from shaftwright.workspace.areas.shaft import LINES
from shaftwright.workspace.store import Workspace
from tests.driving import open_page

USUAL = "10 bearings, 6 conditions, 3 of them running"


def long_line() -> ShaftLine:
    """The 6S60MC plant with 90 more spans aft of it: ten times the bearings and segments."""
    line, span, count = example_line(), 5000, 90
    conditions = [{**dict(at), "hull": ()} for at in line.conditions]
    spans = [{"length_mm": span, "outer_diameter_mm": 420 + at % 3} for at in range(count)]
    bearings = [
        {"name": f"Line {at}", "x_mm": (at - count) * span + 1500, "stiffness_kN_mm": 1000}
        for at in range(count)
    ]
    return line.changed(
        start_mm=-span * count,
        segments=[*spans, *line.segments],
        loads=[{"name": "Aft propeller", "x_mm": 500 - span * count, "mass_kg": 5000}, *line.loads],
        bearings=[*bearings, *line.bearings],
        conditions=conditions,
    )


def _seconds(line: ShaftLine, folder: Path) -> dict[tuple[str, str], float]:
    folder.mkdir()
    path = folder / "line.toml"
    path.write_text(line.to_toml(), encoding="utf-8")
    project = Workspace(folder / "workspace").create_project("Benchmark")
    LINES.save_model(project, line)
    page = open_page("shaft_line", project)
    moves = iter([0.1, 0.2, 0.3])
    names = iter("ABC")  # A line's films are remembered, so each repeat solves a new line.
    solved = "Shaft line, solved and checked"
    return {
        (solved, "API"): best_of(
            lambda: Calculation.of(ShaftLine.read(path).changed(name=next(names)))
        ),
        (solved, "command line"): command_seconds("shaft", "solve", path, "--json"),
        ("Shaft line, results after a slider's move", "page"): best_of(
            lambda: page.slider[0].set_value(next(moves)).run()
        ),
        (
            "Shaft-line report as PDF; the large one is past the limit for tolerances",
            "command line",
        ): command_seconds("shaft", "report", path, "--out", folder / "line.pdf"),
    }


def measure() -> Iterator[Row]:
    races = compare()
    for key, name, target in (
        ("single", f"One shaft line, built and solved ({ELEMENTS} elements in the peer)", 1),
        ("sweep", f"{ATTITUDES:,} engine attitudes with lift-off", 20),
    ):
        if key in races:
            yield Race(
                name, races[key]["seconds"], "OpenSeesPy", races[key]["peer_seconds"], target
            )

    line, heights = example_line(), np.random.default_rng(0).uniform(-2, 2, (10 * ATTITUDES, 3))
    sweeps = [
        best_of(lambda count=count: line.model().respond(heights_mm=heights[:count]).loads_kN)
        for count in (ATTITUDES, 10 * ATTITUDES)
    ]
    yield Feature("Sweep of engine attitudes", "API", f"{ATTITUDES:,} attitudes", *sweeps)

    with TemporaryDirectory() as folder:
        usual, large = (
            _seconds(line, Path(folder, "usual")),
            _seconds(long_line(), Path(folder, "large")),
        )
    for (name, through), seconds in usual.items():
        yield Feature(name, through, USUAL, seconds, large[name, through])
