import numpy as np
import pytest

from benchmarks.accuracy.trend import false_alarms, femto_history, simulated_scores
from shaftwright.errors import InputError
from shaftwright.files.recordings import Channel
from shaftwright.forecasting.trend.assessment import assess
from shaftwright.forecasting.trend.history import Indicator, TrendHistory
from shaftwright.forecasting.trend.indicators import indicators_of

STEPS = np.arange(80.0)
GROWTH = np.exp(np.maximum(STEPS - 40, 0) / 30)


def history_of(levels, scatter=0.03, unit="g"):
    values = levels * np.random.default_rng(0).lognormal(0, scatter, len(levels))
    return TrendHistory(
        "run", 10.0 * np.arange(len(levels)), False, (Indicator("RMS", unit, values),)
    )


def test_the_indicators_of_a_sine_with_an_offset():
    sine = 5 + 2 * np.sin(2 * np.pi * 310 * np.arange(20_000) / 10_000)
    found = indicators_of(Channel("x", sine, 10_000, "g"), [(10, 1_000), (1_000, 5_000)])
    expected = [2**0.5, 2, 1.5, 2**0.5, 2**0.5, 0]
    assert [value for value, _ in found.values()] == pytest.approx(expected, abs=2e-3)


def test_exponential_wear_reaches_the_limit_when_its_law_says():
    trend = assess(history_of(GROWTH, 0.01), limit=6)
    true_h = 10 * (40 + 30 * np.log(6) - 79)
    left = trend.time_to_limit
    assert left.likely_h == pytest.approx(true_h, rel=0.15)
    assert true_h / 4 < left.low_h < true_h < left.high_h < 4 * true_h
    assert 40 <= trend.onset <= 45
    hours, (low, likely, high) = trend.forecast()
    for band, crossing in ((high, left.low_h), (likely, left.likely_h), (low, left.high_h)):
        assert hours[np.argmax(band >= 6)] - 790 == pytest.approx(crossing, abs=5)


def test_decibels_give_the_trend_of_their_amplitudes():
    plain = history_of(GROWTH)
    levels = Indicator("RMS", "dB", 20 * np.log10(plain.indicator().values))
    left = assess(TrendHistory("run", plain.hours, False, (levels,)), limit=20).time_to_limit
    assert left.likely_h == pytest.approx(assess(plain, limit=10).time_to_limit.likely_h)


def test_running_in_is_not_the_onset():
    trend = assess(history_of(GROWTH + 0.8 * np.exp(-STEPS / 10)), limit=6)
    assert trend.stage == "rising"
    assert 38 <= trend.onset <= 48


@pytest.mark.parametrize(
    ("levels", "stage"),
    [
        (np.ones(1), "no trend yet"),
        (np.ones(80), "no trend yet"),
        (1 + 3 * np.isin(STEPS, (30, 55, 56)), "no trend yet"),
        (np.where(STEPS < 65, GROWTH, 1), "no trend yet"),
        (1 + 1.0 * (STEPS > 30), "raised"),
        (1 + STEPS / 40, "rising"),
        (np.array([1, 1, 7.0]), "limit reached"),
    ],
    ids=["one", "steady", "knocks", "renewed", "step", "worn from new", "sudden"],
)
def test_the_stage(levels, stage):
    trend = assess(history_of(levels), limit=6)
    assert trend.stage == stage
    assert (trend.time_to_limit is not None) == (stage == "rising")
    assert trend.conclusion.detail


def test_readings_without_scatter():
    assert assess(history_of(np.ones(30), 0)).stage == "no trend yet"
    straight = assess(history_of(1 + np.maximum(STEPS - 40, 0) / 20, 0), limit=4)
    assert straight.time_to_limit.likely_h == pytest.approx(210, rel=0.05)


def test_no_reading_is_judged_by_later_ones():
    history = history_of(GROWTH, 0.1)
    replayed = [assess(history.rows(slice(n + 1))).alarm.raised[-1] for n in range(80)]
    assert replayed == list(assess(history).alarm.raised)
    assert any(replayed)


def test_simulated_runs_hold_the_interval_and_healthy_ones_stay_quiet():
    table, warned = simulated_scores(seed=7, runs=20)
    assert 0.8 <= table.loc["all", "held"] < 1
    assert np.isfinite(warned).all()
    assert false_alarms(seed=7, runs=30) <= 1


def test_joining_converts_units_and_refuses_a_contradiction():
    def one(hours, value, unit):
        return TrendHistory(
            "new", np.array([hours]), False, (Indicator("rms", unit, np.array([value])),)
        )

    old = history_of(np.ones(3), 0)
    joined = old.joined(one(15.0, 19.6133, "m/s²")).joined(one(20.0, 1.0, "g"))
    assert joined.indicator().values == pytest.approx([1, 1, 2, 1])
    with pytest.raises(InputError, match="already has another reading"):
        old.joined(one(10.0, 2.0, "g"))


def test_the_public_run_to_failure(shared_data):
    raised = assess(femto_history(shared_data / "femto_bearing1_1")).alarm.raised
    assert len(raised) == 113
    assert not raised[:50].any()
    assert raised[69:].all()
