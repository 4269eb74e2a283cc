"""Natural modes, and the steady response to harmonic forces."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import linalg, sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import eigsh

from shaftwright.errors import InputError
from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.dynamics.elements import System

Complex = NDArray[np.complex128]

# Beyond this many degrees of freedom for each mode that is wanted, Lanczos is the quicker.
_SPARSE_FROM = 12
# A mode a million times above the first is round-off from a degree of freedom without mass.
_MASSLESS = 1e-12
_ENTRIES_AT_ONCE = 500_000


@dataclass(frozen=True)
class Modes:
    """In rising order. `shapes` is [dof, mode], each with a modal mass of 1."""

    rad_s: Array
    shapes: Array


def modes(system: System, count: int | None = None, rigid: int = 0) -> Modes:
    """The lowest `count` undamped modes at rest, after the system's `rigid` rigid-body modes.

    It solves M x = μ (K + σ M) x, which is most exact for the lowest modes and allows degrees of
    freedom without mass. So there may be fewer modes than were asked for.
    """
    mass, stiffness = system.mass, system.stiffness.real
    size, heavy = mass.shape[0], np.count_nonzero(mass.diagonal())
    wanted = min(heavy, size if count is None else count + rigid)
    if wanted <= rigid:
        return Modes(np.zeros(0), np.zeros((size, 0)))
    shift = 1e-4 * stiffness.trace() / mass.trace() if rigid else 0.0
    if heavy > _SPARSE_FROM * wanted + 100:
        start = np.random.default_rng(0).random(size)
        squares, shapes = eigsh(stiffness.tocsc(), wanted, mass, sigma=-1e-3 * shift, v0=start)
    else:
        inverse, shapes = linalg.eigh(mass.toarray(), (stiffness + shift * mass).toarray())
        real = np.flatnonzero(inverse > _MASSLESS * inverse[-1 - rigid])[-wanted:]
        squares, shapes = 1 / inverse[real] - shift, shapes[:, real] / np.sqrt(inverse[real])
    order = squares.argsort()[rigid:]
    return Modes(np.sqrt(squares[order].clip(0)), shapes[:, order])


def harmonic_response(
    system: System,
    rad_s: ArrayLike,
    forces: ArrayLike,
    varying: Sequence[tuple[sparse.csr_array, ArrayLike]] = (),
) -> Complex:
    """Solve (K - ω² M + i ω C) q = f at each frequency, for motions q exp(i ω t).

    `forces` broadcasts to [frequency, dof, case], and so is the result. Each of `varying` is a
    matrix that is added, with its factor at each frequency: i ω c for a damper that changes with
    speed. All frequencies make one banded matrix, so the work grows with the size and no faster.
    """
    omega, size = np.asarray(rad_s, float).ravel(), system.mass.shape[0]
    terms = [(system.stiffness, 1), (system.mass, -(omega**2)), (system.damping, 1j * omega)]
    matrices, factors = zip(*terms, *varying, strict=True)
    pattern = sparse.csr_array(sum(abs(matrix) for matrix in matrices))
    order = reverse_cuthill_mckee(pattern, symmetric_mode=True)
    rank = order.argsort()
    rows, columns = pattern.nonzero()
    width = int(np.abs(rank[rows] - rank[columns]).max(initial=0))
    bands = np.zeros((2 * width + 1, len(matrices), size), complex)
    for term, matrix in enumerate(matrices):
        entries = matrix.tocoo()
        entries.eliminate_zeros()
        row, column = rank[entries.row], rank[entries.col]
        np.add.at(bands[:, term], (width + row - column, column), entries.data)

    weights = np.column_stack([np.broadcast_to(np.ravel(at), omega.shape) for at in factors])
    loads = np.asarray(forces, complex)
    loads = np.broadcast_to(loads, (len(omega), size, loads.shape[-1]))
    response = np.empty(loads.shape, complex)
    step = max(_ENTRIES_AT_ONCE // (size * (len(bands) + loads.shape[2])), 1)
    for start in range(0, len(omega), step):
        some = slice(start, start + step)
        banded = (weights[some] @ bands).reshape(len(bands), -1)
        right = loads[some, order].reshape(-1, loads.shape[2])
        try:
            solved = linalg.solve_banded((width, width), banded, right, check_finite=False)
        except linalg.LinAlgError:
            raise InputError("The response at a resonance has no bound. Add damping.") from None
        response[some, order] = solved.reshape(-1, size, loads.shape[2])
    return response
