"""The rate, sensors and classes that a model works with, and recordings made to fit them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d

from shaftwright.diagnosis.specimen import Indices, Samples, Specimen
from shaftwright.diagnosis.wording import first_few
from shaftwright.errors import InputError
from shaftwright.files.text import listed, name_key
from shaftwright.files.units import convert

MIN_SAMPLES = 128  # two of the spectrum's shortest frames
MAX_SENSORS, MAX_CLASSES = 64, 200
_SAME_RATE = 1e-3  # clocks of one nominal rate differ by less
_RATE_SPREAD = 20  # beyond this ratio, a rate was mistyped or the recordings are of two kinds
_QUIET = 0.15  # of the loudest block's power. Set by trial
_LEAD = 1 / 16  # of an event's length, kept before its onset as a sample of the noise


@dataclass(frozen=True)
class RecordingLayout:
    rate_hz: float
    sensors: tuple[str, ...]
    units: tuple[str, ...]
    labels: tuple[str, ...]
    events: bool
    """Each recording is one burst, rather than a machine running."""
    length: int
    """The usual number of samples."""

    @classmethod
    def of(cls, specimens: Sequence[Specimen]) -> Self:
        """The layout of a training set. Its rate is the lowest, so that no band is made up."""
        for specimen in specimens:
            if not specimen.label:
                raise InputError(f"{specimen.name}: it has no label. Give every recording one.")
        labels = tuple(sorted({specimen.label for specimen in specimens}))
        if not 2 <= len(labels) <= MAX_CLASSES:
            raise InputError(
                f"Training needs from 2 to {MAX_CLASSES} classes, and the labels name "
                f"{len(labels)}. Check the labels."
            )
        slowest = min(specimens, key=lambda specimen: specimen.rate_hz)
        fastest = max(specimens, key=lambda specimen: specimen.rate_hz)
        if fastest.rate_hz > _RATE_SPREAD * slowest.rate_hz:
            raise InputError(
                f"{slowest.name} has a rate of {slowest.rate_hz:,.10g} Hz and {fastest.name} of "
                f"{fastest.rate_hz:,.10g} Hz, over {_RATE_SPREAD} times as much. Correct the "
                "rates, or train a model for each kind of recording."
            )
        sensors = Counter(specimen.sensors for specimen in specimens).most_common(1)[0][0]
        if len(sensors) > MAX_SENSORS:
            raise InputError(f"A recording has over {MAX_SENSORS} channels. Export fewer.")
        named = [each.units for each in specimens if each.sensors == sensors]
        units = max(named, key=lambda own: sum(map(bool, own)))
        lengths = [each.length * slowest.rate_hz / each.rate_hz for each in specimens]
        events = _are_events(specimens[:: 1 + len(specimens) // 200])
        return cls(slowest.rate_hz, sensors, units, labels, events, round(np.median(lengths)))

    def numbers(self, specimens: Sequence[Specimen]) -> Indices:
        number = {label: place for place, label in enumerate(self.labels)}
        return np.array([number[specimen.label] for specimen in specimens], np.intp)

    def resamples(self, specimen: Specimen) -> bool:
        return abs(specimen.rate_hz / self.rate_hz - 1) > _SAME_RATE

    def fits(self, specimen: Specimen) -> bool:
        """Whether it has the sensors, units and rate to be `conformed`."""
        try:
            self._at_rate(specimen, self._in_units(specimen.cut(0, 1), self._order(specimen)))
        except InputError:
            return False
        return True

    def notes(self, specimens: Sequence[Specimen]) -> list[str]:
        """What to tell the user about a training set, with the readers' warnings."""
        resampled = sum(self.resamples(each) for each in specimens)
        mixed = (
            f"The rates are mixed: {resampled} of {len(specimens)} recordings were resampled "
            f"to the lowest, {self.rate_hz:,.10g} Hz."
        )
        return [mixed] * bool(resampled) + first_few(each.warnings for each in specimens)

    def conformed(self, specimen: Specimen) -> Specimen:
        """With the model's sensors, units and rate, and an event cut out around its onset."""
        samples = self._at_rate(specimen, self._in_units(specimen, self._order(specimen)))
        if samples.shape[1] < MIN_SAMPLES:
            raise InputError(
                f"{specimen.name}: it has {samples.shape[1]} samples at {self.rate_hz:,.10g} Hz, "
                f"and a diagnosis needs {MIN_SAMPLES}. Record for longer."
            )
        if not np.isfinite(samples).all():
            raise InputError(f"{specimen.name}: some samples are not numbers. Export it again.")
        if not np.ptp(samples, axis=1).any():
            raise InputError(f"{specimen.name}: the signal is constant. Check the sensors.")
        if self.events:
            start = max(0, onset(samples, self.length) - round(_LEAD * self.length))
            samples = samples[:, start : start + self.length]
        return replace(
            specimen, samples=samples, rate_hz=self.rate_hz, sensors=self.sensors, units=self.units
        )

    def _order(self, specimen: Specimen) -> list[int]:
        """Sensors are matched by name where all names are there, and otherwise by position."""
        ours, theirs = ([name_key(name) for name in own.sensors] for own in (self, specimen))
        if sorted(ours) == sorted(theirs) and len(set(ours)) == len(ours):
            return [theirs.index(name) for name in ours]
        if len(ours) != len(theirs) or any(
            name in theirs and name != other for name, other in zip(ours, theirs, strict=True)
        ):
            message = (
                f"{specimen.name}: its channels are {listed(list(specimen.sensors))}, but the "
                f"model takes {listed(list(self.sensors))}. Record the same sensors, or name them "
                "in the manifest's column 'channels', with | between them."
            )
            # The reader's warnings say why it left a channel out.
            raise InputError(" ".join((message, *specimen.warnings)))
        return list(range(len(ours)))

    def _in_units(self, specimen: Specimen, order: list[int]) -> Samples:
        factors = np.ones((len(order), 1), np.float32)
        for row, (place, unit) in enumerate(zip(order, self.units, strict=True)):
            if unit and specimen.units[place] not in ("", unit):
                factors[row] = _factor(specimen, place, unit)
        if order == list(range(len(specimen.sensors))) and (factors == 1).all():
            return specimen.samples
        return specimen.samples[order] * factors

    def _at_rate(self, specimen: Specimen, samples: Samples) -> Samples:
        if not self.resamples(specimen):
            return samples
        if specimen.rate_hz < 0.9 * self.rate_hz:
            raise InputError(
                f"{specimen.name}: its rate of {specimen.rate_hz:,.10g} Hz misses bands that the "
                f"model learned at {self.rate_hz:,.10g} Hz. Record at that rate or above, or train "
                "with a recording at the lower rate."
            )
        return resampled(replace(specimen, samples=samples), self.rate_hz).samples


