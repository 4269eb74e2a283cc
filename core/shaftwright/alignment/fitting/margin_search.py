"""Maximising the smallest of many margins: sequential linear programming in a trust region."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from shaftwright.alignment.measurements.sheets import Floats

Margins = Callable[[Floats], Floats]
"""From (..., variables) to (..., margins)."""

# Many offsets share the same smallest margin. Two small terms choose among them: a reward for the
# other margins, each counted up to AMPLE, and a cost for each millimetre moved.
AMPLE = 0.5
_OTHERS = 0.02
_PER_MM = 2e-3


class SearchEffort(NamedTuple):
    difference: float
    """The step of the finite differences."""
    most_steps: int
    trials: int
    """Along each step, each half as far as the one before."""
    least_gain: float
    first_radius: float


IN_CONTACT = SearchEffort(1e-5, 40, 6, 1e-6, np.inf)
# A film is slow to solve, and is known to about a per cent.
ON_FILMS = SearchEffort(0.01, 6, 1, 0.02, 0.15)


@dataclass(frozen=True, eq=False)
class LinearBounds:
    """`low <= bounded @ variables <= high`."""

    bounded: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class SearchResult:
    variables: Floats
    objective: float
    held_by: Floats
    """(2, bounds): the margin that 1 mm more room would gain, at each lower and upper bound."""


def objective(margins: Floats, variables: Floats) -> Floats:
    others = _OTHERS * margins.clip(max=AMPLE).mean(axis=-1)
    return margins.min(axis=-1) + others - _PER_MM * abs(variables).sum(axis=-1)


def nearest_allowed(allowed: LinearBounds) -> Floats | None:
    """The smallest move that keeps every bound, or None if the bounds contradict each other."""
    signed = np.hstack([allowed.bounded, -allowed.bounded])
    result = linprog(
        np.ones(signed.shape[1]),
        A_ub=np.vstack([-signed, signed]),
        b_ub=np.concatenate([-allowed.low, allowed.high]),
    )
    return np.subtract(*np.split(result.x, 2)) if result.success else None


def local_search(
    margins: Margins, allowed: LinearBounds, start: Floats, effort: SearchEffort = IN_CONTACT
) -> SearchResult:
    """Margins are linear between changes of contact, so most searches end in a few steps."""
    here, values = start, margins(start)
    radius = min(float((allowed.high - allowed.low).max()) or 1.0, effort.first_radius)
    jacobian, held_by = None, np.zeros((2, len(allowed.low)))
    for _ in range(effort.most_steps):
        if jacobian is None:
            beside = here + effort.difference * np.eye(len(here))
            jacobian = (margins(beside) - values).T / effort.difference
        step, held_by = _best_step(values, jacobian, allowed, here, radius)
        now = objective(values, here)
        predicted = objective(values + jacobian @ step, here + step) - now
        if predicted < effort.least_gain:
            break
        shares = 0.5 ** np.arange(effort.trials)
        trials = here + np.outer(shares, step)
        outcomes = margins(trials)
        gains = objective(outcomes, trials) - now
        best = int(gains.argmax())
        if gains[best] > 0:
            here, values, jacobian = trials[best], outcomes[best], None
        if gains[0] < 0.5 * predicted:
            radius = abs(step).max() * min(shares[best if gains[best] > 0 else -1], 0.5)
        elif abs(step).max() > 0.99 * radius:
            radius *= 2
        if radius < effort.difference:
            break
    return SearchResult(here, float(objective(values, here)), held_by)


def _best_step(
    values: Floats, jacobian: Floats, allowed: LinearBounds, here: Floats, radius: float
) -> tuple[Floats, Floats]:
    """The unknowns are the step, each variable's size, the least margin and each capped margin."""
    count, free = jacobian.shape
    eye, at = sparse.eye_array(free), allowed.bounded @ here
    rows = sparse.block_array(
        [
            [-allowed.bounded, None, None, None],
            [allowed.bounded, None, None, None],
            [eye, -eye, None, None],
            [-eye, -eye, None, None],
            [-jacobian, None, np.ones((count, 1)), None],
            [-jacobian, None, None, sparse.eye_array(count)],
        ]
    )
    result = linprog(
        np.repeat([0, _PER_MM, -1, -_OTHERS / count], [free, free, 1, count]),
        A_ub=rows,
        b_ub=np.concatenate([at - allowed.low, allowed.high - at, -here, here, values, values]),
        bounds=[(-radius, radius)] * free + [(None, None)] * (free + 1) + [(None, AMPLE)] * count,
    )
    if not result.success:
        return np.zeros(free), np.zeros((2, len(at)))
    return result.x[:free], -result.ineqlin.marginals[: 2 * len(at)].reshape(2, -1)
