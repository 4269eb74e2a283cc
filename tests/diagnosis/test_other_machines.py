"""With speeds and a bearing's orders, auto diagnoses machines that it never learned."""

import io
from dataclasses import astuple, replace

import pandas as pd
import pytest
import soundfile

from benchmarks.accuracy import diagnosis_recorded
from shaftwright.diagnosis.auto.order_classifier import OrderClassifier
from shaftwright.diagnosis.export import specimens_zip
from shaftwright.diagnosis.layout import RecordingLayout
from shaftwright.diagnosis.manifest import Manifest, entries_frame, entries_of
from shaftwright.diagnosis.model import DiagnosisModel
from shaftwright.errors import InputError
from shaftwright.files.tables import Table
from shaftwright.progress import silent
from shaftwright.signals.orders import DefectOrders
from shaftwright.workspace.areas import diagnosis, diagnosis_sets
from shaftwright.workspace.areas.diagnosis_sets import SETS_TO_DIAGNOSE, TRAINING_SETS
from shaftwright.workspace.provenance import changes

FAULTS = ("healthy", "inner race", "outer race")
# The pump's outer race strikes at the order of the motor's inner race.
MOTOR, PUMP, FAN = (DefectOrders.from_geometry(n, 20, 100) for n in (8, 12, 11))
MACHINES = {
    "motor": {"orders": MOTOR},
    "fan": {"orders": FAN, "rate_hz": 12_000, "resonances_hz": (3_900,), "channels": 2},
    "pump": {"orders": PUMP, "rate_hz": 6_000, "resonances_hz": (1_900,)},
}


@pytest.fixture(scope="module")
def runs(record):
    def of(machine, speeds=(1_450,), faults=FAULTS, **changes):
        rig = MACHINES[machine] | changes
        return [
            replace(
                record(fault, speed, 0.8, speed + 10 * len(machine) + number, **rig),
                name=f"{machine} {fault} {speed}",
                speed_rpm=speed,
                orders=rig["orders"],
            )
            for speed in speeds
            for number, fault in enumerate(faults)
        ]

    return of


@pytest.fixture(scope="module")
def motor_model(runs):
    return DiagnosisModel.train(runs("motor", (1_400, 1_500, 1_600)))


def test_a_model_of_one_machine_diagnoses_others(motor_model, runs):
    found = motor_model.diagnose(runs("pump") + runs("fan") + runs("motor"), explain=True)
    assert [(each.label, each.unfamiliar) for each in found] == [(f, False) for f in FAULTS] * 3
    assert [each.by_orders_alone for each in found] == [True] * 6 + [False] * 3
    assert "defect orders" in found[0].conclusion.not_checked[-1]
    assert found[5].evidence.sensors == ["Channel 1", "Channel 2"]
    assert "Defect orders" in found[8].evidence.families and len(found[8].evidence.families) > 1


def test_what_the_orders_cannot_vouch_for_is_unfamiliar(motor_model, runs):
    (unlearned,) = runs("fan", faults=["rolling element"])
    sound, _, damaged = runs("motor", resonances_hz=(600,), noise=1.0)
    sister = replace(runs("motor", resonances_hz=(3_200,))[2], name="sister")
    found = motor_model.diagnose([unlearned, runs("fan")[2].cut(0, 3_500), sound, sister])
    assert [each.unfamiliar for each in found] == [True, True, True, False]
    assert "too short" in found[1].warnings[0] and found[3].label == damaged.label


def test_missing_orders_are_said(motor_model, model, runs):
    with pytest.raises(InputError, match="give its speed and its bearing's orders"):
        motor_model.diagnose([replace(runs("pump")[0], speed_rpm=None)])
    sound = runs("motor")[0]
    assert "in training" in motor_model.diagnose([replace(sound, orders=None)])[0].warnings[0]
    assert "not used" in model.diagnose([sound])[0].warnings[0]
    some = [replace(sound, orders=None), *runs("motor", (1_500,))]
    assert "motor healthy 1450 does not have both" in DiagnosisModel.train(some).notes[-1]


