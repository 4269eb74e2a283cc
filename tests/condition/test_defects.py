from dataclasses import replace

import numpy as np
import pytest

from benchmarks.accuracy.defects import CWRU_ORDERS, DISTURBANCES, cwru_verdicts, disturbed
from shaftwright.errors import InputError
from shaftwright.files.recordings import Channel, Recording, read_recording, write_recording
from shaftwright.signals.defects import find_defects
from shaftwright.signals.envelope import envelopes_of
from shaftwright.signals.orders import DefectOrders
from shaftwright.signals.synthetic import FAULTS, BearingRig, bearing_vibration

ORDERS = "bpfo=3.5848,bpfi=5.4152,bsf=2.3568,ftf=0.3983"
RIG = BearingRig(speed_rpm=1_730, orders=CWRU_ORDERS)
SLOW_RIG = BearingRig(5_120, 410, DefectOrders.from_geometry(14, 18, 130, 15), speed_wander=0.002)


def check_of(rig, fault, turns=80, speed_error=0.0, **options):
    samples = bearing_vibration(rig, fault, seconds=60 * turns / rig.speed_rpm, **options)[0]
    return find_defects(samples, rig.rate_hz, rig.speed_rpm * (1 + speed_error), rig.orders)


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


@pytest.mark.parametrize("fault", ["outer race", "rolling element"])
def test_sidebands_decide_where_two_defects_strike_at_one_rate(fault):
    rig = replace(RIG, orders=DefectOrders(4.3, 6.7, 2.16, 0.39), slip=0.003)
    assert check_of(rig, fault).verdict == fault


def test_noise_that_swells_with_the_cage_is_no_cage_defect():
    # As from a rough element that passes through a load zone of a third of the circle.
    random, time = np.random.default_rng(0), np.arange(60_000) / 12_000
    load = (np.cos(2 * np.pi * CWRU_ORDERS.ftf * 1_730 / 60 * time) - 0.5).clip(0)
    samples = np.sqrt(1 + 4 * load**1.5) * random.standard_normal(len(time))
    check = find_defects(samples, 12_000, 1_730, CWRU_ORDERS)
    assert (check.verdict, check.findings[-1].outcome) == ("none", "ambiguous")


def test_strikes_that_come_and_go_with_the_cage_are_no_race_defect():
    samples = bearing_vibration(replace(RIG, slip=0, noise=0), "outer race", seconds=4)[0]
    turns = 1_730 / 60 * np.arange(len(samples)) / 12_000
    noise = 0.1 * np.random.default_rng(0).standard_normal(len(samples))
    gate = np.cos(2 * np.pi * CWRU_ORDERS.ftf * turns).clip(0) ** 0.25
    assert find_defects(samples + noise, 12_000, 1_730, CWRU_ORDERS).verdict == "outer race"
    check = find_defects(gate * samples + noise, 12_000, 1_730, CWRU_ORDERS)
    assert check.verdict == "none"


@pytest.mark.parametrize("disturbance", DISTURBANCES)
def test_a_healthy_machine_gives_none(disturbance):
    # At this speed BPFI is near the fifth harmonic, and BPFO near twice the mains frequency.
    rig = BearingRig(speed_rpm=1_950, orders=DefectOrders(3.05, 4.95, 1.99, 0.38))
    for seed in range(3):
        samples = disturbed(rig, "healthy", disturbance, 2, np.random.default_rng(seed))
        assert find_defects(samples, rig.rate_hz, 1_940, rig.orders).verdict == "none"


def test_noise_is_no_more_surprising_than_the_statistic_says():
    noise = np.random.default_rng(0).standard_normal(60_000)
    spectra = envelopes_of(noise, 12_000, 30, 5, 30).spectra
    for spread in (0, 0.012):
        surprisals = spectra.surprisal(np.arange(0.3, 29, 0.0731), spread)
        assert 0.002 < np.mean(surprisals > -np.log(0.01)) < 0.015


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


def test_the_public_faults(shared_data):
    every = list(cwru_verdicts(shared_data / "cwru_12k"))
    assert sum(verdict not in (fault, "none") for _, fault, verdict in every) <= 3
    found = [each for each in every if "race" in each[1]]
    assert sum(verdict == fault for _, fault, verdict in found) >= 20
    assert all(verdict in (fault, "none") for _, fault, verdict in found)
    for channel in read_recording(shared_data / "cwru_48k" / "97.mat", 48_000).channels:
        assert find_defects(channel.samples, 48_000, 1_796, CWRU_ORDERS).verdict == "none"
