"""What an optimisation may move, and how far."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from shaftwright.alignment.fitting.margin_search import LinearBounds
from shaftwright.alignment.measurements.sheets import Floats, Settings, match_name
from shaftwright.files.text import name_key
from shaftwright.mechanics.line import ShaftLine

_REBORED_MRAD = 2.0


class Freedom(Settings):
    """One bearing's offset: locked where it is, or between bounds.

    Parameters
    ----------
    bearing : str
        Its name. The engine's bearings move together, so a lock or bound on one acts on all.
    locked : bool
    low_mm, high_mm : float, optional
        Bounds on the offset itself, not on its move.

    Examples
    --------
    >>> sw.Freedom(bearing="Intermediate", low_mm=-1, high_mm=0.5).locked
    False
    """

    bearing: str
    locked: bool = False
    low_mm: float | None = None
    high_mm: float | None = None

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.low_mm is not None and self.high_mm is not None and self.low_mm > self.high_mm:
            raise ValueError(f"the lowest offset of '{self.bearing}' is above its highest")
        return self


class OptimiseSetup(Settings):
    """What `optimise_offsets` may move.

    Parameters
    ----------
    freedoms : sequence of Freedom
        Of the bearings that are not named, the aftmost is locked and the others are free.
    travel_mm : float
        How far a bearing may go from its present offset, on a side where it has no bound.
    slope_travel_mrad : float
        How far the bore of a long bearing may be sloped from its present slope.
    bore : bool
        Also give the aftmost bearing the double slope with the thickest film in the running
        conditions.

    Examples
    --------
    >>> sw.OptimiseSetup(freedoms=[sw.Freedom(bearing="Intermediate", locked=True)]).travel_mm
    3.0
    """

    freedoms: tuple[Freedom, ...] = ()
    travel_mm: float = Field(default=3.0, gt=0, le=100)
    slope_travel_mrad: float = Field(default=0.0, ge=0, le=10)
    bore: bool = False

    @model_validator(mode="after")
    def _names_each_once(self) -> Self:
        for name, count in Counter(name_key(each.bearing) for each in self.freedoms).items():
            if count > 1:
                raise ValueError(f"'{name}' is locked or bounded twice. Keep one")
        return self

    def for_each_bearing(self, line: ShaftLine) -> list[Freedom]:
        """In the line's order. Unless it is named, the aftmost bearing is the datum and stays."""
        names, aft = line.bearing_names, min(line.bearings, key=lambda at: at.x_mm)
        given = {match_name(at.bearing, names, "bearing", line.name): at for at in self.freedoms}
        return [given.get(name) or Freedom(bearing=name, locked=name == aft.name) for name in names]

    def with_fixed_bounds(self, line: ShaftLine) -> Self:
        """With the travel from this line's offsets written as bounds, which a move leaves alone."""
        freedoms = []
        for at, freedom in zip(line.bearings, self.for_each_bearing(line), strict=True):
            low, high = (round(x, 6) for x in _range(freedom, at.offset_mm, self.travel_mm))
            bounded = Freedom(bearing=at.name, low_mm=low, high_mm=high)
            freedoms.append(freedom if freedom.locked else bounded)
        return self.model_copy(update={"freedoms": tuple(freedoms)})


@dataclass(frozen=True, eq=False)
class OffsetConstraints(LinearBounds):
    """The free variables' bounds, and linear maps from them to the bearings' moves."""

    raised: Floats
    tilted: Floats
    labels: tuple[tuple[str, str], ...]
    """Each bound in words: its lower side, then its upper."""

    @classmethod
    def of(cls, line: ShaftLine, setup: OptimiseSetup) -> Self:
        names = line.bearing_names
        each, none = np.eye(len(names)), np.zeros(len(names))
        variables = [(each[i], none) for i, at in enumerate(line.bearings) if not at.engine]
        if mains := line.main_bearings:
            # The engine's bearings stay in line: the variables are the rises of its two ends.
            on_engine = np.array([at.engine for at in line.bearings], dtype=float)
            length = mains[-1].x_mm - mains[0].x_mm
            if length:
                forward = on_engine * [(at.x_mm - mains[0].x_mm) / length for at in line.bearings]
                tilt = on_engine * 1000 / length
                variables += [(on_engine - forward, -tilt), (forward, tilt)]
            else:
                variables.append((on_engine, none))
        travels = [
            setup.slope_travel_mrad * (at.contact_points > 1 and not at.engine)
            for at in line.bearings
        ]
        if setup.bore:  # Its present slope must not steer the offsets.
            travels[int(np.argmin([at.x_mm for at in line.bearings]))] = _REBORED_MRAD
        bored = np.flatnonzero(travels).tolist()
        raised, tilted = np.array(variables + [(none, each[i]) for i in bored]).transpose(1, 2, 0)

        bounds, labels = [], []
        for at, freedom in zip(line.bearings, setup.for_each_bearing(line), strict=True):
            low, high = _range(freedom, at.offset_mm, setup.travel_mm)
            bounds.append((low - at.offset_mm, high - at.offset_mm))
            sides = f"{at.name} at its lowest, {low:g} mm", f"{at.name} at its highest, {high:g} mm"
            labels.append((f"{at.name} is locked",) * 2 if freedom.locked else sides)
        for index in bored:
            bounds.append((-travels[index], travels[index]))
            labels.append((f"The slope of {names[index]} at the end of its travel",) * 2)
        lows, highs = np.array(bounds).T
        return cls(np.vstack([raised, tilted[bored]]), lows, highs, raised, tilted, tuple(labels))

    def moves(self, variables: Floats) -> tuple[Floats, Floats]:
        """How far each bearing is raised, in mm, and tilted, in mrad."""
        return variables @ self.raised.T, variables @ self.tilted.T


def _range(freedom: Freedom, present_mm: float, travel_mm: float) -> tuple[float, float]:
    if freedom.locked:
        return present_mm, present_mm
    low, high = freedom.low_mm, freedom.high_mm
    return (
        low if low is not None else min(present_mm, np.inf if high is None else high) - travel_mm,
        high if high is not None else max(present_mm, -np.inf if low is None else low) + travel_mm,
    )
