"""Jack-up, reverse calculation and offset optimisation against known truths. All synthetic."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution

from benchmarks.timing import ROOT
from shaftwright.alignment.fitting.freedoms import OffsetConstraints, OptimiseSetup
from shaftwright.alignment.fitting.optimise import optimise_offsets
from shaftwright.alignment.measurements.jack_model import JackModel
from shaftwright.alignment.measurements.jack_up import JackUpSetup, evaluate_jack_up
from shaftwright.alignment.measurements.reverse import ReverseSetup, reverse_calculate
from shaftwright.alignment.measurements.reverse_readings import PlacedReadings, Reading
from shaftwright.alignment.measurements.reverse_unknowns import unknowns_of
from shaftwright.errors import InputError
from shaftwright.files.tables import Table
from shaftwright.mechanics.line import EXAMPLES, ShaftLine, example_line
from shaftwright.mechanics.line.checks import check_limits

TRIALS = 100
LIGHT_KN = 15
BULKER = ROOT / "tests" / "data" / "faults" / "lines" / "bulker.toml"
GAUGES = {
    "6s60mc": [
        *(("Bearing load", name) for name in ("Intermediate", "Main 8", "Main 7")),
        *(("Crank deflection", cylinder) for cylinder in range(1, 7)),
        *(("Bending strain", x) for x in (5000, 7500, 11500)),
    ],
    "conventional": [
        *(("Bearing load", f"{end} line bearing") for end in ("Aft", "Forward")),
        *(("Bearing load", name) for name in ("Forward stern tube", "Gearbox aft")),
        *(("Bending strain", x) for x in (7600, 13000, 20000)),
    ],
    "bulker": [("Bending strain", x) for x in (7200, 7900, 9500, 10800, 12500, 14800)],
}


def jack_up_sheet(
    jack: JackModel, friction: float = 0.04, scatter: float = 0, dial_mm: float = 0, seed: int = 0
) -> pd.DataFrame:
    """A synthetic sheet as a crew would fill it in. `scatter` is a share of the load."""
    start, end = jack.free_strokes_mm
    up = np.append(np.linspace(0, start, 5)[:-1], np.linspace(start, end, 9)[1:])
    curve = jack.curve(np.append(up, up[-2::-1]))
    direction = np.where(np.arange(len(curve.lift_mm)) < len(up), 1, -1)
    noise = np.random.default_rng(seed).normal(size=len(direction))
    load = curve.load_kN * (1 + friction * direction) * (1 + scatter * noise)
    lift = (np.round(curve.lift_mm / dial_mm) * dial_mm).round(9) if dial_mm else curve.lift_mm
    return pd.DataFrame({"Lift [mm]": lift + 0.0, "Load [kN]": load.clip(0)})


def jack_ups(line: ShaftLine, seed: int) -> Iterator[dict[str, object]]:
    """The plant's offsets differ from the design's, which gives the factor."""
    random = np.random.default_rng(seed)
    for bearing in (at for at in line.bearings if at.jack_x_mm is not None):
        setup, design = JackUpSetup(bearing=bearing.name), JackModel(line, bearing.name)
        exact = evaluate_jack_up(Table.from_frame(jack_up_sheet(design), "exact"), setup, line)
        errors, covered = [], []
        for trial in range(TRIALS):
            offset = bearing.offset_mm + random.normal(0, 0.01 if bearing.engine else 0.15)
            plant = JackModel(line.with_offsets({bearing.name: offset}), bearing.name)
            dial_mm = 0.001 if bearing.engine else 0.01
            sheet = jack_up_sheet(plant, scatter=0.005, dial_mm=dial_mm, seed=seed + trial)
            sheet["Load [kN]"] *= 1 + random.normal(0, 0.01)
            try:
                result = evaluate_jack_up(Table.from_frame(sheet, "sheet"), setup, line)
            except InputError:
                continue
            errors.append(100 * abs(result.load_kN / plant.bearing_load_kN - 1))
            covered.append(abs(result.load_kN - plant.bearing_load_kN) <= 2 * result.uncertainty_kN)
        yield {
            "bearing": bearing.name,
            "exact, intercept %": 100 * (exact.load_kN / design.bearing_load_kN - 1),
            "exact, break-away %": 100
            * ((exact.load_from_break_away_kN or np.nan) / design.bearing_load_kN - 1),
            "noisy, mean %": np.mean(errors),
            "noisy, worst %": np.max(errors),
            "in the 95 % band": np.mean(covered),
            "refused": TRIALS - len(errors),
        }


def reverse(name: str, line: ShaftLine, seed: int) -> dict[str, object]:
    """Plants are drawn with half the default spread, so the calculation's prior is not theirs."""
    random = np.random.default_rng(seed)
    basis = unknowns_of(line, (line.bearing_names[0], line.bearing_names[1]), 0.5)[1]
    blank = [Reading(quantity, at, 0.0) for quantity, at in GAUGES[name]]
    errors, design_errors, covered, flagged, lifted = [], [], [], 0, 0
    loads_held, light = [], []
    for _ in range(TRIALS):
        plant = line.moved(*np.split(random.normal(size=len(basis)) @ basis, 3)).model()
        values = PlacedReadings(plant, blank, name).predict(plant.respond())
        exact = [Reading(r.quantity, r.at, v) for r, v in zip(blank, values, strict=True)]
        values += PlacedReadings(plant, exact, name).errors * random.normal(size=len(values))
        noisy = [Reading(r.quantity, r.at, v) for r, v in zip(blank, values, strict=True)]
        result = reverse_calculate(noisy, ReverseSetup(), line)
        flagged += not result.passed
        lifted += plant.respond().lifted.any()
        for found, load in zip(result.bearings, plant.respond().loads_kN, strict=True):
            loads_held.append(found.load_low_kN - 1e-6 <= load <= found.load_high_kN + 1e-6)
            light.append(min(load, found.load_kN) < LIGHT_KN)
        for found, true in list(zip(result.bearings, plant.offsets_mm, strict=True))[2:]:
            errors.append(found.offset_mm - true)
            design_errors.append(found.design_mm - true)
            covered.append(abs(errors[-1]) <= 2 * found.uncertainty_mm)
    return {
        "line": name,
        "design's error mm": np.sqrt(np.mean(np.square(design_errors))),
        "error mm": np.sqrt(np.mean(np.square(errors))),
        "in the 95 % band": np.mean(covered),
        "loads in their band": np.mean(loads_held),
        "light loads": sum(light),
        "light loads in their band": np.mean(np.array(loads_held)[light]),
        "plants with lift-off": lifted,
        "called inconsistent": flagged,
    }


