"""The delay and the dead band of a limit alarm, against a plain loop over the rows."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaftwright.loads.alarms import AlarmRule, LimitAlarm
from shaftwright.loads.running import Running

RULE = AlarmRule("Aft", "kg", "high", 1000.0)


def events_of(seconds, loads, piece=10**6, band=0.0, rule=RULE):
    alarm, running, found = LimitAlarm(), Running(), []
    seconds, loads = np.asarray(seconds, float), np.asarray(loads, float)
    for at in range(0, len(loads), piece):
        times, values = seconds[at : at + piece], loads[at : at + piece]
        events, _ = alarm.take(rule, running.clock(times), times, values, values + rule.sign * band)
        found += [(event.event, at + row, event.seconds) for row, event in events]
    return found


def as_the_guide_says(seconds, loads, band):
    found, near, safe, first, beyond_s, is_raised = [], None, None, None, 0.0, False
    for row, (now, load) in enumerate(zip(seconds, loads, strict=True)):
        safe = (now if safe is None else safe) if load + band <= 990 else None
        if load + band > 1000:
            near = now
        elif near is not None and (now - near >= 900 or (safe is not None and now - safe >= 10)):
            found += [("cleared", row, now)] * is_raised
            near, first, beyond_s, is_raised = None, None, 0.0, False
        if load > 1000:
            first = now if first is None else first
            beyond_s += now - seconds[row - 1] if row else np.inf
            if beyond_s >= 3 and not is_raised:
                found.append(("alarm", row, first))
                is_raised = True
    return found


@given(st.integers(0, 1000), st.integers(1, 200))
def test_events_follow_the_rule_however_the_rows_are_cut(seed, piece):
    rng = np.random.default_rng(seed)
    seconds = rng.choice([0.5, 1, 5, 400], 400, p=[0.5, 0.3, 0.17, 0.03]).cumsum()
    loads = 985 + 20 * np.sin(np.arange(400) / 9) + rng.normal(0, 5, 400)

    expected = as_the_guide_says(seconds, loads, 3.0)

    assert len(expected) > 1
    assert events_of(seconds, loads, piece, 3.0) == expected
    low = AlarmRule("Aft", "kg", "low", 1000.0)
    assert events_of(seconds, 2000 - loads, piece, 3.0, low) == expected


def test_a_spike_raises_nothing_at_a_fast_rate_but_does_in_a_slow_log():
    loads = [900] * 20 + [1100] + [900] * 20

    assert events_of(np.arange(41), loads) == []
    assert [at[:2] for at in events_of(300 * np.arange(41), loads)] == [
        ("alarm", 20),
        ("cleared", 22),
    ]


def test_a_load_that_hovers_at_its_limit_raises_one_alarm():
    loads = np.random.default_rng(0).normal(1000, 3, 20_000)

    assert [at[0] for at in events_of(np.arange(20_000), loads)] == ["alarm"]


@pytest.mark.parametrize("seconds", [np.zeros(100), np.r_[0:10, -3600:-3510]])
def test_a_clock_that_stands_or_is_set_back_hides_no_alarm(seconds):
    assert [at[0] for at in events_of(seconds, [900] * 10 + [1100] * 90)] == ["alarm"]
