"""The one recording reader, and a writer."""

from __future__ import annotations

import io
import math
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files import limits
from shaftwright.files.atomic import write_atomically
from shaftwright.files.channels import Channel, Recording, flaw_of
from shaftwright.files.clock import Clock, is_clock, is_frequency_axis, read_clock
from shaftwright.files.export import csv_bytes
from shaftwright.files.formats import arrays, instruments, labview, tabular, vallen
from shaftwright.files.formats.traces import Contents, Trace, round_rate
from shaftwright.files.grids.options import ReadOptions
from shaftwright.files.text import listed, quoted, tidy
from shaftwright.files.units import join_header

__all__ = ["Channel", "MissingRateError", "Recording", "read_recording", "write_recording"]

_FORMATS: dict[str, tuple[str, Callable[[Path], Contents]]] = {
    ".wav": ("WAV", instruments.read_wav),
    ".mat": ("a MATLAB file", arrays.read_matlab),
    ".npy": ("a NumPy file", arrays.read_numpy),
    ".npz": ("a NumPy file", arrays.read_numpy),
    ".tdms": ("TDMS", instruments.read_tdms),
    ".uff": ("UFF", instruments.read_uff),
    ".unv": ("UFF", instruments.read_uff),
    ".uff58": ("UFF", instruments.read_uff),
    ".tradb": ("a Vallen database", vallen.read_vallen),
}
_LARGEST_SAMPLE = 1e30  # instruments mark an overload with 9.9e37


class MissingRateError(InputError):
    """The file does not state its sampling rate. A page shows `cause` and asks for it."""

    def __init__(self, cause: str, cure: str = "") -> None:
        super().__init__(f"{cause} {cure}", option="--rate")
        self.cause = cause


def is_text_or_workbook(path: Path | None) -> bool:
    """Whether `ReadOptions` apply to the file."""
    return path is not None and path.suffix.lower() not in _FORMATS


def check_rate(rate_hz: float | None) -> None:
    if rate_hz is not None and not 1e-9 < rate_hz < 1e12:
        raise InputError(f"{rate_hz:g} Hz is no sampling rate. Give a positive one.")


def read_recording(path: str | Path, rate_hz: float | None = None, **options: Any) -> Recording:
    """Read any recording. The rate is `rate_hz`, else what the format or the time column shows."""
    path = Path(path)
    limits.check_file(path)
    check_rate(rate_hz)
    with limits.refusing_damage(path.name, "a recording"), path.open("rb") as file:
        is_labview = labview.SIGNATURE in file.read(30)
    if is_labview:
        with limits.refusing_damage(path.name, "a LabVIEW file"):
            contents = labview.read_labview(path, ReadOptions(**options))
    elif path.suffix.lower() in _FORMATS:
        form, read = _FORMATS[path.suffix.lower()]
        with limits.refusing_damage(path.name, form):
            contents = read(path)
    else:
        contents = tabular.read_tabular(path, ReadOptions(**options))
    return _checked(contents, path.name, rate_hz)


def _checked(contents: Contents, name: str, rate_hz: float | None) -> Recording:
    def place(index: int) -> str:
        return contents.place(index) if contents.place else f"{name}, sample {index:,}"

    if len(contents.traces) > limits.CHANNELS:
        raise InputError(f"{name}: it has over {limits.CHANNELS:,} channels or hits. Split it.")
    traces, warnings = _sound_traces(contents.traces, name, place)
    warnings = contents.warnings + warnings
    if len(traces) > 1 and is_frequency_axis(traces[0]):
        raise InputError(
            f"{name}: this is a spectrum and holds no time signal. Export the waveform."
        )
    clocks = {
        position: read_clock(trace, place, units_in_names=contents.place is not None)
        for position, trace in enumerate(traces)
        if is_clock(trace)
    }
    for position, clock in clocks.items():
        if traces[position].may_be_time and not clock.unit:
            warnings.append(
                f"{quoted(clock.name)} rises evenly, so it counts as time, not a channel."
            )
        warnings += [clock.warning] if clock.warning else []
    timed = [(t, _clock_of(at, traces, clocks)) for at, t in enumerate(traces) if at not in clocks]
    paces = [_pace(trace, clock) for trace, clock in timed]
    fastest = max(paces) if paces and all(paces) else 0
    channels, uses = [], Counter[str]()
    for (trace, clock_of), pace in zip(timed, paces, strict=True):
        shown = _rate_shown(trace, clock_of, name, rate_hz)
        # A given rate is that of the fastest channel.
        share = pace / fastest if fastest else 1
        given = rate_hz and (rate_hz if share > 0.99 else round_rate(rate_hz * share, 0))
        if given and shown and not math.isclose(shown, given, rel_tol=1e-3):
            warnings.append(
                f"The file shows {shown:,.10g} Hz, but {given:,.10g} Hz is used, as given."
            )
        rate = given or shown
        if not rate:
            raise _missing_rate(name, clock_of)
        label = tidy(trace.name) or "Channel"
        uses[label] += 1
        label += f" ({uses[label]})" if uses[label] > 1 else ""
        samples = np.ascontiguousarray(trace.samples, np.float64)
        channels.append(Channel(label, samples, float(rate), trace.unit))
    if not channels:
        cause = " ".join(warnings) or "It has no series of numbers other than time."
        raise InputError(f"{name}: the file holds no time signal. {cause} Export the waveform.")
    warnings += filter(None, map(flaw_of, channels))
    if len(records := Recording(name, tuple(channels)).records) > 1:
        warnings.append(
            f"The file holds {len(records)} records, {listed(records)}. Choose a channel."
        )
    return Recording(name, tuple(channels), tuple(dict.fromkeys(warnings)))


