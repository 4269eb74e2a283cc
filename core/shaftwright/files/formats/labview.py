"""LabVIEW measurement files, whose headers state each channel's interval and unit."""

import math
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files import limits
from shaftwright.files.formats.traces import FileContents, Trace, is_time_axis, rate_of_interval
from shaftwright.files.grids.options import ReadOptions
from shaftwright.files.text import decode, quoted
from shaftwright.files.units import symbol_of

SIGNATURE = b"LabVIEW Measurement"


def read_labview(path: Path, options: ReadOptions) -> FileContents:
    # lvm_read.read would load a pickle that lies beside the file, and drop a unit's µ.
    from lvm_read import read_str

    limits.check_file(path, limits.WHOLE_TEXT_BYTES)
    lines = decode(path.read_bytes(), path.name, options.encoding).rstrip().splitlines()
    file = read_str("\n".join(line.rstrip(" ") for line in lines))
    segments = [file[number] for number in range(file["Segments"])]
    names, has_times = segments[0]["Channel names"], file.get("X_Columns") != "No"
    if any(segment["Channel names"] != names for segment in segments):
        raise InputError(f"{path.name}: its segments have different channels. Split it.")
    traces = []
    for place, name in enumerate(names[:-1] if names[-1] == "Comment" else names):
        # The header's values start at the first channel. An X column has those of the next one.
        at = place - has_times + (name == "X_Value")
        stated = [_stated(segment, at) for segment in segments]
        parts = [each["data"][:, place] for each in segments]
        parts = [_filled(path, name, *pair) for pair in zip(parts, stated, strict=True)]
        samples, first = np.concatenate(parts), stated[0]
        if not is_time_axis(first.get("X_Dimension", ""), first.get("X_Unit_Label", "")):
            traces.append(Trace(name, samples, is_over_time=False))
        elif name == "X_Value":
            traces.append(Trace("Time", samples, "s"))
        else:
            _check_unbroken(path, stated, list(map(len, parts)))
            # Times show the rate more exactly than an interval does.
            rate_hz = None if has_times else _rate(first.get("Delta_X", math.nan))
            traces.append(Trace(name, samples, symbol_of(first.get("Y_Unit_Label", "")), rate_hz))
    return FileContents(traces)


def _stated(segment: dict[str, Any], at: int) -> dict[str, Any]:
    return {key: row[at] for key, row in segment.items() if isinstance(row, list) and at < len(row)}


def _rate(interval_s: float) -> float | None:
    """LabVIEW writes an interval with six decimals, or a short one with seven digits."""
    has_six_decimals = 1e-4 <= interval_s == round(interval_s, 6)
    digits = 7 + (math.floor(math.log10(interval_s)) if has_six_decimals else 0)
    return rate_of_interval(interval_s, digits)


def _filled(path: Path, name: str, column: Any, stated: dict[str, Any]) -> Any:
    """A slower channel's column ends in empty cells. One header may stand for many blocks."""
    count, block = len(column) - int(np.isfinite(column[::-1]).argmax()), stated.get("Samples", 0)
    if count < block:
        raise limits.truncated(path.name, f"{quoted(name)} has {count:,} of {block:,} samples.")
    return column[:count]


def _check_unbroken(path: Path, stated: list[dict[str, Any]], counts: list[int]) -> None:
    for number, (before, after) in enumerate(pairwise(stated), 1):
        length = counts[number - 1] * before.get("Delta_X", math.nan)
        pause = after.get("X0", math.nan) - before.get("X0", math.nan) - length
        if abs(pause) > 0.01 * length:
            raise InputError(
                f"{path.name}: segment {number + 1} does not start where segment {number} ends, "
                "so there is a gap or a second record. Split the file there."
            )
