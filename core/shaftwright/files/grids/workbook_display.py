"""Where Excel shows something else than a cell's value: percentages, and hidden rows and columns.

Calamine reads values only, and openpyxl is ten times slower, so the xlsx is searched directly.
"""

import io
import posixpath
import re
import zipfile
from itertools import product
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import fromstring

from shaftwright.files.grids.options import column_number

_PERCENT_FORMATS = {"9", "10"}  # built in: ECMA-376 part 1, 18.8.30


class CellDisplay(NamedTuple):
    """Rows and columns count from 1."""

    percentages: list[tuple[int, int]]
    hidden_rows: set[int]
    hidden_columns: set[int]


def display_of(path: Path, title: str) -> CellDisplay:
    return _of_xlsx(path, title) if zipfile.is_zipfile(path) else _of_xls(path, title)


def _is_percentage(number_format: str) -> bool:
    """A percent sign in quotes or after a backslash is only a label, and scales nothing."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].', "", number_format)


def _of_xlsx(path: Path, title: str) -> CellDisplay:
    with zipfile.ZipFile(path) as archive:
        sheets = fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        entry = next(sheet.attrib for sheet in sheets if sheet.get("name") == title)
        link = next(value for key, value in entry.items() if key.endswith("}id"))
        links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
        xml = archive.read(posixpath.join("/xl", target)[1:])
        has_styles = "xl/styles.xml" in archive.namelist()
        styles = fromstring(archive.read("xl/styles.xml") if has_styles else "<none/>")
    formats = _PERCENT_FORMATS | {
        each.get("numFmtId")
        for each in styles.iterfind("{*}numFmts/*")
        if _is_percentage(each.get("formatCode", ""))
    }
    in_use = enumerate(styles.iterfind("{*}cellXfs/*"))
    percent = "|".join(str(index) for index, style in in_use if style.get("numFmtId") in formats)
    cells = [re.split(r"(\d+)", cell["r"]) for cell in _tags(xml, "c", "s", percent)]
    spans = _tags(xml, "col", "hidden", "1|true")
    return CellDisplay(
        [(int(row), column_number(letters)) for letters, row, _ in cells],
        {int(row["r"]) for row in _tags(xml, "row", "hidden", "1|true")},
        {n for span in spans for n in range(int(span["min"]), min(int(span["max"]), 2**14) + 1)},
    )


def _tags(xml: bytes, tag: str, key: str, values: str) -> list[dict[str, str]]:
    """The attributes of each such tag whose `key` has one of these values."""
    if not values or f" {key}=".encode() not in xml:
        return []
    found = re.findall(
        rf"""<(?:\w+:)?{tag}(?=[^<>]* {key}=["'](?:{values})["'])( [^<>]*)""".encode(), xml
    )
    return [dict(re.findall(r"""(\w+)=["']([^"']*)""", each.decode())) for each in found]


def _of_xls(path: Path, title: str) -> CellDisplay:
    import xlrd

    with xlrd.open_workbook(path, io.StringIO(), formatting_info=True, on_demand=True) as book:
        sheet = book.sheet_by_name(title)
        formats = {key for key, f in book.format_map.items() if _is_percentage(f.format_str or "")}
        percent = {style.xf_index for style in book.xf_list if style.format_key in formats}
        cells = product(range(sheet.nrows), range(sheet.ncols)) if percent else ()
        return CellDisplay(
            [(r + 1, c + 1) for r, c in cells if sheet.cell_xf_index(r, c) in percent],
            {r + 1 for r, row in sheet.rowinfo_map.items() if row.hidden},
            {c + 1 for c, column in sheet.colinfo_map.items() if column.hidden},
        )
