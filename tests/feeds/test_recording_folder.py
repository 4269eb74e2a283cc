"""A collector's folder of synthetic recordings, from the file to the alarm."""

import json
import os
import time
from copy import copy
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache

import numpy as np
import pytest

import shaftwright as sw
from shaftwright.errors import InputError, validated
from shaftwright.feeds import recording_files, recording_folder
from shaftwright.feeds.recording_folder import RecordingFolder
from shaftwright.feeds.recording_settings import RecordingsSettings
from shaftwright.feeds.recording_trends import MemoryTrends
from shaftwright.files.recordings import Channel, Recording, write_recording
from shaftwright.forecasting.trend.history import TrendHistory
from shaftwright.forecasting.trend.quantities import Indicator
from shaftwright.signals.synthetic import BearingRig, bearing_vibration
from shaftwright.workspace.areas import feed_trends, trends
from shaftwright.workspace.areas.feed_trends import ProjectTrends

RIG, START = BearingRig(), datetime(2026, 3, 1)
DEFECTS = {"rpm": 1500, "geometry": "elements=11,element=12,pitch=65"}


@cache
def vibration(fault="healthy", seed=0):
    return bearing_vibration(RIG, fault, seconds=0.5, seed=seed)[0]


class Collector:
    """It drops recordings, and keeps their reports as the feed does."""

    def __init__(self, root, store=None, **keys):
        self.root, self.folder, self.store = root, root / "drop", store or MemoryTrends()
        self.folder.mkdir(exist_ok=True)
        self.keys = {"bearing": "Aft", "folder": "drop", "settle_s": 0} | keys
        self.taken, self.state, self.count = {}, {}, 0

    def start(self):
        settings = validated(RecordingsSettings, self.keys, "feed.toml")
        self.feed = RecordingFolder(settings, self.root, self.store, dict(self.taken), self.state)
        return self

    def write(self, name=None, fault="healthy", gain=1.0, rate=12e3, rpm=None, at=None, unit=""):
        self.count += 1
        path = self.folder / (name or f"{START + timedelta(hours=self.count):%Y-%m-%d_%H%M}.wav")
        path.parent.mkdir(parents=True, exist_ok=True)
        samples = gain * vibration(fault, self.count)
        speed = () if rpm is None else (Channel("Tacho", 0 * samples + rpm, rate, "rpm"),)
        write_recording(Recording("", (*speed, Channel("Aft", samples, rate, unit))), path)
        if at:
            os.utime(path, (at.timestamp(), at.timestamp()))
        return path

    def poll(self):
        reports = list(self.feed.poll())
        for report in reports:
            self.taken[report.file] = report.stamp
            self.state = json.loads(json.dumps(report.state))
        return reports

    def drop(self, *arguments, **options):
        self.write(*arguments, **options)
        (report,) = self.poll()
        return report

    @property
    def history(self):
        return self.store.history("Aft")


@pytest.fixture
def collector(tmp_path):
    return lambda store=None, **keys: Collector(tmp_path, store, **keys).start()


@pytest.fixture
def wait(monkeypatch):
    """Moves both clocks on."""
    passed = [0]
    monkeypatch.setattr(time, "monotonic", lambda: sum(passed))
    monkeypatch.setattr(time, "time", lambda real=time.time: real() + sum(passed))
    return passed.append


@pytest.fixture
def in_oslo(monkeypatch):
    if not hasattr(time, "tzset"):
        pytest.skip("this system cannot change a process's zone")
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    sound = Recording("", (Channel("Aft", bearing_vibration(RIG, seconds=3)[0], 12e3, "g"),))
    sw.ForecastModel.train(sound, method="ridge", horizon=16, synthetic=True).save(folder / "f")
    runs = [
        sw.Specimen(f"{label} {n}", vibration(fault, 100 + n + 50 * len(label)), 12e3, label)
        for fault, label in (("healthy", "as built"), ("outer race", "pitted"))
        for n in range(6)
    ]
    sw.DiagnosisModel.train(runs).save(folder / "d")
    paths = {"forecast_model": str(folder / "f"), "diagnosis_model": str(folder / "d")}
    return paths | {"sound_labels": ["As built"]}


