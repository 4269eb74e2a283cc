import numpy as np
import pytest
import pywt
import scipy.signal
import scipy.stats

from shaftwright.charts.signals import waveform_chart
from shaftwright.errors import InputError
from shaftwright.signals.denoising import compare_denoising, denoise
from shaftwright.signals.spectra import amplitude_spectrum, spectrogram
from shaftwright.signals.statistics import statistics_of

RATE = 8_192
TIMES = np.arange(2 * RATE) / RATE
NOISE = np.random.default_rng(0).normal(size=len(TIMES))


def sine(frequency_hz):
    return np.sin(2 * np.pi * frequency_hz * TIMES)


def test_statistics_of_a_sine_and_of_noise():
    level = statistics_of(3 * sine(64) - 4)
    assert (level.rms, level.peak, level.mean) == pytest.approx((20.5**0.5, 7, -4))
    assert (level.crest_factor, level.kurtosis) == pytest.approx((2**0.5, 1.5))
    assert statistics_of(NOISE).kurtosis == pytest.approx(scipy.stats.kurtosis(NOISE, fisher=False))


def test_the_spectrum_is_welchs():
    frequencies, power = scipy.signal.welch(NOISE, RATE, nperseg=512, scaling="spectrum")
    spectrum = amplitude_spectrum(NOISE, RATE, 512)
    assert spectrum.frequencies_hz == pytest.approx(frequencies)
    assert spectrum.amplitudes[1:-1] == pytest.approx(np.sqrt(2 * power[1:-1]))


def test_peaks_between_two_lines_keep_their_frequency_and_amplitude():
    spectrum = amplitude_spectrum(5 + 0.5 * sine(101.3) + 2 * sine(1_004), RATE, 1_024)
    assert np.ravel(spectrum.peaks(2)) == pytest.approx([1_004, 2, 101.3, 0.5], rel=1e-3)


def test_the_spectrogram_places_a_short_burst():
    image = spectrogram(sine(2_048) * (np.abs(TIMES - 1.5) < 0.005), RATE, 64, columns=40)
    line, column = np.unravel_index(image.amplitudes.argmax(), image.amplitudes.shape)
    assert image.frequencies_hz[line] == 2_048
    assert image.times_s[column] == pytest.approx(1.5, abs=0.03)


@pytest.mark.parametrize("rule", ["soft", "hard"])
def test_denoising_shrinks_as_pywavelets_does(rule):
    approximation, *details = pywt.wavedec(NOISE[:1_001], "db4", level=3)
    expected = pywt.waverec([approximation, *(pywt.threshold(d, 1, rule) for d in details)], "db4")
    assert denoise(NOISE[:1_001], rule=rule, threshold=1) == pytest.approx(expected[:1_001])


def test_three_levels_leave_an_eighth_of_white_noise():
    result = compare_denoising(sine(20) + 0.2 * NOISE, RATE)
    assert result.threshold == pytest.approx(0.2 * np.sqrt(2 * np.log(len(NOISE))), rel=0.03)
    assert np.var(result.after - sine(20)) == pytest.approx(0.04 / 8, rel=0.1)
    assert result.snr_db == pytest.approx(10 * np.log10(0.505 / 0.035), abs=0.2)


def test_energy_by_level_adds_up_and_lies_in_the_signals_band():
    levels = compare_denoising(sine(1_500), RATE).levels
    assert sum(level.energy_before for level in levels) == pytest.approx(len(TIMES) / 2)
    strongest = max(levels, key=lambda level: level.energy_before)
    assert (strongest.name, strongest.low_hz, strongest.high_hz) == ("Detail 2", 1_024, 2_048)


def test_each_window_of_a_batch_is_denoised_by_itself():
    windows = NOISE[:1_200].reshape(2, 3, 200) * np.array([0, 1, 50])[:, None]
    assert denoise(windows)[1] == pytest.approx(np.array([denoise(w) for w in windows[1]]))


def test_too_short_a_signal_is_refused():
    with pytest.raises(InputError, match="20 samples allow 1 levels"):
        denoise(NOISE[:20])


def test_a_long_waveform_keeps_its_peaks():
    samples = np.zeros(1_000_003)
    samples[[123_457, 1_000_001]] = 9, -7
    line = waveform_chart(samples, 1_000, "g").data[0]
    assert len(line.y) <= 4_002
    assert (line.x[line.y.argmax()], line.y.max(), line.y.min()) == pytest.approx((123.457, 9, -7))
