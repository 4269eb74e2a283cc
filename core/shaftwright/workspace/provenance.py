"""What a stored result was made from, and whether that has changed since.

A result records a digest of exactly the content that it used, such as one channel of a recording.
Digests are of content and not of revisions, so they survive an export, and an edit that is undone.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from typing import Any

from shaftwright.errors import InputError
from shaftwright.files.text import quoted
from shaftwright.results import Verdict
from shaftwright.workspace import areas
from shaftwright.workspace.project import PROVENANCE, Item, Project, json_value, noun_of

_ASPECTS: dict[tuple[str, str], Aspect] = {}


@dataclass(frozen=True)
class Input:
    """One aspect of one item, as it was when a result used it."""

    kind: str
    name: str
    aspect: str
    arguments: dict[str, Any] = field(default_factory=dict)
    digest: str = ""
    """Of the aspect's content. Empty where that content is no longer known."""
    item_digest: str = ""
    """Of the whole item. While this holds, the aspect need not be read again."""


@dataclass(frozen=True)
class Aspect:
    """The part of an item that a result can depend on.

    `content(item, **arguments)` returns JSON values, arrays or dataclasses of them. If the aspect
    is `optional`, a result can be made without the item, and `content` then gets None.
    """

    kind: str
    name: str
    content: Callable[..., object]
    optional: bool = False

    def __post_init__(self) -> None:
        _ASPECTS[self.kind, self.name] = self

    def of(self, item: Item, **arguments: Any) -> Input:
        return self.named(item.name, item, **arguments)

    def named(self, name: str, item: Item | None, **arguments: Any) -> Input:
        """Of the item that has this name, or of its absence."""
        text = json.dumps(arguments, default=json_value)
        digest = _digest(self, item, text) if item or self.optional else ""
        whole = item.digest if item and digest else ""
        return Input(self.kind, name, self.name, json.loads(text), digest, whole)


Format1Inputs = Callable[[Project, Item], Iterable[Input]]
FORMAT_1_INPUTS: dict[str, Format1Inputs] = {}
"""Format 1 recorded no inputs. By kind, how to find them from a result's other fields."""


def inputs_of(project: Project, item: Item) -> list[Input]:
    if PROVENANCE in item.data or item.kind not in FORMAT_1_INPUTS:
        return [Input(**entry) for entry in item.data.get(PROVENANCE, ())]
    try:
        return _with_inherited(project, FORMAT_1_INPUTS[item.kind](project, item))
    except InputError:
        # A result whose inputs cannot be found must not count as current.
        return [Input(item.kind, item.name, "unknown")]


def record_of(project: Project, inputs: Iterable[Input]) -> list[dict[str, Any]]:
    """What a new result stores."""
    return [asdict(used) for used in _with_inherited(project, inputs)]


def _with_inherited(project: Project, inputs: Iterable[Input]) -> list[Input]:
    """The inputs, and those of their own inputs that are still current.

    So relabelling a set outdates its model's diagnoses too, while a model whose training files
    were deleted long ago can still give a current result.
    """
    found: list[Input] = []
    for used in inputs:
        source = project.get(used.kind, used.name)
        earlier = inputs_of(project, source) if source else []
        inherited = [at for at in earlier if not _change(project, at)]
        found += [at for at in (used, *inherited) if at not in found]
    return found


def changes(project: Project, result: Item) -> list[str]:
    """A sentence for each input that has changed. A result with none is current."""
    found = (_change(project, used) for used in inputs_of(project, result))
    return list(dict.fromkeys(filter(None, found)))


def out_of_date(project: Project, result: Item) -> Verdict | None:
    """What to say in place of a result's own verdict, or None while it is current."""
    found = changes(project, result)
    return Verdict("Out of date", "caution", " ".join(found)) if found else None


def dependents(project: Project, item: Item) -> list[Item]:
    """The results that were made from `item`, directly or through another result."""
    return [
        result
        for result in project.items()
        if any((at.kind, at.name) == (item.kind, item.name) for at in inputs_of(project, result))
    ]


def since_changed(used: Input, changed: bool = True) -> Input:
    """For a format 1 result, whose input is known to differ from what is stored now."""
    return replace(used, digest="", item_digest="") if changed else used


def _change(project: Project, used: Input) -> str | None:
    item = project.get(used.kind, used.name)
    if item and item.digest == used.item_digest:
        return None
    aspect = _aspect(used)
    if (
        used.digest
        and aspect
        and aspect.named(used.name, item, **used.arguments).digest == used.digest
    ):
        return None
    return f"The {noun_of(used.kind)} {quoted(used.name)} {'changed' if item else 'was deleted'}."


def _aspect(used: Input) -> Aspect | None:
    if (used.kind, used.aspect) not in _ASPECTS:
        areas.load_all()
    return _ASPECTS.get((used.kind, used.aspect))


@lru_cache(maxsize=512)
def _digest(aspect: Aspect, item: Item | None, arguments: str) -> str:
    try:
        content = aspect.content(item, **json.loads(arguments))
    except InputError:
        return ""
    return hashlib.sha256(
        json.dumps(content, sort_keys=True, default=_hashable).encode()
    ).hexdigest()


def _hashable(value: Any) -> object:
    """An array stands for its bytes, which is far quicker than spelling its numbers."""
    if getattr(value, "ndim", 0) and value.dtype.kind in "biuf":
        return value.shape, hashlib.sha256(value.astype("<f8", order="C", copy=False)).hexdigest()
    return json_value(value)
