"""A sea trial's levels against their limits, spectra with their orders, and run-ups."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from shaftwright.charts import style
from shaftwright.files.units import join_header
from shaftwright.signals.sea_trial.acceptance import TrialAcceptance
from shaftwright.signals.sea_trial.excitation import mark_of
from shaftwright.signals.sea_trial.level_check import LevelCheck
from shaftwright.signals.sea_trial.run_up import RunUp

_NUMBER = ".4~r"
_LEAST_DRAWN = 0.02  # of the largest amplitude
_MOST_CURVES = len(style.SERIES) - 1


def levels_chart(trial: TrialAcceptance) -> alt.LayerChart:
    """A bar for each point's velocity, and a tick for its limit."""
    several = len({point.recording for point in trial.levels}) > 1
    frame = pd.DataFrame(
        {
            "point": point.title if several else point.name,
            "level": check.levels.velocity_mm_s,
            "limit": check.limit and check.limit.velocity_mm_s,
            "result": "Over the limit" if check.is_over else "Measured",
        }
        for point, check in trial.levels.items()
    ).astype({"limit": float})
    tints = {"Measured": style.PRIMARY, "Over the limit": style.BAD, "Limit": style.NEUTRAL}
    tints = {name: tint for name, tint in tints.items() if name in (*frame["result"], "Limit")}
    scale = {"domain": list(tints), "range": list(tints.values())}
    colour = alt.Color("result:N", scale=scale, legend={"orient": "top", "title": None})
    up = alt.Y("point:N", sort=None, title=None, axis={"labelLimit": 260, "labelOverlap": False})
    tooltip = [alt.Tooltip(f"{name}:Q", format=_NUMBER) for name in ("level", "limit")]
    bars = (
        alt.Chart(frame).mark_bar(height=14).encode(x=alt.X("level:Q", title="RMS velocity [mm/s]"))
    )
    ticks = alt.Chart(frame.assign(result="Limit")).mark_tick(thickness=3, size=24, opacity=1)
    layers = [
        each.encode(y=up, color=colour, tooltip=tooltip)
        for each in (bars, ticks.encode(x="limit:Q"))
    ]
    return alt.LayerChart(layer=layers, height=alt.Step(30), padding={"left": 16, "right": 8})


def order_spectrum_chart(check: LevelCheck, height: int = 320) -> alt.LayerChart:
    """The velocity spectrum on a logarithmic axis, with the shaft, blade and firing orders."""
    band, frame = (
        check.levels.band,
        pd.DataFrame({"Hz": check.spectrum_hz, "mm_s": check.spectrum_mm_s}),
    )
    span: Any = {"type": "log", "domain": [band.low_hz, band.high_hz], "nice": False}
    x = alt.X("Hz:Q", title="Frequency [Hz]", scale=span, axis={"grid": False})
    top = 1.35 * max(check.spectrum_mm_s, default=1)
    y = alt.Y("mm_s:Q", title="Peak velocity [mm/s]", scale={"domain": [0, top]})
    tooltip = [alt.Tooltip(f"{name}:Q", format=_NUMBER) for name in frame]
    marks = [(each.frequency_hz, mark_of(each.order, each.name)) for each in check.orders]
    cursors = alt.Chart(pd.DataFrame(marks, columns=["Hz", "label"])).encode(x=x)
    labels = cursors.mark_text(angle=270, align="right", y=0, dx=-4, dy=-8, color=style.NEUTRAL)
    layers = [
        cursors.mark_rule(color=style.NEUTRAL, strokeDash=[2, 3]),
        labels.encode(text="label:N"),
        alt.Chart(frame)
        .mark_line(color=style.PRIMARY, strokeWidth=1.2, clip=True)
        .encode(x=x, y=y, tooltip=tooltip),
    ]
    return alt.LayerChart(layer=layers, height=height)


