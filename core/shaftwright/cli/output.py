"""What every command prints: readable tables or one JSON value, and progress."""

import json
import logging
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal
from unicodedata import east_asian_width

import typer

from shaftwright.progress import Progress, silent
from shaftwright.results import Result

if TYPE_CHECKING:
    import pandas as pd

_LOG = logging.getLogger("shaftwright")

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
SeedOption = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The random seed.")]
OutOption = Annotated[Path, typer.Option("--out", help="The file to write.")]
RateOption = Annotated[
    float | None, typer.Option("--rate", metavar="HZ", help="The sampling rate, in Hz.")
]
DateOrderOption = Annotated[
    Literal["dmy", "mdy", "ymd"] | None,
    typer.Option(help="The order of day, month and year, where the dates do not show it."),
]
ChannelOption = Annotated[
    str | None, typer.Option("--channel", metavar="NAME", help="By default the first channel.")
]


@dataclass(frozen=True)
class Rows:
    """A table to print. Numbers get their column's `decimals`, or else six significant figures."""

    title: str
    headers: Sequence[str]
    rows: Iterable[Sequence[object]]
    decimals: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def of(
        cls, title: str, frame: "pd.DataFrame", decimals: Mapping[str, int] | None = None
    ) -> "Rows":
        return cls(title, list(frame.columns), frame.itertuples(index=False), decimals or {})


def show(as_json: bool, value: Any, *readable: Rows | str) -> None:
    """Print `value` as JSON, or else the tables and lines of `readable`."""
    if as_json:
        from pydantic_core import to_jsonable_python

        plain = to_jsonable_python(value, fallback=lambda other: other.tolist())
        # JSON has no NaN or infinity, so they become null.
        print(json.dumps(json.loads(json.dumps(plain), parse_constant=lambda _: None)))
        return
    for block in readable:
        if isinstance(block, str):
            print(printable(block))
        else:
            _print_table(block)


def show_result(as_json: bool, result: Result, *remarks: str) -> None:
    """Print a result as JSON, or else its tables, any `remarks` and then its verdict."""
    if as_json:
        show(True, result.to_dict())
    else:
        tables = (Rows.of(at.caption, at.frame, at.decimals) for at in result.tables())
        show(False, None, *tables, *remarks, result.conclusion.text)


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        _LOG.warning("%s", message)


@contextmanager
def warnings_shown() -> Iterator[None]:
    """Print each warning once on standard error, be it a command's or a file reader's."""
    shown: set[str] = set()

    class Printer(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if (message := record.getMessage()) not in shown:
                shown.add(message)
                print(f"Warning: {printable(message)}", file=sys.stderr)

    _LOG.addHandler(printer := Printer(logging.WARNING))
    try:
        yield
    finally:
        _LOG.removeHandler(printer)


def printable(text: str) -> str:
    """Users' text without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Progress on standard error, where that is a terminal."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import console, markup, progress

    with progress.Progress(console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1)
        yield lambda fraction, words: bar.update(
            task, completed=fraction, description=markup.escape(printable(words))
        )


def _print_table(table: Rows) -> None:
    rows = [list(row) for row in table.rows]
    places = [table.decimals.get(header) for header in table.headers]
    headers = [printable(str(header)) for header in table.headers]
    cells = [list(map(_cell, row, places)) for row in rows]
    is_text = [all(isinstance(row[at], str) for row in rows) for at in range(len(headers))]
    widths = [max(map(_width, column)) for column in zip(headers, *cells, strict=True)]
    if table.title:
        print(printable(table.title))
    if sys.stdout.isatty():
        # Rich folds a table to the terminal's width. A pipe has none, and is spared Rich's import.
        from rich import box, console
        from rich.table import Column, Table

        columns = (
            Column(header, justify="left" if text else "right", overflow="fold")
            for header, text in zip(headers, is_text, strict=True)
        )
        drawn = Table(*columns, box=box.SIMPLE_HEAD)
        for row in cells:
            drawn.add_row(*row)
        console.Console(markup=False, emoji=False, highlight=False).print(drawn)
        return
    for row in (headers, ["-" * width for width in widths], *cells, []):
        gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=False)]
        padded = map(lambda cell, gap, text: cell + gap if text else gap + cell, row, gaps, is_text)
        print("   ".join(padded).rstrip())


def _width(text: str) -> int:
    """Chinese, Japanese and Korean letters take two places."""
    return sum(2 if east_asian_width(letter) in "WF" else 1 for letter in text)


def _cell(value: object, decimals: int | None) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.6g}" if decimals is None else f"{value:z.{decimals}f}"
    return printable(str(value))
