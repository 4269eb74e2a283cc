"""A cubic spline. Importing SciPy's would take longer than all the rest of `shaft solve`."""

import numpy as np

from shaftwright.mechanics.beam import Array


def cubic_spline(x: Array, y: Array, at: Array) -> tuple[Array, Array]:
    """Values and slopes of the not-a-knot spline through two or more points, in rising `x`."""
    count, step = len(x), np.diff(x)
    chord, inner = np.diff(y) / step, np.arange(1, count - 1)
    # The unknowns are the curvatures at the points. Inner rows make the slope continuous.
    matrix = np.eye(count)
    matrix[inner, inner - 1], matrix[inner, inner + 1] = step[:-1], step[1:]
    matrix[inner, inner] = 2 * (step[:-1] + step[1:])
    if count == 3:  # one parabola
        matrix[[0, 2], 1] = -1
    elif count > 3:  # one cubic over the first two steps, and one over the last two
        matrix[0, :3] = step[1], -step[0] - step[1], step[0]
        matrix[-1, -3:] = step[-1], -step[-2] - step[-1], step[-2]
    curvature = np.linalg.solve(matrix, np.pad(6 * np.diff(chord), 1))
    span = x[1:-1].searchsorted(at)
    along, second, third = at - x[span], curvature[span], (np.diff(curvature) / step)[span]
    first = chord[span] - step[span] * (2 * second + curvature[span + 1]) / 6
    value = y[span] + along * (first + along * (second / 2 + along * third / 6))
    return value, first + along * (second + along * third / 2)
