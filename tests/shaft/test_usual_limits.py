"""The default checks, on lines that a mean slope or one plane alone would pass."""

import math

import numpy as np
import pytest
from pytest import approx

from shaftwright.alignment.measurements.crank_limits import service_limits
from shaftwright.mechanics.line import ShaftLine, example_line
from shaftwright.mechanics.line.applied_limits import given_limits
from shaftwright.mechanics.line.calculation import Calculation
from tests.shaft.lines import fault, make, rigidity, weight


def failures(line):
    checks = line.solve().check()
    return {(at.limit.quantity, at.subject): float(at.value) for at in checks if not at.passed}


def test_the_slope_is_judged_at_the_aft_end():
    assert failures(fault("slope_at_the_end")) == approx(
        {("relative_slope_mrad", "Aft stern tube"): 0.386}, abs=1e-3
    )


def test_a_sideways_slope_fails():
    turn = fault("sideways_slope").under("turn")
    stern = turn.solve().bearings["Aft stern tube"]
    # Held in the bottom of each bearing it is 0.99 mrad. The clearances let it swing further.
    level = np.zeros(len(turn.bearings))
    held = turn.model().respond_held(level, level).end_slopes_mrad[1][0]
    assert held.mean() == approx(0.99, abs=0.06)
    assert sum(stern.horizontal_end_slopes_mrad) / 2 > held.mean()
    assert failures(turn)["relative_slope_mrad", "Aft stern tube"] > 0.99


@pytest.mark.parametrize(("bore", "worse_end"), [(0.0, 0), (3.0, 1)])
def test_both_ends_and_both_planes_against_an_overhung_beam(bore, worse_end):
    arm, span, half, down, to_port = 1000, 4000, 200, 20.0, 15.0
    bearing = {"x_mm": arm, "length_mm": 2 * half, "slope_mrad": bore}
    load = {"x_mm": 0, "force_up_kN": -down, "force_port_kN": to_port}
    held = {"x_mm": arm + span, "clearance_mm": 0}
    result = make([(arm + span, 200)], [bearing, held], [load]).solve().bearings["B0"]

    at_bearing = arm * span / 3
    turns = at_bearing + half * (arm - half / 2), at_bearing - arm * half * (1 - half / (2 * span))
    per_kN = [1000 * turn / rigidity(200) for turn in turns]
    assert result.end_slopes_mrad == approx([down * at - bore for at in per_kN])
    assert result.horizontal_end_slopes_mrad == approx([-to_port * at for at in per_kN])
    worst = math.hypot(down * per_kN[worse_end] - bore, to_port * per_kN[worse_end])
    assert result.relative_slope_mrad == approx(-worst if bore else worst)
    reaction = math.hypot(down, to_port) * (arm + span) / span
    assert result.pressure_MPa == approx(1000 * reaction / (2 * half * 200))


def test_gear_bearings_carry_the_resultant_load():
    bearings = fault("ferry").under("hot running").solve().bearings
    pressures = [bearings[name].pressure_MPa for name in ("Gear aft", "Gear fwd")]
    assert pressures == approx([2.36, 2.06], abs=0.005)


def test_no_segment_floats_in_dock():
    dock = fault("ferry").under("dock")
    assert dock.solve().bearings["Aft tube"].load_kN == approx(33.5, abs=0.05)
    dry = [{**dict(at), "medium": "air"} for at in dock.segments]
    piece, dry_piece = (at.part(2000, 30000).solve() for at in (dock, dock.changed(segments=dry)))
    assert piece.response.loads_kN == approx(dry_piece.response.loads_kN)
    assert dock.lubricant(dock.bearing("Aft tube")) == "water"


@pytest.mark.parametrize(("immersion", "water"), [(0, 0), (30, 0), (50, 1025), (100, 1025)])
def test_the_shaft_floats_once_the_water_reaches_its_axis(immersion, water):
    wet, oily = (
        {"length_mm": 2000, "outer_diameter_mm": 200, "medium": at} for at in ("water", "oil")
    )
    propeller = {"x_mm": 0, "density_kg_m3": 7600, "immersion_percent": immersion}
    loads = make([wet, oily], [0, 4000], [propeller], density=7850).solve().response.loads_kN
    assert loads.sum() == approx(2000 * (weight(200, 7850 - water) + weight(200, 7850 - 900)))


def test_a_bearing_in_water_has_its_own_limits():
    failed = failures(fault("water_lubricated"))
    assert failed["pressure_MPa", "A-bracket"] == approx(0.70, abs=0.01)
    assert failed["length_diameters", "A-bracket"] == approx(620 / 400)


def test_line_bearings_have_a_pressure_limit():
    failed = failures(fault("line_bearing_pressure"))
    assert failed["pressure_MPa", "Forward line bearing"] == approx(2.15, abs=0.01)


@pytest.mark.parametrize(
    ("medium", "keys", "aft_MPa", "other_MPa", "diameters"),
    [
        ("oil", {}, 0.8, 1.2, 1.5),
        ("oil", {"lining": "Synthetic"}, 0.6, 0.6, 1.5),
        ("water", {}, 0.6, 0.6, 4),
        ("water", {"lining": "rubber"}, 0.6, 0.6, 4),
        ("water", {"lining": "synthetic"}, 0.6, 0.6, 2),
        ("water", {"lubricant": "oil"}, 0.8, 1.2, 1.5),
        ("air", {"lubricant": "water"}, 0.6, 0.6, 4),
    ],
)
def test_limits_follow_the_lining_and_the_lubricant(medium, keys, aft_MPa, other_MPa, diameters):
    segment = {"length_mm": 5000, "outer_diameter_mm": 200, "medium": medium}
    line = make([segment], [{"x_mm": x, "length_mm": 400, **keys} for x in (500, 4500)])
    limits = {(at.quantity, at.bearing): at for at in given_limits(line)}
    assert limits["pressure_MPa", "B0"].high == aft_MPa
    assert limits["pressure_MPa", "B1"].high == other_MPa
    assert limits["length_diameters", "B0"].low == diameters
    assert all(at.source.startswith(("Confirmed: ", "Unconfirmed: ")) for at in limits.values())
    assert ShaftLine.from_toml(line.to_toml()) == line


@pytest.mark.parametrize(("engine", "stroke_mm"), [("X35", 1550), ("X52", 2315), ("X62", 2658)])
def test_crank_limits_are_no_looser_than_a_makers_in_service(engine, stroke_mm):
    line = example_line()
    line = line.changed(engine={**dict(line.engine), "stroke_mm": stroke_mm})
    limits = {at.quantity: at.high for at in given_limits(line)}
    for plane in ("vertical", "horizontal"):
        assert limits[f"crank_{plane}_mm"] <= service_limits()[f"WinGD {engine}"][f"{plane}_mm"]


@pytest.mark.parametrize("name", ["6s60mc", "conventional"])
def test_the_examples_pass_with_no_limit_loosened(name):
    assert Calculation.of(example_line(name).changed(limits=())).passed


def test_a_verdict_lists_what_it_did_not_check():
    bare = Calculation.of(example_line("simple")).conclusion.not_checked_text
    for words in ("conditions", "pressure in 'Stern tube'", "length of", "stress", "whirling"):
        assert words in bare
    full = Calculation.of(example_line("conventional")).conclusion.not_checked_text
    assert "the pressure in 'Gearbox aft', 'Gearbox forward';" in full
    assert not any(words in full for words in ("conditions", "length of", "stress"))
