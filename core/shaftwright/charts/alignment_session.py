"""The move on a plan of the engine, and the readings on their way into tolerance."""

import altair as alt
import numpy as np
import pandas as pd

from shaftwright.alignment.advice.advice import PredictedReadings
from shaftwright.alignment.advice.bolts import BoltLayout
from shaftwright.alignment.advice.design import HEIGHTS, Design, MeasurementHistory
from shaftwright.charts.style import GOOD, MEASURED, NEUTRAL, PRIMARY, SERIES

_LABELLED_BOLTS = 12
_MOST_LINES = len(SERIES)


def engine_plan(layout: BoltLayout, move_mm: np.ndarray, ink: str = "#1c2733") -> alt.LayerChart:
    """Seen from above, with the bow to the right and so port at the top."""
    bolts = layout.instructions(move_mm).frame
    bolts.columns = ["bolt", "way", "mm", "turns", "turn"]
    bolts["x"], bolts["y"] = np.transpose([(b.x_mm, b.y_mm) for b in layout.bolts]) / 1000
    bolts["label"] = [
        f"{way} {mm:.2f} mm" if mm else way for way, mm in zip(bolts.way, bolts.mm, strict=True)
    ]
    bolts["detail"] = [f"{turns:.2f} turns" if turns else "" for turns in bolts.turns]
    crowded = len(bolts) > _LABELLED_BOLTS
    if crowded:
        bolts["label"] = [f"{mm:+.2f}" for mm in layout.bolts_mm(move_mm)]
    points = pd.DataFrame(np.array(layout.points_mm) / 1000, columns=["x", "y"])
    points["label"] = HEIGHTS
    places = pd.concat([bolts, points])
    (aft, fore), (starboard, port) = (places[axis].agg(["min", "max"]) for axis in "xy")
    length, width, middle = fore - aft, port - starboard, (port + starboard) / 2
    x = alt.X("x:Q", axis=None).scale(domain=[aft - 0.2 * length, fore + 0.2 * length], nice=False)
    y = alt.Y("y:Q", axis=None).scale(domain=[middle - width, middle + width], nice=False)

    def layer(rows: pd.DataFrame) -> alt.Chart:
        return alt.Chart(rows).encode(x, y)

    bedplate = pd.DataFrame({"x": [aft], "x2": [fore], "y": [starboard], "y2": [port]})
    shaft = pd.DataFrame({"x": [aft - 0.18 * length], "x2": [fore], "y": [middle]})
    sides = [
        (aft + 0.14 * length, middle - 0.1 * width, "Flywheel end"),
        (fore - 0.14 * length, middle - 0.1 * width, "Free end"),
        (aft + length / 2, port - 0.1 * width, "Port"),
        (aft + length / 2, starboard + 0.1 * width, "Starboard"),
    ]
    words = pd.DataFrame(sides, columns=["x", "y", "label"])
    ways = ["Up", "Down", "Leave"]
    shapes = ["triangle-up", "triangle-down", "circle"]
    shape = alt.Shape("way:N", legend=None).scale(domain=ways, range=shapes)
    colour = alt.Color("way:N", legend=None).scale(domain=ways, range=[PRIMARY, MEASURED, NEUTRAL])
    marks = layer(bolts).mark_point(filled=True, size=150 if crowded else 600, opacity=1)
    outline = layer(bedplate).mark_rect(fill=NEUTRAL, fillOpacity=0.15, stroke=NEUTRAL)
    layers = [
        outline.encode(x2="x2", y2="y2"),
        layer(shaft).mark_rule(color=NEUTRAL, strokeDash=[10, 4, 2, 4]).encode(x2="x2"),
        layer(words).mark_text(color=NEUTRAL, fontSize=12).encode(text="label"),
        layer(points).mark_text(color=NEUTRAL, dx=-28, dy=-7, fontSize=12).encode(text="label"),
        marks.encode(shape, colour, tooltip=["bolt", "way", "mm", "turns"]),
    ]
    lines = (
        [("label", 11, 0)] if crowded else [("bolt", 12, 0), ("label", 16, 18), ("detail", 12, 35)]
    )
    for on_side, first in ((bolts.y >= middle, -24 - lines[-1][2]), (bolts.y < middle, 26)):
        for column, size, below in lines:
            text = layer(bolts[on_side]).mark_text(
                dy=first + below, fontSize=size, fontWeight=600 if size > 12 else 400, color=ink
            )
            layers.append(text.encode(text=f"{column}:N"))
    return alt.LayerChart(layer=layers).properties(height=300)


def convergence(
    design: Design, history: MeasurementHistory, outlook: PredictedReadings | None = None
) -> alt.LayerChart:
    """Each reading's distance from its target, in tolerances, and what the next should be."""

    def in_tolerances(values: np.ndarray) -> np.ndarray:
        return np.asarray((values - design.targets) / design.tolerances)

    misses, count = in_tolerances(history.values), len(history)
    # With more readings than colours, the furthest from their targets are drawn.
    drawn = np.sort(np.argsort(-np.nan_to_num(np.abs(misses[-1])))[:_MOST_LINES])
    names = [design.readings[column].name for column in drawn]
    steps = pd.MultiIndex.from_product([range(1, count + 1), names], names=["step", "reading"])
    columns = {"miss": misses[:, drawn].ravel(), "value": history.values[:, drawn].ravel()}
    measured = pd.DataFrame(columns, steps).reset_index().dropna()
    last = count + (outlook is not None)
    largest = 1.3 * max(2.0, measured.miss.abs().max())
    ticks = [sign * t for t in (1, 2, 5, 10, 20, 50, 200, 1000) for sign in (-1, 1) if t < largest]
    x = alt.X("step:Q", title="Measurement").scale(domain=[0.7, last + 0.3], nice=False)
    x = x.axis(
        values=list(range(1, last + 1)),
        grid=False,
        labelExpr=f"datum.value > {count} ? 'Expected' : format(datum.value, 'd')",
    )
    scale = alt.Scale(type="symlog", domain=[-largest, largest], nice=False, clamp=True)
    y = alt.Y("miss:Q", title="From the target, in tolerances", scale=scale)
    y = y.axis(values=[0, *ticks], format="d")
    legend = alt.Legend(title=None, orient="bottom", columns=2, labelLimit=260)
    colour = alt.Color("reading:N", legend=legend).scale(domain=names, range=list(SERIES))
    shape = alt.Shape("reading:N", legend=legend).scale(domain=names)
    band = alt.Chart(pd.DataFrame({"miss": [-1], "high": [1]})).encode(y, y2="high")
    base = alt.Chart(measured).encode(x, y, colour)
    dots = base.encode(shape, tooltip=["reading", "value"])
    dots = dots.mark_point(filled=True, size=90, opacity=1)
    layers = [band.mark_rect(color=GOOD, opacity=0.15), base.mark_line(), dots]
    if outlook is not None:
        expected = pd.DataFrame({"reading": names})
        expected["step"] = last + np.linspace(-0.15, 0.15, len(drawn))
        for column, values in (("miss", outlook.low), ("high", outlook.high)):
            expected[column] = in_tolerances(values)[drawn]
        bars = alt.Chart(expected).mark_rule(strokeWidth=5, opacity=0.7)
        layers.append(bars.encode(x, y, colour, y2="high"))
    return alt.LayerChart(layer=layers).properties(height=420)
