"""The search for each defect's harmonics, the tests that they must pass, and the choice of one.

`benchmarks.accuracy.defects` removes the rules in turn, and shows what each one gains.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from shaftwright.signals import harmonics
from shaftwright.signals.defect_check import OUTCOMES, SYMBOLS, Defect, Outcome
from shaftwright.signals.envelope import Envelopes, OrderSpectra
from shaftwright.signals.harmonics import HarmonicSeries

LEAST_DEPTH = 0.23
"""Of modulation, to name a defect. Sound bearings show faint lines too. Chosen on three rigs."""
_WHITENING_LOSS = 0.5  # about what pre-whitening leaves of the depth of real impacts
_CAGE_SHARE = 0.5  # of LEAST_DEPTH: impacts that come so seldom hold little of the power
_SLIP, _SPEED_AND_SLIP = 0.025, 0.04  # how far a rate strays from a measured and a given speed
_SAME_LINE = 0.01  # share of a frequency: the usual slip
_LOCKED, _NOMINAL = 0.0015, 0.004  # closer than slip allows: to a sharp line, and a rougher rate
_READING_BINS = 0.1  # how well a line's place can be read
_SPEED_RANGE, _SPEED_CHANCE = 0.035, 1e-6  # strict, since a false speed shifts every search
_FEWEST_IMPACTS = 8  # with fewer, a line is too near 0 Hz for a noise floor on both sides
_MAINS_HZ = (50, 60, 100, 120)  # the supply, and the discharges that come twice a cycle
_MODULATED = 0.06  # a sideband's share of power, where the load halves and doubles the impacts


@dataclass(frozen=True, eq=False)
class DefectCandidate:
    defect: Defect
    outcome: Outcome
    remark: str
    series: HarmonicSeries | None = None
    depth: float = 0.0


@dataclass(frozen=True, eq=False)
class DefectSearch:
    """Orders here are multiples of the given speed."""

    envelopes: Envelopes
    orders_of: dict[Defect, float]

    @cached_property
    def shaft(self) -> float | None:
        """The order of the signal's line once a turn: the true speed over the given one."""
        return _line_once_a_turn(self.envelopes.direct)

    @cached_property
    def candidates(self) -> list[list[DefectCandidate]]:
        """For each defect, the series of each band, whatever their depth."""
        return list(map(self._candidates, self.orders_of))

    def judged(self, least_depth: float = LEAST_DEPTH) -> list[DefectCandidate]:
        """Each defect's most telling candidate. At most one of them is named."""
        judged = [
            min(
                (_unless_faint(each, least_depth) for each in own),
                key=lambda each: (OUTCOMES.index(each.outcome), -each.depth),
            )
            for own in self.candidates
        ]
        deep = {each: each.series for each in judged if each.outcome == "named" and each.series}
        if not deep:
            return judged
        series = deep[max(deep, key=lambda each: each.depth)]
        near = max(_SAME_LINE * series.order, 1 / self.envelopes.spectra.turns)
        rivals = [each.defect for each in deep if abs(deep[each].order - series.order) < near]
        parts, doubt = self._parts(rivals, series)

        def settled(each: DefectCandidate) -> DefectCandidate:
            if each.defect in parts:
                return replace(each, outcome="uncertain", remark=doubt) if doubt else each
            return replace(each, outcome="weaker", remark="May share lines with a deeper series")

        return [settled(each) if each in deep else each for each in judged]

    def expected(self, defect: Defect) -> float:
        return self.orders_of[defect] * (self.shaft or 1.0)

    def spacing(self, defect: Defect, series: HarmonicSeries) -> float:
        """Of the sidebands: how often the defect passes through the load zone."""
        scale = series.order / self.orders_of[defect]
        if defect == "inner race":
            return self.shaft or scale
        return self.orders_of["cage"] * scale if defect == "rolling element" else 0.0

    def spectrum(self, series: HarmonicSeries) -> OrderSpectra:
        return self.envelopes.spectra.row(series.row)

    def _candidates(self, defect: Defect) -> list[DefectCandidate]:
        order, spectra = self.expected(defect), self.envelopes.spectra
        if order * spectra.turns < _FEWEST_IMPACTS:
            turns = math.ceil(1.1 * _FEWEST_IMPACTS / order)
            remark = f"It needs {turns} turns of the shaft or more"
            return [DefectCandidate(defect, "out of reach", remark)]
        stray = _SLIP if self.shaft else _SPEED_AND_SLIP
        found = harmonics.best_series(spectra, order * (1 - stray), order * (1 + stray))
        tested = [self._tested(defect, series) for series in found if series.shows_fundamental]
        return tested or [DefectCandidate(defect, "absent", "Nothing above the noise")]

    def _tested(self, defect: Defect, series: HarmonicSeries) -> DefectCandidate:
        spectrum, is_whitened = self.spectrum(series), self.envelopes.bands[series.row].whitened
        depth = harmonics.depth(spectrum, series) / (_WHITENING_LOSS if is_whitened else 1.0)
        fits_too = abs(series.order / self.expected(defect) - 1) < _SAME_LINE
        outcome: Outcome = "ambiguous" if fits_too else "other source"
        if spacing := harmonics.finer_spacing(spectrum, series):
            hz = spacing * self.envelopes.shaft_hz
            outcome, remark = "other source", f"The lines belong to a series {hz:.4g} Hz apart"
        elif multiple := self._shaft_multiple(series):
            remark = f"The lines fit {multiple} times the shaft speed"
        elif self._is_electrical(series) and not self._is_modulated(defect, series):
            remark = "The lines fit the mains frequency"
        else:
            outcome, remark = "named", "Deep harmonics, with no other cause"
        return DefectCandidate(defect, outcome, remark, series, depth)

    def _shaft_multiple(self, series: HarmonicSeries) -> int:
        """The shaft's harmonic that a series is, or 0. Teeth and blades keep step with the shaft.

        A belt or a defect's sideband can pass for the line once a turn, so the signal and the
        envelope must agree on it.
        """
        multiple = round(series.order / (self.shaft or 1.0))
        readings = (
            (self.shaft, _LOCKED) if self.shaft else (1.0, _NOMINAL),
            (self._shaft_in_envelope, _NOMINAL),
        )
        blur = _READING_BINS / self.envelopes.spectra.turns
        return multiple * all(
            abs(series.order - multiple * shaft) < multiple * max(share, blur)
            for shaft, share in readings
            if shaft
        )

    @cached_property
    def _shaft_in_envelope(self) -> float | None:
        return _line_once_a_turn(self.envelopes.spectra)

    def _is_electrical(self, series: HarmonicSeries) -> bool:
        hz = series.order * self.envelopes.shaft_hz
        return any(abs(hz / each - 1) < _NOMINAL for each in _MAINS_HZ)

    def _is_modulated(self, defect: Defect, series: HarmonicSeries) -> bool:
        """Whether the series has the sidebands of this defect's passage through the load zone."""
        spectrum, spacing = self.spectrum(series), self.spacing(defect, series)
        return bool(spacing) and harmonics.sideband_share(spectrum, series, spacing) > _MODULATED

    def _parts(self, rivals: list[Defect], series: HarmonicSeries) -> tuple[list[Defect], str]:
        """Which of the defects that strike at this rate it may be, and why if that is uncertain."""
        if rivals == ["cage"] and not harmonics.has_high_harmonics(self.spectrum(series), series):
            return rivals, "A rough rolling element travels with the cage, and shows the same"
        if len(rivals) == 1:
            return rivals, ""
        modulated = [each for each in rivals if self._is_modulated(each, series)]
        fitting = modulated or [each for each in rivals if each == "outer race"]
        # Unequal elements give a race's defect the cage's sidebands, so those decide nothing.
        if fitting in (["outer race"], ["inner race"]):
            return fitting, ""
        return rivals, f"The lines fit {' and '.join(SYMBOLS[each] for each in rivals)} alike"


def _unless_faint(candidate: DefectCandidate, least_depth: float) -> DefectCandidate:
    least = least_depth * (_CAGE_SHARE if candidate.defect == "cage" else 1.0)
    if candidate.outcome not in ("named", "ambiguous") or candidate.depth >= least:
        return candidate
    if candidate.outcome == "named" and candidate.depth >= least / 2:
        return replace(candidate, outcome="weak", remark="Too faint to name: it may be early wear")
    return replace(candidate, outcome="absent", remark="Faint lines, as sound bearings show")


def _line_once_a_turn(spectra: OrderSpectra) -> float | None:
    for series in harmonics.best_series(spectra, 1 - _SPEED_RANGE, 1 + _SPEED_RANGE, 2)[:1]:
        if series.surprisals[0] > -math.log(_SPEED_CHANCE):
            return series.order
    return None
