"""The genetic search for a small network: its hyperparameters, then its initial weights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.core.problem import Problem

from shaftwright.learning.ensemble import NetworkDesign
from shaftwright.learning.population import PopulationData, train_population
from shaftwright.progress import Progress, part, silent

LEARNING_RATES = (0.003, 0.1)
WEIGHT_DECAYS = (0.003, 3.0)
WIDTHS = (8, 50)
MOST_LAYERS = 3


@dataclass(frozen=True)
class Effort:
    population: int = 20
    generations: int = 8
    epochs: int = 100


@dataclass(frozen=True, eq=False)
class NetworkSearchResult:
    design: NetworkDesign
    genes: np.ndarray
    """The initial weights, as `train_population` takes them."""
    design_curve: list[float]
    weight_curve: list[float]
    """The best validation loss after each generation of the first and of the second search."""


def search_network(
    data: PopulationData,
    start: NetworkDesign,
    effort: Effort,
    *,
    seed: int = 0,
    progress: Progress = silent,
) -> NetworkSearchResult:
    """A candidate is scored by its mean validation loss over the splits in `data`.

    `start` is in the first generation, so the search never ends on a worse score.
    """
    rng = np.random.default_rng(seed)
    sizes = data.inputs.shape[1], data.targets.shape[1]
    # Every design draws its weights from one pool, so its score depends on its genes alone.
    pool = rng.uniform(-1, 1, design_of(np.ones(3 + MOST_LAYERS)).gene_count(*sizes))

    def score_designs(candidates: np.ndarray) -> np.ndarray:
        designs = [design_of(genes) for genes in candidates]
        return score(designs, [pool] * len(designs), data, effort.epochs, seed)

    first = rng.random((effort.population, 3 + MOST_LAYERS))
    first[0] = _genes_of(start)
    best, design_curve = _evolve(
        score_designs, first, 0, effort, seed, part(progress, 0, 0.6), "hyperparameters"
    )
    design = design_of(best)

    def score_weights(candidates: np.ndarray) -> np.ndarray:
        return score([design] * len(candidates), list(candidates), data, effort.epochs, seed)

    first = rng.uniform(-1, 1, (effort.population, design.gene_count(*sizes)))
    first[0] = pool[: first.shape[1]]
    genes, weight_curve = _evolve(
        score_weights, first, -1, effort, seed, part(progress, 0.6, 1), "initial weights"
    )
    return NetworkSearchResult(design, genes, design_curve, weight_curve)


def score(
    designs: Sequence[NetworkDesign],
    genes: Sequence[np.ndarray],
    data: PopulationData,
    epochs: int,
    seed: int,
) -> np.ndarray:
    """Train every candidate on every split at once."""
    splits = len(data.trains_on)
    masks = (np.tile(mask, (len(designs), 1)) for mask in (data.trains_on, data.stops_on))
    _, history = train_population(
        [design for design in designs for _ in range(splits)],
        [own for own in genes for _ in range(splits)],
        PopulationData(data.inputs, data.targets, *masks),
        epochs,
        seed=seed,
    )
    return history.best_loss.reshape(-1, splits).mean(axis=1)


def design_of(genes: np.ndarray) -> NetworkDesign:
    """From genes between 0 and 1: rate, decay, depth and each layer's width."""
    rate, decay = (
        float(low * (high / low) ** gene)
        for gene, (low, high) in zip(genes, (LEARNING_RATES, WEIGHT_DECAYS), strict=False)
    )
    depth = min(1 + int(genes[2] * MOST_LAYERS), MOST_LAYERS)
    widths = np.interp(genes[3 : 3 + depth], (0, 1), WIDTHS).round().astype(int)
    return NetworkDesign(tuple(widths.tolist()), rate, decay)


def _genes_of(design: NetworkDesign) -> np.ndarray:
    rate = np.interp(np.log(design.learning_rate), np.log(LEARNING_RATES), (0, 1))
    decay = np.interp(np.log(design.weight_decay), np.log(WEIGHT_DECAYS), (0, 1))
    widths = np.interp(np.resize(design.hidden, MOST_LAYERS), WIDTHS, (0, 1))
    return np.array([rate, decay, (len(design.hidden) - 0.5) / MOST_LAYERS, *widths])


def _evolve(
    loss: Callable[[np.ndarray], np.ndarray],
    first: np.ndarray,
    lowest: float,
    effort: Effort,
    seed: int,
    progress: Progress,
    words: str,
) -> tuple[np.ndarray, list[float]]:
    """Tournaments, simulated binary crossover and polynomial mutation. The best survive."""

    class Generation(Problem):
        def _evaluate(self, x: np.ndarray, out: dict[str, np.ndarray], **_: object) -> None:
            out["F"] = loss(x)

    algorithm = GA(pop_size=len(first), sampling=first, eliminate_duplicates=False)
    problem = Generation(n_var=first.shape[1], xl=lowest, xu=1)
    algorithm.setup(problem, termination=("n_gen", effort.generations), seed=seed)
    curve = []
    for done in range(effort.generations):
        progress(done / effort.generations, f"Searching {words}: generation {done + 1}")
        algorithm.next()
        curve.append(float(algorithm.opt[0].F[0]))
    return algorithm.opt[0].X, curve
