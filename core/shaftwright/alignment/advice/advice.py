"""The next move of the engine, with what to expect of it."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from shaftwright.alignment.advice import moves
from shaftwright.alignment.advice.advisers import Adviser, adviser_for
from shaftwright.alignment.advice.bolts import BoltLayout
from shaftwright.alignment.advice.design import HEIGHTS, Design, MeasurementHistory
from shaftwright.alignment.advice.export import by_reading
from shaftwright.alignment.advice.moves import MoveConstraints
from shaftwright.alignment.advice.posterior import Posterior
from shaftwright.alignment.advice.queries import QUERIED, Query, queries_of, query_tables
from shaftwright.alignment.advice.screening import MEMORY, screen
from shaftwright.results import ResultTable, Verdict

_LEAST_CHANCE_OF_REACH = 0.1
_STEP_SHARE = 1.5
_NINETY_PERCENT = 1.645

_NOT_CHECKED = ("bearings and cranks that were not read", "the hot and running conditions")

NextStep = Literal["query", "accepted", "unreachable", "measure", "move"]


@dataclass(frozen=True)
class PredictedReadings:
    """What the crew should read after a move, with a band that holds nine readings in ten."""

    expected: np.ndarray
    low: np.ndarray
    high: np.ndarray
    chance: float
    """That all readings are in tolerance."""

    @property
    def percent(self) -> int:
        return min(99, round(100 * self.chance))

    def table(self, design: Design, last: np.ndarray) -> ResultTable:
        band = {"90 % from": self.low, "90 % to": self.high}
        columns = {"Last read": last, "Expected": self.expected, **band}
        return by_reading("Expected readings", design, columns)

    @classmethod
    def after(cls, posterior: Posterior, move_mm: np.ndarray) -> "PredictedReadings":
        mean, spread = (rows[0] for rows in posterior.expected_after(move_mm[None]))
        band = posterior.design.seated(mean + _NINETY_PERCENT * np.outer([0, -1, 1], spread))
        return cls(band[0], band[1], band[2], moves.chance_of_acceptance(posterior, move_mm))


@dataclass(frozen=True)
class AlignmentAdvice:
    move_mm: np.ndarray
    """The change of h1, h2 and h3 from the last measurement, to 0.001 mm. Up is positive."""
    outlook: PredictedReadings
    accepted: bool
    reachable: bool
    blocking: tuple[str, ...]
    """The readings that stay out of tolerance when the targets are out of reach, worst first."""
    missing: tuple[str, ...]
    """The readings that have not been taken since the last move."""
    queries: tuple[Query, ...]
    posterior: Posterior
    history: MeasurementHistory
    method: str
    bolts: BoltLayout | None

    @property
    def verdict(self) -> NextStep:
        if self.queries:
            return "query"
        if self.accepted:
            return "accepted"
        if not self.reachable:
            return "unreachable"
        return "measure" if self.missing and not self.move_mm.any() else "move"

    @property
    def conclusion(self) -> Verdict:
        stays_out = f"{', '.join(self.blocking)} would stay out of tolerance."
        read_first = f"Do not move yet. Read {', '.join(self.missing)} first."
        chance = f"Chance of being in tolerance afterwards: {self.outlook.percent}\u00a0%."
        verdicts = {
            "query": QUERIED,
            "accepted": Verdict("Accepted", "good", "Every reading is in tolerance."),
            "unreachable": Verdict("Not reachable by moving the engine", "bad", stays_out),
            "measure": Verdict("A reading is missing", "caution", read_first),
            "move": Verdict("A move is advised", "neutral", chance),
        }
        return replace(verdicts[self.verdict], not_checked=_NOT_CHECKED)

    @property
    def summary(self) -> str:
        return self.conclusion.text

    def tables(self) -> list[ResultTable]:
        design, last, moving = self.posterior.design, self.history.present(), self.move_mm.any()
        tables = [self.outlook.table(design, last)]
        if moving:
            title = "Move" if self.verdict == "move" else "Best move for now"
            move = pd.DataFrame({"Point": HEIGHTS, "Move [mm]": self.move_mm})
            tables.append(ResultTable(f"{title}, up positive", move))
        if moving and self.bolts:
            tables.append(self.bolts.instructions(self.move_mm))
        if moving and not self.history.moved:
            words = pd.DataFrame({"In words": design.in_words(last)})
            tables.append(ResultTable("Confirm the signs and units before the first move", words))
        return tables + query_tables(self.queries)

    def to_dict(self) -> dict[str, Any]:
        def by_header(values: np.ndarray) -> dict[str, float]:
            pairs = zip(self.posterior.design.readings, values.tolist(), strict=True)
            return {r.header: round(value, r.decimals + 1) + 0.0 for r, value in pairs}

        return {
            "move_mm": dict(zip(HEIGHTS, self.move_mm.tolist(), strict=True)),
            **({"bolts_mm": self.bolts.by_name(self.move_mm)} if self.bolts else {}),
            "predicted": by_header(self.outlook.expected),
            "predicted_low": by_header(self.outlook.low),
            "predicted_high": by_header(self.outlook.high),
            "chance": round(self.outlook.chance, 3),
            "queries": [asdict(query) for query in self.queries],
            **{key: getattr(self, key) for key in ("verdict", "accepted", "reachable", "method")},
            **{key: list(getattr(self, key)) for key in ("blocking", "missing")},
            "not_checked": list(_NOT_CHECKED),
        }


def advise(
    design: Design,
    history: MeasurementHistory,
    adviser: Adviser | str | None = None,
    bolts: BoltLayout | None = None,
) -> AlignmentAdvice:
    """Advise the engine's next move, from the last measurement.

    Parameters
    ----------
    design, history
        From `read_design` and `read_alignment_history`.
    adviser
        "auto", the default, or "fine-tune", which first pre-trains the paper's network.
    bolts
        The jacking bolts, whose travel bounds the move. Without them it is ±5 mm from the start.

    Returns
    -------
    The advice: `move_mm` (h1, h2 and h3, up positive), `outlook.expected` (the readings after it),
    `verdict`, `queries`, `conclusion`, `tables()` and `to_dict()`.

    Examples
    --------
    >>> head = {"header": "h1 [mm],h2 [mm],h3 [mm],Sag [mm]", "delimiter": ",", "comments": ""}
    >>> np.savetxt("design.csv", [[0, 0, 0, 0], [1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 1]], **head)
    >>> np.savetxt("history.csv", [[0, 0, 0, 0.5]], **head)
    >>> np.savetxt("targets.csv", ["reading,target,tolerance", "Sag,0,0.05"], "%s")
    >>> design = sw.read_design("design.csv", "targets.csv")
    >>> advice = sw.advise_alignment(design, sw.read_alignment_history("history.csv", design))
    >>> advice.verdict, round(advice.to_dict()["move_mm"]["h3"], 1)
    ('move', -0.5)
    """
    if adviser is None or isinstance(adviser, str):
        adviser = adviser_for(design, adviser or "auto")
    posterior = screen(design, history)
    meant = history[-MEMORY:].values.copy()
    for cell, factor in posterior.set_aside.items():
        meant[cell] *= factor or 1
    last = history.present()
    unread = np.isnan(last)
    # A value that is in tolerance only through a typing mistake is not accepted.
    as_meant = replace(history[-MEMORY:], values=meant).present()
    settled = design.within(last) & design.within(as_meant)
    accepted = bool(settled.all())

    position = history.heights_mm[-1] - history.heights_mm[0]
    usual = MoveConstraints.box(position, max(moves.TRAVEL_MM, 2 * design.reach_mm))
    travel = bolts.travel(position) if bolts else usual
    constraints = travel & moves.within_table(posterior)
    reachable = accepted or moves.chance_of_reach(posterior, constraints) >= _LEAST_CHANCE_OF_REACH
    move = np.zeros(3)
    expected = PredictedReadings.after(posterior, move).expected
    # Where all that was read is fine and the rest probably is, a reading is cheaper than a move.
    only_unread = np.where(unread, design.within(expected), settled).all()
    uninformed = np.isnan(posterior.hypothesis.values).all()
    if not reachable:
        move = moves.compromise(posterior, constraints)
    elif not (only_unread or uninformed):
        step = MoveConstraints.box(np.zeros(3), _STEP_SHARE * design.reach_mm)
        move = adviser.move(posterior, constraints & step)
    # Rounding towards zero keeps the move inside its limits.
    move = np.trunc(move * 1000) / 1000 + 0.0
    outlook = PredictedReadings.after(posterior, move)
    names = [reading.name for reading in design.readings]
    misses = np.abs(outlook.expected - design.targets) / design.tolerances
    worst = [names[i] for i in np.argsort(-misses) if misses[i] >= min(1, misses.max())]
    return AlignmentAdvice(
        move_mm=move,
        outlook=outlook,
        accepted=accepted,
        reachable=reachable,
        blocking=() if reachable else tuple(worst),
        missing=tuple(names[i] for i in np.flatnonzero(unread)),
        queries=(*(bolts.queries(history) if bolts else ()), *queries_of(posterior, history)),
        posterior=posterior,
        history=history,
        method=adviser.method,
        bolts=bolts,
    )
