"""A run-up or run-down of one channel: its orders against speed, waterfall and resonances."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files.channels import Channel, quality_warning, refuse_constant
from shaftwright.files.numbers import parse_number
from shaftwright.files.text import quoted
from shaftwright.files.units import join_header
from shaftwright.results import ResultTable, State, Verdict
from shaftwright.signals.decimation import decimated
from shaftwright.signals.levels import FrequencyBand, measures_motion, to_velocity_mm_s
from shaftwright.signals.sea_trial.excitation import Excitation
from shaftwright.signals.sea_trial.order_tracking import (
    Floats,
    Waterfall,
    track_orders,
    unresolved,
    waterfall_of,
)
from shaftwright.signals.sea_trial.resonances import Resonance, by_mode, find_resonances
from shaftwright.signals.speed import shaft_speed
from shaftwright.signals.statistics import table_of_rows

_USUAL_ORDERS = range(1, 13)
_MOST_ORDERS = 48
_SWEPT = 1.1  # the least ratio of the highest speed to the lowest in which a peak can show


@dataclass(frozen=True)
class RunUp:
    channel: str
    unit: str
    speed_source: str
    excitation: Excitation
    rpm: tuple[float, ...]
    """Rising, also for a run-down."""
    orders: tuple[float, ...]
    amplitudes: tuple[tuple[float, ...], ...]
    """For each order, its peak amplitude in `unit` at each speed."""
    resonances: tuple[Resonance, ...]
    waterfall: Waterfall
    window_turns: int
    notes: tuple[str, ...] = ()

    @property
    def shown_unit(self) -> str:
        """Motion is shown as velocity, which weighs slow and fast orders alike."""
        return "mm/s" if measures_motion(self.unit) else self.unit

    def shown(self, amplitudes: Any, frequencies_hz: Any) -> Floats:
        """Amplitudes at these frequencies, in `shown_unit`."""
        is_motion, hz = measures_motion(self.unit), np.asarray(frequencies_hz)
        return np.asarray(amplitudes) * (to_velocity_mm_s(self.unit, hz) if is_motion else 1.0)

    @property
    def shown_amplitudes(self) -> Floats:
        """(order, speed)."""
        return self.shown(self.amplitudes, np.outer(self.orders, self.rpm) / 60)

    @property
    def modes(self) -> list[Resonance]:
        """For each resonant frequency, the highest of the peaks at which orders meet it."""
        return [max(mode, key=self.height_of) for mode in by_mode(self.resonances)]

    def highest_level(self, band: FrequencyBand) -> tuple[float, float]:
        """The speed at which the orders in the band are largest, and their RMS in `shown_unit`."""
        hz = np.outer(self.orders, self.rpm) / 60
        inside = (band.low_hz <= hz) & (hz <= band.high_hz)
        levels = np.sqrt(np.sum(self.shown_amplitudes**2 / 2, axis=0, where=inside))
        return self.rpm[levels.argmax()], float(levels.max())

    @property
    def conclusion(self) -> Verdict:
        speeds = f"{self.rpm[0]:.4g} to {self.rpm[-1]:.4g} rpm"
        skipped = ("amplitudes against limits", "other speeds, and orders that were not tracked")
        modes = self.modes
        if self.rpm[-1] < _SWEPT * self.rpm[0]:
            headline, skipped = (
                f"Steady at {np.mean(self.rpm):.4g} rpm",
                ("resonances, which need a run-up", skipped[0]),
            )
        elif not modes:
            headline = f"No resonance from {speeds}"
        else:
            at = ", ".join(f"{mode.frequency_hz:.3g}" for mode in modes)
            headline = f"Resonance{'s' * (len(modes) > 1)} at {at} Hz, in a run from {speeds}"
        curves = self.shown_amplitudes
        order, speed = np.unravel_index(curves.argmax(), curves.shape)
        largest = (
            f"{self.excitation.label_of(self.orders[order])} is largest, with "
            f"{self.written(curves.max())} at {self.rpm[speed]:.4g} rpm."
        )
        peaks = [
            f"{self.excitation.label_of(top.order)} meets {top.frequency_hz:.3g} Hz at "
            f"{top.rpm:.4g} rpm, with {self.written(self.height_of(top))}."
            for top in modes
        ]
        is_told = any(self.height_of(top) >= 0.99 * curves.max() for top in modes)
        said = [*peaks, *[largest] * (not is_told), f"The speed is from {self.speed_source}."]
        state: State = "caution" if modes else "neutral"
        return Verdict(headline, state, " ".join([*said, *self.notes]), skipped)

    def tables(self) -> list[ResultTable]:
        amplitude = join_header("Peak amplitude", self.shown_unit)
        tops = [
            (order, self.excitation.name_of(order), self.rpm[curve.argmax()], curve.max())
            for order, curve in zip(self.orders, self.shown_amplitudes, strict=True)
        ]
        headers = ["Order", "Source", "Speed [rpm]", amplitude]
        largest = table_of_rows("The largest amplitude of each order", headers, tops)
        if not self.resonances:
            return [largest]
        headers = ["Frequency [Hz]", *headers, "Damping, at most [%]"]
        rows = [
            (
                e.frequency_hz,
                e.order,
                self.excitation.name_of(e.order),
                e.rpm,
                self.height_of(e),
                e.damping_percent,
            )
            for e in self.resonances
        ]
        return [table_of_rows("Resonances", headers, rows, {headers[-1]: 1}), largest]

    def curve_table(self) -> ResultTable:
        """In the channel's own unit."""
        headers = ["Speed [rpm]", *(join_header(f"Order {at:g}", self.unit) for at in self.orders)]
        rows = zip(self.rpm, *self.amplitudes, strict=True)
        return table_of_rows("Peak amplitude of each order", headers, rows)

    def to_dict(self) -> dict[str, Any]:
        keys = [f"{order:g}" for order in self.orders]
        velocities = dict(zip(keys, self.shown_amplitudes.tolist(), strict=True))
        return {
            "channel": self.channel,
            "unit": self.unit or None,
            "speed": self.speed_source,
            "rpm": self.rpm,
            "amplitudes": dict(zip(keys, self.amplitudes, strict=True)),
            "velocities_mm_s": velocities if measures_motion(self.unit) else None,
            "resonances": list(map(asdict, self.resonances)),
            "window_turns": self.window_turns,
            "warnings": self.notes,
        }

    def height_of(self, peak: Resonance) -> float:
        return float(self.shown(peak.amplitude, peak.frequency_hz))

    def written(self, amplitude: float) -> str:
        return f"{amplitude:.3g} {self.shown_unit}".strip() + " peak"


