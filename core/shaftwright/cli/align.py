"""`shaftwright align`: the next move of the engine, and what leads up to it."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from shaftwright.cli.output import (
    JsonOption,
    OutOption,
    Rows,
    SeedOption,
    progress_bar,
    show,
    show_result,
)
from shaftwright.errors import InputError

app = typer.Typer(no_args_is_help=True, help="Align the engine by moving it on its bolts.")

DesignOption = Annotated[Path, typer.Option(help="The readings against h1, h2 and h3.")]
TargetsOption = Annotated[Path, typer.Option(help="Columns: reading, target, tolerance.")]
LineArgument = Annotated[Path, typer.Argument(help="A shaft line with an engine.")]


@app.command("next")
def next_move(
    design: DesignOption,
    targets: TargetsOption,
    history: Annotated[Path, typer.Option(help="A row for each measurement so far.")],
    method: Annotated[Literal["auto", "fine-tune"], typer.Option(help="The adviser.")] = "auto",
    bolts: Annotated[Path | None, typer.Option(help="The points and bolts to move.")] = None,
    network: Annotated[Path | None, typer.Option(help="For fine-tune, from `pretrain`.")] = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Advise the next move, from the last row of the history. Up is positive."""
    from shaftwright.alignment.advice.advice import advise
    from shaftwright.alignment.advice.advisers import METHODS, Adviser, adviser_for
    from shaftwright.alignment.advice.bolts import BoltLayout
    from shaftwright.alignment.advice.tables import read_design, read_history
    from shaftwright.files.tables import read_table

    if network and method != "fine-tune":
        raise InputError("--network is for the paper's adviser. Add --method fine-tune.")
    METHODS.checked_options(method)
    table = read_design(design, targets)
    measured = read_history(history, table)
    layout = BoltLayout.from_table(read_table(bolts)) if bolts else None
    if network:
        from shaftwright.alignment.advice.network import PreTrainedNetwork

        adviser: Adviser = PreTrainedNetwork.load(network).adviser(table)
    else:
        with progress_bar() as progress:
            adviser = adviser_for(table, method, seed, progress)
    show_result(as_json, advise(table, measured, adviser, layout))


@app.command("design")
def write_design(
    line: LineArgument,
    out: OutOption,
    targets: Annotated[Path | None, typer.Option(help="Also write the usual targets.")] = None,
    bolts: Annotated[Path | None, typer.Option(help="Also write the points and bolts.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every bearing, crank and the sag.")] = False,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Tabulate a line's readings over 2,000 attitudes of its engine."""
    from shaftwright.alignment.advice.bolts import BoltLayout
    from shaftwright.alignment.advice.export import design_table, targets_table
    from shaftwright.alignment.session.plant import Gauges, engine_of
    from shaftwright.files.export import write_table
    from shaftwright.mechanics.line import ShaftLine

    gauges = Gauges(ShaftLine.read(line))
    design = gauges.design(gauges.usual_readings(gauges.names if every else None), seed)
    tables = [(design_table(design), out), (targets_table(design.readings), targets)]
    if bolts:
        tables.append((BoltLayout.of(engine_of(gauges.line)).table(), bolts))
    for frame, path in tables:
        if path:
            write_table(frame, path)
    result = {"attitudes": len(design.values), "readings": design.readings}
    wrote = f"Wrote {len(design.values)} attitudes to {out}."
    show(as_json, result, wrote, Rows.of("Usual targets", tables[1][0].iloc[:, :6]))


@app.command()
def pretrain(
    design: DesignOption,
    targets: TargetsOption,
    out: OutOption,
    epochs: Annotated[int | None, typer.Option(min=1, max=100_000, help="By default 500.")] = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Pre-train the paper's network once, for `align next --method fine-tune --network`."""
    from shaftwright.alignment.advice.advisers import METHODS
    from shaftwright.alignment.advice.tables import read_design

    METHODS.checked_options("fine-tune")
    from shaftwright.alignment.advice.network import PreTrainedNetwork

    with progress_bar() as progress:
        trained = PreTrainedNetwork.train(read_design(design, targets), seed, epochs, progress)
    trained.save(out)
    errors = trained.card.validation_errors
    show(as_json, trained.card, Rows("On unseen pairs", ["Measure", "Value"], errors.items()))


@app.command()
def study(
    line: LineArgument,
    plants: Annotated[int, typer.Option(help="How many as-built plants to simulate.")] = 100,
    method: Annotated[
        list[str] | None,
        typer.Option(help="auto, fine-tune, from-scratch or untuned. By default all."),
    ] = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Count each adviser's moves on simulated as-built copies of a line."""
    from shaftwright.alignment.study.study import run_study
    from shaftwright.mechanics.line import ShaftLine

    with progress_bar() as progress:
        result = run_study(ShaftLine.read(line), plants, method or None, seed, progress)
    show_result(as_json, result)


@app.command()
def chocks(
    gaps: Annotated[Path, typer.Argument(help="Columns: chock, gap [mm].")],
    shrinkage: Annotated[float, typer.Option(help="The resin's shrinkage, in percent.")],
    as_json: JsonOption = False,
) -> None:
    """Chock heights from the foundation gaps of the accepted attitude."""
    from shaftwright.alignment.session.chocks import chock_heights, gaps_from
    from shaftwright.files.tables import read_table

    heights = chock_heights(gaps_from(read_table(gaps)), shrinkage).frame
    named = heights.set_axis(["name", "gap_mm", "allowance_mm", "height_mm"], axis="columns")
    show(as_json, {"chocks": named.to_dict("records")}, Rows.of("Chocks", heights.round(3)))
