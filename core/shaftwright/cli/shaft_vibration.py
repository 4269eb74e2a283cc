"""`shaftwright shaft whirl` and `shaft axial`."""

from typing import Annotated

import typer

from shaftwright.cli.measure import option
from shaftwright.cli.output import JsonOption, show_result
from shaftwright.cli.shaft_fitting import LineArgument

app = typer.Typer()


@app.command()
def whirl(
    path: LineArgument,
    rpm: Annotated[float | None, option("Of the modes. By default the rated speed.", "N")] = None,
    condition: Annotated[str | None, option("By default the nearest the rating.", "NAME")] = None,
    as_json: JsonOption = False,
) -> None:
    """Forward and backward whirling modes, and critical speeds."""
    from shaftwright.mechanics.line import ShaftLine
    from shaftwright.vibration.whirling import whirling

    line = ShaftLine.read(path)
    show_result(as_json, whirling(line, rpm, condition), *["Synthetic data."] * line.synthetic)


@app.command()
def axial(path: LineArgument, as_json: JsonOption = False) -> None:
    """Axial modes, and the response to thrust at blade rate."""
    from shaftwright.mechanics.line import ShaftLine
    from shaftwright.vibration.axial import axial_vibration

    line = ShaftLine.read(path)
    show_result(as_json, axial_vibration(line), *["Synthetic data."] * line.synthetic)
