"""Running quantities over rows that come in pieces. How the rows are cut changes no result."""

from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import PlainSerializer, PlainValidator

from shaftwright.mechanics.beam import Array

Flags = NDArray[np.bool_]
_Stored = Annotated[
    Any, PlainValidator(lambda at: np.array(at, float)), PlainSerializer(np.ndarray.tolist)
]


@dataclass
class Running:
    """Each method takes a piece, with rows along the first axis, and keeps its end under `name`.

    `first` is the value before the first piece.
    """

    last: dict[str, _Stored] = field(default_factory=dict)

    def clock(self, seconds: Array) -> Array:
        """Milliseconds since the first row. It stands still where the source's clock goes back.

        Whole numbers add up exactly, so a duration passes its limit on the same row every time.
        """
        stamps = np.round(seconds * 1000)
        return self.total("clock", np.fmax(stamps - self.previous("stamp", stamps), 0))

    def previous(self, name: str, values: ArrayLike, first: float = np.nan) -> Array:
        """Of the row before."""
        return self._keep(name, self._joined(name, values, first))[:-1]

    def total(self, name: str, values: ArrayLike) -> Array:
        return self._keep(name, self._joined(name, values, 0).cumsum(axis=0))[1:]

    def least(self, name: str, values: ArrayLike) -> Array:
        return self._keep(name, np.minimum.accumulate(self._joined(name, values, np.inf)))[1:]

    def held(self, name: str, values: ArrayLike, where: Flags, first: float = np.nan) -> Array:
        """Of the latest row that `where` marks: a forward fill."""
        joined = self._joined(name, np.broadcast_to(values, where.shape), first)
        if where.all():
            return self._keep(name, joined)[1:]
        rows = np.arange(1, len(joined)).reshape(-1, *[1] * (where.ndim - 1))
        latest = np.maximum.accumulate(rows * where, axis=0)
        return self._keep(name, np.take_along_axis(joined, latest, axis=0))

    def latched(self, name: str, sets: Flags, resets: Flags) -> Flags:
        """True from each row that `sets` marks, until one that only `resets` marks."""
        return self.held(name, sets, sets | resets, 0) > 0

    def lasted(self, name: str, ms: Array, holds: Flags) -> Array:
        """For how long `holds` has been true, since the first such row. NaN where it is false."""
        begins = holds & (self.previous(f"{name} before", holds, 0) == 0)
        return np.where(holds, ms - self.held(name, ms, begins), np.nan)

    def _joined(self, name: str, values: ArrayLike, first: float) -> Array:
        values = np.asarray(values)
        joined = np.empty((len(values) + 1, *values.shape[1:]))
        joined[0], joined[1:] = self.last.get(name, first), values
        return joined

    def _keep(self, name: str, values: Array) -> Array:
        self.last[name] = np.array(values[-1])
        return values
