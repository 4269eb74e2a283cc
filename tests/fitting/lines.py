"""Lines that have closed forms."""

import math

import numpy as np

from shaftwright.mechanics.line import ShaftLine

DIAMETER_MM = 200
WEIGHT_KN_MM = 7850e-9 * math.pi * DIAMETER_MM**2 / 4 * 9.80665e-3
RIGIDITY_KN_MM2 = 206 * math.pi * DIAMETER_MM**4 / 64


def uniform_line(length_mm, places, **more):
    """A plain Euler-Bernoulli shaft on rigid bearings A, B, C and so on."""
    return ShaftLine.from_dict(
        {
            "theory": "euler-bernoulli",
            "segment": [{"length_mm": length_mm, "outer_diameter_mm": DIAMETER_MM}],
            "bearing": [{"name": chr(65 + i), "x_mm": x} for i, x in enumerate(places)],
            **more,
        }
    )


def solvable_line(seed):
    """A random line, moved up to 2.5 mm away from offsets that meet its narrow limits."""
    random = np.random.default_rng(seed)
    while True:
        line = _random_line(random)
        states = [at.solve() for at in line.in_each_condition().values()]
        loads = np.array([at.response.loads_kN for at in states])
        width = random.choice([0.01, 0.02, 0.05])
        limits = [
            {
                "quantity": "load_kN",
                "bearing": name,
                "low": low - width * abs(low),
                "high": high * (1 + width) + 1e-3,
            }
            for name, low, high in zip(
                line.bearing_names,
                loads.min(axis=0).tolist(),
                loads.max(axis=0).tolist(),
                strict=True,
            )
            if high >= 0
        ]
        if all(check.passed for at in states for check in at.check()):
            break
    return displaced(line.changed(limits=limits), random)


def displaced(line, random):
    free = [at.name for at in line.bearings[1:]]
    moves = dict(zip(free, random.uniform(-2.5, 2.5, len(free)), strict=True))
    return line.with_bearings_moved(moves)


def _random_line(random):
    count = random.integers(5, 11)
    places = (1200 + np.cumsum([0, *random.uniform(3000, 6000, count - 1)])).tolist()
    bearings = [
        {
            "name": f"B{number}",
            "x_mm": x,
            "offset_mm": random.normal(0, 0.15) * (number > 0),
            "stiffness_kN_mm": random.choice([500.0, 2000.0, None]),
            "clearance_mm": random.choice([0.5, None, None, None]),
            "length_mm": random.choice([300.0, None]),
        }
        for number, x in enumerate(places)
    ]
    bearings[0] |= {"stiffness_kN_mm": 2000, "clearance_mm": 0.8, "length_mm": 800}
    bearings[0] |= {
        "contact_points": int(random.choice([1, 2, 7])),
        "slope_mrad": random.uniform(0, 0.3),
    }
    if random.random() < 0.4:
        gear = {"stiffness_kN_mm": 2500, "engine": True, "offset_mm": 0}
        bearings[-2:] = [at | gear for at in bearings[-2:]]
    hot = {
        "name": "hot",
        "bearing": [{"name": bearings[-1]["name"], "raised_mm": 0.2}],
        "load": [{"x_mm": 500, "moment_kNm": -10, "horizontal_moment_kNm": 10}],
    }
    return ShaftLine.from_dict(
        {
            "segment": [
                {"length_mm": places[-1] + 800, "outer_diameter_mm": random.uniform(300, 500)}
            ],
            "load": [{"x_mm": 500, "mass_kg": random.uniform(2000, 8000)}],
            "bearing": bearings,
            "condition": [hot] * int(random.random() < 0.5),
        }
    )
