"""Signals folded into grey images, row by row: the paper's equation 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from scipy import fft
from scipy.ndimage import convolve1d

from shaftwright.diagnosis.specimen import Samples, Specimen
from shaftwright.learning.arrays import StoredAs

_TAPS = 32  # enough for a sensor's broad resonances, and too few for a machine's own lines
_SPECTRUM_FLOOR = 1e-3  # of the peak power, so that an empty band is raised by 30 dB at most
_LEVEL_POWER = 0.2
# Standard deviations of logarithms, chosen on validation runs of the bench and of CWRU.
_GAIN_SCATTER, _RESPONSE_SCATTER, _PITCH_SCATTER = 0.3, 0.25, 0.02
_RIPPLES = 6  # cosines across the spectrum, which make up a random response


@dataclass(frozen=True, eq=False)
class GreyScale:
    levels: Annotated[Samples, StoredAs("")]
    """The training set's minimum, maximum, mean and deviation, as (4, sensors, 1)."""

    @classmethod
    def of(cls, specimens: Sequence[Specimen]) -> Self:
        power = np.mean([each.samples.var(axis=1, dtype=float) for each in specimens], axis=0)
        levels = [
            np.min([each.samples.min(axis=1) for each in specimens], axis=0),
            np.max([each.samples.max(axis=1) for each in specimens], axis=0),
            np.mean([each.samples.mean(axis=1) for each in specimens], axis=0),
            np.sqrt(np.where(power > 0, power, 1.0)),
        ]
        return cls(np.array(levels, np.float32)[..., None])

    def grey(self, samples: Samples, size: int) -> np.ndarray:
        """Images from 0 to 255, as (sensors, size, size)."""
        low, high, _, _ = self.levels
        span = np.where(high > low, high - low, np.float32(1))
        return (255 * (self._window(samples, size) - low) / span).reshape(-1, size, size)

    def standard(self, samples: Samples, size: int) -> Samples:
        """The same images at zero mean and unit deviation, which is how a network takes them."""
        _, _, mean, deviation = self.levels
        return ((self._window(samples, size) - mean) / deviation).reshape(-1, size, size)

    def _window(self, samples: Samples, size: int) -> Samples:
        low, high, mean, _ = self.levels
        window = np.repeat(mean, size * size, axis=1)
        window[:, : samples.shape[1]] = samples[:, : size * size]
        return np.clip(window, low, high)


@dataclass(frozen=True, eq=False)
class Whitening:
    """Makes a window's spectrum and impacts stand out from the sensors' resonances and gains.

    A short filter flattens each sensor's mean training spectrum. Each window's level then
    shrinks to its fifth root: it still tells a loud fault, but no longer hides a quiet one.
    """

    taps: Samples
    """As (sensors, taps)."""

    @classmethod
    def of(cls, images: Samples) -> Self:
        """From standardised images, as (windows, sensors, size, size)."""
        taper = np.hanning(_TAPS + 1)[:-1]
        frames = images.reshape(*images.shape[:2], -1, _TAPS) * taper
        power = np.mean(np.abs(fft.rfft(frames)) ** 2, axis=(0, 2)) / np.sum(taper**2) + 1e-12
        gain = (power + _SPECTRUM_FLOOR * power.max(axis=1, keepdims=True)) ** -0.5
        return cls((fft.fftshift(fft.irfft(gain), axes=1) * taper)[:, 1:].astype(np.float32))

    def __call__(self, images: Samples, random: np.random.Generator | None = None) -> Samples:
        """With `random`, each window is also varied as another run might vary it."""
        signals = images.reshape(*images.shape[:2], -1)
        white = np.stack([convolve1d(signals[:, at], own) for at, own in enumerate(self.taps)], 1)
        if random:
            white = as_in_other_runs(white, random)
        rms = np.sqrt(np.mean(white**2, axis=2, keepdims=True) + 1e-6)
        return (white * rms ** (_LEVEL_POWER - 1)).reshape(images.shape)


def as_in_other_runs(signals: Samples, random: np.random.Generator) -> Samples:
    """(windows, sensors, time) at another pitch, with another gain and response for each sensor.

    Without this a network learns the training runs by their mountings and speeds.
    """
    spectra, length = fft.rfft(signals, norm="forward"), signals.shape[2]
    ripples = np.cos(np.outer(np.arange(_RIPPLES + 1), np.linspace(0, np.pi, spectra.shape[2])))
    spreads = [_GAIN_SCATTER, *[_RESPONSE_SCATTER * np.sqrt(2 / _RIPPLES)] * _RIPPLES]
    sizes = random.normal(0, spreads, (*signals.shape[:2], _RIPPLES + 1))
    spectra *= np.exp(sizes @ ripples, dtype=np.float32)
    stretches = 1 + _PITCH_SCATTER * random.standard_normal(len(signals)).clip(-2, 2)
    stretched = (
        fft.irfft(own, fft.next_fast_len(round(length * stretch)), norm="forward")
        for own, stretch in zip(spectra, stretches, strict=True)
    )
    return np.stack([own.take(np.arange(length), axis=1, mode="wrap") for own in stretched])
