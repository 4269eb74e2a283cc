"""What the yard sets and the surveyor witnesses: boring, gap and sag, jack loads and tolerances."""

from collections.abc import Iterator
from dataclasses import replace

from shaftwright.alignment.fitting.bore_design import bore_heights_mm
from shaftwright.alignment.fitting.flange_moves import FlangeSetup
from shaftwright.alignment.fitting.gap_sag import SIGNS, open_line
from shaftwright.alignment.fitting.setting_errors import drive_name
from shaftwright.alignment.fitting.tolerances import tolerances_of
from shaftwright.alignment.measurements.jack_model import JackModel
from shaftwright.alignment.measurements.jack_up import JackUpSetup
from shaftwright.charts.fitting import bore_chart, jack_curves_chart, open_line_chart
from shaftwright.errors import InputError
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.applied_limits import kind_of
from shaftwright.mechanics.line.conditions import AS_DRAWN
from shaftwright.mechanics.line.result_tables import result_table
from shaftwright.mechanics.part_tables import header
from shaftwright.mechanics.parts import Bearing
from shaftwright.reports.document import Block, Facts, Figure
from shaftwright.reports.numbers import Amount, printed


def slope_boring(line: ShaftLine) -> Iterator[Block]:
    if not (bored := _bored(line)):
        yield "Every bore is parallel to the reference line."
        return
    rows = []
    for bearing in bored:
        pieces, heights = bearing.bore_pieces, bore_heights_mm(bearing)
        points = ["Aft end", *["Knuckle"] * (len(pieces) - 1), "Forward end"]
        slopes = [*(slope for *_, slope in pieces), None]
        rows += [
            {"Bearing": bearing.name, "Point": point, "x [mm]": x}
            | {"From its aft end [mm]": x - min(heights), "Centre of the bore [mm]": height}
            | {"Slope forward of it [mrad]": slope}
            for point, (x, height), slope in zip(points, heights.items(), slopes, strict=True)
        ]
    yield result_table("Slope boring", rows, {"From its aft end [mm]": 0})
    yield (
        "Heights are above the reference line, from which all offsets are counted. A positive "
        "slope rises forward, so that the aft end lies low. These slopes are the totals to bore. "
        "Every other bore is parallel to the reference line."
    )
    chart = bore_chart(line, bored[0].name).properties(height=150)
    yield Figure(f"The bore of {bored[0].name}, and the shaft in it as aligned", chart)


def gap_and_sag(line: ShaftLine) -> Iterator[Block]:
    try:
        opened = open_line(line)
    except InputError as error:
        yield f"Not calculated. {error}" if line.flanges else "Not calculated: no flange is given."
        return
    flanges, supports = opened.tables()
    yield flanges
    yield f"For the line as drawn, with every flange open. {SIGNS}"
    yield from opened.notes
    yield Figure("The uncoupled line", open_line_chart(opened).properties(height=190))
    yield supports


def jack_up(line: ShaftLine) -> Iterator[Block]:
    """As aligned, and in each hot condition at rest."""
    states = {AS_DRAWN: line.under(None)} | {name: line.under(name) for name in _hot(line)}
    jacks, rows, refusals = {}, [], []
    for bearing in (at for at in line.bearings if at.jack_x_mm is not None):
        for name, state in states.items():
            try:
                jack = JackModel(state, bearing.name)
                load, factor = jack.bearing_load_kN, jack.factors.intercept
                gradient = jack.gradient_kN_mm
            except InputError as error:
                refusals.append(f"Not calculated in '{name}'. {error}")
                continue
            jacks[bearing.name, name] = jack
            rows.append(
                {"Bearing": bearing.name, "Condition": name, "Jack at x [mm]": jack.jack_x_mm}
                | {"Bearing load [kN]": load, "Correction factor": factor if load > 0 else None}
                | {"Jack load [kN]": load / factor, "Gradient [kN/mm]": gradient}
                | {"Freed first": ", ".join(jack.also_freed) or "–"}
            )
    if not rows:
        yield from refusals or ["Not calculated: no bearing has a place for its jack."]
        return
    yield result_table("Jack-up loads to expect, cold and hot", rows)
    yield (
        "The jack load is the mean of the lifting and lowering lines, extended to zero lift. The "
        "correction factor turns it into the bearing's load. The curves are without friction."
    )
    yield from refusals
    yield Figure("Jack-up curves, cold and hot", jack_curves_chart(jacks))


