"""A suspension's parameters, and their Gaussian prior."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from shaftwright.loads.auto.suspension import Equilibrium, Suspension, raft_compliance

# Places in the vector of parameters. All but the stiffening are logarithms.
BENDING, TWISTING, LOCAL, STIFFENING, STOP_STIFFNESS, GAP = range(6)
OWN_GAPS = slice(6, None)
GAP_SCATTER = 0.2
"""How far, as a share, one stop's gap may lie from the others'."""
_AS_BUILT_STD = (0.6, 1, 1.5, 0.12, 0.4, 0.3)
_STEP = 1e-4
_RIGID_MODES = 3


@dataclass(frozen=True, eq=False)
class SuspensionPrior:
    plan: np.ndarray
    levelled: np.ndarray
    """Each spring's levelled pressure, less the mean."""
    modelled: np.ndarray | None
    """The compliance of a finite element model, split into its rigid and its elastic part."""
    mean: np.ndarray
    std: np.ndarray

    @classmethod
    def of(
        cls, plan: np.ndarray, levelled: np.ndarray, compliance: np.ndarray | None
    ) -> SuspensionPrior:
        """A wide prior: a raft much stiffer than its springs, and stops stiffer than the air."""
        own = np.zeros(len(plan))
        mean = np.append([-2.5, -3.5, -5, 0.45, 2, -1.5], own)
        std = np.append([2, 2, 2.5, 0.3, 1.2, 2], own + GAP_SCATTER)
        modelled = None
        if compliance is not None:
            left, singular, right = np.linalg.svd(compliance)
            modes = slice(_RIGID_MODES)
            rigid = left[:, modes] * singular[modes] @ right[modes]
            modelled = np.stack([rigid, compliance - rigid]) / singular[modes].mean()
            mean[BENDING], std[BENDING] = 0, 0.5
        return cls(plan, levelled, modelled, mean, std)

    def as_built(self, simulated: np.ndarray, has_stops: bool) -> SuspensionPrior:
        """The prior of the rig as built, given the parameters that fit its simulation."""
        mean, std = self.mean.copy(), self.std.copy()
        known = slice(GAP + 1 if has_stops else STOP_STIFFNESS)
        mean[known], std[known] = simulated[known], _AS_BUILT_STD[known]
        return replace(self, mean=mean, std=std)

    def soft(self) -> SuspensionPrior:
        """The other prior, under which each spring meets its stop by its own pressure alone."""
        mean = self.mean.copy()
        mean[LOCAL] = 3
        return replace(self, mean=mean, modelled=None)

    def suspension(self, parameters: np.ndarray, has_stops: bool) -> Suspension:
        stiffening = float(np.clip(parameters[STIFFENING], -0.5, 1))
        stiffness = np.maximum(1 + stiffening * self.levelled, 0.1)
        positive = np.exp(np.clip(parameters, -12, 6))
        if self.modelled is None:
            compliance = raft_compliance(self.plan, stiffness, positive[:STIFFENING])
        else:
            compliance = self.modelled[0] + positive[BENDING] * self.modelled[1]
        gaps = positive[GAP] * positive[OWN_GAPS]
        stop = float(positive[STOP_STIFFNESS])
        return Suspension(
            compliance, stiffness, stiffening, stop, gaps, GAP_SCATTER * gaps, has_stops
        )

    def forcing_jacobian(
        self, parameters: np.ndarray, change: np.ndarray, settled: Equilibrium
    ) -> np.ndarray:
        """The forcing that a unit change of each parameter adds: rows by springs by parameters."""
        now = self.suspension(parameters, True)
        jacobian = np.zeros((*change.shape, len(parameters)))
        for place, step in enumerate(_STEP * np.eye(STOP_STIFFNESS, len(parameters))):
            moved = self.suspension(parameters + step, True)
            lift = settled.net_forces @ (moved.compliance - now.compliance).T
            air = (moved.stiffening - now.stiffening) * change * settled.heights
            jacobian[:, :, place] = -(settled.added_stiffness * lift + air) / _STEP
        jacobian[:, :, STOP_STIFFNESS] = settled.stop_forces
        jacobian[:, :, GAP] = -now.stop_stiffness * settled.touching * now.gaps
        jacobian[:, :, OWN_GAPS] = jacobian[:, :, GAP, None] * np.eye(change.shape[1])
        return jacobian
