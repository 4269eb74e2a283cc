"""The checks of a solved line against its limits."""

from collections.abc import Callable, Iterable

import numpy as np

from shaftwright.errors import InputError
from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.limits import QUANTITIES, Check, Limit
from shaftwright.mechanics.line.applied_limits import limits_of, not_restated
from shaftwright.mechanics.line.response import Response


def check_limits(response: Response, limits: Iterable[Limit] | None = None) -> list[Check]:
    """Check each place that a limit covers. A film is checked only where one was calculated.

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
            left = (not_restated(earlier, limit) for earlier in holding.get(key, []))
            holding[key] = [*filter(None, left), limit]
    values = {name: _values(response, name) for name in {key[0] for key in holding}}
    order = list(QUANTITIES)
    return [
        Check(limit, subject, index, values[quantity][..., index, :])
        for quantity, index, subject in sorted(holding, key=lambda at: (order.index(at[0]), at[1]))
        for limit in holding[quantity, index, subject]
        if quantity != "min_film_mm" or not np.isnan(values[quantity][..., index, :]).any()
    ]


def flange_loads(response: Response) -> tuple[Array, Array]:
    """The moment and the shear that the shafting puts on the engine's flange, sagging and up."""
    curves = response.curves(response.model.line.engine_flange_mm or 0.0, "aft")
    return curves.moment_kNm[..., 0], curves.shear_kN[..., 0]


def _gear_loads(response: Response) -> tuple[Array, Array]:
    line = response.model.line
    aft, forward = (line.bearings.index(bearing) for bearing in line.gear_bearings)
    return response.loads_kN[..., aft], response.loads_kN[..., forward]


def _gear_difference_percent(response: Response) -> Array:
    aft, forward = _gear_loads(response)
    return 100 * (aft - forward) / (abs(aft) + abs(forward)).clip(1e-9)


def _moment_shares(response: Response) -> Array:
    """The largest moment in each bearing, over that in the aftmost."""
    model = response.model
    curves = response.curves(model.points_mm)
    moments = np.hypot(curves.moment_kNm, curves.horizontal_moment_kNm)
    largest = (moments[..., None] * model.membership).max(axis=-2)
    return 100 * largest / largest[..., model.owner[:1]].clip(1e-9)


def _bore_slopes(response: Response) -> Array:
    bearings = response.model.line.bearings
    counts = [len({round(piece[2], 6) for piece in at.bore_pieces}) for at in bearings]
    return np.broadcast_to(np.array(counts, dtype=float), response.loads_kN.shape)


def _envelope_use(response: Response) -> Array:
    return response.model.line.maker.envelope_percent(*flange_loads(response))[..., None, :]


_DERIVED: dict[str, Callable[[Response], Array]] = {
    "bore_slopes": _bore_slopes,
    "moment_share_percent": _moment_shares,
    "gear_load_difference_kN": lambda response: np.subtract(*_gear_loads(response)),
    "gear_load_difference_percent": _gear_difference_percent,
    "flange_load_percent": _envelope_use,
}


def _values(response: Response, quantity: str) -> Array:
    """As [..., place, end], with an axis of one where the quantity has no places or no ends."""
    attribute = QUANTITIES[quantity].attribute
    values = np.asarray(getattr(response, attribute) if attribute else _DERIVED[quantity](response))
    return values.reshape(values.shape + (1,) * (response.loads_kN.ndim + 1 - values.ndim))
