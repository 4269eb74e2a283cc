"""Stored kinds: the typed way to save and load a project's items."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from shaftwright.errors import InputError
from shaftwright.files.text import quoted
from shaftwright.workspace.file_store import Source
from shaftwright.workspace.project import NEW, PROVENANCE, Item, Project, noun_of
from shaftwright.workspace.provenance import (
    FORMAT_1_INPUTS,
    Aspect,
    Format1Inputs,
    Input,
    record_of,
)

if TYPE_CHECKING:
    from pydantic import TypeAdapter

Content = TypeVar("Content")


class Kind(Generic[Content]):
    """The items of one kind. Their data is a frozen dataclass or pydantic model, `content`.

    `key` is stored, so it never changes. With spaces for underscores it is also what users read.
    """

    def __init__(self, key: str, content: type[Content]) -> None:
        self.key, self.noun, self.content = key, noun_of(key), content
        self.load: Callable[[Item], Content] = lru_cache(maxsize=32)(self._load)
        self.whole = Aspect(key, "whole", lambda item: item.digest)
        """An input of which a result uses all: its data and its file."""
        self.reference = Aspect(key, "reference", lambda item: None)
        """An input that is read afresh each time, so that only its deletion matters."""

    def aspect(
        self, name: str, *, optional: bool = False
    ) -> Callable[[Callable[..., object]], Aspect]:
        """Decorate the function that gives one part of an item. `name` is stored."""
        return lambda content: Aspect(self.key, name, content, optional)

    def in_format_1(self, inputs: Format1Inputs) -> Format1Inputs:
        """Decorate the function that finds the inputs of a result stored in format 1."""
        FORMAT_1_INPUTS[self.key] = inputs
        return inputs

    def items(self, project: Project) -> list[Item]:
        """Newest first."""
        return project.items(self.key)

    def get(self, project: Project, name: str) -> Item | None:
        return project.get(self.key, name)

    def require(self, project: Project, name: str) -> Item:
        return project.require(self.key, name)

    def save(
        self,
        project: Project,
        name: str,
        content: Content,
        *,
        file: Source | None = None,
        inputs: Iterable[Input] = (),
        synthetic: bool = False,
        revision: int | None = None,
    ) -> Item:
        """Store `content` under `name`. See `Project.save` for `revision`."""
        data = self._dump(content)
        if (record := record_of(project, inputs)) or self.key in FORMAT_1_INPUTS:
            data[PROVENANCE] = record
        return project.save(self.key, name, data, file=file, synthetic=synthetic, revision=revision)

    def add(self, project: Project, name: str, content: Content, **options: Any) -> Item:
        """Store `content` beside any item of that name. `options` are those of `save`."""
        free = project.unused_name(self.key, name)
        return self.save(project, free, content, revision=NEW, **options)

    def update(self, project: Project, item: Item, content: Content) -> Item:
        """New content for `item`, unless it was changed meanwhile. Its file and inputs stay."""
        data = self._dump(content)
        if PROVENANCE in item.data:
            data[PROVENANCE] = item.data[PROVENANCE]
        kept: dict[str, Any] = {"file": item.path and item.file, "synthetic": item.synthetic}
        return project.save(self.key, item.name, data, revision=item.revision, **kept)

    @cached_property
    def _adapter(self) -> TypeAdapter[Content]:
        from pydantic import TypeAdapter

        return TypeAdapter(self.content)

    def _dump(self, content: Content) -> dict[str, Any]:
        return self._adapter.dump_python(content)

    def _load(self, item: Item) -> Content:
        from pydantic import ValidationError

        try:
            return self._adapter.validate_python(item.content)
        except ValidationError as error:
            fault = error.errors()[0]
            place = " ".join(map(str, fault["loc"]))
            raise InputError(
                f"The {item.noun} {quoted(item.name)} cannot be read ({place}: {fault['msg']}). "
                "Delete it and make it again."
            ) from None
