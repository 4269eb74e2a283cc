"""`shaftwright signal levels`, `orders` and `report`: a sea trial's vibration."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shaftwright.cli.output import (
    ChannelOption,
    JsonOption,
    OutOption,
    RateOption,
    progress_bar,
    show,
    show_result,
    warn,
)
from shaftwright.cli.read_options import (
    ColumnsOption,
    FirstRowOption,
    PulsesOption,
    RecordingArgument,
    SpeedOption,
    read_with_warnings,
)
from shaftwright.errors import InputError

if TYPE_CHECKING:
    from shaftwright.files.channels import Channel

UnitOption = Annotated[
    str | None,
    typer.Option("--unit", help="The channel's unit, such as g, in place of the file's."),
]
ScaleOption = Annotated[float, typer.Option(help="The factor that gives the values that unit.")]
BladesOption = Annotated[int | None, typer.Option(help="The propeller's blades.")]
CylindersOption = Annotated[int | None, typer.Option(help="The engine's cylinders.")]
StrokesOption = Annotated[int, typer.Option(help="The engine's strokes, 2 or 4.")]
GearRatioOption = Annotated[float, typer.Option(help="The engine's speed over the shaft's.")]
TrackedOption = Annotated[
    str,
    typer.Option(
        "--orders", metavar="1,4,6", help="By default 1 to 12, and blade and firing orders."
    ),
]


def levels(
    file: RecordingArgument,
    channel: ChannelOption = None,
    band: Annotated[
        str, typer.Option(metavar="1-200", help="In Hz. By default the place's, or else 1-200.")
    ] = "",
    place: Annotated[str, typer.Option(help="For its usual limit, as 'Shaft bearing'.")] = "",
    limit: Annotated[str, typer.Option(metavar="MM_S", help="A limit of RMS velocity.")] = "",
    rpm: Annotated[str, typer.Option(metavar="N", help="The speed, to mark the orders.")] = "",
    speed: SpeedOption = None,
    pulses: PulsesOption = 1,
    blades: BladesOption = None,
    cylinders: CylindersOption = None,
    strokes: StrokesOption = 2,
    gear_ratio: GearRatioOption = 1,
    unit: UnitOption = None,
    scale: ScaleOption = 1,
    rate: RateOption = None,
    first_row: FirstRowOption = None,
    columns: ColumnsOption = None,
    as_json: JsonOption = False,
) -> None:
    """RMS acceleration, velocity and displacement in a band, against a limit."""
    from shaftwright.files.numbers import parse_number
    from shaftwright.signals.levels import FrequencyBand
    from shaftwright.signals.sea_trial.excitation import Excitation
    from shaftwright.signals.sea_trial.plan import MeasuringPoint, TrialPlan

    if rpm and speed:
        raise InputError("Give the speed with either --rpm or --speed.")
    point = MeasuringPoint(
        file.stem,
        file.name,
        channel or "",
        parse_number(rpm, "rpm") if rpm else speed,
        place=place,
        limit_mm_s=parse_number(limit, "mm/s") if limit else None,
        band=FrequencyBand.parse(band) if band else None,
    )
    plan = TrialPlan((point,), Excitation(blades, cylinders, strokes, gear_ratio), pulses)
    channels = point.channels_in(read_with_warnings(file, rate, first_row, columns))
    show_result(as_json, plan.measure(point, *_rescaled(channels, unit, scale)))


def orders(
    file: RecordingArgument,
    speed: SpeedOption,
    channel: ChannelOption = None,
    tracked: TrackedOption = "",
    pulses: PulsesOption = 1,
    blades: BladesOption = None,
    cylinders: CylindersOption = None,
    strokes: StrokesOption = 2,
    gear_ratio: GearRatioOption = 1,
    out: Annotated[Path | None, typer.Option(help="Write the amplitudes as a table.")] = None,
    unit: UnitOption = None,
    scale: ScaleOption = 1,
    rate: RateOption = None,
    first_row: FirstRowOption = None,
    columns: ColumnsOption = None,
    as_json: JsonOption = False,
) -> None:
    """The peak amplitude of each order against speed, and the resonances that a run-up passes."""
    from shaftwright.files.export import write_table
    from shaftwright.signals.sea_trial.excitation import Excitation
    from shaftwright.signals.sea_trial.plan import vibration_and_speed
    from shaftwright.signals.sea_trial.run_up import parse_orders, track_run_up

    wanted, excitation = parse_orders(tracked), Excitation(blades, cylinders, strokes, gear_ratio)
    recording = read_with_warnings(file, rate, first_row, columns)
    vibration, tacho = _rescaled(vibration_and_speed(recording, channel, speed), unit, scale)
    run_up = track_run_up(vibration, tacho, wanted, pulses, excitation)
    if out:
        write_table(run_up.curve_table().frame, out)
    warn(run_up.notes if as_json else ())
    show_result(as_json, run_up)


def report(
    points: Annotated[Path, typer.Argument(metavar="POINTS", help="A table of measuring points.")],
    out: OutOption,
    subject: Annotated[str, typer.Option(help="The vessel, for the title.")] = "",
    tracked: TrackedOption = "",
    pulses: PulsesOption = 1,
    blades: BladesOption = None,
    cylinders: CylindersOption = None,
    strokes: StrokesOption = 2,
    gear_ratio: GearRatioOption = 1,
    rate: RateOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a sea trial's acceptance report, as HTML, PDF or xlsx."""
    from dataclasses import replace
    from functools import lru_cache

    from shaftwright.files.folders import located
    from shaftwright.files.tables import read_table
    from shaftwright.reports.output import write_report
    from shaftwright.reports.sea_trial import acceptance_report
    from shaftwright.signals.sea_trial.acceptance import TrialAcceptance
    from shaftwright.signals.sea_trial.excitation import Excitation
    from shaftwright.signals.sea_trial.plan import (
        TrialPlan,
        optional_numbers,
        optional_texts,
        read_points,
    )
    from shaftwright.signals.sea_trial.run_up import parse_orders

    table = read_table(points, expect=["Point"])
    excitation = Excitation(blades, cylinders, strokes, gear_ratio)
    plan = TrialPlan(read_points(table), excitation, pulses, tuple(parse_orders(tracked)))
    units, scales = optional_texts(table, "Unit"), optional_numbers(table, "Scale")
    rates, read = optional_numbers(table, "Rate", "Hz"), lru_cache(maxsize=1)(read_with_warnings)
    results = {}
    with progress_bar() as progress:
        for row, point in enumerate(plan.points):
            progress(row / len(table), point.title)
            try:
                path = located(points.parent, point.recording)
                channels = point.channels_in(read(path, rates[row] or rate, None, None))
                scale = scales[row]
                channels = _rescaled(channels, units[row] or None, 1 if scale is None else scale)
                results[point] = plan.measure(point, *channels)
            except InputError as error:
                # The table's columns take the place of the options that the cause would name.
                raise InputError(f"{table.place(row)}: {error}") from None
    trial = TrialAcceptance(plan, results)
    files = [points.name, *dict.fromkeys(point.recording for point in plan.points)]
    write_report(replace(acceptance_report(subject or points.stem, trial), inputs=files), out)
    if as_json:
        show(True, trial.to_dict() | {"report": out})
    else:
        show_result(False, trial, f"Wrote {out}")


def _rescaled(channels: "list[Channel]", unit: str | None, scale: float) -> "list[Channel]":
    """The unit and the scale are those of the vibration, and not of the speed."""
    vibration, *speed = channels
    return [vibration.rescaled(scale, unit), *speed]
