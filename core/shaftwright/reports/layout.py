"""A report as plain data, numbered and formatted once for both the HTML and the PDF template."""

import re
from collections.abc import Iterator
from itertools import count
from typing import Any

import pandas as pd

from shaftwright.charts.style import SERIES
from shaftwright.reports.document import Block, Facts, Figure, Report, Signatures
from shaftwright.reports.numbers import column_decimals, printed
from shaftwright.results import ResultTable, Verdict

Layout = dict[str, Any]

# Print may have no colour, so a word goes with it.
STATE_WORDS = {"good": "Good", "caution": "Watch", "bad": "Act", "neutral": ""}

_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
_CHART_WIDTH = 600
_CHART_CONFIG = {
    "font": "sans-serif",
    "view": {"continuousWidth": _CHART_WIDTH, "continuousHeight": 200, "stroke": None},
    "axis": {"gridColor": "#e6ebf0", "domainColor": "#8793a1", "titleFontWeight": "normal"},
    "range": {"category": list(SERIES)},
}


def lay_out(report: Report) -> Layout:
    tables, figures = count(1), count(1)
    layout = {
        "title": report.title,
        "subject": report.subject,
        "synthetic": report.synthetic,
        "out_of_date": bool(report.out_of_date),
        "notices": [_verdict(notice) | {"word": ""} for notice in notices(report)],
        "particulars": report.particulars(),
        "sections": [
            {
                "heading": f"{number}  {section.heading}",
                "signed": any(isinstance(block, Signatures) for block in section.blocks),
                "blocks": [_block(block, tables, figures) for block in section.blocks],
            }
            for number, section in enumerate(report.sections, 1)
        ],
    }
    return _printable(layout)


def notices(report: Report) -> list[Verdict]:
    """What a reader must know before anything else."""
    found = []
    if report.out_of_date:
        found.append(Verdict("Out of date", "caution", "\n".join(report.out_of_date)))
    if report.synthetic:
        detail = "This report is not the record of a real ship."
        found.append(Verdict("Synthetic data", "caution", detail))
    return found


def _printable(part: Any) -> Any:
    """Control characters come with pasted text. No font has them, and they abort vl-convert."""
    if isinstance(part, dict):
        return {_printable(key): _printable(value) for key, value in part.items()}
    if isinstance(part, list | tuple):
        return [_printable(value) for value in part]
    return _UNPRINTABLE.sub(" ", part) if isinstance(part, str) else part


def _block(block: Block, tables: Iterator[int], figures: Iterator[int]) -> Layout:
    if isinstance(block, str):
        return {"kind": "paragraph", "text": block}
    if isinstance(block, Verdict):
        return _verdict(block)
    if isinstance(block, Facts):
        return {"kind": "facts", "entries": [(n, _cell(v)) for n, v in block.entries.items()]}
    if isinstance(block, ResultTable):
        return {
            "kind": "table",
            "caption": f"Table {next(tables)}. {block.caption}",
            **_cells(block),
        }
    if isinstance(block, Figure):
        caption = f"Figure {next(figures)}. {block.caption}"
        return {"kind": "figure", "caption": caption, "svg": _svg(block)}
    return {"kind": "signatures", "roles": list(block.roles)}


def _verdict(verdict: Verdict) -> Layout:
    return {
        "kind": "verdict",
        "state": verdict.state,
        "word": STATE_WORDS[verdict.state],
        "headline": verdict.headline,
        "detail": verdict.detail,
        "not_checked": verdict.not_checked_text,
    }


def _cells(table: ResultTable) -> Layout:
    frame, decimals = table.frame, column_decimals(table.frame, table.decimals)
    columns = [[_cell(value, decimals.get(name)) for value in frame[name]] for name in frame]
    return {
        "headers": [str(name) for name in frame],
        "numeric": [dtype.kind in "fiu" for dtype in frame.infer_objects().dtypes],
        "rows": list(zip(*columns, strict=True)),
    }


def _cell(value: Any, decimals: int | None = None) -> str:
    if pd.isna(value):
        return "–"
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if pd.api.types.is_number(value):
        return printed(value, decimals)
    return str(value)


def _svg(figure: Figure) -> str:
    import altair as alt
    import vl_convert

    with alt.data_transformers.enable("default", max_rows=None):
        spec = figure.chart.to_dict(validate=False)
    spec["config"] = _CHART_CONFIG | spec.get("config", {}) | {"view": _CHART_CONFIG["view"]}
    if spec.get("width") == "container":
        spec["width"] = _CHART_WIDTH
    return vl_convert.vegalite_to_svg(_printable(spec), allowed_base_urls=[])
