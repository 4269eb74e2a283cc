"""How numbers are shown, on a page and in print."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

_FIGURES = 4
_MOST_DECIMALS = 9


@dataclass(frozen=True)
class Amount:
    """A number among a report's facts. A workbook stores it in full, with the unit beside it."""

    value: float
    unit: str = ""
    decimals: int | None = None

    def __str__(self) -> str:
        return f"{printed(self.value, self.decimals)} {self.unit}".strip()


def printed(value: float, decimals: int | None = None) -> str:
    """With a true minus sign. Without `decimals`, to six significant figures."""
    return (f"{value:.6g}" if decimals is None else f"{value:z.{decimals}f}").replace("-", "−")


def column_decimals(frame: pd.DataFrame, chosen: Mapping[str, int] | None = None) -> dict[str, int]:
    """Four significant figures of each column's largest number, unless `chosen` says otherwise."""
    decimals = {}
    for name in frame.columns:
        if pd.api.types.is_float_dtype(frame[name]):
            values = frame[name].to_numpy(dtype=float, na_value=np.nan)
            values = values[np.isfinite(values)]
            if np.all(values == values.round()):
                decimals[name] = 0
            else:
                places = _FIGURES - 1 - math.floor(math.log10(np.abs(values).max()))
                decimals[name] = min(max(places, 0), _MOST_DECIMALS)
    return decimals | {name: places for name, places in (chosen or {}).items() if name in frame}
