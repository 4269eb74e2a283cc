"""LabVIEW measurement files, whose headers state each channel's interval and unit."""

from __future__ import annotations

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
    first, traces, has_times = segments[0], [], file.get("X_Columns") != "No"
    if any(segment["Channel names"] != first["Channel names"] for segment in segments):
        raise InputError(f"{path.name}: its segments have different channels. Split it.")
    columns = [
        (place, name) for place, name in enumerate(first["Channel names"]) if name != "Comment"
    ]
    for place, name in columns:
        # The header's values start in the second column of the file, and no X_Value has any.
        at = place + 1 - has_times - (name != "X_Value")
        stated = [
            {key: v[at] for key, v in each.items() if isinstance(v, list) and at < len(v)}
            for each in segments
        ]
        parts = [
            _samples(path, name, each["data"][:, place], own)
            for each, own in zip(segments, stated, strict=True)
        ]
        if not is_time_axis(stated[0].get("X_Dimension", ""), stated[0].get("X_Unit_Label", "")):
            traces += [Trace(name, parts[0], is_over_time=False)] * (name != "X_Value")
        elif name == "X_Value":
            traces.append(Trace("Time", np.concatenate(parts), "s"))
        else:
            interval = stated[0].get("Delta_X", math.nan)
            _check_unbroken(path, stated, [len(part) for part in parts])
            unit = symbol_of(stated[0].get("Y_Unit_Label", ""))
            # Times show the rate more exactly than an interval with its six decimals does.
            digits = (
                7
                if not 1e-4 <= interval == round(interval, 6)
                else 7 + math.floor(math.log10(interval))
            )
            traces.append(
                Trace(
                    name,
                    np.concatenate(parts),
                    unit,
                    None if has_times else rate_of_interval(interval, digits),
                )
            )
    return FileContents(traces)


def _samples(path: Path, name: str, column: Any, stated: dict[str, Any]) -> Any:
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
