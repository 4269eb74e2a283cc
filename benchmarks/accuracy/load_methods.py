"""Every bearing-load method on six as-built twins and on the sample campaign. All are synthetic.

python -m benchmarks.accuracy.load_methods [--methods auto smdf-blp] [--preset] [--first-seed 1]
"""

import argparse
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV

from benchmarks.timing import ROOT
from shaftwright.files.tables import read_table
from shaftwright.learning.parallel import parallel_map
from shaftwright.loads.campaign import Campaign, Trials
from shaftwright.loads.method_table import METHODS
from shaftwright.loads.methods import train
from shaftwright.loads.twin import Twin
from shaftwright.mechanics.raft import Raft
from tests.loads.formula_rigs import campaign_of, trials_of

SAMPLE = ROOT / "tests" / "data" / "raft"


def sample_campaign() -> tuple[Campaign, Trials]:
    names = ("simulated", "calibration", "training", "zones")
    campaign = Campaign.read(*(SAMPLE / f"{name}.csv" for name in names))
    return campaign, campaign.rig.trials(read_table(SAMPLE / "test.csv"), loads=True)


def without_strain(trials: Trials) -> Trials:
    return replace(trials, strains_ue=np.nan * trials.strains_ue)


def ridge_error(campaign: Campaign, test: Trials, strain: bool) -> float:
    """Sensors scaled by kind, and the penalty chosen by leaving one row out."""
    rows = campaign.training if strain and campaign.training else campaign.measured
    if rows is None:
        return np.nan
    kinds = ["pressures_mpa", "strains_ue"] if strain and campaign.rig.gauges else ["pressures_mpa"]
    scales = {kind: np.sqrt(getattr(rows, kind).var(axis=0).mean()) for kind in kinds}
    known, new = (
        np.hstack([getattr(each, kind) / scale for kind, scale in scales.items()])
        for each in (rows, test)
    )
    fitted = RidgeCV(np.logspace(-4, 2, 25)).fit(known, rows.loads)
    return float(np.abs(fitted.predict(new).reshape(test.loads.shape) - test.loads).mean())


def scores(method: str, search: bool, case: tuple[str, Campaign, Trials]) -> list[tuple]:
    name, campaign, test = case
    model = train(campaign, method, search=search)
    checked = {METHODS[method].title: model.check(test)}
    if method in ("auto", "smdf-blp"):
        # With the same seed, SMDF-BLP's first base learner is the MSTL-BLP model itself.
        alone = "auto, pressures alone" if method == "auto" else "MSTL-BLP"
        checked[alone] = model.check(without_strain(test))
    rows = [(name, title, each.mae_kg, 100 * each.coverage) for title, each in checked.items()]
    if method == "auto":
        rows.append((name, "Ridge", ridge_error(campaign, test, True), np.nan))
        rows.append((name, "Ridge, pressures alone", ridge_error(campaign, test, False), np.nan))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", default=["auto", "smdf-blp", "fefp-bp", "fp-bp"])
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--preset", action="store_true", help="Skip the genetic search.")
    options = parser.parse_args()
    cases = [("sample", *sample_campaign())]
    for seed in range(options.first_seed, options.first_seed + 6):
        tables = Twin.build(Raft.example(), seed).campaign(seed)
        campaign = campaign_of(tables)
        cases.append((f"twin {seed}", campaign, trials_of(campaign.rig, tables.test)))
    columns = ["Rig", "Method", "MAE [kg]", "In the band [%]"]
    for method in options.methods:
        found = parallel_map(partial(scores, method, not options.preset), cases)
        frame = pd.DataFrame([row for rows in found for row in rows], columns=columns)
        for figure in columns[2:]:
            table = frame.pivot_table(figure, "Method", "Rig", sort=False).dropna()
            table["twins' mean"] = table.drop(columns="sample").mean(axis=1)
            print(f"\n{figure}\n{table.round(2).to_string()}", flush=True)


if __name__ == "__main__":
    main()
