"""The result of a search for bearing defects: the verdict and its evidence."""

import math
from collections.abc import Iterable
from dataclasses import asdict, astuple, dataclass
from typing import Any, Literal, get_args

from shaftwright.files.text import counted
from shaftwright.results import ResultTable, Verdict
from shaftwright.signals.orders import DefectOrders
from shaftwright.signals.statistics import table_of_rows

Defect = Literal["outer race", "inner race", "rolling element", "cage"]
DefectVerdict = Defect | Literal["damaged", "none"]
Outcome = Literal[
    "named", "uncertain", "weaker", "ambiguous", "weak", "other source", "absent", "out of reach"
]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
"""The most telling first."""
Severity = Literal["none", "faint", "slight", "moderate", "severe"]

SYMBOLS: dict[Defect, str] = {
    "outer race": "BPFO",
    "inner race": "BPFI",
    "rolling element": "2 × BSF",
    "cage": "FTF",
}
EVIDENCE_NOTE = (
    "The depth of modulation is about the share of the band's power that comes in impacts at that "
    "rate, and sets the severity. It tells how strongly the defect strikes at this sensor, and not "
    "how large it is. Evidence of 6 means that noise gives such lines once in a million recordings."
)
_NOT_CHECKED = ("the size of any damage", "the vibration level", "lubrication", "plain bearings")


@dataclass(frozen=True)
class Line:
    harmonic: int
    sideband: int
    """0 for the harmonic itself, and else how many spacings above it the line lies."""
    hz: float
    height: float
    """Its amplitude over the noise floor's."""


@dataclass(frozen=True)
class Finding:
    """What was found at one defect's frequency."""

    defect: Defect
    outcome: Outcome
    remark: str
    expected_hz: float
    found_hz: float | None = None
    evidence: float = 0.0
    """Noise alone gives such a series once in 10 to this power recordings."""
    lines: tuple[Line, ...] = ()
    depth: float = 0.0
    """Of the modulation at this rate, from 0 to 1. It is 0 where the lines have another source."""
    severity: Severity | None = None
    """None in a check of format 1, which measured no depth."""
    band_hz: tuple[float, float] | None = None

    @property
    def harmonics(self) -> int:
        return sum(line.sideband == 0 for line in self.lines)

    @property
    def sidebands(self) -> int:
        return len(self.lines) - self.harmonics

    def row(self) -> tuple[object, ...]:
        name = f"{self.defect.capitalize()} ({SYMBOLS[self.defect]})"
        severity = (self.severity or "not rated").capitalize()
        percent = 100 * self.depth if self.severity else math.nan
        rates = self.expected_hz, self.found_hz or math.nan
        return name, severity, percent, *rates, round(self.evidence), self.remark

    def table(self) -> ResultTable:
        headers = ["Harmonic", "Sideband", "Frequency [Hz]", "Times the noise floor"]
        return table_of_rows("Defect lines", headers, map(astuple, self.lines))


def leading_of(findings: Iterable[Finding]) -> Finding:
    """The finding that decides the verdict, or else comes nearest to it."""
    return min(findings, key=lambda at: (OUTCOMES.index(at.outcome), -at.depth, -at.evidence))


@dataclass(frozen=True)
class EnvelopeSpectrum:
    """The spectrum behind the verdict, thinned for drawing with its peaks kept."""

    low_hz: float
    high_hz: float
    whitened: bool
    hz: tuple[float, ...]
    heights: tuple[float, ...]


@dataclass(frozen=True)
class DefectCheck:
    verdict: DefectVerdict
    """It is "damaged" where the bearing plainly is, but the part is uncertain."""
    findings: tuple[Finding, ...]
    spectrum: EnvelopeSpectrum
    orders: DefectOrders
    speed_rpm: float
    """As given, or the speed channel's mean. Frequencies are those at this speed."""
    measured_rpm: float | None
    """From the line once a turn, where the recording shows one near the given speed."""
    turns: float
    """Of the shaft, in what was analysed."""
    notes: tuple[str, ...]
    channel: str = ""
    warnings: tuple[str, ...] = ()
    """From reading the file."""
    speed_source: str = ""
    speed_range_rpm: tuple[float, float] | None = None
    speed_warnings: tuple[str, ...] = ()
    """All three where the speed came from a channel."""

    @property
    def named(self) -> Finding | None:
        return next((each for each in self.findings if each.outcome == "named"), None)

    @property
    def leading(self) -> Finding:
        """The finding whose band is drawn."""
        return leading_of(self.findings)

    @property
    def severity(self) -> Severity | None:
        return "none" if self.verdict == "none" else self.leading.severity

    @property
    def reason(self) -> str:
        if self.verdict != "none":
            found = self.leading
            sidebands = f" and {found.sidebands} sidebands" * (found.sidebands > 1)
            depth = f" The depth of modulation is {100 * found.depth:.0f} %." * bool(found.depth)
            doubt = f" {found.remark}." * (self.verdict == "damaged")
            caveat = " A damaged rolling element can show the same." * (self.verdict == "cage")
            return (
                f"The envelope shows {counted(found.harmonics, 'harmonic')} of "
                f"{found.found_hz:.4g} Hz{sidebands}, where {SYMBOLS[found.defect]} is "
                f"{found.expected_hz:.4g} Hz.{depth}{doubt}{caveat}"
            )
        doubts = [
            f"Near {SYMBOLS[each.defect]}: {each.remark[0].lower()}{each.remark[1:]}."
            for each in self.findings
            if each.outcome in ("ambiguous", "other source", "weak")
        ]
        return " ".join(doubts) or "No defect frequency stands out more than in a sound bearing."

    @property
    def conditions(self) -> str:
        band = self.spectrum
        speed = f"at {self.speed_rpm:g} rpm as given"
        if self.speed_range_rpm:
            low, high = self.speed_range_rpm
            speed = (
                f"at {low:,.0f} to {high:,.0f} rpm by {self.speed_source}. "
                f"Frequencies are those at {self.speed_rpm:,.1f} rpm"
            )
        elif self.measured_rpm:
            speed += f" and {self.measured_rpm:.4g} rpm by the recording"
        return (
            f"Envelope of {band.low_hz:,.0f} to {band.high_hz:,.0f} Hz"
            f"{', pre-whitened' * band.whitened}, over {self.turns:,.0f} turns {speed}."
        )

    @property
    def conclusion(self) -> Verdict:
        detail = " ".join((self.reason, *self.notes))
        if self.verdict == "none":
            unsure = self.notes or self.leading.outcome in ("ambiguous", "weak")
            return Verdict("No defect named", "caution" if unsure else "good", detail, _NOT_CHECKED)
        part = f"{self.verdict.capitalize()} defect" if self.named else "Damaged, part uncertain"
        headline = f"{part} ({self.severity})" if self.severity else part
        return Verdict(headline, "bad", detail, _NOT_CHECKED)

    def tables(self) -> list[ResultTable]:
        decimals = {"Depth [%]": 0, "Expected [Hz]": 2, "Found [Hz]": 2}
        headers = ["Defect", "Severity", *decimals, "Evidence", "Finding"]
        rows = [each.row() for each in self.findings]
        return [table_of_rows("Evidence at each defect frequency", headers, rows, decimals)]

    def to_dict(self) -> dict[str, Any]:
        stored = asdict(self)
        band, notes = stored.pop("spectrum"), stored.pop("notes")
        return stored | {
            "severity": self.severity,
            "reason": self.reason,
            "band_hz": [band["low_hz"], band["high_hz"]],
            "whitened": band["whitened"],
            "warnings": [*self.warnings, *self.speed_warnings, *notes],
        }