def resampled(specimen: Specimen, rate_hz: float) -> Specimen:
    """By cutting or padding its Fourier transform."""
    length = max(1, round(specimen.length * rate_hz / specimen.rate_hz))
    if length == specimen.length:
        return specimen
    samples = fft.irfft(fft.rfft(specimen.samples, norm="forward"), length, norm="forward")
    return replace(specimen, samples=samples, rate_hz=rate_hz)


def _factor(specimen: Specimen, place: int, unit: str) -> float:
    try:
        return float(convert(np.ones(1), specimen.units[place], unit)[0])
    except InputError:
        raise InputError(
            f"{specimen.name}: '{specimen.sensors[place]}' is in {specimen.units[place]}, but the "
            f"model takes {unit}. Export every recording in one kind of unit."
        ) from None


def _power(samples: Samples, smoothing: int) -> Samples:
    centred = samples - samples.mean(axis=1, keepdims=True)
    return np.asarray(uniform_filter1d(np.square(centred).sum(axis=0), max(4, smoothing)))


def onset(samples: Samples, span: int) -> int:
    """Where the loudest burst first crosses a threshold: 8 times the noise, or 1 % of its peak."""
    power = _power(samples, span // 128)
    peak = int(power.argmax())
    floor = np.quantile(power, 0.05)
    start = max(0, peak - span // 2)
    threshold = min(max(8 * floor, 0.01 * power[peak]), 0.5 * power[peak])
    return start + int(np.argmax(power[start : peak + 1] >= threshold))


def _are_events(specimens: Sequence[Specimen]) -> bool:
    """Events begin or end in quiet. A running machine is as loud at its ends as anywhere."""
    ends = []
    for specimen in specimens:
        power = _power(specimen.samples[:, :: 1 + specimen.length // 50_000], 1)
        blocks = np.array([block.mean() for block in np.array_split(power, min(16, power.size))])
        ends.append(np.array([blocks[0], blocks[-2:].mean()]) / max(blocks.max(), 1e-30))
    return bool(np.median(ends, axis=0).min() < _QUIET)
