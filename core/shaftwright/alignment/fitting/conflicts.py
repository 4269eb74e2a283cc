"""A proof that no offsets meet some limits, by a linear programme that relaxes the problem.

Its unknowns are the moves and, in each condition, the shaft's lift at each contact point. Loads,
slopes and crank deflections are exactly linear in those. The programme leaves out the rule that a
lifted point carries nothing, and the limits that are not linear. So all offsets that pass are
solutions of it: if it has none, no offsets pass. The converse does not hold.
"""

from collections.abc import Collection, Iterator

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from shaftwright.alignment.fitting.freedoms import OffsetConstraints
from shaftwright.alignment.measurements.sheets import Floats
from shaftwright.mechanics.limits import Check
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.checks import check_limits
from shaftwright.mechanics.line.response import Response

CheckKey = tuple[str, str, str]
"""A check's condition, title and place."""

_NOT_LINEAR = ("peak_pressure_MPa", "stress_MPa", "bedplate_sag_mm")
# Well above the solver's tolerance of 1e-7, so that round-off proves nothing.
_PROVEN = 1e-5
_MOST_SECONDS = 30
_MOST_FILTERED = 30


def proven_conflict(line: ShaftLine, allowed: OffsetConstraints) -> tuple[CheckKey, ...]:
    """Checks that no offsets within the bounds pass together; empty if that cannot be shown."""
    free = allowed.raised.shape[1]
    keys: list[CheckKey | None] = []
    blocks, bounds = [], [(-np.inf, np.inf)] * free
    for condition, state in line.in_each_condition().items():
        model = state.model()
        # The line as it is, and then with each unknown at 1.
        cases = np.eye(1 + free + len(model.owner))[:, 1:]
        moves, lifts = cases[:, :free], cases[:, free:]
        response = model.respond_held(*allowed.moves(moves), lifts)
        margins = []
        for check in check_limits(response):
            for margin in _linear_margins(check, response):
                margins.append(margin)
                keys.append((condition, check.title, check.subject))
        uncapped = response.contacts.forces[:, np.isinf(model.contacts.clearance)]
        keys += [None] * uncapped.shape[1]
        blocks.append(np.vstack([*margins, uncapped.T]))
        bounds += [(0, clearance) for clearance in model.contacts.clearance]

    # Maximise the least margin t, the last unknown: t <= margin, and 0 <= force without a cap.
    gradients = [block[:, 1:] - block[:, :1] for block in blocks]
    by_move = np.vstack([each[:, :free] for each in gradients])
    by_lift = sparse.block_diag([each[:, free:] for each in gradients])
    is_margin = np.array([[key is not None] for key in keys], dtype=float)
    matrix = sparse.block_array(
        [
            [-by_move, -by_lift, is_margin],
            [-allowed.bounded, None, None],
            [allowed.bounded, None, None],
        ],
        format="csr",
    )
    right = np.concatenate([*(block[:, 0] for block in blocks), -allowed.low, allowed.high])
    keys += [None] * (len(right) - len(keys))

    def proof(among: Collection[CheckKey | None]) -> set[CheckKey]:
        """The checks that the proof uses, which are the rows with a dual value."""
        rows = [row for row, key in enumerate(keys) if key is None or key in among]
        result = linprog(
            np.append(np.zeros(len(bounds)), -1),
            A_ub=matrix[rows],
            b_ub=right[rows],
            bounds=[*bounds, (None, 0)],
            options={"time_limit": _MOST_SECONDS},
        )
        if not result.success or result.x[-1] > -_PROVEN:
            return set()
        duals = zip(rows, result.ineqlin.marginals, strict=True)
        return {key for row, dual in duals if dual < -1e-9 and (key := keys[row])}

    # The deletion filter: drop each check without which the others still conflict.
    conflict = proof(set(keys))
    for check_key in sorted(conflict)[:_MOST_FILTERED]:
        if check_key in conflict:
            conflict = proof(conflict - {check_key}) or conflict
    return tuple(sorted(conflict))


def _linear_margins(check: Check, response: Response) -> Iterator[Floats]:
    """Linear functions, over the response's cases, that are not negative where `check` passes."""
    model, quantity = response.model, check.limit.quantity
    at = check.index
    if quantity in _NOT_LINEAR or (
        quantity == "span_share_percent" and model.span_weights_kN[at] <= 0
    ):
        return
    values, low, high = check.values, check.low, check.high
    if quantity == "relative_slope_mrad":
        if low is not None and high is not None:
            vertical, sideways = (plane[:, at] for plane in response.end_slopes_mrad)
            yield from _within_circle(vertical, sideways, max(-low, high)) / check.scale
    elif quantity == "pressure_MPa":
        if high is not None:
            planes = response.loads_kN[:, [at]], response.horizontal_loads_kN[:, [at]]
            per_kN = 1000 / response.areas_mm2[at]
            yield from _within_circle(*planes, high / per_kN) * per_kN / check.scale
    else:
        if high is not None:
            yield (high - values[:, 0]) / check.scale
        if low is not None:
            yield (values[:, 0] - low) / check.scale
    must_carry = quantity in ("load_kN", "span_share_percent") and (low or 0) > 0
    if must_carry and model.line.bearings[at].contact_points == 1:
        yield -response.lift_mm[:, at]


def _within_circle(vertical: Floats, sideways: Floats, radius: float) -> Floats:
    """The margins of hypot(vertical, sideways) <= radius. No vertical move changes `sideways`."""
    spare = radius - abs(sideways[0])
    most = np.where(spare < 0, spare, np.sqrt(abs(radius**2 - sideways[0] ** 2)))
    return np.vstack([(most - vertical).T, (most + vertical).T])
