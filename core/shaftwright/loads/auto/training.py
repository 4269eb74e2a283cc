"""Training `auto`: the simulation, then the measurements, then the band from held-out rows."""

from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from shaftwright.learning.methods import Options
from shaftwright.learning.metrics import BAND
from shaftwright.loads import holdout
from shaftwright.loads.auto.covariance import ErrorModel, FitUncertainty
from shaftwright.loads.auto.covariance_fit import (
    fit_error_model,
    prior_error_model,
    select_error_model,
)
from shaftwright.loads.auto.identify import identify
from shaftwright.loads.auto.predictor import (
    AutoPredictor,
    LoadBand,
    PressureResponse,
    ScaledRows,
    Scales,
    features_of,
)
from shaftwright.loads.auto.prior import SuspensionPrior
from shaftwright.loads.auto.regression import RegressionPrior, response_of
from shaftwright.loads.campaign import Campaign
from shaftwright.loads.predictions import FittedMethod
from shaftwright.progress import Progress

_ERROR_MODEL_ROWS = 400
_FEW_ROWS = 20
_NO_TRAINING_TABLE = (
    "This model has seen calibration trials only. Its band is checked on those, and may be too "
    "narrow where several zones move at once. Add a training table of mixed trials."
)


def train(
    campaign: Campaign, method: str, options: Options, seed: int, progress: Progress
) -> FittedMethod:
    measured, simulated = campaign.measured, campaign.simulated
    trials = measured or simulated
    assert trials is not None
    source = "measured" if measured else "simulated"
    folds = holdout.folds_of(trials, np.random.default_rng(seed), source)
    scales = Scales.of(campaign, trials)
    readings = scales.readings(trials)
    regression, prior = _priors(campaign, scales)
    if measured and simulated:
        progress(0.0, "Learning the simulation")
        rows = scales.readings(simulated)
        rows = replace(rows, outputs=rows.outputs[:, : rows.load_count])
        drawn, parameters = _learn(rows, regression, prior)
        prior = prior.as_built(parameters, drawn.suspension.has_stops)
        regression = replace(regression, simulated=drawn.response.weights)
    progress(0.15, "Learning the raft and its end stops")
    mechanics = _learn(readings, regression, prior)[0]

    expected = []
    for fold in range(holdout.FOLDS):
        progress(0.3 + 0.12 * fold, f"Checking on held-out rows: {fold + 1} of {holdout.FOLDS}")
        without = _learn(readings[folds != fold], regression, prior)[0]
        expected.append(without.expect(readings.change[folds == fold]))
    order = np.argsort(np.argsort(folds, kind="stable"))
    residuals = readings.outputs - np.concatenate([each[0] for each in expected])[order]
    parts = zip(*(vars(each[1]).values() for each in expected), strict=True)
    fit = FitUncertainty(*map(np.concatenate, parts))[order]

    progress(0.9, "Setting the band")
    error_model, shifts, stds = _learn_errors(mechanics, fit, residuals, folds, readings.load_count)
    errors = shifts - residuals[:, : readings.load_count]
    # Mixed trials are the harder test, so the band leans on them and the error table shows them.
    shown = slice(-len(campaign.training or trials), None)
    factors = _coverage_factors(errors / stds, shown, error_model)
    placed = campaign.layout is not None and campaign.layout.positions_mm is not None
    shows_stops = mechanics.suspension.has_stops and (placed or campaign.heights_mm is not None)
    band = LoadBand(factors, np.zeros(readings.load_count), 0.0, shows_stops)
    if not measured:
        allowance = holdout.offset_allowance(trials, campaign.rig.kg_per_unit)
        band = replace(band, offset_allowance=allowance, change_allowance=holdout.CHANGE_ALLOWANCE)

    unit = scales.spread[: readings.load_count]
    table = "training" if campaign.training else "calibration" if measured else "simulated"
    predicted, half_bands = trials.loads + unit * errors, unit * factors[:, None, None] * stds
    alone, with_strain = (
        holdout.validation(campaign.rig, trials[shown], table, loads[shown], half_band[shown])
        for loads, half_band in zip(predicted, half_bands, strict=True)
    )
    return FittedMethod(
        AutoPredictor(scales, mechanics, error_model, band),
        with_strain,
        alone if np.isfinite(trials.strains_ue[shown]).any() else None,
        {"caveat": _caveat(campaign)},
    )


