"""The advisers side by side, and the paper's two ways of sampling."""

import altair as alt
import numpy as np
import pandas as pd

from shaftwright.alignment.advice.advisers import METHODS
from shaftwright.alignment.advice.design import HEIGHTS
from shaftwright.alignment.advice.sampling import HALF_RANGE_MM
from shaftwright.alignment.study.study import Study
from shaftwright.alignment.study.trial import MOST_MOVES
from shaftwright.charts.style import NEUTRAL, SERIES

_LEGEND = alt.Legend(title=None, orient="bottom")


def _lines(study: Study, rows: pd.DataFrame, x: alt.X, y: alt.Y) -> alt.LayerChart:
    names = [name for name in METHODS if name in study.curves]
    colours = [SERIES[list(METHODS).index(name)] for name in names]
    colour = alt.Color("method:N", legend=_LEGEND).scale(domain=names, range=colours)
    shape = alt.Shape("method:N", legend=_LEGEND).scale(domain=names)
    base = alt.Chart(rows).encode(x, y, colour)
    points = base.mark_point(filled=True, size=70, opacity=1).encode(shape, tooltip=list(rows))
    return alt.LayerChart(layer=[base.mark_line(), points]).properties(height=300)


def moves_to_tolerance(study: Study) -> alt.LayerChart:
    rows = []
    for name in study.curves:
        needed = [o.moves if o.accepted else np.inf for o in study.outcomes if o.method == name]
        rows += [(name, n, 100 * np.mean(np.less_equal(needed, n))) for n in range(MOST_MOVES + 1)]
    never = study.summary().set_index("Method")["Never accepted"]
    left_out = ", ".join(f"{count} with {name}" for name, count in never.items() if count)
    title = f"Moves. Plants never accepted: {left_out}" if left_out else "Moves"
    return _lines(
        study,
        pd.DataFrame(rows, columns=["method", "moves", "accepted"]),
        alt.X("moves:Q", title=title).axis(tickMinStep=1),
        alt.Y("accepted:Q", title="Plants accepted [%]").scale(domain=[0, 100]),
    )


def learning(study: Study, score: str, exact: bool = False) -> alt.LayerChart:
    """`score` is a column of the study's curve table."""
    rows = study.curve_table(exact)[["Method", "Samples", score]]
    return _lines(
        study,
        rows.set_axis(["method", "samples", "score"], axis="columns"),
        alt.X("samples:Q", title="Measured moves").axis(tickMinStep=1),
        alt.Y("score:Q", title=score).scale(domainMax=1, zero=False),
    )


def ecdf(heights_mm: np.ndarray) -> alt.LayerChart:
    """Each height's empirical distribution, on the uniform one."""
    shares = np.arange(1, len(heights_mm) + 1) / len(heights_mm)
    rows = pd.DataFrame(np.sort(heights_mm, axis=0), columns=list(HEIGHTS)).assign(share=shares)
    x = alt.X("height:Q", title="Height [mm]").scale(domain=[-HALF_RANGE_MM, HALF_RANGE_MM])
    y = alt.Y("share:Q", title="Share of the samples below")
    uniform = pd.DataFrame({"height": [-HALF_RANGE_MM, HALF_RANGE_MM], "share": [0, 1]})
    steps = alt.Chart(rows.melt("share", var_name="point", value_name="height")).encode(
        x, y, alt.Color("point:N", legend=_LEGEND).scale(range=list(SERIES))
    )
    layers = [
        alt.Chart(uniform).mark_line(color=NEUTRAL, strokeDash=[5, 4]).encode(x, y),
        steps.mark_line(interpolate="step-after", strokeWidth=1.5),
    ]
    return alt.LayerChart(layer=layers).properties(height=300)
