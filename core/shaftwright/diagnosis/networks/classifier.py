"""A network as a classifier: its training, its calibration and its predictions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Annotated, Any, Self

import numpy as np
import torch
from scipy.spatial.distance import cdist
from scipy.special import softmax
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.optim.swa_utils import update_bn

from shaftwright.diagnosis.calibration import fitted_weights, novelty_limit
from shaftwright.diagnosis.classifier import ClassPrediction, Trained
from shaftwright.diagnosis.images import GreyScale, Whitening
from shaftwright.diagnosis.layout import RecordingLayout
from shaftwright.diagnosis.methods import METHODS, ImageOptions
from shaftwright.diagnosis.networks.layers import Network
from shaftwright.diagnosis.specimen import Array, Samples, Specimen
from shaftwright.diagnosis.splits import group_folds
from shaftwright.learning.arrays import NOT_STORED, Arrays, StoredAs, from_arrays
from shaftwright.learning.training import Recipe, device, fit, seeded
from shaftwright.progress import Progress, part

Window = tuple[Specimen, int, int]
"""A recording, and the start and length of a part of it."""

BATCH = 16  # as in the paper
RECIPES = {
    "quick": Recipe(
        160, BATCH, 3e-3, weight_decay=0.05, steps_per_epoch=50, patience=12, averaging=0.99
    ),
    "paper": Recipe(30, BATCH, optimiser="sgd"),
}
_MOST_SECONDS = 480  # of the quick recipe, unless its epochs are given
_MOST_WINDOWS, _VALIDATION_WINDOWS, _MOST_REFERENCES = 64, 256, 400  # bound the work
_SAMPLE_WINDOWS = 10 * BATCH  # from which the spectrum and the normalisations' statistics come


@dataclass(frozen=True, eq=False)
class NetworkClassifier:
    network: Network
    scale: GreyScale
    whitening: Whitening | None
    references: Annotated[Array, StoredAs("remembered")]
    """The last hidden layer's values for training recordings."""
    settings: Annotated[dict[str, Any], NOT_STORED]

    @classmethod
    def train(
        cls,
        method: str,
        specimens: Sequence[Specimen],
        layout: RecordingLayout,
        options: ImageOptions,
        progress: Progress,
    ) -> Trained:
        size = options.size_for(layout.length, layout.events, layout.rate_hz)
        learned, held = _validation_split(specimens, options.seed)
        with seeded(options.seed):
            network = new_network(method, len(layout.sensors), len(layout.labels), size)
        settings: dict[str, Any] = {"image_size": size, "preset": options.preset, "layers": 2}
        classifier = cls(network, GreyScale.of(learned), None, np.empty(0), settings)
        windows = _training_windows(learned, size**2, layout.events, _recipe(options, size))
        if options.preset == "quick":
            sample = classifier._standard(_sample(windows, options.seed))
            classifier = replace(classifier, whitening=Whitening.of(sample))
        curves = classifier._fit(windows, held, layout, options, part(progress, 0, 0.95))

        progress(0.95, "Calibrating")
        references, _ = classifier._outputs(learned[:: 1 + len(learned) // _MOST_REFERENCES], 8)
        hidden, logits = classifier._outputs(held, 16)
        truth = layout.numbers(held)
        # Temperature scaling: the sharpness is the inverse of the temperature.
        settings["sharpness"] = float(fitted_weights(logits[:, None], truth, np.ones(len(held)))[0])
        settings["limit"] = novelty_limit(_log_distances(hidden, references))
        accuracy = float(np.mean(logits.argmax(axis=1) == truth))
        validation = {"accuracy": accuracy, "recordings": len(held), "curves": curves}
        return replace(classifier, references=references), settings, validation

    @classmethod
    def restore(
        cls, method: str, layout: RecordingLayout, settings: dict[str, Any], arrays: Arrays
    ) -> Self:
        sizes = len(layout.sensors), len(layout.labels), settings["image_size"]
        older = {"format_1": True} if "mmfcnn" in method and "layers" not in settings else {}
        network = new_network(method, *sizes, **older)
        return from_arrays(cls, arrays, network=network, settings=settings)

    @property
    def size(self) -> int:
        return int(self.settings["image_size"])

    def images(
        self, windows: Sequence[Specimen], random: np.random.Generator | None = None
    ) -> Tensor:
        standard = self._standard(windows)
        images = self.whitening(standard, random) if self.whitening else standard
        return torch.from_numpy(images).to(device(), memory_format=torch.channels_last)

    def _standard(self, windows: Sequence[Specimen]) -> Samples:
        return np.stack([self.scale.standard(each.samples, self.size) for each in windows])

    def predict(
        self, specimens: Sequence[Specimen], *, explain: bool = False
    ) -> list[ClassPrediction]:
        hidden, logits = self._outputs(specimens, _MOST_WINDOWS)
        chances = softmax(self.settings["sharpness"] * logits, axis=1)
        novelty = np.exp(_log_distances(hidden, self.references) - self.settings["limit"])
        return [
            ClassPrediction(row, float(far), least_seconds=self.size**2 / 4 / each.rate_hz)
            for row, far, each in zip(chances, novelty, specimens, strict=True)
        ]

    @torch.no_grad()
    def _outputs(self, specimens: Sequence[Specimen], most: int) -> tuple[Array, Array]:
        """The last hidden layer and the logits, each averaged over a recording's windows."""
        windows = [each.pieces(self.size**2, most) for each in specimens]
        flat = [window for own in windows for window in own]
        batches = [
            [values for _, values in self.network.layers(self.images(flat[at : at + BATCH]))][-2:]
            for at in range(0, len(flat), BATCH)
        ]
        counts = [len(own) for own in windows]
        hidden, logits = (
            torch.stack([own.mean(0) for own in torch.cat(layer).split(counts)]).cpu().numpy()
            for layer in zip(*batches, strict=True)
        )
        return hidden.astype(float), logits.astype(float)

    def _fit(
        self,
        windows: Sequence[Window],
        held: Sequence[Specimen],
        layout: RecordingLayout,
        options: ImageOptions,
        progress: Progress,
    ) -> dict[str, Any]:
        recipe, is_quick = _recipe(options, self.size), options.preset == "quick"
        truth = torch.tensor(layout.numbers([each for each, _, _ in windows]))
        # Balanced classes, so that a rare fault counts as much as a common state.
        balance = (1 / truth.bincount(minlength=len(layout.labels)).clamp(min=1)).to(device())
        most = _VALIDATION_WINDOWS // len(held) + 1 if is_quick else _MOST_WINDOWS
        checks = [window for each in held for window in each.pieces(self.size**2, most)]
        check_truth = torch.tensor(layout.numbers(checks))
        sample = self.images(_sample(windows, options.seed)).split(BATCH) if is_quick else ()
        accuracy: list[float] = []
        random = np.random.default_rng(options.seed)

        def batch_loss(batch: Tensor) -> Tensor:
            cut = [Specimen.cut(*windows[at]) for at in batch.tolist()]
            # Batch normalisation cannot take a batch of one.
            images = self.images(cut * 2 if len(cut) == 1 else cut, random)
            logits = self.network(images)
            return cross_entropy(logits[: len(cut)], truth[batch].to(device()), balance)

        def validation_loss() -> Tensor:
            if is_quick:  # Averaged weights need batch statistics of their own.
                update_bn(sample, self.network)
            logits = torch.from_numpy(self._outputs(checks, 1)[1])
            accuracy.append(float((logits.argmax(1) == check_truth).double().mean()))
            return cross_entropy(logits, check_truth)

        history = fit(
            self.network,
            batch_loss,
            len(windows),
            validation_loss,
            recipe,
            seed=options.seed,
            progress=progress,
        )
        return {
            "training_loss": list(history.training_loss),
            "validation_loss": list(history.validation_loss),
            "validation_accuracy": accuracy,
            "best_epoch": history.best_epoch + 1,
            "steps": history.steps,
            "short": not history.converged and bool(is_quick or options.epochs),
        }


def new_network(method: str, sensors: int, classes: int, size: int, **options: Any) -> Network:
    build = resolve_name(f"{__package__}.{METHODS[method].network}")
    return build(sensors, classes, size, **options).to(device(), memory_format=torch.channels_last)


def _recipe(options: ImageOptions, size: int) -> Recipe:
    recipe = RECIPES[options.preset]
    if options.preset == "quick":
        # A small image says less, so a batch holds more of them.
        recipe = replace(
            recipe, batch_size=BATCH if size > 32 else 2 * BATCH, seconds=_MOST_SECONDS
        )
    if options.epochs:
        return replace(recipe, epochs=options.epochs, patience=None, seconds=None)
    return recipe


def _training_windows(
    learned: Sequence[Specimen], span: int, events: bool, recipe: Recipe
) -> list[Window]:
    """The paper's lie side by side. The quick recipe's overlap, and repeat to fill an epoch."""
    steps = recipe.steps_per_epoch
    hop = span // 8 + 1 if steps else span
    windows = [
        (each, start, span)
        for each in learned
        for start in range(0, 1 if events else max(1, each.length - span + 1), hop)
    ]
    return windows * math.ceil(steps * recipe.batch_size / len(windows)) if steps else windows


def _sample(windows: Sequence[Window], seed: int) -> list[Specimen]:
    chosen = np.random.default_rng(seed).permutation(len(windows))[:_SAMPLE_WINDOWS]
    return [Specimen.cut(*windows[at]) for at in chosen]


def _validation_split(
    specimens: Sequence[Specimen], seed: int
) -> tuple[list[Specimen], list[Specimen]]:
    """About two ninths of the groups for validation, as in the paper. Each class stays learned."""
    labels = {each.label for each in specimens}
    folds = group_folds(specimens, 9, seed)
    held: frozenset[str] = frozenset()
    for fold in reversed(folds):
        inside = [each for each in specimens if each.group in held]
        if len(inside) >= len(specimens) * 0.18 and {each.label for each in inside} == labels:
            break
        if {each.label for each in specimens if each.group not in held | fold} == labels:
            held |= fold
    return (
        [each for each in specimens if each.group not in held],
        [each for each in specimens if each.group in held] or list(specimens),
    )


def _log_distances(hidden: Array, references: Array) -> Array:
    return np.asarray(np.log(cdist(hidden, references, "sqeuclidean").min(axis=1) + 1e-9))
