"""A history from tables of indicators, or from recordings with or without a manifest."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shaftwright.errors import InputError
from shaftwright.files.archive import files_in
from shaftwright.files.dates import DAY, DateOrder
from shaftwright.files.folders import inside, located
from shaftwright.files.numbers import parse_number
from shaftwright.files.recordings import Channel, read_recording
from shaftwright.files.tables import Table, read_table
from shaftwright.files.text import name_key, quoted
from shaftwright.files.times import TimeColumn
from shaftwright.files.units import symbol_of
from shaftwright.forecasting.trend.file_kinds import (
    holds_indicators,
    is_recording,
    manifest_in,
    readings_in,
)
from shaftwright.forecasting.trend.history import MAX_READINGS, TrendHistory
from shaftwright.forecasting.trend.indicators import (
    AS_STATED,
    Band,
    Calibration,
    Sensor,
    in_unit,
    indicators_of,
    is_bare,
    octave_bands,
    parse_bands,
)
from shaftwright.forecasting.trend.quantities import Indicator
from shaftwright.forecasting.trend.recording_times import in_counting_order, times_of
from shaftwright.progress import Progress, silent

_MOST_WARNINGS = 20


def read_history(
    path: str | Path,
    *,
    channel: str | None = None,
    rate_hz: float | None = None,
    bands: Sequence[Band] = (),
    velocity_band: Band | None = None,
    unit: str = "",
    scale: float = 1.0,
    every_s: float | None = None,
    date_order: DateOrder | None = None,
    encoding: str | None = None,
    within: Path | None = None,
    progress: Progress = silent,
) -> TrendHistory:
    """Read a bearing's readings over time, for `assess_trend`.

    Parameters
    ----------
    path
        A table of times and indicators, a manifest with the columns `file` and `time`, or a
        folder of recordings or of such tables.
    channel, rate_hz
        Of the recordings. By default the first channel, and each file's own rate.
    bands
        The (low, high) bands in Hz whose energy is an indicator. By default the top octaves.
    velocity_band
        The (low, high) band in Hz whose RMS velocity becomes the first indicator.
    unit, scale
        Numbers that have no unit, or are in volts, are multiplied by `scale` to give `unit`.
    every_s
        The time between a folder's recordings, in the order of their names. By default their
        times come from their names or contents.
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
    The history, in order of time. Its `since(time)` leaves out the readings before a renewal,
    and `joined(other)` adds later ones.

    Examples
    --------
    >>> np.savetxt("pump.csv", [(0, 2.1), (24, 2.2)], "%g;%g", header="t [h];RMS", comments="")
    >>> sw.read_trend_history("pump.csv").indicator("RMS").values.tolist()
    [2.1, 2.2]
    """
    path, calibration = Path(path), Calibration(symbol_of(unit), scale)
    measuring = Measuring(channel, rate_hz, tuple(bands), velocity_band, calibration)
    reader = _Reader(measuring, date_order, encoding, within, progress)
    if path.is_dir():
        return reader.folder(path, every_s)
    if is_recording(path, encoding):
        raise InputError(
            f"{path.name}: this is one recording, and a trend needs many. Give their folder, a "
            "manifest of them, or a table of indicators such as 'RMS [mm/s]' over hours or days."
        )
    return reader.table(path)


def typed_options(bands: str = "", velocity: str = "", every: str = "") -> dict[str, Any]:
    """Those options of `read_history` that are typed as text, such as `10-1000` or `6 h`."""
    if len(velocity_bands := parse_bands(velocity)) > 1:
        raise InputError(f"{quoted(velocity)} is more than one band. Give one, as in 10-1000.")
    return {
        "bands": parse_bands(bands),
        "velocity_band": next(iter(velocity_bands), None),
        "every_s": parse_number(every, "s") if every.strip() else None,
    }


@dataclass(frozen=True)
class Measuring:
    """How recordings become indicators."""

    channel: str | None = None
    rate_hz: float | None = None
    bands: tuple[Band, ...] = ()
    velocity_band: Band | None = None
    calibration: Calibration = AS_STATED


def one_reading(like: TrendHistory, name: str, channel: Channel, time: str) -> TrendHistory:
    """A recording at a typed time, measured as those of `like` were."""
    hours, sensor = np.array([like.hours_of(time)]), like.sensor
    how = (
        Measuring(bands=sensor.bands, velocity_band=sensor.velocity_band) if sensor else Measuring()
    )
    columns, sensor = measured([(name, channel)], replace(how, calibration=like.calibration))
    return replace(like, name=name, hours=hours, columns=columns, sensor=sensor, warnings=())


def measured(
    channels: Iterable[tuple[str, Channel]], how: Measuring
) -> tuple[tuple[Indicator, ...], Sensor]:
    """The indicators of named recordings, which are taken one at a time."""
    recordings = iter(channels)
    first_name, first = next(recordings)
    bands = how.bands or octave_bands(first.rate_hz)
    sensor, rows = Sensor(first.name, first.rate_hz, bands, how.velocity_band), []
    for name, channel in chain([(first_name, first)], recordings):
        sensor.check_rate(channel.rate_hz, name)
        samples = in_unit(channel.samples, channel.unit, first.unit, name)
        samples, unit = how.calibration.applied(samples, first.unit)
        try:
            alike = replace(first, samples=samples, unit=unit)
            rows.append(indicators_of(alike, bands, how.velocity_band))
        except InputError as error:
            option = "--velocity" if error.option == "--band" else error.option
            raise InputError(f"{name}: {error}", option) from None
    indicators = tuple(
        Indicator(title, unit, np.array([row[title][0] for row in rows]))
        for title, (_, unit) in rows[0].items()
    )
    return indicators, sensor


@dataclass(frozen=True)
class _Reader:
    how: Measuring
    date_order: DateOrder | None
    encoding: str | None
    within: Path | None
    progress: Progress

    def folder(self, folder: Path, every_s: float | None) -> TrendHistory:
        if manifest := manifest_in(folder, self.encoding):
            return self.table(manifest)
        if not (files := in_counting_order([folder / name for name in files_in(folder)])):
            raise InputError(f"{folder.name}: there are no recordings and no tables. Add some.")
        if holds_indicators(files[0], self.encoding):
            return reduce(TrendHistory.joined, map(self.table, files))
        table = times_of(files, every_s, folder.name)
        history = _times(table, TimeColumn.find(table, self.date_order))
        return _finished(self._recordings(history, files, np.full(len(files), np.nan)))

    def table(self, path: Path) -> TrendHistory:
        table = read_table(path, expect=("file",), encoding=self.encoding)
        if len(table) > MAX_READINGS:
            raise InputError(f"{table.name}: it has over {MAX_READINGS:,} readings. Thin it out.")
        time = TimeColumn.find(table, self.date_order, prefer_elapsed=True)
        marks = table.texts("synthetic", blanks=True) if table.has("synthetic") else []
        synthetic = any(name_key(mark) in ("yes", "true", "1") for mark in marks)
        history = replace(_times(table, time), warnings=table.notes, synthetic=synthetic)
        columns = readings_in(table, time.columns)
        if not table.has("file"):
            return _finished(self._calibrated(history, columns))
        files = [
            self.within / inside(self.within, path, at) if self.within else located(path.parent, at)
            for at in table.texts("file")
        ]
        rates = np.full(len(table), np.nan)
        if table.has("rate"):
            rates = table.numbers("rate", "Hz", blanks=True)
        duties = tuple(each for each in columns if each.duty)
        return _finished(self._recordings(replace(history, columns=duties), files, rates))

    def _calibrated(self, history: TrendHistory, columns: Sequence[Indicator]) -> TrendHistory:
        calibration, found = self.how.calibration, []
        for each in columns:
            if not (each.duty or each.is_shape):
                values, unit = calibration.applied(each.values, each.unit)
                each = replace(each, values=values, unit=unit)
            found.append(each)
        history = replace(history, columns=tuple(found), calibration=calibration)
        if not any(is_bare(each.unit) and not (each.duty or each.is_shape) for each in columns):
            history = replace(
                history, warnings=(*calibration.unused(history.name), *history.warnings)
            )
        if not history.indicators:
            raise InputError(
                f"{history.name}: there is neither a column 'file' nor an indicator. Add one, as "
                "in 'RMS [mm/s]'."
            )
        return history

    def _recordings(
        self, history: TrendHistory, files: list[Path], rates: np.ndarray
    ) -> TrendHistory:
        warnings = list(history.warnings)
        indicators, sensor = measured(self._channels(files, rates, warnings), self.how)
        history = replace(history, sensor=sensor, calibration=self.how.calibration)
        return replace(history, columns=indicators + history.columns, warnings=tuple(warnings))

    def _channels(
        self, files: list[Path], rates: np.ndarray, warnings: list[str]
    ) -> Iterator[tuple[str, Channel]]:
        usual, given = None, self.how.rate_hz
        for number, (file, rate) in enumerate(zip(files, rates, strict=True)):
            self.progress(number / len(files), f"Reading recording {number + 1} of {len(files)}")
            recording = read_recording(file, given if given or np.isnan(rate) else float(rate))
            # Files may list their channels in another order, and the sensor must stay the same.
            is_there = any(each.name == usual for each in recording.channels)
            channel = recording.channel(usual if is_there else self.how.channel)
            if not usual and not is_bare(channel.unit):
                warnings += self.how.calibration.unused(file.name)
            usual = usual or channel.name
            flaws = (each for each in recording.warnings if each.startswith(quoted(channel.name)))
            warnings += [f"{file.name}: {flaw}" for flaw in flaws]
            yield file.name, channel


def _finished(history: TrendHistory) -> TrendHistory:
    in_order = history.rows(np.argsort(history.hours))
    return replace(in_order, warnings=history.warnings[:_MOST_WARNINGS])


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
