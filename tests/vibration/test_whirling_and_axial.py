"""Whirling and axial vibration against closed forms, a textbook rotor and a peer's ship line."""

import json
import math
from itertools import pairwise

import numpy as np
import pytest

import shaftwright as sw
from shaftwright.mechanics.line.tables import line_from_tables, line_tables
from shaftwright.vibration.rotor import Rotor

PROPELLER = {"name": "Propeller", "x_mm": 500, "mass_kg": 16000, "blades": 4}
PROPELLER |= {"polar_inertia_kg_m2": 30000, "diametral_inertia_kg_m2": 15000}
SEATS = {1800: 2000, 7000: 1500, 13000: 1000}


def ship(horizontal=(None,) * 3, propeller=(), **keys):
    """Synthetic. Its expected frequencies are those of ROSS 2.3.0."""
    bearings = [
        {"name": f"B{at}", "x_mm": x, "stiffness_kN_mm": k, "whirl_horizontal_stiffness_kN_mm": h}
        for at, ((x, k), h) in enumerate(zip(SEATS.items(), horizontal, strict=True))
    ]
    segments = [{"length_mm": 8000, "outer_diameter_mm": at} for at in (500, 420)]
    loads = [PROPELLER | dict(propeller)]
    return sw.ShaftLine(**{"segments": segments, "loads": loads, "bearings": bearings} | keys)


def hertz(result, whirl=None):
    return [at.frequency_Hz for at in result.modes if whirl is None or at.whirl == whirl]


@pytest.mark.parametrize(
    ("rpm", "backward", "forward"),
    [
        (0, [13.7921, 43.6573, 114.0448], [13.7921, 43.6573, 114.0448]),
        (1000, [13.7437, 42.7898, 109.3292], [13.8391, 44.5031, 118.692]),
        (2000, [13.6939, 41.9019, 104.6205], [13.885, 45.3265, 123.1995]),
        (3000, [13.6428, 40.9953, 99.9915], [13.9296, 46.1268, 127.5065]),
        (4000, [13.5901, 40.0721, 95.506], [13.9731, 46.9039, 131.5669]),
    ],
)
def test_the_two_disc_rotor_of_friswell(rpm, backward, forward):
    keys = "x_mm", "mass_kg", "diametral_inertia_kg_m2", "polar_inertia_kg_m2"
    discs = (500, 32.58973, 0.178089, 0.329564), (1000, 51.52526, 0.423581, 0.805082)
    line = sw.ShaftLine(
        material={"youngs_modulus_GPa": 211, "shear_modulus_GPa": 81.2, "density_kg_m3": 7810},
        segments=[{"length_mm": 1500, "outer_diameter_mm": 50}],
        loads=[dict(zip(keys, disc, strict=True)) for disc in discs],
        bearings=[{"name": f"At {x}", "x_mm": x, "stiffness_kN_mm": 1} for x in (0, 1500)],
    )
    found = sw.whirling(line, rpm)
    assert hertz(found, "backward")[:3] == pytest.approx(backward, rel=1e-4)
    assert hertz(found, "forward")[:3] == pytest.approx(forward, rel=1e-4)


@pytest.mark.parametrize(
    ("rpm", "backward", "forward"),
    [
        (0, [10.4983, 16.8982, 36.2845], [10.4983, 16.8982, 36.2845]),
        (50, [10.2076, 16.8906, 36.2779], [10.7943, 16.9063, 36.2908]),
        (100, [9.9227, 16.8833, 36.271], [11.0951, 16.915, 36.2968]),
        (150, [9.644, 16.8764, 36.2638], [11.4002, 16.9242, 36.3027]),
    ],
)
def test_a_ship_line_with_entrained_water(rpm, backward, forward):
    found = sw.whirling(ship(), rpm)
    assert hertz(found, "backward")[:3] == pytest.approx(backward, rel=1e-4)
    assert hertz(found, "forward")[:3] == pytest.approx(forward, rel=1e-4)


def test_bearings_that_differ_between_the_planes():
    line = ship(horizontal=(1000, 800, 500))
    at_rest = [10.2171, 10.4983, 16.4444, 16.8982, 32.6384, 35.5798]
    turning = [9.7819, 10.9522, 16.4444, 16.8993, 32.6369, 35.5474]
    assert hertz(sw.whirling(line))[:6] == pytest.approx(at_rest, rel=1e-4)
    assert hertz(sw.whirling(line, 100))[:6] == pytest.approx(turning, rel=1e-4)
    assert np.abs(sw.whirling(line).modes[0].vertical).max() < 0.01


