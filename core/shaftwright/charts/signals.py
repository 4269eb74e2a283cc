"""Waveforms, spectra and spectrograms."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray
from tsdownsample import MinMaxDownsampler

from shaftwright.charts.style import NEUTRAL, PRIMARY, plotly_text
from shaftwright.files.units import join_header
from shaftwright.signals.denoising import Denoising
from shaftwright.signals.spectra import Spectrogram, Spectrum

Floats = NDArray[np.float64]

_POINTS = 4_000
_DYNAMIC_RANGE_DB = 70


def with_peaks_kept(values: Floats, points: int = _POINTS) -> NDArray[np.int64]:
    """The indices to draw: both ends, and the lowest and highest value of each short stretch."""
    if len(values) <= points:
        return np.arange(len(values))
    extremes = MinMaxDownsampler().downsample(np.ascontiguousarray(values), n_out=points)
    return np.union1d(extremes.astype(np.int64), [0, len(values) - 1])


def waveform_chart(samples: Floats, rate_hz: float, unit: str, start_s: float = 0) -> go.Figure:
    line = _line(samples, 1 / rate_hz, start_s, "Signal", PRIMARY)
    return _figure([line], "Time [s]", join_header("Amplitude", unit), height=300)


def denoising_chart(result: Denoising, rate_hz: float, start_s: float = 0) -> go.Figure:
    lines = [
        _line(result.before, 1 / rate_hz, start_s, "Before", NEUTRAL),
        _line(result.after, 1 / rate_hz, start_s, "After", PRIMARY),
    ]
    figure = _figure(lines, "Time [s]", join_header("Amplitude", result.unit))
    return figure.update_layout(showlegend=True, legend={"orientation": "h", "y": 1.1})


def spectrum_chart(
    spectrum: Spectrum,
    unit: str,
    *,
    logarithmic: bool = False,
    marks: Mapping[float, str] | None = None,
) -> go.Figure:
    """`marks` are labels by frequency."""
    line = _line(spectrum.amplitudes, spectrum.resolution_hz, 0, "Spectrum", PRIMARY, 20_000)
    figure = _figure([line], "Frequency [Hz]", join_header("Peak amplitude", unit))
    for hz, label in (marks or {}).items():
        if hz <= spectrum.frequencies_hz[-1]:
            text = {"text": label, "textangle": -90, "font": {"color": NEUTRAL}}
            figure.add_vline(
                hz, line={"color": NEUTRAL, "width": 1, "dash": "dot"}, annotation=text
            )
    return figure.update_yaxes(type="log" if logarithmic else "linear", exponentformat="power")


def spectrogram_chart(spectrogram: Spectrogram, unit: str, start_s: float = 0) -> go.Figure:
    decibels = 20 * np.log10(np.maximum(spectrogram.amplitudes, 1e-30))
    image = go.Heatmap(
        x=start_s + spectrogram.times_s,
        y=spectrogram.frequencies_hz,
        z=decibels.astype(np.float32),
        zmin=max(decibels.max() - _DYNAMIC_RANGE_DB, np.quantile(decibels, 0.02)),
        zmax=decibels.max(),
        colorscale="Viridis",
        colorbar={"title": plotly_text(f"dB re 1 {unit}".rstrip()), "thickness": 14},
        hovertemplate="%{x:.5g} s, %{y:.5g} Hz: %{z:.1f} dB<extra></extra>",
    )
    return _figure([image], "Time [s]", "Frequency [Hz]", height=400)


def _line(
    values: Floats, step: float, start: float, name: str, colour: str, points: int = _POINTS
) -> go.Scatter:
    drawn = with_peaks_kept(values, points)
    style = {"color": colour, "width": 1}
    return go.Scatter(x=start + step * drawn, y=values[drawn], name=name, mode="lines", line=style)


def _figure(traces: list[go.Scatter], across: str, up: str, height: int = 340) -> go.Figure:
    layout = {
        "xaxis": {"title": across, "exponentformat": "none"},
        "yaxis": {"title": plotly_text(up)},
        "height": height,
        "margin": {"l": 0, "r": 0, "t": 24, "b": 0},
        "showlegend": False,
    }
    return go.Figure(traces, layout)
