"""Charts for fitting a line: open flanges, best offsets, bores, jack-ups and tolerances."""

from collections.abc import Mapping

import altair as alt
import numpy as np
import pandas as pd

from shaftwright.alignment.fitting.bore_design import bore_heights_mm
from shaftwright.alignment.fitting.gap_sag import OpenLine
from shaftwright.alignment.fitting.optimum import Optimum
from shaftwright.alignment.fitting.tolerances import Tolerances
from shaftwright.alignment.measurements.jack_model import JackModel
from shaftwright.charts.measurements import ALONG, POINT_FIELDS, Layers, offsets_chart, series
from shaftwright.charts.style import BAD, GOOD, MEASURED, NEUTRAL, PRIMARY
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.submission import MakerLimits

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


def bore_chart(line: ShaftLine, name: str) -> Layers:
    """A bearing's bore, and the shaft's axis in it as drawn."""
    bore = bore_heights_mm(line.bearing(name))
    x = np.linspace(min(bore), max(bore), 15).clip(line.start_mm, line.end_mm)
    axis = line.under(None).model().respond().deflection_mm(x)
    points = [(name, *point, "Centre of the bore") for point in bore.items()]
    points += [(name, *point, "Shaft, less its clearance") for point in zip(x, axis, strict=True)]
    colours = {"Centre of the bore": MEASURED, "Shaft, less its clearance": PRIMARY}
    return offsets_chart(points, colours, "Height [mm]")


def jack_curves_chart(jacks: Mapping[tuple[str, str], JackModel]) -> alt.FacetChart:
    """A panel for each bearing, with a curve for each condition."""
    frames = []
    for (bearing, condition), jack in jacks.items():
        start, end = jack.free_strokes_mm
        curve = jack.curve(np.append(np.linspace(0, start, 12), np.linspace(start, end, 6)))
        columns = {"lift": curve.lift_mm, "load": curve.load_kN}
        frames.append(pd.DataFrame(columns).assign(Bearing=bearing, Condition=condition))
    legend = alt.Legend(orient="top", title=None, labelLimit=240, columns=3)
    curves = alt.Chart(pd.concat(frames), width=165, height=130).mark_line(strokeWidth=1.8)
    panels = curves.encode(
        alt.X("lift:Q", title="Lift [mm]", axis=alt.Axis(tickCount=4)),
        alt.Y("load:Q", title="Load on the jack [kN]"),
        alt.Color("Condition:N", sort=None, legend=legend),
        alt.StrokeDash("Condition:N", sort=None, legend=legend),
    ).facet(alt.Facet("Bearing:N", title=None, sort=[bearing for bearing, _ in jacks]), columns=3)
    return panels.resolve_scale(x="independent", y="independent")


def tolerance_chart(found: Tolerances) -> Layers:
    """The room on each side of the design, for the settings in mm."""
    frame = pd.DataFrame(
        {"setting": f"{at.quantity}, {at.at}", "below": at.below, "above": at.above}
        for at in found.tolerances
        if at.quantity in ("Offset", "Sag", "Gap")
    )
    setting = alt.Y("setting:N", title=None, sort=None, axis=alt.Axis(labelLimit=320))
    below = alt.X("below:Q", title="Departure from the design at which a check fails [mm]")
    ends = [alt.Tooltip(f"{side}:Q", format="+.2f") for side in ("below", "above")]
    bars = alt.Chart(frame).mark_bar(color=PRIMARY, height=14)
    return alt.layer(
        bars.encode(setting, below, alt.X2("above"), tooltip=["setting", *ends]),
        alt.Chart(pd.DataFrame({"below": [0.0]})).mark_rule(color=NEUTRAL).encode(below),
    ).properties(height=60 + 28 * len(frame))


def envelope_chart(maker: MakerLimits, loads: Mapping[str, tuple[float, float]]) -> Layers:
    """The maker's envelope, with the flange's moment and shear in each condition."""
    corners = pd.DataFrame(maker.envelope_corners, columns=["moment", "shear"])
    points = pd.DataFrame([(name, *at) for name, at in loads.items()], columns=["name", *corners])
    axes = (
        alt.X("moment:Q", title="Moment, sagging + [kNm]", scale=alt.Scale(padding=16, zero=False)),
        alt.Y("shear:Q", title="Shear, up + [kN]", scale=alt.Scale(padding=16, zero=False)),
    )
    legend = alt.Legend(title=None, labelLimit=200)
    outline = alt.Chart(corners.reset_index()).mark_line(color=BAD, interpolate="linear-closed")
    dots = alt.Chart(points).mark_point(filled=True, size=90, opacity=1)
    by_name = alt.Color("name:N", sort=None, legend=legend), alt.Shape("name:N", sort=None)
    return alt.layer(outline.encode(*axes, order="index:Q"), dots.encode(*axes, *by_name))
