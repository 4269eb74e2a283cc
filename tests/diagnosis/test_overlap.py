from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import butter, resample_poly, sosfilt

from shaftwright.diagnosis.evaluation import _window_split
from shaftwright.diagnosis.layout import RecordingLayout
from shaftwright.diagnosis.manifest import Manifest
from shaftwright.diagnosis.model import DiagnosisModel
from shaftwright.diagnosis.overlap import with_overlaps_joined
from shaftwright.diagnosis.specimen import Specimen
from shaftwright.progress import silent
from shaftwright.workspace.areas import diagnosis, diagnosis_sets


@pytest.fixture
def overlap(test_data):
    return test_data / "faults" / "condition" / "overlap"


def groups_of(*rows, rates=None):
    named = enumerate(zip(rows, rates or [8_000] * len(rows), strict=True))
    return [e.group for e in with_overlaps_joined([Specimen(str(n), *row) for n, row in named])]


def test_overlapping_files_score_as_if_they_were_grouped(cli, overlap):
    found, grouped = (
        cli("diagnose", "evaluate", overlap / name, "--folds", 2, "--json")
        for name in ("manifest.csv", "grouped.csv")
    )
    assert "the 40 groups count as 8" in found.err and not grouped.err
    assert found.json["accuracy"] == pytest.approx(grouped.json["accuracy"])
    assert found.json["accuracy"] < 0.8


def test_training_validates_on_the_joined_groups(overlap):
    loose, grouped = (
        DiagnosisModel.train(Manifest.read(overlap / name).specimens()).card.validation_errors
        for name in ("manifest.csv", "grouped.csv")
    )
    assert loose["accuracy"] == pytest.approx(grouped["accuracy"])


def test_the_split_of_windows_keeps_copies_on_one_side():
    noise = np.random.default_rng(0).standard_normal((2, 8_192))
    runs = [Specimen(f"{n}{at}", noise[n, at:], 8e3, "ab"[n]) for n in (0, 1) for at in (0, 1_024)]
    _, learned, tested = _window_split(runs, RecordingLayout.of(runs), {"image_size": 32}, 0)
    assert tested and not {e.samples[0, 0] for e in tested} & {e.samples[0, 0] for e in learned}


def test_a_copy_of_each_class_does_not_make_a_test(project, bearings):
    copies = [replace(each, name=f"{each.name} again", group="again") for each in bearings[:3]]
    diagnosis_sets.store_specimens(
        project, diagnosis_sets.TRAINING_SETS, "Rig", bearings[:3] + copies
    )
    model = diagnosis.train(project, silent, data_set="Rig")
    assert not diagnosis.EVALUATIONS.items(project)
    assert "share samples" in diagnosis.MODELS.load(model).notes[0]


@given(st.integers(0, 3_600), st.sampled_from([1, -1, 9.81, 1e-6]), st.sampled_from([3, 6]))
def test_a_shifted_rescaled_and_rounded_copy_is_found(record, start, gain, decimals):
    one, other = (record("outer race", seed=seed).samples[0] for seed in (1, 2))
    copy = gain * (one[start:] + 2).round(decimals)
    assert groups_of(one, other, copy) == ["0", "1", "0"]


def test_windows_join_through_their_neighbours_and_a_channel_through_its_file():
    noise = np.random.default_rng(0).standard_normal((3, 5_000))
    windows = [noise[0, at : at + 2_000] for at in (0, 3_000, 1_500)]
    assert groups_of(*windows, noise[1:], noise[2]) == ["0", "0", "0", "3", "3"]


def test_a_resampled_copy_is_found(record):
    whole = record("inner race", rate_hz=32_000).samples[0]
    assert groups_of(whole, resample_poly(whole, 1, 2), rates=[32e3, 16e3]) == ["0", "0"]


def test_a_tone_a_tacho_and_silence_are_no_shared_samples():
    steps, random = np.arange(4_000), np.random.default_rng(0)
    common = np.array([np.sin(1.9 * steps), steps % 320 < 9, 0 * steps], float)
    rows = [common + np.outer([1e-3, 0, 0], random.standard_normal(4_000)) for _ in range(4)]
    assert groups_of(*rows) == list("0123")


def test_repeated_pencil_breaks_are_no_copies_even_when_filtered(shared_data):
    events = Manifest.read(shared_data / "ae_plate" / "manifest.csv").specimens()[:84]
    for rows in (
        [e.samples for e in events],
        [sosfilt(butter(4, 0.08, output="sos"), e.samples) for e in events],
    ):
        assert len(set(groups_of(*rows))) == 84
