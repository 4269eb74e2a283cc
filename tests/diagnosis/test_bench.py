import numpy as np
import pytest
from scipy.signal import hilbert

from shaftwright.diagnosis.thrust_bench import DATA_SETS, bench_data_set, relative_film
from shaftwright.errors import InputError


def test_the_data_sets_have_the_papers_classes():
    counts = {name: len({each.label for each in own}) for name, own in DATA_SETS.items()}
    assert counts == {"A": 4, "B": 4, "C": 4, "D": 11, "combined": 9}


def test_the_film_thins_with_load_and_heat():
    assert relative_film(2_970, 4 * 16.7, 60) == pytest.approx(0.5)
    assert relative_film(2_970, 16.7, 45) > 1


def test_seven_sensors_hear_the_pads_pass():
    run = bench_data_set("A", runs=1, seconds=0.1)[0]
    assert (run.samples.shape, run.rate_hz, run.synthetic) == ((7, 100_000), 1e6, True)
    spectrum = np.abs(np.fft.rfft(np.abs(hilbert(run.samples[5] + run.samples[6])) ** 2))
    pad_passing = round(8 * run.speed_rpm / 60 * 0.1)
    assert spectrum[pad_passing - 1 : pad_passing + 2].max() > 3 * np.median(spectrum[20:200])


def test_the_level_alone_does_not_tell_the_states_apart():
    runs = bench_data_set("A", runs=6, seconds=0.01)
    levels = np.array([each.samples.std() for each in runs]).reshape(6, 4)
    assert levels[:, 0].max() > levels[:, 2:].min(axis=0).max()


def test_too_large_a_simulation_is_refused():
    with pytest.raises(InputError, match="fewer or shorter"):
        bench_data_set("D", runs=100, seconds=10)
