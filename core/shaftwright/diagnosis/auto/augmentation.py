"""Data augmentation: shorter pieces of a recording, and an event at another distance."""

from dataclasses import replace

import numpy as np
from scipy import fft

from shaftwright.diagnosis.specimen import Specimen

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
    """The burst after a longer or shorter path, in the same noise. Factors set by trial."""
    samples = event.samples - event.samples.mean(axis=1, keepdims=True)
    size = fft.next_fast_len(2 * event.length, real=True)
    spectrum = fft.rfft(samples, size)
    power = np.square(np.abs(spectrum), dtype=float).sum(axis=0)
    bins = np.arange(len(power))
    relative = bins / max(1.0, bins @ power / power.sum())
    further = random.uniform(-0.5, 1.0)
    # Flexural waves travel with the root of their frequency, so low frequencies arrive late.
    phase = further * 0.02 * (bins @ power / power.sum()) * 2 * np.pi * np.sqrt(relative)
    gain = np.exp(-further * (0.8 + 0.5 * np.minimum(relative, 4)))
    quiet = samples[:, : max(8, event.length // 32)].std(axis=1, keepdims=True)
    blocks = np.array([block.std(axis=1) for block in np.array_split(samples, 16, axis=1)])
    noise = np.minimum(quiet, blocks.min(axis=0)[:, None])
    floor = noise**2 * event.length
    clear = np.square(np.abs(spectrum)) / (np.square(np.abs(spectrum)) + 3 * floor + 1e-60)
    # `clear` is a Wiener gain: only what stands above the noise grows on a shorter path.
    response = np.where(gain > 1, 1 + (gain - 1) * clear, gain) * np.exp(-1j * phase)
    added_noise = fft.rfft(noise * random.standard_normal(samples.shape), size)
    received = spectrum * response + added_noise * np.sqrt((1 - gain**2).clip(min=0))
    return replace(event, samples=fft.irfft(received, size)[:, : event.length])
