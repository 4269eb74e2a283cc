"""`shaftwright signal`: what a recording holds, and which bearing defect it shows."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from shaftwright.cli.output import (
    ChannelOption,
    JsonOption,
    OutOption,
    RateOption,
    Rows,
    show,
    show_result,
    warn,
)
from shaftwright.errors import InputError

if TYPE_CHECKING:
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
def info(file: RecordingArgument, rate: RateOption = None, as_json: JsonOption = False) -> None:
    """List a recording's channels with their length, rate and level."""
    from dataclasses import asdict

    from shaftwright.files.recordings import read_recording
    from shaftwright.signals.statistics import statistics_of

    recording = read_recording(file, rate)
    channels = [
        {
            "name": channel.name,
            "samples": len(channel.samples),
            "rate_hz": channel.rate_hz,
            "duration_s": channel.duration_s,
            "unit": channel.unit or None,
            **asdict(statistics_of(channel.samples)),
        }
        for channel in recording.channels
    ]
    headers = ("Channel", "Samples", "Rate [Hz]", "Length [s]", "Unit", "RMS", "Peak", "Mean")
    rows = [list((each | {"rate_hz": f"{each['rate_hz']:.10g}"}).values()) for each in channels]
    warn(recording.warnings)
    show(
        as_json,
        {"channels": channels, "warnings": recording.warnings},
        Rows("", (*headers, "Crest factor", "Kurtosis"), rows),
    )


@app.command()
def denoise(
    file: RecordingArgument,
    out: OutOption,
    rate: RateOption = None,
    channel: ChannelOption = None,
    wavelet: Annotated[str, typer.Option(help="A discrete wavelet, such as sym8.")] = "db4",
    levels: Annotated[int, typer.Option(help="How many levels of detail to shrink.")] = 3,
    rule: Annotated[Literal["soft", "hard"], typer.Option(help="How to shrink them.")] = "soft",
    strength: Annotated[float, typer.Option(help="Times the universal threshold.")] = 1.0,
    as_json: JsonOption = False,
) -> None:
    """Denoise one channel with wavelets, and write it as CSV, WAV or TDMS."""
    from dataclasses import asdict, astuple, replace

    from shaftwright.files.recordings import read_recording, write_recording
    from shaftwright.signals.denoising import compare_denoising
    from shaftwright.signals.statistics import statistics_of

    recording = read_recording(file, rate)
    raw = recording.channel(channel)
    result = compare_denoising(raw.samples, raw.rate_hz, wavelet, levels, rule, strength)
    write_recording(replace(recording, channels=(replace(raw, samples=result.after),)), out)
    figures = {"before": statistics_of(result.before), "after": statistics_of(result.after)}
    warn(recording.warnings)
    show(
        as_json,
        {name: asdict(each) for name, each in figures.items()}
        | {"snr_db": result.snr_db, "threshold": result.threshold, "levels": result.levels},
        f"SNR {result.snr_db:.1f} dB at a threshold of {result.threshold:.4g} {raw.unit}".rstrip(),
        Rows("", ("", "RMS", "Peak"), [(name, s.rms, s.peak) for name, s in figures.items()]),
        Rows(
            "",
            ("Level", "From [Hz]", "To [Hz]", "Energy before", "Energy after"),
            map(astuple, result.levels),
        ),
    )


@app.command()
def defects(
    file: RecordingArgument,
    rpm: Annotated[str, typer.Option(metavar="N", help="The shaft's speed, within 3 %.")],
    orders: OrdersOption = None,
    geometry: GeometryOption = None,
    rate: RateOption = None,
    channel: ChannelOption = None,
    as_json: JsonOption = False,
) -> None:
    """Name a rolling bearing's defect from its orders, with no training."""
    check = defect_check(file, rpm, orders, geometry, rate, channel)
    if not as_json:
        print(f"Verdict: {check.verdict}", check.conditions, sep="\n")
    show_result(as_json, check)


def checked_file(file: Path, *options: Any) -> tuple["DefectCheck", str, tuple[str, ...]]:
    check = defect_check(file, *options)
    return check, check.channel, check.warnings


def defect_check(
    file: Path,
    rpm: str,
    orders: str | None,
    geometry: str | None,
    rate: float | None,
    channel: str | None,
) -> "DefectCheck":
    from shaftwright.files.numbers import parse_number
    from shaftwright.files.recordings import read_recording
    from shaftwright.signals.defects import check_channel
    from shaftwright.signals.orders import DefectOrders

    if (orders is None) == (geometry is None):
        raise InputError("Describe the bearing with either --orders or --geometry.")
    bearing = (
        DefectOrders.parse_geometry(geometry) if geometry else DefectOrders.parse(orders or "")
    )
    speed_rpm, recording = parse_number(rpm, "rpm"), read_recording(file, rate)
    warn(recording.warnings)
    chosen = recording.channel(channel)
    return check_channel(recording.name, chosen, speed_rpm, bearing, recording.warnings)
