"""A bearing's film: its pressure over the unrolled bore, and its thickness along the bearing."""

import altair as alt
import numpy as np
import pandas as pd

from shaftwright.charts import style
from shaftwright.charts.shaft_line import by_condition
from shaftwright.mechanics.film.result import BearingFilm
from shaftwright.mechanics.line.calculation import Calculation

_FROM_AFT = "Distance from the bearing's aft end [mm]"
_AROUND = {"-180": "top", "-90": "starboard", "0": "bottom", "90": "port", "180": "top"}
# A cell with less than this share of the peak pressure is not drawn.
_SHOWN = 0.002
_WIDEST_DEG = 8.0


def pressure_map(film: BearingFilm) -> alt.LayerChart:
    """Of a full film. A cross marks where it is thinnest."""
    if film.map is None:
        raise ValueError("Only a full film has a pressure map.")
    places, angles, pressure = film.map.from_aft_mm, film.map.angles_deg, film.map.pressure_MPa
    x = np.concatenate([places[:1], (places[1:] + places[:-1]) / 2, places[-1:]])
    # A cell reaches halfway to its neighbours, but not across a groove.
    halves = np.pad(np.minimum(np.diff(angles), _WIDEST_DEG) / 2, 1)
    row, column = np.nonzero(pressure > _SHOWN * pressure.max())
    cells = pd.DataFrame(
        {
            "x": x[column],
            "x2": x[column + 1],
            "y": (angles - halves[:-1])[row],
            "y2": (angles + halves[1:])[row],
            "pressure": pressure[row, column],
            "film": 1000 * film.map.thickness_mm[row, column],
        }
    ).round(3)
    # An outline hides the seams between cells. On its own field, it leaves the legend alone.
    cells["edge"] = cells["pressure"]
    reach = 90 if cells[["y", "y2"]].abs().max(axis=None) <= 90 else 180
    across = alt.X("x:Q", title=_FROM_AFT, scale={"domain": [0, places[-1]], "nice": False})
    around = alt.Y(
        "y:Q",
        title="Around the bore [°]",
        scale={"domain": [-reach, reach], "nice": False},
        axis={
            "values": list(range(-reach, reach + 1, 45)),
            "labelExpr": f"{_AROUND}[datum.value] || datum.value",
        },
    )
    scale = {"scheme": "yelloworangered", "domainMin": 0}
    colour = alt.Fill("pressure:Q", title="Pressure [MPa]", scale=scale)
    tooltip = [
        alt.Tooltip("pressure:Q", title="Pressure [MPa]", format=".2f"),
        alt.Tooltip("film:Q", title="Film [µm]", format=".0f"),
    ]
    least = f"Least film: {1000 * (film.min_film_mm or 0):.0f} µm"
    thinnest = {"x": film.min_film_from_aft_mm, "y": film.min_film_angle_deg, "Mark": least}
    layers = [
        alt.Chart(cells)
        .mark_rect(strokeWidth=0.7)
        .encode(across, around, x2="x2:Q", y2="y2:Q", tooltip=tooltip)
        .encode(fill=colour, stroke=alt.Stroke("edge:Q", scale=scale, legend=None)),
        alt.Chart(pd.DataFrame([thinnest]))
        .mark_point(size=200, filled=True, opacity=1, color=style.PRIMARY)
        .encode(across, around, alt.Shape("Mark:N", title=None, scale={"range": ["cross"]})),
    ]
    return alt.LayerChart(layer=layers, height=380)


def film_chart(calculation: Calculation, bearing: str) -> alt.Chart:
    """The least film around each place along a bearing, in each condition where it is full."""
    rows = [
        (name, place, 1000 * thickness)
        for name, solution in calculation.solutions.items()
        if (film := solution.films.get(bearing)) and film.map
        for place, thickness in zip(film.map.from_aft_mm, film.map.thickness_mm.min(0), strict=True)
    ]
    frame = pd.DataFrame(rows, columns=["Condition", "x", "value"])
    return (
        alt.Chart(frame, height=280)
        .mark_line(strokeWidth=2)
        .encode(
            x=alt.X("x:Q", title=_FROM_AFT, scale={"nice": False}),
            y=alt.Y("value:Q", title="Least film [µm]"),
            tooltip=["Condition:N", alt.Tooltip("value:Q", title="Film [µm]", format=".0f")],
            **by_condition(list(frame["Condition"].unique()), dashed=True),
        )
    )
