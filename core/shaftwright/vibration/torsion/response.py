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
    harmonics, twists = spring_harmonics(system, exciter, rpm, torques, damping)
    omega, heat = _rad_s(exciter, rpm), np.zeros(twists[:, 0].shape)
    for at, spring in enumerate(system.springs):
        if spring.row and spring.row.heat_limit_kW and np.isfinite(spring.stiffness):
            loss = omega * spring.stiffness * system.loss_factors[at] + omega**2 * spring.damping
            own = system.ratios[spring.ends[0]] * np.abs(twists[:, :, at])
            heat[:, at] = (loss[..., None] * own**2 / 2).sum(axis=1)
    harmonics = harmonics.transpose(0, 2, 3, 1)
    return np.abs(harmonics[:, :, 0]), half_range(harmonics, exciter.orders), heat


def spring_harmonics(
    system: MassElastic, exciter: Exciter, rpm: Array, torques: Complex, damping: Array
) -> tuple[Complex, Complex]:
    """Each spring's own torque and its referred twist, as [speed, order, spring, case]."""
    speeds, orders, _, cases = torques.shape
    omega = _rad_s(exciter, rpm).ravel()
    applied = exciter.ratio * torques.reshape(len(omega), -1, cases)
    size, dofs = system.matrices.mass.shape[0], system.dofs
    forces = np.zeros((len(omega), size, cases), complex)
    for number, place in enumerate(exciter.places):
        forces[:, dofs[place]] += applied[:, number]
    varying, of_water = [], 1j * omega * damping.repeat(orders)
    if system.propeller is not None:
        dof = [dofs[system.propeller]]
        varying = [(sparse.csr_array(([1.0], (dof, dof)), shape=(size, size)), of_water)]
    angles = harmonic_response(system.matrices, omega, forces, varying)

    first, second = dofs[system.ends.T]
    ratios, rigid = system.ratios[system.ends[:, 0]], np.isinf(system.stiffnesses)
    twist = angles.take(first, axis=1) - angles.take(second, axis=1)
    torque = twist * (ratios * np.where(rigid, 0.0, system.stiffnesses))[:, None]
    if rigid.any():
        # A rigid joint carries all that acts on one side of it.
        sides = system.first_sides[rigid] / ratios[rigid, None]
        acting = np.outer(omega**2, system.lumped) - 1j * np.outer(omega, system.grounded)
        if system.propeller is not None:
            acting[:, system.propeller] -= of_water
        torque[:, rigid] = (acting[:, None] * sides) @ angles.take(dofs, axis=1)
        torque[:, rigid] += sides[:, list(exciter.places)] @ applied
    return torque.reshape(speeds, orders, -1, cases), twist.reshape(speeds, orders, -1, cases)


def _rad_s(exciter: Exciter, rpm: Array) -> Array:
    return np.outer(rpm * np.pi / 30 * exciter.ratio, exciter.orders)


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
