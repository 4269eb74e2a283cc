"""Synthetic bursts of acoustic emission in a steel plate, heard at a distance.

A source launches a fast extensional wave and a slow flexural one that disperses. Both spread,
lose their high frequencies on the way, and come back from the edges.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft

from shaftwright.diagnosis.specimen import Specimen

_EXTENSIONAL_M_S = 5_400.0
_RAYLEIGH_M_S = 2_950.0
_BENDING_M2_S = 7.5
_LOSS_PER_M_MHZ = 6.0


@dataclass(frozen=True)
class Source:
    centre_hz: float
    duration_s: float
    flexural_share: float
    pulses: int


SOURCES = {
    "crack": Source(330e3, 4e-6, 0.3, 1),
    "impact": Source(90e3, 10e-6, 0.9, 1),
    "fretting": Source(200e3, 150e-6, 0.6, 30),
    "delamination": Source(190e3, 12e-6, 0.7, 2),
}


def plate_events(
    distances_m: Sequence[float],
    *,
    count: int = 15,
    samples: int = 2_048,
    rate_hz: float = 2e6,
    noise: float = 0.004,
    seed: int = 0,
) -> list[Specimen]:
    """`count` events of each source at each distance, which is their group."""
    random = np.random.default_rng(seed)
    return [
        Specimen(
            f"{label} at {distance:g} m, event {number + 1}",
            _event(source, distance, samples, rate_hz, random) + random.normal(0, noise, samples),
            rate_hz,
            label,
            f"{distance:g} m",
            units=("V",),
            synthetic=True,
        )
        for distance in distances_m
        for label, source in SOURCES.items()
        for number in range(count)
    ]


def _event(
    source: Source, distance_m: float, samples: int, rate_hz: float, random: np.random.Generator
) -> np.ndarray:
    padded = fft.next_fast_len(samples + round(3e-3 * rate_hz))
    frequency = fft.rfftfreq(padded, 1 / rate_hz)[1:]
    omega = 2 * np.pi * frequency
    centre = source.centre_hz * random.lognormal(0, 0.08)
    instants = random.uniform(0, source.duration_s * random.lognormal(0, 0.2), source.pulses)
    spectrum = np.exp(-0.5 * (np.log(frequency / centre) / 0.55) ** 2) * (
        random.lognormal(0, 0.4, source.pulses) @ np.exp(-1j * np.outer(instants, omega))
    )
    flexural_m_s = (1 / (_BENDING_M2_S * omega) + _RAYLEIGH_M_S**-2) ** -0.5
    share = source.flexural_share
    path = np.zeros_like(spectrum)
    for length, echo in ((distance_m, 1.0), (distance_m + random.uniform(0.3, 0.6), 0.4)):
        waves = (1 - share) * np.exp(-1j * omega * length / _EXTENSIONAL_M_S)
        waves += share * np.exp(-1j * omega * length / flexural_m_s)
        path += echo * waves * np.exp(-_LOSS_PER_M_MHZ * length * frequency / 1e6) / np.sqrt(length)
    tuning = frequency / (250e3 * random.normal(1, 0.03))
    sensor = 1j * tuning / (1 - tuning**2 + 0.7j * tuning)
    trigger = random.uniform(80e-6, 130e-6) - distance_m / _EXTENSIONAL_M_S
    heard = spectrum * path * sensor * np.exp(-1j * omega * trigger) / np.sqrt(source.pulses)
    return np.asarray(random.lognormal(0, 0.4) * fft.irfft(np.r_[0, heard], padded)[:samples])
