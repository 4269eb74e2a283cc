"""`shaftwright signal defects`: which bearing defect a recording shows."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shaftwright.cli.output import (
    ChannelOption,
    JsonOption,
    RateOption,
    printable,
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
    from shaftwright.signals.defect_check import DefectCheck
    from shaftwright.signals.orders import DefectOrders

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
    rpm: Annotated[
        str | None, typer.Option(metavar="N", help="The shaft's steady speed, within 3 %.")
    ] = None,
    speed: SpeedOption = None,
    pulses: PulsesOption = 1,
    orders: OrdersOption = None,
    geometry: GeometryOption = None,
    rate: RateOption = None,
    channel: ChannelOption = None,
    first_row: FirstRowOption = None,
    columns: ColumnsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Name a rolling bearing's defect and its severity from its orders, with no training."""
    check = defect_check(
        file, rpm, orders, geometry, rate, channel, first_row, columns, speed=speed, pulses=pulses
    )
    if not as_json:
        print(f"Verdict: {check.verdict}", printable(check.conditions), sep="\n")
    show_result(as_json, check)


def defect_check(
    file: Path,
    rpm: str | None,
    orders: str | None,
    geometry: str | None,
    rate: float | None,
    channel: str | None,
    first_row: int | None = None,
    columns: str | None = None,
    *,
    speed: str | None = None,
    pulses: float = 1,
) -> "DefectCheck":
    from shaftwright.files.numbers import parse_number
    from shaftwright.signals.defects import check_recording

    if (rpm is None) == (speed is None):
        raise InputError("Give the shaft's speed with either --rpm or --speed.")
    given = parse_number(rpm or "", "rpm") if speed is None else speed
    bearing = bearing_orders(orders, geometry)
    recording = read_with_warnings(file, rate, first_row, columns)
    check = check_recording(recording, channel, given, bearing, pulses)
    warn(check.speed_warnings)
    return check


def bearing_orders(orders: str | None, geometry: str | None) -> "DefectOrders":
    from shaftwright.signals.orders import DefectOrders

    if (orders is None) == (geometry is None):
        raise InputError("Describe the bearing with either --orders or --geometry.")
    return DefectOrders.parse_geometry(geometry) if geometry else DefectOrders.parse(orders or "")
