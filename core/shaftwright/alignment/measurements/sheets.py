"""What every measurement sheet shares: its settings, its result, and finding its columns."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict
from pydantic_core import to_jsonable_python

from shaftwright.errors import InputError
from shaftwright.files.tables import Column, Table
from shaftwright.files.text import listed, name_key, quoted
from shaftwright.results import State

Floats = NDArray[np.float64]

ROUNDING = 1e-9
"""A reading that is exactly on its limit passes, in spite of floating-point round-off."""


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


STATES: dict[bool | None, State] = {True: "good", False: "bad", None: "neutral"}
"""By a result's `passed`, which is None where there is nothing to judge by."""
WITHIN: dict[bool | None, str] = {True: "within", False: "EXCEEDED"}


@dataclass(frozen=True, eq=False)
class SheetResult:
    """Each kind adds `passed`, `conclusion`, `tables()` and `notes`."""

    @property
    def verdict(self: Any) -> str:
        return replace(self.conclusion, not_checked=()).text

    def to_dict(self: Any) -> dict[str, Any]:
        shown = {field.name: getattr(self, field.name) for field in fields(self) if field.repr}
        judged = {"verdict": self.verdict, "passed": self.passed, "conclusion": self.conclusion}
        return to_jsonable_python(judged | shown, fallback=np.ndarray.tolist)


def tidied(value: float) -> float:
    """Without the round-off of sums of decimal readings, and without a sign on zero."""
    return round(float(value), 9) + 0.0


def is_within(value: float, low: float, high: float) -> bool:
    return bool(low - ROUNDING <= value <= high + ROUNDING)


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", name_key(text))


def spelt_as(text: str, spellings: Iterable[str]) -> bool:
    """Whether `text` is one of `spellings`, whatever its case, spaces and punctuation."""
    return "".join(words_of(text)) in {"".join(words_of(spelling)) for spelling in spellings}


def find_column(table: Table, *spellings: str) -> Column | None:
    found = [column for column in table.columns if spelt_as(column.name, spellings)]
    if len(found) > 1:
        raise InputError(
            f"{table.name}: the columns {listed([column.header for column in found])} could each "
            f"be {quoted(spellings[0])}. Rename or delete all but one."
        )
    return found[0] if found else None


def require_column(table: Table, *spellings: str) -> Column:
    return find_column(table, *spellings) or table.column(spellings[0])


def check_size(table: Table, most_rows: int) -> None:
    if not len(table):
        raise InputError(f"{table.name}: the sheet has no readings. Enter them.")
    if len(table) > most_rows:
        raise InputError(
            f"{table.name}: {len(table):,} rows are more than the {most_rows:,} that such a sheet "
            "may have. Check that it is the right file."
        )


def match_name(name: str, known: Sequence[str], what: str, place: str) -> str:
    """The name among `known` that the user meant, whatever its case and spacing."""
    if name in known:
        return name
    for candidate in known:
        if name_key(candidate) == name_key(name):
            return candidate
    raise InputError(
        f"{place}: there is no {what} {quoted(name)}. Use one of {listed(list(known), 30)}."
    )


def refuse_repeats(names: Sequence[str], what: str, table: Table) -> None:
    last = {name_key(name): row for row, name in enumerate(names)}
    for name in (name for row, name in enumerate(names) if last[name_key(name)] != row):
        raise InputError(f"{table.name}: {what} {quoted(name)} comes twice. Delete or rename one.")
