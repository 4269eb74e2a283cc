import math

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import quad
from scipy.interpolate import CubicSpline

from shaftwright.mechanics.beam import bending_stiffness
from shaftwright.mechanics.line.sections import cowper, hutchinson
from shaftwright.mechanics.spline import cubic_spline
from tests.shaft.lines import SHEAR, E, G, make, rigidity, shear_rigidity, weight

L, D = 6000, 300
EI, W, GA = rigidity(D), weight(D), shear_rigidity(D)
EXACT = {"rel": 1e-10, "abs": 1e-12}


@pytest.mark.parametrize(("theory", "shear"), [("euler-bernoulli", 0), ("timoshenko", 1 / GA)])
def test_simple_span_under_its_weight(theory, shear):
    response = make([(L, D)], [0, L], theory=theory, density=7850).solve().response
    curves = response.curves([0, L / 2])
    assert response.loads_kN == approx([W * L / 2] * 2, **EXACT)
    assert curves.deflection_mm[1] == approx(
        -5 * W * L**4 / 384 / EI - W * L**2 / 8 * shear, **EXACT
    )
    assert curves.slope_mrad[0] == approx(-1000 * W * L**3 / 24 / EI, **EXACT)
    assert curves.shear_kN == approx([W * L / 2, 0], **EXACT)
    assert curves.moment_kNm[1] == approx(W * L**2 / 8000, **EXACT)
    assert response.max_stress_MPa == approx(1000 * W * L**2 / 8 / (math.pi * D**3 / 32), **EXACT)


def test_two_spans_and_their_influence_numbers():
    solution = make([(2 * L, D)], [0, L, 2 * L], density=7850).solve()
    assert solution.response.loads_kN == approx(W * L * np.array([3, 10, 3]) / 8, **EXACT)
    shape = np.array([1, -2, 1])
    assert solution.influence_kN_per_mm == approx(1.5 * EI / L**3 * np.outer(shape, shape), **EXACT)


def test_a_couple_and_both_sides_of_its_jump():
    response = (
        make(
            [(L, D)],
            [{"x_mm": x, "clearance_mm": 0} for x in (0, L)],
            [{"x_mm": L / 3, "moment_kNm": 60}],
        )
        .solve()
        .response
    )
    assert response.loads_kN == approx([10, -10], **EXACT)
    assert response.curves(L / 3, "aft").moment_kNm == approx([20], **EXACT)
    assert response.curves(L / 3, "forward").moment_kNm == approx([-40], **EXACT)


def test_the_horizontal_plane_has_no_weight_and_adds_to_the_stress():
    line = make([(L, D)], [0, L], [{"x_mm": L / 2, "force_port_kN": 20}], density=7850)
    response = line.solve().response
    middle = response.curves(L / 2)
    assert response.horizontal_loads_kN == approx([-10, -10], **EXACT)
    assert middle.horizontal_deflection_mm == approx([20 * L**3 / 48 / EI], **EXACT)
    moment = math.hypot(W * L**2 / 8, 20 * L / 4)
    assert middle.stress_MPa == approx([1000 * moment / (math.pi * D**3 / 32)], **EXACT)


@pytest.mark.parametrize("drop", [0.5, 0.999, 1.001, 3])
def test_a_lowered_bearing_unloads_and_then_lets_go(drop):
    free = 5 * W * (2 * L) ** 4 / 384 / EI
    line = make([(2 * L, D)], [0, {"x_mm": L, "offset_mm": -drop * free}, 2 * L], density=7850)
    middle = line.solve().bearings["B1"]
    assert middle.load_kN == approx(max(0, 1.25 * W * L * (1 - drop)), rel=1e-8)
    assert middle.lift_mm == approx(max(0, drop - 1) * free, rel=1e-8)
    assert middle.lifted == (drop > 1)


def test_the_cap_holds_an_overhung_shaft_down():
    bearings = [1000, {"x_mm": 3000, "clearance_mm": 0.6, "stiffness_kN_mm": 100}]
    solution = make([(3000, D)], bearings, [{"x_mm": 0, "force_up_kN": -40}]).solve()
    cap = solution.bearings["B1"]
    assert (cap.load_kN, cap.lifted, cap.state) == (approx(-20), False, "against the cap")
    assert solution.stations.deflection_mm[-1] == approx(0.6 + 20 / 100, **EXACT)


@pytest.mark.parametrize("ends", [(100, 0, 600, 0), (400, 100, 300, 295), (500, 480, 500, 0)])
def test_a_hollow_taper_against_quadrature(ends):
    keys = (
        "outer_diameter_mm",
        "inner_diameter_mm",
        "outer_diameter_end_mm",
        "inner_diameter_end_mm",
    )
    segment = {"length_mm": L, **dict(zip(keys, ends, strict=True))}
    response = make([segment], [0, L], theory="timoshenko", density=7850).solve().response

    def sizes(x):
        return np.interp(x, [0, L], ends[0::2]), np.interp(x, [0, L], ends[1::2])

    def load(x):
        return weight(sizes(x)[0]) - weight(sizes(x)[1])

    aft = quad(lambda x: load(x) * (1 - x / L), 0, L)[0]

    def unit_load_work(x):
        outer, bore = sizes(x)
        shear = aft - quad(load, 0, x)[0]
        moment = aft * x - quad(lambda s: load(s) * (x - s), 0, x)[0]
        ratio, poisson = bore / outer, E / 2 / SHEAR - 1
        wall = (1 + ratio**2) ** 2
        factor = (
            6 * (1 + poisson) * wall / ((7 + 6 * poisson) * wall + (20 + 12 * poisson) * ratio**2)
        )
        area = math.pi * (outer**2 - bore**2) / 4
        return (
            moment * min(x, L - x) / rigidity(outer, bore)
            + shear * np.sign(L / 2 - x) / (factor * SHEAR * area)
        ) / 2

    assert response.loads_kN[0] == approx(aft, **EXACT)
    sag = quad(unit_load_work, 0, L, points=[L / 2], epsabs=0, epsrel=1e-11)[0]
    assert response.curves(L / 2).deflection_mm == approx([-sag], rel=1e-9)


