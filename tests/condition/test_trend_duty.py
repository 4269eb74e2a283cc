"""Standstills, temperatures and the correction for duty. The voyages are synthetic."""

import numpy as np
import pytest
from scipy.signal import lfilter

from shaftwright.files.units import split_header
from shaftwright.forecasting.trend.assessment import assess
from shaftwright.forecasting.trend.history import TrendHistory
from shaftwright.forecasting.trend.quantities import Indicator

COUNT = 400
WEAR = np.maximum(np.arange(COUNT) - 300, 0) / 100


def history_of(columns, step_h=4.0):
    found = [(*split_header(header), values) for header, values in columns.items()]
    read = tuple(
        Indicator(name, unit or "", np.array(values, float)) for name, unit, values in found
    )
    return TrendHistory("log", step_h * np.arange(len(read[0].values)), False, read)


def noise(size, seed=0):
    return np.random.default_rng(seed).normal(0, size, COUNT)


def voyage(seed):
    """Legs at several speeds with stays in port, and a fast last leg into warm water."""
    legs = np.random.default_rng(seed).choice([0, 55, 70, 80, 90.0], 20)
    legs[-2:] = 100
    speed = np.repeat(legs, 20)
    return speed + (speed > 0) * noise(0.7, seed), 8 + 18 * np.linspace(0, 1, COUNT) ** 2 + noise(
        0.4, 9
    )


def test_a_stopped_machine_does_not_hide_its_limit(cli, test_data):
    path = test_data / "faults/condition/trend_ends_at_standstill.csv"
    found = cli("trend", "assess", path, "--limit", 0.3, "--json").json
    assert (found["stage"], found["time_to_limit"], found["set_aside"]) == (
        "limit reached",
        None,
        2,
    )
    assert found["latest"] == pytest.approx(0.7) and "0.7 g at 902 h" in found["reason"]


def test_a_warming_stern_bearing_gets_a_useful_time(cli, test_data):
    path = test_data / "faults/condition/stern_bearing_warming.csv"
    found = cli("trend", "assess", path, "--limit", 65, "--json").json
    assert (found["stage"], found["measure_next_h"]) == ("rising", pytest.approx(4))
    assert found["rise_K_h"] == pytest.approx(10 / 240, rel=0.15)
    left = found["time_to_limit"]
    assert 48 < left["low_h"] < 240 < left["high_h"]
    assert left["likely_h"] == pytest.approx(240, rel=0.2)


@pytest.mark.parametrize(
    ("unit", "factor", "zero"), [("°F", 1.8, 32), ("K", 1, 273.15), ("C", 1, -60)]
)
def test_a_temperature_rises_alike_in_every_unit(unit, factor, zero):
    celsius = 45 + 10 * WEAR + noise(0.3)
    plain = assess(history_of({"Aft [°C]": celsius}), limit=65)
    other = assess(history_of({f"Aft [{unit}]": factor * celsius + zero}), limit=factor * 65 + zero)
    assert vars(other.time_to_limit) == pytest.approx(vars(plain.time_to_limit), rel=1e-3)


@pytest.mark.parametrize("stopped", [slice(0, 60), slice(100, 330), slice(380, None)])
@pytest.mark.parametrize("floor", [0, 0.01])
def test_standstills_change_nothing(stopped, floor):
    rms, kurtosis = np.exp(noise(0.04)), 3 + noise(0.05, 1)
    rms[stopped], kurtosis[stopped] = floor, 9
    trend = assess(history_of({"RMS [g]": rms, "Kurtosis": kurtosis}), limit=3)
    assert trend.conclusion.state == "good"
    assert trend.subject.baseline == pytest.approx(1, rel=0.03)
    assert trend.to_dict()["set_aside"] == len(rms[stopped])


@pytest.mark.parametrize("header", ["RMS [g]", "Aft [°C]"])
def test_healthy_readings_before_an_early_jump_are_no_standstill(header):
    values = np.where(np.arange(COUNT) < 60, 4, 28) * np.exp(noise(0.01))
    values[200:210] = -15 if "°C" in header else 0.1
    found = assess(history_of({header: values})).to_dict()
    assert found["alarm"] and found["set_aside"] == 10


def test_a_cold_bearing_in_port_is_no_baseline():
    celsius = np.where(np.arange(COUNT) % 100 < 40, 20, 45) + noise(0.3)
    assert assess(history_of({"Aft [°C]": celsius})).conclusion.state == "good"


