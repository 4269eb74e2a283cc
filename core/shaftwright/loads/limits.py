"""The limits of a rig's loads and the ranges of its springs, as a table gives them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shaftwright.errors import InputError
from shaftwright.files.tables import Table
from shaftwright.files.text import listed, name_key, quoted
from shaftwright.files.units import convert
from shaftwright.loads.campaign import Rig
from shaftwright.mechanics.beam import Array

_VACUUM_MPA = -0.102
# A pressure so many times the highest known one is a slip of the unit, or a code such as 9999.
_OVER_HIGHEST = 3


@dataclass(frozen=True, eq=False)
class Limits:
    """The limits of a rig's loads, or the ranges of its springs.

    Parameters
    ----------
    names, units
        Of the loads, as in the model's `rig.loads` and `rig.load_units`.
    low, high
        An array with a value for each name, in its unit. Infinite means no limit on that side.

    Examples
    --------
    >>> limits = sw.LoadLimits(("Aft",), ("kg",), np.array([900.0]), np.array([np.inf]))
    >>> limits.states(np.array([850.0]))
    ['Too low']
    """

    names: tuple[str, ...]
    units: tuple[str, ...]
    low: Array
    high: Array

    @classmethod
    def of_loads(cls, table: Table, rig: Rig) -> Limits:
        """From the columns `load`, `low` and `high`. An empty cell or a missing row: no limit."""
        return cls._read(table, "load", rig.loads, rig.load_units)

    @classmethod
    def of_springs(cls, table: Table, rig: Rig) -> Limits:
        """From the columns `spring`, `low` and `high`, in MPa."""
        ranges = cls._read(table, "spring", rig.springs, ("MPa",) * len(rig.springs))
        check_pressures(rig.springs, np.nan_to_num(ranges.sides).min(axis=1))
        return ranges

    @classmethod
    def none(cls, names: tuple[str, ...], units: tuple[str, ...]) -> Limits:
        return cls(names, units, np.full(len(names), -np.inf), np.full(len(names), np.inf))

    @classmethod
    def _read(
        cls, table: Table, kind: str, names: tuple[str, ...], units: tuple[str, ...]
    ) -> Limits:
        limits = cls.none(names, units)
        keys, seen = [name_key(name) for name in names], set()
        sides = [side for side in ("low", "high") if table.has(side)] or ["low"]
        for row, name in enumerate(table.texts(kind)):
            place = table.place(row)
            if name_key(name) not in keys:
                raise InputError(
                    f"{place}: the model has no {kind} {quoted(name)}. "
                    f"Choose from {listed(list(names))}."
                )
            at = keys.index(name_key(name))
            if at in seen:
                raise InputError(f"{place}: {quoted(name)} is listed twice. Delete one row.")
            seen.add(at)
            for side in sides:
                value = table.numbers(side, units[at], blanks=True)[row]
                if not np.isnan(value):
                    getattr(limits, side)[at] = value
            if limits.low[at] > limits.high[at]:
                raise InputError(f"{place}: low is above high for {quoted(name)}. Swap them.")
        _refuse_unread_columns(table, sides)
        return limits

    @property
    def are_set(self) -> bool:
        return bool(np.isfinite([self.low, self.high]).any())

    @property
    def decimals(self) -> int:
        """Enough to show a tenth of a kilogram in each load's unit."""
        return max(1 + round(np.log10(convert(1.0, unit, "kg"))) for unit in self.units)

    def hold(self, low: Array, high: Array | None = None) -> NDArray[np.bool_]:
        """Whether each value, or each band from `low` to `high`, lies within its limits."""
        return (low >= self.low) & ((low if high is None else high) <= self.high)

    def states(self, loads: Array, *band: Array) -> list[str]:
        """In words, where each load lies. `band` is its low and its high edge."""
        cases = {
            "Too low": loads < self.low,
            "Too high": loads > self.high,
            "Near a limit": ~self.hold(*band or [loads]),
            "No limits": np.isnan(self.sides).all(axis=1),
        }
        return np.select(list(cases.values()), list(cases), "Inside").tolist()

    @property
    def sides(self) -> Array:
        """A row of low and high for each name, with NaN for no limit."""
        sides = np.column_stack([self.low, self.high])
        return np.where(np.isfinite(sides), sides, np.nan)

    def pair(self, at: int) -> tuple[float | None, float | None]:
        """The low and the high limit of one name, with None for no limit."""
        low, high = (None if np.isnan(side) else float(side) for side in self.sides[at])
        return low, high

    def frame(self, kind: str, unit: str | None = None) -> pd.DataFrame:
        """The table that these are read from, in `unit` or else in that of the first row."""
        unit = unit or self.units[0]
        low, high = in_unit(self.sides.T, self.units, unit).round(9)
        return pd.DataFrame({kind: self.names, f"Low [{unit}]": low, f"High [{unit}]": high})


def are_pressures(mpa: Array, highest_mpa: float) -> NDArray[np.bool_]:
    """Whether an air spring can hold each, on a raft whose highest known pressure is given."""
    return (mpa >= _VACUUM_MPA) & (mpa <= _OVER_HIGHEST * highest_mpa)


def check_pressures(springs: Sequence[str], mpa: Array, highest_mpa: float = np.inf) -> None:
    if np.shape(mpa) != (len(springs),):
        raise InputError(f"Give one pressure for each of the {len(springs)} springs.")
    for at in np.flatnonzero(~are_pressures(mpa, highest_mpa)).tolist():
        cause = "below a vacuum" if mpa[at] < 0 else "no pressure that this raft's springs can hold"
        raise InputError(
            f"The pressure of {quoted(springs[at])} is {mpa[at]:.4g} MPa, which is {cause}. "
            "Check the reading and its unit."
        )


def in_unit(values: Array, units: Sequence[str], unit: str) -> Array:
    """Values whose last axis has a unit for each entry, all in one unit."""
    return values * np.array([convert(1.0, own, unit) for own in units])


def _refuse_unread_columns(table: Table, sides: list[str]) -> None:
    """With one side missing, another column of the same kind is that side under a wrong name."""
    read = [table.column(side) for side in sides]
    for column in table.columns if len(read) == 1 else ():
        if column not in read and column.kind == read[0].kind:
            raise InputError(
                f"{table.name}: the column {quoted(column.header)} is neither 'low' nor 'high'. "
                "Rename or delete it."
            )