def test_shear_factors_at_their_known_limits():
    assert cowper(0.3) == approx(0.8864, abs=1e-4)
    assert cowper(0.3, 1.0) == approx(2 * 1.3 / (4 + 3 * 0.3))
    assert hutchinson(0.3) == approx(0.9252, abs=1e-4)
    assert hutchinson(0.3, 1.0) == approx(1.3 / 2.3)


@pytest.mark.parametrize(
    ("choice", "factor"), [(0.5, 0.5), ("hutchinson", hutchinson(E / 2 / SHEAR - 1))]
)
def test_the_chosen_shear_factor_is_used(choice, factor):
    load = [{"x_mm": L / 2, "force_up_kN": -8}]
    line = make([(L, D)], [0, L], load, theory="timoshenko", shear_factor=choice)
    sag = 8 * L**3 / 48 / EI + 2 * L / (factor * SHEAR * math.pi * D**2 / 4)
    assert line.solve().response.curves(L / 2).deflection_mm == approx([-sag], **EXACT)


def test_buoyancy_own_material_and_a_partly_immersed_propeller():
    tube = {"length_mm": L, "outer_diameter_mm": D, "inner_diameter_mm": 100}
    segments = [{**tube, "medium": "water"}, {**tube, "medium": "oil", "density_kg_m3": 4500}]
    propeller = {"x_mm": L, "mass_kg": 7600, "density_kg_m3": 7600, "immersion_percent": 60}
    loads = make(segments, [0, 2 * L], [propeller], density=7850).solve().response.loads_kN
    shaft = weight(D, 7850 + 4500 - 1025 - 900) - weight(100, 7850 + 4500)
    assert loads.sum() == approx(shaft * L + (7600 - 0.6 * 1025) * G, **EXACT)


def test_a_segment_bends_with_its_own_modulus():
    soft = {"length_mm": L / 2, "outer_diameter_mm": D, "youngs_modulus_GPa": E / 2}
    line = make([(L / 2, D), soft], [0, L], [{"x_mm": L / 2, "force_up_kN": -8}])
    assert line.solve().response.curves(L / 2).deflection_mm == approx([-1.5 * 8 * L**3 / 48 / EI])


@pytest.mark.parametrize(("eccentricity", "touching"), [(100, 50), (300, 30)])
def test_a_stiff_shaft_in_a_long_bearing_presses_like_a_footing(eccentricity, touching):
    """Within the middle third the pressure is a trapezoid; beyond it, a shorter triangle."""
    bearing = {
        "x_mm": 500,
        "length_mm": 1000,
        "contact_points": 50,
        "stiffness_kN_mm": 10,
        "slope_mrad": 2,
    }
    line = make([(1000, 2000)], [bearing], [{"x_mm": 500 - eccentricity, "force_up_kN": -200}])
    result = line.solve().bearings["B0"]
    x = np.array([point.x_mm for point in result.points])
    trapezoid = 0.1 * (1 + 12 * eccentricity * (500 - x) / 1000**2)
    expected = trapezoid if touching == 50 else (0.2 / 0.6 * (1 - x / 600)).clip(0)
    assert [point.pressure_MPa for point in result.points] == approx(expected, abs=3e-4)
    assert sum(point.load_kN > 0 for point in result.points) == touching
    assert result.pressure_MPa == approx(0.1)
    # The seat gives 200 mm for each MPa.
    assert result.relative_slope_mrad == approx(
        200_000 * (expected[0] - expected[1]) / 20, rel=3e-3
    )


def test_slope_boring_takes_up_the_shafts_slope():
    line = make([(L, D)], [{"x_mm": 0, "slope_mrad": -0.2}, L], density=7850)
    slope = -1000 * W * L**3 / 24 / EI
    assert line.solve().bearings["B0"].relative_slope_mrad == approx(slope + 0.2)


def test_the_member_stiffness_gives_a_cantilevers_deflection():
    matrices = bending_stiffness(np.array([L, L]), EI, np.array([GA, np.inf]))
    tips = np.linalg.inv(matrices[:, 2:, 2:])
    assert tips[:, 0, 0] == approx([L**3 / 3 / EI + L / GA, L**3 / 3 / EI])
    assert matrices @ np.array([0, 1, L, 1]) == approx(np.zeros((2, 4)), abs=1e-6)


@pytest.mark.parametrize("count", [2, 3, 4, 5, 40])
def test_the_hull_spline_is_scipys(count):
    random = np.random.default_rng(count)
    x, y = np.cumsum(random.uniform(100, 5000, count)), random.normal(size=count)
    at = np.concatenate([x, random.uniform(x[0], x[-1], 50)])
    values, slopes = cubic_spline(x, y, at)
    assert values == approx(CubicSpline(x, y)(at), abs=1e-10)
    assert slopes == approx(CubicSpline(x, y)(at, 1), abs=1e-12)
