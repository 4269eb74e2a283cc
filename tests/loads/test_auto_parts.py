"""The mechanics and the statistics inside `auto`, against closed forms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaftwright.loads.auto.covariance import FitUncertainty
from shaftwright.loads.auto.covariance_fit import prior_error_model
from shaftwright.loads.auto.prior import GAP, SuspensionPrior
from shaftwright.loads.auto.ridge import WeightGroup, fit_ridge
from shaftwright.loads.auto.suspension import Suspension, raft_compliance

PLAN = np.column_stack([np.repeat(np.linspace(-1, 1, 4), 2), np.tile([-1.0, 1.0], 4)])


def test_a_beam_on_three_springs_bends_as_the_textbook_says():
    plan = np.array([[-1.0, 0], [0, 0], [1, 0]])
    compliance = raft_compliance(plan, np.ones(3), np.array([3.0, 0, 0]))
    # On its end springs alone: L³/48EI, and half a spring's travel. The middle one is in parallel.
    span = 3.0 * 2**3 / 48 + 0.5
    assert compliance[1, 1] == pytest.approx(1 / (1 + 1 / span), rel=1e-4)


def test_one_spring_lands_on_its_stop():
    one = np.ones(1)
    suspension = Suspension(np.eye(1), one, 0.0, 9.0, 0.2 * one, 0.05 * one, True)
    settled = suspension.settle(np.array([[-0.1], [-0.5]]))
    assert settled.heights[:, 0] == pytest.approx([-0.1, -0.23])
    assert settled.stop_forces[:, 0] == pytest.approx([0, 0.27])
    gaps = np.random.default_rng(0).normal(0.2, 0.05, 200_000)
    forces = 0.9 * np.maximum(0.22 - gaps, 0)
    contact = suspension.contact(np.array([[-0.22]]))
    assert contact.stop_forces.item() == pytest.approx(forces.mean(), rel=0.01)
    assert contact.stop_variance.item() == pytest.approx(forces.var(), rel=0.02)
    assert contact.probability.item() == pytest.approx((forces > 0).mean(), rel=0.01)


@given(st.integers(0, 10_000))
def test_the_raft_is_in_equilibrium_and_no_stop_pulls(seed):
    rng = np.random.default_rng(seed)
    prior = SuspensionPrior.of(PLAN, rng.uniform(-0.3, 0.3, 8), None)
    values = prior.mean + 0.5 * prior.std * rng.normal(size=len(prior.mean))
    suspension, change = prior.suspension(values, True), rng.uniform(-0.6, 0.3, (20, 8))
    settled = suspension.settle(change)
    stiffness = suspension.stiffness + suspension.stiffening * change
    forces = change - stiffness * settled.heights + settled.stop_forces
    assert forces @ np.column_stack([np.ones(8), PLAN]) == pytest.approx(0, abs=1e-3)
    assert (settled.stop_forces >= 0).all()
    assert (settled.touching == (settled.heights < -suspension.gaps)).all()


def test_the_jacobian_matches_finite_differences():
    prior = SuspensionPrior.of(PLAN, np.linspace(-0.2, 0.2, 8), None)
    values, change = prior.mean.copy(), np.random.default_rng(1).uniform(-0.5, 0.2, (10, 8))
    values[GAP] = np.log(0.15)
    suspension = prior.suspension(values, True)
    settled = suspension.settle(change)
    assert settled.touching.any()
    jacobian = np.linalg.solve(
        suspension.system_matrix(settled.added_stiffness),
        prior.forcing_jacobian(values, change, settled),
    )
    for place, step in enumerate(1e-5 * np.eye(len(values))):
        moved = prior.suspension(values + step, True).settle(change).net_forces
        assert jacobian[:, :, place] == pytest.approx((moved - settled.net_forces) / 1e-5, abs=2e-4)


def test_the_evidence_finds_the_noise_and_drops_a_useless_group():
    rng = np.random.default_rng(0)
    features, weights = rng.normal(size=(200, 30)), rng.normal(size=(5, 3)) / 2
    targets = features[:, :5] @ weights + rng.normal(0, 0.1, (200, 3))
    fit = fit_ridge(
        features,
        targets,
        [WeightGroup(np.eye(30)[:, :5], 0.1), WeightGroup(np.eye(30)[:, 5:], 0.1)],
    )
    assert np.sqrt(fit.noise) == pytest.approx(0.1, rel=0.15)
    assert fit.weights[:5] == pytest.approx(weights, abs=0.03)
    assert np.abs(fit.weights[5:]).max() < 0.006


def test_gauges_correct_the_loads_by_the_gaussian_conditional():
    rng = np.random.default_rng(0)
    errors = prior_error_model(np.full(6, 0.01), rng.normal(size=(4, 6)), 2)
    fit = FitUncertainty(*(rng.random((8, size)) for size in (6, 4, 4)), rng.random(8))
    residuals = np.where(rng.random((8, 4)) < 0.4, np.nan, rng.normal(size=(8, 4)))
    shift, variance, used = errors.correct(fit, residuals)
    assert (used == np.isfinite(residuals)).all()
    for row, whole in enumerate(errors.covariance(fit)):
        read = 2 + np.flatnonzero(used[row])
        gain = whole[:2, read] @ np.linalg.inv(whole[np.ix_(read, read)])
        assert shift[row] == pytest.approx(gain @ residuals[row, used[row]], abs=1e-4)
        assert variance[row] == pytest.approx(np.diag(whole[:2, :2] - gain @ whole[read, :2]), 1e-4)
