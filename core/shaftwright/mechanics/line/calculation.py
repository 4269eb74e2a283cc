"""A line solved and checked in all its conditions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from shaftwright.files.text import listed
from shaftwright.mechanics.contact import TipsOver
from shaftwright.mechanics.film.result import BearingFilm
from shaftwright.mechanics.limits import Check
from shaftwright.mechanics.line.applied_limits import not_checked, rules_missing
from shaftwright.mechanics.line.definition import ShaftLine
from shaftwright.mechanics.line.film_tables import film_rows, lubricant_rows, running_rows
from shaftwright.mechanics.line.result_tables import (
    Row,
    bearing_rows,
    check_rows,
    engine_rows,
    influence_rows,
    load_rows,
    result_table,
)
from shaftwright.mechanics.line.solution import Solution
from shaftwright.results import ResultTable, State, Verdict


@dataclass(frozen=True)
class Calculation:
    """`solutions` and `checks` are by condition. `condition` is the one whose details are shown."""

    line: ShaftLine
    solutions: dict[str, Solution]
    checks: dict[str, tuple[Check, ...]]
    condition: str | None = None

    @classmethod
    def of(cls, line: ShaftLine, condition: str | None = None) -> Self:
        solutions = {}
        for name, state in line.in_each_condition().items():
            try:
                solutions[name] = state.solve()
            except TipsOver as error:
                where = f" This happens in condition '{name}'." if line.conditions else ""
                raise TipsOver(f"{error}{where}") from None
        return cls(line, solutions, {name: at.check() for name, at in solutions.items()}, condition)

    @cached_property
    def shown(self) -> Solution:
        return self.line.under(self.condition).solve()

    @cached_property
    def ranked(self) -> list[tuple[str, Check]]:
        """Every check with its condition, from the least margin."""
        checks = [(name, check) for name, checks in self.checks.items() for check in checks]
        return sorted(checks, key=lambda pair: float(pair[1].margin))

    @property
    def passed(self) -> bool:
        checks_pass = all(check.passed for checks in self.checks.values() for check in checks)
        return checks_pass and not self._films_that("not converged")

    @property
    def conclusion(self) -> Verdict:
        ranked, several = self.ranked, len(self.checks) > 1
        if failed := sum(not check.passed for _, check in ranked):
            headline = f"{failed} of {len(ranked)} checks {'fails' if failed == 1 else 'fail'}"
        else:
            headline = (
                f"All {len(ranked)} checks pass" + several * f" in {len(self.checks)} conditions"
            )
        condition, check = ranked[0]
        unconfirmed = check.limit.source.startswith("Unconfirmed") * " (an unconfirmed figure)"
        detail = (
            f"{'Worst' if failed else 'Nearest its limit'}: {check.title.lower()} at "
            f"{check.subject}{several * f' ({condition})'} is {check.value:z.4g} {check.unit}; "
            f"allowed: {check.allowed} {check.unit}{unconfirmed}."
        )
        doubts = [*self._film_faults(), *filter(None, [rules_missing(self.line)])]
        state: State = "bad" if failed else "caution" if doubts else "good"
        left = (*self._films_left_out(), *not_checked(self.line))
        return Verdict(headline, state, " ".join([detail, *doubts]), left)

    def _films_that(self, state: str) -> list[tuple[str, str, BearingFilm]]:
        """Each with its condition and its bearing."""
        return [
            (condition, bearing, film)
            for condition, solution in self.solutions.items()
            for bearing, film in solution.films.items()
            if film.state == state
        ]

    def _film_faults(self) -> list[str]:
        faults = []
        for state, what in (("broken down", "breaks down"), ("not converged", "did not converge")):
            if found := self._films_that(state):
                conditions = list(dict.fromkeys(condition for condition, _, _ in found))
                bearings = list(dict.fromkeys(bearing for _, bearing, _ in found))
                faults.append(
                    f"The film {what} in {listed(bearings, 3)} ({listed(conditions, 2)}), so "
                    "the loads there are those of contact."
                )
        return faults

    def _films_left_out(self) -> list[str]:
        by_reason: dict[str, dict[str, None]] = {}
        for _, bearing, film in self._films_that("not calculated"):
            by_reason.setdefault(film.message, {})[bearing] = None
        left = [f"the film in {listed(list(names), 2)} ({why})" for why, names in by_reason.items()]
        if any(row["Assumed"] != "nothing" for row in lubricant_rows(self.solutions)):
            left.append("the lubricant, groove and lining data that were assumed")
        line = self.line
        geared = any(line.role(bearing) == "gear" for bearing in line.bearings)
        if geared and not line.gear and any(at.films for at in self.solutions.values()):
            left.append("the gear's mesh forces, unless they are entered as loads")
        return left

    def rows(self) -> dict[str, list[Row]]:
        """The main tables, by their captions."""
        found = {f"Bearings: {self.condition or 'as drawn'}": bearing_rows(self.shown)}
        if len(self.solutions) > 1:
            found["Loads in each condition"] = load_rows(self.solutions)
        if self.line.engine:
            found["Engine"] = engine_rows(self.solutions)
        found["Running conditions"] = running_rows(self.line)
        found["Films"] = film_rows(self.solutions)
        found["Lubricants and linings"] = lubricant_rows(self.solutions)
        found["Influence numbers (a column's bearing raised)"] = influence_rows(self.shown)
        found["Checks (worst condition)"] = check_rows(self.ranked)
        return {caption: rows for caption, rows in found.items() if rows}

    def tables(self) -> list[ResultTable]:
        return [result_table(*table) for table in self.rows().items()]

    def to_dict(self) -> dict[str, Any]:
        aft, forward = self.shown.response.stations.values()
        columns = vars(forward) | {"shear_aft_kN": aft.shear_kN, "moment_aft_kNm": aft.moment_kNm}
        columns |= {"stress_aft_MPa": aft.stress_MPa}
        stations = np.column_stack(list(columns.values())).tolist()
        return {
            "name": self.line.name,
            "synthetic": self.line.synthetic,
            "condition": self.condition,
            **self.shown.to_dict(),
            "influence_kN_per_mm": self.shown.influence_kN_per_mm.tolist(),
            "stations": [dict(zip(columns, row, strict=True)) for row in stations],
            "conditions": [{"name": name, **at.to_dict()} for name, at in self.solutions.items()],
            "passed": self.passed,
            "not_checked": self.conclusion.not_checked,
        }
