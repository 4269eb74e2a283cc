"""The table of methods, and their options."""

import math
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from shaftwright.learning.methods import Method, MethodTable, Options

Preset = Literal["quick", "paper"]

_SMALLEST_IMAGE = 16  # MMFCNN halves an image four times
_IMAGE_SIZES: dict[Preset, int] = {"quick": 48, "paper": 224}
# About a turn. A quick image is no larger than that needs, since short rows resolve finer bands.
_WINDOW_S = 0.04


class SeedOptions(Options):
    seed: int = Field(default=0, title="Seed", ge=0)


class ImageOptions(SeedOptions):
    preset: Preset = Field(
        default="quick",
        title="Recipe for networks",
        description="Without a graphics card, the paper's recipe takes hours on a large set.",
        json_schema_extra={
            "quick": "Quick: small images and Adam, until validation stops improving",
            "paper": "The paper's: 224 × 224, SGD with momentum, 30 epochs",
        },
    )
    # MMFCNN joins its branches after each of three poolings, so their sizes must divide evenly.
    image_size: int | None = Field(
        default=None, title="Image size", ge=_SMALLEST_IMAGE, le=512, multiple_of=8
    )
    epochs: int | None = Field(
        default=None,
        title="Epochs",
        description="Train for exactly so many. An epoch of the quick recipe is 50 steps.",
        ge=1,
        le=10_000,
    )

    def size_for(self, samples: int, events: bool, rate_hz: float = math.inf) -> int:
        """The size asked for, or the preset's, made smaller where the recordings cannot fill it."""
        side, largest = math.sqrt(samples) / 8, _IMAGE_SIZES[self.preset]
        fitting = 8 * (math.ceil(side) if events else math.floor(side))
        if self.preset == "quick" and not events and rate_hz * _WINDOW_S < largest**2:
            largest = 8 * max(3, math.ceil(math.sqrt(rate_hz * _WINDOW_S) / 8))
        return self.image_size or max(_SMALLEST_IMAGE, min(largest, fitting))


@dataclass(frozen=True)
class DiagnosisMethod(Method):
    network: str = ""
    """What builds its layers, as `module:name` in `networks`."""


def _network(title: str, summary: str, network: str) -> DiagnosisMethod:
    classifier = "diagnosis.networks.classifier:NetworkClassifier"
    return DiagnosisMethod(title, summary, classifier, ImageOptions, True, network)


METHODS = MethodTable(
    {
        "auto": DiagnosisMethod(
            "auto",
            "Spectra, envelopes and patterns of lines. It is quick, and says what decided.",
            "diagnosis.auto.classifier:AutoClassifier",
            SeedOptions,
        ),
        "mmfcnn": _network("MMFCNN", "The paper's network of three branches.", "mmfcnn:MMFCNN"),
        "mmfcnn-2": _network(
            "MMFCNN, two branches", "The paper's ablation.", "mmfcnn:two_branches"
        ),
        "mmfcnn-1": _network("MMFCNN, one branch", "The paper's ablation.", "mmfcnn:one_branch"),
        "cnn1d": _network("CNN1D", "Convolutions along the signal itself.", "rivals:cnn1d"),
        "resnet": _network("ResNet", "ResNet-18 on grey images.", "rivals:resnet"),
        "dfcnn": _network("DFCNN", "A plain deep network on grey images.", "rivals:dfcnn"),
        "alexnet": _network("AlexNet", "AlexNet on grey images.", "rivals:alexnet"),
    }
)
COMPARED = ("auto", "mmfcnn", "cnn1d")
"""What a comparison starts with: the default, the paper's method and its best rival here."""
