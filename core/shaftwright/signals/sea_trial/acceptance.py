"""The result of a whole sea trial, over all its measuring points."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from shaftwright.files.text import counted, listed
from shaftwright.results import ResultTable, State, Verdict
from shaftwright.signals.levels import measures_motion
from shaftwright.signals.sea_trial.level_check import LEVEL_HEADERS, LevelCheck
from shaftwright.signals.sea_trial.plan import MeasuringPoint, TrialPlan
from shaftwright.signals.sea_trial.run_up import RunUp
from shaftwright.signals.statistics import table_of_rows

_WORDS = {"good": "Within", "bad": "Over", "caution": "In doubt", "neutral": "No limit"}


@dataclass(frozen=True)
class TrialAcceptance:
    plan: TrialPlan
    results: Mapping[MeasuringPoint, LevelCheck | RunUp] = field(default_factory=dict)
    """A point of the plan that has no current result is missing from these."""

    @property
    def levels(self) -> dict[MeasuringPoint, LevelCheck]:
        return {at: found for at, found in self.results.items() if isinstance(found, LevelCheck)}

    @property
    def run_ups(self) -> dict[MeasuringPoint, RunUp]:
        return {at: found for at, found in self.results.items() if isinstance(found, RunUp)}

    @property
    def missing(self) -> list[MeasuringPoint]:
        return [point for point in self.plan.points if point not in self.results]

    @property
    def judged(self) -> dict[MeasuringPoint, LevelCheck]:
        """The levels that have a limit, worst first."""
        found = [(at, each) for at, each in self.levels.items() if each.limit]
        return dict(sorted(found, key=lambda pair: -(pair[1].share_of_limit or 0)))

    @property
    def overruns(self) -> list[str]:
        """A sentence for each run-up over its own limit, or that of the point of its name."""
        said, limits = [], {point.name: point.limit for point in self.plan.points if point.limit}
        for point, run_up in self.run_ups.items():
            if (limit := point.limit or limits.get(point.name)) and measures_motion(run_up.unit):
                rpm, level = run_up.highest_level(limit.band)
                if level > limit.velocity_mm_s:
                    said.append(
                        f"{point.title} reaches {level:.3g} mm/s RMS at {rpm:.4g} rpm, against a "
                        f"limit of {limit.velocity_mm_s:g} mm/s. Measure at that speed, or bar it."
                    )
        return said

    @property
    def conclusion(self) -> Verdict:
        over, points = sum(at.is_over for at in self.judged.values()), len(self.judged)
        of_points = counted(points, "point")
        state: State
        if over:
            headline, state = f"Over the limit at {over} of {of_points}", "bad"
        elif self.overruns:
            headline, state = "Over the limit in a run-up", "caution"
        elif self.missing or any(each.doubts for each in self.levels.values()):
            headline, state = "Not complete", "caution"
        elif 0 < points < len(self.levels):
            headline, state = f"Within the limit at the {of_points} with a limit", "good"
        elif points:
            headline, state = f"Within the limit at {'all ' * (points > 1)}{of_points}", "good"
        else:
            headline, state = "No level was judged", "neutral"
        return Verdict(headline, state, " ".join(self._findings()), tuple(self._not_checked()))

    def _findings(self) -> Iterator[str]:
        for point, check in list(self.judged.items())[:1]:
            place = "Worst" if check.is_over else "Nearest to its limit"
            yield f"{place} is {point.title}: {check.conclusion.headline}."
            if check.is_over and check.cause_text:
                yield check.cause_text
        yield from self.overruns
        if self.missing:
            yield f"No current result for {listed([at.title for at in self.missing], 5)}."
        if doubtful := [at.title for at, each in self.levels.items() if each.doubts]:
            yield f"In doubt, as clipped or not at a steady speed: {listed(doubtful, 5)}."
        for point, run_up in self.run_ups.items():
            if run_up.resonances:
                yield f"{point.name}: {run_up.conclusion.headline}."

    def _not_checked(self) -> Iterator[str]:
        if unjudged := [at.title for at, each in self.levels.items() if not each.limit]:
            yield f"{listed(unjudged, 5)} against a limit"
        if self.judged:
            yield "that the unconfirmed limits are those of the contract and the rules"
        yield from dict.fromkeys(at for each in self.levels.values() for at in each.not_checked)
        if not self.run_ups:
            yield "resonances, which need a run-up"
        yield "other steady speeds"

    def tables(self) -> list[ResultTable]:
        if not self.levels:
            return []
        headers = ["Point", "Recording", "Speed [rpm]", LEVEL_HEADERS[0], "Limit [mm/s]", "Result"]
        judged = [
            (
                *(at.name, at.recording, each.rpm, each.levels.velocity_mm_s),
                *(each.limit and each.limit.velocity_mm_s, _WORDS[each.state]),
            )
            for at, each in self.levels.items()
        ]
        further = [
            (at.title, *each.figures[1:], ", ".join(each.points_to).capitalize())
            for at, each in self.levels.items()
        ]
        sources = dict.fromkeys(
            (at.name, each.limit.velocity_mm_s, str(each.limit.band), each.limit.source)
            for at, each in self.levels.items()
            if each.limit
        )
        decimals = {"Speed [rpm]": 1, LEVEL_HEADERS[0]: 2, "Limit [mm/s]": 1}
        tables = [
            table_of_rows("RMS velocity against the limits", headers, judged, decimals),
            table_of_rows(
                "Limits and their sources",
                ["Point", "Limit [mm/s]", "Band", "Source"],
                sources,
                decimals,
            ),
            table_of_rows("Other RMS levels", ["Point", *LEVEL_HEADERS[1:], "Orders fit"], further),
        ]
        return [table for table in tables if len(table.frame)]

    def to_dict(self) -> dict[str, Any]:
        def entries(results: Mapping[MeasuringPoint, LevelCheck | RunUp]) -> list[dict[str, Any]]:
            return [
                {"point": at.name, "recording": at.recording, **each.to_dict()}
                for at, each in results.items()
            ]

        return {
            "accepted": self.conclusion.state == "good",
            "verdict": self.conclusion.text,
            "points": entries(self.levels),
            "run_ups": entries(self.run_ups),
        }
