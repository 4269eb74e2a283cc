import numpy as np
import pandas as pd
import pytest

from shaftwright.loads.campaign import Campaign
from shaftwright.loads.twin import service_log
from shaftwright.mechanics.raft import example_text


@pytest.fixture(scope="module")
def folder(tmp_path_factory, twin, model):
    folder = tmp_path_factory.mktemp("raft")
    (folder / "raft.toml").write_text(example_text(), encoding="utf-8")
    model.save(folder / "model")
    log = service_log(twin, 400, leaks={"V5": 0.38, "V7": 0.38}, dead="C4")
    log.table.to_csv(folder / "log.csv", index=False, sep=";", decimal=",")
    (folder / "limits.csv").write_text("load,low [t],high [t]\nAft radial,2.2,2.52\n")
    return folder


def test_an_example_is_written_once_and_levelled(cli, tmp_path):
    path = tmp_path / "small.toml"
    assert cli("raft", "example", "small", "--out", path).code == 0
    assert cli("raft", "example", "--out", path).code == 2

    result = cli("raft", "solve", path, "--json").json

    assert result["out_of_level_mm"] < 0.01 and len(result["springs"]) == 8
    shaft_kg = np.pi * 0.11**2 * 4 * 7850 + 400 + 900
    assert sum(at["load_kg"] for at in result["bearings"]) == pytest.approx(shaft_kg)
    assert "The raft is level" in cli("raft", "solve", path).out


def test_empty_springs_leave_the_raft_on_its_stops(cli, folder, tmp_path):
    pd.DataFrame({f"v{at} (bar)": [0] for at in range(1, 18)}).to_csv(
        tmp_path / "p.csv", index=False
    )

    result = cli("raft", "solve", folder / "raft.toml", "--pressures", tmp_path / "p.csv", "--json")

    assert all(at["on_stop"] and at["height_mm"] < -4 for at in result.json["springs"])


def test_the_simulated_table_the_zones_and_a_filled_plan_make_a_campaign(
    cli, folder, tmp_path, twin
):
    paths = {name: tmp_path / f"{name}.csv" for name in ("simulate", "zones", "plan")}
    for name, path in paths.items():
        assert cli("raft", name, folder / "raft.toml", "--out", path).code == 0
    sheet = pd.read_csv(paths["plan"])
    read = twin.measure(sheet.filter(like="[MPa]").to_numpy(), np.random.default_rng(0))
    sheet.assign(**read).to_csv(paths["plan"], index=False)

    campaign = Campaign.read(paths["simulate"], training=paths["plan"], zones=paths["zones"])

    assert (len(campaign.simulated), len(campaign.training)) == (340, 100)
    assert campaign.heights_mm.shape == (340, 17) and len(campaign.layout.members) == 6
    again = cli("raft", "plan", folder / "raft.toml", "--out", paths["plan"])
    assert again.code == 2 and "your own work" in again.err


def test_a_twin_never_replaces_measurements(cli, folder, tmp_path):
    first = cli("raft", "twin", folder / "raft.toml", "--out", tmp_path, "--log-rows", 20, "--json")

    assert len(first.json["files"]) == 6 and len(pd.read_csv(tmp_path / "log.csv")) == 20
    assert cli("raft", "twin", folder / "raft.toml", "--out", tmp_path).code == 2


def test_a_log_is_watched_and_its_newest_row_gets_advice(cli, folder, tmp_path, twin):
    inputs = (folder / "model", folder / "log.csv", "--limits", folder / "limits.csv")

    watch = cli("raft", "monitor", *inputs, "--out", tmp_path / "loads.csv", "--json").json
    advice = cli("raft", "advise", *inputs, "--raft", folder / "raft.toml", "--json").json

    flags = pd.read_csv(tmp_path / "loads.csv")["Alarm"]
    assert len(flags) == 400 and [at["sensor"] for at in watch["faults"]] == ["C4"]
    # The load is inside for over an hour between its overloads.
    assert watch["alarms"] == (flags.diff() == 1).sum() == 3
    assert advice["verdict"] == "advised" and advice["loads"][0]["present"] > 2520
    assert twin.as_built.solve([at["advised_MPa"] for at in advice["springs"]]).load_kg[0] < 2520
    assert "Gauge 'C4' is dead" in cli("raft", "monitor", *inputs).out
    assert "Set to [MPa]" in cli("raft", "advise", *inputs).out


def test_the_output_may_not_replace_the_log(cli, folder):
    run = cli("raft", "monitor", folder / "model", folder / "log.csv", "--out", folder / "log.csv")

    assert run.code == 2 and "would overwrite it" in run.err


def test_a_faulty_raft_file_is_named_with_the_cause(cli, tmp_path):
    path = tmp_path / "hull.toml"
    path.write_text(example_text("small").replace("area_cm2 = 80", "area_cm2 = 8"))

    run = cli("raft", "simulate", path, "--out", tmp_path / "out.csv")

    assert run.code == 2 and "hull.toml" in run.err and "cannot level" in run.err
    assert not (tmp_path / "out.csv").exists()


def test_the_report_states_its_inputs_and_findings_and_keeps_names_plain(cli, folder, tmp_path):
    raft = tmp_path / "raft.toml"
    raft.write_text(
        example_text().replace("Propulsion raft", "<b>#h(9cm)</b> 筏"), encoding="utf-8"
    )
    inputs = ["--raft", raft, "--model", folder / "model", "--limits", folder / "limits.csv"]

    run = cli("raft", "report", *inputs, "--log", folder / "log.csv", "--out", tmp_path / "r.html")

    assert run.code == 0, run.err
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    for words in ("&lt;b&gt;#h(9cm)", "筏", "Synthetic", "log.csv", "is too high", "Surveyor"):
        assert words in page
    assert cli("raft", "report", "--out", tmp_path / "none.html").code == 2
