"""Confusion matrices, evidence, and what a network learned."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from shaftwright.charts.style import MEASURED, NEUTRAL, PRIMARY, SERIES
from shaftwright.diagnosis.evaluation import DiagnosisEvaluation
from shaftwright.diagnosis.findings import Evidence
from shaftwright.diagnosis.inspection import Inspection
from shaftwright.diagnosis.wording import chance_words, per_cent

CELL = "cell"
"""The selection of the confusion matrix. Its fields are the numbers `row` and `column`."""
_BLUES, _INK = ["#eef4f9", "#0f5a8c"], "#16232e"
_PER_CENT = alt.Axis(labelExpr="100 * datum.value + ' %'", values=[0, 0.5, 1])
_SHAPES = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down"]


def confusion_chart(evaluation: DiagnosisEvaluation) -> alt.LayerChart:
    """Counts, and per cent of each true class."""
    labels, counts = evaluation.labels, evaluation.confusion()
    shares = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    pairs = zip(counts.flat, shares.flat, strict=True)
    words = [f"{count} · {per_cent(share)}" if count else "" for count, share in pairs]
    tiles, text = _heat_map_layers(
        shares, words, {"True class": labels, "Diagnosis": labels}, top=1
    )
    picked = alt.selection_point(CELL, fields=["row", "column"], empty=False, toggle=False)
    outline = alt.when(picked).then(alt.value(MEASURED)).otherwise(alt.value(None))
    tiles = tiles.mark_rect(cursor="pointer", strokeWidth=3).encode(stroke=outline)
    return (tiles.add_params(picked) + text).properties(height=alt.Step(44))


def chances_chart(chances: dict[str, float], title: str, most: int = 6) -> alt.LayerChart:
    """Shares from 0 to 1, largest first."""
    largest = sorted(chances.items(), key=lambda pair: -pair[1])[:most]
    rows = [(name, share, chance_words(share)) for name, share in largest]
    bars = alt.Chart(pd.DataFrame(rows, columns=["name", "share", "words"])).encode(
        alt.X("share:Q", title=title, scale=alt.Scale(domain=[0, 1.35]), axis=_PER_CENT),
        alt.Y("name:N", sort=None, title=None, axis=alt.Axis(labelLimit=200)),
    )
    words = bars.mark_text(align="left", dx=4, color=NEUTRAL).encode(text="words:N")
    return (bars.mark_bar(color=PRIMARY) + words).properties(height=alt.Step(28))


def evidence_chart(evidence: Evidence) -> alt.LayerChart:
    words = [per_cent(share) if share >= 0.005 else "" for share in np.ravel(evidence.shares)]
    axes = {"Sensor": evidence.sensors, "Band": evidence.bands}
    layers = _heat_map_layers(np.array(evidence.shares), words, axes)
    return alt.LayerChart(layer=layers, height=alt.Step(34))


def sensor_weights_chart(inspection: Inspection) -> alt.LayerChart:
    weights, names = inspection.sensor_weights, inspection.names
    axes = {"Class": names.labels, "Sensor": names.sensors}
    layers = _heat_map_layers(weights, [f"{each:.2f}" for each in weights.flat], axes)
    return alt.LayerChart(layer=layers, height=alt.Step(34))


def curves_chart(curves: dict[str, Any], names: dict[str, str], title: str) -> alt.LayerChart:
    """The curves whose keys are in `names`, with the epoch that was kept."""
    rows = [
        (epoch, name, value)
        for key, name in names.items()
        for epoch, value in enumerate(curves[key], 1)
    ]
    lines = alt.Chart(pd.DataFrame(rows, columns=["Epoch", "curve", "value"])).mark_line(point=True)
    legend = alt.Legend(orient="top", title=None, values=list(names.values()), symbolType="stroke")
    parts = ["Training", "Validation"]
    kept = alt.Chart(pd.DataFrame({"Epoch": [curves["best_epoch"]]})).encode(x="Epoch:Q")
    return lines.encode(
        alt.X("Epoch:Q", axis=alt.Axis(tickMinStep=1, format="d")),
        alt.Y("value:Q", title=title),
        alt.Color("curve:N", scale=alt.Scale(domain=parts, range=SERIES), legend=legend),
        alt.StrokeDash("curve:N", scale=alt.Scale(domain=parts), legend=None),
    ).properties(height=280) + kept.mark_rule(color=NEUTRAL, strokeDash=[4, 4])


def embedding_chart(inspection: Inspection, layer: str) -> alt.Chart:
    points = inspection.embeddings[inspection.names.layers.index(layer)]
    labels = np.take(inspection.names.labels, inspection.classes)
    frame = pd.DataFrame({"across": points[:, 0], "up": points[:, 1], "Class": labels})
    legend = alt.Legend(orient="bottom", columns=2, title=None, labelLimit=200)
    return (
        alt.Chart(frame, title=layer, height=300)
        .mark_point(filled=True, size=35)
        .encode(
            alt.X("across:Q", axis=None),
            alt.Y("up:Q", axis=None),
            alt.Color("Class:N", scale=alt.Scale(range=SERIES), legend=legend),
            alt.Shape("Class:N", scale=alt.Scale(range=_SHAPES), legend=legend),
            tooltip=["Class:N"],
        )
    )


def enlarged(image: np.ndarray, size: int = 224) -> np.ndarray:
    """With square pixels, which a browser would blur."""
    times = max(1, size // len(image))
    return image.repeat(times, axis=0).repeat(times, axis=1)


def _heat_map_layers(
    values: np.ndarray, words: list[str], axes: dict[str, list[str]], top: float = 0
) -> list[alt.Chart]:
    """Tiles, and the words on them. `axes` has the rows' title and names, then the columns'."""
    (down, rows), (across, columns) = axes.items()
    row, column = np.indices(values.shape).reshape(2, -1)
    cells = pd.DataFrame({"row": row, "column": column, "value": values.ravel(), "words": words})
    cells[down], cells[across] = np.take(rows, row), np.take(columns, column)
    top, few = top or float(values.max()) or 1.0, len(columns) <= 5
    base = alt.Chart(cells).encode(
        alt.X(f"{across}:N", sort=columns).axis(labelAngle=0 if few else -35, labelOverlap=False),
        alt.Y(f"{down}:N", sort=rows).axis(labelLimit=220),
        tooltip=[f"{down}:N", f"{across}:N", alt.Tooltip("words:N", title="Value")],
    )
    colour = alt.Color("value:Q", scale=alt.Scale(domain=[0, top], range=_BLUES), legend=None)
    ink = alt.when(alt.datum.value > top / 2).then(alt.value("white")).otherwise(alt.value(_INK))
    text = base.mark_text(fontSize=13 if few else 10).encode(text="words:N", color=ink)
    return [base.mark_rect().encode(colour), text]
