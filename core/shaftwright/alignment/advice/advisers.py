"""The advisers, as rows of one table."""

from typing import Protocol

import numpy as np

from shaftwright.alignment.advice.design import Design
from shaftwright.alignment.advice.moves import MoveConstraints, likeliest_move
from shaftwright.alignment.advice.posterior import Posterior
from shaftwright.learning.least_squares import fit_batch
from shaftwright.learning.methods import Method, MethodTable
from shaftwright.progress import Progress, silent


class Adviser(Protocol):
    @property
    def method(self) -> str: ...

    def move(self, posterior: Posterior, constraints: MoveConstraints) -> np.ndarray:
        """The change of the three heights that should bring the readings into tolerance."""

    def moves_between(
        self, posterior: Posterior, before: np.ndarray, after: np.ndarray
    ) -> np.ndarray:
        """The moves (cases, 3) that would turn the exact readings `before` into `after`."""


class Bayesian:
    """`auto`: uses the plants that fit the design table and every measurement."""

    method = "auto"

    def move(self, posterior: Posterior, constraints: MoveConstraints) -> np.ndarray:
        return likeliest_move(posterior, constraints)

    def moves_between(
        self, posterior: Posterior, before: np.ndarray, after: np.ndarray
    ) -> np.ndarray:
        return self._located(posterior, after) - self._located(posterior, before)

    def _located(self, posterior: Posterior, readings: np.ndarray) -> np.ndarray:
        design = posterior.design
        centre = design.centre_mm - posterior.position_mm
        moves, spread = np.tile(centre, (len(readings), 1)), design.scatter(readings)

        def linearised(tried: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            expected = design.seated(posterior.after(tried)[0]).mean(axis=0)
            jacobian = design.surface.jacobian(design.centre_mm - centre + tried)
            return (expected - readings) / spread, jacobian / spread[..., None]

        # The second pass weighs each reading by how well the plant is known where it was found.
        for _ in range(2):
            moves = fit_batch(linearised, moves, centre, 3 / design.reach_mm**2, trials=8)
            values, residual_std = posterior.after(moves)
            spread = np.sqrt(values.var(axis=0) + residual_std**2) + 1e-3 * design.tolerances
        return moves


def bayesian(design: Design, seed: int, progress: Progress) -> Adviser:
    return Bayesian()


METHODS = MethodTable(
    {
        "auto": Method(
            "auto", "Learns the plant from each measurement", "alignment.advice.advisers:bayesian"
        ),
        "fine-tune": Method(
            "fine-tune",
            "The paper's fine-tuned network",
            "alignment.advice.network:fine_tune",
            needs_torch=True,
        ),
        "from-scratch": Method(
            "from-scratch",
            "The paper's baseline, without pre-training",
            "alignment.advice.network:from_scratch",
            needs_torch=True,
        ),
        "untuned": Method(
            "untuned",
            "The paper's pre-trained network, without fine-tuning",
            "alignment.advice.network:untuned",
            needs_torch=True,
        ),
    }
)
GUIDING = ("auto", "fine-tune")
"""The methods that may guide a crew. The others are baselines, for studies."""


def adviser_for(
    design: Design, method: str = "auto", seed: int = 0, progress: Progress = silent
) -> Adviser:
    """Prepare a method for a design. `fine-tune` pre-trains its network here."""
    METHODS.checked_options(method)
    return METHODS[method].implementation()(design, seed, progress)
