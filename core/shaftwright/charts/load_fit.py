"""How well bearing-load models fit: predicted against measured, and the zones' shares."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from shaftwright.charts import style
from shaftwright.loads.comparison import LoadComparison, MethodRun
from shaftwright.loads.predictions import Validation

Layers = alt.LayerChart | alt.FacetChart

_MOST_POINTS = 400
_LEGEND = {"title": None, "orient": "top", "labelLimit": 260}
_SHAPES = ["circle", "cross"]


def parity_chart(checked: Validation, load: int | None = None) -> alt.TopLevelMixin:
    """Predicted against measured: for one load, or for all side by side."""
    if load is not None:
        return _parity(checked, load)
    panels = [_parity(checked, each) for each in range(len(checked.rig.loads))]
    return alt.concat(*(panel.properties(width=190, height=190) for panel in panels), columns=3)


def _parity(checked: Validation, load: int) -> Layers:
    frame = _points(checked, load)
    ends = np.quantile(frame[["measured", "predicted"]], [0, 1]).tolist()
    scale, unit = {"domain": ends, "padding": 10, "zero": False}, checked.rig.load_units[load]
    x = alt.X("measured:Q", title=f"Measured [{unit}]", scale=scale, axis={"tickCount": 4})
    y = alt.Y("predicted:Q", title=f"Predicted [{unit}]", scale=scale, axis={"tickCount": 4})
    diagonal = alt.Chart(pd.DataFrame({"measured": ends, "predicted": ends}))
    return alt.layer(
        diagonal.mark_line(color=style.NEUTRAL, strokeWidth=1).encode(x=x, y=y),
        _marks(frame).encode(x=x, y=y),
    ).properties(title=checked.rig.loads[load], height=320)


def residual_chart(checked: Validation, load: int) -> Layers:
    """Each row's error inside its band, which the diagonal is too coarse to show."""
    frame, unit = _points(checked, load), checked.rig.load_units[load]
    x = alt.X("measured:Q", title=f"Measured [{unit}]", scale={"zero": False, "padding": 10})
    x, title = x.axis(tickCount=4), f"Error [{unit}]"
    bands = alt.Chart(frame).mark_rule(color=style.BAND, strokeWidth=3)
    return alt.layer(
        bands.encode(x=x, y=alt.Y("below:Q", title=title), y2="above:Q"),
        _marks(frame, legend=False).encode(x=x, y=alt.Y("error:Q", title=title)),
    ).properties(height=220)


def ranking_chart(comparison: LoadComparison) -> Layers:
    summary = comparison.summary()
    frame = pd.DataFrame({"method": summary["Method"], "error": summary.iloc[:, 1]})
    base = alt.Chart(frame).encode(
        x=alt.X("error:Q", title=f"Mean absolute error [{comparison.rig.load_units[0]}]"),
        y=alt.Y("method:N", sort=None, title=None, axis={"labelLimit": 220}),
    )
    labels = base.mark_text(align="left", dx=4, color=style.NEUTRAL, fontWeight="bold")
    return alt.layer(
        base.mark_bar(color=style.PRIMARY), labels.encode(text=alt.Text("error:Q", format=".3~r"))
    ).properties(height=alt.Step(30))


def zone_chart(entries: Sequence[MethodRun], load: int, unit: str) -> alt.Chart:
    frame = pd.DataFrame(
        [(e.title, zone, share[load]) for e in entries for zone, share in e.zone_shares.items()],
        columns=["method", "zone", "share"],
    )
    return (
        alt.Chart(frame, height=320)
        .mark_bar()
        .encode(
            x=alt.X("zone:N", sort=None, title=None, axis={"labelAngle": 0}),
            xOffset=alt.XOffset("method:N", sort=None),
            y=alt.Y("share:Q", title=f"RMS change of the load [{unit}]"),
            color=alt.Color("method:N", sort=None, scale={"range": style.SERIES}, legend=_LEGEND),
            tooltip=["method:N", "zone:N", alt.Tooltip("share:Q", format=".3~r")],
        )
    )


def _points(checked: Validation, load: int) -> pd.DataFrame:
    """Of many rows, the worst and an even sample of the rest."""
    measured, predicted = checked.trials.loads[:, load], checked.predicted[:, load]
    low, high = checked.low[:, load], checked.high[:, load]
    frame = pd.DataFrame({"measured": measured, "predicted": predicted})
    frame["row"], frame["error"] = frame.index + 1, predicted - measured
    frame["below"], frame["above"] = low - predicted, high - predicted
    frame["band"] = np.where((low <= measured) & (measured <= high), "In the band", "Outside")
    worst = np.argsort(-np.abs(predicted - measured))[: _MOST_POINTS // 20]
    return frame.iloc[np.union1d(worst, np.arange(0, len(frame), 1 + len(frame) // _MOST_POINTS))]


def _marks(frame: pd.DataFrame, legend: bool = True) -> alt.Chart:
    states = ["In the band", "Outside"]
    shown = _LEGEND | {"orient": "bottom"} if legend else None
    colours = {"domain": states, "range": [style.PRIMARY, style.MEASURED]}
    numbers = [alt.Tooltip(f"{at}:Q", format=".5~r") for at in ("measured", "predicted", "error")]
    return (
        alt.Chart(frame)
        .mark_point(filled=True, size=36, opacity=0.85)
        .encode(
            color=alt.Color("band:N", scale=colours, legend=shown),
            shape=alt.Shape("band:N", scale={"domain": states, "range": _SHAPES}, legend=shown),
            tooltip=["row:Q", *numbers],
        )
    )
