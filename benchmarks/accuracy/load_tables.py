"""auto with tables or gauges missing, on rigs of other kinds, and at finding end stops.

python -m benchmarks.accuracy.load_tables [--first-seed 1] [--rigs 4]
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.accuracy.load_methods import ridge_error, without_strain
from shaftwright.learning.parallel import parallel_map
from shaftwright.loads.methods import train
from shaftwright.loads.twin import Twin
from shaftwright.mechanics.raft import Raft
from tests.loads.formula_rigs import LAWS, campaign_of, formula_rig, trials_of

ALL = ("simulated", "calibration", "training", "zones")
# The rig, its tables, and whether the simulated table keeps the raft's heights.
CASES = {
    "All tables, stops from positions": ("paper", ALL, False),
    "No zones table, stops from heights": ("paper", ALL[:3], True),
    "No zones table, no heights": ("paper", ALL[:3], False),
    "Training and zones": ("paper", ALL[2:], False),
    "Simulated, calibration and zones": ("paper", (*ALL[:2], "zones"), False),
    "Simulated and zones": ("paper", ALL[::3], False),
    "8 springs, 2 loads, no gauges": ("small", ALL, True),
    **{f"Formula: {law}": (law, ALL, False) for law in LAWS},
}


def figures(case: tuple[str, int]) -> dict[str, object]:
    name, seed = case
    rig, roles, heights = CASES[name]
    twin = None if rig in LAWS else Twin.build(Raft.example(rig), seed)
    tables = twin.campaign(seed, test=1000) if twin else formula_rig(rig, seed)
    campaign = campaign_of(tables, *roles)
    campaign = campaign if heights else replace(campaign, heights_mm=None)
    model, test = train(campaign), trials_of(campaign.rig, tables.test)
    alone = model.check(without_strain(test))
    found: dict[str, object] = {"case": name, "alone": alone.mae_kg}
    found |= {
        "alone, band": 100 * alone.coverage,
        "ridge alone": ridge_error(campaign, test, False),
    }
    if campaign.rig.gauges:
        unread = np.random.default_rng(seed).random(test.strains_ue.shape) < 0.5
        half = replace(test, strains_ue=np.where(unread, np.nan, test.strains_ue))
        for title, checked in (("strain", model.check(test)), ("half", model.check(half))):
            found |= {title: checked.mae_kg, f"{title}, band": 100 * checked.coverage}
        found["ridge"] = ridge_error(campaign, test, True)
    predicted = model.predict(test.pressures_mpa)
    if twin and predicted.on_stop is not None:
        told, truth = predicted.probably_on_stop, twin.as_built.solve(test.pressures_mpa).on_stop
        found["rows right"] = 100 * np.mean(told.any(axis=1) == truth.any(axis=1))
        found |= {"stops found": 100 * told[truth].mean(), "named right": 100 * truth[told].mean()}
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--rigs", type=int, default=4)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.rigs)
    found = parallel_map(figures, [(name, seed) for name in CASES for seed in seeds])
    by_case = pd.DataFrame(found).groupby("case", sort=False)
    print("Mean absolute errors in kg, and shares in %, as means over the rigs")
    print(by_case.mean().round(2).to_string(na_rep=""))
    print("\nThe band's least and greatest share of new measurements")
    print(
        by_case[["alone, band", "strain, band"]].agg(["min", "max"]).round(1).to_string(na_rep="")
    )


if __name__ == "__main__":
    main()
