"""The amplitude of each order against speed, by demodulation over the shaft's angle."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from shaftwright.errors import InputError
from shaftwright.files.channels import Channel
from shaftwright.signals.spectra import amplitude_spectrum
from shaftwright.signals.speed import ShaftSpeed

Floats = NDArray[np.float64]

# The window 1 + a cos φ + (a - 1) cos 2φ, with the a at which its second moment is zero. So it has
# a flat top for an order that is slightly off, and does not round off a resonance's peak.
_COSINE = (2 * math.pi**2 / 3 - 1) / 3
_WINDOW_LINES = 3  # from its middle to its first zero
_FEWEST_TURNS, _MOST_TURNS = 6, 48  # six turns reject every other whole and half order
_MOST_SPEED_RATIO = 2.5  # of a window's fastest turn to its slowest
_MOST_WINDOWS = 3_000
_SPEED_STEP = 0.003  # speeds closer than this share are averaged
_WATERFALL_ROWS, _WATERFALL_LINES = 48, 200


@dataclass(frozen=True, eq=False)
class TrackedOrders:
    rpm: Floats
    amplitudes: Floats
    """(order, speed): peak amplitudes."""
    between: Floats
    """The same, half an order to each side, where there is only noise."""
    turns: int


def track_orders(
    channel: Channel, start_s: float, speed: ShaftSpeed, orders: Sequence[float]
) -> TrackedOrders:
    """Each amplitude is |2 ∫ x w exp(-i k θ) dθ / ∫ w dθ| over a window w of whole turns.

    This is the spectrum of the signal resampled by angle. Summing over the samples themselves
    spares the interpolation, and its aliases at low speed. `start_s` is the first sample's time.
    """
    first, last = speed.turns_at([start_s, start_s + channel.duration_s])
    turns = _window_turns(speed, orders, last - first)
    count = min(_MOST_WINDOWS, 1 + math.floor(24 * (last - first - turns) / turns))
    middles = np.linspace(first + turns / 2, last - turns / 2, max(count, 0))
    spans = speed.times_at([middles - turns / 2, middles + turns / 2])
    rpm = speed.rpm_at(middles)
    # A window that reaches into a standstill belongs to no one speed.
    within = speed.rpm_at(middles + np.arange(0.5 - turns / 2, turns / 2)[:, None])
    is_turning = within.max(axis=0) < _MOST_SPEED_RATIO * within.min(axis=0)
    if not is_turning.any():
        raise InputError(
            f"Orders need {turns} turns of the shaft with no stop, and the recording has "
            f"{last - first:.3g} turns in all. Record for longer, or check the speed channel."
        )
    wanted = np.add.outer([0, -0.5, 0.5], orders).reshape(-1, 1)
    squares = []
    for middle, span in zip(middles[is_turning], spans.T[is_turning], strict=True):
        begin, end = np.ceil((span - start_s) * channel.rate_hz).astype(int)
        samples = np.asarray(channel.samples[max(begin, 0) : end], float)
        halfway = start_s + (max(begin, 0) - 0.5 + np.arange(len(samples) + 1)) / channel.rate_hz
        edges = speed.turns_at(halfway) - middle
        angles = math.tau * (edges[1:] + edges[:-1]) / 2
        cosine = np.cos(angles / turns)
        window = 1 + _COSINE * cosine + (_COSINE - 1) * (2 * cosine**2 - 1)
        weighted = _without_drift(samples, 1 + cosine) * window * np.diff(edges) / turns
        phases, weighted = (wanted * angles).astype(np.float32), weighted.astype(np.float32)
        squares.append(4 * ((np.cos(phases) @ weighted) ** 2 + (np.sin(phases) @ weighted) ** 2))
    _, steps = np.unique(np.log(rpm[is_turning]) // _SPEED_STEP, return_inverse=True)
    columns = (rpm[is_turning], *np.transpose(squares))
    speeds, *means = (np.bincount(steps, column) / np.bincount(steps) for column in columns)
    own, below, above = np.sqrt(means).reshape(3, len(orders), -1)
    return TrackedOrders(speeds, own, np.minimum(below, above), turns)


def _without_drift(samples: Floats, weights: Floats) -> Floats:
    """Less a straight line, fitted under a window so that the orders hardly enter the fit."""
    ramp = np.arange(len(samples), dtype=float)
    ramp -= np.average(ramp, weights=weights)
    slope = (weights * ramp) @ samples / (weights @ ramp**2)
    return np.asarray(samples - np.average(samples, weights=weights) - slope * ramp)


def _window_turns(speed: ShaftSpeed, orders: Sequence[float], total: float) -> int:
    """Longer where orders lie close together, or where pulses show a slow change of speed."""
    turns = float(_FEWEST_TURNS)
    if speed.from_pulses and total > 100:  # rpm, summed, is too inexact an angle for long windows
        rpm = speed.rpm_at(np.arange(0.5, speed.turns[-1], 12))
        turns = np.clip(
            0.01 * 12 / (np.quantile(np.abs(np.diff(np.log(rpm))), 0.9) + 1e-9), turns, 24
        )
    closest = np.diff(np.unique([0, *orders])).min()
    return 2 * math.ceil(min(max(turns, _WINDOW_LINES / closest - 1e-6), _MOST_TURNS) / 2)


def unresolved(orders: Sequence[float], turns: int) -> list[tuple[float, float]]:
    """The pairs of orders that a window of so many turns cannot tell apart."""
    pairs = pairwise(orders)
    return [(low, high) for low, high in pairs if (high - low) * turns < _WINDOW_LINES - 1e-6]


@dataclass(frozen=True)
class Waterfall:
    """Spectra at rising speeds, as peak amplitudes."""

    rpm: tuple[float, ...]
    frequencies_hz: tuple[float, ...]
    amplitudes: tuple[tuple[float, ...], ...]
    """One row for each speed."""


def waterfall_of(
    channel: Channel, start_s: float, speed: ShaftSpeed, rpm: Floats, highest_hz: float
) -> Waterfall:
    """The spectrum around the moment that is nearest to each of some even steps of `rpm`."""
    seconds = min(_WATERFALL_LINES / highest_hz, channel.duration_s / 10)
    length = max(16, round(seconds * channel.rate_hz))
    starts = np.linspace(0, len(channel.samples) - length, 2_000).astype(int)
    turns = speed.turns_at(start_s + np.array([starts, starts + length]) / channel.rate_hz)
    passed = 60 * (turns[1] - turns[0]) * channel.rate_hz / length
    wanted = np.linspace(rpm[0], rpm[-1], _WATERFALL_ROWS)
    speeds, rows = np.unique(passed[np.abs(passed - wanted[:, None]).argmin(1)], return_index=True)
    chosen = starts[np.abs(passed - wanted[rows, None]).argmin(1)]
    spectra = [
        amplitude_spectrum(channel.samples[at : at + length], channel.rate_hz, length)
        for at in chosen
    ]
    hz = spectra[0].frequencies_hz
    lines = slice(2, np.searchsorted(hz, highest_hz))  # offset and drift fill the first two
    amplitudes = tuple(tuple(float(f"{a:.3g}") for a in each.amplitudes[lines]) for each in spectra)
    return Waterfall(tuple(speeds.tolist()), tuple(hz[lines].tolist()), amplitudes)
