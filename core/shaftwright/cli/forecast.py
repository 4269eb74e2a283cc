"""`shaftwright forecast`: forecasts of a vibration signal, and the change alarm."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shaftwright.cli.output import (
    ChannelOption,
    JsonOption,
    OutOption,
    RateOption,
    Rows,
    SeedOption,
    progress_bar,
    show,
    show_result,
    warn,
)
from shaftwright.cli.read_options import ColumnsOption, FirstRowOption
from shaftwright.errors import InputError

if TYPE_CHECKING:
    from shaftwright.files.recordings import Recording
    from shaftwright.forecasting.inputs import Signals
    from shaftwright.forecasting.model import ForecastModel

app = typer.Typer(help="Forecast vibration, and mark where it changes.", no_args_is_help=True)

File = Annotated[Path, typer.Argument(metavar="FILE", help="A recording.")]
Model = Annotated[Path, typer.Argument(metavar="MODEL", help="What `forecast train` wrote.")]
TrainedChannel = Annotated[
    str | None,
    typer.Option("--channel", metavar="NAME", help="By default the one that the model learnt."),
]
Further = Annotated[
    list[str] | None,
    typer.Option("--with", metavar="NAME", help="A further channel to read. Repeat it for more."),
]
Start = Annotated[int, typer.Option(metavar="N", help="The first sample to forecast, from 0.")]
Step = Annotated[int, typer.Option(help="Samples from one origin to the next.")]
_METHODS = (
    "auto, ridge, neighbours, pso-informer (the paper's), mosa-informer, informer, transformer, "
    "itransformer, flowformer or lstm."
)


@app.command()
def train(
    file: File,
    out: OutOption,
    rate: RateOption = None,
    first_row: FirstRowOption = None,
    columns: ColumnsOption = None,
    channel: ChannelOption = None,
    further: Further = None,
    method: Annotated[str, typer.Option(help=_METHODS)] = "auto",
    horizon: Annotated[int, typer.Option(help="How many samples to forecast.")] = 256,
    until: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Learn from the first N samples only.")
    ] = None,
    preset: Annotated[str, typer.Option(help="For a network: quick, full or paper.")] = "quick",
    tune: Annotated[bool, typer.Option("--tune", help="Tune a network with the swarm.")] = False,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A network's setting, as window=1024."),
    ] = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Train a forecaster. Run an interrupted swarm's command again, and it goes on."""
    from shaftwright.forecasting.journal import FileJournal
    from shaftwright.forecasting.methods import Training
    from shaftwright.forecasting.model import ForecastModel

    options = {"method": method, "horizon": horizon, "channel": channel, "seed": seed}
    options |= {"further_channels": further or (), "preset": preset, "tune": tune}
    training = Training.of(options | {"settings": _pairs(settings or [])})
    recording = _read(file, rate, first_row, columns)
    journal = FileJournal(Path(f"{out}.swarm.json"))
    with progress_bar() as progress:
        model = ForecastModel.train(
            recording, training, samples=until, journal=journal, progress=progress
        )
    model.save(out)
    card, notes = model.card, model.card.settings["notes"]
    if "trials" in notes:
        journal.path.unlink(missing_ok=True)
    errors = card.validation_errors
    summary = {"model": out, "method": card.method, "channels": card.inputs, "horizon": horizon}
    summary |= {name: card.settings[name] for name in ("samples", "parameters")}
    said = f"{training.title} learnt {card.inputs[0]} from {card.settings['samples']:,} samples."
    rows = _errors("Validation errors, z-scored", errors)
    show(as_json, summary | {"validation_errors": errors} | notes, said, rows)


@app.command()
def predict(
    model_path: Model,
    file: File,
    out: OutOption,
    rate: RateOption = None,
    first_row: FirstRowOption = None,
    columns: ColumnsOption = None,
    channel: TrainedChannel = None,
    further: Further = None,
    as_json: JsonOption = False,
) -> None:
    """Forecast the horizon after the recording's last sample, with a 90 % band."""
    from shaftwright.files.export import write_table

    model, signals = _open(model_path, _read(file, rate, first_row, columns), channel, further)
    frame = model.predict(signals).to_frame()
    write_table(frame, out)
    show(
        as_json,
        {"out": out, "unit": signals.channel.unit or None, **frame.to_dict("list")},
        Rows.of(f"The first of {len(frame):,} steps, written to {out}", frame.head(10)),
    )


