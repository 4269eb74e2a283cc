"""What the yard sets and the surveyor witnesses on board: gap and sag, and jack-up loads."""

from collections.abc import Iterator

import pandas as pd

from shaftwright.alignment.fitting.gap_sag import SIGNS, open_line
from shaftwright.alignment.measurements.jack_model import JackModel
from shaftwright.charts.fitting import open_line_chart
from shaftwright.errors import InputError
from shaftwright.mechanics.line import ShaftLine
from shaftwright.reports.document import Block, Figure
from shaftwright.reports.shaft_results import decimals
from shaftwright.results import ResultTable


def gap_and_sag(line: ShaftLine) -> Iterator[Block]:
    if not line.flanges:
        return
    try:
        opened = open_line(line)
    except InputError as error:
        yield f"Not calculated. {error}"
        return
    flanges, supports = opened.table(), opened.support_table()
    yield ResultTable("Gap and sag", flanges, decimals(flanges) | {"Diameter [mm]": 0})
    yield f"For the line as drawn, with every flange open. {SIGNS}"
    yield from opened.notes
    yield Figure("The uncoupled line", open_line_chart(opened).properties(height=190))
    yield ResultTable("Supports of the uncoupled line", supports, decimals(supports))


def jack_up(line: ShaftLine) -> Iterator[Block]:
    rows = []
    for bearing in (at for at in line.bearings if at.jack_x_mm is not None):
        try:
            jack = JackModel(line, bearing.name)
            load, factor = jack.bearing_load_kN, jack.factors.intercept
        except InputError as error:
            yield f"Not calculated. {error}"
            continue
        figures = jack.jack_x_mm, load, factor, load / factor, jack.gradient_kN_mm
        rows.append((bearing.name, *figures, ", ".join(jack.also_freed)))
    if rows:
        headers = ["Bearing", "Jack at x [mm]", "Bearing load [kN]", "Correction factor"]
        headers += ["Jack load [kN]", "Gradient [kN/mm]", "Freed first"]
        table = pd.DataFrame(rows, columns=headers)
        table = table if table["Freed first"].any() else table.iloc[:, :-1]
        places = decimals(table) | {"Jack at x [mm]": 0, "Correction factor": 3}
        yield ResultTable("Jack-up loads to expect", table, places)
        yield (
            "For the line as drawn. The jack load is the mean of the lifting and lowering lines, "
            "extended to zero lift. The correction factor turns it into the bearing's load."
        )
