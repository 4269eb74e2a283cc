"""`shaftwright trend`: a bearing's health over many recordings."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from shaftwright.cli.output import (
    ChannelOption,
    DateOrderOption,
    JsonOption,
    OutOption,
    RateOption,
    progress_bar,
    show,
    show_result,
    warn,
)
from shaftwright.cli.read_options import PulsesOption, SpeedOption
from shaftwright.cli.signal_defects import GeometryOption, OrdersOption, defect_check
from shaftwright.errors import InputError

if TYPE_CHECKING:
    from shaftwright.forecasting.trend.assessment import Trend

app = typer.Typer(help="Follow a bearing's wear over many recordings.", no_args_is_help=True)

HistoryArgument = Annotated[
    Path,
    typer.Argument(
        metavar="HISTORY", help="A table of indicators, a manifest or a folder of recordings."
    ),
]
IndicatorOption = Annotated[str | None, typer.Option(metavar="NAME", help="By default the worst.")]
LimitOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[NAME=]VALUE",
        help="In the indicator's unit, or with its own. Repeat it for others.",
    ),
]
RiseOption = Annotated[float, typer.Option(help="The least rise that counts as wear, in per cent.")]
KelvinOption = Annotated[float, typer.Option(help="The same for a temperature, in kelvin.")]
SinceOption = Annotated[str, typer.Option(metavar="TIME", help="When the bearing was renewed.")]
VelocityOption = Annotated[
    str, typer.Option(metavar="LOW-HIGH", help="Follow the RMS velocity in this band, in Hz.")
]
UnitOption = Annotated[str, typer.Option(help="Of numbers that have none, or are in volts.")]
ScaleOption = Annotated[float, typer.Option(help="What turns those numbers into that unit.")]
EveryOption = Annotated[
    str,
    typer.Option(
        metavar="SECONDS", help="The time between a folder's recordings, or such as '6 h'."
    ),
]
BandsOption = Annotated[
    str, typer.Option(metavar="LOW-HIGH,…", help="In Hz. By default the top octaves.")
]


@app.command("assess")
def assess_history(
    context: typer.Context,
    history: HistoryArgument,
    indicator: IndicatorOption = None,
    limit: LimitOption = None,
    rise: RiseOption = 25,
    rise_kelvin: KelvinOption = 3,
    since: SinceOption = "",
    channel: ChannelOption = None,
    rate: RateOption = None,
    bands: BandsOption = "",
    velocity: VelocityOption = "",
    unit: UnitOption = "",
    scale: ScaleOption = 1,
    every: EveryOption = "",
    date_order: DateOrderOption = None,
    out: Annotated[Path | None, typer.Option(help="Also write the table of indicators.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Find the onset of wear, and the time to a limit."""
    from shaftwright.files.export import write_table

    trend = _trend(history, context.params)
    if out:
        write_table(trend.history.to_frame(), out)
    show_result(as_json, trend)


@app.command()
def report(
    context: typer.Context,
    history: HistoryArgument,
    out: OutOption,
    indicator: IndicatorOption = None,
    limit: LimitOption = None,
    rise: RiseOption = 25,
    rise_kelvin: KelvinOption = 3,
    since: SinceOption = "",
    recording: Annotated[
        Path | None, typer.Option(help="Also look for defects in this recording.")
    ] = None,
    rpm: Annotated[str | None, typer.Option(metavar="N", help="The recording's speed.")] = None,
    speed: SpeedOption = None,
    pulses: PulsesOption = 1,
    orders: OrdersOption = None,
    geometry: GeometryOption = None,
    model: Annotated[
        Path | None, typer.Option(help="Also diagnose the recording with this model.")
    ] = None,
    subject: Annotated[str, typer.Option(help="The vessel or machine, for the title.")] = "",
    channel: ChannelOption = None,
    rate: RateOption = None,
    bands: BandsOption = "",
    velocity: VelocityOption = "",
    unit: UnitOption = "",
    scale: ScaleOption = 1,
    every: EveryOption = "",
    date_order: DateOrderOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the condition survey, as HTML, PDF or xlsx."""
    from dataclasses import replace

    from shaftwright.reports import condition_survey as survey
    from shaftwright.reports.output import write_report

    if bool(recording) != bool(rpm or speed) or (not recording and (orders or geometry or model)):
        raise InputError(
            "To include a recording, give --recording, --rpm or --speed, and the bearing's orders."
        )
    trend = _trend(history, context.params)
    parts, synthetic = [survey.trend_part(trend)], trend.history.synthetic
    summary = trend.to_dict() | {"report": str(out)}
    if recording:
        check = defect_check(
            recording, rpm, orders, geometry, rate, channel, speed=speed, pulses=pulses
        )
        parts.append(survey.defects_part(check, f"{recording.name}, {check.channel}"))
        summary["verdict"] = check.verdict
        if model:
            from shaftwright.diagnosis.batch import Diagnoses, diagnose_files
            from shaftwright.diagnosis.manifest import Manifest, ManifestEntry
            from shaftwright.diagnosis.model import DiagnosisModel

            trained = DiagnosisModel.load(model)
            bearing = check.orders if trained.by_orders else None
            entry = ManifestEntry(recording.name, "", "", rate, check.speed_rpm, orders=bearing)
            manifest = Manifest(recording.parent, (entry,))
            found = Diagnoses(diagnose_files(trained, manifest), model.name)
            warn(found.warnings)
            parts.append(survey.diagnosis_part(found, recording.name))
            synthetic |= trained.card.synthetic
    written = survey.condition_survey(subject or history.stem, parts, synthetic)
    write_report(replace(written, inputs=[part.title for part in parts]), out)
    show(as_json, summary, *(part.summary.text for part in parts), f"Wrote {out}")


@app.command()
def example(
    out: Annotated[Path, typer.Option("--out", help="A new folder.")], as_json: JsonOption = False
) -> None:
    """Write a synthetic run to failure: recordings and their manifest."""
    from shaftwright.forecasting.trend.example import write_example

    manifest = write_example(out)
    show(as_json, {"manifest": str(manifest)}, f"Wrote {manifest} and its synthetic recordings")


def _trend(path: Path, given: dict[str, Any]) -> "Trend":
    """`given` holds the options that `assess` and `report` share."""
    from shaftwright.forecasting.trend.assessment import assess
    from shaftwright.forecasting.trend.reading import read_history, typed_options

    options = typed_options(given["bands"], given["velocity"], given["every"])
    options |= {name: given[name] for name in ("channel", "unit", "scale", "date_order")}
    with progress_bar() as progress:
        history = read_history(path, rate_hz=given["rate"], progress=progress, **options)
    history = history.since(given["since"]) if given["since"] else history
    warn([*history.warnings, *["The readings are synthetic data."] * history.synthetic])
    indicator, limits = given["indicator"], {}
    for name, _, typed in (each.rpartition("=") for each in given["limit"] or ()):
        limits[name] = history.indicator(name or indicator).parse(typed)
    limit, rise = limits.pop("", None), given["rise"] / 100
    return assess(history, indicator, limit, rise, limits=limits, least_rise_k=given["rise_kelvin"])
