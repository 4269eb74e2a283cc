import re

import pytest
from pytest import approx

from shaftwright.errors import InputError
from shaftwright.mechanics.line import ShaftLine, example_line, example_text
from shaftwright.mechanics.line.applied_limits import limits_of, not_checked
from shaftwright.mechanics.line.calculation import Calculation
from shaftwright.mechanics.line.tables import line_from_tables, line_tables
from shaftwright.mechanics.rule_sets import SOCIETIES, RuleSet, supplied, supplied_text
from shaftwright.workspace.areas.shaft import LINES
from tests.shaft.lines import fault, make, weight

CONDITIONS = [
    {"name": "ballast"},
    {"name": "warmed", "engine_temperature_C": 55},
    {"name": "ahead", "based_on": "warmed", "rpm": 90},
    {"name": "turn", "based_on": "ahead", "manoeuvre": True},
]
BULKER = fault("bulker").changed(conditions=CONDITIONS)


def applied(line, condition, quantity, bearing):
    found = limits_of(line.under(condition))
    return [at for at in found if at.quantity == quantity and at.bearing in (None, bearing)]


def checks(line, quantity):
    return [at for at in line.solve().check() if at.limit.quantity == quantity]


@pytest.mark.parametrize("name", [*SOCIETIES, "usual"])
def test_only_a_confirmed_figure_names_a_clause(name):
    for rule in supplied(name).limits:
        assert bool(re.search(r"\d\.\d+\.\d|\d-\d-\d", rule.source)) == rule.confirmed, rule.source


@pytest.mark.parametrize(
    ("rules", "slopes"),
    [
        (None, {"ballast": 0.3, "warmed": 0.3}),
        ("classnk", {"ballast": 0.3}),
        ("LR", {"ballast": 0.3, "warmed": 0.3}),
        ("DNV", {"warmed": 0.3}),
        ("BV", dict.fromkeys(["ballast", "warmed"], round(0.45 / 1060 * 1000, 3))),
    ],
)
def test_the_slope_is_limited_in_each_societys_own_conditions(rules, slopes):
    line = BULKER.changed(rules=rules)
    found = {
        name: limit.high
        for name in line.condition_names
        for limit in applied(line, name, "relative_slope_mrad", "ASTB")
    }
    assert found == slopes
    assert any("'ASTB' when" in at for at in not_checked(line)) == (len(slopes) == 1)


def test_a_running_bearing_is_judged_by_its_film_or_else_by_its_slope():
    assert [at.low for at in applied(BULKER, "turn", "min_film_mm", "ASTB")] == [0.03]
    assert not applied(BULKER, "ballast", "min_film_mm", "ASTB")
    assert applied(BULKER, "ahead", "span_share_percent", "FSTB")
    assert not applied(BULKER, "turn", "span_share_percent", "FSTB")
    in_water = fault("ferry").changed(conditions=[{"name": "ahead", "rpm": 150}])
    assert not applied(in_water, "ahead", "min_film_mm", "A-bracket")
    assert applied(in_water, "ahead", "relative_slope_mrad", "A-bracket")
    assert "the slope in 'A-bracket' when running" in not_checked(in_water.changed(rules="LR"))


def test_dnv_asks_for_a_double_slope_only_in_a_single_stern_bearing():
    assert not checks(BULKER.changed(rules="DNV"), "bore_slopes")
    line = example_line().changed(rules="DNV")
    one, two = (line.with_bore("Stern tube", [(300, aft), (None, 0.1)]) for aft in (0.1, 0.4))
    assert [bool(at.passed) for line in (one, two) for at in checks(line, "bore_slopes")] == [0, 1]


def test_the_moment_at_a_bearing_is_a_share_of_the_aftmosts():
    loads = [{"x_mm": 0, "force_up_kN": -10}, {"x_mm": 6000, "force_up_kN": -6}]
    line = make([(6000, 200)], [1000, 4000], loads, rules="ClassNK")
    [check] = checks(line, "moment_share_percent")
    assert (check.subject, float(check.value), bool(check.passed)) == ("B1", approx(120), False)


def test_the_gear_bearings_difference_follows_the_lever_rule():
    gear = [{"x_mm": x, "engine": True} for x in (1000, 0)]
    own = [{"quantity": "gear_load_difference_percent", "low": -20, "high": 20}]
    wheel, maker = [{"x_mm": 400, "force_up_kN": -50}], {"gear_load_difference_kN": 8}
    line = make([(1000, 200)], gear, wheel, maker=maker, limit=own)
    [check] = checks(line, "gear_load_difference_kN")
    assert (float(check.value), bool(check.passed)) == (approx(10), False)
    assert float(checks(line, "gear_load_difference_percent")[0].value) == approx(20)
    hot_only = line.changed(maker=maker | {"gear_difference_when_cold": False})
    assert not checks(hot_only, "gear_load_difference_kN")


