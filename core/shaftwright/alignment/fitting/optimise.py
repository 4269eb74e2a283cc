"""The offsets with the widest margin over all conditions, or the limits that conflict."""

from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from shaftwright.alignment.fitting.bore_design import (
    DoubleSlope,
    ProposedBore,
    bearing_to_bore,
    design_bore,
)
from shaftwright.alignment.fitting.conflicts import CheckKey, proven_conflict
from shaftwright.alignment.fitting.freedoms import OffsetConstraints, OptimiseSetup
from shaftwright.alignment.fitting.line_margins import FIXED, LineMargins
from shaftwright.alignment.fitting.margin_search import (
    ON_FILMS,
    local_search,
    nearest_allowed,
    objective,
)
from shaftwright.alignment.measurements.sheets import Floats, SheetResult
from shaftwright.errors import InputError
from shaftwright.files.text import listed
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.applied_limits import not_checked
from shaftwright.mechanics.line.calculation import Calculation
from shaftwright.mechanics.line.result_tables import result_table
from shaftwright.mechanics.parts import Bearing
from shaftwright.progress import Progress, silent
from shaftwright.results import ResultTable, Verdict

_TRIED_STARTS = 96
_SEARCHED_STARTS = 2
_MOST_SEARCHED_STARTS = 8  # while no offsets pass and no conflict is proven
_OF_THE_BORE = ("Relative slope", "Least film", "Bore")
_SAME_MARGIN = 1e-3
_FILMS_MATTER = 0.02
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
    """Of a long bearing's bore, if it has one slope."""


@dataclass(frozen=True)
class Optimum(SheetResult):
    bearings: tuple[ProposedOffset, ...]
    margins: tuple[Margin, ...]
    """Narrowest first."""
    held_by: tuple[str, ...]
    """The locks and bounds that keep the margin from being wider."""
    conflicts: tuple[Margin, ...]
    """Checks of which it is proven that no offsets within the bounds pass them all."""
    bore: ProposedBore | None
    line: ShaftLine = field(repr=False)

    @classmethod
    def of(
        cls,
        line: ShaftLine,
        raised_mm: ArrayLike,
        tilted_mrad: ArrayLike,
        held_by: Iterable[str],
        conflict: Collection[CheckKey],
        bore: DoubleSlope | None = None,
    ) -> Self:
        """`line` after these moves of its bearings, beside itself before them."""
        best = line.moved(*np.round([raised_mm, tilted_mrad], 6))
        best = bore.bored_into(best) if bore else best
        before, after = Calculation.of(line), Calculation.of(best)
        if not after.passed and after.ranked[0][1].passed:  # A film did not converge.
            raise InputError(
                f"{line.name}: the best offsets cannot be judged. {after.conclusion.detail}"
            )
        earlier = {(name, at.limit, at.subject): at for name, at in before.ranked}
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
            for condition, new in after.ranked
            for old in [earlier.get((condition, new.limit, new.subject), new)]
        ]
        bearings = [
            ProposedOffset(at.name, at.x_mm, at.offset_mm, new.offset_mm, _slope(at), _slope(new))
            for at, new in zip(line.bearings, best.bearings, strict=True)
        ]
        conflicts = tuple(at for at in margins if (at.condition, at.check, at.at) in conflict)
        proposed = None
        if bore:
            proposed = ProposedBore(*bore, *(_film_mm(at, bore.bearing) for at in (before, after)))
        held_by = tuple(dict.fromkeys(held_by))
        return cls(tuple(bearings), tuple(margins), held_by, conflicts, proposed, best)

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
        if bore := self.bore:
            was, film = (
                f"{at:.3f} mm" if at else "broken" for at in (bore.film_before_mm, bore.film_mm)
            )
            detail += (
                f" Bore {bore.bearing} to {bore.aft_slope_mrad:.2f} mrad over its aft "
                f"{bore.knuckle_mm:g} mm, and {bore.forward_slope_mrad:.2f} mrad forward of that. "
                f"Its least film is then {film}, and was {was}."
            )
        elif not self.passed and any(at.check in _OF_THE_BORE for at in self.limiting):
            detail += " Another slope of the bore may help."
        return Verdict(headline, "good" if self.passed else "bad", detail, not_checked(self.line))

    def tables(self) -> list[ResultTable]:
        rebored = any(at.slope_mrad not in (None, at.slope_before_mrad) for at in self.bearings)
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
    setup = setup or OptimiseSetup()
    if not setup.bore:
        return Optimum.of(line, *_search(line, setup, progress))
    bearing_to_bore(line)
    # No conflict is proven here, because another bore may resolve it.
    raised, tilted, held_by, _ = _search(line, setup, progress)
    bore = design_bore(line.moved(raised, tilted), progress)
    best = Optimum.of(line, raised, tilted, held_by, (), bore)
    if best.passed:
        return best
    # The bore has shifted the loads, so other offsets may now do better.
    keep_bore = {"bore": False, "slope_travel_mrad": 0.0}
    bounds = setup.with_fixed_bounds(line).model_copy(update=keep_bore)
    more, tilted_more, held_by, _ = _search(best.line, bounds, progress)
    again = Optimum.of(line, raised + more, tilted + tilted_more, held_by, (), bore)
    return max(best, again, key=lambda at: sum(min(each.margin, 0) for each in at.margins))


