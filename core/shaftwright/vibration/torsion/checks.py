"""Stresses, torques and heat against their limits, and the speeds that they bar."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shaftwright.mechanics.beam import Array
from shaftwright.vibration.speeds import SpeedRange
from shaftwright.vibration.torsion import m68
from shaftwright.vibration.torsion.mass_elastic import MassElastic
from shaftwright.vibration.torsion.response import TorqueSweep

_MAKER = "The maker's, as entered"
_WORDS = {"Stress": "torsional stress", "Torque": "vibratory torque", "Heat": "heat from torsion"}
GEAR_SOURCE = "Unconfirmed: a usual figure"
GEAR_RULE = "Gear mesh: at most the mean torque, and a third of the rated one from λ = 0.9"


@dataclass(frozen=True, eq=False)
class TorsionCurve:
    """One quantity at one place, at each speed. A limit is NaN where there is none."""

    place: str
    quantity: str
    unit: str
    normal: Array
    misfiring: Array
    """[misfiring cylinder, speed]."""
    orders: dict[str, Array]
    """Each order's own amplitude, in normal firing."""
    continuous: Array
    transient: Array
    source: str = ""

    @property
    def title(self) -> str:
        return f"{self.quantity}: {self.place}"

    @property
    def has_limit(self) -> bool:
        return bool(np.isfinite([self.continuous, self.transient]).any())

    def values(self, misfiring: bool = False) -> Array:
        """With `misfiring`, the worst over the cylinders."""
        return self.misfiring.max(axis=0, initial=0.0) if misfiring else self.normal

    def shares(self, misfiring: bool = False, transient: bool = False) -> Array:
        """Of the limit, and 0 where there is none."""
        limit = self.transient if transient else self.continuous
        return np.nan_to_num(self.values(misfiring) / np.maximum(limit, 1e-9))


def order_label(source: str, order: float) -> str:
    return f"{source} order {order:g}"


def curves_of(
    system: MassElastic, sweeps: Sequence[TorqueSweep], speed_ratio: Array, mean_Nm: Array | None
) -> list[TorsionCurve]:
    """The phase between two exciters is not known, so their half ranges are added."""
    torques = _added([at.half_ranges_Nm for at in sweeps]) / 1000
    heat = _added([at.heat_W for at in sweeps]) / 1000
    none = np.full(len(speed_ratio), np.nan)

    def torque_in(springs: list[int], place: str) -> TorsionCurve:
        orders = {
            order_label(at.exciter.name, order): amplitudes[springs].max(axis=0) / 1000
            for at in sweeps
            for order, amplitudes in zip(at.exciter.orders, at.amplitudes_Nm, strict=True)
        }
        values = torques[:, springs].max(axis=1)
        return TorsionCurve(place, "Torque", "kNm", values[0], values[1:], orders, none, none)

    curves = []
    for shaft, springs in rule_shafts(system).items():
        stress = _as_stress(torque_in(springs, shaft.name), shaft.outer_mm, shaft.inner_mm)
        limits = shaft.continuous_MPa(speed_ratio), shaft.transient_MPa(speed_ratio)
        curves.append(_limited(stress, m68.STRESS_SOURCE, *limits))
    for at, spring in enumerate(system.springs):
        if (row := spring.row) is None:
            continue
        torque, mean = torque_in([at], spring.name), none
        if mean_Nm is not None:
            mean = mean_Nm / 1000 * system.power_shares[at] / system.ratios[spring.ends[0]]
        if row.diameter_mm and (row.stress_limit_MPa or not spring.shaft):
            stress = _as_stress(torque, row.diameter_mm, row.inner_diameter_mm)
            if spring.shaft:
                stress = replace(stress, place=f"{spring.name}, by the maker")
            curves.append(_limited(stress, _MAKER, row.stress_limit_MPa))
        own, peak = row.vibratory_torque_limit_kNm, row.peak_torque_limit_kNm
        passing = peak and np.maximum(peak - mean, 0.0)
        if system.is_mesh(spring) and not own and mean[0] > 0:
            # Above the mean torque, the teeth part and hammer.
            usual = np.where(speed_ratio < 0.9, mean, mean / speed_ratio**2 / 3)
            curves.append(_limited(torque, GEAR_SOURCE, usual, passing))
        elif spring.stiffness:
            curves.append(_limited(torque, _MAKER, own, passing))
        if row.heat_limit_kW:
            lost = TorsionCurve(
                spring.name, "Heat", "kW", heat[0, at], heat[1:, at], {}, none, none
            )
            curves.append(_limited(lost, _MAKER, row.heat_limit_kW))
    return curves


