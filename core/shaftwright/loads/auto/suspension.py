"""How a raft settles on its air springs and end stops.

Everything is relative. Pressures are shares of the usual pressure, and the unit of height is how
far that pressure would lift a spring of the usual stiffness. The net force of a spring is its
change of pressure, less what its stiffening takes, plus the force of its stop. The raft is elastic,
so heights, loads and strains are all linear in the net forces.
"""

import math
from dataclasses import dataclass

import numpy as np

_CONTACT_PASSES = 15
_RIGID = 1e4
"""The variance that leaves heave, pitch and roll free."""


@dataclass(frozen=True, eq=False)
class Equilibrium:
    """A row for each set of pressures, a column for each spring."""

    net_forces: np.ndarray
    heights: np.ndarray
    touching: np.ndarray
    stop_forces: np.ndarray
    added_stiffness: np.ndarray


@dataclass(frozen=True, eq=False)
class ExpectedContact:
    """Net forces and stop forces, averaged over a normal distribution of each gap."""

    net_forces: np.ndarray
    stop_forces: np.ndarray
    stop_variance: np.ndarray
    probability: np.ndarray


@dataclass(frozen=True, eq=False)
class Suspension:
    compliance: np.ndarray
    """The height at each spring for a unit force at each."""
    stiffness: np.ndarray
    stiffening: float
    """Stiffness gained for each unit of pressure."""
    stop_stiffness: float
    gaps: np.ndarray
    gap_spread: np.ndarray
    has_stops: bool

    def settle(self, change: np.ndarray) -> Equilibrium:
        """The equilibrium at these changes of pressure, by an active set."""
        air = np.maximum(self.stiffening * change, -0.9 * self.stiffness)
        touching = np.zeros(change.shape, dtype=bool)
        if self.has_stops:
            touching = change @ self.compliance.T < -self.gaps
        net_forces = np.empty_like(change)
        rows = np.arange(len(change))
        for _ in range(_CONTACT_PASSES):
            stops = self.stop_stiffness * touching[rows]
            forcing = change[rows] - stops * self.gaps
            matrices = self.system_matrix(air[rows] + stops)
            net_forces[rows] = np.linalg.solve(matrices, forcing[..., None])[..., 0]
            below = (net_forces[rows] @ self.compliance.T < -self.gaps) & self.has_stops
            changed = (below != touching[rows]).any(axis=1)
            touching[rows] = below
            rows = rows[changed]
            if not len(rows):
                break
        heights = net_forces @ self.compliance.T
        stops = self.stop_stiffness * touching
        return Equilibrium(
            net_forces, heights, touching, -stops * (heights + self.gaps), air + stops
        )

    def system_matrix(self, added_stiffness: np.ndarray) -> np.ndarray:
        """For each row, I + diag(added stiffness) · compliance. Times net forces, the forcing."""
        matrices = added_stiffness[:, :, None] * self.compliance
        matrices.reshape(len(matrices), -1)[:, :: len(self.gaps) + 1] += 1
        return matrices

    def contact(self, change: np.ndarray) -> ExpectedContact:
        """A stop's force is a rectified Gaussian, whose first two moments have closed forms."""
        settled = self.settle(change)
        own = np.diag(self.compliance)
        # How far each spring would pass its stop, were that stop not there.
        overrun = own * settled.stop_forces - settled.heights - self.gaps
        depth = overrun / self.gap_spread
        probability, density = _normal_cdf(depth), np.exp(-(depth**2) / 2) / np.sqrt(2 * np.pi)
        force = self.gap_spread / (1 / self.stop_stiffness + own)
        mean = force * (depth * probability + density)
        square = force**2 * ((depth**2 + 1) * probability + depth * density)
        if not self.has_stops:
            # No trial met a stop, so one may widen the band but not move the estimate.
            return ExpectedContact(settled.net_forces, settled.stop_forces, square, probability)
        shift = mean - force * np.maximum(depth, 0)
        variance = np.maximum(square - mean**2, 0)
        return ExpectedContact(
            settled.net_forces + shift, settled.stop_forces + shift, variance, probability
        )


def _normal_cdf(z: np.ndarray) -> np.ndarray:
    # For a few rows, importing SciPy would take far longer than this loop.
    if z.size < 10_000:
        return np.vectorize(math.erfc, otypes=[float])(-z / math.sqrt(2)) / 2
    from scipy.special import ndtr

    return ndtr(z)


def raft_compliance(plan: np.ndarray, stiffness: np.ndarray, flexibility: np.ndarray) -> np.ndarray:
    """Of a free beam on springs that bends, twists and yields locally by `flexibility`.

    The beam's Green's functions are |x|³/12 in bending and -|x|/2 in torsion. Setting it on
    springs is the same algebra as conditioning a Gaussian process on noisy readings.
    """
    along, across = plan.T
    apart = np.abs(along[:, None] - along)
    rigid = np.column_stack([np.ones(len(plan)), plan])
    bending, twisting, local = flexibility
    free = bending * apart**3 / 12 - twisting * np.outer(across, across) * apart / 2
    free += local * np.eye(len(plan)) + _RIGID * (1 + bending + twisting) * rigid @ rigid.T
    springs = np.diag(1 / stiffness)
    return springs - springs @ np.linalg.solve(free + springs, springs)
