"""What a submission says of the ship, its conditions and its rules, and what it still lacks."""

from collections.abc import Iterator

from shaftwright.alignment.fitting.gap_sag import open_line
from shaftwright.errors import InputError
from shaftwright.files.text import listed, quoted
from shaftwright.mechanics.limits import QUANTITIES
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.applied_limits import kind_of, rule_set_of, rules_missing
from shaftwright.mechanics.line.conditions import AS_DRAWN, Condition
from shaftwright.mechanics.line.result_tables import Row
from shaftwright.mechanics.line.submission import Scatter
from shaftwright.mechanics.rule_sets import RuleSet
from shaftwright.reports.document import Block, Facts
from shaftwright.reports.numbers import Amount
from shaftwright.results import Verdict

_NOT_GIVEN = "Not given"


def document_name(line: ShaftLine) -> str:
    """The line's name, with the document's number and revision, for every page."""
    number, revision = line.submission.document_number, line.submission.revision
    return " · ".join(filter(None, [line.name, number, revision and f"Revision {revision}"]))


def particulars(line: ShaftLine) -> Iterator[Block]:
    given, drive = line.submission, line.drive
    facts: dict[str, str | Amount] = {
        "Ship": given.ship or _NOT_GIVEN,
        "Hull number": given.hull_number,
        "Yard": given.yard,
        "Owner": given.owner,
        "Document number": given.document_number or _NOT_GIVEN,
        "Revision": given.revision or _NOT_GIVEN,
        "Drawings": "\n".join(given.drawings) or _NOT_GIVEN,
        "Rules": rules_in_words(line),
        "Prime mover": given.prime_mover or _NOT_GIVEN,
        "Drive": "Geared" if line.gear_bearings else "Direct" if line.engine else "",
    }
    if drive:
        pitch = "controllable" if drive.controllable_pitch else "fixed"
        facts |= {
            "Power": Amount(drive.power_kW, "kW"),
            "Shaft speed": Amount(drive.rpm, "rpm"),
            "Torque": Amount(drive.torque_kNm, "kNm", 1),
            "Propeller": f"Of {pitch} pitch, turning {drive.rotation} ahead, seen from aft",
        }
    else:
        facts["Power and speed"] = _NOT_GIVEN
    yield Facts({name: fact for name, fact in facts.items() if fact})


def rules_in_words(line: ShaftLine) -> str:
    rules = rule_set_of(line)
    if line.rule_set:
        chosen = f"The yard's own rule set {quoted(rules.name)}"
    elif line.rules and not rules_missing(line):
        chosen = rules.name
    else:
        return "Usual limits, from several sources"
    return chosen + ", with usual limits where it is silent" * rules.with_usual_limits


def rule_rows(rules: RuleSet) -> list[Row]:
    return [
        {
            "Check": QUANTITIES[rule.quantity].title,
            "Allowed": f"{rule.allowed} "
            + (f"× {rule.per}" if rule.per else QUANTITIES[rule.quantity].unit),
            "Bearings": rule.bearings_in_words,
            "Conditions": rule.conditions_in_words,
            "Confirmed": "yes" if rule.confirmed else "NO",
            "Source": rule.source or "Not stated",
        }
        for rule in rules.limits
    ]


def condition_rows(line: ShaftLine) -> list[Row]:
    rows = []
    for name, state in line.in_each_condition().items():
        condition = state.state or Condition(name=AS_DRAWN)
        kind = kind_of(line, condition)
        immersions = [load.immersion_percent for load in state.loads if load.density_kg_m3]
        rows.append(
            {
                "Condition": name,
                "Judged as": kind if state.running_rpm else f"{kind}, at rest",
                "Draught aft [m]": condition.draught_aft_m,
                "Draught forward [m]": condition.draught_forward_m,
                "Propeller immersed [%]": max(immersions, default=None),
                "Engine [°C]": condition.engine_temperature_C,
                "Hull deflection": "given" if condition.hull else "none",
                "Added loads": ", ".join(at.name or "unnamed" for at in condition.loads) or "none",
            }
        )
    filled = [header for header in rows[0] if any(row[header] is not None for row in rows)]
    return [{header: row[header] for header in filled} for row in rows]


def missing_inputs(line: ShaftLine) -> list[str]:
    """What a surveyor would ask for, and the line does not give."""
    given, maker = line.submission, line.maker
    conditions = [line.condition(name) for name in line.condition_names]
    kinds = {kind_of(line, condition) for condition in conditions}
    shaft = [at for at in line.bearings if not at.engine]
    loaded = [at.name for at in conditions if at.loads and not at.rpm]
    no_draught = [at.name for at in conditions if at.draught_aft_m is None]
    no_size = [at.name for at in shaft if not (at.length_mm and at.clearance_mm)]
    no_lining = [at.name for at in shaft if not at.lining]
    no_jack = [at.name for at in shaft if line.role(at) == "intermediate" and at.jack_x_mm is None]
    own = {limit.quantity for limit in line.limits}
    found = {
        "the ship's name": not given.ship,
        "the document's number and revision": not (given.document_number and given.revision),
        "the drawings that the model is taken from": not given.drawings,
        "the class society's rules": not (line.rules or line.rule_set) or rules_missing(line),
        "the prime mover": not given.prime_mover,
        "the drive's power, speed and sense of rotation": not line.drive,
        "a hot condition at rest": "hot" not in kinds,
        "a running condition, with its rpm": "running" not in kinds,
        f"the rpm of {listed(loaded, 4)}, calculated here at rest and without a film": loaded,
        "the hull's deflection": not any(at.hull for at in conditions),
        f"the draughts in {listed(no_draught, 4)}": no_draught,
        f"the length and clearance of {listed(no_size, 4)}": no_size,
        f"the lining of {listed(no_lining, 4)}": no_lining,
        "the gearbox maker's limit on the load difference": line.gear_bearings
        and not (maker.gear_load_difference_kN or any(at.startswith("gear_load") for at in own)),
        "the engine maker's envelope of flange shear against moment": line.engine
        and not maker.envelope_moment_kNm,
        "the flanges, for gap and sag": not line.flanges,
        "temporary supports that carry the uncoupled shafts": line.flanges and not _opens(line),
        f"the jack's place at {listed(no_jack, 4)}": no_jack,
        "the yard's scatter": line.scatter == Scatter(source=line.scatter.source),
    }
    return [words for words, is_missing in found.items() if is_missing]


def completeness(line: ShaftLine) -> Verdict:
    if not (missing := missing_inputs(line)):
        return Verdict("Every input of a submission is given", "good")
    headline = f"The submission still lacks {len(missing)} input{'s' * (len(missing) > 1)}"
    return Verdict(headline, "caution", f"Not given: {'; '.join(missing)}.")


def _opens(line: ShaftLine) -> bool:
    try:
        open_line(line)
    except InputError:
        return False
    return True
