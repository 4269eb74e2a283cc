"""Which method did best, among those that were tested on the same recordings."""

from collections.abc import Sequence

from shaftwright.diagnosis.evaluation import SPLITS, DiagnosisEvaluation
from shaftwright.diagnosis.methods import METHODS
from shaftwright.diagnosis.wording import per_cent
from shaftwright.files.text import counted, listed
from shaftwright.results import Verdict


def ranking(newest_first: Sequence[DiagnosisEvaluation]) -> Verdict:
    """Of the test that most methods took, with each method's newest result."""
    tests: dict[frozenset[str], dict[str, DiagnosisEvaluation]] = {}
    for result in newest_first:
        tested = frozenset(f"{each.group}/{each.file}" for each in result.outcomes)
        tests.setdefault(tested, {}).setdefault(result.method, result)
    results = max(tests.values(), key=len).values()
    best = max(results, key=lambda result: result.accuracy)
    leaders = [METHODS[at.method].title for at in results if at.accuracy >= best.accuracy - 1e-9]
    tested_on = counted(len(best.outcomes), "recording" if best.split == "groups" else "window")
    detail = f"{counted(len(results), 'method')} on the same {tested_on}. {SPLITS[best.split]}."
    if any(result.is_short for result in results):
        detail += " A short run does not wait for its network to stop improving."
    leader = listed(leaders) if len(leaders) < 4 else f"{len(leaders)} methods"
    return Verdict(
        f"The highest accuracy is {per_cent(best.accuracy, 1)}, from {leader}",
        detail=detail,
        not_checked=("whether other recordings or another seed give the same order",),
    )
