from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.accuracy.load_methods import without_strain
from shaftwright.errors import InputError
from shaftwright.learning.genetic import Effort
from shaftwright.loads.comparison import compare
from shaftwright.loads.methods import open_model, train
from shaftwright.loads.paper import fold_training
from shaftwright.workspace.areas.loads import COMPARISONS
from tests.loads.formula_rigs import campaign_of, formula_rig, trials_of


@pytest.fixture
def small():
    return formula_rig("linear", springs=4, gauges=3, loads=2, rows=(40, 20, 30, 50))


def test_the_methods_rank_as_in_the_paper(sample_campaign, sample_model, sample_test, tmp_path):
    train(sample_campaign, "smdf-blp", search=False).save(tmp_path / "model")
    stacked = open_model(tmp_path / "model")
    smdf, mstl = map(stacked.check, (sample_test, without_strain(sample_test)))
    fefp = train(sample_campaign, "fefp-bp", search=False)
    assert sample_model.check(sample_test).mae_kg < 0.8 * smdf.mae_kg
    assert smdf.mae_kg < mstl.mae_kg < fefp.check(sample_test).mae_kg / 2
    assert smdf.coverage > 0.8
    assert "no measurement" in fefp.caveat
    assert stacked.card.settings["networks"]["Strain network"]["hidden"] == [44, 32]


def test_smdf_blp_without_strain_is_mstl_blp_and_searches_twice(small, monkeypatch):
    monkeypatch.setattr(fold_training, "EFFORT", Effort(4, 2, 8))
    campaign = campaign_of(small)
    test = without_strain(trials_of(campaign.rig, small.test))
    mstl, smdf = (train(campaign, method, seed=4) for method in ("mstl-blp", "smdf-blp"))
    assert smdf.check(test).high == pytest.approx(mstl.check(test).high, rel=1e-6)
    for name in ("MSTL-BLP", "Strain network"):
        record = smdf.card.settings["networks"][name]
        assert len(record["design_search"]) == len(record["weight_search"]) == 2


@pytest.mark.parametrize(
    ("method", "roles", "words"),
    [
        ("fefp-bp", ["training"], "FEFP-BP needs the simulated table"),
        ("fp-bp", ["simulated", "training"], "needs the calibration table"),
        ("mstl-blp", ["simulated", "calibration", "training"], "needs the zones table"),
        ("smdf-blp", ["simulated", "calibration", "zones"], "training table and strain gauges"),
        ("magic", ["training"], "no method 'magic'"),
    ],
)
def test_a_method_names_what_it_lacks(small, method, roles, words):
    with pytest.raises(InputError, match=words):
        train(campaign_of(small, *roles), method)


def test_a_zone_that_calibration_never_moved_is_named(small):
    campaign = campaign_of(small)
    campaign.calibration.pressures_mpa[:, :2] = np.median(campaign.simulated.pressures_mpa, axis=0)[
        :2
    ]
    with pytest.raises(InputError, match="calibration table changes the pressures of 'S1'"):
        train(campaign, "mstl-blp", search=False)


def test_a_comparison_sets_rows_aside_and_survives_storage(small, project):
    campaign = campaign_of(small)
    kinds = ["linear", "attention"]
    compared = compare(campaign, ["auto", "fp-bp", "smdf-blp"], search=False, meta_learners=kinds)
    assert compared.tested_on.startswith("10 measured rows")
    summary = compared.summary().set_index("Method")["MAE [kg]"]
    assert {"FP-BP", "SMDF-BLP, linear", "SMDF-BLP, attention", "auto"} < set(summary.index)
    assert (
        summary.max()
        < 0.5 * np.abs(campaign.training.loads - campaign.training.loads.mean(0)).mean()
    )
    stored = COMPARISONS.load(COMPARISONS.add(project, "Stored", compared))
    pd.testing.assert_frame_equal(stored.errors(), compared.errors(), rtol=1e-9)
    entry = stored.ranked[-1]
    worst = stored.worst_cases(entry).iloc[0]
    assert abs(worst["Error"]) == stored.validation(entry).errors()["Maximum"].max()
    assert worst["V1 [MPa]"] == stored.pressures_mpa[worst["Test row"] - 1, 0]
    moved = (stored.pressures_mpa - campaign.reference_mpa)[:, :2] @ small.influence[:, :2].T
    assert stored.entries[0].zone_shares["S1"] == pytest.approx(np.sqrt((moved**2).mean(0)), abs=2)


def test_a_comparison_refuses_to_test_on_training_rows(small):
    campaign = campaign_of(small)
    with pytest.raises(InputError, match="30 of the test table's rows are also training"):
        compare(campaign, ["auto"], campaign.training)
    with pytest.raises(InputError, match="needs a test table"):
        compare(replace(campaign, training=None, calibration=None), ["auto"])
