import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.accuracy.measurements import jack_up_sheet
from shaftwright.alignment.measurements.jack_model import JackModel
from shaftwright.alignment.measurements.jack_up import JackUpSetup, evaluate_jack_up
from shaftwright.errors import InputError
from shaftwright.files.tables import Table
from shaftwright.mechanics.line import EXAMPLES, ShaftLine, example_line
from tests.fitting.lines import RIGIDITY_KN_MM2, WEIGHT_KN_MM, uniform_line

JACKED = [
    (line, bearing.name)
    for line in map(example_line, EXAMPLES)
    for bearing in line.bearings
    if bearing.jack_x_mm
]
# By hand: the lines are 110 + 50 × lift and 90 + 50 × lift.
LIFT = [0, 0.01, 0.02, 0.1, 0.2, 0.3, 0.4, 0.4, 0.3, 0.2, 0.1, 0.02, 0.01, 0]
LOAD = [0, 40, 80, 115, 120, 125, 130, 118, 105, 100, 95, 66, 33, 0]
PLAIN = JackUpSetup(factor=0.98)


def evaluate(columns, setup=PLAIN, line=None):
    return evaluate_jack_up(Table.from_frame(pd.DataFrame(columns), "sheet"), setup, line)


def test_the_load_is_the_mean_of_both_lines_at_zero_lift_times_the_factor():
    result = evaluate({"Lift [mm]": LIFT, "Load [kN]": LOAD})
    assert result.lifting.intercept_kN == pytest.approx(110)
    assert result.lowering.intercept_kN == pytest.approx(90)
    assert (result.load_kN, result.friction_percent) == pytest.approx((98, 10))
    assert result.passed is None


def test_sheets_as_crews_write_them_read_alike():
    bar = np.array(LOAD) * 1e4 / 2000
    by_pressure = JackUpSetup(factor=0.98, piston_area_mm2=2000)
    side_by_side = {
        "Lift [mm]": LIFT[:7],
        "Pressure, lowering [bar]": [*bar[:7:-1], ""],
        "Pressure, lifting [bar]": bar[:7],
    }
    results = [
        evaluate({"Lift [mm]": LIFT, "Pressure [bar]": bar}, by_pressure),
        evaluate(side_by_side, by_pressure),
        evaluate({"Dial [1/100 mm]": 500 - 100 * np.array(LIFT), "Load [kN]": LOAD}),
        evaluate({"Lift [mm]": LIFT, "Load [t]": np.array(LOAD) / 9.80665}),
        evaluate(
            {
                "Lift [mm]": LIFT[::-1],
                "Load [kN]": LOAD[::-1],
                "Direction": ["down"] * 7 + ["Up"] * 7,
            }
        ),
    ]
    assert [result.load_kN for result in results] == pytest.approx([98] * 5)


def test_the_fitted_range_can_be_set():
    bent = [*LOAD[:6], 150, *LOAD[7:]]
    sheet = {"Lift [mm]": LIFT, "Load [kN]": bent}
    narrow, wide = (JackUpSetup(factor=1, lifting_mm=(0.1, end)) for end in (0.3, 0.4))
    assert evaluate(sheet, narrow).lifting.intercept_kN == pytest.approx(110)
    assert evaluate(sheet, wide).lifting.intercept_kN == pytest.approx(100)


def test_both_factors_match_the_closed_form_of_two_spans():
    span, jack = 4000, 3700
    model = JackModel(uniform_line(2 * span, [0, span, 2 * span]), "B", jack)

    def flexibility(x, load_at):  # of the beam without its middle bearing, for x <= load_at
        rest = 2 * span - load_at
        return rest * x * (4 * span**2 - rest**2 - x**2) / (12 * span * RIGIDITY_KN_MM2)

    jj, bj, bb = flexibility(jack, jack), flexibility(jack, span), flexibility(span, span)
    assert model.bearing_load_kN == pytest.approx(1.25 * WEIGHT_KN_MM * span)
    assert model.factors.basis == "influence numbers"
    assert (model.factors.intercept, model.factors.break_away) == pytest.approx((jj / bj, bj / bb))
    assert model.gradient_kN_mm == pytest.approx(1 / jj)


def test_on_two_bearings_the_factor_is_the_lever_rule():
    line = uniform_line(5000, [0, 5000])
    sheet = jack_up_sheet(JackModel(line, "B", 4500))
    result = evaluate(sheet, JackUpSetup(bearing="B", jack_x_mm=4500), line)
    assert result.factors.intercept == pytest.approx(0.9, rel=1e-3)
    assert result.load_kN == pytest.approx(WEIGHT_KN_MM * 2500, rel=0.01)


@pytest.mark.parametrize(("line", "bearing"), JACKED, ids=[name for _, name in JACKED])
def test_a_simulated_jack_up_returns_the_models_load_within_one_percent(line, bearing):
    result = evaluate(jack_up_sheet(JackModel(line, bearing)), JackUpSetup(bearing=bearing), line)
    load = line.solve().bearings[bearing].load_kN
    assert result.factors.basis == "influence numbers"
    assert result.load_kN == pytest.approx(load, rel=0.01)
    assert result.load_from_break_away_kN == pytest.approx(load, rel=0.01)
    assert result.passed


