"""Limits with their sources, and the checks of a solved line against them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from shaftwright.errors import InputError
from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.parts import Force, Name, Note, Part

if TYPE_CHECKING:
    from shaftwright.mechanics.line.definition import ShaftLine
    from shaftwright.mechanics.line.response import Response


@dataclass(frozen=True)
class Quantity:
    """`subjects` names the places along the last axis of `values`, with None where it has none."""

    title: str
    unit: str
    needs: str
    subjects: Callable[[ShaftLine], list[str | None]]
    values: Callable[[Response], Array]


def _bearings(line: ShaftLine) -> list[str | None]:
    return list(line.bearing_names)


def _with_length(line: ShaftLine) -> list[str | None]:
    return [bearing.name if bearing.length_mm else None for bearing in line.bearings]


def _cylinders(line: ShaftLine) -> list[str | None]:
    count = len(line.engine.cylinder_x_mm) if line.engine else 0
    return [f"Cylinder {number}" for number in range(1, count + 1)]


def _span_share(response: Response) -> Array:
    # Weightless spans ask for no load, and any load is then the whole share.
    weights = response.model.span_weights_kN
    share = response.loads_kN / np.where(weights > 0, weights, 1.0)
    return 100 * np.where(weights > 0, share, np.sign(response.loads_kN))


_BEARING, _LONG, _ENGINE = "a bearing", "a bearing with a length_mm", "an [engine], and no bearing"
QUANTITIES = {
    "load_kN": Quantity("Load", "kN", _BEARING, _bearings, lambda at: at.loads_kN),
    "span_share_percent": Quantity("Share of span weight", "%", _BEARING, _bearings, _span_share),
    "horizontal_load_kN": Quantity(
        "Horizontal load", "kN", _BEARING, _bearings, lambda at: at.horizontal_loads_kN
    ),
    "pressure_MPa": Quantity(
        "Mean pressure", "MPa", _LONG, _with_length, lambda at: at.pressure_MPa
    ),
    "peak_pressure_MPa": Quantity(
        "Peak pressure", "MPa", _LONG, _with_length, lambda at: at.peak_pressure_MPa
    ),
    "relative_slope_mrad": Quantity(
        "Relative slope", "mrad", _BEARING, _bearings, lambda at: at.relative_slope_mrad
    ),
    "stress_MPa": Quantity(
        "Largest bending stress",
        "MPa",
        "no bearing",
        lambda _: ["Shaft"],
        lambda at: at.max_stress_MPa[..., None],
    ),
    "crank_vertical_mm": Quantity(
        "Vertical crank deflection", "mm", _ENGINE, _cylinders, lambda at: at.crank_vertical_mm
    ),
    "crank_horizontal_mm": Quantity(
        "Horizontal crank deflection", "mm", _ENGINE, _cylinders, lambda at: at.crank_horizontal_mm
    ),
    "bedplate_sag_mm": Quantity(
        "Bedplate sag",
        "mm",
        _ENGINE,
        lambda line: ["Bedplate"] if line.engine else [],
        lambda at: at.bedplate_sag_mm[..., None],
    ),
}


class Limit(Part):
    """A range for a quantity: at one bearing or everywhere, in one condition or in all."""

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
    def needs(self) -> str:
        return QUANTITIES[self.quantity].needs

    def covers(self, other: Limit) -> bool:
        """Whether this limit applies wherever the other does."""
        return (
            self.quantity == other.quantity
            and self.bearing in (None, other.bearing)
            and self.condition in (None, other.condition)
        )

    def subjects(self, line: ShaftLine) -> list[tuple[int, str]]:
        """The places that this limit covers, each with its index in the quantity's values."""
        return [
            (index, name)
            for index, name in enumerate(QUANTITIES[self.quantity].subjects(line))
            if name is not None and self.bearing in (None, name)
        ]


