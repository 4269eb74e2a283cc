"""Work for the job and crash tests to run in other processes."""

import itertools
import os
import random
import time

from shaftwright.errors import InputError


def add(project, progress, *, numbers):
    project.save("sum", "result", {"sum": sum(numbers), "pid": os.getpid()})


def refuse(project, progress):
    raise InputError("a.csv, row 3: no unit.")


def wait_for_leave(project, progress):
    while not project.get("leave", "granted"):
        progress(0.5, "Halfway")
        time.sleep(0.05)
    project.save("model", "trained", file=("model", b"weights"))


def train_until_leave(project, progress):
    """Real training, for as long as a test needs some going on."""
    from shaftwright.workspace.areas import loads

    tables = {role: item.name for role, item in loads.chosen_tables(project).items()}
    deadline = time.monotonic() + 600
    while not project.get("leave", "granted") and time.monotonic() < deadline:
        loads.train(project, progress, tables=tables)


def content(name):
    return random.Random(name).randbytes(60_000)


def write_for_ever(project, series, confirm):
    for number in itertools.count():
        name = f"{series}-{number}"
        project.save("record", name, {"name": name}, file=("record.bin", content(name)))
        confirm(name)
        # Replacing and deleting sweep files away, which must never take a record's.
        project.delete(project.save("scratch", series, file=("s.bin", os.urandom(5000))))
