"""What a reverse calculation may move, and how far each thing is expected to be out."""

from dataclasses import dataclass

import numpy as np

from shaftwright.alignment.measurements.sheets import Floats
from shaftwright.mechanics.line import ShaftLine

# Beside a bearing that is out by 1 mm:
SLOPE_MRAD = 0.15
ENGINE_SAG_MM = 0.2
ENGINE_SEAT_MM = 0.02


@dataclass(frozen=True, eq=False)
class Unknown:
    """A figure that follows from the bearings' moves: their rises, tilts and shifts to port."""

    name: str
    unit: str
    weights: Floats
    spread: float


def unknowns_of(
    line: ShaftLine, reference: tuple[str, str], spread_mm: float, sideways: bool = False
) -> tuple[list[Unknown], Floats, dict[int, int]]:
    """The figures to report, moves of one standard deviation as rows, and each lone bearing's row.

    No load changes when all bearings shift or tilt together, so every move is counted from the
    line through the reference bearings.
    """
    count, names = len(line.bearings), line.bearing_names
    x = np.array([bearing.x_mm for bearing in line.bearings])
    rise, tilt, port = np.split(np.eye(3 * count), 3)
    unknowns, moves, rows = [], [], {}

    def add(name: str, unit: str, move: Floats, weights: Floats, share: float) -> None:
        unknowns.append(Unknown(name, unit, weights, share * spread_mm))
        moves.append(move * share * spread_mm)

    for index, bearing in enumerate(line.bearings):
        if not bearing.engine:
            rows[index] = len(moves)
            add(f"Height of {bearing.name}", "mm", rise[index], rise[index], 1.0)
            if bearing.contact_points > 1:
                add(f"Slope of {bearing.name}", "mrad", tilt[index], tilt[index], SLOPE_MRAD)
            if sideways:
                add(f"Side offset of {bearing.name}", "mm", port[index], port[index], 1.0)
    mains = np.flatnonzero([bearing.engine for bearing in line.bearings])
    if len(mains):
        metres = (x[mains] - x[mains].min()) / 1000
        shapes = [np.ones(len(mains)), metres, 4 * metres * (metres - metres.max())][: len(mains)]
        shapes[2:] = [sag / metres.max() ** 2 for sag in shapes[2:]]
        weights = np.linalg.pinv(np.array(shapes).T) @ rise[mains]
        engine = (
            ("Height of the engine's aft bearing", "mm", 1.0),
            ("Tilt of the engine", "mrad", SLOPE_MRAD),
            ("Sag of the engine's bearings", "mm", ENGINE_SAG_MM),
        )
        for order, (shape, (name, unit, share)) in enumerate(zip(shapes, engine, strict=False)):
            move = shape @ rise[mains] + (order == 1) * tilt[mains].sum(axis=0)
            add(name, unit, move, weights[order], share)
        side = (("Side offset of the engine", "mm", 1.0), ("Yaw of the engine", "mrad", SLOPE_MRAD))
        across = np.linalg.pinv(np.array(shapes[:2]).T) @ port[mains]
        for shape, weight, (name, unit, share) in zip(
            shapes, across, side * sideways, strict=False
        ):
            add(name, unit, shape @ port[mains], weight, share)
        if len(mains) > len(engine):
            moves += list(rise[mains] * ENGINE_SEAT_MM * spread_mm)

    aft, forward = (names.index(name) for name in reference)
    basis = np.array(moves)
    rises, tilts, shifts = np.split(basis, 3, axis=1)
    for offsets in (shifts, rises):
        lean = (offsets[:, forward] - offsets[:, aft]) / (x[forward] - x[aft])
        offsets -= offsets[:, [aft]] + np.outer(lean, x - x[aft])
    tilts -= 1000 * lean[:, None]
    return [each for each in unknowns if abs(basis @ each.weights).max() > 1e-9], basis, rows
