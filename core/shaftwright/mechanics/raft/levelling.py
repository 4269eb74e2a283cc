"""The pressures that float a raft level."""

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files.text import listed
from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.raft.model import RaftModel, RaftState

# Three conditions make a raft level, and its other springs are free. They trade flatness against
# even pressures: this much bending weighs as much as a pressure one whole range from the rest.
_BENDING_MM = 3.0
_LEVEL_MM = 1e-3
_STEP_MPA = 1e-3
_ROUNDS = 20


def level(model: RaftModel) -> RaftState:
    """The raft at design height with no trim or heel, as flat as fairly even pressures allow.

    The method is Gauss-Newton on the heights, with each pressure bounded by its range.
    """
    raft = model.raft
    low, high = raft.pressure_range_mpa
    count = len(low)
    weights = model.to_plane / _LEVEL_MM + np.eye(count) / _BENDING_MM
    uneven = (np.eye(count) - 1 / count) / (high - low)
    pressures = (low + high) / 2
    for _ in range(_ROUNDS):
        heights, per_mpa = heights_and_slopes(model, pressures)
        matrix = np.vstack([weights @ per_mpa, uneven])
        residuals = np.concatenate([weights @ heights, uneven @ (pressures - low)])
        step, bounds = np.linalg.lstsq(matrix, -residuals)[0], (low - pressures, high - pressures)
        if ((step < bounds[0]) | (step > bounds[1])).any():
            from scipy.optimize import lsq_linear  # Slow to import, and seldom needed.

            step = lsq_linear(matrix, -residuals, bounds, method="bvls").x
        pressures = (pressures + step).clip(low, high)
        if np.abs(step).max() < 1e-5:
            break
    state = model.solve(pressures.round(4))
    afloat = model.solve(state.pressures_mpa, stops=False)
    if afloat.out_of_level_mm > raft.level_tolerance_mm:
        raise InputError(_why_not(afloat))
    return state


def heights_and_slopes(model: RaftModel, pressures: Array) -> tuple[Array, Array]:
    """The heights and their change per MPa. Without stops, since a raft on them cannot respond."""
    trials = pressures + _STEP_MPA * np.eye(len(pressures) + 1, len(pressures), -1)
    heights = model.solve(trials, stops=False).height_mm
    return heights[0], (heights[1:] - heights[0]).T / _STEP_MPA


def _why_not(state: RaftState) -> str:
    raft = state.model.raft
    names, ends = np.array(raft.spring_names), []
    for word, limit in zip(("lowest", "highest"), raft.pressure_range_mpa, strict=True):
        there = names[np.abs(state.pressures_mpa - limit) < _STEP_MPA].tolist()
        if there:
            ends.append(f", with {listed(there, 6)} at their {word} pressure")
    return (
        f"{raft.name}: the springs cannot level the raft. At best it is "
        f"{state.out_of_level_mm:.1f} mm out{''.join(ends)}. Check the masses and the springs' "
        "areas, or widen their range."
    )
