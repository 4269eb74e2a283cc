"""The harmonic torques of the cylinders and the propeller.

A harmonic H stands for the torque Re(H exp(i k θ)), where k is its order and θ its shaft's angle.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shaftwright.errors import InputError
from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.dynamics.solvers import Complex
from shaftwright.mechanics.line.drive import Drive
from shaftwright.mechanics.line.torsion import (
    CylinderHarmonics,
    CylinderLoad,
    PressureCurve,
    Torsion,
)
from shaftwright.vibration.torsion.mass_elastic import MassElastic

# The orders that are taken from a pressure curve, by the engine's strokes.
_HIGHEST_ORDER = {2: 16, 4: 12}
_SAMPLES_A_TURN = 3600


@dataclass(frozen=True)
class Exciter:
    """An engine or the propeller. Its `orders` count its own turns."""

    name: str
    ratio: float
    orders: Array
    major: float
    """Its multiples are the orders at which all cylinders or blades act together."""
    places: tuple[int, ...]
    """The inertia that each cylinder, or the propeller, acts on."""
    is_engine: bool = True


def exciters(system: MassElastic, torsion: Torsion, blades: int | None) -> list[Exciter]:
    engines: dict[str, list[tuple[int, int]]] = {}
    for place, inertia in enumerate(system.inertias):
        for engine, number in inertia.cylinders:
            engines.setdefault(engine, []).append((number, place))
    if has_cylinder_loads(torsion) and not engines:
        raise InputError(
            "The excitation has no cylinders to act on. Name their masses 'Cylinder 1', "
            "'Cylinder 2' and so on, or number them under 'cylinders'."
        )
    found = [_engine(name, sorted(cranks), system, torsion) for name, cranks in engines.items()]
    if blades and system.propeller is not None:
        orders = blades * np.arange(1.0, (len(torsion.propeller_excitation_percent) or 2) + 1)
        found.append(Exciter("Propeller", 1.0, orders, blades, (system.propeller,), False))
    elif torsion.propeller_excitation_percent:
        raise InputError("The propeller's excitation needs a propeller and its blades. Add them.")
    return found


def has_cylinder_loads(torsion: Torsion) -> bool:
    return bool(torsion.harmonics or torsion.pressure_curves)


def _engine(
    name: str, cranks: list[tuple[int, int]], system: MassElastic, torsion: Torsion
) -> Exciter:
    numbers, places = zip(*cranks, strict=True)
    if numbers != tuple(range(1, len(numbers) + 1)):
        raise InputError(
            f"The cylinders are numbered {', '.join(map(str, numbers))}. Number each engine's from "
            "1, each once, and name the engine of each if there are several."
        )
    ratio = float(system.ratios[places[0]])
    if not np.allclose(system.ratios[list(places)], ratio):
        raise InputError("The cylinders of one engine have different speed ratios. Correct them.")
    if has_cylinder_loads(torsion) and not torsion.strokes:
        raise InputError("The excitation needs the engine's strokes, 2 or 4. Add them.")
    # Without the strokes, the half orders may be there.
    strokes = torsion.strokes or 4
    orders = np.arange(2 / strokes, _HIGHEST_ORDER[strokes] + 0.1, 2 / strokes)
    if torsion.harmonics:
        orders = np.unique(np.concatenate([at.orders for at in torsion.harmonics]))
        if strokes == 2 and (orders % 1).any():
            raise InputError("A two-stroke engine has no half orders. Correct its strokes.")
    title = f"Engine {name}" if name else "Engine"
    return Exciter(title, ratio, orders, len(places) * 2 / strokes, places)


def mean_torque_Nm(drive: Drive, rpm: Array) -> Array:
    """By the propeller law."""
    return 1000 * drive.torque_kNm * (rpm / drive.rpm) ** 2


def propeller_torques(torsion: Torsion, drive: Drive, rpm: Array) -> Complex:
    """[speed, order, place, case], with the one place and case."""
    shares = np.array(torsion.propeller_excitation_percent) / 100
    return np.outer(mean_torque_Nm(drive, rpm), shares).astype(complex)[:, :, None, None]


def cylinder_torques(
    engine: Exciter, torsion: Torsion, rpm: Array, rated_rpm: float, misfiring: bool = True
) -> Complex:
    """[speed, order, cylinder, case]. Normal firing comes first, then each cylinder misfiring.

    The other cylinders then make up its work, since the propeller still needs the same torque.
    """
    own_rpm, count = rpm * engine.ratio, len(engine.places)
    firing, idle = gas_harmonics(torsion, engine.orders, own_rpm, rated_rpm * engine.ratio)
    share = np.ones((count, 1))
    if misfiring and count > 1:
        share = np.column_stack([share, (1 - np.eye(count)) * count / (count - 1)])
    always = idle + inertia_harmonics(torsion, engine.orders, own_rpm)
    lags = np.exp(-1j * np.outer(engine.orders, np.radians(_firing_angles(torsion, count))))
    return (always[..., None, None] + (firing - idle)[..., None, None] * share) * lags[..., None]


def _firing_angles(torsion: Torsion, count: int) -> Array:
    """How long after a common instant each cylinder fires, in degrees."""
    stated = torsion.firing_angles_deg or torsion.firing_order or (1,) * (count == 1)
    if len(stated) != count:
        raise InputError(
            f"The engine has {count} cylinders, and its firing order names {len(stated)}. "
            "Give a firing_order or firing_angles_deg with all of them."
        )
    if torsion.firing_angles_deg:
        return np.array(stated, float)
    return np.argsort(stated) * 180.0 * (torsion.strokes or 2) / count


def gas_harmonics(
    torsion: Torsion, orders: Array, rpm: Array, rated_rpm: float
) -> tuple[Complex, Complex]:
    """[speed, order] of one cylinder, firing and misfiring.

    Without data for misfiring, a pressure curve gives the compression alone, and harmonics give
    no gas torque at all.
    """
    loads: Sequence[CylinderLoad] = torsion.harmonics or torsion.pressure_curves
    firing, idle = ([at for at in loads if at.misfiring == which] for which in (False, True))
    if not firing:
        raise InputError("All of the excitation is marked as misfiring. Add that of normal firing.")

    def at_speeds(given: list[CylinderLoad], compression: bool = False) -> Complex:
        harmonics = np.array([_harmonics(at, torsion, orders, compression) for at in given])
        known, wanted = _load_axis(given, torsion, rpm, rated_rpm)
        rising = known.argsort()
        return np.column_stack([np.interp(wanted, known[rising], at) for at in harmonics[rising].T])

    return at_speeds(firing), at_speeds(idle) if idle else at_speeds(firing, compression=True)


def _load_axis(
    given: list[CylinderLoad], torsion: Torsion, rpm: Array, rated_rpm: float
) -> tuple[Array, Array]:
    """Where the data lie and where they are wanted: in speed, or in mean indicated pressure."""
    if len(given) == 1:
        return np.zeros(1), rpm
    speeds, pressures = [at.rpm for at in given], [at.mip_MPa for at in given]
    if len(set(speeds) - {None}) == len(given):
        known = np.array(speeds, float)
        if not 0.4 < known.max() / rated_rpm < 1.6:
            raise InputError(
                f"The excitation reaches {known.max():g} rpm, but the engine is rated at "
                f"{rated_rpm:.4g} rpm. Give the engine's speeds, and check the speed ratios."
            )
        return known, rpm
    if len(set(pressures) - {None}) < len(given):
        raise InputError("Give each set of harmonics or pressure curve its own rpm or mip_MPa.")
    if torsion.rated_mip_MPa is None:
        raise InputError("Excitation by mean indicated pressure needs rated_mip_MPa. Add it.")
    return np.array(pressures, float), torsion.rated_mip_MPa * (rpm / rated_rpm) ** 2


def _harmonics(load: CylinderLoad, torsion: Torsion, orders: Array, compression: bool) -> Complex:
    if isinstance(load, PressureCurve):
        return _of_pressure(load, torsion, orders, compression)
    assert isinstance(load, CylinderHarmonics)
    if len(load.orders) < len(orders):
        raise InputError("Each set of harmonics needs the same orders. Add those that are missing.")
    cos, sin = np.array([load.cos_Nm or load.cos_MPa, load.sin_Nm or load.sin_MPa])
    size = 1.0 if load.cos_Nm else 1e6 * _area_m2(torsion) * _crank_m(torsion)
    return (cos - 1j * sin)[np.argsort(load.orders)] * size * (not compression)


def _of_pressure(
    curve: PressureCurve, torsion: Torsion, orders: Array, compression: bool
) -> Complex:
    """The firing top dead centre is the multiple of 180° that lies nearest to the peak."""
    cycle = 180.0 * (torsion.strokes or 2)
    degrees, pressure = np.array(curve.crank_deg), 1e6 * np.array(curve.pressure_MPa)
    span, peak = degrees[-1] - degrees[0], degrees[pressure.argmax()]
    if not 0.85 * cycle <= span <= 1.01 * cycle:
        raise InputError(
            f"The pressure curve spans {span:g}°, but this engine's cycle is {cycle:g}°. "
            "Give one whole cycle, or correct the strokes."
        )
    centre = 180 * round(peak / 180)
    if abs(peak - centre) > 40:
        raise InputError(
            f"The pressure peaks at {peak:g}°. Count the crank angle so that the firing top dead "
            "centre is at 0°, 180° or 360°."
        )
    angle = _cycle(cycle)
    # Without combustion, the gas expands as it was compressed.
    from_centre = -np.abs(np.degrees(angle)) if compression else np.degrees(angle)
    on_piston = np.interp(centre + from_centre, degrees, pressure, period=cycle)
    return _fourier(on_piston * _area_m2(torsion) * _lever_m(torsion, angle), angle, orders)


def inertia_harmonics(torsion: Torsion, orders: Array, rpm: Array) -> Complex:
    """[speed, order] of the reciprocating mass: -m ω² x'(θ) x''(θ), at an even speed."""
    if not torsion.reciprocating_mass_kg:
        return np.zeros((len(rpm), len(orders)), complex)
    angle = _cycle(720)
    # x' x'' is half the derivative of x'².
    at_unit_speed: Complex = -0.5j * orders * _fourier(_lever_m(torsion, angle) ** 2, angle, orders)
    return at_unit_speed * torsion.reciprocating_mass_kg * (rpm[:, None] * math.pi / 30) ** 2


