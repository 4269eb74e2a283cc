"""One adviser on one simulated plant: the loop of measuring and moving, and the paper's scores."""

from dataclasses import dataclass

import numpy as np

from shaftwright.alignment.advice.advice import AlignmentAdvice, advise
from shaftwright.alignment.advice.advisers import Adviser
from shaftwright.alignment.advice.design import Design, MeasurementHistory
from shaftwright.alignment.advice.screening import screen
from shaftwright.alignment.session.plant import Exact, as_measured

MOST_MOVES = 16
"""Where the paper stops too."""


@dataclass(frozen=True)
class AlignmentRun:
    history: MeasurementHistory
    advice: tuple[AlignmentAdvice, ...]
    """What was advised after each measurement."""
    truly_within: bool
    """Whether the final attitude is in tolerance without the scatter too."""

    @property
    def moves(self) -> int:
        return len(self.history) - 1

    @property
    def accepted(self) -> bool:
        return self.advice[-1].accepted


def align(
    design: Design,
    exact: Exact,
    adviser: Adviser,
    seed: int,
    most_moves: int = MOST_MOVES,
    scatter: bool = True,
) -> AlignmentRun:
    """Follow the advice, to 0.01 mm, until it is accepted. Each measuring round is a move."""
    random = np.random.default_rng(seed)
    design, measure = _gauges(design, exact, random, scatter)
    heights = np.zeros(3)
    history = MeasurementHistory(heights[None], measure(heights)[None])
    given = [advise(design, history, adviser)]
    while not given[-1].accepted and len(history) <= most_moves:
        heights = heights + np.round(given[-1].move_mm, 2)
        history = history.then(heights, measure(heights))
        given.append(advise(design, history, adviser))
    return AlignmentRun(history, tuple(given), bool(design.within(exact(heights)).all()))


@dataclass(frozen=True)
class MoveScores:
    """How well predicted moves match the true ones, after `samples` moves were measured."""

    samples: int
    eds: float
    cs: float
    accuracy: float

    @classmethod
    def of(cls, samples: int, predicted: np.ndarray, true: np.ndarray) -> "MoveScores":
        """The paper's equations 16 to 18, for moves in millimetres. EDS and CS are a move's."""
        lengths = np.linalg.norm(predicted, axis=1) * np.linalg.norm(true, axis=1)
        return cls(
            samples,
            eds=float(np.mean(1 / (1 + np.linalg.norm(predicted - true, axis=1)))),
            cs=float(np.mean(np.sum(predicted * true, axis=1) / np.maximum(lengths, 1e-12))),
            accuracy=float(1 / (1 + np.abs(predicted - true).mean())),
        )


def learning_curve(
    design: Design,
    exact: Exact,
    adviser: Adviser,
    seed: int,
    counts: tuple[int, ...],
    scatter: bool = True,
) -> list[MoveScores]:
    """Learn from measurements at random attitudes, then name the moves between unseen ones.

    As in the paper, the unseen readings are exact. `scatter` is for those that are learnt from.
    """
    random = np.random.default_rng(seed)
    seen = np.r_[np.zeros((1, 3)), random.uniform(-1, 1, (max(counts), 3))]
    design, measure = _gauges(design, exact, random, scatter)
    history = MeasurementHistory(seen, measure(seen))
    before, after = random.uniform(-1, 1, (2, 30, 3))
    readings = exact(before), exact(after)
    curve = []
    for count in counts:
        predicted = adviser.moves_between(screen(design, history[: count + 1]), *readings)
        curve.append(MoveScores.of(count, predicted, after - before))
    return curve


def _gauges(
    design: Design, exact: Exact, random: np.random.Generator, scatter: bool
) -> tuple[Design, Exact]:
    """The design that the adviser is given, and what is read at any heights."""
    if scatter:
        return design, lambda heights: as_measured(design, exact(heights), random)
    return design.without_scatter, exact
