import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from shaftwright.files.tables import table_chunks
from shaftwright.loads.methods import LoadModel
from tests.loads.formula_rigs import formula_rig

STORED = Path(__file__).parents[1] / "stored" / "format_1"


def test_train_predict_check_and_compare_on_a_rig_of_other_counts_and_units(cli, tmp_path):
    tables = formula_rig("linear", springs=8, gauges=0, loads=2, rows=(1, 1, 45, 50))
    for name in ("training", "test"):
        frame = getattr(tables, name)
        frame["Thrust [kN]"] = frame.pop("B2 [kg]") * 9.80665e-3
        frame.to_csv(tmp_path / f"{name}.csv", sep=";", decimal=",", index=False)
    training, test, model, out = (tmp_path / n for n in ("training.csv", "test.csv", "m", "o.csv"))
    trained = cli("loads", "train", "--training", training, "--out", model, "--json").json
    assert [row["Unit"] for row in trained["errors"]] == ["kg", "kN"]
    assert cli("loads", "predict", model, test, "--out", out, "--json").json["rows"] == 50
    written = pd.read_csv(out)
    assert list(written)[3:6] == ["Thrust [kN]", "Thrust low [kN]", "Thrust high [kN]"]
    assert written["Thrust [kN]"].to_numpy() == pytest.approx(tables.test["Thrust [kN]"], abs=0.1)
    error = cli("loads", "check", model, test, "--json").json["errors"][0]["MAE"]
    assert error == pytest.approx((written["B1 [kg]"] - tables.test["B1 [kg]"]).abs().mean(), 1e-3)
    compared = cli("loads", "compare", "--training", training, "--test", test, "--json")
    assert compared.json["errors"][0]["MAE"] == pytest.approx(error)
    assert "MSTL-BLP needs the simulated table" in compared.err


def test_a_long_table_goes_through_in_parts(cli, sample_model_file, raft_folder, tmp_path):
    header, *rows = (raft_folder / "test.csv").read_text(encoding="utf-8").splitlines()
    long, out = tmp_path / "long.csv", tmp_path / "out.csv"
    long.write_text("\n".join([header, *rows * 80]), encoding="utf-8")
    assert len(list(table_chunks(long))) > 1
    assert cli("loads", "predict", sample_model_file, long, "--out", out).code == 0
    written = pd.read_csv(out).to_numpy()
    assert written == pytest.approx(np.tile(written[:200], (80, 1)))

    out.unlink()
    long.write_text("\n".join([header, *rows * 80, "," + rows[0].partition(",")[2]]), "utf-8")
    run = cli("loads", "predict", sample_model_file, long, "--out", out)
    assert run.code == 2 and "row 16002, column 'V1 [MPa]'" in run.err
    assert not out.exists()


def test_predict_warns_of_what_it_distrusts(cli, sample_model_file, raft_folder, tmp_path):
    frame = pd.read_csv(raft_folder / "test.csv").head(5)
    frame.loc[0, "V5 [MPa]"] = 2.5
    frame["C3 [µε]"] += 40
    frame = frame.rename(columns={"C9 [µε]": "C99 [µε]"})
    frame.to_csv(tmp_path / "rows.csv", index=False)
    run = cli("loads", "predict", sample_model_file, tmp_path / "rows.csv", "--out", tmp_path / "o")
    for words in ("'V5'). Their loads are extrapolated", "'C3'", "not trained with 'C99'"):
        assert words in run.err
    assert list(pd.read_csv(tmp_path / "o")["Gauges used"][1:]) == [7] * 4


def test_bad_requests_write_nothing(cli, sample_model_file, raft_folder, tmp_path):
    out, training = tmp_path / "out", raft_folder / "training.csv"
    for arguments, words in [
        (["train"], "nothing to learn from"),
        (["train", "--training", training, "--method", "fefp-bp"], "the simulated table"),
        (["predict", training, training], "not a Shaftwright model"),
        (["predict", sample_model_file, raft_folder / "zones.csv"], "no column 'V1'"),
    ]:
        run = cli("loads", *arguments, "--out", out)
        assert (run.code, out.exists()) == (2, False)
        assert words in run.err
    assert (
        "overwrite"
        in cli("loads", "predict", sample_model_file, training, "--out", sample_model_file).err
    )


def test_without_torch_auto_trains_any_model_opens_and_the_others_say_how(raft_folder, tmp_path):
    code = f"""
import sys
sys.modules["torch"] = None
import shaftwright as sw
sw.LoadModel.load({str(STORED / "loads-smdf-blp.model")!r})
assert "scipy.optimize" not in sys.modules
campaign = sw.Campaign.read(training={str(raft_folder / "training.csv")!r})
sw.LoadModel.train(campaign)
sw.LoadModel.train(campaign, "fefp-bp")
"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "InputError: FEFP-BP needs PyTorch" in run.stderr and "[networks]" in run.stderr


@pytest.mark.parametrize("method", ["auto", "fefp-bp", "fp-bp", "smdf-blp"])
def test_a_model_of_format_1_is_read_whole(method):
    path = STORED / f"loads-{method}.model"
    assert LoadModel.load(path).to_bytes() == path.read_bytes()


def test_a_table_in_another_code_page_keeps_its_names(cli, test_data, tmp_path):
    table, out = test_data / "faults" / "tables" / "training_gbk.csv", tmp_path / "model"
    run = cli("--encoding", "gbk", "loads", "train", "--training", table, "--out", out, "--json")
    assert run.json["loads"] == ["艉轴承", "中间轴承"]

    russian = tmp_path / "russian.csv"
    russian.write_text("V1 [MPa],V2 [MPa],Упорный [кг]\n1.1,1.2,900\n1.2,1.1,950\n", "cp1251")
    run = cli("--encoding", "cp1252", "loads", "train", "--training", russian, "--out", out)
    assert run.code == 2 and "--encoding" in run.err
