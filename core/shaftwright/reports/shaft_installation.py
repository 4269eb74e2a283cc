"""What the yard sets and the surveyor witnesses on board: gap and sag, and jack-up loads."""

from collections.abc import Iterator

from shaftwright.alignment.fitting.gap_sag import SIGNS, open_line
from shaftwright.alignment.measurements.jack_model import JackModel
from shaftwright.charts.fitting import open_line_chart
from shaftwright.errors import InputError
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.result_tables import result_table
from shaftwright.reports.document import Block, Figure


def gap_and_sag(line: ShaftLine) -> Iterator[Block]:
    if not line.flanges:
        return
    try:
        opened = open_line(line)
    except InputError as error:
        yield f"Not calculated. {error}"
        return
    flanges, supports = opened.tables()
    yield flanges
    yield f"For the line as drawn, with every flange open. {SIGNS}"
    yield from opened.notes
    yield Figure("The uncoupled line", open_line_chart(opened).properties(height=190))
    yield supports


def jack_up(line: ShaftLine) -> Iterator[Block]:
    rows = []
    for bearing in (at for at in line.bearings if at.jack_x_mm is not None):
        try:
            jack = JackModel(line, bearing.name)
            load, factor = jack.bearing_load_kN, jack.factors.intercept
        except InputError as error:
            yield f"Not calculated. {error}"
            continue
        rows.append(
            {"Bearing": bearing.name, "Jack at x [mm]": jack.jack_x_mm, "Bearing load [kN]": load}
            | {"Correction factor": factor, "Jack load [kN]": load / factor}
            | {"Gradient [kN/mm]": jack.gradient_kN_mm}
            | ({"Freed first": ", ".join(jack.also_freed)} if jack.also_freed else {})
        )
    if rows:
        yield result_table("Jack-up loads to expect", rows)
        yield (
            "For the line as drawn. The jack load is the mean of the lifting and lowering lines, "
            "extended to zero lift. The correction factor turns it into the bearing's load."
        )
