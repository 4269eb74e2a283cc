import itertools
from dataclasses import replace

import numpy as np
import pytest

from shaftwright.alignment.advice.advice import advise
from shaftwright.alignment.advice.advisers import Bayesian
from shaftwright.alignment.advice.design import Design, MeasurementHistory, ReadingSpec
from shaftwright.alignment.advice.sampling import latin_hypercube
from shaftwright.alignment.advice.surface import fit_surface
from shaftwright.alignment.session.plant import Gauges, as_measured, built_plant, random_start
from shaftwright.alignment.study.study import run_study
from shaftwright.alignment.study.trial import align
from shaftwright.mechanics.line.as_built import Deviations
from tests.alignment.foreign_plant import ForeignPlant

GRID = np.array(list(itertools.product((-2.0, 0.0, 2.0), repeat=3)))


def retargeted(design, column, target):
    readings = list(design.readings)
    readings[column] = readings[column].model_copy(update={"target": target})
    return Design(tuple(readings), design.heights_mm, design.values)


def test_a_hundred_plants_need_few_moves(line):
    summary = run_study(line, 100, ["auto"], seed=1, curve_plants=0).summary().iloc[0]
    assert summary["Mean moves"] <= 1.4
    assert summary["Most moves"] <= 3
    assert summary["Accepted [%]"] == 100
    assert summary["Queried [%]"] == summary["Called unreachable [%]"] == 0


@pytest.mark.parametrize(
    "heights", [latin_hypercube(200), GRID, np.r_[np.zeros((1, 3)), 0.1 * np.eye(3)]]
)
def test_another_programs_plants_in_other_units_need_few_moves(heights):
    drawn = ForeignPlant.ship(2)
    design, random, trials = drawn.design(heights), np.random.default_rng(0), []
    for seed in range(15):
        built, start = drawn.as_built(random), random_start(random)
        trials.append(align(design, lambda h, b=built, s=start: b.exact(s + h), Bayesian(), seed))
    moves = [trial.moves for trial in trials]
    assert np.mean(moves) <= 1.4 and max(moves) <= 3
    assert {a.verdict for trial in trials for a in trial.advice} == {"move", "accepted"}


def test_a_kink_is_found_between_the_rows_of_a_coarse_grid():
    def truth(heights):
        load = 80 + heights @ [45, 45, -30]
        return np.c_[np.maximum(load, 0), 60 - heights @ [17, 17, -9] + 0.2 * np.minimum(load, 0)]

    surface = fit_surface(GRID, truth(GRID), truth(GRID)[:, 0] > 0)
    between_and_beyond = np.random.default_rng(0).uniform(-3, 3, (200, 3))
    assert surface.readings(between_and_beyond) == pytest.approx(truth(between_and_beyond), abs=0.1)
    assert surface.jacobian(np.zeros(3))[0] == pytest.approx([45, 45, -30], abs=0.05)


def test_on_a_linear_plant_the_move_is_newtons():
    readings = tuple(
        ReadingSpec(name=name, unit="mm", target=0, tolerance=0.05) for name in ("a", "b", "c")
    )
    influence = np.array([[0.3, 0.1, 0], [0, 0.4, -0.1], [0.1, 0, 0.5]])
    design = Design(readings, GRID, GRID @ influence.T)
    start = np.array([0.5, -0.4, 0.3])
    advice = advise(design, MeasurementHistory(np.zeros((1, 3)), (influence @ start)[None]))
    assert advice.move_mm == pytest.approx(-start, abs=0.04)


def test_a_lifted_bearing_is_read_as_at_most_zero(design, plant):
    lifted = plant(1, start=np.array([-1.5, -1.5, 1.2]))
    trial = align(design, lifted, Bayesian(), 0)
    assert trial.history.values[0, 1] == 0
    assert trial.accepted and trial.moves <= 2
    # A step that takes the zero at its face value barely seats this bearing.
    naive = design.targets[1] * design.influence[1] / design.sensitivity[1] ** 2
    assert lifted(naive)[1] < 10
    assert trial.history.values[1, 1] > design.targets[1] / 2


def test_every_bearing_and_crank_can_be_watched(line):
    gauges = Gauges(line)
    design = gauges.design(gauges.usual_readings(gauges.names))
    exact = built_plant(line, design, Deviations(), random_start(np.random.default_rng(0)))
    trial = align(design, exact, Bayesian(), 0)
    assert trial.accepted and trial.moves <= 2


@pytest.mark.parametrize(
    ("column", "factor"), [(0, 1 / 9.80665), (1, -1), (1, 1000), (2, 100), (3, -1), (3, 1000)]
)
def test_a_slip_is_queried_and_steers_nothing(sample, column, factor):
    design, history = sample
    typed, blank = history.values.copy(), history.values.copy()
    typed[-1, column] *= factor
    blank[-1, column] = np.nan
    advice = advise(design, replace(history, values=typed))
    (query,) = advice.queries
    assert (query.measurement, query.reading) == (2, design.readings[column].name)
    assert query.suggestion == pytest.approx(history.values[-1, column], rel=1e-4)
    assert advice.verdict == "query" and advice.reachable
    assert advice.move_mm == pytest.approx(advise(design, replace(history, values=blank)).move_mm)


