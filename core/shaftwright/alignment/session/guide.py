"""Where a session stands: its advice, its queries and its verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from shaftwright.alignment.advice.advice import AlignmentAdvice, PredictedReadings, advise
from shaftwright.alignment.advice.advisers import Adviser
from shaftwright.alignment.advice.design import Design, MeasurementHistory
from shaftwright.alignment.advice.export import measured_table
from shaftwright.alignment.advice.queries import QUERIED, Query, query_tables
from shaftwright.alignment.session.record import Session
from shaftwright.files.text import counted
from shaftwright.results import ResultTable, Verdict


@dataclass(frozen=True)
class Standing:
    session: Session
    design: Design
    history: MeasurementHistory
    advice: AlignmentAdvice | None
    """After the last measurement, or None before the first."""

    @classmethod
    def of(cls, session: Session, design: Design, adviser: Adviser | None = None) -> "Standing":
        history = session.history()
        if not len(history):
            return cls(session, design, history, None)
        advice = advise(design, history, adviser, session.layout)
        # The session knows which moves were confirmed, so it queries the travel itself.
        others = tuple(query for query in advice.queries if query.about != "travel")
        return cls(session, design, history, replace(advice, queries=others))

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
    def conclusion(self) -> Verdict:
        moves, verdict = self.session.moves, self.verdict
        if self.queries:
            return QUERIED
        if self.advice is None or verdict == "unread":
            which = f"readings after move {moves}" if moves else "first readings"
            return Verdict(f"Take the {which}", detail="Leave one empty if it could not be taken.")
        if verdict == "move" and self.awaits_confirmation:
            reason = "A flipped sign cannot be detected before the first move."
            return Verdict("Confirm the first readings", detail=reason)
        own = self.advice.conclusion
        counting = {
            "accepted": f"Accepted after {counted(moves, 'move')}",
            "move": f"Move {moves + 1} is advised",
        }
        return replace(own, headline=counting.get(verdict, own.headline))

    def readings(self) -> ResultTable:
        moved = self.session.awaits_readings and len(self.history)
        caption = "Readings before the last move" if moved else "Latest readings"
        return measured_table(self.design, self.history.present(), caption)

    def tables(self) -> list[ResultTable]:
        return [self.readings(), *query_tables(self.queries)]

    def to_dict(self) -> dict[str, Any]:
        advice = self.advice.to_dict() if self.advice else {}
        return advice | {"verdict": self.verdict, "moves": self.session.moves}

    def outlook(self, move_mm: np.ndarray | None = None) -> PredictedReadings | None:
        """What should be read where the engine is now or, with `move_mm`, after a further move."""
        if self.advice is None:
            return None
        since = self.session.heights_mm() - self.history.heights_mm[-1]
        total = since if move_mm is None else since + move_mm
        return PredictedReadings.after(self.advice.posterior, total)

    def advised_bolts(self) -> dict[str, float]:
        return self.session.layout.by_name(self.advice.move_mm if self.advice else np.zeros(3))

    def moved(self, bolts_mm: Mapping[str, float], **fields: Any) -> Session:
        """The session with the move that was really made, and beside it what was advised."""
        by = self.advice.method if self.advice else ""
        return self.session.moved(bolts_mm, advised=self.advised_bolts(), advised_by=by, **fields)

    def answered(self, query: Query, value: float | None, confirmed: bool = False) -> Session:
        """The session with a queried value confirmed, replaced or, for None, left out."""
        session, name = self.session, query.reading
        if beyond := session.overtravel():
            made = session.entries[beyond[0] - 1].values
            return session.corrected(beyond[0], made, "Beyond the travel: confirmed", tuple(made))
        number, entry = session.measurements()[query.measurement - 1]
        if name is None or confirmed:
            names = (name,) if name else tuple(reading.name for reading in self.design.readings)
            note = f"{name or query.about.capitalize()} confirmed after a query"
            return session.corrected(number, entry.values, note, names)
        if value is not None:
            values = entry.values | {name: value}
            return session.corrected(number, values, f"{name} corrected after a query")
        note = f"{name} left out after a query"
        rest = {other: old for other, old in entry.values.items() if other != name}
        return session.corrected(number, rest, note) if rest else session.withdrawn(number, note)
