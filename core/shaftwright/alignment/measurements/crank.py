"""The five-position crank deflection sheet, its sum check and its limits."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from shaftwright.alignment.measurements import sheets
from shaftwright.alignment.measurements.crank_limits import CrankLimits, Range, ranges_of_line
from shaftwright.alignment.measurements.sheets import ROUNDING, Floats, find_column, is_within
from shaftwright.errors import InputError
from shaftwright.files.tables import Table
from shaftwright.files.text import listed, quoted
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.result_tables import result_table
from shaftwright.results import ResultTable, Verdict

MAX_ROWS = 300
# No crankshaft survives this deflection. Such a sheet is in hundredths of a millimetre.
IMPOSSIBLE_MM = 3.0

# The connecting rod is in the way of one reading, so that one is taken on either side of it.
SPLIT_AT_BOTTOM = ("B1", "Port", "Top", "Starboard", "B2")
SPLIT_AT_TOP = ("T1", "Port", "Bottom", "Starboard", "T2")
_SPELLINGS = {
    "B1": ("B1", "Bottom 1", "BDC 1", "BP", "Bottom port"),
    "B2": ("B2", "Bottom 2", "BDC 2", "BS", "Bottom starboard"),
    "T1": ("T1", "Top 1", "TP", "Top port"),
    "T2": ("T2", "Top 2", "TS", "Top starboard"),
    "Top": ("Top", "T", "TDC"),
    "Bottom": ("Bottom", "BDC"),
    "Port": ("Port", "P", "PS", "Port side"),
    "Starboard": ("Starboard", "S", "SB", "Stbd", "Starboard side"),
}
_CYLINDER = ("Cylinder", "Cylinder no", "Cyl", "Cyl no", "Throw", "Crank", "Unit", "Unit no")
_NUMBERED = re.compile(r"(?:cyl(?:inder)?|throw|crank|unit|no|[\s.#])*(\d{1,3})(?:\.0)?\s*#?", re.I)


class CrankSetup(sheets.Settings):
    positions: Literal["crankpin", "dial"] = Field(description="whose position the sheet names")
    """It has no default: the wrong one flips every sign."""
    closing: Literal["negative", "positive"] = "negative"
    """How closing webs read on the sheet. Results always show them negative."""
    numbered_from: Literal["free end", "driving end"] | None = None
    """Where cylinder 1 is. None is the free end, unless a limit depends on it."""
    condition: str | None = None
    """The line's condition when the cranks were read. None is the line as drawn."""
    sum_check_mm: float = Field(default=0.02, ge=0)
    limits: CrankLimits | None = None
    """None takes them from the shaft line."""


@dataclass(frozen=True)
class Throw:
    cylinder: str
    """As the sheet numbers it."""
    from_free_end: int | None
    """Its number in a shaft line. None if the sheet counts the other way and no line is given."""
    vertical_mm: float
    """Crankpin at the top minus at the bottom. Closing webs are negative."""
    horizontal_mm: float
    """Crankpin to port minus to starboard."""
    split_mean_mm: float
    """The mean of the two readings beside the connecting rod, as on the sheet."""
    sum_error_mm: float
    """Top plus bottom, minus port plus starboard, as on the sheet."""
    sum_ok: bool
    vertical_limits_mm: Range | None
    horizontal_limits_mm: Range | None
    within_limits: bool | None


