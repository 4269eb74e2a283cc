"""Parts of a model as tables of text to edit, and back again without loss.

The columns come from the parts' own fields, so the tables cannot fall behind the file format.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, Literal, TypeVar, get_args, get_origin

import pandas as pd
from pydantic import BaseModel

from shaftwright.errors import InputError, validated
from shaftwright.files.numbers import parse_number

Kind = TypeVar("Kind", bound=BaseModel)

# By the end of a key. A longer ending comes before one that it contains.
_UNITS = {
    "Pa_s": "Pa s",
    "deg": "°",
    "kN_mm": "kN/mm",
    "N_mm": "N/mm",
    "kg_m3": "kg/m³",
    "kg_m2": "kg m²",
    "per_K": "1/K",
    "percent": "%",
    "cm2": "cm²",
    "m2": "m²",
    "m4": "m⁴",
    "C": "°C",
    **{unit: unit for unit in ("mm", "kg", "kN", "kNm", "MPa", "GPa", "mrad", "kW", "m")},
}
_YES_NO = {"yes": True, "true": True, "no": False, "false": False}


def header(key: str) -> str:
    """`outer_diameter_mm` as `Outer diameter [mm]`."""
    stem, unit = _split(key)
    words = stem.replace("_", " ").replace("youngs", "Young's")
    words = words if len(words.rstrip("12")) == 1 else words[0].upper() + words[1:]
    return f"{words} [{unit}]" if unit else words


def plain_keys(kind: type[BaseModel]) -> list[str]:
    """The fields that fit in a cell: all but those that hold other parts."""
    return [
        key
        for key in kind.model_fields
        if not any(isinstance(at, type) and issubclass(at, BaseModel) for at in _types(kind, key))
    ]


def rows_table(kind: type[BaseModel], parts: Sequence[BaseModel]) -> pd.DataFrame:
    """A row for each part, of text and tick boxes. A value at its default is left blank."""
    columns = {}
    for key in plain_keys(kind):
        field, cells = kind.model_fields[key], [getattr(part, key) for part in parts]
        texts = ["" if cell == field.default else _text(cell) for cell in cells]
        ticks = field.annotation is bool
        columns[header(key)] = (
            pd.Series(cells, dtype=bool) if ticks else pd.Series(texts, dtype="str")
        )
    return pd.DataFrame(columns)


def parts_from(kind: type[Kind], table: pd.DataFrame, title: str) -> dict[int, Kind]:
    """The parts by their rows' positions. Empty rows are passed over."""
    parts, keys = {}, plain_keys(kind)
    for row, cells in enumerate(table.to_dict("records")):
        place = f"{title}, row {row + 1}"
        if values := _values(kind, keys, cells, place):
            parts[row] = validated(kind, values, place)
    return parts


def settings_table(kind: type[BaseModel], part: BaseModel | None) -> pd.DataFrame:
    """One part listed downwards, as settings and their values."""
    keys = plain_keys(kind)
    values = [_text(getattr(part, key, None)) for key in keys]
    return pd.DataFrame({"Setting": list(map(header, keys)), "Value": values})


def settings_from(kind: type[BaseModel], table: pd.DataFrame, title: str) -> dict[str, Any]:
    """The settings that are filled in, by their fields."""
    cells = dict(zip(table["Setting"], table["Value"], strict=True))
    return _values(kind, plain_keys(kind), cells, title)


def _split(key: str) -> tuple[str, str | None]:
    suffix = next((suffix for suffix in _UNITS if key.endswith(f"_{suffix}")), None)
    return (key.removesuffix(f"_{suffix}"), _UNITS[suffix]) if suffix else (key, None)


@cache
def _types(kind: type[BaseModel], key: str) -> list[Any]:
    """Everything that a field's annotation mentions, such as `tuple`, `float` and `Literal`."""
    found, annotations = [], [kind.model_fields[key].annotation]
    while annotations:
        annotation = annotations.pop()
        found.append(get_origin(annotation) or annotation)
        annotations += get_args(annotation)
    return found


def _text(value: object) -> str:
    if isinstance(value, tuple):
        return "; ".join(map(_text, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    return "" if value is None else str(value)


def _values(
    kind: type[BaseModel], keys: list[str], cells: Mapping[Any, Any], place: str
) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key in keys:
        cell = cells.get(header(key))
        if cell is True:
            values[key] = True
        elif isinstance(cell, str) and (cell.strip() or (cell and key in ("note", "source"))):
            try:
                values[key] = _value(cell, _types(kind, key), _split(key)[1])
            except InputError as error:
                raise InputError(f"{place}, {header(key)}: {error}") from None
    return values


def _value(text: str, types: list[Any], unit: str | None) -> object:
    if tuple in types:
        # A name may hold a comma, and so may a number, but not one with a space after it.
        entries = [at.strip() for at in re.split(";" if str in types else r";|,\s", text)]
        return [at if str in types else parse_number(at, unit) for at in entries if at]
    word = text.strip().casefold()
    if Literal in types:
        return next((at for at in types if isinstance(at, str) and at.casefold() == word), text)
    if bool in types:
        return _YES_NO.get(word, text)
    if str not in types:
        return parse_number(text, unit)
    if float in types:
        with suppress(InputError):
            return parse_number(text, unit)
    return text
