"""Format 2 records each result's inputs. This finds them for the results of format 1."""

from shaftwright.errors import InputError
from shaftwright.workspace import areas
from shaftwright.workspace.kinds import KINDS
from shaftwright.workspace.project import PROVENANCE, Project, to_json
from shaftwright.workspace.provenance import Input, record_of


def record_inputs(project: Project) -> None:
    """It changes nothing else of an item, and can be run again after an interruption."""
    areas.load_all()
    # Oldest first, since a result inherits the inputs of the results that it used.
    for item in reversed(project.items()):
        kind = KINDS.get(item.kind)
        if kind is None or kind.format_1_inputs is None or PROVENANCE in item.data:
            continue
        try:
            record = record_of(project, kind.format_1_inputs(project, item))
        except (InputError, KeyError, TypeError):
            # A result whose inputs cannot be found must not count as current.
            record = record_of(project, [Input(item.kind, item.name, "unknown")])
        with project.workspace.database.writing() as connection:
            connection.execute(
                "UPDATE items SET data = ? WHERE project = ? AND kind = ? AND name = ?",
                (to_json(item.data | {PROVENANCE: record}), project.id, item.kind, item.name),
            )