def test_loads_in_tonnes_throughout_are_all_queried(sample):
    design, history = sample
    advice = advise(design, replace(history, values=history.values / [9.81, 9.81, 1, 1]))
    assert len(advice.queries) == 4 and advice.reachable


def test_a_move_recorded_the_wrong_way_is_queried(design, plant):
    heights = np.array([[0, 0, 0], [0.5, 0.5, 0]])
    values = plant(0, start=np.zeros(3))(heights)
    (query,) = advise(design, MeasurementHistory(-heights, values)).queries
    assert (query.measurement, query.reading) == (2, None)


def test_a_confirmed_odd_reading_makes_the_targets_unreachable(design):
    values = design.targets[None] + [0, 0, 0.3, 0]
    assert advise(design, MeasurementHistory(np.zeros((1, 3)), values)).verdict == "query"
    advice = advise(design, MeasurementHistory(np.zeros((1, 3)), values, np.ones((1, 4), bool)))
    assert (advice.verdict, advice.blocking) == ("unreachable", ("Cylinder 6 vertical",))


@pytest.mark.parametrize(("column", "target"), [(0, 200), (0, 5000), (1, 400), (2, 0.15), (3, 0.5)])
def test_an_unreachable_target_is_named_and_the_move_stays_small(sample, column, target):
    design, history = sample
    advice = advise(retargeted(design, column, target), history)
    assert not advice.reachable
    assert advice.blocking[0] == design.readings[column].name
    assert np.abs(advice.move_mm).max() <= 2


def test_the_readings_of_any_design_attitude_are_reachable_targets(sample):
    design = sample[0]
    rows = np.flatnonzero(design.values[:, :2].min(axis=1) > 30)[:10]
    for row in rows:
        aimed = tuple(
            reading.model_copy(update={"target": value})
            for reading, value in zip(design.readings, design.values[row], strict=True)
        )
        start = MeasurementHistory(np.zeros((1, 3)), design.values[:1])
        assert advise(Design(aimed, design.heights_mm, design.values), start).reachable


def test_a_reading_that_no_move_changes_does_no_harm(sample):
    design, history = sample
    idle = ReadingSpec(name="Side force", unit="kN", target=0, tolerance=1)
    wider = Design((*design.readings, idle), design.heights_mm, np.c_[design.values, [0] * 2000])
    advice = advise(wider, replace(history, values=np.c_[history.values, [0, 0]], confirmed=False))
    assert advice.move_mm == pytest.approx(advise(design, history).move_mm, abs=0.1)


def test_a_missing_reading_is_asked_for_and_may_come_later(design):
    partly = MeasurementHistory(np.zeros((1, 3)), design.targets[None] * [1, 1, np.nan, 1])
    advice = advise(design, partly)
    assert (advice.verdict, advice.missing) == ("measure", ("Cylinder 6 vertical",))
    rest = partly.then(np.zeros(3), np.array([np.nan, np.nan, 0.01, np.nan]))
    assert advise(design, rest).accepted


def test_a_reading_from_before_a_move_does_not_count_towards_acceptance(design):
    history = MeasurementHistory(np.zeros((1, 3)), design.targets[None])
    moved = history.then(np.array([0.01, 0.01, 0]), design.targets * [1, 1, np.nan, 1])
    assert advise(design, history).accepted and not advise(design, moved).accepted


def test_the_bands_hold_most_readings(design, plant):
    held = []
    for seed in range(30):
        built, random = plant(seed), np.random.default_rng(seed)
        first = as_measured(design, built(np.zeros((1, 3))), random)
        advice = advise(design, MeasurementHistory(np.zeros((1, 3)), first))
        then = as_measured(design, built(advice.move_mm), random)
        held.append((advice.outlook.low <= then) & (then <= advice.outlook.high))
    assert 0.85 <= np.mean(held) < 1


def test_an_extreme_start_is_queried_until_it_is_confirmed(design, plant):
    values = plant(0, start=np.array([3.0, -3.0, 0]))(np.zeros((1, 3)))
    first = MeasurementHistory(np.zeros((1, 3)), values)
    assert advise(design, first).verdict == "query"
    assert advise(design, replace(first, confirmed=np.ones((1, 4), bool))).verdict == "move"


def test_a_start_beyond_the_table_is_queried_though_no_value_is_to_blame():
    readings = tuple(ReadingSpec(name=n, unit="mm", target=0, tolerance=0.05) for n in "abc")
    design = Design(readings, GRID, 0.5 * GRID)
    near, far = (
        advise(design, MeasurementHistory(np.zeros((1, 3)), np.array([[mm, 0.0, 0]])))
        for mm in (0.8, 1.25)
    )
    assert not near.queries and [query.about for query in far.queries] == ["start"]
