"""Public recordings give the same results through a watched folder as through the commands."""

import shutil

import pandas as pd
import pytest

from shaftwright.feeds.recording_folder import RecordingFolder
from shaftwright.feeds.recording_settings import RecordingsSettings
from shaftwright.feeds.recording_trends import MemoryTrends

ADI = "elements=8,element=7.9375,pitch=33.5"


def replay(folder, files, **keys):
    (folder / "drop").mkdir()
    for file in files:
        shutil.copy(file, folder / "drop")
    settings = RecordingsSettings(bearing="Aft", folder="drop", settle_s=0, **keys)
    feed = RecordingFolder(settings, folder, trends := MemoryTrends(), {}, {})
    return list(feed.poll()), trends.history("Aft")


def test_a_run_to_failure_gives_the_trend_of_the_command(shared_data, tmp_path, cli):
    files = sorted((shared_data / "femto_bearing1_1").glob("*.csv"))[::4]
    reports, history = replay(tmp_path, files, rate=25_600, channel="Column 5", unit="g", limit=9)
    options = ("--rate", 25_600, "--channel", "Column 5", "--unit", "g", "--limit", 9)
    whole = cli(
        "trend", "assess", tmp_path / "drop", *options, "--out", tmp_path / "t.csv", "--json"
    ).json
    table = pd.read_csv(tmp_path / "t.csv")
    assert history.to_frame().iloc[:, 1:].to_numpy() == pytest.approx(table.iloc[:, 1:].to_numpy())
    wear = reports[-1].findings["wear"]
    assert (wear.is_alarm, wear.verdict.headline) == (True, whole["headline"])


def test_defects_and_changes_are_those_of_the_commands(shared_data, tmp_path, cli):
    files = [shared_data / "rigs" / f"adi_1800_{state}_GS_BaLo_WA.wav" for state in ("GoB", "HOR")]
    model = tmp_path / "sound.model"
    cli("forecast", "train", files[0], "--method", "ridge", "--horizon", 16, "--out", model)
    reports, _ = replay(tmp_path, files, rpm=1800, geometry=ADI, forecast_model=model.name)
    assert [each.findings["change"].is_alarm for each in reports] == [False, True]
    for file, report in zip(files, reports, strict=True):
        check = cli("signal", "defects", file, "--rpm", 1800, "--geometry", ADI, "--json").json
        assert report.findings["defect"].verdict.detail == check["reason"]
        changed = cli("forecast", "alarm", model, file, "--json").json["changed"]
        assert report.findings["change"].is_alarm == changed