@dataclass(frozen=True)
class CrankDeflections(sheets.SheetResult):
    throws: tuple[Throw, ...]
    limit_source: str | None
    notes: tuple[str, ...]

    @property
    def to_repeat(self) -> list[str]:
        return [throw.cylinder for throw in self.throws if not throw.sum_ok]

    @property
    def beyond_limits(self) -> list[str]:
        return [throw.cylinder for throw in self.throws if throw.within_limits is False]

    @property
    def passed(self) -> bool | None:
        """None where the sums agree but there are no limits to judge by."""
        if self.to_repeat or self.beyond_limits:
            return False
        return None if self.limit_source is None else True

    @property
    def conclusion(self) -> Verdict:
        faults = []
        if self.to_repeat:
            faults.append(f"The sum check fails at {_cylinders(self.to_repeat)}: measure again.")
        if self.beyond_limits:
            faults.append(f"A limit is exceeded at {_cylinders(self.beyond_limits)}.")
        judged = "Every crank is within its limits" if self.passed else "No limits are set"
        headline, *more = faults or [f"{judged}, and the sums agree"]
        top = max(self.throws, key=lambda throw: abs(throw.vertical_mm))
        size = f"{top.vertical_mm:+.3f} mm, at cylinder {top.cylinder}"
        detail = " ".join([*more, f"The largest vertical deflection is {size}."])
        left = "cranks that are not on the sheet", "bearing loads", "the engine in other conditions"
        return Verdict(headline.removesuffix("."), sheets.STATES[self.passed], detail, left)

    def tables(self) -> list[ResultTable]:
        rows = (
            {
                "Cylinder": throw.cylinder,
                "Vertical [mm]": throw.vertical_mm,
                "Horizontal [mm]": throw.horizontal_mm,
                "Limits": sheets.WITHIN.get(throw.within_limits, "not set"),
                "Sum error [mm]": throw.sum_error_mm,
                "Sum check": "passed" if throw.sum_ok else "FAILED",
            }
            for throw in self.throws
        )
        return [result_table("Crank deflections", rows)]


def evaluate_crank(
    table: Table, setup: CrankSetup, line: ShaftLine | None = None
) -> CrankDeflections:
    """Evaluate a sheet that has a row for each cylinder, or a column for each."""
    sheets.check_size(table, MAX_ROWS)
    cylinders, positions, readings = _read(table)
    first, port, middle, starboard, last = readings
    split = (first + last) / 2
    # The dial stands opposite the crankpin, so its top is the crankpin's bottom.
    sign = (1 if setup.positions == "crankpin" else -1) * (1 if setup.closing == "negative" else -1)
    top_minus_bottom = middle - split if positions == SPLIT_AT_BOTTOM else split - middle
    vertical, horizontal = sign * top_minus_bottom, sign * (port - starboard)
    sum_error = middle + split - port - starboard
    if max(abs(vertical).max(), abs(horizontal).max()) >= IMPOSSIBLE_MM - ROUNDING:
        raise InputError(
            f"{table.name}: a deflection of {IMPOSSIBLE_MM:g} mm or more is not possible. If the "
            "readings are in hundredths, head the columns as in 'Port [1/100 mm]'."
        )
    count = len(line.engine.cylinder_x_mm) if line and line.engine else None
    places = _from_free_end(cylinders, count, setup, table.name)
    ranges: Sequence[tuple[Range | None, Range | None]] = [(None, None)] * len(cylinders)
    source, line = None, line and line.under(setup.condition)
    if setup.limits:
        ends = _ends(cylinders, count, setup, table.name)
        ranges = [setup.limits.ranges(*(each == end for end in ends)) for each in cylinders]
        source = setup.limits.source
    elif line and count:
        ranges, source = ranges_of_line(line, [place or 0 for place in places])
    throws = []
    figures = np.array([vertical, horizontal, split, sum_error]).T
    for cylinder, place, row, limits in zip(cylinders, places, figures, ranges, strict=True):
        up, across, mean, error = map(sheets.tidied, row)
        sum_ok, (upright, sideways) = abs(error) <= setup.sum_check_mm + ROUNDING, limits
        within = upright and sideways and is_within(up, *upright) and is_within(across, *sideways)
        throws.append(Throw(str(cylinder), place, up, across, mean, error, sum_ok, *limits, within))
    notes = list(table.notes)
    if (positions == SPLIT_AT_TOP) != (setup.positions == "dial"):
        notes.append(
            f"Columns {positions[0]} and {positions[-1]} usually belong to a sheet that names the "
            f"{'dial' if positions == SPLIT_AT_TOP else 'crankpin'}'s position, because the rod "
            "is in the way when the crankpin is at the bottom. Check: it flips every sign."
        )
    return CrankDeflections(tuple(throws), source, tuple(notes))


