"""A shaft's angle and speed against time, from a channel of rpm or of tacho pulses."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shaftwright.errors import InputError
from shaftwright.files.channels import Channel
from shaftwright.files.samples import blocks_of
from shaftwright.files.text import counted, quoted
from shaftwright.files.units import convert, kind_of

Floats = NDArray[np.float64]

_KNOTS_HZ = 100
_KNOTS_A_TURN = 16
_FEWEST_PULSES = 8
_SMOOTHED_PULSES = 31
_SLOWEST_RPM = 5  # a channel without a unit that stays below this is volts, or a WAV's fractions
_LEAST_COVER = 0.75  # of the recording. A magnetic pick-up fades at low speed
_MOST_IRREGULAR = 0.1  # the share of the pulses that may be missed or doubled


@dataclass(frozen=True, eq=False)
class ShaftSpeed:
    """The turns made by each time, to be joined by straight lines. Astern counts like ahead."""

    times_s: Floats
    turns: Floats
    source: str
    """Such as "'Tacho', 1 pulse a turn"."""
    from_pulses: bool = False
    warnings: tuple[str, ...] = ()

    def turns_at(self, times_s: ArrayLike) -> Floats:
        return np.interp(np.asarray(times_s), self.times_s, self.turns)

    def times_at(self, turns: ArrayLike) -> Floats:
        return np.interp(np.asarray(turns), self.turns, self.times_s)

    def rpm_at(self, turns: Floats) -> Floats:
        """The mean speed over the one turn around each of these."""
        before, after = np.clip([turns - 0.5, turns + 0.5], 0, self.turns[-1])
        return np.asarray(60 * (after - before) / (self.times_at(after) - self.times_at(before)))

    @property
    def mean_rpm(self) -> float:
        return float(60 * self.turns[-1] / (self.times_s[-1] - self.times_s[0]))

    @property
    def range_rpm(self) -> tuple[float, float]:
        """The speed of the slowest turn and of the fastest."""
        speeds = self.rpm_at(np.arange(0.5, self.turns[-1]))
        return float(speeds.min()), float(speeds.max())


def shaft_speed(channel: Channel, pulses_per_turn: float = 1) -> ShaftSpeed:
    """A channel in rpm, Hz or rad/s is a speed, and one in another unit is pulses.

    One without a unit is rpm, unless its values swing as pulses do.
    """
    if not 0 < pulses_per_turn < 1e6:
        raise InputError(f"A turn cannot have {pulses_per_turn:g} pulses.", option="--pulses")
    if kind_of(channel.unit) == "frequency":
        return _from_speeds(channel, channel.unit)
    low, high = _levels(channel)
    pulses = _pulse_times(channel, low, high)
    largest = max(float(channel.samples.max()), -float(channel.samples.min()))
    swings = len(pulses) >= _FEWEST_PULSES and high - low > max(high, -low) / 2
    is_named = "rpm" in channel.name.lower() and not _is_two_level(channel, low, high)
    if not channel.unit and largest > _SLOWEST_RPM and (is_named or not swings):
        return _from_speeds(channel, "rpm")
    return _from_pulses(channel, pulses, pulses_per_turn)


def _from_speeds(channel: Channel, unit: str) -> ShaftSpeed:
    step = max(1, int(channel.rate_hz / _KNOTS_HZ))
    count = len(channel.samples) // step
    means = channel.samples[: count * step].reshape(count, step).mean(axis=1, dtype=float)
    middles = (np.arange(count) * step + (step - 1) / 2) / channel.rate_hz
    times = np.linspace(0, channel.duration_s, min(2 + int(channel.duration_s * _KNOTS_HZ), 10**7))
    hz = np.abs(convert(np.interp(times, middles, means), unit, "Hz")) if count else 0 * times
    turns = np.r_[0, np.cumsum(hz[1:] + hz[:-1]) * times[1] / 2]
    if turns[-1] < 1:
        raise InputError(f"{quoted(channel.name)} shows less than one turn. Check the channel.")
    return ShaftSpeed(times, turns, f"{quoted(channel.name)}, in {unit}")


def _levels(channel: Channel) -> tuple[float, float]:
    """A pulse's foot and top: the usual extremes of 16 stretches, which a spike does not move."""
    stretches = np.array_split(channel.samples, min(16, len(channel.samples)))
    lows, highs = np.array([(each.min(), each.max()) for each in stretches], float).T
    active = highs - lows >= np.sort(highs - lows)[-3:][0] / 2  # the shaft may stand for a while
    return float(np.median(lows[active])), float(np.median(highs[active]))


