"""Every row of a growing log is read once, whatever its logger does to the file."""

import json
import os
import shutil
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from shaftwright.errors import InputError
from shaftwright.feeds import growing_log
from shaftwright.feeds.growing_log import GrowingLog, LogSource

HEADER = "Time,A [bar],B [bar]\n"


def rows(first, end):
    return "".join(
        f"2026-03-02 10:{n // 60:02}:{n % 60:02},{n}.5,-{n}.25\n" for n in range(first, end)
    )


class Follower:
    """With `restarts`, each poll is by a new reader that starts from the stored position."""

    def __init__(self, folder, restarts, **keys):
        self.folder, self.restarts, self.position, self.reader = folder, restarts, {}, None
        self.source = LogSource.model_validate({"file": "log.csv"} | keys)
        self.values, self.seconds, self.skipped = [], [], []

    def write(self, text, name="log.csv", mode="ab"):
        with (self.folder / name).open(mode) as stream:
            stream.write(text if isinstance(text, bytes) else text.encode())

    def poll(self):
        if self.restarts or not self.reader:
            self.reader = GrowingLog(self.source, self.folder, ["A", "B"], [], self.position)
        for readings in self.reader.poll():
            self.last = readings
            self.values += self.last.values.tolist()
            self.seconds += self.last.seconds.tolist()
            self.skipped += filter(None, [self.last.skipped])
            self.position = json.loads(json.dumps(self.last.position))

    def has(self, count):
        self.poll()
        assert self.values == [[n + 0.5, -n - 0.25] for n in range(count)]


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(growing_log, "_REWRITE_S", 0)


@pytest.fixture(params=[False, True], ids=["running", "restarted"])
def log(request, tmp_path):
    return Follower(tmp_path, request.param)


