"""Charts of a line with open flanges, of the moves that close them, and of the best offsets."""

import altair as alt
import pandas as pd

from shaftwright.alignment.fitting.gap_sag import OpenLine
from shaftwright.alignment.fitting.optimise import Optimum
from shaftwright.charts.measurements import ALONG, POINT_FIELDS, Layers, offsets_chart, series
from shaftwright.charts.style import BAD, GOOD, MEASURED, NEUTRAL, PRIMARY

_MARGINS_SHOWN = 10


def open_line_chart(opened: OpenLine) -> Layers:
    """Each uncoupled piece as it hangs, with its supports and the open flanges."""
    curves = pd.concat(
        pd.DataFrame({"x": piece.x_mm, "height": piece.deflection_mm, "piece": number})
        for number, piece in enumerate(opened.pieces)
    )
    supports = [
        (at.name, at.x_mm, at.offset_mm, "Temporary support" if at.temporary else "Bearing")
        for at in opened.supports
    ]
    flanges = pd.DataFrame(
        {"x": at.x_mm, "name": at.name, "label": str(at.reading)} for at in opened.flanges
    )
    up = alt.Y("height:Q", title="Height [mm]", scale=alt.Scale(padding=24))
    style = series({"Bearing": NEUTRAL, "Temporary support": MEASURED}, ("triangle-up", "square"))
    cuts = alt.Chart(flanges).encode(ALONG, tooltip=["name", "label"])
    return alt.layer(
        cuts.mark_rule(color=NEUTRAL, strokeDash=[4, 4]),
        cuts.mark_text(y=8, dx=5, align="left", color=NEUTRAL, fontSize=12).encode(text="label:N"),
        alt.Chart(curves)
        .mark_line(color=PRIMARY, strokeWidth=3)
        .encode(ALONG, up, detail="piece:N"),
        alt.Chart(pd.DataFrame(supports, columns=POINT_FIELDS))
        .mark_point(filled=True, size=110, opacity=1)
        .encode(ALONG, up, **style, tooltip=["name", "height"]),
    ).properties(height=360)


def optimum_chart(best: Optimum) -> Layers:
    present = [(at.name, at.x_mm, at.offset_before_mm, "Present") for at in best.bearings]
    proposed = [(at.name, at.x_mm, at.offset_mm, "Proposed") for at in best.bearings]
    return offsets_chart(present + proposed, {"Present": NEUTRAL, "Proposed": PRIMARY})


def margin_chart(best: Optimum) -> Layers:
    """The checks that are narrowest, before or after, each in its worst condition."""
    rows = [(f"{at.check}, {at.at}", at.margin_before, at.margin) for at in best.margins]
    frame = pd.DataFrame(rows, columns=["check", "Present", "Proposed"])
    worst = 100 * frame.groupby("check", sort=False).min()
    worst = worst.loc[worst.min(axis="columns").nsmallest(_MARGINS_SHOWN).index].reset_index()
    check = alt.Y("check:N", title=None, sort=None, axis=alt.Axis(labelLimit=300))
    title = "Margin in the worst condition [% of the limit]"
    colours = {"Present": NEUTRAL, "Proposed": GOOD if best.passed else BAD}
    points = worst.melt("check", var_name="series", value_name="margin")
    return alt.layer(
        alt.Chart(worst)
        .mark_rule(color=NEUTRAL)
        .encode(check, alt.X("Present:Q", title=title), alt.X2("Proposed")),
        alt.Chart(points)
        .mark_point(filled=True, size=90, opacity=1)
        .encode(
            check,
            alt.X("margin:Q", title=title, scale=alt.Scale(zero=True)),
            **series(colours, ("circle", "diamond")),
            tooltip=["check", "series", alt.Tooltip("margin:Q", format=".1f")],
        ),
    ).properties(height=380)
