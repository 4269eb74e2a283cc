from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.accuracy.raft import advice_trial
from shaftwright.errors import InputError
from shaftwright.files.tables import Table
from shaftwright.loads.advice import advise
from shaftwright.loads.limits import Limits
from shaftwright.loads.load_bounds import LoadBounds
from shaftwright.loads.pressure_constraints import PressureConstraints
from shaftwright.loads.pressure_search import PressureSearch
from shaftwright.mechanics.raft.model import RaftModel

FREE = (-np.inf, np.inf)


def around(model, *changes):
    """Limits, as changes from the loads at the levelled pressures."""
    low, high = model.predict(model.reference_mpa).loads[0] + np.array(changes).T
    return Limits(model.rig.loads, model.rig.load_units, low, high)


def table(**columns):
    headers = {name.replace("_", " [") + "]" * ("_" in name): at for name, at in columns.items()}
    return Table.from_frame(pd.DataFrame(headers), "limits.csv")


@pytest.mark.parametrize("rig", [("twin", "model"), ("small_twin", "small_model")])
def test_advice_lands_the_twin_inside_its_limits_and_level(request, rig):
    twin, model = map(request.getfixturevalue, rig)
    rng = np.random.default_rng(5)

    trials = [advice_trial(twin, model, rng, use_raft=case % 2) for case in range(20)]

    advice, landed, tilts = zip(*trials, strict=True)
    assert np.mean(landed) >= 0.95
    assert max(tilts) < 1.0
    for each in advice:
        assert (each.advised.pressures_mpa >= model.lowest_mpa).all()
        assert (each.advised.pressures_mpa <= model.highest_mpa).all()


def test_the_change_is_the_least_that_the_true_influence_numbers_allow(twin, model):
    start = model.reference_mpa
    advice = advise(model, start, around(model, (-np.inf, -15), FREE, FREE), raft=twin.design.raft)

    # For one linear limit the least change lies along the load's gradient.
    gradient = (
        twin.as_built.solve(start + 0.01 * np.eye(17)).load_kg - twin.as_built.solve(start).load_kg
    )
    gradient = gradient[:, 0] / 0.01
    gained = (
        twin.as_built.solve(advice.advised.pressures_mpa).load_kg
        - twin.as_built.solve(start).load_kg
    )[0]
    assert -30 < gained < -15
    assert np.linalg.norm(advice.change_mpa) < 1.05 * abs(gained) / np.linalg.norm(gradient)


def test_loads_inside_their_limits_need_no_change(model):
    advice = advise(model, model.reference_mpa, around(model, *[(-50, 50)] * 3))

    assert advice.verdict == "inside" and not advice.change_mpa.any()


def test_a_raft_out_of_level_is_levelled_although_its_loads_are_inside(twin, model):
    advice = advise(model, model.reference_mpa * 0.9, around(model, *[(-200, 200)] * 3))

    before, after = (
        twin.as_built.solve(at.pressures_mpa) for at in (advice.present, advice.advised)
    )
    assert before.out_of_level_mm > 2 and advice.verdict == "advised"
    assert np.abs(after.plane_height_mm - twin.levelled.plane_height_mm).max() < 1


def test_a_measured_load_corrects_the_advice(twin, model):
    start = model.reference_mpa
    measured = twin.as_built.solve(start).load_kg + np.array([100, np.nan, np.nan])
    limits = around(model, (-50, 50), FREE, FREE)

    advice = advise(model, start, limits, measured=measured)

    assert limits.hold(
        twin.as_built.solve(advice.advised.pressures_mpa).load_kg + np.array([100, 0, 0])
    ).all()
    assert "kg above what the pressures suggest" in advice.warnings[0]


def test_limits_narrower_than_the_band_are_called_marginal(model):
    advice = advise(model, model.reference_mpa, around(model, (40, 43), FREE, FREE))

    assert advice.verdict == "marginal"
    assert advice.limits.hold(advice.advised.loads).all()


def test_a_limit_beyond_reach_gets_the_reason(model):
    advice = advise(model, model.reference_mpa, around(model, (2000, 2100), FREE, FREE))

    assert advice.verdict == "impossible"
    assert "'Aft radial' stays" in advice.reason and "end of their range" in advice.reason
    assert advice.constraints.allows(advice.advised.pressures_mpa)


def test_limits_that_statics_sets_against_each_other_are_said_to_conflict(small_model):
    # On three bearings, the middle load falls by twice what the aft one gains.
    advice = advise(small_model, small_model.reference_mpa, around(small_model, (25, 60), (25, 60)))

    assert advice.verdict == "impossible" and "conflict" in advice.reason


def test_a_search_that_fails_does_not_call_the_limits_impossible(small_model, monkeypatch):
    monkeypatch.setattr(PressureSearch, "nearest", lambda self, *_: self.start)

    advice = advise(small_model, small_model.reference_mpa, around(small_model, (25, 60), FREE))

    assert advice.verdict == "not found" and "may still exist" in advice.reason
    assert advice.conclusion.state == "bad" and "Set to [MPa]" not in advice.spring_table()


@pytest.mark.parametrize("rig", [("twin", "model"), ("small_twin", "small_model")])
def test_limits_that_some_allowed_pressures_meet_are_never_ruled_out(request, rig):
    twin, model = map(request.getfixturevalue, rig)
    start, free = model.reference_mpa, Limits.none(model.rig.loads, model.rig.load_units)
    constraints, rng = PressureConstraints.of(model, free, None, None), np.random.default_rng(1)
    bounds = LoadBounds(PressureSearch(model, start, free, constraints, np.zeros(len(free.names))))
    changes = rng.normal(size=(40, len(start)))
    changes -= 0.98 * changes @ twin.design.model.to_plane.T

    for change in changes:
        line = start + np.geomspace(1, 1e-3, 60)[:, None] * change
        loads = model.predict(next(filter(constraints.allows, line))).loads[0]
        assert not bounds.rule_out(replace(free, low=loads - 0.01, high=loads + 0.01))


