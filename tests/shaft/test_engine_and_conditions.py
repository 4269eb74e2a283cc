import numpy as np
import pytest
from pytest import approx

from shaftwright.errors import InputError
from shaftwright.mechanics.limits import Limit
from shaftwright.mechanics.line import EXAMPLES, example_line
from shaftwright.mechanics.line.as_built import PAPER_DEVIATIONS, Deviations, as_built
from shaftwright.mechanics.line.calculation import Calculation
from shaftwright.mechanics.line.checks import check_limits
from tests.shaft.lines import G, make, rigidity, weight

ENGINE = {
    "stroke_mm": 2000,
    "journal_diameter_mm": 600,
    "cylinder_x_mm": [3000, 1000],
    "crank_height_mm": 1200,
    "bedplate_x_mm": 0,
    "bedplate_length_mm": 4000,
    "bedplate_width_mm": 3000,
}
MAINS = [{"x_mm": x, "engine": True} for x in (0, 2000, 4000)]


@pytest.fixture(scope="module")
def plant():
    return example_line("6s60mc")


def test_a_sagging_crankshaft_opens_its_webs():
    """A low middle bearing bends each throw by 1.5 δ/L, read over S + D."""
    low = {"offset_mm": -0.1, "offset_port_mm": 0.05, "clearance_mm": 0}
    mains = [MAINS[0] | {"clearance_mm": 0}, MAINS[1] | low, MAINS[2] | {"clearance_mm": 0}]
    response = make([(4000, 400)], mains, engine=ENGINE).solve().response
    assert response.crank_vertical_mm == approx([1.5 * 0.1 / 2000 * 2600] * 2)
    assert response.crank_horizontal_mm == approx([-1.5 * 0.05 / 2000 * 2600] * 2)


def test_the_bedplate_sags_under_the_engine_and_shares_a_load_with_the_crankshaft():
    bedplate = {"mass_kg": 50_000, "bedplate_second_moment_m4": 0.01, "bolt_stiffness_kN_mm": 1000}
    line = make(
        [(4000, 400)], MAINS, [{"x_mm": 2000, "force_up_kN": -300}], engine=ENGINE | bedplate
    )
    response = line.solve().response
    own, plate, crank = 50_000 * G, 206 * 1e10, rigidity(400)
    on_plate = (300 / crank - 5 * own / 8 / plate) / (1 / crank + 1 / plate)
    assert response.loads_kN[1] == approx(on_plate)
    assert response.bedplate_sag_mm == approx((on_plate + 5 * own / 8) * 4000**3 / 48 / plate)
    assert response.bedplate_deflection_mm[0] == approx(-(own + 300) / 4 / 1000)


@pytest.mark.parametrize(("second_moment", "sag"), [(None, 0), (0.001, 1 / 192)])
def test_more_bolts_shorten_the_bedplates_spans(second_moment, sag):
    bolts = [
        {"name": f"{x} {y}", "x_mm": x, "y_mm": y} for x in (0, 2000, 4000) for y in (-900, 900)
    ]
    engine = ENGINE | {"mass_kg": 8000, "bedplate_second_moment_m4": second_moment, "bolt": bolts}
    mains = [{"x_mm": x, "engine": True} for x in (0, 1000, 4000)]
    line = make([(4000, 0.1)], mains, engine=engine | {"cylinder_x_mm": [500]}, density=7850)
    expected = sag * 8000 * G / 4000 * 2000**4 / (206 * 1e9)
    assert line.solve().response.bedplate_sag_mm == approx(expected, abs=1e-7)


def test_three_heights_make_a_plane_and_a_roll(plant):
    engine = plant.engine
    assert engine.plane(*engine.attitude_points_mm.T) == approx(np.eye(3))
    moved = plant.with_engine_moved((0.9, 0.1, -0.3))
    for before, after in zip(plant.bearings, moved.bearings, strict=True):
        rise = 0.5 - 0.8 * (before.x_mm - 12967) / 8200
        assert after.offset_mm - before.offset_mm == approx(rise * before.engine)
        # Port up rolls the crank axis to starboard.
        assert after.offset_port_mm == approx(-0.8 / 3500 * 1300 * before.engine)


def test_a_sweep_equals_moving_the_engine_each_time(plant):
    heights = np.random.default_rng(1).uniform(-2, 2, (300, 3))
    sweep = plant.model().respond(heights_mm=heights)
    lifting = np.flatnonzero(sweep.lifted.any(axis=1))
    assert 30 < len(lifting) < 120
    for case in (0, 1, *lifting[:6]):
        alone = plant.with_engine_moved(heights[case]).solve().response
        for name in ("loads_kN", "crank_vertical_mm", "crank_horizontal_mm", "bedplate_sag_mm"):
            assert getattr(sweep, name)[case] == approx(getattr(alone, name), abs=1e-7)
        checks = zip(check_limits(sweep), check_limits(alone), strict=True) if case == 0 else ()
        assert all(many.value[case] == approx(one.value, abs=1e-7) for many, one in checks)


