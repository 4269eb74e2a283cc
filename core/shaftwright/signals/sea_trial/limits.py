"""Limits of RMS velocity, by the place of a measuring point."""

import math
import tomllib
from dataclasses import dataclass
from functools import cache

from shaftwright.errors import InputError
from shaftwright.files.text import listed, name_key, quoted
from shaftwright.resources import ASSETS
from shaftwright.signals.levels import FrequencyBand

USUAL_BAND = FrequencyBand(1, 200)


@dataclass(frozen=True)
class VelocityLimit:
    velocity_mm_s: float
    band: FrequencyBand
    source: str
    """It starts with "Unconfirmed" unless the figure was read in a copy of the rule."""

    def __post_init__(self) -> None:
        if not 0 < self.velocity_mm_s < math.inf:
            cause = f"The limit cannot be {self.velocity_mm_s:g} mm/s. Give a positive one."
            raise InputError(cause, option="--limit")


@cache
def usual_limits() -> dict[str, VelocityLimit]:
    """By place."""
    places = tomllib.loads((ASSETS / "limits" / "vibration.toml").read_text(encoding="utf-8"))
    return {
        place: VelocityLimit(entry["mm_s"], FrequencyBand(*entry["band_Hz"]), entry["source"])
        for place, entry in places.items()
    }


def limit_for(
    place: str = "",
    velocity_mm_s: float | None = None,
    band: FrequencyBand | None = None,
    source: str = "",
) -> VelocityLimit | None:
    """The place's usual limit, with whatever the user gives in its stead. None if there is none."""
    known = {name_key(name): limit for name, limit in usual_limits().items()}
    usual = known.get(name_key(place))
    if place and not usual:
        raise InputError(
            f"There is no place {quoted(place)}. Choose {listed(list(usual_limits()), 20)}, or "
            "give a limit of your own.",
            option="--place",
        )
    if velocity_mm_s is None and not usual:
        return None
    band = band or (usual.band if usual else USUAL_BAND)
    if not usual or velocity_mm_s not in (None, usual.velocity_mm_s):
        said = f"Unconfirmed: entered by the user{f', from {source}' if source else ''}"
        return VelocityLimit(velocity_mm_s or 0, band, said)
    moved = f". It is for {usual.band}, and the user chose another band" * (band != usual.band)
    return VelocityLimit(usual.velocity_mm_s, band, usual.source + moved)