def alarms(report):
    return {check: finding.is_alarm for check, finding in report.findings.items()}


def said(report, check="recording"):
    return report.findings[check].verdict.text


def test_the_trend_is_that_of_the_same_folder_read_whole(collector):
    aft = collector(unit="g", scale=8, velocity="20-1000", limit=["RMS=2", "Kurtosis=9"])
    for number in range(18):
        aft.write(gain=1.2 ** max(0, number - 11), at=START - timedelta(days=number))
    reports = aft.poll()
    whole = sw.read_trend_history(aft.folder, unit="g", scale=8, velocity_band=(20, 1000))
    assert [each.file for each in reports] == sorted(at.name for at in aft.folder.iterdir())
    assert aft.history.to_frame().equals(whole.to_frame())
    expected = sw.assess_trend(whole, limits={"RMS": 2, "Kurtosis": 9}).conclusion
    assert reports[-1].findings["wear"].verdict == expected
    assert [alarms(reports[at])["wear"] for at in (11, -1)] == [False, True]
    assert (reports[0].time, aft.feed.checks) == (
        "2026-03-01 01:00:00",
        ("recording", "wear", "limit"),
    )
    assert aft.poll() == aft.start().poll() == []


def test_each_check_gives_its_own_result_and_one_that_fails_hides_no_other(collector, models):
    aft = collector(**DEFECTS, **models)
    assert aft.feed.checks == ("recording", "wear", "limit", "change", "defect", "diagnosis")
    assert alarms(aft.drop()) == dict.fromkeys(aft.feed.checks, False)
    faulty = aft.drop(fault="outer race")
    assert [alarms(faulty)[at] for at in ("change", "defect", "diagnosis")] == [True] * 3
    assert said(faulty, "defect").startswith("Outer race") and "Pitted" in said(faulty, "diagnosis")
    other = aft.drop(fault="outer race", rate=12_200)
    assert "12200 Hz" in said(other) and "learnt at 12,000 Hz" in said(other)
    assert alarms(other)["change"] is None and said(other, "change").startswith("Not checked")
    assert alarms(other)["recording"] and alarms(other)["defect"] and len(aft.history) == 2


def test_a_model_in_a_unit_gets_the_scaled_signal_and_passes_over_a_standstill(collector, models):
    aft = collector(forecast_model=models["forecast_model"], unit="g", scale=8)
    assert alarms(aft.drop(gain=0.001))["change"] is None
    assert alarms(aft.drop(gain=1 / 8))["change"] is False


def test_a_defect_in_every_other_recording_gives_one_alarm_also_over_restarts(collector):
    aft = collector(**DEFECTS, clear_after=3)
    faults = ["outer race", "healthy"] * 2 + ["healthy"] * 3
    found = [alarms(aft.start().drop(fault=fault))["defect"] for fault in faults]
    assert found == [True, None, True, None, None, False, False]


def test_a_standstill_changes_no_alarm_and_a_long_one_does_not_spoil_the_trend(collector, models):
    aft = collector(**DEFECTS, **models, clear_after=1)
    for fault in ("healthy", "healthy", "outer race"):
        aft.drop(fault=fault)
    for _ in range(25):
        report = aft.drop(gain=0.02)
        assert alarms(report) == {"recording": False} and "Standstill" in said(report)
    assert len(aft.history) == 6 and aft.state["to_clear"]["defect"] == 1
    assert [alarms(aft.drop())["wear"] for _ in range(4)] == [False] * 4


def test_a_feed_that_starts_in_port_knows_it_by_the_given_level(collector):
    aft = collector(standstill_below="0.2 m/s2", unit="g")
    assert "Standstill" in said(aft.drop(gain=0.1)) and aft.history is None
    assert "wear" in aft.drop().findings


