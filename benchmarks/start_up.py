"""Small commands, start-up included, beside the time that Python takes to import pandas."""

import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import ROOT, Race, Row, best_of
from shaftwright.alignment.measurements.examples import example_sheet
from shaftwright.files.export import write_table
from shaftwright.mechanics import line, raft

SMALL_COMMANDS = {
    "shaft solve": "at_rest.toml",
    "measure jack-up": "jack-up.csv --line line.toml --bearing Intermediate --piston-diameter 60",
    "align next": "--design design.csv --targets targets.csv --history history.csv",
    "raft solve": "raft.toml",
    "loads predict": "loads-auto.model test.csv --out loads.csv",
    "signal info": "worn.wav",
    "trend assess": "trend.csv --limit 2",
    "project list": "--workspace workspace",
}
MOST_TIMES_PANDAS = 1.6


def write_inputs(folder: Path) -> None:
    tests = ROOT / "tests"
    shutil.copytree(tests / "data" / "engine", folder, dirs_exist_ok=True)
    for name in (
        "data/raft/test.csv",
        "stored/format_1/loads-auto.model",
        "stored/recordings/worn.wav",
    ):
        shutil.copy(tests / name, folder)
    (folder / "at_rest.toml").write_text(line.example_text("conventional"), encoding="utf-8")
    (folder / "line.toml").write_text(line.example_text("6s60mc"), encoding="utf-8")
    (folder / "raft.toml").write_text(raft.example_text("paper"), encoding="utf-8")
    write_table(example_sheet("jack-up").readings, folder / "jack-up.csv")
    rows = (f"{24 * day},{0.2 + 0.01 * (day % 3) + (day / 60) ** 4:.3f}\n" for day in range(60))
    (folder / "trend.csv").write_text("Time [h],RMS [g]\n" + "".join(rows), encoding="utf-8")


def measure() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        write_inputs(Path(folder))

        def seconds(*arguments: str) -> float:
            command = [sys.executable, *arguments]
            run = partial(subprocess.run, command, cwd=folder, check=True, capture_output=True)
            return best_of(run, repeats=7)

        pandas = seconds("-c", "import pandas")
        for name, options in SMALL_COMMANDS.items():
            ours = seconds("-m", "shaftwright", *shlex.split(f"{name} {options}"))
            yield Race(f"`{name}`", ours, "`import pandas`", pandas, 1 / MOST_TIMES_PANDAS)
