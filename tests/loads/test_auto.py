from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.accuracy.load_methods import ridge_error, without_strain
from shaftwright.errors import InputError
from shaftwright.loads.methods import open_model, train
from shaftwright.loads.twin import Twin
from shaftwright.mechanics.raft import Raft
from tests.loads.formula_rigs import NOISE_KG, campaign_of, formula_rig, trials_of

SMALL = {"springs": 8, "gauges": 3, "loads": 2}


def test_it_beats_ridge_on_the_sample_with_an_honest_band(
    sample_campaign, sample_model, sample_test
):
    helped, alone = map(sample_model.check, (sample_test, without_strain(sample_test)))
    assert helped.mae_kg < 0.9 * ridge_error(sample_campaign, sample_test, strain=True)
    assert alone.mae_kg < 0.65 * ridge_error(sample_campaign, sample_test, strain=False)
    assert helped.mae_kg < alone.mae_kg
    assert 0.85 <= helped.coverage <= 0.96
    assert 0.85 <= alone.coverage <= 0.96


def test_any_subset_of_gauges_helps_and_rows_do_not_touch_each_other(sample_model, sample_test):
    strains = sample_test.strains_ue.copy()
    strains[np.random.default_rng(0).random(strains.shape) < 0.6] = np.nan
    strains[0] = np.nan
    some = sample_model.check(replace(sample_test, strains_ue=strains))
    alone = sample_model.check(without_strain(sample_test))
    assert some.mae_kg < alone.mae_kg
    assert 0.85 <= some.coverage <= 0.96
    assert some.high[0] == pytest.approx(alone.high[0])
    many = sample_model.predict(
        np.tile(sample_test.pressures_mpa, (10, 1)), np.tile(strains, (10, 1))
    )
    assert many.low[-200:] == pytest.approx(some.low)


@pytest.mark.parametrize("faulty", [[4], list(range(9))])
def test_gauges_that_lost_their_zero_do_not_move_the_loads(sample_model, sample_test, faulty):
    strains = sample_test.strains_ue.copy()
    strains[:, faulty] += np.array([9, -14, 25, 11, -20, 17, -8, 30, -12])[: len(faulty)]
    predicted = sample_model.predict(sample_test.pressures_mpa, strains)
    assert not predicted.gauges_used[:, faulty].any()
    alone = sample_model.check(without_strain(sample_test))
    assert np.abs(predicted.loads - sample_test.loads).mean() <= alone.mae_kg + 1e-6


def test_expected_strain_is_as_uncertain_as_it_says(sample_model, sample_test):
    expected = sample_model.expected_strain(sample_test.pressures_mpa)
    spread = np.sqrt(np.diagonal(expected.covariance, axis1=1, axis2=2))
    assert (
        0.8 < np.mean(np.abs(sample_test.strains_ue - expected.strains_ue) < 1.645 * spread) < 0.98
    )


def test_pressures_beyond_the_trials_are_flagged_and_widen_the_band(sample_model):
    pressures = np.tile(sample_model.reference_mpa, (2, 1))
    pressures[1, 4] = 2 * sample_model.highest_mpa[4]
    predicted = sample_model.predict(pressures)
    assert np.argwhere(predicted.outside).tolist() == [[1, 4]]
    width = predicted.high - predicted.low
    assert (width[1] > width[0]).all()
    with pytest.raises(InputError, match="not a number"):
        sample_model.predict(np.nan * pressures)


def test_a_saved_model_predicts_the_same(sample_model, sample_model_file, sample_test):
    opened = open_model(sample_model_file)
    # A loaded array lies differently in memory, so BLAS may round its products differently.
    assert opened.check(sample_test).high == pytest.approx(
        sample_model.check(sample_test).high, 1e-9
    )
    pd.testing.assert_frame_equal(opened.errors(), sample_model.errors(), rtol=1e-9)
    assert opened.layout.zones == sample_model.layout.zones


