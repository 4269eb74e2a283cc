import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.accuracy.defects import ADI_ORDERS, CWRU_ORDERS, real_cases, score, verdicts
from benchmarks.accuracy.defects_simulated import DISTURBANCES, disturbed
from shaftwright.errors import InputError
from shaftwright.files.recordings import Channel, Recording, read_recording, write_recording
from shaftwright.signals.defects import find_defects, search_of, steady_speed
from shaftwright.signals.envelope import envelopes_of
from shaftwright.signals.harmonics import best_series, depth
from shaftwright.signals.orders import DefectOrders
from shaftwright.signals.synthetic import FAULTS, BearingRig, bearing_vibration, ringing
from shaftwright.workspace.areas import defects, signals, survey
from shaftwright.workspace.provenance import changes

ORDERS = "bpfo=3.5848,bpfi=5.4152,bsf=2.3568,ftf=0.3983"
RIG = BearingRig(speed_rpm=1_730, orders=CWRU_ORDERS)
SLOW_RIG = BearingRig(5_120, 410, DefectOrders.from_geometry(14, 18, 130, 15), speed_wander=0.002)


def check_of(rig, fault, turns=80, speed_error=0.0, **options):
    samples = bearing_vibration(rig, fault, seconds=60 * turns / rig.speed_rpm, **options)[0]
    return find_defects(samples, rig.rate_hz, rig.speed_rpm * (1 + speed_error), rig.orders)


def struck(turns, order, rate_hz=12_000, force=1.0, noise=0.05):
    """Impacts at `order`, with some slip, on a shaft that has made `turns` at each sample."""
    random, time = np.random.default_rng(0), np.arange(len(turns)) / rate_hz
    angles = np.cumsum(1 + 0.005 * random.standard_normal(int(turns[-1] * order))) / order
    times = np.interp(angles, turns, time)
    impacts = ringing(times, np.full(len(times), force), 3_000, 0.04, rate_hz, len(turns))
    return impacts + noise * random.standard_normal(len(turns))


@pytest.fixture(scope="module")
def run_up():
    """From 600 to 1,500 rpm in 6 s, with an outer-race defect and a gear of 23 teeth."""
    rpm = np.linspace(600, 1_500, 72_000)
    turns = np.cumsum(rpm) / 60 / 12_000
    mesh = np.sin(2 * np.pi * 23 * turns) * (1 + 0.5 * np.sin(2 * np.pi * turns))
    channels = (
        Channel("Speed", rpm, 12_000, "rpm"),
        Channel("Aft", struck(turns, CWRU_ORDERS.bpfo) + mesh, 12_000, "g"),
        Channel("Forward", struck(turns, 1, force=0) + mesh, 12_000, "g"),
        Channel("Tacho", 5.0 * (4 * turns % 1 < 0.3), 12_000, "V"),
    )
    return Recording("Run-up", channels)


def test_geometry_gives_the_published_orders_of_the_6205_bearing():
    orders = DefectOrders.parse_geometry("elements=9, element=0.3126 in, pitch=1.537 in")
    assert vars(orders) == pytest.approx(vars(CWRU_ORDERS), abs=2e-4)


def test_orders_read_alike_with_decimal_commas_and_in_any_case():
    assert DefectOrders.parse("FTF=0,3983; bsf = 2,3568,BPFI=5,4152 bpfo=3,5848") == CWRU_ORDERS
    assert DefectOrders.parse("bpfo=3,585,bpfi=5,415,bsf=2,357,ftf=0,398").bpfo == 3.585


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("bpfo=3.6,bpfi=5.4", "lacks bsf and ftf"),
        ("bpfo=107,bpfi=162,bsf=70,ftf=11.9", "not hertz"),
        ("bpfo=5.4,bpfi=3.6,bsf=2.4,ftf=0.4", "swapped"),
        ("bpfo=3.6,bpfo=5.4,bsf=2.4,ftf=0.4", "each name once"),
        ("bpfo=x,bpfi=5.4,bsf=2.4,ftf=0.4", "not a number"),
    ],
)
def test_impossible_orders_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        DefectOrders.parse(text)


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("rig", [RIG, SLOW_RIG, replace(RIG, slip=0, strike_scatter=0)])
def test_each_fault_is_named_at_a_speed_that_is_two_per_cent_wrong(rig, fault):
    check = check_of(rig, fault, speed_error=0.02)
    assert check.verdict == fault.replace("healthy", "none")
    assert check.measured_rpm == pytest.approx(rig.speed_rpm, rel=0.003)


