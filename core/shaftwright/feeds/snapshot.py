"""What a feed knows now, in plain values. It is stored with each piece of readings."""

from dataclasses import dataclass, field
from typing import Any, Literal

from shaftwright.files.times import TimeScale
from shaftwright.results import Verdict

Role = Literal["load", "tag", "spring", "gauge"]


def band_names(load: str) -> tuple[str, str]:
    """Under which the edges of its band are stored."""
    return f"{load} low", f"{load} high"


@dataclass(frozen=True)
class LatestValue:
    name: str
    unit: str
    role: Role
    low: float | None = None
    high: float | None = None
    value: float | None = None
    half_band: float = 0.0
    time: str = ""
    current_until: float = 0.0
    """By this machine's clock. After it the value is old."""


@dataclass(frozen=True)
class LiveAdvice:
    verdict: Verdict
    time: str
    details: dict[str, Any] = field(default_factory=dict)
    """The JSON of `raft advise`. It is empty where no advice could be given."""

    @property
    def advised_mpa(self) -> dict[str, float]:
        return pressures_to_set(self.details)


def pressures_to_set(advice: dict[str, Any]) -> dict[str, float]:
    """In MPa, from the JSON of `raft advise`. Empty unless they cure the loads."""
    springs = advice["springs"] if advice.get("verdict") in ("advised", "marginal") else ()
    return {at["name"]: at["advised_MPa"] for at in springs}


@dataclass(frozen=True)
class LatestRecording:
    file: str = ""
    time: str = ""
    written_at: float = 0.0
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    """By check."""


@dataclass
class Snapshot:
    time: str = ""
    """Of the newest row, as are `seconds`."""
    seconds: float = 0.0
    scale: TimeScale | None = None
    is_behind: bool = False
    """Newer rows are waiting to be read."""
    values: dict[str, LatestValue] = field(default_factory=dict)
    outside: list[str] = field(default_factory=list)
    """The springs that are outside the model's trained range."""
    advice: LiveAdvice | None = None
    recordings: dict[str, LatestRecording] = field(default_factory=dict)
    """By bearing."""
