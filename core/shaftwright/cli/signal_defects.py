"""`shaftwright signal defects`: which bearing defect a recording shows."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shaftwright.cli.output import ChannelOption, JsonOption, RateOption, show_result
from shaftwright.cli.read_options import (
    ColumnsOption,
    FirstRowOption,
    RecordingArgument,
    read_with_warnings,
)
from shaftwright.errors import InputError

if TYPE_CHECKING:
    from shaftwright.signals.defect_check import DefectCheck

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
    check = defect_check(file, rpm, orders, geometry, rate, channel, first_row, columns)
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
    first_row: int | None = None,
    columns: str | None = None,
) -> "DefectCheck":
    from shaftwright.files.numbers import parse_number
    from shaftwright.signals.defects import check_channel
    from shaftwright.signals.orders import DefectOrders

    if (orders is None) == (geometry is None):
        raise InputError("Describe the bearing with either --orders or --geometry.")
    bearing = (
        DefectOrders.parse_geometry(geometry) if geometry else DefectOrders.parse(orders or "")
    )
    speed_rpm = parse_number(rpm, "rpm")
    recording = read_with_warnings(file, rate, first_row, columns)
    chosen = recording.channel(channel)
    return check_channel(recording.name, chosen, speed_rpm, bearing, recording.warnings)
