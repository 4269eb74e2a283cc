"""A line that turns: its loads, its contact in both planes, and its films."""

import math

import numpy as np
import pytest
from pytest import approx

import shaftwright as sw
from shaftwright.mechanics import supports
from shaftwright.mechanics.line.calculation import Calculation
from shaftwright.mechanics.line.film_tables import bore_rows, lubricant_rows
from shaftwright.mechanics.line.running import RunningShaft
from shaftwright.mechanics.line.tables import line_from_tables, line_tables
from shaftwright.workspace.areas import shaft
from tests.shaft.lines import G, fault, make, rigidity

OILED = {"length_mm": 400, "clearance_mm": 0.6, "viscosity_Pa_s": 0.1}


@pytest.fixture(scope="module")
def ferry():
    gear = {"x_mm": 31000, "pitch_diameter_mm": 2500, "pinion_angles_deg": [120]}
    line = fault("ferry").changed(drive={"power_kW": 8000, "rpm": 150}, gear=gear)
    return line.changed(conditions=line.conditions[1:2]).with_running_conditions("hot static")


@pytest.fixture(scope="module")
def bulker():
    line = fault("bulker").changed(drive={"power_kW": 9800, "rpm": 90})
    line = line.with_bore("ASTB", [(400, 0.45), (None, 0.0)])
    return line.changed(conditions=line.conditions[2:3]).with_running_conditions("hot static laden")


def running(line, rpm):
    return line.changed(conditions=[{"name": "ahead", "rpm": rpm}]).under("ahead")


def stiff_shaft(**bearing):
    """100 kN on each of two bearings, on a shaft that does not bend."""
    segment = {"length_mm": 4000, "outer_diameter_mm": 400, "youngs_modulus_GPa": 50_000}
    ends = [{"x_mm": x, **OILED, **bearing} for x in (500, 3500)]
    return make([segment], ends, [{"x_mm": 2000, "force_up_kN": -200}])


def test_a_lifted_bearing_does_not_hold_sideways():
    for clearance in (None, 2.0):
        middle = {"x_mm": 3000, "offset_mm": -1, "clearance_mm": clearance}
        line = make(
            [(6000, 400)], [0, middle, 6000], [{"x_mm": 3000, "force_port_kN": 10}], density=7850
        )
        response = line.solve().response
        assert response.lifted[1] and response.horizontal_loads_kN == approx([-5, 0, -5])
        bent = response.curves(3000).horizontal_deflection_mm
        assert bent == approx([10 * 6000**3 / 48 / rigidity(400)])


