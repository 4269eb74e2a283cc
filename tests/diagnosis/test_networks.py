from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.signal import lfilter, welch
from torch.nn.functional import conv2d

from shaftwright.diagnosis.images import GreyScale, Whitening, as_in_other_runs
from shaftwright.diagnosis.methods import METHODS, ImageOptions
from shaftwright.diagnosis.model import DiagnosisModel
from shaftwright.diagnosis.networks.classifier import RECIPES, new_network
from shaftwright.diagnosis.networks.mmfcnn import MMFCNN, depthwise_by_fft, on_weighted
from shaftwright.diagnosis.specimen import Specimen
from shaftwright.errors import InputError


@pytest.mark.parametrize(("size", "kernel"), [(224, 113), (56, 29), (15, 4)])
def test_the_fft_matches_direct_convolution_in_values_and_gradients(size, kernel):
    torch.manual_seed(0)
    channels = 1 if size == 224 else 3
    images = torch.randn(1, channels, size, size, requires_grad=True)
    kernels = torch.randn(channels, kernel, kernel, requires_grad=True)
    direct = conv2d(images, kernels[:, None], groups=channels)
    weights = torch.randn_like(direct)
    ours, theirs = (
        (output, *torch.autograd.grad((output * weights).sum(), (images, kernels)))
        for output in (depthwise_by_fft(images, kernels), direct)
    )
    for found, expected in zip(ours, theirs, strict=True):
        assert (found - expected).abs().max() < 1e-4 * expected.abs().max()


@pytest.mark.parametrize(
    ("branches", "channels"), [(1, (28, 56, 112)), (2, (42, 84, 168)), (3, (49, 91, 175))]
)
def test_mmfcnn_has_the_sizes_of_the_papers_table(branches, channels):
    with torch.device("meta"):
        network = MMFCNN(7, 4, 224, branches)
        shapes = [
            tuple(values.shape[1:]) for _, values in network.layers(torch.empty(2, 7, 224, 224))
        ]
    assert shapes[:3] == [
        (own, size, size) for own, size in zip(channels, (112, 56, 28), strict=True)
    ]
    assert shapes[3:] == [(112, 28, 28), (56, 14, 14), (2048,), (2048,), (4,)]
    kernels = [module.span[0].kernels.shape[-1] for module in network.inverse]
    assert kernels == ([113, 57, 29] if branches == 3 else [])


@pytest.mark.parametrize("size", [16, 40, 136, 224])
@pytest.mark.parametrize("name", [name for name, method in METHODS.items() if method.network])
def test_every_network_takes_every_size(name, size, monkeypatch):
    monkeypatch.setattr("shaftwright.diagnosis.networks.classifier.device", lambda: "meta")
    with torch.device("meta"):
        assert new_network(name, 2, 5, size)(torch.empty(3, 2, size, size)).shape == (3, 5)


def test_no_kernel_of_mmfcnn_with_any_extent_reads_two_channels():
    layers = [each for each in MMFCNN(7, 4, 48).modules() if isinstance(each, torch.nn.Conv2d)]
    spatial = [each for each in layers if each.kernel_size != (1, 1)]
    assert sorted(each.kernel_size[0] for each in spatial) == [2, 3, 3, 4, 5, 5, 8, 11]
    assert all(each.weight.shape[1] == 1 for each in spatial)


@pytest.mark.parametrize("sensors", [1, 3, 7, 30])
def test_weighting_after_the_convolution_changes_no_value_or_gradient(sensors):
    torch.manual_seed(0)
    block, images = (
        MMFCNN(sensors, 4, 16).main[0].double(),
        torch.randn(3, sensors, 16, 16).double(),
    )
    weights = torch.rand(3, sensors, 1, 1, dtype=torch.double, requires_grad=True)
    ours, plain = (
        (output, *torch.autograd.grad(output.square().sum(), (weights, block[0].weight)))
        for output in (on_weighted(block, images, weights), block(images * weights))
    )
    torch.testing.assert_close(ours, plain)


def test_the_first_kernels_start_as_band_passes_in_rising_order():
    torch.manual_seed(0)
    kernels = MMFCNN(2, 4, 24).main[0][0].weight.detach()[:14, 0]
    along_time = np.pad(kernels, ((0, 0), (0, 0), (0, 24 - 11))).reshape(14, -1)
    power = np.abs(np.fft.rfft(along_time, 2_800)) ** 2
    centres = power @ np.linspace(0, 14, 1_401) / power.sum(axis=1)
    assert centres == pytest.approx(np.arange(14) + 0.5, abs=1)