def _search(
    line: ShaftLine, setup: OptimiseSetup, progress: Progress
) -> tuple[Floats, Floats, list[str], tuple[CheckKey, ...]]:
    """The best rises and tilts, the bounds that hold them back, and any proven conflict."""
    allowed = OffsetConstraints.of(line, setup)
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
    if not setup.bore and any(condition.rpm for condition in line.conditions):
        # The films are slow, so they steer the search only where they set the margin.
        progress(0.9, "Solving the films")
        if margins.with_films(best.variables).min() < margins(best.variables).min() - _FILMS_MATTER:
            best = local_search(margins.with_films, allowed, best.variables, ON_FILMS)
    held_by = [
        allowed.labels[bound][side] for side, bound in np.argwhere(best.held_by > _HOLDS_BACK)
    ]
    return *allowed.moves(best.variables), held_by, conflict


def _slope(bearing: Bearing) -> float | None:
    return bearing.slope_mrad if bearing.contact_points > 1 and not bearing.bore else None


def _film_mm(calculation: Calculation, bearing: str) -> float:
    index = calculation.line.bearing_names.index(bearing)
    running = (at for at in calculation.solutions.values() if at.line.running_rpm)
    return min(float(np.nan_to_num(at.response.min_film_mm[index])) for at in running)


class _Margins:
    """A line's margins as a function of the free variables, for many moves at once."""

    def __init__(self, line: ShaftLine, allowed: OffsetConstraints) -> None:
        self._line, self._allowed = LineMargins(line), allowed

    def __call__(self, variables: Floats, *, held: bool = False, fixed: bool = False) -> Floats:
        """Without films. `held`: with no lift-off. `fixed`: with what no move changes."""
        conditions = *self._line.at_rest, *self._line.running
        found = self._line.in_contact(conditions, self._moves(variables), held=held)
        return found.values if fixed else found.values[..., ~found.where(*FIXED)]

    def with_films(self, variables: Floats) -> Floats:
        def of_one(point: Floats) -> Floats:
            at_rest = self._line.in_contact(self._line.at_rest, self._moves(point))
            both = at_rest, self._line.on_films(self._line.running, self._moves(point))
            return np.hstack([at.values[~at.where(*FIXED)] for at in both])

        return np.apply_along_axis(of_one, -1, variables)

    def _moves(self, variables: Floats) -> dict[str, Floats]:
        return dict(zip(("raised_mm", "tilted_mrad"), self._allowed.moves(variables), strict=True))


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
