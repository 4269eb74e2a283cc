"""The feed file: what to read, and by which model and limits to judge it."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar, get_args

from pydantic import Field

from shaftwright.errors import InputError, validated
from shaftwright.feeds.growing_log import LogSource
from shaftwright.feeds.modbus import ModbusSource
from shaftwright.feeds.opcua import OpcUaSource
from shaftwright.feeds.readings import quantity_of
from shaftwright.feeds.recording_settings import RecordingsSettings
from shaftwright.feeds.tags import MAX_TAGS, Delay, FeedSection, Name, Seconds, Tag
from shaftwright.files.tables import read_table
from shaftwright.files.text import listed, name_key, quoted, read_text
from shaftwright.files.toml import parse_toml
from shaftwright.loads.alarms import DELAY_S
from shaftwright.loads.campaign import Rig
from shaftwright.loads.limits import Limits
from shaftwright.loads.methods import LoadModel
from shaftwright.mechanics.raft import Raft

Source = LogSource | ModbusSource | OpcUaSource
AnySource = TypeVar("AnySource")

_SOURCES: dict[str, type[Source]] = {
    "file": LogSource,
    "modbus": ModbusSource,
    "opcua": OpcUaSource,
}
_NUMBER_KEYS = ("scale", "offset", "low", "high", "dead_band", "delay_s", "stale_after_s")
_REMARKS = ("description", "comment", "remark", "remarks", "note", "notes")
NO_RIG = Rig((), (), (), ())


class FeedSettings(FeedSection, Generic[AnySource]):
    name: Name | None = None
    model: str | None = None
    limits: str | None = None
    raft: str | None = None
    ranges: str | None = None
    stale_after_s: Seconds = 30.0
    frozen_after_s: Seconds | None = None
    delay_s: Delay = DELAY_S
    dead_band_kg: float | None = Field(default=None, ge=0)
    keep_MB: float = Field(default=200.0, ge=1, le=20_000)
    synthetic: bool = False
    source: AnySource | None = None
    recordings: tuple[RecordingsSettings, ...] = Field(default=(), max_length=64)


@dataclass(frozen=True, eq=False)
class Feed:
    """A feed file with the files that it names."""

    name: str
    folder: Path
    settings: FeedSettings[Any]
    model: LoadModel | None = None
    limits: Limits | None = None
    raft: Raft | None = None
    ranges: Limits | None = None

    @classmethod
    def read(cls, path: str | Path) -> Feed:
        path = Path(path)
        folder, settings = path.resolve().parent, read_settings(path)
        if not settings.model:
            feed = cls(settings.name or path.stem, folder, settings)
        else:
            model = LoadModel.load(folder / settings.model)
            limits, ranges = (
                read(read_table(folder / file, expect=(kind,)), model.rig) if file else None
                for read, file, kind in (
                    (Limits.of_loads, settings.limits, "load"),
                    (Limits.of_springs, settings.ranges, "spring"),
                )
            )
            raft = Raft.read(folder / settings.raft) if settings.raft else None
            feed = cls(settings.name or path.stem, folder, settings, model, limits, raft, ranges)
        try:
            feed._check()
        except InputError as error:
            raise InputError(f"{path.name}: {error}") from None
        return feed

    @property
    def rig(self) -> Rig:
        return self.model.rig if self.model else NO_RIG

    @property
    def tags(self) -> tuple[Tag, ...]:
        return self.settings.source.tag if self.settings.source else ()

    @property
    def other_tags(self) -> list[Tag]:
        """Those that measure something, and are no input of the load model."""
        inputs = set(map(name_key, (*self.rig.springs, *self.rig.gauges)))
        return [at for at in self.tags if not at.heartbeat and name_key(at.name) not in inputs]

    @property
    def unread_gauges(self) -> list[str]:
        """The model's gauges for which a controller has no tag."""
        tags = {name_key(tag.name) for tag in self.tags}
        return [at for at in self.rig.gauges if self.is_polled and name_key(at) not in tags]

    @property
    def is_polled(self) -> bool:
        return isinstance(self.settings.source, ModbusSource | OpcUaSource)

    @property
    def is_synthetic(self) -> bool:
        marked = self.settings.synthetic or any(at.synthetic for at in self.settings.recordings)
        return marked or bool(self.model and self.model.card.synthetic)

    @property
    def sources(self) -> tuple[str, ...]:
        """In words."""
        own = [self.settings.source.description] if self.settings.source else []
        return *own, *(f"the recordings of {at.bearing}" for at in self.settings.recordings)

    @property
    def trends(self) -> tuple[str, ...]:
        """The names of those that it may continue."""
        bearings = (at.bearing for at in self.settings.recordings)
        return tuple(dict.fromkeys([*map(self.trend_of, self.other_tags), *bearings]))

    def trend_of(self, tag: Tag) -> str:
        return tag.trend or self.name

    @property
    def caveat(self) -> str | None:
        return self.model.caveat if self.model else None

    def _check(self) -> None:
        settings, rig = self.settings, self.rig
        if not settings.model and (settings.limits or settings.raft or settings.ranges):
            raise InputError("limits, raft and ranges belong to a load model. Add the key model.")
        if not settings.source and (settings.model or not settings.recordings):
            raise InputError('there is no [source]. Add one, with a line such as file = "log.csv".')
        if settings.source and not (settings.model or self.other_tags):
            raise InputError("there is nothing to watch. Add a load model, or a [[source.tag]].")
        if (
            self.is_polled
            and settings.source
            and settings.stale_after_s < 2 * settings.source.every_s
        ):
            raise InputError("stale_after_s must be at least twice every_s. Raise it.")
        bearings = [at.bearing for at in settings.recordings]
        for names in ([*rig.loads, *(tag.name for tag in self.tags)], bearings):
            if twice := [key for key, count in Counter(map(name_key, names)).items() if count > 1]:
                again = next(name for name in reversed(names) if name_key(name) in twice)
                raise InputError(f"{quoted(again)} names two things. Give each its own name.")
        # Readings at other times would pass for the recordings' own speed, and raise their alarms.
        for name in set(map(self.trend_of, self.other_tags)) & set(bearings):
            raise InputError(
                f"the trend {quoted(name)} is of recordings, and tags would join it too. Give "
                "them another with the key trend."
            )
        if self.is_polled:
            self._check_inputs()
        if self.model and self.limits and (self.raft or self.ranges):
            from shaftwright.loads.pressure_constraints import PressureConstraints

            # Another rig's raft must not come to light only when advice is needed.
            PressureConstraints.of(self.model, self.limits, self.raft, self.ranges)

    def _check_inputs(self) -> None:
        tags, rig = {name_key(tag.name): tag for tag in self.tags}, self.rig
        if missing := [name for name in rig.springs if name_key(name) not in tags]:
            others = [tag.name for tag in self.other_tags]
            raise InputError(
                f"the model needs a tag for {listed(missing)}. Name each as the model does."
                + f" The tags that it does not know are {listed(others)}." * bool(others)
            )
        for names, unit in ((rig.springs, "MPa"), (rig.gauges, "µε")):
            for tag in filter(None, (tags.get(name_key(name)) for name in names)):
                quantity_of(tag.name, tag.unit).in_unit(1.0, unit)


