"""From measured gap and sag to the moves that meet the specified values."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pydantic import Field

from shaftwright.alignment.fitting.attitude import (
    ATTITUDE_HEADERS,
    READING_NAMES,
    Attitude,
    FlangeReading,
)
from shaftwright.alignment.fitting.gap_sag import Opening, OpenLine, open_line
from shaftwright.alignment.measurements.sheets import (
    ROUNDING,
    SheetResult,
    check_size,
    find_column,
    match_name,
    refuse_repeats,
    require_column,
    tidied,
)
from shaftwright.errors import InputError
from shaftwright.files.tables import Table
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.result_tables import result_table
from shaftwright.results import ResultTable, Verdict

# Feelers and dials end here, so a larger figure has the wrong unit.
IMPOSSIBLE_MM = 50.0


class FlangeSetup(Opening):
    tolerance_mm: float = Field(default=0.05, gt=0)
    roll_mrad: float = Field(default=0.0, ge=-100, le=100)
    """By spirit level on the bedplate, in mm/m, port side high. No flange shows it."""


@dataclass(frozen=True)
class MeasuredFlange:
    name: str
    measured: FlangeReading
    specified: FlangeReading
    within_tolerance: bool


@dataclass(frozen=True)
class PointMove:
    name: str
    x_mm: float
    y_mm: float
    up_mm: float
    to_port_mm: float
    forward_mm: float


@dataclass(frozen=True)
class FlangeCorrection(SheetResult):
    flanges: tuple[MeasuredFlange, ...]
    moves: tuple[PointMove, ...]
    """Of each support forward of the first open flange. An engine's are its jacking bolts."""
    engine_attitude: Attitude | None
    """Where the engine stands, from where it should."""
    engine_move: Attitude | None
    tolerance_mm: float
    notes: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return all(flange.within_tolerance for flange in self.flanges)

    @property
    def conclusion(self) -> Verdict:
        within = f"{self.tolerance_mm:g} mm of the specified gap and sag"
        left = (
            "the flanges' run-out",
            "readings that were left out",
            "bearing loads after coupling",
        )
        if self.passed:
            return Verdict(f"Every measured flange is within {within}", "good", not_checked=left)
        off = ", ".join(flange.name for flange in self.flanges if not flange.within_tolerance)
        top = max(self.moves, key=lambda move: max(abs(move.up_mm), abs(move.to_port_mm)))
        way = "up" if top.up_mm > 0 else "down"
        if abs(top.to_port_mm) > abs(top.up_mm):
            way = "to port" if top.to_port_mm > 0 else "to starboard"
        size = max(abs(top.up_mm), abs(top.to_port_mm))
        largest = f"The largest move is {size:.2f} mm {way}, at {top.name}."
        return Verdict(f"Not within {within}: {off}", "bad", largest, left)

    def table(self) -> pd.DataFrame:
        """The moves."""
        return self.tables()[0].frame

    def tables(self) -> list[ResultTable]:
        moves = [
            {"Move": at.name, "x [mm]": at.x_mm, "Up [mm]": at.up_mm}
            | {"To port [mm]": at.to_port_mm, "Forward [mm]": at.forward_mm}
            for at in self.moves
        ]
        attitudes = [
            {"Engine": name, **dict(zip(ATTITUDE_HEADERS, vars(at).values(), strict=True))}
            for name, at in (("Stands at", self.engine_attitude), ("Move by", self.engine_move))
            if at
        ]
        readings = [
            {"Flange": flange.name, "Reading": name, "Measured [mm]": measured}
            | {"Specified [mm]": specified, "Difference [mm]": measured - specified}
            for flange in self.flanges
            for name, measured, specified in zip(
                READING_NAMES, flange.measured.values, flange.specified.values, strict=True
            )
            if name in READING_NAMES[:2] or measured != specified
        ]
        found = {"Moves": moves, "Engine attitude": attitudes, "Measured and specified": readings}
        return [result_table(caption, rows) for caption, rows in found.items() if rows]


