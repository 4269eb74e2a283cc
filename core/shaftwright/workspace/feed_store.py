"""A feed in its project: an item with its set-up, and rows of its own in the database."""

from __future__ import annotations

import json
import sqlite3
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from datetime import datetime

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from shaftwright.errors import InputError
from shaftwright.feeds.readings import FeedQuantity
from shaftwright.feeds.snapshot import LatestValue, Snapshot, band_names
from shaftwright.feeds.status import FeedSetup, FeedStatus, LoggedAlarm
from shaftwright.files.text import name_key, quoted, tidy
from shaftwright.files.times import TimeScale
from shaftwright.files.units import join_header
from shaftwright.mechanics.beam import Array
from shaftwright.workspace.database import FEED_KIND
from shaftwright.workspace.feed_readings import Bins, ReadingStore
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import Item, Project

FEEDS = Kind(FEED_KIND, FeedSetup)
SNAPSHOT = TypeAdapter(Snapshot)
ALARM_COLUMNS = tuple(field.name for field in fields(LoggedAlarm))[1:]
MAX_NAME, MAX_NOTE = 100, 1_000
_LISTED = 50


@dataclass(frozen=True, eq=False)
class FeedRows:
    """A feed's row of the table `feeds`, within one transaction."""

    connection: sqlite3.Connection
    row: sqlite3.Row

    @classmethod
    def of(cls, connection: sqlite3.Connection, project: Project, name: str) -> FeedRows:
        query = "SELECT * FROM feeds WHERE project = ? AND name = ?"
        if row := connection.execute(query, (project.id, name)).fetchone():
            return cls(connection, row)
        raise InputError(f"The feed {quoted(name)} is no longer in {quoted(project.name)}.")

    @property
    def snapshot(self) -> Snapshot:
        return SNAPSHOT.validate_python(json.loads(self.row["snapshot"]))

    @property
    def quantities(self) -> list[FeedQuantity]:
        return [FeedQuantity(*each) for each in json.loads(self.row["quantities"])]

    @property
    def readings(self) -> ReadingStore:
        first = self.row["first_seconds"] or 0.0
        return ReadingStore(self.connection, self.row["id"], len(self.quantities), first)

    def alarms(self, condition: str = "1", most: int = -1) -> list[LoggedAlarm]:
        """Newest first."""
        query = (
            f"SELECT id, {', '.join(ALARM_COLUMNS)} FROM alarms WHERE feed = ? AND {condition} "
            "ORDER BY id DESC LIMIT ?"
        )
        return [LoggedAlarm(*row) for row in self.connection.execute(query, (self.row["id"], most))]


@dataclass(frozen=True, eq=False)
class FeedHistory:
    quantities: list[FeedQuantity]
    bins: Bins
    scale: TimeScale

    def curves(self, value: LatestValue) -> tuple[Array, Array, Array] | None:
        """Each bin's mean, lowest and highest. Those of a load are the edges of its band."""
        places = {(name_key(at.name), at.unit): n for n, at in enumerate(self.quantities)}
        names = value.name, *(band_names(value.name) if value.role == "load" else [value.name] * 2)
        if (name_key(value.name), value.unit) not in places:
            return None
        own, low, high = (places[name_key(name), value.unit] for name in names)
        return self.bins.mean[:, own], self.bins.least[:, low], self.bins.most[:, high]


@dataclass(frozen=True)
class StoredFeed:
    project: Project
    item: Item

    @contextmanager
    def reading(self) -> Iterator[FeedRows]:
        """All that is read within it is of one moment, although the feed goes on."""
        with self.project.workspace.database.reading() as connection:
            connection.execute("BEGIN")
            yield FeedRows.of(connection, self.project, self.item.name)

    def status(self) -> FeedStatus:
        with self.reading() as rows:
            alarms = rows.alarms("cleared IS NULL")
            alarms += rows.alarms("acknowledged IS NULL AND cleared IS NOT NULL", _LISTED)
            query = "SELECT count(*) FROM alarms WHERE feed = ? AND acknowledged IS NULL"
            waiting = rows.connection.execute(query, (rows.row["id"],)).fetchone()[0]
            times = time.time(), rows.row["seen_at"], bool(rows.row["has_stopped"])
            return FeedStatus(FEEDS.load(self.item), rows.snapshot, *times, alarms, waiting)

    def alarm_log(self, most: int = -1) -> list[LoggedAlarm]:
        with self.reading() as rows:
            return rows.alarms(most=most)

    def acknowledge(self, numbers: Collection[int], by: str, note: str = "") -> int:
        """The first acknowledgement of an alarm stands. It returns how many were the first."""
        by, note = tidy(by), note.strip()
        if not 0 < len(by) <= MAX_NAME:
            raise InputError(f"Enter your name, in at most {MAX_NAME} characters, to acknowledge.")
        if len(note) > MAX_NOTE:
            raise InputError(f"The note is longer than {MAX_NOTE:,} characters. Shorten it.")
        now = datetime.now().astimezone().isoformat(" ", "seconds")
        with self.project.workspace.database.writing() as connection:
            feed = FeedRows.of(connection, self.project, self.item.name).row["id"]
            return connection.executemany(
                "UPDATE alarms SET acknowledged = ?, acknowledged_by = ?, note = ? "
                "WHERE id = ? AND feed = ? AND acknowledged IS NULL",
                ((now, by, note, number, feed) for number in numbers),
            ).rowcount

    def history(self, period_s: float) -> FeedHistory:
        """For a chart of the period that ends with the newest reading."""
        with self.reading() as rows:
            snapshot = rows.snapshot
            bins = rows.readings.for_chart(snapshot.seconds - period_s, snapshot.seconds)
            return FeedHistory(rows.quantities, bins, snapshot.scale or TimeScale())

    def reading_tables(self, period_s: float = np.inf) -> Iterator[pd.DataFrame]:
        """Consecutive parts of one table. Where it has bins, it has their extremes too."""
        with self.reading() as rows:
            snapshot, quantities, has_bins = rows.snapshot, rows.quantities, None
            for bins in rows.readings.finest(snapshot.seconds - period_s):
                has_bins = bool(bins.width_s) if has_bins is None else has_bins
                columns = (snapshot.scale or TimeScale()).column(bins.starts)
                sides = {"": bins.mean}
                if has_bins:
                    columns["Mean over [s]"] = np.full(len(bins.starts), bins.width_s)
                    sides |= {" least": bins.least, " most": bins.most}
                for at, quantity in enumerate(quantities):
                    for words, values in sides.items():
                        columns[join_header(quantity.name + words, quantity.unit)] = values[:, at]
                yield pd.DataFrame(columns | ({"Synthetic": "yes"} if self.item.synthetic else {}))
            if has_bins is None:
                yield pd.DataFrame(columns=["Time"])
