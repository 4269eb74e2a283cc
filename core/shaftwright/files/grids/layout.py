"""Where a table's header and body lie among titles, export details, unit rows and footers."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from shaftwright.errors import InputError
from shaftwright.files import limits
from shaftwright.files.dates import looks_like_time
from shaftwright.files.grids.cells import Cell, Row, is_blank, is_number, notation_of, text_of
from shaftwright.files.grids.options import TableRequest
from shaftwright.files.numbers import MISSING, Notation, read_numeral
from shaftwright.files.text import name_key, quoted
from shaftwright.files.units import find_unit, split_header, symbol_of

Numbered = tuple[int, Row]  # a row that is not empty, and its number as a spreadsheet shows it

_ROWS_SEARCHED = 400
# A line such as "Vessel:" or "Gain = 20".
DETAIL = re.compile(r"\W?\W?\w[^\[(]{0,80}(?:\([^)]*\))? ?(?::$|: | ?= ?\S)")
_COMMENT_MARK = re.compile(r"^(?!#\d)[#% ]+")  # "#1 bearing" is a name


@dataclass(frozen=True)
class TableLayout:
    headers: list[tuple[str, str | None]]  # name and unit; the name is "" where there is none
    details: list[str]  # the lines above and beside the table
    body: list[Numbered]  # those of the rows given
    numeric: frozenset[int]  # the columns that hold numbers
    notation: Notation
    chosen: frozenset[int]  # the columns that the user chose, if any
    left_out: frozenset[int]
    notes: list[str]

    @property
    def has_header(self) -> bool:
        return any(name for name, _ in self.headers)


@dataclass(frozen=True)
class _RowShape:
    """Which columns of a row are filled, which with numbers, and which with numbers or dates."""

    filled: frozenset[int]
    numbers: frozenset[int]
    values: frozenset[int]

    @classmethod
    def of(cls, row: Row) -> _RowShape:
        filled = frozenset(i for i, cell in enumerate(row) if not is_blank(cell))
        numbers = frozenset(i for i in filled if is_number(row[i]))
        return cls(filled, numbers, numbers | {i for i in filled - numbers if _is_value(row[i])})


def _is_value(cell: Cell) -> bool:
    if not isinstance(cell, str):
        return True
    return looks_like_time(cell.strip()) or cell.strip().lower() in ("nan", "inf")


def numbered(rows: Sequence[Row], first: int = 1) -> list[Numbered]:
    return [(n, row) for n, row in enumerate(rows, first) if not all(map(is_blank, row))]


def only_columns(rows: list[Numbered], chosen: frozenset[int]) -> list[Numbered]:
    """With the other cells empty, so that each column keeps its place. No choice keeps all."""
    if not chosen:
        return rows
    kept = ((n, [cell if i in chosen else "" for i, cell in enumerate(row)]) for n, row in rows)
    return [(n, row) for n, row in kept if not all(map(is_blank, row))]


def find_layout(
    given: list[Numbered],
    name: str,
    request: TableRequest,
    delimiter: str | None = None,
    first_column: int = 0,
) -> TableLayout:
    """Understand the first rows of a table. `first_column` is where they start in their sheet."""
    chosen = frozenset(place - first_column for place in request.chosen_columns())
    rows = only_columns([row for row in given if row[0] >= (request.first_row or 0)], chosen)
    if not rows:
        cure = "Correct its first row or its columns." if given else "Export it again."
        raise InputError(f"{name}: the file holds no table. {cure}")
    widest = max(len(row) for _, row in rows[:_ROWS_SEARCHED])
    if widest > limits.COLUMNS:
        raise InputError(
            f"{name}: {widest:,} columns are more than the limit of {limits.COLUMNS:,}. "
            "Put each sample or measurement on a row of its own."
        )
    top = [row for _, row in rows[: max(30, min(_ROWS_SEARCHED, 4_000 // widest))]]
    shapes = [_RowShape.of(row) for row in top]
    lower = _lower_half(shapes)
    used, filled = _usual([s.filled for s in lower]), Counter(i for s in lower for i in s.filled)
    counts = Counter(i for shape in lower for i in shape.numbers)
    numeric = frozenset(i for i, count in counts.items() if 2 * count >= filled[i])
    beside = _beside_block(top, shapes, used, numeric & used) if request.is_recording else {}
    if beside:
        top = [
            ["" if (r, c) in beside else cell for c, cell in enumerate(row)]
            for r, row in enumerate(top)
        ]
        shapes = [_RowShape.of(row) for row in top]
    if request.first_row:
        header = None if request.is_recording and shapes[0].values >= numeric & used else 0
    else:
        header = _header_row(top, shapes, used, numeric & used, request.expect)
    if header is None:
        start = 0 if request.first_row else _first_data_row(shapes, used, numeric & used)
        width = most_common([len(row) for row in top[start:] or top])
        headers: list[tuple[str, str | None]] = [("", None)] * width
    else:
        start = header + 1
        first, *others = map(text_of, top[header])
        headers = [split_header(text) for text in (_COMMENT_MARK.sub("", first), *others)]
        if start < len(top) and _is_unit_row(top[start], numeric):
            headers = _with_units(headers, top[start])
            start += 1
    first_row = rows[min(start if header is None else header, len(rows) - 1)][0]
    lines = [row for number, row in given if number < first_row] + _settings(beside)
    side = frozenset(place for _, place in beside)
    mark, notes = request.decimal_mark, _note_on(beside, first_column)
    if header is None and start and shapes[start - 1].numbers & numeric:
        notes.append(f"Row {rows[start - 1][0]} was taken for a title and left out.")
    return TableLayout(
        headers,
        [(delimiter or " ").join(map(text_of, line)) for line in lines],
        [*zip((number for number, _ in rows), top, strict=False), *rows[len(top) :]][start:],
        numeric - side,
        Notation(mark, grouped=True) if mark else notation_of(top[start:], delimiter),
        chosen,
        side | (frozenset(range(len(headers))) - chosen if chosen else frozenset()),
        notes,
    )


def _beside_block(
    top: list[Row], shapes: list[_RowShape], used: frozenset[int], numeric: frozenset[int]
) -> dict[tuple[int, int], Cell]:
    """A recording is the largest block of numbers. These cells, by row and column, lie beside it.

    Their columns start with the block and end early. A cell too many further down is a fault.
    """
    inside = [r for r, s in enumerate(shapes) if (s.filled if len(used) > 1 else s.values) >= used]
    first = next((r for r in inside if shapes[r].values >= numeric), 0)
    inside = [r for r in inside if r >= first - 2]  # with a header and a row of units
    side = {c for r in inside if r <= first for c in shapes[r].filled - used}
    return {(r, c): top[r][c] for r in inside for c in sorted(shapes[r].filled & side)}


def _settings(beside: dict[tuple[int, int], Cell]) -> list[Row]:
    """A setting's value stands to the right of its name, or else below it."""
    across: dict[int, Row] = defaultdict(list)
    down: dict[int, Row] = defaultdict(list)
    for (row, column), cell in beside.items():
        across[row].append(cell)
        down[column].append(cell)
    return [*across.values(), *(cells for cells in down.values() if len(cells) == 2)]


