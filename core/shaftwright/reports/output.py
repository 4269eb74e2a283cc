"""A report as a file: self-contained HTML, PDF, or its tables as a workbook."""

from pathlib import Path

from shaftwright.errors import InputError
from shaftwright.files.atomic import write_atomically
from shaftwright.files.export import xlsx_bytes
from shaftwright.reports.document import Report
from shaftwright.reports.layout import lay_out
from shaftwright.reports.render import to_html, to_pdf
from shaftwright.results import ResultTable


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


def _workbook(report: Report) -> bytes:
    import pandas as pd

    blocks = [block for section in report.sections for block in section.blocks]
    tables = [block for block in blocks if isinstance(block, ResultTable)]
    sheets = {f"{number} {table.caption}": table.frame for number, table in enumerate(tables, 1)}
    about = pd.DataFrame(report.particulars(), columns=[report.title, report.subject + " "])
    return xlsx_bytes({"About": about, **sheets})
