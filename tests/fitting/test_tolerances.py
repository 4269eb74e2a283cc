import numpy as np
import pytest
from pytest import approx
from scipy.stats import norm

from shaftwright.alignment.fitting.attitude import FlangeReading
from shaftwright.alignment.fitting.flange_moves import correct_flanges
from shaftwright.alignment.fitting.freedoms import OptimiseSetup
from shaftwright.alignment.fitting.gap_sag import open_line
from shaftwright.alignment.fitting.optimise import optimise_offsets
from shaftwright.alignment.fitting.setting_errors import setting_errors
from shaftwright.alignment.fitting.tolerances import find_tolerances
from shaftwright.errors import InputError
from shaftwright.mechanics.line import example_line
from shaftwright.mechanics.line.calculation import Calculation
from shaftwright.progress import silent
from shaftwright.workspace.areas import offsets, shaft
from tests.fitting.lines import RIGIDITY_KN_MM2, WEIGHT_KN_MM, uniform_line
from tests.shaft.lines import make

ANY_SLOPE = {"quantity": "relative_slope_mrad", "low": -9, "high": 9}
SPAN = 4000
# The middle bearing of two equal spans carries 5wL/4, and 6EI/L³ more for each mm that it rises.
LOAD_KN, KN_PER_MM = 1.25 * WEIGHT_KN_MM * SPAN, 6 * RIGIDITY_KN_MM2 / SPAN**3


def two_spans(below=1.0, above=0.5, **more):
    limit = {"quantity": "load_kN", "bearing": "B", "low": LOAD_KN - below, "high": LOAD_KN + above}
    return uniform_line(2 * SPAN, [0, SPAN, 2 * SPAN], limit=[limit, ANY_SLOPE], **more)


def ranges(result):
    return {(at.quantity, at.at): (at.below, at.above) for at in result.tolerances}


def test_each_tolerance_follows_the_closed_form():
    line = two_spans(flange=[{"name": "F", "x_mm": 6000, "diameter_mm": 500}])
    jacked = [{**dict(at), "jack_x_mm": 3700 if at.name == "B" else None} for at in line.bearings]
    result = find_tolerances(line.changed(bearings=jacked))
    found, own = ranges(result), np.array([-1.0, 0.5]) / KN_PER_MM
    assert found["Offset", "B"] == approx(own, rel=0.01)
    assert found["Offset", "C"] == approx(-2 * own[::-1], rel=0.01)
    assert found["Sag", "F"] == approx(2 * own, rel=0.01)
    assert found["Gap", "F"] == approx(-2 * own[::-1] * 500 / 2000, rel=0.01)
    jack = result.tolerances[-1]
    assert np.divide(found["Jack load", "B"], jack.design) == approx(
        [-1 / LOAD_KN, 0.5 / LOAD_KN], rel=0.01
    )
    assert jack.above_fails == "load at B (As drawn)" and result.chance is None


def test_the_chance_follows_the_normal_distribution():
    chance = find_tolerances(two_spans(scatter={"offset_mm": 0.25})).chance
    spread = 0.25 * KN_PER_MM * np.sqrt(1 + 2 / 4)
    exact = norm.cdf(0.5 / spread) - norm.cdf(-1 / spread)
    assert chance.low < exact < chance.high < chance.low + 0.05
    assert chance.failures == approx({"load at B": 1 - chance.share})


def test_a_design_that_fails_says_so_first():
    verdict = find_tolerances(two_spans(below=-0.2)).conclusion
    assert verdict.state == "bad" and "design itself fails 1" in verdict.headline


@pytest.mark.parametrize(("quantity", "field"), [("Sag", "sag_mm"), ("Gap", "gap_mm")])
def test_a_flanges_error_is_what_the_flange_readings_would_correct(quantity, field):
    line = example_line("conventional")
    opened, name = open_line(line), line.flanges[0].name
    [error] = (at for at in setting_errors(line) if (at.quantity, at.at) == (quantity, name))
    measured = {name: opened.flanges[0].reading + FlangeReading(**{field: 0.1})}
    moves = {at.name: at.up_mm for at in correct_flanges(opened, measured).moves}
    expected = [-moves.get(bearing, 0) for bearing in line.bearing_names]
    assert 0.1 * error.move[0] == approx(expected, abs=1e-4)


def stern_bearing(**more):
    """The propeller's moment bends the shaft down in one condition and up in another."""
    aft = {"x_mm": 1500, "length_mm": 800, "contact_points": 8, "clearance_mm": 0.7}
    aft |= {"stiffness_kN_mm": 2000, "slope_mrad": 0.3}
    conditions = [
        {"name": name, "rpm": 120, "propeller_moment_percent": share}
        for name, share in (("down", 10), ("up", -30))
    ]
    return make(
        [(8000, 400)],
        [aft, {"x_mm": 7500, "clearance_mm": 0.4}],
        [{"x_mm": 400, "mass_kg": 7000}],
        density=7850,
        drive={"power_kW": 4000, "rpm": 120},
        condition=conditions,
        **more,
    )


def least_film(line):
    films = (at.films["B0"] for at in Calculation.of(line).solutions.values() if at.films)
    return min(film.min_film_mm or 0 for film in films)


def test_a_film_sets_the_tolerance_of_the_bore():
    line = stern_bearing(limit=[ANY_SLOPE])
    [bore] = (at for at in find_tolerances(line).tolerances if at.quantity.startswith("Slope"))
    assert (bore.below_fails, bore.above_fails) == tuple(
        f"least film at B0 ({at})" for at in ("down", "up")
    )
    for error in (bore.below, bore.above):
        at_limit, beyond = (least_film(line.moved([0, 0], [k * error, 0])) for k in (1, 1.3))
        assert beyond < 0.03 < 1.03 * at_limit


def test_the_designed_bore_beats_a_grid_of_bores_that_pass_at_rest(project):
    line = stern_bearing()
    shaft.LINES.save_model(project, line)
    setup = OptimiseSetup(bore=True, freedoms=[{"bearing": "B1", "locked": True}])
    shaft.BOUNDS.save(project, line.name, setup)
    offsets.find_best(project, silent, line_name=line.name)
    best = offsets.load_best(offsets.BEST.require(project, line.name), line)
    assert best.passed and best.bore.film_mm == approx(least_film(best.line))
    assert best.bore.film_before_mm == approx(least_film(line))
    level = line.moved([0, 0], [-0.3, 0])
    bores = [[(240, fwd + more), (None, fwd)] for fwd in (0.1, 0.2, 0.3) for more in (0, 0.2, 0.4)]
    grid = [level.with_bore("B0", bore) for bore in bores]
    passing = [least_film(at) for at in grid if all(check.passed for check in at.solve().check())]
    assert best.bore.film_mm > 0.97 * max(passing) > best.bore.film_before_mm
    with pytest.raises(InputError, match="running condition"):
        optimise_offsets(line.changed(conditions=()), OptimiseSetup(bore=True))


def test_a_running_line_of_too_many_bearings_is_refused_before_any_film_is_solved():
    line = example_line()
    second = line.bearings[1].x_mm
    added = [{"name": f"Added {at}", "x_mm": second + 60 * (at + 1)} for at in range(31)]
    with pytest.raises(InputError, match=r"has 41 bearings.*up to 40"):
        find_tolerances(line.changed(bearings=[*line.bearings[:2], *added, *line.bearings[2:]]))
