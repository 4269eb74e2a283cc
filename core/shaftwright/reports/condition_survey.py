"""The condition survey: bearings' trends, the evidence of their defects, and their diagnoses."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from shaftwright.charts.condition import trend_chart
from shaftwright.charts.defects import envelope_chart
from shaftwright.diagnosis.batch import UNFAMILIAR_NOTE, Diagnoses
from shaftwright.forecasting.trend.assessment import EARLY_END_NOTE, Trend
from shaftwright.reports.document import Block, Facts, Figure, Report, Section, Signatures
from shaftwright.results import WORST_FIRST, ResultTable, Verdict
from shaftwright.signals.defect_check import EVIDENCE_NOTE, DefectCheck

_LAST_READINGS = 10
_MOST_DIAGNOSES = 40


@dataclass(frozen=True)
class SurveyPart:
    """One examination: its verdict for the first page, and the blocks of its own section."""

    title: str
    verdict: Verdict
    method: str = ""
    blocks: Sequence[Block] = ()

    @property
    def summary(self) -> Verdict:
        return replace(self.verdict, headline=f"{self.title}. {self.verdict.headline}")


def condition_survey(subject: str, parts: Sequence[SurveyPart], synthetic: bool = False) -> Report:
    """Worst first. The caller adds the inputs."""
    parts = sorted(parts, key=lambda part: WORST_FIRST.index(part.verdict.state))
    sections = [
        Section("Result", [part.summary for part in parts]),
        *(Section(part.title, part.blocks) for part in parts if part.blocks),
        Section("Signatures", [Signatures(["Measured by", "Chief engineer", "Surveyor"])]),
    ]
    method = " ".join(dict.fromkeys(part.method for part in parts))
    return Report("Condition survey", subject, [], method, synthetic, sections)


def trend_part(trend: Trend) -> SurveyPart:
    subject, history = trend.subject, trend.history
    indicator, limit = subject.indicator, subject.limit
    first, last = map(history.written, history.hours[[0, -1]])
    facts = {
        "Readings": f"{len(history):,}, from {first} to {last}",
        f"Alarm of {trend.worst.indicator.name}": trend.worst.alarm_text,
        f"Limit of {indicator.name}": "None set",
    }
    if limit is not None:
        facts[f"Limit of {indicator.name}"] = f"{indicator.written(limit, 6)}, set by the user"
    if trend.measure_next_h:
        facts["Measure again by"] = history.written(trend.worst.hours[-1] + trend.measure_next_h)
    charted = list(dict.fromkeys([trend.worst, subject]))
    columns = dict.fromkeys([*(at.indicator for at in charted), *history.duties, *history.columns])
    recent = replace(history, columns=tuple(columns)[:4]).rows(slice(-_LAST_READINGS, None))
    blocks: list[Block] = [
        Facts(facts),
        *(
            Figure(f"{at.indicator.header} over time", trend_chart(at, height=230))
            for at in charted
        ),
        *trend.tables(),
        ResultTable("The last readings", recent.to_frame()),
        *history.warnings,
    ]
    if trend.time_to_limit:
        blocks.append(EARLY_END_NOTE)
    method = (
        "Wear is a lasting rise over the settled level of three standard deviations, and of at "
        f"least {100 * trend.least_rise:g} %, or {trend.least_rise_k:g} K for a temperature. The "
        "early end lets the present pace quicken by a fixed factor."
    )
    return SurveyPart(f"Health trend: {history.name}", trend.conclusion, method, blocks)


def defects_part(check: DefectCheck, source: str) -> SurveyPart:
    blocks: list[Block] = [
        Facts({f"{name.upper()} order": order for name, order in asdict(check.orders).items()}),
        Figure(check.conditions, envelope_chart(check, check.leading, height=200)),
        *check.tables(),
        EVIDENCE_NOTE,
        *check.warnings,
        *check.speed_warnings,
    ]
    method = "Defects are named and graded by harmonics of the bearing's orders in the envelope."
    return SurveyPart(f"Defect check: {source}", check.conclusion, method, blocks)


def diagnosis_part(diagnoses: Diagnoses, source: str) -> SurveyPart:
    (table,) = diagnoses.tables()
    if len(table.frame) > _MOST_DIAGNOSES:
        caption = f"The {_MOST_DIAGNOSES} recordings that most need attention"
        table = replace(table, caption=caption, frame=table.frame.head(_MOST_DIAGNOSES))
    blocks: list[Block] = [Facts({"Model": diagnoses.model}), table, UNFAMILIAR_NOTE]
    blocks += diagnoses.warnings[:_MOST_DIAGNOSES]
    method = "A diagnosis comes from a model trained on labelled recordings."
    return SurveyPart(f"Diagnosis: {source}", diagnoses.conclusion, method, blocks)
