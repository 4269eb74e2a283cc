"""What a raft must satisfy as a whole. Each rule yields its complaints."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from shaftwright.files.text import name_key
from shaftwright.mechanics.parts import no_such
from shaftwright.mechanics.raft.data import RaftData
from shaftwright.mechanics.raft.frame import WELD_MM, Frame

SHORTEST_GIRDER_MM = 10 * WELD_MM
LONGEST_BRACKET_MM = 500.0
FARTHEST_GAUGE_MM = 200.0
MAX_SEATS = 60


def complaints(raft: RaftData) -> Iterator[str]:
    for rule in (_names, _references, _shaft, _girders, _springs, _carried, _gauges, _one_body):
        yield from rule(raft)


def _names(raft: RaftData) -> Iterator[str]:
    columns = [*raft.spring_names, *raft.gauge_names, *raft.load_names]
    groups = {
        "section": [at.name for at in raft.sections],
        "girder": [at.name for at in raft.girders],
        "spring_type": [at.name for at in raft.spring_types],
        "spring, gauge or load cell": columns,
    }
    for kind, names in groups.items():
        seen = set()
        for name in names:
            # Tables match their columns whatever the letter case.
            if name_key(name) in seen:
                yield f"more than one {kind} is named '{name}'. Give each its own name."
            seen.add(name_key(name))


def _references(raft: RaftData) -> Iterator[str]:
    sections, types = [at.name for at in raft.sections], [at.name for at in raft.spring_types]
    for girder in raft.girders:
        yield from _one_of(f"girder '{girder.name}'", "section", girder.section, sections)
    for spring in raft.springs:
        yield from _one_of(f"spring '{spring.name}'", "type", spring.type, types)
    for gauge in raft.gauges:
        if gauge.girder:
            girders = [at.name for at in raft.girders]
            yield from _one_of(f"gauge '{gauge.name}'", "girder", gauge.girder, girders)
    for key, names in (("load_cells", raft.load_cells), ("on_hull", raft.on_hull)):
        for name in names:
            yield from _one_of(key, "bearing", name, raft.shaft.bearing_names)


def _one_of(place: str, kind: str, name: str | None, known: Sequence[str]) -> Iterator[str]:
    if name is None and len(known) > 1:
        yield f"{place} names no {kind}, and there are several. Add its {kind}."
    elif name is not None and name not in known:
        yield f"{place}: {no_such(kind, name, known)}"


def _shaft(raft: RaftData) -> Iterator[str]:
    if raft.shaft.engine or raft.shaft.conditions:
        yield (
            "the shaft on a raft takes no [shaft.engine] and no [[shaft.condition]]. Enter a "
            "machine as [[equipment]], and a condition's offsets in the bearings."
        )
    if not len(raft.seat_points_mm):
        yield "every bearing is on_hull, so the raft carries none. Take those on the raft out."
    if sum(bearing.contact_points for bearing in raft.shaft.bearings) > MAX_SEATS:
        yield f"the bearings have more than {MAX_SEATS} contact points. Use fewer."


def _girders(raft: RaftData) -> Iterator[str]:
    seen: dict[frozenset[tuple[float, float]], str] = {}
    for girder in raft.girders:
        ends = (girder.x1_mm, girder.y1_mm), (girder.x2_mm, girder.y2_mm)
        if math.dist(*ends) < SHORTEST_GIRDER_MM:
            yield (
                f"girder '{girder.name}' is {math.dist(*ends):g} mm long, and the least is "
                f"{SHORTEST_GIRDER_MM:g} mm. Give its ends in millimetres."
            )
        if (other := seen.setdefault(frozenset(ends), girder.name)) != girder.name:
            yield f"girders '{other}' and '{girder.name}' have the same ends. Move or remove one."


def _springs(raft: RaftData) -> Iterator[str]:
    points = raft.spring_points_mm
    if np.linalg.matrix_rank(points - points.mean(axis=0), tol=WELD_MM) < 2:
        yield "the raft would tip over: it needs three springs that are not in one line. Add one."
    zoned = [spring.zone is not None for spring in raft.springs]
    if any(zoned) and not all(zoned):
        name = raft.springs[zoned.index(False)].name
        yield f"spring '{name}' has no zone. Give every spring one, or none to have them proposed."


def _carried(raft: RaftData) -> Iterator[str]:
    things = [
        *((f"spring '{at.name}'", (at.x_mm, at.y_mm), "") for at in raft.springs),
        *((f"a foot of '{at.name}'", foot, "") for at in raft.equipment for foot in at.feet_mm),
        *(
            (f"bearing '{at.name}'", (x, raft.shaft_y_mm), ", list it in on_hull")
            for at in raft.shaft.bearings
            if at.name not in raft.on_hull
            for x in at.points_mm
        ),
    ]
    reach = Frame(raft).distances_mm(np.array([point for _, point, _ in things])).min(axis=1)
    for (thing, (x, y), other_cure), distance in zip(things, reach, strict=True):
        if distance > LONGEST_BRACKET_MM:
            yield (
                f"{thing} at x = {x:g}, y = {y:g} mm is {distance:.0f} mm from the nearest girder, "
                f"and a bracket reaches {LONGEST_BRACKET_MM:g} mm. Correct its place{other_cure} "
                "or add a girder."
            )


def _gauges(raft: RaftData) -> Iterator[str]:
    names = [girder.name for girder in raft.girders]
    for gauge, row in zip(raft.gauges, Frame(raft).distances_mm(raft.gauge_points_mm), strict=True):
        distance = row[names.index(gauge.girder)] if gauge.girder else row.min()
        nearest = [names[index] for index in np.flatnonzero(row < distance + WELD_MM)]
        if distance > FARTHEST_GAUGE_MM:
            yield f"gauge '{gauge.name}' is {distance:.0f} mm from its girder. Correct its place."
        elif not gauge.girder and len(nearest) > 1:
            yield (
                f"gauge '{gauge.name}' lies on both '{nearest[0]}' and '{nearest[1]}'. "
                "Add the girder that it reads along."
            )


def _one_body(raft: RaftData) -> Iterator[str]:
    loose = Frame(raft).loose_girder()
    if loose is not None:
        yield (
            f"girder '{raft.girders[loose].name}' is not joined to the rest of the raft. Bring it "
            f"within {WELD_MM:g} mm of another girder's centre line."
        )
