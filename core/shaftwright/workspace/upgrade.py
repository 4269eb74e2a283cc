"""Format 2 records each result's inputs. This adds them to the results of format 1."""

from dataclasses import asdict

from shaftwright.workspace import areas
from shaftwright.workspace.project import PROVENANCE, Project, to_json
from shaftwright.workspace.provenance import FORMAT_1_INPUTS, inputs_of


def record_inputs(project: Project) -> None:
    """It changes nothing else of an item, and can be run again after an interruption."""
    areas.load_all()
    # Oldest first, since a result inherits the inputs of the results that it used.
    for item in reversed(project.items()):
        if item.kind in FORMAT_1_INPUTS and PROVENANCE not in item.data:
            record = [asdict(used) for used in inputs_of(project, item)]
            with project.workspace.database.writing() as connection:
                connection.execute(
                    "UPDATE items SET data = ? "
                    "WHERE project = ? AND kind = ? AND name = ? AND revision = ?",
                    (
                        to_json(item.data | {PROVENANCE: record}),
                        *(project.id, item.kind, item.name, item.revision),
                    ),
                )
