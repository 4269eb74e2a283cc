"""Reynolds' equation for a finite journal bearing, by finite volumes, in mm, MPa and seconds.

    ∂/∂x (h³ ∂p/∂x) + ∂/∂z (h³ ∂p/∂z) = 6μU ∂h/∂x + 12μ ∂h/∂t,    h = c − e(z)·n + λp

x runs around the journal and z along it. c is the radial clearance, e the journal's offset from
the bore's centre, n the outward direction and λ the lining's compliance. The pressure is ambient
at the ends and in the grooves. Cavitation is Reynolds' condition: a cell has either a positive
pressure and balanced flow, or no pressure and more outflow than inflow.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dgbtrf, dgbtrs

from shaftwright.mechanics.beam import Array

_MOST_PASSES = 6
_SETTLED = 1e-3


class Grid:
    """Arrays on it are [angle, strip]."""

    def __init__(self, radius_mm: float, pads: list[Array], z_mm: Array, widths_mm: Array) -> None:
        self.angles, self.z_mm, self.widths_mm = np.concatenate(pads), z_mm, widths_mm
        self.inside = np.concatenate([np.pad(np.ones(len(pad) - 2, bool), 1) for pad in pads])
        """The nodes that are not on the edge of a groove."""
        steps = radius_mm * np.diff(self.angles)
        arcs = np.pad((steps[1:] + steps[:-1]) / 2, 1)
        self.areas_mm2 = np.outer(arcs, widths_mm)
        half = widths_mm.sum() / 2
        # Each face's length over the distance between the pressures on its two sides.
        self.around = widths_mm / steps[:, None]
        self.along = arcs[:, None] / np.diff([-half, *z_mm, half])


@dataclass(frozen=True)
class Stencil:
    """How each cell's net outflow changes with a value in it and in its four neighbours."""

    own: Array
    before: Array
    after: Array
    aft: Array
    forward: Array

    @classmethod
    def of_faces(cls, around: tuple[Array, Array], along: tuple[Array, Array]) -> "Stencil":
        """From the change of each face's flow with the value behind it and with that ahead."""
        before, after, own = np.zeros((3, len(along[0]), around[0].shape[1]))
        before[1:], after[:-1] = -around[0], around[1]
        own[:-1] += around[0]
        own[1:] -= around[1]
        own += along[0][:, 1:] - along[1][:, :-1]
        aft, forward = -along[0][:, :-1], along[1][:, 1:].copy()
        aft[:, 0] = forward[:, -1] = 0.0
        return cls(own, before, after, aft, forward)

    def __matmul__(self, values: Array) -> Array:
        """The first axis of `values` runs over cases."""
        result = self.own * values
        result[:, 1:] += self.before[1:] * values[:, :-1]
        result[:, :-1] += self.after[:-1] * values[:, 1:]
        result[:, :, 1:] += self.aft[:, 1:] * values[:, :, :-1]
        result[:, :, :-1] += self.forward[:, :-1] * values[:, :, 1:]
        return result


class Flow:
    """The flow balance at one pressure and thickness, linearised and factorised.

    `drag` is 6μU. Flows are times 12μ.
    """

    def __init__(
        self, grid: Grid, thickness: Array, pressure: Array, drag: float, lining_mm_MPa: float
    ) -> None:
        around = (thickness[1:] + thickness[:-1]) / 2
        along, padded = np.empty(grid.along.shape), np.zeros((len(pressure), pressure.shape[1] + 2))
        along[:, 1:-1] = (thickness[:, 1:] + thickness[:, :-1]) / 2
        along[:, 0], along[:, -1], padded[:, 1:-1] = thickness[:, 0], thickness[:, -1], pressure
        rise, axial_rise = pressure[1:] - pressure[:-1], padded[:, 1:] - padded[:, :-1]
        conductance, axial_conductance = grid.around * around**3, grid.along * along**3
        flow = drag * grid.widths_mm * around - conductance * rise
        axial_flow = -axial_conductance * axial_rise
        self.outflow = axial_flow[:, 1:] - axial_flow[:, :-1]
        self.outflow[:-1] += flow
        self.outflow[1:] -= flow

        per_mm = (drag * grid.widths_mm - 3 * conductance * rise / around) / 2
        axial_per_mm = 1.5 * axial_flow / along
        axial_per_mm[:, [0, -1]] *= 2  # an end face has the thickness of its one strip
        self.by_thickness = Stencil.of_faces((per_mm, per_mm), (axial_per_mm, axial_per_mm))
        yields, axial_yields = lining_mm_MPa * per_mm, lining_mm_MPa * axial_per_mm
        by_pressure = Stencil.of_faces(
            (yields + conductance, yields - conductance),
            (axial_yields + axial_conductance, axial_yields - axial_conductance),
        )
        self._full = grid.inside[:, None] & ((pressure > 0) | (self.outflow < 0))
        self._rows = np.flatnonzero(self._full.any(axis=1))
        if len(self._rows):
            self._factors = _factorised(by_pressure, self._full, self._rows)

    def pressures(self, outflows: Array) -> Array:
        """The changes of pressure that cancel these outflows, [case, angle, strip]."""
        changes = np.zeros(outflows.shape)
        if len(self._rows):
            count, (factors, pivots) = outflows.shape[-1], self._factors
            sides = outflows[:, self._rows] * self._full[self._rows]
            solved = dgbtrs(factors, count, count, sides.reshape(len(sides), -1).T, pivots)[0]
            changes[:, self._rows] = -solved.T.reshape(sides.shape)
        return changes


def settle(
    grid: Grid, gap: Array, pressure: Array, drag: float, lining_mm_MPa: float
) -> tuple[Array, Flow, float]:
    """A few Newton steps, each with the cavitated cells of the last (a primal-dual active set).

    It gives the pressure, the last linearisation, and the last step as a share of the peak.
    """
    for _ in range(_MOST_PASSES):
        thickness = gap + lining_mm_MPa * pressure
        flow = Flow(grid, thickness, pressure, drag, lining_mm_MPa)
        step = flow.pressures(flow.outflow[None])[0]
        share = allowed_share(thickness, lining_mm_MPa * np.maximum(step, -pressure))
        pressure = np.maximum(pressure + share * step, 0.0)
        change = float(np.abs(step).max() / (pressure.max() or math.inf))
        if change < _SETTLED:
            break
    return pressure, flow, change


def allowed_share(thickness: Array, step: Array) -> float:
    """The share of a step that leaves at least half of the film everywhere."""
    return 0.5 / max(float((-step / thickness).max()), 0.5)


def _factorised(
    stencil: Stencil, full: NDArray[np.bool_], rows: NDArray[np.intp]
) -> tuple[Array, NDArray[np.intc]]:
    """LAPACK's banded LU of the full cells' equations. The other cells keep their pressure."""
    count, kept = full.shape[1], full[rows].ravel()
    bands = np.zeros((3 * count + 1, len(kept)), order="F")
    bands[2 * count] = np.where(kept, stencil.own[rows].ravel(), 1.0)
    for offset, behind, ahead in (
        (1, stencil.aft, stencil.forward),
        (count, stencil.before * np.roll(full, 1, 0), stencil.after * np.roll(full, -1, 0)),
    ):
        both = kept[offset:] & kept[:-offset]
        bands[2 * count - offset, offset:] = ahead[rows].ravel()[:-offset] * both
        bands[2 * count + offset, :-offset] = behind[rows].ravel()[offset:] * both
    factors, pivots, _ = dgbtrf(bands, count, count, overwrite_ab=True)
    return factors, pivots
