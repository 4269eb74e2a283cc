"""Whole feeds, against real servers and files that fail in the ways that real ones do."""

import signal
import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shaftwright.errors import InputError
from shaftwright.workspace.areas import feeds, trends
from shaftwright.workspace.feed_store import FEEDS
from shaftwright.workspace.vessel import overview
from tests.feeds import driving
from tests.feeds.driving import append, plant, running, stored_feed, stored_table, until, write_feed
from tests.feeds.servers import ModbusServer, OpcUaServer

QUICK = {"stale_after_s": 1, "delay_s": 0.2}
POLLED = {"every_s": 0.05, "timeout_s": 2}


@pytest.fixture(params=[ModbusServer, OpcUaServer])
def controller(request):
    values = {name: 1000 * mpa for name, mpa in plant("small").pressures().items()}
    units = dict.fromkeys(values, "kPa") | {"Oil": "°C"}
    with request.param(values | {"Oil": 50.0}, units) as server:
        yield server


def test_a_controller_is_overloaded_fails_stalls_stops_and_returns(controller, tmp_path, project):
    made = plant("small")
    path = made.feed_file(tmp_path, controller.source | POLLED, **QUICK)

    with running(path, project) as events:
        feed = stored_feed(project)
        until(lambda: feed.status().conclusion.headline == "No alarm")
        loads = feed.status().value_table().set_index("Name")["Value"]
        assert loads[made.load] == pytest.approx(made.states.load_kg[0, 0], abs=10)

        controller.set({name: 1000 * mpa for name, mpa in made.pressures(True).items()})
        assert events.expect("alarm", made.load)["advice"]["springs"]
        controller.set_bad("Oil")
        events.expect("fault", "Oil", "bad quality")
        controller.set({"Oil": 51.0})
        events.expect("cleared", "Oil")
        for fail, mend in (
            (controller.stall, controller.resume),
            (controller.stop, controller.start),
        ):
            fail()
            until(
                lambda: (
                    {"silent", "connection lost"} <= {at.kind for at in feed.status().open_alarms}
                )
            )
            assert feed.status().value_table()["Value"].isna().all()
            assert feed.status().advice is None
            mend()
            until(lambda: [at.kind for at in feed.status().open_alarms] == ["too high"])

    said = events.all()
    assert said.count(("alarm", made.load, "too high")) == 1
    assert said.count(("stale", "Source", "silent")) == said.count(("resumed", "Source", "silent"))
    assert len(feed.alarm_log()) == sum(at[0] in ("alarm", "fault", "stale") for at in said)
    assert stored_table(project)["Time"].is_unique


def test_an_unknown_tag_is_named_at_the_start_and_nothing_is_stored(
    controller, tmp_path, project, cli
):
    source = controller.source
    source["tag"][-1] |= {"register": 41001} if "modbus" in source else {"node": "ns=2;s=Nil"}
    where = "--project", project.name, "--workspace", project.workspace.root

    refused = cli("feed", "run", plant("small").feed_file(tmp_path, source), *where)

    assert refused.code == 2 and "'Oil'" in refused.err and len(refused.err.splitlines()) == 1
    assert project.items() == []


def test_a_controller_that_starts_after_the_feed_is_waited_for(tmp_path):
    with ModbusServer({"Oil": 70.0}) as server:
        source = server.source | POLLED
        source["tag"][0]["high"] = 65
        server.stop()
        with running(write_feed(tmp_path, **QUICK, source=source)) as events:
            events.expect("fault", "Source", "connection lost")
            server.start()
            events.expect("alarm", "Oil")


