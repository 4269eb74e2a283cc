"""Dates, times of day and zones in a table's cells."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from shaftwright.errors import InputError
from shaftwright.files.grids.cells import CellError, Floats, Run
from shaftwright.files.text import quoted

DAY = 86_400
DateOrder = Literal["dmy", "mdy", "ymd"]
DATE_ORDERS: dict[DateOrder, str] = {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}

_OFFSET = r"(?P<sign>[-+])(?P<hours>[01]?\d)(?::?(?P<minutes>[0-5]\d))?"
_ZONE = re.compile(rf"\b(?:UTC|GMT)(?: ?{_OFFSET})?")
_TIME = re.compile(
    r"(?<![\d:])([01]?\d|2[0-4]):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?(?: ?([AaPp])[Mm])?"
    rf"(?: ?(Z|UTC|GMT)? ?({_OFFSET})?)(?![\w:])"
)
_NUMBERS = re.compile(r"(\d{1,4})([-./])(\d{1,2})\2(\d{1,4})")
_WITH_SIGNS = re.compile(r"(\d{4}|\d\d) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
_WEEKDAY = re.compile(r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+", re.IGNORECASE)
_MONTHS = "January February March April May June July August September October November December"
_SPREADSHEET_DAY = re.compile(r"[2-7]\d{4}(?:[.,]\d+)?")  # 1954 to 2119
_EPOCH, _SPREADSHEET_EPOCH = date(1970, 1, 1), date(1899, 12, 30)
_MANY_ROWS = 1_000
_CURE = "Write it as 2024-01-31 14:30."


class DateOrderError(InputError):
    """The dates can be read in several orders. A page offers `choices`, each with an example."""

    def __init__(self, message: str, choices: Mapping[DateOrder, str] | None = None) -> None:
        super().__init__(message, option="--date-order")
        self.choices = dict(choices or {})


@dataclass(frozen=True, eq=False)
class Moments:
    """Days from 1970 and seconds after those, which are apart so that no microsecond is lost."""

    days: NDArray[np.int64]
    seconds: Floats
    offsets: Floats | None = None
    """From UTC, in seconds. Where there are offsets, the days and seconds are in UTC."""
    has_dates: bool = True


def parse(texts: list[str], order: DateOrder | None = None, zone: int | None = None) -> Moments:
    """`order` and `zone` hold for the cells that do not show their own."""
    parts = [split(text) for text in texts]
    order = order or order_of([texts]) or "ymd"
    has_dates = not parts or bool(parts[0][0])
    days, offsets = [], [zone if offset is None else offset for _, _, offset in parts]
    for index, (written, seconds, _) in enumerate(parts):
        day = _readings(written).get(order) if written or seconds is None else _EPOCH
        if day is None:
            text = texts[index]
            cause = f"{quoted(text)} is no date or time." if text else "It is empty."
            if _readings(written):
                cause = f"{quoted(text)} is no date with the {DATE_ORDERS[order].lower()}."
            raise CellError(index, f"{cause} {_CURE}")
        if bool(written) != has_dates or (offsets[index] is None) != (offsets[0] is None):
            part = "date" if bool(written) != has_dates else "zone"
            raise CellError(index, f"Some times have a {part} and some have none. Use one form.")
        days.append((day - _EPOCH).days)
    of_day = np.array([seconds or 0.0 for _, seconds, _ in parts])
    if not parts or offsets[0] is None:
        return Moments(np.array(days, np.int64), of_day, None, has_dates)
    from_utc = np.array(offsets, float)
    in_utc = of_day - from_utc if has_dates else (of_day - from_utc) % DAY
    return Moments(np.array(days, np.int64), in_utc, from_utc, has_dates)


def parse_iso(runs: list[Run]) -> Moments | None:
    """A long column in one go, if every cell is written as ISO 8601 without a zone."""
    if sum(map(len, runs)) <= _MANY_ROWS or any(isinstance(run, np.ndarray) for run in runs):
        return None
    import pyarrow as pa

    try:
        columns = [pa.array(run, pa.string()) if isinstance(run, list) else run for run in runs]
        moments = np.concatenate([column.cast(pa.timestamp("ns")).to_numpy() for column in columns])
    except pa.ArrowException:
        return None
    days, nanoseconds = np.divmod(moments.astype(np.int64), DAY * 10**9)
    return Moments(days, nanoseconds / 1e9)


def order_of(pieces: Iterable[list[str]]) -> DateOrder | None:
    """The one order in which every date is possible. None if the order makes no difference.

    Nothing is guessed from how likely the dates are. Pieces are taken only until it is settled.
    """
    possible, unclear = set(DATE_ORDERS), []
    for texts in pieces:
        written = [at for at in dict.fromkeys(split(text)[0] for text in texts) if _readings(at)]
        for each in written:
            # A date that fits none of the orders left is refused later, with its row.
            possible = possible & set(_readings(each)) or possible
        unclear += [at for at in written if len(set(_readings(at).values())) > 1]
        if len(possible) == 1:
            return possible.pop()
        if written and not any(map(_depends_on_order, written)):
            break
    orders = [order for order in DATE_ORDERS if order in possible]
    for each in unclear:
        read = {order: day for order, day in _readings(each).items() if order in possible}
        if len(set(read.values())) > 1:
            days = {order: f"{day.day} {day:%B %Y}" for order, day in read.items()}
            raise DateOrderError(
                f"{quoted(each)} may be {' or '.join(dict.fromkeys(days.values()))}, and no other "
                "date shows whether the day, the month or the year comes first. Choose the order, "
                "or write the dates as 2024-01-31.",
                {order: f"{DATE_ORDERS[order]}: {day}" for order, day in days.items()},
            )
    return None if possible == set(DATE_ORDERS) else orders[0]


def split(text: str) -> tuple[str, float | None, int | None]:
    """A cell's date as written, its time of day, and its offset from UTC, both in seconds."""
    time = _TIME.search(text)
    if not time:
        if _SPREADSHEET_DAY.fullmatch(text):
            days, rest_ms = divmod(round(float(text.replace(",", ".")) * DAY * 1e3), DAY * 1000)
            return str(_SPREADSHEET_EPOCH + timedelta(days)), rest_ms / 1000, None
        return text, None, None
    hour, minute, second, half, utc, offset = time.groups()[:6]
    hours = int(hour) % 12 + 12 * (half in "Pp") if half else int(hour)
    seconds = 3_600 * hours + 60 * int(minute) + float((second or "0").replace(",", "."))
    written = f"{text[: time.start()].rstrip(' T,_')} {text[time.end() :]}".strip()
    return written, seconds, _offset(time) if utc or offset else None


