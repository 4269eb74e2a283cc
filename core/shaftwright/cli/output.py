"""What every command prints: readable tables or one JSON value, and progress."""

import json
import logging
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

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
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = [list(row) for row in table.rows]
    drawn = Table(box=box.SIMPLE_HEAD)
    for index, header in enumerate(table.headers):
        words = all(isinstance(row[index], str) for row in rows)
        drawn.add_column(
            Text(printable(str(header))), justify="left" if words else "right", overflow="fold"
        )
    places = [table.decimals.get(header) for header in table.headers]
    for row in rows:
        drawn.add_row(*map(Text, map(_cell, row, places)))
    if table.title:
        print(printable(table.title))
    # A pipe has no width, and Rich's default of 80 would fold the numbers.
    Console(width=None if sys.stdout.isatty() else 10_000).print(drawn)


def _cell(value: object, decimals: int | None) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.6g}" if decimals is None else f"{value:z.{decimals}f}"
    return printable(str(value))
