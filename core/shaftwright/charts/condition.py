"""A bearing's health trend."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from shaftwright.charts import style
from shaftwright.charts.signals import with_peaks_kept
from shaftwright.forecasting.trend.indicator_trend import IndicatorTrend

_POINTS = 1_500
_MOST_DOTS = 300
_WEEK_H = 168
_FITTED = "Fitted growth, with its range"
_LEFT, _RIGHT = {"align": "left", "x": 6}, {"align": "right", "x": "width"}


def trend_chart(trend: IndicatorTrend, height: int = 400) -> alt.LayerChart:
    """The readings, the onset, the fitted growth with its range, and the early end."""
    history, as_read = trend.all_readings, trend.indicator.values
    values = trend.indicator.from_levels(trend.levels)
    forecast = trend.forecast()
    levels = {"Limit": trend.limit, "Alarm level": trend.threshold}
    marked = [level for level in levels.values() if level is not None]
    low = min(values.min(), as_read[trend.rows].min(), *marked)
    high = max(values.max(), np.nanmax(as_read), *marked)
    # A temperature has no natural zero.
    low = low - 0.15 * (high - low) if trend.indicator.is_temperature else min(0.0, low)
    top = high + (high - low) * (0.5 if forecast and trend.limit is None else 0.15)
    axis = style.titled_axis(trend.indicator.header)
    y = alt.Y("value:Q", axis=axis, scale={"domain": [low, top], "nice": False})
    series = "Corrected to heavy duty" if trend.corrected_for else "Readings"
    others = "As read" if trend.corrected_for else "Standstill"
    aside = np.flatnonzero(~np.isnan(as_read) if trend.corrected_for else trend.set_aside)
    colours = {series: style.MEASURED} | ({others: style.NEUTRAL} if len(aside) else {})
    if forecast:
        colours[_FITTED] = style.PRIMARY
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
    when = [history.written(hours) for hours in trend.hours[drawn]]
    readings = over_time(trend.hours[drawn], value=values[drawn], when=when, series=series)
    tooltip = [alt.Tooltip("when:N", title="Time"), alt.Tooltip("value:Q", format=".4~r")]
    readings = readings.encode(y=y, color=colour, tooltip=tooltip)
    layers: list[Any] = [readings.mark_line(strokeWidth=1.2)]
    if len(drawn) <= _MOST_DOTS:
        layers.append(readings.mark_circle(size=22, opacity=1))
    if len(aside):
        aside = aside[with_peaks_kept(as_read[aside], _POINTS)]
        aside = aside[as_read[aside] >= low]
        dots = over_time(history.hours[aside], value=as_read[aside], series=others)
        layers.insert(0, dots.mark_circle(size=14, opacity=0.5).encode(y=y, color=colour))
    if forecast:
        hours, (least, likely, most) = forecast
        band = over_time(hours, value=np.minimum(least, top), most=np.minimum(most, top))
        line = over_time(hours[likely < top], value=likely[likely < top], series=_FITTED)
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
        onset = over_time([trend.hours[trend.onset]])
        text = onset.mark_text(text="Onset", align="right", y=0, dx=-5, dy=10, color=style.NEUTRAL)
        layers += [onset.mark_rule(color=style.NEUTRAL, strokeDash=[2, 3]), text]
    if np.isfinite(trend.early_end_h):
        early = over_time([trend.hours[-1] + trend.early_end_h])
        text = early.mark_text(text="Early end", align="right", y=0, dx=-5, dy=24, color=style.BAD)
        layers += [early.mark_rule(color=style.BAD), text]
    return alt.LayerChart(layer=layers, height=height)
