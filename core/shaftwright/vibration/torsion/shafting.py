"""The mass-elastic system of a plant: from its line, from the maker's table, or both joined."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files.text import listed, name_key, quoted
from shaftwright.mechanics.beam import Array, merged
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.sections import Sections
from shaftwright.mechanics.line.torsion import Feature, Torsion, TorsionMass
from shaftwright.mechanics.parts import Load
from shaftwright.vibration.torsion.m68 import FEATURES, RuleShaft
from shaftwright.vibration.torsion.mass_elastic import (
    Inertia,
    MassElastic,
    TorsionSpring,
    propeller_row,
    row_named,
    spring_of,
    stiffness_of,
    table_system,
)

# With the rods' mean mass matrix, a bare shaft's sixth mode is then within 0.04 %.
_ELEMENTS = 30
_MOST_NODES = 3000
_GAUSS_PLACES, _GAUSS_WEIGHTS = np.polynomial.legendre.leggauss(4)
_SHAFT_NAMES = {"stern tube": "Propeller shaft, stern tube", "plain": "Line shaft"}


def mass_elastic(line: ShaftLine | None, torsion: Torsion) -> MassElastic:
    """A table that has a propeller is the whole plant."""
    if line is None or propeller_row(torsion.masses) is not None:
        return _table_alone(torsion, line is not None)
    if torsion.masses:
        return _joined(line)
    inertias, springs, propeller = _line_part(line, line.end_mm, cut=False)
    doubts = _bare_loads(line, math.inf)
    if line.engine:
        doubts.append("The crankshaft is the line's equivalent one, which was sized for bending.")
    elif line.gear or line.gear_bearings:
        doubts.append("The line ends at the gear wheel, so the prime mover is left out.")
    if not any(inertia.kg_m2 for at, inertia in enumerate(inertias) if at != propeller):
        doubts.append("Nothing that drives the shaft has a polar inertia.")
    origin = "The system is the line's own, with no maker's table."
    return MassElastic(
        tuple(inertias), tuple(springs), propeller, torsion.damping_percent, origin, tuple(doubts)
    )


def propeller_of(line: ShaftLine) -> Load | None:
    return next((load for load in line.loads if load.blades), line.propeller)


def inertias(line: ShaftLine) -> dict[str, float]:
    """The polar inertias that the system uses, in kg m², by the names of their loads or rows."""
    rows = {row.name: row.inertia_kg_m2 for row in line.torsion.masses}
    if propeller_row(line.torsion.masses) is not None:
        return rows
    end = _join_mm(line) if rows else math.inf
    used = (load for load in line.loads if load.x_mm < end)
    return {
        at.name: at.polar_inertia_kg_m2 for at in used if at.name and at.polar_inertia_kg_m2
    } | rows


def with_inertia(line: ShaftLine, name: str, kg_m2: float) -> ShaftLine:
    """The line with another value for one of its `inertias`."""
    rows = line.torsion.masses
    if any(row.name == name for row in rows):
        masses = [dict(at) | {"inertia_kg_m2": kg_m2} if at.name == name else at for at in rows]
        return line.changed(torsion=dict(line.torsion) | {"masses": masses})
    if name not in inertias(line):
        raise InputError(f"There is no inertia {quoted(name)}. Use {listed([*inertias(line)])}.")
    changed = {"polar_inertia_kg_m2": kg_m2}
    return line.changed(loads=[dict(at) | changed if at.name == name else at for at in line.loads])


def _table_alone(torsion: Torsion, has_line: bool) -> MassElastic:
    rows, doubts = torsion.masses, []
    if sum(row.inertia_kg_m2 > 0 for row in rows) < 2:
        raise InputError("A mass-elastic table needs at least two inertias. Add the others.")
    propeller = propeller_row(rows)
    if propeller is not None and not rows[propeller].inertia_kg_m2:
        raise InputError(f"The inertia of {quoted(rows[propeller].name)} is missing. Add it.")
    inertias, springs = table_system(rows, propeller)
    if not rows[-1].next and 0 < (stiffness_of(rows[-1]) or 0) < math.inf:
        doubts.append(f"The spring of the last row, {quoted(rows[-1].name)}, leads to no mass.")
    origin = "The system is the table's."
    if has_line:
        origin = "The table has a propeller, so the line's own shafts and loads are not used."
    return MassElastic(
        tuple(inertias), tuple(springs), propeller, torsion.damping_percent, origin, tuple(doubts)
    )


def _joined(line: ShaftLine) -> MassElastic:
    torsion, rows, join_mm = line.torsion, line.torsion.masses, _join_mm(line)
    join = row_named(rows, torsion.join_mass) if torsion.join_mass else _last_row(rows)
    if (line.gear or line.gear_bearings) and rows[join].speed_ratio is None:
        raise InputError(
            "The line is geared, so the maker's table needs each row's speed ratio. Add them."
        )
    inertias, springs = table_system(rows, join)
    count = len(inertias)
    places, rods, propeller = _line_part(line, join_mm, cut=True)
    inertias += places
    springs += [replace(rod, ends=(rod.ends[0] + count, rod.ends[1] + count)) for rod in rods]
    # Only the last row's spring can lead out of the table. Any other joint is rigid.
    ends, row = (join, len(inertias) - 1), rows[join]
    if join == count - 1 and not row.next:
        springs.append(spring_of(row, ends, Inertia("the line", 0.0), False))
    else:
        springs.append(TorsionSpring(f"{row.name} to the line", ends, math.inf))
    origin = (
        f"The line up to x = {join_mm:g} mm is joined to {quoted(row.name)} of the maker's table, "
        "which stands for all that lies from there forward."
    )
    system = MassElastic(
        tuple(inertias),
        tuple(springs),
        None if propeller is None else propeller + count,
        torsion.damping_percent,
        origin,
        tuple(_bare_loads(line, join_mm)),
    )
    if not torsion.join_mass:
        _refuse_a_reversed_table(system, join)
    return system


def _last_row(rows: Sequence[TorsionMass]) -> int:
    """The end of the main chain, wherever the branches are listed."""
    ends = [at for at, row in enumerate(rows) if not row.next and stiffness_of(row) is None]
    return ends[0] if ends else len(rows) - 1


def _refuse_a_reversed_table(system: MassElastic, join: int) -> None:
    names = [name_key(inertia.name) for inertia in system.inertias]
    wheels = [at for at, name in enumerate(names) if "flywheel" in name or "turning wheel" in name]
    cranks = [at for at, inertia in enumerate(system.inertias) if inertia.cylinders]
    if wheels and cranks and max(wheels) < min(cranks) and max(cranks) <= join:
        raise InputError(
            "The maker's table runs from the flywheel to the free end. Name the mass that meets "
            "the line as join_mass."
        )


def _join_mm(line: ShaftLine) -> float:
    x_mm = line.torsion.join_x_mm
    if x_mm is None:
        x_mm = line.engine_flange_mm
    if x_mm is None and line.engine:
        raise InputError("Say where the maker's table takes over from the line, as join_x_mm.")
    if x_mm is None:
        x_mm = line.gear.x_mm if line.gear else line.end_mm
    propeller = propeller_of(line)
    aft = propeller.x_mm if propeller else line.start_mm
    if not aft < x_mm <= line.end_mm:
        raise InputError(
            f"The maker's table cannot join the line at x = {x_mm:g} mm. Give a join_x_mm between "
            f"{aft:g} and {line.end_mm:g} mm."
        )
    return x_mm


def _bare_loads(line: ShaftLine, end_mm: float) -> list[str]:
    """Masses with no polar inertia. A propeller's or a crank's is too large to pass over."""
    loads = [at for at in line.loads if at.x_mm < end_mm and at.polar_inertia_kg_m2 is None]
    bare = {at.name or f"the load at {at.x_mm:g} mm": at for at in loads if at.mass_kg or at.blades}
    aft, forward = line.throws_mm
    for name, load in bare.items():
        if load == propeller_of(line):
            raise InputError(f"The inertia of {quoted(name)} is missing. Add polar_inertia_kg_m2.")
        if aft <= load.x_mm <= forward:
            raise InputError(
                f"The inertia of {quoted(name)} is missing. Add the engine maker's mass-elastic "
                "table, or polar_inertia_kg_m2 for each of the engine's loads."
            )
    return [f"No polar inertia is given for {listed([*bare])}."] if bare else []


def _line_part(
    line: ShaftLine, end_mm: float, cut: bool
) -> tuple[list[Inertia], list[TorsionSpring], int | None]:
    """The line's inertias and rods from aft, and the propeller's place among them."""
    sections, propeller = Sections(line), propeller_of(line)
    loads = [at for at in line.loads if at.polar_inertia_kg_m2 and not (cut and at.x_mm >= end_mm)]
    cranks = line.engine.cylinder_x_mm if line.engine and not cut else ()
    stretches = _stretches(line, sections, end_mm)
    fixed = merged(
        [line.start_mm, end_mm, *cranks, *(load.x_mm for load in loads)],
        _steps(sections),
        [x for aft, forward, _ in stretches for x in (aft, forward)],
    )
    fixed = np.unique(fixed[fixed <= end_mm].round(4))
    longest = (end_mm - line.start_mm) / _ELEMENTS
    gaps = [np.linspace(a, b, math.ceil((b - a) / longest - 1e-6) + 1) for a, b in pairwise(fixed)]
    nodes = merged(*gaps)
    if len(nodes) > _MOST_NODES:
        raise InputError(f"The line has over {_MOST_NODES:,} steps and inertias. Merge some.")

    def node_at(x_mm: float) -> int:
        return int(np.abs(nodes - x_mm).argmin())

    names, kg_m2 = [f"Line at {x:.0f} mm" for x in nodes], np.zeros(len(nodes))
    for load in loads:
        node = node_at(load.x_mm)
        kg_m2[node] += line.vibration.with_water(load, load.polar_inertia_kg_m2, "polar")
        names[node] = load.name or names[node]
    for number, x_mm in enumerate(cranks, 1):
        names[node_at(x_mm)] = f"Cylinder {number}"
    middles, rods = (nodes[1:] + nodes[:-1]) / 2, []
    for at, (flexibility, own) in enumerate(zip(*_integrals(sections, nodes), strict=True)):
        within = (shaft for aft, forward, shaft in stretches if aft < middles[at] < forward)
        name = f"the line at x = {middles[at]:.0f} mm"
        rods.append(
            TorsionSpring(name, (at, at + 1), 1 / flexibility, own, shaft=next(within, None))
        )
    places = [Inertia(name, float(own)) for name, own in zip(names, kg_m2, strict=True)]
    return places, rods, node_at(propeller.x_mm) if propeller else None


def _integrals(sections: Sections, nodes: Array) -> tuple[Array, Array]:
    """∫ dx / GJ and ∫ ρJ dx between the nodes. A liner adds inertia but no stiffness."""
    edges = merged(nodes, sections.cuts[(nodes[0] < sections.cuts) & (sections.cuts < nodes[-1])])
    lengths = np.diff(edges)[:, None]
    section = sections.at((edges[:-1, None] + lengths * (_GAUSS_PLACES + 1) / 2).ravel())
    polar_m4 = 2e-12 * section.second_moment_mm4
    liner_m4 = 1e-12 * np.pi / 32 * (section.journal_mm**4 - section.outer_mm**4)
    weights_m, first = (lengths * _GAUSS_WEIGHTS / 2000).ravel(), 4 * edges.searchsorted(nodes[:-1])
    inertia = section.density_kg_m3 * polar_m4 + section.liner_density_kg_m3 * liner_m4
    return (
        np.add.reduceat(weights_m / (1e9 * section.shear_modulus_GPa * polar_m4), first),
        np.add.reduceat(weights_m * inertia, first),
    )


def _steps(sections: Sections) -> Array:
    """The edges at which the section changes, so that a mere cut in a segment has no effect."""
    edges = sections.edges[1:-1]
    aft, forward = (
        [at.outer_mm, at.inner_mm, at.density_kg_m3, at.shear_modulus_GPa, at.liner_mm]
        for at in (sections.at(edges, "aft"), sections.at(edges))
    )
    return edges[~np.isclose(aft, forward, rtol=1e-9).all(axis=0)]


def _stretches(
    line: ShaftLine, sections: Sections, end_mm: float
) -> list[tuple[float, float, RuleShaft]]:
    """The shafts that the rule covers, from the propeller's hub to the engine or the gearbox.

    Each runs as far as its steel, its feature and its section go on without a step.
    """
    start, aft_bearing, seal = _propeller_shaft(line)
    drive = [at.x_mm for at in line.main_bearings or line.gear_bearings]
    flange = end_mm if line.torsion.masses else line.engine_flange_mm
    end = min(end_mm, min(drive, default=end_mm) if flange is None else flange)
    stated, steps = line.torsion.shafts, _steps(sections)
    bounds = [x for steel in stated for x in (steel.from_mm, steel.to_mm)]
    edges = np.unique(merged([start, aft_bearing, seal, end], bounds, sections.edges).round(4))

    def kind(piece: tuple[float, float]) -> tuple[int, str, Feature, float | None]:
        x = sum(piece) / 2
        feature: Feature = "plain"
        if x < max(aft_bearing, seal):
            feature = "propeller end" if x < aft_bearing else "stern tube"
        name, tensile = None, None
        for steel in stated:
            if steel.from_mm < x < steel.to_mm:
                name, tensile = steel.name or name, steel.tensile_MPa or tensile
                feature = steel.feature or feature
        usual = "Propeller shaft, aft" if FEATURES[feature].of_propeller_shaft else "Line shaft"
        return (
            int(steps.searchsorted(x)),
            name or _SHAFT_NAMES.get(feature, usual),
            feature,
            tensile,
        )

    stretches = []
    pieces = pairwise(edges[(start - 1e-3 < edges) & (edges < end + 1e-3)].tolist())
    for (_, name, feature, tensile), run in groupby(pieces, kind):
        aft, forward = np.array(list(run)).T
        outer, inner = sections.diameters(np.append(aft + 1e-4, forward - 1e-4))
        thinnest = ((outer**4 - inner**4) / outer).argmin()
        sizes = round(float(outer[thinnest]), 3), round(float(inner[thinnest]), 3)
        title = f"{name}, {aft[0]:.0f} to {forward[-1]:.0f} mm"
        stretches.append((aft[0], forward[-1], RuleShaft(title, *sizes, feature, tensile)))
    return stretches


def _propeller_shaft(line: ShaftLine) -> tuple[float, float, float]:
    """Where the hub ends, where the aft bearing ends, and where the stern tube ends."""
    propeller = propeller_of(line)
    if propeller is None:
        return line.start_mm, line.start_mm, line.start_mm
    bearing = min(line.bearings, key=lambda at: at.x_mm)
    half, start = (bearing.length_mm or 0.0) / 2, propeller.x_mm
    segments = list(zip(line.segments, line.edges_mm[1:], strict=True))
    for segment, forward in segments:
        # The cone, or a stand-in for the hub that has no weight.
        is_hub = segment.diameters_mm[0] != segment.diameters_mm[2] or segment.density_kg_m3 == 0
        if forward > start and not (is_hub and forward <= bearing.x_mm):
            break
        start = max(start, forward)
    wet = [forward for segment, forward in segments if segment.medium != "air"]
    return start, bearing.x_mm + half, max(wet, default=start)
