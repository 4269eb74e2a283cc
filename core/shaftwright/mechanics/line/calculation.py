"""A line solved and checked in all its conditions."""

from dataclasses import dataclass
from typing import Self

from shaftwright.mechanics.contact import TipsOver
from shaftwright.mechanics.limits import Check
from shaftwright.mechanics.line.checks import not_checked
from shaftwright.mechanics.line.definition import ShaftLine
from shaftwright.mechanics.line.solution import Solution
from shaftwright.results import Verdict


@dataclass(frozen=True)
class Calculation:
    """`solutions` and `checks` are by condition."""

    line: ShaftLine
    solutions: dict[str, Solution]
    checks: dict[str, tuple[Check, ...]]

    @classmethod
    def of(cls, line: ShaftLine) -> Self:
        solutions = {}
        for name, state in line.in_each_condition().items():
            try:
                solutions[name] = state.solve()
            except TipsOver as error:
                where = f" This happens in condition '{name}'." if line.conditions else ""
                raise TipsOver(f"{error}{where}") from None
        return cls(line, solutions, {name: at.check() for name, at in solutions.items()})

    @property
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
