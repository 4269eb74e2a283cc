"""The next move of the engine, with what to expect of it."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from shaftwright.alignment.advice import moves
from shaftwright.alignment.advice.advisers import Adviser, Bayesian
from shaftwright.alignment.advice.design import Design, MeasurementHistory
from shaftwright.alignment.advice.moves import MoveConstraints
from shaftwright.alignment.advice.posterior import Posterior
from shaftwright.alignment.advice.queries import Query, queries_of
from shaftwright.alignment.advice.screening import Screened, screen

MEMORY = 24
"""How many of the latest measurements the advice rests on."""

_LEAST_CHANCE_OF_REACH = 0.1
_STEP_SHARE = 1.5
_NINETY_PERCENT = 1.645

NextStep = Literal["query", "accepted", "unreachable", "measure", "move"]


@dataclass(frozen=True)
class PredictedReadings:
    """What the crew should read after a move, with a band that holds nine readings in ten."""

    expected: np.ndarray
    low: np.ndarray
    high: np.ndarray
    chance: float
    """That all readings are in tolerance."""

    @property
    def percent(self) -> int:
        return min(99, round(100 * self.chance))

    @classmethod
    def after(cls, posterior: Posterior, move_mm: np.ndarray) -> "PredictedReadings":
        mean, spread = (rows[0] for rows in posterior.expected_after(move_mm[None]))
        band = posterior.design.seated(mean + _NINETY_PERCENT * np.outer([0, -1, 1], spread))
        return cls(band[0], band[1], band[2], moves.chance_of_acceptance(posterior, move_mm))


@dataclass(frozen=True)
class AlignmentAdvice:
    move_mm: np.ndarray
    """The change of h1, h2 and h3 from the last measurement, to 0.001 mm. Up is positive."""
    outlook: PredictedReadings
    accepted: bool
    reachable: bool
    blocking: tuple[str, ...]
    """The readings that stay out of tolerance when the targets are out of reach, worst first."""
    missing: tuple[str, ...]
    """The readings that have not been taken since the last move."""
    queries: tuple[Query, ...]
    posterior: Posterior

    @property
    def verdict(self) -> NextStep:
        if self.queries:
            return "query"
        if self.accepted:
            return "accepted"
        if not self.reachable:
            return "unreachable"
        return "measure" if self.missing and not self.move_mm.any() else "move"

    @property
    def summary(self) -> str:
        return {
            "query": "Check the queried entries before the engine is moved.",
            "accepted": "Accepted: every reading is in tolerance.",
            "unreachable": f"Not reachable by moving the engine: {', '.join(self.blocking)} "
            "would stay out of tolerance.",
            "measure": f"Do not move yet. Read {', '.join(self.missing)} first.",
            "move": f"Chance of being in tolerance afterwards: {self.outlook.percent}\u00a0%.",
        }[self.verdict]


def posterior_from(design: Design, history: MeasurementHistory) -> tuple[Posterior, Screened]:
    recent = history[-MEMORY:]
    confirmed = recent.confirmed
    if confirmed is None:
        confirmed = np.zeros(recent.values.shape, bool)
    screened = screen(design, recent.heights_mm, recent.values, confirmed)
    return Posterior.of(screened.hypothesis, screened.fit), screened


def advise(
    design: Design,
    history: MeasurementHistory,
    adviser: Adviser | None = None,
    travel: MoveConstraints | None = None,
) -> AlignmentAdvice:
    """The next move. `travel` is what the bolts still allow; by default ±5 mm from the start."""
    posterior, screened = posterior_from(design, history)
    queries = queries_of(screened, posterior, history)
    meant = history[-MEMORY:].values.copy()
    for cell, factor in screened.set_aside.items():
        meant[cell] *= factor or 1
    last = history.present()
    unread = np.isnan(last)
    # A value that is in tolerance only through a typing mistake is not accepted.
    settled = design.within(last) & design.within(
        replace(history[-MEMORY:], values=meant).present()
    )
    accepted = bool(settled.all())

    if travel is None:
        limit = max(moves.TRAVEL_MM, 2 * design.reach_mm)
        travel = MoveConstraints.box(history.heights_mm[-1] - history.heights_mm[0], limit)
    constraints = travel & moves.within_table(posterior)
    reachable = accepted or moves.chance_of_reach(posterior, constraints) >= _LEAST_CHANCE_OF_REACH
    move = np.zeros(3)
    expected = PredictedReadings.after(posterior, move).expected
    # Where all that was read is fine and the rest probably is, a reading is cheaper than a move.
    only_unread = np.where(unread, design.within(expected), settled).all()
    uninformed = np.isnan(screened.hypothesis.values).all()
    if not reachable:
        move = moves.compromise(posterior, constraints)
    elif not (only_unread or uninformed):
        step = MoveConstraints.box(np.zeros(3), _STEP_SHARE * design.reach_mm)
        move = (adviser or Bayesian()).move(posterior, constraints & step)
    # Rounding towards zero keeps the move inside its limits.
    move = np.trunc(move * 1000) / 1000 + 0.0
    outlook = PredictedReadings.after(posterior, move)
    names = [reading.name for reading in design.readings]
    misses = np.abs(outlook.expected - design.targets) / design.tolerances
    worst = [names[i] for i in np.argsort(-misses) if misses[i] >= min(1, misses.max())]
    return AlignmentAdvice(
        move_mm=move,
        outlook=outlook,
        accepted=accepted,
        reachable=reachable,
        blocking=() if reachable else tuple(worst),
        missing=tuple(names[i] for i in np.flatnonzero(unread)),
        queries=queries,
        posterior=posterior,
    )
