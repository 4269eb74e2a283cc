"""A shaft line as the crew meets it: what can be read on it, and a simulated as-built copy."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shaftwright.alignment.advice import sampling
from shaftwright.alignment.advice.design import LOAD_SCATTER, Design, ReadingSpec
from shaftwright.alignment.advice.export import design_table
from shaftwright.alignment.advice.tables import design_from
from shaftwright.errors import InputError
from shaftwright.files.tables import Table
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.as_built import Deviations, as_built
from shaftwright.mechanics.line.engine import Engine
from shaftwright.mechanics.line.model import LineModel

START_RANGE_MM = 1.5
DIAL_MM = 0.01
SAG = "Bedplate sag"

_LOAD_TOLERANCE, _LOAD_LIMIT = 0.05, 0.2
_DEFLECTION_TOLERANCE_MM, _DEFLECTION_LIMIT_MM = 0.05, 0.33
_DIAL_JUDGEMENT_MM = 0.005
"""The standard deviation of a dial reading before it is rounded."""
_PAPER = '"Alignment Method for Marine Propulsion Systems with Single Stern Tube Bearing", 4.2.3'


def engine_of(line: ShaftLine) -> Engine:
    if line.engine is None:
        raise InputError(f"'{line.name}' has no engine to move. Add one to the shaft line.")
    return line.engine


def load_name(bearing: str) -> str:
    return f"{bearing} load"


def deflection_name(cylinder: object, plane: str) -> str:
    return f"Cylinder {cylinder} {plane}"


def usual_reading(name: str, unit: str, calculated: float) -> ReadingSpec:
    """The paper's tolerance and limit for a load or a deflection, around `calculated`."""
    probe = ReadingSpec(name=name, unit=unit, target=calculated, tolerance=1)
    if probe.millimetre:
        tolerance, limit = _DEFLECTION_TOLERANCE_MM, _DEFLECTION_LIMIT_MM
        size, source = probe.millimetre, f"0.05 and 0.33 mm: {_PAPER}"
    else:
        tolerance, limit = _LOAD_TOLERANCE, _LOAD_LIMIT
        size, source = abs(calculated) or 1, f"5 and 20 %: {_PAPER}"
    return ReadingSpec(
        name=name,
        unit=unit,
        target=float(f"{calculated:.4g}") if not probe.millimetre else round(calculated, 3) + 0.0,
        tolerance=float(f"{tolerance * size:.3g}"),
        limit=float(f"{limit * size:.3g}"),
        source=source,
    )


def usual_readings_of(table: Table, names: Sequence[str]) -> tuple[ReadingSpec, ...]:
    """Targets for another program's table: its readings where all three heights are zero."""
    probes = [usual_reading(name, table.column(name).unit or "", 1) for name in names]
    design = design_from(table, probes)
    at_zero = design.values[~design.heights_mm.any(axis=1)]
    calculated = at_zero[0] if len(at_zero) else design.surface.readings(np.zeros(3))
    return tuple(
        usual_reading(probe.name, probe.unit, float(value))
        for probe, value in zip(probes, calculated, strict=True)
    )


