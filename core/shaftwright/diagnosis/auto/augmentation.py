"""Data augmentation: shorter pieces of a recording, and an event at another distance."""

from dataclasses import replace

import numpy as np
from scipy import fft

from shaftwright.diagnosis.specimen import Specimen
from shaftwright.signals.demodulation import squared

_SHORTEST_PIECE = 2_048  # samples: two of the spectrum's longest frames


def shorter(specimen: Specimen) -> list[Specimen]:
    """Two pieces at a quarter of the length, and two at a sixteenth."""
    lengths = (specimen.length // 4, specimen.length // 16)
    return [
        piece
        for length in lengths
        if length >= _SHORTEST_PIECE
        for piece in specimen.pieces(length, 2)
    ]


def propagated(event: Specimen, random: np.random.Generator) -> Specimen:
    """The burst as a longer or shorter path attenuates it, in the same noise. Set by trial."""
    samples = event.samples - event.samples.mean(axis=1, keepdims=True)
    spectrum = fft.rfft(samples)
    power = squared(spectrum).sum(axis=0, dtype=float)
    bins = np.arange(len(power))
    relative = bins / max(1.0, bins @ power / power.sum())  # to the centroid frequency
    gain = np.exp(-random.uniform(-0.5, 1.0) * (0.8 + 0.5 * np.minimum(relative, 4)))
    quiet = samples[:, : max(8, event.length // 32)].std(axis=1, keepdims=True)
    blocks = np.array([block.std(axis=1) for block in np.array_split(samples, 16, axis=1)])
    noise = np.minimum(quiet, blocks.min(axis=0)[:, None])
    added_noise = fft.rfft(noise * random.standard_normal(samples.shape))
    received = spectrum * gain + added_noise * np.sqrt((1 - gain**2).clip(min=0))
    return replace(event, samples=fft.irfft(received, event.length))
