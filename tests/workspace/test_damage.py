"""A damaged database or stored file is named, and costs nothing more."""

import io
import shutil

import pytest

from shaftwright.errors import InputError
from shaftwright.workspace.archive import export_project
from shaftwright.workspace.areas import signals
from shaftwright.workspace.store import Workspace

GOOD = b"load [kN]\n12\n"


@pytest.fixture
def table(project):
    return signals.store_upload(project, signals.TABLES, "loads.csv", GOOD)


def damage(item):
    item.path.write_bytes(GOOD.replace(b"12", b"72"))


@pytest.mark.parametrize("state", ["empty", "missing"])
def test_a_lost_database_is_refused_and_nothing_is_deleted(project, table, state, cli):
    database = project.workspace.root / "workspace.sqlite"
    shutil.move(database, backup := project.workspace.root.with_name("backup"))
    if state == "empty":
        database.touch()
    refused = cli("project", "list", "--workspace", project.workspace.root)
    assert refused.code == 2 and f"workspace.sqlite, is {state}" in refused.err
    shutil.move(backup, database)
    assert Workspace(project.workspace.root).project("Hull 12").items()[0].file.read_bytes() == GOOD


def test_a_damaged_file_is_neither_read_nor_exported_nor_saved_again(project, table):
    assert table.file.read_bytes() == GOOD
    damage(table)
    for use in (
        lambda: signals.load_table(table),
        lambda: export_project(project, io.BytesIO()),
        lambda: signals.TABLES.update(project, table, signals.TABLES.load(table)),
    ):
        with pytest.raises(InputError, match=r"table 'loads\.csv' is damaged"):
            use()


def test_a_good_copy_mends_a_damaged_file(project, table):
    damage(table)
    with pytest.raises(InputError, match="not the file of"):
        project.restore_file(table, b"another file")
    project.restore_file(table, GOOD)
    assert table.file.read_bytes() == GOOD
    damage(table)
    other = project.workspace.create_project("Hull 13")
    assert other.save("table", "a", file=("loads.csv", GOOD)).file.read_bytes() == GOOD


def test_the_page_names_a_damaged_file(project, table, open_page):
    damage(table)
    page = open_page("project_files", project)
    assert "loads" in page.error[0].value and "damaged" in page.error[0].value
    assert page.dataframe[0].value["State"].tolist() == ["damaged"]
