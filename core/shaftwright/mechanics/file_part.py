"""A model that is a whole TOML file, and writing it with its comments kept."""

from collections.abc import Collection, Iterator, Mapping, MutableMapping
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, model_validator

from shaftwright.errors import InputError, validated
from shaftwright.files.text import read_text
from shaftwright.files.toml import parse_toml
from shaftwright.mechanics.parts import Name, Note, Part, no_such
from shaftwright.resources import ASSETS


class FilePart(Part):
    """`source` names the input in error messages."""

    name: Name
    note: Note = ""
    synthetic: bool = False

    @classmethod
    def read(cls, path: str | Path) -> Self:
        return cls.from_toml(read_text(path), Path(path).name)

    @classmethod
    def from_toml(cls, text: str, source: str = "The file") -> Self:
        data = parse_toml(text, source)
        for field in cls.model_fields.values():
            key = str(field.validation_alias)
            if isinstance(data.get(key), dict):
                raise InputError(f"{source}: [{key}] needs double brackets. Write [[{key}]].")
        return cls.from_dict(data, source)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], source: str = "The input") -> Self:
        return validated(cls, data, source)

    def to_dict(self) -> dict[str, Any]:
        """The file's keys and values, without those that are at their defaults."""
        return _file_form(self)

    def to_toml(self, like: str = "") -> str:
        """The file. It keeps the comments and order of `like`, an earlier text of it."""
        import tomlkit

        document = tomlkit.parse(like)
        _update(document, self.from_toml(like).to_dict() if like else {}, self.to_dict())
        return tomlkit.dumps(document)

    def changed(self, **fields: Any) -> Self:
        """A checked copy with other values for these fields."""
        return self.from_dict({**dict(self), **fields}, self.name)

    def _complaints(self) -> Iterator[str]:
        """A message for each way in which the parts do not fit together."""
        return iter(())

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        # Only the first, because a later rule relies on the earlier ones.
        if complaint := next(self._complaints(), None):
            raise ValueError(complaint)
        return self


def example_file(name: str, known: Collection[str], prefix: str = "") -> str:
    if name not in known:
        raise InputError(f"Examples: {no_such('example', name, known)}")
    return read_text(ASSETS / "examples" / f"{prefix}{name}.toml")


def _file_form(part: BaseModel) -> dict[str, Any]:
    """A part under its file's keys, without the values that are at their defaults."""
    return {
        str(field.validation_alias or name): _plain(getattr(part, name))
        for name, field in type(part).model_fields.items()
        if getattr(part, name) != field.default
    }


def _plain(value: object) -> Any:
    if isinstance(value, BaseModel):
        return _file_form(value)
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 1e12 else float(value)
    return value


def _update(table: MutableMapping[str, Any], old: dict[str, Any], new: dict[str, Any]) -> None:
    for key in {**old, **new}:
        # A list may also be spelt as in Python, in the plural.
        spelt, value = f"{key}s" if f"{key}s" in table else key, new.get(key)
        # A key of `old` that the table lacks was derived from others, which may have changed.
        if value == old.get(key) and spelt in table:
            continue
        if value is None:
            table.pop(spelt, None)
        elif key in old and isinstance(value, dict):
            _update(table[spelt], old[key], value)
        elif key in old and isinstance(value, list) and value and isinstance(value[0], dict):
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
