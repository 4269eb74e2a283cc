"""The channels that a model reads, and how they are found and scaled in any recording."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files.recordings import Channel, Recording
from shaftwright.files.text import listed, name_key, quoted
from shaftwright.files.units import convert

_RATE_TOLERANCE = 2e-3


@dataclass(frozen=True)
class Signals:
    """A recording's channels as a model sees them. The first is the one to forecast."""

    source: str
    channels: Sequence[Channel]
    scales: Sequence[tuple[float, float]]
    """Each channel's mean and deviation in the training part, in its own unit."""

    @property
    def channel(self) -> Channel:
        return self.channels[0]

    @property
    def mean(self) -> float:
        return self.scales[0][0]

    @property
    def deviation(self) -> float:
        return self.scales[0][1]

    @cached_property
    def scaled(self) -> np.ndarray:
        """(channel, sample), as z-scores. The alarm does without this copy of a long recording."""
        rows = np.array([channel.samples for channel in self.channels], float)
        means, deviations = np.transpose(self.scales)[..., None]
        rows -= means
        rows /= deviations
        return rows

    def restored(self, scaled: np.ndarray) -> np.ndarray:
        return self.mean + self.deviation * scaled


@dataclass(frozen=True)
class Inputs:
    names: list[str]
    units: list[str]
    means: list[float]
    deviations: list[float]
    rate_hz: float
    was_first: bool
    """Whether the forecast channel came first in its file, as it then does in the next file."""

    @classmethod
    def fit(cls, recording: Recording, channels: Sequence[Channel], part: slice) -> "Inputs":
        for channel in channels:
            if np.ptp(channel.samples[part]) == 0:
                raise InputError(
                    f"{recording.name}: {quoted(channel.name)} is constant over the training "
                    "part, so there is nothing to learn. Choose another channel."
                )
        return cls(
            [channel.name for channel in channels],
            [channel.unit for channel in channels],
            [float(channel.samples[part].mean()) for channel in channels],
            [float(channel.samples[part].std()) for channel in channels],
            channels[0].rate_hz,
            channels[0] is recording.channels[0],
        )

    def read(
        self, recording: Recording, channel: str | None = None, further: Sequence[str] = ()
    ) -> Signals:
        """The named channels, or else those that have the names they had in training."""
        wanted = further or self.names[1:]
        if len(wanted) != len(self.names) - 1:
            raise InputError(
                f"The model reads {len(self.names) - 1} further channels, not {len(wanted)}. "
                f"It was trained on {listed(self.names)}."
            )
        channels = channels_of(recording, channel or self._default(recording), wanted)
        if not math.isclose(channels[0].rate_hz, self.rate_hz, rel_tol=_RATE_TOLERANCE):
            raise InputError(
                f"{recording.name}: it is sampled at {channels[0].rate_hz:,.10g} Hz, but the model "
                f"learnt at {self.rate_hz:,.10g} Hz. Train a model at this rate."
            )
        scales = [self._scale(index, one, recording.name) for index, one in enumerate(channels)]
        return Signals(recording.name, channels, scales)

    def _default(self, recording: Recording) -> str | None:
        names = [channel.name for channel in recording.channels]
        if name_key(self.names[0]) in map(name_key, names):
            return self.names[0]
        if not self.was_first and len(names) > 1:
            raise InputError(
                f"{recording.name}: there is no channel {quoted(self.names[0])}, which the model "
                f"forecasts. Name its counterpart among {listed(names)}.",
                option="--channel",
            )
        return None

    def _scale(self, index: int, channel: Channel, source: str) -> tuple[float, float]:
        """The training mean and deviation, in the unit that `channel` has now."""
        mean, deviation, unit = self.means[index], self.deviations[index], self.units[index]
        if not unit or not channel.unit or unit == channel.unit:
            return mean, deviation
        try:
            centre, above = convert([mean, mean + deviation], unit, channel.unit)
        except InputError:
            raise InputError(
                f"{source}: {quoted(channel.name)} is in {channel.unit}, but the model learnt a "
                f"signal in {unit}. Choose another channel, or train a model on this one."
            ) from None
        return float(centre), float(above - centre)


def channels_of(recording: Recording, name: str | None, further: Sequence[str]) -> list[Channel]:
    channels = [recording.channel(name), *map(recording.channel, further)]
    first = channels[0]
    for place, channel in enumerate(channels[1:], 1):
        if channel in channels[:place]:
            raise InputError(
                f"{recording.name}: {quoted(channel.name)} is named twice. Name it once."
            )
        if (channel.rate_hz, len(channel.samples)) != (first.rate_hz, len(first.samples)):
            raise InputError(
                f"{recording.name}: {quoted(channel.name)} and {quoted(first.name)} differ in rate "
                "or length. Use channels that were recorded together."
            )
    return channels
