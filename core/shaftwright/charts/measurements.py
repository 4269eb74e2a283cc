"""Charts of jack-up, crank, sighting and strain sheets, and of a reverse calculation."""

from collections.abc import Iterable, Mapping
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from shaftwright.alignment.measurements.bedplate import BedplateShape
from shaftwright.alignment.measurements.crank import CrankDeflections
from shaftwright.alignment.measurements.jack_up import JackUp
from shaftwright.alignment.measurements.jack_up_sheet import JackCurve
from shaftwright.alignment.measurements.reverse import Reverse
from shaftwright.alignment.measurements.sighting import Sighting
from shaftwright.alignment.measurements.strain_gauges import StrainMoments
from shaftwright.charts.style import BAD, GOOD, MEASURED, NEUTRAL, PRIMARY, SERIES

Layers = alt.LayerChart | alt.FacetChart
Point = tuple[str, float, float | None, str]
POINT_FIELDS = ["name", "x", "height", "series"]

_MOST_POINTS = 600
_BRANCHES = {"Lifting": MEASURED, "Lowering": GOOD}
ALONG = alt.X(
    "x:Q", title="From the aft end [mm]", scale=alt.Scale(zero=False, nice=False, padding=16)
)


def series(colours: Mapping[str, str], shapes: tuple[str, ...] = ()) -> dict[str, Any]:
    """Encodings for the field `series`, with a shape beside each colour if there are any."""
    names, legend = list(colours), alt.Legend(orient="top", title=None, labelLimit=240)
    scale = alt.Scale(domain=names, range=list(colours.values()))
    encodings: dict[str, Any] = {"color": alt.Color("series:N", scale=scale, legend=legend)}
    if shapes:
        scale = alt.Scale(domain=names, range=list(shapes[: len(names)]))
        encodings["shape"] = alt.Shape("series:N", scale=scale, legend=legend)
    return encodings


