"""`shaftwright project`: list, export and import a workspace's projects."""

from pathlib import Path
from typing import Annotated

import typer

from shaftwright.cli.app import WorkspaceOption
from shaftwright.cli.output import JsonOption, OutOption, Rows, show

app = typer.Typer(no_args_is_help=True, help="List, export and import projects.")

ProjectArgument = Annotated[str, typer.Argument(help="The project's name or id.")]


@app.command("list")
def list_projects(workspace: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """List the projects of a workspace."""
    from shaftwright.workspace.store import Workspace

    found = [
        {"name": project.name, "id": project.id, "items": len(project.items())}
        for project in Workspace(workspace).projects()
    ]
    show(as_json, found, Rows("", ["Project", "Id", "Items"], [[*row.values()] for row in found]))


@app.command("export")
def export(
    name: ProjectArgument,
    out: OutOption,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a whole project to one archive."""
    from shaftwright.files.atomic import atomic_stream
    from shaftwright.workspace.archive import export_project
    from shaftwright.workspace.store import Workspace

    project = Workspace(workspace).project(name)
    with atomic_stream(out) as stream:
        export_project(project, stream)
    show(as_json, {"name": project.name, "out": out}, f"Wrote '{project.name}' to {out}.")


@app.command("import")
def import_archive(
    archive: Annotated[Path, typer.Argument(help="An exported project.")],
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add an archive to a workspace, as a new project."""
    from shaftwright.workspace.archive import import_project
    from shaftwright.workspace.store import Workspace

    with archive.open("rb") as stream:
        project = import_project(Workspace(workspace), stream, archive.name)
    show(as_json, {"name": project.name, "id": project.id}, f"Imported '{project.name}'.")