def _sound_traces(
    traces: list[Trace], name: str, place: Callable[[int], str]
) -> tuple[list[Trace], list[str]]:
    """Those that can be used, and a warning on each other one.

    A fault in the main channel, the first long one, or before it, refuses the file. Another
    sensor would otherwise take its place.
    """
    others = [trace.name for trace in traces if not trace.is_over_time]
    warnings = [f"Left out, as a spectrum or otherwise not over time: {listed(others)}."] * bool(
        others
    )
    traces = [trace for trace in traces if trace.is_over_time]
    longest = max((len(trace.samples) for trace in traces), default=0)
    sound, has_main = [], False
    for trace in traces:
        is_long, fault = 2 * len(trace.samples) > longest, _fault_of(trace, name, place)
        if not fault:
            sound.append(trace)
            has_main = has_main or (is_long and not is_clock(trace))
        elif is_long and (
            not has_main or (np.isfinite(trace.samples[:-1]).all() and np.isnan(trace.samples[-1]))
        ):
            raise InputError(
                f"{fault} Cut the recording to an unbroken stretch, or export it again."
            )
        else:
            warnings.append(f"{fault} It was left out.")
    return sound, warnings


def _fault_of(trace: Trace, name: str, place: Callable[[int], str]) -> str | None:
    samples = trace.samples
    if len(samples) < 2:
        return f"{name}: {quoted(trace.name)} has under two samples."
    if float(samples.min()) > -_LARGEST_SAMPLE and float(samples.max()) < _LARGEST_SAMPLE:
        return None
    with np.errstate(all="ignore"):
        faulty = ~(np.abs(samples.astype(np.float64)) < _LARGEST_SAMPLE)
    first, count = int(faulty.argmax()), int(faulty.sum())
    cause = "is NaN or empty" if np.isnan(samples[first]) else "is infinite or an overload mark"
    if np.isnan(samples[first:]).all() and first:
        cause += " from here to the end, as in a truncated file"
    return f"{place(first)}: {quoted(trace.name)} {cause} ({count:,} of {len(samples):,} samples)."


def _pace(trace: Trace, clock: Clock | None) -> float:
    """In proportion to a channel's rate, also where its times have no unit. 0 if unknown."""
    timed = (clock.rate_hz or clock.per_unit) if clock and clock.is_time else 0
    return trace.rate_hz or timed


def _clock_of(position: int, traces: list[Trace], clocks: dict[int, Clock]) -> Clock | None:
    """The clock of the same length that has a unit, lies in the same struct and comes before."""
    own = traces[position]

    def fit(other: int) -> tuple[bool, bool, bool, bool, int]:
        together = traces[other].name.rpartition(".")[0] == own.name.rpartition(".")[0]
        clock = clocks[other]
        return bool(clock.unit), clock.is_time, together, other < position, -abs(other - position)

    matching = [other for other in clocks if len(traces[other].samples) == len(own.samples)]
    return clocks[max(matching, key=fit)] if matching else None


def _rate_shown(trace: Trace, clock: Clock | None, name: str, given: float | None) -> float | None:
    stated, timed = trace.rate_hz, clock.rate_hz if clock else None
    if stated and timed and not given and not math.isclose(stated, timed, rel_tol=0.01):
        raise MissingRateError(
            f"{name}: the file states {stated:,.10g} Hz, but its times show {timed:,.10g} Hz.",
            "Give the right rate.",
        )
    return stated if stated and 0 < stated < math.inf else timed


def _missing_rate(name: str, clock: Clock | None) -> MissingRateError:
    if clock and clock.is_time:
        return MissingRateError(
            f"{name}: {quoted(clock.name)} has no unit, so the sampling rate is unknown. If it is "
            f"in seconds, the rate is {clock.per_unit:.10g} Hz.",
            "Give the rate, or head a time column 'Time [s]'.",
        )
    return MissingRateError(
        f"{name}: the file does not state its sampling rate.",
        "Give it in Hz. A manifest gives it in the column 'rate [Hz]'.",
    )


def write_recording(recording: Recording, path: str | Path) -> None:
    """Write CSV, WAV or TDMS, by the ending of `path`."""
    write_atomically(path, recording_bytes(recording, Path(path).suffix))


def recording_bytes(recording: Recording, suffix: str) -> bytes:
    """The file's content. TDMS keeps everything, and WAV keeps neither names nor units."""
    channels, stream, suffix = recording.channels, io.BytesIO(), suffix.lower()
    if suffix == ".tdms":
        from nptdms import ChannelObject, TdmsWriter

        with TdmsWriter(stream) as writer:
            for c in channels:
                stated = {"wf_increment": 1 / c.rate_hz, "unit_string": c.unit}
                writer.write_segment([ChannelObject("Recording", c.name, c.samples, stated)])
        return stream.getvalue()
    rate_hz = channels[0].rate_hz
    if len({(channel.rate_hz, len(channel.samples)) for channel in channels}) > 1:
        raise InputError(f"{recording.name}: its channels differ in rate or length. Write TDMS.")
    if suffix == ".wav" and rate_hz == round(rate_hz):
        import soundfile

        frames = np.column_stack([channel.samples for channel in channels])
        soundfile.write(stream, frames, round(rate_hz), subtype="FLOAT", format="WAV")
        return stream.getvalue()
    if suffix == ".csv":
        import pandas as pd

        columns = {join_header(channel.name, channel.unit): channel.samples for channel in channels}
        times = np.arange(len(channels[0].samples)) / rate_hz
        return csv_bytes(pd.DataFrame({"Time [s]": times, **columns}))
    raise InputError(f"{recording.name}: write it as .csv, .tdms or, at a whole rate, .wav.")
