"""Stored health trends, and the uploads that their readings come from."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files.archive import Upload, files_in, lay_out, pack, unpack
from shaftwright.files.dates import DateOrder
from shaftwright.files.tables import read_table
from shaftwright.files.times import check_date_order
from shaftwright.forecasting.trend.alarm import LEAST_RISE
from shaftwright.forecasting.trend.assessment import Trend, assess
from shaftwright.forecasting.trend.history import Indicator, Sensor, TrendHistory
from shaftwright.forecasting.trend.indicators import parse_bands
from shaftwright.forecasting.trend.reading import one_reading, read_history
from shaftwright.progress import Progress
from shaftwright.workspace.areas import signals
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import Conflict, Item, Project
from shaftwright.workspace.provenance import Input
from shaftwright.workspace.status import Topic

EXAMPLE_TREND = "Drive-end bearing"


@dataclass(frozen=True)
class StoredIndicator:
    name: str
    unit: str
    values: list[float | None]


@dataclass(frozen=True)
class StoredTrend:
    """The fields of a `TrendHistory`, and the user's settings."""

    hours: list[float]
    dated: bool
    indicators: list[StoredIndicator]
    warnings: tuple[str, ...]
    sensor: Sensor | None
    zones: tuple[tuple[float, int], ...] | None = None
    indicator: str | None = None
    limits: dict[str, float | None] = field(default_factory=dict)
    least_rise: float = LEAST_RISE
    sources: tuple[tuple[float, Input], ...] = ()
    """The time and the input of each reading that was taken from a stored recording."""


@dataclass(frozen=True)
class TrendUpload:
    """Its file is a zip of the files as they came."""

    table: str
    files: int
    date_order: DateOrder | None = None


TRENDS = Kind("health trend", StoredTrend)
UPLOADS = Kind("trend upload", TrendUpload)
TRENDED = Topic("Bearing health", "health_trend", TRENDS, lambda _, at: load_trend(at).conclusion)
TOPICS = (TRENDED,)


def load_history(item: Item) -> TrendHistory:
    at = TRENDS.load(item)
    hours = np.array(at.hours)
    indicators = tuple(Indicator(i.name, i.unit, np.array(i.values, float)) for i in at.indicators)
    return TrendHistory(
        item.name, hours, at.dated, indicators, at.warnings, item.synthetic, at.sensor, at.zones
    )


def load_trend(item: Item) -> Trend:
    """By the stored choice of indicator and its limit."""
    stored, history = TRENDS.load(item), load_history(item)
    name = history.indicator(stored.indicator).name
    return assess(history, name, stored.limits.get(name), stored.least_rise)


def save_history(
    project: Project, history: TrendHistory, over: Item | None = None, **changes: Any
) -> Item:
    """A new trend, or new readings for the one in `over`. Its settings stay, but for `changes`."""
    indicators = [
        StoredIndicator(each.name, each.unit, [None if v != v else v for v in each.values.tolist()])
        for each in history.indicators
    ]
    changes |= {name: getattr(history, name) for name in ("dated", "warnings", "sensor", "zones")}
    changes |= {"hours": history.hours.tolist(), "indicators": indicators}
    if over is None:
        stored = StoredTrend(**changes)
        return TRENDS.add(project, history.name, stored, synthetic=history.synthetic)
    stored = replace(TRENDS.load(over), **changes)
    sources = tuple((hours, used) for hours, used in stored.sources if hours in history.hours)
    return TRENDS.save(
        project,
        over.name,
        replace(stored, sources=sources),
        inputs=[used for _, used in sources],
        synthetic=history.synthetic,
        revision=over.revision,
    )


def save_settings(
    project: Project, item: Item, indicator: str, limit: float | None, least_rise: float
) -> Item:
    assess(load_history(item), indicator, limit, least_rise)
    stored = TRENDS.load(item)
    stored = replace(stored, indicator=indicator, limits=stored.limits | {indicator: limit})
    return TRENDS.update(project, item, replace(stored, least_rise=least_rise))


def add_reading(project: Project, item: Item, recording: Item, channel: str, time: str) -> Item:
    history, chosen = load_history(item), signals.load_recording(recording).channel(channel)
    reading = one_reading(history, recording.name, chosen, time)
    joined = history.joined(replace(reading, synthetic=recording.synthetic))
    used = signals.CHANNEL.of(recording, channel=chosen.name)
    added = [(hours, used) for hours in np.setdiff1d(joined.hours, history.hours).tolist()]
    return save_history(project, joined, item, sources=(*TRENDS.load(item).sources, *added))


def current_sources(project: Project, item: Item) -> tuple[tuple[float, Input], ...]:
    """The trend's sources, without those whose recording has changed or was deleted."""
    current = []
    for hours, used in TRENDS.load(item).sources:
        now = signals.RECORDINGS.get(project, used.name)
        if signals.CHANNEL.named(used.name, now, **used.arguments).digest == used.digest:
            current.append((hours, used))
    return tuple(current)


def store_upload(
    project: Project,
    uploads: Iterable[Upload],
    date_order: DateOrder | None = None,
    encoding: str | None = None,
) -> Item:
    """Keep a table, or a manifest with its recordings, loose or in a zip."""
    with TemporaryDirectory() as temporary:
        folder, packed = Path(temporary, "files"), Path(temporary, "upload.zip")
        folder.mkdir()
        lay_out(uploads, folder, encoding)
        files = files_in(folder)
        tables = [name for name in files if "manifest" in PurePosixPath(name).stem.casefold()]
        if len(tables := tables or files) != 1:
            raise InputError(
                "Upload one table of indicators, or recordings together with one table that is "
                "named 'manifest' and has the columns 'file' and 'time'."
            )
        table = read_table(folder / tables[0], expect=("file",), encoding=encoding)
        check_date_order(table, date_order)
        pack(folder, files, packed)
        # Dated, so that a job that is run again never takes a later upload for its own.
        name = f"{PurePosixPath(tables[0]).name[:200]}, {datetime.now():%Y-%m-%d %H:%M:%S}"
        return UPLOADS.add(
            project, name, TrendUpload(tables[0], len(files), date_order), file=packed
        )


def read_upload(
    project: Project,
    progress: Progress,
    *,
    upload: str,
    name: str,
    extend: bool = False,
    channel: str | None = None,
    bands: str = "",
    **options: Any,
) -> None:
    """Turn an upload into the trend `name`, or `extend` that trend. A refused one is not kept.

    `options` are those of `read_history`.
    """
    if (source := UPLOADS.get(project, upload)) is None:
        raise InputError("These files are no longer stored. Correct them and upload them again.")
    try:
        sensor = TRENDS.load(TRENDS.require(project, name)).sensor if extend else None
        with TemporaryDirectory() as temporary:
            unpack(source.file, source.name, folder := Path(temporary))
            history = read_history(
                folder / UPLOADS.load(source).table,
                channel=channel or (sensor.channel if sensor else None),
                bands=sensor.bands if sensor else parse_bands(bands),
                date_order=UPLOADS.load(source).date_order,
                within=folder,
                progress=progress,
                **options,
            )
        over = TRENDS.require(project, name) if extend else None
        history = load_history(over).joined(history) if over else replace(history, name=name)
        save_history(project, history, over)
    except InputError as error:
        if not isinstance(error, Conflict):
            project.delete(source)
        raise


def add_example(project: Project) -> None:
    from shaftwright.forecasting.trend.example import LIMIT_G, example_history

    save_history(project, example_history(EXAMPLE_TREND), indicator="RMS", limits={"RMS": LIMIT_G})