def test_a_speed_channel_tells_a_standstill_from_a_dead_tacho(collector):
    aft = collector(speed="Tacho", geometry=DEFECTS["geometry"])
    assert "Standstill" in said(aft.drop("0.tdms", gain=0, rpm=0))
    assert alarms(aft.drop("1.tdms", "outer race", rpm=1500))["defect"]
    assert "Standstill" in said(aft.drop("2.tdms", gain=0.5, rpm=0))
    dead = aft.drop("3.tdms", "outer race", rpm=0)
    assert alarms(dead)["recording"] and "shows no speed" in said(dead) and "wear" in dead.findings
    assert aft.history.indicator("Speed").values == pytest.approx([1500, 0, np.nan], nan_ok=True)


def test_a_late_recording_joins_the_trend_and_changes_no_alarm(collector, wait):
    aft = collector(**DEFECTS)
    aft.drop()
    late = aft.drop("2026-02-01_0800.wav", "outer race")
    assert alarms(late) == {"recording": None} and len(aft.history) == 2
    wait(3 * 3600)
    assert "collector's clock" in said(stuck := aft.drop("2026-02-01_0900.wav"))
    assert alarms(stuck) == {"recording": True} and alarms(aft.drop())["recording"] is False


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda aft: aft.write().write_bytes(b""), "the file is empty"),
        (lambda aft: os.truncate(aft.write(), 9_000), "truncated"),
        (lambda aft: aft.write(gain=0), "is constant"),
        (lambda aft: aft.write(rate=24e3), "24000 Hz"),
        (lambda aft: aft.write("2026-03-05_0800.tdms"), "no channel 'Channel 1'"),
        (lambda aft: aft.write("2099-01-01_0800.wav"), "in the future"),
        (lambda aft: aft.write("03-04-2026_0800.wav"), "date_order"),
        (lambda aft: aft.write("fwd 2026-03-01_0100.wav"), "another recording has its time"),
        (lambda aft: np.savetxt(aft.folder / "bare.csv", vibration()), "key is rate"),
    ],
)
def test_a_bad_file_is_reported_once_and_the_next_good_one_clears_it(collector, spoil, cause):
    aft = collector()
    aft.drop()
    spoil(aft)
    (report,) = aft.poll()
    assert alarms(report) == {"recording": True} and cause in said(report)
    assert aft.poll() == [] and len(aft.history) == 1
    assert alarms(aft.drop()) == {"wear": False, "limit": False, "recording": False}


def test_a_slow_copy_is_read_when_it_is_whole(collector, wait):
    aft = collector(settle_s=5)
    whole = (path := aft.write()).read_bytes()
    for size, seconds in ((0, 4), (5_000, 4), (9_000, 30), (len(whole), 4)):
        path.write_bytes(whole[:size])
        assert aft.poll() == []
        wait(seconds)
        assert aft.poll() == []
    wait(2)
    assert [alarms(each)["recording"] for each in aft.poll()] == [False]
    os.truncate(aft.write(), 9_000)
    for seconds in (6, 50):
        assert aft.poll() == []
        wait(seconds)
    assert [alarms(each)["recording"] for each in aft.poll()] == [True]


def test_files_that_are_copied_in_any_order_are_taken_in_that_of_their_times(collector, wait):
    aft = collector(settle_s=5)
    for day in (3, 1, 4, 2):
        aft.write(f"2026-03-0{day}_0800.wav")
        assert aft.poll() == []
        wait(3)
    wait(3)
    assert [each.time[9] for each in aft.poll() if "wear" in each.findings] == list("1234")


def test_a_name_that_is_no_unicode_can_be_stored(collector):
    aft = collector()
    try:
        aft.write("a.wav").rename(aft.folder / "pump\udce4.wav")
    except (OSError, UnicodeError):
        pytest.skip("this file system takes only Unicode")
    (report,) = aft.poll()
    assert (report.file + said(report)).encode().count(b"pump") == 2 and aft.start().poll() == []


