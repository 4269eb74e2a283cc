"""`shaftwright shaft`: calculate a shaft line from its file, and fit it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shaftwright.cli import shaft_fitting, shaft_torsion, shaft_vibration
from shaftwright.cli.measure import ConditionOption, option
from shaftwright.cli.output import JsonOption, OutOption, Rows, show, show_result
from shaftwright.cli.shaft_fitting import LineArgument
from shaftwright.errors import InputError

if TYPE_CHECKING:
    from shaftwright.mechanics.line import ShaftLine

app = typer.Typer(no_args_is_help=True, help="Calculate a shaft line.")


@app.command()
def solve(
    path: LineArgument, condition: ConditionOption = None, as_json: JsonOption = False
) -> None:
    """Bearing loads, influence numbers, curves, films and checks."""
    from shaftwright.mechanics.line import ShaftLine
    from shaftwright.mechanics.line.calculation import Calculation
    from shaftwright.mechanics.line.result_tables import decimals

    line = ShaftLine.read(path)
    try:
        calculation = Calculation.of(line, condition)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    if as_json:
        show_result(True, calculation)
        return

    tables = [
        Rows(
            caption,
            list(rows[0]),
            [[*row.values()] for row in rows],
            {at: decimals(at) for at in rows[0]},
        )
        for caption, rows in calculation.rows().items()
    ]
    name = calculation.line.name + (" (synthetic data)" if calculation.line.synthetic else "")
    show(False, None, f"{name}\n", *tables, calculation.conclusion.text)


@app.command()
def film(
    diameter: Annotated[float, option("Of the journal.", "MM")],
    length: Annotated[float, option("Of the bearing.", "MM")],
    clearance: Annotated[float, option("Diametral.", "MM")],
    viscosity: Annotated[float, option("Dynamic, at the film's temperature.", "PA_S")],
    rpm: Annotated[float, option("The shaft's speed.", "N")],
    load: Annotated[float, option("Downward.", "KN")],
    slope: Annotated[float, option("Of the journal in the bore, vertical.", "MRAD")] = 0.0,
    groove: Annotated[float, option("The width of grooves at 3 and 9 o'clock.", "DEG")] = 0.0,
    as_json: JsonOption = False,
) -> None:
    """The oil film of one rigid bearing."""
    from shaftwright.mechanics.film.single import oil_film

    sizes = {"diameter_mm": diameter, "length_mm": length, "clearance_mm": clearance}
    duty = {"viscosity_Pa_s": viscosity, "rpm": rpm, "load_kN": load}
    show_result(as_json, oil_film(**sizes, **duty, slope_mrad=slope, groove_deg=groove))


@app.command()
def running(
    path: LineArgument,
    out: OutOption,
    base: Annotated[str | None, option("The condition at rest that they add to.", "NAME")] = None,
    as_json: JsonOption = False,
) -> None:
    """Write the line with the usual running conditions, which follow from its drive."""
    _write_changed(path, out, lambda line: line.with_running_conditions(base), as_json)


@app.command()
def mirror(path: LineArgument, out: OutOption, as_json: JsonOption = False) -> None:
    """Write a twin-screw ship's other line."""
    _write_changed(path, out, lambda line: line.mirrored(), as_json)


def _write_changed(
    path: Path, out: Path, change: Callable[["ShaftLine"], "ShaftLine"], as_json: bool
) -> None:
    from shaftwright.files.atomic import write_atomically
    from shaftwright.files.text import read_text
    from shaftwright.mechanics.line import ShaftLine

    line = change(ShaftLine.read(path))
    write_atomically(out, line.to_toml(read_text(path)).encode())
    written = {"line": str(out), "name": line.name, "conditions": line.condition_names}
    show(as_json, written, f"Wrote {out}.")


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


app.add_typer(shaft_fitting.app)
app.add_typer(shaft_vibration.app)
app.add_typer(shaft_torsion.app)
