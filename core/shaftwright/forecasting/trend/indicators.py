"""The condition indicators of one recording."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files.numbers import parse_number
from shaftwright.files.recordings import Channel
from shaftwright.files.text import quoted
from shaftwright.files.units import convert, kind_of
from shaftwright.forecasting.trend.alarm import Floats

Band = tuple[float, float]

_MOST_BANDS = 20
_HANN_BANDWIDTH = 1.5
_SPECTRUM_WINDOW = 8_192


@dataclass(frozen=True)
class Sensor:
    """How recordings became indicators, so that later ones are measured alike."""

    channel: str
    rate_hz: float
    bands: tuple[Band, ...]
    velocity_band: Band | None = None

    def check_rate(self, rate_hz: float, source: str) -> None:
        """A wider spectrum holds more energy, which would pass for wear."""
        if abs(rate_hz / self.rate_hz - 1) > 0.01:
            raise InputError(
                f"{source}: it is sampled at {rate_hz:g} Hz and the first recording at "
                f"{self.rate_hz:g} Hz, so their levels do not compare. Trend each rate by itself."
            )


@dataclass(frozen=True)
class Calibration:
    """The unit and scale of numbers that a file gives bare, or as a sensor's voltage."""

    unit: str = ""
    scale: float = 1.0

    def __post_init__(self) -> None:
        if not 1e-20 < self.scale < 1e20:
            raise InputError(f"{self.scale:g} is no scale. Give a positive one.", option="--scale")

    def applied(self, values: Floats, unit: str) -> tuple[Floats, str]:
        """Values that state any other unit stay as they are."""
        return (values * self.scale, self.unit or unit) if is_bare(unit) else (values, unit)

    def unused(self, source: str) -> list[str]:
        """The warning for a file that has nothing to scale."""
        return [f"{source} states its own units, so the scale was not applied."] * (self.scale != 1)


AS_STATED = Calibration()


def is_bare(unit: str) -> bool:
    return not unit or kind_of(unit) == "voltage"


def in_unit(values: Floats, unit: str, wanted: str, source: str) -> Floats:
    if unit == wanted:
        return values
    if not (unit and wanted):
        raise InputError(
            f"{source}: some readings are in {unit or wanted} and some state no unit. "
            "Export them all alike."
        )
    try:
        return convert(values, unit, wanted)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def octave_bands(rate_hz: float) -> tuple[Band, ...]:
    """The top three octaves, and all below them."""
    return tuple(pairwise([0.0, *(rate_hz / 2**halvings for halvings in (4, 3, 2, 1))]))


def parse_bands(text: str) -> tuple[Band, ...]:
    """From `10-1000; 1000-5000`, in Hz. Commas may stand between the bands too."""
    bands: list[Band] = []
    for part in filter(str.strip, text.replace("–", "-").split(";" if ";" in text else ",")):
        edges = [parse_number(edge, "Hz") for edge in part.split("-")]
        if len(edges) != 2 or edges[0] >= edges[1] or len(bands) == _MOST_BANDS:
            raise InputError(
                f"{quoted(part)} is no band. Write up to {_MOST_BANDS}, as in 10-1000,1000-5000."
            )
        bands.append((edges[0], edges[1]))
    return tuple(bands)


def indicators_of(
    channel: Channel, bands: Sequence[Band], velocity_band: Band | None = None
) -> dict[str, tuple[float, str]]:
    """Each one's value and unit, about the mean. A band's energy is given as its RMS."""
    from shaftwright.signals.spectra import amplitude_spectrum
    from shaftwright.signals.statistics import statistics_of

    samples = channel.samples - channel.samples.mean()
    level, unit = statistics_of(samples), channel.unit
    found = {}
    if velocity_band:
        from shaftwright.signals.levels import FrequencyBand, band_levels

        velocity = band_levels(channel, FrequencyBand(*velocity_band)).velocity_mm_s
        found["Velocity RMS {:.5g}–{:.5g} Hz".format(*velocity_band)] = (velocity, "mm/s")
    found |= {
        "RMS": (level.rms, unit),
        "Peak": (level.peak, unit),
        "Kurtosis": (level.kurtosis, ""),
        "Crest factor": (level.crest_factor, ""),
    }
    spectrum = amplitude_spectrum(samples, channel.rate_hz, _SPECTRUM_WINDOW)
    hz, energies = spectrum.frequencies_hz, spectrum.amplitudes**2 / 2 / _HANN_BANDWIDTH
    for low, high in bands:
        lines = energies[(hz > low) & (hz <= high)]
        if high > 1.001 * channel.rate_hz / 2 or not len(lines):
            raise InputError(
                f"It shows {spectrum.resolution_hz:.3g} to {channel.rate_hz / 2:g} Hz, and so not "
                f"the band {low:g}–{high:g} Hz. Choose other bands."
            )
        found[f"Band {low:.5g}–{high:.5g} Hz"] = (float(np.sqrt(lines.sum())), unit)
    return found
