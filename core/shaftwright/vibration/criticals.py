"""Critical speeds of whirling and axial vibration, and their margins to the rated speed."""

from collections.abc import Sequence
from dataclasses import dataclass

from shaftwright.mechanics.line.data import LineData
from shaftwright.mechanics.line.result_tables import Row
from shaftwright.mechanics.parts import Load
from shaftwright.results import Verdict
from shaftwright.vibration.speeds import SpeedRange, joined

# Within this share of a lightly damped resonance, a motion is magnified about five times or more.
_AVOIDED = 0.1
OVERSPEED = 1.05
"""Speeds are judged up to this share of the rated one, as UR M68 does for torsion."""
# Critical speeds are listed up to this many times the rated speed, and always the lowest few.
_LISTED_TO, _FEWEST = 2.0, 2


@dataclass(frozen=True)
class CriticalSpeed:
    """`margin_percent` is its distance above the rated speed, if the line has one."""

    rpm: float
    order: int
    frequency_Hz: float
    mode: int
    motion: str
    """Forward whirl, backward whirl or axial vibration."""
    margin_percent: float | None
    case: str = ""
    """What differs from the main calculation, such as "with rigid films"."""

    @property
    def excitation(self) -> str:
        return "shaft rate" if self.order == 1 else "blade rate"

    @property
    def cause(self) -> str:
        return f"{self.motion} at {self.excitation}, {self.rpm:.0f} rpm {self.case}".rstrip()

    def row(self) -> Row:
        return {
            "Speed [rpm]": self.rpm,
            "Margin to rated [%]": self.margin_percent,
            "Excited at": self.excitation,
            "Order": self.order,
            "Mode": self.mode,
            "Motion": self.motion,
            "Frequency [Hz]": self.frequency_Hz,
        } | ({"Case": self.case} if self.case else {})


def bladed(line: LineData) -> Load | None:
    return next((load for load in line.loads if load.blades), None)


def critical_speeds(
    line: LineData, order: int, hertz: Sequence[float], motions: Sequence[str], case: str = ""
) -> list[CriticalSpeed]:
    rated, found = line.drive and line.drive.rpm, []
    for number, (frequency, motion) in enumerate(zip(hertz, motions, strict=True), 1):
        rpm = 60 * frequency / order
        if number <= _FEWEST or (rpm < _LISTED_TO * rated if rated else number <= 3 * _FEWEST):
            margin = 100 * (rpm / rated - 1) if rated else None
            found.append(CriticalSpeed(rpm, order, frequency, number, motion, margin, case))
    return found


def ranges_around(line: LineData, criticals: Sequence[CriticalSpeed]) -> list[SpeedRange]:
    """Those that reach into the running range."""
    top = OVERSPEED * line.drive.rpm if line.drive else 0.0
    ranges = [
        SpeedRange((1 - _AVOIDED) * at.rpm, (1 + _AVOIDED) * at.rpm, at.cause) for at in criticals
    ]
    return joined([at for at in ranges if at.low_rpm < top])


def judged(
    line: LineData,
    kind: str,
    criticals: Sequence[CriticalSpeed],
    doubts: Sequence[str],
    not_checked: Sequence[str],
) -> Verdict:
    """`kind` is "whirling" or "axial". `doubts` are sentences that keep a verdict from good."""
    left, needed = tuple(not_checked), line.vibration.margin_percent
    if not bladed(line):
        doubts = [*doubts, "Blade rate is left out, because no load has its number of blades."]
    if line.drive is None or not criticals:
        lowest = [f"The lowest is {at.cause}." for at in criticals[:1]]
        asked = ["Margins need the rated speed, in a [drive]."] * (line.drive is None)
        detail = " ".join([*lowest, *asked, *doubts])
        return Verdict(f"The {kind} critical speeds are not judged", "neutral", detail, left)
    nearest = min(criticals, key=lambda at: abs(at.margin_percent or 0))
    margin = nearest.margin_percent or 0.0
    detail = (
        f"Nearest to the rated {line.drive.rpm:g} rpm is {nearest.cause}: {abs(margin):.1f} % "
        f"{'above' if margin > 0 else 'below'} it, where {needed:g} % is wanted."
    )
    ranges = ranges_around(line, criticals)
    others = [f"Avoid {at.text}: {at.reason}." for at in ranges if at.reason != nearest.cause]
    detail = " ".join([detail, *others, *doubts])
    if abs(margin) < needed:
        return Verdict(f"{kind.title()} resonance near the rated speed", "bad", detail, left)
    if ranges:
        headline = f"{kind.title()} resonance in the running range"
        return Verdict(headline, "caution", detail, left)
    headline = f"No {kind} critical speed in the running range"
    return Verdict(headline, "caution" if doubts else "good", detail, left)
