"""Tables with a row for each reading."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from shaftwright.alignment.advice.design import Design
from shaftwright.results import ResultTable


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
