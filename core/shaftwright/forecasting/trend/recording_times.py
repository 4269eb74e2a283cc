"""When each recording was taken, where no manifest says so."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from shaftwright.errors import InputError
from shaftwright.files import dates, limits
from shaftwright.files.tables import Table
from shaftwright.files.text import quoted

_DATE = r"(?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d"
_CLOCK = r"([0-2]\d)[-_.:h]?([0-5]\d)(?:[-_.:m]?([0-5]\d))?"
_NAMED_MOMENT = re.compile(
    rf"(?<!\d)({_DATE}|\d\d[-_.]\d\d[-_.](?:20)?\d\d)(?:[-_. T]*{_CLOCK})?(?!\d)"
)
_NAMED_HOURS = re.compile(r"(?<![\d.,])(\d+(?:[.,]\d+)?)[ _]?h(?:rs?|ours)?(?![a-z\d])", re.I)
_WRITTEN_DATE = re.compile(
    r"(?<![\d.])(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d\d(?:\d\d)?(?![\d.])"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ]\d\d(?:\d\d)?|[A-Za-z]{3,9} \d\d?, \d{4})"
)
_WRITTEN_TIME = re.compile(r"\d\d?:\d\d:\d\d(?: ?[AP]M)?(?:Z|[-+]\d\d:\d\d)?")
_CLOCK_COLUMNS = re.compile(r"(\d\d?)[,;\t](\d\d?)[,;\t](\d\d?)[,;\t][\d.e+]+[,;\t]")
_HEAD_BYTES = 4_096


def in_counting_order(files: Sequence[Path]) -> list[Path]:
    return sorted(files, key=counting_key)


def counting_key(file: Path | str) -> str:
    """By name, with run2 before run10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), str(file).lower())


def times_of(files: Sequence[Path], every_s: float | None, name: str) -> Table:
    """A time for each file, as a table for the reader of time columns."""
    if every_s is not None:
        if not 1e-3 <= every_s < 1e9:
            raise InputError(f"{every_s:g} s is no time between recordings. Give a positive one.")
        frame = pd.DataFrame({"Time [s]": every_s * np.arange(len(files))})
        return Table.from_frame(frame, name)
    ways: list[tuple[str, Callable[[Path], str | None]]] = [
        ("Time", _moment_in_name),
        ("Time [h]", hours_in_name),
        ("Time", moment_in_content),
    ]
    cause = "neither their names nor their contents show when they were taken"
    for header, time_of in ways:
        found = {file: time for file in files if (time := time_of(file))}
        if len(set(found.values())) == len(files):
            return Table.from_frame(pd.DataFrame({header: list(found.values())}), name)
        if 0 < len(found) < len(files):
            cause = f"{quoted(next(at for at in files if at not in found).name)} shows no time"
        elif found:
            twice = pd.Series(found).duplicated().idxmax()
            cause = f"{quoted(twice.name)} shows the same time as another, {found[twice]}"
    raise InputError(
        f"{name}: the recordings need times, but {cause}. Give the time between them, name them "
        "as in 2026-03-01_0800.wav, or add a table 'manifest' with the columns 'file' and 'time'.",
        option="--every",
    )


def _moment_in_name(file: Path) -> str | None:
    moment = moment_in(file.name)
    return moment and (moment if ":" in moment else f"{moment} 00:00:00")


def moment_in(name: str) -> str | None:
    """The date in a name, with the time of day if one follows it."""
    if not (found := _NAMED_MOMENT.search(name)):
        return None
    date, hour, minute, second = found.groups("00")
    if re.fullmatch(_DATE, date) and len(digits := re.sub(r"\D", "", date)) == 8:
        date = f"{digits[:4]}-{digits[4:6]}-{digits[6:]}"
    date = date.replace("_", "-")
    clock = f" {hour}:{minute}:{second}" if found[2] else ""
    return date + clock if dates.is_date(date) else None


def hours_in_name(file: Path) -> str | None:
    found = _NAMED_HOURS.search(file.stem)
    return found and found[1].replace(",", ".")


def moment_in_content(file: Path) -> str | None:
    if file.suffix.lower() == ".tdms":
        return _start_of_tdms(file)
    if file.suffix.lower() == ".mat":  # Its header says when it was exported.
        return None
    # Dates are ASCII in every code page, also in a WAV's or UFF's header. UTF-16 adds zeros.
    head = limits.first_bytes(file, _HEAD_BYTES).replace(b"\0", b"").decode("ascii", "ignore")
    if clock := _CLOCK_COLUMNS.match(head):
        return "{:0>2}:{:0>2}:{:0>2}".format(*clock.groups())
    head = re.sub(r"(?im)^.*(?:calib|export|print).*$", "", head)
    found = (at for at in _WRITTEN_DATE.finditer(head) if dates.is_date(at[0]))
    if date := next(found, None):
        head = f"{head[date.end() :]} {head[: date.start()]}"
    return " ".join(at[0] for at in (date, _WRITTEN_TIME.search(head)) if at) or None


def _start_of_tdms(file: Path) -> str | None:
    from nptdms import TdmsFile

    with limits.refusing_damage(file.name, "TDMS"):
        groups = TdmsFile.read_metadata(file).groups()
    starts = (c.properties.get("wf_start_time") for group in groups for c in group.channels())
    # LabVIEW writes 1904 where it has no time.
    known = (at for at in starts if isinstance(at, np.datetime64) and at > np.datetime64("1971"))
    return next((f"{np.datetime_as_string(at, 'ms')}Z" for at in known), None)