def test_critical_speeds_and_their_verdict():
    found = sw.whirling(ship(drive={"power_kW": 9000, "rpm": 105}))
    speeds = {(at.order, at.motion[0]): at.rpm for at in found.critical_speeds if at.mode < 3}
    assert speeds[4, "b"] == pytest.approx(145.07, rel=2e-4)
    assert speeds[4, "f"] == pytest.approx(173.14, rel=2e-4)
    assert speeds[1, "b"] == pytest.approx(479.05, rel=2e-4)
    first = found.rotor.critical(1)
    assert 60 * first.Hz[first.forward][0] == pytest.approx(962.0, rel=2e-4)
    assert found.critical_speeds[0].margin_percent == pytest.approx(38.16, abs=0.05)
    assert (found.conclusion.state, found.speeds_to_avoid) == ("good", [])

    near = sw.whirling(ship(drive={"power_kW": 9000, "rpm": 130}))
    assert near.conclusion.state == "bad"
    assert near.speeds_to_avoid[0].low_rpm < 145 < near.speeds_to_avoid[0].high_rpm


def test_a_pinned_rayleigh_shaft_in_closed_form():
    line = sw.ShaftLine(
        theory="euler-bernoulli",
        segments=[{"length_mm": 4000, "outer_diameter_mm": 400}],
        bearings=[{"name": "Aft", "x_mm": 0}, {"name": "Forward", "x_mm": 4000}],
    )
    spin, expected = 3000 * math.pi / 30, []
    for number in range(1, 5):
        wave, gyration = number * math.pi / 4, 0.1
        rotary = (wave * gyration) ** 2
        roots = np.roots([1 + rotary, -2 * spin * rotary, -206e9 / 7850 * gyration**2 * wave**4])
        expected += sorted(np.abs(roots) / (2 * math.pi))
    found = sw.whirling(line, 3000)
    assert hertz(found)[:8] == pytest.approx(expected, rel=1e-5)
    assert [at.whirl for at in found.modes[:4]] == ["backward", "forward"] * 2
    mode = found.modes[1]
    assert mode.vertical == pytest.approx(np.sin(np.pi * mode.x_mm / 4000), abs=1e-4)
    assert mode.horizontal == pytest.approx(mode.vertical, abs=1e-6)
    assert "Rigid seats" in found.conclusion.detail


def test_a_mass_on_a_weightless_shaft():
    line = sw.ShaftLine(
        theory="euler-bernoulli",
        segments=[{"length_mm": 2000, "outer_diameter_mm": 50, "density_kg_m3": 0}],
        loads=[{"x_mm": 1000, "mass_kg": 50}],
        bearings=[{"name": "Aft", "x_mm": 0}, {"name": "Forward", "x_mm": 2000}],
    )
    stiffness, found = 48 * 206e9 * math.pi * 0.05**4 / 64 / 2**3, sw.whirling(line, 500)
    assert hertz(found) == pytest.approx([math.sqrt(stiffness / 50) / (2 * math.pi)] * 2)
    assert [at.motion for at in found.critical_speeds] == ["backward whirl", "forward whirl"]


@pytest.mark.parametrize("seed", range(3))
def test_cuts_do_not_matter_and_the_whirls_meet_at_rest(seed):
    random = np.random.default_rng(seed)
    cone = {"length_mm": 8000, "outer_diameter_mm": random.uniform(450, 600)}
    hollow = {"length_mm": 8000, "outer_diameter_mm": 420, "inner_diameter_mm": 150}
    whole = ship(
        segments=[cone | {"outer_diameter_end_mm": 430}, hollow],
        thrust_bearing={"x_mm": random.uniform(9000, 16000), "stiffness_kN_mm": 1500},
    )
    edges = np.sort([0, 0.001, 8000, *random.uniform(0, 8000, 40)]).tolist()
    pieces = [at.between(*ends) for at in whole.segments for ends in pairwise(edges)]
    cut = whole.changed(segments=pieces)
    assert hertz(sw.whirling(cut, 90)) == pytest.approx(hertz(sw.whirling(whole, 90)), rel=1e-5)
    assert hertz(sw.axial_vibration(cut)) == pytest.approx(hertz(sw.axial_vibration(whole)))
    at_rest = sw.whirling(cut, 0)
    assert hertz(at_rest, "forward") == pytest.approx(hertz(at_rest, "backward"), rel=1e-8)


def test_an_unloaded_bearing_does_not_support():
    lowered = {"name": "worn", "bearing": [{"name": "B1", "raised_mm": -30}]}
    line = ship(conditions=[{"name": "new"}, lowered], drive={"power_kW": 9000, "rpm": 90})
    worn = sw.whirling(line, condition="worn")
    without = sw.whirling(ship(bearings=line.bearings[::2]), 90)
    assert hertz(worn) == pytest.approx(hertz(without), rel=1e-3)
    assert "no support: 'B1'" in worn.conclusion.detail
    # By default the other service conditions count too.
    both = sw.whirling(line)
    assert both.condition == "new"
    assert "in condition 'worn'" in both.speeds_to_avoid[0].reason