def parse_orders(text: str) -> list[float]:
    """From `1,4,6` or `0.5 1 4.5`. Between semicolons, a comma is a decimal mark."""
    parts = re.split(r"[;\s]+" if ";" in text else r"[,\s]+", text.strip(" ,;"))
    try:
        return [parse_number(part.rstrip("xX×")) for part in parts if part]
    except InputError:
        cause = f"{quoted(text)} is no list of orders. Write it as 1, 4, 6."
        raise InputError(cause, option="--orders") from None


def track_run_up(
    channel: Channel,
    speed: Channel,
    orders: Sequence[float] = (),
    pulses_per_turn: float = 1,
    excitation: Excitation | None = None,
) -> RunUp:
    """Follow orders through a run-up or run-down, and find the resonances that they pass.

    Parameters
    ----------
    channel
        The vibration, in any unit.
    speed, pulses_per_turn
        A channel of rpm or of tacho pulses that starts at the same moment, at any rate.
    orders
        Multiples of the shaft's speed. By default 1 to 12, and those of `excitation`.
    excitation
        The blades and cylinders, which give orders their names.

    Returns
    -------
    `rpm`, `orders`, their peak `amplitudes` at those speeds, `resonances` and `conclusion`.

    Examples
    --------
    >>> seconds = np.arange(6_000) / 100
    >>> blades = 0.2 * np.sin(4 * 2 * np.pi * (seconds + seconds**2 / 120))
    >>> np.savetxt("run.txt", np.c_[blades, 60 + seconds], header="Aft[g] Speed[rpm]")
    >>> run_up = sw.track_run_up(*sw.read_recording("run.txt", 100).channels, orders=[4])
    >>> round(max(run_up.amplitudes[0]), 2)
    0.2
    """
    refuse_constant(channel)
    shaft, excitation = shaft_speed(speed, pulses_per_turn), excitation or Excitation()
    top_hz = shaft.range_rpm[1] / 60
    highest = channel.rate_hz / 2.2 / top_hz  # a little short of half the rate
    usual = [order for order in (*_USUAL_ORDERS, *excitation.orders) if order < highest] or [1.0]
    orders = sorted(set(map(float, orders or usual)))
    if not (orders[0] >= 0.1 and len(orders) <= _MOST_ORDERS):
        raise InputError(f"Give at most {_MOST_ORDERS} orders, each of 0.1 or more.", "--orders")
    if not orders[-1] < highest:
        raise InputError(
            f"At {60 * top_hz:.4g} rpm, order {orders[-1]:g} is too fast for {quoted(channel.name)}"
            f", sampled at {channel.rate_hz:,.10g} Hz. Track orders under {highest:.3g}, or check "
            "the pulses in a turn.",
            option="--orders",
        )
    highest_hz = min(1.1 * max(orders[-1] + 0.5, 4) * top_hz, channel.rate_hz / 2)
    slow, start_s = decimated(channel, highest_hz)
    tracked = track_orders(slow, start_s, shaft, orders)
    waterfall = waterfall_of(slow, start_s, shaft, tracked.rpm, highest_hz)
    resonances, tones = find_resonances(tracked, orders, channel.unit, waterfall)
    notes = [*shaft.warnings, *filter(None, [quality_warning(channel)])]
    notes += [
        f"The tone near {mode[0].frequency_hz:.3g} Hz is there at all speeds, so it comes from "
        "another machine and is no resonance."
        for mode in by_mode(tones)
    ]
    notes += [
        f"Orders {low:g} and {high:g} are too close to tell apart."
        for low, high in unresolved(orders, tracked.turns)
    ]
    return RunUp(
        channel.name,
        channel.unit,
        shaft.source,
        excitation,
        tuple(tracked.rpm.tolist()),
        tuple(orders),
        tuple(map(tuple, tracked.amplitudes.tolist())),
        tuple(resonances),
        waterfall,
        tracked.turns,
        tuple(notes),
    )
