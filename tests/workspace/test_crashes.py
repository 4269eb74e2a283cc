"""What was confirmed as saved survives a kill and a full disk."""

import io
import multiprocessing
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

import pytest

from shaftwright.errors import InputError
from shaftwright.workspace.archive import export_project, import_project
from shaftwright.workspace.store import Workspace
from tests.workspace import chores


def assert_whole(root, confirmed):
    workspace = Workspace(root)
    records = {item.name: item for item in workspace.project("Hull 12").items("record")}
    assert set(confirmed) <= set(records)
    for name, item in records.items():
        assert item.data == {"name": name}
        assert item.path.read_bytes() == chores.content(name)
    with workspace.database.reading() as connection:
        assert connection.execute("PRAGMA integrity_check").fetchone()[0] == "ok"


def write(root, series, pipe):
    project = Workspace(root).project("Hull 12")
    pipe.send(None)
    chores.write_for_ever(project, series, pipe.send)


@pytest.mark.skipif(os.name != "posix", reason="a hundred starts are too slow without fork")
def test_a_hundred_kills_during_writes_lose_nothing(project, monkeypatch):
    # A page test leaves its script as __main__, which every child would run again.
    monkeypatch.setitem(sys.modules, "__main__", ModuleType("__main__"))
    # The app and the worker write through the same code, here side by side.
    root, moments, confirmed = project.workspace.root, random.Random(0), []
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["shaftwright.workspace.store", "pytest"])
    for round_ in range(50):
        writers = []
        for role in ("app", "worker"):
            ours, theirs = processes.Pipe(duplex=False)
            writer = processes.Process(target=write, args=(root, f"{role}{round_}", theirs))
            writer.start()
            writers.append((writer, ours, theirs))
        for _, ours, _ in writers:
            assert ours.poll(60) and ours.recv() is None
        for writer, ours, _ in writers:
            time.sleep(moments.uniform(0, 0.04))
            assert writer.is_alive()
            writer.kill()
            writer.join()
            while ours.poll():
                confirmed.append(ours.recv())
        assert Workspace(root).projects()
    assert confirmed
    assert_whole(root, confirmed)


def fill_the_disk(disk):
    """Runs with a small disk of its own mounted on `disk`."""
    root, confirmed = Path(disk) / "workspace", []
    project = Workspace(root).create_project("Hull 12")
    (Path(disk) / "log").write_bytes(bytes(200_000))
    with pytest.raises(InputError, match="room"):
        chores.write_for_ever(project, "r", confirmed.append)
    with pytest.raises(OSError, match="No space"):
        (Path(disk) / "other program").write_bytes(bytes(10_000_000))
    assert len(confirmed) > 20 and shutil.disk_usage(disk).free == 0
    assert_whole(root, confirmed)
    with pytest.raises(InputError, match="room"):
        project.save("note", "No room")
    for _ in range(3):
        project.delete(project.require("record", confirmed.pop()))
    project.save("note", "There is room again")
    assert_whole(root, confirmed)
    with pytest.raises(OSError, match="No space"):
        (Path(disk) / "log").write_bytes(bytes(10_000_000))
    workspace = Workspace(root)
    workspace.delete_project(project)
    assert workspace.projects() == [] and shutil.disk_usage(disk).free > 1_000_000


def read_a_read_only_disk(disk):
    """One workspace of today, and one of format 1, which cannot be upgraded there."""
    today, old = Path(disk) / "today", Path(disk) / "old"
    Workspace(today).create_project("Hull 12").save("table", "a", file=("a.csv", b"a,b"))
    shutil.unpack_archive(Path(__file__).parents[1] / "stored/format_1/workspace.zip", old)
    subprocess.run(["mount", "-o", "remount,ro", disk], check=True)
    with TemporaryDirectory() as elsewhere:
        for root in (today, old):
            (project,) = Workspace(root).projects()
            export_project(project, archive := io.BytesIO())
            copy = import_project(Workspace(elsewhere), archive, "copy.zip")
            assert [at.digest for at in copy.items()] == [at.digest for at in project.items()]
            with pytest.raises(InputError, match="can be written"):
                project.save("note", "Refused", file=("b.csv", b"b"))
            with pytest.raises(InputError, match="can be written"):
                project.delete(project.items()[0])


@pytest.mark.parametrize("trial", ["fill_the_disk", "read_a_read_only_disk"])
def test_a_full_or_read_only_disk_loses_nothing_and_the_workspace_opens(tmp_path, trial):
    mount = 'mount -t tmpfs -o size=12m none "$0" && "$@"'
    isolated = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, tmp_path]
    if not shutil.which("unshare") or subprocess.run([*isolated, "true"]).returncode:
        pytest.skip("a small disk needs Linux's mount namespaces")
    script = f"from {__name__} import {trial}; {trial}({str(tmp_path)!r})"
    subprocess.run(
        [*isolated, sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[2]
    )
