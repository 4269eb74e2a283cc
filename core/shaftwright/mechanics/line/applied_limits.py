"""The limits that apply to a line: its rule set's, its makers' and its own."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from shaftwright.files.text import listed, quoted
from shaftwright.mechanics.limits import LOADS, QUANTITIES, Limit
from shaftwright.mechanics.line.conditions import Condition
from shaftwright.mechanics.line.data import LineData
from shaftwright.mechanics.parts import Bearing
from shaftwright.mechanics.rule_sets import (
    USUAL,
    ConditionKind,
    Rule,
    RuleSet,
    limit_of,
    society,
    supplied,
    with_true_sources,
)

_AT_REST = ("cold", "hot")
_OF_EDGE_LOAD = ("relative_slope_mrad", "min_film_mm")


def rule_set_of(line: LineData) -> RuleSet:
    """The usual limits stand in for a rule file that was not loaded."""
    if line.rule_set:
        return with_true_sources(line.rule_set)
    return supplied(society(line.rules or "") or USUAL)


def rules_missing(line: LineData) -> str:
    """What to tell a user whose line names a rule file that it does not hold."""
    if not line.rules or line.rule_set or society(line.rules):
        return ""
    return (
        f"The rule file {quoted(line.rules)} is not loaded, so the usual limits stand in. Upload "
        "it on the Submission page."
    )


def kind_of(line: LineData, condition: Condition | None) -> ConditionKind:
    if condition and condition.rpm:
        return "manoeuvring" if condition.manoeuvre or condition.astern else "running"
    if condition is None:
        return "cold"
    # Its name counts too, because a rise from heat may be given as a plain shift.
    named_hot = re.search(r"\b(hot|warm)\b", condition.name, re.I)
    return "hot" if named_hot or condition.is_hot(line.surroundings) else "cold"


def limits_of(line: LineData) -> tuple[Limit, ...]:
    """The rules' and makers' limits, less the bounds that the line restates, and then its own."""
    given = list(given_limits(line, kind_of(line, line.state)))
    for own in line.limits:
        left = (not_restated(at, own) if own.covers(at) else at for at in given)
        given = list(filter(None, left))
    return (*given, *line.limits)


def given_limits(line: LineData, kind: ConditionKind = "cold") -> Iterator[Limit]:
    """Those of the rule set and of the makers, in one kind of condition."""
    chosen, usual = rule_set_of(line), supplied(USUAL)
    sets = [chosen, usual] if chosen.with_usual_limits and chosen is not usual else [chosen]
    facts = [_facts(line, bearing) for bearing in line.bearings]
    by_quantity: dict[str, list[list[Rule]]] = defaultdict(lambda: [[] for _ in sets])
    for number, each in enumerate(sets):
        for rule in each.limits:
            by_quantity[rule.quantity][number].append(rule)

    def of(quantity: str, judged_by_film: Collection[str] = ()) -> Iterator[Limit]:
        rules = by_quantity[quantity]
        places = line.places_of(max(rules, key=len)[0]) if any(rules) else []
        by_bearing = QUANTITIES[quantity].place.startswith("bearing")
        for index, name in places if by_bearing else places[:1]:
            bearing, known = (line.bearings[index], facts[index]) if by_bearing else (None, {})
            for rule in _fitting(line, rules, bearing, known):
                if kind in (rule.when or [kind]) and not (
                    rule.unless_film and name in judged_by_film
                ):
                    yield limit_of(rule, name if bearing else None, _factor(rule, line, bearing))
                    break

    films = [] if kind in _AT_REST else list(of("min_film_mm"))
    own_films = [at for at in line.limits if at.quantity == "min_film_mm" and kind not in _AT_REST]
    judged = {name for limit in films + own_films for _, name in line.places_of(limit)}
    may_unload = line.maker.aft_main_may_unload_cold and kind == "cold"
    for quantity in list(by_quantity):
        found = films if quantity == "min_film_mm" else list(of(quantity, judged))
        if quantity in LOADS and may_unload:
            found = [at for at in found if at.bearing != line.main_bearings[0].name or at.high]
        alike = len({(at.low, at.high, at.source) for at in found}) == 1
        if quantity in LOADS and alike and len(found) == len(line.bearings):
            found = [found[0].model_copy(update={"bearing": None})]
        yield from found
    yield from _makers_limits(line, kind)


def _facts(line: LineData, bearing: Bearing) -> dict[str, Any]:
    role, lubricant = line.role(bearing), line.lubricant(bearing)
    return {
        "aftmost": not bearing.engine and bearing.x_mm == min(at.x_mm for at in line.bearings),
        "role": role,
        "lubricant": lubricant,
        "lining": bearing.lining or ("white metal" if lubricant != "water" else None),
    }


def _fitting(
    line: LineData, sets: list[list[Rule]], bearing: Bearing | None, facts: dict[str, Any]
) -> list[Rule]:
    """The rules for this bearing, from the first set that has any."""
    for rules in sets:
        if found := [at for at in rules if _fits(at, line, facts) and _factor(at, line, bearing)]:
            return found
    return []


def _fits(rule: Rule, line: LineData, facts: dict[str, Any]) -> bool:
    if rule.single_stern_bearing is not None:
        roles = [line.role(bearing) for bearing in line.bearings]
        single = "aft stern" in roles and "forward stern" not in roles
        if rule.single_stern_bearing != single:
            return False
    lists = (("role", rule.role), ("lining", rule.lining), ("lubricant", rule.lubricant))
    return rule.aftmost in (None, facts.get("aftmost")) and all(
        facts[key] in allowed for key, allowed in lists if allowed
    )


def _factor(rule: Rule, line: LineData, bearing: Bearing | None) -> float:
    """What the rule's bounds are multiplied by, or 0 if the line lacks the figures."""
    if rule.per == "metre of stroke":
        return line.engine.stroke_mm / 1000 if line.engine else 0
    if rule.per and bearing:
        return 500 * (bearing.clearance_mm or 0) / (bearing.length_mm or float("inf"))
    return 1


