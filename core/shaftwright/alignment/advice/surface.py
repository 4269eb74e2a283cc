"""A design table as a function of the three heights.

A shaft on one-sided bearings is linear in the heights until a bearing lifts, and linear again
after it. So the table is fitted by a plane plus a few hinges that all readings share. Unlike an
interpolation, that finds a kink between the rows of a coarse grid and extends beyond the table.
"""

from dataclasses import dataclass

import numpy as np

from shaftwright.learning.least_squares import Damping, NormalEquations, minimise

_MOST_HINGES = 10
_ROWS_PER_HINGE = 7
_ROWS_FITTED = 2000
_ROWS_SEARCHED = 400
_CLOSE_ENOUGH = 2e-3
# Keeps two hinges from cancelling each other inside the table and diverging outside it.
_RIDGE = 1e-6


@dataclass(frozen=True)
class Surface:
    plane: np.ndarray
    """(4, readings): the slopes along h1, h2 and h3, then the constant."""
    hinges: np.ndarray
    """(4, hinges): a hinge acts where this plane is positive."""
    bends: np.ndarray
    """(hinges, readings): what each hinge adds."""
    misfit: np.ndarray
    """The root mean square of what the fit leaves, for each reading."""

    def readings(self, heights: np.ndarray) -> np.ndarray:
        """The readings (..., readings) at `heights` (..., 3)."""
        flat = heights.reshape(-1, 3)
        past = np.maximum(flat @ self.hinges[:3] + self.hinges[3], 0)
        values = flat @ self.plane[:3] + self.plane[3] + past @ self.bends
        return values.reshape(*heights.shape[:-1], -1)

    def jacobian(self, heights: np.ndarray) -> np.ndarray:
        """The influence numbers (..., readings, 3) at `heights` (..., 3)."""
        acting = heights.reshape(-1, 3) @ self.hinges[:3] + self.hinges[3] > 0
        each = self.bends[:, :, None] * self.hinges[:3].T[:, None, :]
        added = acting @ each.reshape(len(each), self.plane[:3].size)
        return self.plane[:3].T + added.reshape(*heights.shape[:-1], -1, 3)


def fit_surface(heights: np.ndarray, values: np.ndarray, seated: np.ndarray) -> Surface:
    """Fit a table. `seated` marks the rows in which no bearing has lifted."""
    points = np.c_[heights, np.ones(len(heights))]
    if len(points) < 4 + _ROWS_PER_HINGE and np.linalg.matrix_rank(points[seated]) == 4:
        # Too few rows to place a hinge, and those beyond it would tilt the plane.
        points, values = points[seated], values[seated]
    order = np.random.default_rng(0).permutation(len(points))[:_ROWS_FITTED]
    points, values = points[order], values[order]
    spread = np.maximum(values.std(axis=0), 1e-6 * np.abs(values).max(axis=0) + 1e-12)
    centre = values.mean(axis=0)
    scaled = (values - centre) / spread
    fit = _solve(points, scaled, np.empty((4, 0)))
    for _ in range(min(_MOST_HINGES, (len(points) - 4) // _ROWS_PER_HINGE)):
        if fit.residuals.std(axis=0).max() < _CLOSE_ENOUGH:
            break
        bent = _refined(points, scaled, np.c_[fit.hinges, _best_new_hinge(points, fit)])
        # The Bayesian information criterion, and a gain that is worth the time.
        if bent.error > fit.error * min(0.9, len(points) ** (-4 / len(points))):
            break
        fit = bent
    weights = fit.weights * spread
    weights[3] += centre
    return Surface(weights[:4], fit.hinges, weights[4:], fit.residuals.std(axis=0) * spread)


@dataclass(frozen=True)
class _HingeFit:
    hinges: np.ndarray
    features: np.ndarray
    gram: np.ndarray
    weights: np.ndarray
    residuals: np.ndarray
    error: float


def _solve(points: np.ndarray, values: np.ndarray, hinges: np.ndarray) -> _HingeFit:
    hinges = hinges / np.linalg.norm(hinges[:3], axis=0)
    features = np.c_[points, np.maximum(points @ hinges, 0)]
    ridge = np.r_[np.zeros(4), np.full(hinges.shape[1], _RIDGE * len(points))]
    gram = features.T @ features + np.diag(ridge)
    weights = np.linalg.solve(gram, features.T @ values)
    residuals = values - features @ weights
    error = float(np.sum(residuals**2) + ridge @ np.sum(weights**2, axis=1))
    return _HingeFit(hinges, features, gram, weights, residuals, error)


def _best_new_hinge(points: np.ndarray, fit: _HingeFit) -> np.ndarray:
    """A bearing lifts on a plane normal to its load's gradient, so those gradients are tried."""
    points, residuals = points[:_ROWS_SEARCHED], fit.residuals[:_ROWS_SEARCHED]
    gradients = fit.weights[:3, np.argsort(-residuals.std(axis=0))[:6]]
    normals = np.c_[gradients, fit.hinges[:3], np.eye(3), [1, 1, 0], [1, 1, -2], [1, 1, 1]]
    normals = normals / (np.linalg.norm(normals, axis=0) + 1e-12)
    along = points[:, :3] @ normals
    low, high = along.min(axis=0), along.max(axis=0)
    places = low + np.linspace(0.06, 0.94, 12)[:, None] * (high - low)
    tried = np.r_[np.tile(normals, len(places)), -places.reshape(1, -1)]
    new = np.maximum(points @ tried, 0)
    basis = np.linalg.qr(fit.features[:_ROWS_SEARCHED])[0]
    new -= basis @ (basis.T @ new)
    size = np.sum(new**2, axis=0) + _RIDGE * len(points)
    gain = np.sum((new.T @ residuals) ** 2, axis=1) / size
    return np.asarray(tried[:, np.argmax(gain)])


def _refined(points: np.ndarray, values: np.ndarray, hinges: np.ndarray) -> _HingeFit:
    """Move all hinges by Marquardt's steps, with the weights solved for (variable projection)."""

    def objective(unknowns: np.ndarray) -> tuple[float, NormalEquations]:
        tried = unknowns.reshape(-1, 4).T
        fit = _solve(points, values, tried)

        def normal_equations() -> tuple[np.ndarray, np.ndarray]:
            acting = (fit.features[:, 4:] > 0) / np.linalg.norm(tried[:3], axis=0)
            jacobian = (acting[:, :, None] * points[:, None, :]).reshape(len(points), -1)
            shared = fit.features.T @ jacobian
            bends = np.repeat(fit.weights[4:], 4, axis=0)
            projected = jacobian.T @ jacobian - shared.T @ np.linalg.solve(fit.gram, shared)
            return projected * (bends @ bends.T), -np.sum(jacobian.T @ fit.residuals * bends, 1)

        return fit.error, normal_equations

    def marquardt(hessian: np.ndarray, factor: np.ndarray) -> np.ndarray:
        scale = np.diag(hessian)
        return np.asarray(hessian + factor * np.diag(scale + 1e-4 * scale.max() + 1e-12))

    damping = Damping(marquardt, start=1e-3, increase=20, decrease=5)
    best, _ = minimise(
        objective, hinges.T.ravel(), damping, 10, settled=lambda old, new: new > 0.98 * old
    )
    return _solve(points, values, best.reshape(-1, 4).T)
