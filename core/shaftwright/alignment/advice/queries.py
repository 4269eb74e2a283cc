"""What to ask the crew about an entry that contradicts the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from shaftwright.alignment.advice.design import HEIGHTS, MeasurementHistory
from shaftwright.alignment.advice.posterior import Posterior
from shaftwright.results import ResultTable, Verdict

QUERIED = Verdict("An entry is queried", "caution", "Check it before the engine is moved.")


@dataclass(frozen=True)
class Query:
    measurement: int
    """The row of the history, from 1."""
    reading: str | None
    """None where the whole measurement, or the move before it, is in doubt."""
    message: str
    suggestion: float | None = None
    """The value that was probably meant."""
    about: Literal["value", "start", "move", "travel"] = "value"


def query_tables(queries: Sequence[Query]) -> list[ResultTable]:
    messages = pd.DataFrame({"Query": [query.message for query in queries]})
    return [ResultTable("Open queries", messages)] if queries else []


def queries_of(posterior: Posterior, history: MeasurementHistory) -> tuple[Query, ...]:
    first = len(history) - len(posterior.hypothesis.values)
    found = []
    for row in (first + np.flatnonzero(posterior.hypothesis.wrong_moves)).tolist():
        if not history.confirmed[row].all():
            message = (
                f"Measurement {row + 1} does not follow from the move recorded before it. Check "
                "that move's direction and size, and whether draught or temperature changed."
            )
            found.append(Query(row + 1, None, message, about="move"))
    for (row, column), factor in sorted(posterior.set_aside.items()):
        reading, value = posterior.design.readings[column], history.values[first + row, column]
        back = history.heights_mm[first + row] - history.heights_mm[-1]
        expected = posterior.design.seated(posterior.expected_after(back[None])[0])[0, column]
        suggestion = round(float(value * factor), reading.decimals) if factor else None
        if factor and suggestion is not None:
            unit = f"Was it read in another unit than {reading.unit}?"
            question = unit if factor > 0 else "Is its sign flipped?"
            cause = f"{question} {reading.shown(suggestion)} would fit."
        else:
            cause = f"The others point to about {reading.shown(expected)}."
        entered = reading.with_unit(f"{value:g}")
        message = (
            f"{reading.name} in measurement {first + row + 1} is {entered}, which "
            f"contradicts the other readings. {cause} The move ignores it."
        )
        found.append(Query(first + row + 1, reading.name, message, suggestion))
    return tuple(found or _extreme_start(posterior, history))


def _extreme_start(posterior: Posterior, history: MeasurementHistory) -> list[Query]:
    """Before the first move, readings that put the engine outside the design table."""
    design, read = posterior.design, ~np.isnan(history.values)
    checked = history.confirmed[-1][read[-1]].all()
    start = posterior.position_mm
    if history.moved or checked or np.abs(start - design.centre_mm).max() <= design.reach_mm:
        return []
    heights = ", ".join(f"{name} {mm:+z.1f}" for name, mm in zip(HEIGHTS, start, strict=True))
    message = (
        f"These readings put the engine at about {heights} mm, beyond the ±{design.reach_mm:g} mm "
        "of the design table. Check their units and signs, and that the design is this engine's."
    )
    return [Query(len(history), None, message, about="start")]
