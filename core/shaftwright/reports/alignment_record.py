"""The surveyor's record of an alignment session: every reading, move and correction."""

import numpy as np
import pandas as pd

from shaftwright.alignment.advice.design import HEIGHTS
from shaftwright.alignment.session import log
from shaftwright.alignment.session.chocks import chock_heights
from shaftwright.alignment.session.guide import Standing
from shaftwright.charts.alignment_session import convergence, engine_plan
from shaftwright.reports.document import Block, Facts, Figure, Report, Section, Signatures
from shaftwright.reports.numbers import Amount
from shaftwright.results import ResultTable

_SIGNERS = ("Foreman", "Yard quality control", "Owner's representative", "Surveyor")
_DISCLAIMER = "This record states what was entered. It is not a class approval."


def alignment_record(standing: Standing, vessel: str) -> Report:
    session = standing.session
    sections = [
        Section("Result", _result(standing)),
        Section("Record", _record(standing)),
        Section("Bolts and chocks", _bolts(standing)),
        Section("Signatures", [_DISCLAIMER, Signatures(_SIGNERS)]),
    ]
    advisers = sorted({entry.advised_by for entry in session.entries} - {""}) or [session.method]
    return Report(
        title="Engine alignment record" + " (practice)" * (session.practice is not None),
        subject=f"{vessel}: {session.name}",
        inputs=[
            f"Design: {session.design_source}, {len(standing.design.values):,} attitudes",
            f"Entries by the crew: {len(session.entries)}",
            *[f"Continues '{session.continues}', with other targets or bolts"]
            * bool(session.continues),
        ],
        method=f"The engine was moved in one plane on {len(session.layout.bolts)} jacking bolts, "
        f"as advised by {' and '.join(advisers)}. Acceptance rests on the measured values.",
        synthetic=session.synthetic,
        sections=sections,
    )


def _result(standing: Standing) -> list[Block]:
    session, design = standing.session, standing.design
    blocks: list[Block] = [standing.conclusion]
    if standing.verdict not in ("accepted", "unreachable"):
        blocks.append("The session is not finished.")
    for number, last in session.measurements()[-1:]:
        around, rises = last.circumstances, zip(HEIGHTS, session.heights_mm(), strict=True)
        facts: dict[str, str | Amount] = {
            "Last measurement": f"Entry {number}, {around.time.isoformat(' ', 'minutes')}",
            "Draught": _recorded(around.draught_m, "m"),
            "Temperature": _recorded(around.temperature_C, "°C"),
            **{f"Total rise of {name}": Amount(mm, "mm", 2) for name, mm in rises},
        }
        chart = convergence(design, standing.history).properties(height=220)
        blocks += [Facts(facts), Figure("Convergence. The shaded band is the tolerance.", chart)]
    sources = [(r.header, r.source or "Entered by the user") for r in design.readings]
    table = pd.DataFrame(sources, columns=["Reading", "Source"])
    note = "The session aims for the tolerance. The limits are what an inspection still passes."
    blocks += [*standing.tables(), note, ResultTable("Sources of tolerances and limits", table)]
    return blocks


def _recorded(value: float | None, unit: str) -> str | Amount:
    return "Not recorded" if value is None else Amount(value, unit)


def _record(standing: Standing) -> list[Block]:
    session = standing.session
    if not session.entries:
        return ["The record is empty."]
    values = log.values_table(session)
    values.insert(1, "Step", values["Entry"].map(log.step_titles(session)))
    replaced = values["Entry"].isin([entry.corrects for entry in session.entries])
    values["Step"] += np.where(replaced, " (superseded)", "")
    return [
        "Entries are in the order of entry. One that was corrected stays, and is marked.",
        ResultTable("Steps", log.steps_table(session), log.decimals(session)),
        ResultTable("Readings, bolt moves (up positive) and gaps", values, log.decimals(session)),
    ]


def _bolts(standing: Standing) -> list[Block]:
    session = standing.session
    layout, heights = session.layout, session.heights_mm()
    table = layout.table()
    table["Total move [mm]"] = np.r_[heights.round(2), layout.bolts_mm(heights)]
    decimals = dict.fromkeys(table.columns[1:3], 0) | dict.fromkeys(table.columns[3:], 2)
    blocks: list[Block] = [
        Figure("Total move of each bolt, seen from above.", engine_plan(layout, heights)),
        ResultTable("Attitude points and bolts. x is forward and y to port.", table, decimals),
    ]
    if gaps := session.gaps():
        blocks.append(chock_heights(gaps.values, gaps.shrinkage_percent))
    return blocks