@pytest.mark.parametrize("source", ["positions", "the simulation's heights"])
def test_it_finds_the_end_stops_of_a_finite_element_twin(source):
    twin = Twin.build(Raft.example(), 101)
    tables = twin.campaign(101)
    campaign = campaign_of(tables)
    campaign = replace(campaign, **{"heights_mm" if source == "positions" else "layout": None})
    pressures = trials_of(campaign.rig, tables.test).pressures_mpa
    told = train(campaign).predict(pressures).probably_on_stop
    truth = twin.as_built.solve(pressures).on_stop
    assert 0.1 < truth.any(axis=1).mean() < 0.5
    assert np.mean(told.any(axis=1) == truth.any(axis=1)) > 0.95
    assert told[truth].mean() > 0.5


def test_a_linear_rig_gives_its_influence_numbers_and_no_stops():
    tables = formula_rig("linear", springs=8, gauges=0, loads=2, rows=(100, 60, 60, 1000))
    model = train(campaign_of(tables))
    checked = model.check(trials_of(model.rig, tables.test))
    assert checked.mae_kg < NOISE_KG
    assert 0.85 <= checked.coverage <= 0.96
    assert model.sensitivity(model.reference_mpa) == pytest.approx(tables.influence, abs=10)
    assert model.predict(model.reference_mpa).on_stop is None
    assert not model.models_gauges


@pytest.mark.parametrize("law", ["low-pressure hinge", "curved", "hidden disturbance"])
def test_it_holds_on_rigs_that_its_mechanics_do_not_describe(law):
    tables = formula_rig(law, **SMALL, rows=(80, 40, 40, 1000))
    campaign = campaign_of(tables)
    test = trials_of(campaign.rig, tables.test)
    checked = train(campaign).check(test)
    assert checked.mae_kg < 1.1 * ridge_error(campaign, test, strain=True)
    assert 0.82 <= checked.coverage <= 0.97


@pytest.mark.parametrize(
    ("role", "caveat"),
    [("simulated", "seen no measurement"), ("calibration", "calibration trials only")],
)
def test_one_table_is_enough_and_the_model_says_what_it_lacks(role, caveat):
    tables = formula_rig("linear", **SMALL, rows=(60, 40, 40, 500))
    model = train(campaign_of(tables, role))
    assert caveat in model.caveat
    assert role in model.card.settings["checked_on"]
    assert model.check(trials_of(model.rig, tables.test)).coverage > 0.82


def test_five_measured_rows_correct_a_simulation():
    tables = formula_rig("linear", rows=(100, 1, 5, 300))
    model = train(campaign_of(tables, "simulated", "training", "zones"))
    checked = model.check(trials_of(model.rig, tables.test))
    assert "only 5 measured rows" in model.caveat
    assert checked.mae_kg < 10
    assert checked.coverage > 0.75


def test_units_change_nothing_and_a_seed_repeats():
    tables = formula_rig("linear", springs=2, gauges=1, loads=2, rows=(1, 1, 20, 5))
    first = train(campaign_of(tables, "training"), seed=3)
    again = train(campaign_of(tables, "training"), seed=3)
    pd.testing.assert_frame_equal(again.errors(), first.errors(), rtol=1e-6)
    with pytest.raises(InputError, match="The seed is -3"):
        train(campaign_of(tables, "training"), seed=-3)
    tables.training["B2 [kN]"] = tables.training.pop("B2 [kg]") * 9.80665e-3
    other = train(campaign_of(tables, "training"), seed=3)
    test = trials_of(first.rig, tables.test)
    expected = first.check(test).high * [1, 9.80665e-3]
    assert other.predict(test.pressures_mpa, test.strains_ue).high == pytest.approx(expected, 1e-4)


def test_a_mistyped_load_stays_out_of_the_model_and_shows_in_the_errors():
    tables = formula_rig("linear", **SMALL, rows=(60, 40, 40, 500))
    tables.training.loc[7, "B1 [kg]"] += 900
    model = train(campaign_of(tables))
    assert model.errors()["Maximum"][0] == pytest.approx(900, abs=15)
    checked = model.check(trials_of(model.rig, tables.test))
    assert checked.mae_kg < 1.2 * NOISE_KG
    assert checked.coverage < 0.98
