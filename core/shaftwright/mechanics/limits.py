"""Limits with their sources, and one limit's check at one place."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.parts import Force, Name, Note, Part

# Where a quantity is taken, and what a limit on it needs.
_PLACES = {
    "bearing": "a bearing",
    "bearing with length": "a bearing with a length_mm",
    "bearing with film": "a bearing with a length_mm and a clearance_mm",
    "gear": "two gear bearings, and no bearing",
    "flange": "an envelope under [maker], and no bearing",
    "shaft": "no bearing",
    "cylinder": "an [engine], and no bearing",
    "bedplate": "an [engine], and no bearing",
}


class Quantity(NamedTuple):
    title: str
    unit: str
    place: str
    attribute: str = ""
    """Of a `Response`. The checks derive a quantity that has none."""


QUANTITIES = {
    "load_kN": Quantity("Load", "kN", "bearing", "loads_kN"),
    "span_share_percent": Quantity("Share of span weight", "%", "bearing", "span_share_percent"),
    "horizontal_load_kN": Quantity("Horizontal load", "kN", "bearing", "horizontal_loads_kN"),
    "pressure_MPa": Quantity("Mean pressure", "MPa", "bearing with length", "pressure_MPa"),
    "peak_pressure_MPa": Quantity(
        "Peak pressure", "MPa", "bearing with length", "peak_pressure_MPa"
    ),
    "relative_slope_mrad": Quantity("Relative slope", "mrad", "bearing", "relative_slopes_mrad"),
    "length_diameters": Quantity("Length", "× diameter", "bearing with length", "length_diameters"),
    "bore_slopes": Quantity("Bore", "slope(s)", "bearing with length"),
    "min_film_mm": Quantity("Least film", "mm", "bearing with film", "min_film_mm"),
    "moment_share_percent": Quantity("Relative moment", "%", "bearing"),
    "gear_load_difference_kN": Quantity("Load difference", "kN", "gear"),
    "gear_load_difference_percent": Quantity("Relative load difference", "%", "gear"),
    "flange_load_percent": Quantity("Load in the envelope", "%", "flange"),
    "stress_MPa": Quantity("Largest bending stress", "MPa", "shaft", "max_stress_MPa"),
    "crank_vertical_mm": Quantity(
        "Vertical crank deflection", "mm", "cylinder", "crank_vertical_mm"
    ),
    "crank_horizontal_mm": Quantity(
        "Horizontal crank deflection", "mm", "cylinder", "crank_horizontal_mm"
    ),
    "bedplate_sag_mm": Quantity("Bedplate sag", "mm", "bedplate", "bedplate_sag_mm"),
}


LOADS = ("load_kN", "span_share_percent")
"""The quantities whose least value keeps a bearing loaded."""


class Limit(Part):
    """A range for a quantity: at one bearing or everywhere, in one condition or in all.

    Parameters
    ----------
    quantity : str
        Such as "load_kN", "pressure_MPa" or "relative_slope_mrad". The guide lists them all.
    bearing, condition : str, optional
    low, high : float
        At least one of them.
    source : str
        Shown beside each check.

    Examples
    --------
    >>> limit = sw.Limit(quantity="load_kN", bearing="Main 8", low=20, high=300)
    >>> [bool(check.passed) for check in sw.example_line().solve().check([limit])]
    [True]
    """

    quantity: Literal[tuple(QUANTITIES)]  # type: ignore[valid-type]
    bearing: Name | None = None
    condition: Name | None = None
    low: Force | None = None
    high: Force | None = None
    source: Note = ""

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.low is None and self.high is None:
            raise ValueError("a limit needs low, high or both. Add one.")
        if self.low is not None and self.high is not None and self.low > self.high:
            raise ValueError(f"low ({self.low:g}) lies above high ({self.high:g}). Swap them.")
        return self

    @property
    def allowed(self) -> str:
        if self.low is not None and self.high is not None:
            return f"{self.low:g} to {self.high:g}"
        return f"at most {self.high:g}" if self.low is None else f"at least {self.low:g}"

    @property
    def needs(self) -> str:
        return _PLACES[QUANTITIES[self.quantity].place]

    def covers(self, other: Self) -> bool:
        """Whether this limit applies wherever the other does."""
        return (
            self.quantity == other.quantity
            and self.bearing in (None, other.bearing)
            and self.condition in (None, other.condition)
        )


@dataclass(frozen=True)
class Check:
    """One limit at one place."""

    limit: Limit
    subject: str
    index: int
    """Of the subject, among the bearings or the cylinders."""
    values: Array
    """The response's cases, and on the last axis one value, or one for each end or edge."""

    @cached_property
    def value(self) -> Array:
        """The one of `values` with the least margin, for each case."""
        if self.values.shape[-1] == 1:
            return self.values[..., 0][()]
        worst = self._margins(self.values).argmin(axis=-1, keepdims=True)
        return np.take_along_axis(self.values, worst, -1)[..., 0][()]

    @property
    def title(self) -> str:
        return QUANTITIES[self.limit.quantity].title

    @property
    def unit(self) -> str:
        return QUANTITIES[self.limit.quantity].unit

    @property
    def low(self) -> float | None:
        return self.limit.low

    @property
    def high(self) -> float | None:
        return self.limit.high

    @property
    def scale(self) -> float:
        """What the margin is a fraction of: half the range, or the one bound (1 if that is 0)."""
        if self.low is not None and self.high is not None:
            return (self.high - self.low) / 2 or 1.0
        return abs(self.low or self.high or 1.0)

    @property
    def margin(self) -> Array:
        """The distance to the nearer bound, over `scale`. It is negative outside the range."""
        margin = self._margins(self.value)
        # A count is met or not, so a bore that has its two slopes is not near a limit.
        is_count = self.limit.quantity == "bore_slopes"
        return np.where(margin < 0, margin, 1.0)[()] if is_count else margin

    def _margins(self, values: Array) -> Array:
        low = -np.inf if self.low is None else self.low
        high = np.inf if self.high is None else self.high
        return np.minimum(values - low, high - values) / self.scale

    @property
    def side_margins(self) -> Array:
        """On the last axis, the margin of each of `values` to each bound."""
        bounds = [(sign, at) for sign, at in ((-1, self.high), (1, self.low)) if at is not None]
        return np.concatenate([sign * (self.values - at) for sign, at in bounds], -1) / self.scale

    @property
    def passed(self) -> NDArray[np.bool_]:
        return self.margin >= 0

    @property
    def allowed(self) -> str:
        return self.limit.allowed
