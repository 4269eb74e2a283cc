"""Where a session stands, and the tables that show it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from shaftwright.alignment.advice.advice import AlignmentAdvice, PredictedReadings, advise
from shaftwright.alignment.advice.advisers import Adviser
from shaftwright.alignment.advice.design import Design, MeasurementHistory
from shaftwright.alignment.advice.queries import Query
from shaftwright.alignment.session.record import Session
from shaftwright.files.text import counted


@dataclass(frozen=True)
class Standing:
    session: Session
    design: Design
    history: MeasurementHistory
    advice: AlignmentAdvice | None
    """After the last measurement, or None before the first."""
    advised_by: str

    @classmethod
    def of(cls, session: Session, design: Design, adviser: Adviser | None = None) -> "Standing":
        history = session.history()
        method = session.method if adviser else "auto"
        if not len(history):
            return cls(session, design, history, None, method)
        travel = session.layout.travel(history.heights_mm[-1])
        return cls(session, design, history, advise(design, history, adviser, travel), method)

    @property
    def verdict(self) -> str:
        """One of the advice's verdicts, or "unread" while the present attitude has no readings."""
        return self.advice.verdict if self.advice and not self.session.awaits_readings else "unread"

    @property
    def headline(self) -> str:
        moves = self.session.moves
        done = counted(moves, "move")
        return {
            "unread": f"Take the readings after move {moves}"
            if moves
            else "Take the first readings",
            "query": "An entry is queried",
            "accepted": f"Accepted after {done}",
            "unreachable": "Not reachable by moving the engine",
            "measure": "A reading is missing",
            "move": f"Move {moves + 1} is advised",
        }[self.verdict]

    @property
    def detail(self) -> str:
        """What follows the headline."""
        if self.advice is None or self.verdict == "unread":
            return "Leave a reading empty if it could not be taken."
        return {
            "accepted": "Every reading is in tolerance.",
            "unreachable": f"{', '.join(self.advice.blocking)} would stay out of tolerance.",
        }.get(self.verdict, self.advice.summary)

    def outlook(self, move_mm: np.ndarray | None = None) -> PredictedReadings | None:
        """What should be read where the engine is now or, with `move_mm`, after a further move."""
        if self.advice is None:
            return None
        since = self.session.heights_mm() - self.history.heights_mm[-1]
        return PredictedReadings.after(
            self.advice.posterior, since + (0 if move_mm is None else move_mm)
        )

    def advised_bolts(self) -> dict[str, float]:
        layout, move = self.session.layout, self.advice.move_mm if self.advice else np.zeros(3)
        return dict(zip(layout.names, layout.bolts_mm(move).tolist(), strict=True))

    def moved(self, bolts_mm: Mapping[str, float], **fields: Any) -> Session:
        """The session with the move that was really made, and beside it what was advised."""
        advised = {"advised": self.advised_bolts(), "advised_by": self.advised_by}
        return self.session.moved(bolts_mm, **advised, **fields)

    def answered(self, query: Query, value: float | None, confirmed: bool = False) -> Session:
        """The session with a queried value confirmed, replaced or, for None, left out."""
        number, entry = self.session.measurements()[query.measurement - 1]
        if query.reading is None:
            names = tuple(reading.name for reading in self.design.readings)
            return self.session.corrected(number, entry.values, "Queried move confirmed", names)
        values = {name: old for name, old in entry.values.items() if name != query.reading}
        if confirmed:
            note = f"{query.reading} confirmed after a query"
            return self.session.corrected(number, entry.values, note, (query.reading,))
        if value is None:
            return self.session.corrected(number, values, f"{query.reading} left out after a query")
        note = f"{query.reading} corrected after a query"
        return self.session.corrected(number, entry.values | {query.reading: value}, note)


def readings_table(design: Design, values: np.ndarray) -> pd.DataFrame:
    """Each reading beside its target, its tolerance and its inspection limit."""
    rows = []
    for reading, value, within in zip(design.readings, values, design.within(values), strict=True):
        if np.isnan(value):
            state = "Not read"
        elif within:
            state = "In tolerance"
        elif reading.limit is None:
            state = "Out of tolerance"
        else:
            passes = abs(value - reading.target) <= reading.limit
            state = "Out of tolerance, within limit" if passes else "Beyond the limit"
        figures = (value, reading.target, reading.tolerance, reading.limit)
        rows.append((reading.header, state, *map(reading.figure, figures)))
    columns = ["Reading", "State", "Measured", "Target", "Tolerance ±", "Limit ±"]
    return pd.DataFrame(rows, columns=columns)


def outlook_table(design: Design, now: np.ndarray, outlook: PredictedReadings) -> pd.DataFrame:
    rows = [
        (
            reading.header,
            reading.figure(value),
            reading.figure(expected),
            f"{reading.figure(low)} to {reading.figure(high)}",
            f"{reading.figure(reading.target)} ± {reading.figure(reading.tolerance)}",
        )
        for reading, value, expected, low, high in zip(
            design.readings, now, outlook.expected, outlook.low, outlook.high, strict=True
        )
    ]
    return pd.DataFrame(rows, columns=["Reading", "Last read", "Expected", "90 % band", "Target"])
