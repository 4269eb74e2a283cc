"""A sea trial through its commands, its stored results and its page. All data is synthetic."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shaftwright.errors import InputError
from shaftwright.files.channels import Channel, Recording
from shaftwright.files.recordings import write_recording
from shaftwright.files.tables import Table
from shaftwright.progress import silent
from shaftwright.signals.sea_trial.plan import MeasuringPoint, points_frame, read_points
from shaftwright.workspace.areas import sea_trial, signals
from shaftwright.workspace.vessel import overview

RATE = 512
TIMES = np.arange(40 * RATE) / RATE


def at_6_hz(mm_s):
    """In g, with this RMS velocity."""
    return mm_s / 1e3 * 12 * np.pi * np.sqrt(2) / 9.80665 * np.sin(12 * np.pi * TIMES + 0.1)


@pytest.fixture
def files(tmp_path):
    rpm = 60 + 1.5 * TIMES
    turns = TIMES * (60 + rpm) / 120
    steady = [Channel("Aft", at_6_hz(4), RATE, "g"), Channel("Gear", at_6_hz(8), RATE, "g")]
    rising = [
        Channel("Aft", 0.2 * np.sin(8 * np.pi * turns), RATE, "g"),
        Channel("Tacho", 1.0 * (2 * turns % 1 < 0.5), RATE, "V"),
    ]
    for name, channels in {"steady.csv": steady, "steady.wav": steady, "up.tdms": rising}.items():
        write_recording(Recording(name, tuple(channels)), tmp_path / name)
    return tmp_path


def test_levels(cli, files):
    found = cli("signal", "levels", files / "steady.csv", "--band", "1-200", "--json").json
    expected = 4e-3 * 12 * np.pi, 4, 4 / (12 * np.pi)
    keys = "acceleration_m_s2", "velocity_mm_s", "displacement_mm"
    assert [found[key] for key in keys] == pytest.approx(expected, rel=1e-3)
    options = "--channel", "gear", "--place", "shaft bearing", "--rpm", 90, "--blades", 4
    said = cli("signal", "levels", files / "steady.csv", *options).out
    assert "mm/s RMS in 1–200 Hz, over the limit of 5 mm/s" in said
    assert "4 (blade)" in said
    assert "Unconfirmed: DNV" in said


def test_a_wav_needs_its_unit(cli, files):
    refused = cli("signal", "levels", files / "steady.wav")
    assert (refused.code, "--unit" in refused.err) == (2, True)
    found = cli(
        "signal", "levels", files / "steady.wav", "--unit", "g", "--scale", 2, "--json"
    ).json
    assert found["velocity_mm_s"] == pytest.approx(8, rel=1e-3)


def test_orders(cli, files):
    command = "signal", "orders", files / "up.tdms", "--speed", "tacho", "--pulses", 2
    found = cli(*command, "--orders", "1,4,4.5", "--out", files / "orders.csv", "--json").json
    assert list(found["amplitudes"]) == ["1", "4", "4.5"]
    assert found["amplitudes"]["4"] == pytest.approx([0.2] * len(found["rpm"]), rel=0.01)
    assert max(found["amplitudes"]["4.5"]) < 0.004
    assert 60 < found["rpm"][0] < 70 < 115 < found["rpm"][-1] < 120
    assert pd.read_csv(files / "orders.csv")["Speed [rpm]"].tolist() == pytest.approx(found["rpm"])
    for wrong in (
        ("--orders", "200"),
        ("--orders", "one"),
        ("--channel", "Tacho"),
        ("--pulses", 0),
    ):
        assert cli(*command, *wrong).code == 2


POINTS = """Point;File;Channel;Speed;Run-up;Place;Limit [in/s];Band [Hz];Unit
<b>Aft</b>;steady.csv;Aft;90,5;;Shaft bearing;;;
Gear;Steady.WAV;Channel 2;;;Gear;0,3;4-200;g
Aft;up.tdms;Aft;Tacho;yes;;;;
"""


def test_the_report_covers_every_point(cli, files):
    (files / "points.csv").write_text(POINTS)
    command = "signal", "report", files / "points.csv", "--pulses", 2, "--out"
    found = cli(*command, files / "trial.html", "--json").json
    assert [at["within_limit"] for at in found["points"]] == [True, False]
    assert found["points"][1]["limit_mm_s"] == pytest.approx(7.62)
    assert (found["accepted"], len(found["run_ups"])) == (False, 1)
    page = (files / "trial.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("Over the limit at 1 of 2", "Unconfirmed", "Surveyor"))
    assert "<b>Aft" not in page


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("Limit [", "Limt [", "'Limt' is no column"),
        (";Gear;0", ";Gearbox;0", "row 3: There is no place"),
        ("Tacho;yes", "90;yes", "row 4: A run-up needs"),
        ("4-200;g", "4-200;", "row 3: 'Channel 2' has no unit"),
    ],
)
def test_a_slip_in_the_points_is_named(cli, files, right, wrong, cause):
    (files / "points.csv").write_text(POINTS.replace(right, wrong))
    refused = cli("signal", "report", files / "points.csv", "--out", files / "trial.html")
    assert (refused.code, cause in refused.err) == (2, True), refused.err
    assert not (files / "trial.html").exists()


@pytest.fixture
def trial(project):
    sea_trial.add_example(project)
    return sea_trial.TRIALS.require(project, sea_trial.EXAMPLE_NAME)


def test_the_points_survive_their_table(trial):
    points = sea_trial.TRIALS.load(trial).points
    assert read_points(Table.from_frame(points_frame(points), "Points")) == points


def test_only_current_results_count_and_only_the_missing_are_measured(project, trial):
    before = sea_trial.acceptance(project, trial)
    assert overview(project)["Sea trial"][0].verdict == before.conclusion
    assert before.conclusion.headline == "Within the limit at all 4 points"
    assert [run.modes[0].frequency_hz for run in before.run_ups.values()] == pytest.approx(
        [7.4], 0.01
    )
    first, *others = before.plan.points
    recording = signals.RECORDINGS.require(project, first.recording)
    signals.correct(
        project, recording, channels={first.channel: signals.ChannelCorrection(scale=3)}
    )
    assert sea_trial.acceptance(project, trial).conclusion.headline == "Not complete"
    assert len(sea_trial.report(project, trial).out_of_date) == 1
    kept = sea_trial.results_of(project, trial.name)[others[0]]
    plan = replace(before.plan, points=(MeasuringPoint("Lost", "Absent"), first, *others[:-1]))
    trial = sea_trial.save_plan(project, trial, plan)
    with pytest.raises(InputError, match="Absent"):
        sea_trial.measure(project, silent, trial.name)
    after = sea_trial.acceptance(project, trial)
    assert after.conclusion.headline == "Over the limit at 1 of 4 points"
    assert after.levels[first].figures == pytest.approx(3 * np.array(before.levels[first].figures))
    assert sea_trial.results_of(project, trial.name)[others[0]].revision == kept.revision
    assert sea_trial.RUN_UPS.items(project) == []


def test_a_run_up_that_passes_its_points_limit_is_not_accepted(project, trial):
    plan = sea_trial.TRIALS.load(trial)
    points = [replace(at, limit_mm_s=None if at.is_run_up else 10.0) for at in plan.points]
    trial = sea_trial.save_plan(project, trial, replace(plan, points=tuple(points)))
    sea_trial.measure(project, silent, trial.name)
    verdict = sea_trial.acceptance(project, trial).conclusion
    assert (verdict.headline, verdict.state) == ("Over the limit in a run-up", "caution")
    assert "18.6 mm/s RMS at 74" in verdict.detail  # 6 · (74/105)³ / (2 · 0.04) / √2


def press(page, label):
    next(button for button in page.button if button.label == label).click().run()
    assert not page.exception


def test_from_an_empty_project_to_a_verdict(project, files, open_page, monkeypatch):
    monkeypatch.setattr(
        type(project), "submit", lambda self, work, _, **given: work(self, silent, **given)
    )
    signals.store_upload(
        project, signals.RECORDINGS, "steady.csv", (files / "steady.csv").read_bytes()
    )
    page = open_page("sea_trial", project)
    press(page, "Start the trial")
    fields = {field.label: field for field in page.text_input}
    fields["Or the speed [rpm]"].set_value("90")
    fields["Propeller blades"].set_value("4")
    press(page, "Add its channels as points")
    assert "Over the limit at 1 of 2 points" in page.error[0].value
    assert "blade" in page.error[0].value


@pytest.mark.parametrize(("view", "said"), [("Spectra", "mm"), ("Run-ups", "Resonance at 7")])
def test_the_views_of_the_example(project, trial, open_page, view, said):
    page = open_page("sea_trial", project)
    page.session_state["trial view"] = view
    page.run()
    assert not page.exception
    assert said in [*page.success, *page.warning][1].value
