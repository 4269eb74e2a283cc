"""What a sea trial measures: its points, as a table, and what is known of the plant."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from shaftwright.errors import InputError
from shaftwright.files.channels import Channel, Recording
from shaftwright.files.numbers import parse_number, read_numeral
from shaftwright.files.tables import Table
from shaftwright.files.text import listed, name_key, quoted
from shaftwright.files.units import convert, split_header
from shaftwright.signals.levels import FrequencyBand
from shaftwright.signals.sea_trial.excitation import Excitation
from shaftwright.signals.sea_trial.level_check import LevelCheck, check_level
from shaftwright.signals.sea_trial.limits import USUAL_BAND, VelocityLimit, limit_for
from shaftwright.signals.sea_trial.run_up import RunUp, track_run_up
from shaftwright.signals.speed import shaft_speed

if TYPE_CHECKING:
    import pandas as pd

HEADERS = (
    *("Point", "Recording", "Channel", "Speed", "Run-up"),
    *("Place", "Limit [mm/s]", "Band [Hz]", "Source"),
)
_FURTHER = ("File", "Unit", "Scale", "Rate", "Remark", "Remarks", "Note", "Notes", "Comment")
_YES, _NO = ("yes", "y", "true", "1", "x"), ("", "no", "n", "false", "0", "-")


@dataclass(frozen=True)
class MeasuringPoint:
    """One sensor in one recording. A limit or a band replaces that of the place."""

    name: str
    recording: str
    channel: str = ""
    """By default the first."""
    speed: float | str | None = None
    """In rpm, or the name of a speed channel."""
    is_run_up: bool = False
    place: str = ""
    limit_mm_s: float | None = None
    band: FrequencyBand | None = None
    source: str = ""
    """Of the user's own limit."""

    @property
    def title(self) -> str:
        return f"{self.name} ({self.recording})"

    @property
    def limit(self) -> VelocityLimit | None:
        return limit_for(self.place, self.limit_mm_s, self.band, self.source)

    def channels_in(self, recording: Recording) -> list[Channel]:
        speed = self.speed if isinstance(self.speed, str) else None
        return vibration_and_speed(recording, self.channel or None, speed)


def vibration_and_speed(recording: Recording, name: str | None, speed: str | None) -> list[Channel]:
    """The vibration's channel, and then any speed channel."""
    channels = [recording.channel(name), *([] if speed is None else [recording.channel(speed)])]
    if channels[0] in channels[1:]:
        cause = f"{quoted(channels[0].name)} cannot be both the vibration and the speed."
        raise InputError(f"{cause} Name the vibration's channel.", option="--channel")
    return channels


@dataclass(frozen=True)
class TrialPlan:
    points: tuple[MeasuringPoint, ...] = ()
    excitation: Excitation = field(default_factory=Excitation)
    pulses_per_turn: float = 1.0
    orders: tuple[float, ...] = ()
    """To track in run-ups. By default the usual ones."""

    def measure(
        self, point: MeasuringPoint, vibration: Channel, speed: Channel | None = None
    ) -> LevelCheck | RunUp:
        if point.is_run_up and speed:
            return track_run_up(
                vibration, speed, self.orders, self.pulses_per_turn, self.excitation
            )
        limit = point.limit
        band = limit.band if limit else point.band or USUAL_BAND
        typed = None if isinstance(point.speed, str) else point.speed
        known = shaft_speed(speed, self.pulses_per_turn) if speed else typed
        return check_level(vibration, band, limit, known, self.excitation)


def read_points(table: Table) -> tuple[MeasuringPoint, ...]:
    """From the columns in `HEADERS`. Only the point and its recording, or file, are needed."""
    known = {name_key(split_header(header)[0]) for header in (*HEADERS, *_FURTHER)}
    if unknown := [column.name for column in table.columns if name_key(column.name) not in known]:
        # A misspelt limit would leave the place's usual one in force.
        raise InputError(
            f"{table.name}: {listed(unknown)} is no column of measuring points. Use "
            f"{listed(list(HEADERS))} or 'Remark'."
        )
    if table.has("Band") and table.column("Band").unit not in (None, "Hz"):
        raise InputError(f"{table.name}: give the column 'Band' in Hz.")
    names = table.texts("Point")
    recordings = table.texts("File" if table.has("File") else "Recording")
    limits = optional_numbers(table, "Limit", "mm/s")
    texts = (
        optional_texts(table, name)
        for name in ("Channel", "Speed", "Run-up", "Place", "Band", "Source")
    )
    points: dict[str, MeasuringPoint] = {}
    for row, (channel, speed, run_up, place, band, source) in enumerate(zip(*texts, strict=True)):
        try:
            point = MeasuringPoint(
                names[row],
                recordings[row],
                channel,
                _in_unit(table, "Speed", speed, "rpm") if read_numeral(speed) else speed or None,
                _is_ticked(run_up),
                place,
                limits[row],
                FrequencyBand.parse(band) if band else None,
                source,
            )
            if point.is_run_up and not isinstance(point.speed, str):
                raise InputError("A run-up needs the name of a speed channel under 'Speed'.")
            if name_key(point.title) in points:
                raise InputError(f"{quoted(point.name)} comes twice in one recording. Rename one.")
            limit_for(place, limits[row])
        except InputError as error:
            raise InputError(f"{table.place(row)}: {error}") from None
        points[name_key(point.title)] = point
    return tuple(points.values())


def points_frame(points: tuple[MeasuringPoint, ...]) -> pd.DataFrame:
    """As `read_points` reads it."""
    import pandas as pd

    rows = [
        (
            *(at.name, at.recording, at.channel, at.speed, at.is_run_up, at.place, at.limit_mm_s),
            *(at.band and f"{at.band.low_hz:g}-{at.band.high_hz:g}", at.source),
        )
        for at in points
    ]
    return pd.DataFrame(rows, columns=list(HEADERS), dtype=object).astype({"Run-up": bool})


def optional_texts(table: Table, name: str) -> list[str]:
    return table.texts(name, blanks=True) if table.has(name) else [""] * len(table)


def optional_numbers(table: Table, name: str, unit: str | None = None) -> list[float | None]:
    numbers = table.numbers(name, unit, blanks=True) if table.has(name) else [math.nan] * len(table)
    return [None if math.isnan(number) else float(number) for number in numbers]


def _in_unit(table: Table, name: str, text: str, unit: str) -> float:
    own = table.column(name).unit or unit
    return convert(parse_number(text, own), own, unit)


def _is_ticked(text: str) -> bool:
    if text.casefold() not in (*_YES, *_NO):
        raise InputError(f"'Run-up' is {quoted(text)}. Write yes or no.")
    return text.casefold() in _YES