def cylinder_number(text: str, place: str) -> int:
    """The number in `6`, `No. 6`, `Cyl 6` or `6#`."""
    match = _NUMBERED.fullmatch(text[:40])
    if not match:
        raise InputError(f"{place}: {quoted(text)} is no cylinder's number. Write one such as 6.")
    return int(match[1])


def _from_free_end(
    cylinders: list[int], count: int | None, setup: CrankSetup, source: str
) -> list[int | None]:
    if count and not 1 <= cylinders[0] <= cylinders[-1] <= count:
        raise InputError(
            f"{source}: the line's engine has cylinders 1 to {count}, and the sheet has others. "
            "Choose the right line, or none."
        )
    if setup.numbered_from == "driving end":
        return [count and count + 1 - cylinder for cylinder in cylinders]
    return [*cylinders]


def _ends(
    cylinders: list[int], count: int | None, setup: CrankSetup, source: str
) -> tuple[int | None, int | None]:
    """The sheet's numbers for the cranks at the driving end and at the free end."""
    if setup.limits and setup.limits.driving_end_vertical_mm and not setup.numbered_from:
        raise InputError(
            f"{source}: the driving-end crank has a limit of its own, and makers number from "
            "different ends. Say which end the sheet is numbered from."
        )
    # If cranks are missing, the highest number may not be an end crank. It gets no wider limit.
    last = count or (cylinders[-1] if len(cylinders) == cylinders[-1] > 1 else None)
    return (1, last) if setup.numbered_from == "driving end" else (last, 1)


def _read(table: Table) -> tuple[list[int], tuple[str, ...], Floats]:
    """The cylinders, the positions, and the readings in mm with a row for each position."""
    if labels := find_column(table, "Position", "Crankpin", "Crankpin position", "Dial position"):
        columns = [column for column in table.columns if _NUMBERED.fullmatch(column.name[:40])]
        if not columns:
            raise InputError(f"{table.name}: no cylinder has a column. Head one as in '1 [mm]'.")
        positions, rows = _positions(table.texts(labels, blanks=True), table)
        cylinders = [cylinder_number(column.name, table.name) for column in columns]
        readings = np.array([table.numbers(c, "mm", blanks=True)[rows] for c in columns]).T
        for row, column in np.argwhere(np.isnan(readings)):
            raise InputError(f"{table.place(rows[row], columns[column])}: It is empty. Fill it in.")
    else:
        labels = sheets.require_column(table, *_CYLINDER)
        positions, places = _positions([column.name for column in table.columns], table)
        texts = enumerate(table.texts(labels))
        cylinders = [cylinder_number(text, table.place(row, labels)) for row, text in texts]
        readings = np.array([table.numbers(table.columns[place], "mm") for place in places])
    sheets.refuse_repeats([str(cylinder) for cylinder in cylinders], "cylinder", table)
    order = np.argsort(cylinders)
    return sorted(cylinders), positions, readings[:, order]


def _positions(labels: list[str], table: Table) -> tuple[tuple[str, ...], list[int]]:
    found = {
        position: [place for place, label in enumerate(labels) if sheets.spelt_as(label, spellings)]
        for position, spellings in _SPELLINGS.items()
    }
    positions = max((SPLIT_AT_BOTTOM, SPLIT_AT_TOP), key=lambda n: sum(bool(found[p]) for p in n))
    for position in positions:
        if len(found[position]) != 1:
            raise InputError(
                f"{table.name}: the position {position} "
                f"{'comes twice' if found[position] else 'is missing'}. A sheet has "
                f"{', '.join(SPLIT_AT_BOTTOM)}, or {', '.join(SPLIT_AT_TOP)}, once each. "
                f"This one has {listed(labels)}."
            )
    return positions, [found[position][0] for position in positions]


def _cylinders(numbers: list[str]) -> str:
    return f"cylinder{'s' * (len(numbers) > 1)} {', '.join(numbers)}"