def test_the_lines_lie_where_kinematics_puts_them():
    check, shaft_hz = check_of(replace(RIG, slip=0.002), "inner race"), 1_730 / 60
    lines = {(line.harmonic, line.sideband): line.hz for line in check.named.lines}
    for harmonic, side in ((1, 0), (1, -1), (1, 1), (2, 0), (3, 0)):
        expected = (harmonic * 5.4152 + side) * shaft_hz
        assert lines[harmonic, side] == pytest.approx(expected, rel=0.002)


def test_the_band_holds_the_resonance_that_the_strikes_ring():
    rig = replace(RIG, resonances_hz=(4_400,), damping=0.02, noise=0.1)
    band = check_of(rig, "outer race", severity=0.4).spectrum
    assert 2_000 < band.low_hz < 4_400 < band.high_hz


@pytest.mark.parametrize(
    ("fault", "verdict"), [("outer race", "outer race"), ("rolling element", "damaged")]
)
def test_no_race_is_named_for_an_element_that_strikes_at_its_rate(fault, verdict):
    rig = replace(RIG, orders=DefectOrders(4.3, 6.7, 2.16, 0.39), slip=0.003)
    assert check_of(rig, fault).verdict == verdict


def test_noise_that_swells_with_the_cage_is_damage_of_an_uncertain_part():
    # As from a rough element that passes through a load zone of a third of the circle.
    random, time = np.random.default_rng(0), np.arange(60_000) / 12_000
    load = (np.cos(2 * np.pi * CWRU_ORDERS.ftf * 1_730 / 60 * time) - 0.5).clip(0)
    samples = np.sqrt(1 + 4 * load**1.5) * random.standard_normal(len(time))
    check = find_defects(samples, 12_000, 1_730, CWRU_ORDERS)
    assert (check.verdict, check.findings[-1].outcome) == ("damaged", "uncertain")
    assert check.conclusion.state == "bad" and "part uncertain" in check.conclusion.headline


@pytest.mark.parametrize(
    ("name", "rpm", "orders", "verdict", "hz"),
    [
        ("outer_race_near_3x", 600, ADI_ORDERS, "outer race", 30.35),
        ("outer_race_unequal_balls", 600, CWRU_ORDERS, "outer race", 35.85),
        ("healthy_fixed_72hz_900rpm", 900, CWRU_ORDERS, "none", None),
    ],
)
def test_recordings_that_invite_a_wrong_verdict(test_data, name, rpm, orders, verdict, hz):
    channel = read_recording(test_data / "faults" / "condition" / f"{name}.wav").channel()
    check = find_defects(channel.samples, channel.rate_hz, rpm, orders)
    assert (check.verdict, check.conclusion.state) == (verdict, "bad" if hz else "good")
    assert hz is None or check.named.found_hz == pytest.approx(hz, rel=0.002)


@pytest.mark.parametrize(("order", "verdict"), [(4.03, "outer race"), (4, "none")])
def test_a_defect_is_told_from_a_whole_order_beside_it(order, verdict):
    turns = np.arange(36_000) / 12_000 * 20
    times = np.arange(0, 3, 1 / 20 / order)
    samples = ringing(times, np.ones(len(times)), 3_000, 0.04, 12_000, len(turns))
    samples += struck(turns, 1, force=0) + 0.3 * np.sin(2 * np.pi * turns)
    check = find_defects(samples, 12_000, 1_215, DefectOrders(4.03, 5.97, 2.48, 0.403))
    assert (check.verdict, check.conclusion.state) == (verdict, "bad" if order > 4 else "caution")


def test_elements_that_strike_unequally_hide_no_race_defect():
    times = np.arange(0, 4, 60 / 1_730 / CWRU_ORDERS.bpfo)
    forces = np.resize([1, 0.2, 0.6, 0.1, 1.3, 0.3, 0.2, 0.8, 0.4], len(times))
    samples = ringing(times, forces, 3_000, 0.04, 12_000, 48_000)
    samples += 0.05 * np.random.default_rng(0).standard_normal(48_000)
    assert find_defects(samples, 12_000, 1_730, CWRU_ORDERS).verdict == "outer race"


def test_faint_interference_is_no_defect_however_long_it_is_recorded():
    time = np.arange(360_000) / 12_000
    swell = 1 + 0.15 * np.sin(np.pi * 103.5 * time) ** 20
    samples = swell * np.random.default_rng(0).standard_normal(len(time))
    check = find_defects(samples, 12_000, 1_730, CWRU_ORDERS)
    assert check.findings[0].evidence > 10
    assert (check.verdict, check.findings[0].severity) == ("none", "faint")


