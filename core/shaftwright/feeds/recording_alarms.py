"""What a bearing's alarms remember from one recording to the next."""

import time
from dataclasses import replace

from pydantic import BaseModel

from shaftwright.feeds.bearing_report import CheckFinding
from shaftwright.files.text import counted
from shaftwright.results import Verdict

_LATE_FOR_S = 2 * 3_600  # longer than a clock that is put back in autumn stays behind


class AlarmMemory(BaseModel):
    """A report's `state`."""

    to_clear: dict[str, int] = {}
    """By check, the sound recordings that its standing alarm still needs."""
    judged: str = ""
    """The time of the last recording that counted."""
    refused: str = ""
    """The file that raised the standing alarm "recording"."""
    late_since: float | None = None
    renewed_h: float | None = None
    before_h: float | None = None
    anchor: tuple[float, float] | None = None

    def after_renewal(
        self, found: dict[str, CheckFinding], hours: float | None
    ) -> dict[str, CheckFinding]:
        """A new bearing does not inherit the old one's alarms."""
        before, self.renewed_h = self.renewed_h, hours
        if hours in (None, before):
            return found
        self.to_clear.clear()
        return {check: replace(each, is_alarm=bool(each.is_alarm)) for check, each in found.items()}

    def steadied(
        self, check: str, found: CheckFinding, clear_after: int, counts: bool
    ) -> CheckFinding:
        """One faulty recording raises an alarm, and only several sound ones clear it."""
        if found.is_alarm:
            self.to_clear[check] = clear_after
            return found
        left = self.to_clear.pop(check, 0) - (counts and found.is_alarm is False)
        if left <= 0:
            return found
        self.to_clear[check] = left = min(left, clear_after)
        wait = f"The alarm stands until it has seen {counted(left, 'more sound recording')}."
        detail = f"{found.verdict.detail} {wait}".strip()
        return CheckFinding(replace(found.verdict, state="caution", detail=detail), None)

    def of_late(self, file: str, when: str) -> CheckFinding | None:
        """A collector whose clock has gone back must not silence the alarms unnoticed."""
        self.late_since = self.late_since or time.time()
        detail = f"{file} is of {when}, before the trend's newest recording, so it was not judged."
        if time.time() - self.late_since > _LATE_FOR_S:
            cure = "Check the collector's clock, and delete any false reading from the trend."
            return CheckFinding(Verdict("Only late recordings", "bad", f"{detail} {cure}"), True)
        if self.refused not in ("", file):
            return None
        is_mended, self.refused = bool(self.refused), ""
        return CheckFinding(
            Verdict("Arrived late", "neutral", detail), False if is_mended else None
        )
