"""One quantity of a live feed over time."""

import numpy as np
import plotly.graph_objects as go

from shaftwright.charts import style
from shaftwright.feeds.snapshot import LatestValue
from shaftwright.files.times import TimeScale
from shaftwright.files.units import join_header
from shaftwright.loads.log import PAUSE_STEPS
from shaftwright.mechanics.beam import Array


def live_chart(
    value: LatestValue, scale: TimeScale, seconds: Array, curves: tuple[Array, Array, Array]
) -> go.Figure:
    """`curves` are each bin's mean, and the lowest and the highest that it reached."""
    read = ~np.isnan(curves[0])
    seconds, steps = seconds[read], np.diff(seconds[read])
    # A line across a pause would show values that nobody read.
    pauses = np.flatnonzero(steps > PAUSE_STEPS * (np.median(steps) if len(steps) else 0)) + 1
    mean, low, high = (np.split(at[read], pauses) for at in curves)
    times = np.split(seconds, pauses)
    outline = [np.r_[at, at[::-1]] for at in times], list(map(_outline, low, high))
    traces = [
        _trace(scale, *outline, fill="toself", fillcolor=style.BAND, mode="none", hoverinfo="skip"),
        _trace(
            scale,
            times,
            mean,
            mode="lines+markers" if len(seconds) < 30 else "lines",
            line={"color": style.PRIMARY, "width": 2},
            hovertemplate="%{y:.5~r}<extra></extra>",
        ),
    ]
    limits = [limit for limit in (value.low, value.high) if limit is not None]
    dashed = {"color": style.BAD, "dash": "dash", "width": 1.5}
    ends = scale.local(np.r_[seconds[:1], seconds[-1:]])
    traces += [
        go.Scatter(x=ends, y=[limit] * 2, mode="lines", line=dashed, name="Limit")
        for limit in limits
    ]
    title = style.plotly_text(join_header(value.name, value.unit))
    layout = {
        "title": {"text": title, "font": {"size": 16}},
        "xaxis": {"title": {"text": scale.title}},
        "height": 250,
        "margin": {"l": 0, "r": 8, "t": 36, "b": 0},
        "showlegend": False,
        "uirevision": "kept",  # so that a refresh keeps the user's zoom
    }
    return go.Figure(traces, layout)


def _outline(low: Array, high: Array) -> Array:
    return np.r_[low, high[::-1]]


def _trace(scale: TimeScale, times: list[Array], parts: list[Array], **look: object) -> go.Scatter:
    """With a gap after each part."""
    x = np.concatenate([np.r_[at, at[-1:]] for at in times])
    y = np.concatenate([np.r_[at, at[-1:] * np.nan] for at in parts])
    return go.Scatter(x=scale.local(x), y=y, **look)
