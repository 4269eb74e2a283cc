"""Stored load models and comparisons, and the tables that they know as their inputs."""

import shutil
from pathlib import Path

import pytest

from shaftwright.mechanics.raft import example_text
from shaftwright.progress import silent
from shaftwright.workspace.areas import loads, signals
from shaftwright.workspace.areas.raft import RAFTS
from shaftwright.workspace.provenance import changes, dependents
from shaftwright.workspace.store import Workspace
from tests.loads.formula_rigs import formula_rig


@pytest.fixture
def tables(project):
    rig = formula_rig("linear", springs=4, gauges=0, loads=2, rows=(1, 1, 24, 10))
    return {
        role: loads.save_table(project, role, getattr(rig, role))
        for role in ("training", "zones", "test")
    }


def test_results_go_out_of_date_with_their_own_tables_only(project, tables, open_page):
    names = {role: item.name for role, item in tables.items()}
    loads.train(project, silent, tables=names)
    loads.train(project, silent, tables={"training": names["training"]})
    loads.compare(project, silent, tables=names, chosen=["auto"], search=False)
    (without_zones, model), (compared,) = (
        kind.items(project) for kind in (loads.MODELS, loads.COMPARISONS)
    )

    signals.correct(project, tables["training"])
    assert not any(changes(project, item) for item in (without_zones, model, compared))
    assert dependents(project, tables["test"]) == [compared]

    project.delete(tables["zones"])
    judged = {at.item.name: at.verdict for at in loads.TOPICS[0].statuses(project)}
    assert judged[model.name].headline == "Out of date"
    assert judged[without_zones.name] == loads.model_of(without_zones).conclusion
    page = open_page("load_methods", project)
    assert "was deleted" in page.warning[0].value and not page.info

    training = signals.TABLES.require(project, names["training"])
    signals.correct(project, training, headers={"4": "B1 [t]"})
    assert changes(project, without_zones) == ["The table 'Raft training' changed."]
    assert "Out of date" in open_page("bearing_loads", project).warning[0].value


def test_results_of_format_1_know_their_tables(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "stored/format_1/workspace.zip", tmp_path)
    (project,) = Workspace(tmp_path).projects()
    (model,), (compared,) = loads.MODELS.items(project), loads.COMPARISONS.items(project)
    assert not changes(project, model) and not changes(project, compared)
    assert loads.COMPARISONS.load(compared).summary()["MAE [kg]"][0] == pytest.approx(2, abs=0.5)

    project.delete(signals.TABLES.require(project, "Raft test"))
    assert not changes(project, model) and changes(project, compared)
    project.delete(signals.TABLES.require(project, "Raft zones"))
    assert changes(project, model) == ["The table 'Raft zones' was deleted."]


def test_the_tables_in_use_are_those_last_chosen_in_any_tab(project, tables, open_page):
    def in_use():
        boxes = open_page("bearing_loads", project).selectbox
        return {box.label.split()[0]: box.value for box in boxes if box.label.endswith("in use")}

    def hand_over(step, label):
        page = open_page("raft_model", project)
        next(at for at in page.segmented_control if at.label == "Step").set_value(step).run()
        next(at for at in page.button if at.label.startswith(label)).click().run()

    RAFTS.save_text(project, example_text("small"), "small")
    hand_over("Twin", "Generate")
    assert in_use()["Training"] == "Raft training (2)"
    page = open_page("bearing_loads", project)
    page.selectbox(key="pick raft training").set_value("Raft training").run()
    page.selectbox(key="pick raft calibration").set_value("").run()
    page.selectbox(key="pick raft zones").set_value("Raft zones").run()

    hand_over("Simulated table", "Use it and the zones")

    assert in_use() == {
        "Simulated": "Raft simulated (2)",
        "Calibration": "",
        "Training": "Raft training",
        "Zones": "Raft zones (3)",
    }
