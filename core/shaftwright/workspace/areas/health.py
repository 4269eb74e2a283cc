"""Stored health trends and defect checks, and the condition survey that joins them.

A trend's data is `{"hours", "dated", "indicators": [{"name", "unit", "values"}], "warnings",
"sensor", "indicator", "limits": {indicator: value}, "least_rise"}`. A defect check's is
`{"recording", "channel", "source", "geometry", "warnings", "check"}`, which holds its whole
result. An upload's file is a zip of the files as they came.
"""

from collections.abc import Iterable
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from shaftwright.diagnosis.archive import Upload, files_in, lay_out, pack, unpack
from shaftwright.errors import InputError
from shaftwright.files.dates import DateOrder
from shaftwright.files.tables import read_table
from shaftwright.files.times import check_date_order
from shaftwright.forecasting.trend.alarm import LEAST_RISE
from shaftwright.forecasting.trend.assessment import Trend, assess
from shaftwright.forecasting.trend.history import History, Indicator, Sensor
from shaftwright.forecasting.trend.indicators import parse_bands
from shaftwright.forecasting.trend.reading import one_reading, read_history
from shaftwright.progress import Progress
from shaftwright.reports.document import Report
from shaftwright.signals.defect_check import DefectCheck
from shaftwright.signals.orders import DefectOrders
from shaftwright.workspace.areas import signals
from shaftwright.workspace.project import NEW, Conflict, Item, Project
from shaftwright.workspace.status import Status

TREND, UPLOAD, CHECK = "health trend", "trend upload", "defect check"
EXAMPLE_TREND = "Drive-end bearing"
_CHECK = TypeAdapter(DefectCheck)
_SENSOR: TypeAdapter[Sensor | None] = TypeAdapter(Sensor | None)


def load_history(item: Item) -> History:
    data = item.data
    indicators = tuple(
        Indicator(each["name"], each["unit"], np.array(each["values"], float))
        for each in data["indicators"]
    )
    hours, sensor = np.array(data["hours"], float), _SENSOR.validate_python(data["sensor"])
    warnings = tuple(data["warnings"])
    zones = (data.get("zones") and tuple(map(tuple, data["zones"]))) or (
        () if "zones" in data else None
    )
    return History(
        item.name, hours, data["dated"], indicators, warnings, item.synthetic, sensor, zones
    )


def load_trend(item: Item) -> Trend:
    """By the stored choice of indicator and its limit."""
    history = load_history(item)
    name = history.indicator(item.data.get("indicator")).name
    return assess(history, name, limit_of(item, name), item.data.get("least_rise", LEAST_RISE))


def limit_of(item: Item, indicator: str) -> float | None:
    return item.data.get("limits", {}).get(indicator)


def save_history(project: Project, name: str, history: History, over: Item | None = None) -> Item:
    """A new trend, or new readings for the one in `over`, whose settings stay."""
    data = (over.data if over else {}) | {
        "hours": history.hours,
        "dated": history.dated,
        "indicators": [
            asdict(each) | {"values": [None if v != v else v for v in each.values.tolist()]}
            for each in history.indicators
        ],
        "warnings": history.warnings,
        "zones": history.zones,
        "sensor": history.sensor and asdict(history.sensor),
    }
    name, revision = (over.name, over.revision) if over else (project.unused_name(TREND, name), NEW)
    return project.save(TREND, name, data, synthetic=history.synthetic, revision=revision)


def save_settings(
    project: Project, item: Item, indicator: str, limit: float | None, least_rise: float
) -> Item:
    assess(load_history(item), indicator, limit, least_rise)
    limits = item.data.get("limits", {}) | {indicator: limit}
    data = item.data | {"indicator": indicator, "limits": limits, "least_rise": least_rise}
    return project.save(TREND, item.name, data, synthetic=item.synthetic, revision=item.revision)


def add_reading(project: Project, item: Item, recording: Item, channel: str, time: str) -> Item:
    history, chosen = load_history(item), signals.load_recording(recording).channel(channel)
    reading = one_reading(history, recording.name, chosen, time)
    joined = history.joined(replace(reading, synthetic=recording.synthetic))
    return save_history(project, item.name, joined, item)


def store_upload(
    project: Project, uploads: Iterable[Upload], date_order: DateOrder | None = None
) -> Item:
    """Keep a table, or a manifest with its recordings, loose or in a zip."""
    with TemporaryDirectory() as temporary:
        folder, packed = Path(temporary, "files"), Path(temporary, "upload.zip")
        folder.mkdir()
        lay_out(uploads, folder)
        files = files_in(folder)
        tables = [name for name in files if "manifest" in PurePosixPath(name).stem.casefold()]
        if len(tables := tables or files) != 1:
            raise InputError(
                "Upload one table of indicators, or recordings together with one table that is "
                "named 'manifest' and has the columns 'file' and 'time'."
            )
        check_date_order(read_table(folder / tables[0], expect=("file",)), date_order)
        pack(folder, files, packed)
        # Dated, so that a job that is run again never takes a later upload for its own.
        dated = f"{PurePosixPath(tables[0]).name[:200]}, {datetime.now():%Y-%m-%d %H:%M:%S}"
        name = project.unused_name(UPLOAD, dated)
        data = {"table": tables[0], "files": len(files), "date_order": date_order}
        return project.save(UPLOAD, name, data, file=packed, revision=NEW)


