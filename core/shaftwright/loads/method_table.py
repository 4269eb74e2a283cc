"""The bearing-load methods, with the options and the tables of each."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from shaftwright.learning.methods import Method, MethodTable, Options
from shaftwright.loads.campaign import Campaign

MetaLearner = Literal["residual", "linear", "attention"]


class GeneticSearchOptions(Options):
    search: bool = Field(
        default=True,
        title="Genetic search",
        description="Off: the paper's tuned values, in a few seconds.",
    )


class StrainStackingOptions(GeneticSearchOptions):
    meta_learner: MetaLearner = Field(default="residual", title="Meta-learner")


@dataclass(frozen=True)
class LoadMethod(Method):
    """`path` names its training function. The defaults are those of the paper's methods."""

    path: str = "loads.paper.training:train"
    options: type[Options] = GeneticSearchOptions
    needs_torch: bool = True
    predictor: str = "shaftwright.loads.paper.networks:PaperPredictor"
    tables: tuple[str, ...] = ("simulated", "calibration", "training")
    """What it cannot do without. "strain" stands for gauges in the training table."""

    def lacking(self, campaign: Campaign) -> str | None:
        """Why it cannot be trained on this campaign, if it cannot."""
        training = campaign.training
        has_strain = training and np.isfinite(training.strains_ue).any()
        present = vars(campaign) | {"zones": campaign.layout, "strain": has_strain}
        missing = " and ".join(
            "strain gauges in the training table" if table == "strain" else f"the {table} table"
            for table in self.tables
            if not present[table]
        )
        return f"{self.title} needs {missing}. Add that, or use auto." if missing else None


METHODS = MethodTable(
    {
        "auto": LoadMethod(
            "auto",
            "The raft's mechanics and end stops, learnt from the trials and checked by the gauges.",
            "loads.auto.training:train",
            Options,
            needs_torch=False,
            predictor="shaftwright.loads.auto.predictor:AutoPredictor",
            tables=(),
        ),
        "fefp-bp": LoadMethod(
            "FEFP-BP",
            "One network on all pressures, from the simulation alone.",
            tables=("simulated",),
        ),
        "fp-bp": LoadMethod(
            "FP-BP", "Networks on all pressures, with the simulation corrected by measurements."
        ),
        "mstl-blp": LoadMethod(
            "MSTL-BLP",
            "A corrected network for each zone, and one that combines the zones.",
            tables=(*LoadMethod.tables, "zones"),
        ),
        "smdf-blp": LoadMethod(
            "SMDF-BLP",
            "MSTL-BLP stacked with a network on strain.",
            options=StrainStackingOptions,
            tables=(*LoadMethod.tables, "zones", "strain"),
        ),
    }
)


def obstacles(campaign: Campaign) -> dict[str, str]:
    """For each method that cannot be trained here on this campaign, the reason."""
    reasons = {name: row.lacking(campaign) or row.unavailable for name, row in METHODS.items()}
    return {name: reason for name, reason in reasons.items() if reason}
