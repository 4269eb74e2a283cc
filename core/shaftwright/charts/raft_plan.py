"""The raft from above, with each air spring's pressure and state.

The chart and its data are apart, so that a moving slider sends new data to an unchanged chart.
"""

import altair as alt
import numpy as np
import pandas as pd

from shaftwright.charts import style
from shaftwright.files.units import convert
from shaftwright.loads.methods import LoadModel
from shaftwright.loads.predictions import Prediction

_STATES = {
    "Free": "circle",
    "Probably on its stop": "square",
    "Outside the trained range": "diamond",
}


def plan_frame(model: LoadModel, pressures_mpa: np.ndarray, predicted: Prediction) -> pd.DataFrame:
    """A row for each spring, for the first row of `predicted`."""
    rig, (free, stopped, outside) = model.rig, _STATES
    x, y = _places(model).T
    on_stop = predicted.probably_on_stop[0]
    usual = np.abs(model.reference_mpa).mean()
    return pd.DataFrame(
        {
            "spring": rig.springs,
            "zone": model.layout.zones if model.layout else "",
            "x": x,
            "y": y,
            "pressure": convert(pressures_mpa, "MPa", rig.pressure_unit),
            "change": 100 * (pressures_mpa - model.reference_mpa) / usual,
            "state": np.select([on_stop, predicted.outside[0]], [stopped, outside], free),
            "outside": predicted.outside[0],
        }
    )


def plan_chart(model: LoadModel, frame: pd.DataFrame) -> alt.LayerChart | alt.FacetChart:
    placed = model.layout is not None and model.layout.positions_mm is not None
    # Without positions only the labels are hidden: with no axes at all, the chart fails to draw.
    axis = {"grid": False, "labels": placed, "labelExpr": "datum.label + ' m'", "tickCount": 5}
    scale = {"padding": 30, "zero": False, "nice": False}
    base = alt.Chart().encode(
        x=alt.X("x:Q", title=None, axis=axis, scale=scale),
        y=alt.Y("y:Q", title=None, axis=axis, scale=scale),
    )
    outline = alt.Chart().encode(x="min(x):Q", x2="max(x):Q", y="min(y):Q", y2="max(y):Q")
    colours = {"domain": [-30, 0, 30], "range": [style.MEASURED, "#d5dbe2", style.PRIMARY]}
    springs = base.mark_point(filled=True, size=330, opacity=1, strokeWidth=2).encode(
        fill=alt.Fill(
            "change:Q",
            scale=colours | {"clamp": True, "interpolate": "rgb"},
            legend={"title": ["From", "level [%]"], "gradientLength": 110},
        ),
        shape=alt.Shape(
            "state:N",
            scale={"domain": list(_STATES), "range": list(_STATES.values())},
            legend={"title": None, "orient": "bottom", "symbolFillColor": style.NEUTRAL},
        ),
        stroke=alt.condition("datum.outside", alt.value(style.BAD), alt.value(style.NEUTRAL)),
        tooltip=[
            "spring:N",
            "zone:N",
            alt.Tooltip("pressure:Q", format=".4~r", title=f"pressure [{model.rig.pressure_unit}]"),
            "state:N",
        ],
    )
    return alt.layer(
        outline.mark_rect(fill=style.NEUTRAL, fillOpacity=0.14),
        springs,
        base.mark_text(dy=-18, color=style.NEUTRAL, fontWeight="bold").encode(text="spring:N"),
        data=frame,
    ).properties(height=290)


def _places(model: LoadModel) -> np.ndarray:
    if model.layout and model.layout.positions_mm is not None:
        return model.layout.positions_mm / 1000
    return np.column_stack(np.divmod(np.arange(len(model.rig.springs)), 2))
