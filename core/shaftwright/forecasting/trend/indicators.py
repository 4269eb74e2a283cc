"""The condition indicators of one recording."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files.numbers import parse_number
from shaftwright.files.recordings import Channel
from shaftwright.files.text import quoted

Band = tuple[float, float]

_MOST_BANDS = 20
_HANN_BANDWIDTH = 1.5
_SPECTRUM_WINDOW = 8_192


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


def indicators_of(channel: Channel, bands: Sequence[Band]) -> dict[str, tuple[float, str]]:
    """Each one's value and unit, about the mean. A band's energy is given as its RMS."""
    from shaftwright.signals.spectra import amplitude_spectrum
    from shaftwright.signals.statistics import statistics_of

    samples = channel.samples - channel.samples.mean()
    level, unit = statistics_of(samples), channel.unit
    if math.isnan(level.kurtosis):
        raise InputError("The channel is constant. Delete its row, and check the sensor.")
    found = {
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
