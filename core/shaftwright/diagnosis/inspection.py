"""What a network sees and makes of it, as plain arrays."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from shaftwright.learning.arrays import NOT_STORED, StoredAs


@dataclass(frozen=True)
class InspectionNames:
    labels: list[str]
    sensors: list[str]
    layers: list[str]


@dataclass(frozen=True, eq=False)
class Inspection:
    names: Annotated[InspectionNames, NOT_STORED]
    classes: np.ndarray
    """Of each point of `embeddings`."""
    embeddings: np.ndarray
    """t-SNE, as (layers, points, 2)."""
    grey_images: np.ndarray
    """One window of each class, as (classes, sensors, size, size) from 0 to 255."""
    feature_maps: Annotated[dict[str, np.ndarray], StoredAs("{}")]
    """For those windows, by layer: the mean of all channels, then the most active channels."""
    sensor_weights: np.ndarray
    """Squeeze-and-excitation's mean weights, as (classes, sensors). Empty without that module."""
