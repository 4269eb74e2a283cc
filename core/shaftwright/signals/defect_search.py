"""The search for each defect's harmonics, and the tests that they must pass."""

import math
from dataclasses import dataclass, replace

import numpy as np

from shaftwright.signals import harmonics
from shaftwright.signals.defect_check import SYMBOLS, Defect, Outcome
from shaftwright.signals.envelope import Envelopes, OrderSpectra
from shaftwright.signals.harmonics import HarmonicSeries
from shaftwright.signals.machine import Machine

FALSE_ALARM = 1e-4
"""How often noise alone may raise a verdict: for one recording, over the whole search."""
SLIP, SPEED_AND_SLIP = 0.025, 0.04
"""How far a defect's rate may stray: from a speed that the recording shows, and a given one."""
SAME_LINE = 0.01  # share of a frequency: the usual slip
LONG_SERIES = 4  # harmonics, which the beats of a few tones do not give
_CONFIRMATION = 1e-3  # the chance in noise that is asked of a series without its best line
_PROMINENCE = 2.0  # over unexplained lines. Chosen with the CWRU records in view
_FEWEST_IMPACTS = 8  # with fewer, a line is too near 0 Hz for a noise floor on both sides
_ELECTRICAL = "The lines fit a multiple of the mains frequency"


@dataclass(frozen=True, eq=False)
class DefectCandidate:
    defect: Defect
    outcome: Outcome
    remark: str
    series: HarmonicSeries | None = None

    @property
    def surprisal(self) -> float:
        return max(0.0, self.series.surprisal - math.log(len(SYMBOLS))) if self.series else 0.0


@dataclass(frozen=True, eq=False)
class DefectSearch:
    """Orders here are multiples of the given speed."""

    envelopes: Envelopes
    orders_of: dict[Defect, float]
    machine: Machine

    def expected(self, defect: Defect) -> float:
        return self.orders_of[defect] * (self.machine.shaft or 1.0)

    def window(self, defect: Defect) -> tuple[float, float]:
        stray = SLIP if self.machine.shaft else SPEED_AND_SLIP
        return self.expected(defect) * (1 - stray), self.expected(defect) * (1 + stray)

    def spacing(self, defect: Defect, series: HarmonicSeries) -> float:
        """Of the sidebands: how often the defect passes through the load zone."""
        scale = series.order / self.orders_of[defect]
        if defect == "inner race":
            return self.machine.shaft or scale
        return self.orders_of["cage"] * scale if defect == "rolling element" else 0.0

    def spectrum(self, series: HarmonicSeries) -> OrderSpectra:
        return self.envelopes.spectra.row(series.row)

    def is_whitened(self, series: HarmonicSeries) -> bool:
        return self.envelopes.bands[series.row].whitened

    def claim(self, defect: Defect) -> DefectCandidate:
        """The defect's best series that passes every test, or else why its best one fails."""
        order, spectra = self.orders_of[defect], self.envelopes.spectra
        if order * spectra.turns < _FEWEST_IMPACTS:
            turns = math.ceil(1.1 * _FEWEST_IMPACTS / order)
            return DefectCandidate(
                defect, "out of reach", f"It needs {turns} turns of the shaft or more"
            )
        claims: list[DefectCandidate] = []
        explained: list[float] = []
        near = max(SAME_LINE * order, 2 / spectra.turns)
        for series in harmonics.best_series(spectra, *self.window(defect)):
            # The same line in a fainter band might slip through the test that explained it.
            if any(abs(series.order - other) < near for other in explained):
                continue
            claims.append(claim := self.tested(defect, series))
            if claim.outcome == "named" and self.is_whitened(series):
                return claim
            if claim.outcome in ("other source", "ambiguous") and claim.remark != _ELECTRICAL:
                explained.append(series.order)
        absent = DefectCandidate(defect, "absent", "Nothing above the noise")
        present = [claim for claim in claims if claim.outcome != "absent"]
        return max(present, key=lambda claim: claim.outcome == "named", default=absent)

    def tested(self, defect: Defect, series: HarmonicSeries) -> DefectCandidate:
        claim = DefectCandidate(defect, "named", "Harmonics stand out, with no other cause", series)
        if claim.surprisal < -math.log(FALSE_ALARM) or not _is_series(series):
            return replace(claim, outcome="absent")
        spectrum, shaft = self.spectrum(series), self.machine.shaft or 1.0
        prominence = harmonics.prominence(spectrum, series, self.spacing(defect, series), shaft)
        # Any two tones beat, so without whitening a series must be long and dominate its band.
        dominates = series.shown.sum() >= LONG_SERIES and prominence.min() > _PROMINENCE
        if not (dominates or self.is_whitened(series)):
            return replace(claim, outcome="absent")
        if explained := self._explained(claim, series):
            return explained
        if prominence.max() < _PROMINENCE:
            return replace(claim, outcome="weak", remark="Lines with no known cause are as high")
        # An element's passage through the load zone gives a line or two at the cage's rate.
        too_few = series.shown.sum() < (3 if defect == "cage" else 2)
        if too_few or harmonics.fisher_combined(np.sort(series.surprisals)[:-1]) < -math.log(
            _CONFIRMATION
        ):
            return replace(claim, outcome="weak", remark="Too few harmonics to name a defect")
        return claim

    def _explained(self, claim: DefectCandidate, series: HarmonicSeries) -> DefectCandidate | None:
        """The claim as it stands if something else on the machine gives these lines."""
        # An element that strikes one race harder than the other shows its spin too.
        fewest = 3 if claim.defect == "rolling element" else 2
        if spacing := harmonics.finer_spacing(self.spectrum(series), series, fewest):
            remark = f"The lines belong to a series {spacing * self.machine.shaft_hz:.4g} Hz apart"
            return replace(claim, outcome="other source", remark=remark)
        expected = self.expected(claim.defect)
        multiple = self.machine.shaft_multiple(series.order, expected)
        if not (multiple or self.machine.is_electrical(series)):
            return None
        remark = f"The lines fit {multiple} times the shaft speed" if multiple else _ELECTRICAL
        fits_too = abs(series.order / expected - 1) < SAME_LINE / 2
        return replace(claim, outcome="ambiguous" if fits_too else "other source", remark=remark)


def _is_series(series: HarmonicSeries) -> bool:
    """The even harmonics alone may be the series of something twice as fast."""
    return bool(series.shown[0]) and (
        harmonics.fisher_combined(series.evidence[::2]) > -math.log(FALSE_ALARM / 10)
    )
