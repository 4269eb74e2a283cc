"""A shaft line's results as tables, the same on the page, in the report and in a terminal."""

from collections.abc import Callable
from dataclasses import fields

import numpy as np
import pandas as pd

from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.line.calculation import Calculation
from shaftwright.mechanics.line.response import Curves, Response
from shaftwright.mechanics.line.solution import Solution

_DECIMALS = {"[kN]": 1, "[kN/mm]": 1, "[kNm]": 1, "[mm]": 3, "[mrad]": 3, "[MPa]": 2, "[%]": 0}


def decimals(frame: pd.DataFrame) -> dict[str, int]:
    """The decimals that a yard reads for each unit."""
    by_unit = {
        name: places
        for name in frame.select_dtypes("float")
        for unit, places in _DECIMALS.items()
        if name.endswith(unit)
    }
    return by_unit | {"x [mm]": 0, "Value": 3}


def rounded(frame: pd.DataFrame) -> pd.DataFrame:
    """For a terminal. Adding zero turns a rounded −0 into 0."""
    places = decimals(frame)
    return frame.assign(**{at: frame[at].round(places[at]) + 0.0 for at in places if at in frame})


def bearing_table(solution: Solution) -> pd.DataFrame:
    bearings = solution.bearings.values()
    return pd.DataFrame(
        {
            "Bearing": [at.name for at in bearings],
            "x [mm]": [at.x_mm for at in bearings],
            "Offset [mm]": [at.offset_mm for at in bearings],
            "Load [kN]": [at.load_kN for at in bearings],
            "State": [at.state for at in bearings],
            "Lift [mm]": [at.lift_mm for at in bearings],
            "Horizontal load [kN]": [at.horizontal_load_kN for at in bearings],
            "Pressure [MPa]": solution.response.pressure_MPa,
            "Relative slope [mrad]": [at.relative_slope_mrad for at in bearings],
        }
    )


def _side_by_side(
    calculation: Calculation,
    first: dict[str, list[str]],
    unit: str,
    of: Callable[[Response], Array],
) -> pd.DataFrame:
    columns = {f"{name} [{unit}]": of(at.response) for name, at in calculation.solutions.items()}
    return pd.DataFrame({**first, **columns})


def load_table(calculation: Calculation) -> pd.DataFrame:
    names = {"Bearing": list(calculation.line.bearing_names)}
    return _side_by_side(calculation, names, "kN", lambda at: at.loads_kN)


def offset_table(calculation: Calculation) -> pd.DataFrame:
    names = {"Bearing": list(calculation.line.bearing_names)}
    return _side_by_side(calculation, names, "mm", lambda at: at.offsets_mm)


def engine_table(calculation: Calculation) -> pd.DataFrame:
    """Crank-web deflections and the bedplate's sag. It has no rows for a line without an engine."""
    engine = calculation.line.engine
    if engine is None:
        return pd.DataFrame({"Deflection": []})
    cylinders = range(1, len(engine.cylinder_x_mm) + 1)
    names = [f"Cylinder {at}, {plane}" for plane in ("vertical", "horizontal") for at in cylinders]
    return _side_by_side(
        calculation,
        {"Deflection": [*names, "Bedplate sag"]},
        "mm",
        lambda at: np.hstack([at.crank_vertical_mm, at.crank_horizontal_mm, at.bedplate_sag_mm]),
    )


def contact_table(calculation: Calculation) -> pd.DataFrame:
    """The pressure along the long bearings."""
    rows = [
        (bearing.name, condition, point.x_mm, point.load_kN, point.pressure_MPa, point.lift_mm)
        for condition, solution in calculation.solutions.items()
        for bearing in solution.bearings.values()
        if len(bearing.points) > 1
        for point in bearing.points
    ]
    columns = ["Bearing", "Condition", "x [mm]", "Load [kN]", "Pressure [MPa]", "Lift [mm]"]
    return pd.DataFrame(rows, columns=columns)


def influence_table(solution: Solution) -> pd.DataFrame:
    """The change of each row's load when a column's bearing is raised by 1 mm."""
    names = solution.line.bearing_names
    table = pd.DataFrame(solution.influence_kN_per_mm, columns=[f"{at} [kN/mm]" for at in names])
    table.insert(0, "Load at", names)
    return table


def check_table(calculation: Calculation, *, worst_only: bool = False) -> pd.DataFrame:
    """The checks from the least margin: all, or each limit's worst condition and every failure."""
    rows, seen = [], set()
    for condition, check in calculation.ranked:
        key = (check.limit, check.subject)
        if not (worst_only and check.passed and key in seen):
            rows.append(
                (
                    "pass" if check.passed else "FAIL",
                    f"{check.title} [{check.unit}]",
                    check.subject,
                    condition,
                    float(check.value),
                    check.allowed,
                    100 * float(check.margin),
                    check.limit.source or "Not stated",
                )
            )
        seen.add(key)
    columns = ["Result", "Check", "Place", "Condition", "Value", "Allowed", "Margin [%]", "Source"]
    return pd.DataFrame(rows, columns=columns)


def place_table(solution: Solution) -> pd.DataFrame:
    """The vertical curves at each bearing and flange. Stress is that of the weaker side."""
    line = solution.line
    bearings = [(at.x_mm, at.name) for at in line.bearings]
    places = sorted(bearings + [(at.x_mm, f"Flange: {at.name}") for at in line.flanges])
    x, names = map(list, zip(*places, strict=True))
    aft, forward = (solution.response.curves(x, side) for side in ("aft", "forward"))
    return pd.DataFrame(
        {
            "Place": names,
            "x [mm]": x,
            "Deflection [mm]": forward.deflection_mm,
            "Slope [mrad]": forward.slope_mrad,
            "Shear aft [kN]": aft.shear_kN,
            "Shear forward [kN]": forward.shear_kN,
            "Moment [kNm]": forward.moment_kNm,
            "Stress [MPa]": np.maximum(aft.stress_MPa, forward.stress_MPa),
        }
    )


def _curve_header(key: str) -> str:
    """`moment_kNm` as `Moment [kNm]`."""
    words, _, unit = key.rpartition("_")
    return f"{words.replace('_', ' ').capitalize() if words != 'x' else words} [{unit}]"


def station_table(solution: Solution) -> pd.DataFrame:
    """The curves. Where one jumps, the station has two rows: just aft, then just forward."""
    aft, forward = (
        np.column_stack([getattr(side, field.name) for field in fields(Curves)])
        for side in solution.response.stations.values()
    )
    kept = np.ones((len(aft), 2), dtype=bool)
    kept[:, 0] = ~np.isclose(aft, forward, rtol=1e-9, atol=1e-9).all(axis=1)
    rows = np.stack([aft, forward], axis=1)[kept]
    return pd.DataFrame(rows, columns=[_curve_header(field.name) for field in fields(Curves)])
