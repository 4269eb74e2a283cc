"""A feed's rows in a project's archive: one JSON member, and one of packed rows for each width."""

import json
import sqlite3
import zipfile
from collections.abc import Callable
from dataclasses import astuple
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from shaftwright.errors import InputError, validated
from shaftwright.feeds.snapshot import Snapshot
from shaftwright.feeds.status import LoggedAlarm
from shaftwright.files.limits import COLUMNS
from shaftwright.workspace.feed_readings import SHARES, cell_type
from shaftwright.workspace.feed_store import ALARM_COLUMNS, SNAPSHOT, FeedRows, StoredFeed
from shaftwright.workspace.project import Item, Project, to_json

_READ_BYTES = 2**22


class _Record(BaseModel):
    seen_at: float = Field(ge=0, lt=1e11)
    first_seconds: float | None
    quantities: list[tuple[str, str]] = Field(max_length=COLUMNS)
    snapshot: Snapshot
    state: dict[str, Any]
    alarms: list[LoggedAlarm]
    files: list[tuple[str, str, str]]


def _row_type(width_s: int, columns: int) -> np.dtype:
    return np.dtype([("start", "<f8"), ("cells", cell_type(width_s), (columns,))])


def write_feed(project: Project, item: Item, archive: zipfile.ZipFile, folder: str) -> None:
    with StoredFeed(project, item).reading() as rows:
        row, store = rows.row, rows.readings
        query = "SELECT bearing, file, stamp FROM feed_files WHERE feed = ? ORDER BY rowid"
        record = {key: row[key] for key in ("seen_at", "first_seconds")}
        record |= {key: json.loads(row[key]) for key in ("quantities", "snapshot", "state")}
        record["alarms"] = rows.alarms()[::-1]
        record["files"] = list(map(tuple, rows.connection.execute(query, (row["id"],))))
        archive.writestr(f"{folder}/feed.json", to_json(record))
        for width_s in SHARES:
            with archive.open(f"{folder}/{width_s}.rows", "w", force_zip64=True) as stream:
                for starts, cells in store.stored(width_s):
                    packed = np.empty(len(starts), _row_type(width_s, store.columns))
                    packed["start"], packed["cells"] = starts, cells
                    stream.write(packed.tobytes())


def feed_reader(
    archive: zipfile.ZipFile, folder: str, name: str, fields: dict[str, Any], source: str
) -> Callable[[sqlite3.Connection, Project], None]:
    """What adds the feed to its new project. `fields` are those of its JSON member."""
    record = validated(_Record, fields, source)

    def add(connection: sqlite3.Connection, project: Project) -> None:
        stored = json.dumps(record.quantities), to_json(SNAPSHOT.dump_python(record.snapshot))
        connection.execute(
            "INSERT INTO feeds (project, name, seen_at, first_seconds, quantities, snapshot, "
            "state) VALUES (?, ?, ?, ?, ?, ?, ?)",
            (
                project.id,
                name,
                record.seen_at,
                record.first_seconds,
                *stored,
                to_json(record.state),
            ),
        )
        store = FeedRows.of(connection, project, name).readings
        connection.executemany(
            f"INSERT INTO alarms (feed, {', '.join(ALARM_COLUMNS)}) "
            f"VALUES (?{', ?' * len(ALARM_COLUMNS)})",
            ((store.feed, *astuple(alarm)[1:]) for alarm in record.alarms),
        )
        connection.executemany(
            "INSERT INTO feed_files VALUES (?, ?, ?, ?)", ((store.feed, *at) for at in record.files)
        )
        for width_s in SHARES:
            kind = _row_type(width_s, store.columns)
            with archive.open(f"{folder}/{width_s}.rows") as stream:
                while raw := stream.read(_READ_BYTES // kind.itemsize * kind.itemsize):
                    packed = np.frombuffer(raw, kind)
                    if not np.isfinite(packed["start"]).all():
                        raise InputError(f"{source}: a reading has no time. Export it again.")
                    store.insert(width_s, packed["start"], packed["cells"])

    return add
