"""From the traces of any format to a recording: checked samples, each channel with its rate."""

import math
from collections import Counter
from collections.abc import Callable

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files import limits
from shaftwright.files.channels import Channel, Recording, quality_warning
from shaftwright.files.formats.traces import FileContents, Trace, round_rate
from shaftwright.files.samples import LONG_VALUES
from shaftwright.files.text import listed, quoted, tidy
from shaftwright.files.time_axis import TimeAxis, is_axis, is_frequency_axis, read_axis

_LARGEST_SAMPLE = 1e30  # instruments mark an overload with 9.9e37


class MissingRateError(InputError):
    """The file does not state its sampling rate. A page shows `cause` and asks for it."""

    def __init__(self, cause: str, cure: str = "") -> None:
        super().__init__(f"{cause} {cure}", option="--rate")
        self.cause = cause


def assemble(contents: FileContents, name: str, rate_hz: float | None) -> Recording:
    place = contents.place or (lambda index: f"{name}, sample {index:,}")
    if len(contents.traces) > limits.CHANNELS:
        raise InputError(f"{name}: it has over {limits.CHANNELS:,} channels or hits. Split it.")
    traces, warnings = _usable_traces(contents.traces, name, place)
    warnings = contents.warnings + warnings
    if len(traces) > 1 and is_frequency_axis(traces[0]):
        raise InputError(f"{name}: a spectrum holds no time signal. Export the waveform.")
    axes = {
        position: read_axis(trace, place, units_in_names=contents.place is not None)
        for position, trace in enumerate(traces)
        if is_axis(trace)
    }
    for position, each in axes.items():
        if traces[position].may_be_time and not each.unit:
            warnings.append(f"{quoted(each.name)} rises evenly, so it counts as time.")
        warnings += [each.warning] if each.warning else []
    timed = [(t, _axis_of(at, traces, axes)) for at, t in enumerate(traces) if at not in axes]
    relative_rates = [_relative_rate(trace, axis) for trace, axis in timed]
    fastest = max(relative_rates) if relative_rates and all(relative_rates) else 0
    channels, uses = [], Counter[str]()
    is_long = sum(len(trace.samples) for trace in contents.traces) > LONG_VALUES
    for (trace, axis), relative in zip(timed, relative_rates, strict=True):
        shown = _rate_shown(trace, axis, name, rate_hz)
        # A given rate is that of the fastest channel.
        share = relative / fastest if fastest else 1
        given = rate_hz and (rate_hz if share > 0.99 else round_rate(rate_hz * share, 0))
        if given and shown and not math.isclose(shown, given, rel_tol=1e-3):
            warnings.append(
                f"The file shows {shown:,.10g} Hz, but {given:,.10g} Hz is used, as given."
            )
        rate = given or shown
        if not rate:
            raise _missing_rate(name, axis)
        label = tidy(trace.name) or "Channel"
        uses[label] += 1
        label += f" ({uses[label]})" if uses[label] > 1 else ""
        if is_long:  # not copied, unless it holds integers
            samples = np.asarray(trace.samples, np.result_type(trace.samples, np.float32))
        else:
            samples = np.ascontiguousarray(trace.samples, np.float64)
        channels.append(Channel(label, samples, float(rate), trace.unit))
    if not channels:
        cause = " ".join(warnings) or "It has no series of numbers other than time."
        raise InputError(f"{name}: the file holds no time signal. {cause} Export the waveform.")
    warnings += filter(None, map(quality_warning, channels))
    if len(records := Recording(name, tuple(channels)).records) > 1:
        warnings.append(
            f"The file holds {len(records)} records, {listed(records)}. Choose a channel."
        )
    return Recording(name, tuple(channels), tuple(dict.fromkeys(warnings)))


def _usable_traces(
    traces: list[Trace], name: str, place: Callable[[int], str]
) -> tuple[list[Trace], list[str]]:
    """The traces that can be used, and a warning for each of the others.

    The first long channel is the one that jobs use by default. A fault in it, or in a time axis
    before it, refuses the file, as another sensor would otherwise take its place.
    """
    others = [trace.name for trace in traces if not trace.is_over_time]
    warnings = [f"Left out, as a spectrum or not over time: {listed(others)}."] if others else []
    traces = [trace for trace in traces if trace.is_over_time]
    longest = max((len(trace.samples) for trace in traces), default=0)
    usable, has_main = [], False
    for trace in traces:
        is_long, fault = 2 * len(trace.samples) > longest, _fault_of(trace, name, place)
        if not fault:
            usable.append(trace)
            has_main = has_main or (is_long and not is_axis(trace))
        elif is_long and (not has_main or _is_cut_in_last_row(trace)):
            raise InputError(
                f"{fault} Cut the recording to an unbroken stretch, or export it again."
            )
        else:
            warnings.append(f"{fault} It was left out.")
    return usable, warnings


def _is_cut_in_last_row(trace: Trace) -> bool:
    return bool(np.isfinite(trace.samples[:-1]).all() and np.isnan(trace.samples[-1]))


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


def _relative_rate(trace: Trace, axis: TimeAxis | None) -> float:
    """In proportion to a channel's rate, also where its times have no unit. 0 if unknown."""
    timed = (axis.rate_hz or axis.per_unit) if axis and axis.is_time else 0
    return trace.rate_hz or timed


def _axis_of(position: int, traces: list[Trace], axes: dict[int, TimeAxis]) -> TimeAxis | None:
    """The axis of the same length that has a unit, lies in the same struct and comes before."""
    own = traces[position]

    def fit(other: int) -> tuple[bool, bool, bool, bool, int]:
        together = traces[other].name.rpartition(".")[0] == own.name.rpartition(".")[0]
        axis = axes[other]
        return bool(axis.unit), axis.is_time, together, other < position, -abs(other - position)

    matching = [other for other in axes if len(traces[other].samples) == len(own.samples)]
    return axes[max(matching, key=fit)] if matching else None


def _rate_shown(
    trace: Trace, axis: TimeAxis | None, name: str, given: float | None
) -> float | None:
    stated, timed = trace.rate_hz, axis.rate_hz if axis else None
    if stated and timed and not given and not math.isclose(stated, timed, rel_tol=0.01):
        raise MissingRateError(
            f"{name}: the file states {stated:,.10g} Hz, but its times show {timed:,.10g} Hz.",
            "Give the right rate.",
        )
    return stated if stated and 0 < stated < math.inf else timed


def _missing_rate(name: str, axis: TimeAxis | None) -> MissingRateError:
    if axis and axis.is_time:
        return MissingRateError(
            f"{name}: {quoted(axis.name)} has no unit, so the sampling rate is unknown. If it is "
            f"in seconds, the rate is {axis.per_unit:.10g} Hz.",
            "Give the rate, or head a time column 'Time [s]'.",
        )
    return MissingRateError(
        f"{name}: the file does not state its sampling rate.",
        "Give it in Hz. A manifest gives it in the column 'rate [Hz]'.",
    )
