"""How far an as-built plant may depart from its design, before anything is measured.

Each reading is the design's, at an unknown attitude, plus a Gaussian process of its own.
The sizes are engineering judgement, relative to the table, so they hold in any unit.
"""

from dataclasses import dataclass

import numpy as np

from shaftwright.alignment.advice.design import Design

_START_SHARE = 0.65
"""The unknown start's standard deviation, as a share of the table's half range."""
_STIFFNESS = 0.06
"""All influence numbers are too large or too small together."""
_MOVE_ERROR_MM, _MOVE_ERROR_SHARE = 0.005, 0.005
_WRONG_MOVE_MM = 1.5
_LOAD_GAIN, _OTHER_GAIN = 0.05, 0.2
_LENGTH_OFFSET_MM = 0.012
# These three are the heights that would change a reading by as much.
_OFFSET_MM, _SLOPE_MM_PER_MM, _BEND_MM = 0.08, 0.025, 0.025


@dataclass(frozen=True)
class AsBuiltPrior:
    """Standard deviations for each reading, as arrays (..., readings)."""

    offset: np.ndarray
    gain: np.ndarray
    slope: np.ndarray
    bend: np.ndarray

    @classmethod
    def expected(cls, design: Design, scale: float, large_offsets: np.ndarray) -> "AsBuiltPrior":
        """`scale` widens all of it. `large_offsets` replace the offsets that are smaller."""
        gain = np.where(design.loads, _LOAD_GAIN, _OTHER_GAIN)
        offset = np.sqrt(
            (gain * design.typical) ** 2
            + (_OFFSET_MM * design.sensitivity) ** 2
            + (_LENGTH_OFFSET_MM * design.millimetres) ** 2
            + (design.tolerances / 10) ** 2
        )
        return cls(
            np.maximum(large_offsets, scale * offset),
            scale * gain,
            scale * _SLOPE_MM_PER_MM * design.sensitivity,
            np.hypot(scale * _BEND_MM * design.sensitivity, design.surface.misfit),
        )

    def between(
        self,
        design: Design,
        first: tuple[np.ndarray, np.ndarray],
        second: tuple[np.ndarray, np.ndarray],
    ) -> np.ndarray:
        """The covariance (..., readings) of two states, each as heights and readings."""
        (heights, values), (other_heights, other_values) = first, second
        apart = np.abs(values - other_values) / (design.sensitivity + 1e-12)
        # Clipped, or an outlier would raise its own variance and not be found.
        one, other = (np.clip(v, *design.span) - design.typical for v in (values, other_values))
        return np.asarray(
            self.offset**2
            + self.gain**2 * one * other
            + self.slope**2 * np.sum(heights * other_heights, axis=-1, keepdims=True)
            + self.bend**2 * (1 + apart) * np.exp(-apart)
        )


def widest_spread(design: Design) -> np.ndarray:
    """The spread of a reading of which nothing is known."""
    spread = np.maximum(design.reach_mm * design.sensitivity, 0.2 * design.millimetres)
    return np.asarray(np.maximum(spread, np.maximum(np.abs(design.typical), design.tolerances)))


def move_error_mm(moves_mm: np.ndarray) -> np.ndarray:
    """How exactly a crew sets a height."""
    return np.asarray(np.hypot(_MOVE_ERROR_MM, _MOVE_ERROR_SHARE * moves_mm))


def attitude_loadings(
    design: Design, heights_mm: np.ndarray, wrong_moves: np.ndarray
) -> np.ndarray:
    """How standard normal unknowns shift each measurement's attitude: (rows, 3, unknowns).

    The unknowns are the start, the common stiffness and the error of each move. `wrong_moves`
    marks the rows whose move may differ much from the recorded one.
    """
    rows = len(heights_mm)
    moves = np.diff(heights_mm, axis=0, prepend=heights_mm[:1])
    errors = np.where(wrong_moves[:, None], _WRONG_MOVE_MM, move_error_mm(moves))
    errors[0] = _START_SHARE * design.reach_mm
    carried = np.kron(np.tri(rows), np.eye(3)) * errors.ravel()
    stretch = _STIFFNESS * (heights_mm - heights_mm[0]).reshape(-1, 1)
    return np.c_[carried, stretch].reshape(rows, 3, -1)


def stiffness_factor(unknowns: np.ndarray) -> np.ndarray:
    return np.asarray(1 + _STIFFNESS * unknowns[..., -1])


def unseen_lift_off(design: Design, lifted: np.ndarray) -> np.ndarray:
    """The extra scatter (rows, readings) where a bearing lifts that never does in the table.

    The table then gives the other readings the wrong slopes, over an unknown distance.
    """
    unseen = lifted & (design.lifted(design.values).sum(axis=0) < 2)
    across = design.influence / (design.sensitivity[:, None] + 1e-12)
    changes = np.abs(across @ design.influence.T) * np.where(design.loads, 0.15, 1.5)
    return np.asarray(np.sqrt(unseen @ changes**2))
