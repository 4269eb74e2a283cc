"""A bearing's health trend, and its envelope spectrum with the defect's lines marked."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from shaftwright.charts import style
from shaftwright.charts.signals import with_peaks_kept
from shaftwright.forecasting.trend.assessment import Trend
from shaftwright.signals.defect_check import SYMBOLS, DefectCheck, Finding
from shaftwright.signals.harmonics import HARMONICS

_POINTS = 1_500
_MOST_DOTS = 300
_WEEK_H = 168
_MARK_COLOURS, _MARK_SHAPES = [style.BAD, style.MEASURED], ["circle", "triangle-down"]
_LEFT, _RIGHT = {"align": "left", "x": 6}, {"align": "right", "x": "width"}


def trend_chart(trend: Trend, height: int = 400) -> alt.LayerChart:
    """The readings, the onset, and the forecast with its band up to the limit."""
    history, values = trend.history, trend.indicator.values
    forecast = trend.forecast()
    levels = {"Limit": trend.limit, "Alarm level": trend.threshold}
    marked = [level for level in levels.values() if level is not None]
    low = min(0.0, values.min(), *marked)
    high = max(values.max() * (1.4 if forecast and trend.limit is None else 1), *marked, low)
    top = high + 0.15 * (high - low)
    axis = style.titled_axis(trend.indicator.header)
    y = alt.Y("value:Q", axis=axis, scale={"domain": [low, top], "nice": False})
    colours = {"Readings": style.MEASURED}
    if forecast:
        colours["Forecast, with its 90 % band"] = style.PRIMARY
    scale = {"domain": list(colours), "range": list(colours.values())}
    legend = {"orient": "top", "title": None, "labelLimit": 300}
    colour = alt.Color("series:N", scale=scale, legend=legend)
    across = alt.X("time:Q", title="Time [h]", scale={"nice": False, "zero": False})
    if history.dated:
        written = "%Y-%m-%d" if np.ptp(history.hours) > _WEEK_H else "%d %b %H:%M"
        ticks: Any = {"format": written, "tickCount": 5}
        across = alt.X("time:T", title=history.scale.title, axis=ticks)

    def over_time(hours: Any, **columns: Any) -> alt.Chart:
        frame = pd.DataFrame({"time": history.times(np.asarray(hours)), **columns})
        return alt.Chart(frame).encode(x=across)

    drawn = with_peaks_kept(values, _POINTS)
    when = [history.written(hours) for hours in history.hours[drawn]]
    readings = over_time(history.hours[drawn], value=values[drawn], when=when, series="Readings")
    tooltip = [alt.Tooltip("when:N", title="Time"), alt.Tooltip("value:Q", format=".4~r")]
    readings = readings.encode(y=y, color=colour, tooltip=tooltip)
    layers: list[Any] = [readings.mark_line(strokeWidth=1.2)]
    if len(drawn) <= _MOST_DOTS:
        layers.append(readings.mark_circle(size=22, opacity=1))
    if forecast:
        hours, (least, likely, most) = forecast
        band = over_time(hours, value=np.minimum(least, top), most=np.minimum(most, top))
        line = over_time(hours[likely < top], value=likely[likely < top], series=list(colours)[1])
        layers.insert(0, band.mark_area(color=style.BAND).encode(y=y, y2="most:Q"))
        layers.append(line.mark_line(strokeWidth=2).encode(y=y, color=colour))
    for (name, level), tint in zip(levels.items(), (style.BAD, style.CAUTION), strict=True):
        if level is not None:
            label = f"{name} {trend.indicator.written(level)}"
            rule = alt.Chart(pd.DataFrame({"value": [level], "label": label})).encode(y=y)
            # Each label goes to the end at which the readings are far from its line.
            is_left = name == "Limit" or not trend.onset
            end: dict[str, Any] = _LEFT if is_left else _RIGHT
            text = rule.mark_text(**end, dy=-8, color=tint, fontWeight="bold")
            layers += [rule.mark_rule(color=tint, strokeDash=[6, 4]), text.encode(text="label:N")]
    if trend.onset is not None:
        onset = over_time([history.hours[trend.onset]])
        text = onset.mark_text(text="Onset", align="right", y=0, dx=-5, dy=10, color=style.NEUTRAL)
        layers += [onset.mark_rule(color=style.NEUTRAL, strokeDash=[2, 3]), text]
    return alt.LayerChart(layer=layers, height=height)


def envelope_chart(check: DefectCheck, finding: Finding, height: int = 340) -> alt.LayerChart:
    """The spectrum, with one defect's harmonics, and those of its lines that stand out."""
    spacing = finding.found_hz or finding.expected_hz
    hz, heights = np.array(check.spectrum.hz), np.array(check.spectrum.heights)
    end = min(hz[-1], max((HARMONICS + 0.6) * spacing, check.speed_rpm / 60 * 4))
    highest = max([heights[hz <= end].max(), *(line.height for line in finding.lines), 8])
    x = alt.X("hz:Q", title="Envelope frequency [Hz]", scale={"domain": [0, end], "nice": False})
    y = alt.Y("height:Q", title="Times the noise floor", scale={"domain": [0, 1.12 * highest]})
    tooltip = [
        alt.Tooltip("hz:Q", title="Hz", format=".5~r"),
        alt.Tooltip("height:Q", format=".1f"),
    ]

    symbol = SYMBOLS[finding.defect]
    numbers = [number for number in range(1, HARMONICS + 1) if number * spacing < end]
    places = [(n * spacing, symbol if n == 1 else f"× {n}") for n in numbers]
    cursors = alt.Chart(pd.DataFrame(places, columns=["hz", "label"])).encode(x=x)
    labels = cursors.encode(text="label:N")
    spectrum = alt.Chart(pd.DataFrame({"hz": hz, "height": heights})[hz <= end])
    layers: list[Any] = [
        cursors.mark_rule(color=style.NEUTRAL, strokeDash=[2, 3]),
        labels.mark_text(align="left", y=0, dx=5, dy=8, color=style.NEUTRAL),
        spectrum.mark_line(color=style.PRIMARY, strokeWidth=1).encode(x=x, y=y, tooltip=tooltip),
    ]
    # The lines of a lesser finding may come from another band than the one drawn.
    if finding.lines and finding == check.leading:
        kinds = ["Harmonic", "Sideband"][: 1 + bool(finding.sidebands)]
        rows = [(e.hz, e.height, kinds[bool(e.sideband)]) for e in finding.lines if e.hz < end]
        marks = alt.Chart(pd.DataFrame(rows, columns=["hz", "height", "kind"]))
        legend = alt.Legend(orient="top", title=None)
        colour = alt.Color("kind:N", legend=legend).scale(domain=kinds, range=_MARK_COLOURS)
        shape = alt.Shape("kind:N", legend=legend).scale(domain=kinds, range=_MARK_SHAPES)
        marks = marks.encode(x, y, colour, shape, tooltip=tooltip)
        layers.append(marks.mark_point(filled=True, size=70, opacity=1))
    return alt.LayerChart(layer=layers, height=height)
