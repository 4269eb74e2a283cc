"""A shaft line's equations, built once and solved for any number of offsets."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shaftwright.errors import InputError
from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.contact import ContactState, ContactSystem, TipsOver
from shaftwright.mechanics.line.equations import LineEquations
from shaftwright.mechanics.line.response import Response
from shaftwright.mechanics.supports import SETTLED_MM, CircleContact, NotSettled, contact_state

# A shaft at rest is taken as seated in a bearing while the side force is at most this share of the
# load. That is out by less than the radial clearance sideways, and keeps sweeps of offsets quick.
_SEATED = 1.0
# Likewise, a point that has barely lifted beside seated ones may pass its circle by this much.
_GRAZING_MM = 1e-3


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
        if not (self.loaded_sideways or offsets_port.any()):
            return Response(self, offsets, offsets_port, slopes, settled)
        both = self._in_both_planes((offsets, offsets_port, slopes), settled)
        return Response(self, offsets, offsets_port, slopes, *both)

    def run(
        self,
        *,
        raised_mm: ArrayLike | None = None,
        to_port_mm: ArrayLike | None = None,
        tilted_mrad: ArrayLike | None = None,
        coarse: bool = False,
    ) -> Response:
        """As `respond`, for one case, with the shaft on its films if the line's state is running.

        The `coarse` mesh is for searches. Its least film is good to a few per cent.
        """
        at_rest = self.respond(raised_mm=raised_mm, to_port_mm=to_port_mm, tilted_mrad=tilted_mrad)
        rpm = self.line.running_rpm
        if rpm is None:
            return at_rest
        from shaftwright.mechanics.line.running import RunningShaft  # SciPy is slow to import

        return RunningShaft(at_rest, 0.6 if coarse else 1.0).response(rpm)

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
        sideways = None
        if self.loaded_sideways or offsets_port.any():
            sideways = self._held_sideways(offsets_port, closed)[0].reshape(rhs.shape)
        return Response(self, offsets, offsets_port, slopes, held, sideways)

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

    def _held_sideways(self, offsets_port: Array, closed: NDArray[np.bool_]) -> tuple[Array, Array]:
        """The horizontal unknowns and lifts, a row for each case, with the `closed` points held."""
        count = len(self.owner)
        rhs = self.supported.rhs(self.horizontal, offsets_port[..., self.owner])
        rhs = rhs.reshape(-1, 3 * count)
        held = np.broadcast_to(closed.reshape(-1, count), (len(rhs), count))
        return ContactSystem(self.supported.matrix, np.zeros(count)).hold_each(held, rhs)

    def _in_both_planes(
        self, places: tuple[Array, Array, Array], vertical: ContactState
    ) -> tuple[ContactState, Array]:
        """The vertical state and the horizontal unknowns, with each point in its clearance circle.

        Where only offsets push a shaft at rest sideways, it stays in the bottom of each bearing,
        and the planes stay apart. Under side loads, or if that does not hold, it slides until each
        force is normal to its bore.
        """
        count, clearance, shape = len(self.owner), self.contacts.clearance, vertical.unknowns.shape
        closed, lifts = vertical.closed.reshape(-1, count), vertical.lifts.reshape(-1, count)
        turning = self.loaded_sideways or self.line.running_rpm is not None
        # A crankshaft lifts by micrometres. With no clearance to limit its play, letting it go
        # there would put a false step into the crank deflections that an engine is aligned by.
        guides = np.zeros(count, dtype=bool)
        if self.bedplate and not turning:
            guides[self.on_engine] = np.isinf(clearance[self.on_engine])
        sideways, side_lifts = self._held_sideways(places[1], closed | guides)
        unknowns, circles = vertical.unknowns.reshape(sideways.shape), np.isfinite(clearance)
        circles &= clearance > 0
        radius, in_bearing = clearance[circles] / 2, self.membership[circles]
        from_centre = (lifts[:, circles] - radius) ** 2 + side_lifts[:, circles] ** 2
        outside = from_centre > (radius + (SETTLED_MM if turning else _GRAZING_MM)) ** 2
        pressed = np.abs(unknowns[:, :count][:, circles]) @ in_bearing
        pushed = np.abs(sideways[:, :count][:, circles] @ in_bearing)
        slips = pushed > (0.0 if turning else _SEATED) * pressed + 1e-9
        sliding = np.flatnonzero(outside.any(axis=1) | slips.any(axis=1))
        if len(sliding):
            forces = np.stack([unknowns[sliding, :count], sideways[sliding, :count]], axis=1)
            contact = CircleContact(
                np.arange(count), clearance, forces, np.abs(forces).max(), guides
            )
            planes = self.planes(*(at.reshape(len(closed), -1)[sliding] for at in places))
            try:
                found = planes.settle([contact])
            except NotSettled:
                raise InputError(
                    f"{self.line.name}: the shaft finds no rest within its bearings' clearances. "
                    "Check the side loads and the sideways offsets."
                ) from None
            state = contact_state(*found, contact.closed)
            unknowns[sliding], sideways[sliding] = found[0]
            lifts[sliding], closed[sliding] = state.lifts, state.closed
        unknowns, of_points = unknowns.reshape(shape), vertical.lifts.shape
        state = ContactState(
            unknowns, unknowns[..., :count], lifts.reshape(of_points), closed.reshape(of_points)
        )
        return state, sideways.reshape(shape)


def _moves(values: ArrayLike, count: int, each: str) -> Array:
    moves = np.asarray(values, dtype=float)
    if moves.shape[-1:] != (count,) or not moves.size or not np.isfinite(moves).all():
        raise InputError(f"A move needs {count} finite numbers, one for each {each}.")
    return moves
