"""The limits that apply to a line, and the checks of a solved line against them."""

from collections.abc import Iterable

from shaftwright.errors import InputError
from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.limits import QUANTITIES, Check, Limit
from shaftwright.mechanics.line.data import LineData
from shaftwright.mechanics.line.response import Response


def usual_limits(line: LineData) -> tuple[Limit, ...]:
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


def limits_of(line: LineData) -> tuple[Limit, ...]:
    """The usual limits, less the bounds that the line restates, and then the line's own."""
    usual = list(usual_limits(line))
    for own in line.limits:
        left = (_not_restated(at, own) if own.covers(at) else at for at in usual)
        usual = list(filter(None, left))
    return (*usual, *line.limits)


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


def _values(response: Response, quantity: str) -> Array:
    return getattr(response, QUANTITIES[quantity].attribute).reshape(
        *response.loads_kN.shape[:-1], -1
    )
