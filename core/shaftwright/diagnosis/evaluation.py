"""How well a method does on recordings that it never learned from."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from shaftwright.diagnosis.layout import RecordingLayout
from shaftwright.diagnosis.methods import METHODS, ImageOptions
from shaftwright.diagnosis.model import DiagnosisModel, uses_orders
from shaftwright.diagnosis.overlap import with_overlaps_joined
from shaftwright.diagnosis.specimen import Specimen
from shaftwright.diagnosis.splits import FOLDS, group_folds, lone_classes
from shaftwright.diagnosis.wording import per_cent
from shaftwright.errors import InputError, validated
from shaftwright.files.text import listed
from shaftwright.learning.parallel import parallel_map
from shaftwright.progress import Progress, silent
from shaftwright.results import ResultTable, Verdict

Split = Literal["groups", "windows"]
SPLITS: dict[Split, str] = {
    "groups": "Whole groups held out",
    "windows": "The paper's 7:2:1 split of windows (optimistic)",
}
MAX_REPEATS = 100
_PAPER_WINDOWS = 5_040
_GOOD_ACCURACY = 0.9  # below it, more than one diagnosis in ten is wrong
_SCORES = ["Precision [%]", "Recall [%]", "F1 [%]"]

TrainTestSplit = tuple[int, list[Specimen], list[Specimen]]
"""The number of the repeat, the recordings to learn from, and those to test."""


@dataclass(frozen=True)
class TestedRecording:
    repeat: int
    file: str
    group: str
    truth: str
    label: str
    confidence: float
    unfamiliar: bool


@dataclass(frozen=True)
class DiagnosisEvaluation:
    method: str
    split: Split
    labels: list[str]
    outcomes: list[TestedRecording]
    training_seconds: list[float]
    """Processor time of each training run."""
    notes: list[str]
    synthetic: bool = False
    curves: dict[str, Any] = field(default_factory=dict)
    """A network's losses by epoch, from the first training run."""

    @property
    def is_short(self) -> bool:
        """Whether a network's training was ended by a given number of epochs, or by time."""
        return bool(self.curves.get("short"))

    @property
    def accuracies(self) -> list[float]:
        """One for each repeat."""
        table = pd.DataFrame(map(vars, self.outcomes))
        return (table["truth"] == table["label"]).groupby(table["repeat"]).mean().tolist()

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.accuracies))

    @property
    def deviation(self) -> float | None:
        accuracies = self.accuracies
        return float(np.std(accuracies, ddof=1)) if len(accuracies) > 1 else None

    @property
    def seconds(self) -> float:
        return float(np.mean(self.training_seconds))

    def confusion(self) -> np.ndarray:
        """Counts, with a row for each true class and a column for each diagnosis."""
        from sklearn.metrics import confusion_matrix

        return np.asarray(confusion_matrix(*self._truth_and_labels(), labels=self.labels))

    def by_class(self) -> pd.DataFrame:
        """Precision, recall and F1 in per cent. A ratio of no cases is left empty."""
        from sklearn.metrics import precision_recall_fscore_support

        *scores, tested = precision_recall_fscore_support(
            *self._truth_and_labels(), labels=self.labels, zero_division=np.nan
        )
        columns = dict(zip(_SCORES, 100 * np.array(scores), strict=True))
        return pd.DataFrame({"Class": self.labels, **columns, "Tested": tested.astype(int)})

    def _truth_and_labels(self) -> tuple[list[str], list[str]]:
        return [each.truth for each in self.outcomes], [each.label for each in self.outcomes]

    @property
    def conclusion(self) -> Verdict:
        right = sum(each.truth == each.label for each in self.outcomes)
        deviation = "" if self.deviation is None else f" ± {per_cent(self.deviation, 1)}"
        by_groups = self.split == "groups"
        return Verdict(
            f"{per_cent(self.accuracy, 1)}{deviation} right",
            "good" if by_groups and self.accuracy >= _GOOD_ACCURACY else "caution",
            f"{right:,} of {len(self.outcomes):,} {'synthetic ' * self.synthetic}"
            f"{'recordings' if by_groups else 'windows'}. {SPLITS[self.split]}. "
            f"One training took {self.seconds:,.2f} s of processor time.",
            ("other machines, bearings and faults than those in the set",),
        )

    def tables(self) -> list[ResultTable]:
        counts = pd.DataFrame(self.confusion(), columns=self.labels)
        counts.insert(0, "True class / diagnosis", self.labels, allow_duplicates=True)
        scores = ResultTable("Scores by class", self.by_class(), dict.fromkeys(_SCORES, 1))
        return [ResultTable("Confusion matrix", counts), scores]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {
            "accuracy": self.accuracy,
            "deviation": self.deviation,
            "confusion": self.confusion().tolist(),
            "by_class": self.by_class().to_dict("records"),
        }


