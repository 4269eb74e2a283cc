"""Which character separates the cells of a text table, and splitting rows at it."""

import csv
import io
import re
from contextlib import suppress
from typing import Any

from shaftwright.errors import InputError
from shaftwright.files.grids.cells import Row, is_number
from shaftwright.files.grids.layout import most_common

WHITESPACE = " "
_DECIMAL_COMMA = re.compile(r"\s*[-+]?\d+(?:,\d+)?(?:[eE][-+]?\d+)?\s*")


def split_rows(text: str, delimiter: str, name: str, first_row: int = 1) -> list[Row]:
    if delimiter == WHITESPACE:
        return [_words(line) for line in text.splitlines()]
    rows: list[Any] = []
    # An added last line is missing from the rows if an open quote runs to the end.
    closed = io.StringIO(text + ("end" if text.endswith(("\n", "\r")) else "\nend"), newline="")
    with suppress(csv.Error):
        rows.extend(csv.reader(closed, delimiter=delimiter, skipinitialspace=True))
        if rows.pop() == ["end"]:
            return rows
    raise InputError(
        f"{name}, row {first_row + len(rows)}: a quotation mark opens a cell and does not close "
        "it. Remove it, or export the file again."
    )


def _words(line: str) -> Row:
    """Cells between spaces, with a bracketed unit kept beside its name."""
    if "[" not in line and "(" not in line and "#" not in line:
        return list(line.split())
    line = line.lstrip("# ")
    return re.findall(r"[^\s\[(]+(?: ?(?:\[[^\]]*\]|\([^)]*\)))?|\S+", line)


def find_delimiter(lines: list[str]) -> str:
    lines = [line for line in lines[:400] if line.strip(" \t,;")]
    body = lines[len(lines) // 2 :]
    if _is_one_column(lines, body):
        return ";"
    for delimiter in "\t;,|":
        if (width := most_common(_widths(body, delimiter))) > 1 and (
            delimiter == "," or _has_row_like_header(lines, delimiter, width)
        ):
            if delimiter == "," and _is_spaced(body):
                break
            return delimiter
    if _is_spaced(body):
        return WHITESPACE
    return max(";,\t", key="".join(lines).count)


def _widths(lines: list[str], delimiter: str) -> list[int]:
    return [re.sub(r'"[^"]*"', "", line).count(delimiter) + 1 for line in lines]


def _has_row_like_header(lines: list[str], delimiter: str, width: int) -> bool:
    """A semicolon in the remarks of a comma-separated table is missing from its header."""
    first = next(i for i, found in enumerate(_widths(lines, delimiter)) if found >= width)
    commas, usual = _widths(lines, ","), most_common(_widths(lines[first:], ","))
    return not (1 < usual == commas[first] and usual in commas[:first])


def _is_spaced(body: list[str]) -> bool:
    def is_value(word: str) -> bool:
        return word.lower() == "nan" or (is_number(word) and not word.endswith(","))

    rows = [line.split() for line in body[:40]]
    return 2 * sum(len(words) > 1 and all(map(is_value, words)) for words in rows) > len(rows)


def _is_one_column(lines: list[str], body: list[str]) -> bool:
    """Whether lines such as 0,125 are one number each, and not two."""
    if 2 * sum(bool(_DECIMAL_COMMA.fullmatch(line)) for line in body) <= len(body):
        return False
    first = next(i for i, line in enumerate(lines) if _DECIMAL_COMMA.fullmatch(line))
    if first:
        return "," not in lines[first - 1]
    return any(re.search(r"-0,|,0\d", line) for line in lines)
