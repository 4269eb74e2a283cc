"""A plant as it was really built, which differs from its drawings."""

from dataclasses import dataclass

from shaftwright.mechanics.line.definition import ShaftLine
from shaftwright.mechanics.parts import Segment


@dataclass(frozen=True)
class Deviations:
    """Factors on the drawn values, and a slope that is added to the stern bearing's bore.

    The engine's stiffness is that of its bedplate and crankshaft. Its weight includes the masses
    on the crankshaft forward of the aftmost main bearing.
    """

    engine_stiffness: float = 1.0
    engine_weight: float = 1.0
    bearing_seats: float = 1.0
    stern_slope_mrad: float = 0.0
    crank_diameter: float = 1.0
    shaft_stiffness: float = 1.0


PAPER_DEVIATIONS = Deviations(engine_stiffness=0.9, engine_weight=1.02, stern_slope_mrad=0.1)


def as_built(line: ShaftLine, deviations: Deviations) -> ShaftLine:
    engine, mains = line.engine, [bearing.x_mm for bearing in line.main_bearings]
    engine_aft = mains[0] if mains else line.end_mm
    throws_aft, throws_end = line.throws_mm
    edges, stern = line.edges_mm, min(bearing.x_mm for bearing in line.bearings)

    segments = []
    for segment, aft in zip(line.segments, edges, strict=False):
        middle = aft + segment.length_mm / 2
        stiffness = (
            deviations.engine_stiffness if middle > engine_aft else deviations.shaft_stiffness
        )
        diameter = deviations.crank_diameter if throws_aft < middle < throws_end else 1.0
        segments.append(_scaled(line, segment, stiffness, diameter))
    loads = [
        {**dict(load), "mass_kg": load.mass_kg * deviations.engine_weight}
        if load.x_mm > engine_aft
        else load
        for load in line.loads
    ]
    bearings = [
        {
            **dict(bearing),
            "stiffness_kN_mm": bearing.stiffness_kN_mm
            and bearing.stiffness_kN_mm * deviations.bearing_seats,
            "slope_mrad": bearing.slope_mrad
            + deviations.stern_slope_mrad * (bearing.x_mm == stern),
        }
        for bearing in line.bearings
    ]
    built = engine and {
        **dict(engine),
        "mass_kg": engine.mass_kg * deviations.engine_weight,
        "bedplate_modulus_GPa": engine.bedplate_modulus_GPa * deviations.engine_stiffness,
    }
    return line.changed(
        segments=segments, loads=loads, bearings=bearings, engine=built, synthetic=True
    )


def _scaled(line: ShaftLine, segment: Segment, stiffness: float, diameter: float) -> Segment:
    """An equivalent diameter stands for stiffness alone, so the segment keeps its weight."""
    youngs, shear, density = line.material.of(segment)
    outer, inner, outer_end, inner_end = (diameter * size for size in segment.diameters_mm)
    return Segment.model_validate(
        {
            **dict(segment),
            "outer_diameter_mm": outer,
            "inner_diameter_mm": inner,
            "outer_diameter_end_mm": outer_end,
            "inner_diameter_end_mm": inner_end,
            "youngs_modulus_GPa": youngs * stiffness,
            "shear_modulus_GPa": shear * stiffness,
            "density_kg_m3": density / diameter**2,
        }
    )
