"""One recording joins its bearing's trend, which also tells whether it is late or a standstill."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import count

import numpy as np

from shaftwright.errors import InputError
from shaftwright.feeds.recording_clock import Clock, Moment, Timing
from shaftwright.feeds.recording_files import Arrival
from shaftwright.feeds.recording_settings import RecordingsSettings
from shaftwright.feeds.recording_trends import TrendStore, continued
from shaftwright.files.channels import Channel
from shaftwright.files.text import name_key, quoted
from shaftwright.files.units import symbol_of
from shaftwright.forecasting.trend.assessment import Trend
from shaftwright.forecasting.trend.duty import comparable
from shaftwright.forecasting.trend.history import TrendHistory
from shaftwright.forecasting.trend.indicators import AS_STATED, Calibration, in_unit
from shaftwright.forecasting.trend.quantities import Indicator
from shaftwright.forecasting.trend.reading import Measuring, measured, typed_options

_AS_IF_RUNNING = 0.8  # of the usual RMS. With no speed, so much vibration means a dead tacho
_POSITIVE = re.compile(r"[\s+]*[\d.,]*[1-9]")


@dataclass
class Entry:
    """What became of a recording."""

    time: str = ""
    is_late: bool = False
    is_standstill: bool = False
    trend: Trend | None = None
    problem: InputError | None = None


class Wear:
    def __init__(
        self, settings: RecordingsSettings, trends: TrendStore, clock: Clock, before_h: float | None
    ) -> None:
        self._settings, self._trends, self._clock = settings, trends, clock
        options = typed_options(settings.bands, settings.velocity)
        self._bands, self._velocity = options["bands"], options["velocity_band"]
        limits = settings.limit if isinstance(settings.limit, tuple) else (settings.limit,)
        self._limits = [str(each).rpartition("=")[::2] for each in limits]
        like = self.history()
        self.before_h = (_newest_h(like) or 0.0) if before_h is None else before_h
        """The newest reading from before the feed, whose files may still lie in the folder."""
        self._check_set_up(like)

    def history(self) -> TrendHistory | None:
        return self._trends.history(self._settings.bearing)

    def measuring(self, like: TrendHistory | None) -> Measuring:
        """As the trend's earlier recordings were measured, unless the feed file has a scale."""
        settings, sensor = self._settings, like.sensor if like else None
        known, unit = like.calibration if like else AS_STATED, symbol_of(settings.unit)
        scale = settings.scale or (known.scale if unit in ("", known.unit) else 1.0)
        how = Measuring(settings.channel, calibration=Calibration(unit or known.unit, scale))
        if sensor is None:
            return replace(how, bands=self._bands, velocity_band=self._velocity)
        channel = settings.channel or sensor.channel
        return replace(how, channel=channel, bands=sensor.bands, velocity_band=sensor.velocity_band)

    def enter(
        self,
        like: TrendHistory | None,
        file: Arrival,
        timing: Timing,
        channel: Channel,
        rpm: float | None,
    ) -> Entry:
        """`rpm` is 0 where the speed channel shows no turning."""
        entry = self.timed(like, timing)
        entry.is_standstill = rpm == 0
        try:
            self._check_alike(like)
            how = self.measuring(like)
            if like and like.sensor:
                like.sensor.check_rate(channel.rate_hz, file.name)
            columns, sensor = measured([(file.name, channel)], how)
            columns = tuple(_in_own_unit(each, like, file.name) for each in columns)
            if timing.problem:
                raise InputError(timing.problem)
            reading = self._free_time(like, file, timing, columns)
            entry.time, entry.is_late = reading.typed(reading.hours[0]), _is_late(reading, like)
            reading = replace(reading, columns=columns, sensor=sensor, calibration=how.calibration)
            reading = replace(reading, synthetic=self._settings.synthetic)
            self._join(like, reading, rpm, entry, file.name)
        except InputError as error:
            entry.problem = error
        return entry

    def timed(self, like: TrendHistory | None, timing: Timing) -> Entry:
        reading = self._clock.placed(_best(timing, like), like)
        return Entry(reading.typed(reading.hours[0]), _is_late(reading, like))

    def order(self, like: TrendHistory | None, timing: Timing) -> float:
        """Least for the oldest, whether or not its time states a zone."""
        at = _best(timing, like).at
        return at if isinstance(at, float) else self._clock.with_zone(at, like).timestamp()

    def _free_time(
        self,
        like: TrendHistory | None,
        file: Arrival,
        timing: Timing,
        columns: tuple[Indicator, ...],
    ) -> TrendHistory:
        """The recording's time. Only the same recording may already have it."""
        is_read, is_same = _matches(like, columns)
        if like and (twins := is_same & (file.is_rewritten | (like.hours <= self.before_h))).any():
            return like.rows(np.flatnonzero(twins)[-1:])
        others = like.hours[is_read & ~is_same] if like else np.empty(0)
        named = None
        for moment in _tried(_fitting(timing, like)):
            if named and moment.source == "modified":
                break
            self._clock.check_past(reading := self._clock.placed(moment, like), file.name)
            is_free = not (np.abs(others - reading.hours[0]) < 1e-7).any()
            if is_free or (moment.source == "name" and file.is_rewritten):
                return reading
            named = named or (reading if moment.source == "name" else None)
        if named:
            raise InputError(
                f"{file.name}: another recording has its time, {named.typed(named.hours[0])}. Give "
                "each bearing a pattern of its own, or set time_from in the feed file."
            )
        raise InputError(
            f"{file.name}: the trend {quoted(self._settings.bearing)} counts running hours, and "
            "this name shows none. Name the files as in pump_1200h.wav, or start a new trend."
        )

    def _join(
        self,
        like: TrendHistory | None,
        reading: TrendHistory,
        rpm: float | None,
        entry: Entry,
        name: str,
    ) -> None:
        history = self._in_service(like, self._with_speed(like, reading, rpm))
        rms, row = history.indicator("RMS"), history.hours.searchsorted(reading.hours[0])
        running = comparable(history, rms).rows
        usual = np.median(rms.values[running]) if running.any() else math.inf
        if rpm == 0 and rms.values[row] >= _AS_IF_RUNNING * usual:
            rpm, running[row] = math.nan, True
            entry.problem = InputError(
                f"{name}: {quoted(self._settings.speed or '')} shows no speed, but the bearing "
                "vibrates as when it runs. Check the speed's sensor and cable."
            )
        quiet = rms.parse(str(self._settings.standstill_below or ""))
        entry.is_standstill = not running[row] or rms.values[row] < (quiet or 0)
        # A long stay in port must not become the level that the trend takes for running.
        is_outweighed = 2 * running.sum() >= np.isfinite(rms.values).sum()
        if entry.is_standstill and (running[row] or not is_outweighed):
            return
        limits: dict[str, float] = {}
        try:
            limits = self._limits_in(history, reading)
        except InputError as error:
            entry.problem = InputError(f"The feed file's limit is not used. {error}")
        entry.trend = self._trends.join(self._with_speed(like, reading, rpm), limits)

    def _in_service(self, like: TrendHistory | None, reading: TrendHistory) -> TrendHistory:
        """With the reading, and without the other side of a renewal."""
        history, renewed = continued(like, reading), self._trends.renewed_h(reading.name)
        if renewed is None:
            return history
        return history.rows((history.hours >= renewed) == (reading.hours[0] >= renewed))

    def _with_speed(
        self, like: TrendHistory | None, reading: TrendHistory, rpm: float | None
    ) -> TrendHistory:
        own = next((at for at in (like.columns if like else ()) if at.duty == "speed"), None)
        if rpm is None or math.isnan(rpm) or not (own or self._settings.speed):
            return reading
        name, unit = (own.name, own.unit and "rpm") if own else ("Speed", "rpm")
        return replace(reading, columns=(*reading.columns, Indicator(name, unit, np.array([rpm]))))

    def _limits_in(self, history: TrendHistory, reading: TrendHistory) -> dict[str, float]:
        limited = ((reading.indicator(name or None).name, typed) for name, typed in self._limits)
        return {name: history.indicator(name).parse(typed) or 0.0 for name, typed in limited}

    def _check_set_up(self, like: TrendHistory | None) -> None:
        self._check_alike(like)
        has_velocity = self.measuring(like).velocity_band is not None
        known = ("rms", "peak", "kurtosis", "crest", "band", *["velocity"] * has_velocity)
        for name, typed in (*self._limits, ("", str(self._settings.standstill_below or 1))):
            if not _POSITIVE.match(typed):
                raise InputError(f"{quoted(typed)} is no level. Give a positive number.")
            if name.strip() and name_key(name).split()[0] not in known:
                raise InputError(
                    f"There is no indicator {quoted(name)}. Choose RMS, Peak, Kurtosis, Crest "
                    "factor, a band or, with the key velocity, Velocity."
                )
        if like and like.sensor:
            self._limits_in(like, like)

    def _check_alike(self, like: TrendHistory | None) -> None:
        """A limit that was meant for a velocity must not fall on an acceleration."""
        how = self.measuring(like)
        if self._bands not in ((), how.bands) or self._velocity not in (None, how.velocity_band):
            raise InputError(
                f"The trend {quoted(self._settings.bearing)} was measured in other bands. Remove "
                "bands and velocity from the feed file, or give the bearing a new name."
            )


