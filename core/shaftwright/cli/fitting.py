"""`shaftwright shaft gap-sag` and `shaftwright shaft optimise`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from shaftwright.cli.measure import (
    ConditionOption,
    LineOutOption,
    WorksheetOption,
    evaluate,
    given,
    option,
    rows,
    summary,
    write_line,
)
from shaftwright.cli.output import JsonOption, Rows, progress_bar, show, warn
from shaftwright.errors import InputError, validated

LineArgument = Annotated[Path, typer.Argument(metavar="LINE.toml", help="The line's file.")]
Names = list[str] | None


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
    condition: ConditionOption = None,
    worksheet: WorksheetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Gap and sag at the open flanges, and the moves that meet them."""
    from shaftwright.alignment.fitting.attitude import Attitude
    from shaftwright.alignment.fitting.gap_sag import READING_NAMES, SIGNS, Opening, open_line
    from shaftwright.mechanics.line import ShaftLine

    opening = given(flanges=flanges, without=without, condition=condition)
    opened = open_line(ShaftLine.read(path), Opening(**opening))
    value: dict[str, Any] = {
        "flanges": [
            {"name": at.name, "x_mm": at.x_mm, "diameter_mm": at.diameter_mm, **vars(at.reading)}
            for at in opened.flanges
        ],
        "supports": [support for piece in opened.pieces for support in piece.supports],
    }
    blocks: list[Rows | str] = [
        rows("Calculated", opened.table()),
        rows("Supports", opened.support_table()),
        SIGNS,
    ]
    if attitude:
        value["at_attitude"] = reading = opened.reading_at(Attitude(*attitude))
        headers = [f"{name} [mm]" for name in READING_NAMES]
        blocks.append(Rows("At that attitude", headers, [[round(v, 3) for v in reading.values]]))
    if measured:
        setup = opening | given(tolerance_mm=tolerance, roll_mrad=roll)
        result = evaluate("gap-sag", measured, worksheet, setup, path)
        value["measured"] = summary(result)
        blocks += [rows("Measured", result.flange_table()), rows("Moves", result.table())]
        blocks += [rows("", result.attitude_table())] * bool(result.engine_move) + [result.verdict]
    else:
        warn(opened.notes)
    show(as_json, value, *blocks)


def optimise(
    path: LineArgument,
    lock: Annotated[Names, option("Keep this bearing's offset. Repeat it.", "BEARING")] = None,
    bound: Annotated[
        Names,
        option("Either side may be empty. It frees the aftmost bearing too.", "BEARING=LOW:HIGH"),
    ] = None,
    travel: Annotated[float | None, option("Where there is no bound; 3 by default.", "MM")] = None,
    slope_travel: Annotated[float | None, option("Allow this much slope boring.", "MRAD")] = None,
    out: LineOutOption = None,
    as_json: JsonOption = False,
) -> None:
    """The offsets with the widest margin over all conditions, or the limits that conflict."""
    from shaftwright.alignment.fitting.freedoms import OptimiseSetup
    from shaftwright.alignment.fitting.optimise import optimise_offsets
    from shaftwright.mechanics.line import ShaftLine

    freedoms = [*map(_bound, bound or ()), *({"bearing": at, "locked": True} for at in lock or ())]
    setup = given(freedoms=freedoms, travel_mm=travel, slope_travel_mrad=slope_travel)
    line, checked = ShaftLine.read(path), validated(OptimiseSetup, setup, "Locks and bounds")
    with progress_bar() as progress:
        best = optimise_offsets(line, checked, progress)
    if out:
        write_line(best, path, out)
    margins = {"margin": best.margin, "margin_before": best.margin_before}
    title = "The checks that set the margin" if best.passed else "The checks that fail or conflict"
    show(
        as_json,
        summary(best) | margins | {"conflicts": best.conflicts},
        rows("Offsets", best.table()),
        rows(title, best.margin_table(limiting_only=True)),
        *(f"Held back by: {each}." for each in best.held_by),
        best.verdict,
    )


def _bound(text: str) -> dict[str, Any]:
    from shaftwright.files.numbers import parse_number
    from shaftwright.files.text import quoted

    name, _, limits = text.rpartition("=")
    if not name or limits.count(":") != 1:
        raise InputError(f"--bound {quoted(text)}: write it as in 'Intermediate=-1:0.5'.")
    low, high = (parse_number(side, "mm") if side.strip() else None for side in limits.split(":"))
    return {"bearing": name, "low_mm": low, "high_mm": high}