def test_a_fleet_through_the_commands(cli, runs, tmp_path):
    fleet = [replace(each, group=machine) for machine in MACHINES for each in runs(machine)]
    (tmp_path / "all.zip").write_bytes(specimens_zip(fleet))
    assert cli("diagnose", "evaluate", tmp_path / "all.zip", "--json").json["accuracy"] == 1

    (tmp_path / "two.zip").write_bytes(specimens_zip(fleet[:6]))
    trained = cli("diagnose", "train", tmp_path / "two.zip", "--out", tmp_path / "m")
    assert "learned only the bearing's defect orders" in trained.err
    (tmp_path / "new").mkdir()
    for each in fleet[6:]:
        soundfile.write(tmp_path / "new" / f"{each.label}.wav", each.samples.T, 6_000, "FLOAT")
    predict = ("diagnose", "predict", tmp_path / "m", tmp_path / "new", "--out", tmp_path / "o.csv")
    assert cli(*predict).code == 2
    assert cli(*predict, "--rpm", 1450, "--geometry", "elements=12,element=20,pitch=100").code == 0
    assert tuple(pd.read_csv(tmp_path / "o.csv")["label"]) == FAULTS


def test_a_manifest_gives_orders_in_columns_or_as_text(tmp_path):
    path = tmp_path / "manifest.csv"
    path.write_text(
        "file;Bearing;bpfo;bpfi;bsf;ftf\na;SKF 6205;4,800;7,2;2,4;0,4\n"
        "b;elements=12 element=20 pitch=100;;;;\nc;bpfo=4.8, bpfi=7.2, bsf=2.4, ftf=0.4;;;;\nd;;;;;"
    )
    entries = Manifest.read(path).completed(None, MOTOR).entries
    for entry, orders in zip(entries, (PUMP, PUMP, PUMP, MOTOR), strict=True):
        assert astuple(entry.orders) == pytest.approx(astuple(orders))
    edited = entries_of(Table.from_frame(entries_frame(entries), "The table"))
    assert [astuple(e.orders) for e in edited] == [
        pytest.approx(astuple(e.orders)) for e in entries
    ]
    for row, message in (("4.8,7.2,,0.4", "row 2: It lacks BSF"), ("7.2,4.8,2.4,0.4", "swapped")):
        path.write_text(f"file,bpfo,bpfi,bsf,ftf\na,{row}")
        with pytest.raises(InputError, match=message):
            Manifest.read(path)
    path.write_text("file,BPFO [Hz],BPFI [Hz],BSF [Hz],FTF [Hz]\na,9.6,14.4,4.8,0.8")
    with pytest.raises(InputError, match="not hertz"):
        Manifest.read(path)


def test_the_page_shows_another_machine_until_its_orders_change(open_page, project, runs):
    diagnosis_sets.store_specimens(project, TRAINING_SETS, "Motor", runs("motor"))
    model, stream = diagnosis.train(project, silent, data_set="Motor"), io.BytesIO()
    soundfile.write(stream, runs("pump")[2].samples.T, 6_000, "FLOAT", format="WAV")
    uploads = [("pump.wav", io.BytesIO(stream.getvalue()))]
    pump = diagnosis_sets.store_uploads(
        project, SETS_TO_DIAGNOSE, "Pump", uploads, speed_rpm=1_450, orders=PUMP
    )
    diagnosis.diagnose(project, silent, model=model.name, recordings="Pump")
    shown = open_page("diagnosis", project).warning[0].value
    assert "Outer race" in shown and "defect orders alone" in shown
    corrected = [replace(each, orders=FAN) for each in diagnosis_sets.entries_of_set(pump)]
    diagnosis_sets.save_entries(project, SETS_TO_DIAGNOSE, pump, corrected)
    assert changes(project, diagnosis.DIAGNOSES.items(project)[0])


def test_two_recorded_rigs_diagnose_the_third(shared_data):
    rigs = {
        rig: [each.cut(0, 40_000) for each in own[::2]]
        for rig, own in diagnosis_recorded.three_rigs().items()
    }
    learned = rigs["adi"] + rigs["cwru"]
    layout = RecordingLayout.of(learned)
    by_orders, _ = OrderClassifier.train(learned, layout, 0, silent)
    found = [by_orders.predict(each, None).probabilities.argmax() for each in rigs["hit"]]
    assert (found == layout.numbers(rigs["hit"])).mean() >= 0.85
