"""`shaftwright shaft`: calculate a shaft line from its file, and fit it."""

from typing import Annotated

import typer

from shaftwright.cli import shaft_fitting
from shaftwright.cli.measure import ConditionOption
from shaftwright.cli.output import JsonOption, OutOption, Rows, show, show_result
from shaftwright.cli.shaft_fitting import LineArgument
from shaftwright.errors import InputError

app = typer.Typer(no_args_is_help=True, help="Calculate a shaft line.")


@app.command()
def solve(
    path: LineArgument, condition: ConditionOption = None, as_json: JsonOption = False
) -> None:
    """Bearing loads, influence numbers, curves and checks."""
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
