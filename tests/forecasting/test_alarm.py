import numpy as np
import pytest
from scipy.signal import lfilter

from shaftwright.errors import InputError
from shaftwright.forecasting.alarm import ChangeAlarm

RATE_HZ = 1_000.0


def ringing(samples, seed, pole=1.5):
    signal = lfilter([1], [1, -pole, 0.8], np.random.default_rng(seed).normal(size=samples))
    return signal / signal.std()


@pytest.fixture(scope="module")
def alarm():
    return ChangeAlarm.fit(ringing(50_000, seed=0), 64)


def test_nearly_every_model_keeps_to_the_false_alarm_rate_that_was_set():
    later = ringing(100_000, seed=99)
    alarms = [ChangeAlarm.fit(ringing(5_000, seed), 16) for seed in range(20)]
    for rate in (0.1, 0.01):
        shares = [each.watch(later, RATE_HZ, rate).raised.mean() for each in alarms]
        assert np.quantile(shares, 0.9) < rate < 20 * np.mean(shares)


def test_an_unchanged_signal_shows_no_change(alarm):
    watch = alarm.watch(ringing(50_000, seed=2), RATE_HZ, 0.001)
    assert not watch.changed
    assert watch.conclusion.headline == "No change"


@pytest.mark.parametrize(
    "later",
    [2 * ringing(10_000, 4), np.zeros(10_000), ringing(10_000, 4, pole=1.0)],
    ids=["louder", "dead sensor", "another resonance at the same RMS"],
)
def test_a_change_is_marked_from_where_it_begins(alarm, later):
    watch = alarm.watch(np.concatenate([ringing(20_000, 3), later]), RATE_HZ, 0.001)
    assert watch.changed
    assert watch.stretches()[["From [s]", "To [s]"]].to_numpy().tolist() == [[20, 30]]


def test_one_hard_knock_is_a_change(alarm):
    signal = ringing(50_000, seed=2)
    signal[30_100] += 30
    assert "The longest stretch is 30 to" in alarm.watch(signal, RATE_HZ, 0.001).conclusion.detail


@pytest.mark.parametrize("rate", [0, 5, float("nan")])
def test_a_rate_that_is_no_share_is_refused(alarm, rate):
    with pytest.raises(InputError, match="out of range"):
        alarm.threshold(rate)
