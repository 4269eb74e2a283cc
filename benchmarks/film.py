"""The oil film: one bearing beside ROSS, and a line's running condition.

ROSS needs an older Plotly, so it has an environment of its own. `ROSS_PYTHON` names its Python.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator

from benchmarks.timing import ROOT, Feature, Race, Row, best_of, command_seconds
from shaftwright.mechanics.film.single import oil_film
from shaftwright.mechanics.line import ShaftLine, example_line

# Raimondi and Boyd's bearing with L/D = 1, at the Sommerfeld number of an eccentricity of 0.6.
BEARING = {"diameter_mm": 400, "length_mm": 400, "clearance_mm": 0.8, "viscosity_Pa_s": 0.1}
BEARING |= {"rpm": 120, "load_kN": 8 / 0.121}
ECCENTRICITY = 0.6
# The mesh of ROSS's own examples, along and around, and then a finer one.
PEER_MESHES = ((8, 32), (16, 64))


def peer_results() -> list[dict[str, float]]:
    python = os.environ.get("ROSS_PYTHON")
    if not python:
        print("ROSS_PYTHON is not set, so the comparison with ROSS is left out.", file=sys.stderr)
        return []
    script = ROOT / "benchmarks" / "film_peer.py"
    command = [python, "-P", script, json.dumps(BEARING), json.dumps(PEER_MESHES)]
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return json.loads(output.splitlines()[-1])


def running_line(bearings: int) -> ShaftLine:
    spans = [
        {"name": f"Line {at}", "x_mm": 1000 + 5000 * at, "stiffness_kN_mm": 1000}
        | {"length_mm": 340, "clearance_mm": 0.5}
        for at in range(bearings)
    ]
    segment = {"length_mm": 5000 * bearings - 3000, "outer_diameter_mm": 420}
    line = ShaftLine(segments=[segment], bearings=spans, conditions=[{"name": "ahead", "rpm": 100}])
    return line.under("ahead")


def measure() -> Iterator[Row]:
    ours = best_of(lambda: oil_film(**BEARING, fineness=1), repeats=5)
    error = abs(oil_film(**BEARING, fineness=1).eccentricity - ECCENTRICITY)
    if peers := peer_results():
        # Its first mesh that is as near to the published figure as ours, or else its nearest.
        errors = [abs(peer["eccentricity"] - ECCENTRICITY) for peer in peers]
        chosen = min(range(len(peers)), key=lambda at: max(errors[at], error))
        name = (
            f"One bearing's film in equilibrium (error in eccentricity {error:.3f}; "
            f"the peer's {errors[chosen]:.3f})"
        )
        yield Race(name, ours, "ROSS", peers[chosen]["seconds"], 10)

    seconds = [best_of(running_line(count).model().run) for count in (4, 40)]
    yield Feature("Running condition with its films", "API", "4 films", *seconds)
    running = example_line().under("hot, loaded, running").model()
    yield Feature("Running condition of the 6S60MC", "API", "2 films", best_of(running.run), None)
    options = [f"--{key.split('_')[0]}={value}" for key, value in BEARING.items()]
    seconds = command_seconds("shaft", "film", *options, "--json")
    yield Feature("One bearing's film", "command line", "1 bearing", seconds, None)
