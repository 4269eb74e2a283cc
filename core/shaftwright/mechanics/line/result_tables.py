"""A shaft line's results as rows, the same on the page, in the report and in a terminal.

Rows are dictionaries, so that a command can print them without the time it takes to import pandas.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.limits import Check
from shaftwright.mechanics.line.response import Response
from shaftwright.mechanics.line.solution import Solution
from shaftwright.results import ResultTable

Row = dict[str, Any]
Solutions = Mapping[str, Solution]
"""By condition."""

CURVES = {
    "deflection_mm": "Deflection [mm]",
    "slope_mrad": "Slope [mrad]",
    "shear_kN": "Shear [kN]",
    "moment_kNm": "Moment [kNm]",
    "stress_MPa": "Stress [MPa]",
    "horizontal_deflection_mm": "Horizontal deflection [mm]",
    "horizontal_slope_mrad": "Horizontal slope [mrad]",
    "horizontal_shear_kN": "Horizontal shear [kN]",
    "horizontal_moment_kNm": "Horizontal moment [kNm]",
}
_WHOLE = (
    "x [mm]",
    "Jack at x [mm]",
    "Diameter [mm]",
    "From aft [mm]",
    "Length [mm]",
    "Support from aft [mm]",
)
_DECIMALS = {"[kN]": 1, "[kN/mm]": 1, "[kNm]": 1, "[MPa]": 2, "[%]": 1}
_DECIMALS |= {"[µm]": 0, "[rpm]": 1, "[°]": 1, "[°C]": 0, "[mPa·s]": 1}


def decimals(header: str) -> int:
    """What a yard reads for the header's unit. Lengths and slopes have three."""
    return 0 if header in _WHOLE else _DECIMALS.get(header.rpartition(" ")[2], 3)


def result_table(
    caption: str, rows: Iterable[Row], places: Mapping[str, int] | None = None
) -> ResultTable:
    """`places` are decimals that differ from the usual ones."""
    import pandas as pd

    frame = pd.DataFrame(rows)
    numbers = frame.select_dtypes("number")
    # Without round-off, which would show as -0.000.
    frame[numbers.columns] = numbers.round(6) + 0.0
    return ResultTable(caption, frame, {at: (places or {}).get(at, decimals(at)) for at in numbers})


def bearing_rows(solution: Solution) -> list[Row]:
    return [
        {
            "Bearing": at.name,
            "x [mm]": at.x_mm,
            "Offset [mm]": at.offset_mm,
            "Load [kN]": at.load_kN,
            "State": at.state,
            "Lift [mm]": at.lift_mm,
            "Horizontal load [kN]": at.horizontal_load_kN,
            "Load angle [°]": at.reaction_angle_deg,
            "Pressure [MPa]": np.nan if at.pressure_MPa is None else at.pressure_MPa,
            "Relative slope [mrad]": at.relative_slope_mrad,
        }
        for at in solution.bearings.values()
    ]


def slope_rows(solutions: Solutions) -> list[Row]:
    """The relative slopes in the bearings that have a length."""
    headers = [
        f"{plane}, {end} end [mrad]"
        for plane in ("Vertical", "Horizontal")
        for end in ("aft", "forward")
    ]
    return [
        {"Bearing": at.name, "Condition": condition}
        | dict(zip(headers, at.end_slopes_mrad + at.horizontal_end_slopes_mrad, strict=True))
        for condition, solution in solutions.items()
        for at in solution.bearings.values()
        if at.pressure_MPa is not None
    ]


def load_rows(solutions: Solutions) -> list[Row]:
    return _side_by_side(solutions, "Bearing", None, "kN", lambda at: at.loads_kN)


def offset_rows(solutions: Solutions) -> list[Row]:
    return _side_by_side(solutions, "Bearing", None, "mm", lambda at: at.offsets_mm)


def engine_rows(solutions: Solutions) -> list[Row]:
    """Crank-web deflections and the bedplate's sag, of a line with an engine."""
    cylinders = range(1, 1 + len(next(iter(solutions.values())).response.crank_vertical_mm))
    names = [f"Cylinder {at}, {plane}" for plane in ("vertical", "horizontal") for at in cylinders]

    def values(at: Response) -> Array:
        return np.hstack([at.crank_vertical_mm, at.crank_horizontal_mm, at.bedplate_sag_mm])

    return _side_by_side(solutions, "Deflection", [*names, "Bedplate sag"], "mm", values)


