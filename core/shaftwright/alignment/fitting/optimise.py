"""The offsets with the widest margin over all conditions, or the limits that conflict."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from shaftwright.alignment.fitting.freedoms import OptimiseSetup, Room
from shaftwright.alignment.fitting.margin_search import Summit, climb, merit, nearest_allowed
from shaftwright.alignment.measurements.sheets import Floats
from shaftwright.errors import InputError
from shaftwright.mechanics.limits import Check
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.checks import check_limits, limits_of
from shaftwright.progress import Progress, silent

_TRIED_STARTS = 96
_CLIMBED_STARTS = 2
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

    @property
    def label(self) -> str:
        return f"{self.check}, {self.at} ({self.condition})"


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
    line: ShaftLine = field(repr=False)

    @classmethod
    def of(
        cls, line: ShaftLine, raised_mm: ArrayLike, tilted_mrad: ArrayLike, held_by: Iterable[str]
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
        return cls(tuple(bearings), tuple(margins), tuple(dict.fromkeys(held_by)), best)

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
        """The checks that share the narrowest margin: one gains only at another's cost."""
        return tuple(each for each in self.margins if each.margin <= self.margin + _SAME_MARGIN)

    @property
    def conflicts(self) -> tuple[Margin, ...]:
        """The checks that fail even at the best offsets."""
        return tuple(each for each in self.margins if each.margin < 0)

    @property
    def verdict(self) -> str:
        before = f"{100 * self.margin_before:+.1f} % with the present offsets"
        if self.passed:
            return (
                "These offsets meet every limit in every condition. The narrowest margin is "
                f"{100 * self.margin:+.1f} %, against {before}."
            )
        limits = {(each.check, each.at) for each in self.conflicts}
        cause = "Limits conflict" if len(limits) > 1 else "One limit cannot be met throughout"
        return (
            f"No offsets were found that meet every limit. {cause}: at best the narrowest margin "
            f"is {100 * self.margin:+.1f} %, against {before}."
        )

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
            for each in ((self.conflicts or self.limiting) if limiting_only else self.margins)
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
    summit = _search(_Margins(line, room), room, start, progress)
    held_by = [
        room.labels[bound][side] for side, bound in np.argwhere(summit.held_by > _HOLDS_BACK)
    ]
    return Optimum.of(line, room.raised @ summit.variables, room.tilted @ summit.variables, held_by)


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
        self._room, self._index = room, {name: i for i, name in enumerate(line.bearing_names)}

    def __call__(self, variables: Floats) -> Floats:
        raised, tilted = variables @ self._room.raised.T, variables @ self._room.tilted.T
        margins = []
        for model, limits in self._conditions:
            response = model.respond(raised_mm=raised, tilted_mrad=tilted)
            for check in check_limits(response, limits):
                if check.high is not None:
                    margins.append((check.high - check.value) / check.scale)
                if check.low is not None:
                    margins.append((check.value - check.low) / check.scale)
                    if check.limit.quantity in ("load_kN", "span_share_percent"):
                        # A lifted bearing's load is zero however low it is, which shows no way up.
                        margins[-1] -= response.lift_mm[..., self._index[check.subject]]
        return np.stack(margins, axis=-1)


def _search(margins: _Margins, room: Room, start: Floats, progress: Progress) -> Summit:
    """Changes of contact make local summits, so the best of some scattered starts are tried too."""
    progress(0.0, "Searching from the present offsets")
    best = climb(margins, room, start)
    directions = np.random.default_rng(0).normal(size=(_TRIED_STARTS, len(start)))
    fixed = room.bounded[room.high - room.low < 1e-12]
    directions -= directions @ np.linalg.pinv(fixed) @ fixed
    along, at = directions @ room.bounded.T, room.bounded @ best.variables
    with np.errstate(divide="ignore", invalid="ignore"):
        ends = np.where(
            abs(along) < 1e-9, np.inf, (np.where(along > 0, room.high, room.low) - at) / along
        )
    lengths = ends.min(axis=1).clip(0, 1e3) * np.linspace(0.05, 1, _TRIED_STARTS)
    starts = best.variables + lengths[:, None] * directions
    ranks = np.argsort(-merit(margins(starts), starts))
    for number, rank in enumerate(ranks[:_CLIMBED_STARTS], 1):
        progress(number / (_CLIMBED_STARTS + 1), "Searching from other offsets")
        other = climb(margins, room, starts[rank])
        best = other if other.merit > best.merit + 1e-6 else best
    return best
