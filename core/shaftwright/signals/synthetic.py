"""Synthetic vibration of a rolling bearing.

A defect strikes at its order, a little early or late each time because the elements slip.
Each strike is as hard as the load on the defect, and rings the housing's resonances.
"""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from shaftwright.errors import InputError
from shaftwright.signals.orders import DefectOrders

Array = NDArray[np.float64]
Fault = Literal["healthy", "inner race", "outer race", "rolling element", "cage"]
FAULTS: tuple[Fault, ...] = get_args(Fault)

EXAMPLE_ORDERS = DefectOrders.from_geometry(11, 12.0, 65.0)


@dataclass(frozen=True)
class BearingRig:
    """A machine and its sensors. Amplitudes are in g."""

    rate_hz: float = 12_000.0
    speed_rpm: float = 1_500.0
    orders: DefectOrders = EXAMPLE_ORDERS
    channels: int = 1
    resonances_hz: tuple[float, ...] | None = None
    """By default at 22 % and 34 % of the sampling rate."""
    damping: float = 0.04
    slip: float = 0.01
    """Scatter of the time between strikes, as a fraction of it. The errors add up."""
    strike_scatter: float = 0.1
    speed_wander: float = 0.0
    """Amplitude of a slow swing of the speed, as a fraction of it."""
    shaft_harmonics: tuple[float, ...] = (0.06, 0.03, 0.015)
    tones: tuple[tuple[float, float], ...] = ()
    """Further lines, such as a gear mesh, as (order, amplitude)."""
    noise: float = 0.05
    """RMS of the background: half of its power is white, half rings the resonances."""
    mounting: int = 0
    """Seeds what stays the same from record to record: each sensor's gain for each resonance."""

    @property
    def modes_hz(self) -> tuple[float, ...]:
        return self.resonances_hz or (0.22 * self.rate_hz, 0.34 * self.rate_hz)


def bearing_vibration(
    rig: BearingRig,
    fault: Fault = "healthy",
    *,
    seconds: float = 1.0,
    severity: float = 1.0,
    seed: int = 0,
) -> Array:
    """Acceleration in g, as (channels, samples). At severity 1 a full strike peaks near 1 g."""
    if max(rig.modes_hz) >= rig.rate_hz / 2:
        raise InputError("A resonance lies above half the sampling rate. Raise the rate.")
    random = np.random.default_rng(seed)
    time = np.arange(round(seconds * rig.rate_hz)) / rig.rate_hz
    turns = _shaft_turns(rig, time, random)
    strike_turns, forces = _strikes(rig, fault, turns[0], turns[-1], random)
    strike_times = np.interp(strike_turns, turns, time)

    modes = np.array(
        [
            severity * ringing(strike_times, forces, mode, rig.damping, rig.rate_hz, time.size)
            + rig.noise
            * np.sqrt(0.5)
            * resonant_noise(mode, rig.damping, rig.rate_hz, time.size, random)
            for mode in rig.modes_hz
        ]
    )
    mounting = np.random.default_rng(rig.mounting)
    gains = mounting.uniform(0.4, 1.0, (rig.channels, len(modes)))
    gains /= np.linalg.norm(gains, axis=1, keepdims=True)
    # Each further sensor sits further from the bearing.
    signal = 0.6 ** np.arange(rig.channels)[:, None] * (gains @ modes)

    for order, amplitude in (*enumerate(rig.shaft_harmonics, start=1), *rig.tones):
        phases = mounting.uniform(0, 2 * np.pi, (rig.channels, 1))
        if order * rig.speed_rpm / 60 < rig.rate_hz / 2:
            signal += amplitude * np.sin(2 * np.pi * order * turns + phases)
    return np.asarray(signal + rig.noise * np.sqrt(0.5) * random.standard_normal(signal.shape))


def ringing(
    times: Array, forces: Array, frequency_hz: float, damping: float, rate_hz: float, samples: int
) -> Array:
    """One resonance struck at the given times, which may fall between samples."""
    from scipy.signal import lfilter  # slow to import, and most importers simulate nothing

    pole = 2 * np.pi * frequency_hz * complex(-damping, np.sqrt(1 - damping**2))
    first = np.ceil(times * rate_hz).astype(int)
    inside = (first >= 0) & (first < samples)
    kicks = np.zeros(samples, complex)
    np.add.at(kicks, first[inside], (forces * np.exp(pole * (first / rate_hz - times)))[inside])
    return np.asarray(lfilter([1.0], [1.0, -np.exp(pole / rate_hz)], kicks).imag)


def resonant_noise(
    frequency_hz: float, damping: float, rate_hz: float, samples: int, random: np.random.Generator
) -> Array:
    """Noise of unit RMS from a resonance that is driven at random."""
    from scipy.signal import lfilter

    angle = 2 * np.pi * frequency_hz / rate_hz
    radius = np.exp(-damping * angle)
    feedback = [1.0, -2 * radius * np.cos(angle), radius**2]
    noise = lfilter([1.0, 0.0, -1.0], feedback, random.standard_normal(samples))
    return np.asarray(noise * np.sqrt((1 - radius**2) / 2))


def _shaft_turns(rig: BearingRig, time: Array, random: np.random.Generator) -> Array:
    swing = np.sin(2 * np.pi * (random.uniform(0.2, 0.6) * time + random.random()))
    speed_hz = rig.speed_rpm / 60 * (1 + rig.speed_wander * swing)
    return np.asarray(random.uniform(0, 100) + np.cumsum(speed_hz) / rig.rate_hz)


def _strikes(
    rig: BearingRig, fault: Fault, first_turn: float, last_turn: float, random: np.random.Generator
) -> tuple[Array, Array]:
    """The shaft's angle, in turns, at each strike, and the strike's force."""
    if fault == "healthy":
        return np.empty(0), np.empty(0)
    orders = rig.orders
    # Strikes a turn, and how often the defect passes through the load zone.
    order, load_order = {
        "outer race": (orders.bpfo, 0.0),
        "inner race": (orders.bpfi, 1.0),
        "rolling element": (2 * orders.bsf, orders.ftf),
        "cage": (orders.ftf, 0.0),
    }[fault]
    count = int(1.2 * order * (last_turn - first_turn)) + 3
    steps = 1 + rig.slip * random.standard_normal(count)
    turns = first_turn + (np.cumsum(steps) - random.random()) / order
    turns = turns[(turns > first_turn) & (turns < last_turn)]

    load_zone = np.clip((1 + np.cos(2 * np.pi * load_order * turns)) / 2, 0, None) ** 1.5
    forces = (0.15 + 0.85 * load_zone) * random.lognormal(0, rig.strike_scatter, turns.size)
    if fault == "rolling element":
        # Every second strike is on the inner race, and reaches the sensor through the element.
        forces[1::2] *= 0.7
    return turns, forces
