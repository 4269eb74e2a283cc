"""What turns the shaft: its power and sense of rotation, and a gearbox's mesh."""

import math
from typing import Annotated, Literal

from pydantic import Field

from shaftwright.mechanics.parts import Angles, AnyCase, Load, Note, Number, Part, Position, Size


class Drive(Part):
    """The shaft at its maximum continuous rating. `rotation` is seen from aft, going ahead."""

    power_kW: Number = Field(gt=0, le=1e6)
    rpm: Number = Field(ge=1, le=1e5)
    rotation: Annotated[Literal["clockwise", "anticlockwise"], AnyCase] = "clockwise"
    controllable_pitch: bool = False
    note: Note = ""

    @property
    def torque_kNm(self) -> float:
        return self.power_kW / (self.rpm * math.pi / 30)

    def sense(self, astern: bool = False) -> int:
        """1 for clockwise and -1 for anticlockwise. A controllable pitch never turns backwards."""
        ahead = 1 if self.rotation == "clockwise" else -1
        return -ahead if astern and not self.controllable_pitch else ahead


class Gear(Part):
    """The wheel on the shaft, and the pinions that share its torque equally.

    With a positive helix angle, the teeth push the wheel aft when it turns ahead. A double helical
    wheel has no such force.
    """

    x_mm: Position
    pitch_diameter_mm: Size
    pressure_angle_deg: Number = Field(default=20.0, ge=10, le=35)
    helix_angle_deg: Number = Field(default=0.0, ge=-45, le=45)
    double_helical: bool = False
    pinion_angles_deg: Angles = Field(default=(180.0,), min_length=1, max_length=8)
    note: Note = ""

    def mesh_load(self, torque_kNm: float, sense: int, backwards: bool) -> Load:
        """The teeth's forces on the wheel: along its rim, towards its axis and along the shaft."""
        radius_m, helix = self.pitch_diameter_mm / 2000, math.radians(self.helix_angle_deg)
        tangential = torque_kNm / radius_m
        radial = tangential * math.tan(math.radians(self.pressure_angle_deg)) / math.cos(helix)
        aftward = 0.0 if self.double_helical else tangential * math.tan(helix) * (-1) ** backwards
        # The mean of the directions from the axis to the pinions.
        angles = [math.radians(angle) for angle in self.pinion_angles_deg]
        up = round(-sum(map(math.cos, angles)) / len(angles), 12)
        port = round(sum(map(math.sin, angles)) / len(angles), 12)
        return Load(
            name="Gear mesh",
            x_mm=self.x_mm,
            force_up_kN=sense * tangential * port - radial * up,
            force_port_kN=-sense * tangential * up - radial * port,
            moment_kNm=aftward * radius_m * up,
            horizontal_moment_kNm=aftward * radius_m * port,
        )