def orders_chart(run_up: RunUp, height: int = 380) -> alt.LayerChart:
    """The largest orders against speed, with each resonance ringed."""
    curves, label = run_up.shown_amplitudes, run_up.excitation.label_of
    drawn = np.sort(np.argsort(-curves.max(axis=1))[:_MOST_CURVES])
    drawn = drawn[curves[drawn].max(axis=1) >= _LEAST_DRAWN * curves.max()]
    names = [label(run_up.orders[at]) for at in drawn]
    frame = pd.concat(
        pd.DataFrame({"rpm": run_up.rpm, "amplitude": curves[at], "order": name})
        for at, name in zip(drawn, names, strict=True)
    )
    x = alt.X("rpm:Q", title="Speed [rpm]", scale={"zero": False, "nice": False})
    axis = style.titled_axis(join_header("Peak amplitude", run_up.shown_unit))
    y = alt.Y("amplitude:Q", axis=axis, scale={"domain": [0, 1.15 * curves.max()]})
    legend = {"orient": "top", "title": None, "columns": 4, "labelLimit": 220}
    colour = alt.Color("order:N", scale={"domain": names, "range": style.SERIES}, legend=legend)
    tooltip = ["order:N", *(alt.Tooltip(f"{at}:Q", format=_NUMBER) for at in ("rpm", "amplitude"))]
    lines = alt.Chart(frame).mark_line(strokeWidth=1.6, point=len(run_up.rpm) < 20)
    peaks = [
        (at.rpm, run_up.height_of(at), f"{at.frequency_hz:.3g} Hz") for at in run_up.resonances
    ]
    rings = alt.Chart(pd.DataFrame(peaks, columns=["rpm", "amplitude", "label"])).encode(x=x, y=y)
    layers = [
        lines.encode(x=x, y=y, color=colour, tooltip=tooltip),
        rings.mark_point(size=110, color=style.BAD),
        rings.mark_text(dy=-15, color=style.BAD, fontWeight="bold").encode(text="label:N"),
    ]
    return alt.LayerChart(layer=layers, height=height)


def waterfall_chart(run_up: RunUp, height: int = 460) -> alt.LayerChart:
    """Each spectrum stands on its speed. Orders run aslant, and resonances straight up."""
    waterfall = run_up.waterfall
    rpm, hz = np.array(waterfall.rpm), np.array(waterfall.frequencies_hz)
    amplitudes = run_up.shown(waterfall.amplitudes, hz)
    rise = 0.18 * (np.ptp(rpm) or 1)  # of the highest peak, in rpm
    frame = pd.DataFrame(
        {
            "Hz": np.tile(hz, len(rpm)),
            "rpm": np.repeat(rpm, len(hz)),
            "amplitude": amplitudes.ravel(),
            "up": (rpm[:, None] + rise * amplitudes / (amplitudes.max() or 1)).ravel(),
        }
    )
    ends = rpm[0], rpm[-1] + rise
    x = alt.X(
        "Hz:Q",
        title="Frequency [Hz]",
        scale={"domain": [0, hz[-1]], "nice": False},
        axis={"grid": False},
    )
    y = alt.Y(
        "up:Q", title="Speed [rpm]", scale={"domain": ends, "nice": False}, axis={"grid": False}
    )
    tooltip = [alt.Tooltip(f"{name}:Q", format=_NUMBER) for name in ("Hz", "rpm", "amplitude")]
    spectra = alt.Chart(frame).mark_line(color=style.PRIMARY, strokeWidth=0.8)
    marked = [
        at for at in run_up.excitation.orders if at * ends[1] / 60 < hz[-1] or at in run_up.orders
    ]
    rays = pd.DataFrame(
        [
            (at * speed / 60, speed, f"{at:g}×")
            for at in marked
            for speed in (ends[0], min(ends[1], 60 * hz[-1] / at))
        ],
        columns=["Hz", "up", "label"],
    )
    modes = pd.DataFrame({"Hz": [mode.frequency_hz for mode in run_up.modes]})
    layers = [
        alt.Chart(rays)
        .mark_line(color=style.NEUTRAL, strokeDash=[2, 3], strokeWidth=1)
        .encode(x=x, y=y, detail="label:N"),
        alt.Chart(rays[1::2])
        .mark_text(align="right", dx=-8, dy=8, color=style.NEUTRAL)
        .encode(x=x, y=y, text="label:N"),
        alt.Chart(modes).mark_rule(color=style.BAD, strokeDash=[6, 4]).encode(x=x),
        spectra.encode(x=x, y=y, detail="rpm:Q", tooltip=tooltip),
    ]
    return alt.LayerChart(layer=layers, height=height)


def waterfall_caption(run_up: RunUp) -> str:
    waterfall = run_up.waterfall
    highest = run_up.shown(waterfall.amplitudes, waterfall.frequencies_hz).max()
    return (
        f"Waterfall: the spectrum at each speed. The tallest stands for {run_up.written(highest)}. "
        "Dotted lines are orders" + ", and dashed lines resonances" * bool(run_up.resonances)
    )