def jack_up_chart(up: JackCurve, down: JackCurve, result: JackUp | None) -> Layers:
    """The readings and, once they are evaluated, the fitted lines and the simulated curve."""
    colours = dict(_BRANCHES)
    fits = (result.lifting, result.lowering) if result else (None, None)
    points, lines = [], []
    for name, branch, fit in zip(_BRANCHES, (up, down), fits, strict=True):
        used = fit.used if fit else True
        frame = pd.DataFrame({"lift": branch.lift_mm, "load": branch.load_kN, "fitted": used})
        points.append(frame.iloc[:: len(frame) // _MOST_POINTS + 1].assign(series=name))
        if fit:
            lift = np.array([0, fit.to_mm])
            load = fit.intercept_kN + fit.gradient_kN_mm * lift
            lines.append(pd.DataFrame({"lift": lift, "load": load, "series": name}))
    if result and (curve := result.simulated):
        colours["Calculated"] = PRIMARY
        simulated = {"lift": curve.lift_mm, "load": curve.load_kN, "series": "Calculated"}
        lines.append(pd.DataFrame(simulated))
    axes = (
        alt.X("lift:Q", title="Lift [mm]", axis=alt.Axis(tickCount=8)),
        alt.Y("load:Q", title="Load on the jack [kN]"),
    )
    style = series(colours, ("triangle-up", "triangle-down", "stroke"))
    dots = alt.Chart(pd.concat(points)).encode(
        *axes, **style, tooltip=["series", "lift", alt.Tooltip("load:Q", format=".2f"), "fitted"]
    )
    layers = [
        dots.mark_point(size=80, opacity=1),
        dots.transform_filter("datum.fitted").mark_point(size=80, opacity=1, filled=True),
    ]
    if result:
        drawn = alt.Chart(pd.concat(lines)).mark_line(strokeWidth=1.5)
        mean = pd.DataFrame({"lift": [0.0], "load": [result.jack_load_kN]})
        layers += [
            drawn.encode(*axes, color=style["color"]),
            alt.Chart(mean).mark_point(size=130, shape="diamond", color=NEUTRAL).encode(*axes),
        ]
    return alt.layer(*layers).properties(height=420)


def crank_chart(result: CrankDeflections) -> Layers:
    rows = [
        (int(throw.cylinder), plane, value, *(limits or (np.nan, np.nan)), throw.sum_ok)
        for throw in result.throws
        for plane, value, limits in (
            ("Vertical", throw.vertical_mm, throw.vertical_limits_mm),
            ("Horizontal", throw.horizontal_mm, throw.horizontal_limits_mm),
        )
    ]
    frame = pd.DataFrame(rows, columns=["cylinder", "series", "value", "low", "high", "sum_ok"])
    base = alt.Chart(frame.replace([np.inf, -np.inf], np.nan)).encode(
        alt.X("cylinder:O", title="Cylinder", axis=alt.Axis(labelAngle=0)),
        alt.XOffset("series:N", sort=["Vertical", "Horizontal"]),
    )
    title = "Deflection [mm], opening +"
    bars = base.mark_bar().encode(
        alt.Y("value:Q", title=title),
        **series({"Vertical": MEASURED, "Horizontal": PRIMARY}),
        tooltip=["cylinder", "series", "value", "low", "high"],
    )
    limits = [
        base.mark_tick(color=BAD, thickness=2).encode(alt.Y(f"{side}:Q", title=title))
        for side in ("low", "high")
        if result.limit_source
    ]
    return alt.layer(bars, *limits).properties(height=350)


def strain_chart(result: StrainMoments) -> Layers:
    """Each gauge's readings round the shaft, on its fitted sine."""
    angles, points, sines = np.arange(0, 361, 5), [], []
    turn = np.radians(angles)
    for at in result.stations:
        name, step = f"x = {at.x_mm:g} mm", len(at.angles_deg) // _MOST_POINTS + 1
        sine = at.top_microstrain * np.cos(turn) + at.port_microstrain * np.sin(turn)
        read = {"angle": at.angles_deg[::step], "strain": at.microstrain[::step]}
        points.append(pd.DataFrame({**read, "Gauge": name}))
        sines.append(pd.DataFrame({"angle": angles, "strain": sine, "Gauge": name}))
    legend = alt.Legend(orient="top", title=None)
    ticks = alt.Axis(values=list(range(0, 361, 45)))
    axes = (
        alt.X("angle:Q", title="From the top, towards port [°]", axis=ticks, scale={"nice": False}),
        alt.Y("strain:Q", title="Bending strain [µε], tension +"),
        alt.Color("Gauge:N", sort=None, legend=legend, scale={"range": list(SERIES)}),
    )
    dots = alt.Chart(pd.concat(points)).mark_point(filled=True, size=70, opacity=1)
    return alt.layer(
        alt.Chart(pd.concat(sines)).mark_line(strokeWidth=1.5).encode(*axes),
        dots.encode(*axes, alt.Shape("Gauge:N", sort=None, legend=legend)),
    ).properties(height=350)


def offsets_chart(
    points: Iterable[Point], colours: Mapping[str, str], title: str = "Offset [mm]"
) -> Layers:
    style = series(colours, ("circle", "diamond"))
    base = alt.Chart(pd.DataFrame(points, columns=POINT_FIELDS).dropna()).encode(
        ALONG,
        alt.Y("height:Q", title=title, scale=alt.Scale(padding=12)),
        tooltip=["name", "series", alt.Tooltip("height:Q", format=".3f")],
    )
    return alt.layer(
        base.mark_line(strokeWidth=1.5).encode(color=style["color"]),
        base.mark_point(filled=True, size=80, opacity=1).encode(**style),
    ).properties(height=350)


def sighting_chart(result: Sighting) -> Layers:
    design = [(at.name, at.x_mm, at.design_mm, "Design") for at in result.points]
    sighted = [(at.name, at.x_mm, at.offset_mm, "Sighted") for at in result.points]
    return offsets_chart([*design, *sighted], {"Design": PRIMARY, "Sighted": MEASURED})


def bedplate_chart(bedplate: BedplateShape) -> Layers:
    points = (
        (f"{x:g} mm", x, height, edge.side.capitalize())
        for edge in bedplate.edges
        for x, height in zip(edge.x_mm, edge.height_mm, strict=True)
    )
    return offsets_chart(points, {"Port": MEASURED, "Starboard": GOOD}, "Above its chord [mm]")


def reverse_chart(result: Reverse) -> Layers:
    """The offsets found, each with its 95 % band, beside the design's."""
    design = [(at.name, at.x_mm, at.design_mm, "Design") for at in result.bearings]
    found = [(at.name, at.x_mm, at.offset_mm, "From the readings") for at in result.bearings]
    bands = pd.DataFrame(found, columns=POINT_FIELDS)
    bands["band"] = [2 * at.uncertainty_mm for at in result.bearings]
    rules = alt.Chart(bands).mark_errorbar(color=MEASURED, thickness=6, opacity=0.35)
    return alt.layer(
        offsets_chart(design + found, {"Design": PRIMARY, "From the readings": MEASURED}),
        rules.encode(ALONG, alt.Y("height:Q", title="Offset [mm]"), alt.YError("band")),
    )
