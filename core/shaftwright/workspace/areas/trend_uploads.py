"""The uploads that a trend's readings come from. Refused recordings are kept to be corrected."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from shaftwright.errors import InputError
from shaftwright.files.archive import Upload, files_in, lay_out, pack, unpack
from shaftwright.files.dates import DateOrder, DateOrderError
from shaftwright.files.tables import read_table
from shaftwright.files.times import check_date_order
from shaftwright.forecasting.trend.file_kinds import is_recording, manifest_in
from shaftwright.forecasting.trend.history import TrendHistory
from shaftwright.forecasting.trend.reading import read_history, typed_options
from shaftwright.progress import Progress
from shaftwright.workspace.areas.trends import TRENDS, load_history, save_history
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.project import Conflict, Item, Project


@dataclass(frozen=True)
class UploadRefusal:
    cause: str
    options: dict[str, Any]
    """Those with which `read_upload` was called."""
    date_orders: dict[DateOrder, str] = field(default_factory=dict)
    """The choices, if the order of the dates is the cause."""


@dataclass(frozen=True)
class TrendUpload:
    """Its file is a zip of the files as they came."""

    table: str
    """The manifest, or the one table of indicators. Empty where there is neither."""
    files: int
    date_order: DateOrder | None = None
    refusal: UploadRefusal | None = None


UPLOADS = Kind("trend upload", TrendUpload)


def store_upload(
    project: Project,
    uploads: Iterable[Upload],
    date_order: DateOrder | None = None,
    encoding: str | None = None,
) -> Item:
    """Keep tables, or recordings with or without a manifest, loose or in a zip."""
    with TemporaryDirectory() as temporary:
        (folder := Path(temporary, "files")).mkdir()
        lay_out(uploads, folder, encoding)
        content, packed = _packed(folder, date_order, encoding)
        if content.files == 1 and content.table:
            table = read_table(folder / content.table, expect=("file",), encoding=encoding)
            check_date_order(table, date_order)
        # Dated, so that a job that is run again never takes a later upload for its own.
        first = PurePosixPath(content.table or files_in(folder)[0]).name
        name = f"{first[:200]}, {datetime.now():%Y-%m-%d %H:%M:%S}"
        return UPLOADS.add(project, name, content, file=packed)


def refused(project: Project) -> list[Item]:
    return [item for item in UPLOADS.items(project) if UPLOADS.load(item).refusal]


@lru_cache(maxsize=4)
def manifest_of(item: Item, encoding: str | None) -> pd.DataFrame | None:
    """For correcting. None if the upload has no manifest that can be read."""
    if not (table := UPLOADS.load(item).table):
        return None
    with TemporaryDirectory() as folder:
        unpack(item.file, item.name, Path(folder), {table})
        try:
            return read_table(Path(folder, table), expect=("file",), encoding=encoding).to_frame()
        except InputError:
            return None


def correct_upload(
    project: Project,
    item: Item,
    uploads: Iterable[Upload],
    date_order: DateOrder | None = None,
    encoding: str | None = None,
) -> Item:
    """Add files to a refused upload. They replace its manifest, and its files of the same name."""
    table = UPLOADS.load(item).table
    with TemporaryDirectory() as temporary:
        folder, added = Path(temporary, "files"), Path(temporary, "added")
        added.mkdir()
        unpack(item.file, item.name, folder)
        lay_out(uploads, added, encoding)
        old = [folder / name for name in files_in(folder)]
        beside = (folder / table).parent if table else old[0].parent
        if table and manifest_in(added, encoding):
            (folder / table).unlink()
        for file in (added / name for name in files_in(added)):
            same = [each for each in old if each.name == file.name]
            file.replace(same[0] if len(same) == 1 else beside / file.name)
        content, packed = _packed(folder, date_order, encoding)
        return UPLOADS.save(project, item.name, content, file=packed, revision=item.revision)


def _packed(
    folder: Path, date_order: DateOrder | None, encoding: str | None
) -> tuple[TrendUpload, Path]:
    if not (files := files_in(folder)):
        raise InputError("There is no table and no recording among these files. Choose others.")
    manifest = manifest_in(folder, encoding)
    table = manifest.relative_to(folder).as_posix() if manifest else ""
    if len(files) == 1 and not is_recording(folder / files[0], encoding):
        table = files[0]
    pack(folder, files, packed := folder.with_name("upload.zip"))
    return TrendUpload(table, len(files), date_order), packed


def read_upload(
    project: Project, progress: Progress, *, upload: str, name: str, **options: Any
) -> None:
    """Turn an upload into the trend `name`, or `extend` that trend.

    A refused upload of several files is kept with its cause. `options` are those of
    `read_history` and `typed_options`.
    """
    if (source := UPLOADS.get(project, upload)) is None:
        raise InputError("These files are no longer stored. Correct them and upload them again.")
    try:
        _read(project, progress, source, name, **options)
    except Conflict:
        raise
    except InputError as error:
        if UPLOADS.load(source).files == 1:
            project.delete(source)
            raise
        choices = error.choices if isinstance(error, DateOrderError) else {}
        refusal = UploadRefusal(str(error), {"name": name, **options}, choices)
        UPLOADS.update(project, source, replace(UPLOADS.load(source), refusal=refusal))


def _read(
    project: Project,
    progress: Progress,
    source: Item,
    name: str,
    extend: bool = False,
    bands: str = "",
    velocity: str = "",
    every: str = "",
    **options: Any,
) -> None:
    stored, options = UPLOADS.load(source), options | typed_options(bands, velocity, every)
    if extend:
        options = _measured_like(load_history(TRENDS.require(project, name)), options)
    with TemporaryDirectory() as temporary:
        unpack(source.file, source.name, folder := Path(temporary, "The upload"))
        options |= {"date_order": stored.date_order, "within": folder, "progress": progress}
        history = read_history(folder / stored.table, **options)
    if not extend:
        save_history(project, replace(history, name=name))
        return
    earlier = load_history(over := TRENDS.require(project, name))
    if options["every_s"] and not stored.table and history.sensor:
        hours = earlier.hours[-1] + options["every_s"] / 3600 + history.hours
        history = replace(history, hours=hours, dated=earlier.dated, zones=earlier.zones)
    save_history(project, earlier.joined(history), over)


def _measured_like(trend: TrendHistory, options: dict[str, Any]) -> dict[str, Any]:
    if not options.get("unit") and options.get("scale", 1) == 1:
        options = options | vars(trend.calibration)
    if sensor := trend.sensor:
        options = options | {"bands": sensor.bands, "velocity_band": sensor.velocity_band}
        options["channel"] = options.get("channel") or sensor.channel
    return options
