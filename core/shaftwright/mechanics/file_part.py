"""A model that is a whole TOML file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from shaftwright.errors import InputError, validated
from shaftwright.files.text import read_text
from shaftwright.files.toml import parse_toml
from shaftwright.mechanics.parts import Name, Note, Part
from shaftwright.mechanics.toml_text import file_form, toml_text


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
        return file_form(self)

    def to_toml(self, like: str = "") -> str:
        """The file. It keeps the comments and order of `like`, an earlier text of it."""
        return toml_text(self.to_dict(), like, self.from_toml(like).to_dict() if like else {})

    def changed(self, **fields: Any) -> Self:
        """A checked copy with other values for these fields."""
        return self.from_dict({**dict(self), **fields}, self.name)
