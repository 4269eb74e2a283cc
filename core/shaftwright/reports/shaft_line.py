"""The report of a shaft-line calculation."""

from collections.abc import Iterator
from decimal import Decimal
from typing import cast

import pandas as pd

from shaftwright.charts.shaft_drawing import line_drawing
from shaftwright.charts.shaft_line import (
    crank_chart,
    curve_chart,
    load_chart,
    pressure_chart,
)
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line import result_tables as results
from shaftwright.mechanics.line.calculation import Calculation
from shaftwright.mechanics.line.result_tables import CURVES, Row, result_table
from shaftwright.mechanics.line.tables import line_tables
from shaftwright.reports import shaft_installation as installation
from shaftwright.reports.document import Block, Facts, Figure, Report, Section, Signatures
from shaftwright.reports.numbers import Amount
from shaftwright.results import ResultTable

_MOST_COLUMNS = 9
_SIGNS = (
    "x runs forward from the aft end. Offsets, deflections and forces are positive up and to port. "
    "A bearing's load is positive when it carries the shaft, a sagging moment is positive, and so "
    "is a crank deflection that opens the webs with the crankpin at the top or to port."
)


def shaft_line_report(calculation: Calculation, *inputs: str) -> Report:
    """`inputs` say where the line came from, such as its file's name."""
    line = calculation.line
    sections = {
        "Result": _summary(calculation),
        "Checks": _checks(calculation),
        "Bearings": _bearings(calculation),
        "Engine": _engine(calculation),
        "Along the shaft": _curves(calculation),
        "Influence numbers": _influence(calculation),
        "Gap and sag": installation.gap_and_sag(line),
        "Jack-up": installation.jack_up(line),
        "Input data": _inputs(line),
        "Signatures": [Signatures(["Calculated by", "Checked by", "Surveyor"])],
    }
    filled = [Section(heading, list(blocks)) for heading, blocks in sections.items()]
    return Report(
        title="Shaft-line calculation",
        subject=line.name,
        inputs=list(filter(None, [*inputs, line.note])),
        method=_method(line),
        synthetic=line.synthetic,
        sections=[section for section in filled if section.blocks],
    )


def _method(line: ShaftLine) -> str:
    factor = line.shear_factor
    shear = (
        f"{factor.title()}'s shear factor"
        if isinstance(factor, str)
        else f"shear factor {factor:g}"
    )
    theory = (
        f"Timoshenko beam with {shear}" if line.theory == "timoshenko" else "Euler-Bernoulli beam"
    )
    return (
        f"{theory}, at rest, in the vertical and horizontal planes, with bearing clearance and "
        "lift-off and no oil film. The program has no class approval."
    )


def _tables(caption: str, rows: list[Row], **places: int) -> Iterator[ResultTable]:
    """A table in as many parts as the page's width asks for, each with the first column."""
    first, *others = rows[0] if rows else [""]
    parts = -(-len(others) // (_MOST_COLUMNS - 1))
    for part in range(parts):
        shown = [first, *others[part * len(others) // parts : (part + 1) * len(others) // parts]]
        numbered = f"{caption} ({part + 1} of {parts})" if parts > 1 else caption
        yield result_table(
            numbered, ({header: row[header] for header in shown} for row in rows), places
        )


def _summary(calculation: Calculation) -> Iterator[Block]:
    yield calculation.conclusion
    yield Figure(
        "The line, with its diameters enlarged",
        line_drawing(calculation.line).properties(height=190),
    )
    yield from _tables("Bearing loads", results.load_rows(calculation.solutions))
    yield _SIGNS


def _checks(calculation: Calculation) -> Iterator[Block]:
    rows = results.check_rows(calculation.ranked)
    sources: dict[str, int] = {}
    for row in rows:
        row["Source"] = sources.setdefault(row["Source"], len(sources) + 1)
    yield from _tables(
        "Each limit in its worst condition, and every failure, worst first", rows, Source=0
    )
    yield Facts({f"Source {number}": source for source, number in sources.items()})


def _bearings(calculation: Calculation) -> Iterator[Block]:
    yield Figure("Bearing loads", load_chart(calculation).properties(width=600, height=170))
    for name, solution in calculation.solutions.items():
        yield from _tables(f"Bearings: {name}", results.bearing_rows(solution))
    yield from _tables("Relative slopes at the ends", results.slope_rows(calculation.solutions))
    for bearing in calculation.line.bearings:
        if bearing.contact_points > 1:
            yield Figure(
                f"Pressure along {bearing.name}",
                pressure_chart(calculation, bearing.name).properties(height=170),
            )


def _engine(calculation: Calculation) -> Iterator[Block]:
    if calculation.line.engine:
        yield Figure(
            "Vertical crank deflections", crank_chart(calculation).properties(width=600, height=170)
        )
        yield from _tables(
            "Crank deflections and bedplate sag", results.engine_rows(calculation.solutions)
        )


def _curves(calculation: Calculation) -> Iterator[Block]:
    sideways = any(
        at.stations.horizontal_deflection_mm.any() for at in calculation.solutions.values()
    )
    for quantity, title in CURVES.items():
        if sideways or not quantity.startswith("horizontal"):
            chart = curve_chart(calculation, quantity).properties(height=140)
            yield Figure(f"{title}; the dashed rules are the bearings", chart)
    for name, solution in calculation.solutions.items():
        yield from _tables(f"At the bearings and flanges: {name}", results.place_rows(solution))


def _influence(calculation: Calculation) -> Iterator[Block]:
    name, solution = next(iter(calculation.solutions.items()))
    yield from _tables("Influence numbers", results.influence_rows(solution))
    yield (
        "The change of each row's load when a column's bearing is raised by 1 mm. Every bearing is "
        f"taken to stay in contact, a long one on the points that touch in '{name}'."
    )


def _inputs(line: ShaftLine) -> Iterator[Block]:
    yield (
        "A blank cell, or a column left out, has its default: no offset, bore or force, a rigid "
        "bearing from which the shaft lifts freely, and the line's material."
    )
    for title, frame in line_tables(line).items():
        if title == "Segments":
            frame.insert(1, "From x [mm]", [f"{x:.10g}" for x in line.edges_mm[:-1]])
        filled = frame.astype(bool)
        if title in ("General", "Limits") or not filled.iloc[:, 1:].any(axis=None):
            continue
        if "Setting" in frame:
            given = frame[filled["Value"]].itertuples(index=False)
            yield Facts({f"{title}: {name}": _setting(name, text) for name, text in given})
        else:
            frame = frame.loc[:, filled.any()]
            places = {at: max(map(_places, frame[at])) for at in frame if _is_number(at)}
            frame[list(places)] = frame[list(places)].apply(pd.to_numeric)
            yield from _tables(title, cast(list[Row], frame.to_dict("records")), **places)


def _setting(header: str, text: str) -> str | Amount:
    return (
        Amount(float(text), "", _places(text)) if _is_number(header) and ";" not in text else text
    )


def _is_number(header: str) -> bool:
    return header.endswith("]") or header in ("Order", "Contact points", "Deflection factor")


def _places(text: str) -> int:
    """The decimals that were typed."""
    return max(-int(Decimal(text or 0).as_tuple().exponent), 0)