@pytest.mark.parametrize("mpa", [-6.7, 870, np.nan])
def test_a_pressure_that_no_spring_holds_is_refused(model, mpa):
    pressures = np.r_[model.reference_mpa[:-1], mpa]

    with pytest.raises(InputError, match="The pressure of 'V17' is"):
        advise(model, pressures, around(model, (-50, 50), FREE, FREE))


def test_held_springs_stay_and_only_a_tilt_would_then_do(model):
    start = model.reference_mpa
    free = np.arange(17) < 2
    ranges = Limits(model.rig.springs, ("MPa",) * 17, start - free, start + free)

    advice = advise(model, start, around(model, (50, 200), FREE, FREE), ranges=ranges)

    assert not advice.change_mpa[~free].any()
    assert advice.verdict == "impossible" and "out of level" in advice.reason


def test_advice_refuses_what_it_cannot_keep_level_or_aim_at(model, small):
    limits = around(model, (10, 50), FREE, FREE)
    with pytest.raises(InputError, match="nothing says where the springs are"):
        advise(replace(model, layout=None), model.reference_mpa, limits)
    with pytest.raises(InputError, match="Choose the raft that the model is of"):
        advise(model, model.reference_mpa, limits, raft=small)
    with pytest.raises(InputError, match="No load has a limit"):
        advise(model, model.reference_mpa, around(model, FREE, FREE, FREE))


def test_the_order_of_the_rafts_springs_does_not_matter(paper, model):
    limits = around(model, (100, 200), FREE, FREE)
    shuffled = paper.changed(springs=paper.springs[5:] + paper.springs[:5])

    first, second = (
        advise(model, model.reference_mpa, limits, raft=at) for at in (paper, shuffled)
    )

    assert second.change_mpa == pytest.approx(first.change_mpa, abs=0.0011)


def test_limits_are_read_in_any_unit_and_may_be_one_sided(model):
    given = table(load=["thrust", "Aft radial"], low_t=[3, ""], high_kN=["", 29.41995])

    limits = Limits.of_loads(given, model.rig)

    assert limits.low == pytest.approx([-np.inf, -np.inf, 3000])
    assert limits.high == pytest.approx([3000, np.inf, np.inf])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"load": ["Stern"], "low_kg": [1]}, "row 1: the model has no load 'Stern'"),
        ({"load": ["Thrust"] * 2, "low_kg": [1, 2]}, "listed twice"),
        ({"load": ["Thrust"], "low_kg": [2], "high_kg": [1]}, "low is above high"),
        ({"load": ["Thrust"], "low": [2]}, "has no unit"),
        ({"load": ["Thrust"], "low_kg": [1], "max_kg": [2]}, "neither 'low' nor 'high'"),
    ],
)
def test_faulty_limits_are_refused(model, columns, message):
    with pytest.raises(InputError, match=message):
        Limits.of_loads(table(**columns), model.rig)


@pytest.fixture(scope="module")
def light_forward(small):
    """The forward bearing has no load cell, follows the aft one, and here carries little."""
    loads = [*small.shaft.loads, {"x_mm": 3400, "force_up_kN": 3.9}]
    return small.changed(shaft=small.shaft.changed(loads=loads))


def forward_share(raft, model, pressures):
    loads = RaftModel(raft).solve([pressures, model.reference_mpa]).bearing_load_kg
    now, level = loads[:, raft.shaft.bearing_names.index("Forward")]
    return now / level


def test_advice_does_not_unload_a_bearing_without_a_load_cell(small, light_forward, small_model):
    start, lower = small_model.reference_mpa, around(small_model, (-300, -130), FREE)

    unchecked = advise(small_model, start, lower, raft=small)
    advice = advise(small_model, start, lower, raft=light_forward)

    assert unchecked.verdict == "advised"
    assert forward_share(light_forward, small_model, unchecked.advised.pressures_mpa) < 0.25
    assert forward_share(light_forward, small_model, advice.advised.pressures_mpa) > 0.25
    assert advice.verdict == "impossible" and "would unload 'Forward'" in advice.reason
    assert "bearings that have no limit" in advise(small_model, start, lower).conclusion.text


def test_an_unloaded_bearing_is_cured_although_the_limits_hold(small, light_forward, small_model):
    lower = around(small_model, (-300, -130), FREE)
    start = advise(small_model, small_model.reference_mpa, lower, raft=small).advised.pressures_mpa

    advice = advise(small_model, start, around(small_model, (-300, 300), FREE), raft=light_forward)

    assert advice.verdict == "advised" and "present pressures unload" in advice.warnings[0]
    assert 0.25 < forward_share(light_forward, small_model, advice.advised.pressures_mpa) < 0.5


def test_advice_finds_other_pressures_that_spare_a_light_bearing(paper, model):
    loads = [*paper.shaft.loads, {"x_mm": 7500, "force_up_kN": 11.3}]
    raft = paper.changed(shaft=paper.shaft.changed(loads=loads))
    start, limits = model.reference_mpa, around(model, FREE, FREE, (300, 360))

    unchecked, advice = advise(model, start, limits), advise(model, start, limits, raft=raft)

    pressures = [start, unchecked.advised.pressures_mpa, advice.advised.pressures_mpa]
    level, lifted, spared = RaftModel(raft).solve(pressures).bearing_load_kg[:, -1]
    assert lifted < 0.25 * level < spared
    assert advice.verdict == "advised"