@given(st.floats(-0.3, 0.6), st.floats(100, 600), st.sampled_from([-1, 1]), st.floats(0, 0.1))
def test_the_designs_factor_finds_the_load_of_a_misaligned_line(offset, reach, side, friction):
    design = uniform_line(14_000, [500, 5000, 9500, 13_500])
    plant, x = design.with_offsets({"B": offset}), 5000 + side * reach
    sheet = jack_up_sheet(JackModel(plant, "B", x), friction=friction)
    result = evaluate(sheet, JackUpSetup(bearing="B", jack_x_mm=x), design)
    assert result.load_kN == pytest.approx(plant.solve().bearings["B"].load_kN, rel=0.01)


def test_a_dial_at_the_bearing_reads_the_break_away_load():
    line = uniform_line(8000, [0, 4000, 8000])
    at_jack, at_bearing = JackModel(line, "B", 3400), JackModel(line, "B", 3400, dial_x_mm=4000)
    assert at_bearing.factors.intercept == pytest.approx(at_jack.factors.break_away, rel=1e-3)
    assert at_bearing.factors.intercept != pytest.approx(at_jack.factors.intercept, rel=0.01)


def there_and_back(model, strokes):
    curve = model.curve(np.append(strokes, strokes[-2::-1]))
    return {"Lift [mm]": curve.lift_mm, "Load [kN]": curve.load_kN}


@pytest.mark.parametrize("bearing", ["Main 8", "Intermediate"])
def test_a_later_stretch_is_not_taken_for_this_bearings(bearing):
    """Lifted far, the shaft leaves the next main bearing, or meets the top of this one."""
    line = example_line()
    model = JackModel(line, bearing)
    sheet = there_and_back(model, np.linspace(0, 0.4 if bearing == "Main 8" else 0.9, 31))
    for setup, known in (
        (JackUpSetup(bearing=bearing), line),
        (JackUpSetup(factor=model.factors.intercept), None),
    ):
        assert evaluate(sheet, setup, known).load_kN == pytest.approx(
            model.bearing_load_kN, rel=0.01
        )


def test_steps_too_coarse_to_show_this_bearings_stretch_give_no_wrong_load():
    line = example_line()
    sheet = there_and_back(JackModel(line, "Main 8"), np.linspace(0, 0.5, 8))
    with pytest.raises(InputError, match="may belong to another bearing"):
        evaluate(sheet, JackUpSetup(bearing="Main 8"), line)


def test_a_logged_curve_is_evaluated():
    line = example_line()
    model = JackModel(line, "Intermediate")
    sheet = there_and_back(model, np.linspace(0, 0.4, 2000))
    sheet["Load [kN]"] += np.random.default_rng(0).normal(0, 0.3, 3999)
    result = evaluate(sheet, JackUpSetup(bearing="Intermediate"), line)
    assert result.load_kN == pytest.approx(model.bearing_load_kN, rel=0.01)


@pytest.mark.parametrize(
    ("lift", "load", "header", "cause"),
    [
        (LIFT[:7], LOAD[:7], "Load [kN]", "no lowering readings"),
        (LIFT * 2, LOAD * 2, "Load [kN]", "turns more than once"),
        (LIFT, np.array(LIFT) * 300, "Load [kN]", "needs a knee"),
        (np.array(LIFT) * 100, LOAD, "Load [kN]", "hundredths"),
        (LIFT, LOAD, "Pressure [bar]", "piston"),
        (LIFT, LOAD, "Load", "no column has a unit"),
    ],
)
def test_a_faulty_sheet_is_refused_with_its_cause(lift, load, header, cause):
    with pytest.raises(InputError, match=cause):
        evaluate({"Lift [mm]": lift, header: load})


@pytest.mark.parametrize(
    ("setup", "cause"),
    [
        ({}, "which bearing"),
        ({"bearing": "Stern tube"}, "where the jack stood"),
        ({"bearing": "Intermediate", "jack_x_mm": 8350}, "inside"),
        ({"bearing": "Intermediate", "jack_x_mm": 400}, "lies between"),
    ],
)
def test_a_jack_that_cannot_be_placed_is_refused(setup, cause):
    with pytest.raises(InputError, match=cause):
        evaluate({"Lift [mm]": LIFT, "Load [kN]": LOAD}, JackUpSetup(**setup), example_line())


def test_a_neighbour_that_is_unloaded_on_board_is_noticed_by_the_gradient():
    places = {"Aft": 0, "Jacked": 5000, "Near": 10000, "Forward": 11500}
    design = ShaftLine.from_dict(
        {
            "segment": [{"length_mm": 14000, "outer_diameter_mm": 380}],
            "load": [{"x_mm": 0, "mass_kg": 9000}, {"x_mm": 10000, "mass_kg": 9000}],
            "bearing": [{"name": name, "x_mm": x} for name, x in places.items()],
        }
    )
    setup = JackUpSetup(bearing="Jacked", jack_x_mm=4500)

    def notes(plant):
        sheet = jack_up_sheet(JackModel(plant, "Jacked", 4500))
        return " ".join(evaluate_jack_up(Table.from_frame(sheet, "sheet"), setup, design).notes)

    assert notes(design) == ""
    assert "neighbouring bearing" in notes(design.with_offsets({"Forward": -5}))
