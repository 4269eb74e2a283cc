"""Shares and warnings as they are shown. Rounding must not claim certainty."""

from collections.abc import Iterable
from itertools import chain

import pandas as pd

from shaftwright.results import ResultTable

_WARNINGS_SHOWN = 10


def per_cent(share: float, places: int = 0) -> str:
    """Only the whole reads 100 %."""
    most = 100 if share >= 1 else 100 - 10**-places
    return f"{min(100 * share, most):.{places}f} %"


def chance_words(chance: float) -> str:
    return "over 99 %" if chance >= 0.995 else per_cent(chance)


def confidence_table(caption: str, rows: Iterable[object], **headers: str) -> ResultTable:
    """The attributes `headers` of each row, then its diagnosis. No confidence rounds to 100 %."""
    headers |= {"label": "Best guess", "confidence": "Confidence [%]", "unfamiliar": "Unfamiliar"}
    frame = pd.DataFrame(map(vars, rows), columns=list(headers))
    frame["confidence"] = (100 * frame["confidence"]).clip(upper=99.9)
    return ResultTable(caption, frame.rename(columns=headers), {"Confidence [%]": 1})


def first_few(warnings: Iterable[Iterable[str]]) -> list[str]:
    """The first different warnings of many recordings, and a count of the rest."""
    distinct = list(dict.fromkeys(chain.from_iterable(warnings)))
    more = len(distinct) - _WARNINGS_SHOWN
    return distinct[:_WARNINGS_SHOWN] + [f"There are {more:,} more warnings."] * (more > 0)