@dataclass(frozen=True)
class Gauges:
    """Everything that can be read on a line: bearing loads, crank deflections and the sag."""

    line: ShaftLine

    @cached_property
    def names(self) -> list[str]:
        cylinders = range(1, len(engine_of(self.line).cylinder_x_mm) + 1)
        cranks = [deflection_name(n, p) for p in ("vertical", "horizontal") for n in cylinders]
        return [*map(load_name, self.line.bearing_names), *cranks, SAG]

    @cached_property
    def units(self) -> list[str]:
        return ["kN" if i < len(self.line.bearings) else "mm" for i in range(len(self.names))]

    @cached_property
    def default_names(self) -> list[str]:
        """The bearings either side of the flywheel, and both deflections of its cylinder."""
        last, thrust = len(engine_of(self.line).cylinder_x_mm), self.line.main_bearings[0]
        aft = sorted((b for b in self.line.bearings if b.x_mm < thrust.x_mm), key=lambda b: b.x_mm)
        loads = [load_name(bearing.name) for bearing in (*aft[-1:], thrust)]
        return [*loads, deflection_name(last, "vertical"), deflection_name(last, "horizontal")]

    @cached_property
    def _model(self) -> LineModel:
        return self.line.model()

    def read(self, heights_mm: np.ndarray, names: Sequence[str] | None = None) -> np.ndarray:
        """The exact readings (..., names) at the heights (..., 3)."""
        columns = [self.names.index(name) for name in names or self.names]
        response = self._model.respond(heights_mm=heights_mm)
        cranks = (response.crank_vertical_mm, response.crank_horizontal_mm)
        sag = np.asarray(response.bedplate_sag_mm)[..., None]
        return np.concatenate([response.loads_kN, *cranks, sag], axis=-1)[..., columns]

    def usual_readings(self, names: Sequence[str] | None = None) -> tuple[ReadingSpec, ...]:
        """Targets as calculated, but zero for the flywheel cylinder, as in the paper."""
        names = names or self.default_names
        calculated = self.read(np.zeros(3), names)
        return tuple(
            usual_reading(
                name,
                self.units[self.names.index(name)],
                0.0 if name in self.default_names[-2:] else float(value),
            )
            for name, value in zip(names, calculated, strict=True)
        )

    def design(self, readings: Sequence[ReadingSpec] | None = None, seed: int = 0) -> Design:
        """The paper's design table: the design attitude and a Latin hypercube over ±2 mm."""
        readings = tuple(readings or self.usual_readings())
        heights = design_attitudes(seed)
        values = self.read(heights, [reading.name for reading in readings])
        return Design(readings, heights, values, self.line.name)

    def table(self, names: Sequence[str]) -> Table:
        """The design table of these readings, as if another program had written it."""
        frame = design_table(self.design(self.usual_readings(names)))
        return Table.from_frame(frame, self.line.name)


def design_attitudes(seed: int = 0) -> np.ndarray:
    return np.r_[np.zeros((1, 3)), sampling.latin_hypercube(sampling.ATTITUDES - 1, seed)]


def wide_deviations(random: np.random.Generator) -> Deviations:
    return Deviations(
        engine_stiffness=random.uniform(0.7, 1.2),
        engine_weight=random.uniform(0.95, 1.05),
        bearing_seats=random.uniform(0.7, 1.4),
        stern_slope_mrad=random.uniform(-0.15, 0.15),
        crank_diameter=random.uniform(0.92, 1.08),
    )


def random_start(random: np.random.Generator) -> np.ndarray:
    return np.round(random.uniform(-START_RANGE_MM, START_RANGE_MM, 3), 2)


def as_measured(design: Design, exact: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Readings with 1 % scatter in the loads, and lengths from a 0.01 mm dial."""
    draws = random.standard_normal(exact.shape)
    division = np.where(design.millimetres, DIAL_MM * design.millimetres, 1)
    dialled = np.round(exact / division + draws * _DIAL_JUDGEMENT_MM / DIAL_MM) * division
    scattered = exact + draws * np.where(design.loads, LOAD_SCATTER * exact, design.scatter(exact))
    return np.where(design.millimetres, dialled, scattered) + 0.0


@dataclass(frozen=True)
class Plant:
    """An as-built line whose first measurement is taken at `start_mm`."""

    gauges: Gauges
    names: Sequence[str]
    start_mm: np.ndarray

    @classmethod
    def built(
        cls, line: ShaftLine, design: Design, deviations: Deviations, start_mm: np.ndarray
    ) -> "Plant":
        names = [reading.name for reading in design.readings]
        return cls(Gauges(as_built(line, deviations)), names, start_mm)

    def exact(self, heights_mm: np.ndarray) -> np.ndarray:
        return self.gauges.read(self.start_mm + heights_mm, self.names)
