"""Reading a jack-up sheet into its lifting and lowering branches."""

from dataclasses import dataclass

import numpy as np

from shaftwright.alignment.measurements.sheets import Floats, check_size, find_column, words_of
from shaftwright.errors import InputError
from shaftwright.files.tables import Column, Table
from shaftwright.files.text import listed, quoted

MAX_ROWS = 50_000
IMPOSSIBLE_LIFT_MM = 20.0

_LIFTING = {"lifting", "up", "raising", "rising", "increasing", "loading"}
_LOWERING = {"lowering", "down", "falling", "decreasing", "unloading"}
_LIFT_WORDS = {"lift", "dial", "displacement", "deflection", *_LIFTING, *_LOWERING}
_LOAD_WORDS = {"pressure", "load", "force", *_LIFTING, *_LOWERING}


@dataclass(frozen=True, eq=False)
class JackCurve:
    lift_mm: Floats
    load_kN: Floats


def read_branches(table: Table, piston_area_mm2: float | None) -> tuple[JackCurve, JackCurve]:
    """The lifting and the lowering branch, with the lift counted from the unloaded jack."""
    check_size(table, MAX_ROWS)
    lifts = _columns(table, ("length",), _LIFT_WORDS, "Lift [mm]")
    # A sheet may show the load worked out beside the pressure. Without a piston, it is the load.
    has_load = any(column.kind in ("force", "mass") for column in table.columns)
    has_pressure = any(column.kind == "pressure" for column in table.columns)
    by_pressure = has_pressure and (piston_area_mm2 is not None or not has_load)
    kinds = ("pressure",) if by_pressure else ("force", "mass")
    loads = _columns(table, kinds, _LOAD_WORDS, "Pressure [bar]' or 'Load [kN]")
    unit, scale = "kN", 1.0
    if by_pressure:
        if piston_area_mm2 is None:
            raise InputError(
                f"{table.name}: the sheet has pressures. Give the jack's piston diameter or area."
            )
        unit, scale = "MPa", piston_area_mm2 / 1000
    paired = len(lifts) == 2 or len(loads) == 2
    lift = [table.numbers(column, "mm", blanks=paired) for column in lifts]
    load = [table.numbers(column, unit, blanks=paired) * scale for column in loads]
    if paired:
        pairs = [(lift[side], load[side]) for side in (0, -1)]
        points = [np.array(pair)[:, ~np.isnan(pair).any(axis=0)] for pair in pairs]
    else:
        lifting = _is_lifting(table, lift[0], load[0])
        points = [np.array([lift[0][rows], load[0][rows]]) for rows in (lifting, ~lifting)]
    for name, branch in zip(("lifting", "lowering"), points, strict=True):
        if not branch.size:
            raise InputError(
                f"{table.name}: there are no {name} readings. Friction cancels only in the mean "
                "of both, so enter the readings up to the top, then those on the way down."
            )
    return _zeroed(table, *points)


def _columns(table: Table, kinds: tuple[str, ...], words: set[str], example: str) -> list[Column]:
    """One column for both branches, or the lifting one and the lowering one."""
    found = [column for column in table.columns if column.kind in kinds]
    if len(found) > 1:
        found = [column for column in found if words & set(words_of(column.name))] or found
    directions = [_direction(column.name) for column in found]
    if len(found) == 1:
        return found
    if len(found) == 2 and set(directions) == {True, False}:
        return found if directions[0] else found[::-1]
    headers = listed([column.header for column in found or table.columns])
    if found:
        raise InputError(
            f"{table.name}: {headers} could each be the one to use. Keep one, or name a pair "
            "'lifting' and 'lowering'."
        )
    raise InputError(
        f"{table.name}: no column has a unit of {kinds[0]}. Head one as in '{example}'. "
        f"The table has {headers}."
    )


def _direction(text: str) -> bool | None:
    """True for lifting, False for lowering."""
    words = set(words_of(text))
    return False if words & _LOWERING else True if words & _LIFTING else None


def _is_lifting(table: Table, lift: Floats, load: Floats) -> np.ndarray:
    column = find_column(table, "Direction", "Branch")
    if column is None:
        # The turning point is found from both lift and load: a load may level off, or a dial creep.
        risen = abs(lift - lift[0])
        top = int((risen * load.max() + load * risen.max()).argmax())
        # A second lift would be taken for lowering, and would hide the friction.
        after = load[top:]
        climb = after - np.minimum.accumulate(after)
        fall = np.maximum.accumulate(load[: top + 1]) - load[: top + 1]
        if max(climb.max(), fall.max()) > 0.25 * load[top]:
            row = top + int(climb.argmax()) if climb.max() > fall.max() else int(fall.argmax())
            raise InputError(
                f"{table.place(row)}: the load turns more than once. Correct the reading, or "
                "keep one lifting and one lowering on a sheet, in the order they were read."
            )
        return np.arange(len(lift)) <= top
    directions: list[bool] = []
    for index, text in enumerate(table.texts(column, blanks=True)):
        direction = directions[-1] if directions and not text else _direction(text)
        if direction is None:
            raise InputError(
                f"{table.place(index, column)}: {quoted(text)} is no direction. Write 'lifting' "
                "or 'lowering'."
            )
        directions.append(direction)
    return np.array(directions)


def _zeroed(table: Table, lifting: Floats, lowering: Floats) -> tuple[JackCurve, JackCurve]:
    lift, load = lifting
    first, top = int(load.argmin()), int(load.argmax())
    if load[top] <= 0 or load[first] < -0.02 * load[top]:
        raise InputError(f"{table.name}: the jack's load must be positive. Correct the readings.")
    zero = lift[first] if load[first] <= 0.02 * load[top] else 0.0
    # A jack only lifts, so a dial that counts down is mounted the other way round.
    sign = 1 if lift[top] >= zero else -1
    if abs(lift - zero).max() > IMPOSSIBLE_LIFT_MM:
        raise InputError(
            f"{table.name}: a lift of {abs(lift - zero).max():g} mm is not possible. If the dial "
            "was read in hundredths, head the column 'Lift [1/100 mm]'."
        )
    up, down = (JackCurve(sign * (each[0] - zero), each[1]) for each in (lifting, lowering))
    return up, down
