"""What the user says about a file that the reader cannot settle by itself."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

from shaftwright.errors import InputError
from shaftwright.files import limits
from shaftwright.files.text import quoted


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """See `read_table`."""

    sheet: str | None = None
    encoding: str | None = None
    first_row: int | None = None
    columns: str | None = None
    decimal_mark: Literal[".", ","] | None = None

    @property
    def keywords(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(ReadOptions)}

    def chosen_columns(self) -> set[int]:
        """Counted from 0. Empty if all are to be read."""
        chosen: set[int] = set()
        for span in re.split(r"[,;]", self.columns) if self.columns else ():
            ends = [end.strip() for end in re.split(r"[-–:]", span)]
            if not all(re.fullmatch(r"[A-Za-z]{1,3}|[1-9][0-9]{0,3}", end) for end in ends):
                cause = f"{quoted(self.columns)} names no columns. Write them as 'A, D-E' or '4-5'."
                raise InputError(cause, option="--columns")
            numbers = [int(end) if end.isdigit() else column_number(end) for end in ends]
            chosen.update(range(min(numbers) - 1, min(max(numbers), limits.COLUMNS)))
        return chosen


@dataclass(frozen=True, kw_only=True)
class TableRequest(ReadOptions):
    """With what the job knows of the table."""

    expect: Sequence[str] = ()
    is_recording: bool = False
    growing: bool = False


def column_number(letters: str) -> int:
    """As in a spreadsheet: A is 1, and AA is 27."""
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(letters.upper()[::-1]))
