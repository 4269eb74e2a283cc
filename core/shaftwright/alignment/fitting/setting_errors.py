"""The ways in which a yard can set a line wrongly, each as a move of its bearings."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from shaftwright.alignment.fitting.gap_sag import open_line
from shaftwright.alignment.measurements.sheets import Floats
from shaftwright.errors import InputError
from shaftwright.mechanics.line import ShaftLine

# Each quantity's unit, how far it is followed, and its key under [scatter].
QUANTITIES = {
    "Offset": ("mm", 5.0, "offset_mm"),
    "Tilt": ("mrad", 1.0, "engine_tilt_mrad"),
    "Slope of the bore": ("mrad", 1.0, "slope_mrad"),
    "Offset to port": ("mm", 2.0, "sideways_mm"),
    "Sag": ("mm", 5.0, "sag_mm"),
    "Gap": ("mm", 1.0, "gap_mm"),
}


@dataclass(frozen=True, eq=False)
class SettingError:
    quantity: str
    at: str
    design: float | None
    move: Floats
    """For an error of one unit: rows of each bearing's rise, tilt and shift to port."""


def setting_errors(line: ShaftLine) -> list[SettingError]:
    errors = [*_of_bearings(line), *_of_flanges(line)]
    return sorted(errors, key=lambda error: list(QUANTITIES).index(error.quantity))


def drive_name(line: ShaftLine) -> str:
    """What the bearings that move together belong to."""
    return "Gearbox" if line.gear_bearings else "Engine"


def _of_bearings(line: ShaftLine) -> Iterator[SettingError]:
    rise, tilt, port = np.eye(3)[..., None]
    aft = min(at.x_mm for at in line.bearings)
    for at, alone in zip(line.bearings, np.eye(len(line.bearings)), strict=True):
        if not at.engine:
            yield SettingError("Offset", at.name, at.offset_mm, rise * alone)
            yield SettingError("Offset to port", at.name, at.offset_port_mm, port * alone)
            if at.contact_points > 1 or (at.length_mm and at.x_mm == aft):
                slope = None if at.bore else at.slope_mrad
                yield SettingError("Slope of the bore", at.name, slope, tilt * alone)
    if mains := line.main_bearings:
        name, together = drive_name(line), np.array([at.engine for at in line.bearings])
        yield SettingError("Offset", name, mains[0].offset_mm, rise * together)
        yield SettingError("Offset to port", name, mains[0].offset_port_mm, port * together)
        if length := mains[-1].x_mm - mains[0].x_mm:
            lean = 1000 * (mains[-1].offset_mm - mains[0].offset_mm) / length
            yield SettingError("Tilt", name, lean, _turned(line, mains[0].x_mm) * together)


def _of_flanges(line: ShaftLine) -> Iterator[SettingError]:
    """All that lies forward of a flange is set from it, and so follows its error as one body."""
    readings = {}
    with suppress(InputError):  # The errors' effect does not depend on the temporary supports.
        readings = {at.name: at.reading for at in open_line(line).flanges}
    for flange in sorted(line.flanges, key=lambda at: at.x_mm):
        forward = np.array([at.x_mm >= flange.x_mm for at in line.bearings])
        reading = readings.get(flange.name)
        lowered = np.outer([-1, 0, 0], forward)
        opened = _turned(line, flange.x_mm) * forward * 1000 / flange.diameter_mm
        yield SettingError("Sag", flange.name, reading.sag_mm if reading else None, lowered)
        yield SettingError("Gap", flange.name, reading.gap_mm if reading else None, opened)


def _turned(line: ShaftLine, about_mm: float) -> Floats:
    """The move of a turn by 1 mrad, forward end up."""
    return np.array([((at.x_mm - about_mm) / 1000, 1, 0) for at in line.bearings]).T
