"""`shaftwright shaft`: calculate a shaft line from its file."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from shaftwright.cli import fitting
from shaftwright.cli.fitting import LineArgument
from shaftwright.cli.output import JsonOption, OutOption, Rows, show
from shaftwright.errors import InputError

if TYPE_CHECKING:
    from shaftwright.mechanics.line.calculation import Calculation
    from shaftwright.mechanics.line.solution import Solution

app = typer.Typer(no_args_is_help=True, help="Calculate a shaft line.")


@app.command()
def solve(
    path: LineArgument,
    condition: Annotated[
        str | None, typer.Option(metavar="NAME", help="By default the line as drawn.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Bearing loads, influence numbers, curves and checks."""
    calculation = _calculate(path)
    solution = calculation.line.under(condition).solve()
    if as_json:
        show(True, _as_json(calculation, solution, condition))
        return

    from shaftwright.reports import shaft_results as results

    tables = {f"Bearings: {condition or 'as drawn'}": results.bearing_table(solution)}
    if len(calculation.solutions) > 1:
        tables["Loads in each condition"] = results.load_table(calculation)
    if calculation.line.engine:
        tables["Engine"] = results.engine_table(calculation)
    tables["Influence numbers (a column's bearing raised)"] = results.influence_table(solution)
    tables["Checks (worst condition)"] = results.check_table(calculation, worst_only=True)
    show(
        False,
        None,
        calculation.line.name + (" (synthetic data)" if calculation.line.synthetic else "") + "\n",
        *(Rows.of(title, results.rounded(table)) for title, table in tables.items()),
        calculation.conclusion.text,
    )


@app.command()
def report(path: LineArgument, out: OutOption, as_json: JsonOption = False) -> None:
    """Write the calculation as an .html or .pdf report, or its tables as .xlsx."""
    from shaftwright.reports.output import write_report
    from shaftwright.reports.shaft_line import shaft_line_report

    calculation = _calculate(path)
    write_report(shaft_line_report(calculation.line, path.name), out)
    written = {"report": str(out), "passed": calculation.passed}
    show(as_json, written, f"{calculation.conclusion.headline}. Wrote {out}.")


@app.command()
def example(
    out: OutOption,
    name: Annotated[str, typer.Argument(help="simple, 6s60mc or conventional.")] = "6s60mc",
    as_json: JsonOption = False,
) -> None:
    """Write an example line's file, to start your own from."""
    from shaftwright.files.atomic import write_atomically
    from shaftwright.mechanics.line import example_text

    if out.exists():
        raise InputError(f"{out}: this file exists and may be your own line. Choose another name.")
    write_atomically(out, example_text(name).encode())
    show(as_json, {"line": str(out)}, f"Wrote {out}.")


app.command("gap-sag")(fitting.gap_sag)
app.command("optimise")(fitting.optimise)


def _calculate(path: Path) -> "Calculation":
    from shaftwright.mechanics.line import ShaftLine
    from shaftwright.mechanics.line.calculation import Calculation

    line = ShaftLine.read(path)
    try:
        return Calculation.of(line)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None


def _as_json(
    calculation: "Calculation", solution: "Solution", condition: str | None
) -> dict[str, Any]:
    aft, forward = solution.response.stations.values()
    columns = {field.name: getattr(forward, field.name) for field in fields(forward)}
    columns |= {"shear_aft_kN": aft.shear_kN, "moment_aft_kNm": aft.moment_kNm}
    columns |= {"stress_aft_MPa": aft.stress_MPa}
    rows = zip(*(values.tolist() for values in columns.values()), strict=True)
    return {
        "name": calculation.line.name,
        "synthetic": calculation.line.synthetic,
        "condition": condition,
        **_state(solution),
        "influence_kN_per_mm": solution.influence_kN_per_mm,
        "stations": [dict(zip(columns, row, strict=True)) for row in rows],
        "conditions": [{"name": name, **_state(at)} for name, at in calculation.solutions.items()],
        "passed": calculation.passed,
        "not_checked": calculation.conclusion.not_checked,
    }


def _state(solution: "Solution") -> dict[str, Any]:
    response = solution.response
    return {
        "bearings": [asdict(bearing) for bearing in solution.bearings.values()],
        "crank_vertical_mm": response.crank_vertical_mm,
        "crank_horizontal_mm": response.crank_horizontal_mm,
        "bedplate_sag_mm": float(response.bedplate_sag_mm) if solution.line.engine else None,
        "checks": [
            {
                "quantity": check.limit.quantity,
                "place": check.subject,
                "value": float(check.value),
                "low": check.low,
                "high": check.high,
                "passed": bool(check.passed),
                "source": check.limit.source,
            }
            for check in solution.check()
        ],
    }
