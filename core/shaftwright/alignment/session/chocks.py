"""Chock heights from the gaps between bedplate and foundation."""

from collections.abc import Mapping

import pandas as pd

from shaftwright.errors import InputError
from shaftwright.files.tables import Table
from shaftwright.files.text import quoted
from shaftwright.results import ResultTable

USUAL_SHRINKAGE_PERCENT = 0.1
_MOST_SHRINKAGE_PERCENT = 2.0
_GAP_MM = (1, 500)
_MOST_CHOCKS = 500


def gaps_from(table: Table) -> dict[str, float]:
    names = table.texts("chock")
    if len(set(names)) < len(names) or len(names) > _MOST_CHOCKS:
        raise InputError(f"{table.name}: give up to {_MOST_CHOCKS} chocks, each with its own name.")
    return dict(zip(names, table.numbers("gap", "mm").tolist(), strict=True))


def chock_heights(gaps_mm: Mapping[str, float], shrinkage_percent: float) -> ResultTable:
    """Each chock is poured so much higher than its gap that it shrinks to the gap."""
    if not 0 <= shrinkage_percent <= _MOST_SHRINKAGE_PERCENT:
        raise InputError(
            f"The shrinkage is {shrinkage_percent:g} %. Enter the resin maker's figure, "
            f"from 0 to {_MOST_SHRINKAGE_PERCENT:g} %."
        )
    rows = []
    for name, gap in gaps_mm.items():
        if not _GAP_MM[0] <= gap <= _GAP_MM[1]:
            raise InputError(
                f"The gap at {quoted(name)} is {gap:g} mm. "
                f"Enter {_GAP_MM[0]} to {_GAP_MM[1]} mm, and check its unit."
            )
        poured = gap / (1 - shrinkage_percent / 100)
        rows.append((name, gap, poured - gap, poured))
    frame = pd.DataFrame(rows, columns=["Chock", "Gap [mm]", "Allowance [mm]", "Chock height [mm]"])
    caption = f"Chock heights, for a resin that shrinks by {shrinkage_percent:g} %"
    return ResultTable(caption, frame, dict.fromkeys(frame.columns[1:], 2))
