"""What a shaft line must satisfy as a whole. Each rule yields a message for each fault."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

from shaftwright.mechanics.line.data import LineData
from shaftwright.mechanics.parts import SAME_PLACE_MM, no_such
from shaftwright.mechanics.rule_sets import SOCIETIES, is_rule_file, society

MAX_CONTACT_POINTS = 300
_MOST_OVERSPEED = 3


def complaints(line: LineData) -> Iterator[str]:
    if not line.segments:
        yield "the shaft has no segments. Add a [[segment]]."
    parts = _names, _places, _supports, _materials, _engine, _conditions, _running
    for rule in (*parts, _rule_set, _maker, _limits):
        yield from rule(line)


def named_twice(kind: str, names: Iterable[str]) -> Iterator[str]:
    listed = list(names)
    if len(set(listed)) < len(listed):
        name, count = Counter(listed).most_common(1)[0]
        yield f"{kind} '{name}' is listed {count} times. Give each its own name."


def _names(line: LineData) -> Iterator[str]:
    yield from named_twice(
        "bearing", (at.name for at in (*line.bearings, *line.temporary_supports))
    )
    yield from named_twice("flange", (flange.name for flange in line.flanges))
    yield from named_twice("condition", line.condition_names)


def _places(line: LineData) -> Iterator[str]:
    supports = (*line.bearings, *line.temporary_supports)
    loads = (*line.loads, *line.temporary_loads, *(at for of in line.conditions for at in of.loads))
    start, end = line.start_mm, line.end_mm
    for kind, places in (
        ("bearing", [(at, x) for at in supports for x in at.points_mm]),
        ("the jack of", [(at, at.jack_x_mm) for at in supports if at.jack_x_mm is not None]),
        ("load", [(at, at.x_mm) for at in loads]),
        ("flange", [(at, at.x_mm) for at in line.flanges]),
    ):
        for part, x in places:
            if not start - SAME_PLACE_MM <= x <= end + SAME_PLACE_MM:
                yield (
                    f"{kind} '{part.name or 'without a name'}' reaches x = {x:.10g} mm, beyond the "
                    f"shaft, which runs from {start:.10g} to {end:.10g} mm. Correct its x_mm or "
                    "the segments' lengths."
                )


def _supports(line: LineData) -> Iterator[str]:
    points = sorted((x, bearing.name) for bearing in line.bearings for x in bearing.points_mm)
    if len(points) < 2:
        yield "the shaft would tip over on fewer than two bearings. Add a [[bearing]]."
    if len(points) > MAX_CONTACT_POINTS:
        yield (
            f"the bearings have {len(points)} contact points, and the limit is "
            f"{MAX_CONTACT_POINTS}. Use fewer."
        )
    for (x, name), (next_x, next_name) in pairwise(points):
        if next_x - x < SAME_PLACE_MM:
            yield (
                f"bearings '{name}' and '{next_name}' both touch at x = {x:.10g} mm. "
                "Move or remove one."
            )


def _materials(line: LineData) -> Iterator[str]:
    if line.theory != "timoshenko" or not isinstance(line.shear_factor, str):
        return
    for number, segment in enumerate(line.segments, 1):
        youngs, shear, _ = line.material.of(segment)
        if shear > youngs:
            yield (
                f"segment {number}: the shear modulus ({shear:g} GPa) exceeds Young's modulus "
                f"({youngs:g} GPa). Check whether they are swapped."
            )


def _engine(line: LineData) -> Iterator[str]:
    engine, mains = line.engine, line.main_bearings
    if engine is None:
        return
    if len(mains) < 2:
        yield "the engine needs two or more main bearings. Mark each with engine = true."
        return
    for bearing in mains:
        if bearing.contact_points > 1:
            yield f"main bearing '{bearing.name}' can have only one contact point."
        if not engine.bedplate_x_mm <= bearing.x_mm <= engine.bedplate_end_mm:
            yield (
                f"main bearing '{bearing.name}' at x = {bearing.x_mm:g} mm is off the bedplate "
                f"({engine.bedplate_x_mm:g} to {engine.bedplate_end_mm:g} mm). Correct either."
            )
    places = [bearing.x_mm for bearing in mains]
    for number, x in enumerate(engine.cylinder_x_mm, 1):
        if not places[0] < x < places[-1] or x in places:
            yield (
                f"engine: cylinder {number} at x = {x:g} mm is not between two main bearings. "
                "Correct cylinder_x_mm."
            )
    if any(aft >= forward for forward, aft in pairwise(engine.cylinder_x_mm)):
        yield "engine: list cylinder_x_mm from the free (forward) end to the flywheel."


def _conditions(line: LineData) -> Iterator[str]:
    bearings = {bearing.name: bearing for bearing in line.bearings}
    for condition in line.conditions:
        place = f"condition '{condition.name}':"
        yield from named_twice(f"{place} bearing", (change.name for change in condition.bearings))
        for change in condition.bearings:
            bearing = bearings.get(change.name)
            if bearing is None:
                yield f"{place} {no_such('bearing', change.name, bearings)}"
            elif change.temperature_C is not None and not (
                bearing.foundation_height_mm is not None or (bearing.engine and line.engine)
            ):
                yield f"{place} a temperature needs the foundation_height_mm of '{bearing.name}'."
        if condition.engine_temperature_C is not None and line.engine is None:
            yield f"{place} engine_temperature_C needs an [engine]. Add one, or remove the key."
        if condition.immersion_percent is not None and not any(
            load.density_kg_m3 for load in line.loads
        ):
            yield f"{place} immersion_percent needs a load with a density_kg_m3: the propeller."
        places = [point.x_mm for point in condition.hull]
        for bearing in line.bearings if places else ():
            if not min(places) <= bearing.x_mm <= max(places):
                yield f"{place} the hull curve does not reach bearing '{bearing.name}'. Extend it."


def _running(line: LineData) -> Iterator[str]:
    if line.gear and not line.start_mm <= line.gear.x_mm <= line.end_mm:
        yield f"the gear wheel at x = {line.gear.x_mm:g} mm is beyond the shaft. Correct its x_mm."
    for number, own in enumerate(line.conditions):
        place = f"condition '{own.name}':"
        if own.based_on is not None and own.based_on not in line.condition_names[:number]:
            yield f"{place} based_on must name a condition that is listed before it."
        condition = line.condition(own.name)
        moments = condition.propeller_moment_percent or condition.propeller_side_moment_percent
        if condition.rpm is None and (moments or condition.torque_percent or condition.astern):
            yield f"{place} torque, propeller moments and astern need an rpm. Add it."
        if not condition.rpm:
            continue
        if line.drive is None and (moments or condition.torque_percent or line.gear):
            yield f"{place} its loads follow from the torque. Add a [drive] with power_kW and rpm."
        if moments and line.propeller is None:
            yield f"{place} a propeller moment needs the propeller: a mass aft of all bearings."
        if line.drive and condition.rpm > _MOST_OVERSPEED * line.drive.rpm:
            yield (
                f"{place} {condition.rpm:g} rpm is far above the drive's {line.drive.rpm:g} rpm. "
                "Give both as speeds of the propeller shaft."
            )


def _rule_set(line: LineData) -> Iterator[str]:
    if not line.rules or is_rule_file(line.rules):
        return
    if not society(line.rules):
        choices = ", ".join(SOCIETIES)
        yield f"rules: '{line.rules}' is not known. Use {choices}, or a file such as 'yard.toml'."
    elif line.rule_set:
        yield f"rules names {line.rules}, but the line holds a [rule_set] of its own. Remove one."


def _maker(line: LineData) -> Iterator[str]:
    maker = line.maker
    if maker.gear_load_difference_kN and not line.gear_bearings:
        yield "maker: a load difference needs two bearings whose role is 'gear'. Mark them."
    if maker.aft_main_may_unload_cold and not any(
        line.role(at) == "main" for at in line.main_bearings
    ):
        yield "maker: aft_main_may_unload_cold needs an engine's main bearings. Add an [engine]."
    if maker.envelope_moment_kNm and line.engine_flange_mm is None:
        yield "maker: the envelope needs the engine's flange. Add flange_x_mm, or a [[flange]]."
    if maker.flange_x_mm is not None and not line.start_mm <= maker.flange_x_mm <= line.end_mm:
        yield "maker: flange_x_mm is beyond the shaft. Count it from the aft end."


def _limits(line: LineData) -> Iterator[str]:
    for number, limit in enumerate(line.limits, 1):
        if limit.condition is not None and limit.condition not in line.condition_names:
            yield f"limit {number}: {no_such('condition', limit.condition, line.condition_names)}"
        elif limit.bearing is not None and limit.bearing not in line.bearing_names:
            yield f"limit {number}: {no_such('bearing', limit.bearing, line.bearing_names)}"
        elif not line.places_of(limit):
            yield f"limit {number}: {limit.quantity} needs {limit.needs}. Add that, or remove it."
