"""Speeds to avoid, the Campbell diagram, mode shapes and the axial response."""

from collections.abc import Mapping, Sequence

import altair as alt
import numpy as np
import pandas as pd

from shaftwright.charts import style
from shaftwright.charts.shaft_drawing import along
from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.line import ShaftLine
from shaftwright.vibration.assessment import VibrationAssessment
from shaftwright.vibration.axial import AxialResponse, AxialVibration
from shaftwright.vibration.whirling import Whirling, WhirlMode

_SPEED = "Shaft speed [rpm]"


def speeds_chart(found: VibrationAssessment) -> alt.LayerChart:
    """A lane for each kind of vibration, with its speeds to avoid. The line has a drive."""
    rated, kinds = found.line.drive.rpm if found.line.drive else 0.0, list(found.parts)
    bars = [
        {"rpm": at.low_rpm, "to": at.high_rpm, "kind": kind, "Why": at.reason}
        | {"middle": (at.low_rpm + at.high_rpm) / 2, "Avoid": at.text.removesuffix(" rpm")}
        for kind, part in found.parts.items()
        for at in part.speeds_to_avoid
    ]
    top = max([1.1 * rated, *(1.02 * at.high_rpm for at in found.speeds_to_avoid)])
    speed, lane = _speed_axis(top), alt.Y("kind:N", title=None, scale={"domain": kinds})
    lanes = alt.Chart(pd.DataFrame({"kind": kinds, "rpm": 0, "to": rated}))
    avoided = alt.Chart(pd.DataFrame(bars, columns=["rpm", "to", "kind", "Why", "middle", "Avoid"]))
    layers = [
        lanes.mark_bar(color=style.BAND, size=12).encode(speed, lane, x2="to:Q"),
        avoided.mark_bar(color=style.BAD, size=12).encode(
            speed, lane, x2="to:Q", tooltip=["Avoid:N", "Why:N"]
        ),
        avoided.mark_text(color=style.BAD, dy=-14).encode(lane, x="middle:Q", text="Avoid:N"),
        *_rated(found.line, speed, band=False),
    ]
    return alt.LayerChart(layer=layers, height=46 * len(kinds) + 70)


def campbell_chart(found: Whirling) -> alt.LayerChart:
    speeds, orbits = found.campbell()
    top, order = float(speeds[-1]), found.orders[-1]
    highest = 1.4 * max(order * top / 60, float(orbits.Hz[:, :2].max()))
    # Each branch is the n-th mode of one sense, so that branches of opposite senses can cross.
    forward = orbits.forward.copy()
    forward[0] = forward[1]
    ranks = np.where(forward, forward.cumsum(axis=1), -(~forward).cumsum(axis=1))
    columns = {"rpm": speeds[:, None], "Hz": orbits.Hz, "branch": ranks}
    columns["Line"] = np.where(forward, "Forward whirl", "Backward whirl")
    spread = (at.ravel() for at in np.broadcast_arrays(*columns.values()))
    curves = pd.DataFrame(dict(zip(columns, spread, strict=True))).round(3)
    names = {1: "Shaft rate", **{at: f"Blade rate ({at} ×)" for at in found.orders[1:]}}
    rays = [
        {"rpm": rpm, "Hz": at * rpm / 60, "branch": 0, "Line": name}
        for at, name in names.items()
        for rpm in (0, top)
    ]
    speed = _speed_axis(top)
    hertz = alt.Y("Hz:Q", title="Frequency [Hz]", scale={"domain": [0, highest], "nice": False})
    domain = ["Forward whirl", "Backward whirl", *names.values()]
    colours = [style.PRIMARY, style.PRIMARY, style.NEUTRAL, style.MEASURED]
    dashes = [[1, 0], [6, 4], [2, 2], [1, 0]]
    legend = alt.Legend(title=None, orient="bottom", symbolType="stroke", symbolSize=400)
    criticals = pd.DataFrame(
        [(at.rpm, at.frequency_Hz, at.cause) for at in found.critical_speeds if at.rpm <= top],
        columns=["rpm", "Hz", "Critical"],
    )
    layers = [
        *_rated(found.line, speed),
        alt.Chart(pd.concat([curves, pd.DataFrame(rays)]))
        .mark_line(clip=True)
        .encode(
            speed,
            hertz,
            alt.Color("Line:N", scale={"domain": domain, "range": colours}, legend=legend),
            alt.StrokeDash("Line:N", scale={"domain": domain, "range": dashes}, legend=legend),
            detail="branch:N",
        ),
        alt.Chart(criticals)
        .mark_point(size=90, filled=True, opacity=1, color=style.BAD)
        .encode(speed, hertz, tooltip=["Critical:N"]),
    ]
    return alt.LayerChart(layer=layers, height=380)


