"""The surveyor's record of an alignment session: every reading, move and correction."""

from typing import Literal

import numpy as np
import pandas as pd

from shaftwright.alignment.advice.design import HEIGHTS
from shaftwright.alignment.session import log
from shaftwright.alignment.session.chocks import chock_heights
from shaftwright.alignment.session.guide import Standing, readings_table
from shaftwright.charts.alignment_session import convergence, engine_plan
from shaftwright.reports.document import Block, Facts, Figure, Report, Section, Signatures
from shaftwright.results import ResultTable, Verdict

VERDICT_STATES: dict[str, Literal["good", "caution", "bad", "neutral"]] = {
    "unread": "neutral",
    "move": "neutral",
    "measure": "caution",
    "query": "caution",
    "accepted": "good",
    "unreachable": "bad",
}


def alignment_record(standing: Standing, vessel: str) -> Report:
    session = standing.session
    sections = [
        Section("Result", _result(standing)),
        Section("Targets and limits", _limits(standing)),
        Section("Record", _record(standing)),
        Section("Bolts and chocks", _bolts(standing)),
        Section(
            "Signatures",
            [
                "This record states what was entered. It is not a class approval.",
                Signatures(
                    ("Foreman", "Yard quality control", "Owner's representative", "Surveyor")
                ),
            ],
        ),
    ]
    advisers = sorted({entry.advised_by for entry in session.entries} - {""}) or [session.method]
    return Report(
        title="Engine alignment record" + " (practice)" * (session.practice is not None),
        subject=f"{vessel}: {session.name}",
        inputs=[
            f"Design: {session.design_source}, {len(standing.design.values):,} attitudes",
            f"{len(session.entries)} entries by the crew",
            *[f"Continues '{session.continues}', with other targets or bolts"]
            * bool(session.continues),
        ],
        method=f"The engine was moved in one plane on {len(session.layout.bolts)} jacking bolts, "
        f"as advised by {' and '.join(advisers)}. Acceptance rests on the measured values.",
        synthetic=session.synthetic,
        sections=sections,
    )


def _result(standing: Standing) -> list[Block]:
    session, advice, verdict = standing.session, standing.advice, standing.verdict
    if advice is None:
        return [Verdict("No readings have been taken yet.")]
    words = {
        "accepted": f"{standing.headline}: every reading is in tolerance.",
        "unreachable": advice.summary,
    }.get(verdict, f"The session is not finished. {standing.headline}.")
    number, last = session.measurements()[-1]
    around = last.circumstances
    rises = zip(HEIGHTS, session.heights_mm(), strict=True)
    facts = {
        "Last measurement": f"Entry {number}, {around.time.isoformat(' ', 'minutes')}",
        "Draught": "Not recorded" if around.draught_m is None else f"{around.draught_m:g} m",
        "Temperature": "Not recorded"
        if around.temperature_C is None
        else f"{around.temperature_C:g} °C",
        "Total move, up positive": ", ".join(f"{name} {mm:+z.2f} mm" for name, mm in rises),
    }
    caption = "Readings before the last move" if verdict == "unread" else "Latest readings"
    return [
        Verdict(words, VERDICT_STATES[verdict]),
        *(f"Open query: {query.message}" for query in standing.queries),
        Facts(facts),
        ResultTable(caption, readings_table(standing.design, standing.history.present())),
        Figure(
            "Convergence. The shaded band is the tolerance.",
            convergence(standing.design, standing.history).properties(height=220),
        ),
    ]


def _limits(standing: Standing) -> list[Block]:
    rows = [
        (
            r.header,
            *map(r.figure, (r.target, r.tolerance, *r.limits)),
            r.source or "Entered by the user",
        )
        for r in standing.design.readings
    ]
    columns = ["Reading", "Target", "Tolerance ±", "Low limit", "High limit", "Source"]
    return [
        ResultTable("Targets, tolerances and limits", pd.DataFrame(rows, columns=columns)),
        "The session aims for the tolerance. The limit is what an inspection still passes.",
    ]


def _record(standing: Standing) -> list[Block]:
    session = standing.session
    if not session.entries:
        return ["The record is empty."]
    values = log.values_table(session)
    values.insert(1, "Step", values["Entry"].map(log.step_titles(session)))
    values["Value"] = [f"{value:z.10g}" for value in values["Value"]]
    replaced = values["Entry"].isin([entry.corrects for entry in session.entries])
    values["Step"] += np.where(replaced, " (superseded)", "")
    steps = log.steps_table(session)
    return [
        "Entries are in the order of entry. One that was corrected stays, and is marked.",
        ResultTable("Steps", steps, {"Draught [m]": 2, "Temperature [°C]": 1}),
        ResultTable("Readings, bolt moves (up positive) and gaps", values),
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
        chocks = chock_heights(gaps.values, gaps.shrinkage_percent)
        caption = f"Chock heights, for a resin that shrinks by {gaps.shrinkage_percent:g} %"
        blocks.append(ResultTable(caption, chocks, dict.fromkeys(chocks.columns[1:], 2)))
    return blocks
