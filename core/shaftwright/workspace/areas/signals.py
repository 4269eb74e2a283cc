"""Stored tables and recordings. The file is kept as it came, and corrections are kept beside it."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from shaftwright.errors import InputError
from shaftwright.files.dates import DateOrder
from shaftwright.files.export import csv_bytes
from shaftwright.files.grids.options import ReadOptions
from shaftwright.files.recordings import Channel, Recording, read_recording, recording_bytes
from shaftwright.files.tables import Table, read_table, table_chunks
from shaftwright.files.text import listed, name_key, quoted
from shaftwright.results import Verdict
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import Item, Project
from shaftwright.workspace.status import Topic

if TYPE_CHECKING:
    import pandas as pd

HEALTHY_EXAMPLE = "Bearing, new"
WORN_EXAMPLE = "Bearing, worn"
EXAMPLE_SPEED_RPM = 1_500.0


@dataclass(frozen=True)
class StoredTable(ReadOptions):
    purpose: str = ""
    """The key of the upload control that offers this table first."""
    date_order: DateOrder | None = None
    headers: dict[str, str] = field(default_factory=dict)
    """A column's place, and its corrected `Name [unit]`. An empty header leaves the column out."""


@dataclass(frozen=True)
class ChannelCorrection:
    """None keeps what the file says. An empty name leaves the channel out."""

    name: str | None = None
    unit: str | None = None
    scale: float = 1.0


@dataclass(frozen=True)
class StoredRecording(ReadOptions):
    rate_hz: float | None = None
    channels: dict[str, ChannelCorrection] = field(default_factory=dict)
    """By the channel's name in the file."""


@dataclass(frozen=True)
class TableChoice:
    """The table that was last chosen for a purpose, which is the item's name. "" is none."""

    table: str


TABLE_CHOICES = Kind("table_choice", TableChoice)
TABLES = Kind("table", StoredTable)
RECORDINGS = Kind("recording", StoredRecording)


@TABLES.aspect("content")
def TABLE_CONTENT(item: Item) -> object:
    """The table as corrected. The file's digest stands for its rows, as a log may be very long."""
    start = next(load_pieces(item, growing=True)).head(100)
    stored = TABLES.load(item)
    columns = [
        (column.place, column.header, start.texts(column, blanks=True)) for column in start.columns
    ]
    return item.file_digest, stored.sheet, stored.date_order, start.notation.mark, columns


@RECORDINGS.aspect("channel")
def CHANNEL(item: Item, channel: str | None) -> object:
    """One channel as corrected. None is the first."""
    found = load_recording(item).channel(channel)
    return found.samples, found.rate_hz, found.unit


def store_upload(
    project: Project, kind: Kind[Any], name: str, content: bytes, **fields: Any
) -> Item:
    """Keep an uploaded file. Another file of the same name stays, and this one gets a number."""
    digest = hashlib.sha256(content).hexdigest()
    for item in kind.items(project):
        is_same = item.name.startswith(name) and item.file_digest == digest
        if is_same and replace(kind.load(item), **fields) == kind.load(item):
            project.restore_file(item, content)
            return item
    return kind.add(project, name, kind.content(**fields), file=(name, content))


def kind_of_upload(item: Item) -> Kind[Any]:
    return TABLES if item.kind == TABLES.key else RECORDINGS


def correct(project: Project, item: Item, **corrections: Any) -> Item:
    """Store what the user says about an upload, unless someone has changed it meanwhile."""
    kind = kind_of_upload(item)
    return kind.update(project, item, replace(kind.load(item), **corrections))


def save_table(
    project: Project, name: str, frame: pd.DataFrame, *, purpose: str = "", synthetic: bool = False
) -> Item:
    """Store a computed table. The upload control whose key is `purpose` then shows it."""
    file = (f"{name.removesuffix('.csv')}.csv", csv_bytes(frame))
    item = TABLES.save(project, name, StoredTable(purpose), file=file, synthetic=synthetic)
    if TABLE_CHOICES.get(project, purpose):
        choose_table(project, purpose, item)
    return item


def choose_table(project: Project, purpose: str, item: Item | None) -> None:
    TABLE_CHOICES.save(project, purpose, TableChoice(item.name if item else ""))


