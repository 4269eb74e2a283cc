"""What a feed keeps: bins that lose no extreme, a stated size, the alarm log, and archives."""

import io
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import shaftwright as sw
from shaftwright.errors import InputError
from shaftwright.feeds.alarm_list import FeedEvent
from shaftwright.feeds.monitor import Changes, FeedState
from shaftwright.feeds.readings import FeedQuantity, Readings
from shaftwright.feeds.status import FeedSetup
from shaftwright.files.times import TimeScale
from shaftwright.workspace.archive import export_project, import_project
from shaftwright.workspace.database import FORMAT_VERSION
from shaftwright.workspace.feed_journal import FeedJournal
from shaftwright.workspace.feed_store import FEEDS
from tests.feeds.driving import append, plant, running, stored_feed, stored_table, until

STORED = Path(__file__).parents[1] / "stored"
DAY = 86_400


def store(project, seconds, values, names="AB", keep_mb=1, piece=5_000, events=(), name="feed"):
    journal, state = FeedJournal(project, name, FeedSetup(("a log",), keep_mb), True), FeedState()
    quantities, scale = tuple(FeedQuantity(at, "kg") for at in names), TimeScale("elapsed")
    for at in range(0, len(seconds), piece):
        rows = Readings(quantities, seconds[at : at + piece], values[at : at + piece], scale, None)
        state.snapshot.seconds, state.snapshot.scale = float(rows.seconds[-1]), scale
        journal.store(Changes([] if at else list(events), [rows]), state)
    return stored_feed(project, name)


def rows_in(project, table):
    with project.workspace.database.reading() as connection:
        return connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


@pytest.fixture(scope="module")
def thinned(tmp_path_factory):
    rng, project = (
        np.random.default_rng(0),
        sw.Workspace(tmp_path_factory.mktemp("w")).create_project("A"),
    )
    seconds = 1234 + rng.choice([0.5, 1, 240], 60_000).cumsum()
    values = rng.normal(2500, 5, (60_000, 2)).astype("f4").astype(float)
    values[77, 0], values[100:5000, 1] = 9000, np.nan
    return store(project, seconds, values, piece=3_001), pd.DataFrame(values, seconds, list("AB"))


def test_thinning_keeps_every_period_once_with_its_mean_and_extremes(thinned):
    feed, given = thinned

    table = stored_table(feed.project)

    widths, starts = table["Mean over [s]"], table["Time [s]"]
    assert widths.nunique() > 2 and widths.is_monotonic_decreasing and widths.iloc[-1] == 0
    assert (starts.diff()[1:].to_numpy() >= widths[:-1]).all()
    own = np.searchsorted(starts, given.index, side="right") - 1
    assert (given.index <= (starts + widths).to_numpy()[own]).all()
    for name in "AB":
        for how, words in (("mean", ""), ("min", " least"), ("max", " most")):
            expected = given[name].groupby(own).agg(how).to_numpy()
            assert table[f"{name}{words} [kg]"].to_numpy() == pytest.approx(expected, nan_ok=True)
    assert table["A most [kg]"].max() == 9000


def test_the_readings_stay_under_the_stated_size(thinned):
    with thinned[0].reading() as rows:
        pages, free, size = (
            rows.connection.execute(f"PRAGMA {at}").fetchone()[0]
            for at in ("page_count", "freelist_count", "page_size")
        )
    assert 0.5e6 < (pages - free) * size < 1e6


@pytest.mark.parametrize("period_s", [600, DAY, 366 * DAY])
def test_a_chart_of_any_period_has_few_points_and_its_extremes(thinned, period_s):
    feed, given = thinned

    bins = feed.history(period_s).bins

    assert (
        2 < len(bins.starts) <= 1_501
        and bins.starts[0] < max(given.index[-1] - period_s, 1234) + 241
    )
    assert bins.most[:, 0].max() == given["A"][bins.starts[0] :].max()


def test_a_tag_that_is_added_later_leaves_the_older_rows_whole(project):
    store(project, np.array([1.0]), np.array([[1.0, 2.0]]))
    store(project, np.array([2.0]), np.array([[3.0, 4.0]]), names="CA")

    table = stored_table(project)[["A [kg]", "B [kg]", "C [kg]"]].to_numpy()

    assert table == pytest.approx(np.array([[1, 2, np.nan], [4, np.nan, 3]]), nan_ok=True)
    assert stored_feed(project).history(DAY).bins.mean[:, 0].tolist() == [1, 4]


def alarmed(project, name="feed"):
    events = [FeedEvent("alarm", at, "too high", 1, "=1+1", "1 s") for at in ("A", "B")]
    events.append(FeedEvent("cleared", "A", "too high", 2, "", "2 s"))
    return store(project, np.arange(9.0), np.ones((9, 2)), events=events, name=name)


