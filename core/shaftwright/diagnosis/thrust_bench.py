"""Synthetic acoustic emission of the paper's tilting-pad thrust-bearing bench.

The collar's high spot thins the oil film over each pad in turn, so friction noise swells at
the pad-passing rate. A scratch cavitates as the high spot crosses it, and a burned pad is rough
and sheds particles. The constants are plausible, not measured: the paper published no signals.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from shaftwright.diagnosis.specimen import MAX_SAMPLES, Array, Samples, Specimen
from shaftwright.errors import InputError
from shaftwright.progress import Progress, silent
from shaftwright.signals.synthetic import resonant_noise, ringing

RATE_HZ = 1e6
STATES = ("normal", "burned", "2 mm scratched", "3 mm scratched")
_PADS = 8
_PAD_RADIUS_M = 0.09
_WAVE_SPEED_M_S = 3_100.0
# The paper's figure 7: stripes on pads 1, 2, 3, 6 and 7, and a circle on pads 4 and 5.
_SCRATCHES_ON_PAD = (3, 3, 2, 1, 1, 3, 2, 0)
_SCRATCH_WIDTH_MM = {"2 mm scratched": 2.0, "3 mm scratched": 3.0}

# Position (x, y, z) in m, then its gain for the motor, the pump and the roller bearing.
_SENSORS = {
    "Motor guard": ((0.10, 0.00, 0.55), (1.0, 0.1, 0.2)),
    "Oil inlet": ((0.22, 0.00, 0.05), (0.1, 1.0, 0.2)),
    "Oil outlet": ((-0.22, 0.00, -0.05), (0.1, 0.6, 0.2)),
    "Box front": ((0.00, 0.18, 0.00), (0.1, 0.2, 0.2)),
    "Box back": ((0.00, -0.18, 0.00), (0.1, 0.2, 0.2)),
    "Roller ring front": ((0.07, 0.07, -0.25), (0.05, 0.1, 1.0)),
    "Roller ring back": ((-0.07, -0.07, -0.25), (0.05, 0.1, 1.0)),
}


@dataclass(frozen=True)
class BenchCondition:
    """One class. Each run draws its speed and load from the ranges."""

    label: str
    state: str
    speed_rpm: tuple[float, float] = (2970, 2970)
    load_kN: tuple[float, float] = (16.7, 16.7)
    oil_celsius: float = 60.0


_A = tuple(BenchCondition(state, state) for state in STATES)
_B = tuple(
    BenchCondition(f"{STATES[2]}, {load:g} kN", STATES[2], (1485, 1485), (load, load), 65)
    for load in (11.5, 14.3, 17.2, 20.0)
)
_C = tuple(
    BenchCondition(f"{STATES[3]}, {oil} °C", STATES[3], oil_celsius=oil) for oil in (45, 50, 55, 60)
)
_FAST, _SLOW, _HEAVY, _LIGHT = (2900, 3000), (1400, 1500), (15.5, 16.7), (1.0, 2.6)
DATA_SETS: dict[str, tuple[BenchCondition, ...]] = {
    "A": _A,
    "B": _B,
    "C": _C,
    # The last condition of C is the last of A.
    "D": _A + _B + _C[:-1],
    "combined": (
        *(BenchCondition(state, state, _FAST, _HEAVY) for state in STATES),
        BenchCondition("normal, light", STATES[0], _FAST, _LIGHT),
        BenchCondition(f"{STATES[2]}, slow", STATES[2], _SLOW, _HEAVY),
        BenchCondition(f"{STATES[2]}, light", STATES[2], _FAST, _LIGHT),
        BenchCondition(f"{STATES[3]}, slow", STATES[3], _SLOW, _HEAVY),
        BenchCondition(f"{STATES[3]}, light", STATES[3], _FAST, _LIGHT),
    ),
}


def bench_data_set(
    name: str, *, runs: int, seconds: float, seed: int = 0, progress: Progress = silent
) -> list[Specimen]:
    """`runs` assemblies of the bench for each class. A run's number is its group."""
    if name not in DATA_SETS:
        raise InputError(f"There is no data set '{name}'. Choose from: {', '.join(DATA_SETS)}.")
    if not (runs > 0 and seconds >= 0.005 and seed >= 0):
        raise InputError("Simulate at least one run of at least 0.005 s, with a seed of 0 or more.")
    if runs * len(DATA_SETS[name]) * seconds * RATE_HZ * len(_SENSORS) > MAX_SAMPLES:
        raise InputError(f"That is over {MAX_SAMPLES:,} samples. Choose fewer or shorter runs.")
    plan = [(run, condition) for run in range(1, runs + 1) for condition in DATA_SETS[name]]
    specimens = []
    for number, (run, condition) in enumerate(plan):
        progress(number / len(plan), f"Simulating run {run}")
        specimens.append(bench_run(condition, run, seconds, np.random.default_rng([seed, number])))
    return specimens


def bench_run(
    condition: BenchCondition, run: int, seconds: float, random: np.random.Generator
) -> Specimen:
    speed_rpm = random.uniform(*condition.speed_rpm) * random.normal(1, 0.002)
    load_kN = random.uniform(*condition.load_kN)
    turns = random.random() + np.arange(round(seconds * RATE_HZ)) * speed_rpm / 60 / RATE_HZ
    film = relative_film(speed_rpm, load_kN, condition.oil_celsius + random.normal(0, 0.5))
    pads = _pad_sources(condition.state, turns, speed_rpm, film, random)
    return Specimen(
        f"{condition.label}, run {run}",
        _at_sensors(pads, _background(turns, speed_rpm, load_kN, random), random),
        RATE_HZ,
        condition.label,
        f"run {run}",
        round(speed_rpm, 1),
        tuple(_SENSORS),
        ("V",) * len(_SENSORS),
        synthetic=True,
    )


