"""`shaftwright trend`: a bearing's health over many recordings."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from shaftwright.cli.output import (
    ChannelOption,
    JsonOption,
    OutOption,
    RateOption,
    Rows,
    progress_bar,
    show,
    warn,
)
from shaftwright.cli.signal import GeometryOption, OrdersOption, checked_file
from shaftwright.errors import InputError

if TYPE_CHECKING:
    from shaftwright.forecasting.trend.assessment import Trend
    from shaftwright.forecasting.trend.history import History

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
DateOrderOption = Annotated[
    Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="For dates such as 03/02/26.")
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
    from shaftwright.forecasting.trend.assessment import overview

    read = _history(history, channel, rate, bands, date_order)
    trend = _trend(read, indicator, limit, rise)
    others = overview(read, trend.least_rise)
    if out:
        write_table(read.to_frame().assign(**{"Synthetic": "yes"} if read.synthetic else {}), out)
    show(
        as_json,
        _as_json(trend) | {"indicators": others.to_dict("records")},
        trend.headline + " (synthetic data)" * read.synthetic,
        trend.reason,
        Rows.of("", others),
    )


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
    from shaftwright.reports import condition_survey as survey
    from shaftwright.reports.output import write_report

    if bool(recording) != bool(rpm) or (not recording and (orders or geometry or model)):
        raise InputError(
            "To include a recording, give --recording, --rpm and the bearing's orders."
        )
    read = _history(history, channel, rate, bands, date_order)
    trend = _trend(read, indicator, limit, rise)
    parts = [survey.trend_part(read, trend)]
    summary = _as_json(trend) | {"report": str(out)}
    if recording and rpm:
        check, chosen, warnings = checked_file(recording, rpm, orders, geometry, rate, channel)
        warn(warnings)
        parts.append(survey.defects_part(check, f"{recording.name}, {chosen}", warnings))
        summary["verdict"] = check.verdict
        if model:
            from shaftwright.diagnosis.batch import diagnose_files
            from shaftwright.diagnosis.manifest import Entry, Manifest
            from shaftwright.diagnosis.model import DiagnosisModel

            trained = DiagnosisModel.read(model)
            entry = Entry(recording.name, rate_hz=rate, speed_rpm=check.speed_rpm)
            found = diagnose_files(trained, Manifest(recording.parent, (entry,)))
            parts.append(survey.diagnosis_part(found, model.name, trained.card.synthetic))
    write_report(survey.condition_survey(subject or history.stem, parts), out)
    show(as_json, summary, *(part.verdict.text for part in parts), f"Wrote {out}")


@app.command()
def example(
    out: Annotated[Path, typer.Option("--out", help="A new folder.")], as_json: JsonOption = False
) -> None:
    """Write a synthetic run to failure: recordings and their manifest."""
    from shaftwright.forecasting.trend.example import write_example

    manifest = write_example(out)
    show(as_json, {"manifest": str(manifest)}, f"Wrote {manifest} and its synthetic recordings")


def _history(
    path: Path, channel: str | None, rate: float | None, bands: str, order: Any
) -> "History":
    from shaftwright.forecasting.trend.indicators import parse_bands
    from shaftwright.forecasting.trend.reading import read_history

    with progress_bar() as progress:
        history = read_history(
            path,
            channel=channel,
            rate_hz=rate,
            bands=parse_bands(bands),
            date_order=order,
            progress=progress,
        )
    warn(history.warnings)
    return history


def _trend(history: "History", indicator: str | None, limit: str | None, rise: float) -> "Trend":
    from shaftwright.forecasting.trend.assessment import assess

    return assess(history, indicator, history.indicator(indicator).parse(limit or ""), rise / 100)


def _as_json(trend: "Trend") -> dict[str, Any]:
    history, since = trend.history, trend.alarm.raised_at

    def reading(index: int | None) -> dict[str, Any] | None:
        if index is None:
            return None
        hours = history.hours[[index]]
        date = history.dated and history.scale.column(hours * 3600)["Time"][0].replace(" ", "T")
        return {"reading": index + 1, "time": date or hours[0]}

    return {
        "stage": trend.stage,
        "reason": trend.reason,
        "alarm": since is not None,
        "indicator": trend.indicator.name,
        "unit": trend.indicator.unit or None,
        "readings": len(history),
        "latest": trend.latest,
        "baseline": trend.baseline,
        "alarm_level": trend.threshold,
        "limit": trend.limit,
        "onset": reading(trend.onset),
        "alarm_since": reading(since),
        "time_to_limit": trend.time_to_limit,
        "synthetic": history.synthetic,
        "warnings": history.warnings,
    }
