import io
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
import soundfile

from shaftwright.diagnosis.manifest import Manifest, opened_manifest
from shaftwright.errors import InputError
from shaftwright.files import archive
from shaftwright.workspace.areas.diagnosis_sets import TRAINING_SETS, entries_of_set, store_uploads


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in files.items():
            packed.writestr(name, content)
    return stream


def test_train_then_predict_at_another_rate_and_length(cli, manifest, record, tmp_path):
    card = cli("diagnose", "train", manifest, "--out", tmp_path / "m", "--json").json
    assert (card["method"], card["validation_errors"]["accuracy"]) == ("auto", 1)
    np.save(tmp_path / "b.npy", record("outer race", 1_450, 1.5, rate_hz=20_000).samples[0])
    np.save(tmp_path / "a.npy", record("healthy", 1_550, 0.3, seed=8).samples[0])
    (tmp_path / "new.csv").write_text("File;Rate [kHz]\nb.npy;20,0\nA.NPY;8,0\n")
    run = cli("diagnose", "predict", tmp_path / "m", tmp_path / "new.csv", "--out", tmp_path / "o")
    table = pd.read_csv(tmp_path / "o")
    assert list(table) == ["file", "label", "confidence", "unfamiliar"]
    assert table[["file", "label"]].to_numpy().tolist() == [
        ["b.npy", "outer race"],
        ["A.NPY", "healthy"],
    ]
    assert "b.npy: resampled from 20,000 Hz" in run.err


def test_mixed_rates_are_resampled_and_said(cli, manifest, record, tmp_path):
    faster = record("healthy", 1_450, rate_hz=16_000)
    soundfile.write(manifest.parent / "x.wav", faster.samples.T, 16_000, subtype="FLOAT")
    manifest.write_text(manifest.read_text() + "\nx.wav,Healthy,1450 rpm")
    run = cli("diagnose", "train", manifest, "--out", tmp_path / "m", "--json")
    assert "1 of 10 recordings were resampled to the lowest, 8,000 Hz" in run.err
    assert run.json["settings"]["layout"]["labels"] == ["healthy", "inner race", "outer race"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,group\nx.wav,1", "no column 'label'"),
        ("file,label\nx.wav,a\ny.wav,b", "x.wav: no such file"),
        ("file,label,rate [Hz]\nx.wav,a,-5", "row 2"),
        ("file,label\n{0},a\n{1},a", "from 2 to 200 classes"),
        ("file,label\n{0},a\n{1},b\n./{0},b", "two rows disagree"),
    ],
)
def test_a_bad_manifest_gets_a_message_and_no_model(cli, manifest, tmp_path, text, message):
    manifest.write_text(text.format(*pd.read_csv(manifest)["file"]))
    run = cli("diagnose", "train", manifest, "--out", tmp_path / "m")
    assert (run.code, (tmp_path / "m").exists()) == (2, False)
    assert message in run.err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rate_hz": 4_000}, "misses bands"),
        ({"samples": np.ones((2, 999)), "sensors": (), "units": ()}, "its channels are"),
        ({"samples": np.ones(999)}, "constant"),
        ({"samples": np.arange(20)}, "Record for longer"),
    ],
)
def test_a_recording_that_does_not_fit_is_refused(model, bearings, change, message):
    with pytest.raises(InputError, match=message):
        model.diagnose([replace(bearings[0], **change)])


def test_sensors_are_matched_by_name_and_converted(model, bearings):
    layout = replace(model.layout, sensors=("Aft", "Fore"), units=("g", "g"))
    aft, fore = bearings[0].samples[0], bearings[1].samples[0]
    swapped = replace(
        bearings[0], samples=[9.80665 * fore, aft], sensors=("fore", "aft"), units=("m/s²", "g")
    )
    assert layout.conformed(swapped).samples == pytest.approx(np.array([aft, fore]), abs=1e-5)


def test_folders_label_their_files_also_in_a_zip(manifest, bearings, tmp_path):
    manifest.unlink()
    (manifest.parent / ".DS_Store").write_text("left by the system")
    packed = tmp_path / shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "set")
    with opened_manifest(packed) as listed:
        assert sorted(each.label for each in listed.specimens()) == sorted(
            b.label for b in bearings
        )


