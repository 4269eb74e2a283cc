"""Torsion against published cases, closed forms and an integration in time."""

import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import expm
from scipy.optimize import brentq

import shaftwright as sw
from shaftwright.charts.torsion import run_up_chart
from shaftwright.files.tables import Table
from shaftwright.mechanics.line.tables import line_from_tables, line_tables
from shaftwright.mechanics.line.torsion import Torsion
from shaftwright.reports.torsion import torsion_sections
from shaftwright.signals.sea_trial.example import PLAN, example_recordings
from shaftwright.vibration.torsion import editing, excitation, inertias, m68, with_inertia
from shaftwright.vibration.torsion.measured import compare_run_up
from shaftwright.vibration.torsion.response import sweep
from shaftwright.vibration.torsion.shafting import mass_elastic
from tests.vibration.torsion_plants import (
    HARMONICS,
    TWIN,
    geared_rows,
    hertz,
    mass,
    of_rows,
    plain_line,
    written,
)

CASES = Path(__file__).parents[1] / "data" / "cases"


def case(name):
    data = json.loads((CASES / f"torsion_{name}.json").read_text())
    return data["inputs"], data["expected"]


def curve(result, title):
    return next(each for each in result.curves if each.title.startswith(title))


def test_the_real_patrol_boat_through_the_command(cli, tmp_path):
    given, expected = case("real_patrol_boat_compass")
    frame = pd.DataFrame(given["masses"]).iloc[:, :3]
    frame.columns = ["name", "inertia [kg m2]", "flexibility [rad/Nm]"]
    modes = cli("shaft", "torsion", written(tmp_path, frame.to_csv(index=False)), "--json").json
    cpm = [60 * mode["frequency_Hz"] for mode in modes["modes"]]
    assert cpm[:5] == pytest.approx(expected["natural_frequencies_cpm"], rel=1e-4)

    frame.columns = ["name", "referred inertia [kg m2]", "referred flexibility [rad/Nm]"]
    frame["speed ratio"] = [1 / row["motor_speed_over_own_speed"] for row in given["masses"]]
    geared = sw.torsional_vibration(Table.from_frame(frame, "boat"), settings={"blades": 5})
    assert 60 * hertz(geared) == pytest.approx(cpm)
    assert geared.system.inertias[-1].kg_m2 == pytest.approx(0.6593 * 2.625**2)
    blade_rate = next(at for at in geared.criticals if (at.mode, at.order) == (1, 5))
    assert blade_rate.rpm == pytest.approx(1285.1 / 5, rel=1e-3)


def test_friswells_branched_gears():
    given, expected = case("friswell_branched_geared")
    driving, driven = (
        68e3 * math.pi / 32 * d**4 / length for d, length in ((0.2, 2.5), (0.25, 3.5))
    )
    rigid, slow = {"flexibility_rad_Nm": 0.0}, {"speed_ratio": 0.5 / 0.8}
    rows = [
        mass("driver", 3200, driving, speed_ratio=1),
        mass("pinion_A", 200, speed_ratio=1),
        mass("pinion_B", 200, next="pinion_A", speed_ratio=1, **rigid),
    ]
    for side in "AB":
        rows.append(mass(f"load_{side}", 450, driven, **slow))
        rows.append(mass(f"wheel_{side}", 800, next=f"pinion_{side}", **slow, **rigid))
    assert {row["name"]: row["inertia_kg_m2"] for row in rows} == given["inertias_kg_m2"]
    assert hertz(of_rows(rows)) == pytest.approx(expected["natural_frequencies_Hz"], abs=1e-3)


def turbine_rows(scale=1.0):
    given, _ = case("marine_steam_turbine_branched")
    springs = {shaft["ends"][1]: shaft for shaft in given["shafts"]}
    rows = []
    for at in given["masses"]:
        keys = {"damping_Nms_rad": at["damping_to_ground_Nms_per_rad"]}
        if spring := springs.get(at["name"]):
            keys |= {"stiffness": spring["stiffness_Nm_per_rad"] / 1e6, "next": spring["ends"][0]}
        ratio = scale * at["speed_ratio"]
        rows.append(mass(at["name"], at["inertia_kg_m2"], speed_ratio=ratio, **keys))
    return rows


