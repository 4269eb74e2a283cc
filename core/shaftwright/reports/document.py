"""A report's content, apart from its format. All of its text is plain: none is markup."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from shaftwright import __version__
from shaftwright.results import ResultTable, Verdict

if TYPE_CHECKING:
    import altair as alt

    from shaftwright.reports.numbers import Amount


@dataclass(frozen=True)
class Facts:
    """Names and values, side by side. Give a number with a unit as an `Amount`, not as text."""

    entries: Mapping[str, str | float | Amount]


@dataclass(frozen=True)
class Figure:
    """A chart. One without a width of its own is drawn as wide as the page."""

    caption: str
    chart: alt.TopLevelMixin


@dataclass(frozen=True)
class Signatures:
    """A line for name, date and signature for each role, such as "Surveyor"."""

    roles: Sequence[str]


Block = str | Verdict | Facts | ResultTable | Figure | Signatures
"""A string is a paragraph."""


@dataclass(frozen=True)
class Section:
    heading: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Report:
    """The first page states the inputs, the method, the version and whether data is synthetic."""

    title: str
    """The kind of report, such as "Shaft-line calculation"."""
    subject: str
    """The vessel, line or rig."""
    inputs: Sequence[str]
    method: str
    synthetic: bool
    sections: Sequence[Section]
    out_of_date: Sequence[str] = ()
    """A sentence for each stored result in it whose inputs have changed since."""

    def particulars(self) -> list[tuple[str, str]]:
        data = "Synthetic, not measured on a ship" if self.synthetic else "As supplied by the user"
        written = datetime.now().astimezone().isoformat(" ", "minutes")
        return [
            ("Inputs", "\n".join(self.inputs)),
            ("Data", data),
            ("Method", self.method),
            ("Written", f"{written}, by Shaftwright {__version__}"),
        ]
