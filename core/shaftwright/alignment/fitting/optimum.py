"""The best offsets that a search found, beside the present ones."""

from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from shaftwright.alignment.fitting.bore_design import (
    DoubleSlope,
    ProposedBore,
)
from shaftwright.alignment.fitting.conflicts import CheckKey
from shaftwright.alignment.measurements.sheets import SheetResult
from shaftwright.errors import InputError
from shaftwright.files.text import listed
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.applied_limits import not_checked
from shaftwright.mechanics.line.calculation import Calculation
from shaftwright.mechanics.line.result_tables import result_table
from shaftwright.mechanics.parts import Bearing
from shaftwright.results import ResultTable, Verdict

_OF_THE_BORE = ("Relative slope", "Least film", "Bore")
_SAME_MARGIN = 1e-3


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


def _slope(bearing: Bearing) -> float | None:
    return bearing.slope_mrad if bearing.contact_points > 1 and not bearing.bore else None


def _film_mm(calculation: Calculation, bearing: str) -> float:
    index = calculation.line.bearing_names.index(bearing)
    running = (at for at in calculation.solutions.values() if at.line.running_rpm)
    return min(float(np.nan_to_num(at.response.min_film_mm[index])) for at in running)
