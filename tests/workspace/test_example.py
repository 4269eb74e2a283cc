"""The example vessel is shipped as an archive, which must keep up with the code."""

import subprocess
import sys
from dataclasses import replace

import pytest

from shaftwright.diagnosis.methods import METHODS as DIAGNOSIS_METHODS
from shaftwright.loads.method_table import METHODS as LOAD_METHODS
from shaftwright.mechanics.line import example_text
from shaftwright.mechanics.raft import example_text as raft_text
from shaftwright.workspace import areas, vessel
from shaftwright.workspace.areas import loads, raft, shaft
from shaftwright.workspace.example import outdated_areas, rebuild
from shaftwright.workspace.kinds import Kind
from shaftwright.workspace.provenance import _change, inputs_of
from shaftwright.workspace.store import Workspace

REBUILD = "Rebuild the example: python -m shaftwright.workspace.example [AREA ...]"
# Settings at their defaults, a job's journal, and two results that the guides have users make.
NOT_IN_THE_EXAMPLE = {"offset_bounds", "table_choice", "unfinished swarm"}
NOT_IN_THE_EXAMPLE |= {"alignment_network"}
NOT_IN_THE_EXAMPLE |= {"live feed"}  # It needs a process, which the page's demo starts.


def stored_kinds():
    values = [value for area in areas.load_all() for value in vars(area).values()]
    values += [each for value in values if isinstance(value, dict) for each in value.values()]
    return {value.key: value for value in values if isinstance(value, Kind)}


def test_the_archive_was_made_by_todays_examples():
    assert outdated_areas() == [], REBUILD
    assert vessel.EXAMPLE_ARCHIVE.stat().st_size < 8e6


def test_every_item_opens_and_is_current(example):
    kinds = stored_kinds()
    for item in example.items():
        # An unchanged item counts as current unread, but today's code may read it otherwise.
        afresh = [replace(used, item_digest="") for used in inputs_of(example, item)]
        assert not any(_change(example, used) for used in afresh), f"{item.name}. {REBUILD}"
        if item.kind in kinds:
            kinds[item.kind].load(item)


def test_the_example_has_every_stored_kind(example):
    missing = set(stored_kinds()) - {item.kind for item in example.items()} - NOT_IN_THE_EXAMPLE
    assert not missing, f"Save one in its area's add_example. {REBUILD}"


def test_its_lines_and_raft_are_the_example_files(example):
    lines = {shaft.LINES.text(item) for item in shaft.LINES.items(example)}
    assert lines == {example_text("conventional"), example_text("6s60mc")}, REBUILD
    assert list(map(raft.RAFTS.text, raft.RAFTS.items(example))) == [raft_text("paper")], REBUILD


def test_the_comparisons_of_loads_and_diagnosis_open_on_every_method(example, open_page):
    for name, methods in ("load_methods", LOAD_METHODS), ("diagnosis_methods", DIAGNOSIS_METHODS):
        shown = open_page(name, example).dataframe[0].value
        assert {method.title for method in methods.values()} <= set(shown["Method"])
    assert set(shown["Recipe"]) == {"", "quick, short run"} and shown["Steps"].nunique() == 1


def test_a_partial_rebuild_keeps_the_other_areas(example, tmp_path, monkeypatch, capsys):
    if outdated_areas():
        pytest.skip(REBUILD)
    rebuild(["raft"], tmp_path / "vessel.zip")
    monkeypatch.setattr(vessel, "EXAMPLE_ARCHIVE", tmp_path / "vessel.zip")
    rebuilt = vessel.add_example(Workspace(tmp_path / "rebuilt"))

    assert [line.split(":")[0] for line in capsys.readouterr().out.splitlines()] == ["raft"]
    old, new = ([(at.name, at.digest) for at in own.items()] for own in (example, rebuilt))
    assert new == old


def test_the_tour_keeps_one_copy_of_the_shipped_archive(tmp_path):
    workspace, kept = Workspace(tmp_path), Workspace(tmp_path / "example")
    kept.create_project("0.0.1")

    tour = vessel.tour_vessel(workspace)

    assert vessel.tour_vessel(workspace).id == tour.id and loads.MODELS.items(tour)
    assert [at.id for at in kept.projects()] == [tour.id] and not workspace.projects()


def test_the_first_start_and_its_overview_need_no_torch(tmp_path):
    script = """
import sys
from shaftwright.workspace import store, vessel
assert vessel.overview(vessel.projects_or_example(store.Workspace(sys.argv[1]))[0])
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
