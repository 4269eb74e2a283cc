"""What else a recording shows of its machine: the shaft's true speed, and mains hum."""

import math
from dataclasses import dataclass
from functools import cached_property

from shaftwright.signals.envelope import Envelopes, OrderSpectra
from shaftwright.signals.harmonics import HarmonicSeries, best_series

_CHANCE = 1e-6  # that noise gives a line. It is strict, since a false speed shifts every search
_SPEED_RANGE, _MAINS_RANGE = 0.035, 0.01  # the speed is asked for within 3 %
_LOCKED, _NEAR = 0.0015, 0.01  # shares of a frequency: closer than slip allows, and within slip
_READING_BINS = 0.15  # how well a line's place can be read
_MAINS_HZ = (50, 60, 100, 120)  # the supply, and its magnetic force


@dataclass(frozen=True, eq=False)
class Machine:
    envelopes: Envelopes
    shaft_hz: float
    """As given. Orders are multiples of it."""

    @cached_property
    def shaft(self) -> float | None:
        """The order of the line once a turn, which is the true speed over the given one."""
        views = (self.envelopes.direct, self.envelopes.spectra)
        return next(filter(None, (_line_near(view, 1.0, _SPEED_RANGE) for view in views)), None)

    @cached_property
    def hum(self) -> list[float]:
        """The orders of the mains lines in the signal itself."""
        direct = self.envelopes.direct
        found = (_line_near(direct, hz / self.shaft_hz, _MAINS_RANGE) for hz in _MAINS_HZ)
        return [line for line in found if line and not self._multiple(line, self.shaft or 1.0)]

    def shaft_multiple(self, order: float, expected: float) -> int:
        """The shaft's harmonic that a line may be, or 0.

        Gear teeth, blades and cylinders keep step with the shaft. A bearing's elements do not.
        """
        shaft = self.shaft or 1.0
        whole = round(order / shaft)
        is_nearer = abs(order - whole * shaft) < min(abs(order - expected), _NEAR * order)
        return whole if is_nearer else self._multiple(order, shaft)

    def is_electrical(self, series: HarmonicSeries) -> bool:
        """Discharges come twice a cycle, and the harmonics of hum beat with one another."""
        sources = (hz / self.shaft_hz for hz in _MAINS_HZ[2:])
        if any(abs(series.order / source - 1) < 2 * _LOCKED for source in sources):
            return True
        has_tones = not self.envelopes.bands[series.row].whitened
        return has_tones and any(self._multiple(series.order, line) for line in self.hum)

    def _multiple(self, order: float, base: float) -> int:
        tolerance = max(_LOCKED, _READING_BINS / (base * self.envelopes.spectra.turns))
        multiple = round(order / base)
        return multiple if abs(order / base - multiple) < tolerance * multiple else 0


def _line_near(spectra: OrderSpectra, order: float, share: float) -> float | None:
    for series in best_series(spectra, order * (1 - share), order * (1 + share), 2)[:1]:
        if series.surprisals[0] > -math.log(_CHANCE):
            return series.order
    return None
