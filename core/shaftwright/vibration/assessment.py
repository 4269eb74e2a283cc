"""Which speeds to avoid, and why: whirling, axial and torsional vibration together."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Protocol, Self, TypeVar

from shaftwright.errors import InputError
from shaftwright.mechanics.line import ShaftLine
from shaftwright.mechanics.line.result_tables import Row, result_table
from shaftwright.results import WORST_FIRST, Result, ResultTable, State, Verdict
from shaftwright.vibration.axial import AxialVibration, axial_vibration
from shaftwright.vibration.speeds import SpeedRange, joined
from shaftwright.vibration.torsion import TorsionalVibration, torsional_vibration
from shaftwright.vibration.whirling import Whirling, whirling

KINDS = "Torsion", "Whirling", "Axial"


class Vibration(Result, Protocol):
    @property
    def speeds_to_avoid(self) -> Sequence[SpeedRange]: ...


Found = TypeVar("Found")


@dataclass(frozen=True)
class VibrationAssessment:
    """A kind that could not be calculated is None, and `missing` says why."""

    line: ShaftLine
    torsion: TorsionalVibration | None
    whirling: Whirling | None
    axial: AxialVibration | None
    missing: dict[str, str]

    @classmethod
    def of(cls, line: ShaftLine) -> Self:
        missing = {}

        def attempt(kind: str, calculate: Callable[[ShaftLine], Found]) -> Found | None:
            try:
                return calculate(line)
            except InputError as error:
                why = str(error).removeprefix(f"{line.name}: ")
                missing[kind] = why[0].upper() + why[1:]
                return None

        return cls(
            line,
            attempt("Torsion", torsional_vibration),
            attempt("Whirling", whirling),
            attempt("Axial", axial_vibration),
            missing,
        )

    @property
    def parts(self) -> dict[str, Vibration]:
        found: list[Vibration | None] = [self.torsion, self.whirling, self.axial]
        return {kind: part for kind, part in zip(KINDS, found, strict=True) if part}

    @property
    def speeds_to_avoid(self) -> list[SpeedRange]:
        """Each reason is the kind of vibration."""
        return joined(
            [
                SpeedRange(at.low_rpm, at.high_rpm, kind.lower())
                for kind, part in self.parts.items()
                for at in part.speeds_to_avoid
            ]
        )

    @property
    def conclusion(self) -> Verdict:
        verdicts = {kind: part.conclusion for kind, part in self.parts.items()}
        if not verdicts:
            return Verdict("Not calculated", "neutral", " ".join(self.missing.values()))
        ranked = sorted(verdicts.items(), key=lambda pair: WORST_FIRST.index(pair[1].state))
        state: State = ranked[0][1].state
        unjudged = self.missing or any(at.state == "neutral" for at in verdicts.values())
        if ranges := self.speeds_to_avoid:
            headline = "Avoid " + " and ".join(at.text for at in ranges)
            if state == "bad":  # to avoid some speeds does not mend it
                headline += f"; {ranked[0][1].headline.lower()}"
        elif state == "bad":
            headline = ranked[0][1].headline
        else:
            headline = "Not judged in full" if unjudged else "No speed to avoid"
        if state == "good" and unjudged:
            state = "neutral"
        sentences = [
            f"{kind}: {at.detail}" if at.state in ("bad", "caution") else f"{at.headline}."
            for kind, at in ranked
        ]
        left = [f"{kind.lower()} (its data is missing or faulty)" for kind in self.missing]
        left += [words for at in verdicts.values() for words in at.not_checked]
        return Verdict(headline, state, " ".join(sentences), tuple(dict.fromkeys(left)))

    def tables(self) -> list[ResultTable]:
        rows: list[Row] = [
            {"From [rpm]": at.low_rpm, "To [rpm]": at.high_rpm, "Kind": kind, "Why": at.reason}
            for at, kind in sorted(
                (at, kind) for kind, part in self.parts.items() for at in part.speeds_to_avoid
            )
        ]
        return [result_table("Speeds to avoid", rows)] if rows else []

    def to_dict(self) -> dict[str, Any]:
        return {
            "speeds_to_avoid": [asdict(at) for at in self.speeds_to_avoid],
            **{kind.lower(): part.to_dict() for kind, part in self.parts.items()},
            "missing": self.missing,
            "conclusion": asdict(self.conclusion),
        }
