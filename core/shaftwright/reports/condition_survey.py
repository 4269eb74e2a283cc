"""The condition survey: a bearing's trend, the evidence of its defects, and its diagnosis."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import pandas as pd

from shaftwright.charts.condition import envelope_chart, trend_chart
from shaftwright.diagnosis.model import Diagnosis
from shaftwright.files.text import counted
from shaftwright.forecasting.trend.assessment import Trend, overview
from shaftwright.forecasting.trend.history import History
from shaftwright.reports.document import Block, Facts, Figure, Report, Section, Signatures
from shaftwright.results import ResultTable, Verdict
from shaftwright.signals.defect_check import EVIDENCE_NOTE, DefectCheck, findings_table

_LAST_READINGS = 10
_MOST_DIAGNOSES = 40


@dataclass(frozen=True)
class Part:
    """One examination: its answer for the first page, and its own section."""

    verdict: Verdict
    source: str
    method: str
    synthetic: bool
    section: Section


def condition_survey(subject: str, parts: Sequence[Part]) -> Report:
    return Report(
        title="Condition survey",
        subject=subject,
        inputs=[part.source + " (synthetic)" * part.synthetic for part in parts],
        method=" ".join(part.method for part in parts),
        synthetic=any(part.synthetic for part in parts),
        sections=[
            Section("Result", [part.verdict for part in parts]),
            *(part.section for part in parts),
            Section("Signatures", [Signatures(["Measured by", "Chief engineer", "Surveyor"])]),
        ],
    )


def trend_part(history: History, trend: Trend) -> Part:
    indicator, own = trend.indicator, trend.history
    first, last = own.written(own.hours[0]), own.written(own.hours[-1])
    since, limit = trend.alarm.raised_at, trend.limit
    facts = {
        "Readings": f"{len(own):,}, from {first} to {last}",
        "Alarm": "Not raised" if since is None else f"Since {own.written(own.hours[since])}",
        "Limit": "None set" if limit is None else f"{indicator.written(limit, 6)}, set by the user",
    }
    recent = own.rows(slice(-_LAST_READINGS, None))
    shown = [indicator, *(each for each in own.indicators if each is not indicator)][:4]
    readings = {"Time": [own.written(hours) for hours in recent.hours]}
    readings |= {each.header: recent.indicator(each.header).values.tolist() for each in shown}
    blocks: list[Block] = [
        Facts(facts),
        Figure(f"{indicator.header} over time", trend_chart(trend, height=230)),
        ResultTable("Each indicator against its own baseline", overview(history, trend.least_rise)),
        ResultTable("The last readings", pd.DataFrame(readings)),
        *history.warnings,
    ]
    if trend.time_to_limit:
        blocks.append(
            "The time to the limit assumes the same duty as before. A worn bearing can fail "
            "suddenly, so plan by the early end of the interval."
        )
    return Part(
        Verdict(f"Trend: {_in_sentence(trend.headline)}. {trend.reason}", trend.state),
        f"Trend: {history.name}",
        f"Wear is a lasting rise of at least {100 * trend.least_rise:g} % and three standard "
        "deviations over the settled level, and is carried forward by a family of growth laws.",
        history.synthetic,
        Section("Health trend", blocks),
    )


def defects_part(
    check: DefectCheck, source: str, warnings: Sequence[str] = (), synthetic: bool = False
) -> Part:
    orders = ", ".join(
        f"{name.upper()} {order:.5g}" for name, order in asdict(check.orders).items()
    )
    blocks: list[Block] = [
        Facts({"Recording": source, "Orders": orders}),
        Figure(check.conditions, envelope_chart(check, check.leading, height=200)),
        ResultTable("Evidence at each defect frequency", findings_table(check)),
        EVIDENCE_NOTE,
        *check.notes,
        *warnings,
    ]
    return Part(
        Verdict(f"Defects: {_in_sentence(check.headline)}. {check.reason}", check.state),
        f"Defects: {source}",
        "Defects are named from harmonics of the bearing's orders in the envelope spectrum.",
        synthetic,
        Section("Bearing defects", blocks),
    )


def diagnosis_part(diagnoses: Sequence[Diagnosis], model: str, synthetic: bool = False) -> Part:
    frame = pd.DataFrame(
        [(e.file, e.label, e.confidence_words, "Yes" if e.unfamiliar else "No") for e in diagnoses],
        columns=["Recording", "Best guess", "Confidence", "Unfamiliar"],
    )
    counts = pd.Series(
        ["unfamiliar" if e.unfamiliar else e.label for e in diagnoses]
    ).value_counts()
    tally = ", ".join(f"{label} in {count}" for label, count in counts.items())
    shown = frame.head(_MOST_DIAGNOSES)
    caption = "Each recording" if len(shown) == len(frame) else f"The first {len(shown)} recordings"
    blocks: list[Block] = [
        ResultTable(caption, shown),
        "A model chooses among the states that it was trained on. An unfamiliar recording "
        "resembles none of them, so its best guess is not to be trusted.",
    ]
    return Part(
        Verdict(f"Diagnosis: {tally} of {counted(len(frame), 'recording')}."),
        f"Diagnosis: the model {model}",
        "The diagnosis comes from a model trained on labelled recordings.",
        synthetic,
        Section("Diagnosis", blocks),
    )


def _in_sentence(headline: str) -> str:
    return headline[0].lower() + headline[1:]
