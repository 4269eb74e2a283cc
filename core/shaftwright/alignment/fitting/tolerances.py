"""How far each setting may stray before a check fails, and the chance that a line passes."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from shaftwright.alignment.fitting.line_margins import LineMargins, SideMargins
from shaftwright.alignment.fitting.setting_errors import (
    QUANTITIES,
    SettingError,
    drive_name,
    setting_errors,
)
from shaftwright.alignment.measurements.jack_model import JackModel
from shaftwright.alignment.measurements.sheets import Floats, SheetResult
from shaftwright.errors import InputError
from shaftwright.mechanics.limits import Check
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.applied_limits import not_checked
from shaftwright.mechanics.line.result_tables import result_table
from shaftwright.progress import Progress, silent
from shaftwright.results import ResultTable, State, Verdict

SAMPLES = 2000
LIKELY = 0.95
# Every setting solves all films several times, so the work grows faster than the bearings' square.
MOST_RUNNING_BEARINGS = 40
_BATCH = 500
# Shares of a setting's reach. Two finer passes then narrow the step that fails to 0.4 % of itself.
_FIRST_STEPS = np.geomspace(5e-4, 1, 20)
_FINER_STEPS = np.linspace(0, 1, 12)[1:]
_FILM_STEPS, _NEAR = 6, 0.05
_MAY_WORSEN = 0.1
_LEAST_REACH = 0.1


@dataclass(frozen=True)
class Tolerance:
    """`below` and `above` are departures from `design`, with every other setting as designed."""

    quantity: str
    at: str
    unit: str
    design: float | None
    below: float
    above: float
    below_fails: str
    """The check that fails beyond it, or nothing if none does within the reach."""
    above_fails: str


@dataclass(frozen=True)
class Chance:
    """The share of random lines that pass every check, with its 95 % band."""

    share: float
    low: float
    high: float
    samples: int
    failures: dict[str, float]
    """The share that fails each check, largest first."""


@dataclass(frozen=True)
class Tolerances(SheetResult):
    tolerances: tuple[Tolerance, ...]
    chance: Chance | None
    """None unless the line states a scatter."""
    failing: tuple[str, ...]
    """The checks that the design itself fails."""
    not_checked: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return not self.failing

    @property
    def conclusion(self) -> Verdict:
        left = ("errors in several settings at once",) * (not self.chance) + self.not_checked
        offsets = [at for at in self.tolerances if at.quantity == "Offset"]
        tightest = min(offsets, key=lambda at: min(-at.below, at.above))
        detail = (
            f"The tightest offset is that of {tightest.at}: {tightest.below:+z.2f} to "
            f"{tightest.above:+z.2f} mm from the design."
        )
        if self.failing:
            headline = f"The design itself fails {len(self.failing)} of its limits"
            detail = (
                "Correct the design first. These tolerances keep the other checks passing, and "
                f"let a failing one worsen by {100 * _MAY_WORSEN:g} % of its limit. {detail}"
            )
            return Verdict(headline, "bad", detail, left)
        if not (chance := self.chance):
            detail += " State the yard's scatter to get the chance that the line passes."
            return Verdict("Tolerances, each setting by itself", "neutral", detail, left)
        headline = f"Under the stated scatter, {100 * chance.share:.1f} % of lines pass every check"
        band = f"The band is {100 * chance.low:.1f} to {100 * chance.high:.1f} % (95 %)."
        often = "".join(f" Most often fails: {check}." for check in list(chance.failures)[:1])
        state: State = "good" if chance.share >= LIKELY else "caution"
        return Verdict(headline, state, f"{band}{often} {detail}", left)

    def tables(self) -> list[ResultTable]:
        rows = (
            {"Setting": f"{at.quantity} [{at.unit}]", "At": at.at, "Design": at.design}
            | {"Below": at.below, "Above": at.above}
            | {"Fails below": at.below_fails or "none", "Fails above": at.above_fails or "none"}
            for at in self.tolerances
        )
        places = dict.fromkeys(("Design", "Below", "Above"), 3)
        tables = [result_table("Allowed departures from the design, each by itself", rows, places)]
        if self.chance and self.chance.failures:
            shares = list(self.chance.failures.items())[:8]
            failures = ({"Check": check, "Fails in [%]": 100 * share} for check, share in shares)
            tables.append(result_table("The checks that fail most under the scatter", failures))
        return tables


def find_tolerances(line: ShaftLine, progress: Progress = silent) -> Tolerances:
    """How far each offset, slope, gap, sag and jack load may stray before a check fails.

    With a `[scatter]` in the line, the result's `chance` is that of passing every check.

    Parameters
    ----------
    line : ShaftLine
    progress : callable, optional
        Called with the share that is done and a few words.

    Examples
    --------
    >>> line = sw.example_line("conventional").changed(scatter={"offset_mm": 0.05})
    >>> result = sw.find_tolerances(line)
    >>> result.tolerances[0].below < 0 < result.tolerances[0].above, result.chance.share > 0.5
    (True, True)
    """
    if line.running_rpm:
        raise InputError(f"{line.name}: tolerances need the line as drawn, with its conditions.")
    search, errors, found = _Search(line), setting_errors(line), []
    for number, error in enumerate(errors):
        progress(number / len(errors), f"{error.quantity}, {error.at}")
        unit, reach, _ = QUANTITIES[error.quantity]
        (below, low), (above, high) = (search.furthest(error, way * reach) for way in (-1, 1))
        found.append(
            Tolerance(error.quantity, error.at, unit, error.design, below, above, low, high)
        )
    jacks = list(_jack_loads(line, dict(zip(errors, found, strict=True))))
    spreads = [getattr(line.scatter, QUANTITIES[error.quantity][2]) for error in errors]
    scattered = {error: spread for error, spread in zip(errors, spreads, strict=True) if spread}
    chance = search.chance(scattered) if scattered else None
    return Tolerances((*found, *jacks), chance, search.failing, not_checked(line))


def tolerances_of(line: ShaftLine, progress: Progress = silent) -> Tolerances:
    """Remembered, because a page and its report would otherwise solve the same films twice."""
    found = _remembered(line.changed(submission={}))
    if not found:
        found.append(find_tolerances(line, progress))
    return found[0]


@lru_cache(maxsize=8)
def _remembered(line: ShaftLine) -> list[Tolerances]:
    return []


class _Search:
    """Conditions at rest are solved for many moves at once, and films for a few."""

    def __init__(self, line: ShaftLine) -> None:
        self._margins = LineMargins(line)
        if self._margins.running and len(line.bearings) > MOST_RUNNING_BEARINGS:
            raise InputError(
                f"{line.name} has {len(line.bearings)} bearings. With running conditions, "
                f"tolerances are found for up to {MOST_RUNNING_BEARINGS}."
            )
        self._rest = self._at_rest(np.zeros((3, len(line.bearings))))
        self._running = {name: self._margins.on_films([name], {}) for name in self._margins.running}
        self._solved: dict[tuple[SettingError, str], dict[float, Floats]] = {}
        self._checks = [
            at for each in (self._rest, *self._running.values()) for _, at in each.checks
        ]
        self.failing = tuple(dict.fromkeys(_named(at) for at in self._checks if not at.passed))

    def furthest(self, error: SettingError, reach: float) -> tuple[float, str]:
        """The last error towards `reach` that passes, and the check that fails beyond it."""
        try:
            return self._furthest(error, reach)
        except InputError:  # So far out, the shaft may jam against its caps.
            if abs(reach) < _LEAST_REACH:
                raise
            return self.furthest(error, reach / 2)

    def _furthest(self, error: SettingError, reach: float) -> tuple[float, str]:
        passes, steps, fails = 0.0, reach * _FIRST_STEPS, ""
        for _ in range(3):
            values = _counted(self._at_rest(steps[:, None, None] * error.move).values, self._rest)
            if not (failed := values.min(axis=1) < 0).any():
                passes = float(steps[-1])
                break
            first = int(failed.argmax())
            passes = float(steps[first - 1]) if first else passes
            fails = _worst(values[first], self._rest)
            steps = passes + (steps[first] - passes) * _FINER_STEPS
        for condition in self._running:
            passes, fails = self._on_films(error, condition, passes) or (passes, fails)
        return passes, fails

    def _on_films(
        self, error: SettingError, condition: str, size: float
    ) -> tuple[float, str] | None:
        """The same up to `size`, if this running condition fails first, by regula falsi."""
        design = self._running[condition]
        solved = self._solved.setdefault((error, condition), {0.0: design.values})

        def margins(at: float) -> Floats:
            if at not in solved:
                solved[at] = self._margins.on_films([condition], _moves(at * error.move)).values
            return _counted(solved[at], design)

        if (margins(size) >= 0).all():
            return None
        passes, fails = 0.0, size
        for _ in range(_FILM_STEPS):
            good, bad = margins(passes), margins(fails)
            share = (good[bad < 0] / (good[bad < 0] - bad[bad < 0])).min()
            if share * abs(fails - passes) < _NEAR * abs(passes):
                break
            # Short of the estimate, so that the answer is an error that was seen to pass.
            at = passes + (fails - passes) * float(np.clip(0.97 * share, 0.1, 0.9))
            passes, fails = (at, fails) if margins(at).min() >= 0 else (passes, at)
        return passes, _worst(margins(fails), design)

    def chance(self, spreads: dict[SettingError, float]) -> Chance:
        """By Monte Carlo. In running conditions, the errors' single effects are added up."""
        from scipy.interpolate import make_interp_spline
        from scipy.stats import binomtest

        sizes = np.random.default_rng(0).normal(size=(SAMPLES, len(spreads))) * [*spreads.values()]
        moves = np.tensordot(sizes, [error.move for error in spreads], 1)
        batches = [self._at_rest(part).values for part in np.split(moves, SAMPLES // _BATCH)]
        running = {name: np.tile(at.values, (SAMPLES, 1)) for name, at in self._running.items()}
        drawn = dict(zip(spreads, sizes.T, strict=True))
        for (error, condition), solved in self._solved.items():
            if error in drawn and len(solved) > 1:
                effects = [solved[at] - solved[0.0] for at in sorted(solved)]
                running[condition] += make_interp_spline(sorted(solved), effects, k=1)(drawn[error])
        failed = np.hstack([np.vstack(batches), *running.values()]) < 0
        names = np.array([_named(check) for check in self._checks])
        shares = Counter({str(n): float(failed[:, names == n].any(axis=1).mean()) for n in names})
        test = binomtest(int((~failed.any(axis=1)).sum()), SAMPLES)
        low, high = map(float, test.proportion_ci(method="wilson"))
        return Chance(test.statistic, low, high, SAMPLES, dict((+shares).most_common()))

    def _at_rest(self, moves: Floats) -> SideMargins:
        return self._margins.in_contact(self._margins.at_rest, _moves(moves))


def _moves(moves: Floats) -> dict[str, Floats]:
    return dict(
        zip(("raised_mm", "tilted_mrad", "to_port_mm"), np.moveaxis(moves, -2, 0), strict=True)
    )


def _counted(values: Floats, design: SideMargins) -> Floats:
    """A margin that the design already lacks counts from a little below what it is there."""
    return values - np.where(design.values < 0, design.values - _MAY_WORSEN, 0)


def _named(check: Check) -> str:
    return f"{check.title.lower()} at {check.subject}"


def _worst(values: Floats, design: SideMargins) -> str:
    condition, check = design.checks[int(values.argmin())]
    return f"{_named(check)} ({condition})"


def _jack_loads(line: ShaftLine, found: dict[SettingError, Tolerance]) -> Iterator[Tolerance]:
    """A jack's load, as drawn, at the ends of its own bearing's tolerance."""
    model = line.under(None).model()
    offsets = {error.at: error for error in found if error.quantity == "Offset"}
    for index, bearing in enumerate(line.bearings):
        error = offsets[drive_name(line) if bearing.engine else bearing.name]
        ends = found[error]
        with suppress(InputError):  # It has no jack, or one that cannot lift it.
            factor = JackModel(line, bearing.name).factors.intercept
            moves = np.multiply.outer([0, ends.below, ends.above], error.move)
            design, *loads = model.respond(**_moves(moves)).loads_kN[:, index] / factor
            fails = ends.below_fails, ends.above_fails
            (below, low), (above, high) = sorted(zip(loads - design, fails, strict=True))
            figures = float(design), float(min(below, 0)), float(max(above, 0))
            yield Tolerance("Jack load", bearing.name, "kN", *figures, low, high)