def test_the_depth_is_the_share_of_the_power_that_comes_in_impacts():
    random, noise = np.random.default_rng(0), np.random.default_rng(1).standard_normal(60_000)
    orders = DefectOrders(4.8, 7.2, 2.9, 0.4)
    for share in (0.08, 0.17, 0.27, 0.45):
        samples = noise.copy()
        samples[::100] += np.sqrt(100 * share / (1 - share)) * random.choice([-1, 1], 600)
        search = search_of(samples, 12_000, steady_speed(1_520, 5), orders)
        (series,) = (at for at in best_series(search.envelopes.spectra, 4.7, 4.8) if at.row == 1)
        assert depth(search.spectrum(series), series) == pytest.approx(share, rel=0.15)


def test_the_severity_grows_with_the_impacts():
    turns = np.arange(48_000) / 12_000 * 1_730 / 60
    checks = [
        find_defects(struck(turns, CWRU_ORDERS.bpfo, force=force), 12_000, 1_730, CWRU_ORDERS)
        for force in (0, 0.11, 0.17, 0.26, 1)
    ]
    grades = [check.findings[0].severity for check in checks]
    assert grades == ["none", "faint", "slight", "moderate", "severe"]
    assert [check.conclusion.state for check in checks] == ["good", "caution", *["bad"] * 3]


@pytest.mark.parametrize("hz", [(103.4,), (1_000, 1_103.4), (25, 3_000)])
def test_pure_tones_are_no_defect(hz):
    samples = np.sin(2 * np.pi * np.outer(hz, np.arange(36_000) / 12_000)).sum(axis=0)
    assert find_defects(samples, 12_000, 1_730, CWRU_ORDERS).verdict == "none"


@pytest.mark.parametrize(("speed", "pulses"), [("Speed", 1), ("Tacho", 4)])
def test_a_speed_channel_finds_the_defect_that_a_run_up_smears(run_up, speed, pulses):
    aft, forward = (
        find_defects(
            run_up.channel(name).samples, 12_000, run_up.channel(speed), CWRU_ORDERS, pulses
        )
        for name in ("Aft", "Forward")
    )
    assert (aft.verdict, forward.verdict) == ("outer race", "none")
    assert aft.named.found_hz == pytest.approx(CWRU_ORDERS.bpfo * 1_050 / 60, rel=0.005)
    assert aft.speed_range_rpm == pytest.approx((600, 1_500), rel=0.03)
    assert find_defects(run_up.channel("Aft").samples, 12_000, 1_050, CWRU_ORDERS).verdict == "none"


@pytest.mark.parametrize("stop_s", [0, 8, 16])
def test_a_standstill_is_left_out(stop_s):
    time = np.arange(240_000) / 8_000
    rpm = 1_500.0 * ((time < stop_s) | (time > stop_s + 14))
    samples = struck(np.cumsum(rpm) / 60 / 8_000, CWRU_ORDERS.bpfo, 8_000)
    check = find_defects(samples, 8_000, Channel("Speed", rpm[::800], 10, "rpm"), CWRU_ORDERS)
    assert check.verdict == "outer race"
    assert check.speed_rpm == pytest.approx(1_500, rel=0.01)


def test_a_long_recording_is_never_copied_whole():
    samples = np.resize(bearing_vibration(RIG, "outer race", seconds=4)[0].astype("f4"), 20_000_000)
    tracemalloc.start()
    check = find_defects(samples, 12_000, 1_730, CWRU_ORDERS)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert check.verdict == "outer race" and peak < samples.nbytes / 2


@pytest.mark.parametrize("disturbance", DISTURBANCES)
def test_a_healthy_machine_gives_none(disturbance):
    # At this speed BPFI is near the fifth harmonic, and BPFO near twice the mains frequency.
    rig = BearingRig(speed_rpm=1_950, orders=DefectOrders(3.05, 4.95, 1.99, 0.38))
    for seed in range(3):
        samples = disturbed(rig, "healthy", disturbance, 2, np.random.default_rng(seed))
        assert find_defects(samples, rig.rate_hz, 1_940, rig.orders).verdict == "none"


def test_noise_is_no_more_surprising_than_the_statistic_says():
    noise = np.random.default_rng(0).standard_normal(60_000)
    spectra = envelopes_of(noise, 12_000, steady_speed(1_800, 5), 5, 30).spectra
    for spread in (0, 0.012):
        surprisals = spectra.surprisal(np.arange(0.3, 29, 0.0731), spread)
        assert 0.002 < np.mean(surprisals > -np.log(0.01)) < 0.015


