"""Recordings without a manifest, their unit and scale, and uploads that were refused."""

import io

import numpy as np
import pytest
import soundfile
from nptdms import ChannelObject, TdmsWriter

from shaftwright.errors import InputError
from shaftwright.forecasting.trend.reading import read_history
from shaftwright.progress import silent
from shaftwright.workspace.areas import trend_uploads, trends

RATE = 2_000
SINE = np.sin(2 * np.pi * 50 * np.arange(RATE) / RATE)


def wav(amplitude):
    stream = io.BytesIO()
    soundfile.write(stream, amplitude * SINE, RATE, subtype="FLOAT", format="WAV")
    return stream.getvalue()


def text(amplitude, head=""):
    rows = "".join(f"{n / RATE},{amplitude * value:.5f}\n" for n, value in enumerate(SINE))
    return f"{head}Time [s],Aft [g]\n{rows}".encode()


def tdms(amplitude, start):
    stream = io.BytesIO()
    stated = {"wf_increment": 1 / RATE, "wf_start_time": np.datetime64(start)}
    with TdmsWriter(stream) as writer:
        writer.write_segment([ChannelObject("Run", "Aft", amplitude * SINE, stated)])
    return stream.getvalue()


def read(folder, files, **options):
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return read_history(folder, **options)


def upload(project, files, **options):
    item = trend_uploads.store_upload(project, [(n, io.BytesIO(c)) for n, c in files.items()])
    trend_uploads.read_upload(project, silent, upload=item.name, name="Pump", **options)


def stored(project):
    return trends.load_history(trends.TRENDS.require(project, "Pump"))


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"b 2026-03-01_0800.wav": wav(0.1), "a 2026-03-02_2000.wav": wav(0.2)}, {}),
        ({"20260301T080000.wav": wav(0.1), "20260302T200000.wav": wav(0.2)}, {}),
        ({"2026.03.01.08.00.00.wav": wav(0.1), "2026.03.02.20.00.00.wav": wav(0.2)}, {}),
        ({"p 30.03.2026 0800.wav": wav(0.1), "p 31.03.2026 2000.wav": wav(0.2)}, {}),
        ({"P2_980h.wav": wav(0.1), "P2_1016h.wav": wav(0.2)}, {}),
        ({"run9.wav": wav(0.1), "run10.wav": wav(0.2)}, {"every_s": 36 * 3600}),
        ({"b.tdms": tdms(0.1, "2026-03-01T08:00"), "a.tdms": tdms(0.2, "2026-03-02T20:00")}, {}),
        (
            {
                "b.csv": text(0.1, "Calibrated: 2020-01-01\nDate: 2026-03-01\nStart: 08:00:00\n"),
                "a.csv": text(0.2, "Calibrated: 2020-01-01\nDate: 2026-03-02\nStart: 20:00:00\n"),
            },
            {},
        ),
        (
            {"a.wav": wav(0.2), "b.wav": wav(0.1), "list.csv": b"file,t [h]\na.wav,37\nb.wav,1\n"},
            {},
        ),
        ({"1.csv": b"t [h],RMS\n0,0.070711\n", "2.csv": b"t [h],RMS\n36,0.141421\n"}, {}),
    ],
    ids=lambda given: next(iter(given), ""),
)
def test_a_folders_files_find_their_times(tmp_path, files, options):
    history = read(tmp_path, files, **options)
    assert np.diff(history.hours) == pytest.approx([36])
    assert history.indicator().values * 2**0.5 == pytest.approx([0.1, 0.2], rel=1e-3)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["a.wav", "b.wav"], "neither their names nor their contents"),
        (["2026-03-01.wav", "b.wav"], r"'b\.wav' shows no time"),
        (["a 2026-03-01.wav", "b 2026-03-01.wav"], "the same time"),
        (["01-02-2026.wav", "01-03-2026.wav"], "comes first"),
    ],
)
def test_times_are_not_guessed(tmp_path, names, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, dict.fromkeys(names, wav(0.1)))


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.wav", wav(0.1)), ("a.csv", text(1)), ("a.csv", text(1).replace(b",-", b","))],
    ids=["wav", "text", "rectified"],
)
def test_one_recording_is_no_table_of_indicators(tmp_path, project, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match="this is one recording"):
        read_history(tmp_path / name)
    with pytest.raises(InputError, match="need times"):
        upload(project, {name: content})
    assert project.items() == []


