"""Plants from a beam model that shares no code or dimension with the product's mechanics.

Euler-Bernoulli finite elements on one-sided springs, with a rigid bedplate. Each seed gives
another ship, whose readings have other names and units: tonnes and micrometres.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from shaftwright.alignment.advice.design import Design, ReadingSpec

NAMES = [("Line bearing", "t"), ("MB aft", "t"), ("Web V", "µm"), ("Web H", "µm")]


@dataclass(frozen=True)
class ForeignPlant:
    diameter: float
    spans: tuple[float, float]
    pitch: float
    crank: float = 0.4
    seats: float = 3e9
    stiffness: float = 1.0
    weight: float = 1.0
    stern_slope: float = 0.0

    @classmethod
    def ship(cls, seed):
        random = np.random.default_rng(seed)
        spans = (random.uniform(6.2, 7.5), random.uniform(4.8, 6))
        return cls(random.uniform(0.38, 0.46), spans, random.uniform(0.9, 1.15))

    def as_built(self, random):
        return replace(
            self,
            crank=self.crank * random.uniform(0.92, 1.08),
            seats=self.seats * random.uniform(0.7, 1.4),
            stiffness=random.uniform(0.7, 1.2),
            weight=random.uniform(0.95, 1.05),
            stern_slope=random.uniform(-0.15e-3, 0.15e-3),
        )

    @cached_property
    def beam(self):
        mains = 2.2 + sum(self.spans) + np.r_[0, 0.8 + self.pitch * np.arange(7)]
        x = np.r_[0, 1.0, 1.8, 2.2 + self.spans[0], mains[0] - 0.5, mains]
        matrix, forces = np.zeros((2 * len(x),) * 2), np.zeros(2 * len(x))
        for node, a in enumerate(np.diff(x)):
            size = self.crank if node > 5 else 0.6 if node > 3 else self.diameter
            rigidity = 206e9 * np.pi * size**4 / 64 * (self.stiffness if node > 4 else 1)
            load = 95e3 * self.weight if node > 5 else 77e3 * np.pi * size**2 / 4
            element = [
                [12, 6 * a, -12, 6 * a],
                [6 * a, 4 * a * a, -6 * a, 2 * a * a],
                [-12, -6 * a, 12, -6 * a],
                [6 * a, 2 * a * a, -6 * a, 4 * a * a],
            ]
            span = slice(2 * node, 2 * node + 4)
            matrix[span, span] += rigidity / a**3 * np.array(element)
            forces[span] -= load * a * np.array([0.5, a / 12, 0.5, -a / 12])
        forces[[0, 8]] -= 110e3, 45e3 * self.weight
        return x, matrix, forces, np.r_[1, 2, 3, 5 : len(x)]

    def exact(self, heights_mm):
        return np.apply_along_axis(self._solve, -1, np.asarray(heights_mm) / 1000)

    def _solve(self, heights):
        x, matrix, forces, nodes = self.beam
        aft = heights[:2].mean()
        seats = aft + (heights[2] - aft) * (x[nodes] - x[5] + 0.3) / 8
        seats[:3] = -0.4 * self.stern_slope, 0.4 * self.stern_slope, 0
        springs = np.r_[5e8, 5e8, 1e9, np.full(8, self.seats)]
        touching, dofs = np.ones(len(nodes), bool), 2 * nodes
        for _ in range(20):
            held, pushed = matrix.copy(), forces.copy()
            held[dofs, dofs] += springs * touching
            pushed[dofs] += springs * touching * seats
            moved = np.linalg.solve(held, pushed)
            pressed = seats - moved[dofs]
            if np.array_equal(pressed > 0, touching):
                break
            touching = pressed > 0
        tonnes = springs * np.maximum(pressed, 0) / 9806.65
        web = 1.5e6 * (moved[15] - moved[13])
        return np.array([tonnes[2], tonnes[3], web, 35e3 * (heights[0] - heights[1])])

    def design(self, heights_mm):
        targets = self.exact(np.zeros(3))
        tolerances = [0.05 * targets[0], 0.05 * targets[1], 50, 50]
        readings = tuple(
            ReadingSpec(name=name, unit=unit, target=target, tolerance=tolerance)
            for (name, unit), target, tolerance in zip(NAMES, targets, tolerances, strict=True)
        )
        return Design(readings, heights_mm, self.exact(heights_mm))
