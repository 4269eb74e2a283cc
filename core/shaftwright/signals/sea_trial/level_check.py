"""One measuring point at a steady speed: its level against a limit, and the orders that make it."""

from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files.channels import Channel, quality_warning, refuse_constant
from shaftwright.results import ResultTable, State, Verdict
from shaftwright.signals.levels import (
    BandLevels,
    FrequencyBand,
    decimated_for,
    levels_of_decimated,
    to_velocity_mm_s,
)
from shaftwright.signals.sea_trial.excitation import Excitation
from shaftwright.signals.sea_trial.limits import VelocityLimit
from shaftwright.signals.spectra import Spectrum, amplitude_spectrum
from shaftwright.signals.speed import ShaftSpeed
from shaftwright.signals.statistics import table_of_rows

LEVEL_HEADERS = ("Velocity [mm/s]", "Displacement [mm]", "Acceleration [m/s²]")

_SPEED_DOUBT = 0.03  # of a typed speed
_STEADY = 0.1  # the most that the speed may vary, as a share of its mean
_FEWEST_TURNS = 8  # to tell one order from the next
_DRAWN_LINES = 900
# Rules of thumb, not fitted to any data. A share is of the band's mean square velocity.
_WORTH_A_HINT = 0.5  # of the limit. Order 1 leads in many a quiet machine
_UNBALANCE_SHARE = 0.5
_MISALIGNMENT_RATIO, _MISALIGNMENT_SHARE = 0.5, 0.1


@dataclass(frozen=True)
class OrderLevel:
    order: float
    name: str
    frequency_hz: float
    velocity_mm_s: float
    """RMS."""
    share: float
    """Of the band's mean square velocity."""


@dataclass(frozen=True)
class LevelCheck:
    channel: str
    levels: BandLevels
    limit: VelocityLimit | None
    rpm: float | None
    orders: tuple[OrderLevel, ...]
    spectrum_hz: tuple[float, ...]
    spectrum_mm_s: tuple[float, ...]
    """Peak velocity, thinned for drawing."""
    doubts: tuple[str, ...] = ()
    """Sentences on why the level may read too low, or not be that of a steady speed."""
    not_checked: tuple[str, ...] = ()

    @property
    def is_over(self) -> bool:
        return self.limit is not None and self.levels.velocity_mm_s > self.limit.velocity_mm_s

    @property
    def share_of_limit(self) -> float | None:
        return self.levels.velocity_mm_s / self.limit.velocity_mm_s if self.limit else None

    @property
    def state(self) -> State:
        if self.is_over or self.doubts:
            return "bad" if self.is_over else "caution"
        return "good" if self.limit else "neutral"

    @property
    def figures(self) -> tuple[float, float, float]:
        """As in `LEVEL_HEADERS`."""
        return self.levels.velocity_mm_s, self.levels.displacement_mm, self.levels.acceleration_m_s2

    @property
    def points_to(self) -> list[str]:
        """What the orders suggest. A blade or firing order at twice the speed suggests nothing."""
        if self.share_of_limit is not None and self.share_of_limit < _WORTH_A_HINT:
            return []
        shares = {each.name: each.share for each in self.orders}
        once, twice = shares.get("Shaft", np.inf), shares.get("2 × shaft", 0)
        is_misaligned = twice >= max(_MISALIGNMENT_RATIO**2 * once, _MISALIGNMENT_SHARE)
        return (
            ["misalignment"]
            if is_misaligned
            else ["unbalance"] * (_UNBALANCE_SHARE <= once < np.inf)
        )

    @property
    def cause_text(self) -> str:
        if not self.orders:
            return ""
        top = max(self.orders, key=lambda each: each.share)
        said = (
            f"The largest marked order is {top.order:g} ({top.name.lower()}), with "
            f"{top.velocity_mm_s:.3g} mm/s at {top.frequency_hz:.3g} Hz."
        )
        return " ".join([said, *(_SUGGESTIONS[cause] for cause in self.points_to)])

    @property
    def conclusion(self) -> Verdict:
        velocity = self.levels.velocity_mm_s
        headline = f"{velocity:{'.2f' if velocity > 0.1 else '.2g'}} mm/s RMS in {self.levels.band}"
        sentences, skipped = [self.cause_text, *self.doubts], self.not_checked
        if self.limit:
            headline += f", {'over' if self.is_over else 'within'} the limit of "
            headline += f"{self.limit.velocity_mm_s:g} mm/s"
            sentences.append(f"The limit's source: {self.limit.source}.")
        else:
            skipped = ("the level against a limit", *skipped)
        return Verdict(headline, self.state, " ".join(filter(None, sentences)), skipped)

    def tables(self) -> list[ResultTable]:
        caption = f"RMS levels in {self.levels.band}"
        levels = table_of_rows(
            caption, ["Channel", *LEVEL_HEADERS], [(self.channel, *self.figures)]
        )
        return [levels, self.order_table()] if self.orders else [levels]

    def order_table(self) -> ResultTable:
        headers = ["Order", "Source", "Frequency [Hz]", "RMS velocity [mm/s]", "Share of power [%]"]
        rows = [
            (e.order, e.name, e.frequency_hz, e.velocity_mm_s, 100 * e.share) for e in self.orders
        ]
        return table_of_rows(f"Orders at {self.rpm:.4g} rpm", headers, rows, {headers[-1]: 0})

    def to_dict(self) -> dict[str, Any]:
        levels = asdict(self.levels)
        return {
            "channel": self.channel,
            "band_hz": list(levels.pop("band").values()),
            **levels,
            "limit_mm_s": self.limit and self.limit.velocity_mm_s,
            "limit_source": self.limit and self.limit.source,
            "within_limit": self.limit and not self.is_over,
            "rpm": self.rpm,
            "orders": list(map(asdict, self.orders)),
            "points_to": self.points_to,
            "warnings": self.doubts,
        }


