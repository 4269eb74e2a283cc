"""The advisers, as rows of one table."""

from collections.abc import Callable, Mapping
from typing import Protocol

import numpy as np

from shaftwright.alignment.advice.design import Design
from shaftwright.alignment.advice.moves import MoveConstraints, likeliest_move
from shaftwright.alignment.advice.posterior import Posterior
from shaftwright.errors import InputError
from shaftwright.files.text import listed, quoted
from shaftwright.learning.least_squares import fit_batch
from shaftwright.progress import Progress, silent


class Adviser(Protocol):
    @property
    def errors(self) -> Mapping[str, float]:
        """The test errors of whatever was trained on the design table."""

    def move(self, posterior: Posterior, constraints: MoveConstraints) -> np.ndarray:
        """The change of the three heights that should bring the readings into tolerance."""

    def moves_between(
        self, posterior: Posterior, before: np.ndarray, after: np.ndarray
    ) -> np.ndarray:
        """The moves (cases, 3) that would turn the exact readings `before` into `after`."""


class Bayesian:
    """`auto`: uses the plants that fit the design table and every measurement."""

    @property
    def errors(self) -> Mapping[str, float]:
        return {}

    def move(self, posterior: Posterior, constraints: MoveConstraints) -> np.ndarray:
        return likeliest_move(posterior, constraints)

    def moves_between(
        self, posterior: Posterior, before: np.ndarray, after: np.ndarray
    ) -> np.ndarray:
        return self._located(posterior, after) - self._located(posterior, before)

    def _located(self, posterior: Posterior, readings: np.ndarray) -> np.ndarray:
        design = posterior.design
        centre = design.centre_mm - posterior.attitudes_mm.mean(axis=0)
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


def _fine_tune(design: Design, seed: int, progress: Progress) -> Adviser:
    from shaftwright.alignment.advice.network import pre_train

    return pre_train(design, seed, progress=progress).adviser()


def _from_scratch(design: Design, seed: int, progress: Progress) -> Adviser:
    from shaftwright.alignment.advice.network import MoveNetwork, NetworkAdviser

    return NetworkAdviser(MoveNetwork.untrained(design, seed), errors={})


METHODS: dict[str, Callable[[Design, int, Progress], Adviser]] = {
    "auto": lambda design, seed, progress: Bayesian(),
    "fine-tune": _fine_tune,
    "from-scratch": _from_scratch,
}
GUIDING = ("auto", "fine-tune")
"""The methods that may guide a crew. `from-scratch` is the paper's baseline, for studies."""


def adviser_for(
    design: Design, method: str = "auto", seed: int = 0, progress: Progress = silent
) -> Adviser:
    """Prepare a method for a design. `fine-tune` pre-trains its network here."""
    if method not in METHODS:
        raise InputError(f"There is no method {quoted(method)}. Choose {listed(list(METHODS))}.")
    return METHODS[method](design, seed, progress)
