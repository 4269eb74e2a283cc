"""The workspace: a folder that holds projects."""

import sqlite3
import time
import uuid
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from shaftwright.errors import InputError
from shaftwright.workspace.database import FORMAT_VERSION, INPUTS_SINCE, DiskError
from shaftwright.workspace.file_store import Source
from shaftwright.workspace.project import Conflict, Item, Project, checked_name, unused_name
from shaftwright.workspace.storage import Storage


def default_folder() -> Path:
    from platformdirs import user_data_path

    return user_data_path("shaftwright", appauthor=False)


class Workspace(Storage):
    """The folder in which the app keeps its projects. Opening a new folder makes it one.

    Parameters
    ----------
    root
        By default `shaftwright` in the user's data folder.

    Examples
    --------
    >>> workspace = sw.Workspace("yard")
    >>> hull = workspace.create_project("Hull 12")
    >>> [project.name for project in workspace.projects()], hull.items()
    (['Hull 12'], [])
    """

    def __init__(self, root: Path | str | None = None) -> None:
        super().__init__(Path(root or default_folder()).expanduser().resolve())
        if self.database.version() < FORMAT_VERSION:
            self._upgrade()

    def projects(self) -> list[Project]:
        """Every project, the one worked on last first."""
        with self.database.reading() as connection:
            rows = connection.execute(
                """SELECT id, name FROM projects ORDER BY
                (SELECT max(revision) FROM items WHERE project = id) DESC NULLS LAST, name"""
            )
            return [Project(self, *row) for row in rows]

    def project(self, name_or_id: str) -> Project:
        projects = self.projects()
        for project in projects:
            if name_or_id in (project.id, project.name):
                return project
        names = ", ".join(f"'{project.name}'" for project in projects) or "none"
        raise InputError(f"This workspace has no project '{name_or_id}'. It has: {names}.")

    def create_project(self, name: str) -> Project:
        project = Project(self, uuid.uuid4().hex, checked_name(name))
        self._name(project, "INSERT INTO projects (name, id) VALUES (?, ?)")
        return project

    def rename_project(self, project: Project, name: str) -> Project:
        renamed = Project(self, project.id, checked_name(name))
        self._name(renamed, "UPDATE projects SET name = ? WHERE id = ?")
        return renamed

    def delete_project(self, project: Project) -> None:
        jobs, statement = project.jobs(), "DELETE FROM projects WHERE id = ?"
        self.delete_rows(lambda connection: connection.execute(statement, (project.id,)))
        for job in jobs:
            self.jobs.dismiss(job)

    def adopt(
        self,
        name: str,
        items: Sequence[Item],
        files: Iterable[Source | None],
        add_rows: Iterable[Callable[[sqlite3.Connection, Project], None]] = (),
    ) -> Project:
        """A new project from items made elsewhere and a file for each, wholly or not at all."""
        with ExitStack() as stack:
            staged = [
                stack.enter_context(self.files.staged(file)) if file else None for file in files
            ]
            with self.database.writing() as connection:
                taken = {row[0] for row in connection.execute("SELECT name FROM projects")}
                project = Project(self, uuid.uuid4().hex, unused_name(checked_name(name), taken))
                connection.execute("INSERT INTO projects VALUES (?, ?)", (project.id, project.name))
                newest = time.time_ns()
                for age, (item, file) in enumerate(zip(items, staged, strict=True)):
                    if file:
                        self.files.keep(file)
                    connection.execute(
                        "INSERT INTO items VALUES (?, ?, ?, ?, '', ?, ?, ?, ?)",
                        (
                            *(project.id, item.kind, item.name, newest - age),
                            *(item.saved_at.isoformat(), item.synthetic),
                            *(file.key if file else None, item.text),
                        ),
                    )
                for add in add_rows:
                    add(connection, project)
        return project

    def _upgrade(self) -> None:
        """A workspace that cannot be written stays as it is, and can still be read."""
        from shaftwright.workspace.migrations import add_tables
        from shaftwright.workspace.upgrade import record_inputs

        with suppress(DiskError):
            for project in self.projects() if self.database.version() < INPUTS_SINCE else ():
                record_inputs(project)
            with self.database.writing() as connection:
                add_tables(connection)
                connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def _name(self, project: Project, statement: str) -> None:
        try:
            with self.database.writing() as connection:
                connection.execute(statement, (project.name, project.id))
        except sqlite3.IntegrityError:
            raise Conflict(f"A project '{project.name}' exists. Choose another name.") from None
