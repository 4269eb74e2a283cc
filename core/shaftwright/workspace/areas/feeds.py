"""Live feeds: running one into a project, its state on the overview, and the demo."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from shaftwright.errors import InputError
from shaftwright.feeds.status import FeedSetup
from shaftwright.files.text import quoted
from shaftwright.progress import Progress
from shaftwright.workspace.feed_store import FEEDS, StoredFeed
from shaftwright.workspace.project import Project
from shaftwright.workspace.status import Topic

if TYPE_CHECKING:
    from shaftwright.feeds.alarm_list import FeedEvent
    from shaftwright.feeds.feed_file import Feed
    from shaftwright.feeds.monitor import FeedMonitor
    from shaftwright.feeds.runner import Task

LIVE = Topic(
    "Live", "live", FEEDS, lambda project, item: StoredFeed(project, item).status().conclusion
)
TOPICS = (LIVE,)


def run_feed(
    path: str | Path,
    project: Project | None = None,
    *,
    on_event: Callable[[FeedEvent], object] = lambda event: None,
    stop: threading.Event | None = None,
) -> None:
    """Watch the sources of a feed file, until `stop` is set.

    Parameters
    ----------
    path
        The feed file.
    project
        The project of a `Workspace`, which keeps the readings and alarms for the pages. A feed
        that has run there before goes on where it stopped.
    on_event
        Called with each event, which has `event`, `name`, `kind`, `time`, `text` and `to_dict()`.
    stop
        A `threading.Event`.

    Examples
    --------
    >>> import threading
    >>> from pathlib import Path
    >>> _ = Path("log.csv").write_text("Time [s],Aft [°C]\\n0,50\\n60,71\\n", encoding="utf-8")
    >>> source = '[source]\\nfile = "log.csv"\\ntag = [{name = "Aft", unit = "°C", high = 65}]'
    >>> _, stop = Path("feed.toml").write_text(source, encoding="utf-8"), threading.Event()
    >>> def tell(event):
    ...     print(event.name, event.kind)
    ...     stop.set()
    >>> sw.run_feed("feed.toml", on_event=tell, stop=stop)
    Aft too high
    """
    from shaftwright.feeds.feed_file import Feed

    watch(Feed.read(path), project, on_event, stop or threading.Event())


def watch(
    feed: Feed,
    project: Project | None,
    on_event: Callable[[FeedEvent], object],
    stop: threading.Event,
    *,
    on_start: Callable[[], object] = lambda: None,
    demo: Callable[[FeedMonitor], Sequence[Task]] | None = None,
) -> None:
    """`demo` takes the place of the feed's sources."""
    from shaftwright.feeds import runner
    from shaftwright.feeds.monitor import FeedMonitor

    if project is None:
        monitor = FeedMonitor(feed, {})
        runner.run(monitor, runner.source_tasks(monitor, None), None, on_event, stop, on_start)
        return
    from shaftwright.workspace.areas.feed_trends import ProjectTrends
    from shaftwright.workspace.areas.tag_trends import trend_tasks
    from shaftwright.workspace.feed_journal import FeedJournal

    for folder in feed.settings.recordings:
        if project.workspace.root.is_relative_to((feed.folder / folder.folder).resolve()):
            raise InputError(
                f"The folder of {quoted(folder.bearing)} holds the workspace, whose files are no "
                "recordings. Give the collector a folder of its own."
            )
    setup = FeedSetup(feed.sources, feed.settings.keep_MB, bool(demo), feed.caveat, feed.trends)
    journal = FeedJournal(project, feed.name, setup, feed.is_synthetic)
    with journal.running():
        monitor = FeedMonitor(feed, journal.stored_state())
        tasks = (
            demo(monitor)
            if demo
            else [
                *runner.source_tasks(monitor, journal, ProjectTrends(project)),
                *trend_tasks(feed, project),
            ]
        )
        runner.run(monitor, tasks, journal, on_event, stop, on_start)


def play_demo(project: Project, progress: Progress, *, speed: float = 1.0) -> None:
    """A job. It uses the example vessel as shipped, whatever the project holds."""
    from shaftwright.feeds import demo
    from shaftwright.feeds.runner import Task
    from shaftwright.loads.twin import Twin
    from shaftwright.workspace.areas import load_limits, loads, raft
    from shaftwright.workspace.store import Workspace
    from shaftwright.workspace.vessel import tour_vessel

    example, stop = tour_vessel(Workspace(project.workspace.root)), threading.Event()
    model = loads.model_of(loads.MODELS.items(example)[0])
    limits = load_limits.load_limits(load_limits.limits_item(example), model.rig)
    twin = Twin.build(raft.RAFTS.load(raft.RAFTS.items(example)[0]))
    for item in FEEDS.items(project):
        if FEEDS.load(item).is_demo:
            project.delete(item)
    name = project.unused_name(FEEDS.key, "Demo")
    feed = replace(demo.FEED, name=name, model=model, limits=limits, raft=twin.design.raft)

    def tasks(monitor: FeedMonitor) -> list[Task]:
        source = demo.LeakingTwin(twin, monitor, progress, stop)
        return [Task(name, source.poll, demo.STEP_S / speed)]

    watch(feed, project, lambda event: None, stop, demo=tasks)