@pytest.mark.parametrize("angle", [10, 70, 160, -100])
def test_the_journal_lies_where_its_load_points(angle):
    down, port = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    load = {"x_mm": 2000, "force_up_kN": -200 * down, "force_port_kN": 200 * port}
    response = stiff_shaft(stiffness_kN_mm=1000).changed(loads=[load]).solve().response
    assert response.reaction_angles_deg == approx([angle, angle])
    at = response.curves(500)
    # The radial clearance, and the seat's 100 kN on 1,000 kN/mm.
    assert at.deflection_mm == approx([0.3 - 0.4 * down], abs=1e-6)
    assert at.horizontal_deflection_mm == approx([0.4 * port], abs=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_random_lines_stay_in_their_circles_with_normal_forces(seed):
    random = np.random.default_rng(seed)
    bearings = [
        {"x_mm": 1000 + 3000 * at, "clearance_mm": random.uniform(0.3, 1.5), "length_mm": 600}
        | {"offset_mm": random.normal(0, 0.6), "offset_port_mm": random.normal(0, 0.6)}
        | {"contact_points": int(random.choice([1, 5]))}
        for at in range(5)
    ]
    load = {"x_mm": 0, "mass_kg": 5000, "force_port_kN": random.normal(0, 50)}
    response = make([(14000, 400)], bearings, [load], density=7850).solve().response
    model, forces = response.model, response.point_forces_kN
    at, radius = response.curves(model.points_mm), model.contacts.clearance / 2
    offsets = np.array(
        [
            at.deflection_mm - model.offsets_mm[model.owner] - radius,
            at.horizontal_deflection_mm - model.offsets_port_mm[model.owner],
        ]
    )
    assert (np.hypot(*offsets) < radius + 1e-6).all()
    assert forces == approx(-np.hypot(*forces) * offsets / radius, abs=1e-5 * np.abs(forces).max())
    assert forces[1].sum() == approx(-load["force_port_kN"])


def test_a_jack_against_the_caps_settles_under_a_side_moment():
    line = fault("bulker").under("hard turn, 30% T down, 30% side")
    raised = np.outer(np.geomspace(0.01, 20, 40), np.eye(len(line.bearings))[3])
    response = line.model().respond(raised_mm=raised)
    assert response.horizontal_loads_kN.sum(axis=1) == approx(0, abs=1e-5)
    assert response.lifted.any() and not response.horizontal_loads_kN[response.lifted].any()


def test_a_bore_of_slopes_places_the_seats_and_the_ends():
    stern = {
        "x_mm": 1000,
        "bore": [{"length_mm": 300, "slope_mrad": 0.7}, {"length_mm": 700, "slope_mrad": 0.2}],
    }
    line = make([(8000, 400)], [stern | {"stiffness_kN_mm": 2000}, 7000], density=7850)
    assert (line.bearings[0].length_mm, line.bearings[0].contact_points) == (1000, 10)
    aft, forward = bore_rows(line)
    assert [aft["Offset aft [mm]"], aft["Offset forward [mm]"]] == approx([-0.25, -0.04])
    assert forward["Offset forward [mm]"] == approx(0.1)
    response = line.solve().response
    shaft_slopes = response.curves([500, 1500]).slope_mrad
    assert response.end_slopes_mrad[0][0] == approx(shaft_slopes - [0.7, 0.2])

    plain = {"x_mm": 1000, "length_mm": 1000, "contact_points": 10, "stiffness_kN_mm": 2000}
    tilted = make([(8000, 400)], [plain | {"slope_mrad": -0.2}, 7000], density=7850)
    bored = line.with_bore("B0", [(400, -0.2), (None, -0.2)])
    assert bored.solve().response.contacts.forces == approx(tilted.solve().response.contacts.forces)


def test_a_liner_adds_weight_and_diameter_and_stiffness_if_it_has_a_modulus():
    lined = {"length_mm": 6000, "outer_diameter_mm": 400, "liner_thickness_mm": 20}
    ends = [{"x_mm": 0, "length_mm": 500}, 6000]
    bare, stiff = (
        make([lined | more], ends).solve().response for more in ({}, {"liner_modulus_GPa": 206})
    )
    weight = 8800e-9 * G * math.pi * (220**2 - 200**2) * 6000
    assert bare.loads_kN == approx([weight / 2] * 2)
    assert bare.pressure_MPa[0] == approx(1000 * weight / 2 / (440 * 500))
    assert stiff.deflection_mm(3000) == approx([-5 * weight * 6000**3 / 384 / rigidity(440)])
    assert bare.deflection_mm(3000) / stiff.deflection_mm(3000) == approx([1.1**4])


def test_propeller_moments_and_mesh_forces_follow_from_the_drive(ferry):
    torque = 8000 / (150 * math.pi / 30)
    propeller, mesh = ferry.under("ahead, propeller bent up").loads[-2:]
    assert (propeller.x_mm, propeller.moment_kNm) == approx((450, -0.4 * torque))
    assert math.hypot(mesh.force_up_kN, mesh.force_port_kN) == approx(
        torque / 1.25 / math.cos(math.radians(20))
    )
    # A pinion on top drives a clockwise wheel's rim to starboard, and presses the wheel down.
    on_top = ferry.changed(gear={"x_mm": 31000, "pitch_diameter_mm": 2500, "helix_angle_deg": 10})
    ahead, astern = (on_top.under(at).loads[-1] for at in ("ahead, propeller bent up", "astern"))
    assert ahead.force_port_kN == approx(-torque / 1.25) and ahead.force_up_kN < 0
    assert astern.force_port_kN == approx(0.49 * torque / 1.25) and astern.force_up_kN < 0
    assert ahead.moment_kNm == approx(torque * math.tan(math.radians(10)))
    assert ferry.under("astern").running_rpm == -105
    assert ferry.under("astern").bearing("Gear aft").offset_mm == approx(-0.5 + 11.5e-6 * 800 * 35)


def test_a_stiff_shafts_films_are_those_of_one_bearing():
    film = running(stiff_shaft(lining_thickness_mm=0), 120).solve().films["B0"]
    sizes = {"diameter_mm": 400, "length_mm": 400, "clearance_mm": 0.6, "viscosity_Pa_s": 0.1}
    alone = sw.oil_film(**sizes, rpm=120, load_kN=100, groove_deg=30)
    assert film.min_film_mm == approx(alone.min_film_mm, rel=0.01)
    assert film.attitude_deg == approx(alone.attitude_deg, abs=0.3)
    assert np.array(film.damping_kN_s_mm) == approx(np.array(alone.damping_kN_s_mm), rel=0.06)
    lowest = running(stiff_shaft(lining_thickness_mm=0), 120).solve().lowest_rpm["B0"]
    slow = sw.oil_film(**sizes, rpm=lowest, load_kN=100, groove_deg=30)
    assert slow.min_film_mm == approx(0.01, rel=0.08)


@pytest.mark.parametrize("ship", ["ferry", "bulker"])
def test_each_films_force_and_moment_balance_the_shafts(ship, request):
    checked = 0
    for solution in Calculation.of(request.getfixturevalue(ship)).solutions.values():
        response, line = solution.response, solution.line
        sideways = sum(load.force_port_kN for load in line.loads)
        assert response.horizontal_loads_kN.sum() == approx(-sideways, abs=1e-5)
        assert response.loads_kN.sum() == approx(line.model().respond().loads_kN.sum())
        for name, film in solution.films.items():
            if film.map is None:
                continue
            # From the shaft's shear and moment at the bearing's ends, less its weight between.
            bearing, checked = line.bearing(name), checked + 1
            half = bearing.length_mm / 2
            ends = response.curves([bearing.x_mm - half, bearing.x_mm + half])
            weight = response.model.sections(np.array([[bearing.x_mm]])).weight[0, 0] * 2 * half
            shear = np.array([ends.shear_kN, ends.horizontal_shear_kN])
            moment = np.array([ends.moment_kNm, ends.horizontal_moment_kNm])
            assert film.force_kN == approx(np.diff(shear)[:, 0] + [weight, 0], abs=0.01)
            couple = shear.sum(axis=1) * half / 1000 - np.diff(moment)[:, 0]
            assert film.couple_kNm == approx(couple, abs=0.01)
    assert checked >= 8


def test_a_line_converges_with_the_mesh(bulker):
    state = bulker.under("ahead, propeller bent down")
    coarse, usual, fine = (
        RunningShaft(state.model().respond(), fineness).response(90) for fineness in (0.6, 1, 2)
    )
    errors = [abs(at.min_film_mm[0] / fine.min_film_mm[0] - 1) for at in (coarse, usual)]
    assert errors[1] < min(errors[0], 0.04)
    assert usual.loads_kN == approx(fine.loads_kN, abs=0.3)


def test_as_the_speed_falls_the_shaft_comes_to_rest():
    line = sw.example_line()
    rest, apart = line.solve().response, []
    for rpm in (100, 30, 10, 0.1):
        response = running(line, rpm).solve().response
        apart.append(
            np.abs(response.deflection_mm([1950, 8300]) - rest.deflection_mm([1950, 8300])).max()
        )
    assert apart == sorted(apart, reverse=True) and apart[2] < 0.3 * apart[0]
    assert response.loads_kN == approx(rest.loads_kN)
    assert response.min_film_mm[:2].tolist() == [0, 0] and np.isnan(response.min_film_mm[2:]).all()


def test_the_lowest_speed_lies_between_a_full_film_and_a_broken_one():
    line = sw.example_line()
    for name, lowest in running(line, 100).solve().lowest_rpm.items():
        faster, slower = (running(line, at * lowest).solve() for at in (1.05, 0.95))
        assert [at.films[name].state for at in (faster, slower)] == ["full film", "broken down"]
        assert slower.lowest_rpm[name] == approx(lowest, rel=0.05)


@pytest.mark.parametrize("ship", ["ferry", "bulker"])
def test_mirroring_a_line_mirrors_its_results(ship, request):
    line = request.getfixturevalue(ship)
    twin, condition = line.mirrored(), "hard turn, propeller bent up"
    assert twin.name.endswith(("starboard line", "mirrored"))
    assert twin.mirrored(line.name) == line
    own, other = (at.under(condition).solve().response for at in (line, twin))
    assert other.loads_kN == approx(own.loads_kN, abs=1e-3)
    assert other.horizontal_loads_kN == approx(-own.horizontal_loads_kN, abs=1e-3)
    assert other.min_film_mm == approx(own.min_film_mm, abs=1e-6, nan_ok=True)


def test_water_cannot_carry_the_ferry_and_the_verdict_says_so(ferry):
    calculation = Calculation.of(ferry)
    film = calculation.solutions["astern"].films["A-bracket"]
    assert film.state == "broken down" and film.min_film_mm is None
    assert "The film breaks down in 'A-bracket'" in calculation.conclusion.detail
    assert calculation.conclusion.state != "good"
    bracket, *_, gear = lubricant_rows(calculation.solutions)
    assert (bracket["Lubricant"], gear["Lubricant"]) == ("water", "VG 100")
    assert "grade" in gear["Assumed"]


def test_a_missing_input_or_no_convergence_gives_words_and_no_number(monkeypatch):
    line = stiff_shaft(clearance_mm=None).changed(conditions=[{"name": "ahead", "rpm": 50}])
    calculation = Calculation.of(line)
    assert "it needs a clearance_mm" in calculation.conclusion.not_checked_text
    assert calculation.to_dict()["conditions"][1]["bearings"][0]["film"]["min_film_mm"] is None

    monkeypatch.setattr(supports, "_MOST_STEPS", 2)
    calculation = Calculation.of(stiff_shaft().changed(conditions=[{"name": "cut", "rpm": 51}]))
    assert calculation.solutions["cut"].films["B0"].min_film_mm is None
    assert not calculation.passed and "did not converge" in calculation.conclusion.detail


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        (
            {"conditions": [{"name": "a", "rpm": 90, "propeller_moment_percent": 5}]},
            r"Add a \[drive",
        ),
        ({"conditions": [{"name": "a", "propeller_moment_percent": 5}]}, "need an rpm"),
        ({"conditions": [{"name": "a", "based_on": "a"}]}, "listed before it"),
        ({"bearing": {"oil_grade": "VG 99"}}, "use one of"),
        ({"bearing": {"bore": [{"length_mm": 500, "slope_mrad": 1}]}}, "more than the bearing's"),
        ({"bearing": {"bore": [{"slope_mrad": 1}, {"slope_mrad": 0}]}}, "only the last slope"),
        ({"bearing": {"groove_angles_deg": [0, 20]}}, "grooves overlap"),
    ],
)
def test_keys_that_do_not_fit_are_refused(fields, said):
    with pytest.raises(sw.InputError, match=said):
        stiff_shaft(**fields["bearing"]) if "bearing" in fields else stiff_shaft().changed(**fields)