def tolerances(line: ShaftLine) -> Iterator[Block]:
    try:
        found = tolerances_of(line)
    except InputError as error:
        yield f"Not calculated. {error}"
        return
    yield replace(found.conclusion, not_checked=())
    departures, *failures = found.tables()
    yield departures
    yield (
        "Each row holds while every other setting is as designed, so the rows cannot all be used "
        "up together. An error in gap or sag moves all that lies forward of the flange. A jack "
        "load's range is that which its own bearing's offset allows. 'None' marks the end of the "
        "range that was searched."
    )
    if found.chance:
        stated = line.scatter.model_dump(exclude_defaults=True, exclude={"source"})
        facts = {f"Scatter, 1 σ: {header(key)}": Amount(value) for key, value in stated.items()}
        yield Facts({**facts, "Source of the scatter": line.scatter.source or "Not given"})
        yield from failures


def procedure(line: ShaftLine) -> Iterator[Block]:
    steps = _preparing(line) | _coupling(line) | _verifying(line)
    yield Facts({f"{number}. {name}": steps[name] for number, name in enumerate(steps, 1)})
    yield "These steps follow from the model. The yard's and the makers' own instructions prevail."


def _preparing(line: ShaftLine) -> dict[str, str]:
    outboard = _and([at.name for at in line.bearings if line.role(at) in _SIGHTED])
    bore = ", bore to the slope-boring table," * bool(_bored(line))
    immersions = [load.immersion_percent for load in line.loads if load.density_kg_m3]
    propeller = "".join(f", with the propeller {at:g} % immersed" for at in immersions[:1])
    return {
        "Sight": "Once the stern is welded and the hull's temperature is even, sight the reference "
        f"line. Set {outboard or 'the bearings'} to the offsets{bore} and sight again when fitted.",
        "Prepare": "Fit the shafts and the propeller, and record each bearing's clearance. The "
        f"figures hold at {line.surroundings.alignment_temperature_C:g} °C{propeller}. For any "
        "other state, calculate them again.",
    }


def _coupling(line: ShaftLine) -> dict[str, str]:
    if not line.flanges:
        return {}
    temporary = [
        f"{at.name} at x = {at.x_mm:g} mm, with an offset of {printed(at.offset_mm)} mm"
        for at in line.temporary_supports
    ]
    for load in line.temporary_loads:
        force = f", {abs(load.force_up_kN):g} kN {'up' if load.force_up_kN > 0 else 'down'}"
        temporary.append(
            f"{load.name or 'a load'} at x = {load.x_mm:g} mm{force * bool(load.force_up_kN)}"
        )
    flanges = ", then ".join(at.name for at in sorted(line.flanges, key=lambda at: at.x_mm))
    away = ", and take the temporary supports and loads away" * bool(temporary)
    return {
        **(
            {"Support": f"With the flanges open, place {'; '.join(temporary)}."}
            if temporary
            else {}
        ),
        "Gap and sag": f"Set {flanges} to the calculated gap and sag, by moving what lies forward "
        f"of the flange. Keep within {FlangeSetup().tolerance_mm:g} mm, or within the table of "
        "tolerances where that is narrower. Correct for the flanges' run-out.",
        "Couple": f"Couple the flanges{away}.",
    }


def _verifying(line: ShaftLine) -> dict[str, str]:
    steps = {}
    if jacked := _and([at.name for at in line.bearings if at.jack_x_mm is not None]):
        steps["Jack up, cold"] = (
            f"Jack up {jacked}, lifting and lowering. Each jack load is to lie within the table "
            f"of tolerances, and within {JackUpSetup().tolerance_percent:g} % of the calculated "
            "one (a customary figure, unconfirmed). Otherwise correct the offsets and repeat."
        )
        rest = line.under(None).solve().bearings.values()
        if unloaded := _and([at.name for at in rest if at.lifted]):
            steps["Jack up, cold"] += f" By design the shaft is clear of {unloaded}."
    if line.engine:
        steps["Cranks"] = "Check the crank deflections and the bedplate's sag as the maker asks."
    elif line.gear_bearings:
        steps["Gear"] = "Check the tooth contact and the load difference as the maker asks."
    drive = f" and the {drive_name(line).lower()}" * bool(line.main_bearings)
    hot = "the hot condition nearest to the trial's draughts" if _hot(line) else "a hot calculation"
    return steps | {
        "Chock": f"Chock and bolt down the line bearings{drive}. Repeat the readings with the "
        "surveyor present.",
        "Sea trial": "Run in at rising speed and rudder angle, and record the bearings' "
        f"temperatures. Repeat the readings while still hot, and compare them with {hot}.",
    }


_SIGHTED = ("aft stern", "forward stern", "bracket")


def _and(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _bored(line: ShaftLine) -> list[Bearing]:
    sloped = (at for at in line.bearings if at.length_mm and not at.engine)
    found = (at for at in sloped if any(slope for *_, slope in at.bore_pieces))
    return sorted(found, key=lambda at: at.x_mm)


def _hot(line: ShaftLine) -> list[str]:
    """Without those that add loads, such as the propeller's, which no jack-up meets."""
    conditions = map(line.condition, line.condition_names)
    return [at.name for at in conditions if kind_of(line, at) == "hot" and not at.loads]
