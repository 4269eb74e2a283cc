"""The forecasting paper's particle swarm, on the unit cube, as an extension of pymoo's."""

import math
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from joblib import cpu_count
from pymoo.algorithms.soo.nonconvex.pso import PSO, pso_equation
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.operators.sampling.lhs import sampling_lhs

from shaftwright.learning.parallel import CLUSTER_VARIABLE, parallel_map
from shaftwright.progress import Progress, silent

Fitness = Callable[..., float]
"""Called with a position and `seconds`, what is left of the budget. Lower is better."""

_DECAY = 0.02
_ELITE_SHARE = 0.2
_ELITE_PULL = 1.0
_ELITE_SCATTER = 0.1
_WORST = 1e30


@dataclass(frozen=True)
class SwarmTrial:
    iteration: int
    position: list[float]
    fitness: float
    seconds: float
    """The wall-clock time that the search had used when the trial ended."""


def coefficients(done: float) -> tuple[float, float, float]:
    """Inertia, cognitive and social coefficient, when the share `done` of the run has passed."""
    last = math.exp(-100 * _DECAY)
    inertia = 0.4 + 0.5 * (math.exp(-100 * _DECAY * done) - last) / (1 - last)
    return inertia, 1.8 - 0.6 * done, 1.2 + 0.6 * done


class EliteSwarm(PSO):
    """Decaying inertia, moving coefficients, and a few particles that learn from the best."""

    def __init__(self, start: np.ndarray, iterations: int) -> None:
        super().__init__(len(start), start, adaptive=False)
        self.iterations = iterations

    def _infill(self) -> Any:
        done = (self.n_iter - 2) / max(1, self.iterations - 2)
        random, best = self.random_state, self.opt[0].X
        positions, velocities = self.particles.get("X", "V")
        state = positions, self.pop.get("X"), best, velocities, self.V_max
        _, velocities = pso_equation(*state, *coefficients(done), random_state=random)
        is_elite = random.random((len(positions), 1)) < _ELITE_SHARE
        aim = best + random.normal(0, _ELITE_SCATTER * (1 - done) ** 2, positions.shape)
        velocities += is_elite * _ELITE_PULL * random.random(positions.shape) * (aim - positions)
        # A particle stops at a bound, since the best hyperparameter often lies on one.
        return Population.new(X=(positions + velocities).clip(0, 1), V=velocities)


def minimise(
    fitness: Fitness,
    guess: Sequence[float],
    *,
    particles: int,
    iterations: int,
    seconds: float | None = None,
    seed: int = 0,
    earlier: Sequence[SwarmTrial] = (),
    keep: Callable[[list[SwarmTrial]], None] = lambda trials: None,
    workers: int | None = None,
    progress: Progress = silent,
) -> list[SwarmTrial]:
    """Every trial, in order. The first is `guess`, so the best is no worse than it.

    `keep` gets the trials as they finish. Given back as `earlier`, they are replayed at no cost,
    and the search goes on exactly as if it had not been interrupted.
    """
    start = sampling_lhs(particles, len(guess), random_state=np.random.default_rng(seed))
    start[0] = guess
    swarm = EliteSwarm(start, iterations)
    problem = Problem(n_var=len(guess), xl=0.0, xu=1.0)
    swarm.setup(problem, seed=seed, termination=("n_gen", iterations))
    trials, budget = list(earlier), seconds or math.inf
    began = time.monotonic() - (trials[-1].seconds if trials else 0.0)
    at_once = workers or (particles if os.environ.get(CLUSTER_VARIABLE) else cpu_count())
    for iteration in range(iterations):
        flock, first = swarm.ask(), iteration * particles
        while len(trials) < first + particles:
            spent = time.monotonic() - began
            if spent >= budget and trials:
                return trials
            done = max(len(trials) / (particles * iterations), spent / budget)
            progress(done, f"Swarm: trial {len(trials) + 1} of {particles * iterations}")
            positions = flock.get("X")[len(trials) - first :][:at_once].tolist()
            allowed = max(budget - spent, 1e-3) if seconds else None
            scores = parallel_map(partial(fitness, seconds=allowed), positions, workers=at_once)
            for position, score in zip(positions, scores, strict=True):
                finite = score if score < _WORST else _WORST
                trials.append(SwarmTrial(iteration, position, finite, time.monotonic() - began))
            keep(trials)
        flock.set("F", np.array([[trial.fitness] for trial in trials[first : first + particles]]))
        swarm.tell(flock)
    return trials
