from datetime import UTC, datetime, time, timedelta, timezone
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaftwright.errors import InputError
from shaftwright.files.dates import DateOrderError
from shaftwright.files.tables import Table, read_table
from shaftwright.files.times import TimeColumn, check_date_order, seconds_from_start

YEAR_FIRST = Path(__file__).parents[1] / "data" / "faults" / "tables" / "trend_year_first.csv"


def table_of(cells, header="Time"):
    return Table.from_frame(pd.DataFrame({header: list(cells)}), "log")


def times_of(table, order=None, **options):
    return TimeColumn.find(table, order, **options).read(table)


def shown(table, order=None):
    times = times_of(table, order)
    return [times.scale.text(at) for at in times.seconds]


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-02-03 14:30", "2024-02-13"),
        ("2024/2/3 14:30", "20240213"),
        ("03.02.2024 14:30", "13.2.24"),
        ("03/02/2024, 14:30:00", "13/02/2024"),
        ("2/3/2024 2:30 PM", "2/13/2024 12:00 AM"),
        ("3 Feb 2024 14:30", "February 13th, 2024"),
        ("03-Feb-24 14:30", "13-FEB-24"),
        ("Sat Feb 3 14:30:00 2024", "2024-02-12 24:00"),
        ("2024年02月03日 14:30", "2024年2月13日"),
        ("45325.604166667", "45335"),
        (datetime(2024, 2, 3, 14, 30), datetime(2024, 2, 13)),
    ],
)
def test_dates_as_people_write_them(cells):
    assert shown(table_of(cells)) == ["2024-02-03 14:30:00", "2024-02-13 00:00:00"]


@pytest.mark.parametrize("cell", ["soon", "now", "2024", "2024-02-30", "2024-02-03 25:00"])
def test_what_is_no_date_is_refused_with_its_row(cell):
    with pytest.raises(InputError, match=f"row 2, column 'Time': '{cell}' is no date"):
        times_of(table_of(["2024-01-01", cell]))


@pytest.mark.parametrize("cell", ["14:30", "2024-01-02 14:30Z"])
def test_mixed_forms_are_refused(cell):
    with pytest.raises(InputError, match=r"row 2.*Use one form"):
        times_of(table_of(["2024-01-01 10:00", cell, "2024-01-03 10:00"]))


def test_an_order_that_no_date_shows_is_the_users_choice():
    table = read_table(YEAR_FIRST)

    with pytest.raises(DateOrderError, match="'26-01-20' may be") as refusal:
        check_date_order(table)

    assert refusal.value.choices == {
        "dmy": "Day first: 26 January 2020",
        "ymd": "Year first: 20 January 2026",
    }
    assert np.diff(times_of(table, "ymd").seconds) == pytest.approx(86_400)
    with pytest.raises(InputError, match="no date with the month first"):
        times_of(table, "mdy")
    check_date_order(table_of(["a", "b"], "Name"))


@given(
    st.lists(st.dates(datetime(2001, 1, 1).date(), datetime(2060, 1, 1).date()), min_size=1),
    st.sampled_from(["%d/%m/%y", "%m/%d/%y", "%y-%m-%d", "%d.%m.%y", "%d-%m-%Y", "%m/%d/%Y"]),
    st.integers(1, 3),
)
def test_dates_are_read_rightly_or_asked_about_and_never_guessed(days, form, piece):
    cells = [day.strftime(form) for day in days]
    pieces = [table_of(cells[at : at + piece]) for at in range(0, len(cells), piece)]
    try:
        column = TimeColumn.find(pieces)
    except DateOrderError as error:
        order = "".join(filter(str.isalpha, form)).lower()
        assert order in error.choices
        column = TimeColumn.find(pieces, order)

    seconds = np.concatenate([column.read(each).seconds for each in pieces])
    assert [datetime.fromtimestamp(at, UTC).date() for at in seconds] == days


@pytest.mark.parametrize("minutes", [1, 10, 240])
@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("piece", [1, 7, 300])
def test_times_of_day_pass_midnight_in_either_direction(minutes, way, piece):
    true = (22 * 3600 + 60 * minutes * np.arange(130))[::way]
    cells = [f"{at // 3600 % 24}:{at // 60 % 60:02}" for at in true]
    pieces = [table_of(cells[at : at + piece]) for at in range(0, len(cells), piece)]

    column, seconds = TimeColumn.find(pieces), [None]
    for each in pieces:
        seconds += column.read(each, seconds[-1]).seconds.tolist()

    assert seconds[1:] == true.tolist()


def test_times_of_day_name_their_day_and_may_not_jump_back():
    assert shown(table_of([time(23, 50), time(0, 10), time(23, 59), time(0, 20)])) == [
        "23:50:00",
        "00:10:00 on day 2",
        "23:59:00",
        "00:20:00 on day 2",
    ]
    with pytest.raises(InputError, match=r"row 4.*runs back and there is no date"):
        times_of(table_of(["08:00", "12:00", "16:00", "08:00", "12:00"]))


def test_times_keep_their_zone_also_when_it_changes():
    cells = ["2026-03-29T01:30:00+01:00", "2026-03-29 03:30:00+02:00", "2026-03-29 02:00Z"]

    times = times_of(table_of(cells))

    assert times.seconds.tolist() == [datetime.fromisoformat(at).timestamp() for at in cells]
    assert shown(table_of(cells)) == [
        "2026-03-29 01:30:00 UTC+01:00",
        "2026-03-29 03:30:00 UTC+02:00",
        "2026-03-29 02:00:00 UTC",
    ]
    written = times.scale.column(times.seconds)["Time"]
    assert written[1] == cells[1] and shown(table_of(written)) == shown(table_of(cells))


def test_a_header_may_give_the_zone():
    times = times_of(table_of(["2026-01-30 08:00"], "Time (UTC-3:30)"))

    zone = timezone(-timedelta(hours=3.5))
    assert times.seconds[0] == datetime(2026, 1, 30, 8, tzinfo=zone).timestamp()
    assert times.scale.title == "Time (UTC-03:30)"
    assert times.scale.local(times.seconds)[0] == np.datetime64("2026-01-30T08:00")


def test_the_time_is_found_among_other_columns():
    frame = pd.DataFrame(
        {"Uhrzeit": [time(14, 30)], "Datum": [datetime(2024, 2, 3)], "Running hours [h]": [2.0]}
    )
    table = Table.from_frame(frame, "log")

    assert shown(table) == ["2024-02-03 14:30:00"]
    assert times_of(table, prefer_elapsed=True).seconds.tolist() == [7200]
    with pytest.raises(InputError, match="has no unit"):
        times_of(table_of([0.0, 1.0]))
    with pytest.raises(InputError, match=r"any of .* may be the time"):
        times_of(Table.from_frame(frame.assign(Date="2024-02-04"), "log"))


@pytest.mark.parametrize("days", [("02/03/26 ", "02/04/26 "), ("02/03/26 ", "03/03/26 "), ("", "")])
def test_a_recording_over_midnight_needs_no_order_and_keeps_its_microseconds(days):
    table = table_of([f"{days[0]}23:59:59.99999", f"{days[1]}00:00:00,00001"])

    assert seconds_from_start(table, table.columns[0]) == pytest.approx([0, 2e-5], abs=1e-10)
