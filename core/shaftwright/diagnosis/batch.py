"""A diagnosis for each file of a manifest."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from shaftwright.diagnosis.findings import NOT_IN_ORDERS, Diagnosis
from shaftwright.diagnosis.manifest import Manifest, ManifestEntry, specimens_in
from shaftwright.diagnosis.model import DiagnosisModel
from shaftwright.diagnosis.specimen import Specimen
from shaftwright.diagnosis.wording import confidence_table, first_few
from shaftwright.files.recordings import Recording
from shaftwright.learning.parallel import parallel_map
from shaftwright.progress import Progress, silent
from shaftwright.results import ResultTable, Verdict

# A piece is one worker's task, and a round is what is in memory at once: 256 MB of samples.
_SAMPLES_A_PIECE, _PIECES_A_ROUND = 8_000_000, 8

UNFAMILIAR_NOTE = (
    "A model chooses among the states that it was trained on. An unfamiliar recording resembles "
    "none of them, so its best guess is not to be trusted."
)

Files = list[list[Specimen]]


@dataclass(frozen=True)
class Diagnoses:
    """The diagnoses of a set of recordings, in its order, with the names of model and set."""

    diagnoses: list[Diagnosis]
    model: str = ""
    recordings: str = ""
    synthetic: bool = False
    """Whether the model was trained on synthetic data."""

    @property
    def worst_first(self) -> list[Diagnosis]:
        return sorted(self.diagnoses, key=lambda each: (each.is_sound, each.unfamiliar))

    @property
    def warnings(self) -> list[str]:
        return first_few(each.warnings for each in self.diagnoses)

    @property
    def conclusion(self) -> Verdict:
        worst, count = self.worst_first[0].conclusion, len(self.diagnoses)
        found = Counter("unfamiliar" if e.unfamiliar else f"'{e.label}'" for e in self.worst_first)
        tally = ", ".join(f"{number:,} {label}" for label, number in found.items())
        detail, not_checked = f"Of {count:,} recordings: {tally}.", worst.not_checked
        if others := sum(each.by_orders_alone for each in self.diagnoses):
            detail += f" Judged by the bearing's defect orders alone: {others:,}."
            not_checked = tuple(dict.fromkeys((*not_checked, NOT_IN_ORDERS)))
        detail = detail if count > 1 else worst.detail
        detail += " The model learned from synthetic data." * self.synthetic
        return replace(worst, detail=detail, not_checked=not_checked)

    def tables(self) -> list[ResultTable]:
        return [confidence_table("Each recording", self.worst_first, file="Recording")]

    def to_frame(self, explain: bool = False) -> pd.DataFrame:
        """The file that `diagnose predict` writes. `explain` adds what weighed most."""
        columns = ["file", "label", "confidence", "unfamiliar"]
        frame = pd.DataFrame(map(vars, self.diagnoses), columns=columns)
        for column in ("sensor", "band") * explain:
            frame[column] = [getattr(each.evidence, column, "") for each in self.diagnoses]
        return frame

    def to_dict(self) -> dict[str, Any]:
        return {"diagnoses": list(map(asdict, self.diagnoses)), "synthetic": self.synthetic}


def diagnose_files(
    model: DiagnosisModel, manifest: Manifest, *, explain: bool = False, progress: Progress = silent
) -> list[Diagnosis]:
    """In the manifest's order. Files are read a round at a time, so memory stays bounded."""
    diagnoses: list[Diagnosis] = []
    unread = _pieces(manifest)
    while pieces := list(islice(unread, _PIECES_A_ROUND)):
        progress(len(diagnoses) / len(manifest.entries), "Diagnosing")
        workers = None if len(pieces) == _PIECES_A_ROUND else 1
        for done in parallel_map(partial(_diagnosed, model, explain), pieces, workers=workers):
            diagnoses += done
    return diagnoses


def diagnose_recording(
    model: DiagnosisModel, recording: Recording, entry: ManifestEntry
) -> Diagnosis:
    """Of a file that is already read."""
    return _of_hits(model.diagnose(specimens_in(recording, entry)))


def _pieces(manifest: Manifest) -> Iterator[Files]:
    piece, samples = [], 0
    for number, entry in enumerate(manifest.entries, 1):
        piece.append(manifest.read_entry(entry))
        samples += sum(each.samples.size for each in piece[-1])
        if samples >= _SAMPLES_A_PIECE or number == len(manifest.entries):
            yield piece
            piece, samples = [], 0


def _diagnosed(model: DiagnosisModel, explain: bool, files: Files) -> list[Diagnosis]:
    found = iter(model.diagnose([each for file in files for each in file], explain=explain))
    return [_of_hits([next(found) for _ in file]) for file in files]


def _of_hits(hits: list[Diagnosis]) -> Diagnosis:
    """A file of several hits gets their mean chances, and the evidence of the clearest."""
    chances = {
        label: float(np.mean([hit.probabilities[label] for hit in hits]))
        for label in hits[0].probabilities
    }
    label = max(chances, key=chances.__getitem__)
    return replace(
        max(hits, key=lambda hit: hit.probabilities[label]),
        label=label,
        confidence=chances[label],
        unfamiliar=2 * sum(hit.unfamiliar for hit in hits) >= len(hits),
        probabilities=chances,
    )