@pytest.mark.parametrize("seed", range(3))
def test_duty_is_no_wear_and_hides_none(seed):
    speed, sea = voyage(seed)
    duty = {"Shaft speed [rpm]": speed, "Sea water [°C]": sea}
    sound = 14 + 0.8 * sea + 22 * (speed / 100) ** 1.5 + noise(0.3, seed + 20)
    assert assess(history_of({"Aft [°C]": sound})).subject.in_alarm
    assert assess(history_of(duty | {"Aft [°C]": sound})).conclusion.state == "good"
    trend = assess(history_of(duty | {"Aft [°C]": sound + 7 * WEAR}), limit=75)
    assert trend.stage == "rising" and [at.indicator.name for at in trend.each] == ["Aft"]
    assert trend.subject.corrected - trend.subject.baseline == pytest.approx(7, abs=1.5)


def test_vibration_is_corrected_for_load_without_a_speed():
    power = np.maximum(voyage(1)[0], 50) ** 3 / 100
    rms = (power / 1e4) ** 0.5 * np.exp(noise(0.04, 3))
    assert assess(history_of({"Power [kW]": power, "RMS [g]": rms})).conclusion.state == "good"
    worn = assess(history_of({"Power [kW]": power, "RMS [g]": rms * (1 + WEAR)})).subject
    assert worn.corrected / worn.baseline == pytest.approx(2, rel=0.15)


def test_a_duty_that_drifts_with_the_wear_does_not_explain_it():
    sea, speed = 12 + 2 * WEAR, 90 + 3 * WEAR
    columns = {"SW temp [°C]": sea, "RPM": speed, "Aft [°C]": 45 + 10 * WEAR + noise(0.3)}
    assert assess(history_of(columns)).stage == "rising"


def test_a_bearing_lags_its_speed():
    speed = np.repeat([100, 60, 90, 50, 100, 70, 100, 55.0], 50)[:-44]
    heat = lfilter([0.08], [1, -0.92], 0.3 * (speed - 100))
    history = history_of({"Speed [rpm]": speed, "Aft [°C]": 55 + heat + noise(0.2)[:-44]}, 1 / 6)
    trend = assess(history).subject
    assert trend.state == "good" and np.ptp(trend.indicator.from_levels(trend.levels)) < 2.5


@pytest.mark.parametrize(
    ("header", "duty"),
    [
        ("Shaft [r/min]", "speed"),
        ("ME_RPM", "speed"),
        ("Ship speed [kn]", "load"),
        ("Engine load [%]", "load"),
        ("Thrust [kN]", "load"),
        ("S.W. temperature [°C]", "ambient"),
        ("Thrust bearing [°C]", None),
        ("Thrust [°C]", None),
        ("Water lubricated bearing [°C]", None),
        ("Load side [mm/s]", None),
        ("High speed shaft RMS", None),
    ],
)
def test_what_a_column_says(header, duty):
    assert history_of({header: [1.0]}).columns[0].duty == duty


def test_one_pad_takes_the_load_of_the_others():
    shifts = {1: -2.5, 2: -0.5, 3: 0.5, 4: 2.5}
    pads = {f"Pad {n} [°C]": 60 + n + by * WEAR + noise(0.1, n) for n, by in shifts.items()}
    history = history_of(pads | {"Astern pad [°C]": 40 + noise(0.1)})
    trend = assess(history, "Pad 1", 75)
    assert trend.conclusion.headline == "Spread between pads: the temperature is rising"
    assert trend.worst.latest == pytest.approx(66.5 - 58.5, abs=0.4)
    assert trend.worst.indicator.parse("8 °C") == pytest.approx(8)
    assert assess(history, "Pad 1", 65).conclusion.headline == "Pad 4: limit reached"


def test_a_fast_rise_does_not_wait_for_three_readings():
    celsius = 45 + noise(0.2)
    celsius[-2:] += [4, 12]
    trend = assess(history_of({"Aft [°C]": celsius}, 1 / 6), limit=65)
    assert (trend.conclusion.state, trend.stage) == ("bad", "rising")
    assert trend.subject.rise_k_h == pytest.approx(12, abs=1)


def test_a_broken_sensor_raises_an_alarm_and_no_error():
    celsius = 45 + noise(0.2)
    celsius[-20:] = 9_999
    assert assess(history_of({"Aft [°C]": celsius})).to_dict()["alarm"]


def test_a_table_of_loads_alone_trends_them():
    assert assess(history_of({"Aft load [kN]": 200 * (1 + WEAR)})).stage == "rising"
