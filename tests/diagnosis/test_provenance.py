"""Which change outdates which stored model, evaluation and diagnosis."""

import zipfile
from dataclasses import replace

import pytest

from shaftwright.progress import silent
from shaftwright.results import Verdict
from shaftwright.workspace.areas import diagnosis, survey
from shaftwright.workspace.areas import diagnosis_sets as sets
from shaftwright.workspace.areas.diagnosis import DIAGNOSED, DIAGNOSES, EVALUATIONS, MODELS
from shaftwright.workspace.areas.diagnosis_sets import SETS_TO_DIAGNOSE, TRAINING_SETS
from shaftwright.workspace.provenance import changes, dependents
from shaftwright.workspace.store import Workspace

EVERY_RESULT = {MODELS.key, EVALUATIONS.key, DIAGNOSES.key}


def diagnosed(project, name, specimens, model="Rig, auto"):
    sets.store_specimens(project, SETS_TO_DIAGNOSE, name, specimens)
    diagnosis.diagnose(project, silent, model=model, recordings=name)


def edit(project, kind, **change):
    item = kind.items(project)[0]
    first, *others = sets.entries_of_set(item)
    sets.save_entries(project, kind, item, [replace(first, **change), *others])


def outdated(project):
    return {item.kind for item in project.items() if changes(project, item)}


def headlines(project):
    return [(each.item.name, each.verdict.headline) for each in DIAGNOSED.statuses(project)]


@pytest.fixture
def rig(project, bearings, record):
    sets.store_specimens(project, TRAINING_SETS, "Rig", bearings[:6])
    diagnosis.train(project, silent, data_set="Rig")
    diagnosed(project, "Pump", [record("outer race", 1_450, seed=5)])
    return project


def test_only_what_a_result_used_outdates_it(rig, open_page):
    edit(rig, SETS_TO_DIAGNOSE, label="a note", group="today")
    edit(rig, TRAINING_SETS)
    assert outdated(rig) == set()
    edit(rig, SETS_TO_DIAGNOSE, rate_hz=9_000.0)
    assert outdated(rig) == {DIAGNOSES.key}
    edit(rig, SETS_TO_DIAGNOSE, rate_hz=None)

    edit(rig, TRAINING_SETS, label="inner race")
    assert outdated(rig) == EVERY_RESULT
    assert [topic.statuses(rig)[0].verdict.headline for topic in diagnosis.TOPICS] == [
        "Out of date"
    ] * 2
    printed = [block for part in survey.report(rig).sections for block in part.blocks]
    said = " ".join(block.text for block in printed if isinstance(block, Verdict))
    assert "out of date" in said.lower() and "outer race" not in said.lower()
    page = open_page("diagnosis", rig)
    assert [each.value.startswith("**Out of date") for each in page.warning] == [True, True]
    diagnosis.diagnose(rig, silent, model="Rig, auto", recordings="Pump")
    assert headlines(rig) == [("Pump (2)", "Out of date")], "the model still has the old labels"

    edit(rig, TRAINING_SETS, label="healthy")
    assert outdated(rig) == set()


def test_a_deleted_set_outdates_its_results_but_its_model_still_serves(rig, bearings):
    source = TRAINING_SETS.require(rig, "Rig")
    assert {each.kind for each in dependents(rig, source)} == EVERY_RESULT
    rig.delete(source)
    assert outdated(rig) == EVERY_RESULT
    diagnosis.diagnose(rig, silent, model="Rig, auto", recordings="Pump")
    assert headlines(rig) == [("Pump (2)", "Outer race")]
    sets.store_specimens(rig, TRAINING_SETS, "Rig", bearings[3:])
    assert changes(rig, MODELS.items(rig)[0]) == ["The training set 'Rig' changed."]


def test_the_overview_has_every_set_with_the_worst_first(rig, record):
    diagnosed(rig, "Fan", [record("healthy", 1_450, seed=5)])
    assert headlines(rig) == [("Pump", "Outer race"), ("Fan", "Healthy")]
    rig.delete(SETS_TO_DIAGNOSE.require(rig, "Fan"))
    assert dict(headlines(rig)) == {"Pump": "Outer race", "Fan": "Out of date"}


def test_results_of_format_1_know_their_inputs(test_data, tmp_path):
    with zipfile.ZipFile(test_data.parent / "stored" / "format_1" / "workspace.zip") as stored:
        stored.extractall(tmp_path)
    workspace = Workspace(next(tmp_path.rglob("workspace.sqlite")).parent)
    project = next(each for each in workspace.projects() if DIAGNOSES.items(each))
    assert not outdated(project) & EVERY_RESULT
    assert headlines(project) == [("Bearing today", "Outer race")]
    assert set(diagnosis.parts_of(project, MODELS.items(project)[0])) == {EVALUATIONS.key}
    edit(project, TRAINING_SETS, label="inner race")
    assert outdated(project) >= EVERY_RESULT
