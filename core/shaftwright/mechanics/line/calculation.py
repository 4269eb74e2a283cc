"""A line solved and checked in all its conditions."""

from dataclasses import dataclass
from typing import Self

from shaftwright.mechanics.contact import TipsOver
from shaftwright.mechanics.limits import Check
from shaftwright.mechanics.line.definition import ShaftLine
from shaftwright.mechanics.line.solution import Solution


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
    def headline(self) -> str:
        ranked = self.ranked
        failed = sum(not check.passed for _, check in ranked)
        if failed:
            return f"{failed} of {len(ranked)} checks {'fails' if failed == 1 else 'fail'}"
        conditions = f" in {len(self.checks)} conditions" if len(self.checks) > 1 else ""
        return f"All {len(ranked)} checks pass{conditions}"

    @property
    def detail(self) -> str:
        """The check with the least margin, in words."""
        condition, check = self.ranked[0]
        where = f" ({condition})" if len(self.checks) > 1 else ""
        return (
            f"{'Nearest its limit' if self.passed else 'Worst'}: {check.title.lower()} at "
            f"{check.subject}{where} is {check.value:z.4g} {check.unit}; "
            f"allowed: {check.allowed} {check.unit}."
        )
