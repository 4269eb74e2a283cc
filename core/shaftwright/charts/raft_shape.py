"""A raft's deformed shape: from the side for print, and in three dimensions."""

from typing import TYPE_CHECKING

import altair as alt
import numpy as np
import pandas as pd

from shaftwright.charts import style
from shaftwright.mechanics.raft.model import RaftState

if TYPE_CHECKING:
    import plotly.graph_objects as go

_PARTS = {
    "Girders": ("stroke", style.NEUTRAL),
    "Shaft": ("stroke", style.PRIMARY),
    "Spring": ("triangle-up", style.GOOD),
    "Spring on its stop": ("square", style.BAD),
    "Bearing": ("circle", style.MEASURED),
}


def side_view(state: RaftState) -> alt.LayerChart:
    """Heights along the raft, of the girders that run fore and aft and of the shaft."""
    frame, raft = state.model.frame, state.model.raft
    ends = frame.grillage.nodes[frame.grillage.members]
    along = np.abs(np.diff(ends, axis=1))[:, 0].argmax(axis=1) == 0
    heights = state.node_height_mm[frame.grillage.members]
    girders = pd.DataFrame(
        np.hstack([ends[along, :, 0] / 1000, heights[along]]), columns=["x", "x2", "z", "z2"]
    )
    shaft_x, shaft_z = state.shaft_line_mm()
    x = alt.X("x:Q", title="Forward of the aft end [m]")
    z = alt.Y("z:Q", title="Height [mm]")
    parts = list(_PARTS)
    legend = {"title": None, "orient": "top"}
    shapes, colours = zip(*_PARTS.values(), strict=True)
    colour = alt.Color("Part:N", scale={"domain": parts, "range": colours}, legend=legend)
    shape = alt.Shape("Part:N", scale={"domain": parts, "range": shapes}, legend=legend)
    bearings = np.array([bearing.x_mm for bearing in raft.shaft.bearings])
    points = pd.DataFrame(
        {
            "Name": [*raft.spring_names, *raft.shaft.bearing_names],
            "Part": [*_spring_parts(state), *["Bearing"] * len(bearings)],
            "x": np.r_[raft.spring_points_mm[:, 0], bearings] / 1000,
            "z": np.r_[state.height_mm, np.interp(bearings, shaft_x, shaft_z)],
        }
    )
    tooltip = ["Name:N", "Part:N", alt.Tooltip("z:Q", title="Height [mm]", format=".2f")]
    layers = [
        alt.Chart(girders)
        .mark_rule(color=style.NEUTRAL, strokeWidth=1.5)
        .encode(x=x, y=z, x2="x2:Q", y2="z2:Q"),
        alt.Chart(pd.DataFrame({"x": shaft_x / 1000, "z": shaft_z}))
        .mark_line(color=style.PRIMARY, strokeWidth=3)
        .encode(x=x, y=z),
        alt.Chart(points)
        .mark_point(filled=True, size=90, opacity=1)
        .encode(x=x, y=z, color=colour, stroke=colour, shape=shape, tooltip=tooltip),
    ]
    return alt.LayerChart(layer=layers).properties(height=280)


def shape_in_3d(state: RaftState, *, bending_only: bool) -> "go.Figure":
    """`bending_only` takes out sinkage, trim and heel, which do not load a shaft on the raft."""
    import plotly.graph_objects as go

    grillage, raft = state.model.frame.grillage, state.model.raft
    springs = raft.spring_points_mm
    plane = np.linalg.lstsq(np.c_[springs, np.ones(len(springs))], state.height_mm)[0]

    def placed(points_mm: np.ndarray, heights_mm: np.ndarray) -> np.ndarray:
        rigid = bending_only * (points_mm @ plane[:2] + plane[2])
        return np.column_stack([points_mm / 1000, heights_mm - rigid])

    def trace(part: str, places: np.ndarray, **options: object) -> go.Scatter3d:
        hover = "%{text}<br>%{z:.2f} mm<extra></extra>"
        options = {"text": [part] * len(places), "hovertemplate": hover, **options}
        return go.Scatter3d(x=places[:, 0], y=places[:, 1], z=places[:, 2], name=part, **options)

    members = placed(grillage.nodes, state.node_height_mm)[grillage.members]
    broken = np.pad(members, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 3)
    shaft_x, shaft_z = state.shaft_line_mm()
    shaft = placed(np.c_[shaft_x, np.full(len(shaft_x), raft.shaft_y_mm)], shaft_z)
    traces = [
        trace("Girders", broken, mode="lines", line={"color": style.NEUTRAL, "width": 6}),
        trace("Shaft", shaft, mode="lines", line={"color": style.PRIMARY, "width": 12}),
    ]
    names = np.array([style.plotly_text(name) for name in raft.spring_names])
    for part, symbol in (("Spring", "circle"), ("Spring on its stop", "square")):
        these = _spring_parts(state) == part
        marker = {"color": _PARTS[part][1], "size": 5, "symbol": symbol}
        places = placed(springs, state.height_mm)[these]
        traces.append(trace(part, places, mode="markers+text", text=names[these], marker=marker))
    length, width = np.ptp(np.vstack([members.reshape(-1, 3), shaft]), axis=0)[:2]
    longest = max(length, width)
    return go.Figure(traces).update_layout(
        height=440,
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
        legend={"orientation": "h", "y": 1, "yanchor": "top"},
        uirevision="kept",
        scene={
            "xaxis_title": "Forward [m]",
            "yaxis_title": "Port [m]",
            "zaxis_title": "Bending [mm]" if bending_only else "Height [mm]",
            "aspectratio": {"x": 2.6 * length / longest, "y": 2.6 * width / longest, "z": 0.6},
            "camera": {"eye": {"x": -0.7, "y": -1.9, "z": 0.95}, "center": {"z": -0.15}},
        },
    )


def _spring_parts(state: RaftState) -> np.ndarray:
    return np.where(state.on_stop, "Spring on its stop", "Spring")