def _is_two_level(channel: Channel, low: float, high: float) -> bool:
    some = channel.samples[:: len(channel.samples) // 100_000 + 1]
    return bool(np.mean(np.abs(some - (low + high) / 2) < (high - low) / 4) < 0.02)


def _pulse_times(channel: Channel, low: float, high: float) -> Floats:
    """When the signal rises through 60 % of its swing, after it has been under 40 %."""
    lower, upper = low + 0.4 * (high - low), low + 0.6 * (high - low)
    found, start, was_high = [], 0, True
    for block in blocks_of(channel.samples):
        decided = np.flatnonzero((block > upper) | (block < lower))
        is_high = np.r_[was_high, block[decided] > upper]
        found.append(start + decided[is_high[1:] & ~is_high[:-1]])
        start, was_high = start + len(block), is_high[-1]
    rises = np.concatenate(found)
    before, after = (channel.samples[at].astype(float) for at in (rises - 1, rises))
    return np.asarray((rises - (after - upper) / (after - before)) / channel.rate_hz)


def _from_pulses(channel: Channel, times: Floats, per_turn: float) -> ShaftSpeed:
    name = channel.name
    unusable = InputError(
        f"{quoted(name)} holds neither a speed nor regular tacho pulses. Choose another channel "
        "or, if it is a speed, give it the unit rpm and its scale."
    )
    if len(times) < max(_FEWEST_PULSES, 2 * per_turn + 1):
        raise unusable
    kept = _without_extra_pulses(times)
    intervals, usual = np.diff(kept), _usual(np.diff(kept))
    # A long interval hides missed pulses, unless the shaft slows down to it, as before a stop.
    near = np.pad(intervals, 2, "edge")
    is_steady = np.abs(near[:-4] / near[1:-3] - 1) < 0.15
    counts = np.where(is_steady | (intervals < 3.5 * usual), np.round(intervals / usual), 1).clip(1)
    mended = len(times) - len(kept) + int(counts.sum()) - len(counts)
    irregular = int(np.sum(np.abs(intervals / counts / usual - 1) > 0.25))
    if max(len(times) - len(kept), irregular) > _MOST_IRREGULAR * len(times):
        raise unusable
    numbers = np.r_[0, np.cumsum(counts)]
    # The same tooth of each turn, so that uneven teeth do not count as a change of speed.
    same_tooth = numbers % math.ceil(per_turn) == 0
    if np.count_nonzero(same_tooth) < 3:
        raise unusable
    kept, turns = _without_jitter(kept[same_tooth], channel.rate_hz), numbers[same_tooth] / per_turn
    places = np.arange((len(kept) - 1) * _KNOTS_A_TURN + 1) / _KNOTS_A_TURN
    knots = np.interp(places, np.arange(len(kept)), kept)
    warnings = []
    if mended:
        warnings.append(
            f"{quoted(name)} has {counted(mended, 'missed or extra pulse')}, now allowed for."
        )
    if times[-1] - times[0] < _LEAST_COVER * channel.duration_s:
        warnings.append(f"{quoted(name)} has pulses only from {times[0]:.3g} to {times[-1]:.3g} s.")
    source = f"{quoted(name)}, {per_turn:g} pulse{'s' * (per_turn != 1)} a turn"
    angles = _smooth_turns(kept, turns, knots)
    return ShaftSpeed(knots, angles, source, True, tuple(warnings))


def _without_jitter(times: Floats, rate_hz: float) -> Floats:
    """A sharp edge is known only to half a sample. Within that, take the smoothest times."""
    from scipy.signal import savgol_filter

    if len(times) < _SMOOTHED_PULSES:
        return times
    moves = savgol_filter(times - times[0], _SMOOTHED_PULSES, 5) + times[0] - times
    # A larger move would hide a true change of speed.
    return np.where(np.abs(moves) < 0.75 / rate_hz, times + moves, times)


def _smooth_turns(times: Floats, turns: Floats, knots: Floats) -> Floats:
    """A cubic that is exact in an even run-up. Fritsch and Carlson's bound keeps it rising."""
    from scipy.interpolate import CubicHermiteSpline

    means = np.pad(np.diff(turns) / np.diff(times), 1, "edge")
    slopes = np.gradient(turns, times, edge_order=2).clip(0, 3 * np.minimum(means[1:], means[:-1]))
    return np.asarray(CubicHermiteSpline(times, turns, slopes)(knots))


def _usual(intervals: Floats) -> Floats:
    """The running median, which follows a run-up exactly and passes over single faults."""
    from scipy.ndimage import median_filter

    return np.asarray(median_filter(intervals, 7, mode="nearest"))


def _without_extra_pulses(times: Floats) -> Floats:
    """An extra pulse splits one usual interval in two."""
    misfit = np.abs((times[2:] - times[:-2]) / _usual(np.diff(times))[1:] - 1)
    beside = np.pad(misfit, 1, constant_values=np.inf)
    is_extra = (misfit < 0.25) & (misfit <= beside[:-2]) & (misfit < beside[2:])
    return np.delete(times, np.flatnonzero(is_extra) + 1)