def chosen_table(project: Project, purpose: str) -> Item | None:
    """The table that was last chosen, unless it is deleted. Until one is, the newest of its own."""
    if choice := TABLE_CHOICES.get(project, purpose):
        return TABLES.get(project, TABLE_CHOICES.load(choice).table)
    own = (item for item in TABLES.items(project) if TABLES.load(item).purpose == purpose)
    return next(own, None)


def table_as_uploaded(item: Item) -> Table:
    return replace(read_table(item.file, **TABLES.load(item).keywords), name=item.name)


def pieces_as_uploaded(item: Item, growing: bool = False) -> Iterator[Table]:
    """A long table in consecutive parts."""
    for piece in table_chunks(item.file, growing=growing, **TABLES.load(item).keywords):
        yield replace(piece, name=item.name)


def load_table(item: Item) -> Table:
    return corrected_table(table_as_uploaded(item), item)


def load_pieces(item: Item, *, growing: bool = False) -> Iterator[Table]:
    """A long table as corrected, in consecutive parts. See `table_chunks`."""
    return (corrected_table(piece, item) for piece in pieces_as_uploaded(item, growing))


def corrected_table(table: Table, item: Item) -> Table:
    return table.corrected({int(at): text for at, text in TABLES.load(item).headers.items()})


def save_recording(
    project: Project, name: str, recording: Recording, *, synthetic: bool = False
) -> Item:
    """Store a computed recording, as TDMS since that keeps names, units and rates."""
    file = (f"{name}.tdms", recording_bytes(recording, ".tdms"))
    return RECORDINGS.save(project, name, StoredRecording(), file=file, synthetic=synthetic)


def recording_as_uploaded(item: Item) -> Recording:
    stored = RECORDINGS.load(item)
    return replace(read_recording(item.file, stored.rate_hz, **stored.keywords), name=item.name)


def load_recording(item: Item) -> Recording:
    return corrected_recording(recording_as_uploaded(item), RECORDINGS.load(item).channels)


def corrected_recording(
    recording: Recording, corrections: dict[str, ChannelCorrection]
) -> Recording:
    """With each channel's corrected name, unit and scale. One with no name is left out."""
    channels: dict[str, Channel] = {}
    for channel in recording.channels:
        said = corrections.get(channel.name, ChannelCorrection())
        name = channel.name if said.name is None else said.name
        if not name:
            continue
        if corrections and name_key(name) in channels:
            raise InputError(f"Two channels are named {quoted(name)}. Rename one.")
        corrected = replace(channel, name=name).rescaled(said.scale, said.unit)
        channels[name_key(name) if corrections else name] = corrected
    if not channels:
        raise InputError(f"{recording.name}: every channel is left out. Use at least one.")
    lost = sorted(corrections.keys() - {channel.name for channel in recording.channels})
    warning = f"The corrections to {listed(lost)} fit no channel. Enter and save them again."
    warnings = (*recording.warnings, warning) if lost else recording.warnings
    return Recording(recording.name, tuple(channels.values()), warnings)


def add_example(project: Project) -> None:
    from shaftwright.signals.synthetic import BearingRig, Fault, bearing_vibration

    rig = BearingRig(
        speed_rpm=EXAMPLE_SPEED_RPM,
        channels=2,
        resonances_hz=(1_250, 2_200),
        slip=0.001,
        strike_scatter=0.02,
    )
    faults: dict[str, Fault] = {HEALTHY_EXAMPLE: "healthy", WORN_EXAMPLE: "outer race"}
    for seed, (name, fault) in enumerate(faults.items()):
        rows = bearing_vibration(rig, fault, seconds=1.8, seed=seed)
        channels = tuple(
            Channel(sensor, samples, rig.rate_hz, "g")
            for sensor, samples in zip(("Drive end", "Free end"), rows, strict=True)
        )
        save_recording(project, name, Recording(name, channels), synthetic=True)


def _describe(project: Project, item: Item) -> Verdict:
    """The recording is not read, so that the overview stays quick."""
    return Verdict("Recorded", not_checked=("the condition that it shows",))


TOPICS = (Topic("Signals", "signals", RECORDINGS, _describe),)
