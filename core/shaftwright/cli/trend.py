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
from shaftwright.cli.signal_defects import GeometryOption, OrdersOption, defect_check
from shaftwright.errors import InputError

if TYPE_CHECKING:
    from shaftwright.forecasting.trend.assessment import Trend

app = typer.Typer(help="Follow a bearing's wear over many recordings.", no_args_is_help=True)

HistoryArgument = Annotated[
    Path, typer.Argument(metavar="HISTORY", help="A manifest with times, or a table of indicators.")
]
IndicatorOption = Annotated[str | None, typer.Option(metavar="NAME", help="By default the RMS.")]
LimitOption = Annotated[
    str | None, typer.Option(metavar="VALUE", help="In the indicator's unit, or with its own.")
]
RiseOption = Annotated[float, typer.Option(help="The least rise that counts as wear, in per cent.")]
BandsOption = Annotated[
    str, typer.Option(metavar="LOW-HIGH,…", help="In Hz. By default the top octaves.")
]


@app.command("assess")
def assess_history(
    history: HistoryArgument,
    indicator: IndicatorOption = None,
    limit: LimitOption = None,
    rise: RiseOption = 25,
    channel: ChannelOption = None,
    rate: RateOption = None,
    bands: BandsOption = "",
    date_order: DateOrderOption = None,
    out: Annotated[Path | None, typer.Option(help="Also write the table of indicators.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Find the onset of wear, and the time to a limit."""
    from shaftwright.files.export import write_table

    options = {"channel": channel, "rate_hz": rate, "date_order": date_order}
    trend = _trend(history, indicator, limit, rise, bands, **options)
    if out:
        write_table(trend.all_readings.to_frame(), out)
    show_result(as_json, trend)


@app.command()
def report(
    history: HistoryArgument,
    out: OutOption,
    indicator: IndicatorOption = None,
    limit: LimitOption = None,
    rise: RiseOption = 25,
    recording: Annotated[
        Path | None, typer.Option(help="Also look for defects in this recording.")
    ] = None,
    rpm: Annotated[str | None, typer.Option(metavar="N", help="The recording's speed.")] = None,
    orders: OrdersOption = None,
    geometry: GeometryOption = None,
    model: Annotated[
        Path | None, typer.Option(help="Also diagnose the recording with this model.")
    ] = None,
    subject: Annotated[str, typer.Option(help="The vessel or machine, for the title.")] = "",
    channel: ChannelOption = None,
    rate: RateOption = None,
    bands: BandsOption = "",
    date_order: DateOrderOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the condition survey, as HTML, PDF or xlsx."""
    from dataclasses import replace

    from shaftwright.reports import condition_survey as survey
    from shaftwright.reports.output import write_report

    if bool(recording) != bool(rpm) or (not recording and (orders or geometry or model)):
        raise InputError(
            "To include a recording, give --recording, --rpm and the bearing's orders."
        )
    options = {"channel": channel, "rate_hz": rate, "date_order": date_order}
    trend = _trend(history, indicator, limit, rise, bands, **options)
    parts, synthetic = [survey.trend_part(trend)], trend.history.synthetic
    summary = trend.to_dict() | {"report": str(out)}
    if recording and rpm:
        check = defect_check(recording, rpm, orders, geometry, rate, channel)
        parts.append(survey.defects_part(check, f"{recording.name}, {check.channel}"))
        summary["verdict"] = check.verdict
        if model:
            from shaftwright.diagnosis.batch import Diagnoses, diagnose_files
            from shaftwright.diagnosis.manifest import Manifest, ManifestEntry
            from shaftwright.diagnosis.model import DiagnosisModel

            trained = DiagnosisModel.load(model)
            entry = ManifestEntry(recording.name, rate_hz=rate, speed_rpm=check.speed_rpm)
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


def _trend(
    path: Path, indicator: str | None, limit: str | None, rise: float, bands: str, **options: Any
) -> "Trend":
    from shaftwright.forecasting.trend.assessment import assess
    from shaftwright.forecasting.trend.indicators import parse_bands
    from shaftwright.forecasting.trend.reading import read_history

    with progress_bar() as progress:
        history = read_history(path, bands=parse_bands(bands), progress=progress, **options)
    warn([*history.warnings, *["The readings are synthetic data."] * history.synthetic])
    return assess(history, indicator, history.indicator(indicator).parse(limit or ""), rise / 100)
