"""The design, targets and history as tables that `align next` reads."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from shaftwright.alignment.advice.design import HEIGHTS, Design, MeasurementHistory, ReadingSpec

HEIGHT_HEADERS = [f"{name} [mm]" for name in HEIGHTS]


def design_table(design: Design) -> pd.DataFrame:
    return history_table(design, MeasurementHistory(design.heights_mm, design.values.round(6)))


def history_table(design: Design, history: MeasurementHistory) -> pd.DataFrame:
    """A history as `read_history` reads it."""
    headers = [*HEIGHT_HEADERS, *(reading.header for reading in design.readings)]
    table = pd.DataFrame(np.c_[history.heights_mm.round(4), history.values] + 0.0, columns=headers)
    if history.confirmed.any():
        table["confirmed"] = np.where(history.confirmed.any(axis=1), "yes", "")
    return table


def targets_table(readings: Sequence[ReadingSpec]) -> pd.DataFrame:
    columns = ["target", "tolerance", "limit", "low", "high", "scatter", "source"]
    rows = [(r.header, *(getattr(r, column) for column in columns)) for r in readings]
    return pd.DataFrame(rows, columns=["reading", *columns])
