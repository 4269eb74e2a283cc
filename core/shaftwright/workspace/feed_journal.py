"""What a running feed writes. Readings, alarms and the source's position share a transaction."""

from __future__ import annotations

import hashlib
import json
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from shaftwright.errors import InputError
from shaftwright.feeds.alarm_list import FeedEvent
from shaftwright.feeds.monitor import STATE, Changes, FeedState
from shaftwright.feeds.readings import Readings
from shaftwright.feeds.status import FeedSetup
from shaftwright.files.text import quoted
from shaftwright.loads.events import Event
from shaftwright.workspace.database import FEEDS_SINCE
from shaftwright.workspace.feed_readings import SHARES, ReadingStore
from shaftwright.workspace.feed_store import FEEDS, FeedRows
from shaftwright.workspace.project import Project, to_json

# Thinning counts a width's rows, so it waits until they may have grown by this share.
_SLACK = 0.02


class FeedJournal:
    """Nothing is written before the first `store`, so a feed that cannot start leaves no trace."""

    def __init__(self, project: Project, name: str, setup: FeedSetup, synthetic: bool) -> None:
        self._project, self._name, self._setup, self._synthetic = project, name, setup, synthetic
        self._database, self._has_begun = project.workspace.database, False
        self._added: Counter[int] = Counter()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Two processes on one feed would store every reading twice."""
        if self._database.version() < FEEDS_SINCE:
            raise InputError("The workspace cannot be written. Check its rights and its disk.")
        key = hashlib.sha256(f"{self._project.id} {self._name}".encode()).hexdigest()[:16]
        lock = FileLock(self._project.workspace.root / f"feed-{key}.lock")
        try:
            lock.acquire(timeout=0.5)
        except Timeout:
            raise InputError(
                f"The feed {quoted(self._name)} is already running in this project. If this is "
                "another one, give it a name of its own in its file."
            ) from None
        try:
            # While one connection is open, SQLite need not rebuild its log at every store.
            with self._database.reading() as connection:
                connection.execute("SELECT count(*) FROM feeds").fetchone()
                yield
            self._end()
        finally:
            lock.release()

    def stored_state(self) -> dict[str, Any]:
        with self._database.reading() as connection, suppress(InputError):
            row = self._rows(connection).row
            return json.loads(row["state"]) | {"snapshot": json.loads(row["snapshot"])}
        return {}

    def taken(self, bearing: str) -> dict[str, str]:
        query = "SELECT file, stamp FROM feed_files WHERE feed = ? AND bearing = ? ORDER BY rowid"
        with self._database.reading() as connection, suppress(InputError):
            return dict(connection.execute(query, (self._rows(connection).row["id"], bearing)))
        return {}

    def store(self, changes: Changes, state: FeedState) -> None:
        if not self._has_begun:
            self._begin()
        data = STATE.dump_python(state)
        with self._database.writing() as connection:
            rows = self._rows(connection)
            feed = rows.row["id"]
            if changes.rows:
                self._append(rows, changes.rows)
            for event in changes.events:
                _log(connection, feed, event)
            connection.executemany(
                "INSERT OR REPLACE INTO feed_files VALUES (?, ?, ?, ?)",
                ((feed, at.bearing, at.file, at.stamp) for at in changes.recordings),
            )
            connection.execute(
                "UPDATE feeds SET seen_at = ?, has_stopped = 0, snapshot = ?, state = ? "
                "WHERE id = ?",
                (time.time(), to_json(data.pop("snapshot")), to_json(data), feed),
            )

    def _rows(self, connection: sqlite3.Connection) -> FeedRows:
        return FeedRows.of(connection, self._project, self._name)

    def _begin(self) -> None:
        """The time in which nothing was watched is an entry of the alarm log."""
        project, name = self._project, self._name
        earlier = FEEDS.get(project, name)
        synthetic = self._synthetic or bool(earlier and earlier.synthetic)
        with self._database.writing() as connection:
            connection.execute(
                "INSERT OR IGNORE INTO feeds (project, name) VALUES (?, ?)", (project.id, name)
            )
            if (row := self._rows(connection).row)["seen_at"]:
                how = "It was stopped." if row["has_stopped"] else "Its process ended abruptly."
                for event in (
                    Event("stale", "Feed", "not running", round(row["seen_at"]), how),
                    Event("resumed", "Feed", "not running", round(time.time())),
                ):
                    _log(connection, row["id"], FeedEvent.of(event))
        # Last, so that a page never finds the item without its row.
        FEEDS.save(project, name, self._setup, synthetic=synthetic)
        self._has_begun = True

    def _end(self) -> None:
        with self._database.writing() as connection:
            connection.execute(
                "UPDATE feeds SET has_stopped = 1 WHERE project = ? AND name = ?",
                (self._project.id, self._name),
            )

    def _append(self, rows: FeedRows, pieces: list[Readings]) -> None:
        known = [*rows.quantities, *(at for piece in pieces for at in piece.quantities)]
        places = {quantity: at for at, quantity in enumerate(dict.fromkeys(known))}
        seconds = np.concatenate([piece.seconds for piece in pieces])
        values, row = np.full((len(seconds), len(places)), np.nan), 0
        for piece in pieces:
            columns = [places[at] for at in piece.quantities]
            values[row : (row := row + len(piece.seconds)), columns] = piece.values
        feed, first = rows.row["id"], rows.row["first_seconds"]
        first = float(seconds.min(initial=np.inf if first is None else first))
        rows.connection.execute(
            "UPDATE feeds SET quantities = ?, first_seconds = ? WHERE id = ?",
            (json.dumps([(at.name, at.unit) for at in places]), first, feed),
        )
        store, keep_mb = (
            ReadingStore(rows.connection, feed, len(places), first),
            self._setup.keep_MB,
        )
        store.append(seconds, values)
        for width_s in SHARES:
            is_first = width_s not in self._added
            self._added[width_s] += len(np.unique(seconds // width_s) if width_s else seconds)
            if is_first or self._added[width_s] > _SLACK * store.capacity(width_s, keep_mb):
                store.thin(width_s, keep_mb)
                self._added[width_s] = 0


def _log(connection: sqlite3.Connection, feed: int, event: FeedEvent) -> None:
    if event.is_start:
        connection.execute(
            "INSERT INTO alarms (feed, event, name, kind, time, detail) VALUES (?, ?, ?, ?, ?, ?)",
            (feed, event.event, event.name, event.kind, event.time, event.detail),
        )
    else:
        connection.execute(
            "UPDATE alarms SET cleared = ?, detail = trim(detail || ' ' || ?) "
            "WHERE feed = ? AND name = ? AND kind = ? AND cleared IS NULL",
            (event.time, event.detail, feed, event.name, event.kind),
        )
