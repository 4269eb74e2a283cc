"""A project's load limits and spring ranges. One item holds those of all its rigs, by name."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from shaftwright.files.text import name_key
from shaftwright.files.units import convert
from shaftwright.loads.campaign import Rig
from shaftwright.loads.limits import Limits
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import NEW, Item, Project
from shaftwright.workspace.provenance import Input, since_changed

_NAME = "Limits"


@dataclass(frozen=True)
class StoredLimit:
    unit: str
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class StoredLimits:
    loads: dict[str, StoredLimit] = field(default_factory=dict)
    springs: dict[str, StoredLimit] = field(default_factory=dict)


LIMITS = Kind("load limits", StoredLimits)


def limits_item(project: Project) -> Item | None:
    return LIMITS.get(project, _NAME)


def load_limits(item: Item | None, rig: Rig) -> Limits:
    return _limits(_content(item).loads, rig.loads, rig.load_units)


def spring_ranges(item: Item | None, rig: Rig) -> Limits:
    return _limits(_content(item).springs, rig.springs, ("MPa",) * len(rig.springs))


def save_limits(project: Project, based_on: Item | None, **parts: Limits) -> Item:
    """Store the limits of `loads`, of `springs` or of both. Those of other rigs are kept."""
    content = _content(based_on)
    for part, limits in parts.items():
        keys = set(map(name_key, limits.names))
        stored = {k: at for k, at in getattr(content, part).items() if name_key(k) not in keys}
        for at, name in enumerate(limits.names):
            stored[name] = StoredLimit(limits.units[at], *limits.pair(at))
        content = replace(content, **{part: stored})
    return LIMITS.save(project, _NAME, content, revision=based_on.revision if based_on else NEW)


@LIMITS.aspect("of loads", optional=True)
def _of_loads(item: Item | None, names: Sequence[str], units: Sequence[str]) -> object:
    return _figures(_limits(_content(item).loads, names, units))


def as_input(item: Item | None, used: Limits) -> Input:
    """For a result that was judged by `used`. It is out of date unless `item` holds the same."""
    recorded = _of_loads.named(_NAME, item, names=used.names, units=used.units)
    return since_changed(
        recorded, _figures(used) != _of_loads.content(item, used.names, used.units)
    )


def _figures(limits: Limits) -> list[str]:
    """Rounded, since saving limits unchanged may take them through another unit."""
    return [f"{side:.7g}" for side in limits.sides.flat]


def _content(item: Item | None) -> StoredLimits:
    return LIMITS.load(item) if item else StoredLimits()


def _limits(stored: dict[str, StoredLimit], names: Sequence[str], units: Sequence[str]) -> Limits:
    limits = Limits.none(tuple(names), tuple(units))
    by_key = {name_key(name): limit for name, limit in stored.items()}
    for at, (name, unit) in enumerate(zip(names, units, strict=True)):
        limit = by_key.get(name_key(name), StoredLimit(unit))
        for side, value in ((limits.low, limit.low), (limits.high, limit.high)):
            if value is not None:
                side[at] = convert(value, limit.unit, unit)
    return limits
