from dataclasses import replace

import numpy as np
import pytest

from benchmarks.accuracy.trend import false_alarms, real_cases, scores, simulated_cases
from shaftwright.errors import InputError
from shaftwright.files.recordings import Channel
from shaftwright.forecasting.trend.assessment import assess
from shaftwright.forecasting.trend.history import TrendHistory
from shaftwright.forecasting.trend.indicators import indicators_of
from shaftwright.forecasting.trend.quantities import Indicator
from shaftwright.forecasting.trend.reading import read_history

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
    assert true_h / 25 < left.low_h < true_h / 5 and true_h < left.high_h < 4 * true_h
    assert trend.measure_next_h == pytest.approx(left.low_h / 2)
    assert 40 <= trend.subject.onset <= 45
    hours, (low, likely, _) = trend.subject.forecast()
    for band, crossing in ((likely, left.likely_h), (low, left.high_h)):
        assert hours[np.argmax(band >= 6)] - 790 == pytest.approx(crossing, abs=5)


def test_decibels_give_the_trend_of_their_amplitudes():
    plain = history_of(GROWTH)
    levels = Indicator("RMS", "dB", 20 * np.log10(plain.indicator().values))
    left = assess(TrendHistory("run", plain.hours, False, (levels,)), limit=20).time_to_limit
    assert left.likely_h == pytest.approx(assess(plain, limit=10).time_to_limit.likely_h)


def test_running_in_is_not_the_onset():
    trend = assess(history_of(GROWTH + 0.8 * np.exp(-STEPS / 10)), limit=6)
    assert trend.stage == "rising"
    assert 38 <= trend.subject.onset <= 48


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
    assert (trend.time_to_limit is not None) == (stage in ("raised", "rising"))
    assert trend.conclusion.detail


def test_readings_without_scatter():
    assert assess(history_of(np.ones(30), 0)).stage == "no trend yet"
    straight = assess(history_of(1 + np.maximum(STEPS - 40, 0) / 20, 0), limit=4)
    assert straight.time_to_limit.likely_h == pytest.approx(210, rel=0.05)


def test_no_reading_is_judged_by_later_ones():
    history = history_of(GROWTH, 0.1)
    replayed = [assess(history.rows(slice(n + 1))).subject.in_alarm for n in range(0, 80, 3)]
    assert replayed == list(assess(history).subject.alarm.raised[::3])
    assert any(replayed)


def test_simulated_runs_hold_the_early_end_and_healthy_ones_stay_quiet():
    cases, warned = simulated_cases(seed=7, runs=10)
    assert scores(cases)["limit came sooner"] <= 0.1 and scores(cases)["early ends"] >= 10
    assert np.isfinite(warned).all()
    assert false_alarms(seed=7, runs=20) <= 1


def test_the_early_end_does_not_depend_on_the_unit_of_time_or_level():
    history = history_of(GROWTH)
    other = TrendHistory("run", 7 * history.hours + 3, False, history_of(40 * GROWTH).columns)
    early = assess(history, limit=6).time_to_limit.low_h
    assert assess(other, limit=240).time_to_limit.low_h == pytest.approx(7 * early)


def test_a_fresh_jump_brings_the_early_end_forward():
    jumped = assess(history_of(GROWTH * np.where(STEPS == 79, 1.3, 1)), limit=12)
    steady = assess(history_of(GROWTH), limit=12 / 1.3)
    assert jumped.time_to_limit.low_h < steady.time_to_limit.low_h / 2


def test_a_passed_limit_stays_passed_until_the_bearing_is_renewed():
    history = history_of(np.where(STEPS < 65, GROWTH, 1))
    trend = assess(history, limit=2)
    assert (trend.stage, trend.conclusion.state, trend.measure_next_h) == (
        "limit reached",
        "bad",
        None,
    )
    assert trend.to_dict()["limit_passed"]["time"] == pytest.approx(400 + 300 * np.log(2), abs=20)
    assert assess(history.since("650"), limit=2).conclusion.state == "good"
    with pytest.raises(InputError, match="no reading since"):
        history.since("800")


def test_the_headline_follows_the_worst_indicator():
    band = Indicator("Band", "g", history_of(GROWTH).indicator().values)
    steady = history_of(np.ones(80))
    history = replace(steady, columns=(*steady.columns, band))
    assert assess(history).to_dict()["indicator"] == "Band"
    for named, stage in ((None, "raised"), ("RMS", "no trend yet")):
        trend = assess(history, named, limit=2)
        assert (trend.stage, trend.time_to_limit) == (stage, None)
        assert trend.conclusion.headline == "Band: wear is growing"
        assert trend.conclusion.state == "caution" and trend.measure_next_h == pytest.approx(5)
    assert assess(history, limit=2, limits={"band": 3}).stage == "limit reached"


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
    history = read_history(shared_data / "femto_bearing1_1", rate_hz=25_600)
    assert np.diff(history.hours) == pytest.approx(250 / 3600, abs=1 / 3000)
    raised = assess(history, "RMS").subject.alarm.raised
    assert len(raised) == 113
    assert not raised[:50].any()
    assert raised[69:].all()


def test_the_early_end_holds_on_real_runs(shared_data):
    def points(reached):
        return [int(0.6 * reached), int(0.85 * reached), reached - 12]

    found = scores(real_cases(shared_data / "runs_to_failure", points=points))
    assert found["early ends"] >= 30 and found["limit came sooner"] <= 0.1
    assert found["median early / true"] >= 0.04
