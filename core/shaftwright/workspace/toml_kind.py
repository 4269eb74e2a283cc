"""Models that a project stores as the text of their TOML files, comments included."""

from functools import lru_cache
from typing import Any, TypeVar

from shaftwright.mechanics.file_part import FilePart
from shaftwright.workspace.drafts import discard_all
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import NEW, Item, Project

Model = TypeVar("Model", bound=FilePart)


class TomlKind(Kind[Model]):
    """Each item is stored under the name that its file states."""

    def __init__(self, key: str, model: type[Model]) -> None:
        super().__init__(key, model)
        self.parse = lru_cache(maxsize=16)(model.from_toml)
        self.values = self.aspect("values")(
            lambda item: self.load(item).model_dump(exclude_defaults=True)
        )
        """An input of which a result uses all but the comments and the layout."""

    def text(self, item: Item) -> str:
        return item.data["toml"]

    def save_text(
        self, project: Project, text: str, source: str, revision: int | None = None
    ) -> Item:
        """Store a file. A faulty one is refused."""
        model = self.parse(text, source)
        return project.save(
            self.key, model.name, {"toml": text}, synthetic=model.synthetic, revision=revision
        )

    def save_model(self, project: Project, model: Model, revision: int | None = None) -> Item:
        """Store a model, keeping the comments of the stored one that it replaces."""
        stored = self.get(project, model.name)
        text = model.to_toml(self.text(stored) if stored else "")
        return self.save_text(project, text, model.name, revision)

    def add_text(self, project: Project, text: str, source: str) -> Item:
        """Store a file as a new item, renamed if its name is taken."""
        model = self.parse(text, source)
        name = project.unused_name(self.key, model.name)
        if name != model.name:
            text = model.changed(name=name).to_toml(text)
        item = self.save_text(project, text, source, NEW)
        discard_all(project, item)  # left by a deleted item of this name
        return item

    def _dump(self, content: Model) -> dict[str, Any]:
        return {"toml": content.to_toml()}

    def _load(self, item: Item) -> Model:
        return self.parse(self.text(item), item.name)
