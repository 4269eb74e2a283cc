"""The torsional part of a vibration report."""

from shaftwright.charts.torsion import mode_chart, response_chart
from shaftwright.reports.document import Block, Facts, Figure, Section
from shaftwright.vibration.torsion import TorsionalVibration
from shaftwright.vibration.torsion.result_tables import system_table

_CURVES_DRAWN = 6


def torsion_sections(result: TorsionalVibration) -> list[Section]:
    limited = [curve for curve in result.ranked_curves if curve.has_limit] or result.ranked_curves
    figures = [Figure(at.title, response_chart(result, at, 220)) for at in limited[:_CURVES_DRAWN]]
    basis: list[Block] = [" ".join([result.system.origin, *result.assumptions])]
    if result.torsion.note:
        basis.append(result.torsion.note)
    if result.curves:
        basis.append(_excitation(result))
    basis += [system_table(result), Figure("Torsional mode shapes", mode_chart(result, 200))]
    return [
        Section("Torsional vibration", [result.conclusion, *figures, *result.tables()]),
        Section("Torsion: the system and its excitation", basis),
    ]


def _excitation(result: TorsionalVibration) -> Facts:
    torsion = result.torsion
    loads = torsion.harmonics or torsion.pressure_curves
    kind = "Harmonics" if torsion.harmonics else "Pressure curves"
    facts: dict[str, str | float | None] = {
        "Cylinder load": f"{kind}, at {len(loads)} loads" if len(loads) > 1 else kind * len(loads),
        "Strokes": torsion.strokes,
        "Firing order": "-".join(map(str, torsion.firing_order)),
        "Firing angles [°]": ", ".join(f"{at:g}" for at in torsion.firing_angles_deg),
        "Bore [mm]": torsion.bore_mm,
        "Stroke [mm]": torsion.stroke_mm,
        "Connecting rod [mm]": torsion.rod_mm,
        "Reciprocating mass [kg]": torsion.reciprocating_mass_kg,
        "Propeller, by blade order [% of mean torque]": ", ".join(
            f"{at:g}" for at in torsion.propeller_excitation_percent
        ),
    }
    return Facts({name: value for name, value in facts.items() if value})
