"""`shaftwright loads`: bearing loads from the pressures of a raft's air springs."""

from pathlib import Path
from typing import Annotated, Any

import typer

import shaftwright as sw
from shaftwright.cli.output import (
    JsonOption,
    OutOption,
    SeedOption,
    progress_bar,
    show,
    show_result,
    warn,
)
from shaftwright.results import Result

app = typer.Typer(help="Predict bearing loads on an air-spring raft.", no_args_is_help=True)

_METHODS = "auto, fefp-bp, fp-bp, mstl-blp or smdf-blp."
_META_LEARNERS = "For smdf-blp: residual, linear or attention."
ModelArgument = Annotated[Path, typer.Argument(metavar="MODEL", help="From `loads train`.")]
Simulated = Annotated[Path | None, typer.Option(help="Pressures and loads from a simulation.")]
Calibration = Annotated[Path | None, typer.Option(help="Measured, with one zone moved at a time.")]
Training = Annotated[Path | None, typer.Option(help="Measured mixed trials, with any strain.")]
Zones = Annotated[Path | None, typer.Option(help="Each spring's zone and, if known, its x and y.")]
Search = Annotated[
    bool,
    typer.Option("--search/--preset", help="Run the genetic search, or use the paper's values."),
]


@app.command()
def train(
    out: OutOption,
    simulated: Simulated = None,
    calibration: Calibration = None,
    training: Training = None,
    zones: Zones = None,
    method: Annotated[str, typer.Option(help=_METHODS)] = "auto",
    search: Search = True,
    meta_learner: Annotated[str, typer.Option(help=_META_LEARNERS)] = "residual",
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Train a model on whichever of the three tables you have."""

    campaign = sw.Campaign.read(simulated, calibration, training, zones)
    options: dict[str, Any] = {"seed": seed, "search": search, "meta_learner": meta_learner.lower()}
    with progress_bar() as progress:
        model = sw.LoadModel.train(campaign, method.lower(), progress=progress, **options)
    model.save(out)
    warnings = [*campaign.notes, *filter(None, [model.caveat])]
    warn(warnings)
    _show_written(as_json, model, out, model=str(out), warnings=warnings)


@app.command()
def predict(
    model: ModelArgument,
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="Pressures, and any strain.")],
    out: OutOption,
    as_json: JsonOption = False,
) -> None:
    """Write each row's loads with their 90 % bands."""
    from shaftwright.loads.batch import predict_file

    batch = predict_file(sw.LoadModel.load(model), table, out)
    warn(batch.warnings)
    _show_written(as_json, batch, out, out=str(out))


@app.command()
def check(
    model: ModelArgument,
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="New rows with measured loads.")],
    as_json: JsonOption = False,
) -> None:
    """Score a model on new measurements."""

    trained = sw.LoadModel.load(model)
    show_result(as_json, trained.check(trained.rig.trials(sw.read_table(table), loads=True)))


@app.command()
def compare(
    simulated: Simulated = None,
    calibration: Calibration = None,
    training: Training = None,
    zones: Zones = None,
    test: Annotated[Path | None, typer.Option(help="By default a third of the training.")] = None,
    method: Annotated[
        list[str] | None, typer.Option(help=f"{_METHODS} Repeat it. By default all that can run.")
    ] = None,
    search: Search = True,
    meta_learner: Annotated[list[str] | None, typer.Option(help=_META_LEARNERS)] = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Train several methods on one split, and score them on the same unseen rows."""
    from shaftwright.loads import comparison
    from shaftwright.loads.method_table import METHODS, obstacles

    campaign = sw.Campaign.read(simulated, calibration, training, zones)
    left_out = {} if method else obstacles(campaign)
    with progress_bar() as progress:
        compared = comparison.compare(
            campaign,
            [name.lower() for name in method or METHODS if name not in left_out],
            campaign.rig.trials(sw.read_table(test), loads=True) if test else None,
            seed=seed,
            search=search,
            meta_learners=[kind.lower() for kind in meta_learner or ["residual"]],
            progress=progress,
        )
    warn([*campaign.notes, *left_out.values()])
    show_result(as_json, compared)


def _show_written(as_json: bool, result: Result, path: Path, /, **keys: object) -> None:
    if as_json:
        show(True, result.to_dict() | keys)
    else:
        show_result(False, result)
        show(False, None, f"Wrote {path}")