def test_a_file_that_changes_while_it_is_read_is_read_again(collector, monkeypatch):
    aft, read = collector(), recording_folder.read_recording
    aft.write("a.wav", at=START)
    with monkeypatch.context() as patch:
        racing = lambda *given, **keys: (read(*given, **keys), aft.write("a.wav"))[0]  # noqa: E731
        patch.setattr(recording_folder, "read_recording", racing)
        assert aft.poll() == []
    assert len(aft.poll()) == len(aft.history) == 1


def test_only_finished_recordings_of_the_pattern_are_taken_and_none_is_touched(collector):
    aft = collector(pattern="*AFT*")
    content = aft.write("2026/03/02/0800_aft.wav").read_bytes()
    for name in ("aft.wav.part", "aft.tmp", "aft.wav~", "~aft.wav", ".aft.wav", "fwd.wav"):
        (aft.folder / name).write_bytes(content)
    aft.write(".sync/aft.wav"), (aft.folder / "aft Thumbs.db").write_bytes(b"0")
    before = {path: path.stat().st_mtime_ns for path in aft.folder.rglob("*")}
    found = [(each.file, each.time) for each in aft.poll()]
    assert found == [("2026/03/02/0800_aft.wav", "2026-03-02 08:00:00")]
    assert before == {path: path.stat().st_mtime_ns for path in aft.folder.rglob("*")}
    (aft.folder / "aft.wav.part").rename(aft.folder / "2026/03/02/0900_aft.wav")
    assert [each.time for each in aft.poll()] == ["2026-03-02 09:00:00"]


def test_one_name_that_is_overwritten_adds_readings_unless_it_holds_the_time(collector):
    aft = collector()
    for hour in range(3):
        aft.drop("latest.wav", at=START + timedelta(hours=hour))
    os.utime(aft.folder / "latest.wav")
    assert len(aft.poll()) == 1 and np.diff(aft.history.hours) == pytest.approx([1, 1])
    aft.drop("2026-04-01_0800.wav", at=START)
    aft.drop("2026-04-01_0800.wav", gain=3)
    rms = aft.history.indicator("RMS").values
    assert len(rms) == 4 and rms[-1] > 2.5 * rms[0]


def test_files_of_one_moment_all_join_in_the_order_of_their_names(collector):
    aft = collector()
    for name in ("run10.wav", "run2.wav", "run1.wav"):
        aft.write(name, at=START)
    assert [each.file for each in aft.poll()] == ["run1.wav", "run2.wav", "run10.wav"]
    assert len(aft.history) == 3


@pytest.mark.parametrize("is_named_first", [True, False])
def test_local_names_and_modification_times_share_one_clock(collector, in_oslo, is_named_first):
    aft, noon = collector(), datetime(2026, 7, 1, 10, tzinfo=UTC)
    drops = [("2026-07-01_1100.wav", noon), ("plain.wav", noon)]
    for name, at in drops if is_named_first else drops[::-1]:
        aft.drop(name, at=at)
    assert aft.drop("2026-07-01.wav", at=noon + timedelta(hours=2)).time[11:16] == "14:00"
    assert np.diff(aft.history.hours) == pytest.approx([1, 2])


def test_the_zone_the_date_order_and_the_source_of_the_time_can_be_set(collector):
    aft = collector(zone="UTC+08:00", date_order="dmy")
    assert aft.drop("03-04-2026_0800.wav").time == "2026-04-03 08:00:00 UTC+08:00"
    assert aft.drop("a.wav", at=datetime(2026, 4, 3, 1, tzinfo=UTC)).time[11:16] == "09:00"
    aft.keys["time_from"] = "modified"
    at = datetime(2026, 4, 4, tzinfo=UTC)
    assert aft.start().drop("SN20200101.wav", at=at).time.startswith("2026-04-04 08:00")