def test_the_command_follows_velocity_in_a_given_unit(cli, tmp_path):
    read(tmp_path, {"1.wav": wav(0.01), "2.wav": wav(0.02)}, every_s=1)
    command = ("trend", "assess", tmp_path, "--every", "6 h", "--velocity", "10-500", "--json")
    assert "--unit" in cli(*command).err
    found = cli(*command, "--unit", "g", "--scale", 8, "--limit", 3, "--limit", "Peak=1").json
    assert found["latest"] == pytest.approx(0.16 * 9806.65 / (100 * np.pi) / 2**0.5, rel=0.01)
    assert (found["unit"], found["limit_passed"]["time"]) == ("mm/s", pytest.approx(6))
    assert [row["Limit"] for row in found["indicators"] if row["Indicator"] == "Peak [g]"] == [1]


def test_a_table_takes_a_unit_and_a_scale(tmp_path):
    table = b"t [h],RMS,Kurtosis,Speed,Peak [g]\n0,2,3,900,5\n"
    history = read(tmp_path, {"a.csv": table}, unit="mm/s", scale=10)
    found = {each.header: float(each.values[0]) for each in history.columns}
    assert found == pytest.approx({"RMS [mm/s]": 20, "Kurtosis": 3, "Speed": 900, "Peak [g]": 5})


def test_later_recordings_are_measured_like_the_first(project):
    first = {"1.wav": wav(0.1), "2.wav": wav(0.1)}
    upload(project, first, every="1 h", unit="g", scale=8, velocity="10-500")
    upload(project, {"3.wav": wav(0.2)}, every="2 h", extend=True)
    history = stored(project)
    assert history.hours == pytest.approx([0, 1, 3])
    assert history.indicator("Peak").values == pytest.approx([0.8, 0.8, 1.6], rel=1e-3)
    assert history.indicator("velocity").values[2] == pytest.approx(35.3, rel=0.01)


def test_a_typo_in_a_manifest_loses_no_upload(project, open_page):
    manifest = b"file,time [h],speed [rpm]\na.wav,1,90\nbb.wav,2,91\n"
    upload(project, {"a.wav": wav(0.1), "b.wav": wav(0.2), "manifest.csv": manifest}, unit="g")
    page = open_page("health_trend", project)
    assert "bb" in page.error[0].value and "3 files are kept" in page.error[0].value
    assert next(box for box in page.text_input if box.label == "Unit").value == "g"
    (item,) = trend_uploads.refused(project)
    options = trend_uploads.UPLOADS.load(item).refusal.options
    mended = [("Manifest (1).csv", io.BytesIO(manifest.replace(b"bb", b"b")))]
    trend_uploads.correct_upload(project, item, mended)
    trend_uploads.read_upload(project, silent, upload=item.name, **options)
    assert not trend_uploads.refused(project)
    assert [each.header for each in stored(project).duties] == ["speed [rpm]"]
    assert stored(project).indicator().header == "RMS [g]"


def test_the_page_takes_a_renewal(project, open_page):
    rows = "".join(f"2026-03-{day:02},{70 if day == 5 else 45}\n" for day in range(1, 29))
    upload(project, {"log.csv": f"Date,Aft [°C]\n{rows}".encode()})
    page = open_page("health_trend", project)
    for label, typed, shown in (
        ("Limit [°C]", "65", "Limit reached"),
        ("Bearing renewed at", "2026-03-10", "No trend yet"),
    ):
        next(box for box in page.text_input if box.label == label).set_value(typed).run()
        assert shown in (page.error or page.success)[0].value
        assert trends.TRENDED.statuses(project)[0].verdict.headline == shown
