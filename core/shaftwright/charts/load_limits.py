"""Loads against their limits: before and after advice, and over a log."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from shaftwright.charts import style
from shaftwright.files.units import convert
from shaftwright.loads.advice import PressureAdvice
from shaftwright.loads.log import PAUSE_STEPS
from shaftwright.loads.monitor_result import LoadSeries, MonitorResult


def advice_chart(advice: PressureAdvice, load: int) -> alt.LayerChart:
    """One load now and after the change, with its bands, between its limits."""
    limits, expected = advice.limits, {"Now": advice.present, "After": advice.advised}
    frame = pd.DataFrame(
        [(when, at.loads[load], at.low[load], at.high[load]) for when, at in expected.items()],
        columns=["When", "load", "low", "high"],
    )
    axis = style.titled_axis(f"{limits.names[load]} [{limits.units[load]}]")
    scale = {"zero": False, "padding": 18}
    colours = {"domain": list(expected), "range": [style.MEASURED, style.PRIMARY]}
    base = alt.Chart(frame).encode(
        x=alt.X("When:N", sort=None, title=None, axis={"labelAngle": 0}),
        color=alt.Color("When:N", scale=colours, legend=None),
        tooltip=["When:N", *(alt.Tooltip(f"{at}:Q", format=".5~r") for at in frame.columns[1:])],
    )
    layers = [
        base.mark_bar(size=16, opacity=0.35).encode(
            y=alt.Y("low:Q", scale=scale, axis=axis), y2="high:Q"
        ),
        base.mark_point(filled=True, size=90, opacity=1).encode(y="load:Q"),
        *_limit_lines(*limits.pair(load)),
    ]
    return alt.LayerChart(layer=layers).properties(height=240)


def change_chart(advice: PressureAdvice) -> alt.Chart:
    unit = advice.model.rig.pressure_unit
    changes = convert(advice.change_mpa, "MPa", unit)
    frame = pd.DataFrame({"Spring": advice.constraints.springs, "change": changes})
    title = f"Change [{unit}]"
    return (
        alt.Chart(frame, height=220)
        .mark_bar(color=style.PRIMARY)
        .encode(
            x=alt.X("Spring:N", sort=None, title=None),
            y=alt.Y("change:Q", title=title),
            tooltip=["Spring:N", alt.Tooltip("change:Q", title=title, format="+.3~r")],
        )
    )


def log_chart(watch: MonitorResult, series: LoadSeries) -> alt.LayerChart:
    """One load over time. The band reaches each bin's extremes, so that no peak is lost."""
    steps = np.diff(series.seconds, prepend=series.seconds[0])
    frame = pd.DataFrame({"load": series.mean, "low": series.low, "high": series.high}).round(3)
    frame["time"] = _times(watch, series.seconds)
    frame["segment"] = (steps > PAUSE_STEPS * max(np.median(steps), 1e-9)).cumsum()
    # The log's own clock is shown, not the browser's.
    title = watch.times.title
    axis: dict[str, Any] = {"type": "temporal", "scale": {"type": "utc"}, "title": title}
    axis["axis"] = {"format": _time_format(watch, series.seconds), "tickCount": 7}
    if watch.is_elapsed:
        axis = {"type": "quantitative", "scale": {"zero": False}, "title": title}
    upright = style.titled_axis(f"{series.load} [{series.unit}]", minExtent=44)
    base = alt.Chart(frame).encode(x=alt.X("time", **axis), detail="segment:N")
    alarms = [at for at in watch.spells if at.load == series.load and at.is_alarm]
    y = alt.Y("low:Q", scale={"zero": False, "padding": 16}, axis=upright)
    tooltip = alt.Tooltip("load:Q", title=f"Load [{series.unit}]", format=".5~r")
    layers = [
        base.mark_area(color=style.BAND).encode(y=y, y2="high:Q"),
        base.mark_line(color=style.PRIMARY, strokeWidth=1.3, point=len(frame) < 50).encode(
            y="load:Q", tooltip=[tooltip]
        ),
        *_limit_lines(series.low_limit, series.high_limit),
    ]
    if alarms:
        periods = pd.DataFrame({"time": _times(watch, [at.start_seconds for at in alarms])})
        periods["end"] = _times(watch, [at.end_seconds for at in alarms])
        shaded = alt.Chart(periods).mark_rect(color=style.BAD, opacity=0.14, stroke=style.BAD)
        layers.insert(0, shaded.encode(x=alt.X("time", **axis), x2="end"))
    return alt.LayerChart(layer=layers).properties(height=190)


def _time_format(watch: MonitorResult, seconds: list[float]) -> str:
    days = (seconds[-1] - seconds[0]) / 86_400 if watch.times.kind == "dates" else 0
    if days > 5:
        return "%Y-%m-%d"
    return "%d %b %H:%M" if days > 1 else "%H:%M:%S"


def _times(watch: MonitorResult, seconds: list[float]) -> Any:
    if watch.is_elapsed:
        return seconds
    return np.datetime_as_string(watch.times.local(seconds), timezone="UTC")


def _limit_lines(low: float | None, high: float | None) -> list[alt.Chart]:
    layers = []
    for words, value, offset in (("Low limit", low, 9), ("High limit", high, -7)):
        if value is not None:
            line = alt.Chart(pd.DataFrame({"limit": [value]})).encode(y="limit:Q")
            label = line.mark_text(text=words, color=style.BAD, align="left", x=4, dy=offset)
            layers += [line.mark_rule(color=style.BAD, strokeDash=[5, 3]), label]
    return layers
