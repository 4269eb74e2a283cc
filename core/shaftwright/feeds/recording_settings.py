"""One `[[recordings]]` table of a feed file. Its keys are the options of the commands."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from shaftwright.feeds.tags import FeedSection, Name, Seconds

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1_000)]


class RecordingsSettings(FeedSection):
    bearing: Name
    """Also the name of its trend."""
    folder: Text
    pattern: Text = "*"
    settle_s: float = Field(3.0, ge=0, le=3_600)
    stale_after_s: Seconds | None = None
    synthetic: bool = False

    time_from: Literal["name", "contents", "modified"] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    zone: Name | None = None

    channel: Name | None = None
    rate: float | None = Field(None, gt=1e-9, lt=1e12)
    first_row: int | None = Field(None, ge=1)
    columns: Text | None = None
    unit: str = Field("", max_length=40)
    scale: float | None = Field(None, gt=1e-20, lt=1e20)
    velocity: str = ""
    bands: str = ""
    limit: float | Text | tuple[float | Text, ...] = ()
    standstill_below: float | Text | None = None

    rpm: float | Text | None = None
    speed: Name | None = None
    pulses: float = Field(1.0, gt=0, lt=1e6)
    orders: Text | None = None
    geometry: Text | None = None

    forecast_model: Text | None = None
    false_alarm_rate: float = Field(0.001, ge=1e-9, le=0.5)
    diagnosis_model: Text | None = None
    diagnosis_channels: tuple[Name, ...] = ()
    sound_labels: tuple[Name, ...] = ()
    clear_after: int = Field(5, ge=1, le=1_000)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.rpm is not None and self.speed:
            raise ValueError("give the shaft's speed with either rpm or speed")
        if self.orders and self.geometry:
            raise ValueError("describe the bearing with either orders or geometry")
        if (self.orders or self.geometry) and self.rpm is None and not self.speed:
            raise ValueError("the defect check needs the shaft's speed. Add rpm or speed")
        if self.speed and self.speed.casefold() == (self.channel or "").casefold():
            raise ValueError("one channel cannot be both the vibration and the speed. Correct one")
        if (self.sound_labels or self.diagnosis_channels) and not self.diagnosis_model:
            raise ValueError("sound_labels and diagnosis_channels need a diagnosis_model. Add it")
        return self
