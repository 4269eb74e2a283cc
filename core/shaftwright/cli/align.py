"""`shaftwright align`: the next move of the engine, and what leads up to it."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from shaftwright.cli.output import JsonOption, OutOption, Rows, SeedOption, progress_bar, show
from shaftwright.errors import InputError

if TYPE_CHECKING:
    from shaftwright.alignment.advice.advice import AlignmentAdvice
    from shaftwright.alignment.advice.design import MeasurementHistory
    from shaftwright.alignment.session.bolts import BoltLayout

app = typer.Typer(no_args_is_help=True, help="Align the engine by moving it on its bolts.")

DesignOption = Annotated[Path, typer.Option(help="The readings against h1, h2 and h3.")]
TargetsOption = Annotated[Path, typer.Option(help="Columns: reading, target, tolerance.")]
LineArgument = Annotated[Path, typer.Argument(help="A shaft line with an engine.")]


class GuidingMethod(StrEnum):
    AUTO = "auto"
    FINE_TUNE = "fine-tune"


@app.command("next")
def next_move(
    design: DesignOption,
    targets: TargetsOption,
    history: Annotated[Path, typer.Option(help="A row for each measurement so far.")],
    method: Annotated[GuidingMethod, typer.Option(help="The adviser.")] = GuidingMethod.AUTO,
    bolts: Annotated[
        Path | None, typer.Option(help="The points and bolts, to get each bolt's move.")
    ] = None,
    network: Annotated[
        Path | None, typer.Option(help="For fine-tune: the model from `align pretrain`.")
    ] = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Advise the next move, from the last row of the history. Up is positive."""
    from shaftwright.alignment.advice.advice import advise
    from shaftwright.alignment.advice.advisers import Adviser, adviser_for
    from shaftwright.alignment.advice.design import HEIGHTS
    from shaftwright.alignment.advice.tables import read_design, read_history

    if network and method is not GuidingMethod.FINE_TUNE:
        raise InputError("--network is for the paper's adviser. Add --method fine-tune.")
    table = read_design(design, targets)
    measured = read_history(history, table)
    layout = _layout(bolts) if bolts else None
    if network:
        from shaftwright.alignment.advice.network import PreTrained

        adviser: Adviser = PreTrained.read(network, table).adviser()
    else:
        with progress_bar() as progress:
            adviser = adviser_for(table, method.value, seed, progress)
    travel = layout.travel(measured.heights_mm[-1]) if layout else None
    advice = advise(table, measured, adviser, travel)
    if layout:
        advice = replace(advice, queries=(*layout.queries(measured), *advice.queries))

    def by_reading(values: Any) -> dict[str, float]:
        pairs = zip(table.readings, values, strict=True)
        return {
            reading.header: round(value, reading.decimals + 1) + 0.0 for reading, value in pairs
        }

    result: dict[str, Any] = {
        "move_mm": dict(zip(HEIGHTS, advice.move_mm, strict=True)),
        "predicted": by_reading(advice.outlook.expected),
        "accepted": advice.accepted,
        "reachable": advice.reachable,
        "verdict": advice.verdict,
        "chance": round(advice.outlook.chance, 3),
        "predicted_low": by_reading(advice.outlook.low),
        "predicted_high": by_reading(advice.outlook.high),
        "blocking": advice.blocking,
        "missing": advice.missing,
        "queries": advice.queries,
        "method": method.value,
    }
    if layout:
        result["bolts_mm"] = dict(zip(layout.names, layout.bolts_mm(advice.move_mm), strict=True))
    show(as_json, result, *([] if as_json else _readable(advice, measured, layout)))


def _layout(path: Path) -> "BoltLayout":
    from shaftwright.alignment.session.bolts import BoltLayout
    from shaftwright.files.tables import read_table

    return BoltLayout.from_table(read_table(path))


def _readable(
    advice: "AlignmentAdvice", history: "MeasurementHistory", layout: "BoltLayout | None"
) -> list[Rows | str]:
    from shaftwright.alignment.advice.design import HEIGHTS
    from shaftwright.alignment.session.guide import outlook_table

    blocks: list[Rows | str] = [advice.summary, *(query.message for query in advice.queries), ""]
    if advice.move_mm.any() and not history.moved:
        words = advice.posterior.design.in_words(history.present())
        blocks += ["Before the first move, confirm the signs and units:", *words, ""]
    if advice.move_mm.any():
        title = "Move" if advice.verdict == "move" else "Best move for now"
        moves = zip(HEIGHTS, advice.move_mm, strict=True)
        blocks.append(Rows(f"{title}, up positive", ["Point", "Move [mm]"], moves))
        if layout:
            blocks.append(Rows.of("Bolts", layout.instructions(advice.move_mm)))
    readings = outlook_table(advice.posterior.design, history.present(), advice.outlook)
    return [*blocks, Rows.of("Readings", readings)]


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
    from shaftwright.alignment.advice.export import design_table, targets_table
    from shaftwright.alignment.session.bolts import BoltLayout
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
    from shaftwright.alignment.advice.network import pre_train
    from shaftwright.alignment.advice.tables import read_design
    from shaftwright.files.atomic import write_atomically

    table = read_design(design, targets)
    with progress_bar() as progress:
        trained = pre_train(table, seed, epochs, progress)
    write_atomically(out, trained.to_bytes())
    errors = trained.card.validation_errors
    show(as_json, trained.card, Rows("On unseen pairs", ["Measure", "Value"], errors.items()))


@app.command()
def study(
    line: LineArgument,
    plants: Annotated[int, typer.Option(help="How many as-built plants to simulate.")] = 100,
    method: Annotated[
        list[str] | None, typer.Option(help="auto, fine-tune or from-scratch. By default all.")
    ] = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Count each adviser's moves on simulated as-built copies of a line."""
    from shaftwright.alignment.advice.advisers import METHODS
    from shaftwright.alignment.study.study import run_study
    from shaftwright.mechanics.line import ShaftLine

    with progress_bar() as progress:
        result = run_study(ShaftLine.read(line), plants, method or list(METHODS), seed, progress)
    summary = result.summary()
    show(
        as_json,
        {"summary": summary.to_dict("records"), **dict(result)},
        Rows.of("Moves to tolerance, on synthetic plants", summary),
        Rows.of("Predicted moves against true ones", result.curve_table()),
        result.conclusion.text,
    )


@app.command()
def chocks(
    gaps: Annotated[Path, typer.Argument(help="Columns: chock, gap [mm].")],
    shrinkage: Annotated[float, typer.Option(help="The resin's shrinkage, in percent.")],
    as_json: JsonOption = False,
) -> None:
    """Chock heights from the foundation gaps of the accepted attitude."""
    from shaftwright.alignment.session.chocks import chock_heights, gaps_from
    from shaftwright.files.tables import read_table

    heights = chock_heights(gaps_from(read_table(gaps)), shrinkage)
    named = heights.set_axis(["name", "gap_mm", "allowance_mm", "height_mm"], axis="columns")
    show(as_json, {"chocks": named.to_dict("records")}, Rows.of("Chocks", heights.round(3)))
