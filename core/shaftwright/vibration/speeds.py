"""Ranges of speed, which every kind of vibration reports alike."""

from dataclasses import dataclass


@dataclass(frozen=True, order=True)
class SpeedRange:
    """Speeds of the propeller shaft. `reason` is a phrase that can follow a colon."""

    low_rpm: float
    high_rpm: float
    reason: str

    @property
    def text(self) -> str:
        return f"{self.low_rpm:.0f} to {self.high_rpm:.0f} rpm"
