"""What a watched folder says about one bearing, after each recording."""

from dataclasses import dataclass, field

from shaftwright.results import Verdict


@dataclass(frozen=True)
class CheckFinding:
    """One check's latest word."""

    verdict: Verdict
    is_alarm: bool | None
    """True raises the check's alarm or keeps it, False clears it, and None leaves it as it is."""


@dataclass(frozen=True)
class BearingReport:
    bearing: str
    file: str
    """The recording's path within its folder."""
    stamp: str
    """Changes when the file does. A file is taken again only with another stamp."""
    time: str
    """When it was recorded, as in "2026-03-02 14:30:00", with a zone where that is known."""
    written_at: float
    """When the file was last written, in seconds since 1970."""
    findings: dict[str, CheckFinding] = field(default_factory=dict)
    """By check: "wear", "limit", "change", "defect", "diagnosis", and "recording" for the file.

    A check that is absent keeps its earlier finding.
    """
    state: dict[str, object] = field(default_factory=dict)
    """JSON values that the folder needs back after a restart."""
