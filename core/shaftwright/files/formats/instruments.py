"""Formats that instruments write: WAV, TDMS and UFF 58."""

import logging
import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from shaftwright.files import limits
from shaftwright.files.formats.traces import FileContents, Trace, is_time_axis, rate_of_interval
from shaftwright.files.samples import BLOCK_SAMPLES, SampleBuffer, blocks_of
from shaftwright.files.text import quoted, tidy
from shaftwright.files.units import convert, kind_of, symbol_of

_STREAMED = 0x7FFF0000  # a recorder that cannot know the length writes at least this
_UFF_TIME_RESPONSE, _UFF_GENERAL = 1, 0
_UFF_TIME_AXES = (0, 1, 17)  # unknown, general and time
_OPEN_LENGTH = b"\xff" * 8  # of a TDMS segment that runs to the end of the file


def read_wav(path: Path) -> FileContents:
    """Integer samples come as fractions of full scale, since WAV states no unit."""
    import soundfile

    with path.open("rb") as stream, soundfile.SoundFile(stream) as sound:
        # The size that WAV, Wave64 or RF64 states, and the size that libsndfile found.
        sizes = re.search(
            r"^(?:data|riff|  Riff size) : (\d+) \(should be (\d+)", sound.extra_info, re.M
        )
        stated, found = map(int, sizes.groups()) if sizes else (0, 0)
        if found < stated and (stated < _STREAMED or sound.format in ("RF64", "W64")):
            raise limits.truncated(path.name, f"It has {found:,} of {stated:,} bytes.")
        limits.check_samples(path.name, sound.frames * sound.channels, single_precision=True)
        buffers = [SampleBuffer() for _ in range(sound.channels)]
        while len(block := sound.read(BLOCK_SAMPLES // sound.channels, always_2d=True)):
            for buffer, piece in zip(buffers, block.T, strict=True):
                buffer.add(piece, sound.frames * sound.channels)
        rate_hz = float(sound.samplerate)
    traces = [Trace(f"Channel {n}", each.samples, "", rate_hz) for n, each in enumerate(buffers, 1)]
    return FileContents(traces)


def read_tdms(path: Path) -> FileContents:
    from nptdms import TdmsFile, log

    log.log_manager.set_level(logging.ERROR)  # It would call a file with an open length incomplete.
    with path.open("rb") as stream, TdmsFile.open(stream) as file:
        last = (file.file_status.channel_statuses or {}).values()
        if any(each.read_length < each.expected_length for each in last) or _has_stray_end(path):
            raise limits.truncated(path.name, "Its last segment is incomplete.")
        channels = [c for group in file.groups() for c in group.channels() if len(c) > 1]
        limits.check_samples(path.name, total := sum(map(len, channels)), single_precision=True)
        uses = Counter(channel.name for channel in channels)
        traces = [
            _tdms_trace(c, c.name if uses[c.name] == 1 else f"{c.group_name}/{c.name}", total)
            for c in channels
            if c.dtype.kind in "fiubM"
        ]
    return FileContents(traces)


def _has_stray_end(path: Path) -> bool:
    """Whether the segments' stated lengths miss the end. npTDMS passes over a cut in a header."""
    size, position = path.stat().st_size, 0
    with path.open("rb") as stream:
        while position + 28 <= size:
            stream.seek(position)
            lead_in = stream.read(28)
            if lead_in[12:20] == _OPEN_LENGTH:
                return False
            position += 28 + int.from_bytes(lead_in[12:20], "big" if lead_in[4] & 64 else "little")
    return position != size


def _tdms_trace(channel: Any, name: str, values_in_file: int) -> Trace:
    if channel.dtype.kind == "M":
        return Trace(name, (channel[:] - channel[0]) / np.timedelta64(1, "s"), "s")
    buffer = SampleBuffer()
    for chunk in channel.data_chunks():
        for block in blocks_of(chunk[:]):
            buffer.add(block, values_in_file)
    samples, stated = buffer.samples, channel.properties
    unit = symbol_of(str(stated.get("unit_string", stated.get("NI_UnitDescription", ""))))
    axis_unit = str(stated.get("wf_xunit_string") or "")
    if not is_time_axis(str(stated.get("wf_xname", "")), axis_unit):
        return Trace(name, samples, is_over_time=False)
    interval = convert(float(stated.get("wf_increment", 0)), axis_unit or "s", "s")
    return Trace(name, samples, unit, rate_of_interval(interval))


def read_uff(path: Path) -> FileContents:
    import pyuff

    with path.open("rb") as stream:
        stream.seek(max(0, path.stat().st_size - 400))
        if not stream.read().rstrip(b" \r\n\0\x1a").endswith(b"  -1"):
            raise limits.truncated(path.name, "Its last data set has no closing line.")
    file = pyuff.UFF(str(path))
    functions = [file.read_sets(n) for n, kind in enumerate(file.get_set_types()) if kind == 58]
    traces = []
    for signal in functions:
        name, count = tidy(signal["id1"]), signal["num_pts"]
        if name in ("", "NONE"):
            name = f"Node {signal['rsp_node']}, direction {signal['rsp_dir']}"
        if not _is_time_signal(signal):
            traces.append(Trace(name, signal["data"], is_over_time=False))
            continue
        if len(signal["data"]) < count:
            raise limits.truncated(
                path.name, f"{quoted(name)} has {len(signal['data']):,} of {count:,} samples."
            )
        unit = symbol_of(signal["ordinate_axis_units_lab"]).removeprefix("NONE")
        axis = signal["abscissa_axis_units_lab"]
        axis = axis if kind_of(axis) == "time" else "s"
        if signal["abscissa_spacing"] == 1:
            rate_hz = rate_of_interval(convert(float(signal["abscissa_inc"]), axis, "s"), digits=6)
            traces.append(Trace(name, signal["data"][:count], unit, rate_hz))
        else:
            traces += [
                Trace("Time", signal["x"][:count], axis),
                Trace(name, signal["data"][:count], unit),
            ]
    return FileContents(traces)


def _is_time_signal(function: dict[str, Any]) -> bool:
    kind, axis = function["func_type"], function["abscissa_spec_data_type"]
    label, unit = function["abscissa_axis_lab"], function["abscissa_axis_units_lab"]
    over_time = kind_of(unit) == "time" or (axis in _UFF_TIME_AXES and is_time_axis(label, unit))
    is_signal = kind == _UFF_TIME_RESPONSE or (kind == _UFF_GENERAL and axis == _UFF_TIME_AXES[-1])
    return over_time and is_signal and not np.iscomplexobj(function["data"])
