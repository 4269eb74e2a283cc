"""`shaftwright signal`: what a recording holds, its levels and orders, and bearing defects."""

from dataclasses import replace
from typing import Annotated, Literal

import typer

from shaftwright.cli.output import ChannelOption, JsonOption, OutOption, RateOption, show_result
from shaftwright.cli.read_options import (
    ColumnsOption,
    FirstRowOption,
    RecordingArgument,
    read_with_warnings,
)
from shaftwright.cli.signal_defects import defects
from shaftwright.cli.signal_trial import levels, orders, report

app = typer.Typer(help="Look into recordings.", no_args_is_help=True)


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

    show_result(as_json, RecordingSummary(read_with_warnings(file, rate, first_row, columns)))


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

    recording = read_with_warnings(file, rate, first_row, columns)
    raw = recording.channel(channel)
    result = compare_denoising(raw.samples, raw.rate_hz, wavelet, levels, rule, strength, raw.unit)
    write_recording(replace(recording, channels=(replace(raw, samples=result.after),)), out)
    show_result(as_json, result)


for command in (levels, orders, report, defects):
    app.command()(command)
