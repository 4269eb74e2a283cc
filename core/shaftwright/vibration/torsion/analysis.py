"""From a line or a maker's table to its torsional vibration."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from shaftwright.errors import InputError, validated
from shaftwright.files.tables import Table, read_table
from shaftwright.files.text import listed
from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.dynamics import solvers
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.drive import Drive
from shaftwright.mechanics.line.torsion import Torsion
from shaftwright.vibration.torsion import excitation, m68
from shaftwright.vibration.torsion.checks import TorsionCurve, curves_of, rule_shafts
from shaftwright.vibration.torsion.excitation import Exciter
from shaftwright.vibration.torsion.maker_tables import excitation_from, masses_from
from shaftwright.vibration.torsion.mass_elastic import MassElastic
from shaftwright.vibration.torsion.response import TorqueSweep, sweep
from shaftwright.vibration.torsion.result import TorsionalVibration
from shaftwright.vibration.torsion.shafting import mass_elastic, propeller_of
from shaftwright.vibration.torsion.solution import LeastDiameter, TorsionalCritical, TorsionalMode

# The rule's limits end at 105 % of the rated speed.
_LOWEST, _HIGHEST = 0.2, 1.05
# Between the critical speeds, which are calculated exactly.
_SPEED_STEP = 1.005
_MODES_LISTED, _MOST_MODES = 8, 60

TableSource = Table | str | Path


def torsional_vibration(
    plant: ShaftLine | TableSource,
    *,
    masses: TableSource | None = None,
    cylinder_load: TableSource | None = None,
    settings: Mapping[str, Any] | None = None,
    rpm: float | None = None,
    power_kW: float | None = None,
) -> TorsionalVibration:
    """Modes and critical speeds, and with excitation data the stresses and barred speed ranges.

    Parameters
    ----------
    plant
        A line, or a whole mass-elastic table or its file.
    masses
        The maker's mass-elastic table, in place of the one in the line.
    cylinder_load
        A table of one cylinder's harmonics or pressure curves, in place of those in the line.
    settings
        Keys of the line file's `[torsion]`, in place of the line's.
    rpm, power_kW
        The propeller's rated speed and power, in place of the line's `[drive]`.

    Returns
    -------
    TorsionalVibration
        With `modes`, `criticals`, `curves`, `speeds_to_avoid`, `diameters` and `conclusion`.

    Examples
    --------
    >>> from pathlib import Path
    >>> rows = "name,inertia [kg m2],stiffness [MNm/rad]\\nMotor,200,1\\nPropeller,200,\\n"
    >>> _ = Path("masses.csv").write_text(rows)
    >>> round(sw.torsional_vibration("masses.csv").modes[0].frequency_Hz, 2)
    15.92
    """
    line = plant if isinstance(plant, ShaftLine) else None
    if not isinstance(plant, ShaftLine):
        masses = plant
    keys: dict[str, Any] = dict(line.torsion) if line else {}
    if line and line.engine:
        keys["stroke_mm"] = keys["stroke_mm"] or line.engine.stroke_mm
    stated = validated(Torsion, settings or {}, "The torsion settings")
    keys |= {key: getattr(stated, key) for key in stated.model_fields_set}
    name = line.name if line else ""
    unread: list[str] = []
    if masses is not None:
        table = _table(masses)
        keys["masses"], unread = masses_from(table)
        name = name or table.name
    if cylinder_load is not None:
        keys |= excitation_from(_table(cylinder_load))
    rating = dict(line.drive) if line and line.drive else {}
    rating |= {key: at for key, at in (("rpm", rpm), ("power_kW", power_kW)) if at is not None}
    if rating and "rpm" not in rating:
        raise InputError("A power needs its rated speed. Add it.", "--rpm")
    drive = validated(Drive, {"power_kW": 1.0, **rating}, "The rating") if rating else None
    torsion = validated(Torsion, keys, name)
    line = line and line.changed(torsion=torsion)
    return _analysed(name, line, torsion, drive, "power_kW" in rating, unread)


def _table(source: TableSource) -> Table:
    return source if isinstance(source, Table) else read_table(source)


def _analysed(
    name: str,
    line: ShaftLine | None,
    torsion: Torsion,
    drive: Drive | None,
    has_power: bool,
    unread: list[str],
) -> TorsionalVibration:
    system = mass_elastic(line, torsion)
    propeller = propeller_of(line) if line else None
    blades = torsion.blades or (propeller.blades if propeller else None)
    exciters = excitation.exciters(system, torsion, blades)
    modes, loaded = _modes(system), drive if has_power else None
    rpm, criticals, sweeps, curves = np.zeros(0), [], [], []
    if drive:
        lowest, highest = torsion.lowest_rpm or _LOWEST * drive.rpm, _HIGHEST * drive.rpm
        if not drive.rpm / 100 <= lowest <= drive.rpm:
            raise InputError(f"lowest_rpm must be from 1 to 100 % of the rated {drive.rpm:g} rpm.")
        criticals = [at for at in _criticals(modes, exciters) if lowest <= at.rpm <= highest]
        rpm = _speeds(lowest, drive.rpm, [at.rpm for at in criticals])
        sweeps = list(_sweeps(system, torsion, exciters, rpm, drive.rpm, loaded))
        mean = excitation.mean_torque_Nm(loaded, rpm) if loaded else None
        curves = curves_of(system, sweeps, rpm / drive.rpm, mean) if sweeps else []
    else:
        criticals = [at for at in _criticals(modes[:_MODES_LISTED], exciters) if at.is_major]
    has_engine = bool(line and line.engine) or any(at.is_engine for at in exciters)
    return TorsionalVibration(
        name=name,
        synthetic=bool(line and line.synthetic),
        system=system,
        torsion=torsion,
        modes=tuple(modes[: max([_MODES_LISTED, *(at.mode for at in criticals)])]),
        criticals=tuple(criticals),
        rated_rpm=drive.rpm if drive else None,
        rpm=rpm,
        curves=tuple(curves),
        misfires=tuple(
            f"{at.exciter.name} cylinder {number}".removeprefix("Engine ").capitalize()
            for at in sweeps
            for number in range(1, len(at.half_ranges_Nm))
        ),
        diameters=tuple(_diameters(system, torsion, loaded)) if loaded else (),
        doubts=(*system.doubts, *unread, *_implausible(modes)),
        gaps=tuple(_gaps(torsion, curves, loaded, has_engine)) if curves else (),
        assumptions=tuple(_assumptions(system, torsion, curves, loaded)),
        not_checked=tuple(_not_checked(system, torsion, curves, drive, loaded, rpm)),
    )


def _modes(system: MassElastic) -> list[TorsionalMode]:
    if not system.lumped.any():
        raise InputError("Nothing in the system has an inertia. Add the polar inertias.")
    found, modes = solvers.modes(system.matrices, _MOST_MODES, system.rigid_modes), []
    for rad_s, shape in zip(found.rad_s, found.shapes[system.dofs].T, strict=True):
        shape = shape / shape[np.abs(shape).argmax()]
        first, second = shape[system.ends.T]
        twisted = np.where(np.isinf(system.stiffnesses), 0, system.stiffnesses)
        energy = twisted * (system.ratios[system.ends[:, 0]] * (first - second)) ** 2
        by_place: dict[str, float] = {}
        for spring, share in zip(system.springs, energy / energy.sum(), strict=True):
            place = spring.shaft.name if spring.shaft else spring.name if spring.row else "the line"
            by_place[place] = by_place.get(place, 0.0) + share
        most = max(by_place, key=by_place.__getitem__)
        modes.append(TorsionalMode(float(rad_s / (2 * np.pi)), shape, most))
    if not modes:
        raise InputError("The system is rigid, so it has no modes. Add a stiffness between masses.")
    return modes


def _implausible(modes: list[TorsionalMode]) -> Iterator[str]:
    # No shaft line's first mode lies outside this, and a slip in a unit moves it thirtyfold.
    if not 0.5 < modes[0].frequency_Hz < 1000:
        yield "The first mode is out of all usual range. Check the units of inertia and stiffness."


def _criticals(modes: list[TorsionalMode], exciters: list[Exciter]) -> list[TorsionalCritical]:
    found = (
        TorsionalCritical(
            60 * mode.frequency_Hz / (float(order) * exciter.ratio),
            number,
            exciter.name,
            float(order),
            bool(order % exciter.major == 0),
        )
        for number, mode in enumerate(modes, 1)
        for exciter in exciters
        for order in exciter.orders
    )
    return sorted(found, key=lambda critical: critical.rpm)


def _speeds(lowest: float, rated: float, criticals: list[float]) -> Array:
    """Steps in even proportion, the critical speeds, and the speeds at which a limit changes."""
    steps = int(np.log(_HIGHEST * rated / lowest) / np.log(_SPEED_STEP))
    even = np.geomspace(lowest, _HIGHEST * rated, steps + 2)
    marks = [share * rated for share in (m68.NO_BARRING_FROM, 0.9, 1) if share * rated > lowest]
    return np.unique(np.concatenate([even, criticals, marks]))


def _sweeps(
    system: MassElastic,
    torsion: Torsion,
    exciters: list[Exciter],
    rpm: Array,
    rated_rpm: float,
    loaded: Drive | None,
) -> Iterator[TorqueSweep]:
    damping = None
    if loaded and _has_usual_propeller_damping(system):
        damping = torsion.archer_factor * excitation.mean_torque_Nm(loaded, rpm) / rpm
    for exciter in exciters:
        if exciter.is_engine and excitation.has_cylinder_loads(torsion):
            torques = excitation.cylinder_torques(exciter, torsion, rpm, rated_rpm)
        elif not exciter.is_engine and torsion.propeller_excitation_percent:
            if loaded is None:
                raise InputError("The propeller's excitation needs the rated power.", "--power")
            torques = excitation.propeller_torques(torsion, loaded, rpm)
        else:
            continue
        yield sweep(system, exciter, rpm, torques, damping)


def _has_usual_propeller_damping(system: MassElastic) -> bool:
    return system.propeller is not None and system.inertias[system.propeller].damping is None


def _diameters(system: MassElastic, torsion: Torsion, drive: Drive) -> Iterator[LeastDiameter]:
    for shaft, springs in rule_shafts(system).items():
        share = float(np.nan_to_num(system.power_shares[springs], nan=1.0).max()) or 1.0
        rpm = drive.rpm * system.ratios[system.ends[springs[0], 0]]
        least = shaft.least_diameter_mm(share * drive.power_kW, rpm, torsion.smooth_drive)
        yield LeastDiameter(shaft, least)


def _gaps(
    torsion: Torsion, curves: Sequence[TorsionCurve], loaded: Drive | None, has_engine: bool
) -> Iterator[str]:
    """What is missing from the calculated stresses, so that a pass would not be sure."""
    if has_engine and not excitation.has_cylinder_loads(torsion):
        yield "the engine's excitation"
    if torsion.pressure_curves and torsion.reciprocating_mass_kg is None:
        yield "the reciprocating masses"
    if not any(curve.has_limit for curve in curves):
        yield "any limit"
    if loaded is None and any(row.peak_torque_limit_kNm for row in torsion.masses):
        yield "the rated power, which the peak torques need"


def _assumptions(
    system: MassElastic, torsion: Torsion, curves: Sequence[TorsionCurve], loaded: Drive | None
) -> Iterator[str]:
    shafts = rule_shafts(system)
    if unknown := [shaft.name for shaft in shafts if shaft.tensile_MPa is None]:
        yield (
            f"No tensile strength is given for {listed(unknown, 4)}, so the rule's least is taken: "
            f"{m68.LEAST_TENSILE_MPA:g} MPa."
        )
    if any(shaft.strength_MPa > 600 for shaft in shafts):
        yield "A strength over 600 MPa counts only for alloy steel."
    if shafts:
        yield "Unless a feature is stated, shafts have no keyway, hole or slot."
    if not curves:
        return
    yield f"Springs with no damping of their own have {torsion.damping_percent:g} % of critical."
    if loaded and _has_usual_propeller_damping(system):
        yield f"The propeller's damping is Archer's, with a factor of {torsion.archer_factor:g}."
    loads = [*torsion.harmonics, *torsion.pressure_curves]
    if sum(not at.misfiring for at in loads) == 1:
        yield "The one cylinder load that is given holds at all speeds."
    if torsion.harmonics and torsion.reciprocating_mass_kg is None:
        yield "The harmonics include the reciprocating masses."
    if loads and not any(at.misfiring for at in loads):
        lost = "all its gas torque" if torsion.harmonics else "combustion but still compresses"
        yield f"A misfiring cylinder loses {lost}, and the others make up its work."


def _not_checked(
    system: MassElastic,
    torsion: Torsion,
    curves: Sequence[TorsionCurve],
    drive: Drive | None,
    loaded: Drive | None,
    rpm: Array,
) -> Iterator[str]:
    if drive is None:
        yield "torsional stresses and barred ranges, which need the rated speed"
    elif not curves:
        yield "torsional stresses and barred ranges, which need the makers' excitation data"
    if not (loaded and rule_shafts(system)):
        yield "least diameters, which need the rated power and the shafts' steel"
    if not curves:
        return
    if not excitation.has_cylinder_loads(torsion):
        yield "the prime mover's torsional excitation"
    if not torsion.propeller_excitation_percent:
        yield "the propeller's torsional excitation"
    limited = {curve.place for curve in curves if curve.has_limit}
    if bare := list(dict.fromkeys(at.place for at in curves if at.place not in limited)):
        yield f"torsion where the table gives no limit: {listed(bare, 3)}"
    if any(at.shares().max() > 1 and np.isnan(at.transient).all() for at in curves):
        yield "passing through the barred range, where a part has only a continuous limit"
    if drive and drive.controllable_pitch:
        yield "torsion at zero pitch"
    yield f"torsion below {rpm[0]:.3g} rpm, in starting, in ice or with a failed damper"