def evaluate(
    specimens: Sequence[Specimen],
    method: str = "auto",
    *,
    split: Split = "groups",
    repeats: int = 1,
    folds: int | None = None,
    progress: Progress = silent,
    **options: Any,
) -> DiagnosisEvaluation:
    """Cross-validate a method of diagnosis, in up to six folds of whole groups.

    Parameters
    ----------
    specimens, method, progress, **options
        As for `DiagnosisModel.train`.
    split
        "groups", or "windows" for the paper's optimistic split within each recording.
    repeats, folds
        The number of runs, each with the next seed, and of folds to test in each. By default all.

    Returns
    -------
    A result with `accuracy`, `confusion()`, `by_class()` and each recording in `outcomes`.

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(size=(6, 2_000))
    >>> runs = [sw.Specimen(str(n), noise[n] * 9 ** (n % 2), 8e3, "ab"[n % 2]) for n in range(6)]
    >>> sw.evaluate_diagnosis(runs, folds=2).accuracy
    1.0
    """
    seed = METHODS.checked_options(method, options).seed
    layout = RecordingLayout.of(specimens)
    check_plan(split, repeats, folds)
    specimens = with_overlaps_joined(specimens)
    # With orders, a held-out machine keeps its own rate and sensors, as it would in service.
    as_they_are = split == "groups" and uses_orders(method, specimens, layout)
    conformed = specimens if as_they_are else [layout.conformed(each) for each in specimens]
    splits: list[TrainTestSplit] = []
    for repeat in range(repeats):
        if split == "windows":
            splits.append(_window_split(conformed, layout, options, repeat))
        else:
            splits += list(_group_splits(conformed, seed, repeat))[:folds]
    if not splits:
        raise InputError(
            "No class occurs in two groups, so none can be tested on a group it was not learned "
            "from. Files that share samples count as one group. Add recordings of other runs, or "
            "choose the optimistic split of windows."
        )
    work = partial(train_and_test, method, options | {"seed": seed})
    workers = None if METHODS[method].network else 1
    results = parallel_map(work, splits, progress=progress, workers=workers, words="Held out")
    notes = layout.notes(specimens)
    if split == "groups" and (lone := lone_classes(specimens)):
        notes.append(f"Only one group holds {listed(lone)}, so it was not tested.")
    outcomes = [outcome for own, _, _ in results for outcome in own]
    seconds, synthetic = [own for _, own, _ in results], any(each.synthetic for each in specimens)
    return DiagnosisEvaluation(
        method, split, list(layout.labels), outcomes, seconds, notes, synthetic, results[0][2]
    )


def check_plan(split: Split, repeats: int, folds: int | None) -> None:
    if not 1 <= repeats <= MAX_REPEATS or (folds is not None and folds < 1):
        raise InputError(f"Choose from 1 to {MAX_REPEATS} repeats, and at least one fold.")
    if split not in SPLITS:
        raise InputError(f"There is no split '{split}'. Choose groups or windows.")


def train_and_test(
    method: str, options: dict[str, Any], split: TrainTestSplit
) -> tuple[list[TestedRecording], float, dict[str, Any]]:
    """The outcomes, the processor time of the training, and any curves of it."""
    repeat, learned, tested = split
    METHODS[method].implementation()  # Importing torch is no part of the training time.
    started = time.process_time()
    model = DiagnosisModel.train(learned, method, **options | {"seed": options["seed"] + repeat})
    seconds = time.process_time() - started
    outcomes = [
        TestedRecording(repeat, own.name, own.group, own.label, d.label, d.confidence, d.unfamiliar)
        for own, d in zip(tested, model.diagnose(tested), strict=True)
    ]
    return outcomes, seconds, model.card.validation_errors.get("curves", {})


def _group_splits(
    specimens: Sequence[Specimen], seed: int, repeat: int
) -> Iterator[TrainTestSplit]:
    for fold in group_folds(specimens, FOLDS, seed + repeat):
        learned = [each for each in specimens if each.group not in fold]
        known = {each.label for each in learned}
        tested = [each for each in specimens if each.group in fold and each.label in known]
        if tested and len(known) > 1:
            yield repeat, learned, tested


def _window_split(
    specimens: Sequence[Specimen], layout: RecordingLayout, options: dict[str, Any], repeat: int
) -> TrainTestSplit:
    """A tenth of each class's windows is tested. Every method gets windows of one image."""
    images = validated(ImageOptions, {k: v for k, v in options.items() if v is not None}, "Options")
    size = images.size_for(layout.length, layout.events, layout.rate_hz)
    span = layout.length if layout.events else size**2
    most = _PAPER_WINDOWS // len(specimens) + 1
    random = np.random.default_rng(images.seed + repeat)
    windows = with_overlaps_joined(
        [
            # A window is too short to show the defect orders.
            replace(window, group=f"{each.name}, window {number}", orders=None)
            for each in specimens
            for number, window in enumerate(each.pieces(span, most), 1)
        ]
    )
    held: set[str] = set()
    for label in layout.labels:
        groups = list(dict.fromkeys(each.group for each in windows if each.label == label))
        count = max(1, round(len(groups) / 10)) if len(groups) > 1 else 0
        held.update(groups[at] for at in random.permutation(len(groups))[:count])
    learned, tested = ([e for e in windows if (e.group in held) == side] for side in (False, True))
    if not tested:
        raise InputError(
            "Each class has only one window, or its windows share samples. Add recordings, or use "
            "smaller images."
        )
    return repeat, learned, tested
