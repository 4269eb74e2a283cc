"""`shaftwright diagnose`: learn faults from labelled recordings, and name them in new ones."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from shaftwright.cli.output import (
    JsonOption,
    OutOption,
    Rows,
    SeedOption,
    progress_bar,
    show,
    show_result,
    warn,
)
from shaftwright.cli.signal_defects import GeometryOption, OrdersOption, bearing_orders
from shaftwright.diagnosis.methods import METHODS, Preset
from shaftwright.progress import part

if TYPE_CHECKING:
    from shaftwright.diagnosis.manifest import Manifest

app = typer.Typer(help="Diagnose faults from vibration or acoustic emission.", no_args_is_help=True)

Values = dict[str, Any]
ManifestArgument = Annotated[
    Path,
    typer.Argument(metavar="MANIFEST", help="A table of files, or a folder or zip of recordings."),
]
MethodOption = Annotated[str, typer.Option(help=f"One of {', '.join(METHODS)}.")]
PresetOption = Annotated[Preset, typer.Option(help="A network's recipe.")]
SizeOption = Annotated[int | None, typer.Option(help="A network's image size, a multiple of 8.")]
EpochsOption = Annotated[
    int | None,
    typer.Option(
        min=1, max=10_000, help="A network's epochs. By default until validation stops improving."
    ),
]
RpmOption = Annotated[
    str | None, typer.Option(metavar="N", help="The shaft's speed, for files that have none.")
]


@contextmanager
def _opened(
    path: Path, labelled: bool, rpm: str | None, orders: str | None, geometry: str | None
) -> Iterator["Manifest"]:
    from shaftwright.diagnosis.manifest import opened_manifest
    from shaftwright.files.numbers import parse_number

    speed_rpm = None if rpm is None else parse_number(rpm, "rpm")
    bearing = None if orders is None and geometry is None else bearing_orders(orders, geometry)
    with opened_manifest(path, labelled=labelled) as listed:
        yield listed.completed(speed_rpm, bearing)


@app.command()
def train(
    manifest: ManifestArgument,
    out: OutOption,
    method: MethodOption = "auto",
    preset: PresetOption = "quick",
    image_size: SizeOption = None,
    epochs: EpochsOption = None,
    seed: SeedOption = 0,
    rpm: RpmOption = None,
    orders: OrdersOption = None,
    geometry: GeometryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Train a model on labelled recordings."""
    from shaftwright.diagnosis.model import DiagnosisModel
    from shaftwright.diagnosis.wording import per_cent

    options: Values = {"seed": seed, "preset": preset, "image_size": image_size, "epochs": epochs}
    METHODS.checked_options(method, options)
    with progress_bar() as progress, _opened(manifest, True, rpm, orders, geometry) as listed:
        specimens = listed.specimens(part(progress, 0, 0.1))
        model = DiagnosisModel.train(specimens, method, progress=part(progress, 0.1, 1), **options)
    model.save(out)
    warn(model.notes)
    title, counts = METHODS[method].title, Counter(each.label for each in specimens)
    scores = model.card.validation_errors
    accuracies = [per_cent(scores["accuracy"], 1)] if model.classifier else []
    if (by_orders := scores.get("accuracy_by_orders")) is not None:
        accuracies = [f"{each} by spectra" for each in accuracies]
        accuracies.append(f"{per_cent(by_orders, 1)} by the bearing's defect orders")
    show(
        as_json,
        model.card,
        f"Trained {title} on {len(specimens)} {'synthetic ' * model.card.synthetic}recordings at "
        f"{model.layout.rate_hz:,.10g} Hz. Validation accuracy: "
        f"{' and '.join(accuracies) or 'not known'}.",
        Rows("", ("Class", "Recordings"), sorted(counts.items())),
    )


@app.command()
def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `diagnose train`.")],
    manifest: ManifestArgument,
    out: OutOption,
    explain: Annotated[bool, typer.Option(help="Add the sensor and band that decided.")] = False,
    rpm: RpmOption = None,
    orders: OrdersOption = None,
    geometry: GeometryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a row for each file: its label, the confidence, and whether it is unfamiliar."""
    from shaftwright.diagnosis.batch import Diagnoses, diagnose_files
    from shaftwright.diagnosis.model import DiagnosisModel
    from shaftwright.files.export import write_table

    trained = DiagnosisModel.load(model)
    with progress_bar() as progress, _opened(manifest, False, rpm, orders, geometry) as listed:
        found = diagnose_files(trained, listed, explain=explain, progress=progress)
    result = Diagnoses(found, model.name, manifest.name, trained.card.synthetic)
    write_table(result.to_frame(explain), out)
    warn(result.warnings)
    show_result(as_json, result)


@app.command()
def evaluate(
    manifest: ManifestArgument,
    method: MethodOption = "auto",
    split: Annotated[
        Literal["groups", "windows"],
        typer.Option(help="Hold out whole groups, or the paper's 7:2:1 windows (optimistic)."),
    ] = "groups",
    repeats: Annotated[int, typer.Option(help="Runs, each with the next seed.")] = 1,
    folds: Annotated[int | None, typer.Option(min=1, help="Test only this many folds.")] = None,
    preset: PresetOption = "quick",
    image_size: SizeOption = None,
    epochs: EpochsOption = None,
    seed: SeedOption = 0,
    rpm: RpmOption = None,
    orders: OrdersOption = None,
    geometry: GeometryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a method on recordings that it did not learn from."""
    from shaftwright.diagnosis.evaluation import evaluate

    options: Values = {"seed": seed, "preset": preset, "image_size": image_size, "epochs": epochs}
    METHODS.checked_options(method, options)
    plan: Values = {"split": split, "repeats": repeats, "folds": folds}
    with progress_bar() as progress, _opened(manifest, True, rpm, orders, geometry) as listed:
        result = evaluate(listed.specimens(), method, progress=progress, **plan, **options)
    warn(result.notes)
    show_result(as_json, result)


@app.command()
def simulate(
    out: Annotated[Path, typer.Option(help="The zip to write.")],
    data_set: Annotated[str, typer.Option(help="A, B, C, D or combined.")] = "A",
    runs: Annotated[int, typer.Option(help="Runs of each class.")] = 12,
    seconds: Annotated[float, typer.Option(help="The length of a run.")] = 0.11,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Write synthetic recordings of the paper's thrust-bearing bench, with their manifest."""
    from shaftwright.diagnosis.export import specimens_zip
    from shaftwright.diagnosis.thrust_bench import bench_data_set
    from shaftwright.files.atomic import write_atomically

    with progress_bar() as progress:
        made = bench_data_set(data_set, runs=runs, seconds=seconds, seed=seed, progress=progress)
    write_atomically(out, specimens_zip(made))
    labels = list(dict.fromkeys(each.label for each in made))
    show(
        as_json,
        {"recordings": len(made), "labels": labels, "synthetic": True},
        f"Wrote {len(made)} synthetic recordings of {len(labels)} classes.",
    )
