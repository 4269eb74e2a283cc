import sqlite3

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaftwright.errors import InputError
from shaftwright.workspace.file_store import safe_file_name
from shaftwright.workspace.project import NEW, Conflict
from shaftwright.workspace.store import Workspace


def stored_files(workspace):
    return sorted(path.name for path in (workspace.root / "files").rglob("*") if path.is_file())


def test_an_item_and_its_file_survive_a_restart(project):
    project.save("table", "'; DROP TABLE items", {"v": np.arange(3)}, file=("船.csv", b"a,b"))
    (item,) = Workspace(project.workspace.root).project("Hull 12").items()
    assert (item.name, item.data) == ("'; DROP TABLE items", {"v": [0, 1, 2]})
    assert (item.path.name, item.path.read_bytes()) == ("船.csv", b"a,b")


def test_a_stale_save_or_delete_changes_nothing(project):
    first = project.save("line", "A", {"by": 1}, revision=NEW)
    project.save("line", "A", {"by": 2}, revision=first.revision)
    with pytest.raises(Conflict, match="another tab"):
        project.save("line", "A", {"by": 3}, revision=first.revision, file=("late.txt", b"x"))
    with pytest.raises(Conflict, match="exists already"):
        project.save("line", "A", {"by": 4}, revision=NEW)
    with pytest.raises(Conflict):
        project.delete(first)
    assert project.get("line", "A").data == {"by": 2}
    assert stored_files(project.workspace) == []


def test_a_file_goes_only_with_the_last_item_that_uses_it(project):
    other = project.workspace.create_project("Hull 13")
    mine = project.save("table", "a", file=("a.csv", b"same"))
    theirs = other.save("table", "a", file=("a.csv", b"same"))
    project.delete(mine)
    assert theirs.path.read_bytes() == b"same"
    project.workspace.delete_project(other)
    assert stored_files(project.workspace) == []
    with pytest.raises(InputError, match="was deleted"):
        other.save("table", "b")


def test_projects_need_distinct_names(project):
    with pytest.raises(Conflict):
        project.workspace.create_project(" Hull 12 ")
    with pytest.raises(InputError, match="Enter a name"):
        project.workspace.create_project("  ")


def test_a_newer_format_is_refused(project):
    with sqlite3.connect(project.workspace.root / "workspace.sqlite") as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="newer Shaftwright"):
        Workspace(project.workspace.root)


@given(st.text(max_size=400) | st.sampled_from(["../../x", "C:\\x", "NUL.txt", "..", "a/."]))
def test_any_name_becomes_one_plain_file(name):
    safe = safe_file_name(name)
    assert safe not in ("", ".", "..") and len(safe.encode()) < 255
    assert not set(safe) & set('/\\:\0*?"<>|')
