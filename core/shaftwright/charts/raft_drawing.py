"""A raft's structure from above: girders, equipment, shaft, springs by zone, and gauges."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from shaftwright.charts import style
from shaftwright.mechanics.raft import Raft
from shaftwright.mechanics.raft.model import RaftState

_SHAPES = {
    "Air spring": "circle",
    "On its stop": "square",
    "Bearing": "diamond",
    "Gauge": "triangle-up",
}
# Beyond this many, labels would hide the drawing. The tooltips still name each part.
_MOST_LABELS = 40


def raft_drawing(raft: Raft, state: RaftState | None = None) -> alt.LayerChart:
    """With a state, each spring shows its pressure in MPa and each bearing its load in kg."""
    scale = {"padding": 34, "zero": False, "nice": False}
    place: dict[str, Any] = {
        "x": alt.X("x:Q", title="Forward [m]", scale=scale, axis={"grid": False}),
        "y": alt.Y("y:Q", title="Port [m]", scale=scale, axis={"grid": False}),
    }

    def spans(rows: list[tuple[str, float, float, float, float]]) -> alt.Chart:
        frame = pd.DataFrame(rows, columns=["Name", "x", "y", "x2", "y2"]).set_index("Name") / 1000
        return alt.Chart(frame.reset_index()).encode(
            **place, x2="x2:Q", y2="y2:Q", tooltip="Name:N"
        )

    girders = spans([(at.name, at.x1_mm, at.y1_mm, at.x2_mm, at.y2_mm) for at in raft.girders])
    equipment = spans([(at.name, *at.feet_mm[0], *at.feet_mm[-1]) for at in raft.equipment])
    line, across = raft.shaft, raft.shaft_y_mm
    shaft = spans([("Shaft", line.start_mm, across, line.end_mm, across)])

    parts = _parts(raft, state)
    points = alt.Chart(parts).encode(**place)
    zones = list(dict.fromkeys(at.zone for at in raft.springs if at.zone))
    colours = {"domain": zones, "range": [at for at in style.SERIES[:-1] if at != style.BAD]}
    legend = {"orient": "bottom", "columns": 4}
    shapes = {part: shape for part, shape in _SHAPES.items() if part in set(parts["Part"])}
    marks = points.mark_point(filled=True, opacity=1).encode(
        shape=alt.Shape(
            "Part:N",
            scale={"domain": list(shapes), "range": list(shapes.values())},
            legend=legend | {"title": "Part", "symbolFillColor": style.NEUTRAL},
        ),
        size=alt.condition("datum.Part == 'Gauge'", alt.value(90), alt.value(230)),
        fill=alt.condition(
            "isValid(datum.Zone)",
            alt.Fill("Zone:N", scale=colours, legend=legend if zones else None),
            alt.value(style.NEUTRAL),
        ),
        tooltip=["Name:N", "Part:N", "Zone:N", "Value:N"],
    )
    layers = [
        equipment.mark_rect(fill=style.CAUTION, fillOpacity=0.13),
        girders.mark_rule(color=style.NEUTRAL, strokeWidth=4, opacity=0.3),
        shaft.mark_rule(color=style.PRIMARY, strokeWidth=9, opacity=0.4),
        marks,
    ]
    if len(parts) <= _MOST_LABELS:
        words = points.transform_calculate(lines="split(datum.Name, ' ', 3)")
        layers += [
            words.mark_text(
                dy=alt.expr("-16 - 11 * (length(datum.lines) - 1)"),
                lineHeight=11,
                color=style.NEUTRAL,
                fontWeight="bold",
            ).encode(text="lines:N"),
            points.mark_text(dy=18, color=style.NEUTRAL).encode(text="Value:N"),
        ]
    return alt.LayerChart(layer=layers).properties(height=480)


def _parts(raft: Raft, state: RaftState | None) -> pd.DataFrame:
    bearings = raft.shaft.bearings
    springs = pd.DataFrame({"Name": raft.spring_names, "Zone": [at.zone for at in raft.springs]})
    springs["Part"] = (
        np.where(state.on_stop, "On its stop", "Air spring") if state else "Air spring"
    )
    seats = pd.DataFrame({"Name": raft.shaft.bearing_names, "Part": "Bearing"})
    if state:
        springs["Value"] = [f"{pressure:.2f}" for pressure in state.pressures_mpa]
        seats["Value"] = [f"{load:.0f}" for load in state.bearing_load_kg]
    gauges = pd.DataFrame({"Name": raft.gauge_names, "Part": "Gauge", "Value": ""})
    along = [(at.x_mm, raft.shaft_y_mm) for at in bearings]
    x, y = np.vstack([raft.spring_points_mm, along, raft.gauge_points_mm]).T / 1000
    return pd.concat([springs, seats, gauges]).assign(x=x, y=y).fillna({"Value": ""})