def test_a_zip_stays_in_its_folder_and_within_its_limit(tmp_path, monkeypatch):
    (folder := tmp_path / "inside").mkdir()
    with pytest.raises(InputError, match="outside its folder"):
        archive.unpack(zipped({"../out.wav": "x"}), "a.zip", folder)
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 1_000)
    with pytest.raises(InputError, match="unpacks to"):
        archive.unpack(zipped({"big.wav": "0" * 2_000}), "a.zip", folder)
    assert list(tmp_path.rglob("*.wav")) == []


def test_an_uploaded_manifest_reaches_no_other_file(manifest, tmp_path):
    (tmp_path / "private.wav").write_text("x")
    manifest.write_text("file,label\n../private.wav,a")
    with pytest.raises(InputError, match="not among the files"):
        Manifest.of_folder(manifest.parent)


def test_simulated_files_stay_marked_as_synthetic(cli, tmp_path):
    cli("diagnose", "simulate", "--runs", 3, "--seconds", 0.005, "--out", tmp_path / "bench.zip")
    result = cli("diagnose", "evaluate", tmp_path / "bench.zip", "--json").json
    assert result["synthetic"]
    assert np.sum(result["confusion"], axis=1).tolist() == [3] * 4


def test_spellings_of_a_label_are_one_class_but_a_sign_counts(tmp_path):
    labels = ["Inner race", "inner_race", "INNER-RACE", "offset 5", "offset-5"]
    (tmp_path / "m.csv").write_text("file,label\n" + "".join(f"a.wav,{each}\n" for each in labels))
    read = [entry.label for entry in Manifest.read(tmp_path / "m.csv").entries]
    assert read == ["Inner race"] * 3 + labels[3:]


def test_folders_of_two_days_share_their_classes(tmp_path):
    for folder in ("day 1/Ball", "day 2/ball"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "a.wav").touch()
    assert len({entry.label for entry in Manifest.of_folder(tmp_path).entries}) == 1


@pytest.mark.parametrize(
    ("file", "encoding", "label"),
    [("names_utf8.zip", None, "Außenring"), ("names_gbk.zip", "gbk", "外圈")],
)
def test_folder_names_in_a_zip_are_labels_as_written(project, test_data, file, encoding, label):
    with (test_data / "faults" / "tables" / file).open("rb") as upload:
        item = store_uploads(project, TRAINING_SETS, "Set", [(file, upload)], encoding=encoding)
    assert {entry.label for entry in entries_of_set(item)} == {label}


def test_hidden_rows_of_a_manifest_reach_the_user(cli, manifest, project, open_page, tmp_path):
    workbook = openpyxl.Workbook()
    for line in manifest.read_text().splitlines():
        workbook.active.append(line.split(","))
    workbook.active.row_dimensions[3].hidden = True
    workbook.save(manifest.with_suffix(".xlsx"))
    manifest.unlink()
    run = cli("diagnose", "train", manifest.parent, "--out", tmp_path / "m")
    assert (run.code, run.err.count("Warning")) == (0, 1) and "hidden" in run.err
    with (tmp_path / shutil.make_archive(tmp_path / "set", "zip", manifest.parent)).open(
        "rb"
    ) as upload:
        store_uploads(project, TRAINING_SETS, "Set", [("set.zip", upload)])
    assert "hidden" in open_page("diagnosis", project).warning[0].value


def test_without_torch_auto_works_and_a_network_says_what_to_add(manifest, test_data, tmp_path):
    network = test_data.parent / "stored" / "format_1" / "diagnosis-cnn1d.model"
    code = f"""
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name == "torch" else find(name, *rest)
import shaftwright as sw
known = sw.Manifest.read({str(manifest)!r}).specimens()
print(sw.DiagnosisModel.train(known).diagnose(known)[0].label)
model = sw.DiagnosisModel
for use in (lambda: model.train(known, "mmfcnn"), lambda: model.load({str(network)!r})):
    try:
        use()
    except sw.InputError as error:
        print(error)
"""
    label, *refusals = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert label == "healthy"
    assert ["'networks'" in each for each in refusals] == [True, True]
