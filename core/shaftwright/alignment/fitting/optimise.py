"""The offsets with the widest margin over all conditions, or the limits that conflict."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from shaftwright.alignment.fitting.conflicts import CheckKey, proven_conflict
from shaftwright.alignment.fitting.freedoms import OptimiseSetup, Room
from shaftwright.alignment.fitting.margin_search import climb, merit, nearest_allowed
from shaftwright.alignment.measurements.sheets import Floats
from shaftwright.errors import InputError
from shaftwright.files.text import listed
from shaftwright.mechanics.limits import Check
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.checks import check_limits, limits_of, not_checked
from shaftwright.progress import Progress, silent
from shaftwright.results import Verdict

_TRIED_STARTS = 96
_CLIMBED_STARTS = 2
_MOST_CLIMBED_STARTS = 8  # while no offsets pass and no conflict is proven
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
class Optimum:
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
            ProposedOffset(
                old.name,
                old.x_mm,
                old.offset_mm,
                new.offset_mm,
                *((old.slope_mrad, new.slope_mrad) if old.contact_points > 1 else (None, None)),
            )
            for old, new in zip(line.bearings, best.bearings, strict=True)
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
        if not self.passed and any(at.check == "Relative slope" for at in self.limiting):
            detail += " Another slope of the bore may help."
        return Verdict(headline, "good" if self.passed else "bad", detail, not_checked(self.line))

    @property
    def verdict(self) -> str:
        return f"{self.conclusion.headline}. {self.conclusion.detail}"

    def table(self) -> pd.DataFrame:
        frame = pd.DataFrame(
            {
                "Bearing": at.name,
                "Present [mm]": at.offset_before_mm,
                "Proposed [mm]": at.offset_mm,
                "Move [mm]": round(at.offset_mm - at.offset_before_mm, 6) + 0.0,
                "Present slope [mrad]": at.slope_before_mrad,
                "Proposed slope [mrad]": at.slope_mrad,
            }
            for at in self.bearings
        )
        rebored = any(at.slope_mrad != at.slope_before_mrad for at in self.bearings)
        return frame if rebored else frame.iloc[:, :4]

    def margin_table(self, *, limiting_only: bool = False) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "Check": each.check,
                "At": each.at,
                "Condition": each.condition,
                "Value": each.value,
                "Allowed": f"{each.allowed} {each.unit}",
                "Margin [%]": 100 * each.margin,
                "Margin before [%]": 100 * each.margin_before,
                "Source": each.source,
            }
            for each in (self.limiting if limiting_only else self.margins)
        )


def optimise_offsets(
    line: ShaftLine, setup: OptimiseSetup | None = None, progress: Progress = silent
) -> Optimum:
    """Move the bearings, within their locks and bounds, so that the narrowest margin is widest."""
    room = Room.of(line, setup or OptimiseSetup())
    start = nearest_allowed(room)
    if start is None:
        raise InputError(
            f"{line.name}: the locks and bounds of the engine's bearings contradict each other, "
            "because those bearings move together. Widen or remove one."
        )
    margins = _Margins(line, room)
    progress(0.0, "Searching from the present offsets")
    best = climb(margins, room, start)
    # Where bearings have lifted, a local search can stall. With the shaft held in every bearing the
    # margins are concave, so that search finds their one maximum: a good place to start again.
    held = climb(partial(margins, held=True), room, start).variables
    starts = [held, *_scattered_starts(margins, room, best.variables)]
    conflict: tuple[CheckKey, ...] = ()
    for number, other in enumerate(starts):
        if number == _CLIMBED_STARTS + 1:
            passed = margins(best.variables, fixed=True).min() >= 0
            conflict = () if passed else proven_conflict(line, room)
            if passed or conflict:
                break
        progress((number + 1) / (len(starts) + 1), "Searching from other offsets")
        found = climb(margins, room, other)
        best = found if found.merit > best.merit + 1e-6 else best
    held_by = [room.labels[bound][side] for side, bound in np.argwhere(best.held_by > _HOLDS_BACK)]
    return Optimum.of(line, *room.moves(best.variables), held_by, conflict)


def _checks(line: ShaftLine) -> list[tuple[str, Check]]:
    return [
        (name, check)
        for name, state in line.in_each_condition().items()
        for check in check_limits(state.model().respond())
    ]


class _Margins:
    """The margin to each side of each limit, in every condition, for many moves at once."""

    def __init__(self, line: ShaftLine, room: Room) -> None:
        states = line.in_each_condition().values()
        self._conditions = [(state.model(), limits_of(state)) for state in states]
        self._room = room

    def __call__(self, variables: Floats, *, held: bool = False, fixed: bool = False) -> Floats:
        """`held`: with no lift-off. `fixed`: with the checks that no move changes."""
        raised, tilted = self._room.moves(variables)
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


def _scattered_starts(margins: _Margins, room: Room, centre: Floats) -> Floats:
    """The best of some random offsets within the bounds, best first."""
    directions = np.random.default_rng(0).normal(size=(_TRIED_STARTS, len(centre)))
    fixed = room.bounded[room.high - room.low < 1e-12]
    directions -= directions @ np.linalg.pinv(fixed) @ fixed
    along, at = directions @ room.bounded.T, room.bounded @ centre
    with np.errstate(divide="ignore", invalid="ignore"):
        ends = np.where(
            abs(along) < 1e-9, np.inf, (np.where(along > 0, room.high, room.low) - at) / along
        )
    lengths = ends.min(axis=1).clip(0, 1e3) * np.linspace(0.05, 1, _TRIED_STARTS)
    starts = centre + lengths[:, None] * directions
    return starts[np.argsort(-merit(margins(starts), starts))[:_MOST_CLIMBED_STARTS]]
