"""Torsional stress and torque against speed, mode shapes, and a measured run-up over them."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from shaftwright.charts import style
from shaftwright.mechanics.beam import Array
from shaftwright.signals.sea_trial.run_up import RunUp
from shaftwright.vibration.torsion import TorsionalVibration
from shaftwright.vibration.torsion.checks import TorsionCurve

_ORDERS_SHOWN, _MODES_SHOWN, _MASSES_NAMED = 3, 3, 30
_SOLID, _DASHED, _DOTTED = [1, 0], [7, 4], [2, 3]
_ORDER_COLOURS = (style.GOOD, "#17a9b8", style.NEUTRAL)
_LEGEND = {"orient": "bottom", "columns": 3, "labelLimit": 240, "symbolType": "stroke"}

Lines = Mapping[str, tuple[Array, Array, str, list[int]]]
"""By label: speeds, values, colour and dashes."""


def response_chart(
    result: TorsionalVibration, curve: TorsionCurve, height: int = 470
) -> alt.LayerChart:
    """The synthesis with its limits and its largest orders. Barred ranges are shaded."""
    rpm = result.rpm
    lines = {
        "Normal firing" if result.misfires else "All orders": (
            rpm,
            curve.normal,
            style.PRIMARY,
            _SOLID,
        )
    }
    if result.misfires:
        lines["Worst misfiring"] = rpm, curve.values(misfiring=True), "#9467bd", _DASHED
    lines["Continuous limit"] = rpm, curve.continuous, style.CAUTION, _SOLID
    lines["Transient limit"] = rpm, curve.transient, style.BAD, _DASHED
    largest = sorted(curve.orders, key=lambda label: -curve.orders[label].max())[:_ORDERS_SHOWN]
    for label, colour in zip(
        largest if len(curve.orders) > 1 else (), _ORDER_COLOURS, strict=False
    ):
        lines[label] = rpm, curve.orders[label], colour, _DOTTED
    drawn = _lines(lines, f"{curve.quantity} [{curve.unit}]")
    return alt.LayerChart(layer=[*_barred(result), drawn], height=height)


def run_up_chart(result: TorsionalVibration, run_up: RunUp) -> alt.LayerChart:
    """The measured order that resonates most, over the calculation.

    Each is drawn as a share of its own peak, as a sensor seldom measures the stress itself.
    """
    amplitudes, speeds = run_up.shown_amplitudes, np.array(run_up.rpm)
    order = run_up.orders[int(amplitudes.max(axis=1).argmax())]
    if run_up.modes:
        order = max(run_up.modes, key=run_up.height_of).order
    measured = amplitudes[run_up.orders.index(order)]
    lines = {
        f"Measured, order {order:g}": (
            speeds,
            100 * measured / measured.max(),
            style.MEASURED,
            _SOLID,
        )
    }
    if result.curves:
        values = result.ranked_curves[0].normal
        lines["Calculated, all orders"] = (
            result.rpm,
            100 * values / values.max(),
            style.PRIMARY,
            _SOLID,
        )
    reach = 1.25 * speeds[-1]
    for number, mode in enumerate(result.modes[:_MODES_SHOWN], 1):
        if (rpm := 60 * mode.frequency_Hz / order) < reach:
            label, colour = f"Mode {number} at order {order:g}", _ORDER_COLOURS[number - 1]
            lines[label] = np.array([rpm, rpm]), np.array([0.0, 100.0]), colour, _DASHED
    return alt.LayerChart(
        layer=[*_barred(result), _lines(lines, "Of its own peak [%]")], height=400
    )


def mode_chart(result: TorsionalVibration, height: int = 400) -> alt.LayerChart:
    """The first modes at each mass. A line follows each spring, so a branch shows as one."""
    system = result.system
    shown = [at for at, each in enumerate(system.inertias) if each.row or each.kg_m2]
    pairs = [spring.ends for spring in system.springs if spring.row and spring.ends[1] in shown]
    on_line = [at for at, each in enumerate(system.inertias) if each.row is None][::-1]
    if on_line:
        # The line's own places follow, from the join aft.
        kept = [at for at in on_line if at in shown or at == on_line[0] or len(shown) < 2]
        join = [spring.ends for spring in system.springs if spring.ends[1] == on_line[0]]
        pairs += [
            *(ends for ends in join if ends[0] not in on_line),
            *pairwise(kept),
        ]
        shown = [at for at in shown if at not in on_line] + kept
    place = {at: number for number, at in enumerate(shown, 1)}
    labels = {at: f"{place[at]}. {system.inertias[at].name}" for at in shown}
    rows = [
        (f"Mode {number}: {mode.frequency_Hz:.4g} Hz", spring, labels[at], mode.shape[at])
        for number, mode in enumerate(result.modes[:_MODES_SHOWN], 1)
        for spring, ends in enumerate(pairs)
        for at in ends
    ]
    frame = pd.DataFrame(rows, columns=["Mode", "spring", "Mass", "Amplitude"]).round(4)
    axis: dict[str, Any] = {"labelAngle": -40, "labelOverlap": len(shown) > _MASSES_NAMED}
    lines = (
        alt.Chart(frame)
        .mark_line(point=True)
        .encode(
            x=alt.X("Mass:N", sort=list(labels.values()), title=None, axis=axis),
            y=alt.Y("Amplitude:Q", title="Relative amplitude", scale={"domain": [-1, 1]}),
            color=alt.Color("Mode:N", title=None, scale={"range": style.SERIES}, legend=_LEGEND),
            strokeDash=alt.StrokeDash("Mode:N", title=None, legend=_LEGEND),
            detail="spring:N",
            tooltip=["Mode:N", "Mass:N", "Amplitude:Q"],
        )
    )
    return alt.LayerChart(layer=[lines], height=height)


def _lines(lines: Lines, title: str) -> alt.Chart:
    lines = {label: at for label, at in lines.items() if np.isfinite(at[1]).any()}
    frame = pd.concat(
        pd.DataFrame({"Curve": label, "rpm": rpm, "value": values}).dropna()
        for label, (rpm, values, _, _) in lines.items()
    )
    colours, dashes = (
        {"domain": [*lines], "range": [at[i] for at in lines.values()]} for i in (2, 3)
    )
    return (
        alt.Chart(frame.round(4))
        .mark_line(strokeWidth=2)
        .encode(
            x=alt.X("rpm:Q", title="Speed [rpm]", scale={"zero": False, "nice": False}),
            y=alt.Y("value:Q", title=title),
            color=alt.Color("Curve:N", title=None, scale=colours, legend=_LEGEND),
            strokeDash=alt.StrokeDash("Curve:N", title=None, scale=dashes, legend=_LEGEND),
            tooltip=[
                "Curve:N",
                alt.Tooltip("rpm:Q", title="Speed [rpm]", format=".1f"),
                alt.Tooltip("value:Q", title=title, format=".3~r"),
            ],
        )
    )


def _barred(result: TorsionalVibration) -> list[alt.Chart]:
    if not result.speeds_to_avoid:
        return []
    ranges = np.clip(
        [(at.low_rpm, at.high_rpm) for at in result.speeds_to_avoid], *result.rpm[[0, -1]]
    )
    frame = pd.DataFrame(ranges, columns=["rpm", "to"]).assign(middle=ranges.mean(axis=1))
    across = alt.X("rpm:Q", title="Speed [rpm]"), alt.X("middle:Q", title="Speed [rpm]")
    return [
        alt.Chart(frame).mark_rect(color=style.BAD, opacity=0.12).encode(across[0], x2="to:Q"),
        alt.Chart(frame)
        .mark_text(text="Barred", color=style.BAD, baseline="bottom", dy=-3)
        .encode(across[1], y=alt.value(0)),
    ]
