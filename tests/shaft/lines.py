"""Lines for the tests, and a reference that shares no code with the product."""

import math
from fractions import Fraction
from itertools import pairwise, product
from pathlib import Path

from shaftwright.mechanics.line import ShaftLine, example_line

G = 9.80665e-3  # kN a kg
E, SHEAR = 206.0, 79.0
FAULTS = Path(__file__).parents[1] / "data" / "faults" / "lines"


def fault(name):
    return ShaftLine.read(FAULTS / f"{name}.toml")


def example_at_rest():
    """The 6S60MC without its running conditions."""
    line = example_line()
    return line.changed(conditions=[at for at in line.conditions if not at.rpm])


def make(segments, bearings, loads=(), theory="euler-bernoulli", density=0, **more):
    """Segments are (length, diameter) and bearings are places, or either is given in full."""
    return ShaftLine.from_dict(
        {
            "theory": theory,
            "material": {
                "youngs_modulus_GPa": E,
                "shear_modulus_GPa": SHEAR,
                "density_kg_m3": density,
            },
            "segment": [
                at if isinstance(at, dict) else {"length_mm": at[0], "outer_diameter_mm": at[1]}
                for at in segments
            ],
            "bearing": [
                {"name": f"B{number}", **(at if isinstance(at, dict) else {"x_mm": at})}
                for number, at in enumerate(bearings)
            ],
            "load": list(loads),
            **more,
        }
    )


def rigidity(diameter, bore=0):
    return E * math.pi * (diameter**4 - bore**4) / 64


def weight(diameter, density=7850):
    return density * 1e-9 * G * math.pi * diameter**2 / 4


def shear_rigidity(diameter):
    poisson = E / (2 * SHEAR) - 1
    return 6 * (1 + poisson) / (7 + 6 * poisson) * SHEAR * math.pi * diameter**2 / 4


def exact_solution(line):
    """Loads, and deflections by x: finite elements in rational numbers, trying every contact.

    For solid cylinders of the tests' steel, with masses, on bearings with one contact point.
    """
    edges = [Fraction(x) for x in line.edges_mm]
    nodes = sorted({*edges, *(Fraction(at.x_mm) for at in (*line.loads, *line.bearings))})
    size = 2 * len(nodes)
    stiffness, force = [[Fraction(0)] * size for _ in range(size)], [Fraction(0)] * size
    for index, (aft, forward) in enumerate(pairwise(nodes)):
        diameter = line.segments[sum(edge <= aft for edge in edges) - 1].outer_diameter_mm
        span, bending = forward - aft, Fraction(rigidity(diameter))
        ratio = 12 * bending / Fraction(shear_rigidity(diameter)) / span**2
        ratio *= line.theory == "timoshenko"
        near, far, arm = (4 + ratio) * span**2, (2 - ratio) * span**2, 6 * span
        member = [
            [12, arm, -12, arm],
            [arm, near, -arm, far],
            [-12, -arm, 12, -arm],
            [arm, far, -arm, near],
        ]
        own = Fraction(weight(diameter, line.material.density_kg_m3)) * span / 2
        for row, share in enumerate((1, span / 6, 1, -span / 6)):
            force[2 * index + row] -= own * share
            for column in range(4):
                term = member[row][column] * bending / ((1 + ratio) * span**3)
                stiffness[2 * index + row][2 * index + column] += term
    for load in line.loads:
        force[2 * nodes.index(Fraction(load.x_mm))] -= Fraction(load.mass_kg * G)

    dofs = [2 * nodes.index(Fraction(at.x_mm)) for at in line.bearings]
    states = [
        ["held"] if at.clearance_mm == 0 else ["bottom", "free"] + ["top"] * bool(at.clearance_mm)
        for at in line.bearings
    ]
    for pattern in product(*states):
        if sum(state != "free" for state in pattern) < 2:
            continue
        rows = [[*row, load] for row, load in zip(stiffness, force, strict=True)]
        for bearing, dof, state in zip(line.bearings, dofs, pattern, strict=True):
            seat = Fraction(bearing.offset_mm) + Fraction(
                bearing.clearance_mm if state == "top" else 0
            )
            if state != "free" and bearing.stiffness_kN_mm:
                rows[dof][dof] += Fraction(bearing.stiffness_kN_mm)
                rows[dof][-1] += Fraction(bearing.stiffness_kN_mm) * seat
            elif state != "free":
                rows[dof] = [Fraction(column == dof) for column in range(size)] + [seat]
        moves = _eliminate(rows)
        loads = [
            sum(k * u for k, u in zip(stiffness[at], moves, strict=True)) - force[at] for at in dofs
        ]
        lifts = [
            moves[dof] - Fraction(at.offset_mm) for at, dof in zip(line.bearings, dofs, strict=True)
        ]
        if all(map(_admissible, line.bearings, pattern, loads, lifts)):
            return [float(load) for load in loads], dict(
                zip(map(float, nodes), map(float, moves[::2]), strict=True)
            )
    return None


def _admissible(bearing, state, load, lift):
    if state == "free":
        return 0 <= lift <= (bearing.clearance_mm or math.inf)
    return {"held": True, "bottom": load >= 0, "top": load <= 0}[state]


def _eliminate(rows):
    size = len(rows)
    for pivot in range(size):
        for below in range(pivot + 1, min(size, pivot + 4)):
            if factor := rows[below][pivot] / rows[pivot][pivot]:
                rows[below] = [
                    a - factor * b if b else a
                    for a, b in zip(rows[below], rows[pivot], strict=True)
                ]
    solved = [0] * size
    for at in reversed(range(size)):
        known = sum(
            rows[at][column] * solved[column] for column in range(at + 1, min(size, at + 4))
        )
        solved[at] = (rows[at][-1] - known) / rows[at][at]
    return solved
