"""What every job answers with. Page, command, overview and report all show the same object."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Protocol

if TYPE_CHECKING:
    import pandas as pd

State = Literal["good", "caution", "bad", "neutral"]
"""`neutral` states a figure without judging it."""

WORST_FIRST: tuple[State, ...] = ("bad", "caution", "neutral", "good")


@dataclass(frozen=True)
class Verdict:
    """A result's answer, in plain text."""

    headline: str
    """A few words, such as "Accepted after 1 move"."""
    state: State = "neutral"
    detail: str = ""
    """Whole sentences that give the reason, with figures and units."""
    not_checked: tuple[str, ...] = ()
    """What a reader might take for checked, such as "the oil film"."""

    @property
    def text(self) -> str:
        """All of it as one paragraph."""
        parts = self.headline, self.detail, self.not_checked_text
        return " ".join(part.removesuffix(".") + "." for part in parts if part)

    @property
    def not_checked_text(self) -> str:
        return f"Not checked: {'; '.join(self.not_checked)}." if self.not_checked else ""


@dataclass(frozen=True)
class ResultTable:
    """A table without its index. Numbers stay numbers, and a header carries their unit."""

    caption: str
    frame: pd.DataFrame
    decimals: Mapping[str, int] = field(default_factory=dict)
    """By column. The other columns of numbers get four significant figures."""


class Result(Protocol):
    @property
    def conclusion(self) -> Verdict: ...

    def tables(self) -> Sequence[ResultTable]: ...

    def to_dict(self) -> dict[str, Any]:
        """What the command's `--json` prints."""
