"""The inputs of results in format 1, which recorded a name or a file's digest at most."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from shaftwright.workspace.areas import signals
from shaftwright.workspace.project import Item, Project, to_json
from shaftwright.workspace.provenance import Aspect, Input, since_changed


def by_name(project: Project, result: Item, aspect: Aspect, name: str, **arguments: Any) -> Input:
    """An input that was saved later than the result counts as changed."""
    item = project.get(aspect.kind, name)
    is_later = item is not None and item.revision > result.revision
    return since_changed(aspect.named(name, item, **arguments), is_later)


def channels_as_used(
    project: Project,
    result: Item,
    recording: str,
    channels: Sequence[str],
    state: dict[str, Any] | None,
) -> list[Input]:
    """`state` holds the corrections of that time, and the file's `sha256`."""
    item, used = signals.RECORDINGS.get(project, recording), None
    if item and state and item.file_digest == state["sha256"]:
        corrections = {key: value for key, value in state.items() if key != "sha256"}
        # Caches tell items apart by revision, so the earlier version needs one of its own.
        used = replace(item, text=to_json(corrections), revision=-result.revision)
    return [signals.CHANNEL.named(recording, used, channel=name) for name in channels]
