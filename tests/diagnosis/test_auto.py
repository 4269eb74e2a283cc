from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from benchmarks.accuracy.plate_events import plate_events
from shaftwright.diagnosis.auto.significance import GRID_HZ, significance
from shaftwright.diagnosis.auto.spectral_lines import DEFECT_SERIES, find_lines
from shaftwright.diagnosis.calibration import fitted_weights
from shaftwright.diagnosis.evaluation import evaluate
from shaftwright.diagnosis.manifest import Manifest
from shaftwright.diagnosis.model import DiagnosisModel
from shaftwright.diagnosis.specimen import Specimen
from shaftwright.signals.synthetic import EXAMPLE_ORDERS


def labels(found):
    return [each.label for each in found]


def test_it_holds_40_per_cent_faster_with_no_speed_and_shorter_records(record):
    faults = ("healthy", "inner race", "outer race", "rolling element")
    learned = [record(f, s, 4, seed=s + n) for n, f in enumerate(faults) for s in (1_200, 1_500)]
    tested = [record(f, 2_100, length, seed=n) for n, f in enumerate(faults) for length in (1, 2)]
    assert labels(DiagnosisModel.train(learned).diagnose(tested)) == labels(tested)


def test_short_training_records_serve_a_long_one(model, record):
    tested = [record(fault, 1_450, 6, seed=2) for fault in model.layout.labels]
    found = model.diagnose(tested)
    assert labels(found) == labels(tested)
    assert not any(each.unfamiliar for each in found)


def test_it_holds_on_longer_events_at_unseen_distances():
    model = DiagnosisModel.train(plate_events([0.1, 0.2, 0.3], count=7))
    tested = plate_events([0.06, 0.4], count=7, samples=4_096, seed=1)
    assert model.layout.events
    assert np.mean(np.equal(labels(model.diagnose(tested)), labels(tested))) >= 0.96


def test_events_that_differ_only_in_polarity_are_told_apart():
    cracks = [each for each in plate_events([0.15], count=24) if each.label == "crack"]
    faces = [
        Specimen(each.name, each.samples * (-1) ** n, each.rate_hz, ("top", "bottom")[n % 2])
        for n, each in enumerate(cracks)
    ]
    found = DiagnosisModel.train(faces[:12]).diagnose(faces[12:], explain=True)
    assert labels(found) == labels(faces[12:])
    assert found[0].evidence.families["Waveform"] > 0.5


def test_the_plate_at_two_unseen_mountings(shared_data):
    events = Manifest.read(shared_data / "ae_plate" / "manifest.csv").specimens()
    learned, tested = ([e for e in events if (e.group[-1] in "56") == at] for at in (False, True))
    found = DiagnosisModel.train(learned[::3]).diagnose(tested)
    assert np.mean(np.equal(labels(found), labels(tested))) >= 0.98


def test_a_fault_never_learned_is_unfamiliar_and_known_ones_are_not(model, record):
    known = model.diagnose([record(f, 1_450, seed=5) for f in model.layout.labels])
    assert [each.unfamiliar for each in known] == [False] * 3
    assert min(each.confidence for each in known) > 0.8
    new = record("rolling element", resonances_hz=(900,))
    assert model.diagnose([new])[0].unfamiliar


def test_the_evidence_names_the_sensor_and_band_that_differ():
    random = np.random.default_rng(0)

    def noise(label, number):
        spectrum = np.fft.rfft(random.standard_normal((3, 4_000)))
        spectrum[2, 1_050:1_350] *= 3 if label == "hiss" else 1  # 2,100 to 2,700 Hz
        return Specimen(f"{label} {number}", np.fft.irfft(spectrum), 8_000, label)

    model = DiagnosisModel.train([noise(label, n) for label in ("hiss", "quiet") for n in range(4)])
    evidence = model.diagnose([noise("hiss", 9)], explain=True)[0].evidence
    assert (evidence.sensor, evidence.band) == ("Channel 3", "2000–2830 Hz")
    assert np.sum(evidence.shares) == pytest.approx(1)


