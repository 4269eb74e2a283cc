"""A synthetic source for demos: a twin's spring leaks, and the feed's own advice cures it."""

import threading
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from shaftwright.feeds.feed_file import Feed, FeedSettings
from shaftwright.feeds.monitor import FeedMonitor
from shaftwright.feeds.readings import FeedQuantity, Readings, local_scale
from shaftwright.feeds.tags import FeedSection, Tag
from shaftwright.loads.twin import Twin
from shaftwright.mechanics.beam import Array
from shaftwright.progress import Progress

STEP_S = 0.5
TAGS = (Tag(name="Aft bearing", unit="°C", high=65), Tag(name="Shaft speed", unit="rpm"))
_LEAKING, _LEAK_PER_S, _MOST_LOST = "V7", 0.03, 0.7
_CALM_S, _READING_S, _SETTING_S = 8, 15, 5


class TwinSource(FeedSection):
    tag: tuple[Tag, ...] = TAGS
    description: str = "a twin of the example's raft"


FEED = Feed("", Path(), FeedSettings(source=TwinSource(), synthetic=True))
"""Without its name, model and limits."""


class LeakingTwin:
    def __init__(
        self, twin: Twin, monitor: FeedMonitor, progress: Progress, stop: threading.Event
    ) -> None:
        self._twin, self._monitor, self._progress, self._stop = twin, monitor, progress, stop
        raft, self._rng = twin.design.raft, np.random.default_rng(0)
        self._quantities = (
            *(FeedQuantity(name, "MPa") for name in raft.spring_names),
            *(FeedQuantity(name, "µε") for name in raft.gauge_names),
            *(FeedQuantity(tag.name, tag.unit or "") for tag in TAGS),
        )
        self._seconds, self._story = float(round(time.time())), self._pressures()

    def poll(self) -> Iterator[Readings]:
        if (true_mpa := next(self._story, None)) is None:
            self._stop.set()
            return
        state, self._seconds = self._twin.as_built.solve(true_mpa), self._seconds + STEP_S
        mpa, strains, _ = self._twin.readings(true_mpa, state.strain_ue, state.load_kg, self._rng)
        row = np.r_[mpa, strains, self._rng.normal((48.0, 120.0), (0.05, 0.2))]
        seconds, scale = np.array([self._seconds]), local_scale(self._seconds)
        yield Readings(self._quantities, seconds, row[None], scale, time.time())

    def _pressures(self) -> Iterator[Array]:
        """The true pressures of each step."""
        design, snapshot = self._twin.design, self._monitor.snapshot
        mpa, at = design.levelled.pressures_mpa.copy(), design.raft.spring_names.index(_LEAKING)
        usual = mpa[at]
        self._progress(0.0, "The raft floats level.")
        yield from self._held(mpa, _CALM_S)
        self._progress(0.15, f"The air spring {_LEAKING} leaks.")
        while not (advice := snapshot.advice):
            mpa[at] = max(mpa[at] - _LEAK_PER_S * STEP_S * usual, (1 - _MOST_LOST) * usual)
            yield mpa
        self._progress(
            0.4, "The leak is stopped. The load is beyond its limit, and there is advice."
        )
        yield from self._held(mpa, _READING_S)
        self._progress(0.65, "The advised pressures are being set.")
        advised = np.array([advice.advised_mpa[name] for name in design.raft.spring_names])
        yield from np.linspace(mpa, advised, round(_SETTING_S / STEP_S))
        self._progress(
            0.75, "The pressures are set. The alarm clears once the load has stayed inside."
        )
        while snapshot.advice:
            yield advised
        self._progress(0.9, "The alarm has cleared.")
        yield from self._held(advised, _CALM_S)

    def _held(self, mpa: Array, seconds: float) -> list[Array]:
        return [mpa] * round(seconds / STEP_S)
