"""What the package imports: in no circle, and for a small command only what it needs."""

import shlex
import subprocess
import sys
from graphlib import TopologicalSorter

import grimp
import pytest

from benchmarks.start_up import SMALL_COMMANDS, write_inputs
from shaftwright.cli import COMMANDS

HEAVY = {"scipy", "sklearn", "torch", "altair", "plotly", "streamlit", "joblib", "rich"}
NEEDED = {
    "raft solve": {"scipy"},
    "align next": {"scipy", "scipy.optimize"},
}
HEAVY_SCIPY = {f"scipy.{name}" for name in ("optimize", "interpolate", "stats", "signal")}


def test_no_module_imports_itself_by_way_of_others():
    """Imports inside functions, and those only for type checking, count too."""
    graph = grimp.build_graph("shaftwright", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(graph.modules) > 100


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    write_inputs(folder := tmp_path_factory.mktemp("desk"))
    return folder


@pytest.mark.parametrize("name", SMALL_COMMANDS)
def test_a_small_command_imports_only_its_group_and_no_heavy_library(desk, name):
    arguments = shlex.split(f"{name} {SMALL_COMMANDS[name]}")
    code = "import sys, atexit, shaftwright.cli as c; atexit.register(lambda: print(*sys.modules))"
    printed = subprocess.check_output(
        [sys.executable, "-c", f"{code}; c.main()", *arguments], cwd=desk
    )
    imported = set(printed.decode().splitlines()[-1].split())
    assert imported & (HEAVY | HEAVY_SCIPY) <= NEEDED.get(name, set())
    groups = {group for group in COMMANDS if f"shaftwright.cli.{group}" in imported}
    # A group may take options from one other.
    assert arguments[0] in groups and len(groups) <= 2
