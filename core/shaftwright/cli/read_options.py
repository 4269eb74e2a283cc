"""Options that say where the data lies in an odd export. They go to `read_recording`."""

from typing import Annotated

import typer

FirstRowOption = Annotated[
    int | None,
    typer.Option(min=1, metavar="ROW", help="In text or a workbook: the header's or data's row."),
]
ColumnsOption = Annotated[
    str | None,
    typer.Option(metavar="D-E", help="In text or a workbook: the only columns to read."),
]
