"""The engine's six degrees of freedom, and what they do to its flange.

The rotation follows the alignment paper's axes: x across (to starboard), y forward and z up.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from shaftwright.alignment.measurements.sheets import Floats
from shaftwright.errors import InputError

if TYPE_CHECKING:
    from scipy.spatial.transform import Rotation

# Rows are forward, to port and up, in the paper's axes.
_SHIP_AXES = np.array([[0.0, 1, 0], [-1, 0, 0], [0, 0, 1]])
ATTITUDE_HEADERS = (
    *("Forward [mm]", "To port [mm]", "Up [mm]"),
    *("Pitch θx, forward end up [mrad]", "Roll θy, port side up [mrad]"),
    "Yaw θz, forward end to port [mrad]",
)
READING_NAMES = ("Sag", "Gap", "Horizontal sag", "Horizontal gap", "Axial")
"""The fields of a `FlangeReading`, as tables name them."""


@dataclass(frozen=True)
class FlangeReading:
    """How two flanges face each other."""

    sag_mm: float = 0.0
    """The aft flange's centre above the forward one's."""
    gap_mm: float = 0.0
    """The opening at the bottom minus that at the top."""
    horizontal_sag_mm: float = 0.0
    """The aft flange's centre to port of the forward one's."""
    horizontal_gap_mm: float = 0.0
    """The opening to starboard minus that to port."""
    axial_mm: float = 0.0
    """The mean opening beyond the specified one."""

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(self.values, other.values, strict=True)))

    def __sub__(self, other: Self) -> Self:
        return type(self)(*(a - b for a, b in zip(self.values, other.values, strict=True)))

    def __str__(self) -> str:
        return f"sag {self.sag_mm:+z.2f} mm, gap {self.gap_mm:+z.2f} mm"

    @property
    def values(self) -> tuple[float, ...]:
        return tuple(vars(self).values())

    def row(self, count: int = 5) -> dict[str, float]:
        """The first readings under their headers."""
        return {
            f"{name} [mm]": at for name, at in zip(READING_NAMES[:count], self.values, strict=False)
        }


@dataclass(frozen=True)
class Attitude:
    """A rigid move about a pivot. Points are (forward, to port, up) from that pivot, in mm.

    Parameters
    ----------
    forward_mm, to_port_mm, up_mm : float
        The pivot's shift. An engine's pivot is the middle of its bedplate's underside.
    pitch_mrad, roll_mrad, yaw_mrad : float
        θx raises the forward end, θy raises the port side, and θz takes the forward end to port.

    Examples
    --------
    >>> sw.Attitude(pitch_mrad=0.2).displacement_mm([5000, 0, 0]).round(3).tolist()[2]
    1.0
    """

    forward_mm: float = 0.0
    to_port_mm: float = 0.0
    up_mm: float = 0.0
    pitch_mrad: float = 0.0
    roll_mrad: float = 0.0
    yaw_mrad: float = 0.0

    @classmethod
    def about_axis(
        cls, axis: ArrayLike, angle_mrad: float, shift_mm: ArrayLike = (0, 0, 0)
    ) -> Self:
        """From a turn about an axis in the paper's (x, y, z): its equations 1 and 2."""
        direction = np.asarray(axis, dtype=float)
        if not (length := np.linalg.norm(direction)) > 0:
            raise InputError("The axis of a rotation needs a direction. Give one that is not zero.")
        return cls._of(_rotations().from_rotvec(direction / length * angle_mrad / 1000), shift_mm)

    @classmethod
    def explaining(
        cls, change: FlangeReading, flange_mm: ArrayLike, diameter_mm: float, roll_mrad: float = 0
    ) -> Self:
        """The attitude that changes a flange's readings so. No reading shows the roll."""
        facing = np.array([-change.horizontal_gap_mm, diameter_mm, change.gap_mm])
        across, along, up = facing / np.linalg.norm(facing)
        roll = roll_mrad / 1000
        pitch = math.asin(np.clip(up / math.cos(roll), -1, 1))
        yaw = math.atan2(-across, along) + math.atan2(
            math.sin(roll) * math.sin(pitch), math.cos(pitch)
        )
        turn = _rotations().from_euler("xyz", [pitch, roll, yaw])
        wanted = np.array([change.axial_mm, -change.horizontal_sag_mm, -change.sag_mm])
        return cls._of(turn, wanted - cls._of(turn, (0, 0, 0)).displacement_mm(flange_mm))

    @classmethod
    def _of(cls, turn: "Rotation", shift_mm: ArrayLike) -> Self:
        figures = [*np.asarray(shift_mm, dtype=float), *turn.as_euler("xyz") * 1000]
        return cls(*(float(figure) + 0.0 for figure in figures))

    @property
    def rotation(self) -> "Rotation":
        angles = np.array([self.pitch_mrad, self.roll_mrad, self.yaw_mrad]) / 1000
        return _rotations().from_euler("xyz", angles)

    def displacement_mm(self, points_mm: ArrayLike) -> Floats:
        points = np.asarray(points_mm, dtype=float)
        turned = self.rotation.apply(points @ _SHIP_AXES) @ _SHIP_AXES.T
        return turned - points + [self.forward_mm, self.to_port_mm, self.up_mm]

    def flange_change(self, flange_mm: ArrayLike, diameter_mm: float) -> FlangeReading:
        """What this attitude adds to the readings at the flange on the body's aft end."""
        forward, to_port, up = map(float, self.displacement_mm(flange_mm))
        across, along, upward = map(float, self.rotation.apply([0, 1, 0]))
        gaps = diameter_mm * upward / along, -diameter_mm * across / along
        return FlangeReading(-up, gaps[0], -to_port, gaps[1], forward)

    def inverse(self) -> Self:
        """The move that undoes this one."""
        turn = self.rotation.inv()
        shift = np.array([self.forward_mm, self.to_port_mm, self.up_mm]) @ _SHIP_AXES
        return self._of(turn, -turn.apply(shift) @ _SHIP_AXES.T)


def _rotations() -> "type[Rotation]":
    from scipy.spatial.transform import Rotation  # slow to import, and most commands turn nothing

    return Rotation
