import numpy as np
import pytest
from scipy.optimize import least_squares

from shaftwright.learning.least_squares import Damping, fit_batch, minimise


def test_rosenbrocks_valley_is_followed_to_its_minimum():
    def objective(x):
        residuals = np.array([10 * (x[1] - x[0] ** 2), 1 - x[0]])
        jacobian = np.array([[-20 * x[0], 10], [-1, 0]])
        return residuals @ residuals, lambda: (jacobian.T @ jacobian, jacobian.T @ residuals)

    levenberg = Damping(lambda hessian, factor: hessian + factor * np.eye(2), 1, 8, 6)
    best, cost = minimise(objective, np.array([-1.2, 1.0]), levenberg, 100)
    assert best == pytest.approx([1, 1], abs=1e-6)
    assert cost < 1e-12


def test_each_case_of_a_batch_ends_where_scipy_does():
    random, times = np.random.default_rng(0), np.linspace(0, 2, 12)
    measured = random.uniform(1, 3, (5, 1)) * np.exp(-random.uniform(0.5, 2, (5, 1)) * times)

    def model(unknowns):
        decay = np.exp(-unknowns[:, 1:] * times)
        jacobian = np.stack([decay, -unknowns[:, :1] * times * decay], axis=-1)
        return (unknowns[:, :1] * decay - measured) / 1e-3, jacobian / 1e-3

    for case, found in enumerate(fit_batch(model, np.ones((5, 2)), 1.0, 1e4, trials=30)):
        peer = least_squares(
            lambda x, case=case: np.r_[model(np.tile(x, (5, 1)))[0][case], 100 * (x - 1)], [1, 1]
        )
        assert found == pytest.approx(peer.x, abs=1e-3)
