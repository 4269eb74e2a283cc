"""What a feed's stored state is still worth after its file was edited."""

import hashlib
from collections.abc import Iterator, Sequence

from shaftwright.feeds import alarm_list as kinds
from shaftwright.feeds.feed_file import Feed
from shaftwright.files.text import name_key
from shaftwright.loads.frozen import CONTROLLER, FROZEN

_JUDGING = {"low", "high", "dead_band", "delay_s", "stale_after_s", "trend"}


def model_digest(feed: Feed) -> str:
    return _digest(feed.model and feed.model.card)


def pressures_digest(feed: Feed) -> str:
    """Of the keys in which a slip would garble the pressures."""
    source, springs = feed.settings.source, set(map(name_key, feed.rig.springs))
    tags = [tag.model_dump(exclude=_JUDGING) for tag in feed.tags if name_key(tag.name) in springs]
    return _digest([source and source.model_dump(exclude={"tag", "every_s", "timeout_s"}), tags])


def possible_alarms(
    feed: Feed, columns: Sequence[str], has_same_model: bool
) -> Iterator[tuple[str, str]]:
    """The name and kind of each alarm on the rows that the feed can still end by itself."""
    yield from ((name, kinds.BAD_QUALITY) for name in columns)
    for tag in feed.tags:
        sides = {"too low": tag.low, "too high": tag.high, FROZEN: tag.heartbeat or None}
        yield from ((tag.name, kind) for kind, given in sides.items() if given is not None)
    if feed.model and has_same_model:
        rig, read = feed.rig, set(map(name_key, columns))
        gauges = [name for name in rig.gauges if name_key(name) in read]
        yield CONTROLLER, FROZEN
        yield from ((name, kind) for name in rig.loads for kind in ("too low", "too high"))
        yield from ((name, kind) for name in gauges for kind in ("dead", "drifting"))
        yield from ((name, "disagrees") for name in rig.springs)


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()