def read_upload(
    project: Project,
    progress: Progress,
    *,
    upload: str,
    name: str,
    extend: bool = False,
    channel: str | None = None,
    rate_hz: float | None = None,
    bands: str = "",
) -> None:
    """Turn an upload into the trend `name`, or `extend` that trend. A refused one is not kept."""
    if (source := project.get(UPLOAD, upload)) is None:
        raise InputError("These files are no longer stored. Correct them and upload them again.")
    try:
        sensor = load_history(project.require(TREND, name)).sensor if extend else None
        with TemporaryDirectory() as temporary:
            unpack(source.file, source.name, folder := Path(temporary))
            history = read_history(
                folder / source.data["table"],
                channel=channel or (sensor.channel if sensor else None),
                rate_hz=rate_hz,
                bands=sensor.bands if sensor else parse_bands(bands),
                date_order=source.data.get("date_order"),
                within=folder,
                progress=progress,
            )
        over = project.require(TREND, name) if extend else None
        save_history(project, name, load_history(over).joined(history) if over else history, over)
    except InputError as error:
        if not isinstance(error, Conflict):
            project.delete(source)
        raise


def check_defects(
    project: Project,
    recording: Item,
    channel: str | None,
    speed_rpm: float,
    orders: DefectOrders,
    geometry: list[float] | None = None,
) -> Item:
    """Check one channel, and keep the result in place of that channel's last one."""
    from shaftwright.signals.defects import check_channel

    loaded = signals.load_recording(recording)
    chosen = loaded.channel(channel)
    data = {
        "recording": recording.name,
        "channel": chosen.name,
        "source": _source(recording),
        "geometry": geometry,
        "warnings": loaded.warnings,
        "check": _CHECK.dump_python(check_channel(recording.name, chosen, speed_rpm, orders)),
    }
    return project.save(
        CHECK, _check_name(recording, chosen.name), data, synthetic=recording.synthetic
    )


def check_of(project: Project, recording: Item, channel: str) -> Item | None:
    """The stored check, unless the recording was replaced or corrected since."""
    item = project.get(CHECK, _check_name(recording, channel))
    return item if item and item.data["source"] == _source(recording) else None


def load_check(item: Item) -> DefectCheck:
    return _CHECK.validate_python(item.data["check"])


def survey(project: Project, trend: Item | None, check: Item | None) -> Report:
    """With the project's last diagnosis, if it has one."""
    from shaftwright.reports import condition_survey as parts
    from shaftwright.workspace.areas import diagnosis

    found = []
    if trend:
        found.append(parts.trend_part(load_history(trend), load_trend(trend)))
    if check:
        warnings = check.data["warnings"]
        found.append(parts.defects_part(load_check(check), check.name, warnings, check.synthetic))
    if last := project.latest(diagnosis.VERDICTS):
        diagnoses = diagnosis.load_diagnoses(last)
        found.append(parts.diagnosis_part(diagnoses, last.data["model"], last.synthetic))
    return parts.condition_survey(project.name, found)


def report(project: Project) -> Report | None:
    from shaftwright.workspace.areas.diagnosis import VERDICTS

    trend, check = project.latest(TREND), project.latest(CHECK)
    return survey(project, trend, check) if trend or check or project.latest(VERDICTS) else None


def status(project: Project) -> Status | None:
    item, checked = project.latest(TREND), project.latest(CHECK)
    if item is None:
        if checked is None:
            return None
        check = load_check(checked)
        said = (check.headline, checked.name, check.state, "bearing_defects", checked.synthetic)
        return Status("Bearing health", *said)
    try:
        trend = load_trend(item)
    except InputError as error:
        return Status("Bearing health", "No trend", str(error), "neutral", "health_trend")
    detail = f"{item.name}: {trend.indicator.name} {trend.indicator.written(trend.latest)}"
    state = trend.state
    if checked and (check := load_check(checked)).named:
        detail += f". {check.headline} in {checked.data['recording']}"
        state = "bad" if state == "bad" else "caution"
    return Status("Bearing health", trend.headline, detail, state, "health_trend", item.synthetic)


def add_example(project: Project) -> None:
    from shaftwright.forecasting.trend.example import LIMIT_G, example_history
    from shaftwright.signals.synthetic import EXAMPLE_ORDERS

    item = save_history(project, EXAMPLE_TREND, example_history())
    save_settings(project, item, "RMS", LIMIT_G, LEAST_RISE)
    for name in (signals.HEALTHY_EXAMPLE, signals.WORN_EXAMPLE):
        if recording := project.get(signals.RECORDING, name):
            check_defects(project, recording, None, signals.EXAMPLE_SPEED_RPM, EXAMPLE_ORDERS)


def _check_name(recording: Item, channel: str) -> str:
    return f"{recording.name[:200]}, {channel[:90]}"


def _source(recording: Item) -> dict[str, Any]:
    return {"sha256": recording.file.parent.name, "corrections": recording.data}
