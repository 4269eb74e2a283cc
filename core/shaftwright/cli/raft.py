"""`shaftwright raft`: a raft's finite element model, pressure advice and monitoring."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import shaftwright as sw
from shaftwright.cli.loads import ModelArgument
from shaftwright.cli.output import (
    DateOrderOption,
    JsonOption,
    OutOption,
    SeedOption,
    progress_bar,
    show,
    show_result,
    warn,
)
from shaftwright.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

app = typer.Typer(
    no_args_is_help=True, help="Model a raft on air springs, get pressure advice, watch a log."
)

RaftArgument = Annotated[Path, typer.Argument(metavar="RAFT.toml", help="The raft's file.")]
_LIMITS = typer.Option("--limits", help="A table with the columns load, low and high.")


@app.command()
def example(
    out: OutOption,
    name: Annotated[str, typer.Argument(help="paper or small.")] = "paper",
    as_json: JsonOption = False,
) -> None:
    """Write an example raft's file, to start your own from."""
    from shaftwright.files.atomic import write_atomically
    from shaftwright.mechanics.raft import example_text

    _refuse_to_replace(out)
    write_atomically(out, example_text(name).encode())
    show(as_json, {"raft": str(out)}, f"Wrote {out}.")


@app.command()
def solve(
    path: RaftArgument,
    pressures: Annotated[
        Path | None,
        typer.Option(help="A table with a column a spring. Its last row is solved, not the level."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Level the raft: pressures, heights, bearing loads and strains."""
    import numpy as np

    from shaftwright.loads.limits import check_pressures
    from shaftwright.reports.raft_results import RaftResult

    design = _design(path)
    raft, state = design.raft, design.levelled
    if pressures:
        table = sw.read_table(pressures)
        given = np.array([table.numbers(at, "MPa")[-1] for at in raft.spring_names])
        check_pressures(raft.spring_names, given, raft.pressure_range_mpa[1].max())
        state = design.model.solve(given)
    title = raft.name + " (synthetic data)" * raft.synthetic
    show_result(as_json, RaftResult(design, state), title)


@app.command()
def simulate(
    path: RaftArgument,
    out: OutOption,
    rows: Annotated[int, typer.Option(help="How many trials.")] = 340,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Write the simulated table for `loads train`."""
    _write(_design(path).simulated_table(rows, seed), out, as_json)


@app.command()
def zones(
    path: RaftArgument,
    out: OutOption,
    propose: Annotated[
        int | None, typer.Option(metavar="N", help="Propose this many, whatever the file says.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Write the zones table: the file's zones, or else proposed ones."""
    design = _design(path)
    proposed = None if propose is None else design.proposed_zones(propose)
    _write(design.zones_table(proposed), out, as_json)


@app.command()
def plan(
    path: RaftArgument,
    out: OutOption,
    calibration: Annotated[int, typer.Option(help="Trials of one zone at a time.")] = 60,
    training: Annotated[int, typer.Option(help="Trials of several zones at once.")] = 40,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Write a plan of commissioning trials, with empty columns for the readings."""
    _refuse_to_replace(out)
    _write(_design(path).plan(calibration, training, seed), out, as_json)


@app.command()
def twin(
    path: RaftArgument,
    out: Annotated[Path, typer.Option("--out", help="The folder to write.")],
    log_rows: Annotated[int, typer.Option(min=2, max=2_000_000, help="Of the log.")] = 2016,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Write a synthetic campaign and service log from an as-built twin of the raft."""
    from shaftwright.files.export import write_table
    from shaftwright.loads.twin import service_log

    built = sw.Twin.build(_design(path).raft, seed)
    tables = vars(built.campaign(seed)) | {"log": service_log(built, log_rows, seed=seed).table}
    files = {out / f"{name}.csv": table for name, table in tables.items()}
    _refuse_to_replace(*files)
    for file, table in files.items():
        write_table(table, file)
    names = ", ".join(file.name for file in files)
    value = {"files": list(map(str, files)), "synthetic": True}
    show(as_json, value, f"Wrote synthetic data to {out}: {names}.")


@app.command()
def advise(
    model_path: ModelArgument,
    present: Annotated[
        Path, typer.Argument(metavar="TABLE", help="Pressures, and any strains and measured loads.")
    ],
    limits: Annotated[Path, _LIMITS],
    raft: Annotated[Path | None, typer.Option(help="The raft's file, to keep it level.")] = None,
    ranges: Annotated[
        Path | None, typer.Option(help="A table with the columns spring, low and high.")
    ] = None,
    date_order: DateOrderOption = None,
    as_json: JsonOption = False,
) -> None:
    """The smallest change of pressures, from TABLE's newest row, that meets the load limits."""
    from shaftwright.loads.log import newest_row

    model = sw.LoadModel.load(model_path)
    now, notes = newest_row(present, model, date_order)
    advice = sw.advise_pressures(
        model,
        now.pressures_mpa[0],
        _limits(limits, model),
        strains_ue=now.strains_ue[0],
        measured=now.loads[0],
        raft=sw.Raft.read(raft) if raft else None,
        ranges=sw.LoadLimits.of_springs(sw.read_table(ranges), model.rig) if ranges else None,
    )
    advice = replace(advice, warnings=(*notes, *advice.warnings))
    warn(advice.warnings)
    show_result(as_json, advice)


@app.command()
def monitor(
    model_path: ModelArgument,
    log: Annotated[Path, typer.Argument(help="A table of time, pressures and any strains.")],
    limits: Annotated[Path | None, _LIMITS] = None,
    out: Annotated[Path | None, typer.Option(help="A CSV file for every row's loads.")] = None,
    date_order: DateOrderOption = None,
    as_json: JsonOption = False,
) -> None:
    """Loads, limit alarms and faulty gauges over a log of any length."""
    model = sw.LoadModel.load(model_path)
    bounds = _limits(limits, model) if limits else None
    with progress_bar() as progress:
        result = sw.monitor_loads(
            model, log, bounds, out=out, date_order=date_order, progress=progress
        )
    warn(result.notes)
    show_result(as_json, result)


@app.command()
def report(
    out: OutOption,
    raft: Annotated[Path | None, typer.Option(help="The raft's file.")] = None,
    model_path: Annotated[Path | None, typer.Option("--model", help="From `loads train`.")] = None,
    limits: Annotated[Path | None, _LIMITS] = None,
    log: Annotated[Path | None, typer.Option(help="A log of the trial run.")] = None,
    date_order: DateOrderOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the commissioning report as .html or .pdf, or its tables as .xlsx."""
    from shaftwright.reports.output import write_report
    from shaftwright.reports.raft_commissioning import CommissioningRecord, commissioning_report

    if not model_path and (limits or log or not raft):
        raise InputError("Give --raft, --model or both. Limits and a log need --model.")
    model = sw.LoadModel.load(model_path) if model_path else None
    bounds = _limits(limits, model) if model and limits else None
    record = CommissioningRecord(
        design=_design(raft) if raft else None,
        model=model,
        limits=bounds,
        logs=[sw.monitor_loads(model, log, bounds, date_order=date_order)] if model and log else [],
    )
    names = [path.name for path in (raft, model_path, limits, log) if path]
    subject = record.design.raft.name if record.design else names[0]
    write_report(commissioning_report(record, subject, names), out)
    show(as_json, {"report": str(out)}, f"Wrote {out}.")


def _design(path: Path) -> "sw.Commissioning":
    raft = sw.Raft.read(path)
    try:
        return sw.Commissioning.of(raft)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None


def _limits(path: Path, model: "sw.LoadModel") -> "sw.LoadLimits":
    return sw.LoadLimits.of_loads(sw.read_table(path, expect=("load",)), model.rig)


def _write(table: "pd.DataFrame", out: Path, as_json: bool) -> None:
    from shaftwright.files.export import write_table

    write_table(table, out)
    show(as_json, {"table": str(out), "rows": len(table)}, f"Wrote {len(table):,} rows to {out}.")


def _refuse_to_replace(*paths: Path) -> None:
    for path in paths:
        if path.exists():
            raise InputError(
                f"{path}: this file exists and may hold your own work. Choose another."
            )
