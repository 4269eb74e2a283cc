"""A trained network's feature maps, sensor weights and t-SNE."""

from collections.abc import Sequence

import numpy as np
import torch
from sklearn.manifold import TSNE
from torch import Tensor
from torch.nn import functional

from shaftwright.diagnosis.inspection import Inspection, InspectionNames
from shaftwright.diagnosis.layout import RecordingLayout
from shaftwright.diagnosis.model import DiagnosisModel
from shaftwright.diagnosis.networks.classifier import BATCH, NetworkClassifier
from shaftwright.diagnosis.networks.mmfcnn import MMFCNN
from shaftwright.diagnosis.specimen import Specimen
from shaftwright.errors import InputError
from shaftwright.progress import Progress, silent

_POINTS, _CHANNELS_SHOWN, _LARGEST_MAP = 240, 5, 56  # as much as a page can show


@torch.no_grad()
def inspect_network(
    model: DiagnosisModel, specimens: Sequence[Specimen], progress: Progress = silent
) -> Inspection:
    classifier, layout = model.classifier, model.layout
    if not isinstance(classifier, NetworkClassifier):
        raise InputError("This model is no network, so it has no layers. Train one.")
    windows = _windows(specimens, layout, classifier.size)
    classes = layout.numbers(windows)
    examples = [windows[at] for at in np.unique(classes, return_index=True)[1]]
    network = classifier.network

    pooled: dict[str, list[np.ndarray]] = {}
    gates = []
    for at in range(0, len(windows), BATCH):
        images = classifier.images(windows[at : at + BATCH])
        for name, values in [("Input", images), *network.layers(images)]:
            pooled.setdefault(name, []).append(_pooled(values))
        if isinstance(network, MMFCNN):
            gates.append(network.excitation.weights(images).cpu().numpy())

    embeddings = []
    for number, (name, parts) in enumerate(pooled.items()):
        progress(number / len(pooled), f"t-SNE of {name}")
        embeddings.append(_embedded(np.concatenate(parts)))
    weights = [np.concatenate(gates)[classes == own].mean(0) for own in np.unique(classes) if gates]
    layers = network.layers(classifier.images(examples))
    grey = [classifier.scale.grey(each.samples, classifier.size) for each in examples]
    return Inspection(
        InspectionNames(list(layout.labels), list(layout.sensors), list(pooled)),
        classes,
        np.array(embeddings),
        np.round(grey).astype(np.uint8),
        {name: _maps(values) for name, values in layers if values.ndim > 2},
        np.array(weights),
    )


def _windows(specimens: Sequence[Specimen], layout: RecordingLayout, size: int) -> list[Specimen]:
    share = max(2, _POINTS // len(layout.labels))
    windows = []
    for label in layout.labels:
        own = [each for each in specimens if each.label == label]
        own = own[:: 1 + len(own) // (share + 1)]
        pieces = (layout.conformed(each).pieces(size**2, 1 + share // len(own)) for each in own)
        windows += [window for own_pieces in pieces for window in own_pieces][:share]
    return windows


def _pooled(values: Tensor) -> np.ndarray:
    """A layer's activity, reduced to a few places a channel."""
    if values.ndim > 2:
        values = functional.adaptive_avg_pool1d(values.abs().flatten(2), 4)
    return values.flatten(1).cpu().numpy()


def _embedded(points: np.ndarray) -> np.ndarray:
    perplexity = min(30.0, (len(points) - 1) / 3)
    method = TSNE(perplexity=perplexity, max_iter=750, random_state=0)
    return np.asarray(method.fit_transform(points))


def _maps(values: Tensor) -> np.ndarray:
    """A 1-D layer is folded into rows, as the input was."""
    if values.ndim == 3:
        side = max(1, int(values.shape[2] ** 0.5))
        values = values[:, :, : side * side].unflatten(2, (side, side))
    values = functional.adaptive_avg_pool2d(values, min(values.shape[-1], _LARGEST_MAP))
    active = values.mean(dim=(0, 2, 3)).argsort(descending=True)[:_CHANNELS_SHOWN]
    maps = torch.cat([values.mean(dim=1, keepdim=True), values[:, active]], dim=1)
    brightest = maps.amax(dim=(0, 2, 3), keepdim=True).clamp(min=1e-12)
    return (255 * maps / brightest).round().to(torch.uint8).cpu().numpy()
