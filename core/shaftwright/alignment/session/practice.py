"""Practice: a hidden as-built plant answers the crew's moves."""

import numpy as np

from shaftwright.alignment.advice.design import Design
from shaftwright.alignment.session.plant import (
    Gauges,
    as_measured,
    built_plant,
    random_start,
    wide_deviations,
)
from shaftwright.alignment.session.record import Practice, Session
from shaftwright.errors import InputError
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.as_built import PAPER_DEVIATIONS, as_built

_MOST_DRAWS = 20


def hidden_plant(line: ShaftLine, seed: int, wider: bool = False) -> Practice:
    """One seed gives one plant. It starts well out of tolerance, so that there is work to do."""
    if seed < 0:
        raise InputError(f"The plant number is {seed}. Enter 0 or more.")
    random = np.random.default_rng(seed)
    start = random_start(random)
    deviations = wide_deviations(random) if wider else PAPER_DEVIATIONS
    built, usual = Gauges(as_built(line, deviations)), Gauges(line).usual_readings()
    for _ in range(_MOST_DRAWS):
        values = built.read(start, built.default_names)
        if any(abs(v - r.target) > 2 * r.tolerance for r, v in zip(usual, values, strict=True)):
            break
        start = random_start(random)
    return Practice(
        line_toml=line.to_toml(), deviations=deviations, start_mm=start.tolist(), seed=seed
    )


def gauge_readings(session: Session, design: Design) -> dict[str, float]:
    """What the gauges show now. It holds until the next measurement is recorded."""
    practice = session.practice
    if practice is None:
        raise InputError(f"'{session.name}' is no practice session. Enter the real readings.")
    line = ShaftLine.from_toml(practice.line_toml, session.name)
    plant = built_plant(line, design, practice.deviations, practice.start_mm)
    random = np.random.default_rng([practice.seed, len(session.measurements())])
    values = as_measured(design, plant(session.heights_mm()), random)
    pairs = zip(design.readings, values.tolist(), strict=True)
    return {reading.name: round(value, reading.decimals) for reading, value in pairs}


def revealed(practice: Practice) -> str:
    built, start = practice.deviations, practice.start_mm
    factors = {
        "engine stiffness": built.engine_stiffness,
        "engine weight": built.engine_weight,
        "bearing seats": built.bearing_seats,
        "crank diameter": built.crank_diameter,
    }
    changes = [f"{name} {100 * (f - 1):+.0f} %" for name, f in factors.items() if f != 1]
    return (
        f"The simulated plant had {', '.join(changes)} and a stern slope of "
        f"{built.stern_slope_mrad:+.2f} mm/m. It started at h1 {start[0]:+.2f}, "
        f"h2 {start[1]:+.2f} and h3 {start[2]:+.2f} mm."
    )
