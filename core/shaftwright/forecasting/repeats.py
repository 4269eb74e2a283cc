"""Forecasts from past windows that match the present one, called repeats.

A bearing's vibration nearly repeats whenever the shaft and the cage return to the same angles.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.signal import lfilter

from shaftwright.forecasting.linear import (
    autocorrelation,
    continued,
    error_filter,
    prediction_weights,
)
from shaftwright.forecasting.windows import before, spread_origins
from shaftwright.learning.arrays import NOT_STORED

REACH = 2**18
"""How many samples back a repeat is looked for."""

_REPEATS = 32
_PENALTY = 0.2
_BINS_IN_A_BAND = 64
_QUIET_BAND = 1e-4


def similar_lags(
    signal: np.ndarray, ends: np.ndarray, memory: int, shortest: int, count: int
) -> Iterator[np.ndarray]:
    """For each end, the lags at which the past best matches the samples before it, best first.

    The match is a normalised correlation whose weights fade over `memory` samples. A search
    reads nothing from its end on, so later samples cannot change it, not even by rounding.
    """
    fading = np.exp(-np.arange(4 * memory, dtype=np.float32) / memory)
    size = fft.next_fast_len(max(2 * len(fading), 8192), real=True)
    hop, apart = size - len(fading), int(np.clip(memory // 32, 1, 32))
    skipped = max(0, int(ends.min()) - REACH - size) // hop * hop
    signal = signal[skipped : ends.max()].astype(np.float32)
    loudness = np.sqrt(lfilter([1], [1, -fading[1]], signal**2)).astype(np.float32) + 1e-12
    # Overlap-save: the spectrum of a finished block serves every later search.
    padded = np.pad(signal, (len(fading), size))
    blocks = fft.rfft(sliding_window_view(padded, size)[::hop])
    for end in ends - skipped:
        start, stop = max(memory, end - REACH), end - shortest
        cells = (stop - start) // apart
        if cells < 3:
            yield np.empty(0, dtype=int)
            continue
        recent = padded[end : end + len(fading)][::-1] * fading
        first, last = start // hop, stop // hop
        unfinished = fft.rfft(padded[last * hop : stop + len(fading)], size)
        products = np.vstack([blocks[first:last], unfinished])
        products *= fft.rfft(recent, size)
        match = fft.irfft(products, size)[:, len(fading) :].ravel()[: stop - first * hop]
        count_back = cells * apart
        by_lag = (match[-count_back:] / loudness[stop - count_back : stop]).reshape(cells, apart)
        places = by_lag.argmax(1)
        best = by_lag[np.arange(cells), places]
        peaks = np.flatnonzero((best[1:-1] > best[:-2]) & (best[1:-1] >= best[2:])) + 1
        peaks = peaks[np.argsort(-best[peaks])[:count]]
        yield shortest + (cells - peaks) * apart - 1 - places[peaks]


@dataclass(frozen=True)
class Repeats:
    """Explains the last `span` samples by their repeats, band by band, and continues the blend.

    A complex weight for each repeat and band is a gain and a shift by a fraction of a sample.
    What the repeats leave unexplained is continued by linear prediction.
    """

    span: Annotated[int, NOT_STORED]
    horizon: Annotated[int, NOT_STORED]
    whitening: np.ndarray
    """Flattens the spectrum a little, so that no single resonance decides the search."""
    loud_bands: np.ndarray
    residual_weights: np.ndarray

    @classmethod
    def fit(cls, training: np.ndarray, span: int, horizon: int) -> "Repeats":
        whitening = error_filter(prediction_weights(autocorrelation(training, 64), floor=0.1))
        pieces = training[: len(training) // span * span].reshape(-1, span)
        power = (np.abs(fft.rfft(pieces)[:, :-1]) ** 2).sum(0).reshape(-1, _BINS_IN_A_BAND).sum(1)
        loud = np.flatnonzero(power >= _QUIET_BAND * power.sum())
        order = min(span // 4, 512)
        draft = cls(span, horizon, whitening, loud, np.zeros(order))
        origins = spread_origins(len(training) // 2, len(training), 0, 32)
        residuals, _ = draft._blends(training, origins)
        weights = prediction_weights(autocorrelation(residuals, order))
        return replace(draft, residual_weights=weights)

    @property
    def history(self) -> int:
        return self.span + self.horizon

    def forecast(self, signals: np.ndarray, origins: np.ndarray) -> np.ndarray:
        start = max(0, int(origins.min()) - REACH - 8 * self.span) // self.span * self.span
        residuals, blends = self._blends(signals[0, start : origins.max()], origins - start)
        return blends + continued(self.residual_weights, residuals, self.horizon)

    def _blends(self, signal: np.ndarray, origins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The blend's recent residual, and its continuation, for each origin."""
        bands = self.span // 2 // _BINS_IN_A_BAND
        recent, margin = 3 * len(self.residual_weights), max(32, bands)
        size = fft.next_fast_len(recent + self.horizon + 2 * margin, real=True)
        ahead = self.horizon + margin
        centres = (np.arange(size // 2 + 1) / (size / 2) * bands - 0.5).clip(0, bands - 1)
        shares = (1 - np.abs(centres - self.loud_bands[:, None])).clip(0).astype(np.complex64)
        # Lags change slowly, so the origins just after one round number share its search.
        stride = max(self.span // 16, min(self.span // 4, 256))
        searches, search_of = np.unique(origins // stride * stride, return_inverse=True)
        whitened = lfilter(self.whitening, 1, signal).astype(np.float32)
        found = list(similar_lags(whitened, searches, self.span // 2, ahead, _REPEATS))
        padding = max(self.span, size)
        spans = sliding_window_view(np.pad(whitened, (padding, 0)), self.span)
        pieces = sliding_window_view(np.pad(signal.astype(np.float32), (padding, 0)), size)
        fading = np.exp(np.arange(-self.span, 0, dtype=np.float32) / self.span)
        blends = np.zeros((len(origins), recent + self.horizon))
        for blend, origin, search in zip(blends, origins + padding, search_of, strict=True):
            lags = found[search]
            if len(lags):
                windows = spans[origin - np.append(0, lags) - self.span]
                gains = self._band_weights(windows * fading).T @ shares
                repeats = fft.rfft(pieces[origin - lags + ahead - size])
                blend[:] = fft.irfft((repeats * gains).sum(0), size)[-len(blend) - margin : -margin]
        return before(signal, origins, recent) - blends[:, :recent], blends[:, recent:]

    def _band_weights(self, windows: np.ndarray) -> np.ndarray:
        """(band, repeat): the ridge regression of the first window on the others."""
        spectra = fft.rfft(windows)[:, :-1].reshape(len(windows), -1, _BINS_IN_A_BAND)
        spectra = spectra.transpose(1, 0, 2)[self.loud_bands]
        products = (spectra.conj() @ spectra.transpose(0, 2, 1)).astype(complex)
        gram, wanted = products[:, 1:, 1:], products[:, 1:, 0]
        power = np.einsum("bii->bi", products).real + 1e-20
        own, theirs = power[:, :1], power[:, 1:]
        # A repeat that is coherent in a band is penalised less there.
        coherence = (np.abs(wanted) ** 2 / (own * theirs)).clip(1e-3, 0.999)
        signal_to_noise = (coherence / (1 - coherence)) ** 1.5
        diagonal = np.einsum("bii->bi", gram)
        usual = signal_to_noise.mean(1, keepdims=True)
        diagonal += _PENALTY * (own + theirs) / 2 * usual / signal_to_noise
        return np.linalg.solve(gram, wanted[..., None])[..., 0].astype(np.complex64)
