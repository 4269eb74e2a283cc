"""Template matching of bursts, by their signed cross-correlation at the best lag.

It sees what a spectrum cannot, such as polarity, which tells a source on one face of a plate from
one on the other. At another distance no template matches, and the family loses its weight.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from shaftwright.diagnosis.auto.prototypes import nearest_by_class
from shaftwright.diagnosis.layout import onset
from shaftwright.diagnosis.specimen import Array, Indices, Samples

WAVEFORM = "Waveform"
_LENGTH = 1_024  # samples, which bounds the work and a model's size
_ALIKE = 0.1  # one minus the correlation of like events, and the unit of distance. Set by trial
_TINY = np.float32(1e-30)


def first_arrival(samples: Samples) -> Samples:
    """Each sensor's samples from just before the onset, half whitened, with an energy of 1.

    Dividing by the root of the amplitude spectrum takes out much of what a mounting adds.
    """
    start = max(0, onset(samples, samples.shape[1]) - _LENGTH // 8)
    part = samples[:, start : start + _LENGTH]
    spectrum = fft.rfft(part - part.mean(axis=1, keepdims=True), _LENGTH)
    whitened = fft.irfft(spectrum / np.sqrt(np.abs(spectrum) + _TINY))
    return np.asarray(whitened / (np.linalg.norm(whitened, axis=1, keepdims=True) + _TINY))


@dataclass(frozen=True, eq=False)
class WaveformTemplates:
    samples: Samples
    """As (templates, sensors, time)."""
    classes: Indices

    def distances(self, arrivals: Samples, class_count: int) -> Array:
        """To the nearest template of each class. Each sensor has its own lag."""
        templates = fft.rfft(self.samples).conj()
        correlations = np.array(
            [fft.irfft(templates * each).max(axis=2).mean(axis=1) for each in fft.rfft(arrivals)]
        )
        distances = (1 - correlations).clip(min=0) / _ALIKE
        return nearest_by_class(distances, self.classes, class_count)
