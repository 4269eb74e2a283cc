"""Contact with clearance and lift-off, solved exactly: a contact is closed or it is open.

No spring stands in for a rigid seat, and each pattern of closed contacts is solved afresh from the
full equations, so no error is carried from one pattern to the next.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from shaftwright.errors import InputError

Array = NDArray[np.float64]
Seats = NDArray[np.int8]

# Where a contact rests. The value is also the sign of the force that it can give.
BOTTOM, OPEN, TOP = 1, 0, -1

_ROUND_OFF = 1e-12
_BLOCK_ROUNDS = 25


class TipsOver(InputError):
    """The contacts cannot hold the body in equilibrium."""

    def __init__(self, message: str, contact: int = 0) -> None:
        super().__init__(message)
        self.contact = contact


@dataclass(frozen=True)
class ContactState:
    unknowns: Array
    forces: Array
    lifts: Array
    closed: NDArray[np.bool_]


@dataclass(frozen=True)
class ContactSystem:
    """Linear equations whose first `len(clearance)` unknowns are contact forces.

    The same number of first rows give the lifts, `matrix @ unknowns - rhs`, and the other rows hold
    exactly. A lift lies between 0 and its clearance (infinite: one-sided; 0: held both ways). The
    force pushes at 0, vanishes between and pulls at the top. `matrix` serves every case or is
    stacked, one a case. The body needs `rigid_modes` closed contacts to stand, among the first
    `holding` of them (by default, all).
    """

    matrix: Array
    clearance: Array
    rigid_modes: int = 0
    holding: int | None = None

    def settle(self, rhs: Array, closed: NDArray[np.bool_] | None = None) -> ContactState:
        """Solve for one right-hand side, or for each row of many.

        `closed` is a first guess on which the body stands. It changes only the time taken.
        """
        count = len(self.clearance)
        cases = rhs.reshape(-1, rhs.shape[-1])
        seats = np.full((len(cases), count), BOTTOM, dtype=np.int8)
        if closed is None:
            unknowns, lifts = _solved(self.matrix, cases), np.zeros(seats.shape)
            wrong = np.flatnonzero((unknowns[:, :count] < 0).any(axis=1))
        else:
            seats[:, ~closed] = OPEN
            (unknowns, lifts), wrong = self._solve(seats, cases), np.arange(len(cases))
        if len(wrong):
            guess = seats[wrong], unknowns[wrong], lifts[wrong]
            found = self._of(wrong)._search(cases[wrong], *guess)
            seats[wrong], unknowns[wrong], lifts[wrong] = found
        shape = (*rhs.shape[:-1], count)
        return ContactState(
            unknowns.reshape(rhs.shape),
            unknowns[:, :count].reshape(shape),
            lifts.reshape(shape),
            (seats != OPEN).reshape(shape),
        )

    def hold(self, closed: NDArray[np.bool_], rhs: Array) -> Array:
        """The unknowns for each row of `rhs`, with the `closed` contacts held both ways.

        The entry of `rhs` for any other contact is the force applied there.
        """
        return _solved(_opened(self.matrix, ~closed), rhs)

    def hold_each(self, closed: NDArray[np.bool_], rhs: Array) -> tuple[Array, Array]:
        """As `hold`, with a row of `closed` for each case, no applied forces, and the lifts too."""
        return self._solve(np.where(closed, BOTTOM, OPEN).astype(np.int8), rhs)

    def _of(self, cases: NDArray[np.intp] | int) -> "ContactSystem":
        return self if self.matrix.ndim == 2 else replace(self, matrix=self.matrix[cases])

    def _search(
        self, cases: Array, seats: Seats, unknowns: Array, lifts: Array
    ) -> tuple[Seats, Array, Array]:
        """From a guess at the seats, with its unknowns and lifts, to the right ones."""
        for at in self._switch_all_at_once(cases, seats, unknowns, lifts):
            seats[at], unknowns[at], lifts[at] = self._of(at)._release_one_by_one(cases[at])
        forces, is_open = unknowns[:, : len(self.clearance)], seats == OPEN
        forces[is_open | ((seats * forces < 0) & (self.clearance > 0))] = 0.0
        lifts = np.where(is_open, lifts.clip(0.0, self.clearance), self._lifts_at(seats))
        return seats, unknowns, lifts

    def _switch_all_at_once(
        self, cases: Array, seats: Seats, unknowns: Array, lifts: Array
    ) -> list[int]:
        """Block pivoting, in place. Quick, but it can cycle: return the cases left unsettled."""
        pending = np.arange(len(cases))
        slack = _ROUND_OFF * np.abs(cases).max(axis=1, keepdims=True)
        unsettled: list[int] = []
        for _ in range(_BLOCK_ROUNDS):
            tried, raised, room = seats[pending], lifts[pending], slack[pending]
            better = np.where(self._pull(tried, unknowns[pending], room) > 0, OPEN, tried)
            better[(tried == OPEN) & (raised < -room)] = BOTTOM
            better[(tried == OPEN) & (raised > self.clearance + room)] = TOP
            seats[pending] = better
            changed = (better != tried).any(axis=1)
            stands = self._stands(better != OPEN)
            unsettled += pending[changed & ~stands].tolist()
            pending = pending[changed & stands]
            if not len(pending):
                break
            solved = self._of(pending)._solve(seats[pending], cases[pending])
            unknowns[pending], lifts[pending] = solved
        return unsettled + pending.tolist()

    def _release_one_by_one(self, rhs: Array) -> tuple[Seats, Array, Array]:
        """The active-set method: lift the contact that pulls hardest until it is free.

        Each step lowers the energy and no step leaves a mechanism, so it ends.
        """
        count = len(self.clearance)
        seats = np.full(count, BOTTOM, dtype=np.int8)
        driven, driven_lift = None, 0.0
        for _ in range(50 * (count + 1)):
            if driven is None:
                unknowns, lifts = self._solve(seats[None], rhs[None])
                pull = self._pull(seats[None], unknowns, _ROUND_OFF * np.abs(rhs).max())[0]
                if not pull.any():
                    return seats, unknowns[0], lifts[0]
                driven = int(pull.argmax())
                driven_lift = float(self._lifts_at(seats)[driven])

            sides = np.stack([self._closed_rhs(seats, rhs), np.zeros_like(rhs)])
            sides[:, driven] = rhs[driven] + driven_lift, seats[driven]
            now, rate = self.hold(seats != OPEN, sides)
            lift_now, lift_rate = (
                self.matrix[:count] @ now - rhs[:count],
                self.matrix[:count] @ rate,
            )

            moving = (seats == OPEN) & (lift_rate != 0)
            moving[driven] = True
            room = np.where(lift_rate > 0, self.clearance - lift_now, lift_now).clip(0.0)
            travel = np.divide(room, np.abs(lift_rate), out=np.full(count, np.inf), where=moving)
            first = int(travel.argmin())
            resists = self._stands((seats != OPEN) & ~moving) and rate[driven] != 0
            if resists and abs(now[driven] / rate[driven]) <= travel[first]:
                seats[driven], driven = OPEN, None
            elif np.isinf(travel[first]):
                raise TipsOver("The body would tip over: its supports cannot hold it.", driven)
            else:
                driven_lift += seats[driven] * travel[first]
                seats[first] = TOP if lift_rate[first] > 0 else BOTTOM
                driven = None if first == driven else driven
        raise InputError("The contacts do not settle. Check for supports that nearly coincide.")

    def _solve(self, seats: Seats, rhs: Array) -> tuple[Array, Array]:
        """Unknowns and lifts for each row of seats. Equal rows share a factorisation."""
        matrix, count, sides = self.matrix, len(self.clearance), self._closed_rhs(seats, rhs)
        if matrix.ndim == 3:
            unknowns = self.hold(seats != OPEN, sides)
            return unknowns, np.matvec(matrix[:, :count], unknowns) - rhs[:, :count]
        unknowns = np.empty(rhs.shape)
        for rows in _alike(seats != OPEN):
            unknowns[rows] = self.hold(seats[rows][0] != OPEN, sides[rows])
        return unknowns, unknowns @ matrix[:count].T - rhs[:, :count]

    def _stands(self, closed: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return closed[..., : self.holding].sum(axis=-1) >= self.rigid_modes

    def _closed_rhs(self, seats: Seats, rhs: Array) -> Array:
        sides = rhs.copy()
        contacts = sides[..., : len(self.clearance)]
        contacts += self._lifts_at(seats)
        contacts[seats == OPEN] = 0.0
        return sides

    def _lifts_at(self, seats: Seats) -> Array:
        return np.where(seats == TOP, self.clearance, 0.0)

    def _pull(self, seats: Seats, unknowns: Array, slack: Array) -> Array:
        """The force of each contact in the direction that it cannot give, beyond round-off."""
        forces = unknowns[:, : len(self.clearance)]
        slack = np.maximum(_ROUND_OFF * np.abs(forces).max(axis=1, keepdims=True), slack)
        pull = -seats * forces
        return np.where((pull > slack) & (self.clearance > 0), pull, 0.0)


def _solved(matrix: Array, rhs: Array) -> Array:
    """The unknowns for each row of `rhs`."""
    if matrix.ndim == 3:
        return np.asarray(np.linalg.solve(matrix, rhs[..., None])[..., 0])
    if len(rhs) > 2 * len(matrix):
        # One matrix product is several times faster than this many triangular solves.
        return rhs @ np.linalg.inv(matrix).T
    return np.asarray(np.linalg.solve(matrix, rhs.T).T)


def _opened(matrix: Array, is_open: NDArray[np.bool_]) -> Array:
    """The equations with each open contact's row saying what its force is."""
    if not is_open.any():
        return matrix
    opened = matrix.copy()
    rows = is_open.nonzero()
    opened[rows] = 0.0
    opened[(*rows, rows[-1])] = 1.0
    return opened


def _alike(patterns: NDArray[np.bool_]) -> list[slice] | list[NDArray[np.intp]]:
    """The rows of `patterns` in groups of equal ones."""
    if (patterns == patterns[0]).all():
        return [slice(None)]
    packed = np.packbits(patterns, axis=1)
    order = np.lexsort(packed.T)
    changes = (packed[order[1:]] != packed[order[:-1]]).any(axis=1)
    return np.split(order, changes.nonzero()[0] + 1)