def test_whitening_flattens_a_resonance_and_keeps_the_fifth_root_of_the_level():
    noise = np.random.default_rng(0).normal(size=(40, 2, 1_024))
    images = lfilter([1], [1, -0.9, 0.6], noise).reshape(40, 2, 32, 32).astype(np.float32)
    whitening = Whitening.of(images)
    before, after = (
        welch(each.reshape(40, 2, -1), nperseg=16)[1].mean(axis=(0, 1))[2:-1]
        for each in (images, whitening(images))
    )
    assert before.max() / before.min() > 30 and after.max() / after.min() < 1.3
    assert whitening(32 * images) == pytest.approx(2 * whitening(images), abs=1e-4)


def test_other_runs_shift_a_tone_by_a_few_per_cent_in_all_sensors_alike():
    tone = np.tile(np.sin(2 * np.pi * 500 * np.arange(2_304) / 2_304, dtype=np.float32), (40, 2, 1))
    varied = as_in_other_runs(tone, np.random.default_rng(0))
    peaks = np.abs(np.fft.rfft(varied)).argmax(axis=2)
    assert (peaks[:, 0] == peaks[:, 1]).all() and np.abs(peaks - 500).max() <= 26
    assert peaks.std() == pytest.approx(10, abs=4)


def test_a_default_run_ends_when_validation_stops_improving(monkeypatch):
    monkeypatch.setitem(RECIPES, "quick", replace(RECIPES["quick"], steps_per_epoch=1, patience=2))
    noise = np.random.default_rng(0).normal(size=(8, 512))
    runs = [Specimen(str(n), noise[n], 8e3, "ab"[n % 2]) for n in range(8)]
    whole, short = (
        DiagnosisModel.train(runs, "mmfcnn", epochs=epochs).card.validation_errors["curves"]
        for epochs in (None, 2)
    )
    assert whole["steps"] == whole["best_epoch"] + 2 and not whole["short"]
    assert short["steps"] == 2 and short["short"]


def test_grey_images_follow_equation_1_row_by_row():
    ramp = Specimen("ramp", np.arange(256) * 2.0 - 100, 1_000)
    image = GreyScale.of([ramp]).grey(ramp.samples, 16)
    assert image[0] == pytest.approx(np.arange(256).reshape(16, 16), abs=1e-3)


def test_the_image_shrinks_to_short_recordings():
    paper = ImageOptions(preset="paper")
    assert paper.size_for(1_000_000, events=False) == 224
    assert paper.size_for(2_048, events=False) == 40
    assert paper.size_for(2_048, events=True) == 48
    sizes = [ImageOptions().size_for(100_000, False, rate) for rate in (1e3, 12e3, 25e3, 1e6)]
    assert sizes == [24, 24, 32, 48]
    with pytest.raises(InputError, match="multiple of 8"):
        METHODS.checked_options("mmfcnn", {"image_size": 50})


@pytest.mark.parametrize("method", ["mmfcnn", "cnn1d"])
def test_a_network_learns_and_is_stored_whole(method, bearings, record, tmp_path, same_diagnoses):
    two = [each for each in bearings if each.label != "inner race"]
    model = DiagnosisModel.train(two, method, image_size=16, epochs=1)
    tested = [record(fault, 1_450, seed=3) for fault in ("healthy", "outer race")]
    found = model.diagnose(tested)
    assert [each.label for each in found] == ["healthy", "outer race"]
    model.save(tmp_path / "model")
    same_diagnoses(DiagnosisModel.load(tmp_path / "model").diagnose(tested), found)


def test_the_papers_recipe_is_repeatable(bearings, same_diagnoses):
    training = {"seed": 4, "preset": "paper", "image_size": 16, "epochs": 1}
    first, second = (DiagnosisModel.train(bearings, "dfcnn", **training) for _ in range(2))
    same_diagnoses(first.diagnose(bearings), second.diagnose(bearings))


def test_a_recording_that_fills_little_of_the_image_is_unfamiliar(bearings):
    model = DiagnosisModel.train(bearings, "cnn1d", preset="paper", image_size=32, epochs=1)
    whole, snippet = model.diagnose([bearings[0], bearings[0].cut(0, 200)])
    assert not whole.warnings
    assert snippet.unfamiliar and "too short" in snippet.warnings[0]
