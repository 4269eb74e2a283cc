"""The `shaft` commands that fit a line and submit it."""

from pathlib import Path
from typing import Annotated, Any

import typer

from shaftwright.cli import measure
from shaftwright.cli.measure import given, option
from shaftwright.cli.output import (
    JsonOption,
    OutOption,
    Rows,
    progress_bar,
    show,
    show_result,
    warn,
)
from shaftwright.errors import InputError, validated

app = typer.Typer()

LineArgument = Annotated[Path, typer.Argument(metavar="LINE.toml", help="The line's file.")]
Names = list[str] | None


@app.command()
def report(path: LineArgument, out: OutOption, as_json: JsonOption = False) -> None:
    """Write the calculation as an .html or .pdf report, or its tables as .xlsx."""
    from shaftwright.mechanics.line import ShaftLine
    from shaftwright.mechanics.line.calculation import Calculation
    from shaftwright.reports.output import write_report
    from shaftwright.reports.shaft_line import shaft_line_report
    from shaftwright.reports.shaft_particulars import completeness, missing_inputs

    line = ShaftLine.read(path)
    calculation = Calculation.of(line)
    write_report(shaft_line_report(calculation, path.name), out)
    written = {"report": str(out), "passed": calculation.passed}
    said = f"{calculation.conclusion.headline}. {completeness(line).text} Wrote {out}."
    show(as_json, written | {"missing": missing_inputs(line)}, said)


@app.command("gap-sag")
def gap_sag(
    path: LineArgument,
    flanges: Annotated[
        Names, typer.Option("--open", metavar="FLANGE", help="Repeat it. By default all.")
    ] = None,
    without: Annotated[Names, option("A temporary support or load taken away.", "NAME")] = None,
    measured: Annotated[Path | None, option("Readings, to get the moves.", "SHEET")] = None,
    tolerance: Annotated[float | None, option("0.05 by default.", "MM")] = None,
    roll: Annotated[float | None, option("The engine's, port side high.", "MM/M")] = None,
    attitude: Annotated[
        tuple[float, float, float, float, float, float] | None,
        option(
            "The readings with the engine moved forward, to port and up (mm), and pitched, "
            "rolled and yawed (mrad).",
            "SIX NUMBERS",
        ),
    ] = None,
    condition: measure.ConditionOption = None,
    worksheet: measure.WorksheetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Gap and sag at the open flanges, and the moves that meet them."""
    from shaftwright.alignment.fitting.attitude import Attitude
    from shaftwright.alignment.fitting.gap_sag import SIGNS, Opening, open_line
    from shaftwright.mechanics.line import ShaftLine
    from shaftwright.mechanics.line.result_tables import result_table

    line = ShaftLine.read(path)
    opening = given(flanges=flanges, without=without, condition=condition)
    opened = open_line(line, Opening(**opening))
    value, tables, verdict = opened.to_dict(), opened.tables(), opened.conclusion
    if attitude:
        value["at_attitude"] = reading = opened.reading_at(Attitude(*attitude))
        tables.append(result_table("At that attitude", [reading.row()]))
    if measured:
        from shaftwright.alignment.measurements.kinds import SHEETS

        sheet, setup = SHEETS["gap-sag"], opening | given(tolerance_mm=tolerance, roll_mrad=roll)
        result = sheet.evaluate(sheet.read(measured, worksheet), setup, line)
        value["measured"], verdict = result.to_dict(), result.conclusion
        tables += result.tables()
    warn(opened.notes)
    rows = [Rows.of(at.caption, at.frame, at.decimals) for at in tables]
    show(as_json, value, *rows, SIGNS, verdict.text)


@app.command()
def optimise(
    path: LineArgument,
    lock: Annotated[Names, option("Keep this bearing's offset. Repeat it.", "BEARING")] = None,
    bound: Annotated[
        Names,
        option("Either side may be empty. It frees the aftmost bearing too.", "BEARING=LOW:HIGH"),
    ] = None,
    travel: Annotated[float | None, option("Where there is no bound; 3 by default.", "MM")] = None,
    slope_travel: Annotated[float | None, option("Allow this much slope boring.", "MRAD")] = None,
    bore: Annotated[
        bool, typer.Option("--bore", help="Also the aftmost bearing's double slope, for its film.")
    ] = False,
    out: measure.LineOutOption = None,
    as_json: JsonOption = False,
) -> None:
    """The offsets with the widest margin over all conditions, or the limits that conflict."""
    from shaftwright.alignment.fitting.freedoms import OptimiseSetup
    from shaftwright.alignment.fitting.optimise import optimise_offsets
    from shaftwright.mechanics.line import ShaftLine

    freedoms = [*map(_bound, bound or ()), *({"bearing": at, "locked": True} for at in lock or ())]
    setup = given(freedoms=freedoms, travel_mm=travel, slope_travel_mrad=slope_travel, bore=bore)
    line, checked = ShaftLine.read(path), validated(OptimiseSetup, setup, "Locks and bounds")
    with progress_bar() as progress:
        best = optimise_offsets(line, checked, progress)
    if out:
        measure.write_line(best, path, out)
    show_result(as_json, best)


@app.command()
def tolerances(path: LineArgument, as_json: JsonOption = False) -> None:
    """How far each setting may stray before a check fails, and the chance that the line passes."""
    from shaftwright.alignment.fitting.tolerances import find_tolerances
    from shaftwright.mechanics.line import ShaftLine

    with progress_bar() as progress:
        found = find_tolerances(ShaftLine.read(path), progress)
    show_result(as_json, found)


@app.command()
def rules(
    name: Annotated[str, typer.Argument(help="ClassNK, LR, DNV, ABS, BV, usual or a rule file.")],
    out: Annotated[Path | None, option("Write the rule file, to edit.", "RULES.toml")] = None,
    as_json: JsonOption = False,
) -> None:
    """A rule set's limits, each with its source and whether it is confirmed."""
    from shaftwright.files.atomic import write_atomically
    from shaftwright.files.text import read_text
    from shaftwright.mechanics.line.result_tables import result_table
    from shaftwright.mechanics.rule_sets import (
        RuleSet,
        is_rule_file,
        supplied_text,
        with_true_sources,
    )
    from shaftwright.reports.shaft_particulars import rule_rows

    text = read_text(name) if is_rule_file(name) else supplied_text(name)
    found = with_true_sources(RuleSet.from_toml(text, Path(name).name))
    if out:
        if out.exists():
            raise InputError(f"{out}: this file exists and may be your own. Choose another name.")
        write_atomically(out, text.encode())
    table = result_table(found.name, rule_rows(found))
    show(as_json, found.to_dict(), Rows.of(table.caption, table.frame), found.note)


def _bound(text: str) -> dict[str, Any]:
    from shaftwright.files.numbers import parse_number
    from shaftwright.files.text import quoted

    name, _, limits = text.rpartition("=")
    if not name or limits.count(":") != 1:
        raise InputError(f"--bound {quoted(text)}: write it as in 'Intermediate=-1:0.5'.")
    low, high = (parse_number(side, "mm") if side.strip() else None for side in limits.split(":"))
    return {"bearing": name, "low_mm": low, "high_mm": high}
