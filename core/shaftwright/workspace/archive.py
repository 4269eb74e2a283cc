"""A project as one zip file, to keep or to take to another machine."""

import sqlite3
import zipfile
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path, PurePosixPath
from shutil import disk_usage
from typing import IO, Any

from pydantic import BaseModel, Field

from shaftwright.errors import InputError, validated
from shaftwright.files.limits import MEGABYTE, check_archive, refusing_damage
from shaftwright.workspace import drafts
from shaftwright.workspace.database import FEED_KIND, FORMAT_VERSION, INPUTS_SINCE
from shaftwright.workspace.file_store import Source
from shaftwright.workspace.project import MAX_NAME_LENGTH, NEW, Item, Project, to_json
from shaftwright.workspace.store import Workspace
from shaftwright.workspace.upgrade import record_inputs

MAX_UNPACKED_BYTES = 50_000 * MEGABYTE
MAX_ENTRY_BYTES = 100 * MEGABYTE
MAX_MEMBERS = 200_000
_INDEX = "project.json"


class _Entry(BaseModel):
    kind: str = Field(min_length=1, max_length=MAX_NAME_LENGTH)
    name: str = Field(min_length=1, max_length=2 * MAX_NAME_LENGTH)
    saved_at: datetime
    synthetic: bool
    file: str | None
    data: str


class _Index(BaseModel):
    format_version: int
    name: str
    items: list[_Entry] = Field(max_length=MAX_MEMBERS)


def saved_items(project: Project) -> list[Item]:
    """All but the unsaved edits, which are one browser's own."""
    return [item for item in project.items() if item.kind != drafts.KIND]


def export_project(project: Project, stream: IO[bytes]) -> None:
    """Members are stored unpacked, so that an honest archive never looks like a zip bomb."""
    entries, version = [], project.workspace.database.version()
    with zipfile.ZipFile(stream, "w", strict_timestamps=False) as archive:
        for number, item in enumerate(saved_items(project)):
            file, data = item.path and f"files/{number}/{item.path.name}", f"data/{number}.json"
            archive.writestr(data, item.text)
            if item.path:
                archive.write(item.checked_file(again=True), file)
            if item.kind == FEED_KIND:
                # It brings pandas, which a project without a feed need not wait for.
                from shaftwright.workspace.feed_archive import write_feed

                write_feed(project, item, archive, f"feeds/{number}")
            entries.append(_Entry.model_validate(vars(item) | {"file": file, "data": data}))
        index = _Index(format_version=version, name=project.name, items=entries)
        archive.writestr(_INDEX, index.model_dump_json(indent=1))


def import_project(workspace: Workspace, stream: IO[bytes], source: str) -> Project:
    """Add an archive as a new project. It replaces nothing, and no member's name becomes a path."""
    size = stream.seek(0, 2)
    with refusing_damage(source, "a project archive"), zipfile.ZipFile(stream) as archive:
        # Room for an archive that someone has zipped again, and none for a bomb.
        limit = min(MAX_UNPACKED_BYTES, 20 * size + 20 * MEGABYTE, disk_usage(workspace.root).free)
        check_archive(archive, source, limit)
        _check_names(archive, source)
        fields = _json(archive, _INDEX, source)
        if fields["format_version"] > FORMAT_VERSION:
            raise InputError(f"{source}: a newer Shaftwright wrote this archive. Upgrade.")
        index = validated(_Index, fields, source)
        members = [name for entry in index.items for name in (entry.data, entry.file) if name]
        if len(set(members)) < len(members):
            raise InputError(f"{source}: two items share a member. Export the project again.")
        items = [_item(entry, _json(archive, entry.data, source)) for entry in index.items]
        feeds = list(_feeds(archive, items, source))
        project = workspace.adopt(index.name, items, _files(archive, index), feeds)
    if index.format_version < INPUTS_SINCE:
        record_inputs(project)
    return project


def _check_names(archive: zipfile.ZipFile, source: str) -> None:
    names = archive.namelist()
    if _INDEX not in names or len(names) > MAX_MEMBERS:
        raise InputError(f"{source}: this is not a project archive. Choose an exported project.")
    for name in names:
        path = PurePosixPath(name.replace("\\", "/"))
        if path.is_absolute() or ".." in path.parts or ":" in name:
            raise InputError(f"{source}: '{name}' points outside the project. Export it again.")


def _json(archive: zipfile.ZipFile, member: str, source: str) -> dict[str, Any]:
    from pydantic_core import from_json

    if archive.getinfo(member).file_size > MAX_ENTRY_BYTES:
        raise InputError(f"{source}: '{member}' is larger than 100 MB. Export the project again.")
    with archive.open(member) as stream:
        return dict(from_json(stream.read(MAX_ENTRY_BYTES)))


def _item(entry: _Entry, data: dict[str, Any]) -> Item:
    return Item(
        entry.kind, entry.name, NEW, "", entry.saved_at, entry.synthetic, None, to_json(data)
    )


def _files(archive: zipfile.ZipFile, index: _Index) -> Iterator[Source | None]:
    for entry in index.items:
        if entry.file is None:
            yield None
        else:
            with archive.open(entry.file) as stream:
                yield Path(entry.file).name, stream


def _feeds(
    archive: zipfile.ZipFile, items: list[Item], source: str
) -> Iterator[Callable[[sqlite3.Connection, Project], None]]:
    for number, item in enumerate(items):
        if item.kind == FEED_KIND:
            from shaftwright.workspace.feed_archive import feed_reader

            fields = _json(archive, f"feeds/{number}/feed.json", source)
            yield feed_reader(archive, f"feeds/{number}", item.name, fields, source)
