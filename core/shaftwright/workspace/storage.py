"""A workspace's folder: its database, its stored files and its jobs."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from shaftwright.workspace.database import FILE_NAME, Database, DiskError, lost_database
from shaftwright.workspace.file_store import FileStore
from shaftwright.workspace.jobs import Jobs

# Enough for the log of a deletion that frees about a gigabyte of rows.
_RESERVE_BYTES = 2**20


class Storage:
    def __init__(self, root: Path) -> None:
        self.root, self._reserve = root, root / "reserve"
        self.files = FileStore(root)
        if not (root / FILE_NAME).exists():
            self._create()
        self.database = Database(root)
        self.jobs = Jobs(root, self.database)
        self._keep_reserve()

    def delete_rows(self, delete: Callable[[sqlite3.Connection], object]) -> None:
        """Run `delete` as one transaction. The rows' files go once it is safely committed."""
        try:
            self._delete_rows(delete)
        except DiskError:
            # Deleting is how a full disk gets room, but it needs a little room itself.
            with suppress(OSError):
                self._reserve.unlink()
            self._delete_rows(delete)
        self._keep_reserve()

    def _delete_rows(self, delete: Callable[[sqlite3.Connection], object]) -> None:
        with self.database.writing() as connection:
            delete(connection)
        with suppress(DiskError), self.database.writing() as connection:
            used = connection.execute("SELECT file FROM items WHERE file IS NOT NULL")
            self.files.sweep([row[0] for row in used])

    def _keep_reserve(self) -> None:
        with suppress(OSError):
            if not self._reserve.exists() or self._reserve.stat().st_size < _RESERVE_BYTES:
                self._reserve.write_bytes(os.urandom(_RESERVE_BYTES))  # no disk can compress these

    def _create(self) -> None:
        from filelock import FileLock

        from shaftwright.workspace.migrations import create_database

        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self.root / "migration.lock"):
            if (self.root / FILE_NAME).exists():
                return
            if any(self.root.glob(f"{FILE_NAME}-wal")) or not self.files.is_empty():
                raise lost_database("missing")
            create_database(self.root / FILE_NAME)
