import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from shaftwright.errors import InputError
from shaftwright.files.recordings import Channel, Recording, write_recording
from shaftwright.forecasting.trend.example import write_example
from shaftwright.forecasting.trend.reading import one_reading, read_history

GEOMETRY = "elements=11,element=12,pitch=65"


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return write_example(tmp_path_factory.mktemp("run"), 90)


def read(tmp_path, text):
    (tmp_path / "log.csv").write_text(text)
    return read_history(tmp_path / "log.csv")


@pytest.mark.parametrize(
    "text",
    [
        "Time,RMS [mm/s]\n2026-03-01 08:00,1.5\n2026-03-02 20:00,2.5\n",
        "No;Date;Time;rms (mm/s);Remark\n2;02.03.2026;20:00;2,5;loud\n1;01.03.2026;08:00;1,5;\n",
        "Date,Running hours [h],Speed [rpm],RMS [mm/s]\n"
        "2026-03-01,100,900,1.5\n2026-04-01,136,905,2.5\n",
        "Date,Running hours,Level [mm/s]\n2026-03-01 08:00,100,1.5\n2026-03-02 20:00,110,2.5\n",
        "t [d],RMS [mm/s]\n0,1.5\n1.5,2.5\n",
    ],
)
def test_tables_as_people_keep_them(tmp_path, text):
    history = read(tmp_path, text)
    assert np.diff(history.hours) == pytest.approx([36])
    assert [list(each.values) for each in history.indicators] == [[1.5, 2.5]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("RMS [g],Peak [g]\n1,2\n1,3\n", "no column gives the time"),
        ("Time,RMS [g]\n1,2\n2,3\n", "has no unit"),
        ("Time [h],RMS [g]\n1,2\n1,3\n", "row 3.*an earlier row"),
        ("Time,RMS [g]\n23:00,2\n01:00,3\n", "no date"),
        ("Time [h],Remark\n1,fine\n2,loud\n", "nor an indicator"),
        ("file,Time [h]\nlost.wav,1\n", "lost.wav: no such file"),
    ],
)
def test_a_doubtful_table_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_dates_in_doubt_are_refused_until_their_order_is_given(cli, test_data, tmp_path):
    command = ("trend", "assess", test_data / "faults/tables/trend_year_first.csv", "--limit", 1.5)
    refused = cli(*command)
    assert refused.code == 2 and "26 January 2020 or 20 January 2026" in refused.err
    found = cli(*command, "--date-order", "ymd", "--json").json
    assert (found["stage"], found["latest"]) == ("rising", pytest.approx(1.09, abs=0.005))
    with pytest.raises(InputError, match="first"):
        read(tmp_path, "Date,RMS [g]\n01/02/2026,1\n01/03/2026,2\n")
    by_month = read_history(tmp_path / "log.csv", date_order="dmy")
    assert np.diff(by_month.hours) == pytest.approx([28 * 24])


def test_times_show_in_the_files_own_zone(tmp_path):
    rows = "2026-03-28T07:00+01:00,1\n2026-03-29T07:00+02:00,2\n"
    history = read(tmp_path, "Time,RMS [g]\n" + rows)
    assert np.diff(history.hours) == pytest.approx([23])
    assert history.written(history.hours[0]) == "2026-03-28 07:00 UTC+01:00"
    assert read(tmp_path, history.to_frame().to_csv(index=False)).zones == history.zones
    local = read(tmp_path, "Time,RMS [g]\n2026-03-30 07:00,3\n")
    for joined, zone in ((history.joined(local), " UTC+02:00"), (local.joined(history), "")):
        last = [joined.written(hours) for hours in joined.hours[1:]]
        assert last == [f"2026-03-{day} 07:00{zone}" for day in (29, 30)]
    with pytest.raises(InputError, match="Write the year first"):
        one_reading(history, "a", Channel("Aft", np.arange(99.0), 1_000), "03/04/2026")


def test_recordings_share_one_unit_one_sensor_and_one_rate(tmp_path):
    wave = np.sin(np.arange(4_000) / 3) * 2**0.5
    files = {
        "a": [Channel("Aft", wave, 1_000, "g"), Channel("Fore", 5 * wave, 1_000, "g")],
        "b": [Channel("Fore", wave, 1_000, "g"), Channel("Aft", 19.6133 * wave, 1_000, "m/s²")],
        "c": [Channel("Aft", wave, 2_000, "g")],
    }
    for name, channels in files.items():
        write_recording(Recording(name, tuple(channels)), tmp_path / f"{name}.tdms")
    rows = "file,time [h]\na.tdms,1\nb.tdms,2\n"
    assert read(tmp_path, rows).indicator().values == pytest.approx([1, 2], rel=1e-3)
    with pytest.raises(InputError, match=r"c\.tdms.*do not compare"):
        read(tmp_path, rows + "c.tdms,3\n")


def test_the_command_gives_one_answer_from_recordings_and_from_their_table(cli, manifest, tmp_path):
    table = tmp_path / "indicators.csv"
    first = cli("trend", "assess", manifest, "--limit", 0.5, "--out", table, "--json").json
    second = cli("trend", "assess", table, "--limit", "4.903325 m/s2", "--json").json
    assert (first["stage"], first["alarm"], second["synthetic"]) == ("rising", True, True)
    assert second["time_to_limit"] == pytest.approx(first["time_to_limit"])
    pd.read_csv(table).head(40).to_csv(table, index=False)
    assert "No trend yet" in cli("trend", "assess", table).out
    assert "Choose 'RMS'" in cli("trend", "assess", table, "--indicator", "Noise").err
    assert cli("trend", "assess", table, "--out", table).code == 2


def test_the_report_command(cli, manifest, tmp_path, test_data):
    out, subject = tmp_path / "survey.pdf", "#strong[Hull] <b>12</b>"
    defects = ("--recording", manifest.with_name("synthetic_090.tdms"), "--rpm", 1_500)
    options = ("--geometry", GEOMETRY, "--limit", 0.5, "--subject", subject, "--json")
    model = ("--model", test_data.parent / "stored/format_1/diagnosis-auto.model")
    run = cli("trend", "report", manifest, "--out", out, *defects, *model, *options)
    assert run.json["verdict"] == "outer race"
    text = " ".join(page.extract_text() for page in PdfReader(out).pages)
    for words in (
        subject,
        "Synthetic",
        "to the limit",
        "Outer race defect",
        "Surveyor",
        "resampled",
    ):
        assert words in text
