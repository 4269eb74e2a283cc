import re

import numpy as np
import pandas as pd
import pytest

from shaftwright.cli import forecast
from shaftwright.files.recordings import write_recording
from shaftwright.forecasting.methods import METHODS
from shaftwright.learning import swarm


@pytest.fixture
def files(tmp_path, recording_of, worn, model, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_recording(recording_of(*worn), "worn.csv")
    model.save("model")
    return tmp_path


def test_train_backtest_and_predict(cli, files, worn):
    options = ("--channel", "sensor 2", "--with", "Sensor 1", "--horizon", 32, "--until", 4_000)
    trained = cli("forecast", "train", "worn.csv", *options, "--out", "second", "--json").json
    assert (trained["channels"], trained["samples"]) == (["Sensor 2", "Sensor 1"], 4_000)

    result = cli(
        "forecast", "backtest", "second", "worn.csv", "--start", 11_008, "--out", "b.csv", "--json"
    ).json
    table = pd.read_csv("b.csv")
    assert list(table) == ["origin", "step", "forecast", "low", "high"]
    assert table.origin.unique().tolist() == list(range(11_008, 11_969, 64))
    measured = worn[1, table.origin + table.step]
    mse = np.mean((table.forecast - measured) ** 2)
    assert mse < 0.3 * worn[1].var()
    assert result["score"]["mse"] == pytest.approx(mse / result["deviation"] ** 2)
    assert result["coverage"] == pytest.approx(
        np.mean((table.low <= measured) & (measured <= table.high)), abs=0.003
    )

    assert cli("forecast", "predict", "second", "worn.csv", "--out", "p.csv").code == 0
    coming = pd.read_csv("p.csv")
    assert (coming.origin + coming.step).tolist() == list(range(12_000, 12_032))


def test_the_help_names_every_method():
    assert set(METHODS) <= set(re.findall(r"[\w-]+", forecast._METHODS))


def test_rolling_and_alarm(cli, files, recording_of, worn):
    rolled = cli("forecast", "rolling", "model", "worn.csv", "--start", 11_800, "--out", "r.csv")
    assert "200 samples" in rolled.out
    assert pd.read_csv("r.csv").measured.to_numpy() == pytest.approx(worn[0, 11_800:])
    assert not cli("forecast", "alarm", "model", "worn.csv", "--json").json["changed"]
    write_recording(recording_of(worn[0] * np.where(np.arange(12_000) < 6_000, 1, 5)), "loud.wav")
    alarm = cli("forecast", "alarm", "model", "loud.wav", "--json").json
    assert alarm["changed"]
    assert alarm["stretches"][0]["from_s"] == pytest.approx(0.5, abs=0.01)


def test_the_columns_of_an_odd_export_can_be_named(cli, files, worn):
    np.savetxt("odd.csv", np.c_[1e3 * worn[1], worn[0]], delimiter=",")
    alarm = ("forecast", "alarm", "model", "odd.csv", "--rate", 12_000, "--json")
    assert cli(*alarm).json["changed"] and not cli(*alarm, "--columns", "B").json["changed"]


def test_a_tuned_network_leaves_only_its_model(cli, files, tiny, monkeypatch):
    monkeypatch.setattr(swarm, "cpu_count", lambda: 1)
    settings = tiny | {"particles": 2, "iterations": 1, "trial_steps": 1, "features": "peak,slope"}
    options = [word for pair in settings.items() for word in ("--set", "{}={}".format(*pair))]
    options += ["--method", "LSTM", "--tune", "--horizon", 8, "--until", 500]
    assert (
        len(cli("forecast", "train", "worn.csv", *options, "--out", "net", "--json").json["trials"])
        == 2
    )
    assert sorted(path.name for path in files.iterdir()) == ["model", "net", "worn.csv"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train worn.csv --method arima", "no method 'arima'"),
        ("train worn.csv --horizon 0", "horizon"),
        ("train worn.csv --method lstm --set width", "NAME=VALUE"),
        ("train worn.csv --method informer --set heads=5", "multiple of heads"),
        ("train worn.csv --channel Third", "no channel 'Third'"),
        ("predict worn.csv worn.csv", "not a Shaftwright model"),
        ("backtest model worn.csv --start 11990", "Start between 64 and 11,936"),
        ("backtest model worn.csv --start 5000 --step 0", "at least 1"),
    ],
)
def test_bad_input_gets_a_message_and_no_file(cli, files, arguments, message):
    run = cli("forecast", *arguments.split(), "--out", "out")
    assert (run.code, run.out) == (2, "")
    assert message in run.err
    assert not (files / "out").exists()


def test_the_output_never_replaces_the_recording(cli, files):
    before = (files / "worn.csv").read_bytes()
    assert cli("forecast", "predict", "model", "worn.csv", "--out", "worn.csv").code == 2
    assert (files / "worn.csv").read_bytes() == before
