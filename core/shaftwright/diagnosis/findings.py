"""What a model says about one recording, and which sensors, bands and features decided it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from shaftwright.diagnosis.specimen import Specimen
from shaftwright.diagnosis.wording import chance_words
from shaftwright.files.text import name_key
from shaftwright.results import State, Verdict

# Half octaves below the highest frequency, as fractions of the rate.
_EDGES = np.array([0.0, *(0.5 * 2.0 ** (-np.arange(11, -1, -1) / 2))])
SOUND_LABELS = {"healthy", "normal", "good", "ok", "new", "baseline", "no fault"}
_NOT_CHECKED = ("faults that the model was not trained on", "the size of any damage")
NOT_IN_ORDERS = "faults that do not show at the bearing's defect orders"


@dataclass(frozen=True)
class Contribution:
    """One part of a decision: its weight for the chosen class against the runner-up."""

    family: str
    sensor: int
    low_hz: float
    high_hz: float
    weight: float


@dataclass(frozen=True)
class Evidence:
    """Shares of what spoke for the chosen class against the runner-up. Each table adds up to 1."""

    families: dict[str, float]
    sensors: list[str]
    edges_hz: list[float]
    shares: list[list[float]]
    """By sensor, then by band."""

    @classmethod
    def of(cls, contributions: Sequence[Contribution], specimen: Specimen) -> Self:
        edges = _EDGES * specimen.rate_hz
        shares = np.zeros((len(specimen.sensors), len(edges) - 1))
        families: dict[str, float] = {}
        for part in contributions:
            overlap = np.diff(np.clip(edges, part.low_hz, part.high_hz))
            shares[part.sensor] += part.weight * overlap / overlap.sum()
            families[part.family] = families.get(part.family, 0.0) + part.weight
        family_shares = _shares(np.array(list(families.values())))
        return cls(
            dict(zip(families, family_shares.tolist(), strict=True)),
            list(specimen.sensors),
            edges.tolist(),
            _shares(shares).tolist(),
        )

    @property
    def sensor(self) -> str:
        """The sensor that weighed most."""
        return self.sensors[int(np.sum(self.shares, axis=1).argmax())]

    @property
    def band(self) -> str:
        """That sensor's weightiest band."""
        return self.bands[int(np.argmax(self.shares[self.sensors.index(self.sensor)]))]

    @property
    def bands(self) -> list[str]:
        scale, unit = (1e3, "kHz") if self.edges_hz[-1] >= 20e3 else (1, "Hz")
        edges = [f"{float(f'{edge / scale:.3g}'):g}" for edge in self.edges_hz]
        return [f"{low}–{high} {unit}" for low, high in pairwise(edges)]


@dataclass(frozen=True)
class Diagnosis:
    file: str
    label: str
    """Always the best guess, even for an unfamiliar recording."""
    confidence: float
    unfamiliar: bool
    probabilities: dict[str, float]
    evidence: Evidence | None = None
    warnings: tuple[str, ...] = ()
    by_orders_alone: bool = False
    """Its spectra were not those of a machine in training, so only its defect orders counted."""

    @property
    def is_sound(self) -> bool:
        """Only the user knows what a label means, so only the usual words for "sound" count."""
        return name_key(self.label) in SOUND_LABELS and not self.unfamiliar

    @property
    def conclusion(self) -> Verdict:
        headline = self.label[:1].upper() + self.label[1:]
        detail = f"'{self.label}', with {chance_words(self.confidence)} confidence"
        if self.unfamiliar:
            headline = "Unfamiliar recording"
            detail = f"it resembles nothing in training. The nearest class is {detail}"
        state: State = "good" if self.is_sound else "caution"
        detail += ", by its bearing's defect orders alone" * self.by_orders_alone
        not_checked = _NOT_CHECKED + (NOT_IN_ORDERS,) * self.by_orders_alone
        return Verdict(headline, state, f"{self.file}: {detail}.", not_checked)


def _shares(weights: np.ndarray) -> np.ndarray:
    supporting = weights.clip(min=0)
    return np.asarray(supporting / (supporting.sum() or 1.0))
