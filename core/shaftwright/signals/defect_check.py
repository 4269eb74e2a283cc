"""The result of a search for bearing defects: the verdict and its evidence."""

from dataclasses import asdict, astuple, dataclass
from typing import Any, Literal

from shaftwright.results import ResultTable, State, Verdict
from shaftwright.signals.orders import DefectOrders
from shaftwright.signals.statistics import table_of_rows

Defect = Literal["outer race", "inner race", "rolling element", "cage"]
Outcome = Literal["named", "weaker", "ambiguous", "other source", "weak", "absent", "out of reach"]

SYMBOLS: dict[Defect, str] = {
    "outer race": "BPFO",
    "inner race": "BPFI",
    "rolling element": "2 × BSF",
    "cage": "FTF",
}
EVIDENCE_NOTE = (
    "Evidence of 6 means that noise alone gives such lines once in a million recordings, and a "
    "defect needs 4. It tells how sure the lines are, and not how large the damage is."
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

    @property
    def harmonics(self) -> int:
        return sum(line.sideband == 0 for line in self.lines)

    @property
    def sidebands(self) -> int:
        return len(self.lines) - self.harmonics

    def row(self) -> tuple[object, ...]:
        name = f"{self.defect.capitalize()} ({SYMBOLS[self.defect]})"
        counts = self.harmonics, self.sidebands, round(self.evidence)
        return name, self.expected_hz, self.found_hz or float("nan"), *counts, self.remark

    def table(self) -> ResultTable:
        headers = ["Harmonic", "Sideband", "Frequency [Hz]", "Times the noise floor"]
        return table_of_rows("Defect lines", headers, map(astuple, self.lines))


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
    verdict: Defect | Literal["none"]
    findings: tuple[Finding, ...]
    spectrum: EnvelopeSpectrum
    orders: DefectOrders
    speed_rpm: float
    measured_rpm: float | None
    """From the line once a turn, where the recording shows one near the given speed."""
    turns: float
    """Of the shaft, in what was analysed."""
    notes: tuple[str, ...]
    channel: str = ""
    warnings: tuple[str, ...] = ()
    """From reading the file."""

    @property
    def named(self) -> Finding | None:
        return next((each for each in self.findings if each.outcome == "named"), None)

    @property
    def leading(self) -> Finding:
        """The finding whose band is drawn."""
        return self.named or max(self.findings, key=lambda each: each.evidence)

    @property
    def reason(self) -> str:
        if found := self.named:
            sidebands = f" and {found.sidebands} sidebands" * (found.sidebands > 1)
            caveat = " A damaged rolling element can show the same." * (found.defect == "cage")
            return (
                f"The envelope shows {found.harmonics} harmonics of {found.found_hz:.4g} Hz"
                f"{sidebands}, where {SYMBOLS[found.defect]} is {found.expected_hz:.4g} Hz.{caveat}"
            )
        doubts = [
            f"Near {SYMBOLS[each.defect]}: {each.remark[0].lower()}{each.remark[1:]}."
            for each in self.findings
            if each.outcome in ("ambiguous", "other source", "weak")
        ]
        return " ".join(doubts) or "No defect frequency stands out of the envelope's noise."

    @property
    def conditions(self) -> str:
        band = self.spectrum
        speed = f"at {self.speed_rpm:g} rpm as given"
        if self.measured_rpm:
            speed += f" and {self.measured_rpm:.4g} rpm by the recording"
        return (
            f"Envelope of {band.low_hz:,.0f} to {band.high_hz:,.0f} Hz"
            f"{', pre-whitened' * band.whitened}, over {self.turns:,.0f} turns {speed}."
        )

    @property
    def conclusion(self) -> Verdict:
        headline = f"{self.verdict.capitalize()} defect" if self.named else "No defect named"
        unsure = self.notes or any(each.outcome in ("ambiguous", "weak") for each in self.findings)
        state: State = "bad" if self.named else "caution" if unsure else "good"
        return Verdict(headline, state, " ".join((self.reason, *self.notes)), _NOT_CHECKED)

    def tables(self) -> list[ResultTable]:
        headers = ["Defect", "Expected [Hz]", "Found [Hz]", "Harmonics", "Sidebands", "Evidence"]
        rows = [each.row() for each in self.findings]
        caption, decimals = "Evidence at each defect frequency", dict.fromkeys(headers[1:3], 2)
        return [table_of_rows(caption, [*headers, "Finding"], rows, decimals)]

    def to_dict(self) -> dict[str, Any]:
        stored = asdict(self)
        band, notes = stored.pop("spectrum"), stored.pop("notes")
        return stored | {
            "reason": self.reason,
            "band_hz": [band["low_hz"], band["high_hz"]],
            "whitened": band["whitened"],
            "warnings": [*self.warnings, *notes],
        }
