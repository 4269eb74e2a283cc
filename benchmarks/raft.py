"""The raft model beside OpenSeesPy; it, advice and monitoring through each door at two sizes."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from benchmarks.accuracy.raft import trained
from benchmarks.raft_peer import TRIALS
from benchmarks.shaft_peer import compare
from benchmarks.timing import Feature, Race, Row, best_of, command_seconds
from shaftwright.files.export import write_table
from shaftwright.loads.advice import advise
from shaftwright.loads.limits import Limits
from shaftwright.loads.trials import Commissioning
from shaftwright.loads.twin import Twin, service_log
from shaftwright.mechanics.raft import Raft
from shaftwright.progress import silent
from shaftwright.workspace.areas import loads, signals
from shaftwright.workspace.areas import raft as area
from shaftwright.workspace.areas.load_limits import save_limits
from shaftwright.workspace.areas.load_logs import LOG, watch_log
from shaftwright.workspace.store import Workspace
from tests.driving import open_page

LOG_ROWS = 100_000
JOB_ROWS = 2016  # a week, at one row in five minutes
_SIMULATED = "Raft levelled, and 340 trials simulated"


def large_raft() -> Raft:
    """The paper's rig on ten times as many springs, each a tenth of the size."""
    raft = Raft.example()
    kind = dict(raft.spring_types[0]) | {"area_cm2": 11.5, "stiffness_N_mm": (50, 72)}
    springs = [
        {"name": f"V{at}", "x_mm": at // 2 * 9000 / 84, "y_mm": 1600 if at % 2 else -1600}
        for at in range(170)
    ]
    return raft.changed(springs=springs, spring_types=[kind])


def _model_seconds(raft: Raft, folder: Path) -> dict[tuple[str, str], float]:
    folder.mkdir()
    path = folder / "raft.toml"
    path.write_text(raft.to_toml(), encoding="utf-8")
    project = Workspace(folder / "workspace").create_project("Benchmark")
    area.RAFTS.save_text(project, raft.to_toml(), "raft")
    page, moves = open_page("raft_model", project), iter([-10, -20, 10])
    return {
        (_SIMULATED, "API"): best_of(
            lambda: Commissioning.of(Raft.read(path)).simulated_table(), 1
        ),
        ("Raft's shape after a slider's move", "page"): best_of(
            lambda: page.slider[0].set_value(next(moves)).run()
        ),
    }


def peak_megabytes(*arguments: object) -> float:
    """The most memory that one run of the command line holds."""
    command = [sys.executable, "-m", "shaftwright", *map(str, arguments)]
    run, peak = psutil.Popen(command, stdout=subprocess.DEVNULL), 0
    while run.poll() is None:
        peak = max(peak, run.memory_info().rss)
        psutil.wait_procs([run], timeout=0.02)
    return peak / 1e6


def _service(folder: Path) -> Iterator[Row]:
    twin = Twin.build(Raft.example())
    model, raft, model_file = trained(twin), twin.design.raft, folder / "auto.model"
    model.save(model_file)
    level = twin.levelled.load_kg
    limits = Limits(
        model.rig.loads,
        model.rig.load_units,
        *(level + np.array([(-150, -50, -99), (-50, 150, 99)])),
    )
    write_table(limits.frame("load"), folder / "limits.csv")
    piece = service_log(twin, LOG_ROWS, step_s=1, drifts_ue={"C4": 4.0}).table
    write_table(piece.tail(1), folder / "now.csv")
    logs = [folder / name for name in ("job.csv", "long job.csv", "usual.csv", "long.csv")]
    write_table(piece.head(JOB_ROWS), logs[0])
    write_table(piece.head(10 * JOB_ROWS), logs[1])
    write_table(piece, logs[2])
    header, rows = logs[2].read_bytes().split(b"\n", 1)
    years = (rows.replace(b"2026-", b"%d-" % year) for year in range(2026, 2036))
    logs[3].write_bytes(b"".join([header, b"\n", *years]))

    project = Workspace(folder / "workspace").create_project("Benchmark")
    loads.save_model(project, "auto", model)
    save_limits(project, None, loads=limits)
    with_limits = ("--limits", folder / "limits.csv")
    for through, seconds in {
        "API": best_of(lambda: advise(model, model.reference_mpa, limits, raft=raft)),
        "command line": command_seconds(
            "raft", "advise", model_file, folder / "now.csv", *with_limits
        ),
        "page": best_of(lambda: open_page("pressure_advice", project), 2),
    }.items():
        yield Feature("Pressure advice", through, "17 springs, 3 loads", seconds, None)

    times, peaks, pages = [], [], []
    for path in logs[2:]:
        arguments = ("raft", "monitor", model_file, path, *with_limits, "--out", folder / "out.csv")
        times.append(best_of(lambda at=arguments: peaks.append(peak_megabytes(*at)), 1))
    size = f"{LOG_ROWS:,} rows"
    memory = f"{size} in {peaks[0]:.0f} MB, and ten times that in {peaks[1]:.0f} MB"
    yield Feature("Log watched and written", "command line", memory, *times)
    # The job runs the same code, so the million rows are not watched twice.
    times, size = [], f"{JOB_ROWS:,} rows"
    for path in logs[:2]:
        signals.TABLES.save(project, path.name, signals.StoredTable(LOG), file=path)
        times.append(
            best_of(lambda at=path: watch_log(project, silent, model="auto", log=at.name), 1)
        )
        pages.append(best_of(lambda: open_page("load_monitor", project), 2))
    yield Feature("Log watched, as a job", "API", size, *times)
    yield Feature("Watched log shown", "page", size, *pages)


def measure() -> Iterator[Row]:
    if race := compare("benchmarks.raft_peer").get("trials"):
        name = f"{TRIALS} trials of the paper's raft, with end stops"
        yield Race(name, race["seconds"], "OpenSeesPy", race["peer_seconds"], 2)
    with TemporaryDirectory() as folder:
        usual = _model_seconds(Raft.example(), Path(folder, "usual"))
        large = _model_seconds(large_raft(), Path(folder, "large"))
        for (name, through), seconds in usual.items():
            yield Feature(name, through, "17 springs", seconds, large[name, through])
        arguments = (Path(folder, "usual", "raft.toml"), "--out", Path(folder, "simulated.csv"))
        seconds = command_seconds("raft", "simulate", *arguments)
        yield Feature(_SIMULATED, "command line", "17 springs", seconds, None)
        yield from _service(Path(folder))
