"""What a shaft line's file holds, and the geometry that follows from it."""

from bisect import bisect_right
from itertools import accumulate
from typing import Annotated, Any, Literal

import numpy as np

from shaftwright.errors import InputError
from shaftwright.mechanics.file_part import FilePart
from shaftwright.mechanics.limits import QUANTITIES, Limit
from shaftwright.mechanics.line.conditions import Condition
from shaftwright.mechanics.line.drive import Drive, Gear
from shaftwright.mechanics.line.engine import Engine
from shaftwright.mechanics.line.submission import MakerLimits, Scatter, Submission
from shaftwright.mechanics.line.torsion import Torsion
from shaftwright.mechanics.line.vibration_data import ThrustBearing, VibrationSettings
from shaftwright.mechanics.parts import (
    SAME_PLACE_MM,
    AnyCase,
    Bearing,
    Flange,
    Load,
    Lubricant,
    Material,
    Name,
    Position,
    Role,
    Segment,
    Surroundings,
    no_such,
    tables,
)
from shaftwright.mechanics.rule_sets import RuleSet


class LineData(FilePart):
    """The fields of a `ShaftLine`, which adds the checks of the whole and the calculations."""

    name: Name = "Shaft line"
    as_measured: bool = False
    theory: Annotated[Literal["timoshenko", "euler-bernoulli"], AnyCase] = "timoshenko"
    shear_factor: Annotated[str | float, AnyCase] = "cowper"
    start_mm: Position = 0.0
    material: Material = Material()
    surroundings: Surroundings = Surroundings()
    segments: tuple[Segment, ...] = tables("segment", 10_000)
    loads: tuple[Load, ...] = tables("load", 5000)
    bearings: tuple[Bearing, ...] = tables("bearing", 300)
    engine: Engine | None = None
    drive: Drive | None = None
    gear: Gear | None = None
    thrust_bearing: ThrustBearing | None = None
    vibration: VibrationSettings = VibrationSettings()
    flanges: tuple[Flange, ...] = tables("flange", 100)
    temporary_supports: tuple[Bearing, ...] = tables("temporary_support", 100)
    temporary_loads: tuple[Load, ...] = tables("temporary_load", 100)
    conditions: tuple[Condition, ...] = tables("condition", 50)
    limits: tuple[Limit, ...] = tables("limit", 1000)
    rules: Name | None = None
    """A class society, or a rule file's name. Only `ShaftLine.read` opens that file."""
    rule_set: RuleSet | None = None
    maker: MakerLimits = MakerLimits()
    submission: Submission = Submission()
    scatter: Scatter = Scatter()
    torsion: Torsion = Torsion()
    state: Condition | None = None
    """The condition that `under` has put the line in. Its changes are already made."""

    @property
    def edges_mm(self) -> list[float]:
        """Where the segments meet, with both ends."""
        lengths = [segment.length_mm for segment in self.segments]
        # Rounded, so that a bearing typed at a step lies on it whatever the sum's round-off.
        return [round(x, 8) for x in accumulate(lengths, initial=self.start_mm)]

    @property
    def end_mm(self) -> float:
        return round(sum([segment.length_mm for segment in self.segments], self.start_mm), 8)

    @property
    def bearing_names(self) -> tuple[str, ...]:
        return tuple(bearing.name for bearing in self.bearings)

    @property
    def condition_names(self) -> tuple[str, ...]:
        return tuple(condition.name for condition in self.conditions)

    @property
    def main_bearings(self) -> tuple[Bearing, ...]:
        """The engine's bearings, from aft."""
        return tuple(sorted((at for at in self.bearings if at.engine), key=lambda at: at.x_mm))

    @property
    def gear_bearings(self) -> tuple[Bearing, ...]:
        """The aft and the forward one, if the line has just two."""
        found = sorted(
            (at for at in self.bearings if self.role(at) == "gear"), key=lambda at: at.x_mm
        )
        return tuple(found) if len(found) == 2 else ()

    @property
    def engine_flange_mm(self) -> float | None:
        """As the maker states it, or else the last flange aft of the engine or gearbox."""
        if self.maker.flange_x_mm is not None:
            return self.maker.flange_x_mm
        drive = (self.main_bearings or self.gear_bearings)[:1]
        aft = (flange.x_mm for flange in self.flanges for at in drive if flange.x_mm < at.x_mm)
        return max(aft, default=None)

    @property
    def throws_mm(self) -> tuple[float, float]:
        """Where the equivalent crankshaft starts and ends. Without an engine, both are infinite."""
        if self.engine is None:
            return np.inf, np.inf
        mains, cylinders = [at.x_mm for at in self.main_bearings], self.engine.cylinder_x_mm
        return max(x for x in mains if x < cylinders[-1]), min(x for x in mains if x > cylinders[0])

    @property
    def afloat(self) -> bool:
        """Whether water reaches the shaft's axis: the propeller is at least half immersed."""
        immersions = [load.immersion_percent for load in self.loads if load.density_kg_m3]
        return max(immersions, default=100) >= 50

    @property
    def running_rpm(self) -> float | None:
        """The speed in this line's state, positive if clockwise from aft. None at rest."""
        if self.state is None or not self.state.rpm:
            return None
        astern = bool(self.state.astern)
        return self.state.rpm * (self.drive.sense(astern) if self.drive else (-1) ** astern)

    @property
    def propeller(self) -> Load | None:
        """The heaviest load aft of all bearings."""
        aft = min(bearing.x_mm for bearing in self.bearings)
        overhung = [load for load in self.loads if load.x_mm < aft and load.mass_kg]
        return max(overhung, key=lambda load: load.mass_kg, default=None)

    def condition(self, name: str) -> Condition:
        """With all that it takes from the condition that it is based on."""
        if name not in self.condition_names:
            raise InputError(f"{self.name}: {no_such('condition', name, self.condition_names)}")
        own = self.conditions[self.condition_names.index(name)]
        return own.on_top_of(self.condition(own.based_on)) if own.based_on else own

    def torque_kNm(self, condition: Condition) -> float:
        """As stated, or by the propeller law: in proportion to the square of the speed."""
        if self.drive is None or not condition.rpm:
            return 0.0
        if condition.torque_percent is None:
            return self.drive.torque_kNm * (condition.rpm / self.drive.rpm) ** 2
        return self.drive.torque_kNm * condition.torque_percent / 100

    def running_loads(self, condition: Condition) -> list[Load]:
        """The propeller's moments and the gear's mesh forces, which follow from the torque."""
        torque, loads = self.torque_kNm(condition), []
        if self.drive is None or not torque:
            return []
        vertical = torque * (condition.propeller_moment_percent or 0) / 100
        sideways = torque * (condition.propeller_side_moment_percent or 0) / 100
        if (vertical or sideways) and (propeller := self.propeller):
            couples: dict[str, Any] = {"moment_kNm": vertical, "horizontal_moment_kNm": sideways}
            loads.append(Load(name="Propeller moment", x_mm=propeller.x_mm, **couples))
        if self.gear:
            sense = self.drive.sense(bool(condition.astern))
            loads.append(self.gear.mesh_load(torque, sense, sense != self.drive.sense()))
        return loads

    def medium_at(self, x_mm: float) -> str:
        return self.segments[bisect_right(self.edges_mm[1:-1], x_mm)].medium

    def lubricant(self, bearing: Bearing) -> Lubricant:
        """As stated, or else water in a segment whose medium is water."""
        return bearing.lubricant or ("water" if self.medium_at(bearing.x_mm) == "water" else "oil")

    def role(self, bearing: Bearing) -> Role:
        """As stated, or else from its place: a bearing in oil or water is in the stern tube."""
        if bearing.role:
            return bearing.role
        if bearing.engine:
            return "main" if self.engine else "gear"
        if bearing.x_mm == min(at.x_mm for at in self.bearings):
            return "aft stern"
        return "intermediate" if self.medium_at(bearing.x_mm) == "air" else "forward stern"

    def why_no_film(self, bearing: Bearing) -> str:
        """What keeps a running condition from giving this bearing a film, or else nothing."""
        if self.role(bearing) == "main":
            return "an engine's firing loads are not modelled"
        if self.lubricant(bearing) == "grease":
            return "grease is not modelled"
        if not (bearing.length_mm and bearing.clearance_mm):
            missing = [key for key in ("length_mm", "clearance_mm") if not getattr(bearing, key)]
            return f"it needs a {' and a '.join(missing)}"
        half = bearing.length_mm / 2 - SAME_PLACE_MM
        if not self.start_mm + half <= bearing.x_mm <= self.end_mm - half:
            return "its length reaches beyond the shaft"
        for other in self.bearings:
            apart = abs(other.x_mm - bearing.x_mm) - (other.length_mm or 0) / 2
            if other.name != bearing.name and apart < half:
                return f"its length overlaps '{other.name}'"
        return ""

    def bearing(self, name: str) -> Bearing:
        if name not in self.bearing_names:
            raise InputError(f"{self.name}: {no_such('bearing', name, self.bearing_names)}")
        return self.bearings[self.bearing_names.index(name)]

    def places_of(self, limit: Limit) -> list[tuple[int, str]]:
        """The places that a limit covers, each with its index in the quantity's values."""
        match QUANTITIES[limit.quantity].place:
            case "bearing":
                names = list(self.bearing_names)
            case "bearing with length":
                names = [at.name if at.length_mm else "" for at in self.bearings]
            case "bearing with film":
                names = ["" if self.why_no_film(at) else at.name for at in self.bearings]
            case "gear":
                names = ["Gear bearings"] if self.gear_bearings else []
            case "flange":
                names = ["Engine flange"] if self.maker.envelope_moment_kNm else []
            case "cylinder":
                cylinders = self.engine.cylinder_x_mm if self.engine else ()
                names = [f"Cylinder {number + 1}" for number in range(len(cylinders))]
            case "bedplate":
                names = ["Bedplate"] if self.engine else []
            case _:
                names = ["Shaft"]
        return [
            (at, name) for at, name in enumerate(names) if name and limit.bearing in (None, name)
        ]
