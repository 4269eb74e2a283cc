"""A shaft line's results, with its conditions side by side."""

from typing import Any

import altair as alt
import pandas as pd

from shaftwright.charts import style
from shaftwright.charts.shaft_drawing import along
from shaftwright.mechanics.line.calculation import Calculation
from shaftwright.mechanics.line.result_tables import CURVES, station_rows

_DASHES = ([1, 0], [7, 3], [2, 2], [8, 3, 2, 3], [12, 4])


def by_condition(names: list[str], *, dashed: bool) -> dict[str, Any]:
    """A colour for each condition and, for lines, a dash, so that colour is not the only cue."""
    legend = (
        {"title": None, "orient": "top", "columns": 4, "labelLimit": 220}
        if len(names) > 1
        else None
    )
    scale = {"domain": names, "range": list(style.SERIES)}
    channels: dict[str, Any] = {"color": alt.Color("Condition:N", scale=scale, legend=legend)}
    if dashed:
        dashes = {"domain": names, "range": list(_DASHES)}
        channels["strokeDash"] = alt.StrokeDash("Condition:N", scale=dashes, legend=legend)
    return channels


def curve_chart(calculation: Calculation, quantity: str) -> alt.LayerChart:
    """One of `CURVES` along the shaft, with a faint rule at each bearing."""
    rows = [
        (x / 1000, value, name)
        for name, solution in calculation.solutions.items()
        for x, value in map(dict.values, station_rows(solution, [quantity]))
    ]
    line, title = calculation.line, CURVES[quantity]
    frame = pd.DataFrame(rows, columns=["x", "value", "Condition"]).reset_index(names="step")
    curves = alt.Chart(frame).mark_line(strokeWidth=1.8)
    bearings = pd.DataFrame(
        {"x": [at.x_mm / 1000 for at in line.bearings], "Bearing": line.bearing_names}
    )
    return alt.LayerChart(
        layer=[
            alt.Chart(bearings)
            .mark_rule(color=style.NEUTRAL, opacity=0.45, strokeDash=[3, 3])
            .encode(x=along(line), tooltip=["Bearing:N"]),
            curves.encode(
                x=along(line),
                y=alt.Y("value:Q", title=title, axis={"minExtent": 34}),
                order="step:Q",
                tooltip=[
                    "Condition:N",
                    alt.Tooltip("x:Q", title="x [m]", format=".3f"),
                    alt.Tooltip("value:Q", title=title, format=".3f"),
                ],
                **by_condition(list(calculation.solutions), dashed=True),
            ),
        ],
        height=300,
    )


def _bars(calculation: Calculation, rows: list[tuple[str, str, float]], title: str) -> alt.Chart:
    frame = pd.DataFrame(rows, columns=["Condition", "Place", "value"])
    return (
        alt.Chart(frame, height=320)
        .mark_bar()
        .encode(
            x=alt.X(
                "Place:N", sort=None, title=None, axis={"labelAngle": -30, "labelOverlap": False}
            ),
            xOffset=alt.XOffset("Condition:N", sort=None),
            y=alt.Y("value:Q", title=title),
            tooltip=["Place:N", "Condition:N", alt.Tooltip("value:Q", title=title, format=".4~g")],
            **by_condition(list(calculation.solutions), dashed=False),
        )
    )


def load_chart(calculation: Calculation) -> alt.Chart:
    rows = [
        (name, bearing.name, bearing.load_kN)
        for name, solution in calculation.solutions.items()
        for bearing in sorted(solution.bearings.values(), key=lambda at: at.x_mm)
    ]
    return _bars(calculation, rows, "Bearing load [kN]")


def crank_chart(calculation: Calculation) -> alt.Chart:
    """Vertical crank deflections, from the flywheel end."""
    rows = [
        (name, f"Cylinder {number}", deflection)
        for name, solution in calculation.solutions.items()
        for number, deflection in reversed(list(enumerate(solution.response.crank_vertical_mm, 1)))
    ]
    return _bars(calculation, rows, "Vertical crank deflection [mm]")


def pressure_chart(calculation: Calculation, bearing: str) -> alt.Chart:
    """The pressure on each strip of a long bearing."""
    rows = [
        (name, point.x_mm, point.pressure_MPa)
        for name, solution in calculation.solutions.items()
        if solution.bearings[bearing].state != "on its film"
        for point in solution.bearings[bearing].points
    ]
    return (
        alt.Chart(pd.DataFrame(rows, columns=["Condition", "x", "value"]), height=300)
        .mark_line(point=True)
        .encode(
            x=alt.X("x:Q", title="Distance from the aft end [mm]", scale={"zero": False}),
            y=alt.Y("value:Q", title="Pressure [MPa]"),
            tooltip=["Condition:N", alt.Tooltip("value:Q", title="Pressure [MPa]", format=".3f")],
            **by_condition(list(dict.fromkeys(row[0] for row in rows)), dashed=False),
        )
    )
