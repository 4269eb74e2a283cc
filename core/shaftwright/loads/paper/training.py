"""Putting the paper's four models together from their networks."""

from dataclasses import replace

import numpy as np

from shaftwright.loads import holdout
from shaftwright.loads.campaign import Campaign, Trials
from shaftwright.loads.method_table import METHODS, GeneticSearchOptions, StrainStackingOptions
from shaftwright.loads.paper.fold_training import FoldTrainer
from shaftwright.loads.paper.networks import (
    PaperPredictor,
    Scaling,
    StrainStack,
    final_inputs,
    meta_inputs,
)
from shaftwright.loads.paper.transfer import fit_transfer
from shaftwright.loads.predictions import FittedMethod, Validation
from shaftwright.progress import Progress, part


def train(
    campaign: Campaign, method: str, options: GeneticSearchOptions, seed: int, progress: Progress
) -> FittedMethod:
    rig, rng, simulated = campaign.rig, np.random.default_rng(seed), campaign.simulated
    table = "simulated" if method == "fefp-bp" else "training"
    trials: Trials = getattr(campaign, table)
    assert simulated is not None
    trainer = FoldTrainer(holdout.folds_of(trials, rng, table), options.search, rng)
    spread = 2 * Scaling.of(simulated.pressures_mpa).spread
    pressures = Scaling(np.median(simulated.pressures_mpa, axis=0), spread)
    loads = Scaling.of(trials.loads, rig.kg_per_unit)

    def validate(scaled: np.ndarray) -> tuple[Validation, np.ndarray]:
        predicted = loads.restored(scaled)
        half_band = np.array([holdout.half_width(each) for each in (predicted - trials.loads).T])
        return holdout.validation(rig, trials, table, predicted, half_band), half_band

    transfer = None
    if campaign.calibration and method != "fefp-bp":
        progress(0.0, "Transferring the simulation")
        zones = {"the raft": np.arange(len(rig.springs))}
        if campaign.layout and method != "fp-bp":
            zones = campaign.layout.members
        transfer = fit_transfer(simulated, campaign.calibration, zones, pressures, loads, rng)

    stacks = method == "smdf-blp"
    final, held_out = trainer.base_learner(
        METHODS["mstl-blp" if stacks else method].title,
        final_inputs(pressures.scaled(trials.pressures_mpa), transfer),
        loads.scaled(trials.loads),
        part(progress, 0.05, 0.5 if stacks else 1),
    )
    validation, half_band = validate(held_out)
    caveat, allowance = None, 0.0
    if method == "fefp-bp":
        half_band = np.hypot(half_band, holdout.offset_allowance(trials, rig.kg_per_unit))
        caveat, allowance = holdout.SIMULATED_ONLY, holdout.CHANGE_ALLOWANCE
    predictor = PaperPredictor(pressures, loads, transfer, final, half_band, allowance, None)
    settings = options.model_dump() | {"caveat": caveat, "networks": trainer.records}
    if not isinstance(options, StrainStackingOptions):
        return FittedMethod(predictor, validation, None, settings)

    # MSTL-BLP's out-of-fold predictions are stacked with those of a network on strain.
    kind, first, progress = options.meta_learner, held_out, part(progress, 0.5, 1)
    gauges = np.isfinite(trials.strains_ue).all(axis=0)
    strains, targets = Scaling.of(trials.strains_ue[:, gauges]), loads.scaled(trials.loads)
    inputs = strains.scaled(trials.strains_ue[:, gauges])
    network, second = trainer.base_learner("Strain network", inputs, targets, progress)
    mean, disagreement = (first + second) / 2, float(np.std(second - first)) or 1.0
    inputs = meta_inputs(first, second, disagreement)
    meta_learner, steps = trainer.meta_learner(kind, inputs, (targets - mean) / disagreement)
    stacked, half_band = validate(mean + disagreement * steps)
    stack = StrainStack(kind, gauges, strains, network, meta_learner, disagreement, half_band)
    return FittedMethod(replace(predictor, stack=stack), stacked, validation, settings)