@pytest.mark.parametrize("form", ["plain", "windows", "utf-16", "old mac"])
@settings(max_examples=5, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(seed=st.integers(0, 1000))
def test_a_log_that_is_written_a_few_bytes_at_a_time(tmp_path_factory, form, seed):
    text, rng = HEADER + rows(0, 40), np.random.default_rng(seed)
    if form == "windows":
        text = "Hull 12 raft\n\n" + text.replace(",", ";").replace(".", ",")
    text = text.replace("\n", {"plain": "\n", "old mac": "\r"}.get(form, "\r\n"))
    raw = text.encode("utf-16" if form == "utf-16" else "utf-8")
    log = Follower(tmp_path_factory.mktemp("log"), seed % 2)
    cuts = [0, *sorted(rng.integers(1, len(raw), 25)), len(raw)]
    for start, end in pairwise(cuts):
        log.write(raw[start:end])
        log.poll()

    log.has(40)
    assert log.skipped == []


@pytest.mark.parametrize("name", ["log.csv.1", "2026-03-02.bak", "old/log.csv"])
def test_rows_that_came_just_before_a_renaming_are_read(log, name):
    log.write(HEADER + rows(0, 5))
    log.has(5)
    log.write(rows(5, 8))
    (log.folder / "old").mkdir()
    (log.folder / "log.csv").rename(log.folder / name)
    log.write(HEADER)
    log.has(8)
    log.write(rows(8, 10).rstrip(), name)  # The logger had not yet opened the new file.
    log.write(rows(10, 30))
    log.has(30)


def test_several_rotations_while_the_feed_was_down(log):
    log.write(HEADER + rows(0, 5))
    log.has(5)
    log.write(rows(5, 8) + rows(99, 100)[:-3])
    (log.folder / "log.csv").rename(log.folder / "log.csv.2")
    for name, part in (("log.csv.3", (90, 95)), ("log.csv.1", (8, 12)), ("log_port.csv", (70, 75))):
        log.write(HEADER + rows(*part), name)
    for age, name in enumerate(["log.csv.3", "log.csv.2", "log.csv.1"]):
        os.utime(log.folder / name, (age, age))
    log.write(HEADER + rows(12, 15))
    log.has(15)


@pytest.mark.parametrize("is_copied", [False, True])
def test_a_log_that_is_emptied_and_grows_past_its_old_length(log, is_copied):
    log.write(HEADER + rows(0, 5))
    log.has(5)
    if is_copied:
        log.write(rows(5, 7))
        shutil.copy(log.folder / "log.csv", log.folder / "log.csv.1")
    log.write(HEADER + rows(7 if is_copied else 5, 50), mode="wb")
    log.has(50)


@pytest.mark.parametrize("date", ["2026-03-02 ", ""])
def test_a_log_that_is_written_anew_with_its_newest_rows(log, monkeypatch, date):
    monkeypatch.setattr(growing_log, "_REWRITE_S", 600)
    for first, end, count in ((0, 10, 10), (0, 4, 10), (0, 12, 12), (6, 20, 20), (15, 21, 21)):
        log.write(HEADER + rows(first, end).replace("2026-03-02 ", date), mode="wb")
        log.has(count)
    assert set(np.diff(log.seconds)) == {1}


def test_a_new_file_whose_clock_was_set_back_is_read_whole(log):
    log.write(HEADER + rows(0, 30))
    log.poll()
    log.write(HEADER + rows(10, 40).replace(".25", ".75"), mode="wb")
    log.poll()

    assert len(log.values) == 60
    assert ["Rows may be missing" in at for at in log.skipped] == [True] * log.restarts


def test_a_log_that_is_emptied_keeps_its_header(log):
    log.write(HEADER + rows(0, 5))
    log.has(5)
    for first, end in ((5, 6), (8, 60)):
        log.write(rows(first, end), mode="wb")
        log.has(end)
        log.write(rows(end, end + 2))
        log.has(end + 2)


def test_the_same_log_under_another_spelling_is_not_read_again(log):
    log.write(HEADER + rows(0, 5))
    log.has(5)
    log.source, log.reader = LogSource(file=str(log.folder / "lo*.csv")), None
    log.write(rows(5, 7))
    log.has(7)


def test_dated_files_are_followed_from_the_newest(tmp_path, log):
    log = Follower(tmp_path, log.restarts, file="log *.csv")
    log.write(HEADER + rows(80, 90), "log 8.csv")
    log.write(HEADER + rows(0, 5), "log 9.csv")
    log.write(HEADER + rows(70, 75), "log old.csv")
    log.has(5)
    shutil.copy(tmp_path / "log 9.csv", tmp_path / "log 9_copy.csv")
    log.has(5)
    log.write(rows(5, 7), "log 9.csv")
    log.write(HEADER + rows(9, 12), "log 11.csv")
    log.write(HEADER + rows(7, 9), "log 10.csv")
    log.write(rows(90, 91), "log 8.csv")
    log.has(12)


def test_a_garbled_row_is_named_and_costs_no_other(log):
    log.write(
        HEADER + rows(0, 40) + rows(40, 41)[:-4] + rows(98, 99) + "\0\0junk,1\n" + rows(40, 45)
    )
    log.has(45)
    assert [at.partition(":")[0].removeprefix("A row was left out. ") for at in log.skipped] == [
        "log.csv, row 42",
        "log.csv, row 43, column 'Time'",
    ]


def test_a_new_header_gives_the_rows_below_it_their_columns_and_units(log):
    log.write(HEADER + rows(0, 3))
    log.poll()
    log.write("B [kPa],Time,A [kPa]\n")
    log.poll()
    for second in (10, 11):
        log.write(f"2,2026-03-02 10:00:{second},1\n")
        log.poll()

    assert log.values[3:] == [[1, 2], [1, 2]] and log.skipped == []
    assert [at.unit for at in log.last.quantities] == ["kPa", "kPa"]


@pytest.mark.parametrize(
    ("header", "before", "after", "steps"),
    [
        ("Time", ["23:59:58", "23:59:59"], ["00:00:00", "00:00:01"], [1, 1, 1]),
        ("Time", ["20:00:00", "20:00:01"], ["09:00:01", "09:00:02"], [1, 13 * 3600, 1]),
        ("t [s]", ["100", "101"], ["1", "2"], [1, 1, 1]),
    ],
)
def test_times_without_dates_run_on_in_a_new_file(log, header, before, after, steps):
    for times in (before, after):
        log.write(f"{header},A [bar],B [bar]\n" + "".join(f"{at},1,2\n" for at in times), mode="wb")
        log.poll()

    assert np.diff(log.seconds).tolist() == steps


def test_rows_that_were_there_at_the_start_are_as_old_as_the_file(log):
    log.write(HEADER + rows(0, 3))
    os.utime(log.folder / "log.csv", (1000, 1000))
    log.poll()
    assert log.last.arrived_at == 1000


def test_the_search_for_a_rotated_log_opens_no_database(log):
    log.write(HEADER + rows(0, 3))
    log.has(3)
    (log.folder / "log.csv").rename(log.folder / "workspace.sqlite-wal")

    with pytest.raises(ConnectionError, match="no file"):
        log.poll()


def test_a_missing_log_is_waited_for(log):
    with pytest.raises(ConnectionError, match=r"no file 'log\.csv'"):
        log.poll()
    log.write(HEADER + rows(0, 3))
    log.has(3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Time,A [bar],C [bar]\n", "no column 'B'"),
        ("Time,A [bar],B [mm]\n", "'B' has a wrong unit. mm measures length"),
        ("Time,A [bar],B\n" + rows(0, 3), "'B' has no unit"),
        (HEADER + "02/03/2026 10:00,1,2\n", "date_order"),
        (HEADER + "".join(rows(0, 9).splitlines(True)[::-1]), "newest row first"),
    ],
)
def test_a_log_that_cannot_serve_is_refused_at_the_start(log, text, message):
    log.write(text)
    with pytest.raises(InputError, match=message):
        log.poll()
