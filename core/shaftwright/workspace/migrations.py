"""The steps from an empty file to today's tables. A released step never changes."""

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


def create_database(path: Path) -> None:
    """It appears whole, so an empty database is always a damaged one."""
    draft = path.with_suffix(".new")
    draft.unlink(missing_ok=True)
    with closing(Database(draft)) as database:
        steps.apply(database)
        database.enable_wal()
    draft.replace(path)
