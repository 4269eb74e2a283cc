"""A live feed: from a reading to the page, rows a second, a month's memory and a year's page."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from benchmarks.timing import Feature, Row, best_of, command_seconds
from shaftwright.workspace.store import Workspace
from tests import driving
from tests.feeds.driving import START, append, plant, process, stored_feed, until
from tests.feeds.servers import ModbusServer, OpcUaServer

DAY, ALARMS, RATE = 86_400, 10, 1_000


@contextmanager
def feed_in(folder, source=None, **keys):
    """A feed's process on one core, its stored feed, and its log."""
    folder.mkdir()
    project, log = Workspace(folder / "workspace").create_project("Bench"), folder / "log.csv"
    with process(plant().feed_file(folder, source, **keys), project) as events:
        feed = psutil.Process(events.process.pid)
        if hasattr(feed, "cpu_affinity"):
            feed.cpu_affinity(feed.cpu_affinity()[:1])
        yield feed, stored_feed(project), log


def wait_for(stored, seconds):
    while stored.status().snapshot.seconds < START.timestamp() + seconds:
        time.sleep(0.05)


def to_the_page(folder, browser, server=None):
    """From the reading that raises an alarm until a browser shows it: the slowest of some."""
    made, times, rng = plant(), [], np.random.default_rng(0)
    source = server.source | {"every_s": 0.1} if server else None
    with (
        feed_in(folder, source, delay_s=0, stale_after_s=600) as (_, stored, log),
        driving.serving(stored.project.workspace.root) as app,
    ):
        page = driving.Tab(browser, app.url, stored.project).open("live")
        shows = "text => document.querySelector('.live .headline')?.innerText.includes(text)"
        for turn in range(2 * (3 if server else ALARMS)):
            time.sleep(1 + rng.random())
            rows, started = made.table(20 * turn + np.arange(20), turn % 2), time.perf_counter()
            server.set(made.pressures(turn % 2)) if server else append(log, rows)
            page.wait_for_function(shows, arg=": too high" if turn % 2 else "No alarm")
            times.append(time.perf_counter() - started)
        page.close()
    return max(times[1::2])


def at_a_steady_rate(folder):
    """The processor's seconds for each second of rows."""
    rows = np.arange(22 * RATE)
    frame = plant().table(rows / RATE, rows > 15 * RATE)
    pieces = [frame[at : at + RATE // 20] for at in range(0, len(frame), RATE // 20)]
    with feed_in(folder) as (feed, stored, log):
        started = time.perf_counter()
        for number, piece in enumerate(pieces):
            time.sleep(max(0, started + number / 20 - time.perf_counter()))
            append(log, piece)
            if number == 40:
                before = sum(feed.cpu_times()[:2])
        wait_for(stored, 21.99)
        return (sum(feed.cpu_times()[:2]) - before) / 20


def days_of_rows(step_s, days):
    """The text of each day, with an overload at noon."""
    seconds = np.arange(0, DAY, step_s)
    frame = plant().table(seconds, (seconds >= DAY / 2) & (seconds < DAY / 2 + 600))
    text = frame.to_csv(index=False).encode()
    for day in range(days):
        date = START + np.timedelta64(day, "D")
        yield text.replace(f"{START:%Y-%m-%d}".encode(), f"{date:%Y-%m-%d}".encode())


def a_month(folder):
    """A row a second, and a new file each day. The time for a day, and the memory after each."""
    times, megabytes = [], []
    with feed_in(folder) as (feed, stored, log):
        for day, text in enumerate(days_of_rows(1, 31), 1):
            started = time.perf_counter()
            log.write_bytes(text)
            wait_for(stored, day * DAY - 1)
            times.append(time.perf_counter() - started)
            megabytes.append(feed.memory_info().rss / 1e6)
            log.replace(log.with_suffix(".old"))
        assert sum(at.event == "alarm" for at in stored.alarm_log()) == 31
    size = (stored.project.workspace.root / "workspace.sqlite").stat().st_size / 1e6
    return times, megabytes, size


def a_year(folder):
    """A row a minute. The page and its longest chart after a day, and after a year."""
    found = []
    with feed_in(folder, stale_after_s=600) as (_, stored, log):
        for day, text in enumerate(days_of_rows(60, 366), 1):
            with log.open("ab") as stream:
                stream.write(text if day == 1 else text.partition(b"\n")[2])
            if day in (1, 366):
                wait_for(stored, day * DAY - 60)
                until(lambda: not stored.status().snapshot.is_behind)
                where = "Bench", "--workspace", stored.project.workspace.root
                found.append(
                    (
                        best_of(lambda: driving.open_page("live", stored.project), 5),
                        best_of(stored.status, 20),
                        best_of(lambda: stored.history(366 * DAY), 5),
                        command_seconds("feed", "export", *where, "--out", folder / "out.csv"),
                    )
                )
    return zip(*found, strict=True)


def measure() -> Iterator[Row]:
    size, values = "17 springs, 9 gauges", plant().pressures()
    with TemporaryDirectory() as name:
        with driving.chromium() as browser:
            seconds = to_the_page(Path(name, "log"), browser)
            title = "Feed: a reading to its alarm in the browser"
            yield Feature(title, "page", f"A log; the slowest of {ALARMS}", seconds, None)
            for kind, words in ((ModbusServer, "Modbus TCP"), (OpcUaServer, "OPC UA")):
                with kind(values, dict.fromkeys(values, "MPa")) as server:
                    seconds = to_the_page(Path(name, words), browser, server)
                yield Feature(title, "page", f"{words} at 10 Hz; the slowest of 3", seconds, None)
        title = f"Feed: processor time for {RATE:,} rows a second, stored"
        yield Feature(title, "command line", size, at_a_steady_rate(Path(name, "rate")), None)
        times, memory, stored_mb = a_month(Path(name, "month"))
        said = (
            f"86,400 rows. Memory after 2, 10 and 31 days: {memory[1]:.0f}, {memory[9]:.0f} and "
            f"{memory[30]:.0f} MB; stored: {stored_mb:.0f} MB"
        )
        yield Feature(
            "Feed: a day's rows on one core", "command line", said, times[1], sum(times[-10:])
        )
        titles = "Live page", "Live page's refresh", "Live chart of all readings", "Feed exported"
        doors = "page", "API", "API", "command line"
        for title, door, seconds in zip(titles, doors, a_year(Path(name, "year")), strict=True):
            yield Feature(title, door, "A day stored; the last column is a year", *seconds)
