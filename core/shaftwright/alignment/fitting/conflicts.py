"""A proof that no offsets meet some limits, by a linear programme that relaxes the problem.

Its unknowns are the moves and, in each condition, the shaft's lift at each contact point. Loads,
slopes and crank deflections are exactly linear in those. The programme leaves out the rule that a
lifted point carries nothing, the limits that are not linear, and the conditions with films or side
loads. So all offsets that pass are solutions of it: if it has none, no offsets pass. The converse
does not hold.
"""

from collections.abc import Collection, Iterator

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from shaftwright.alignment.fitting.freedoms import OffsetConstraints
from shaftwright.alignment.measurements.sheets import Floats
from shaftwright.mechanics.limits import LOADS, Check
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.checks import check_limits
from shaftwright.mechanics.line.response import Response

CheckKey = tuple[str, str, str]
"""A check's condition, title and place."""

_NOT_LINEAR = (
    *("peak_pressure_MPa", "stress_MPa", "bedplate_sag_mm"),
    *("moment_share_percent", "gear_load_difference_percent"),
)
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
        if state.running_rpm or model.loaded_sideways or model.offsets_port_mm.any():
            continue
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

    if not blocks:
        return ()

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
    low, high = check.low, check.high
    if quantity != "pressure_MPa":
        yield from check.side_margins.T
    elif high is not None:
        # The pressure is that of the load's size, which is not linear.
        pressures = 1000 * response.loads_kN[:, at] / response.areas_mm2[at]
        yield from ((high - pressures) / check.scale, (high + pressures) / check.scale)
    must_carry = quantity in LOADS and (low or 0) > 0
    if must_carry and model.line.bearings[at].contact_points == 1:
        yield -response.lift_mm[:, at]
