"""What every live source shares: its tags, and what a controller must be able to do."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Protocol, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

MAX_TAGS = 500

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
Seconds = Annotated[float, Field(gt=0, le=366 * 86_400)]
Delay = Annotated[float, Field(ge=0, le=86_400)]


class FeedSection(BaseModel):
    """A part of a feed file. Its errors never repeat a value, which might be a misplaced secret."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True
    )


class Tag(FeedSection):
    """One measured quantity. Its reading is the source's number × `scale` + `offset`, in `unit`."""

    name: Name
    unit: str | None = Field(default=None, max_length=40)
    scale: float = 1.0
    offset: float = 0.0
    low: float | None = None
    high: float | None = None
    dead_band: float | None = Field(default=None, ge=0)
    delay_s: Delay | None = None
    stale_after_s: Seconds | None = None
    trend: Name | None = None
    heartbeat: bool = False
    """It changes for as long as the controller's program runs."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.low is not None and self.high is not None and self.low >= self.high:
            raise ValueError("low must be below high. Swap them")
        if self.scale == 0:
            raise ValueError("a scale of 0 would hide every reading. Correct it")
        return self


@dataclass(frozen=True)
class Poll:
    """One reading of every tag, in their order, as the controller holds it: not yet scaled."""

    values: list[float]
    """NaN for a tag that has no good reading."""
    problems: dict[str, str] = field(default_factory=dict)
    """By the name of each such tag, a sentence that says why."""


class Controller(Protocol):
    """It only ever reads. One thread uses it, and no call blocks for much over its timeout."""

    def connect(self) -> None:
        """Connect and check every tag. It can be called again after `close`.

        Raises `ConnectionError` if trying again may help, and `InputError` if the feed file or
        the environment must change. Either message is a sentence for the user.
        """

    def read(self) -> Poll:
        """Raises `ConnectionError` when the controller is gone or does not answer in time."""

    def close(self) -> None:
        """Never raises, whether connected or not."""


class ControllerSource(FeedSection):
    """The `[source]` of a controller. A subclass adds its address, and `tag`: its own `Tag`s."""

    every_s: float = Field(default=1.0, ge=0.01, le=3_600)
    timeout_s: float = Field(default=3.0, ge=0.1, le=60)

    @property
    def description(self) -> str:
        """For pages and messages, such as "Modbus TCP at 10.0.0.5:502". It holds no secret."""
        raise NotImplementedError

    def controller(self, folder: Path) -> Controller:
        """Not yet connected. `folder` is the feed file's, from which its paths start."""
        raise NotImplementedError