def test_times_of_day_in_the_contents_run_past_midnight(collector):
    aft = collector(rate=12e3, channel="Column 5")
    for number, hour in enumerate((10, 17, 23, 4)):
        rows = [(hour, 0, 0, 1, each) for each in vibration(seed=number)[:500]]
        np.savetxt(path := aft.folder / f"acc{number}.csv", rows, "%g", ",")
        os.utime(path, (START.timestamp(),) * 2)
    assert len(aft.poll()) == 4 and np.diff(aft.history.hours) == pytest.approx([7, 6, 5])


def test_running_hours_in_names_make_a_trend_that_refuses_dates(collector):
    aft = collector()
    aft.write("pump_1300h.wav"), aft.write("pump_900h.wav")
    assert [each.time for each in aft.poll()] == ["900", "1300"] and not aft.history.dated
    assert "counts running hours" in said(aft.drop())


def test_two_bearings_share_a_file_by_channel(collector):
    aft = collector(channel="Aft", **DEFECTS)
    forward = collector(aft.store, bearing="Forward", channel="Forward", **DEFECTS)
    channels = Channel("Aft", vibration(), 12e3), Channel("Forward", vibration("inner race"), 12e3)
    write_recording(Recording("", channels), aft.folder / "both.tdms")
    assert [alarms(each.poll()[0])["defect"] for each in (aft, forward)] == [False, True]


def test_a_share_that_goes_and_comes_back_repeats_nothing(collector):
    aft = collector()
    aft.drop()
    away = aft.folder.rename(aft.root / "away")
    with pytest.raises(ConnectionError, match="share is connected"):
        aft.poll()
    aft.folder.mkdir()
    assert aft.poll() == []
    aft.folder.rmdir()
    with pytest.raises(ConnectionError):
        (restarted := copy(aft)).start().poll()
    away.rename(aft.folder)
    assert aft.poll() == restarted.poll() == [] and aft.drop()


def test_a_poll_looks_at_few_known_files_and_still_finds_one_that_changed(collector, monkeypatch):
    aft = collector()
    monkeypatch.setattr(recording_files, "_A_POLL", 10)
    for number in range(200):
        (path := aft.folder / f"{number}.wav").touch()
        aft.taken[path.name] = f"0:{path.stat().st_mtime_ns}"
    aft.write("7.wav")
    os.utime(aft.folder, (0, 0))
    aft.start()
    assert [each.file for _ in range(20) for each in aft.poll()] == ["7.wav"]
    looks, stat = [], os.stat
    with monkeypatch.context() as patch:
        patch.setattr(os, "stat", lambda *given, **keys: looks.append(1) or stat(*given, **keys))
        patch.setattr(os, "scandir", None)
        assert aft.poll() == []
    assert 0 < len(looks) < 35


@pytest.mark.parametrize("name", ["2026-03-09_0800.wav", "plain.wav"])
def test_a_recording_whose_report_was_lost_comes_again_alike(collector, project, name):
    aft = collector(ProjectTrends(project), **DEFECTS, synthetic=True)
    aft.drop(fault="outer race")
    aft.write(name)
    lost = list(aft.feed.poll())
    assert aft.start().poll() == lost and len(aft.history) == 2 and aft.history.synthetic


def test_an_uploaded_trend_is_continued_with_its_own_settings(collector, project):
    aft = collector(ProjectTrends(project), limit="Kurtosis=8")
    for gain in (9, 9, 9, 9, 1, 1):
        aft.write(f"run{aft.count}.wav", gain=gain)
    how = {"unit": "g", "scale": 8, "bands": [(100, 900)], "every_s": 3600}
    uploaded = sw.read_trend_history(aft.folder, **how)
    uploaded = replace(uploaded, name="Aft", dated=True, hours=uploaded.hours + 490_000)
    trends.save_history(project, uploaded, limits={"RMS": 3.0}, renewed_h=490_004.0)
    assert len(aft.start().poll()) == len(aft.history) == 6
    assert alarms(aft.drop())["wear"] is False
    trend = trends.load_trend(trends.TRENDS.require(project, "Aft"))
    assert trend.limits == {"RMS": 3.0, "Kurtosis": 8.0} and len(trend.history) == 3
    band = trend.history.indicator("Band 100–900 Hz")
    assert band.unit == "g" and band.values[-1] == pytest.approx(band.values[0], rel=0.3)
    with pytest.raises(InputError, match="measured in other bands"):
        collector(aft.store, velocity="10-1000")


