"""A shaft line as the crew meets it: what can be read on it, and a simulated as-built copy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from shaftwright.alignment.advice import sampling
from shaftwright.alignment.advice.design import LOAD_SCATTER, Design, ReadingSpec
from shaftwright.alignment.advice.export import design_table
from shaftwright.alignment.advice.tables import design_from
from shaftwright.errors import InputError, validated
from shaftwright.files.tables import Table
from shaftwright.files.text import quoted
from shaftwright.files.units import convert
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.as_built import Deviations, as_built
from shaftwright.mechanics.line.engine import Engine
from shaftwright.mechanics.line.model import LineModel

START_RANGE_MM = 1.5
DIAL_MM = 0.01
SAG = "Bedplate sag"

_LOAD_TOLERANCE, _LOAD_LIMIT = 0.05, 0.2
_DEFLECTION_TOLERANCE_MM = 0.05
_LEAST_SPAN_SHARE = 0.2
"""A lighter load gets the tolerance of this share of its spans' weight, so that it can be read."""
_DIAL_JUDGEMENT_MM = 0.005
"""The standard deviation of a dial reading before it is rounded."""
_LIMITED = {
    **dict.fromkeys(("load_kN", "span_share_percent", "pressure_MPa"), "{} load"),
    "crank_vertical_mm": "{} vertical",
    "crank_horizontal_mm": "{} horizontal",
    "bedplate_sag_mm": SAG,
}
"""The name of the reading that a line's limit bears on, by the limit's quantity."""
_PAPER = '"Alignment Method for Marine Propulsion Systems with Single Stern Tube Bearing", 4.2.3'


Bound = tuple[str, float, str]
"""One end of a line's limit: "low" or "high", its value in the reading's unit, and its source."""
Exact = Callable[[np.ndarray], np.ndarray]
"""A plant: from heights, counted from its start, to the true readings."""


def engine_of(line: ShaftLine) -> Engine:
    if line.engine is None:
        raise InputError(f"'{line.name}' has no engine to move. Add one to the shaft line.")
    return line.engine


def load_name(bearing: str) -> str:
    return f"{bearing} load"


def deflection_name(cylinder: object, plane: str) -> str:
    return f"Cylinder {cylinder} {plane}"


def usual_reading(
    name: str, unit: str, calculated: float, bounds: Sequence[Bound] = (), least_size: float = 0
) -> ReadingSpec:
    """The paper's tolerance around `calculated`, and those of the line's `bounds` that matter."""
    millimetre = ReadingSpec(name=name, unit=unit, target=0, tolerance=1).millimetre

    def rounded(value: float) -> float:
        return (round(value, 3) if millimetre else float(f"{value:.4g}")) + 0.0

    size = max(abs(calculated), least_size) or 1
    tolerance = _DEFLECTION_TOLERANCE_MM * millimetre or _LOAD_TOLERANCE * size
    limit = None if millimetre else float(f"{_LOAD_LIMIT * size:.3g}")
    sources = [f"{'0.05 mm' if millimetre else '5 and 20 %'}: {_PAPER}"]
    found: dict[str, float] = {}
    for side, value, source in sorted(bounds, key=lambda b: -abs(b[1] - calculated)):
        if value > calculated if side == "low" else value < calculated:
            sources.append(f"The design itself fails the line's {side} limit of {rounded(value):g}")
        elif limit is None or abs(value - calculated) < limit:
            found[side] = rounded(value)
            sources.append(f"The line's limit: {source or 'no source given'}")
    fields = {"name": name, "unit": unit, "target": rounded(calculated), "limit": limit, **found}
    fields |= {"tolerance": float(f"{tolerance:.3g}"), "source": ". ".join(dict.fromkeys(sources))}
    return validated(ReadingSpec, fields, name)


def as_drawn(line: ShaftLine) -> dict[str, ShaftLine]:
    """The conditions that equal the line as drawn, in which the engine is aligned."""
    drawn, each = line.under(None), line.in_each_condition().items()
    same = drawn.bearings, drawn.loads, drawn.running_rpm
    return {n: at for n, at in each if (at.bearings, at.loads, at.running_rpm) == same}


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
        for name in set(names or ()) - set(self.names):
            raise InputError(f"'{self.line.name}' has no reading {quoted(name)}.")
        columns = [self.names.index(name) for name in names or self.names]
        response = self._model.respond(heights_mm=heights_mm)
        cranks = (response.crank_vertical_mm, response.crank_horizontal_mm)
        sag = np.asarray(response.bedplate_sag_mm)[..., None]
        return np.concatenate([response.loads_kN, *cranks, sag], axis=-1)[..., columns]

    def usual_readings(self, names: Sequence[str] | None = None) -> tuple[ReadingSpec, ...]:
        """The line's own values as targets, with its own limits."""
        names = names or self.default_names
        spans = dict(zip(self.names, self._model.span_weights_kN, strict=False))
        return tuple(
            usual_reading(
                name,
                "kN" if name in spans else "mm",
                float(value),
                self._bounds.get(name, ()),
                _LEAST_SPAN_SHARE * spans.get(name, 0),
            )
            for name, value in zip(names, self.read(np.zeros(3), names), strict=True)
        )

    @cached_property
    def _bounds(self) -> dict[str, list[Bound]]:
        """By reading. A limit on a bearing's pressure or share of weight bounds its load too."""
        values = dict(zip(self.names, self.read(np.zeros(3)).tolist(), strict=True))
        found: dict[str, list[Bound]] = {}
        for check in (each for at in as_drawn(self.line).values() for each in at.solve().check()):
            name = _LIMITED.get(check.limit.quantity, "").format(check.subject)
            in_proportion = check.limit.quantity in ("pressure_MPa", "span_share_percent")
            if not name or (in_proportion and not check.value):
                continue
            scale = values[name] / float(check.value) if in_proportion else 1
            for side, end in (("low", check.low), ("high", check.high)):
                if end is not None:
                    found.setdefault(name, []).append((side, scale * end, check.limit.source))
        return found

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


def built_plant(
    line: ShaftLine, design: Design, deviations: Deviations, start_mm: ArrayLike
) -> Exact:
    """An as-built line whose first measurement is taken at `start_mm`, in the design's units."""
    gauges, names = Gauges(as_built(line, deviations)), [r.name for r in design.readings]
    per_unit = [convert(1.0, "kN" if r.is_force else "mm", r.unit) for r in design.readings]
    return lambda heights_mm: gauges.read(heights_mm + start_mm, names) * per_unit
