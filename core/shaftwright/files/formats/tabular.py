"""Recordings in CSV, text or a workbook, with or without a header. AEwin exports are such text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files.formats.traces import FileContents, Trace, rate_of_interval
from shaftwright.files.grids.options import ReadOptions, TableRequest
from shaftwright.files.numbers import Notation, read_numeral, value_of
from shaftwright.files.samples import SampleBuffer
from shaftwright.files.tables import Column, Table, joined, table_parts
from shaftwright.files.text import quoted
from shaftwright.files.times import past_midnight, seconds_from_start
from shaftwright.files.units import convert, kind_of, symbol_of

_STATED = re.compile(
    r"(?:(?P<rate>sampl(?:e|ing)[ _]?(?:rate|freq(?:uency)?)|\brate|\bfs)"
    r"|sampl(?:e|ing)[ _]?(?:interval|period)|\bdt|\bdelta[ _]?t|^(?:x|time)?[ _]?increment)"
    r" ?(?:[\[(](?P<unit>[^\])]*)[\])])?[\s:=,;]+(?P<value>[\d.].*)",
    re.IGNORECASE,
)
_SIGNAL_UNIT = re.compile(
    r"^(?:signal |vertical |y ?)?units?[\s:=,;]+([^\s,;]+)[\s,;]*$", re.I | re.M
)
_COUNT = re.compile(
    r"^number of (?:data points|samples)[a-z ]*[\s:=,;]+(\d{1,12})[,;\s]*$", re.I | re.M
)
_MOMENT = re.compile(r"(?:.*[ T])?\d{1,2}:\d\d:\d\d.{0,20}")


def read_tabular(path: Path, options: ReadOptions) -> FileContents:
    buffers: dict[Column, SampleBuffer] = defaultdict(SampleBuffer)
    parts = table_parts(path, TableRequest(**options.keywords, is_recording=True))
    table = joined(_with_numbers_moved(parts, buffers))
    details = "\n".join(table.details)
    if (count := _COUNT.search(details)) and int(count[1]) != len(table):
        state = "is truncated" if len(table) < int(count[1]) else "holds more than one record"
        raise InputError(
            f"{table.name}: the file {state}. It announces {int(count[1]):,} samples and has "
            f"{len(table):,}. Export it again."
        )
    rate_hz, notes = _stated_rate(table)
    unit = symbol_of(found[1]) if (found := _SIGNAL_UNIT.search(details)) else ""
    traces: list[Trace] = []
    warnings, is_single = [*table.notes, *notes], len(table.columns) == 1
    if row := table.empty_row():
        if is_single:
            raise InputError(
                f"{table.name}, row {row}: it is empty, so there is a gap or a second record "
                "starts. Split the file there or, if no sample is missing, delete the row."
            )
        warnings.append(f"Row {row} is empty and was left out. Check that no sample is missing.")
    for column in table.columns:
        first = table.head(20).texts(column, blanks=True)
        if column in buffers:
            samples = buffers[column].samples
            is_unnamed = column.name == f"Column {column.place + 1}"
            may_be_time = is_unnamed and not is_single and not traces
            name = "Channel 1" if is_unnamed and is_single else column.name
            own_unit = column.unit or ("" if may_be_time else unit)
            traces.append(Trace(name, samples, own_unit, rate_hz, may_be_time))
        elif _MOMENT.fullmatch(first[0]):
            seconds = seconds_from_start(table, column)
            traces.append(Trace(column.name, seconds, "s", may_be_time=True))
        elif column.unit and any(first):
            table.numbers(column)  # meant as a channel, so say what is wrong with it
        elif column.unit or not any(first):
            warnings.append(f"The column {quoted(column.name)} holds no signal and was left out.")
    if not table.has_header:
        traces = _with_clock_joined(traces)
    return FileContents(traces, warnings, table.place)


def _with_numbers_moved(
    parts: Iterable[Table], buffers: dict[Column, SampleBuffer]
) -> Iterator[Table]:
    """The parts without their columns of numbers, which go to `buffers` as they are read."""
    values = 0
    for part in parts:
        if not values:
            first = {c: part.head(1).texts(c, blanks=True)[0] for c in part.columns}
            numeric = [c for c in part.columns if c.holds_numbers or first[c].lower() == "nan"]
        values += len(part) * len(numeric) or 1
        runs = list(part.blocks[0].runs)
        for column in numeric:
            buffers[column].add(part.numbers(column, blanks=True), values)
            runs[column.place] = []
        yield replace(part, blocks=(replace(part.blocks[0], runs=runs),))


def _stated_rate(table: Table) -> tuple[float | None, list[str]]:
    """A rate or interval counts with its unit, or as instruments write SI values: 5.0e-04."""
    for line in table.details:
        match = _STATED.search(line)
        if not match:
            continue
        written = re.sub(r"[,;\t]+(?=\D|$)", " ", match["value"])
        numeral = read_numeral(written)
        unit, notes = (numeral.unit or match["unit"]) if numeral else None, []
        if numeral and numeral.exponent and not unit:
            unit = "Hz" if match["rate"] else "s"
            notes = [f"The line {quoted(line)} has no unit, and was read in {unit}."]
        if not numeral or not unit or kind_of(unit) not in ("time", "frequency"):
            continue
        try:
            value = value_of(numeral, Notation(table.notation.mark, grouped=True), unit)
        except InputError as error:
            raise InputError(f"{table.name}, the line {quoted(line)}: {error}") from None
        if kind_of(unit) == "frequency":
            return convert(value, unit, "Hz"), notes
        digits = len(re.sub(r"\D", "", numeral.digits).lstrip("0"))
        return rate_of_interval(convert(value, unit, "s"), max(digits, 4)), notes
    return None, []


def _with_clock_joined(traces: list[Trace]) -> list[Trace]:
    """Some loggers write the time as four columns: hour, minute, second and microsecond."""
    if len(traces) < 5:
        return traces
    hour, minute, second, micro = (trace.samples for trace in traces[:4])
    for values, end in ((hour, 24), (minute, 60), (second, 60), (micro, 1_000_001)):
        if not ((values >= 0) & (values < end) & (values == np.round(values))).all():
            return traces
    if np.mean(np.diff(micro) > 0) < 0.5 or np.mean(np.diff(minute) == 0) < 0.9:
        return traces
    seconds = past_midnight(3_600 * hour + 60 * minute + second + micro / 1e6)
    return [Trace("Clock", seconds, "s"), *traces[4:]]
