"""`run.py`, on a copy beside stand-in requirements. pip is never called."""

import ast
import re
import runpy
import shutil
import sys
import tomllib
import venv
from contextlib import nullcontext
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).parents[2]
APP, NETWORKS, TESTS = "requirements.txt", "requirements-networks.txt", "requirements-test.txt"


@pytest.fixture
def run(tmp_path, monkeypatch):
    for name in (APP, NETWORKS, TESTS, "pyproject.toml"):
        (tmp_path / name).write_text(name)
    spec = spec_from_file_location("run", shutil.copy(ROOT / "run.py", tmp_path))
    spec.loader.exec_module(run := module_from_spec(spec))
    run.asked, run.failing = [], set()

    def pip_install(*arguments):
        run.asked.append(arguments[-1])
        return arguments[-1] not in run.failing

    def create(folder, **options):
        venv.create(folder, **options | {"with_pip": False})
        (next(folder.rglob("site-packages")) / "pip.py").touch()

    run.pip_install, run.venv = pip_install, SimpleNamespace(create=create)
    monkeypatch.setattr(run, "WINDOWS_LONGEST_PATH", 10_000)
    return run


def installs(run, **options):
    run.asked.clear()
    run.set_up(**options)
    return list(run.asked)


def test_each_part_is_installed_once_and_test_tools_only_for_tests(run):
    assert installs(run) == [APP, ".", NETWORKS]
    assert installs(run) == []
    assert installs(run, tests=True) == [TESTS]
    (run.ROOT / NETWORKS).write_text("a newer torch")
    assert installs(run, tests=True) == [NETWORKS]


def test_the_app_is_set_up_where_torch_cannot_be_installed(run, capsys):
    run.failing = {NETWORKS}
    assert installs(run) == [APP, ".", NETWORKS]
    assert installs(run) == []
    assert capsys.readouterr().out.count("python run.py networks") == 2
    assert run.main(["networks"]) == 1
    run.failing = set()
    assert run.main(["networks"]) == 0


def test_a_failed_install_stops_and_goes_on_the_next_time(run):
    run.failing = {APP}
    with pytest.raises(SystemExit, match="install failed"):
        run.set_up()
    run.failing = set()
    assert installs(run) == [APP, ".", NETWORKS]


@pytest.mark.parametrize("interpreter", ["pass", "import sys; sys.base_prefix = 'other'"])
def test_the_environment_is_rebuilt_for_another_interpreter_only(run, interpreter):
    run.set_up()
    packages = next(run.VENV.rglob("site-packages"))
    (packages / "pip.py").write_text(interpreter)
    (packages / "old.py").touch()
    rebuilt = bool(installs(run))
    assert rebuilt == (interpreter != "pass") == (not (packages / "old.py").exists())


@pytest.mark.parametrize(
    ("room", "long_paths", "installed"),
    [
        (196, 0, [APP, ".", NETWORKS]),
        (195, 0, [APP, "."]),
        (100, 0, None),
        (100, 1, [APP, ".", NETWORKS]),
    ],
)
def test_a_long_path_on_windows_is_named_before_anything_is_installed(
    run, monkeypatch, capsys, room, long_paths, installed
):
    registry = SimpleNamespace(
        HKEY_LOCAL_MACHINE=0,
        OpenKey=lambda *_: nullcontext(),
        QueryValueEx=lambda key, name: ({"LongPathsEnabled": long_paths}[name], 4),
    )
    monkeypatch.setitem(sys.modules, "winreg", registry)
    run.sys = SimpleNamespace(**vars(sys) | {"platform": "win32"})
    run.WINDOWS_LONGEST_PATH = len(str(run.ROOT)) + room
    if installed is None:
        with pytest.raises(SystemExit, match="too long for Windows"):
            run.set_up()
        assert not run.VENV.exists()
    else:
        assert installs(run) == installed
        assert ("too long" in capsys.readouterr().out) == (NETWORKS not in installed)


@pytest.mark.parametrize("version", [(2, 7), (3, 10), (3, 15)])
def test_another_version_is_told_which_are_needed(monkeypatch, version):
    ast.parse((ROOT / "run.py").read_text(encoding="utf-8"), feature_version=(3, 4))
    monkeypatch.setattr(sys, "version_info", (*version, 0))
    with pytest.raises(SystemExit, match=r"needs 64-bit Python 3\.11 to 3\.14"):
        runpy.run_path(str(ROOT / "run.py"))


def test_a_32_bit_python_is_refused(run):
    run.sys = SimpleNamespace(**vars(sys) | {"maxsize": 2**31 - 1})
    with pytest.raises(SystemExit, match="32-bit"):
        run.set_up()


def test_every_dependency_is_pinned_in_the_file_of_its_part():
    def names(lines):
        found = (re.match(r"\w[\w-]*", line) for line in lines)
        return {name[0].lower().replace("_", "-") for name in found if name}

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    app, networks, tests = (
        names((ROOT / file).read_text().splitlines()) for file in (APP, NETWORKS, TESTS)
    )
    assert names(project["dependencies"] + extras["cluster"]) <= app
    assert names(extras["networks"]) <= networks and names(extras["dev"]) <= app | tests
    assert not app & {"torch", "pytest", "playwright", "mypy", "ruff"}
