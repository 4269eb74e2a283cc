"""A side view of a shaft line, with its diameters enlarged."""

from itertools import pairwise

import altair as alt
import pandas as pd

from shaftwright.charts import style
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.sections import Sections

# Names closer than this share of the line's length would overlap; they stay in the tooltips.
_LABEL_SPACING = 0.028
_MARKS = {
    "Bearing": ("triangle-up", style.PRIMARY),
    "Load down": ("triangle-down", style.MEASURED),
    "Load up": ("triangle-up", style.MEASURED),
    "Couple or side force": ("circle", style.MEASURED),
    "Flange": ("diamond", style.GOOD),
}


def along(line: ShaftLine, field: str = "x") -> alt.X:
    """The axis that the drawing and the curves share, in metres."""
    spare = 0.02 * (line.end_mm - line.start_mm)
    domain = [(line.start_mm - spare) / 1000, (line.end_mm + 2 * spare) / 1000]
    return alt.X(
        f"{field}:Q",
        title="Distance from the aft end [m]",
        scale={"domain": domain, "nice": False, "zero": False},
        axis={"grid": False, "tickCount": 12},
    )


def line_drawing(line: ShaftLine) -> alt.LayerChart:
    radius = max(max(segment.diameters_mm) for segment in line.segments) / 2
    x, y = along(line), alt.Y("y:Q", axis=None, scale={"domain": [-5.2 * radius, 4.6 * radius]})
    tooltip = ["Part:N", "Detail:N"]

    outline = alt.Chart(_outline(line)).mark_area(
        stroke=style.NEUTRAL, strokeWidth=0.8, opacity=0.6
    )
    marks = _marks(line, radius)
    symbols = alt.Chart(marks).mark_point(filled=True, size=130, opacity=1)
    shown = [kind for kind in _MARKS if kind in set(marks["kind"])]
    shapes, colours = zip(*(_MARKS[kind] for kind in shown), strict=True)
    legend = {"title": None, "orient": "top", "direction": "horizontal"}
    layers = [
        outline.encode(
            x=x, y=y, y2="y2:Q", detail="piece:N", tooltip=tooltip, fill=alt.value(style.NEUTRAL)
        ),
        symbols.encode(
            x=x,
            y=y,
            shape=alt.Shape("kind:N", scale={"domain": shown, "range": shapes}, legend=legend),
            color=alt.Color("kind:N", scale={"domain": shown, "range": colours}, legend=legend),
            tooltip=tooltip,
        ),
    ]
    for below, angle in ((True, 45), (False, 315)):
        labels = _spaced(marks[(marks["y"] < 0) == below].query("kind != 'Flange'"), line)
        text = alt.Chart(labels).mark_text(
            angle=angle, align="left", dx=10, fontSize=11, limit=95, color=style.NEUTRAL
        )
        layers.append(text.encode(x=x, y=y, text="Part:N"))
    boxes = alt.Chart(_boxes(line, radius)).mark_rect(color=style.PRIMARY, opacity=0.16)
    return alt.LayerChart(
        layer=[boxes.encode(x=x, x2="x2:Q", y=y, y2="y2:Q", tooltip=tooltip), *layers], height=280
    )


def _outline(line: ShaftLine) -> pd.DataFrame:
    """The corners of each segment, or of its two walls if it is hollow."""
    rows = []
    for number, (segment, ends) in enumerate(
        zip(line.segments, pairwise(line.edges_mm), strict=True)
    ):
        outer, inner, outer_end, inner_end = segment.diameters_mm
        name = segment.name or f"Segment {number + 1}"
        detail = f"{segment.length_mm:g} mm long, Ø {outer:g} mm, in {segment.medium}"
        for x, out, bore in ((ends[0], outer, inner), (ends[1], outer_end, inner_end)):
            walls = [(out, bore), (-bore, -out)] if inner or inner_end else [(out, -out)]
            rows += [
                (x / 1000, top / 2, bottom / 2, 2 * number + wall, name, detail)
                for wall, (top, bottom) in enumerate(walls)
            ]
    return pd.DataFrame(rows, columns=["x", "y", "y2", "piece", "Part", "Detail"])


def _marks(line: ShaftLine, radius: float) -> pd.DataFrame:
    rows = [
        (at.x_mm, -1, "Bearing", at.name, f"offset {at.offset_mm:g} mm") for at in line.bearings
    ]
    for load in line.loads:
        down = load.mass_kg or load.force_up_kN < 0
        kind = "Load down" if down else "Load up" if load.force_up_kN else "Couple or side force"
        amounts = (load.mass_kg, "kg"), (load.force_up_kN, "kN up"), (load.moment_kNm, "kNm")
        detail = ", ".join(f"{amount:g} {unit}" for amount, unit in amounts if amount)
        rows.append((load.x_mm, 1, kind, load.name or "Load", detail))
    rows += [(at.x_mm, 0, "Flange", at.name, f"Ø {at.diameter_mm:g} mm") for at in line.flanges]
    marks = pd.DataFrame(rows, columns=["x", "y", "kind", "Part", "Detail"])
    surface = Sections(line).diameters(marks["x"].to_numpy())[0] / 2
    return marks.assign(
        x=marks["x"] / 1000,
        y=marks["y"] * (surface + 0.4 * radius),
        Detail=[f"x = {x:g} mm, {detail}" for x, *_, detail in rows],
    )


def _spaced(marks: pd.DataFrame, line: ShaftLine) -> pd.DataFrame:
    kept, last = [], -float("inf")
    for index, x in marks["x"].sort_values().items():
        if 1000 * (x - last) >= _LABEL_SPACING * (line.end_mm - line.start_mm):
            kept.append(index)
            last = x
    return marks.loc[kept]


def _boxes(line: ShaftLine, radius: float) -> pd.DataFrame:
    """The long bearings, and the engine's bedplate."""
    spans = [
        (at.x_mm - at.length_mm / 2, at.length_mm, 1.1 * radius, at.name)
        for at in line.bearings
        if at.length_mm and at.contact_points > 1
    ]
    if engine := line.engine:
        spans.append((engine.bedplate_x_mm, engine.bedplate_length_mm, 1.7 * radius, engine.name))
    rows = [
        (x / 1000, (x + length) / 1000, half, -half, name, f"{length:g} mm long")
        for x, length, half, name in spans
    ]
    return pd.DataFrame(rows, columns=["x", "x2", "y", "y2", "Part", "Detail"])
