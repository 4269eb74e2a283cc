"""A controller as a source: each poll is a row, stamped with this machine's clock."""

import time
from collections.abc import Iterator, Sequence

import numpy as np

from shaftwright.errors import InputError
from shaftwright.feeds.readings import Readings, local_scale, quantity_of
from shaftwright.feeds.tags import Controller, Tag

# Rows are handed over no oftener, since a piece costs about the same whatever its length.
_GATHER_S = 0.2
# A server may lock an account whose login fails again and again.
_RETRY_REFUSED_S = 30.0


class PolledController:
    def __init__(self, controller: Controller, tags: Sequence[Tag]) -> None:
        self._controller, self._is_connected, self._has_worked = controller, False, False
        self._quantities = tuple(quantity_of(tag.name, tag.unit) for tag in tags)
        self._scale, self._offset = np.array([(tag.scale, tag.offset) for tag in tags]).T
        self._rows: list[list[float]] = []
        self._problems: dict[str, str] = {}
        self._handed_at, self._refused_at, self._refusal = -np.inf, -np.inf, ""

    def poll(self) -> Iterator[Readings]:
        try:
            self._connect()
            polled = self._controller.read()
        except ConnectionError:
            self.close()
            yield from self._gathered()
            raise
        self._rows.append([round(time.time(), 3), *polled.values])
        self._problems |= polled.problems
        if time.monotonic() - self._handed_at >= _GATHER_S:
            yield from self._gathered()

    def close(self) -> None:
        self._controller.close()
        self._is_connected = False

    def _connect(self) -> None:
        """A refusal ends a feed that never worked. Later it may be a server that is starting."""
        if self._is_connected:
            return
        if time.monotonic() - self._refused_at < _RETRY_REFUSED_S:
            raise ConnectionError(self._refusal)
        try:
            self._controller.connect()
        except InputError as error:
            if not self._has_worked:
                raise
            self._refused_at, self._refusal = time.monotonic(), str(error)
            raise ConnectionError(self._refusal) from None
        self._is_connected = self._has_worked = True

    def _gathered(self) -> Iterator[Readings]:
        if self._rows:
            rows, problems = np.array(self._rows), self._problems
            self._rows, self._problems, self._handed_at = [], {}, time.monotonic()
            seconds, values = rows[:, 0], rows[:, 1:] * self._scale + self._offset
            scale = local_scale(seconds[0])
            yield Readings(self._quantities, seconds, values, scale, seconds[-1], problems)
