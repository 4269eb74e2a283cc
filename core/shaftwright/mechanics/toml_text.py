"""Writing a line's TOML file, keeping the comments of the text that it came from."""

from collections.abc import MutableMapping
from difflib import SequenceMatcher
from typing import Any

from pydantic import BaseModel


def file_form(part: BaseModel) -> dict[str, Any]:
    """A part under its file's keys, without the values that are at their defaults."""
    return {
        str(field.validation_alias or name): _plain(getattr(part, name))
        for name, field in type(part).model_fields.items()
        if getattr(part, name) != field.default
    }


def _plain(value: object) -> Any:
    if isinstance(value, BaseModel):
        return file_form(value)
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 1e12 else float(value)
    return value


def toml_text(data: dict[str, Any], like: str, like_data: dict[str, Any]) -> str:
    """`data` as TOML, made by changing the text `like`, whose file form is `like_data`."""
    import tomlkit

    document = tomlkit.parse(like)
    _update(document, like_data, data)
    return tomlkit.dumps(document)


def _update(table: MutableMapping[str, Any], old: dict[str, Any], new: dict[str, Any]) -> None:
    for key in {**old, **new}:
        # A list may also be spelt as in Python, in the plural.
        spelt, value = f"{key}s" if f"{key}s" in table else key, new.get(key)
        if value == old.get(key):
            continue
        if value is None:
            del table[spelt]
        elif key in old and isinstance(value, dict):
            _update(table[spelt], old[key], value)
        elif key in old and isinstance(value, list) and isinstance(value[0], dict):
            _update_rows(table[spelt], old[key], value)
        else:
            table[spelt] = value


def _update_rows(rows: list[Any], old: list[dict[str, Any]], new: list[dict[str, Any]]) -> None:
    """Match rows by content, so that a comment stays with its row when another is added."""
    matcher = SequenceMatcher(None, list(map(repr, old)), list(map(repr, new)), autojunk=False)
    for kind, start, end, new_start, new_end in reversed(matcher.get_opcodes()):
        if kind == "equal":
            continue
        paired = min(end - start, new_end - new_start)
        for step in range(paired):
            _update(rows[start + step], old[start + step], new[new_start + step])
        for index in reversed(range(start + paired, end)):
            del rows[index]
        for step in range(paired, new_end - new_start):
            rows.insert(start + step, new[new_start + step])
