"""The steady vibration that one engine or the propeller causes, with its orders synthesised."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.dynamics.solvers import Complex, harmonic_response
from shaftwright.vibration.torsion.excitation import Exciter
from shaftwright.vibration.torsion.mass_elastic import MassElastic

# A sampled peak then falls short by at most 0.2 % of the highest order's amplitude.
_SAMPLES_A_PERIOD = 48
_VALUES_AT_ONCE = 300_000


@dataclass(frozen=True)
class TorqueSweep:
    """At each spring's own speed. A torque is the elastic one: stiffness times twist."""

    exciter: Exciter
    amplitudes_Nm: Array
    """[order, spring, speed], in the first case."""
    half_ranges_Nm: Array
    """[case, spring, speed]."""
    heat_W: Array
    """[case, spring, speed]."""


def sweep(
    system: MassElastic,
    exciter: Exciter,
    rpm: Array,
    torques: Complex,
    propeller_damping: Array | None = None,
) -> TorqueSweep:
    """`torques` is [speed, order, place, case], and the damping has a value for each speed."""
    damping = np.zeros(len(rpm)) if propeller_damping is None else propeller_damping
    pieces = -(-torques[:, :, 0].size * len(system.inertias) // (4 * _VALUES_AT_ONCE))
    parts = [
        _some_speeds(system, exciter, rpm[some], torques[some], damping[some])
        for some in np.array_split(np.arange(len(rpm)), min(pieces, len(rpm)))
    ]
    joined = (np.concatenate(part).transpose(2, 1, 0) for part in zip(*parts, strict=True))
    return TorqueSweep(exciter, *joined)


def _some_speeds(
    system: MassElastic, exciter: Exciter, rpm: Array, torques: Complex, damping: Array
) -> tuple[Array, Array, Array]:
    """Amplitudes, half ranges and heat, as [speed, spring, order or case]."""
    speeds, orders, _, cases = torques.shape
    omega = np.outer(rpm * np.pi / 30 * exciter.ratio, exciter.orders).ravel()
    applied = exciter.ratio * torques.reshape(len(omega), -1, cases)
    size, dofs = system.matrices.mass.shape[0], system.dofs
    forces = np.zeros((len(omega), size, cases), complex)
    for number, place in enumerate(exciter.places):
        forces[:, dofs[place]] += applied[:, number]
    varying, of_water = [], 1j * omega * damping.repeat(orders)
    if system.propeller is not None and damping.any():
        dof = [dofs[system.propeller]]
        varying = [(sparse.csr_array(([1.0], (dof, dof)), shape=(size, size)), of_water)]
    angles = harmonic_response(system.matrices, omega, forces, varying)

    first, second = dofs[system.ends.T]
    ratios, rigid = system.ratios[system.ends[:, 0]], np.isinf(system.stiffnesses)
    stiffness = np.where(rigid, 0.0, system.stiffnesses)
    twist = angles[:, first] - angles[:, second]
    torque = twist * (ratios * stiffness)[:, None]
    if rigid.any():
        # A rigid joint carries all that acts on one side of it.
        acting = np.outer(omega**2, system.lumped) - 1j * np.outer(omega, system.grounded)
        if system.propeller is not None:
            acting[:, system.propeller] -= of_water
        unbalanced = acting[..., None] * angles[:, dofs]
        for number, place in enumerate(exciter.places):
            unbalanced[:, place] += applied[:, number]
        sides = system.first_sides[rigid] / ratios[rigid, None]
        torque[:, rigid] = np.tensordot(sides, unbalanced, (1, 1)).swapaxes(0, 1)

    heat = np.zeros((speeds, len(ratios), cases))
    hot = [at for at, each in enumerate(system.springs) if each.row and each.row.heat_limit_kW]
    for at in hot:
        loss = omega * stiffness[at] * system.loss_factors[at]
        loss += omega**2 * system.springs[at].damping
        by_order = loss[:, None] * np.abs(ratios[at] * twist[:, at]) ** 2 / 2
        heat[:, at] = by_order.reshape(speeds, orders, cases).sum(axis=1)
    harmonics = torque.reshape(speeds, orders, -1, cases).transpose(0, 2, 3, 1)
    return np.abs(harmonics[:, :, 0]), half_range(harmonics, exciter.orders), heat


def half_range(harmonics: Complex, orders: Array) -> Array:
    """Half of the largest less the least of Σ Re(H exp(i k θ)), over the last axis."""
    if len(orders) == 1:
        return np.abs(harmonics[..., 0])
    lines = np.rint(2 * orders).astype(int)
    lines //= np.gcd.reduce(lines)
    phases = np.outer(np.linspace(0, 2 * np.pi, _SAMPLES_A_PERIOD * lines.max(), False), lines)
    # Single precision is ample for a peak, and twice as quick.
    waves = np.stack([np.cos(phases), -np.sin(phases)], -1, dtype=np.float32)
    parts: NDArray[np.float32] = np.ascontiguousarray(harmonics, np.complex64).view(np.float32)
    waves, parts = waves.reshape(len(phases), -1), parts.reshape(-1, 2 * len(orders))
    step = max(_VALUES_AT_ONCE // len(waves), 1)
    ranges = [np.ptp(waves @ parts[at : at + step].T, axis=0) for at in range(0, len(parts), step)]
    return np.concatenate(ranges).reshape(harmonics.shape[:-1]).astype(float) / 2
