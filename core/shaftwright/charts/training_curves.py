"""The loss curves of several networks, side by side."""

from collections.abc import Mapping, Sequence

import altair as alt
import pandas as pd

from shaftwright.charts import style


def loss_chart(curves: Mapping[str, Sequence[float]], step: str, loss: str) -> alt.Chart:
    """Named curves of a loss, on a logarithmic scale."""
    frame = pd.DataFrame(
        [(name, at + 1, value) for name, curve in curves.items() for at, value in enumerate(curve)],
        columns=["name", "step", "loss"],
    )
    legend = {"title": None, "orient": "top", "labelLimit": 260, "columns": 2}
    colours = {"domain": list(curves), "range": style.SERIES}
    return (
        alt.Chart(frame[frame["loss"] > 0], height=340)
        .mark_line()
        .encode(
            x=alt.X("step:Q", title=step, axis={"tickMinStep": 1}, scale={"nice": False}),
            y=alt.Y("loss:Q", title=loss, scale={"type": "log"}),
            color=alt.Color("name:N", scale=colours, legend=legend),
            strokeDash=alt.StrokeDash("name:N", scale={"domain": list(curves)}, legend=legend),
            tooltip=["name:N", "step:Q", alt.Tooltip("loss:Q", format=".3~g")],
        )
    )
