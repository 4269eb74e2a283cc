"""What an adviser is given: the readings with their targets, the design table and the history."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from shaftwright.alignment.advice.surface import Surface, fit_surface
from shaftwright.errors import InputError
from shaftwright.files.units import convert, kind_of

HEIGHTS = ("h1", "h2", "h3")
MAX_READINGS = 60
MAX_MEASUREMENTS = 500
MAX_HEIGHT_MM = 100.0

LOAD_SCATTER = 0.01
DIAL_SCATTER_MM = 0.006
"""One standard deviation of a dial that is read to 0.01 mm."""

# What a negative, a positive and a zero length mean, by a word in the reading's name.
_MEANINGS = {
    "vertical": (
        "the webs close with the crankpin at the top",
        "the webs open with the crankpin at the top",
        "the webs are the same with the crankpin at the top and at the bottom",
    ),
    "horizontal": (
        "the webs close with the crankpin to port",
        "the webs open with the crankpin to port",
        "the webs are the same with the crankpin to port and to starboard",
    ),
    "sag": ("the bedplate hogs", "the bedplate sags", "the bedplate is straight"),
}
_SOURCED = ("tolerance", "limit", "low", "high")

Positive = Annotated[float, Field(gt=0)]


class FrozenModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class ReadingSpec(FrozenModel):
    """Something that the crew measures. All figures are in its own unit."""

    name: str = Field(min_length=1)
    unit: str
    target: float
    tolerance: Positive
    limit: Positive | None = None
    """How far from the target an inspection still passes it."""
    low: float | None = None
    high: float | None = None
    """Limits on the reading itself, such as a shaft line's. They need not centre on the target."""
    source: str = ""
    """Where the tolerance and the limits come from."""
    scatter: Positive | None = None
    """The standard deviation of a measurement, where it is not the usual one."""

    @model_validator(mode="after")
    def _target_is_within_limits(self) -> Self:
        low, high = self.limits
        if not low <= self.target <= high or low == high:
            raise ValueError("the target must lie between low and high. Correct one of the three.")
        return self

    @property
    def limits(self) -> tuple[float, float]:
        """The range that an inspection passes. Without a limit, its end is infinite."""
        reach = self.limit or np.inf
        return (
            max(self.target - reach, -np.inf if self.low is None else self.low),
            min(self.target + reach, np.inf if self.high is None else self.high),
        )

    @property
    def accepted_range(self) -> tuple[float, float]:
        """Target ± tolerance, cut off at the limits."""
        low, high = self.limits
        return max(low, self.target - self.tolerance), min(high, self.target + self.tolerance)

    @property
    def header(self) -> str:
        return f"{self.name} [{self.unit}]"

    @property
    def is_force(self) -> bool:
        return kind_of(self.unit) in ("force", "mass")

    @property
    def millimetre(self) -> float:
        """One millimetre in this reading's unit, or 0 if it is no length."""
        return float(convert(1.0, "mm", self.unit)) if kind_of(self.unit) == "length" else 0.0

    @property
    def decimals(self) -> int:
        """Enough places to tell a fiftieth of the tolerance."""
        return max(0, int(np.ceil(-np.log10(self.tolerance / 50) - 1e-9)))

    def in_place_of(self, usual: "ReadingSpec") -> "ReadingSpec":
        """Figures that were changed no longer come from the usual one's source."""
        changed = any(getattr(self, key) != getattr(usual, key) for key in _SOURCED)
        stale = changed and self.source == usual.source
        return self.model_copy(update={"source": ""}) if stale else self

    def shown(self, value: float) -> str:
        return self.with_unit(f"{value:z.{self.decimals}f}")

    def with_unit(self, figure: str) -> str:
        """Without the ×, seven hundredths would read as "7 1/100 mm"."""
        return f"{figure} {'× ' * self.unit[:1].isdigit()}{self.unit}"

    def in_words(self, value: float) -> str:
        """What a value means at the engine, so that a wrong sign or unit can be seen."""
        size, words = self.shown(abs(value)), self.name.casefold()
        if self.is_force:
            tonnes = f", or {convert(value, self.unit, 't'):z.2f} t" * (self.unit != "t")
            return f"carries {self.shown(value)}{tonnes}" if value else "carries nothing"
        for key, (negative, positive, zero) in _MEANINGS.items() if self.millimetre else ():
            if key in words:
                return f"{positive if value > 0 else negative}, by {size}" if value else zero
        return f"reads {self.shown(value)}"


