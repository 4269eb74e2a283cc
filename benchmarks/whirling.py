"""Whirling and axial vibration, and a Campbell diagram beside ROSS (see `benchmarks/film.py`)."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from benchmarks.timing import ROOT, Feature, Race, Row, best_of, command_seconds
from shaftwright.mechanics.line import ShaftLine, example_line
from shaftwright.resources import ASSETS
from shaftwright.vibration.assessment import VibrationAssessment
from shaftwright.vibration.axial import axial_vibration
from shaftwright.vibration.rotor import Rotor
from shaftwright.vibration.whirling import whirling

BEARINGS, TOP_RPM = ((1.8, 2e9), (7.0, 1.5e9), (13.0, 1e9)), 150
# The peer gets half as many elements as ours, which is the easier task.
PEER_ELEMENT_M = 0.5


def ship(segments: int = 2) -> ShaftLine:
    """Synthetic: 16 m on three bearings."""
    propeller = {"x_mm": 500, "mass_kg": 16000, "blades": 4}
    return ShaftLine(
        segments=[
            {"length_mm": 16000 / segments, "outer_diameter_mm": 500 if 2 * at < segments else 420}
            for at in range(segments)
        ],
        loads=[propeller | {"polar_inertia_kg_m2": 30000, "diametral_inertia_kg_m2": 15000}],
        bearings=[
            {"name": f"At {x} m", "x_mm": 1000 * x, "stiffness_kN_mm": k / 1e6} for x, k in BEARINGS
        ],
        thrust_bearing={"x_mm": 15000, "stiffness_kN_mm": 2000},
    )


def race(python: str) -> Race:
    line = ship()
    seconds = best_of(lambda: whirling(line).campbell(TOP_RPM), repeats=5)
    found = whirling(line, TOP_RPM)
    converged = Rotor(line, found.supports, fineness=8).spinning(TOP_RPM, 6).Hz
    places = sorted([0, 0.5, 8, 16, *(x for x, _ in BEARINGS)])
    nodes = [
        float(x)
        for aft, forward in pairwise(places)
        for x in np.linspace(aft, forward, int(np.ceil((forward - aft) / PEER_ELEMENT_M)), False)
    ]
    rotor = {"nodes_m": [*nodes, 16], "bearings": BEARINGS, "top_rpm": TOP_RPM}
    command = [python, "-P", str(ROOT / "benchmarks" / "whirling_peer.py"), json.dumps(rotor)]
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    peer = json.loads(output.splitlines()[-1])
    ours, theirs = (
        100 * np.abs(hertz / converged - 1).max()
        for hertz in ([mode.frequency_Hz for mode in found.modes[:6]], peer["Hz"])
    )
    name = f"Campbell diagram, 50 speeds (error {ours:.4f} %; the peer's {theirs:.4f} %)"
    return Race(name, seconds, "ROSS", peer["seconds"], 50)


def measure() -> Iterator[Row]:
    if python := os.environ.get("ROSS_PYTHON"):
        yield race(python)
    else:
        print("ROSS_PYTHON is not set, so the comparison with ROSS is left out.", file=sys.stderr)
    lines = ship(30), ship(300)
    seconds = [best_of(lambda line=line: whirling(line).to_dict()) for line in lines]
    yield Feature("Whirling, with its Campbell diagram", "API", "30 segments", *seconds)
    seconds = [best_of(lambda line=line: axial_vibration(line).to_dict()) for line in lines]
    yield Feature("Axial modes and response", "API", "30 segments", *seconds)
    example = example_line()
    whole = best_of(lambda: VibrationAssessment.of(example).conclusion)
    yield Feature("Speeds to avoid, of all three kinds", "API", "6S60MC", whole, None)
    command = command_seconds("shaft", "whirl", ASSETS / "examples" / "6s60mc.toml", "--json")
    yield Feature("Whirling on the films", "command line", "6S60MC", command, None)
