"""The offsets with the widest margin over all conditions, or the limits that conflict."""

from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from shaftwright.alignment.fitting.conflicts import CheckKey, proven_conflict
from shaftwright.alignment.fitting.freedoms import OffsetConstraints, OptimiseSetup
from shaftwright.alignment.fitting.margin_search import local_search, nearest_allowed, objective
from shaftwright.alignment.measurements.sheets import Floats, SheetResult
from shaftwright.errors import InputError
from shaftwright.files.text import listed
from shaftwright.mechanics.limits import Check
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.calculation import Calculation
from shaftwright.mechanics.line.checks import check_limits, limits_of, not_checked
from shaftwright.mechanics.line.result_tables import result_table
from shaftwright.mechanics.parts import Bearing
from shaftwright.progress import Progress, silent
from shaftwright.results import ResultTable, Verdict

_TRIED_STARTS = 96
_SEARCHED_STARTS = 2
_MOST_SEARCHED_STARTS = 8  # while no offsets pass and no conflict is proven
# No vertical move changes these, so they must not hide the margins that a move can widen.
_FIXED = ("length_diameters", "horizontal_load_kN", "crank_horizontal_mm")
_SAME_MARGIN = 1e-3
_HOLDS_BACK = 0.02  # margin for each mm


@dataclass(frozen=True)
class Margin:
    """One check in one condition. A margin is a share of the limit, and negative beyond it."""

    condition: str
    check: str
    at: str
    unit: str
    allowed: str
    source: str
    value_before: float
    value: float
    margin_before: float
    margin: float


@dataclass(frozen=True)
class ProposedOffset:
    name: str
    x_mm: float
    offset_before_mm: float
    offset_mm: float
    slope_before_mrad: float | None
    slope_mrad: float | None
    """Of a long bearing's bore."""


@dataclass(frozen=True)
class Optimum(SheetResult):
    bearings: tuple[ProposedOffset, ...]
    margins: tuple[Margin, ...]
    """Narrowest first."""
    held_by: tuple[str, ...]
    """The locks and bounds that keep the margin from being wider."""
    conflicts: tuple[Margin, ...]
    """Checks of which it is proven that no offsets within the bounds pass them all."""
    line: ShaftLine = field(repr=False)

    @classmethod
    def of(
        cls,
        line: ShaftLine,
        raised_mm: ArrayLike,
        tilted_mrad: ArrayLike,
        held_by: Iterable[str],
        conflict: Collection[CheckKey],
    ) -> Self:
        """`line` after these moves of its bearings, beside itself before them."""
        best = line.moved(*np.round([raised_mm, tilted_mrad], 6))
        margins = [
            Margin(
                condition=condition,
                check=new.title,
                at=new.subject,
                unit=new.unit,
                allowed=new.allowed,
                source=new.limit.source,
                value_before=float(old.value),
                value=float(new.value),
                margin_before=float(old.margin),
                margin=float(new.margin),
            )
            for (condition, old), (_, new) in zip(_checks(line), _checks(best), strict=True)
        ]
        bearings = [
            ProposedOffset(at.name, at.x_mm, at.offset_mm, new.offset_mm, _slope(at), _slope(new))
            for at, new in zip(line.bearings, best.bearings, strict=True)
        ]
        margins.sort(key=lambda each: each.margin)
        conflicts = tuple(at for at in margins if (at.condition, at.check, at.at) in conflict)
        return cls(tuple(bearings), tuple(margins), tuple(dict.fromkeys(held_by)), conflicts, best)

    @property
    def margin(self) -> float:
        return self.margins[0].margin

    @property
    def margin_before(self) -> float:
        return min(each.margin_before for each in self.margins)

    @property
    def passed(self) -> bool:
        return self.margin >= 0

    @property
    def limiting(self) -> tuple[Margin, ...]:
        """The checks that fail or conflict, or else those that share the narrowest margin."""
        most = self.margin + _SAME_MARGIN if self.passed else 0
        return tuple(at for at in self.margins if at.margin < most or at in self.conflicts)

    @property
    def conclusion(self) -> Verdict:
        margins = (
            f"narrowest margin is {100 * self.margin:+.1f} %, against "
            f"{100 * self.margin_before:+.1f} % with the present offsets."
        )
        if self.passed:
            headline, detail = "These offsets meet every limit in every condition", f"The {margins}"
        elif self.conflicts:
            limits = list(dict.fromkeys(f"{at.check.lower()} at {at.at}" for at in self.conflicts))
            headline = "Limits conflict" if len(limits) > 1 else "One limit cannot be met"
            detail = (
                f"Within the locks and bounds, no offsets meet {'all of ' * (len(limits) > 1)}"
                f"{listed(limits, 6)} in every condition. At the best offsets found, the {margins}"
            )
        else:
            headline = "The search found no offsets that meet every limit"
            detail = f"That does not prove that there are none. At the best found, the {margins}"
        if self.held_by:
            detail += f" The margin is held back by: {'; '.join(self.held_by)}."
        if not self.passed and any(at.check == "Relative slope" for at in self.limiting):
            detail += " Another slope of the bore may help."
        return Verdict(headline, "good" if self.passed else "bad", detail, not_checked(self.line))

    def tables(self) -> list[ResultTable]:
        rebored = any(at.slope_mrad != at.slope_before_mrad for at in self.bearings)
        offsets = [
            {"Bearing": at.name, "Present [mm]": at.offset_before_mm, "Proposed [mm]": at.offset_mm}
            | {"Move [mm]": at.offset_mm - at.offset_before_mm}
            | ({"Present slope [mrad]": at.slope_before_mrad} if rebored else {})
            | ({"Proposed slope [mrad]": at.slope_mrad} if rebored else {})
            for at in self.bearings
        ]
        failing = "fail or conflict" if self.conflicts else "still fail"
        caption = f"The checks that {'set the margin' if self.passed else failing}"
        return [result_table("Offsets", offsets), margin_table(caption, self.limiting)]

    def to_dict(self) -> dict[str, Any]:
        margins = {"margin": self.margin, "margin_before": self.margin_before}
        return super().to_dict() | margins | {"limiting": list(map(asdict, self.limiting))}