def test_the_new_keys_survive_the_tables_and_the_file(ferry, bulker):
    for line in (ferry, bulker, stiff_shaft(oil_grade="iso vg 68", groove_angles_deg=[60, 300])):
        assert line_from_tables(line_tables(line), line) == line
        assert sw.ShaftLine.from_toml(line.to_toml()) == line


def test_the_commands_add_running_conditions_and_mirror(cli, ferry, tmp_path):
    first, second, third = (tmp_path / f"{name}.toml" for name in "abc")
    first.write_text("# Ours\n" + ferry.changed(conditions=ferry.conditions[:1]).to_toml())
    assert cli("shaft", "running", first, "--base", "hot static", "--out", second).code == 0
    assert "already" in cli("shaft", "running", second, "--base", "hot static", "--out", third).err
    assert cli("shaft", "mirror", second, "--out", third).code == 0
    assert sw.ShaftLine.read(third) == ferry.mirrored() and third.read_text().startswith("# Ours")
    solved = cli("shaft", "solve", second, "--condition", "astern", "--json").json
    gear = solved["bearings"][-1]
    angle = math.degrees(math.atan2(-gear["horizontal_load_kN"], gear["load_kN"]))
    assert 0 < gear["film"]["lowest_rpm"] < 105 and gear["reaction_angle_deg"] == approx(angle)


def test_the_page_adds_running_conditions_shows_films_and_mirrors(project, open_page):
    line = sw.example_line("simple").changed(drive={"power_kW": 500, "rpm": 200})
    line = line.changed(bearings=[dict(at) | OILED for at in line.bearings])
    shaft.LINES.save_model(project, line)
    page = open_page("shaft_line", project)
    page.segmented_control[0].set_value("Oil film").run()
    next(at for at in page.button if at.label.startswith("Add the usual")).click().run()
    page.segmented_control[0].set_value("Oil film").run()
    assert not page.exception and "Least film [µm]" in page.dataframe[0].value
    next(at for at in page.button if "mirrored" in at.label).click().run()
    twin = shaft.LINES.load(shaft.LINES.items(project)[0])
    assert twin.drive.rotation == "anticlockwise" and len(twin.conditions) == 4