@app.command()
def backtest(
    model_path: Model,
    file: File,
    start: Start,
    out: OutOption,
    rate: RateOption = None,
    first_row: FirstRowOption = None,
    columns: ColumnsOption = None,
    channel: TrainedChannel = None,
    further: Further = None,
    step: Step = 64,
    as_json: JsonOption = False,
) -> None:
    """Forecast from many origins, each from its own past, and score against what came."""
    from shaftwright.files.export import write_table
    from shaftwright.forecasting.evaluation import evaluate

    model, signals = _open(model_path, _read(file, rate, first_row, columns), channel, further)
    with progress_bar() as progress:
        forecasts = model.backtest(signals, start, step, progress)
    result = evaluate(signals, forecasts)
    write_table(forecasts.to_frame(), out)
    (table,) = result.tables()
    rows = Rows.of(table.caption, table.frame)
    show(as_json, {"out": out, **result.to_dict()}, rows, result.conclusion.text)


@app.command()
def rolling(
    model_path: Model,
    file: File,
    start: Start,
    out: OutOption,
    rate: RateOption = None,
    first_row: FirstRowOption = None,
    columns: ColumnsOption = None,
    channel: TrainedChannel = None,
    step: Step = 64,
    length: Annotated[
        int | None, typer.Option(min=1, help="How many samples. By default, to the file's end.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """The paper's rolling test, which feeds forecasts back in and reads nothing from N on."""
    import pandas as pd

    from shaftwright.files.export import write_table
    from shaftwright.forecasting.evaluation import Score

    model, signals = _open(model_path, _read(file, rate, first_row, columns), channel, None)
    with progress_bar() as progress:
        values = model.rolling(signals, start, step, length, progress)
    samples = range(start, start + len(values))
    measured = signals.channel.samples[samples]
    write_table(pd.DataFrame({"sample": samples, "forecast": values, "measured": measured}), out)
    score = vars(Score.of(measured, values, signals.deviation))
    rows = _errors(f"Errors over {len(values):,} samples, z-scored", score)
    show(as_json, {"out": out, "samples": len(values), "score": score}, rows)


@app.command()
def alarm(
    model_path: Model,
    file: File,
    rate: RateOption = None,
    first_row: FirstRowOption = None,
    columns: ColumnsOption = None,
    channel: TrainedChannel = None,
    further: Further = None,
    false_alarm_rate: Annotated[
        float, typer.Option(help="The share of an unchanged signal's blocks that may raise it.")
    ] = 0.001,
    as_json: JsonOption = False,
) -> None:
    """Mark where a recording leaves what the model expects."""
    model, signals = _open(model_path, _read(file, rate, first_row, columns), channel, further)
    show_result(as_json, model.watch(signals, false_alarm_rate))


def _read(file: Path, rate: float | None, row: int | None, columns: str | None) -> "Recording":
    from shaftwright.files.recordings import read_recording

    recording = read_recording(file, rate, first_row=row, columns=columns)
    warn(recording.warnings)
    return recording


def _open(
    model_path: Path, recording: "Recording", channel: str | None, further: list[str] | None
) -> "tuple[ForecastModel, Signals]":
    from shaftwright.forecasting.model import ForecastModel

    model = ForecastModel.load(model_path)
    return model, model.read(recording, channel, further or ())


def _errors(title: str, errors: dict[str, float]) -> Rows:
    return Rows(title, [name.upper() for name in errors], [[*errors.values()]])


def _pairs(settings: list[str]) -> dict[str, str]:
    for setting in settings:
        if "=" not in setting:
            raise InputError(f"--set {setting}: write it as NAME=VALUE, such as window=1024.")
    pairs = (setting.split("=", 1) for setting in settings)
    return {name.strip().lower().replace("-", "_"): value.strip() for name, value in pairs}
