"""The paper's pipeline, made causal: each window is denoised from its own samples alone."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Annotated

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from shaftwright.forecasting.networks.settings import Pipeline
from shaftwright.forecasting.windows import before
from shaftwright.learning.arrays import NOT_STORED, StoredAs
from shaftwright.signals.denoising import denoise, universal_threshold


@dataclass(frozen=True)
class FittedPipeline:
    """A pipeline with its threshold and z-scores, which come from the training part alone."""

    pipeline: Annotated[Pipeline, NOT_STORED]
    threshold: Annotated[float, NOT_STORED]
    mean: Annotated[np.ndarray, StoredAs("feature_mean")]
    deviation: Annotated[np.ndarray, StoredAs("feature_deviation")]

    @classmethod
    def fit(cls, pipeline: Pipeline, training: np.ndarray) -> "FittedPipeline":
        threshold = float(universal_threshold(training, pipeline.wavelet))
        features = _features(pipeline, threshold, training[None])[0]
        deviation = features.std(0, dtype=float)
        mean = features.mean(0, dtype=float)
        return cls(pipeline, threshold, mean, np.where(deviation > 0, deviation, 1.0))

    def inputs(self, signal: np.ndarray, origins: np.ndarray) -> np.ndarray:
        """(origin, sample, feature), from the window before each origin."""
        windows = before(signal, origins, self.pipeline.window)
        features = _features(self.pipeline, self.threshold, windows.astype(np.float32))
        features -= np.float32(self.mean)
        features /= np.float32(self.deviation)
        return features


def _features(pipeline: Pipeline, threshold: float, windows: np.ndarray) -> np.ndarray:
    if pipeline.levels:
        windows = denoise(windows, pipeline.wavelet, pipeline.levels, threshold=threshold)
    span = pipeline.feature_span
    trailing = {"size": span, "origin": (span - 1) // 2, "mode": "nearest"}
    mean = cache(lambda: uniform_filter1d(windows, **trailing))
    features: dict[str, Callable[[], np.ndarray]] = {
        "mean": mean,
        "variance": lambda: uniform_filter1d(windows**2, **trailing) - mean() ** 2,
        "peak": lambda: maximum_filter1d(np.abs(windows), **trailing),
        "slope": lambda: np.diff(windows, prepend=windows[:, :1]),
    }
    return np.stack([windows, *(features[name]() for name in pipeline.features)], -1)
