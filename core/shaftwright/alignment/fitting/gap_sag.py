"""Gap and sag at open flanges, with each piece of shaft on its bearings and temporary supports."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from shaftwright.alignment.fitting.attitude import Attitude, FlangeReading
from shaftwright.alignment.measurements.sheets import Floats, Settings, match_name, tidied
from shaftwright.errors import InputError
from shaftwright.mechanics.contact import TipsOver
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.result_tables import result_table
from shaftwright.mechanics.parts import Flange
from shaftwright.results import ResultTable, Verdict

SIGNS = (
    "Sag is positive with the aft flange high, and gap with the wider opening at the bottom. "
    "Horizontally, they are positive with the aft flange to port and the opening to starboard."
)


class Opening(Settings):
    """How the line stands while gap and sag are read."""

    flanges: tuple[str, ...] = ()
    """Those that are open. By default all."""
    without: tuple[str, ...] = ()
    """Temporary supports and loads that have been taken away."""
    condition: str | None = None


@dataclass(frozen=True)
class Support:
    name: str
    x_mm: float
    temporary: bool
    engine: bool
    offset_mm: float
    load_kN: float
    lifted: bool


@dataclass(frozen=True, eq=False)
class ShaftPiece:
    supports: tuple[Support, ...]
    x_mm: Floats
    deflection_mm: Floats

    @property
    def is_engine(self) -> bool:
        return any(support.engine for support in self.supports)


@dataclass(frozen=True)
class OpenFlange:
    name: str
    x_mm: float
    diameter_mm: float
    reading: FlangeReading


@dataclass(frozen=True)
class OpenLine:
    """Flange `i` lies between the pieces `i` and `i + 1`."""

    line: ShaftLine
    flanges: tuple[OpenFlange, ...]
    pieces: tuple[ShaftPiece, ...]

    @property
    def engine_flange(self) -> OpenFlange:
        for flange, piece in zip(self.flanges, self.pieces[1:], strict=True):
            if piece.is_engine:
                return flange
        raise InputError(
            f"{self.line.name}: no open flange lies aft of an engine. Add one, and mark the main "
            "bearings with engine = true."
        )

    @property
    def supports(self) -> list[Support]:
        return [support for piece in self.pieces for support in piece.supports]

    @property
    def notes(self) -> tuple[str, ...]:
        supports = self.supports
        held = [f"Only its cap holds the shaft in {s.name}." for s in supports if s.load_kN < -1e-6]
        return (*held, *(f"The shaft does not rest on {s.name}." for s in supports if s.lifted))

    def pivot_mm(self, piece: int) -> Floats:
        """(x, to port, up): the middle of an engine's underside, or else a piece's aft flange."""
        engine = self.line.engine
        if engine and self.pieces[piece].is_engine:
            middle = engine.bedplate_x_mm + engine.bedplate_length_mm / 2
            return np.array([middle, 0, -engine.crank_height_mm])
        return np.array([self.pieces[piece].x_mm[0], 0, 0])

    def reading_at(self, attitude: Attitude) -> FlangeReading:
        """What the engine's flange reads with the engine so far from its design position."""
        flange = self.engine_flange
        centre = [flange.x_mm, 0, 0] - self.pivot_mm(self.flanges.index(flange) + 1)
        return flange.reading + attitude.flange_change(centre, flange.diameter_mm)

    @property
    def conclusion(self) -> Verdict:
        values = " ".join(f"{at.name}: {at.reading}." for at in self.flanges)
        left = ("the design's limits", "the loads on the temporary supports")
        return Verdict("Gap and sag for the design offsets", "neutral", values, left)

    def tables(self) -> list[ResultTable]:
        flanges = (
            {"Flange": at.name, "Diameter [mm]": at.diameter_mm, **at.reading.row(4)}
            for at in self.flanges
        )
        supports = (
            {"Support": at.name, "Kind": "temporary" if at.temporary else "bearing"}
            | {"x [mm]": at.x_mm, "Offset [mm]": at.offset_mm, "Load [kN]": at.load_kN}
            | {"Contact": "LIFTED" if at.lifted else "touching"}
            for at in self.supports
        )
        return [
            result_table("Gap and sag", flanges),
            result_table("Supports of the uncoupled line", supports),
        ]

    def to_dict(self) -> dict[str, Any]:
        flanges = [
            {"name": at.name, "x_mm": at.x_mm, "diameter_mm": at.diameter_mm, **vars(at.reading)}
            for at in self.flanges
        ]
        return {"flanges": flanges, "supports": list(map(asdict, self.supports))}