@dataclass(frozen=True)
class Check:
    """One limit at one place. `value` has the shape of the response's cases."""

    limit: Limit
    subject: str
    value: Array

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
        low = -np.inf if self.low is None else self.low
        high = np.inf if self.high is None else self.high
        return np.minimum(self.value - low, high - self.value) / self.scale

    @property
    def passed(self) -> NDArray[np.bool_]:
        return self.margin >= 0

    @property
    def allowed(self) -> str:
        if self.low is not None and self.high is not None:
            return f"{self.low:g} to {self.high:g}"
        return f"at most {self.high:g}" if self.low is None else f"at least {self.low:g}"


def usual_limits(line: ShaftLine) -> tuple[Limit, ...]:
    """What applies unless the line says otherwise. The aftmost bearing is the stern bearing."""
    stern = min(line.bearings, key=lambda bearing: bearing.x_mm)
    class_rule = "ClassNK, white-metal stern bearing"
    rows: list[dict[str, object]] = [
        {
            "quantity": "span_share_percent",
            "low": 20,
            "source": "Usual practice: every bearing carries 20 % of the adjacent spans' weight",
        }
    ]
    if not stern.engine:
        on_stern = {"bearing": stern.name, "source": class_rule}
        rows.append({"quantity": "relative_slope_mrad", "low": -0.3, "high": 0.3, **on_stern})
        if stern.length_mm:
            rows.append({"quantity": "pressure_MPa", "high": 0.8, **on_stern})
    if line.engine:
        # The tightest ratios to the stroke in the maker's table, which are those of its X35.
        source = (
            "Unconfirmed: the tightest of WinGD's limits in service, in proportion to the stroke. "
            "Ask your maker for the limits at installation"
        )
        for quantity, per_m in (("crank_vertical_mm", 0.12), ("crank_horizontal_mm", 0.058)):
            most = max(round(per_m * line.engine.stroke_mm / 1000, 3), 0.001)
            rows.append({"quantity": quantity, "low": -most, "high": most, "source": source})
    return tuple(map(Limit.model_validate, rows))


def limits_of(line: ShaftLine) -> tuple[Limit, ...]:
    """The usual limits, less the bounds that the line restates, and then the line's own."""
    usual = list(usual_limits(line))
    for own in line.limits:
        left = (_not_restated(at, own) if own.covers(at) else at for at in usual)
        usual = list(filter(None, left))
    return (*usual, *line.limits)


def measure(response: Response, limits: Iterable[Limit] | None = None) -> list[Check]:
    """Check each place that a limit covers.

    Where two limits set the same bound of a quantity at one place, the later one holds, except
    that a limit for one bearing outranks one for all. A bound that is not restated stays.
    """
    line = response.model.line
    if limits is None:
        limits = (limit for limit in limits_of(line) if limit.condition is None)
    holding: dict[tuple[str, int, str], list[Limit]] = {}
    for limit in sorted(limits, key=lambda limit: limit.bearing is not None):
        subjects = limit.subjects(line)
        if not subjects:
            raise InputError(f"{line.name}: the limit on {limit.quantity} needs {limit.needs}.")
        for index, subject in subjects:
            key = (limit.quantity, index, subject)
            left = (_not_restated(earlier, limit) for earlier in holding.get(key, []))
            holding[key] = [*filter(None, left), limit]
    values = {name: QUANTITIES[name].values(response) for name in {key[0] for key in holding}}
    order = list(QUANTITIES)
    return [
        Check(limit, subject, values[quantity][..., index][()])
        for quantity, index, subject in sorted(holding, key=lambda at: (order.index(at[0]), at[1]))
        for limit in holding[quantity, index, subject]
    ]


def _not_restated(earlier: Limit, later: Limit) -> Limit | None:
    low = earlier.low if later.low is None else None
    high = earlier.high if later.high is None else None
    if low is None and high is None:
        return None
    return earlier.model_copy(update={"low": low, "high": high})
