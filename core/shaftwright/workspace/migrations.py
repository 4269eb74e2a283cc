"""The steps from an empty file to today's tables. A released step never changes."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlite_utils import Database, Migrations

steps = Migrations("workspace")


@steps()
def format_1(database: Database) -> None:
    database.execute("CREATE TABLE projects (id TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE)")
    database.execute(
        """CREATE TABLE items (
            project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
            kind TEXT NOT NULL,
            name TEXT NOT NULL,
            revision INTEGER NOT NULL,
            author TEXT NOT NULL,
            saved_at TEXT NOT NULL,
            synthetic INTEGER NOT NULL,
            file TEXT,
            data TEXT NOT NULL,
            PRIMARY KEY (project, kind, name)
        )"""
    )
    database.execute(
        """CREATE TABLE jobs (
            id TEXT PRIMARY KEY,
            project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
            title TEXT NOT NULL,
            function TEXT NOT NULL,
            arguments TEXT NOT NULL,
            state TEXT NOT NULL,
            fraction REAL NOT NULL,
            words TEXT NOT NULL,
            submitted REAL NOT NULL,
            pid INTEGER NOT NULL
        )"""
    )
    database.execute("PRAGMA user_version = 1")


@steps()
def live_feeds(database: Database) -> None:
    """Format 3. `Workspace` sets the version, once the items are upgraded too."""
    of_feed = "feed INTEGER NOT NULL REFERENCES feeds ON DELETE CASCADE"
    for statement in (
        """CREATE TABLE feeds (
            id INTEGER PRIMARY KEY,
            project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
            name TEXT NOT NULL,
            seen_at REAL NOT NULL DEFAULT 0,
            has_stopped INTEGER NOT NULL DEFAULT 1,
            first_seconds REAL,
            quantities TEXT NOT NULL DEFAULT '[]',
            snapshot TEXT NOT NULL DEFAULT '{}',
            state TEXT NOT NULL DEFAULT '{}',
            UNIQUE (project, name)
        )""",
        # A foreign key to the item would also fire when a save replaces it. This does not.
        """CREATE TRIGGER feed_deleted AFTER DELETE ON items WHEN old.kind = 'live feed' BEGIN
            DELETE FROM feeds WHERE project = old.project AND name = old.name;
        END""",
        f"""CREATE TABLE readings (
            id INTEGER PRIMARY KEY,
            {of_feed},
            width INTEGER NOT NULL,
            start REAL NOT NULL,
            cells BLOB NOT NULL
        )""",
        "CREATE INDEX readings_by_time ON readings (feed, width, start)",
        "CREATE INDEX readings_by_age ON readings (feed, width)",
        f"""CREATE TABLE alarms (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            {of_feed},
            event TEXT NOT NULL,
            name TEXT NOT NULL,
            kind TEXT NOT NULL,
            time TEXT NOT NULL,
            detail TEXT NOT NULL,
            cleared TEXT,
            acknowledged TEXT,
            acknowledged_by TEXT,
            note TEXT
        )""",
        "CREATE INDEX alarms_by_age ON alarms (feed)",
        "CREATE INDEX open_alarms ON alarms (feed, cleared)",
        "CREATE INDEX unacknowledged_alarms ON alarms (feed, acknowledged)",
        f"""CREATE TABLE feed_files (
            {of_feed},
            bearing TEXT NOT NULL,
            file TEXT NOT NULL,
            stamp TEXT NOT NULL,
            PRIMARY KEY (feed, bearing, file)
        )""",
    ):
        database.execute(statement)


def add_tables(connection: sqlite3.Connection) -> None:
    """The steps that an older workspace lacks."""
    steps.apply(Database(connection))


def create_database(path: Path) -> None:
    """It appears whole, so an empty database is always a damaged one."""
    draft = path.with_suffix(".new")
    draft.unlink(missing_ok=True)
    with closing(Database(draft)) as database:
        steps.apply(database)
        database.enable_wal()
    draft.replace(path)
