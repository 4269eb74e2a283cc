"""A network as a classifier: its training, its calibration and its predictions."""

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

from shaftwright.diagnosis.calibration import fitted_weights, novelty_limit
from shaftwright.diagnosis.classifier import ClassPrediction, Trained
from shaftwright.diagnosis.images import GreyScale
from shaftwright.diagnosis.layout import RecordingLayout
from shaftwright.diagnosis.methods import METHODS, ImageOptions
from shaftwright.diagnosis.networks.layers import Network
from shaftwright.diagnosis.specimen import Array, Specimen
from shaftwright.diagnosis.splits import group_folds
from shaftwright.learning.arrays import NOT_STORED, Arrays, StoredAs, from_arrays
from shaftwright.learning.training import Recipe, device, fit, seeded
from shaftwright.progress import Progress, part

BATCH = 16  # as in the paper
RECIPES = {
    "quick": Recipe(10, BATCH, weight_decay=0.05, schedule="cosine", steps_per_epoch=25),
    "paper": Recipe(30, BATCH, optimiser="sgd"),
}
# Each sensor's gain varies by this share, so that a network cannot learn the runs by their levels.
_GAIN_SCATTER = {"quick": 0.35, "paper": 0.0}
_MOST_WINDOWS, _VALIDATION_WINDOWS, _MOST_REFERENCES = 64, 192, 400  # bound the work


@dataclass(frozen=True, eq=False)
class NetworkClassifier:
    network: Network
    scale: GreyScale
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
        size = options.size_for(layout.length, layout.events)
        learned, held = _validation_split(specimens, options.seed)
        with seeded(options.seed):
            network = new_network(method, len(layout.sensors), len(layout.labels), size)
        settings: dict[str, Any] = {"image_size": size, "preset": options.preset}
        classifier = cls(network, GreyScale.of(learned), np.empty(0), settings)
        curves = classifier._fit(learned, held, layout, options, part(progress, 0, 0.95))

        progress(0.95, "Calibrating")
        references, _ = classifier._outputs(learned[:: 1 + len(learned) // _MOST_REFERENCES], 8)
        hidden, logits = classifier._outputs(held, 8)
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
        return from_arrays(cls, arrays, network=new_network(method, *sizes), settings=settings)

    @property
    def size(self) -> int:
        return int(self.settings["image_size"])

    def images(self, windows: Sequence[Specimen]) -> Tensor:
        stacked = np.stack([self.scale.standard(each.samples, self.size) for each in windows])
        return torch.from_numpy(stacked).to(device(), memory_format=torch.channels_last)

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
        learned: Sequence[Specimen],
        held: Sequence[Specimen],
        layout: RecordingLayout,
        options: ImageOptions,
        progress: Progress,
    ) -> dict[str, Any]:
        recipe, scatter = RECIPES[options.preset], _GAIN_SCATTER[options.preset]
        recipe = replace(recipe, epochs=options.epochs or recipe.epochs)
        span = self.size**2
        # A recipe that cuts its epochs short draws from windows that overlap.
        hop = span // 8 + 1 if recipe.steps_per_epoch and not layout.events else span
        starts = [
            (each, start)
            for each in learned
            for start in range(0, 1 if layout.events else max(1, each.length - span + 1), hop)
        ]
        truth = torch.tensor(layout.numbers([each for each, _ in starts]))
        # Balanced classes, so that a rare fault counts as much as a common state.
        balance = (1 / truth.bincount(minlength=len(layout.labels)).clamp(min=1)).to(device())
        most = _VALIDATION_WINDOWS // len(held) + 1 if recipe.steps_per_epoch else _MOST_WINDOWS
        checks = [window for each in held for window in each.pieces(span, most)]
        check_truth = torch.tensor(layout.numbers(checks))
        accuracy: list[float] = []

        def batch_loss(batch: Tensor) -> Tensor:
            windows = [starts[at][0].cut(starts[at][1], span) for at in batch.tolist()]
            # Batch normalisation cannot take a batch of one.
            images = self.images(windows * 2 if len(windows) == 1 else windows)
            gains = (scatter * torch.randn_like(images[:, :, :1, :1])).exp()
            logits = self.network(gains * images)
            return cross_entropy(logits[: len(windows)], truth[batch].to(device()), balance)

        def validation_loss() -> Tensor:
            logits = torch.from_numpy(self._outputs(checks, 1)[1])
            accuracy.append(float((logits.argmax(1) == check_truth).double().mean()))
            return cross_entropy(logits, check_truth)

        history = fit(
            self.network,
            batch_loss,
            len(starts),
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
        }


def new_network(method: str, sensors: int, classes: int, size: int) -> Network:
    build = resolve_name(f"{__package__}.{METHODS[method].network}")
    return build(sensors, classes, size).to(device(), memory_format=torch.channels_last)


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
