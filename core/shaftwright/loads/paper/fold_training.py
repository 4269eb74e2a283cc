"""Training one of the paper's networks: its search, its five folds and its held-out predictions."""

from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import permutations
from typing import Any

import numpy as np

from shaftwright.learning.ensemble import NetworkDesign, NetworkEnsemble
from shaftwright.learning.genetic import Effort, search_network
from shaftwright.learning.population import Head, PopulationData, train_population
from shaftwright.loads.holdout import FOLDS
from shaftwright.loads.paper.networks import meta_head
from shaftwright.progress import Progress

# The paper's Tables 4 and 6. It names no weight decay.
_DECAY = 0.3
PRESETS = {
    "FP-BP": NetworkDesign((50, 44), 0.096, _DECAY),
    "FEFP-BP": NetworkDesign((47, 25), 0.041, _DECAY),
    "MSTL-BLP": NetworkDesign((35, 20), 0.053, _DECAY),
    "Strain network": NetworkDesign((44, 32), 0.048, _DECAY),
}
META_DESIGNS = {
    "residual": NetworkDesign((16, 16, 16), 0.01, 0.3, residual=True),
    "linear": NetworkDesign((), 0.02, 0.03),
    "attention": NetworkDesign((16,), 0.02, 0.1),
}
EFFORT = Effort()
_SEARCH_ROWS = 80


@dataclass(frozen=True, eq=False)
class FoldTrainer:
    """Trains the networks of one model on the same folds, and keeps their curves."""

    folds: np.ndarray
    search: bool
    rng: np.random.Generator
    records: dict[str, dict[str, Any]] = field(default_factory=dict)

    def base_learner(
        self, name: str, inputs: np.ndarray, targets: np.ndarray, progress: Progress
    ) -> tuple[NetworkEnsemble, np.ndarray]:
        """The networks of the five folds, and each row as predicted without it."""
        design, genes, curves = PRESETS[name], None, {}
        if self.search:
            rows = self.rng.permutation(len(inputs))[:_SEARCH_ROWS]
            held = self.folds[rows] == np.arange(FOLDS)[:, None]
            found = search_network(
                PopulationData(inputs[rows], targets[rows], ~held, held),
                design,
                EFFORT,
                seed=int(self.rng.integers(2**31)),
                progress=lambda fraction, words: progress(0.95 * fraction, f"{name}. {words}"),
            )
            design, genes = found.design, found.genes
            curves = {"design_search": found.design_curve, "weight_search": found.weight_curve}
        progress(0.95, f"{name}. Training")
        networks, predicted = self._fit(name, design, genes, inputs, targets, None)
        self.records[name] |= curves
        return networks, self._held_out(predicted)

    def meta_learner(
        self, kind: str, inputs: np.ndarray, targets: np.ndarray
    ) -> tuple[NetworkEnsemble, np.ndarray]:
        head = partial(meta_head, kind)
        networks, raw = self._fit("Meta-learner", META_DESIGNS[kind], None, inputs, targets, head)
        return networks, self._held_out(head(inputs, raw))

    def _fit(
        self,
        name: str,
        design: NetworkDesign,
        genes: np.ndarray | None,
        inputs: np.ndarray,
        targets: np.ndarray,
        head: Head | None,
    ) -> tuple[NetworkEnsemble, np.ndarray]:
        """Five networks, each stopped on its own fold, and the outputs of twenty more.

        The fold that stops a network is not unseen, so the twenty each leave out a second one.
        """
        pairs = [(fold, fold) for fold in range(FOLDS)] + list(permutations(range(FOLDS), 2))
        unseen, stopping = (self.folds == each[:, None] for each in np.array(pairs).T)
        count = design.gene_count(inputs.shape[1], targets.shape[1])
        starts = [self.rng.uniform(-1, 1, count) if genes is None else genes for _ in pairs]
        networks, history = train_population(
            [design] * len(pairs),
            starts,
            PopulationData(inputs, targets, ~unseen & ~stopping, stopping),
            EFFORT.epochs,
            seed=int(self.rng.integers(2**31)),
            head=head,
        )
        self.records[name] = asdict(design) | {"training_loss": history.training_loss}
        return networks[:FOLDS], networks[FOLDS:](inputs)

    def _held_out(self, predicted: np.ndarray) -> np.ndarray:
        by_fold = predicted.reshape(FOLDS, FOLDS - 1, *predicted.shape[1:]).mean(axis=1)
        return by_fold[self.folds, np.arange(len(self.folds))]
