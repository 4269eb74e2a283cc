"""The offsets with the widest margin over all conditions, or the limits that conflict."""

from functools import partial

import numpy as np

from shaftwright.alignment.fitting.bore_design import (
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
from shaftwright.alignment.fitting.optimum import Optimum
from shaftwright.alignment.measurements.sheets import Floats
from shaftwright.errors import InputError
from shaftwright.mechanics.line import ShaftLine
from shaftwright.progress import Progress, silent

_TRIED_STARTS = 96
_SEARCHED_STARTS = 2
_MOST_SEARCHED_STARTS = 8  # while no offsets pass and no conflict is proven
_FILMS_MATTER = 0.02
_HOLDS_BACK = 0.02  # margin for each mm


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