def rule_shafts(system: MassElastic) -> dict[m68.RuleShaft, list[int]]:
    """Each with its springs."""
    shafts: dict[m68.RuleShaft, list[int]] = {}
    for at, spring in enumerate(system.springs):
        if spring.shaft:
            shafts.setdefault(spring.shaft, []).append(at)
    return shafts


def _added(by_exciter: list[Array]) -> Array:
    """All exciters together: first all normal, then with each one's other cases in turn."""
    normal = np.sum([cases[:1] for cases in by_exciter], axis=0)
    return np.concatenate([normal, *(normal - cases[:1] + cases[1:] for cases in by_exciter)])


def _as_stress(torque: TorsionCurve, outer_mm: float, inner_mm: float) -> TorsionCurve:
    per_kNm = 1e6 * 16 * outer_mm / (math.pi * (outer_mm**4 - inner_mm**4))
    return replace(
        torque,
        quantity="Stress",
        unit="MPa",
        normal=per_kNm * torque.normal,
        misfiring=per_kNm * torque.misfiring,
        orders={label: per_kNm * values for label, values in torque.orders.items()},
    )


def _limited(
    curve: TorsionCurve,
    source: str,
    continuous: Array | float | None,
    transient: Array | float | None = None,
) -> TorsionCurve:
    limits = (np.full(curve.normal.shape, at, float) for at in (continuous, transient))
    limited = replace(curve, continuous=next(limits), transient=next(limits))
    return replace(limited, source=source) if limited.has_limit else limited


def barred_ranges(
    curves: Iterable[TorsionCurve],
    rpm: Array,
    rated_rpm: float,
    tachometer_percent: float,
    misfiring: bool = False,
) -> list[SpeedRange]:
    """Ranges too close to steer between become one, with the reason furthest over its limit."""
    found = [
        excess
        for curve in curves
        for excess in _excesses(curve, rpm, rated_rpm, tachometer_percent / 100, misfiring)
    ]
    joined: list[tuple[SpeedRange, float]] = []
    for speeds, share in sorted(found):
        if joined and speeds.low_rpm <= joined[-1][0].high_rpm * (1 + tachometer_percent / 100):
            last, last_share = joined.pop()
            reason = speeds.reason if share > last_share else last.reason
            speeds = SpeedRange(last.low_rpm, max(last.high_rpm, speeds.high_rpm), reason)
            share = max(share, last_share)
        joined.append((speeds, share))
    return [speeds for speeds, _ in joined]


def _excesses(
    curve: TorsionCurve, rpm: Array, rated_rpm: float, tolerance: float, misfiring: bool
) -> Iterator[tuple[SpeedRange, float]]:
    """Each run of speeds over the continuous limit, widened to the rule's range around its peak."""
    shares, values, last = curve.shares(misfiring), curve.values(misfiring), len(rpm) - 1
    changes = np.flatnonzero(np.diff(shares > 1, prepend=False, append=False))
    for start, stop in changes.reshape(-1, 2):
        below, above = [max(start - 1, 0), start], [min(stop, last), stop - 1]
        low = (1 - tolerance) * float(np.interp(1.0, shares[below], rpm[below]))
        high = (1 + tolerance) * float(np.interp(1.0, shares[above], rpm[above]))
        peak = start + int(values[start:stop].argmax())
        if 0 < peak < last and values[peak] >= max(values[peak - 1], values[peak + 1]):
            by_rule = m68.barred_range(float(rpm[peak]), rated_rpm)
            low, high = min(low, by_rule[0]), max(high, by_rule[1])
        order = max(curve.orders, key=lambda label: curve.orders[label][peak], default="")
        reason = (
            f"the {_WORDS[curve.quantity]} in '{curve.place}' reaches {values[peak]:.3g} "
            f"{curve.unit} at {rpm[peak]:.4g} rpm, against {curve.continuous[peak]:.3g} "
            f"{curve.unit} for continuous running"
        )
        if order and not misfiring:
            reason += f" ({order.lower()})"
        yield SpeedRange(low, high, reason), float(shares[start:stop].max())