def test_a_killed_feed_loses_and_doubles_nothing(tmp_path, project):
    made, log, rng = plant(), tmp_path / "log.csv", np.random.default_rng(0)
    rows = np.arange(6_000)
    frame, path = made.table(rows, rows // 100 % 2), made.feed_file(tmp_path)
    pieces = np.array_split(rows, 120)
    append(log, frame.iloc[pieces.pop(0)])

    for kill in range(3):
        with driving.process(path, project):
            began = time.time()
            until(lambda at=began: stored_feed(project).status().seen_at > at)
            for _ in range(rng.integers(15, 25)):
                append(log, frame.iloc[pieces.pop(0)])
                time.sleep(0.02)
        append(log, frame.iloc[pieces.pop(0)])
        if kill == 1:
            log.rename(tmp_path / "log.csv.1")
            append(log, frame.iloc[pieces.pop(0)])
    feed = stored_feed(project)
    dead = replace(feed.status(), now=time.time() + 7)
    assert (dead.conclusion.headline, dead.conclusion.state) == ("The feed is not running", "bad")
    assert dead.value_table()["Value"].isna().all()
    append(log, frame.iloc[np.concatenate(pieces)])
    with running(path, project):
        until(lambda: feed.status().snapshot.seconds == frame["Time"].iloc[-1].timestamp())

    stored = stored_table(project)
    assert pd.to_datetime(stored["Time"]).tolist() == frame["Time"].tolist()
    assert stored["V5 [MPa]"].to_numpy() == pytest.approx(frame["V5 [MPa]"].to_numpy(), rel=1e-6)
    logged = feed.alarm_log()[::-1]
    assert [at.time for at in logged if at.event == "alarm"] == list(
        map(str, frame["Time"][100::200])
    )
    assert [at.kind for at in logged if at.event != "alarm"] == ["not running"] * 3


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signal")
def test_the_command_prints_each_event_and_stops_when_told(tmp_path, project):
    made, log = plant("small"), tmp_path / "log.csv"
    append(log, made.table(range(20), np.arange(20) >= 10))
    path = made.feed_file(tmp_path, stale_after_s=1)

    with driving.process(path, project) as events:
        alarm = events.expect("alarm")
        events.expect("stale")
        with pytest.raises(InputError, match="already running"):
            feeds.run_feed(path, project)
        append(log, made.table(range(20, 40), False))
        events.expect("resumed")
        events.expect("cleared")
        events.process.send_signal(signal.SIGTERM)
        assert events.process.wait() == 0

    assert (alarm["name"], alarm["time"]) == (made.load, "2026-03-02 00:00:10")
    assert overview(project)["Live"][0].verdict.headline == "The feed is not running"


def test_tags_join_their_trends_once(tmp_path, project, monkeypatch):
    monkeypatch.setattr("shaftwright.workspace.areas.tag_trends._EVERY_S", 0.05)
    minutes = np.arange(305)
    frame = pd.DataFrame({"Time": driving.START + pd.to_timedelta(minutes, unit="min")})
    frame = frame.assign(**{"Aft [°C]": 40 + minutes / 100, "Pad [°C]": 55.0, "Speed [rpm]": 90})
    tags = [
        {"name": "Aft", "unit": "°C", "high": 65},
        {"name": "Pad", "trend": "Thrust"},
        {"name": "Speed"},
    ]
    path = write_feed(tmp_path, source={"file": "log.csv", "tag": tags})

    def history(name):
        return (item := trends.TRENDS.get(project, name)) and trends.load_history(item)

    ahead = frame[:11].assign(Time=frame["Time"] + pd.Timedelta(days=30))
    for rows, count in ((frame[:120], 11), (ahead, 13), (frame[120:], 31)):
        append(tmp_path / "log.csv", rows)
        with running(path, project):
            until(lambda count=count: len(history("Thrust") or ()) == count)

    assert history("feed").indicator("Aft").values[:30] == pytest.approx(
        40.045 + np.arange(30) / 10
    )
    assert [at.name for at in history("Thrust").columns] == ["Pad", "Speed"]
    assert trends.TRENDS.load(trends.TRENDS.get(project, "feed")).limits == {"Aft": 65}


def test_recordings_raise_alarms_beside_a_log_and_are_taken_once(tmp_path, project):
    from shaftwright.files.recordings import Channel, Recording, write_recording
    from shaftwright.signals.synthetic import EXAMPLE_ORDERS, BearingRig, bearing_vibration

    def drop(day, fault):
        (samples,) = bearing_vibration(rig := BearingRig(channels=1), fault, seconds=2, seed=day)
        recording = Recording("", (Channel("Aft", samples, rig.rate_hz, "g"),))
        write_recording(recording, tmp_path / "drop" / f"2026-03-0{day}_0800.tdms")

    (tmp_path / "drop").mkdir()
    orders = ",".join(f"{key}={value}" for key, value in vars(EXAMPLE_ORDERS).items())
    folder = {"bearing": "Aft", "folder": "drop", "settle_s": 0, "stale_after_s": 1}
    folder |= {"rpm": BearingRig().speed_rpm, "orders": orders}
    append(tmp_path / "log.csv", plant("small").table(range(5), False))
    path = plant("small").feed_file(tmp_path, recordings=[folder])
    drop(1, "healthy")

    with running(path, project) as events:
        events.expect("stale", "Aft")
        drop(2, "outer race")
        assert "outer race" in events.expect("alarm", "Aft", "defect")["detail"].lower()
    with running(path, project) as events:
        drop(3, "outer race")
        until(lambda: "03-03" in stored_feed(project).status().snapshot.recordings["Aft"].time)
        assert stored_feed(project).status().conclusion.state == "bad"

    assert ("alarm", "Aft", "defect") not in events.all()
    assert len(trends.load_history(trends.TRENDS.get(project, "Aft"))) == 3


def test_the_demo_raises_one_alarm_and_its_advice_clears_it(project):
    for _ in range(2):
        told = []
        feeds.play_demo(project, lambda _, words, told=told: told.append(words), speed=50)

    (item,) = FEEDS.items(project)
    (alarm,) = stored_feed(project, item.name).alarm_log()
    assert item.synthetic and alarm.kind == "too high" and alarm.cleared
    assert told[-1] == "The alarm has cleared."
    assert set(stored_table(project, item.name)["Synthetic"]) == {"yes"}
    assert overview(project)["Live"][0].verdict.state == "neutral"
