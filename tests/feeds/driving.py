"""A synthetic raft's readings, and a feed run as users run it. The benchmarks use these too."""

import json
import os
import queue
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import tomlkit

import shaftwright as sw
from benchmarks.accuracy.raft import trained
from shaftwright.workspace.feed_store import FEEDS, StoredFeed

START = pd.Timestamp("2026-03-02")
WAIT_S = 90


@dataclass
class Plant:
    """`load` is too high while two of its springs have lost air."""

    twin: sw.Twin
    model: sw.LoadModel
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(2))

    def __post_init__(self):
        level = self.twin.design.levelled.pressures_mpa
        lost = np.isin(range(len(level)), self.model.sensitivity(level)[0].argsort()[:2])
        self.states = self.twin.as_built.solve([level, level * np.where(lost, 0.7, 1)])
        self.load, self.high = self.model.rig.loads[0], round(self.states.load_kg[:, 0].mean())

    def table(self, seconds, overloaded):
        states, rows = self.states, np.broadcast_to(overloaded, np.shape(seconds)).astype(int)
        values = (at[rows] for at in (states.pressures_mpa, states.strain_ue, states.load_kg))
        table = self.twin.design.table(*self.twin.readings(*values, self.rng))
        table.insert(0, "Time", START + pd.to_timedelta(seconds, unit="s"))
        return table.iloc[:, : -len(self.model.rig.loads)]

    def pressures(self, overloaded=False):
        row = self.table([0], overloaded).filter(like="MPa").iloc[0]
        return dict(zip(self.model.rig.springs, row, strict=True))

    def feed_file(self, folder, source=None, **keys):
        self.model.save(folder / "raft.model")
        (folder / "limits.csv").write_text(f"load,high [kg]\n{self.load},{self.high}\n")
        files = {"model": "raft.model", "limits": "limits.csv"}
        return write_feed(folder, **files | keys, source=source or {"file": "log.csv"})


@cache
def plant(name="paper"):
    twin = sw.Twin.build(sw.Raft.example(name), seed=0)
    return Plant(twin, trained(twin))


def write_feed(folder, **keys):
    (path := Path(folder) / "feed.toml").write_text(tomlkit.dumps(keys), encoding="utf-8")
    return path


def append(path, frame):
    with path.open("ab") as stream:
        form = "%Y-%m-%d %H:%M:%S.%f"
        stream.write(frame.to_csv(index=False, header=not stream.tell(), date_format=form).encode())


def until(condition):
    deadline = time.monotonic() + WAIT_S
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.02)
    return found


def stored_feed(project, name="feed"):
    return StoredFeed(project, until(lambda: FEEDS.get(project, name)))


def stored_table(project, name="feed"):
    return pd.concat(stored_feed(project, name).reading_tables(), ignore_index=True)


class Events:
    """What a feed has told. None marks its end."""

    def __init__(self):
        self.queue, self.seen = queue.Queue(), []

    def expect(self, event, name=None, kind=None):
        """The next such event. Others before it are passed over."""
        while found := self.queue.get(timeout=WAIT_S):
            self.seen.append(found)
            is_own = name in (None, found["name"]) and kind in (None, found["kind"])
            if is_own and found["event"] == event:
                return found
        raise AssertionError(f"the feed ended after {self.seen}")

    def all(self):
        while not self.queue.empty():
            self.seen += filter(None, [self.queue.get()])
        return [(at["event"], at["name"], at["kind"]) for at in self.seen]


@contextmanager
def running(path, project=None):
    """In a thread of this process."""
    events, stop, errors = Events(), threading.Event(), []

    def run():
        try:
            sw.run_feed(
                path, project, on_event=lambda at: events.queue.put(at.to_dict()), stop=stop
            )
        except Exception as error:
            errors.append(error)
        events.queue.put(None)

    (thread := threading.Thread(target=run)).start()
    try:
        yield events
    finally:
        stop.set()
        thread.join()
        if errors:
            raise errors[0]


@contextmanager
def process(path, project=None, env=None):
    """`shaftwright feed run`, which is killed at the end. The events have its `process`."""
    where = ["--project", project.name, "--workspace", project.workspace.root] if project else []
    command = [sys.executable, "-m", "shaftwright", "feed", "run", path, "--json", *where]
    events = Events()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | (env or {})) as feed:

        def read():
            for line in feed.stdout:
                events.queue.put(json.loads(line))
            events.queue.put(None)

        (reader := threading.Thread(target=read)).start()
        events.process = feed
        try:
            yield events
        finally:
            feed.kill()
            reader.join()
