"""An envelope spectrum, with a bearing defect's lines marked."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from shaftwright.charts import style
from shaftwright.signals.defect_check import SYMBOLS, DefectCheck, Finding
from shaftwright.signals.harmonics import HARMONICS

_MARK_COLOURS, _MARK_SHAPES = [style.BAD, style.MEASURED], ["circle", "triangle-down"]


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
    if finding.lines and finding == check.leading and finding.outcome != "absent":
        kinds = ["Harmonic", "Sideband"][: 1 + bool(finding.sidebands)]
        rows = [(e.hz, e.height, kinds[bool(e.sideband)]) for e in finding.lines if e.hz < end]
        marks = alt.Chart(pd.DataFrame(rows, columns=["hz", "height", "kind"]))
        legend = alt.Legend(orient="top", title=None)
        colour = alt.Color("kind:N", legend=legend).scale(domain=kinds, range=_MARK_COLOURS)
        shape = alt.Shape("kind:N", legend=legend).scale(domain=kinds, range=_MARK_SHAPES)
        marks = marks.encode(x, y, colour, shape, tooltip=tooltip)
        layers.append(marks.mark_point(filled=True, size=70, opacity=1))
    return alt.LayerChart(layer=layers, height=height)
