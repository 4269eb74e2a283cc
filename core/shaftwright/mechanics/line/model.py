"""A shaft line's equations, built once and solved for any number of offsets."""

import numpy as np
from numpy.typing import ArrayLike

from shaftwright.errors import InputError
from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.contact import ContactState, TipsOver
from shaftwright.mechanics.line.equations import LineEquations
from shaftwright.mechanics.line.response import Response


class LineModel(LineEquations):
    def respond(
        self,
        *,
        raised_mm: ArrayLike | None = None,
        to_port_mm: ArrayLike | None = None,
        tilted_mrad: ArrayLike | None = None,
        heights_mm: ArrayLike | None = None,
    ) -> Response:
        """Solve with bearings, or the whole engine, moved from where the line has them.

        The last axis runs over the bearings, or over h1, h2 and h3. Axes before it are cases.
        """
        places = [self.offsets_mm, self.offsets_port_mm, self.slopes_mrad]
        for index, move in enumerate((raised_mm, to_port_mm, tilted_mrad)):
            if move is not None:
                places[index] = places[index] + _moves(move, len(self.line.bearings), "bearing")
        if heights_mm is not None:
            places = [at + by for at, by in zip(places, self.engine_move(heights_mm), strict=True)]
        alike = places[0].shape == places[1].shape == places[2].shape
        offsets, offsets_port, slopes = places if alike else np.broadcast_arrays(*places)

        rhs = self.supported.rhs(self.vertical, self.seats_mm(offsets, slopes))
        try:
            settled = self.contacts.settle(rhs)
        except TipsOver as error:
            bearing = self.line.bearings[self.owner[error.contact]].name
            raise TipsOver(
                f"{self.line.name}: the shaft would tip over, lifting off bearing '{bearing}', "
                "because its bearings do not lie on both sides of its centre of load. Add a "
                "bearing, or give this one a clearance_mm so that its cap holds the shaft down."
            ) from None
        return Response(self, offsets, offsets_port, slopes, settled)

    def respond_held(
        self, raised_mm: Array, tilted_mrad: Array, lifts_mm: Array | float = 0.0
    ) -> Response:
        """As `respond`, but linear: each contact point holds the shaft both ways, at this lift."""
        offsets, slopes = self.offsets_mm + raised_mm, self.slopes_mrad + tilted_mrad
        seats = self.seats_mm(offsets, slopes) + lifts_mm
        closed = np.ones(len(self.owner), dtype=bool)
        rhs = self.supported.rhs(self.vertical, seats)
        unknowns = self.contacts.hold(closed, np.atleast_2d(rhs)).reshape(rhs.shape)
        held = ContactState(unknowns, unknowns[..., : len(closed)], 0 * seats + lifts_mm, closed)
        offsets_port = np.broadcast_to(self.offsets_port_mm, offsets.shape)
        return Response(self, offsets, offsets_port, slopes, held)

    def engine_move(self, heights_mm: ArrayLike) -> tuple[Array, Array, Array]:
        """How far each bearing rises, goes to port and tilts when h1, h2 and h3 change."""
        engine = self.line.engine
        if engine is None:
            raise InputError(f"{self.line.name}: the line has no engine to move. Add an [engine].")
        heights = _moves(heights_mm, 3, "of h1, h2 and h3")
        moves = np.array([bearing.engine for bearing in self.line.bearings])
        plane = engine.plane([bearing.x_mm for bearing in self.line.bearings])
        slope, shift = engine.move(heights)
        return heights @ plane.T * moves, shift[..., None] * moves, slope[..., None] * moves


def _moves(values: ArrayLike, count: int, each: str) -> Array:
    moves = np.asarray(values, dtype=float)
    if moves.shape[-1:] != (count,) or not moves.size or not np.isfinite(moves).all():
        raise InputError(f"A move needs {count} finite numbers, one for each {each}.")
    return moves
