"""A line solved and checked in all its conditions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from shaftwright.mechanics.contact import TipsOver
from shaftwright.mechanics.limits import Check
from shaftwright.mechanics.line.checks import not_checked
from shaftwright.mechanics.line.definition import ShaftLine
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
from shaftwright.results import ResultTable, Verdict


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
        return all(check.passed for checks in self.checks.values() for check in checks)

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
        return Verdict(headline, "bad" if failed else "good", detail, not_checked(self.line))

    def rows(self) -> dict[str, list[Row]]:
        """The main tables, by their captions."""
        found = {f"Bearings: {self.condition or 'as drawn'}": bearing_rows(self.shown)}
        if len(self.solutions) > 1:
            found["Loads in each condition"] = load_rows(self.solutions)
        if self.line.engine:
            found["Engine"] = engine_rows(self.solutions)
        found["Influence numbers (a column's bearing raised)"] = influence_rows(self.shown)
        return found | {"Checks (worst condition)": check_rows(self.ranked)}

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
