"""The wheel and the git URL, each installed outside the checkout, do every job."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests import driving

ROOT = Path(__file__).parents[2]
JOBS = """
shaft example 6s60mc --out line.toml
shaft solve line.toml
shaft report line.toml --out line.pdf
measure template crank --example --out crank.csv
align next --design engine/design.csv --targets engine/targets.csv --history engine/history.csv
loads train --training raft/training.csv --out loads.model
loads predict loads.model raft/test.csv --out loads.csv
raft example --out raft.toml
raft solve raft.toml
signal info worn.wav
signal defects worn.wav --rpm 1500 --orders bpfo=3.58,bpfi=5.42,bsf=2.36,ftf=0.4
forecast train worn.wav --horizon 16 --out forecast.model
forecast predict forecast.model worn.wav --out forecast.csv
trend example --out run
trend assess run/manifest.csv
diagnose train manifest.csv --out diagnosis.model
diagnose predict diagnosis.model manifest.csv --out diagnoses.csv
"""
# One process for all the commands saves importing the libraries for each.
RUNNER = """
import sys
import shaftwright.cli
assert shaftwright.__file__.startswith(sys.prefix), shaftwright.__file__
for arguments in {jobs}:
    try:
        shaftwright.cli.main(arguments)
    except SystemExit as stop:
        assert not stop.code, arguments
assert "torch" not in sys.modules, "a default method needs the extra networks"
"""


def install(source, folder):
    """A new environment with only Shaftwright in it. It borrows the libraries from this one."""
    venv.create(folder, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": folder, "platbase": folder})
    (Path(paths["purelib"]) / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    python = shutil.which("python", path=paths["scripts"])
    options = ["--quiet", "--no-deps", "--no-build-isolation", "--ignore-installed", "--no-index"]
    subprocess.run([python, "-m", "pip", "install", *options, source], check=True, cwd=folder)
    return python, shutil.which("shaftwright", path=paths["scripts"])


@pytest.mark.parametrize("way", ["wheel", "git"])
@pytest.mark.browser
def test_an_installed_copy_does_every_job(way, tmp_path, test_data, example, browser):
    if way == "wheel":
        build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
        subprocess.run(build, check=True, cwd=ROOT)
        (source,) = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists() and shutil.which("git"):
        source = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is no git checkout")
    python, command = install(source, tmp_path / "environment")

    desk = shutil.copytree(test_data, tmp_path / "desk")
    shutil.copytree(ROOT / "tests" / "stored" / "recordings", desk, dirs_exist_ok=True)
    jobs = [shlex.split(line) for line in JOBS.strip().splitlines()]
    subprocess.run([python, "-c", RUNNER.format(jobs=jobs)], check=True, cwd=desk)
    assert (desk / "line.pdf").read_bytes().startswith(b"%PDF")

    with driving.serving(example.workspace.root, command=[command]) as app:
        tab = driving.Tab(browser, app.url, example)
        expect(tab.open("bearing_loads").get_by_role("slider")).to_have_count(17 + 6)
        # Without its own configuration, Streamlit would offer to deploy the app.
        assert tab.page.get_by_role("button", name="Deploy").count() == 0
        tab.page.close()
