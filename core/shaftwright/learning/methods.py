"""A job's table of methods. Each row has its own options, so no page knows a method by name."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict
from pydantic.fields import FieldInfo

from shaftwright.errors import InputError, validated
from shaftwright.files.text import listed, quoted


class Options(BaseModel):
    """The base of a method's options. Every field has a default.

    A page offers each field that has a `title`, with its `description` as help. For a choice,
    `json_schema_extra` may map each value to its label.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def offered(cls) -> dict[str, FieldInfo]:
        return {name: field for name, field in cls.model_fields.items() if field.title}


@dataclass(frozen=True)
class Method:
    """A row of the table. A job adds columns in a subclass."""

    title: str
    summary: str
    path: str
    """Where its code is, as `module` or `module:name` below `shaftwright`."""
    options: type[Options] = Options
    needs_torch: bool = False
    """Whether its training does."""

    def implementation(self) -> Any:
        """What `path` names. It is imported only now, so that the table itself is light."""
        return resolve_name(f"shaftwright.{self.path}")

    @property
    def unavailable(self) -> str | None:
        """Why it cannot be trained on this installation, if it cannot."""
        return missing_torch(self.title) if self.needs_torch else None


Row = TypeVar("Row", bound=Method)


class MethodTable(dict[str, Row]):
    """Methods by name, with the default first. An unknown name is an `InputError`."""

    def __missing__(self, name: str) -> Row:
        choices = listed(list(self), len(self))
        raise InputError(f"There is no method {quoted(name)}. Choose one of {choices}.")

    def checked_options(self, name: str, values: Mapping[str, Any] | None = None) -> Any:
        """The method's typed options. Call it before any work: it refuses what cannot be trained.

        None stands for the default. Options of the table's other methods are left out, so that
        one set of values serves a comparison of several methods.
        """
        method = self[name]
        if method.unavailable:
            raise InputError(method.unavailable)
        others = {key for row in self.values() for key in row.options.model_fields}
        others -= set(method.options.model_fields)
        own = {k: v for k, v in (values or {}).items() if v is not None and k not in others}
        return validated(method.options, own, f"Options of {method.title}")


def missing_torch(needed_by: str) -> str | None:
    """A message that says how to install torch, if it is not installed."""
    if find_spec("torch"):
        return None
    return (
        f"{needed_by} needs PyTorch, which is not installed. Add Shaftwright's extra 'networks': "
        'in its folder, run python run.py networks, or pip install ".[networks]". The method auto '
        "works without it."
    )
