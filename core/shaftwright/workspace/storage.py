"""A workspace's folder: its database, its stored files and its jobs."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shaftwright.workspace.database import Database
from shaftwright.workspace.file_store import FileStore
from shaftwright.workspace.jobs import Jobs


class Storage:
    def __init__(self, root: Path) -> None:
        self.root = root
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.files = FileStore(root)
        self.database = Database(root)
        self.jobs = Jobs(root, self.database)

    @contextmanager
    def deleting(self) -> Iterator[sqlite3.Connection]:
        """A transaction that deletes rows. Their files go once it is safely committed."""
        with self.database.writing() as connection:
            yield connection
        with self.database.writing() as connection:
            used = connection.execute("SELECT file FROM items WHERE file IS NOT NULL")
            self.files.sweep([row[0] for row in used])
