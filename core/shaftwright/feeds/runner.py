"""Runs a feed. Each source has a thread, so that one that hangs cannot hide its own silence."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from queue import Empty, Full, Queue
from typing import Any, Protocol

from shaftwright.feeds.alarm_list import LOST, SOURCE, FeedEvent
from shaftwright.feeds.bearing_report import BearingReport
from shaftwright.feeds.growing_log import GrowingLog, LogSource
from shaftwright.feeds.monitor import Changes, FeedMonitor, FeedState
from shaftwright.feeds.polling import PolledController
from shaftwright.feeds.readings import Readings

ALIVE_EVERY_S = 1.0
"""A running feed stores its state at least this often."""
_STORE_EVERY_S = 0.25
_RETRY_S = 1.0
_FOLDER_EVERY_S = 0.5
_WAITING_PIECES = 4


class FeedStorage(Protocol):
    """Where a feed keeps what it has read."""

    def taken(self, bearing: str) -> Mapping[str, str]:
        """The stamp of each recording that is stored."""

    def store(self, changes: Changes, state: FeedState) -> None:
        """Wholly or not at all."""


@dataclass(frozen=True)
class Task:
    """`poll` is called again and again. While it raises `ConnectionError`, a fault stands."""

    name: str
    poll: Callable[[], Iterable[Readings | BearingReport]]
    every_s: float
    kind: str = LOST
    close: Callable[[], None] = lambda: None


def source_tasks(
    monitor: FeedMonitor, journal: FeedStorage | None, trends: Any = None
) -> list[Task]:
    """`trends` is the `TrendStore` of the recordings. By default they are kept in memory."""
    feed, state, tasks, checks = monitor.feed, monitor.state, [], {}
    if source := feed.settings.source:
        reader = (
            GrowingLog(source, feed.folder, feed.rig.springs, feed.rig.gauges, state.position)
            if isinstance(source, LogSource)
            else PolledController(source.controller(feed.folder), source.tag)
        )
        tasks.append(Task(SOURCE, reader.poll, source.every_s, close=reader.close))
    for settings in feed.settings.recordings:
        from shaftwright.feeds.recording_folder import RecordingFolder
        from shaftwright.feeds.recording_trends import MemoryTrends

        bearing = settings.bearing
        known = journal.taken(bearing) if journal else {}, state.folders.get(bearing, {})
        folder = RecordingFolder(settings, feed.folder, trends or MemoryTrends(), *known)
        tasks.append(Task(bearing, folder.poll, _FOLDER_EVERY_S))
        checks[bearing] = folder.checks
    monitor.keep_only(checks)
    return tasks


def run(
    monitor: FeedMonitor,
    tasks: Sequence[Task],
    journal: FeedStorage | None,
    on_event: Callable[[FeedEvent], object],
    stop: threading.Event,
    on_start: Callable[[], object],
) -> None:
    """Until `stop` is set. An event is told only once it is stored."""
    queue: Queue[Callable[[], object]] = Queue(_WAITING_PIECES)
    ended, stored_at = threading.Event(), 0.0
    threads = [
        threading.Thread(target=_work, args=(task, monitor, queue, ended), daemon=True)
        for task in tasks
    ]

    def store() -> None:
        nonlocal stored_at
        changes, monitor.changes, advice = monitor.changes, Changes(), monitor.snapshot.advice
        if journal:
            journal.store(changes, monitor.state)
        if not stored_at:
            on_start()
        # The search for advice takes a moment, and the page's alarm must not wait for it.
        events, stored_at = monitor.advise(changes.events), time.monotonic()
        if journal and monitor.snapshot.advice is not advice:
            journal.store(Changes(), monitor.state)
        for event in events:
            on_event(event)

    for thread in threads:
        thread.start()
    try:
        while not stop.is_set():
            with suppress(Empty):
                queue.get(timeout=0.05)()
            if queue.empty():  # A reading that only waits for its turn is no silence.
                monitor.tick()
            changes, waited_s = monitor.changes, time.monotonic() - stored_at
            is_due = waited_s >= (_STORE_EVERY_S if changes.rows else ALIVE_EVERY_S)
            # A feed whose set-up is refused should leave no trace.
            is_due &= bool(stored_at or changes.rows) or len(monitor.tried) == len(tasks)
            if is_due or changes.events or changes.recordings:
                store()
        store()
    finally:
        ended.set()
        for thread in threads:
            thread.join(_RETRY_S)


def _work(
    task: Task, monitor: FeedMonitor, queue: Queue[Callable[[], object]], ended: threading.Event
) -> None:
    """It only queues calls, so the monitor has one thread."""

    def put(method: Callable[..., object], *arguments: object) -> bool:
        while not ended.is_set():
            with suppress(Full):
                queue.put(partial(method, *arguments), timeout=0.2)
                return True
        return False

    due, trouble = time.monotonic(), None

    def tell(cause: str) -> None:
        nonlocal trouble
        if cause != trouble:
            put(monitor.trouble, task.name, task.kind, trouble := cause)

    try:
        while not ended.wait(max(0.0, due - time.monotonic())):
            try:
                for found in task.poll():
                    if trouble:
                        tell("")
                    take = monitor.take if isinstance(found, Readings) else monitor.report
                    if not put(take, found):
                        return
                tell("")
                due = max(due + task.every_s, time.monotonic())
            except ConnectionError as error:
                tell(str(error))
                due = time.monotonic() + _RETRY_S
    except Exception as error:
        put(_raise, error)
    finally:
        task.close()


def _raise(error: Exception) -> None:
    raise error
