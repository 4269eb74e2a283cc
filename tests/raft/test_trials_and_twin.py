import numpy as np
import pandas as pd
import pytest

from shaftwright.errors import InputError
from shaftwright.loads.trials import Commissioning
from shaftwright.loads.twin import Twin


@pytest.mark.parametrize("name", ["calibration", "training", "test", "zones", "simulated"])
def test_a_campaign_is_shaped_like_the_sample(twin, test_data, name):
    made = getattr(twin.campaign(), name)
    sample = pd.read_csv(test_data / "raft" / f"{name}.csv")

    assert len(made) == len(sample)
    assert [column for column in made if " height " not in column] == list(sample)


def test_a_seed_repeats_its_campaign_and_another_builds_another_rig(paper, twin):
    again, other = (Twin.build(paper, seed).campaign().test for seed in (0, 1))

    pd.testing.assert_frame_equal(again, twin.campaign().test, rtol=1e-9)
    assert np.abs(other["Thrust [kg]"] - again["Thrust [kg]"]).mean() > 10


def test_the_twin_departs_from_the_drawing_and_meets_its_stops(twin):
    test = twin.campaign().test.to_numpy()
    pressures, loads = test[:, :17], test[:, -3:]

    assert np.abs(twin.design.model.solve(pressures).load_kg - loads).mean() > 20
    assert 1.5 < (twin.as_built.solve(pressures).load_kg - loads).std() < 3
    assert 0.05 < twin.as_built.solve(pressures).on_stop.any(axis=1).mean() < 0.5


def test_zone_trials_change_one_zone_in_turn_within_the_springs_range(twin):
    design = twin.design
    trials = design.zone_trials(60, np.random.default_rng(0))

    changed = [set(np.array(design.zones)[row]) for row in trials != design.levelled.pressures_mpa]

    assert changed == [set()] + [{f"S{turn % 6 + 1}"} for turn in range(1, 60)]
    assert trials.min() >= 0.3 and trials.max() <= 2.4


def test_no_planned_trial_unloads_a_bearing_that_stands_on_the_hull(paper):
    design = Commissioning.of(paper.changed(on_hull=["Aft radial"]))

    plan = design.plan()

    loads = design.model.solve(plan.filter(like="[MPa]").to_numpy()).bearing_load_kg
    shares = loads / design.levelled.bearing_load_kg
    assert shares.min() > 0.25 and 1.6 < shares.max() < 1.8
    assert plan["Thrust [kg]"].isna().all() and len(plan) == 100


def test_proposed_zones_run_from_aft_and_keep_facing_springs_together(small):
    design = Commissioning.of(small)

    assert design.proposed_zones(4) == ("S1", "S1", "S2", "S2", "S3", "S3", "S4", "S4")
    with pytest.raises(InputError, match="from 1 to 8 zones"):
        design.proposed_zones(9)


def test_a_rig_of_other_counts_gives_a_campaign(small):
    tables = Twin.build(small).campaign()

    assert list(tables.training)[7:] == ["P4 [MPa]", "Aft [kg]", "Middle [kg]"]