def test_one_knock_on_the_sensor_hides_no_defect():
    samples = bearing_vibration(RIG, "inner race", seconds=3)[0]
    samples += ringing(np.array([1.0]), np.array([300.0]), 2_000, 0.02, 12_000, len(samples))
    assert find_defects(samples, 12_000, 1_730, CWRU_ORDERS).verdict == "inner race"


def test_scale_and_offset_change_nothing():
    samples = bearing_vibration(RIG, "outer race", seconds=1)[0]
    plain, other = (
        find_defects(each, 12_000, 1_730, CWRU_ORDERS).named
        for each in (samples, 1e-9 * samples + 1e-7)
    )
    assert other.evidence == pytest.approx(plain.evidence, rel=0.01)


def test_a_long_record_is_averaged_and_a_short_one_says_what_it_cannot_show():
    assert check_of(SLOW_RIG, "inner race", turns=700).turns > 650
    short = check_of(RIG, "outer race", turns=12)
    assert short.verdict == "outer race"
    assert "cage was not checked" in short.notes[0]


def test_the_command(cli, tmp_path):
    rows = (bearing_vibration(RIG, fault, seconds=2)[0] for fault in ("healthy", "inner race"))
    channels = [Channel(name, row, 12_000, "g") for name, row in zip("AB", rows, strict=True)]
    write_recording(Recording("", tuple(channels)), path := tmp_path / "pump.tdms")
    command = ("signal", "defects", path, "--rpm", 1_730)
    assert cli(*command, "--orders", ORDERS, "--json").json["verdict"] == "none"
    named = cli(*command, "--geometry", "elements=9,element=7.94,pitch=39.04", "--channel", "b")
    assert named.out.startswith("Verdict: inner race")
    assert "--orders or --geometry" in cli(*command).err
    for rpm, cause in ((0, "no shaft speed"), (29, "turns"), (90_000, "too slow")):
        refused = cli("signal", "defects", path, "--rpm", rpm, "--orders", ORDERS)
        assert (refused.code, refused.out) == (2, "")
        assert "pump.tdms" in refused.err and cause in refused.err


def test_the_command_takes_a_speed_channel(cli, tmp_path, run_up):
    write_recording(run_up, path := tmp_path / "run-up.tdms")
    command = ("signal", "defects", path, "--orders", ORDERS)
    found = cli(*command, "--speed", "speed", "--json").json
    assert (found["channel"], found["verdict"], found["severity"]) == (
        "Aft",
        "outer race",
        "severe",
    )
    assert [each["severity"] for each in found["findings"]].count("severe") == 1
    shown = cli(*command, "--speed", "Tacho", "--pulses", 4, "--channel", "Aft").out
    assert "Outer race defect (severe)" in shown and "4 pulses a turn" in shown
    for options, cause in (
        ((), "--rpm or --speed"),
        (("--speed", "Speed", "--rpm", 900), "--rpm or --speed"),
        (("--speed", "Speed", "--channel", "Speed"), "both the vibration and the speed"),
        (("--speed", "Shaft"), "no channel"),
    ):
        refused = cli(*command, *options)
        assert refused.code == 2 and cause in refused.err


def test_the_page_overview_and_survey_follow_a_speed_channel(project, open_page, run_up):
    item = signals.save_recording(project, "Run-up", run_up, synthetic=True)
    page = open_page("bearing_defects", project)
    page.selectbox("channel").select("Aft").run()
    next(each for each in page.selectbox if each.label == "Speed channel").select("Tacho").run()
    for box, typed in zip(page.text_input[-5:], (4, *vars(CWRU_ORDERS).values()), strict=True):
        box.set_value(str(typed))
    next(each for each in page.button if each.label == "Check the bearing").click().run()
    headline = "Outer race defect (severe)"
    assert headline in page.error[0].value.replace("\\", "")
    assert defects.CHECKED.statuses(project)[0].verdict.headline == headline
    assert headline in survey.report(project).sections[0].blocks[0].headline

    (check,) = defects.CHECKS.items(project)
    item = signals.correct(project, item, channels={"Speed": signals.ChannelCorrection(scale=2)})
    assert not changes(project, check)
    signals.correct(project, item, channels={"Tacho": signals.ChannelCorrection(scale=-1)})
    assert changes(project, check)


def test_the_public_rigs(shared_data):
    cases = list(real_cases(shared_data))
    counts = score(cases, verdicts(cases))
    assert (counts["races"], counts["sound"]) == (62, 38)
    assert counts["races named"] >= 53 and counts["wrong"] <= 1 and counts["accused"] <= 1
    for channel in read_recording(shared_data / "cwru_48k" / "97.mat", 48_000).channels:
        assert find_defects(channel.samples, 48_000, 1_796, CWRU_ORDERS).verdict == "none"
