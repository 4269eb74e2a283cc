"""One column of a history: what it measures, and on which scale it wears."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from shaftwright.files.numbers import parse_number
from shaftwright.files.text import name_key
from shaftwright.files.units import join_header, kind_of
from shaftwright.forecasting.trend.alarm import Floats

Duty = Literal["speed", "load", "ambient"]

KELVIN_PER_LEVEL = 20.0
"""About a sound bearing's rise over its cooling water. It puts kelvin on a logarithm's scale."""

_SPEED = re.compile(r"\b(speed|rpm|drehzahl)\b|转速")
_NOT_OF_SHAFT = re.compile(r"\b(ship|vessel|log|wind|kts?|knots)\b")
_LOAD = re.compile(r"\b(load|power|torque|thrust|mcr|draught|draft|pitch|leistung)\b|负荷|功率")
_AMBIENT = re.compile(r"\b(sea|seawater|s\.?w|c\.?w|water|coolant|ambient|air|room)\b|海水")
_OF_BEARING = re.compile(r"\b(bearing|brg|pad|outlet|out|rms|peak|vibration|side|end)\b")
_PAD = re.compile(r"(.*?)\b(?:pad|segment|shoe|thrust)s?\b")
_SHAPE = re.compile(r"kurtosis|crest|skew")


@dataclass(frozen=True, eq=False)
class Indicator:
    name: str
    unit: str
    values: Floats
    """NaN where it was not read."""
    is_spread: bool = False

    @property
    def header(self) -> str:
        return join_header(self.name, self.unit)

    @property
    def in_decibels(self) -> bool:
        return self.unit.casefold().startswith("db")

    @cached_property
    def is_temperature(self) -> bool:
        """Loggers often lose the degree sign, or the whole unit."""
        if not self.unit:
            return bool(re.search(r"\btemp", self._words))
        return kind_of(self.unit) == "temperature" or self.unit.lstrip("oº?") in ("C", "F")

    @property
    def is_shape(self) -> bool:
        """Whether it describes a signal's shape, and so takes no unit and no scale."""
        return bool(_SHAPE.search(self._words))

    @cached_property
    def duty(self) -> Duty | None:
        """What it says of how the machine was run. None if it says how the bearing is."""
        kind, words = kind_of(self.unit), self._words
        if self.unit == "rpm" or (kind == "frequency" and _SPEED.search(words)):
            return "speed"
        if kind in ("power", "force", "moment", "mass"):  # also a ship's speed in "kn"
            return "load"
        if _OF_BEARING.search(words) or self.in_decibels:
            return None
        if self.is_temperature or (not self.unit and _AMBIENT.search(words)):
            return "ambient" if _AMBIENT.search(words) else None
        if kind in (None, "ratio") and _SPEED.search(words):
            # A ship's speed says how hard it is driven, but not whether its shaft turns.
            return "load" if _NOT_OF_SHAFT.search(f"{words} {self.unit}") else "speed"
        return "load" if kind in (None, "ratio", "length") and _LOAD.search(words) else None

    @property
    def pads_of(self) -> str | None:
        """What the pads of one face of a thrust bearing share in their names."""
        if not self.is_temperature or self.is_spread or not (pad := _PAD.match(self._words)):
            return None
        words = [*pad[1].split(), *re.findall(r"\b(?:ahead|astern)\b", self._words)]
        return None if "oil" in self._words.split() else " ".join(dict.fromkeys(words))

    @property
    def can_trend(self) -> bool:
        """Growth in proportion needs an amount above zero. Zero itself is a standstill."""
        if self.in_decibels or self.is_temperature:
            return bool(np.isfinite(self.values).any())
        return bool((self.values > 0).any() and not (self.values < 0).any())

    @property
    def per_level(self) -> float | None:
        """How many of its units make one level, if it wears by steps and not in proportion."""
        if self.is_temperature:
            return KELVIN_PER_LEVEL * (1.8 if self.unit.endswith("F") else 1)
        return 20 / math.log(10) if self.in_decibels else None

    def to_levels(self, values: Any) -> Any:
        """An amplitude's natural logarithm, or a temperature over KELVIN_PER_LEVEL."""
        with np.errstate(divide="ignore"):
            return values / self.per_level if self.per_level else np.log(values)

    def from_levels(self, levels: Any) -> Any:
        return levels * self.per_level if self.per_level else np.exp(levels)

    def parse(self, typed: str) -> float | None:
        """A typed limit, in this unit or with its own. None if nothing was typed."""
        bare = typed.strip().removesuffix("" if kind_of(self.unit) else self.unit)
        if not bare:
            return None
        value = parse_number(bare, self.unit or None)
        # A spread of 8 °C is 8 K, and not 281 K.
        return value - parse_number(re.sub(r"[\d.,]+", "0", bare), "K") if self.is_spread else value

    def written(self, value: float, figures: int = 3) -> str:
        return f"{float(f'{value:.{figures}g}'):g} {self.unit}".rstrip()

    @cached_property
    def _words(self) -> str:
        return re.sub(r"[_\d]+", " ", name_key(self.name))


def pad_spreads(indicators: Sequence[Indicator]) -> list[Indicator]:
    """The hottest pad less the coolest, for each set of pads. A tilted collar widens it."""
    sets: dict[str, list[Floats]] = {}
    for each in indicators:
        if each.pads_of is not None:
            sets.setdefault(each.pads_of, []).append(each.to_levels(each.values) * KELVIN_PER_LEVEL)
    return [
        Indicator(" ".join(["Spread between", *name.split(), "pads"]), "K", spread, is_spread=True)
        for name, pads in sets.items()
        if len(pads) > 1 and np.isfinite(spread := _spread(np.array(pads))).any()
    ]


def _spread(pads: Floats) -> Floats:
    spread = np.fmax.reduce(pads) - np.fmin.reduce(pads)
    return np.where(np.isfinite(pads).sum(axis=0) > 1, spread, np.nan)
