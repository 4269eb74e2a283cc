"""The report of a shaft-line calculation, as it is submitted to class."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cache, partial
from typing import Any, cast

import pandas as pd

from shaftwright.charts.fitting import envelope_chart
from shaftwright.charts.oil_film import film_chart, pressure_map
from shaftwright.charts.shaft_drawing import line_drawing
from shaftwright.charts.shaft_line import (
    crank_chart,
    curve_chart,
    load_chart,
    pressure_chart,
)
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line import result_tables as results
from shaftwright.mechanics.line.applied_limits import rule_set_of
from shaftwright.mechanics.line.calculation import Calculation
from shaftwright.mechanics.line.checks import flange_loads
from shaftwright.mechanics.line.film_tables import film_rows, lubricant_rows, running_rows
from shaftwright.mechanics.line.result_tables import CURVES, Row, result_table
from shaftwright.mechanics.line.tables import line_tables
from shaftwright.mechanics.line.vibration_data import OF_A_BEARING, OF_A_LOAD
from shaftwright.mechanics.part_tables import header
from shaftwright.reports import shaft_installation as installation
from shaftwright.reports.document import Block, Facts, Figure, Report, Section, Signatures
from shaftwright.reports.numbers import Amount
from shaftwright.reports.shaft_particulars import (
    completeness,
    condition_rows,
    document_name,
    missing_inputs,
    particulars,
    rules_in_words,
)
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
    return Report(
        title="Shaft-line calculation",
        subject=document_name(line),
        inputs=list(filter(None, [*inputs, line.note])),
        method=_method(line),
        synthetic=line.synthetic,
        sections=_Sections(calculation),
    )


class _Sections(Sequence[Section]):
    """Made when first read. The tolerances take seconds, and a page shows only the inputs."""

    def __init__(self, calculation: Calculation) -> None:
        self._made = cache(partial(_sections, calculation))

    def __len__(self) -> int:
        return len(self._made())

    def __getitem__(self, index: Any) -> Any:
        return self._made()[index]


def _sections(calculation: Calculation) -> list[Section]:
    line = calculation.line
    sections = {
        "Result": _summary(calculation),
        "Ship and drive": particulars(line),
        "Conditions": _conditions(calculation),
        "Checks": _checks(calculation),
        "Bearings": _bearings(calculation),
        "Running conditions and their films": _running(calculation),
        "Gearbox" if line.gear_bearings else "Engine": _drive(calculation),
        "Along the shaft": _curves(calculation),
        "Influence numbers": _influence(calculation),
        "Slope boring": installation.slope_boring(line),
        "Gap and sag": installation.gap_and_sag(line),
        "Jack-up": installation.jack_up(line),
        "Tolerances": installation.tolerances(line),
        "Installation procedure": installation.procedure(line),
        "What was not checked": _left_out(calculation),
        "Input data": _inputs(line),
        "Signatures": [Signatures(["Calculated by", "Checked by", "Surveyor"])],
    }
    filled = [Section(heading, list(blocks)) for heading, blocks in sections.items()]
    return [section for section in filled if section.blocks]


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
    films = "At rest, with no lubricating film."
    if any(line.condition(name).rpm for name in line.condition_names):
        films = "In running conditions the films follow Reynolds' equation, coupled to the shaft."
    return (
        f"{theory}, in the vertical and horizontal planes, with bearing clearance and lift-off. "
        f"{films} Neither the program nor this calculation has class approval."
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
    if missing_inputs(calculation.line):
        yield completeness(calculation.line)
    yield Figure(
        "The line, with its diameters enlarged",
        line_drawing(calculation.line).properties(height=190),
    )
    yield from _tables("Bearing loads", results.load_rows(calculation.solutions))
    yield _SIGNS


def _conditions(calculation: Calculation) -> Iterator[Block]:
    places = {"Propeller immersed [%]": 0, "Engine [°C]": 0}
    places |= {"Draught aft [m]": 2, "Draught forward [m]": 2}
    yield from _tables("The conditions calculated", condition_rows(calculation.line), **places)
    yield from _tables(
        "Offsets, with heat and hull deflection", results.offset_rows(calculation.solutions)
    )


def _checks(calculation: Calculation) -> Iterator[Block]:
    line, rows = calculation.line, results.check_rows(calculation.ranked)
    note = rule_set_of(line).note if line.rules or line.rule_set else ""
    yield (
        f"Limits: {rules_in_words(line)}. {note} A confirmed figure was read in a copy of its "
        "source. An unconfirmed one was not, and is to be verified."
    ).replace("  ", " ")
    if line.maker.aft_main_may_unload_cold:
        yield (
            f"The maker allows {line.main_bearings[0].name} to be unloaded when cold "
            f"({line.maker.source or 'no document named'})."
        )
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
        rows = results.bearing_rows(solution)
        for row in rows:
            del row["x [mm]"]  # so that the table fits across the page
        yield from _tables(f"Bearings: {name}", rows)
    yield from _tables("Relative slopes at the ends", results.slope_rows(calculation.solutions))
    for bearing in calculation.line.bearings:
        if bearing.contact_points > 1:
            yield Figure(
                f"Pressure along {bearing.name}",
                pressure_chart(calculation, bearing.name).properties(height=170),
            )


def _running(calculation: Calculation) -> Iterator[Block]:
    line, solutions = calculation.line, calculation.solutions
    if not (running := running_rows(line)):
        yield "None is calculated, because no condition has an rpm."
        return
    notes = {row["Condition"]: row.pop("Note") for row in running}
    yield from _tables("Running conditions", running)
    yield Facts({name: note for name, note in notes.items() if note})
    yield from _tables("Lubricants and linings", lubricant_rows(solutions))
    yield from _tables("Films", film_rows(solutions))
    yield (
        "The load's angle runs from the bottom towards port. The lowest speed with a full film is "
        "that of this calculation, under the same loads, and is no class society's criterion."
    )
    stern = min(line.bearings, key=lambda at: at.x_mm).name
    films = {name: at.films[stern] for name, at in solutions.items() if at.films}
    if full := {name: film.min_film_mm or 0 for name, film in films.items() if film.map}:
        thinnest = min(full, key=full.__getitem__)
        along, unrolled = film_chart(calculation, stern), pressure_map(films[thinnest])
        yield Figure(f"The film along {stern}", along.properties(height=170))
        yield Figure(f"Its pressure in '{thinnest}'", unrolled.properties(width=480, height=190))


def _drive(calculation: Calculation) -> Iterator[Block]:
    line, rows, loads = calculation.line, [], {}
    for name, solution in calculation.solutions.items():
        if solution.line.running_rpm:
            continue
        row: Row = {"Condition": name}
        if line.engine_flange_mm is not None:
            moment, shear = map(float, flange_loads(solution.response))
            loads[name] = moment, shear
            row |= {"Flange moment [kNm]": moment, "Flange shear [kN]": shear}
        if line.gear_bearings:
            aft, forward = (solution.bearings[at.name].load_kN for at in line.gear_bearings)
            row |= {"Aft bearing [kN]": aft, "Forward bearing [kN]": forward}
            row["Difference [kN]"] = aft - forward
        rows += [row] * (len(row) > 1)
    yield from _tables("Loads for the maker, at rest", rows)
    if loads:
        yield (
            f"The flange's loads are those just aft of x = {line.engine_flange_mm:g} mm. A "
            "positive shear pushes the flange up."
        )
    if line.maker.envelope_moment_kNm:
        chart = envelope_chart(line.maker, loads).properties(width=380, height=200)
        yield Figure("The flange's loads in the maker's envelope", chart)
    if line.engine:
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


def _left_out(calculation: Calculation) -> Iterator[Block]:
    lists = {
        "Not checked": calculation.conclusion.not_checked,
        "Not given": missing_inputs(calculation.line),
    }
    for title, entries in lists.items():
        if entries:
            yield Facts({title: "\n".join(f"– {words}" for words in entries)})


def _inputs(line: ShaftLine) -> Iterator[Block]:
    yield (
        "A blank cell, or a column left out, has its default: no offset, bore or force, a rigid "
        "bearing from which the shaft lifts freely, and the line's material."
    )
    elsewhere = "General", "Limits", "Drive", "Thrust bearing", "Vibration"
    titles = [title for title in line_tables(line) if title not in elsewhere]
    yield from input_data(line, titles, left_out=OF_A_LOAD | OF_A_BEARING)


def input_data(
    line: ShaftLine, titles: Sequence[str], left_out: Iterable[str] = ()
) -> Iterator[Block]:
    """These of the editor's tables, without their empty columns and the keys `left_out`."""
    tables = line_tables(line)
    for title in titles:
        frame = tables[title].drop(columns=list(map(header, left_out)), errors="ignore")
        if title == "Segments":
            frame.insert(1, "From x [mm]", [f"{x:.10g}" for x in line.edges_mm[:-1]])
        filled = frame.astype(bool)
        if not filled.iloc[:, 1:].any(axis=None):
            continue
        if title == "Maker":
            stated = list(map(header, line.maker.model_dump(exclude_defaults=True)))
            filled["Value"] = frame["Setting"].isin(stated)
        if "Setting" in frame:
            given = frame[filled["Value"]].itertuples(index=False)
            if facts := {f"{title}: {name}": _setting(name, text) for name, text in given}:
                yield Facts(facts)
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
    plain = "Order", "Contact points", "Deflection factor", "Rpm", "Blades"
    return header.endswith("]") or header in plain


def _places(text: str) -> int:
    """The decimals that were typed."""
    return max(-int(Decimal(text or 0).as_tuple().exponent), 0)
