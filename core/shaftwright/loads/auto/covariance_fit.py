"""Fitting the error model to held-out residuals, by its maximum a posteriori estimate."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from shaftwright.loads.auto.covariance import ErrorModel, FitUncertainty

# The sources of error, in the order of `FitUncertainty.covariance`. Each has a log-normal prior:
# the median of its variance, and the standard deviation of the logarithm.
_SOURCES = np.array(
    [
        (1.0, 0.7),  # each output's fitted weights
        (0.2, 1.5),  # the same, where all outputs err together
        (1.0, 0.7),  # the gaps of the end stops
        (1e-3, 3.0),  # the forces of the end stops
        (1e-6, 3.0),  # the pressure sensors
        (1e-5, 4.0),  # what the mechanics leave out, which grows with the change of pressure
        (1e-5, 4.0),  # a drift common to all gauges
    ]
)
# Standard deviations of a log noise variance: shared by sensors of one kind, and a sensor's own.
_SHARED_NOISE_STD, _OWN_NOISE_STD = 0.7, 0.35
_DEGREES_OF_FREEDOM = 10
_MOST_FACTORS, _ROWS_PER_FACTOR = 3, 13


def prior_error_model(noise: np.ndarray, influence: np.ndarray, load_count: int) -> ErrorModel:
    return ErrorModel(_SOURCES[:, 0], noise, np.zeros((len(noise), 0)), influence, load_count)


def select_error_model(prior: ErrorModel, fit: FitUncertainty, residuals: np.ndarray) -> ErrorModel:
    """Forward selection: a latent factor is added while it lowers the deviance by 3 per output."""
    best, deviance = fit_error_model(prior, prior, fit, residuals)
    outputs, known = residuals.shape[1], np.nan_to_num(residuals)
    whole_rows = int(np.isfinite(residuals).all(axis=1).sum())
    for _ in range(min(_MOST_FACTORS, outputs - 1, whole_rows // _ROWS_PER_FACTOR)):
        excess = known.T @ known / len(known) - np.median(best.covariance(fit), axis=0)
        eigenvalues, eigenvectors = np.linalg.eigh(excess)
        loading = eigenvectors[:, -1:] * np.sqrt(abs(eigenvalues[-1])) / 2
        start = replace(best, loadings=np.hstack([best.loadings, loading]))
        richer, richer_deviance = fit_error_model(start, prior, fit, residuals)
        if richer_deviance > deviance - 3 * outputs:
            break
        best, deviance = richer, richer_deviance
    return best


def fit_error_model(
    start: ErrorModel, prior: ErrorModel, fit: FitUncertainty, residuals: np.ndarray
) -> tuple[ErrorModel, float]:
    """The best model with as many factors as `start`, and its deviance, by L-BFGS-B.

    A row r of n readings follows Student's t, and adds log|Σ| + (ν + n) log(1 + rᵀΣ⁻¹r / (ν − 2)).
    """
    read, nu = np.isfinite(residuals), _DEGREES_OF_FREEDOM
    known, counts = np.where(read, residuals, 0), read.sum(axis=1)
    both = read[:, :, None] & read[:, None]
    sources, outputs = len(_SOURCES), residuals.shape[1]
    parts = [fit.covariance(one, prior.influence, prior.load_count) for one in np.eye(sources)]
    terms = np.stack(parts).reshape(sources, -1)
    unread = np.eye(outputs) * ~both
    mean = np.log(np.append(prior.source_variances, prior.noise))
    is_load = np.arange(outputs) < prior.load_count
    of_logs = np.diag(np.append(_SOURCES[:, 1], np.full(outputs, _OWN_NOISE_STD)) ** 2)
    of_logs[sources:, sources:] += _SHARED_NOISE_STD**2 * (is_load[:, None] == is_load)
    precision, unit = np.linalg.inv(of_logs), np.sqrt(prior.noise)[:, None]

    def unpack(parameters: np.ndarray) -> ErrorModel:
        variances, noise = np.split(np.exp(parameters[: len(mean)]), [sources])
        loadings = unit * parameters[len(mean) :].reshape(start.loadings.shape)
        return replace(prior, source_variances=variances, noise=noise, loadings=loadings)

    def deviance_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        now = unpack(parameters)
        covariance = (now.source_variances @ terms).reshape(both.shape) + np.diag(now.noise)
        covariance = both * (covariance + now.loadings @ now.loadings.T) + unread
        inverse = np.linalg.inv(covariance)
        weighted = (inverse @ known[..., None])[..., 0]
        mahalanobis = np.sum(weighted * known, axis=1)
        deviance = np.linalg.slogdet(covariance)[1].sum()
        deviance += (nu + counts) @ np.log1p(mahalanobis / (nu - 2))
        weighted *= np.sqrt((nu + counts) / (nu - 2 + mahalanobis))[:, None]
        by_covariance = both * (inverse - weighted[:, :, None] * weighted[:, None])
        total, offset = by_covariance.sum(axis=0), parameters[: len(mean)] - mean
        by_sources = now.source_variances * (terms @ by_covariance.ravel())
        by_logs = np.append(by_sources, now.noise * np.diag(total)) + 2 * precision @ offset
        gradient = np.append(by_logs, 2 * unit * (total @ now.loadings))
        return deviance + offset @ precision @ offset, gradient

    first = np.append(np.log(np.append(start.source_variances, start.noise)), start.loadings / unit)
    bounds = [(each - 8, each + 14) for each in mean] + [(-1e3, 1e3)] * start.loadings.size
    options = {"ftol": 2e-5, "maxiter": 60}
    best = minimize(deviance_and_gradient, first, jac=True, bounds=bounds, options=options)
    return unpack(best.x), float(best.fun)
