"""RMS acceleration, velocity and displacement in a band of frequencies."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from shaftwright.errors import InputError
from shaftwright.files.channels import Channel
from shaftwright.files.numbers import parse_number
from shaftwright.files.samples import BLOCK_SAMPLES
from shaftwright.files.text import quoted
from shaftwright.files.units import convert, kind_of
from shaftwright.signals.decimation import decimated

Floats = NDArray[np.float64]

# For each kind of sensor, its SI unit and how often displacement is differentiated to give it.
_SENSORS = {"acceleration": ("m/s²", 2), "velocity": ("m/s", 1), "length": ("m", 0)}
_FEWEST_PERIODS = 4  # of the lower edge. With fewer, a window cannot tell it from drift
_WINDOW_PERIODS = 32
_WINDOW_LENGTHS = 4  # each a quarter of the one before
_LINES_TO_EDGE = 10  # a shorter window takes over fully this many of its lines from an edge
_EDGE_LINES = 0.05  # a tone this near an edge is on it, and counts
_MOST_SHIFT = 3  # lines. Beyond lies only leakage, which differentiation would magnify
_WIDEST = 20_000  # upper over lower edge, which bounds the memory


@dataclass(frozen=True)
class FrequencyBand:
    low_hz: float
    high_hz: float

    def __post_init__(self) -> None:
        if not 0 < self.low_hz < self.high_hz <= _WIDEST * self.low_hz < math.inf:
            raise InputError(
                f"{self} is no band to measure in. Give a lower edge above 0, and an upper edge "
                f"above it and at most {_WIDEST:,} times as high, as in 1-200.",
                option="--band",
            )

    def __str__(self) -> str:
        return f"{self.low_hz:g}–{self.high_hz:g} Hz"

    @classmethod
    def parse(cls, text: str) -> Self:
        """From `1-200`, `0,5 to 80 Hz` or `10 Hz - 1 kHz`."""
        edges = re.split(r"[-–—−:]|\.\.|\bto\b", text)
        if len(edges) != 2 or not all(map(str.strip, edges)):
            raise InputError(f"{quoted(text)} is no band. Write it in Hz, as in 1-200.", "--band")
        return cls(*(parse_number(edge, "Hz") for edge in edges))


@dataclass(frozen=True)
class BandLevels:
    """RMS values."""

    band: FrequencyBand
    acceleration_m_s2: float
    velocity_mm_s: float
    displacement_mm: float


def band_levels(channel: Channel, band: FrequencyBand | str = "1-200") -> BandLevels:
    """The RMS vibration in a band, from an accelerometer, a velocity sensor or a proximity probe.

    Parameters
    ----------
    channel
        With a unit of acceleration, velocity or length.
    band
        Its edges in Hz. The recording must last four periods of the lower one.

    Returns
    -------
    `acceleration_m_s2`, `velocity_mm_s` and `displacement_mm`.

    Examples
    --------
    >>> shake = np.sin(2 * np.pi * 6 * np.arange(10_000) / 1_000)
    >>> np.savetxt("aft.csv", shake, header="Aft [m/s²]", encoding="utf-8")
    >>> round(sw.band_levels(sw.read_recording("aft.csv", 1_000).channel()).velocity_mm_s, 1)
    18.8
    """
    band = FrequencyBand.parse(band) if isinstance(band, str) else band
    return levels_of_decimated(decimated_for(channel, band), band)


def decimated_for(channel: Channel, band: FrequencyBand) -> Channel:
    """The channel at the lowest rate that holds the band, if it can be measured in it."""
    name = quoted(channel.name)
    if not measures_motion(channel.unit):
        has = f"is in {channel.unit}" if channel.unit else "has no unit"
        raise InputError(
            f"{name} {has}, so its level is unknown. Give its unit of acceleration, velocity or "
            "displacement, such as g, with the scale that turns its values into that unit.",
            option="--unit, with --scale",
        )
    if band.high_hz > channel.rate_hz / 2:
        raise InputError(
            f"{name} is sampled at {channel.rate_hz:,.10g} Hz, so it holds nothing above "
            f"{channel.rate_hz / 2:,.10g} Hz. Record faster for {band}, or end the band lower.",
            option="--band",
        )
    if (len(channel.samples) + 1) / channel.rate_hz * band.low_hz < _FEWEST_PERIODS:
        raise InputError(
            f"{name} lasts {channel.duration_s:.3g} s, and {band} needs "
            f"{_FEWEST_PERIODS / band.low_hz:.3g} s. Record for longer, or start the band at "
            f"{math.ceil(10 * _FEWEST_PERIODS / channel.duration_s) / 10:g} Hz or above.",
            option="--band",
        )
    return decimated(channel, band.high_hz)[0]


def measures_motion(unit: str) -> bool:
    return kind_of(unit) in _SENSORS


def to_velocity_mm_s(unit: str, frequencies_hz: Floats) -> Floats:
    """The factors that turn amplitudes in `unit`, at these frequencies, into velocities."""
    si_unit, derivative = _SENSORS[kind_of(unit) or ""]
    return convert(1e3, unit, si_unit) * (math.tau * frequencies_hz) ** (1 - derivative)


def levels_of_decimated(channel: Channel, band: FrequencyBand) -> BandLevels:
    """Sum the power of the lines in the band, each integrated at its reassigned frequency.

    Long windows tell what lies inside an edge. Further in, shorter ones take over, as they reach
    nearer to the recording's ends. At every frequency the windows' shares add up to one.
    """
    longest = min(len(channel.samples), round(_WINDOW_PERIODS * channel.rate_hz / band.low_hz))
    line_hz = channel.rate_hz / longest
    lengths = [longest] + [
        longest // 4**n for n in range(1, _WINDOW_LENGTHS) if longest >> 2 * n > 32
    ]
    squares = np.zeros(3)
    for number, length in enumerate(lengths):
        for hz, power in _reassigned_lines(channel, length):
            to_edge = np.minimum(hz - band.low_hz, band.high_hz - hz) / line_hz
            inside = to_edge > -_EDGE_LINES
            hz, power, to_edge = hz[inside], power[inside], to_edge[inside]
            wanted = np.log2(np.clip(to_edge / _LINES_TO_EDGE, 1, 4 ** (len(lengths) - 1))) / 2
            power *= np.maximum(0, 1 - np.abs(wanted - number))
            power *= to_velocity_mm_s(channel.unit, hz) ** 2
            omega_squared = (math.tau * hz) ** 2
            squares += power @ omega_squared / 1e6, power.sum(), power @ (1 / omega_squared)
    return BandLevels(band, *np.sqrt(squares).tolist())


def _reassigned_lines(channel: Channel, length: int) -> Iterator[tuple[Floats, Floats]]:
    """The lines of overlapping Hann windows, in batches: frequency, and share of the mean square.

    A window spreads a tone over several lines. Frequency reassignment (Auger and Flandrin) gives
    each the tone's own frequency, f - Im(X' / X) / 2π, where X' is taken with the window's slope.
    """
    samples = channel.samples
    spare = len(samples) - length
    # Squared Hann windows add up to a constant when they are a third of their length apart.
    starts = np.linspace(0, spare, math.ceil(3 * spare / length) + 1).round().astype(int)
    borders = np.r_[0, (starts[1:] + starts[:-1] + length) / 2, len(samples)]
    weights = np.diff(borders) / len(samples)  # each window stands for the time nearest to it
    phase = math.tau / length * (np.arange(length) + 0.5)
    hann, slope = 1 - np.cos(phase), np.sin(phase)
    # Offset and drift are fitted under the window, so that a tone hardly enters the fit.
    trends = np.stack([np.ones(length), phase - math.pi])
    fit = (trends * hann).T / (trends**2 @ hann)
    batch = max(1, BLOCK_SAMPLES // 4 // length)
    for first in range(0, len(starts), batch):
        frames = np.array(
            [samples[at : at + length] for at in starts[first : first + batch]], float
        )
        frames -= frames @ fit @ trends
        lines, sloped = fft.rfft(frames * hann), fft.rfft(frames * slope)
        power = lines.real**2 + lines.imag**2
        shifts = (sloped * lines.conj()).imag / (power + 1e-300)
        power[np.abs(shifts) > _MOST_SHIFT] = 0
        places = np.arange(power.shape[1]) - shifts
        power *= weights[first : first + batch, None] * 2 / (length * (hann @ hann))
        yield places * (channel.rate_hz / length), power
