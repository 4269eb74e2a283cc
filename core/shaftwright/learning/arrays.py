"""The codec between dataclasses and the named arrays of a model file.

A field is stored under its path, such as `predictor.scales.centre`. It may hold an array, a number,
another dataclass, a tuple or dictionary of these, a torch network, or None.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from itertools import count, takewhile
from types import NoneType
from typing import Annotated, Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

Arrays = dict[str, np.ndarray]
Part = TypeVar("Part")


@dataclass(frozen=True)
class StoredAs:
    """A field's name in the file, as in `Annotated[float, StoredAs("model.allowance")]`.

    An empty name puts the field's parts beside its neighbours. In the name of a tuple or a
    dictionary, `{}` stands for each index or key.
    """

    name: str | None


NOT_STORED = StoredAs(None)
"""Marks a field that the model's card holds. Pass it to `from_arrays` by name."""


def to_arrays(value: Any, name: str = "") -> Arrays:
    """Everything in `value`, under names that begin with `name`."""
    parts: list[tuple[str, Any]]
    if value is None:
        return {}
    if is_dataclass(value):
        stored = _fields(type(value), name)
        parts = [(path, getattr(value, field)) for field, _, path in stored if path is not None]
    elif hasattr(value, "state_dict"):
        parts = [(_joined(name, key), each.cpu()) for key, each in value.state_dict().items()]
    elif isinstance(value, Mapping | tuple):
        entries = value.items() if isinstance(value, Mapping) else enumerate(value)
        parts = [(_entry(name, key), each) for key, each in entries]
    else:
        return {name: np.asarray(value)}
    return {key: array for path, each in parts for key, array in to_arrays(each, path).items()}


def from_arrays(
    kind: type[Part], arrays: Mapping[str, np.ndarray], name: str = "", /, **given: Any
) -> Part:
    """The dataclass that `to_arrays` stored under `name`. A missing array is a `KeyError`.

    `given` holds, by field name and for any depth, what the types cannot rebuild: fields that are
    not stored, dictionaries, protocols, and untrained networks, which receive their weights here.
    """
    values = {}
    for field, hint, path in _fields(kind, name):
        if field not in given and path is not None:
            values[field] = _read(hint, arrays, path, given)
            continue
        values[field] = given[field]
        if hasattr(given[field], "state_dict"):
            from shaftwright.learning.training import load_weights

            load_weights(given[field], arrays, f"{path}.")
    return kind(**values)


def _read(hint: Any, arrays: Mapping[str, np.ndarray], name: str, given: dict[str, Any]) -> Any:
    if not _is_stored(hint, arrays, name) and NoneType in get_args(hint):
        return None
    kind = _without_none(hint)
    if isinstance(kind, type) and is_dataclass(kind):
        return from_arrays(kind, arrays, name, **given)
    if get_origin(kind) is tuple:
        element, names = get_args(kind)[0], (_entry(name, index) for index in count())
        stored = takewhile(lambda each: _is_stored(element, arrays, each), names)
        return tuple(_read(element, arrays, each, given) for each in stored)
    return arrays[name].item() if kind in (bool, int, float) else arrays[name]


def _is_stored(hint: Any, arrays: Mapping[str, np.ndarray], name: str) -> bool:
    kind = _without_none(hint)
    if isinstance(kind, type) and is_dataclass(kind):
        parts = [(inner, path) for _, inner, path in _fields(kind, name) if path is not None]
        return any(_is_stored(inner, arrays, path) for inner, path in parts)
    if get_origin(kind) is tuple:
        return _is_stored(get_args(kind)[0], arrays, _entry(name, 0))
    return name in arrays


def _fields(kind: Any, name: str) -> Iterator[tuple[str, Any, str | None]]:
    """Each field's name, its type, and its path in the file if it is stored."""
    hints = get_type_hints(kind, include_extras=True)
    for field in fields(kind):
        hint, mark = hints[field.name], StoredAs(field.name)
        if get_origin(hint) is Annotated:
            hint, mark = get_args(hint)
        yield field.name, hint, None if mark.name is None else _joined(name, mark.name)


def _without_none(hint: Any) -> Any:
    return get_args(hint)[0] if NoneType in get_args(hint) else hint


def _joined(*names: str) -> str:
    return ".".join(filter(None, names))


def _entry(name: str, key: object) -> str:
    return name.replace("{}", str(key)) if "{}" in name else _joined(name, str(key))
