"""The workspace's SQLite file: its schema, its format version and its transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock

from shaftwright.errors import InputError

FORMAT_VERSION = 2
_BUSY_SECONDS = 60


class Database:
    def __init__(self, root: Path) -> None:
        self._path = root / "workspace.sqlite"
        with FileLock(root / "migration.lock"):
            version = self.version()
            if version > FORMAT_VERSION:
                raise InputError(f"{root}: a newer Shaftwright wrote this workspace. Upgrade.")
            if version < FORMAT_VERSION:
                from shaftwright.workspace.migrations import migrate

                migrate(self._path)

    def version(self) -> int:
        with self.reading() as connection:
            return connection.execute("PRAGMA user_version").fetchone()[0]

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(self._connect()) as connection:
                yield connection
        except sqlite3.DatabaseError as error:
            if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):
                raise
            raise InputError(
                f"{self._path.name}: {error}. Nothing was changed. "
                "Check that the workspace's disk has room and can be written."
            ) from error

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One writer at a time. What it wrote is on the disk when the block ends."""
        with self.reading() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def _connect(self) -> sqlite3.Connection:
        try:
            return self._open("NORMAL")
        except sqlite3.OperationalError:
            # A full disk has no room for the shared index. Taking turns needs none.
            return self._open("EXCLUSIVE")

    def _open(self, locking: str) -> sqlite3.Connection:
        connection = sqlite3.connect(self._path, timeout=_BUSY_SECONDS, isolation_level=None)
        try:
            connection.row_factory = sqlite3.Row
            connection.executescript(
                f"PRAGMA locking_mode = {locking}; PRAGMA foreign_keys = ON; "
                "PRAGMA synchronous = FULL"
            )
        except sqlite3.Error:
            connection.close()
            raise
        return connection