def test_a_film_acts_in_series_with_its_seat():
    line = sw.example_line()
    found = sw.whirling(line)
    film = line.under(found.condition).solve().films["Stern tube"].stiffness_kN_mm
    in_series = [1 / (1 / 3000 + 1 / film[plane][plane]) for plane in (0, 1)]
    assert found.supports[0].stiffness_kN_mm == pytest.approx(in_series)
    # A journal's film resists tilt less than even springs of its stiffness would.
    assert 0 < found.supports[0].film_kNm_mrad[0] < film[0][0] * 1.1**2 / 12
    assert found.other_critical_speeds[0].rpm > found.critical_speeds[0].rpm
    fine = Rotor(line, found.supports, fineness=4).spinning(found.rpm, 12)
    assert hertz(found) == pytest.approx(fine.Hz, rel=1e-3)
    assert hertz(sw.whirling(line.mirrored())) == pytest.approx(hertz(found), rel=1e-4)


@pytest.mark.parametrize(
    ("stiffness", "mass", "frequencies", "critical", "motion", "force"),
    [
        (2000, 0, [20.1293, 73.2337, 144.8691], 301.94, 0.06939, 56.912),
        (2000, 20000, [19.2523, 57.263, 113.518], 288.78, 0.06997, 57.999),
        (500, 20000, [11.2189, 50.0538, 111.8069], 168.28, 0.20787, 79.254),
    ],
)
def test_an_axial_rod_in_closed_form(stiffness, mass, frequencies, critical, motion, force):
    line = ship(
        propeller={"x_mm": 0},
        segments=[{"length_mm": 30000, "outer_diameter_mm": 500}],
        thrust_bearing={"x_mm": 30000, "stiffness_kN_mm": stiffness, "mass_kg": mass},
        drive={"power_kW": 9000, "rpm": 100},
        vibration={"thrust_kN": 1000, "thrust_variation_percent": 5, "axial_damping_percent": 0},
    )
    found = sw.axial_vibration(line)
    assert hertz(found)[:3] == pytest.approx(frequencies, rel=1e-4)
    assert found.critical_speeds[0].rpm == pytest.approx(critical, rel=1e-4)
    assert found.in_service.propeller_mm == pytest.approx([motion], rel=2e-4)
    assert found.in_service.thrust_bearing_kN == pytest.approx([force], rel=2e-4)


def test_an_axial_resonance_is_magnified_by_its_damping():
    thrust_bearing = {"x_mm": 16000, "stiffness_kN_mm": 20}
    found = sw.axial_vibration(
        ship(thrust_bearing=thrust_bearing, drive={"power_kW": 9000, "rpm": 100})
    )
    assert found.in_service.force_ratio[0] == pytest.approx(1 / (2 * 0.03), rel=0.01)
    assert found.in_service.propeller_mm is None
    assert (found.conclusion.state, len(found.speeds_to_avoid)) == ("caution", 1)


@pytest.mark.parametrize(
    ("propeller", "words"),
    [
        ({"diametral_inertia_kg_m2": None}, "needs its diametral_inertia_kg_m2"),
        ({"polar_inertia_kg_m2": 30, "diametral_inertia_kg_m2": 15}, "Check the units"),
        ({"polar_inertia_kg_m2": 3e8, "diametral_inertia_kg_m2": 1.5e8}, "Check the units"),
        ({"polar_inertia_kg_m2": 120000}, "GD²"),
    ],
)
def test_a_missing_inertia_and_a_wrong_unit_are_refused(propeller, words):
    with pytest.raises(sw.InputError, match=words):
        sw.whirling(ship(propeller=propeller))


def test_the_commands_and_the_tables_keep_the_keys(cli, tmp_path):
    path = tmp_path / "line.toml"
    path.write_text(ship().to_toml(), encoding="utf-8")
    modes = json.loads(cli("shaft", "whirl", path, "--rpm", "100", "--json").out)["modes"]
    assert len(modes) >= 8
    assert (modes[1]["whirl"], round(modes[1]["frequency_Hz"], 2)) == ("forward", 11.10)
    assert "[thrust_bearing]" in cli("shaft", "axial", path).err

    line = ship((900,) * 3, thrust_bearing={"x_mm": 15000, "stiffness_kN_mm": 2000})
    line = line.changed(vibration={"water_axial_percent": 40})
    assert line_from_tables(line_tables(line), line) == line
    path.write_text(line.mirrored().to_toml(), encoding="utf-8")
    modes = json.loads(cli("shaft", "axial", path, "--json").out)["modes"]
    assert [at["frequency_Hz"] for at in modes] == pytest.approx(hertz(sw.axial_vibration(line)))