def _cycle(degrees: float) -> Array:
    samples = round(_SAMPLES_A_TURN * degrees / 360)
    return np.radians(np.linspace(-degrees / 2, degrees / 2, samples, endpoint=False))


def _fourier(values: Array, angle: Array, orders: Array) -> Complex:
    lines = np.rint(orders * len(angle) / _SAMPLES_A_TURN).astype(int)
    return 2 / len(angle) * np.fft.rfft(values)[lines] * np.exp(-1j * orders * angle[0])


def _lever_m(torsion: Torsion, angle: Array) -> Array:
    """The piston's travel for a radian of the crank: the exact slider-crank."""
    crank = _crank_m(torsion)
    ratio = 1000 * crank / _needed(torsion, "rod_mm")
    if not 0.1 < ratio < 0.7:
        raise InputError("The rod does not fit the stroke. Give both in mm, between the centres.")
    sin = np.sin(angle)
    return crank * sin * (1 + ratio * np.cos(angle) / np.sqrt(1 - (ratio * sin) ** 2))


def _crank_m(torsion: Torsion) -> float:
    return _needed(torsion, "stroke_mm") / 2000


def _area_m2(torsion: Torsion) -> float:
    return math.pi / 4 * (_needed(torsion, "bore_mm") / 1000) ** 2


def _needed(torsion: Torsion, key: str) -> float:
    if (value := getattr(torsion, key)) is None:
        raise InputError(f"The excitation needs the engine's {key}. Add it.")
    return value