def _side_by_side(
    solutions: Solutions,
    first: str,
    names: list[str] | None,
    unit: str,
    of: Callable[[Response], Array],
) -> list[Row]:
    """A column for each condition. By default the rows are the bearings."""
    columns = {f"{name} [{unit}]": of(at.response).tolist() for name, at in solutions.items()}
    return [
        {first: name} | {header: values[row] for header, values in columns.items()}
        for row, name in enumerate(names or next(iter(solutions.values())).line.bearing_names)
    ]


def contact_rows(solutions: Solutions) -> list[Row]:
    """The pressure along the long bearings."""
    return [
        {"Bearing": bearing.name, "Condition": condition, "x [mm]": at.x_mm}
        | {"Load [kN]": at.load_kN, "Pressure [MPa]": at.pressure_MPa, "Lift [mm]": at.lift_mm}
        for condition, solution in solutions.items()
        for bearing in solution.bearings.values()
        if len(bearing.points) > 1 and bearing.state != "on its film"
        for at in bearing.points
    ]


def influence_rows(solution: Solution) -> list[Row]:
    """The change of each row's load when a column's bearing is raised by 1 mm."""
    names = solution.line.bearing_names
    return [
        {"Load at": name} | {f"{at} [kN/mm]": value for at, value in zip(names, row, strict=True)}
        for name, row in zip(names, solution.influence_kN_per_mm.tolist(), strict=True)
    ]


def check_rows(ranked: Iterable[tuple[str, Check]], *, worst_only: bool = True) -> list[Row]:
    """Checks with their conditions: all, or each limit's worst condition and every failure."""
    rows, seen = [], set()
    for condition, check in ranked:
        limit = check.title, check.allowed, check.limit.source, check.subject
        if not (worst_only and check.passed and limit in seen):
            rows.append(
                {
                    "Result": "pass" if check.passed else "FAIL",
                    "Check": f"{check.title} [{check.unit}]",
                    "Place": check.subject,
                    "Condition": condition,
                    "Value": float(check.value),
                    "Allowed": check.allowed,
                    "Margin [%]": 100 * float(check.margin),
                    "Source": check.limit.source or "Not stated",
                }
            )
        seen.add(limit)
    return rows


def place_rows(solution: Solution) -> list[Row]:
    """The vertical curves at each bearing and flange. Stress is that of the weaker side."""
    places = [(at.x_mm, at.name) for at in solution.line.bearings]
    places = sorted(places + [(at.x_mm, f"Flange: {at.name}") for at in solution.line.flanges])
    aft, forward = (
        solution.response.curves([x for x, _ in places], at) for at in ("aft", "forward")
    )
    return [
        {
            "Place": name,
            "x [mm]": x,
            "Deflection [mm]": forward.deflection_mm[at],
            "Slope [mrad]": forward.slope_mrad[at],
            "Shear aft [kN]": aft.shear_kN[at],
            "Shear forward [kN]": forward.shear_kN[at],
            "Moment [kNm]": forward.moment_kNm[at],
            "Stress [MPa]": max(aft.stress_MPa[at], forward.stress_MPa[at]),
        }
        for at, (x, name) in enumerate(places)
    ]


def station_rows(solution: Solution, curves: Iterable[str] = CURVES) -> list[Row]:
    """Where one of the curves jumps, the station has two rows: just aft, then just forward."""
    headers = {"x_mm": "x [mm]"} | {curve: CURVES[curve] for curve in curves}
    aft, forward = (
        np.column_stack([getattr(side, curve) for curve in headers])
        for side in solution.response.stations.values()
    )
    kept = np.ones((len(aft), 2), dtype=bool)
    kept[:, 0] = ~np.isclose(aft, forward, rtol=1e-9, atol=1e-9).all(axis=1)
    rows = np.stack([aft, forward], axis=1)[kept].tolist()
    return [dict(zip(headers.values(), row, strict=True)) for row in rows]