def _makers_limits(line: LineData, kind: ConditionKind) -> Iterator[Limit]:
    maker = line.maker
    source = f"The maker: {maker.source or 'no document named'}"[:2000]

    def applies(when_cold: bool) -> bool:
        return kind == "hot" or (kind == "cold" and when_cold)

    if (most := maker.gear_load_difference_kN) and applies(maker.gear_difference_when_cold):
        yield Limit(quantity="gear_load_difference_kN", low=-most, high=most, source=source)
    if maker.envelope_moment_kNm and applies(maker.envelope_when_cold):
        yield Limit(quantity="flange_load_percent", high=100, source=source)


def not_restated(earlier: Limit, later: Limit) -> Limit | None:
    low = earlier.low if later.low is None else None
    high = earlier.high if later.high is None else None
    if low is None and high is None:
        return None
    return earlier.model_copy(update={"low": low, "high": high})


def not_checked(line: LineData) -> tuple[str, ...]:
    """What no limit of this line covers, in words."""
    conditions = [line.condition(name) for name in line.condition_names]
    kinds = list(dict.fromkeys(kind_of(line, at) for at in (line.state, *conditions)))
    covered = {
        (limit.quantity, name, kind)
        for kind in kinds
        for limit in (*given_limits(line, kind), *line.limits)
        for _, name in line.places_of(limit)
        if limit.quantity != "min_film_mm" or kind not in _AT_REST
    }
    anywhere = {(quantity, name) for quantity, name, _ in covered}
    quantities = {quantity for quantity, _ in anywhere}

    def left(what: str, quantity: str, names: list[str]) -> str:
        without = [name for name in names if (quantity, name) not in anywhere]
        return f"{what} {listed(without, 3)}" if without else ""

    names, stern = list(line.bearing_names), min(line.bearings, key=lambda at: at.x_mm).name
    edge_loads = {kind for of, name, kind in covered if name == stern and of in _OF_EDGE_LOAD}
    no_slope = [kind for kind in kinds if kind not in edge_loads]
    running = not set(kinds) <= set(_AT_REST)
    with_film = [at.name for at in line.bearings if running and not line.why_no_film(at)]
    geared = bool(line.gear_bearings)
    found = {
        "hot, loaded and running conditions (the line has none)": not line.conditions,
        left("the pressure in", "pressure_MPa", names): True,
        left("the slope in", "relative_slope_mrad", names): True,
        f"the slope in {quoted(stern)} when {' or '.join(no_slope)}": no_slope
        and ("relative_slope_mrad", stern) in anywhere,
        left("the length of", "length_diameters", [stern]): True,
        left("a limit on the film in", "min_film_mm", with_film): True,
        "bending stress": "stress_MPa" not in quantities,
        "bedplate sag": line.engine and "bedplate_sag_mm" not in quantities,
        "the gear bearings' load difference": geared
        and not any(at.startswith("gear_load") for at in quantities),
        "the engine maker's limits on the flange's shear and moment": not geared
        and "flange_load_percent" not in quantities,
        **dict.fromkeys(rule_set_of(line).not_checked, True),
        "the lubricating film (no condition has an rpm)": not running,
        "whirling, and torsional and axial vibration": True,
    }
    return tuple(words for words, is_left in found.items() if words and is_left)