def is_date(text: str) -> bool:
    return bool(_readings(split(text)[0]))


def looks_like_time(text: str) -> bool:
    """Whether a cell holds a date or a time of day, and so is no header."""
    if _NUMBERS.match(text) or re.match(r"\d{1,2}:\d\d", text):
        return True
    return len(text) < 60 and not text[:5].isdigit() and is_date(text)


def zone_in(header: str) -> int | None:
    """The offset from UTC, in seconds, that a header such as `Time (UTC+8)` states."""
    return _offset(zone) if (zone := _ZONE.search(header)) else None


def _offset(zone: re.Match[str]) -> int:
    seconds = 3_600 * int(zone["hours"] or 0) + 60 * int(zone["minutes"] or 0)
    return -seconds if zone["sign"] == "-" else seconds


def _depends_on_order(written: str) -> bool:
    numbers = _NUMBERS.fullmatch(written)
    return numbers is not None and len(numbers[1]) <= 2


@lru_cache(maxsize=4096)
def _readings(written: str) -> dict[DateOrder, date]:
    """The date in each order that can give one. A date that shows its order is the same in all."""
    if weekday := _WEEKDAY.match(written):
        written = written[weekday.end() :]
    ways: dict[DateOrder, tuple[str, ...]] = {}  # year, month, day
    if numbers := _NUMBERS.fullmatch(written):
        first, mark, second, third = numbers.groups()
        ways = {"dmy": (third, second, first), "ymd": (first, second, third)}
        if len(first) == 4:
            ways = dict.fromkeys(DATE_ORDERS, ways["ymd"])
        elif mark != ".":  # No country writes the month first with dots.
            ways["mdy"] = third, first, second
    elif signs := _WITH_SIGNS.fullmatch(written):
        ways = dict.fromkeys(DATE_ORDERS, signs.groups())
    elif re.fullmatch(r"(?:19|20)\d{6}", written):
        ways = dict.fromkeys(DATE_ORDERS, (written[:4], written[4:6], written[6:]))
    elif named := _with_month_name(written):
        ways = dict.fromkeys(DATE_ORDERS, named)
    readings = {}
    for order in DATE_ORDERS:
        with suppress(KeyError, ValueError):
            year, month, day = ways[order]
            # As in POSIX, two digits are a year from 1969 to 2068.
            full = (int(year) - 69) % 100 + 1969 if len(year) == 2 else int(year)
            if 1900 <= full <= 2200:
                readings[order] = date(full, int(month), int(day))
    return readings


def _with_month_name(written: str) -> tuple[str, str, str] | None:
    """Of `30-Jan-26`, `January 30, 2026` or `2026-Jan-30`. A year of two digits comes last."""
    plain = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", written[:60].lower())
    words, numbers = re.findall(r"[^\W\d]+", plain), re.findall(r"\d+", plain)
    if len(words) != 1 or len(words[0]) < 3 or len(numbers) != 2:
        return None
    day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
    months = enumerate(_MONTHS.lower().split(), 1)
    return next(((year, str(at), day) for at, name in months if name.startswith(words[0])), None)
