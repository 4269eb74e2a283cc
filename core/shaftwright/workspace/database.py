"""The workspace's SQLite file: its format version and its transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from shaftwright.errors import InputError

FORMAT_VERSION = 3
INPUTS_SINCE, FEEDS_SINCE = 2, 3
"""The formats that added each result's inputs, and the tables of live feeds."""
FEED_KIND = "live feed"
"""The one kind of item that has rows in those tables too."""
FILE_NAME = "workspace.sqlite"
_BUSY_SECONDS = 60


class DiskError(InputError):
    """The database cannot be read or written, most often because its disk is full."""


class Database:
    def __init__(self, root: Path) -> None:
        self._path = root / FILE_NAME
        self._log = root / f"{FILE_NAME}-wal"
        # The size comes first, since SQLite deletes the log of an empty database on opening it.
        if not self._path.stat().st_size or not (version := self.version()):
            raise lost_database("empty")
        if version > FORMAT_VERSION:
            raise InputError("A newer Shaftwright wrote this workspace. Upgrade.")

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
            raise DiskError(
                f"{FILE_NAME}: {error}. Nothing was changed. "
                "Check that the workspace's disk has room and can be written."
            ) from error

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One writer at a time. What it wrote is on the disk when the block ends."""
        with self.reading() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def _connect(self) -> sqlite3.Connection:
        with suppress(sqlite3.OperationalError):
            return self._open("NORMAL")
        try:
            # A full disk has no room for the shared index. Taking turns needs none.
            return self._open("EXCLUSIVE")
        except sqlite3.OperationalError:
            # A read-only folder takes no log. With none there, the file holds everything.
            if self._log.exists():
                raise
            return self._open("NORMAL", "?immutable=1")

    def _open(self, locking: str, query: str = "") -> sqlite3.Connection:
        address = self._path.as_uri() + query if query else self._path
        connection = sqlite3.connect(
            address, timeout=_BUSY_SECONDS, isolation_level=None, uri=bool(query)
        )
        try:
            connection.row_factory = sqlite3.Row
            # Overwriting deleted rows with zeros would need room in the log for all of them.
            connection.executescript(
                f"PRAGMA locking_mode = {locking}; PRAGMA foreign_keys = ON; "
                "PRAGMA synchronous = FULL; PRAGMA secure_delete = FAST"
            )
        except sqlite3.Error:
            connection.close()
            raise
        return connection


def lost_database(state: str) -> InputError:
    return InputError(
        f"The workspace's database, {FILE_NAME}, is {state}. A copy or a restore was probably cut "
        "short. Nothing was changed, and the stored files are still in the folder 'files'. Restore "
        "the whole workspace from a backup, or start a new one in another folder."
    )
