"""Forecasts with their band, errors along the horizon, the swarm, the routers and the alarm."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from shaftwright.charts.signals import with_peaks_kept
from shaftwright.charts.style import BAD, BAND, MEASURED, NEUTRAL, PRIMARY, SERIES, plotly_text
from shaftwright.files.units import join_header
from shaftwright.forecasting.alarm import ChangeCheck
from shaftwright.forecasting.forecaster import Routing
from shaftwright.forecasting.outcome import Window

_FROM_ORIGIN = "Time from the forecast's origin [ms]"
_COLOURS = [colour for colour in SERIES if colour != MEASURED]
_DASHES = ("solid", "dash", "dot", "dashdot")


def forecast_chart(window: Window, rate_hz: float, unit: str) -> go.Figure:
    ahead = _milliseconds(0, len(window.forecast), rate_hz)
    figure = go.Figure()
    if window.low:
        figure.add_scatter(
            x=np.concatenate([ahead, ahead[::-1]]),
            y=[*window.high, *reversed(window.low)],
            name="90 % band",
            mode="lines",
            fill="toself",
            fillcolor=BAND,
            line={"width": 0},
            hoverinfo="skip",
        )
    times = _milliseconds(-window.lead, len(window.measured), rate_hz)
    figure.add_trace(_line(times, window.measured, "Measured", MEASURED, width=1.2))
    figure.add_trace(_line(ahead, window.forecast, "Forecast", PRIMARY))
    figure.add_vline(0, line={"color": NEUTRAL, "width": 1, "dash": "dot"})
    return _laid_out(figure, _FROM_ORIGIN, join_header("Amplitude", unit))


def overlay_chart(windows: Mapping[str, Window], rate_hz: float, unit: str) -> go.Figure:
    """Several methods' forecasts from one origin."""
    first = next(iter(windows.values()))
    ahead = _milliseconds(0, len(first.forecast), rate_hz)
    measured = _line(ahead, first.measured[first.lead :], "Measured", MEASURED, width=3)
    lines = _series({name: (ahead, window.forecast) for name, window in windows.items()})
    return _laid_out(go.Figure([measured, *lines]), _FROM_ORIGIN, join_header("Amplitude", unit))


def horizon_chart(errors: Mapping[str, Sequence[float]]) -> go.Figure:
    """The mean up to each step. A single step's error ripples with the origins' spacing."""
    steps = np.arange(max(map(len, errors.values()))) + 1
    lines = _series({name: (steps, np.cumsum(mse) / steps) for name, mse in errors.items()})
    figure = _laid_out(go.Figure(lines), "Horizon [samples]", "MSE up to it, z-scored")
    return figure.update_yaxes(rangemode="tozero")


def convergence_chart(searches: Mapping[str, Sequence[Mapping[str, Any]]]) -> go.Figure:
    """Each trial's fitness as a dot, and the best so far as a line."""
    figure = go.Figure()
    for (name, trials), colour, dash in zip(searches.items(), cycle(_COLOURS), cycle(_DASHES)):
        fitness = np.array([trial["validation_mse"] for trial in trials])
        count = np.arange(len(fitness)) + 1
        best = _line(count, np.minimum.accumulate(fitness), name, colour, dash)
        figure.add_trace(best.update(line_shape="hv"))
        shown = np.where(fitness < 10 * np.median(fitness), fitness, np.nan)
        figure.add_scatter(x=count, y=shown, mode="markers", marker_color=colour, showlegend=False)
    return _laid_out(figure, "Trial", "Validation MSE, z-scored")


def routing_chart(routing: Routing, unit: str) -> go.Figure:
    scores = np.array(routing.scores)
    figure = make_subplots(2, 1, shared_xaxes=True, vertical_spacing=0.04)
    figure.add_trace(_line(np.arange(-len(routing.window), 0), routing.window, "Window", MEASURED))
    chosen = go.Heatmap(
        x=(np.arange(-scores.shape[1], 0) + 0.5) * routing.patch,
        y=[f"Sparse head {head + 1}" for head in range(len(scores))],
        z=np.where(scores > 0, scores, np.nan),
        zmin=0,
        zmax=1,
        xgap=1,
        ygap=2,
        colorscale="Viridis",
        colorbar={"title": "Score", "thickness": 14, "len": 0.55, "y": 0.25},
        hoverongaps=False,
    )
    figure.add_trace(chosen, 2, 1).update_xaxes(title="Samples from the origin", row=2)
    figure = _laid_out(figure, "", join_header("Amplitude", unit), height=400)
    return figure.update_layout(showlegend=False)


def alarm_chart(watch: ChangeCheck, samples: np.ndarray, unit: str) -> go.Figure:
    figure = make_subplots(2, 1, shared_xaxes=True, vertical_spacing=0.05)
    drawn = with_peaks_kept(samples)
    figure.add_trace(_line(drawn / watch.rate_hz, samples[drawn], "Signal", NEUTRAL, width=1))
    blocks = with_peaks_kept(watch.scores)
    times, scores = (blocks + 0.5) * watch.block / watch.rate_hz, watch.scores[blocks]
    figure.add_trace(_line(times, scores, "Score", PRIMARY), 2, 1)
    figure.add_trace(_line(times[[0, -1]], [watch.threshold] * 2, "Threshold", BAD, "dash"), 2, 1)
    raised = watch.raised[blocks]
    marks = {"mode": "markers", "marker": {"color": BAD, "symbol": "x", "size": 7}}
    alarms = go.Scatter(x=times[raised], y=scores[raised], name="Alarm", **marks)
    figure.add_trace(alarms, 2, 1).update_xaxes(title="Time [s]", row=2)
    figure.update_yaxes(title="Score", rangemode="tozero", row=2)
    return _laid_out(figure, "", join_header("Amplitude", unit), height=420)


def _milliseconds(first: int, count: int, rate_hz: float) -> np.ndarray:
    return 1000 * (first + np.arange(count)) / rate_hz


def _series(lines: Mapping[str, tuple[np.ndarray, Sequence[float]]]) -> list[go.Scatter]:
    styled = zip(lines.items(), cycle(_COLOURS), cycle(_DASHES))
    return [_line(x, y, name, colour, dash) for (name, (x, y)), colour, dash in styled]


def _line(
    x: Any, y: Any, name: str, colour: str, dash: str = "solid", width: float = 1.6
) -> go.Scatter:
    style = {"color": colour, "width": width, "dash": dash}
    mode = "lines" if len(x) > 1 else "markers"
    return go.Scatter(x=x, y=np.asarray(y), name=plotly_text(name), mode=mode, line=style)


def _laid_out(figure: go.Figure, across: str, up: str, height: int = 340) -> go.Figure:
    return figure.update_layout(
        xaxis_title=across,
        yaxis_title=plotly_text(up),
        height=height,
        margin={"l": 0, "r": 0, "t": 24, "b": 0},
        showlegend=True,
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
    )
