"""`shaftwright shaft torsion`."""

from pathlib import Path
from typing import Annotated

import typer

from shaftwright.cli.measure import option
from shaftwright.cli.output import JsonOption, show_result
from shaftwright.errors import InputError

app = typer.Typer()


@app.command()
def torsion(
    path: Annotated[
        Path,
        typer.Argument(metavar="LINE.toml|TABLE", help="A line, or a whole mass-elastic table."),
    ],
    masses: Annotated[
        Path | None, option("The maker's table, joined to the line.", "TABLE")
    ] = None,
    cylinder_load: Annotated[Path | None, option("Harmonics or pressure curves.", "TABLE")] = None,
    settings: Annotated[Path | None, option("A TOML file of torsion keys.", "FILE")] = None,
    rpm: Annotated[float | None, option("The propeller's rated speed.", "N")] = None,
    power: Annotated[float | None, option("The rated power.", "KW")] = None,
    as_json: JsonOption = False,
) -> None:
    """Torsional modes, stresses, barred speed ranges and least diameters."""
    from shaftwright.files.text import read_text
    from shaftwright.files.toml import parse_toml
    from shaftwright.mechanics.line import ShaftLine
    from shaftwright.vibration.torsion import torsional_vibration

    is_line = path.suffix.casefold() == ".toml"
    if masses and not is_line:
        raise InputError(f"{path.name} is a table already. A second one joins only a line.")
    keys = parse_toml(read_text(settings), settings.name) if settings else {}
    result = torsional_vibration(
        ShaftLine.read(path) if is_line else path,
        masses=masses,
        cylinder_load=cylinder_load,
        settings=keys.get("torsion", keys),
        rpm=rpm,
        power_kW=power,
    )
    synthetic = ["The data are synthetic."] * result.synthetic
    show_result(as_json, result, *synthetic, result.system.origin, *result.assumptions, "")