def margin_table(caption: str, margins: Iterable[Margin]) -> ResultTable:
    rows = (
        {
            "Check": each.check,
            "At": each.at,
            "Condition": each.condition,
            "Value": each.value,
            "Allowed": f"{each.allowed} {each.unit}",
            "Margin [%]": 100 * each.margin,
            "Margin before [%]": 100 * each.margin_before,
            "Source": each.source or "Not stated",
        }
        for each in margins
    )
    return result_table(caption, rows)


def optimise_offsets(
    line: ShaftLine, setup: OptimiseSetup | None = None, progress: Progress = silent
) -> Optimum:
    """Move the bearings so that the narrowest margin, over all checks and conditions, is widest.

    The result's `line` has the best offsets, and `passed` says whether they meet every limit.

    Parameters
    ----------
    line : ShaftLine
    setup : OptimiseSetup, optional
        Locks and bounds. By default the aftmost bearing stays, and the others may move 3 mm.
    progress : callable, optional
        Called with the share that is done and a few words.

    Examples
    --------
    >>> best = sw.optimise_offsets(sw.example_line("conventional"))
    >>> best.passed, best.margin > best.margin_before
    (True, True)
    """
    allowed = OffsetConstraints.of(line, setup or OptimiseSetup())
    start = nearest_allowed(allowed)
    if start is None:
        raise InputError(
            f"{line.name}: the locks and bounds of the engine's bearings contradict each other, "
            "because those bearings move together. Widen or remove one."
        )
    margins = _Margins(line, allowed)
    progress(0.0, "Searching from the present offsets")
    best = local_search(margins, allowed, start)
    # Where bearings have lifted, a local search can stall. With the shaft held in every bearing the
    # margins are concave, so that search finds their one maximum: a good place to start again.
    held = local_search(partial(margins, held=True), allowed, start).variables
    starts = [held, *_scattered_starts(margins, allowed, best.variables)]
    conflict: tuple[CheckKey, ...] = ()
    for number, other in enumerate(starts):
        if number == _SEARCHED_STARTS + 1:
            passed = margins(best.variables, fixed=True).min() >= 0
            conflict = () if passed else proven_conflict(line, allowed)
            if passed or conflict:
                break
        progress((number + 1) / (len(starts) + 1), "Searching from other offsets")
        found = local_search(margins, allowed, other)
        best = found if found.objective > best.objective + 1e-6 else best
    held_by = [
        allowed.labels[bound][side] for side, bound in np.argwhere(best.held_by > _HOLDS_BACK)
    ]
    return Optimum.of(line, *allowed.moves(best.variables), held_by, conflict)


def _slope(bearing: Bearing) -> float | None:
    return bearing.slope_mrad if bearing.contact_points > 1 else None


def _checks(line: ShaftLine) -> list[tuple[str, Check]]:
    return [(name, at) for name, checks in Calculation.of(line).checks.items() for at in checks]


class _Margins:
    """The margin to each side of each limit, in every condition, for many moves at once."""

    def __init__(self, line: ShaftLine, allowed: OffsetConstraints) -> None:
        states = line.in_each_condition().values()
        self._conditions = [(state.model(), limits_of(state)) for state in states]
        self._allowed = allowed

    def __call__(self, variables: Floats, *, held: bool = False, fixed: bool = False) -> Floats:
        """`held`: with no lift-off. `fixed`: with the checks that no move changes."""
        raised, tilted = self._allowed.moves(variables)
        margins = []
        for model, limits in self._conditions:
            respond = model.respond_held if held else model.respond
            response = respond(raised_mm=raised, tilted_mrad=tilted)
            for check in check_limits(response, limits):
                if check.limit.quantity in _FIXED and not fixed:
                    continue
                if check.high is not None:
                    margins.append((check.high - check.values) / check.scale)
                if check.low is not None:
                    margins.append((check.values - check.low) / check.scale)
                    if check.limit.quantity in ("load_kN", "span_share_percent"):
                        # A lifted bearing's load is zero however low it is, which shows no way up.
                        margins[-1] -= response.lift_mm[..., check.index, None]
        return np.concatenate(margins, axis=-1)


def _scattered_starts(margins: _Margins, allowed: OffsetConstraints, centre: Floats) -> Floats:
    """The best of some random offsets within the bounds, best first."""
    directions = np.random.default_rng(0).normal(size=(_TRIED_STARTS, len(centre)))
    fixed = allowed.bounded[allowed.high - allowed.low < 1e-12]
    directions -= directions @ np.linalg.pinv(fixed) @ fixed
    along, at = directions @ allowed.bounded.T, allowed.bounded @ centre
    with np.errstate(divide="ignore", invalid="ignore"):
        ends = np.where(
            abs(along) < 1e-9, np.inf, (np.where(along > 0, allowed.high, allowed.low) - at) / along
        )
    lengths = ends.min(axis=1).clip(0, 1e3) * np.linspace(0.05, 1, _TRIED_STARTS)
    starts = centre + lengths[:, None] * directions
    return starts[np.argsort(-objective(margins(starts), starts))[:_MOST_SEARCHED_STARTS]]
