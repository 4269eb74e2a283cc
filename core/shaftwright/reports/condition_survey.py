"""The condition survey: bearings' trends, the evidence of their defects, and their diagnoses."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from shaftwright.charts.condition import trend_chart
from shaftwright.charts.defects import envelope_chart
from shaftwright.diagnosis.batch import UNFAMILIAR_NOTE, Diagnoses
from shaftwright.forecasting.trend.assessment import Trend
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
    indicator, history, limit = trend.indicator, trend.history, trend.limit
    first, last = map(history.written, history.hours[[0, -1]])
    facts = {
        "Readings": f"{len(history):,}, from {first} to {last}",
        "Alarm": trend.alarm_text,
        "Limit": "None set" if limit is None else f"{indicator.written(limit, 6)}, set by the user",
    }
    shown = (indicator, *(each for each in history.indicators if each is not indicator))[:4]
    recent = replace(history, indicators=shown).rows(slice(-_LAST_READINGS, None))
    blocks: list[Block] = [
        Facts(facts),
        Figure(f"{indicator.header} over time", trend_chart(trend, height=230)),
        *trend.tables(),
        ResultTable("The last readings", recent.to_frame()),
        *history.warnings,
    ]
    if trend.time_to_limit:
        blocks.append(
            "The time to the limit assumes the same duty as before. A worn bearing can fail "
            "suddenly, so plan by the early end of the interval."
        )
    method = (
        f"Wear is a lasting rise of at least {100 * trend.least_rise:g} % and three standard "
        "deviations over the settled level, and is carried forward by a family of growth laws."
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