def open_line(line: ShaftLine, opening: Opening | None = None) -> OpenLine:
    """The gap and sag that give the design offsets, and the loads on the uncoupled line's supports.

    Parameters
    ----------
    line : ShaftLine
        With its flanges, temporary supports and temporary loads.
    opening : optional
        Which flanges are open, and in which condition. By default all, as drawn.

    Examples
    --------
    >>> round(sw.open_line(sw.example_line()).engine_flange.reading.gap_mm, 2)
    0.47
    """
    opening = opening or Opening()
    line = _without(line.under(opening.condition), opening.without)
    opened = _opened(line, opening.flanges)
    cuts = [line.start_mm, *(flange.x_mm for flange in opened), line.end_mm]
    ends = ["the aft end", *(f"'{flange.name}'" for flange in opened), "the forward end"]
    pieces, curves, temporary = [], [], {at.name for at in line.temporary_supports}
    for (aft, forward), between in zip(pairwise(cuts), pairwise(ends), strict=True):
        place = f"{line.name}: the shaft from {between[0]} to {between[1]}"
        if forward - aft < 1:
            raise InputError(f"{place} has no length. Move or remove a flange.")
        supports = (*line.bearings, *line.temporary_supports)
        if sum(aft <= x <= forward for at in supports for x in at.points_mm) < 2:
            raise InputError(f"{place} has fewer than two supports. Add a temporary support.")
        part = line.part(aft, forward)
        try:
            response = part.model().respond()
        except TipsOver:
            raise InputError(
                f"{place} would tip over when uncoupled. Add a temporary support, or a temporary "
                "load that holds it down."
            ) from None
        curves.append(response.curves(np.linspace(aft, forward, 61)))
        states = zip(
            part.bearings, response.loads_kN.tolist(), response.lifted.tolist(), strict=True
        )
        carrying = [
            Support(at.name, at.x_mm, at.name in temporary, at.engine, at.offset_mm, load, lifted)
            for at, load, lifted in sorted(states, key=lambda state: state[0].x_mm)
        ]
        pieces.append(ShaftPiece(tuple(carrying), curves[-1].x_mm, curves[-1].deflection_mm))
    results = []
    for flange, (aft_side, forward_side) in zip(opened, pairwise(curves), strict=True):
        per_mrad = flange.diameter_mm / 1000
        figures = (
            aft_side.deflection_mm[-1] - forward_side.deflection_mm[0],
            (forward_side.slope_mrad[0] - aft_side.slope_mrad[-1]) * per_mrad,
            aft_side.horizontal_deflection_mm[-1] - forward_side.horizontal_deflection_mm[0],
            (forward_side.horizontal_slope_mrad[0] - aft_side.horizontal_slope_mrad[-1]) * per_mrad,
        )
        reading = FlangeReading(*map(tidied, figures))
        results.append(OpenFlange(flange.name, flange.x_mm, flange.diameter_mm, reading))
    return OpenLine(line, tuple(results), tuple(pieces))


def temporary_names(line: ShaftLine) -> list[str]:
    loads = [load.name for load in line.temporary_loads if load.name]
    return [*(support.name for support in line.temporary_supports), *loads]


def _without(line: ShaftLine, names: Collection[str]) -> ShaftLine:
    what = "temporary support or load"
    gone = {match_name(name, temporary_names(line), what, line.name) for name in names}
    return line.changed(
        temporary_supports=[at for at in line.temporary_supports if at.name not in gone],
        temporary_loads=[at for at in line.temporary_loads if at.name not in gone],
    )


def _opened(line: ShaftLine, wanted: Collection[str]) -> list[Flange]:
    known = [flange.name for flange in line.flanges]
    if not known:
        raise InputError(
            f"{line.name}: the line has no flange to open. Add a [[flange]] with its name, x_mm "
            "and diameter_mm."
        )
    names = {match_name(name, known, "flange", line.name) for name in wanted or known}
    return sorted((at for at in line.flanges if at.name in names), key=lambda at: at.x_mm)
