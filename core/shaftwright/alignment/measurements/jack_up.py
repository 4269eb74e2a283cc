"""A bearing's load from a jack-up: the mean of the lifting and lowering lines at zero lift."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field, model_validator

from shaftwright.alignment.measurements.jack_model import Factors, JackModel
from shaftwright.alignment.measurements.jack_up_sheet import JackCurve, read_branches
from shaftwright.alignment.measurements.sheets import ROUNDING, STATES, Settings, SheetResult
from shaftwright.alignment.measurements.straight_stretch import (
    MIN_POINTS,
    Stretch,
    straight_stretches,
)
from shaftwright.errors import InputError
from shaftwright.files.tables import Table
from shaftwright.mechanics.line import ShaftLine
from shaftwright.results import ResultTable, Verdict

_MOST_FRICTION = 0.15
_ODD_GRADIENT = 1.2
_WRONG_GRADIENT = 1.5


class JackUpSetup(Settings):
    """How a jack-up was made. Every setting is optional.

    Parameters
    ----------
    bearing, condition : str
        The line's bearing that was lifted, and its condition. By default the line as drawn.
    piston_diameter_mm, piston_area_mm2 : float
        One of them, for a sheet of pressures.
    jack_x_mm, dial_x_mm : float
        From the aft end. By default the jack is where the line says, and the dial is at the jack.
    factor : float
        The correction factor from another calculation. By default it comes from the line.
    lifting_mm, lowering_mm : (float, float)
        The lifts between which each line is fitted. By default the straight stretch.
    gauge_error_percent, tolerance_percent : float
        The gauge's standard deviation, and the allowed difference from the calculated load.

    Examples
    --------
    >>> round(sw.JackUpSetup(bearing="Intermediate", piston_diameter_mm=60).area_mm2)
    2827
    """

    bearing: str | None = None
    piston_diameter_mm: float | None = Field(default=None, gt=0)
    piston_area_mm2: float | None = Field(default=None, gt=0)
    jack_x_mm: float | None = None
    dial_x_mm: float | None = None
    condition: str | None = None
    factor: float | None = Field(default=None, gt=0, lt=10)
    lifting_mm: tuple[float, float] | None = None
    lowering_mm: tuple[float, float] | None = None
    gauge_error_percent: float = Field(default=1.0, ge=0, le=50)
    tolerance_percent: float = Field(default=20.0, gt=0)

    @model_validator(mode="after")
    def _has_one_piston(self) -> Self:
        if self.piston_diameter_mm and self.piston_area_mm2:
            raise ValueError("give the piston's diameter or its area, not both")
        return self

    @property
    def area_mm2(self) -> float | None:
        diameter = self.piston_diameter_mm
        return math.pi * diameter**2 / 4 if diameter else self.piston_area_mm2


@dataclass(frozen=True, eq=False)
class FittedLine:
    readings: JackCurve
    used: NDArray[np.bool_]
    from_mm: float
    to_mm: float
    intercept_kN: float
    intercept_error_kN: float
    gradient_kN_mm: float
    gradient_error_kN_mm: float
    break_away_kN: float | None
    """Where it meets the steep start of the curve, if that was read."""


@dataclass(frozen=True, eq=False)
class JackUp(SheetResult):
    bearing: str
    lifting: FittedLine
    lowering: FittedLine
    jack_load_kN: float
    friction_percent: float
    factors: Factors
    load_kN: float
    uncertainty_kN: float
    """One standard deviation, from the fit and the gauge."""
    load_from_break_away_kN: float | None
    calculated_kN: float | None
    tolerance_percent: float
    simulated: JackCurve | None
    notes: tuple[str, ...]

    @property
    def passed(self) -> bool | None:
        if self.calculated_kN is None:
            return None
        allowed = self.tolerance_percent / 100 * self.calculated_kN
        return abs(self.load_kN - self.calculated_kN) <= allowed

    @property
    def conclusion(self) -> Verdict:
        load = f"{self.load_kN:.1f} ± {2 * self.uncertainty_kN:.1f} kN (95 %)"
        left, detail = ["the other bearings", "the error of the correction factor"], ""
        if self.calculated_kN is None:
            left.append("the load against a calculation")
        elif self.calculated_kN <= 0:
            detail = "In the calculation the shaft is off this bearing."
        else:
            detail = (
                f"That is {100 * (self.load_kN / self.calculated_kN - 1):+.1f} % from the "
                f"calculated {self.calculated_kN:.1f} kN, {'within' if self.passed else 'beyond'} "
                f"the allowed {self.tolerance_percent:g} %."
            )
        return Verdict(f"{self.bearing} carries {load}", STATES[self.passed], detail, tuple(left))

    def tables(self) -> list[ResultTable]:
        rows = [
            ("Lifting line at zero lift", self.lifting.intercept_kN, "kN"),
            ("Lowering line at zero lift", self.lowering.intercept_kN, "kN"),
            ("Jack load, their mean", self.jack_load_kN, "kN"),
            ("Friction, either way", self.friction_percent, "%"),
            (f"Correction factor ({self.factors.basis})", self.factors.intercept, ""),
            ("Bearing load", self.load_kN, "kN"),
            ("Factor for the break-away load", self.factors.break_away, ""),
            ("Bearing load from the break-away load", self.load_from_break_away_kN, "kN"),
            ("Calculated bearing load", self.calculated_kN, "kN"),
        ]
        frame = pd.DataFrame(rows, columns=["Quantity", "Value", "Unit"]).dropna()
        return [ResultTable("Jack-up", frame, {"Value": 3})]


def evaluate_jack_up(table: Table, setup: JackUpSetup, line: ShaftLine | None = None) -> JackUp:
    """A bearing's load from a sheet of lift against pressure or load.

    Parameters
    ----------
    table : the sheet, from `read_table`
    setup : JackUpSetup
    line : ShaftLine, optional
        It gives the correction factor and the load to compare with. Without it, set `factor`.

    Returns
    -------
    A result with `load_kN`, its standard deviation `uncertainty_kN`, and `conclusion`.

    Examples
    --------
    >>> rows = "0,0 0.01,50 0.1,106 0.2,107 0.3,108 0.4,109 0.3,98 0.2,97 0.1,96 0.01,45 0,0"
    >>> with open("jack.csv", "w") as file:
    ...     print("Lift [mm],Load [kN]", *rows.split(), sep="\\n", file=file)
    >>> setup = sw.JackUpSetup(factor=0.97, lifting_mm=(0.1, 0.4), lowering_mm=(0.1, 0.3))
    >>> round(sw.evaluate_jack_up(sw.read_table("jack.csv"), setup).load_kN, 1)
    97.0
    """
    up, down = read_branches(table, setup.area_mm2)
    jack = None
    if line is not None:
        if not setup.bearing:
            raise InputError(f"{table.name}: say which bearing of '{line.name}' was lifted.")
        state = line.under(setup.condition)
        jack = JackModel(state, setup.bearing, setup.jack_x_mm, setup.dial_x_mm)
    if setup.factor is not None:
        factors = Factors(setup.factor, None, "entered")
    elif jack is not None:
        factors = jack.factors
    else:
        raise InputError(
            f"{table.name}: the jack's load is not the bearing's. Give the shaft line, or the "
            "correction factor from the alignment calculation."
        )
    notes, fitted = [*table.notes], []
    # On turning, the pressure falls by twice the friction before the piston moves.
    for name, branch, below, window in (
        ("lifting", up, np.inf, setup.lifting_mm),
        ("lowering", down, up.lift_mm.max() - ROUNDING, setup.lowering_mm),
    ):
        usable, place = branch.lift_mm < below, f"{table.name}: the {name} line"
        if window is None:
            stretches = straight_stretches(branch.lift_mm[usable], branch.load_kN[usable])
            window = _choose(stretches, jack, place)[:2]
            if len(stretches) > 1 and jack is None:
                notes.append(f"The {name} readings bend again. The first straight stretch is used.")
        fitted.append(_fit(branch, usable, window, place))
    lifting, lowering = fitted
    jack_load = (lifting.intercept_kN + lowering.intercept_kN) / 2
    if jack_load <= 0:
        raise InputError(
            f"{table.name}: the fitted lines meet zero lift at no load. Fit them to the straight "
            "stretch after the knee."
        )
    friction = (lifting.intercept_kN - lowering.intercept_kN) / (2 * jack_load)
    if friction < -0.01:
        notes.append("The lowering line is above the lifting line. Check they are not swapped.")
    elif friction > _MOST_FRICTION:
        notes.append(
            f"Friction is {100 * friction:.0f} % of the load either way. Check that the jack "
            "stands upright and that nothing else touches the shaft."
        )
    if jack is not None:
        notes += _model_notes(jack, lifting, lowering)
    scatter = math.hypot(lifting.intercept_error_kN, lowering.intercept_error_kN) / 2
    error = math.hypot(scatter, jack_load * setup.gauge_error_percent / 100)
    from_break_away = None
    if factors.break_away and lifting.break_away_kN and lowering.break_away_kN:
        from_break_away = factors.break_away * (lifting.break_away_kN + lowering.break_away_kN) / 2
    return JackUp(
        bearing=jack.bearing.name if jack else setup.bearing or "The bearing",
        lifting=lifting,
        lowering=lowering,
        jack_load_kN=jack_load,
        friction_percent=100 * friction,
        factors=factors,
        load_kN=factors.intercept * jack_load,
        uncertainty_kN=factors.intercept * error,
        load_from_break_away_kN=from_break_away,
        calculated_kN=jack.bearing_load_kN if jack else None,
        tolerance_percent=setup.tolerance_percent,
        simulated=jack.curve(np.linspace(0, up.lift_mm.max(), 121)) if jack else None,
        notes=tuple(notes),
    )


def _choose(stretches: list[Stretch], jack: JackModel | None, place: str) -> Stretch:
    """The stretch on which the shaft has just left this bearing, and no other."""
    if not stretches:
        raise InputError(
            f"{place} needs a knee followed by {MIN_POINTS} or more readings in a straight line. "
            "Either the bearing carries no load, or the shaft was not lifted clear of it. Lift "
            "further, or give the range to fit."
        )
    if jack is None:
        return stretches[0]
    expected = jack.gradient_kN_mm
    nearest = min(stretches, key=lambda stretch: abs(stretch.gradient_kN_mm - expected))
    # The slack is for a nearly level stretch, whose gradient is mostly noise.
    if _unlike(nearest.gradient_kN_mm, expected, _WRONG_GRADIENT, 0.2 * abs(jack.bearing_load_kN)):
        raise InputError(
            f"{place} rises by {nearest.gradient_kN_mm:.4g} kN/mm, and the calculation's by "
            f"{expected:.4g}, so it may belong to another bearing. Check the piston's size and the "
            "jack's place, read more closely after the knee, or give the range to fit."
        )
    return nearest


def _unlike(gradient_kN_mm: float, expected: float, ratio: float, slack: float) -> bool:
    return not expected / ratio - slack <= gradient_kN_mm <= expected * ratio + slack


def _fit(
    branch: JackCurve, usable: NDArray[np.bool_], window: tuple[float, float], place: str
) -> FittedLine:
    lift, load = branch.lift_mm, branch.load_kN
    start, end = sorted(window)
    used = usable & (lift >= start - ROUNDING) & (lift <= end + ROUNDING)
    if used.sum() < MIN_POINTS or np.ptp(lift[used]) == 0:
        raise InputError(
            f"{place} needs {MIN_POINTS} readings between {start:g} and "
            f"{end:g} mm of lift, and has {used.sum()}. Widen the range."
        )
    (gradient, intercept), covariance = np.polyfit(lift[used], load[used], 1, cov=True)
    # While the bearing carries, the lift grows in step with the load.
    seated = (lift < start) & (load > 0) & (load < 0.9 * intercept)
    break_away = None
    if seated.any():
        give = max(lift[seated] @ load[seated] / (load[seated] @ load[seated]), 0.0)
        if gradient * give < 1:
            break_away = float(intercept / (1 - gradient * give))
    gradient_error, error = np.sqrt(covariance.diagonal()).tolist()
    figures = float(intercept), error, float(gradient), gradient_error
    return FittedLine(branch, used, start, end, *figures, break_away)


def _model_notes(jack: JackModel, lifting: FittedLine, lowering: FittedLine) -> list[str]:
    notes = []
    if jack.also_freed:
        notes.append(
            f"In the calculation the jack frees {', '.join(jack.also_freed)} first, so the curve "
            "holds that load too, and the factor takes the calculated share of it."
        )
    gradient_kN_mm = (lifting.gradient_kN_mm + lowering.gradient_kN_mm) / 2
    error = math.hypot(lifting.gradient_error_kN_mm, lowering.gradient_error_kN_mm) / 2
    slack = 3 * error + 0.01 * abs(jack.bearing_load_kN)
    if _unlike(gradient_kN_mm, jack.gradient_kN_mm, _ODD_GRADIENT, slack):
        notes.append(
            f"The straight stretch rises by {gradient_kN_mm:.4g} kN/mm, and the calculation's by "
            f"{jack.gradient_kN_mm:.4g}. Check the range, the piston's size and the jack's place. "
            "If they are right, a neighbouring bearing may touch or lift unlike in the "
            "calculation, and the factor may then be out by a few per cent, beyond the band."
        )
    return notes
