"""Which rows are held out in turn, and how their residuals set the width of a band."""

import numpy as np
from scipy.special import stdtrit

from shaftwright.errors import InputError
from shaftwright.learning.metrics import BAND, conformal_quantile
from shaftwright.loads.campaign import Rig, Trials
from shaftwright.loads.predictions import Validation

FOLDS = 5
OFFSET_ALLOWANCE = 0.06
CHANGE_ALLOWANCE = 0.5
"""Half the band that a simulation gets: of the mean bearing load, and of a load's change."""
SIMULATED_ONLY = (
    "This model has seen no measurement, so it cannot know how the rig was built. Its band holds "
    f"the fit to the simulation and an assumed allowance: {100 * OFFSET_ALLOWANCE:.0f} % of the "
    f"mean bearing load and {100 * CHANGE_ALLOWANCE:.0f} % of a load's change. It knows nothing "
    "of alignment errors beyond that, nor of end stops that the simulation lacks. Measure a few "
    "rows before you rely on it."
)


def folds_of(trials: Trials, rng: np.random.Generator, table: str) -> np.ndarray:
    """Each row's fold. Rows with the same pressures share one, so that none trains its repeat."""
    _, first, state = np.unique(
        trials.pressures_mpa, axis=0, return_index=True, return_inverse=True
    )
    if len(first) < FOLDS:
        raise InputError(
            f"Training needs {FOLDS} or more {table} rows with different pressures, and there "
            f"{'is' if len(first) == 1 else 'are'} {len(first)}. Add more trials."
        )
    # Dealt in blocks of the tables' order, so that each fold gets its share of each table.
    blocks = np.tile(np.arange(FOLDS), (len(first) // FOLDS + 1, 1))
    return rng.permuted(blocks, axis=1).ravel()[np.argsort(np.argsort(first))][state]


def half_width(scores: np.ndarray) -> float:
    """Half the band, in the unit of `scores`: held-out residuals, a row for each trial.

    It is the mean of two estimates. The conformal quantile assumes nothing, but is noisy on few
    rows. Student's t interval from the mean absolute residual is steady, but assumes normal errors.
    """
    sizes = np.abs(scores).ravel()
    quantile = conformal_quantile(sizes)
    # Capped, so that one mistyped load does not widen every band.
    spread = np.minimum(sizes, 2 * quantile).mean() * np.sqrt(np.pi / 2)
    return float(quantile + spread * stdtrit(len(scores), (1 + BAND) / 2)) / 2


def validation(
    rig: Rig, trials: Trials, table: str, predicted: np.ndarray, half_band: np.ndarray
) -> Validation:
    rows = f"{len(trials)} {table} rows, each predicted by a model trained without it"
    return Validation(rig, rows, trials, predicted, predicted - half_band, predicted + half_band)


def offset_allowance(simulated: Trials, kg_per_unit: np.ndarray) -> np.ndarray:
    """Misalignment moves weight between bearings, so all get the same allowance."""
    return OFFSET_ALLOWANCE * np.abs(simulated.loads * kg_per_unit).mean() / kg_per_unit