def test_the_example_has_the_papers_figures(plant):
    assert plant.loads[0].apparent_mass_kg(1025) == approx(16_524, abs=0.5)
    assert [flange.x_mm for flange in plant.flanges] == [6353, 12967]


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_examples_pass_their_checks_and_are_marked(name):
    calculation = Calculation.of(example_line(name))
    assert calculation.passed and calculation.line.synthetic and len(calculation.solutions) >= 3


def test_as_built_plants_differ_as_asked(plant):
    drawn = plant.solve().response
    assert as_built(plant, Deviations()).solve().response.loads_kN == approx(drawn.loads_kN)
    built = as_built(plant, PAPER_DEVIATIONS)
    assert [slope for *_, slope in built.bearing("Stern tube").bore_pieces] == approx([0.7, 0.2])
    assert built.solve().response.bedplate_sag_mm == approx(
        drawn.bedplate_sag_mm * 1.02 / 0.9, rel=0.02
    )
    thick = as_built(plant, Deviations(crank_diameter=1.08, bearing_seats=0.7))
    assert [at.outer_diameter_mm for at in thick.segments[4:]] == approx([720, 415 * 1.08, 415])
    assert thick.bearing("Intermediate").stiffness_kN_mm == approx(700)
    assert thick.solve().response.loads_kN.sum() == approx(drawn.loads_kN.sum())


def test_a_condition_adds_heat_hull_immersion_and_thrust(plant):
    hot = plant.under("hot, loaded, running")
    assert hot.bearing("Intermediate").offset_mm == approx(-0.5 + 11.5e-6 * 1000 * 15 + 0.25)
    assert hot.bearing("Main 1").offset_mm == approx(-2 + 11.5e-6 * 1300 * 30)
    lighter = plant.solve().response.loads_kN.sum() - hot.solve().response.loads_kN.sum()
    assert lighter == approx(0.43 * 17900 / 7600 * 1025 * G)
    assert hot.solve().response.curves(650).horizontal_moment_kNm == approx(
        [-0.05 * 9600 / (3.5 * np.pi)]
    )


def test_a_hull_that_only_trims_changes_no_load(plant):
    trim = {
        "name": "trim",
        "hull": [{"x_mm": 0, "deflection_mm": 4}, {"x_mm": 22000, "deflection_mm": -7}],
    }
    trimmed = plant.changed(conditions=[trim]).under("trim").solve().response
    assert trimmed.contacts.forces == approx(plant.solve().response.contacts.forces)
    assert list(plant.changed(conditions=[trim]).in_each_condition()) == ["As drawn", "trim"]
    with pytest.raises(InputError, match=r"no condition 'warm'.*'hot, light'"):
        plant.under("warm")


def test_the_pieces_between_open_flanges_carry_the_whole_weight(plant):
    cuts = [0, 6353, 12967, plant.end_mm]
    pieces = [piece.solve().response for piece in map(plant.part, cuts, cuts[1:])]
    assert sum(at.loads_kN.sum() for at in pieces) == approx(
        plant.solve().response.loads_kN.sum() + 50
    )
    assert pieces[1].loads_kN.sum() == approx(weight(420) * 6614)


def test_the_usual_limits_catch_a_light_bearing_a_slope_and_a_pressure():
    stern = {"x_mm": 0, "length_mm": 50}
    line = make([(12000, 300)], [stern, {"x_mm": 6000, "offset_mm": -17}, 12000], density=7850)
    solution = line.solve()
    failed = {(at.limit.quantity, at.subject): at for at in solution.check() if not at.passed}
    assert set(failed) == {
        ("length_diameters", "B0"),
        ("span_share_percent", "B1"),
        ("relative_slope_mrad", "B0"),
        ("pressure_MPa", "B0"),
    }
    share = 100 * solution.bearings["B1"].load_kN / (weight(300) * 12000)
    assert failed["span_share_percent", "B1"].value == approx(share)
    assert "ClassNK" in failed["pressure_MPa", "B0"].limit.source
    (own,) = solution.check([Limit(quantity="load_kN", bearing="B2", low=10, high=50)])
    assert own.margin == approx(1 - abs(solution.bearings["B2"].load_kN - 30) / 20)


def test_a_lines_own_limit_replaces_only_the_bound_and_the_condition_that_it_names(plant):
    own = {
        "quantity": "relative_slope_mrad",
        "bearing": "Stern tube",
        "condition": "hot, light",
        "high": 0.1,
    }
    checks = Calculation.of(plant.changed(limits=[own])).checks
    slopes = {
        name: [(at.low, at.high, bool(at.passed)) for at in found if at.unit == "mrad"]
        for name, found in checks.items()
    }
    assert slopes["cold, light"] == [(-0.3, 0.3, True)]
    assert slopes["hot, light"] == [(-0.3, None, True), (None, 0.1, False)]


def test_the_deflection_alone_is_that_of_the_curves():
    sweep = example_line().model().respond(heights_mm=[[0, 0, 0], [-2, -2, 2]])
    places = [0, 333.3, 8300, 14000]
    assert sweep.deflection_mm(places) == approx(sweep.curves(places).deflection_mm)
