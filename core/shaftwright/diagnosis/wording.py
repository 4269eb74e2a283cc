"""Shares as they are shown. Rounding must not claim certainty."""

from collections.abc import Iterable

import pandas as pd

from shaftwright.results import ResultTable

CONFIDENCE_PLACES = 3


def per_cent(share: float, places: int = 0) -> str:
    """Only the whole reads 100 %."""
    most = 100 if share >= 1 else 100 - 10**-places
    return f"{min(100 * share, most):.{places}f} %"


def chance_words(chance: float) -> str:
    return "over 99 %" if chance >= 0.995 else per_cent(chance)


def short_of_certain(frame: pd.DataFrame) -> pd.DataFrame:
    """A table to show, whose confidence stays below 1 at CONFIDENCE_PLACES decimals."""
    return frame.assign(confidence=frame["confidence"].clip(upper=1 - 10**-CONFIDENCE_PLACES))


def confidence_table(caption: str, rows: Iterable[object], **headers: str) -> ResultTable:
    """The attributes `headers` of each row, then its diagnosis. No confidence rounds to 100 %."""
    headers |= {"label": "Best guess", "confidence": "Confidence [%]", "unfamiliar": "Unfamiliar"}
    frame = pd.DataFrame(map(vars, rows), columns=list(headers))
    frame["confidence"] = (100 * frame["confidence"]).clip(upper=99.9)
    return ResultTable(caption, frame.rename(columns=headers), {"Confidence [%]": 1})
