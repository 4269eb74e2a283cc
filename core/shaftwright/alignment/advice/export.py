"""Readings as tables: those that `align next` reads, and those that results show."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from shaftwright.alignment.advice.design import HEIGHTS, Design, MeasurementHistory, ReadingSpec
from shaftwright.results import ResultTable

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


def by_reading(caption: str, design: Design, columns: Mapping[str, ArrayLike]) -> ResultTable:
    """Each reading's target and tolerance, and then these columns of numbers."""
    targets, tolerances = np.transpose([(r.target, r.tolerance) for r in design.readings])
    numbers = pd.DataFrame({"Target": targets, "Tolerance ±": tolerances, **columns})
    numbers = numbers.replace([-np.inf, np.inf], np.nan)
    places = [reading.decimals for reading in design.readings]
    frame = numbers.T.round(dict(enumerate(places))).T + 0.0
    frame.insert(0, "Reading", [reading.header for reading in design.readings])
    return ResultTable(caption, frame, dict.fromkeys(numbers, max(places)))


def measured_table(design: Design, values: np.ndarray, caption: str) -> ResultTable:
    """Each value beside its target, its tolerance and its inspection limits."""
    low, high = np.transpose([reading.limits for reading in design.readings])
    states = {
        "Not read": np.isnan(values),
        "In tolerance": design.within(values),
        "Beyond the limit": (values < low) | (values > high),
        "Out of tolerance, within limit": np.isfinite(low) | np.isfinite(high),
    }
    table = by_reading(caption, design, {"Measured": values, "Low limit": low, "High limit": high})
    table.frame.insert(1, "State", np.select([*states.values()], [*states], "Out of tolerance"))
    return table
