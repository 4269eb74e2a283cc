"""`shaftwright measure`: evaluate what was measured on board."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from shaftwright.cli.output import JsonOption, OutOption, show, show_result, warn
from shaftwright.errors import InputError

if TYPE_CHECKING:
    from shaftwright.mechanics.line import ShaftLine

app = typer.Typer(no_args_is_help=True, help="Evaluate the sheets from on board.")


def option(help: str, metavar: str | None = None) -> Any:
    return typer.Option(help=help, metavar=metavar, show_default=False)


SheetArgument = Annotated[Path, typer.Argument(metavar="SHEET", help="A CSV or Excel table.")]
LineOption = Annotated[Path | None, option("The shaft line's file.", "LINE.toml")]
ConditionOption = Annotated[str | None, option("By default the line as drawn.", "NAME")]
WorksheetOption = Annotated[str | None, option("Which sheet of a workbook to read.", "NAME")]
LineOutOption = Annotated[Path | None, option("Write the line with these offsets.", "LINE.toml")]
ReferenceOption = Annotated[
    tuple[str, str] | None, option("The two that the reference line runs through.", "NAME NAME")
]
Pair = tuple[float, float] | None


@app.command("jack-up")
def jack_up(
    context: typer.Context,
    sheet: SheetArgument,
    line: LineOption = None,
    bearing: Annotated[str | None, option("The bearing that was lifted.", "NAME")] = None,
    factor: Annotated[float | None, option("The correction factor, in place of a line.")] = None,
    piston_diameter: Annotated[float | None, option("For a sheet of pressures.", "MM")] = None,
    piston_area: Annotated[float | None, option("In place of the diameter.", "MM2")] = None,
    jack_x: Annotated[float | None, option("By default the bearing's jack_x_mm.", "MM")] = None,
    dial_x: Annotated[float | None, option("By default at the jack.", "MM")] = None,
    lifting: Annotated[Pair, option("The lifts to fit the lifting line to.", "MM MM")] = None,
    lowering: Annotated[Pair, option("The same for the lowering line.", "MM MM")] = None,
    gauge_error: Annotated[float | None, option("A standard deviation; 1 by default.", "%")] = None,
    tolerance: Annotated[float | None, option("From the calculation; 20 by default.", "%")] = None,
    condition: ConditionOption = None,
    worksheet: WorksheetOption = None,
    as_json: JsonOption = False,
) -> None:
    """A bearing's load from lift against pressure or load."""
    result = _evaluate(context)
    ranges = [
        f"The {name} line is fitted from {fit.from_mm:g} to {fit.to_mm:g} mm of lift."
        for name, fit in (("lifting", result.lifting), ("lowering", result.lowering))
    ]
    show_result(as_json, result, *ranges)


