"""The limits that apply to a line, and the checks of a solved line against them."""

import tomllib
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files.text import listed
from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.limits import QUANTITIES, Check, Limit
from shaftwright.mechanics.line.data import LineData
from shaftwright.mechanics.line.response import Response
from shaftwright.resources import ASSETS


def usual_limits(line: LineData) -> tuple[Limit, ...]:
    """What applies unless the line says otherwise. The aftmost bearing is the stern bearing."""
    usual = _usual()
    rows, aft = [usual["every_bearing"]], min(at.x_mm for at in line.bearings)
    for bearing in (at for at in line.bearings if not at.engine):
        facts = {
            "aft": bearing.x_mm == aft,
            "lubricant": line.lubricant(bearing),
            "lining": bearing.lining,
            "metal": bearing.lining in (None, "white metal"),
        }
        found: dict[str, Any] = {}
        for entry in usual["bearing"]:
            applies = bearing.length_mm or QUANTITIES[entry["quantity"]].place == "bearing"
            if applies and entry["fits"].items() <= facts.items():
                limit = {key: value for key, value in entry.items() if key != "fits"}
                found.setdefault(entry["quantity"], {**limit, "bearing": bearing.name})
        rows += found.values()
    if line.engine:
        source = usual["crank"]["source"]
        for quantity, per_m in usual["crank"]["per_m_stroke"].items():
            most = max(round(per_m * line.engine.stroke_mm / 1000, 3), 0.001)
            rows.append({"quantity": quantity, "low": -most, "high": most, "source": source})
    return tuple(map(Limit.model_validate, rows))


@cache
def _usual() -> dict[str, Any]:
    return tomllib.loads((ASSETS / "limits" / "usual.toml").read_text(encoding="utf-8"))


def limits_of(line: LineData) -> tuple[Limit, ...]:
    """The usual limits, less the bounds that the line restates, and then the line's own."""
    usual = list(usual_limits(line))
    for own in line.limits:
        left = (_not_restated(at, own) if own.covers(at) else at for at in usual)
        usual = list(filter(None, left))
    return (*usual, *line.limits)


def not_checked(line: LineData) -> tuple[str, ...]:
    """What no limit of this line covers, in words."""
    covered = {(at.quantity, name) for at in limits_of(line) for _, name in line.places_of(at)}

    def left(what: str, quantity: str, names: Iterable[str]) -> str:
        without = [name for name in names if (quantity, name) not in covered]
        return f"{what} {listed(without, 3)}" if without else ""

    stern = min(line.bearings, key=lambda bearing: bearing.x_mm)
    found = [
        "" if line.conditions else "hot, loaded and running conditions (the line has none)",
        left("the pressure in", "pressure_MPa", line.bearing_names),
        left("the slope in", "relative_slope_mrad", line.bearing_names),
        left("the length of", "length_diameters", [stern.name]),
        "" if ("stress_MPa", "Shaft") in covered else "bending stress",
        "bedplate sag" if line.engine and ("bedplate_sag_mm", "Bedplate") not in covered else "",
        "the engine or gearbox maker's limits on flange and bearing loads",
        "the lubricating film, whirling, and torsional and axial vibration",
    ]
    return tuple(filter(None, found))


def check_limits(response: Response, limits: Iterable[Limit] | None = None) -> list[Check]:
    """Check each place that a limit covers.

    Where two limits set the same bound of a quantity at one place, the later one holds, except
    that a limit for one bearing outranks one for all. A bound that is not restated stays.
    """
    line = response.model.line
    if limits is None:
        limits = (limit for limit in limits_of(line) if limit.condition is None)
    holding: dict[tuple[str, int, str], list[Limit]] = {}
    for limit in sorted(limits, key=lambda limit: limit.bearing is not None):
        subjects = line.places_of(limit)
        if not subjects:
            raise InputError(f"{line.name}: the limit on {limit.quantity} needs {limit.needs}.")
        for index, subject in subjects:
            key = (limit.quantity, index, subject)
            left = (_not_restated(earlier, limit) for earlier in holding.get(key, []))
            holding[key] = [*filter(None, left), limit]
    values = {name: _values(response, name) for name in {key[0] for key in holding}}
    order = list(QUANTITIES)
    return [
        Check(limit, subject, index, values[quantity][..., index, :])
        for quantity, index, subject in sorted(holding, key=lambda at: (order.index(at[0]), at[1]))
        for limit in holding[quantity, index, subject]
    ]


def _not_restated(earlier: Limit, later: Limit) -> Limit | None:
    low = earlier.low if later.low is None else None
    high = earlier.high if later.high is None else None
    if low is None and high is None:
        return None
    return earlier.model_copy(update={"low": low, "high": high})


def _values(response: Response, quantity: str) -> Array:
    """As [..., place, end], with an axis of one where the quantity has no places or no ends."""
    values = np.asarray(getattr(response, QUANTITIES[quantity].attribute))
    return values.reshape(values.shape + (1,) * (response.loads_kN.ndim + 1 - values.ndim))