def turbine(rows):
    settings = {"blades": 5, "propeller_excitation_percent": [10], "damping_percent": 0.398}
    return of_rows(rows, 85, 2512.675 * 85 * math.pi / 30, **settings)


def test_the_steam_turbine_plant():
    _, expected = case("marine_steam_turbine_branched")
    result = turbine(turbine_rows())
    assert 60 * hertz(result, 3) == pytest.approx(expected["published_frequencies_cpm"], rel=1e-3)
    torque = curve(result, "Torque: bull gear to propeller").normal
    for key, tolerance in (("own_", 0.005), ("published_", 0.08)):
        points = next(at for name, at in expected.items() if name.startswith(f"{key}propeller"))
        found = np.interp([at["rpm"] for at in points], result.rpm, torque)
        assert found == pytest.approx([at["kNm"] for at in points], rel=tolerance)
    assert torque.max() == pytest.approx(468.7, rel=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_neither_the_reference_speed_nor_the_order_of_branches_matters(seed):
    random = np.random.default_rng(seed)
    rows = turbine_rows(float(10 ** random.uniform(-2, 1)))
    one, other = turbine(turbine_rows()), turbine(list(random.permutation(rows)))
    assert hertz(other) == pytest.approx(hertz(one), rel=1e-8)
    for each in one.curves:
        assert curve(other, each.title).normal == pytest.approx(each.normal, rel=1e-6)


def mendes_torques(rpm, **load):
    given, _ = case("mendes_six_cylinder_diesel")
    columns = "masses", "inertia_kg_m2", "damping_to_ground_Nms_per_rad"
    stiffnesses = [*(k / 1e6 for k in given["stiffness_Nm_per_rad"]), None]
    rows = [
        mass(name, inertia, k, damping_Nms_rad=damping, loss_factor=0.035)
        for name, inertia, damping, k in zip(*map(given.get, columns), stiffnesses, strict=True)
    ]
    torsion = Torsion(masses=rows, strokes=4, firing_order=given["firing_order"], **load)
    system = mass_elastic(None, torsion)
    (engine,) = excitation.exciters(system, torsion, None)
    speeds = np.array(rpm, float)
    return sweep(system, engine, speeds, excitation.cylinder_torques(engine, torsion, speeds, 2400))


@pytest.mark.parametrize("source", ["harmonics", "pressure"])
def test_mendes_diesel(source):
    given, expected = case("mendes_six_cylinder_diesel")
    forced = expected["forced"]
    if source == "harmonics":
        parts = (
            {f"{p}_Nm": at[f"cylinder_torque_{p}_Nm"] for p in ("cos", "sin")} for at in forced
        )
        sets = zip(forced, parts, strict=True)
        load = {"harmonics": [{"rpm": at["rpm"], "orders": given["orders"], **p} for at, p in sets]}
    else:
        shape, peaks = given["pressure_curve"], given["peak_pressure"]
        curves = [
            {"rpm": rpm, "crank_deg": shape["crank_deg"]}
            | {"pressure_MPa": [peak / 15.2 * at for at in shape["MPa"]]}
            for rpm, peak in zip(peaks["rpm"], peaks["MPa"], strict=True)
        ]
        load = {"bore_mm": 105, "stroke_mm": 137, "rod_mm": 207, "reciprocating_mass_kg": 2.521}
        load["pressure_curves"] = curves
    found = mendes_torques([at["rpm"] for at in forced], **load)
    tolerance = 0.002 if source == "harmonics" else 0.01
    for speed, at in enumerate(forced):
        last, first = (found.amplitudes_Nm[:, spring, speed] for spring in (-1, 0))
        assert last == pytest.approx(at["last_shaft_amplitude_by_order_Nm"], rel=tolerance, abs=0.1)
        assert first.sum() == pytest.approx(at["first_shaft_sum_of_amplitudes_Nm"], rel=tolerance)
        synthesis = found.half_ranges_Nm[0, -1, speed]
        assert synthesis == pytest.approx(at["last_shaft_synthesis_half_range_Nm"], rel=tolerance)


def test_mendes_frequencies():
    given, expected = case("mendes_six_cylinder_diesel")
    stiffnesses = [*(k / 1e6 for k in given["stiffness_Nm_per_rad"]), None]
    result = of_rows(list(map(mass, given["masses"], given["inertia_kg_m2"], stiffnesses)))
    assert hertz(result, 4) == pytest.approx(expected["natural_frequencies_Hz"], rel=5e-4)


def test_the_two_stroke_plant_and_its_limits():
    given, expected = case("two_stroke")
    stiffnesses = [*(k / 1e6 for k in given["stiffness_Nm_per_rad"]), None]
    rows = list(map(mass, given["masses"], given["inertia_kg_m2"], stiffnesses))
    rows[0]["relative_damping_Nms_rad"] = given["damper_damping_Nms_per_rad"]
    rows[-3] |= {"diameter_mm": 340, "tensile_MPa": 800}
    rows[-2] |= {"diameter_mm": 450, "tensile_MPa": 600}
    result = of_rows(rows, 99, 6350, strokes=2)
    assert 60 * hertz(result, 3) == pytest.approx(expected["undamped_cpm"], rel=5e-4)
    rule = expected["m68"]
    critical = next(at.rpm for at in result.criticals if (at.mode, at.order) == (1, 5))
    assert critical == pytest.approx(rule["order_5_critical_rpm"], rel=5e-4)
    assert m68.barred_range(critical, 99) == pytest.approx(rule["barred_range_rpm"], rel=5e-4)
    for diameter, key in zip(result.diameters, ("intermediate", "propeller_shaft"), strict=True):
        limits = pd.DataFrame(rule[key]).to_numpy(float).T
        assert diameter.shaft.continuous_MPa(limits[0]) == pytest.approx(limits[1], rel=5e-4)
        transient = diameter.shaft.transient_MPa(limits[0])
        assert transient == pytest.approx(limits[2], rel=5e-4, nan_ok=True)
    assert [at.least_mm for at in result.diameters] == pytest.approx([334.5, 441.1], abs=0.1)
    # Without excitation nothing may pass, and the main critical speed is named.
    assert not result.speeds_to_avoid
    assert result.conclusion.state == "caution"
    assert "53.81 rpm" in result.conclusion.detail
    assert "excitation data" in result.conclusion.not_checked_text


@pytest.mark.parametrize("misfires", [None, 0, 1])
def test_a_geared_plant_against_its_motion_in_time(misfires):
    """In actual angles, stepped exactly with the torques held over short steps."""
    result = of_rows(geared_rows(heat_limit_kW=1), 200, 500, **TWIN)
    speed = int(result.rpm.searchsorted(130))
    omega, steps = 3 * result.rpm[speed] * math.pi / 30, 1440
    # The angles of both cranks, the flywheel, the wheel and the propeller.
    twists = np.array([[1, -1, 0, 0, 0], [0, 1, -1, 0, 0], [0, 0, 1, -3, 0], [0, 0, 0, 1, -1]])
    inverse = np.diag(1 / np.array([4, 4, 40, 90 + 9 * 6, 300]))
    stiffness = twists.T @ np.diag([3e6, 3e6, 1e5, 2e6]) @ twists
    damping = np.diag([30, 30, 0, 0, 2000]) + 150 * np.outer(twists[2], twists[2])
    rates = np.zeros((15, 15))
    rates[:5, 5:10], rates[5:10] = np.eye(5), inverse @ np.hstack([-stiffness, -damping, np.eye(5)])
    step = expm(rates * 4 * math.pi / omega / steps)[:10]
    angles = 4 * math.pi * (np.arange(steps) + 0.5) / steps
    phases = (angles[:, None] - np.radians([0, 270]))[..., None] * HARMONICS["orders"]
    torques = np.cos(phases) @ HARMONICS["cos_Nm"] + np.sin(phases) @ HARMONICS["sin_Nm"]
    if misfires is not None:
        torques *= np.where(np.arange(2) == misfires, 0, 2)

    def cycle(state):
        states = []
        for torque in torques:
            states.append(state := step @ np.concatenate([state, torque, np.zeros(3)]))
        return np.array(states)

    repeated = np.eye(10) - np.linalg.matrix_power(step[:, :10], steps)
    states = cycle(np.linalg.lstsq(repeated, cycle(np.zeros(10))[-1], rcond=1e-10)[0])
    shaft, slip = 2e6 * states[:, :5] @ twists[3], states[:, 5:] @ twists[2]
    turning = (-states[:, :5] @ stiffness - states[:, 5:] @ damping)[:, 3] / 144
    expected = {
        "Torque: Flywheel": np.ptp(1e5 * states[:, :5] @ twists[2]) / 2e3,
        "Torque: Pinion": np.ptp((shaft + 90 * turning) / 3) / 2e3,
        "Stress: Wheel": np.ptp(shaft) / 2e6 / (math.pi * (0.2**4 - 0.1**4) / 16 / 0.2),
        "Heat: Flywheel": 150 * np.mean(slip**2) / 1e3,
    }
    for title, value in expected.items():
        found = curve(result, title)
        values = found.normal if misfires is None else found.misfiring[misfires]
        assert values[speed] == pytest.approx(value, rel=2e-3), title


def test_couplings_and_gears_have_their_own_limits():
    free = of_rows(geared_rows(), 200, 3000, **TWIN)
    torque, mesh = curve(free, "Torque: Flywheel"), curve(free, "Torque: Pinion")
    rated = 3000 / (600 * math.pi / 30)
    assert np.interp([100, 200], free.rpm, mesh.continuous) == pytest.approx(
        [rated / 4, rated / 3], 1e-3
    )
    peak, at = torque.normal.max(), free.rpm[torque.normal.argmax()]
    barred = of_rows(geared_rows(vibratory_torque_limit_kNm=0.9 * peak), 200, 3000, **TWIN)
    assert any(each.low_rpm < at < each.high_rpm for each in barred.speeds_to_avoid)
    assert curve(barred, "Torque: Flywheel").shares().max() == pytest.approx(1 / 0.9)
    broken = of_rows(geared_rows(peak_torque_limit_kNm=peak), 200, 3000, **TWIN)
    assert broken.conclusion.state == "bad"
    assert "transient limit" in broken.conclusion.detail


def test_two_engines_add_as_if_in_phase():
    engine = [
        row | {"name": f"{side} {row['name']}"}
        for side in ("Port", "Stbd")
        for row in geared_rows()[:4]
    ]
    for pinion in engine[3::4]:
        pinion["next"] = "Wheel"
    twin = of_rows([*engine, *geared_rows()[4:]], 200, 1000, **TWIN)
    assert len(twin.misfires) == 4
    assert twin.system.power_shares[[3, 7, 8]] == pytest.approx([0.5, 0.5, 1])
    # In phase, each engine drives half of the wheel, the shaft and the propeller.
    half = geared_rows()
    half[4] |= {"inertia_kg_m2": 45, "stiffness_MNm_rad": 1}
    half[5] |= {"inertia_kg_m2": 150, "damping_Nms_rad": 1000}
    single = of_rows(half, 200, 500, **TWIN)
    found, expected = (
        np.interp(200, at.rpm, curve(at, "Torque: Wheel").normal) for at in (twin, single)
    )
    assert found == pytest.approx(2 * expected, rel=1e-4)


def test_a_viscous_dampers_ring_is_no_mode():
    rows = [mass("Ring", 5, relative_damping_Nms_rad=900), mass("Hub", 200, 1), mass("Load", 200)]
    assert hertz(of_rows(rows)) == pytest.approx([100 / math.tau])


def test_a_shaft_with_a_propeller_against_the_closed_form():
    """tan β = -β J / (ρ Ip L), with a quarter more inertia for the water."""
    ratio = 200 / (7850 * math.pi / 32 * 0.3**4 * 12)
    brackets = [((n - 0.5) * math.pi + 1e-9, n * math.pi) for n in range(1, 6)]
    roots = np.array([brentq(lambda b: math.tan(b) + ratio * b, *at) for at in brackets])
    exact = roots * math.sqrt(80e9 / 7850) / 12 / math.tau
    assert hertz(sw.torsional_vibration(plain_line()), 5) == pytest.approx(exact, rel=2e-4)


@pytest.fixture(scope="module")
def example_result():
    return sw.torsional_vibration(sw.example_line())


def test_cutting_the_segments_changes_nothing(example_result):
    line, random = sw.example_line(), np.random.default_rng(0)
    pieces = []
    for segment in line.segments:
        cut = round(segment.length_mm * random.uniform(0.1, 0.9))
        pieces += [segment.between(0, cut), segment.between(cut, segment.length_mm)]
    cut = sw.torsional_vibration(line.changed(segments=pieces))
    assert hertz(cut) == pytest.approx(hertz(example_result), rel=1e-7)
    assert [at.title for at in cut.curves] == [at.title for at in example_result.curves]
    for one, other in zip(cut.curves, example_result.curves, strict=True):
        assert one.normal == pytest.approx(other.normal, rel=1e-4)


def test_the_example_is_barred_around_its_sixth_order(example_result):
    (barred,) = example_result.speeds_to_avoid
    critical = 10 * example_result.modes[0].frequency_Hz
    assert (barred.low_rpm, barred.high_rpm) == pytest.approx(m68.barred_range(critical, 105), 0.01)
    outside = (example_result.rpm < barred.low_rpm) | (barred.high_rpm < example_result.rpm)
    assert max(at.shares()[outside].max() for at in example_result.curves) <= 1
    assert example_result.conclusion.state == "caution"
    assert all(at.passed for at in example_result.diameters)
    assert len(torsion_sections(example_result)) == 2
    # Two masses on the shafts' stiffness, by hand.
    flexibility = 32 / math.pi / 79e9 * (0.55 / 0.486**4 + 5.153 / 0.5**4 + 6.614 / 0.42**4)
    by_hand = math.sqrt((1 / 47_500 + 1 / 94_000) / flexibility) / math.tau
    assert example_result.modes[0].frequency_Hz == pytest.approx(by_hand, rel=0.02)


def test_a_barred_range_near_the_rated_speed_or_a_thin_shaft_fails():
    verdict = sw.torsional_vibration(
        sw.example_line(),
        rpm=52,
        settings={"pressure_curve": sw.example_line().torsion.pressure_curves[2:]},
    ).conclusion
    assert verdict.state == "bad"
    assert "No range may be barred from 41.6 rpm" in verdict.detail
    assert "too thin" in verdict.detail


def test_editors_and_the_mirror_keep_the_data(example_result):
    line = sw.example_line()
    assert line_from_tables(line_tables(line), line).torsion == line.torsion
    assert line.mirrored().torsion == line.torsion
    geared = line.changed(torsion={"masses": geared_rows(cylinders=[3, 4]), **TWIN})
    for each in (line, geared, plain_line()):
        assert editing.with_torsion_tables(each, editing.torsion_tables(each.torsion)) == each
    heavier = with_inertia(line, "Turning wheel", 2 * inertias(line)["Turning wheel"])
    assert heavier.torsion.masses[-1].inertia_kg_m2 == 50_000


def test_a_run_up_is_compared_with_the_calculation():
    (recording, _), point = example_recordings(), PLAN.points[-1]
    run_up = PLAN.measure(point, *point.channels_in(recording))
    # Its resonance was made at 7.4 Hz.
    for calculated, state in ((7.2, "good"), (6.5, "caution"), (3.0, "neutral")):
        result = of_rows(
            [
                mass("A", 2e6 / (math.tau * calculated) ** 2, 1),
                mass("B", 2e6 / (math.tau * calculated) ** 2),
            ]
        )
        verdict, table = compare_run_up(result, run_up)
        assert verdict.state == state
        if state != "neutral":
            row = table.frame.iloc[0]
            assert row["Difference [rpm]"] == pytest.approx(
                60 * (7.4 - calculated) / row["Order"], abs=0.5
            )
    drawn = run_up_chart(result, run_up).data.groupby("Curve")["rpm"]
    assert drawn.max()["Mode 1 at order 6"] == pytest.approx(30)
