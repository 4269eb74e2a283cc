"""One vessel or rig: its uploads, models and results."""

from __future__ import annotations

import hashlib
import json
import sqlite3
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from shaftwright.errors import InputError
from shaftwright.workspace.file_store import Source, is_intact
from shaftwright.workspace.jobs import Job, function_name
from shaftwright.workspace.storage import Storage

NEW = 0
"""The revision of an item that does not exist yet."""

MAX_NAME_LENGTH = 300

PROVENANCE = "provenance"
"""The key under which a result's data lists its inputs."""


class Conflict(InputError):
    """Someone else saved the item since it was read."""


@dataclass(frozen=True)
class Item:
    """A stored thing. Every save gives a revision of its own, so a revision is a cache key."""

    kind: str
    name: str
    revision: int
    author: str
    saved_at: datetime
    synthetic: bool
    path: Path | None
    text: str = field(repr=False, compare=False)

    @cached_property
    def data(self) -> dict[str, Any]:
        return json.loads(self.text)

    @property
    def content(self) -> dict[str, Any]:
        """The data without its provenance."""
        return {key: value for key, value in self.data.items() if key != PROVENANCE}

    @property
    def noun(self) -> str:
        return noun_of(self.kind)

    @property
    def file_digest(self) -> str:
        """The file's SHA-256, which names its folder."""
        return self.path.parent.name if self.path else ""

    @cached_property
    def digest(self) -> str:
        """Of the content and the file. Unlike a revision, it survives an export."""
        text = json.dumps([self.content, self.file_digest], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()

    @property
    def file(self) -> Path:
        """The path of an item that is known to have a file. A damaged file is refused."""
        return self.checked_file()

    def checked_file(self, *, again: bool = False) -> Path:
        if self.path is None:
            raise InputError(f"'{self.name}' holds no file. Choose another item.")
        if not is_intact(self.path, again=again):
            raise InputError(
                f"The stored file of the {self.noun} '{self.name}' is damaged or missing. Put a "
                f"good copy of {self.path.name} back under 'Files and jobs', or delete the item."
            )
        return self.path


@dataclass(frozen=True)
class Project:
    workspace: Storage
    id: str
    name: str
    author: str = ""
    """Tells one browser tab's saves from another's."""

    def save(
        self,
        kind: str,
        name: str,
        data: Mapping[str, Any] | None = None,
        *,
        file: Source | None = None,
        synthetic: bool = False,
        revision: int | None = None,
    ) -> Item:
        """Store an item and its file, wholly or not at all.

        With `revision`, the stored item must still have it (or be absent, for `NEW`), and
        otherwise `Conflict` is raised. Without it, an item of that name is replaced.
        """
        name, text, files = checked_name(name), to_json(data or {}), self.workspace.files
        with (
            files.staged(file) if file is not None else nullcontext() as staged,
            self.workspace.database.writing() as connection,
        ):
            stored = self._stored_revision(connection, kind, name, revision)
            if staged:
                files.keep(staged)
            row = connection.execute(
                "INSERT OR REPLACE INTO items VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING *",
                (
                    *(self.id, kind, name, max(time.time_ns(), stored + 1), self.author),
                    datetime.now(UTC).isoformat(timespec="seconds"),
                    *(bool(synthetic), staged.key if staged else None, text),
                ),
            ).fetchall()[0]
        return self._item(row)

    def get(self, kind: str, name: str) -> Item | None:
        return next(iter(self._select("AND kind = ? AND name = ?", kind, name.strip())), None)

    def require(self, kind: str, name: str) -> Item:
        """An item that a job or another item refers to."""
        item = self.get(kind, name)
        if item is None:
            raise InputError(
                f"The {noun_of(kind)} '{name}' is no longer in this project. Add it again."
            )
        return item

    def items(self, kind: str | None = None) -> list[Item]:
        """The items of one kind, or all of them, newest first."""
        return self._select("AND kind = ?", kind) if kind else self._select("")

    def state(self) -> tuple[object, ...]:
        """Changes with every save, deletion and renaming, so it is a cache key for the whole."""
        with self.workspace.database.reading() as connection:
            rows = connection.execute("SELECT revision FROM items WHERE project = ?", (self.id,))
            return (self.id, self.name, *sorted(row[0] for row in rows))

    def unused_name(self, kind: str, name: str) -> str:
        """`name`, or else `name (2)` and so on, so that a new item replaces no older one."""
        return unused_name(name.strip(), {item.name for item in self.items(kind)})

    def delete(self, item: Item) -> None:
        """Delete an item, unless it has changed since it was read."""

        def delete(connection: sqlite3.Connection) -> None:
            self._stored_revision(connection, item.kind, item.name, item.revision)
            connection.execute(
                "DELETE FROM items WHERE project = ? AND kind = ? AND name = ?",
                (self.id, item.kind, item.name),
            )

        self.workspace.delete_rows(delete)

    def restore_file(self, item: Item, content: bytes) -> None:
        """Put a good copy in place of the item's file, if that is damaged."""
        files = self.workspace.files
        with files.staged((item.path.name if item.path else "", content)) as staged:
            if files.path(staged.key) != item.path:
                raise InputError(f"This is not the file of '{item.name}'. Choose a copy of that.")
            with self.workspace.database.writing():
                files.keep(staged)

    def submit(self, function: Callable[..., object], title: str, /, **arguments: Any) -> Job:
        """Run `function(project, progress, **arguments)` in a worker process."""
        name = function_name(function)
        return self.workspace.jobs.submit(self.id, name, title, to_json(arguments))

    def jobs(self) -> list[Job]:
        return self.workspace.jobs.of_project(self.id)

    def _stored_revision(
        self, connection: sqlite3.Connection, kind: str, name: str, expected: int | None
    ) -> int:
        if not connection.execute("SELECT 1 FROM projects WHERE id = ?", (self.id,)).fetchone():
            raise InputError(f"The project '{self.name}' was deleted. Open another one.")
        row = connection.execute(
            "SELECT revision FROM items WHERE project = ? AND kind = ? AND name = ?",
            (self.id, kind, name),
        ).fetchone()
        stored: int = row[0] if row else NEW
        if expected == NEW and stored != NEW:
            raise Conflict(f"The {noun_of(kind)} '{name}' exists already. Choose another name.")
        if expected is not None and expected != stored:
            raise Conflict(
                f"'{name}' was changed in another tab or by another person, so nothing was "
                "changed here. Load the newer version, then enter your change again."
            )
        return stored

    def _select(self, condition: str, *values: str) -> list[Item]:
        query = f"SELECT * FROM items WHERE project = ? {condition} ORDER BY revision DESC"
        with self.workspace.database.reading() as connection:
            return [self._item(row) for row in connection.execute(query, (self.id, *values))]

    def _item(self, row: sqlite3.Row) -> Item:
        return Item(
            kind=row["kind"],
            name=row["name"],
            revision=row["revision"],
            author=row["author"],
            saved_at=datetime.fromisoformat(row["saved_at"]),
            synthetic=bool(row["synthetic"]),
            path=self.workspace.files.path(row["file"]) if row["file"] else None,
            text=row["data"],
        )


def noun_of(kind: str) -> str:
    """A kind as users read it."""
    return kind.replace("_", " ")


def checked_name(name: str) -> str:
    if not 0 < len(name.strip()) <= MAX_NAME_LENGTH:
        raise InputError(f"Enter a name of 1 to {MAX_NAME_LENGTH} characters.")
    return name.strip()


def unused_name(name: str, taken: Collection[str]) -> str:
    candidates = [name, *(f"{name} ({number})" for number in range(2, len(taken) + 2))]
    return next(candidate for candidate in candidates if candidate not in taken)


def to_json(data: Mapping[str, Any]) -> str:
    return json.dumps(data, default=json_value, separators=(",", ":"))


def json_value(value: Any) -> object:
    """Arrays as lists, dataclasses and pydantic models as their fields, and times as text."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(value)