def _note_on(beside: dict[tuple[int, int], Cell], first_column: int) -> list[str]:
    cells = list(beside.values())
    if not (any(map(is_number, cells)) or _has_units(cells)):
        return []
    firsts = {column + first_column + 1: cell for (_, column), cell in reversed(beside.items())}
    names = ", ".join(f"column {n} ({quoted(text_of(firsts[n]))})" for n in sorted(firsts)[:12])
    return [f"The largest block of numbers was read. Left out beside it: {names}."]


def most_common(values: list[int]) -> int:
    counts = Counter(values)
    return max(counts, key=lambda value: (counts[value], value), default=1)


def _lower_half(shapes: list[_RowShape]) -> list[_RowShape]:
    """The rows that surely hold data: below any titles, and above any closing remarks."""
    with_values = [index for index, shape in enumerate(shapes) if shape.values]
    if with_values and len(shapes) - 1 - with_values[-1] <= len(with_values):
        shapes = shapes[: with_values[-1] + 1]
    return shapes[len(shapes) // 2 :]


def _usual(columns: list[frozenset[int]]) -> frozenset[int]:
    """The columns that at least half of the rows have."""
    counts = Counter(i for each in columns for i in each)
    return frozenset(i for i, count in counts.items() if 2 * count >= len(columns))


def _first_data_row(shapes: list[_RowShape], used: frozenset[int], numeric: frozenset[int]) -> int:
    """The first row that has most of the body's columns, and no words where it has numbers."""
    for index, shape in enumerate(shapes):
        has_words = (numeric & shape.filled) - shape.values
        is_full = shape.filled == shape.values or shape.filled >= used
        if shape.values and is_full and not has_words:
            return index
    return len(shapes)


def _header_row(
    top: list[Row],
    shapes: list[_RowShape],
    used: frozenset[int],
    numeric: frozenset[int],
    expect: Sequence[str],
) -> int | None:
    """The row with the expected names, or else the fullest row of words above the data."""
    wanted = {name_key(split_header(name)[0]) for name in expect}
    for index, row in enumerate(top if wanted else []):
        if wanted <= {name_key(split_header(text_of(cell))[0]) for cell in row}:
            return index
    worded = [
        index
        for index, shape in enumerate(shapes)
        if 2 * len(shape.filled & used) > len(used) - (len(used) == 2 and 0 not in shape.filled)
        and not shape.values
        and not _is_detail(top[index], shape)
    ]
    full = (
        i for i, s in enumerate(shapes) if numeric and s.numbers >= numeric and s.filled >= used
    )
    first_full = next(full, len(top))
    with_units = [index for index in worded if _has_units(top[index])]
    # One row such as "Hull, 12" may look like data, but whole rows of numbers above a header are.
    above_data = [i for i in worded if i < first_full]
    if not above_data or len(numeric) == 1 < len(used):
        above_data = sorted({*above_data, *(with_units[:1] if len(numeric) < len(used) else [])})
    if not above_data:
        return _header_with_numbers(shapes, numeric, used)
    named = [i for i in above_data if not (i - 1 in above_data and _is_unit_row(top[i], numeric))]
    cover = max(len(shapes[i].filled & used) for i in named)
    best = [i for i in named if i in with_units and numeric] or [
        i for i in named if len(shapes[i].filled & used) == cover
    ]
    if not numeric:
        return best[0]
    return max(best, key=lambda i: (len(shapes[i].filled & used), i))


def _has_units(row: Row) -> bool:
    return any(find_unit(split_header(text_of(cell))[1]) for cell in row)


def _is_detail(row: Row, shape: _RowShape) -> bool:
    is_labelled = bool(DETAIL.match(text_of(row[min(shape.filled)])))
    return is_labelled and not (len(shape.filled) > 1 and _has_units(row))


def _header_with_numbers(
    shapes: list[_RowShape], numeric: frozenset[int], used: frozenset[int]
) -> int | None:
    """A header such as `Time, 1, 2, 3` has a word above a column of numbers."""
    start = _first_data_row(shapes, used, numeric)
    return start - 1 if start and shapes[start - 1].filled >= used and len(used) > 2 else None


def _bare_unit(cell: Cell) -> str:
    text = text_of(cell)
    text = text[1:-1] if text[:1] + text[-1:] in ("[]", "()") else text
    return "" if text.lower() in MISSING or text.lower() in ("unit", "units") else text


def _is_unit_row(row: Row, numeric: frozenset[int]) -> bool:
    if any(is_number(cell) for cell in row):
        return False
    if all(text_of(cell) in ("", "-", "[-]") for cell in row):
        return True
    units = [unit for i, cell in enumerate(row) if i in numeric and (unit := _bare_unit(cell))]
    bracketed = all(text_of(c)[:1] in ("", "[") for i, c in enumerate(row) if i in numeric)
    return bool(units) and (bracketed or 2 * sum(bool(find_unit(u)) for u in units) >= len(units))


def _with_units(headers: list[tuple[str, str | None]], row: Row) -> list[tuple[str, str | None]]:
    units = [symbol_of(_bare_unit(cell)) or None for cell in row] + [None] * len(headers)
    return [(name, unit or below) for (name, unit), below in zip(headers, units, strict=False)]


def unit_in_cells(cells: Sequence[Cell]) -> str | None:
    """The unit typed beside every number of a column whose header has none."""
    numerals = [read_numeral(text_of(cell)) for cell in cells if not is_blank(cell)]
    units = [numeral.unit for numeral in numerals if numeral and numeral.unit]
    return symbol_of(units[0]) if len(units) == len(numerals) > 0 else None
