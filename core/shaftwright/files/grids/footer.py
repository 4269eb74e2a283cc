"""Totals and remarks below a table."""

import re

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files.grids.cells import RowBlock, is_blank, is_number, numbers_of, text_of
from shaftwright.files.grids.layout import DETAIL, Numbered, TableLayout
from shaftwright.files.text import quoted

_SUMMARY = re.compile(
    r"(?:grand |sub)?(?:totals?|sum|summe|gesamt|mean|average|avg|mittelwert|median|min|max"
    r"|minimum|maximum|std|stdev|count|合计|总计|平均|平均值|合計|합계|평균)[.:]?"
)


def without_footer(rows: list[Numbered], layout: TableLayout) -> tuple[list[Numbered], list[str]]:
    """The body without its closing totals and remarks, and a note on each row left out."""
    end = len(rows)
    for index in range(len(rows) - 1, max(0, len(rows) - 30), -1):
        number, row = rows[index]
        filled = [i for i, cell in enumerate(row) if not is_blank(cell)]
        label = text_of(row[filled[0]])
        # "# 2 bearing" beside its numbers is a name, not a comment.
        named = filled[0] not in layout.numeric and any(is_number(row[i]) for i in filled)
        if _SUMMARY.fullmatch(label.casefold()) or (label.startswith(("```", "# ")) and not named):
            end = index
        elif len(layout.headers) < 2 or any(is_number(row[i]) for i in filled):
            break
        elif number > rows[index - 1][0] + 1 and (len(filled) == 1 or DETAIL.match(label)):
            # Words below an empty row are a remark only where they cannot be an unfinished row.
            if filled[0] in layout.numeric or DETAIL.match(label) or label.count(" ") > 2:
                end = index
        elif len(filled) == 1 and filled[0] in layout.numeric and len(layout.numeric) > 1:
            end = index
    notes = [
        f"Row {number} ({quoted(' '.join(map(text_of, row)))}) is a footer and was left out."
        for number, row in rows[end:]
    ]
    return rows[:end], notes


def refuse_bare_totals(block: RowBlock, layout: TableLayout, name: str) -> None:
    """A last row that sums every column would pass for a measurement."""
    if len(block.rows) < 4 or not layout.has_header:
        return
    summed = 0
    for place in layout.numeric & set(range(len(block.runs))):
        try:
            values = numbers_of(block.runs[place], layout.notation, layout.headers[place][1])
        except InputError:
            return
        if np.isnan(values[-1]) or np.count_nonzero(values[:-1]) < 3:
            continue
        with np.errstate(all="ignore"):
            if not np.isclose(values[-1], np.nansum(values[:-1]), rtol=1e-4):
                return
        summed += 1
    if summed >= 2:
        raise InputError(
            f"{name}, row {block.rows[-1]}: it holds the sums of the rows above. Delete it, or "
            "write 'Total' in its first cell."
        )