def test_a_renewal_clears_the_old_bearings_alarms(collector, project):
    aft = collector(ProjectTrends(project), **DEFECTS, limit=0.1)
    aft.drop(fault="outer race")
    assert alarms(aft.drop()) == {"wear": True, "limit": True, "defect": None, "recording": False}
    item = trends.TRENDS.require(project, "Aft")
    trends.save_settings(project, item, renewed_h=aft.history.hours[-1])
    assert alarms(aft.drop()) == dict.fromkeys(aft.feed.checks, False)


def temperature(hour, value, name="Pad 1", unit="°C"):
    column = Indicator(name, unit, np.array([value], float))
    return TrendHistory("Aft", np.array([hour], float), True, (column,))


@pytest.mark.parametrize("is_stored", [True, False])
def test_a_store_takes_new_tags_other_units_and_a_reading_twice(collector, project, is_stored):
    store = ProjectTrends(project) if is_stored else MemoryTrends()
    store.join(temperature(1, 50), {"Pad 1": 75})
    store.join(temperature(1, 51), {})
    store.join(temperature(1e6, 52, "Oil"), {"Oil": 60})
    trend = store.join(temperature(2, 122, unit="°F"), {"Pad 1": 176})
    assert trend.history.indicator("Pad 1").values[:2] == pytest.approx([51, 50])
    assert trend.limits == pytest.approx({"Pad 1": 80, "Oil": 60})
    assert "wear" in collector(store).drop().findings


@pytest.mark.parametrize("exists", [True, False])
def test_a_save_on_the_page_at_the_same_moment_loses_nothing(project, monkeypatch, exists):
    store, assessed = ProjectTrends(project), feed_trends.assessed
    item = trends.save_history(project, temperature(1, 50)) if exists else None

    def overtaken(*arguments):
        monkeypatch.undo()
        trends.save_history(project, temperature(2, 51), item, least_rise_k=5.0)
        return assessed(*arguments)

    monkeypatch.setattr(feed_trends, "assessed", overtaken)
    store.join(temperature(3, 52), {"Pad 1": 75})
    (trend,) = map(trends.load_trend, trends.TRENDS.items(project))
    assert trend.history.hours.tolist() == [2, 3]
    assert (trend.least_rise_k, trend.limits) == (5, {"Pad 1": 75})


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"folder": "dorp"}, "no folder"),
        ({"geometry": DEFECTS["geometry"]}, "needs the shaft's speed"),
        (DEFECTS | {"speed": "Tacho"}, "either rpm or speed"),
        (DEFECTS | {"rpm": -5}, "no shaft speed"),
        ({"rpm": 900, "orders": "bpfo=3"}, "lacks bpfi"),
        ({"velocity": "1000-10"}, "no band"),
        ({"limit": "Velocity=7.1"}, "no indicator 'Velocity'"),
        ({"limit": 0}, "no level"),
        ({"zone": "Atlantis"}, "no zone"),
        ({"forecast_model": "absent.model"}, "absent.model"),
        ({"sound_labels": []}, "Choose sound_labels from 'as built'"),
        ({"sound_labels": ["fine"]}, "no label 'fine'"),
    ],
)
def test_a_wrong_set_up_is_refused_at_the_start(collector, models, keys, cause):
    with pytest.raises(InputError, match=cause):
        collector(**(models if "sound_labels" in keys else {}) | keys)
