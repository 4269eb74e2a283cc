"""A recording's time axis: which trace it is, and what it shows of the rate and of gaps."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files.formats.traces import Trace, round_rate
from shaftwright.files.grids.cells import Floats
from shaftwright.files.samples import BLOCK_SAMPLES
from shaftwright.files.text import name_key, quoted
from shaftwright.files.times import TIME_WORDS
from shaftwright.files.units import convert, kind_of, symbol_of

_TIME = re.compile(
    rf"(?:.*[./_ ])?(?:t|tout|{TIME_WORDS})"
    r"(?:[_ ,/]+(?:in )?(?P<unit>\w+))?|(?P<bare>seconds?|secs?|milliseconds)"
)
_INDEX = re.compile(
    r"(?:sample|samples|index|idx|n|i|no|nr|row|point|#|x|x_value|unnamed: 0)"
    r"[ _.]?(?:no\.?|number|index|#)?"
)
_GAP = 1.6  # steps; a lost sample makes 2, and rounding the times at most 1.5
_SAMPLED = 50_000


@dataclass(frozen=True)
class TimeAxis:
    """What a time or sample-number column shows."""

    name: str
    per_unit: float  # samples to one of its units
    unit: str | None
    is_time: bool
    warning: str | None = None

    @property
    def rate_hz(self) -> float | None:
        return round_rate(self.per_unit / convert(1.0, self.unit, "s"), 0) if self.unit else None


def is_axis(trace: Trace) -> bool:
    """Whether a trace counts time or samples. One that only has such a name must also rise."""
    key = name_key(trace.name)
    if kind_of(trace.unit) == "time":
        return trace.may_be_time or bool(_TIME.fullmatch(key)) or _share_rising(trace) > 0.9
    if not kind_of(trace.unit) and (_TIME.fullmatch(key) or _INDEX.fullmatch(key)):
        return _share_rising(trace) > 0.9
    if trace.may_be_time and _share_rising(trace) > 0.98:
        return _is_steady(trace) or int(np.count_nonzero(_steps(trace) > 0)) >= 20
    return False


def is_frequency_axis(trace: Trace) -> bool:
    is_named = trace.unit in ("Hz", "kHz") or name_key(trace.name) in ("frequency", "freq")
    return is_named and _share_rising(trace) == 1 and _is_steady(trace)


def _steps(trace: Trace) -> Floats:
    return np.diff(trace.samples[:_SAMPLED].astype(np.float64))


def _share_rising(trace: Trace) -> float:
    steps = _steps(trace)
    return float(np.mean(steps >= 0)) if (steps > 0).any() else 0.0


def _is_steady(trace: Trace) -> bool:
    steps = _steps(trace)
    usual = np.median(steps)
    return bool(usual > 0 and np.mean(np.abs(steps - usual) <= 0.51 * usual) > 0.9)


def read_axis(trace: Trace, place: Callable[[int], str], *, units_in_names: bool) -> TimeAxis:
    """Check that the samples are evenly spaced. Jitter is a warning, and all else is refused."""
    named = _TIME.fullmatch(name_key(trace.name))
    unit = trace.unit or (named["unit"] or named["bare"] if named and units_in_names else None)
    unit = symbol_of(unit) if unit and kind_of(unit) == "time" else None
    times = np.asarray(trace.samples, np.float64)
    step = float(times[-1] - times[0]) / (len(times) - 1)
    blocks = (
        np.diff(times[at : at + BLOCK_SAMPLES + 1])
        for at in range(0, len(times) - 1, BLOCK_SAMPLES)
    )
    extremes = np.array([(steps.min(), steps.max()) for steps in blocks])
    shortest, longest = float(extremes.min()), float(extremes.max())

    def refuse(index: int, cause: str, cure: str) -> InputError:
        return InputError(f"{place(index)}: {quoted(trace.name)} {cause}. {cure}")

    if shortest < 0:
        at = int(np.argmax(times[1:] < times[:-1])) + 1
        cause = f"runs back from {times[at - 1]:.9g} to {times[at]:.9g}"
        raise refuse(at, cause, "If the file holds two records, split it there.")
    if step < 1e-18:
        return TimeAxis(trace.name, math.nan, None, is_time=False)
    kept = np.linspace(0, len(times) - 1, min(len(times), _SAMPLED)).astype(np.int64)
    drift = np.abs(times[kept] - times[0] - step * kept)
    tick = step
    if longest > 1.25 * step or shortest == 0:
        steps = np.diff(times)
        tick, fault = _tick_or_fault(times, steps, step, float(drift.max()))
        if fault is not None and steps[fault] == 0:
            raise refuse(fault + 1, "repeats the time before it", "Delete the doubled sample.")
        if fault is not None:
            cause = f"has a gap from {times[fault]:.9g} to {times[fault + 1]:.9g}"
            raise refuse(fault + 1, cause, "Split the recording there, or export it again.")
    if drift.max() > max(2 * tick, 0.002 * step * len(times)):
        cause = f"is uneven: it strays {drift.max() / step:.0f} samples from a steady rate"
        raise refuse(kept[drift.argmax()], cause, "Resample it, or export each rate by itself.")
    jitter = max(longest - step, step - shortest) / step
    warning = (
        f"{quoted(trace.name)} has jitter or is rounded: its steps differ by up to "
        f"{jitter:.0%}. The samples are taken as evenly spaced."
    )
    tolerance = 2 * float(drift.max()) / (step * (len(times) - 1))
    if tick > step and tolerance > 0.01:  # too coarse to show the rate
        return TimeAxis(trace.name, math.nan, None, is_time=False)
    centred = kept - kept.mean()
    slope = float(centred @ (times[kept] - times[0]) / (centred @ centred))
    per_unit = round_rate(1 / slope, min(tolerance, 0.002))
    is_time = bool(unit or named or (trace.may_be_time and per_unit != 1))
    return TimeAxis(trace.name, per_unit, unit, is_time, warning if jitter > 0.01 else None)


def _tick_or_fault(
    times: Floats, steps: Floats, step: float, drift: float
) -> tuple[float, int | None]:
    """The clock's resolution, and the first step that rounding or jitter does not explain."""
    sample = steps[:: max(1, len(steps) // _SAMPLED) | 1]
    if np.mean(sample == 0) > 0.05:  # written more coarsely than it was sampled
        moves = steps[steps > 0]
        tick = float(np.quantile(moves, 0.9, method="lower"))
        return tick, int(steps.argmax()) if moves.max() > _GAP * tick and drift > tick else None
    if (steps == 0).any():
        return step, int(steps.argmin())
    usual = float(np.median(sample))
    long = np.flatnonzero(steps > _GAP * usual)
    if len(long) > 0.15 * len(steps) and drift < step:  # rounded to nearly the step itself
        return step, None
    # After a late time stamp the clock catches up. After lost samples it stays behind.
    near = np.arange(4)
    sides = np.clip([long[:, None] - near, long[:, None] + 1 + near], 0, len(steps))
    lag_before, lag_after = np.median(times[sides] - usual * sides, axis=2)
    is_gap = (lag_after - lag_before > 0.7 * usual) | (steps[long] > 3.5 * usual)
    return step, int(long[is_gap.argmax()]) if is_gap.any() else None
