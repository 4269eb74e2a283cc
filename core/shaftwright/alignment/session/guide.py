"""Where a session stands, and the tables that show it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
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

    @cached_property
    def queries(self) -> tuple[Query, ...]:
        """A move beyond the bolts' travel is queried at once, before anything is read."""
        if beyond := self.session.overtravel():
            return (Query(len(self.history), None, beyond[1], about="travel"),)
        return self.advice.queries if self.advice and not self.session.awaits_readings else ()

    @property
    def awaits_confirmation(self) -> bool:
        """Before the first move no later reading can show a flipped sign, so the crew is asked."""
        unconfirmed = self.session.words_confirmed < len(self.session.entries)
        return unconfirmed and not self.session.moves and self.verdict in ("move", "unreachable")

    def confirmed_in_words(self) -> Session:
        return self.session.model_copy(update={"words_confirmed": len(self.session.entries)})

    @property
    def verdict(self) -> str:
        """One of the advice's verdicts, or "unread" while the present attitude has no readings."""
        if self.queries:
            return "query"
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
            "move": "Confirm the first readings"
            if self.awaits_confirmation
            else f"Move {moves + 1} is advised",
        }[self.verdict]

    @property
    def detail(self) -> str:
        """What follows the headline."""
        if self.verdict == "move" and self.awaits_confirmation:
            return "A flipped sign cannot be detected before the first move."
        if self.verdict == "query":
            return "Check it before the engine is moved."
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
        session, name = self.session, query.reading
        if beyond := session.overtravel():
            made = session.entries[beyond[0] - 1].values
            return session.corrected(beyond[0], made, "Beyond the travel: confirmed", tuple(made))
        number, entry = session.measurements()[query.measurement - 1]
        if name is None:
            names = tuple(reading.name for reading in self.design.readings)
            return session.corrected(
                number, entry.values, f"Queried {query.about} confirmed", names
            )
        if confirmed:
            return session.corrected(
                number, entry.values, f"{name} confirmed after a query", (name,)
            )
        if value is not None:
            values = entry.values | {name: value}
            return session.corrected(number, values, f"{name} corrected after a query")
        note = f"{name} left out after a query"
        rest = {other: old for other, old in entry.values.items() if other != name}
        return session.corrected(number, rest, note) if rest else session.withdrawn(number, note)


def readings_table(design: Design, values: np.ndarray) -> pd.DataFrame:
    """Each reading beside its target, its tolerance and its inspection limits."""
    rows = []
    for reading, value, within in zip(design.readings, values, design.within(values), strict=True):
        low, high = reading.limits
        if np.isnan(value):
            state = "Not read"
        elif within:
            state = "In tolerance"
        elif not low <= value <= high:
            state = "Beyond the limit"
        else:
            state = "Out of tolerance" + ", within limit" * (high - low < np.inf)
        figures = (value, reading.target, reading.tolerance, low, high)
        rows.append((reading.header, state, *map(reading.figure, figures)))
    columns = ["Reading", "State", "Measured", "Target", "Tolerance ±", "Low limit", "High limit"]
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