def _fitting(timing: Timing, like: TrendHistory | None) -> list[Moment]:
    """The dates or the running hours, whichever the trend counts."""
    dated = like.dated if like else isinstance(timing.moments[0].at, datetime)
    return [each for each in timing.moments if isinstance(each.at, datetime) == dated]


def _best(timing: Timing, like: TrendHistory | None) -> Moment:
    return next(iter(_fitting(timing, like)), timing.moments[0])


def _tried(moments: list[Moment]) -> Iterator[Moment]:
    """Files that were written in one tick of the clock go a millisecond apart."""
    for each in moments:
        if each.source == "modified" and isinstance(at := each.at, datetime):
            yield from (replace(each, at=at + timedelta(milliseconds=n)) for n in count())
        yield each


def _column(like: TrendHistory | None, name: str) -> Indicator | None:
    columns = like.columns if like else ()
    return next((each for each in columns if name_key(each.name) == name_key(name)), None)


def _in_own_unit(column: Indicator, like: TrendHistory | None, source: str) -> Indicator:
    unit = (_column(like, column.name) or column).unit
    return replace(column, unit=unit, values=in_unit(column.values, column.unit, unit, source))


def _matches(
    like: TrendHistory | None, columns: tuple[Indicator, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that hold a recording, and those that hold this very one."""
    blank = np.full(len(like) if like else 0, np.nan)
    stored = np.array([at.values if (at := _column(like, e.name)) else blank for e in columns])
    is_close = np.isclose(stored, [each.values for each in columns], rtol=1e-9, atol=0)
    return np.asarray(np.isfinite(stored).any(axis=0)), np.asarray(is_close.all(axis=0))


def _newest_h(like: TrendHistory | None) -> float | None:
    """Of the recordings: an uploaded table may have added other readings."""
    rms = _column(like, "RMS")
    hours = like.hours[np.isfinite(rms.values)] if like and rms else np.empty(0)
    return float(hours[-1]) if len(hours) else None


def _is_late(reading: TrendHistory, like: TrendHistory | None) -> bool:
    newest = _newest_h(like) if like and like.dated == reading.dated else None
    return newest is not None and bool(reading.hours[0] < newest)