def test_labels_that_mean_nothing_give_no_confidence():
    random = np.random.default_rng(1)
    noise = [Specimen(str(n), random.standard_normal(1_024), 1e6, "ab"[n % 2]) for n in range(80)]
    found = DiagnosisModel.train(noise[:60]).diagnose(noise[60:])
    assert np.mean([each.confidence for each in found]) < 0.65


def test_fitted_weights_recover_those_that_made_the_data():
    random = np.random.default_rng(0)
    scores = random.standard_normal((4_000, 2, 3))
    chances = softmax(np.array([2.0, 0.5]) @ scores, axis=1)
    truth = (random.random((4_000, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    assert fitted_weights(scores, truth, np.ones(4_000)) == pytest.approx([2, 0.5], rel=0.12)


def test_noise_stands_about_one_deviation_from_its_background():
    noise = np.random.default_rng(0).standard_normal((20, 8_000)).astype(np.float32)
    found = significance(noise, 1.0)[:, (GRID_HZ > 30) & (GRID_HZ < 1_000)]
    assert abs(found.mean()) < 0.3
    assert 0.8 < found.std() < 1.3


@given(st.integers(900, 3_000), st.sampled_from(["inner race", "outer race"]))
def test_the_strongest_series_is_at_the_defect_frequency(record, speed_rpm, fault):
    lines = find_lines(record(fault, speed_rpm, 1, slip=0.003).samples, 8_000)
    order = EXAMPLE_ORDERS.bpfi if fault == "inner race" else EXAMPLE_ORDERS.bpfo
    assert GRID_HZ[int(lines.places[DEFECT_SERIES, 0])] == pytest.approx(
        order * speed_rpm / 60, rel=0.02
    )


def test_a_stored_model_is_the_same_and_training_repeats(model, bearings, tmp_path, same_diagnoses):
    model.save(tmp_path / "model")
    found = model.diagnose(bearings, explain=True)
    loaded = DiagnosisModel.load(tmp_path / "model").diagnose(bearings, explain=True)
    same_diagnoses(loaded, found)
    assert loaded[0].evidence.families == pytest.approx(found[0].evidence.families, abs=1e-4)
    same_diagnoses(DiagnosisModel.train(bearings).diagnose(bearings), found)


@pytest.mark.parametrize("method", ["auto", "cnn1d", "mmfcnn"])
def test_a_model_of_format_1_is_written_back_as_it_was(method, test_data):
    path = test_data.parent / "stored" / "format_1" / f"diagnosis-{method}.model"
    assert DiagnosisModel.load(path).to_bytes() == path.read_bytes()


def test_a_diagnosis_does_not_depend_on_its_neighbours(model, bearings):
    together = model.diagnose([replace(bearings[0], speed_rpm=1_400), bearings[1]])[1]
    assert model.diagnose([bearings[1]])[0].confidence == pytest.approx(together.confidence)


def test_one_record_a_class_trains_and_says_that_its_confidence_is_optimistic(bearings):
    model = DiagnosisModel.train(bearings[:3])
    assert "optimistic" in model.notes[0]
    assert labels(model.diagnose(bearings[3:6])) == labels(bearings[3:6])


def test_a_dead_sensor_does_no_harm(bearings):
    dead = [
        Specimen(each.name, np.vstack([each.samples, 0 * each.samples]), 8_000, each.label)
        for each in bearings
    ]
    assert labels(DiagnosisModel.train(dead[:6]).diagnose(dead[6:])) == labels(dead[6:])


def test_recorded_bearings_at_an_unseen_load(shared_data):
    everything = Manifest.read(shared_data / "cwru_12k" / "manifest.csv").specimens()
    short = [each.cut(0, 8_000) for each in everything]
    assert evaluate(short, folds=1).accuracy == 1


def test_a_snippet_too_short_to_show_a_fault_is_unfamiliar(model, record):
    whole = record("outer race", seed=5)
    long, snippet = model.diagnose([whole, whole.cut(0, 200)])
    assert (long.unfamiliar, long.warnings) == (False, ())
    assert snippet.unfamiliar and "Record for 0.5 s or more" in snippet.warnings[0]