def test_the_first_acknowledgement_stands_and_needs_a_name(project):
    feed, other = alarmed(project), alarmed(project, "other")
    numbers = [at.number for at in feed.status().alarms]
    with pytest.raises(InputError, match="Enter your name"):
        feed.acknowledge(numbers, " ")

    assert other.acknowledge(numbers, "Chief") == 0
    assert feed.acknowledge(numbers[:1], "2/E", "Seen") == 1
    assert feed.acknowledge(numbers, "Chief") == 1

    logged = [(at.name, at.cleared, at.acknowledged_by, at.note) for at in feed.alarm_log()]
    assert logged == [("B", None, "2/E", "Seen"), ("A", "2 s", "Chief", "")]
    assert [at.name for at in feed.status().alarms] == ["B"] and other.status().unacknowledged == 2


def exported(project):
    export_project(project, stream := io.BytesIO())
    return stream


def test_readings_and_alarms_travel_in_the_archive(thinned, project):
    feed = alarmed(thinned[0].project, "alarmed")
    feed.acknowledge([feed.status().alarms[0].number], "2/E", "Seen")

    copy = import_project(project.workspace, exported(feed.project), "a.zip")
    feed.project.delete(feed.item)

    pd.testing.assert_frame_equal(stored_table(copy), stored_table(feed.project))
    status = stored_feed(copy, "alarmed").status()
    assert [(at.name, at.acknowledged_by) for at in status.alarms] == [("B", "2/E"), ("A", None)]
    assert not status.is_running


@pytest.mark.parametrize("member", ["feeds/0/60.rows", "feeds/0/feed.json"])
def test_an_archive_with_a_damaged_feed_adds_nothing(project, member):
    damaged = io.BytesIO()
    with (
        zipfile.ZipFile(exported(alarmed(project).project)) as whole,
        zipfile.ZipFile(damaged, "w") as cut,
    ):
        for name in whole.namelist():
            cut.writestr(name, whole.read(name)[: -3 if name == member else None])

    with pytest.raises(InputError, match=r"a\.zip"):
        import_project(project.workspace, damaged, "a.zip")
    assert len(project.workspace.projects()) == rows_in(project, "feeds") == 1


def test_deleting_a_feed_or_its_project_deletes_its_rows_and_no_others(project):
    first, _ = alarmed(project), alarmed(project, "other")
    both = rows_in(project, "readings")

    project.delete(first.item)
    assert (rows_in(project, "readings"), rows_in(project, "alarms")) == (both / 2, 2)
    project.workspace.delete_project(project)
    assert rows_in(project, "readings") == rows_in(project, "alarms") == 0


def test_the_commands_show_and_export_a_feed(project, cli, tmp_path):
    alarmed(project), alarmed(project, "other")
    where = project.name, "--workspace", project.workspace.root
    assert "--feed" in cli("feed", "status", *where).err
    where = *where, "--feed", "feed"

    assert [at["name"] for at in cli("feed", "status", *where, "--json").json["alarms"]] == [
        "B",
        "A",
    ]
    assert "B: too high" in cli("feed", "status", *where).out
    cli("feed", "export", *where, "--out", tmp_path / "rows.csv")
    cli("feed", "export", *where, "--alarms", "--out", tmp_path / "alarms.csv")

    assert sw.read_table(tmp_path / "rows.csv").numbers("B", "kg").tolist() == [1] * 9
    assert pd.read_csv(tmp_path / "alarms.csv")["Detail"].tolist() == ["'=1+1"] * 2


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_workspace_keeps_its_items_and_takes_a_feed(tmp_path, version):
    shutil.unpack_archive(STORED / f"format_{version}" / "workspace.zip", root := tmp_path / "old")
    with closing(sqlite3.connect(root / "workspace.sqlite")) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (version,)
        before = set(connection.execute("SELECT kind, name FROM items"))
    append(tmp_path / "log.csv", plant("small").table(range(9), True))

    (project,) = sw.Workspace(root).projects()
    with running(plant("small").feed_file(tmp_path), project):
        until(lambda: stored_feed(project).status().open_alarms)

    assert project.workspace.database.version() == FORMAT_VERSION
    assert {(at.kind, at.name) for at in project.items()} == before | {(FEEDS.key, "feed")}
    assert len(stored_table(project)) == 9


def test_a_stored_feed_goes_on_where_it_stopped(tmp_path, test_data):
    shutil.unpack_archive(STORED / "format_3" / "feed.zip", tmp_path)
    logs = shutil.copytree(test_data / "faults" / "logs", tmp_path, dirs_exist_ok=True)
    (project,) = sw.Workspace(tmp_path / "workspace").projects()
    before, rows = stored_feed(project).status().open_alarms, len(stored_table(project))
    shutil.copy(logs / "midnight.csv", tmp_path / "log.csv")

    with running(tmp_path / "feed.toml", project):
        until(lambda: len(stored_table(project)) > rows)

    assert before and before[0].acknowledged_by == "Second engineer"
    assert set(before) <= set(stored_feed(project).status().open_alarms)
    assert stored_table(project)["Time"].str[:5].tolist() == (
        pd.read_csv(logs / "midnight.csv")["Time"].str[:5].tolist()
    )