def evolved_margin(line: ShaftLine) -> float:
    """The widest margin that SciPy's differential evolution finds, on the same batched solver."""
    room = OffsetConstraints.of(line, OptimiseSetup())
    models = [state.model() for state in line.in_each_condition().values()]

    def shortfall(variables: np.ndarray) -> np.ndarray:
        moves = {
            "raised_mm": variables.T @ room.raised.T,
            "tilted_mrad": variables.T @ room.tilted.T,
        }
        return -np.min([c.margin for m in models for c in check_limits(m.respond(**moves))], axis=0)

    bounds = [(0, 0)] + [(-3, 3)] * (room.raised.shape[1] - 1)
    peer = differential_evolution(
        shortfall, bounds, vectorized=True, updating="deferred", polish=False, tol=1e-4, rng=0
    )
    return -peer.fun


def optimum(name: str, line: ShaftLine) -> dict[str, object]:
    ours = optimise_offsets(line)
    return {
        "line": name,
        "as drawn %": 100 * ours.margin_before,
        "optimised %": 100 * ours.margin,
        "differential evolution %": 100 * evolved_margin(line),
    }


def main(seed: int = 2027) -> None:
    lines = {name: example_line(name) for name in EXAMPLES}
    gauged = lines | {"bulker": ShaftLine.read(BULKER)}
    for title, rows in (
        ("Jack-up", [row for line in lines.values() for row in jack_ups(line, seed)]),
        ("Reverse calculation", [reverse(name, line, seed) for name, line in gauged.items()]),
        ("Narrowest margin", [optimum(name, line) for name, line in lines.items()]),
    ):
        print(title, pd.DataFrame(rows).round(3).to_string(index=False), "", sep="\n")


if __name__ == "__main__":
    main()