def _coverage_factors(scores: np.ndarray, shown: slice, error_model: ErrorModel) -> np.ndarray:
    """Half the band in standard deviations: from pressures alone, then with strain."""
    factors = np.array([(holdout.half_width(z) + holdout.half_width(z[shown])) / 2 for z in scores])
    if (rows := scores.shape[1]) < _FEW_ROWS:
        # So few residuals may widen the band, but cannot show that it is too wide.
        factors = np.maximum(factors, stdtrit(rows, (1 + BAND) / 2))
    if error_model.loadings.size:
        # A latent factor was chosen with all the rows, so their held-out residuals are too small.
        factors[1] *= 1 + 2 / len(scores[1, shown])
    return factors


def _caveat(campaign: Campaign) -> str | None:
    if not (measured := campaign.measured):
        return holdout.SIMULATED_ONLY
    if len(measured) < _FEW_ROWS:
        return (
            f"This model has seen only {len(measured)} measured rows. Its band and its errors are "
            f"rough until there are {_FEW_ROWS} or more."
        )
    return None if campaign.training else _NO_TRAINING_TABLE


def _priors(campaign: Campaign, scales: Scales) -> tuple[RegressionPrior, SuspensionPrior]:
    plan, compliance = _plan(campaign), _compliance(campaign, scales)
    levelled = (scales.reference_mpa - scales.reference_mpa.mean()) / scales.pressure_mpa
    regression = RegressionPrior.of(plan, scales.change(campaign.pressures_mpa))
    return regression, SuspensionPrior.of(plan, levelled, compliance)


def _plan(campaign: Campaign) -> np.ndarray:
    """The springs between -1 and 1, along the raft and across it."""
    springs = len(campaign.rig.springs)
    if campaign.layout and campaign.layout.positions_mm is not None:
        positions = campaign.layout.positions_mm
    else:
        # Springs are usually numbered along the raft, from side to side.
        positions = np.column_stack([np.arange(springs) // 2, np.arange(springs) % 2]).astype(float)
    sizes = np.ptp(positions, axis=0)
    plan = 2 * (positions - positions.min(axis=0) - sizes / 2) / np.where(sizes, sizes, 1)
    return plan if sizes[0] >= sizes[1] else plan[:, ::-1]


def _compliance(campaign: Campaign, scales: Scales) -> np.ndarray | None:
    """The simulation's heights per unit of pressure, from the rows that sink least."""
    if not campaign.simulated or (heights_mm := campaign.heights_mm) is None:
        return None
    change = scales.change(campaign.simulated.pressures_mpa)
    sinking = (np.median(heights_mm, axis=0) - heights_mm).max(axis=1)
    rows = sinking <= np.quantile(sinking, 0.7)
    design = np.column_stack([np.ones(rows.sum()), change[rows]])
    coefficients, _, rank, _ = np.linalg.lstsq(design, heights_mm[rows], rcond=1e-3)
    compliance = coefficients[1:].T * np.sign(np.trace(coefficients[1:]))
    return compliance if rank == design.shape[1] and np.diag(compliance).min() > 0 else None


def _learn(
    readings: ScaledRows, regression: RegressionPrior, prior: SuspensionPrior
) -> tuple[PressureResponse, np.ndarray]:
    suspension, parameters, row_weights = identify(readings, regression, prior)
    settled = suspension.settle(readings.change)
    patterns = regression.patterns
    features = features_of(readings.change, settled.net_forces, settled.stop_forces, patterns)
    response = response_of(readings, regression.regress(features, readings, row_weights))
    return PressureResponse(suspension, patterns, response), parameters


def _learn_errors(
    mechanics: PressureResponse,
    fit: FitUncertainty,
    residuals: np.ndarray,
    folds: np.ndarray,
    loads: int,
) -> tuple[ErrorModel, np.ndarray, np.ndarray]:
    """Also each row's held-out shift and standard deviation: without its strain, then with it."""
    start = prior_error_model(mechanics.response.noise, mechanics.influence, loads)
    sample = np.unique(np.linspace(0, len(residuals) - 1, _ERROR_MODEL_ROWS).astype(int))
    error_model = select_error_model(start, fit[sample], residuals[sample])
    shifts, stds = np.zeros((2, 2, len(residuals), loads))
    for fold in range(holdout.FOLDS):
        kept, held = sample[folds[sample] != fold], np.flatnonzero(folds == fold)
        without = fit_error_model(error_model, start, fit[kept], residuals[kept])[0]
        for case, strain in enumerate((np.nan * residuals[held, loads:], residuals[held, loads:])):
            shift, variance, _ = without.correct(fit[held], strain)
            shifts[case, held], stds[case, held] = shift, np.sqrt(variance)
    return error_model, shifts, stds
