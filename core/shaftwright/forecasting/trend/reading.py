"""A history from a table of indicators, or from a manifest of recordings and their times."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from shaftwright.errors import InputError
from shaftwright.files.dates import DAY, DateOrder, DateOrderError
from shaftwright.files.folders import inside, located
from shaftwright.files.recordings import Channel, read_recording
from shaftwright.files.tables import Column, Table, read_table
from shaftwright.files.text import name_key, quoted
from shaftwright.files.times import TimeColumn
from shaftwright.forecasting.trend.history import (
    MAX_READINGS,
    Indicator,
    Sensor,
    TrendHistory,
    in_unit,
)
from shaftwright.forecasting.trend.indicators import Band, indicators_of, octave_bands
from shaftwright.progress import Progress, silent

_NO_INDICATOR = re.compile(
    r"no\.?|nr\.?|#|index|row|id|snapshot|reading|column \d+|synthetic|.*\b(hours|date|time)\b.*"
)
_STEADY_SPEED = 1.1


def read_history(
    path: str | Path,
    *,
    channel: str | None = None,
    rate_hz: float | None = None,
    bands: Sequence[Band] = (),
    date_order: DateOrder | None = None,
    encoding: str | None = None,
    within: Path | None = None,
    progress: Progress = silent,
) -> TrendHistory:
    """Read a bearing's readings over time, for `assess_trend`.

    Parameters
    ----------
    path
        A table of times and indicators. With a column `file` it is a manifest of recordings.
    channel, rate_hz
        Of a manifest's recordings. By default the first channel, and each file's own rate.
    bands
        The (low, high) bands in Hz whose energy is an indicator. By default the top octaves.
    date_order
        "dmy", "mdy" or "ymd", for dates that can be read in more than one order.
    encoding
        The code page of a table that is not Unicode. By default this computer's.
    within
        A folder that a manifest's files must lie in.
    progress
        Called with the share done and a few words.

    Returns
    -------
    The history, in order of time.

    Examples
    --------
    >>> np.savetxt("pump.csv", [(0, 2.1), (24, 2.2)], "%g;%g", header="t [h];RMS", comments="")
    >>> sw.read_trend_history("pump.csv").indicator("RMS").values.tolist()
    [2.1, 2.2]
    """
    path = Path(path)
    table = read_table(path, expect=("file",), encoding=encoding)
    if len(table) > MAX_READINGS:
        raise InputError(f"{table.name}: it has over {MAX_READINGS:,} readings. Thin it out.")
    time = TimeColumn.find(table, date_order, prefer_elapsed=True)
    history = _times(table, time)
    warnings = [*table.notes, *_speed_warning(table)]
    if table.has("file"):
        files = [
            within / inside(within, path, file) if within else located(path.parent, file)
            for file in table.texts("file")
        ]
        channels = _channels(table, files, channel, rate_hz, warnings, progress)
        indicators, sensor = measured(channels, bands)
    else:
        indicators, sensor = _tabulated(table, time.columns), None
    marks = table.texts("synthetic", blanks=True) if table.has("synthetic") else []
    synthetic = any(name_key(mark) in ("yes", "true", "1") for mark in marks)
    history = replace(history, indicators=indicators, sensor=sensor, synthetic=synthetic)
    return replace(history, warnings=tuple(warnings[:20])).rows(np.argsort(history.hours))


def one_reading(like: TrendHistory, name: str, channel: Channel, time: str) -> TrendHistory:
    """A recording at a typed time, measured as those of `like` were."""
    table = Table.from_frame(pd.DataFrame({"Time" if like.dated else "Time [h]": [time]}), name)
    try:
        history = _times(table, TimeColumn.find(table))
    except DateOrderError:
        raise InputError(
            f"{quoted(time)} can mean more than one date. Write the year first, as in 2026-02-03."
        ) from None
    indicators, sensor = measured([(name, channel)], like.sensor.bands if like.sensor else ())
    return replace(history, indicators=indicators, sensor=sensor)


def measured(
    channels: Iterable[tuple[str, Channel]], bands: Sequence[Band] = ()
) -> tuple[tuple[Indicator, ...], Sensor]:
    """The indicators of named recordings, which are taken one at a time."""
    recordings = iter(channels)
    first_name, first = next(recordings)
    sensor = Sensor(first.name, first.rate_hz, tuple(bands) or octave_bands(first.rate_hz))
    rows = []
    for name, channel in chain([(first_name, first)], recordings):
        sensor.check_rate(channel.rate_hz, name)
        samples = in_unit(channel.samples, channel.unit, first.unit, name)
        try:
            rows.append(indicators_of(replace(first, samples=samples), sensor.bands))
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    indicators = tuple(
        Indicator(title, unit, np.array([row[title][0] for row in rows]))
        for title, (_, unit) in rows[0].items()
    )
    return indicators, sensor


def _channels(
    table: Table,
    files: list[Path],
    name: str | None,
    rate_hz: float | None,
    warnings: list[str],
    progress: Progress,
) -> Iterator[tuple[str, Channel]]:
    rates = table.numbers("rate", "Hz", blanks=True) if table.has("rate") else [np.nan] * len(table)
    usual = None
    for number, (file, rate) in enumerate(zip(files, rates, strict=True)):
        progress(number / len(files), f"Reading recording {number + 1} of {len(files)}")
        recording = read_recording(file, rate_hz if rate_hz or np.isnan(rate) else float(rate))
        # Files may list their channels in another order, and the sensor must stay the same.
        is_there = any(each.name == usual for each in recording.channels)
        channel = recording.channel(usual if is_there else name)
        usual = usual or channel.name
        flaws = (each for each in recording.warnings if each.startswith(quoted(channel.name)))
        warnings += [f"{file.name}: {flaw}" for flaw in flaws]
        yield file.name, channel


def _tabulated(table: Table, clocks: Sequence[Column]) -> tuple[Indicator, ...]:
    indicators = tuple(
        Indicator(column.name, column.unit or "", table.numbers(column.name, blanks=True))
        for column in table.columns
        if column.holds_numbers
        and column not in clocks
        and column.kind not in ("time", "frequency")
        and not _NO_INDICATOR.fullmatch(name_key(column.name).replace("_", " "))
    )
    if not indicators:
        raise InputError(
            f"{table.name}: there is neither a column 'file' nor an indicator. Add one, as in "
            "'RMS [mm/s]'."
        )
    return indicators


def _times(table: Table, time: TimeColumn) -> TrendHistory:
    """A history of the table's times, with no indicator yet."""
    column, times = time.columns[0], time.read(table)
    hours = table.numbers(column, "h") if time.is_elapsed else times.seconds / 3600
    # Unlike a log's rows, a trend's readings may be days apart.
    if times.scale.kind == "times of day" and times.seconds.max() >= DAY:
        place = table.place(int(np.argmax(times.seconds >= DAY)), column)
        raise InputError(f"{place}: the times pass midnight and there is no date. Add the dates.")
    if (repeats := pd.Series(hours).duplicated()).any():
        raise InputError(
            f"{table.place(int(repeats.argmax()), column)}: an earlier row has this time too. "
            "Keep one reading for each time, and one bearing in a table."
        )
    return TrendHistory(table.name, hours, times.scale.kind == "dates", (), zones=times.scale.zones)


def _speed_warning(table: Table) -> list[str]:
    if not table.has("speed") or table.column("speed").kind != "frequency":
        return []
    speeds = pd.Series(table.numbers("speed", "rpm", blanks=True))
    if not speeds.max() > _STEADY_SPEED * speeds.min():
        return []
    return [
        f"The speed ranges from {speeds.min():g} to {speeds.max():g} rpm, and vibration changes "
        "with it. Trend the readings of one speed."
    ]