@dataclass(frozen=True)
class MeasurementHistory:
    """A row for each measurement. Heights count from the first row, and NaN was not read."""

    heights_mm: np.ndarray
    values: np.ndarray
    confirmed: np.ndarray = field(default_factory=lambda: np.array(False))
    """Marks the values that the crew has checked after a query. By default none."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "confirmed", np.broadcast_to(self.confirmed, self.values.shape))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice) -> Self:
        return type(self)(self.heights_mm[rows], self.values[rows], self.confirmed[rows])

    @property
    def moved(self) -> bool:
        return bool(np.ptp(self.heights_mm, axis=0).any())

    def present(self) -> np.ndarray:
        """The newest value of each reading since the last move."""
        moved = np.flatnonzero(np.abs(self.heights_mm - self.heights_mm[-1:]).max(axis=1) > 1e-6)
        newest = np.full(self.values.shape[1], np.nan)
        for row in self.values[moved.max(initial=-1) + 1 :]:
            newest = np.where(np.isnan(row), newest, row)
        return newest

    def then(self, heights_mm: np.ndarray, values: np.ndarray) -> Self:
        """This history with one more measurement."""
        rows = np.vstack([self.heights_mm, heights_mm]), np.vstack([self.values, values])
        return type(self)(*rows, np.pad(self.confirmed, ((0, 1), (0, 0))))


@dataclass(frozen=True, eq=False)
class Design:
    """The calculated readings (attitudes, readings) at the heights (attitudes, 3)."""

    readings: tuple[ReadingSpec, ...]
    heights_mm: np.ndarray
    values: np.ndarray
    name: str = "The design table"

    def __post_init__(self) -> None:
        if not 0 < len(self.readings) <= MAX_READINGS:
            raise InputError(f"{self.name}: choose between 1 and {MAX_READINGS} readings.")
        if np.abs(self.heights_mm).max(initial=0) > MAX_HEIGHT_MM:
            raise InputError(
                f"{self.name}: a height is beyond {MAX_HEIGHT_MM:g} mm. "
                "Check the unit, and count heights from the design attitude."
            )
        changes = self.heights_mm - self.heights_mm[:1]
        if len(changes) < 4 or np.linalg.matrix_rank(changes, tol=1e-3) < 3:
            raise InputError(
                f"{self.name}: h1, h2 and h3 do not vary independently, so their effects cannot "
                "be told apart. Give at least four attitudes, with each height changed alone."
            )

    @cached_property
    def targets(self) -> np.ndarray:
        """The middle of each accepted range. It is the target, unless a limit cuts the range."""
        return np.array([sum(reading.accepted_range) / 2 for reading in self.readings])

    @cached_property
    def tolerances(self) -> np.ndarray:
        """Half of each accepted range."""
        return np.array([np.ptp(reading.accepted_range) / 2 for reading in self.readings])

    @cached_property
    def loads(self) -> np.ndarray:
        """Marks the bearing loads: forces with a positive target, or that only ever push."""
        pushes = (self.values.min(axis=0) >= 0) & (self.values.max(axis=0) > 0)
        forces, targets = np.transpose([(r.is_force, r.target) for r in self.readings])
        return np.asarray((forces > 0) & ((targets > 0) | pushes))

    @cached_property
    def millimetres(self) -> np.ndarray:
        return np.array([reading.millimetre for reading in self.readings])

    @cached_property
    def typical(self) -> np.ndarray:
        """The size of each reading. It comes from the table, since a target may be far off."""
        loaded = np.maximum(np.median(self.values, axis=0), 0.2 * self.values.max(axis=0))
        return np.where(self.loads, np.abs(loaded) + 1e-9, np.median(self.values, axis=0))

    @cached_property
    def one_sided(self) -> np.ndarray:
        """Marks the loads that are never negative in the table."""
        return np.asarray(self.loads & (self.values.min(axis=0) > -0.01 * self.typical))

    def lifted(self, values: np.ndarray) -> np.ndarray:
        """Marks the loads that read zero. They say that a bearing is free, but not how far."""
        return np.asarray(self.loads & (np.abs(values) <= 0.01 * self.typical))

    def seated(self, values: np.ndarray) -> np.ndarray:
        """`values` without negative loads: a bearing cannot pull."""
        return np.where(self.one_sided, np.maximum(values, 0), values)

    @cached_property
    def _all_seated(self) -> np.ndarray:
        return np.asarray(~self.lifted(self.values).any(axis=1))

    @cached_property
    def surface(self) -> Surface:
        return fit_surface(self.heights_mm, self.values, self._all_seated)

    @cached_property
    def centre_mm(self) -> np.ndarray:
        return np.asarray((self.heights_mm.min(axis=0) + self.heights_mm.max(axis=0)) / 2)

    @cached_property
    def reach_mm(self) -> float:
        """Half the range of the heights. A narrow table is trusted over the usual ±2 mm."""
        return max(2.0, float(np.ptp(self.heights_mm, axis=0).max()) / 2)

    @cached_property
    def nominal_mm(self) -> np.ndarray:
        """The attitude of the table that is nearest to the targets and to the table's centre."""
        misses = np.log1p(((self.values - self.targets) / self.tolerances) ** 2).sum(axis=1)
        away = np.sum((self.heights_mm - self.centre_mm) ** 2, axis=1)
        return np.asarray(self.heights_mm[np.argmin(misses + 0.5 * away)])

    @cached_property
    def influence(self) -> np.ndarray:
        """Each reading's change (readings, 3) for a millimetre, with the bearings seated."""
        seated = self._all_seated
        rows = self.heights_mm[seated] if seated.any() else self.heights_mm
        return np.asarray(np.median(self.surface.jacobian(rows[:2000]), axis=0))

    @cached_property
    def sensitivity(self) -> np.ndarray:
        return np.asarray(np.linalg.norm(self.influence, axis=1))

    @cached_property
    def span(self) -> tuple[np.ndarray, np.ndarray]:
        """The lowest and highest of each reading over the trusted heights."""
        swing = self.reach_mm * self.sensitivity
        return (
            np.minimum(self.values.min(axis=0), self.typical - swing),
            np.maximum(self.values.max(axis=0), self.typical + swing),
        )

    def scatter(self, values: np.ndarray) -> np.ndarray:
        """The standard deviation with which `values` are measured."""
        of_loads = LOAD_SCATTER * np.maximum(np.abs(values), 0.3 * self.typical)
        return np.where(np.isnan(self._fixed_scatter), of_loads, self._fixed_scatter)

    @cached_property
    def _fixed_scatter(self) -> np.ndarray:
        usual = np.where(self.millimetres, DIAL_SCATTER_MM * self.millimetres, self.tolerances / 6)
        usual[self.loads] = np.nan
        return np.array([r.scatter or u for r, u in zip(self.readings, usual, strict=True)])

    @cached_property
    def without_scatter(self) -> "Design":
        """This design, for an adviser that is given exact readings, as in the paper."""
        exact = (r.model_copy(update={"scatter": 1e-3 * r.tolerance}) for r in self.readings)
        return replace(self, readings=tuple(exact))

    def in_words(self, values: np.ndarray) -> list[str]:
        """A sentence for each value that was read."""
        pairs = zip(self.readings, values.tolist(), strict=True)
        return [f"{r.name}: {r.in_words(value)}." for r, value in pairs if not np.isnan(value)]

    def within(self, values: np.ndarray) -> np.ndarray:
        """Marks the values that are in tolerance. One that was not read is not."""
        return np.asarray(np.abs(values - self.targets) <= self.tolerances * (1 + 1e-9))