_SUGGESTIONS = {
    "unbalance": "Order 1 has over half of the power, which fits unbalance or a bent shaft.",
    "misalignment": "Order 2 is over half of order 1, which fits misalignment or looseness.",
}


def check_level(
    channel: Channel,
    band: FrequencyBand,
    limit: VelocityLimit | None = None,
    speed: float | ShaftSpeed | None = None,
    excitation: Excitation | None = None,
) -> LevelCheck:
    """`speed` is in rpm, or from a speed channel. Without it no orders are marked."""
    slow = decimated_for(channel, band)
    refuse_constant(channel)
    levels, doubts = levels_of_decimated(slow, band), [quality_warning(channel)]
    rpm, spread = (speed.mean_rpm, 0.0) if isinstance(speed, ShaftSpeed) else (speed, _SPEED_DOUBT)
    if rpm is not None and not 0 < rpm < 1e6:
        raise InputError(f"The speed cannot be {rpm:g} rpm. Give a positive one.", option="--rpm")
    if isinstance(speed, ShaftSpeed):
        low, high = speed.range_rpm
        spread = (high - low) / speed.mean_rpm
        if spread > _STEADY:
            doubts.append(
                f"The speed runs from {low:.4g} to {high:.4g} rpm, so this is a mean over those "
                "speeds. A limit holds at each steady speed."
            )
    skipped = []
    if rpm and rpm / 60 < band.low_hz:
        skipped.append(f"order 1, which lies below {band.low_hz:g} Hz")
    has_orders = rpm and spread <= _STEADY and rpm / 60 * channel.duration_s >= _FEWEST_TURNS
    if not has_orders:
        skipped.append(f"orders, which need {_FEWEST_TURNS} turns at a known, steady speed")
    window = round(32 * slow.rate_hz / max(band.low_hz, min(rpm or 0, 600) / 60))
    spectrum = amplitude_spectrum(slow.samples, slow.rate_hz, window)
    hz = np.maximum(spectrum.frequencies_hz, band.low_hz / 2)
    amplitudes = spectrum.amplitudes * to_velocity_mm_s(channel.unit, hz)
    velocities = Spectrum(spectrum.frequencies_hz, amplitudes, spectrum.averages)
    orders = [
        _order_level(velocities, levels, order, name, rpm / 60, spread)
        for order, name in (excitation or Excitation()).orders.items()
        if rpm and has_orders and band.low_hz <= order * rpm / 60 <= band.high_hz
    ]
    drawn = _thinned(velocities, band)
    found = tuple(filter(None, doubts))
    return LevelCheck(
        channel.name, levels, limit, rpm, tuple(orders), *drawn, found, tuple(skipped)
    )


def _order_level(
    spectrum: Spectrum, levels: BandLevels, order: float, name: str, shaft_hz: float, spread: float
) -> OrderLevel:
    """The power of the lines that the order can reach, short of halfway to the next order."""
    reach = min(spread * order * shaft_hz + 2.5 * spectrum.resolution_hz, shaft_hz / 2)
    near = np.abs(spectrum.frequencies_hz - order * shaft_hz) <= reach
    squares = spectrum.amplitudes[near] ** 2
    mean_square = float(squares.sum()) / 2 / 1.5  # a Hann window's noise bandwidth is 1.5 lines
    share = min(1.0, mean_square / (levels.velocity_mm_s**2 or np.inf))
    return OrderLevel(order, name, order * shaft_hz, mean_square**0.5, share)


def _thinned(
    spectrum: Spectrum, band: FrequencyBand
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The highest line of each step along a logarithmic axis."""
    steps = np.geomspace(band.low_hz, band.high_hz, _DRAWN_LINES)
    edges = np.unique(np.searchsorted(spectrum.frequencies_hz, steps))
    kept = [a + int(spectrum.amplitudes[a:b].argmax()) for a, b in pairwise(edges)]
    return tuple(spectrum.frequencies_hz[kept].tolist()), tuple(spectrum.amplitudes[kept].tolist())
