"""What released formats wrote still opens, and still gives the same answers."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from pages.widgets.navigation import PAGES
from shaftwright.workspace.archive import import_project
from shaftwright.workspace.areas import shaft
from shaftwright.workspace.provenance import changes
from shaftwright.workspace.store import Workspace
from shaftwright.workspace.vessel import overview

STORED = Path(__file__).parents[1] / "stored"
ANSWERS = json.loads((STORED / "format_1" / "answers.json").read_text(encoding="utf-8"))
# The stored lines exceed the slope limit at a bearing's end, which release 0.1.0 did not check.
ALARMS = ANSWERS["alarms"] | {"shaft_line": 1, "shaft_submission": 1}
STATES = {
    **dict.fromkeys(["Shaft line", "Loads in service", "Bearing health"], "bad"),
    **dict.fromkeys(["Engine alignment", "Raft", "Bearing loads", "Forecast"], "good"),
    **dict.fromkeys(["Measurements", "Signals"], "neutral"),
    "Diagnosis": "caution",
}


def test_a_stored_workspace_opens_whole(tmp_path, open_page):
    shutil.unpack_archive(STORED / "format_1" / "workspace.zip", tmp_path)
    (project,) = Workspace(tmp_path).projects()
    assert sorted([item.kind, item.name] for item in project.items()) == ANSWERS["items"]
    assert all(item.path.is_file() for item in project.items() if item.path)
    assert not any(changes(project, item) for item in project.items())
    assert {title: found[0].verdict.state for title, found in overview(project).items()} == STATES
    for name in [name for group in PAGES.values() for name, _, _ in group if name != "tour"]:
        alarms = [box.value for box in open_page(name, project).error]
        assert len(alarms) == ALARMS.get(name, 0), alarms


def test_a_stored_archive_imports(project):
    with (STORED / "format_1" / "project.zip").open("rb") as stream:
        imported = import_project(project.workspace, stream, "project.zip")
    assert len(shaft.LINES.load(shaft.LINES.items(imported)[0]).bearings) == 10
    assert imported.items("table")[0].path.read_text().startswith("spring,zone")


def first_numbers(cli, command, out):
    """What a command gives: the first row of its table, or the numbers in its JSON."""
    tests = STORED.parent
    words = [tests / word if "/" in word else word for word in command.split()]
    if words[-1] == "--out":
        assert cli(*words, out).code == 0
        return pd.read_csv(out).select_dtypes("number").iloc[0].to_dict()
    answer = cli(*words, "--json").json
    if "move_mm" in answer:
        return answer["move_mm"]
    return pd.json_normalize(answer["bearings"]).filter(like="load").iloc[0].to_dict()


@pytest.mark.parametrize("command", ANSWERS["commands"])
def test_a_stored_file_gives_the_same_answer(cli, command, tmp_path):
    found, stored = first_numbers(cli, command, tmp_path / "out.csv"), ANSWERS["commands"][command]
    # fine-tune trains as it answers, and processors round differently.
    slack = 0.02 if "fine-tune" in command else 1e-5
    assert {name: found[name] for name in stored} == pytest.approx(stored, rel=1e-4, abs=slack)
