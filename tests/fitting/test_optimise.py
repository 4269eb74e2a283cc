import numpy as np
import pytest

from shaftwright.alignment.fitting.freedoms import OptimiseSetup
from shaftwright.alignment.fitting.optimise import optimise_offsets
from shaftwright.errors import InputError
from shaftwright.mechanics.line import example_line
from shaftwright.mechanics.line.checks import check_limits
from tests.fitting.lines import RIGIDITY_KN_MM2, WEIGHT_KN_MM, uniform_line
from tests.shaft.lines import example_at_rest

SPAN = 4000
WEIGHT, STIFFNESS = WEIGHT_KN_MM * SPAN, 6 * RIGIDITY_KN_MM2 / SPAN**3
# Only the load limits of each test count.
WAIVED = [
    {"quantity": "span_share_percent", "low": -1e-3},
    {"quantity": "relative_slope_mrad", "bearing": "A", "low": -1e3, "high": 1e3},
]


def two_spans(*limits, **more):
    loads = [{"quantity": "load_kN", **limit} for limit in limits]
    return uniform_line(2 * SPAN, [0, SPAN, 2 * SPAN], limit=WAIVED + loads, **more)


def locked(*names, bounds=(), **more):
    freedoms = [{"bearing": name, "locked": True} for name in names]
    return OptimiseSetup(freedoms=[*freedoms, *bounds], **more)


def test_the_best_offset_shares_the_load_equally():
    best = optimise_offsets(two_spans({"high": WEIGHT}), locked("C", travel_mm=10))
    assert best.bearings[1].offset_mm == pytest.approx(
        (2 / 3 - 1.25) * WEIGHT / STIFFNESS, abs=1e-4
    )
    assert best.margin == pytest.approx(1 / 3, abs=1e-4)
    assert (best.passed, best.conflicts) == (True, ())
    assert best.margin_before == pytest.approx(-0.25)


def test_the_best_offset_lies_midway_between_two_conditions():
    window = {"bearing": "B", "low": WEIGHT, "high": 1.5 * WEIGHT}
    hot = [{"name": "hot", "bearing": [{"name": "B", "raised_mm": 1}]}]
    best = optimise_offsets(two_spans(window, condition=hot), locked("C"))
    assert best.bearings[1].offset_mm == pytest.approx(-0.5, abs=1e-4)
    assert {each.condition for each in best.limiting} == {"As drawn", "hot"}


def test_limits_that_conflict_are_named():
    limits = {"bearing": "A", "low": 0.5 * WEIGHT}, {"bearing": "B", "low": 1.2 * WEIGHT}
    best = optimise_offsets(two_spans(*limits), locked("C"))
    assert not best.passed
    assert {each.at for each in best.conflicts} == {"A", "B"}
    assert best.margin == pytest.approx(2 / 2.2 - 1, abs=1e-4)
    assert "Limits conflict" in best.verdict


def test_a_bound_holds_and_is_named_even_if_the_line_starts_beyond_it():
    setup = locked("C", bounds=[{"bearing": "b", "low_mm": 0.5}])
    best = optimise_offsets(two_spans({"high": WEIGHT}), setup)
    assert [at.offset_mm for at in best.bearings] == [0, 0.5, 0]
    assert "B at its lowest, 0.5 mm" in best.held_by


def test_a_lifted_bearing_is_brought_back_under_the_shaft():
    line = example_at_rest().with_offsets({"Intermediate": -2.4})
    assert line.solve().bearings["Intermediate"].lifted
    best = optimise_offsets(line)
    assert best.margin == pytest.approx(optimise_offsets(example_at_rest()).margin, abs=0.01)
    assert best.margin > 0.2


def test_the_engine_moves_as_one_and_no_attitude_on_a_grid_is_better():
    line = example_at_rest()
    best = optimise_offsets(line, locked("Intermediate"))
    x, offsets = np.array([(at.x_mm, at.offset_mm) for at in best.line.main_bearings]).T
    assert offsets == pytest.approx(np.polyval(np.polyfit(x, offsets, 1), x), abs=1e-5)
    assert [at.offset_mm for at in best.bearings[:2]] == [0, -0.5]

    aft, forward = np.mgrid[-1.5:1.5:31j, -3:3:31j].reshape(2, -1)
    heights = np.column_stack([aft, aft, forward])
    states = [
        state.model().respond(heights_mm=heights) for state in line.in_each_condition().values()
    ]
    on_grid = np.min([check.margin for state in states for check in check_limits(state)], axis=0)
    assert best.margin_before < on_grid.max() <= best.margin + 0.01


def test_slope_boring_is_used_only_where_allowed():
    line = example_line("conventional").with_bearings_moved({}, {"Aft stern tube": -0.25})
    fixed = locked(*line.bearing_names)
    assert optimise_offsets(line, fixed).line == line
    bored = optimise_offsets(line, fixed.model_copy(update={"slope_travel_mrad": 0.3}))
    assert bored.margin > bored.margin_before + 0.2
    assert 0 < abs(bored.bearings[0].slope_mrad - line.bearings[0].slope_mrad) <= 0.3


def test_bounds_that_would_bend_the_engine_are_refused():
    setup = locked("Main 8", "Main 1", bounds=[{"bearing": "Main 4", "low_mm": 0}])
    with pytest.raises(InputError, match="move together"):
        optimise_offsets(example_line(), setup)
