"""A shaft line: what its file says, and the variants that follow from it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import field_validator

from shaftwright.files.text import tidy
from shaftwright.mechanics.file_part import example_file
from shaftwright.mechanics.line.conditions import AS_DRAWN, Condition
from shaftwright.mechanics.line.data import LineData
from shaftwright.mechanics.line.mirror import mirror_image, other_side
from shaftwright.mechanics.line.model import LineModel
from shaftwright.mechanics.line.rules import complaints
from shaftwright.mechanics.line.running_conditions import usual_running_conditions
from shaftwright.mechanics.line.sections import SHEAR_FACTORS
from shaftwright.mechanics.line.solution import Solution
from shaftwright.mechanics.parts import SAME_PLACE_MM
from shaftwright.mechanics.rule_sets import RuleSet, is_rule_file

EXAMPLES = {
    "6s60mc": "6S60MC with a single stern bearing",
    "conventional": "Conventional line with two stern tube bearings",
}
STARTING_POINTS = {"simple": "One shaft on two bearings, to build your own on", **EXAMPLES}


class ShaftLine(LineData):
    """A shaft line as it is aligned. It is frozen, so its methods return checked copies.

    `ShaftLine.read(path)` reads a line file. The guide to the shaft line lists each part's keys.

    Parameters
    ----------
    name, note : str
    synthetic, as_measured : bool
        Marks for invented figures, and for offsets that were found from measurements.
    theory, shear_factor : str
        "timoshenko" or "euler-bernoulli"; "cowper", "hutchinson" or a number.
    start_mm : float
        The x of the aft end.
    material, surroundings, engine, drive, gear, thrust_bearing, vibration : dict
    rules : str
        "ClassNK", "LR", "DNV", "ABS", "BV" or a rule file's name. By default the usual limits.
    rule_set : RuleSet
        A yard's own rules. `read` fills it from the file that `rules` names.
    maker, submission, scatter : dict
        The makers' limits, the report's particulars, and the yard's errors in setting a line.
    torsion : dict
        The maker's mass-elastic table, the excitation and the shafts' steels.
    state : dict
        Set by `under`: the condition that the line is in.
    segments, loads, bearings, conditions, limits : list of dict
        In a file: `[[segment]]`, `[[load]]`, `[[bearing]]`, `[[condition]]` and `[[limit]]`.
    flanges, temporary_supports, temporary_loads : list of dict
        For gap and sag. In a file: `[[flange]]`, `[[temporary_support]]`, `[[temporary_load]]`.

    Examples
    --------
    >>> line = sw.ShaftLine(
    ...     segments=[{"length_mm": 6000, "outer_diameter_mm": 400}],
    ...     bearings=[{"name": "Aft", "x_mm": 0}, {"name": "Forward", "x_mm": 6000}],
    ... )
    >>> round(line.solve().bearings["Aft"].load_kN, 1)
    29.0
    """

    @field_validator("shear_factor")
    @classmethod
    def _is_a_shear_factor(cls, factor: str | float) -> str | float:
        if not (factor in SHEAR_FACTORS if isinstance(factor, str) else 0.01 <= factor <= 1.5):
            raise ValueError("use 'cowper', 'hutchinson' or a number from 0.01 to 1.5")
        return factor

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """With the rule file that the line names, or else the copy of it that the line holds."""
        line = super().read(path)
        if not is_rule_file(line.rules):
            return line
        rule_file = Path(path).parent / str(line.rules)
        if line.rule_set and not rule_file.exists():
            return line
        return line.changed(rule_set=RuleSet.read(rule_file))

    def _complaints(self) -> Iterator[str]:
        return complaints(self)

    def model(self) -> LineModel:
        """The line's equations, to solve for many offsets or engine attitudes."""
        return LineModel(self)

    def solve(self) -> Solution:
        """At rest, or on its films if `under` has put it in a condition with an rpm."""
        return Solution(self.model().respond()) if self.running_rpm is None else _running(self)

    def under(self, name: str | None) -> Self:
        """The line in a named condition, with the limits that apply there."""
        name = name and tidy(name)
        if name is None or (name == AS_DRAWN and name not in self.condition_names):
            condition, state = Condition(name=AS_DRAWN), self.state
        else:
            condition = state = self.condition(name)
        limits = [limit for limit in self.limits if limit.condition is None] + [
            limit.model_copy(update={"condition": None})
            for limit in self.limits
            if limit.condition == condition.name
        ]
        return self.changed(
            bearings=condition.moved(self.bearings, self.engine, self.surroundings),
            loads=(*condition.applied_to(self.loads), *self.running_loads(condition)),
            limits=limits,
            conditions=(),
            state=state,
        )

    def in_each_condition(self) -> dict[str, Self]:
        """The line in every condition, led by the line as drawn unless one of them is that."""
        lines = {name: self.under(name) for name in self.condition_names}
        drawn = self.bearings, self.loads, self.running_rpm
        if any((at.bearings, at.loads, at.running_rpm) == drawn for at in lines.values()):
            return lines
        return {AS_DRAWN: self.under(None), **lines}

    def with_offsets(self, offsets_mm: Mapping[str, float]) -> Self:
        """The line with the named bearings at these offsets."""
        moved = {
            name: {**dict(self.bearing(name)), "offset_mm": float(offset)}
            for name, offset in offsets_mm.items()
        }
        return self.changed(bearings=[moved.get(at.name, at) for at in self.bearings])

    def with_bore(self, name: str, slopes: Iterable[tuple[float | None, float]]) -> Self:
        """The line with a bearing bored to these lengths in mm and slopes in mrad, from aft."""
        bore = [{"length_mm": length, "slope_mrad": slope} for length, slope in slopes]
        bored = {**dict(self.bearing(name)), "bore": bore}
        return self.changed(bearings=[bored if at.name == name else at for at in self.bearings])

    def with_running_conditions(self, base: str | None = None) -> Self:
        """The line with the usual running conditions added, on top of its condition `base`."""
        added = usual_running_conditions(self, base and tidy(base))
        return self.changed(conditions=(*self.conditions, *added))

    def mirrored(self, name: str | None = None) -> Self:
        """A twin-screw ship's other line: port and starboard swap, and it turns the other way."""
        return self.from_dict(mirror_image(self) | {"name": name or other_side(self.name)})

    def with_bearings_moved(
        self, raised_mm: Mapping[str, float], tilted_mrad: Mapping[str, float] | None = None
    ) -> Self:
        """The line after raising and tilting some bearings.

        Main bearings that are not named follow those that are, in a straight line between them.
        """
        for name in (*raised_mm, *(tilted_mrad or {})):
            self.bearing(name)
        led = [(at.x_mm, raised_mm[at.name]) for at in self.main_bearings if at.name in raised_mm]
        places, rises = zip(*led or [(0.0, 0.0)], strict=True)
        raised = [
            np.interp(at.x_mm, places, rises) if at.engine else raised_mm.get(at.name, 0.0)
            for at in self.bearings
        ]
        tilted = [(tilted_mrad or {}).get(name, 0.0) for name in self.bearing_names]
        return self.moved(raised, tilted)

    def with_engine_moved(self, heights_mm: Sequence[float]) -> Self:
        """The line after raising the engine by h1, h2 and h3."""
        raised, to_port, tilted = self.model().engine_move(heights_mm)
        return self.moved(raised, tilted, to_port)

    def moved(
        self,
        raised_mm: Iterable[float],
        tilted_mrad: Iterable[float],
        to_port_mm: Iterable[float] | None = None,
    ) -> Self:
        """The line after these moves, which run over all bearings in the file's order."""
        to_port_mm = [0.0] * len(self.bearings) if to_port_mm is None else to_port_mm
        keys, moved = ("offset_mm", "slope_mrad", "offset_port_mm"), []
        for bearing, *steps in zip(self.bearings, raised_mm, tilted_mrad, to_port_mm, strict=True):
            fields = dict(bearing)
            for key, step in zip(keys, steps, strict=True):
                # Rounded, so that the file says 0.3 and not 0.30000000000000004.
                fields[key] = round(fields[key] + float(step), 12) + 0.0 if step else fields[key]
            moved.append(fields)
        return self.changed(bearings=moved)

    def part(self, from_mm: float, to_mm: float) -> Self:
        """The piece between two open flanges, on its bearings and temporary supports.

        It keeps the line's x. Whatever lies on a cut belongs to the piece forward of it.
        """
        last = to_mm >= self.end_mm - SAME_PLACE_MM

        def on_it(x_mm: float) -> bool:
            return from_mm - SAME_PLACE_MM <= x_mm and (last or x_mm < to_mm - SAME_PLACE_MM)

        edges = self.edges_mm
        segments = [
            segment.between((max(from_mm, aft) - aft), (min(to_mm, forward) - aft))
            for segment, (aft, forward) in zip(self.segments, pairwise(edges), strict=True)
            if min(to_mm, forward) - max(from_mm, aft) > SAME_PLACE_MM
        ]
        if not self.afloat:
            # A piece without the propeller could not tell that it is dry.
            dry = {"medium": "air"}
            segments = [
                at.model_copy(update=dry) if at.medium == "water" else at for at in segments
            ]
        return self.from_dict(
            {
                **dict(self),
                "start_mm": max(from_mm, self.start_mm),
                "segments": segments,
                "loads": [at for at in (*self.loads, *self.temporary_loads) if on_it(at.x_mm)],
                "bearings": [
                    at.model_copy(update={"jack_x_mm": None})
                    for at in (*self.bearings, *self.temporary_supports)
                    if on_it(at.x_mm)
                ],
                "engine": self.engine if any(on_it(at.x_mm) for at in self.main_bearings) else None,
                "gear": None,
                "thrust_bearing": None,
                "maker": {},
                "state": None,
                **dict.fromkeys(
                    ("flanges", "temporary_supports", "temporary_loads", "conditions", "limits"), ()
                ),
            },
            f"{self.name}, from {from_mm:g} to {to_mm:g} mm",
        )


@lru_cache(maxsize=64)
def _running(line: ShaftLine) -> Solution:
    """Kept, because a page shows the same running condition in several views."""
    return Solution(line.model().run())


def example_text(name: str) -> str:
    return example_file(name, STARTING_POINTS)


def example_line(name: str = "6s60mc") -> ShaftLine:
    """One of the example lines, whose figures are assumed.

    Parameters
    ----------
    name : str
        "6s60mc" (direct drive), "conventional" (geared) or "simple" (two bearings).

    Examples
    --------
    >>> sw.example_line("simple").bearing_names
    ('Stern tube', 'Intermediate')
    """
    return ShaftLine.from_toml(example_text(name), f"{name}.toml")