def read_settings(path: Path) -> FeedSettings[Any]:
    data = parse_toml(read_text(path), path.name)
    kind: Any = LogSource
    if isinstance(source := data.get("source"), dict):
        if len(keys := source.keys() & _SOURCES.keys()) != 1:
            raise InputError(f"{path.name}: [source] needs one of the keys file, modbus and opcua.")
        kind = _SOURCES[keys.pop()]
        if isinstance(source.get("tags"), str) and isinstance(source.get("tag", []), list):
            source["tag"] = _tag_list(path.parent / source.pop("tags"), kind) + source.get(
                "tag", []
            )
    return validated(FeedSettings[kind], data, path.name)


def _tag_list(path: Path, source: type[Source]) -> list[Tag]:
    """A table with a row for each tag, whose columns are the tag's keys."""
    table = read_table(path, expect=("name",))
    if len(table) > MAX_TAGS:
        raise InputError(f"{table.name}: a feed has at most {MAX_TAGS} tags. Delete the others.")
    tags: list[dict[str, object]] = [{} for _ in range(len(table))]
    for column in table.columns:
        key = name_key(column.name).replace(" ", "_")
        if key in _REMARKS:
            continue
        if column.unit:
            raise InputError(
                f"{table.name}: the column {quoted(column.header)} has a unit, but each tag has "
                "its own. Give that in the column 'unit'."
            )
        is_number = key in _NUMBER_KEYS
        cells = (
            table.numbers(column, blanks=True) if is_number else table.texts(column, blanks=True)
        )
        for tag, cell in zip(tags, cells, strict=True):
            if cell == cell and cell != "":
                tag[key] = cell
    kind = get_args(source.model_fields["tag"].annotation)[0]
    return [validated(kind, tag, table.place(row)) for row, tag in enumerate(tags)]
