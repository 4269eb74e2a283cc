"""The guides' Python code runs, and so does that of every released guide."""

import re
import shutil
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io

import shaftwright as sw
from shaftwright.cli import main
from shaftwright.files.recordings import write_recording
from shaftwright.signals.sea_trial.example import example_recordings
from shaftwright.signals.synthetic import BearingRig, bearing_vibration

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.M | re.S)


def code_of(text):
    return "\n".join(BLOCK.findall(text))


GUIDES = {
    path.stem: code
    for path in [ROOT / "README.md", *sorted((ROOT / "docs" / "guides").glob("*.md"))]
    if (code := code_of(path.read_text(encoding="utf-8")))
}
RELEASED = {
    f"{path.stem} {part.split()[0]}": code_of(part)
    for path in (ROOT / "tests" / "stored").glob("guides_*.md")
    for part in path.read_text(encoding="utf-8").split("\n## ")[1:]
}


@pytest.fixture(scope="module")
def users_files(tmp_path_factory, test_data):
    """The files that the guides name. All are synthetic."""
    folder = tmp_path_factory.mktemp("guides")
    for data in ("engine", "raft"):
        shutil.copytree(test_data / data, folder, dirs_exist_ok=True)
    for name in ("known", "new"):
        shutil.copytree(ROOT / "tests" / "stored" / "recordings", folder / name)
    with chdir(folder):
        for command in (
            "shaft example --out line.toml",
            "measure template jack-up --example --out jack-up.csv",
            "raft example --out raft.toml",
            "trend example --out run",
            "loads train --simulated simulated.csv --calibration calibration.csv "
            "--training training.csv --zones zones.csv --out raft.model",
        ):
            with pytest.raises(SystemExit, match="0"):
                main(command.split())
        trials = pd.read_csv("calibration.csv")
        trials.to_excel("calibration.xlsx", sheet_name="Hot", index=False)
        log = trials.filter(like="MPa")
        log.insert(0, "time", pd.date_range("2026-01-30", periods=len(log), freq="min"))
        for name in ("log.csv", "year.csv"):
            log.to_csv(name, index=False)
        Path("limits.csv").write_text("load,low [kg],high [kg]\nAft radial,2000,2850\n")
        Path("feed.toml").write_text('model = "raft.model"\n[source]\nfile = "log.csv"\n')
        rig = BearingRig(rate_hz=48_000, channels=1)
        (samples,) = bearing_vibration(rig, "outer race", seconds=4.25, seed=0)
        for name in ("run.mat", "135.mat"):
            scipy.io.savemat(name, {"drive_end": np.asarray(samples, float)[:, None]})
        run_up = example_recordings()[0]
        aft = replace(run_up.channels[0], name="Aft")
        write_recording(replace(run_up, channels=(aft, run_up.channels[1])), "run-up.tdms")
        shutil.copy("known/worn.wav", "bearing.wav")
        sw.Workspace("yard").create_project("Hull 12").save("table", "Loads")
    return folder


@pytest.mark.parametrize("name", [*GUIDES, *RELEASED])
def test_the_code_runs(name, users_files, tmp_path):
    with chdir(shutil.copytree(users_files, tmp_path / "files")):
        exec(compile((GUIDES | RELEASED)[name], name, "exec"), {})


@pytest.mark.parametrize("name", GUIDES)
def test_a_guide_uses_only_the_public_names(name):
    imports = re.findall(r"^(?:from|import) shaftwright.*", GUIDES[name], re.M)
    assert set(imports) == {"import shaftwright as sw"}
    assert set(re.findall(r"\bsw\.(\w+)", GUIDES[name])) <= set(sw.__all__)