def correct_flanges(
    opened: OpenLine,
    measured: Mapping[str, FlangeReading],
    specified: Mapping[str, FlangeReading] | None = None,
    setup: FlangeSetup | None = None,
) -> FlangeCorrection:
    """The moves that bring measured gap and sag to the specified values.

    The aftmost piece stays, and each one forward of it follows as a rigid body.

    Parameters
    ----------
    opened : the result of `open_line`
    measured : mapping
        Readings by flange. A flange that is left out is taken to be as specified.
    specified : mapping, optional
        By default the calculated readings.
    setup : optional
        The tolerance, 0.05 mm by default, and the engine's roll.

    Examples
    --------
    >>> opened = sw.open_line(sw.example_line())
    >>> measured = {opened.engine_flange.name: opened.reading_at(sw.Attitude(up_mm=0.5))}
    >>> round(sw.correct_flanges(opened, measured).engine_move.up_mm, 3)
    -0.5
    """
    setup, specified = setup or FlangeSetup(), specified or {}
    for name in (*measured, *specified):
        if name not in (known := [flange.name for flange in opened.flanges]):
            raise InputError(f"{opened.line.name}: '{name}' is not among the open flanges {known}.")
    flanges, moves = [], []
    move, engine_attitude, engine_move = Attitude(), None, None
    for index, flange in enumerate(opened.flanges):
        wanted = specified.get(flange.name, flange.reading)
        error = measured.get(flange.name, wanted) - wanted
        if flange.name in measured:
            within = max(map(abs, error.values)) <= setup.tolerance_mm + ROUNDING
            flanges.append(MeasuredFlange(flange.name, measured[flange.name], wanted, within))
        centre, pivot = np.array([flange.x_mm, 0, 0]), opened.pivot_mm(index + 1)
        # The piece aft of this flange has just moved, which changes the reading.
        error -= move.flange_change(centre - opened.pivot_mm(index), flange.diameter_mm)
        piece, engine = opened.pieces[index + 1], opened.line.engine
        roll = setup.roll_mrad if piece.is_engine else 0.0
        attitude = Attitude.explaining(error, centre - pivot, flange.diameter_mm, roll)
        move = attitude.inverse()
        on_bolts = bool(engine and piece.is_engine)
        points = [(s.name, s.x_mm, 0.0, 0.0) for s in piece.supports if not (on_bolts and s.engine)]
        if piece.is_engine:
            engine_attitude, engine_move = attitude, move
        if engine and on_bolts:
            points += [(f"Bolt {b.name}", b.x_mm, b.y_mm, pivot[2]) for b in engine.jacking_bolts]
        for name, x, y, z in points:
            forward, to_port, up = map(tidied, move.displacement_mm([x, y, z] - pivot))
            moves.append(PointMove(name, x, y, up, to_port, forward))
    return FlangeCorrection(
        tuple(flanges), tuple(moves), engine_attitude, engine_move, setup.tolerance_mm, opened.notes
    )


def evaluate_flanges(table: Table, setup: FlangeSetup, line: ShaftLine) -> FlangeCorrection:
    """A sheet has a row for each flange. What it leaves out is taken to be as specified."""
    check_size(table, 100)
    opened = open_line(line, setup)
    known = {flange.name: flange.reading for flange in opened.flanges}
    column = require_column(table, "Flange", "Coupling")
    names = [
        match_name(name, list(known), "open flange", table.place(row, column))
        for row, name in enumerate(table.texts(column))
    ]
    refuse_repeats(names, "the flange", table)
    if not setup.flanges and len(names) < len(known):
        raise InputError(
            f"{table.name}: the sheet leaves out a flange, and the calculated values depend on "
            "whether that one was coupled. Say which flanges were open."
        )

    def figures(prefix: str, otherwise: np.ndarray) -> np.ndarray:
        values = np.full(otherwise.shape, np.nan)
        for place, name in enumerate(READING_NAMES):
            needed = not prefix and place < 2
            found = (require_column if needed else find_column)(table, prefix + name)
            if found:
                values[:, place] = table.numbers(found, "mm", blanks=not needed)
        if (abs(values) > IMPOSSIBLE_MM).any():
            raise InputError(
                f"{table.name}: a gap or sag of more than {IMPOSSIBLE_MM:g} mm is not possible. If "
                "it was read in hundredths, head the column as in 'Sag [1/100 mm]'."
            )
        return np.where(np.isnan(values), otherwise, values)

    specified = figures("Specified ", np.array([known[name].values for name in names]))
    measured, wanted = (
        {name: FlangeReading(*row) for name, row in zip(names, values.tolist(), strict=True)}
        for values in (figures("", specified), specified)
    )
    return correct_flanges(opened, measured, wanted, setup)
