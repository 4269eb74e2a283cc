"""A report as a file: self-contained HTML, PDF, or its tables as a workbook.

The templates get the report as data, so users' text never becomes their source.
"""

import base64
import json
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from shaftwright.errors import InputError
from shaftwright.files.atomic import write_atomically
from shaftwright.files.export import xlsx_bytes
from shaftwright.reports.document import Block, Facts, Report
from shaftwright.reports.layout import STATE_WORDS, Layout, lay_out, notices
from shaftwright.reports.numbers import Amount
from shaftwright.resources import ASSETS
from shaftwright.results import ResultTable, Verdict

_TEMPLATES = ASSETS / "reports"


def report_bytes(report: Report, suffix: str) -> bytes:
    if suffix == ".html":
        return to_html(lay_out(report))
    if suffix == ".pdf":
        return to_pdf(lay_out(report))
    if suffix == ".xlsx":
        return _workbook(report)
    raise InputError(f"A report cannot be a '{suffix}' file. End its name in .html, .pdf or .xlsx.")


def write_report(report: Report, path: Path | str) -> None:
    write_atomically(path, report_bytes(report, Path(path).suffix.lower()))


def to_html(layout: Layout) -> bytes:
    from jinja2 import Environment, FileSystemLoader

    templates = Environment(loader=FileSystemLoader(_TEMPLATES), autoescape=True)
    # As an image, a chart can run no script and its ids meet no other chart's.
    templates.filters["base64"] = lambda text: base64.b64encode(text.encode()).decode()
    return templates.get_template("report.html").render(layout).encode()


def to_pdf(layout: Layout) -> bytes:
    import typst

    try:
        # PDF/A keeps for a ship's life, and it forbids the empty box of a missing letter.
        return typst.compile(
            str(_TEMPLATES / "report.typ"),
            sys_inputs={"report": json.dumps(layout)},
            pdf_standards="a-2b",
        )
    except typst.TypstError as error:
        raise InputError(
            f"The PDF cannot be written: {error.message}. Install a font for that script, such as "
            "one of the Noto family, or write the report as HTML."
        ) from error


def _workbook(report: Report) -> bytes:
    """A sheet of particulars, one of the verdicts, facts and notes, and one for each table."""
    about = [(notice.headline, notice.detail) for notice in notices(report)] + report.particulars()
    blocks = [(section.heading, block) for section in report.sections for block in section.blocks]
    findings = [(heading, *row) for heading, block in blocks for row in _findings(block)]
    tables = [block for _, block in blocks if isinstance(block, ResultTable)]
    return xlsx_bytes(
        {
            "About": pd.DataFrame(about, columns=[report.title, report.subject + " "]),
            "Findings": pd.DataFrame(findings, columns=["Section", "Item", "Value", "Unit"]),
            **{f"{number} {table.caption}": table.frame for number, table in enumerate(tables, 1)},
        }
    )


def _findings(block: Block) -> Iterator[tuple[str, object, str | None]]:
    if isinstance(block, str):
        yield "Note", block, None
    elif isinstance(block, Verdict):
        word = STATE_WORDS[block.state]
        yield f"Verdict: {word}" if word else "Result", block.headline, None
        if block.detail:
            yield "Detail", block.detail, None
        yield from (("Not checked", each, None) for each in block.not_checked)
    elif isinstance(block, Facts):
        for name, fact in block.entries.items():
            yield (name, fact.value, fact.unit) if isinstance(fact, Amount) else (name, fact, None)