@pytest.mark.parametrize("size", [0.5, 2.0])
def test_the_flanges_loads_are_judged_in_the_makers_envelope(size):
    # A quarter along a simple beam, the shear is wL/4 and the moment 3wL²/32.
    shear, moment = weight(200) * 8000 / 4, weight(200) * 3 * 8000**2 / 32 / 1000
    diamond = {
        "flange_x_mm": 2000,
        "envelope_moment_kNm": [size * moment, -size * moment, 0, 0],
        "envelope_shear_kN": [0, 0, 3 * size * shear, -3 * size * shear],
    }
    line = make([(8000, 200)], [0, 8000], density=7850, maker=diamond)
    [check] = checks(line, "flange_load_percent")
    assert float(check.value) == approx(100 * (1 + 1 / 3) / size)
    shifted = diamond | {"envelope_shear_kN": [at + shear for at in diamond["envelope_shear_kN"]]}
    [check] = checks(line.changed(maker=shifted), "flange_load_percent")
    assert float(check.value) == approx(100 / size)


def test_the_aftmost_main_bearing_may_be_unloaded_only_when_cold_and_allowed():
    def unloaded(line):
        failed = (pair for pair in Calculation.of(line).ranked if not pair[1].passed)
        return {name for name, check in failed if check.subject == "MB8"}

    line = BULKER.changed(
        conditions=[CONDITIONS[0], {"name": "hot, by shifts", "immersion_percent": 100}]
    )
    assert unloaded(line) == {"ballast", "hot, by shifts"}
    assert unloaded(line.changed(maker={"aft_main_may_unload_cold": True})) == {"hot, by shifts"}


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"rules": "Lloyds"}, "ClassNK, LR"),
        ({"rules": "LR", "rule_set": supplied("BV")}, "Remove one"),
        ({"maker": {"gear_load_difference_kN": 10}}, "role is 'gear'"),
        ({"maker": {"envelope_moment_kNm": [0, 1, 2], "envelope_shear_kN": [0, 1, 2]}}, "an area"),
        ({"maker": {"envelope_moment_kNm": [0, 1, 2]}}, "a moment and a shear"),
        (
            {"maker": {"envelope_moment_kNm": [0, 9, 0, 1], "envelope_shear_kN": [0, 0, 9, 1]}},
            "inwards",
        ),
        (
            {
                "rule_set": {
                    "name": "Own",
                    "limit": [{"quantity": "load_kN", "low": 1, "when": "wet"}],
                }
            },
            "when",
        ),
    ],
)
def test_faulty_keys_are_refused(keys, cause):
    with pytest.raises(InputError, match=cause):
        BULKER.changed(**keys)


def test_a_yard_edits_a_copy_and_the_changed_limit_loses_its_clause(cli, tmp_path):
    rules, path = tmp_path / "yard.toml", tmp_path / "line.toml"
    assert "Confirmed" in cli("shaft", "rules", "ClassNK", "--out", rules).out
    assert cli("shaft", "rules", "ClassNK", "--out", rules).code == 2
    rules.write_text(rules.read_text("utf-8").replace("high = 0.8", "high = 0.1", 1), "utf-8")
    path.write_text('rules = "yard.toml"\n' + example_text("conventional"), "utf-8")
    found = {
        at["quantity"]: at for at in cli("shaft", "solve", path, "--json").json["checks"][::-1]
    }
    assert (found["pressure_MPa"]["high"], found["pressure_MPa"]["passed"]) == (0.1, False)
    assert found["pressure_MPa"]["source"].startswith("Unconfirmed: changed in")
    assert found["relative_slope_mrad"]["source"].startswith("Confirmed: ClassNK")

    line = ShaftLine.read(path)
    copy = line.to_toml(path.read_text("utf-8"))
    rules.unlink()
    assert "yard.toml" in cli("shaft", "solve", path).err
    path.write_text(copy, "utf-8")
    assert ShaftLine.read(path) == line == line_from_tables(line_tables(line), line)


def test_a_stored_line_reads_no_path_and_says_that_its_rules_are_missing(project, tmp_path):
    rules = tmp_path / "strict.toml"
    rules.write_text(supplied_text("LR").replace("high = 0.8", "high = 0.1"), "utf-8")
    assert RuleSet.read(rules)
    line = example_line("conventional").changed(rules=rules.name)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        verdict = Calculation.of(LINES.load(LINES.save_model(project, line))).conclusion
    assert verdict.state == "caution" and "'strict.toml' is not loaded" in verdict.detail
