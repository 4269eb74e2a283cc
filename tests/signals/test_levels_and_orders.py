"""Band levels, shaft speed and order tracking, against closed forms. All signals are synthetic."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from shaftwright.errors import InputError
from shaftwright.files.channels import Channel
from shaftwright.signals.levels import FrequencyBand, band_levels
from shaftwright.signals.sea_trial.excitation import Excitation
from shaftwright.signals.sea_trial.level_check import check_level
from shaftwright.signals.sea_trial.limits import limit_for, usual_limits
from shaftwright.signals.sea_trial.run_up import track_run_up
from shaftwright.signals.spectra import amplitude_spectrum
from shaftwright.signals.speed import shaft_speed

RATE = 2_048
BAND = FrequencyBand(1, 200)


def seconds(length, rate=RATE):
    return np.arange(round(length * rate)) / rate


def sine(hz, times, phase=1.0):
    return np.sin(2 * np.pi * hz * times + phase)


def figures(levels):
    return levels.acceleration_m_s2, levels.velocity_mm_s, levels.displacement_mm


def of_tone(peak_m_s2, hz):
    rms, omega = peak_m_s2 / np.sqrt(2), 2 * np.pi * hz
    return rms, 1e3 * rms / omega, 1e3 * rms / omega**2


def sweep(length, start, end, rate=RATE):
    """Times, rpm and turns."""
    times = seconds(length, rate)
    rpm = start + (end - start) * times / length
    return times, rpm, times * (start + rpm) / 120


def tacho(turns, per_turn=1, rate=RATE):
    return Channel("Tacho", 5.0 * (turns * per_turn % 1 < 0.3), rate, "V")


@given(hz=st.sampled_from([1, 1.05, 199, 200]) | st.floats(1, 200), phase=st.floats(0, 6))
def test_a_tone_anywhere_in_the_band_despite_offset_drift_roll_and_tones_outside(hz, phase):
    t = seconds(12)
    outside = 9.81 + 0.05 * t + 0.5 * np.exp(-t / 8) + sine(0.12, t) + 3 * sine(205, t)
    channel = Channel("Aft", sine(hz, t, phase) + outside + 20 * sine(681.6, t), RATE, "m/s²")
    assert figures(band_levels(channel, BAND)) == pytest.approx(of_tone(1, hz), rel=0.01)


@pytest.mark.parametrize("hz", [0.9, 201])
def test_a_tone_just_outside_does_not_count(hz):
    channel = Channel("Aft", sine(hz, seconds(12)), RATE, "m/s²")
    assert band_levels(channel, BAND).velocity_mm_s < 0.01 * of_tone(1, hz)[1]


@pytest.mark.parametrize(
    ("unit", "peak"),
    [("g", 1 / 9.80665), ("in/s", 1 / 25.4e-3 / (12 * np.pi)), ("µm", 1e6 / (12 * np.pi) ** 2)],
)
def test_each_kind_of_sensor_gives_the_same_levels(unit, peak):
    channel = Channel("Aft", peak * (3 + sine(6, seconds(8))), RATE, unit)
    assert figures(band_levels(channel)) == pytest.approx(of_tone(1, 6), rel=0.01)


def test_white_noise_has_the_integral_of_its_density():
    phases = np.random.default_rng(0).uniform(0, 2 * np.pi, 100 * RATE + 1)
    channel = Channel("Aft", np.fft.irfft(np.exp(1j * phases), norm="ortho"), RATE, "m/s²")
    density = 2 / RATE
    squares = [390, (1 / 10 - 1 / 400) / (2 * np.pi) ** 2 * 1e6, 1e-3 / 3 / (2 * np.pi) ** 4 * 1e6]
    expected = np.sqrt(density * np.array(squares))
    assert figures(band_levels(channel, "10-400")) == pytest.approx(expected, rel=0.02)


def test_the_level_of_a_fast_run_up_is_the_mean_over_its_whole_length():
    _, rpm, turns = sweep(30, 30, 120)
    peaks, hz = (rpm / 120) ** 2, 4 * rpm / 60
    channel = Channel("Aft", peaks * np.sin(8 * np.pi * turns), RATE, "m/s²")
    expected = np.sqrt(np.mean(np.square(of_tone(peaks, hz)), axis=1))
    assert figures(band_levels(channel)) == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(
    ("unit", "length", "band", "cause"),
    [
        ("", 8, "1-200", "has no unit"),
        ("V", 8, "1-200", "is in V"),
        ("g", 2, "1-200", "needs 4 s.* at 2 Hz or above"),
        ("g", 8, "10 Hz - 2 kHz", "nothing above 1,024 Hz"),
        ("g", 8, "200-1", "no band"),
        ("g", 8, "0-200", "no band"),
        ("g", 8, "200", "no band"),
    ],
)
def test_what_cannot_be_measured_is_refused_with_its_cause(unit, length, band, cause):
    with pytest.raises(InputError, match=cause):
        band_levels(Channel("Aft", sine(6, seconds(length)), RATE, unit), band)


def test_a_dead_or_clipped_sensor_does_not_pass():
    limit, t = limit_for("shaft bearing"), seconds(8)
    with pytest.raises(InputError, match="constant"):
        check_level(Channel("Aft", 1 + 0 * t, RATE, "g"), BAND, limit)
    clipped = Channel("Aft", np.clip(3 * sine(6.1, t), -2, 2), RATE, "mm/s")
    assert check_level(clipped, BAND, limit).conclusion.state == "caution"


def test_every_limit_has_a_source_and_says_that_it_is_unconfirmed():
    own, moved = limit_for("Gear", 9, source="the contract"), limit_for("Gear", band=BAND)
    assert all(at.source.startswith("Unconfirmed: ") for at in [*usual_limits().values(), own])
    assert (own.velocity_mm_s, str(own.band)) == (9, "4–1000 Hz")
    assert "contract" in own.source
    assert "DNV" not in own.source
    assert "another band" in moved.source


@pytest.mark.parametrize(
    ("peaks", "blades", "expected"),
    [
        ({1: 4, 2: 0.5, 4: 1}, 4, ["unbalance"]),
        ({1: 2, 2: 3, 4: 1}, 4, ["misalignment"]),
        ({1: 1, 2: 3}, 2, []),
        ({1: 0.4, 2: 0.3, 4: 5}, 4, []),
    ],
)
def test_orders_at_a_speed_that_is_given_two_percent_off(peaks, blades, expected):
    t = seconds(20)
    channel = Channel("Aft", sum(v * sine(k * 1.53, t) for k, v in peaks.items()), RATE, "mm/s")
    check = check_level(channel, BAND, None, 90, Excitation(blades))
    found = {each.order: each.velocity_mm_s * np.sqrt(2) for each in check.orders}
    assert {order: found[order] for order in peaks} == pytest.approx(peaks, rel=0.02)
    assert check.points_to == expected


def test_a_geared_four_stroke_fires_at_a_broken_order():
    assert Excitation(4, 6, 4, 4.13).name_of(12.39) == "Firing"
    assert Excitation(6, 6).name_of(6) == "Blade, Firing"


def test_the_usual_spectrum_resolves_a_slow_shaft():
    t = seconds(20, 25_600)
    samples = sine(6, t) + 0.8 * sine(7.5, t) + 0.5 * sine(1.5, t)
    peaks = amplitude_spectrum(samples, 25_600).peaks(3)
    assert np.array(peaks) == pytest.approx(np.array([(6, 1), (7.5, 0.8), (1.5, 0.5)]), rel=0.005)


@pytest.mark.parametrize("source", ["rpm", "no unit", "astern", "Hz at 2 Hz", 1, 60, 2.5])
@pytest.mark.parametrize(("length", "start", "end"), [(60, 30, 120), (60, 120, 0)])
def test_orders_on_a_fast_sweep_through_a_resonance(source, length, start, end):
    t, rpm, turns = sweep(length, start, end)
    laws = {
        1: lambda n: 0.2 * (n / 120) ** 2,
        4: lambda n: 0.1 / np.hypot(1 - (n / 78) ** 2, 0.1 * n / 78),
        6: lambda n: 0.3 + 0 * n,
    }
    samples = sum(law(rpm) * np.sin(2 * np.pi * k * turns + k) for k, law in laws.items())
    samples += 9.81 + 0.01 * t + 0.5 * np.sin(10 * np.pi * turns) + 2 * sine(317, t)
    speeds = {
        "rpm": Channel("n", rpm, RATE, "rpm"),
        "no unit": Channel("n", rpm, RATE),
        "astern": Channel("n", -rpm, RATE, "rpm"),
        "Hz at 2 Hz": Channel("n", rpm[:: RATE // 2] / 60, 2, "Hz"),
    }
    per_turn = 1 if source in speeds else source
    speed = speeds.get(source) or tacho(turns, per_turn)
    run_up = track_run_up(Channel("Aft", samples, RATE, "m/s²"), speed, list(laws), per_turn)
    assert run_up.rpm[0] < 45 < 110 < run_up.rpm[-1]
    for law, found in zip(laws.values(), run_up.amplitudes, strict=True):
        assert found == pytest.approx(law(np.array(run_up.rpm)), rel=0.02)
    assert [(at.order, round(at.frequency_hz, 1)) for at in run_up.resonances] == [(4, 5.2)]


def test_a_fast_shaft_whose_pulses_are_only_forty_samples_apart():
    _, _, turns = sweep(5, 600, 3_000)
    run_up = track_run_up(Channel("Aft", np.sin(8 * np.pi * turns), RATE), tacho(turns), [4])
    assert run_up.amplitudes[0] == pytest.approx(np.ones(len(run_up.rpm)), rel=0.02)


def test_missed_and_extra_pulses_and_a_spike_do_not_move_the_angle():
    t, _, turns = sweep(60, 60, 120)
    pulses = tacho(turns)
    pulses.samples[(turns > 19.9) & (turns < 21.9)] = 0
    pulses.samples[(turns > 40.6) & (turns < 40.61)] = 40
    speed = shaft_speed(pulses)
    assert np.ptp(speed.turns - np.interp(speed.times_s, t, turns)) < 0.005
    assert "3 missed or extra pulses" in speed.warnings[0]


def test_a_stop_between_two_runs_is_no_missed_pulse():
    t = seconds(150)
    rpm = np.interp(t, [0, 60, 90, 150], [120, 0, 0, 120])
    turns = np.cumsum(rpm) / 60 / RATE + 0.5
    vibration = Channel("Aft", np.sin(8 * np.pi * turns), RATE, "g")
    run_up = track_run_up(vibration, tacho(turns), [4])
    assert run_up.amplitudes[0] == pytest.approx(np.ones(len(run_up.rpm)), rel=0.02)
    assert run_up.notes == ()


def test_a_noisy_speed_from_rest_with_no_unit_is_not_taken_for_pulses():
    _, rpm, _ = sweep(30, 0, 120)
    noisy = Channel("Speed", rpm + np.random.default_rng(0).normal(0, 3, len(rpm)), RATE)
    assert shaft_speed(noisy).mean_rpm == pytest.approx(60, rel=0.002)


@pytest.mark.parametrize("unit", ["", "V"])
def test_noise_or_a_slow_voltage_is_no_speed(unit):
    for samples in (np.random.default_rng(0).normal(size=20_000), np.linspace(0.1, 0.9, 20_000)):
        with pytest.raises(InputError, match="neither a speed nor regular tacho pulses"):
            shaft_speed(Channel("Speed", samples, RATE, unit))


@pytest.mark.parametrize(("start", "end"), [(30, 120), (120, 30)])
def test_a_mass_on_a_spring_shows_its_frequency_and_damping_and_a_generator_does_not(start, end):
    t, rpm, turns = sweep(400, start, end, 128)
    force = (rpm / 100) ** 2 * (np.sin(8 * np.pi * turns) + 0.5 * np.sin(12 * np.pi * turns))
    omega = 2 * np.pi * 5.2
    top, bottom, _ = signal.cont2discrete(([1, 0, 0], [1, 0.06 * omega, omega**2]), 1 / 128, "foh")
    samples = signal.lfilter(top[0], bottom, force) + 0.8 * sine(10, t)
    run_up = track_run_up(Channel("Aft", samples, 128, "m/s²"), Channel("n", rpm, 128, "rpm"))
    assert sorted(at.order for at in run_up.resonances) == [4, 6]
    (mode,) = run_up.modes
    assert mode.frequency_hz == pytest.approx(5.2, rel=0.015)
    assert mode.damping_percent == pytest.approx(3, rel=0.1)
    assert "another machine" in run_up.conclusion.detail


@pytest.mark.parametrize("seed", range(3))
def test_noise_has_no_resonance(seed):
    _, rpm, _ = sweep(120, 30, 120, 128)
    noise = Channel("Aft", np.random.default_rng(seed).normal(size=len(rpm)), 128, "g")
    assert track_run_up(noise, Channel("n", rpm, 128, "rpm")).resonances == ()
