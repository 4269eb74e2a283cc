"""Reading a recording, with the options that say where the data lies in an odd export."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shaftwright.cli.output import warn

if TYPE_CHECKING:
    from shaftwright.files.channels import Recording

RecordingArgument = Annotated[Path, typer.Argument(metavar="FILE", help="A recording.")]
FirstRowOption = Annotated[
    int | None,
    typer.Option(min=1, metavar="ROW", help="In text or a workbook: the header's or data's row."),
]
ColumnsOption = Annotated[
    str | None,
    typer.Option(metavar="D-E", help="In text or a workbook: the only columns to read."),
]
SpeedOption = Annotated[
    str | None, typer.Option("--speed", metavar="CHANNEL", help="A channel of rpm or tacho pulses.")
]
PulsesOption = Annotated[
    float, typer.Option("--pulses", metavar="N", help="The tacho's pulses in one turn.")
]


def read_with_warnings(
    file: Path, rate: float | None, first_row: int | None, columns: str | None
) -> "Recording":
    from shaftwright.files.recordings import read_recording

    recording = read_recording(file, rate, first_row=first_row, columns=columns)
    warn(recording.warnings)
    return recording
