"""The resonances that a run-up passes: peaks of an order's amplitude against speed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shaftwright.signals.levels import measures_motion, to_velocity_mm_s
from shaftwright.signals.sea_trial.order_tracking import Floats, TrackedOrders, Waterfall

_OVER_NOISE = 8  # times the median between the orders, which noise alone all but never reaches
_LEAST_SHARE = 0.05  # of the largest amplitude of all. Less may be another order's leakage
_SAME_MODE = 0.06  # frequencies closer than this share are one resonance
_RINGING = 0.15  # after a peak its ringing beats with the order, up to this share of its speed


@dataclass(frozen=True)
class Resonance:
    order: float
    rpm: float
    frequency_hz: float
    amplitude: float
    """Peak, in the channel's unit."""
    damping_percent: float
    """From the half-power width. A sweep widens the peak, so the true damping is at most this."""


def find_resonances(
    tracked: TrackedOrders, orders: Sequence[float], unit: str, waterfall: Waterfall
) -> tuple[list[Resonance], list[Resonance]]:
    """The resonances by frequency, and the peaks where an order only crosses a constant tone.

    A peak must fall to half its power on both sides. Motion is judged as velocity, in which a
    resonance peaks at its natural frequency.
    """
    from scipy.signal import find_peaks

    rpm, curves = tracked.rpm, tracked.amplitudes
    if measures_motion(unit):
        curves = curves * to_velocity_mm_s(unit, np.outer(orders, rpm / 60))
    found: list[Resonance] = []
    for order, curve, own, between in zip(
        orders, curves, tracked.amplitudes, tracked.between, strict=True
    ):
        peaks, shapes = find_peaks(curve, _LEAST_SHARE * curves.max(), prominence=0)
        for at in peaks[shapes["prominences"] > (1 - math.sqrt(0.5)) * curve[peaks]]:
            apart = np.abs(np.log(rpm / rpm[at]))
            is_clear = own[at] > _OVER_NOISE * np.median(between[apart < 2 * _RINGING])
            if is_clear and curve[at] >= curve[apart < _RINGING].max():
                top, width = _peak_and_width(rpm, curve, at)
                found.append(
                    Resonance(order, top, order * top / 60, float(own[at]), 50 * width / top)
                )
    found.sort(key=lambda each: each.frequency_hz)
    tones = [each for each in found if _is_constant_tone(each, waterfall)]
    return [each for each in found if each not in tones], tones


def _peak_and_width(rpm: Floats, curve: Floats, at: int) -> tuple[float, float]:
    """The middle of the part within 5 % of the top, and the width at half the power."""

    def flanks(share: float) -> list[float]:
        below = np.flatnonzero(curve <= share * curve[at])
        left, right = below[below < at][-1], below[below > at][0]
        sides = [left, left + 1], [right, right - 1]
        return [float(np.interp(share * curve[at], curve[side], rpm[side])) for side in sides]

    low, high = flanks(math.sqrt(0.5))
    return sum(flanks(0.95)) / 2, high - low


def _is_constant_tone(peak: Resonance, waterfall: Waterfall) -> bool:
    """Another machine's tone is there at all speeds, and as strong as where the order meets it."""
    hz = np.array(waterfall.frequencies_hz)
    near = np.abs(hz - peak.frequency_hz) <= peak.rpm / 60 / 2  # the tracking window's reach
    lasting = np.quantile(waterfall.amplitudes, 0.2, axis=0)
    return bool(lasting[near].max(initial=0) > 0.4 * peak.amplitude)


def by_mode(resonances: Sequence[Resonance]) -> list[list[Resonance]]:
    """Those at one frequency together: several orders can pass the same resonance."""
    modes: list[list[Resonance]] = []
    for each in resonances:
        if not modes or each.frequency_hz > (1 + _SAME_MODE) * modes[-1][-1].frequency_hz:
            modes.append([])
        modes[-1].append(each)
    return modes