def whirl_shape_chart(found: Whirling, mode: WhirlMode) -> alt.LayerChart:
    carrying = [x for at in found.supports for x in at.points_mm]
    planes = {"Vertical": mode.vertical, "Horizontal": mode.horizontal}
    return _shapes(found.line, mode.x_mm, planes, carrying)


def axial_shape_chart(found: AxialVibration) -> alt.LayerChart:
    shapes = {
        f"Mode {number}, {mode.frequency_Hz:.1f} Hz": mode.shape
        for number, mode in enumerate(found.modes[:3], 1)
    }
    return _shapes(found.line, found.modes[0].x_mm, shapes, [found.thrust_bearing.x_mm])


def axial_response_chart(line: ShaftLine, response: AxialResponse) -> alt.LayerChart:
    title, values = list(response.columns().items())[-1]
    speed = _speed_axis(float(response.rpm[-1]))
    curve = alt.Chart(pd.DataFrame({"rpm": response.rpm, "value": values}).round(4))
    line_mark = curve.mark_line(color=style.PRIMARY).encode(speed, alt.Y("value:Q", title=title))
    return alt.LayerChart(layer=[*_rated(line, speed), line_mark], height=300)


def _shapes(
    line: ShaftLine, x_mm: Array, shapes: Mapping[str, Array], supports_mm: Sequence[float]
) -> alt.LayerChart:
    frame = pd.DataFrame({"x": x_mm / 1000, **shapes}).melt("x", var_name="Shape").round(4)
    motion = alt.Y("value:Q", title="Relative motion", scale={"domain": [-1, 1]})
    legend = alt.Legend(title=None, orient="bottom", symbolType="stroke", symbolSize=400)
    colours = {"domain": list(shapes), "range": list(style.SERIES)}
    layers = [
        alt.Chart(frame)
        .mark_line()
        .encode(
            along(line),
            motion,
            alt.Color("Shape:N", scale=colours, legend=legend),
            alt.StrokeDash("Shape:N", scale={"domain": list(shapes)}, legend=legend),
        ),
        alt.Chart(pd.DataFrame({"x": np.divide(supports_mm, 1000), "value": 0}))
        .mark_point(shape="triangle-up", size=110, filled=True, color=style.NEUTRAL, yOffset=7)
        .encode(along(line), motion),
    ]
    return alt.LayerChart(layer=layers, height=280)


def _speed_axis(top_rpm: float) -> alt.X:
    scale = {"domain": [0, top_rpm], "nice": False}
    return alt.X("rpm:Q", title=_SPEED, scale=scale, axis={"tickCount": 12})


def _rated(line: ShaftLine, speed: alt.X, band: bool = True) -> list[alt.Chart]:
    """The rated speed, in the band that should hold no critical speed."""
    if line.drive is None:
        return []
    rpm, margin = line.drive.rpm, line.vibration.margin_percent
    words = f"Rated {rpm:g} rpm" + band * f" ± {margin:g} %"
    rated = alt.Chart(pd.DataFrame([{"rpm": rpm, "words": words}]))
    edges = pd.DataFrame([{"rpm": rpm * (1 - margin / 100), "to": rpm * (1 + margin / 100)}])
    shaded = alt.Chart(edges).mark_rect(color=style.CAUTION, opacity=0.15, clip=True)
    return [
        *[shaded.encode(speed, x2="to:Q")] * band,
        rated.mark_rule(color=style.NEUTRAL).encode(speed),
        rated.mark_text(color=style.NEUTRAL, y=0, dy=-8).encode(speed, text="words:N"),
    ]
