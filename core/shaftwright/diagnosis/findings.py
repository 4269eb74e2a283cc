"""What a model says about one recording."""

from dataclasses import dataclass

from shaftwright.diagnosis.evidence import Evidence
from shaftwright.diagnosis.wording import chance_words
from shaftwright.files.text import name_key
from shaftwright.results import State, Verdict

_SOUND_LABELS = {"healthy", "normal", "good", "ok", "new", "baseline", "no fault"}
_NOT_CHECKED = ("faults that the model was not trained on", "the size of any damage")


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

    @property
    def is_sound(self) -> bool:
        """Only the user knows what a label means, so only the usual words for "sound" count."""
        return name_key(self.label) in _SOUND_LABELS and not self.unfamiliar

    @property
    def conclusion(self) -> Verdict:
        headline = self.label[:1].upper() + self.label[1:]
        detail = f"'{self.label}', with {chance_words(self.confidence)} confidence"
        if self.unfamiliar:
            headline = "Unfamiliar recording"
            detail = f"it resembles nothing in training. The nearest class is {detail}"
        state: State = "good" if self.is_sound else "caution"
        return Verdict(headline, state, f"{self.file}: {detail}.", _NOT_CHECKED)
