"""Work that goes block by block gives what it gives on the whole. Blocks are made small here."""

import numpy as np
import pytest
import pywt

from shaftwright.files import samples
from shaftwright.files.channels import Channel, Recording
from shaftwright.files.recordings import read_recording, write_recording
from shaftwright.forecasting import alarm
from shaftwright.signals import decimation, denoising

NOISE = np.random.default_rng(0).normal(size=30_001)
SIGNAL = 3 + np.sin(np.arange(len(NOISE)) / 40) + 0.3 * NOISE


@pytest.mark.parametrize("suffix", [".csv", ".wav", ".tdms"])
def test_a_long_file_is_held_in_single_precision_with_its_exact_rate(suffix, tmp_path, monkeypatch):
    monkeypatch.setattr(samples, "LONG_VALUES", 20_000)
    monkeypatch.setattr("shaftwright.files.formats.assembly.LONG_VALUES", 20_000)
    channels = Channel("Aft", SIGNAL, 25_600, "g"), Channel("Gauge", 1e6 + NOISE, 25_600, "µε")
    write_recording(Recording("", channels), tmp_path / f"long{suffix}")
    aft, gauge = read_recording(tmp_path / f"long{suffix}").channels
    assert (aft.samples.dtype, aft.rate_hz) == (np.float32, 25_600)
    assert aft.samples == pytest.approx(SIGNAL, rel=1e-7)
    assert gauge.samples.dtype == np.float64  # a small signal on a very large offset


@pytest.mark.parametrize(("wavelet", "levels"), [("db4", 3), ("sym8", 6), ("haar", 1)])
def test_denoising(wavelet, levels, monkeypatch):
    monkeypatch.setattr(denoising, "BLOCK_SAMPLES", 4_096)
    result = denoising.compare_denoising(SIGNAL, 1_000, wavelet, levels)
    assert np.allclose(result.after, denoising.denoise(SIGNAL, wavelet, levels), rtol=0, atol=1e-12)
    bands = pywt.wavedec(SIGNAL - SIGNAL.mean(), wavelet, mode="zero", level=levels)
    assert [at.energy_before for at in result.levels] == pytest.approx([at @ at for at in bands])


def test_decimation_keeps_a_slow_tone_and_its_time(monkeypatch):
    monkeypatch.setattr(decimation, "BLOCK_SAMPLES", 4_096)
    times = np.arange(30_001) / 1_000
    channel = Channel("Aft", np.sin(50 * times) + np.sin(1_500 * times), 1_000)
    slow, start_s = decimation.decimated(channel, 50)
    expected = np.sin(50 * (start_s + np.arange(len(slow.samples)) / slow.rate_hz))
    assert slow.rate_hz < 200 and slow.duration_s > 29.7
    assert np.allclose(slow.samples, expected, rtol=0, atol=1e-6)


def test_the_alarm(monkeypatch):
    trained = alarm.ChangeAlarm.fit(SIGNAL[:10_000] - 3, 16)
    whole = trained.watch(SIGNAL - 3, 1_000, 0.001)
    monkeypatch.setattr(alarm, "BLOCK_SAMPLES", 700)
    assert trained.watch(2 * SIGNAL, 1_000, 0.001, 6, 2).scores == pytest.approx(whole.scores)
