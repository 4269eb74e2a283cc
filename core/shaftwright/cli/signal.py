"""`shaftwright signal`: what a recording holds, and which bearing defect it shows."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from shaftwright.cli.output import (
    ChannelOption,
    JsonOption,
    OutOption,
    RateOption,
    show_result,
    warn,
)
from shaftwright.cli.read_options import ColumnsOption, FirstRowOption
from shaftwright.errors import InputError

if TYPE_CHECKING:
    from shaftwright.files.channels import Recording
    from shaftwright.signals.defect_check import DefectCheck

app = typer.Typer(help="Look into recordings.", no_args_is_help=True)

RecordingArgument = Annotated[Path, typer.Argument(metavar="FILE", help="A recording.")]
OrdersOption = Annotated[
    str | None,
    typer.Option(metavar="bpfo=…,bpfi=…,bsf=…,ftf=…", help="Multiples of the shaft speed."),
]
GeometryOption = Annotated[
    str | None,
    typer.Option(
        metavar="elements=…,element=…,pitch=…,angle=…",
        help="In place of --orders: the count, two diameters in mm, and the contact angle.",
    ),
]


@app.command()
def info(
    file: RecordingArgument,
    rate: RateOption = None,
    first_row: FirstRowOption = None,
    columns: ColumnsOption = None,
    as_json: JsonOption = False,
) -> None:
    """List a recording's channels with their length, rate and level."""
    from shaftwright.signals.statistics import RecordingSummary

    show_result(as_json, RecordingSummary(_read(file, rate, first_row=first_row, columns=columns)))


@app.command()
def denoise(
    file: RecordingArgument,
    out: OutOption,
    rate: RateOption = None,
    channel: ChannelOption = None,
    first_row: FirstRowOption = None,
    columns: ColumnsOption = None,
    wavelet: Annotated[str, typer.Option(help="A discrete wavelet, such as sym8.")] = "db4",
    levels: Annotated[int, typer.Option(help="How many levels of detail to shrink.")] = 3,
    rule: Annotated[Literal["soft", "hard"], typer.Option(help="How to shrink them.")] = "soft",
    strength: Annotated[float, typer.Option(help="Times the universal threshold.")] = 1.0,
    as_json: JsonOption = False,
) -> None:
    """Denoise one channel with wavelets, and write it as CSV, WAV or TDMS."""
    from shaftwright.files.recordings import write_recording
    from shaftwright.signals.denoising import compare_denoising

    recording = _read(file, rate, first_row=first_row, columns=columns)
    raw = recording.channel(channel)
    result = compare_denoising(raw.samples, raw.rate_hz, wavelet, levels, rule, strength, raw.unit)
    write_recording(replace(recording, channels=(replace(raw, samples=result.after),)), out)
    show_result(as_json, result)


@app.command()
def defects(
    file: RecordingArgument,
    rpm: Annotated[str, typer.Option(metavar="N", help="The shaft's speed, within 3 %.")],
    orders: OrdersOption = None,
    geometry: GeometryOption = None,
    rate: RateOption = None,
    channel: ChannelOption = None,
    first_row: FirstRowOption = None,
    columns: ColumnsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Name a rolling bearing's defect from its orders, with no training."""
    place = {"first_row": first_row, "columns": columns}
    check = defect_check(file, rpm, orders, geometry, rate, channel, **place)
    if not as_json:
        print(f"Verdict: {check.verdict}", check.conditions, sep="\n")
    show_result(as_json, check)


def defect_check(
    file: Path,
    rpm: str,
    orders: str | None,
    geometry: str | None,
    rate: float | None,
    channel: str | None,
    **place: Any,
) -> "DefectCheck":
    from shaftwright.files.numbers import parse_number
    from shaftwright.signals.defects import check_channel
    from shaftwright.signals.orders import DefectOrders

    if (orders is None) == (geometry is None):
        raise InputError("Describe the bearing with either --orders or --geometry.")
    bearing = (
        DefectOrders.parse_geometry(geometry) if geometry else DefectOrders.parse(orders or "")
    )
    speed_rpm, recording = parse_number(rpm, "rpm"), _read(file, rate, **place)
    chosen = recording.channel(channel)
    return check_channel(recording.name, chosen, speed_rpm, bearing, recording.warnings)


def _read(file: Path, rate: float | None, **place: Any) -> "Recording":
    from shaftwright.files.recordings import read_recording

    recording = read_recording(file, rate, **place)
    warn(recording.warnings)
    return recording