def relative_film(speed_rpm: float, load_kN: float, oil_celsius: float) -> float:
    """A tilting pad's film goes with √(viscosity × speed / load). It is 1 in data set A."""
    viscosity = np.exp(-0.035 * (oil_celsius - 60))
    return float(np.sqrt(viscosity * speed_rpm / 2970 * 16.7 / load_kN))


def _pad_sources(
    state: str, turns: Array, speed_rpm: float, film: float, random: np.random.Generator
) -> list[Array]:
    sliding = speed_rpm / 2970
    damage = random.lognormal(0, 0.2)
    roughness = 1 + 0.4 * damage * (state == "burned")
    pitch = random.lognormal(0, 0.04)
    friction_hz = 130e3 * sliding**0.3 * film**-0.25 * pitch
    sources = []
    for pad in range(_PADS):
        # No two assemblies share the load among the pads alike.
        contact = sliding * (roughness / film) ** 0.75 * random.lognormal(0, 0.15)
        passing = np.exp(12 * (np.cos(2 * np.pi * (turns - pad / _PADS)) - 1))
        noise = resonant_noise(friction_hz, 0.5, RATE_HZ, turns.size, random)
        source = 0.3 * contact * (1 + 2.5 * passing) * noise
        if state == "burned":
            count = random.poisson(12 * (turns[-1] - turns[0]))
            times = random.uniform(0, turns.size / RATE_HZ, count)
            forces = 1.5 * contact * damage * random.lognormal(0, 0.6, count)
            source += ringing(times, forces, 95e3 * pitch, 0.1, RATE_HZ, turns.size)
        elif state in _SCRATCH_WIDTH_MM and _SCRATCHES_ON_PAD[pad]:
            width_mm = _SCRATCH_WIDTH_MM[state]
            crossing = _crossing(turns, pad, width_mm)
            # A wider groove holds larger bubbles, which ring lower.
            bubbles_hz = 260e3 * (2 / width_mm) ** 0.5 * pitch
            bubbles = resonant_noise(bubbles_hz, 0.2, RATE_HZ, turns.size, random)
            source += 2.0 * contact * damage * crossing * bubbles
        sources.append(source)
    return sources


def _crossing(turns: Array, pad: int, width_mm: float) -> Array:
    """From 0 to 1, as the high spot crosses each of the pad's scratches."""
    count = _SCRATCHES_ON_PAD[pad]
    centres = (pad + (np.arange(count) - (count - 1) / 2) / 4) / _PADS
    width = width_mm / 1000 / (2 * np.pi * _PAD_RADIUS_M)
    angle = np.linspace(0, 1, 4096)
    away = (angle[:, None] - centres + 0.5) % 1 - 0.5
    return np.interp(turns % 1, angle, np.exp(-0.5 * (away / width) ** 2).sum(axis=1))


def _background(
    turns: Array, speed_rpm: float, load_kN: float, random: np.random.Generator
) -> Array:
    """The motor's inverter, the oil pump and the roller bearing."""
    time = np.arange(turns.size) / RATE_HZ
    switching = np.arange(random.random(), time[-1] * 4e3) / 4e3
    motor = ringing(switching, np.full(switching.size, 2.0), 310e3, 0.03, RATE_HZ, time.size)
    pump = resonant_noise(60e3, 0.6, RATE_HZ, time.size, random)
    pump *= 1 + 0.4 * np.sin(2 * np.pi * (290 * time + random.random()))
    rollers = resonant_noise(180e3, 0.4, RATE_HZ, time.size, random)
    rollers *= (1 + 0.5 * np.sin(2 * np.pi * 7.6 * turns)) * speed_rpm / 2970
    rollers *= (load_kN / 16.7) ** 0.3
    return 0.5 * np.array([motor, pump, rollers]) * random.lognormal(0, 0.25, (3, 1))


def _at_sensors(pads: list[Array], background: Array, random: np.random.Generator) -> Samples:
    """Each path spreads, delays and attenuates the sound, and each sensor has its own resonance."""
    length = background.shape[1]
    padded = fft.next_fast_len(length, real=True)
    frequency = fft.rfftfreq(padded, 1 / RATE_HZ)
    angles = 2 * np.pi * np.arange(_PADS) / _PADS
    places = _PAD_RADIUS_M * np.column_stack([np.cos(angles), np.sin(angles), np.zeros(_PADS)])
    received = []
    for position, gains in _SENSORS.values():
        distances = np.linalg.norm(places - position, axis=1)
        delays = (distances / _WAVE_SPEED_M_S * RATE_HZ).astype(int)
        mix = np.asarray(gains) @ background
        for pad, distance, delay in zip(pads, distances, delays, strict=True):
            mix += 0.1 / distance * np.roll(pad, delay)
        tuning = frequency / (150e3 * random.normal(1, 0.03))
        couplant = random.lognormal(0, 0.2) * np.exp(-frequency / 1e6 * random.uniform(0, 1))
        path = np.exp(-8 * distances.mean() * frequency / 1e6)
        response = couplant * path * 1j * tuning / (1 - tuning**2 + 0.9j * tuning)
        received.append(fft.irfft(fft.rfft(mix, padded) * response, padded)[:length])
    amplifier = 0.05 * random.standard_normal((len(received), length))
    return np.asarray(0.05 * (np.array(received) + amplifier), np.float32)