@app.command()
def crank(
    context: typer.Context,
    sheet: SheetArgument,
    positions: Annotated[
        Literal["crankpin", "dial"] | None, option("Whose position the sheet names. Needed.")
    ] = None,
    closing: Annotated[
        Literal["negative", "positive"], typer.Option(help="How closing webs read on the sheet.")
    ] = "negative",
    line: LineOption = None,
    limit: Annotated[Pair, option("Vertical and horizontal, either way.", "MM MM")] = None,
    in_service: Annotated[str | None, option("A maker's limits: 'WinGD X62'.", "ENGINE")] = None,
    loaded_free_end: Annotated[
        bool, typer.Option("--loaded-free-end", help="With --in-service: a damper or take-off.")
    ] = False,
    numbered_from: Annotated[
        Literal["free-end", "driving-end"] | None, option("Where the sheet's cylinder 1 is.")
    ] = None,
    sum_check: Annotated[float | None, option("0.02 by default.", "MM")] = None,
    condition: ConditionOption = None,
    worksheet: WorksheetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Vertical and horizontal crank deflections, with the sum check and limits."""
    from shaftwright.alignment.measurements.crank_limits import CrankLimits

    if positions is None:
        raise InputError(
            f"{sheet.name}: say whether the sheet names the crankpin's position or the dial's, "
            "which is opposite. Add --positions crankpin or --positions dial."
        )
    if limit and in_service:
        raise InputError("Give --limit or --in-service, not both.")
    limits: Any = limit and {"vertical_mm": limit[0], "horizontal_mm": limit[1]}
    if in_service:
        maker = CrankLimits.in_service(in_service).model_dump()
        limits = maker | {"loaded_free_end": loaded_free_end}
    end = numbered_from and numbered_from.replace("-", " ")
    result = _evaluate(context, numbered_from=end, limits=limits)
    source = f"Limits: {result.limit_source or 'none. Add --line, --limit or --in-service'}."
    show_result(as_json, result, source)


@app.command()
def sighting(
    context: typer.Context,
    sheet: SheetArgument,
    larger_reading: Annotated[
        Literal["higher", "lower"] | None, option("Where a larger reading's point lies. Needed.")
    ] = None,
    wire: Annotated[
        tuple[float, float, float, float] | None,
        option("Piano wire: x of both rests, diameter, and hanging mass.", "MM MM MM KG"),
    ] = None,
    surface: Annotated[
        Literal["top", "bottom"] | None, option("What was read, if the sheet has diameters.")
    ] = None,
    line: LineOption = None,
    reference: ReferenceOption = None,
    tolerance: Annotated[float | None, option("From the design; 0.1 by default.", "MM")] = None,
    sag: Annotated[Pair, option("The bedplate's least and greatest sag.", "MM MM")] = None,
    flatness: Annotated[float | None, option("The bedplate's limit.", "MM")] = None,
    twist: Annotated[float | None, option("The bedplate's limit.", "MM")] = None,
    worksheet: WorksheetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Bearing offsets, and the bedplate's sag, flatness and twist, by laser or piano wire."""
    if larger_reading is None:
        raise InputError(
            f"{sheet.name}: say where a point with a larger reading lies. Add --larger-reading "
            "higher, or lower if you measured down from the sight line."
        )
    low, high = sag or (None, None)
    limits = given(sag_low_mm=low, sag_high_mm=high, flatness_mm=flatness, twist_mm=twist)
    if limits:
        limits["source"] = "As given" + ", and otherwise assumed" * (len(limits) < 4)
    keys = "from_mm", "to_mm", "diameter_mm", "tension_kg"
    result = _evaluate(context, wire=wire and dict(zip(keys, wire, strict=True)), bedplate=limits)
    sources = [f"The bedplate's limits: {result.bedplate.source}"] if result.bedplate else []
    show_result(as_json, result, *sources)


@app.command()
def strain(
    context: typer.Context,
    sheet: SheetArgument,
    line: Annotated[Path, option("The shaft line's file.", "LINE.toml")],
    bridge: Annotated[
        Literal["quarter", "half", "full"], option("One, two or four gauges add up in a reading.")
    ],
    at_90: Annotated[
        Literal["port", "starboard"], option("Where the gauge that is on top at 0° lies at 90°.")
    ],
    gauge_factor: Annotated[float | None, option("For readings in mV/V.")] = None,
    indicator_factor: Annotated[
        float | None, option("The indicator's setting, if not the gauge factor.")
    ] = None,
    tension: Annotated[
        Literal["positive", "negative"], typer.Option(help="How tension in that gauge reads.")
    ] = "positive",
    condition: ConditionOption = None,
    out: Annotated[Path | None, option("Write the moments as a reverse sheet.", "SHEET")] = None,
    worksheet: WorksheetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Bending moments in both planes, from strain gauges at four or more shaft angles."""
    import pandas as pd

    from shaftwright.alignment.measurements.reverse_readings import COLUMNS, reading_rows
    from shaftwright.files.export import write_table

    result = _evaluate(context)
    if out:
        _refuse_existing(out)
        write_table(pd.DataFrame(reading_rows(result.readings), columns=COLUMNS), out)
    show_result(as_json, result)


@app.command()
def reverse(
    context: typer.Context,
    sheet: SheetArgument,
    line: Annotated[Path, option("The shaft line's file.", "LINE.toml")],
    reference: ReferenceOption = None,
    spread: Annotated[
        float | None, option("How far out a bearing is expected to be; 1 by default.", "MM")
    ] = None,
    condition: ConditionOption = None,
    out: LineOutOption = None,
    worksheet: WorksheetOption = None,
    as_json: JsonOption = False,
) -> None:
    """The offsets that best explain measured loads, deflections and strain-gauge moments."""
    result = _evaluate(context)
    if out:
        write_line(result, line, out)
    show_result(as_json, result, *result.undetermined)


@app.command()
def template(
    kind: Annotated[
        Literal["jack-up", "crank", "sighting", "strain", "reverse", "gap-sag"], typer.Argument()
    ],
    out: OutOption,
    example: Annotated[
        bool, typer.Option("--example", help="With synthetic readings of the 6S60MC example.")
    ] = False,
    line: LineOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a sheet to fill in, as CSV or xlsx."""
    from shaftwright.alignment.measurements.examples import blank_sheets, example_sheet
    from shaftwright.files.export import write_table

    _refuse_existing(out)
    sheet = example_sheet(kind) if example else blank_sheets(kind, _line(line))[0]
    write_table(sheet.readings.assign(Remark="Synthetic") if example else sheet.readings, out)
    show(as_json, {"sheet": str(out), "synthetic": example, "setup": sheet.setup}, f"Wrote {out}.")


def given(**settings: Any) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value is not None}


def _evaluate(context: typer.Context, **settings: Any) -> Any:
    """The command's sheet. Other `settings` come from options: jack_x_mm from --jack-x."""
    from shaftwright.alignment.measurements.kinds import SHEETS

    kind, options = SHEETS[str(context.command.name)], context.params
    for name in kind.setup.model_fields:
        settings.setdefault(name, options.get(re.sub("_(mm2?|percent)$", "", name)))
    table = kind.read(options["sheet"], options["worksheet"])
    result = kind.evaluate(table, given(**settings), _line(options["line"]))
    warn(result.notes)
    return result


def write_line(result: Any, original: Path, out: Path) -> None:
    """Write a result's line with the comments of the original."""
    from shaftwright.files.atomic import write_atomically
    from shaftwright.files.text import read_text

    if result.passed:
        write_atomically(out, result.line.to_toml(read_text(original)).encode())
    else:
        warn([f"{out} was not written, because the offsets did not pass."])


def _refuse_existing(out: Path) -> None:
    if out.exists():
        raise InputError(f"{out}: this file exists and may hold readings. Choose another name.")


def _line(path: Path | None) -> "ShaftLine | None":
    from shaftwright.mechanics.line import ShaftLine

    return ShaftLine.read(path) if path else None
