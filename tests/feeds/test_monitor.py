"""What a feed makes of its rows. No thread runs here: pieces go straight to the monitor."""

import json
import time

import numpy as np
import pandas as pd
import pytest

import shaftwright as sw
from shaftwright.errors import InputError
from shaftwright.feeds.feed_file import Feed
from shaftwright.feeds.monitor import STATE, FeedMonitor
from shaftwright.feeds.runner import source_tasks
from shaftwright.feeds.status import FeedSetup, FeedStatus
from shaftwright.loads.twin import service_log
from shaftwright.workspace.project import to_json
from tests.feeds.driving import START, append, plant, write_feed


class Replay:
    """Each piece is read by a feed that starts anew from the stored state."""

    def __init__(self, path):
        self.path, self.state, self.events, self.rows = path, {}, [], []

    def take(self, frame):
        append(self.path.with_name("log.csv"), frame)
        self.monitor = FeedMonitor(Feed.read(self.path), self.state)
        for readings in source_tasks(self.monitor, None)[0].poll():
            self.monitor.take(readings)
        self.events += self.monitor.advise(self.monitor.changes.events)
        self.rows += self.monitor.changes.rows
        self.state = json.loads(to_json(STATE.dump_python(self.monitor.state)))
        return self

    @property
    def said(self):
        return [(at.event, at.name, at.kind, at.seconds - START.timestamp()) for at in self.events]

    def status(self, later_s=0):
        now = time.time() + later_s
        return FeedStatus(FeedSetup((), 1), self.monitor.snapshot, now, now, False, [], 0)

    def states(self, later_s=0):
        return dict(self.status(later_s).value_table()[["Name", "State"]].to_numpy())


@pytest.mark.parametrize(("rig", "step_s"), [("paper", 1), ("paper", 300), ("small", 60)])
def test_a_log_and_a_feed_give_the_same_alarms_on_the_same_rows(tmp_path, rig, step_s):
    made = plant(rig)
    faults = {"dead": "C8", "drifts_ue": {"C3": 3.0}} if rig == "paper" else {}
    log = service_log(made.twin, 900, step_s=step_s, wander=0.8, **faults)
    frame, path = log.table, made.feed_file(tmp_path)
    frame.iloc[700:790, 1:] = frame.iloc[700, 1:].to_numpy()
    frame.iloc[100, 3] = np.nan
    low, high = np.quantile(log.true_loads_kg, [0.2, 0.8], axis=0)
    limits = sw.LoadLimits(made.model.rig.loads, made.model.rig.load_units, low, high)
    limits.frame("load").to_csv(tmp_path / "limits.csv", index=False)

    feed = Replay(path)
    for rows in np.split(np.arange(900), [1, 2, 3, 150, 151, 400, 720, 788]):
        feed.take(frame.iloc[rows])
    watch = sw.monitor_loads(made.model, tmp_path / "log.csv", limits, out=tmp_path / "out.csv")

    alarms = {(at.name, at.kind, at.seconds) for at in feed.events if at.event == "alarm"}
    assert len(alarms) == watch.alarms > 4
    assert alarms == {
        (at.load, f"too {at.side}", at.start_seconds) for at in watch.spells if at.is_alarm
    }
    found = {(at.name, at.kind, at.seconds) for at in feed.events if at.event == "fault"}
    assert found == {(at.sensor, at.kind, at.seconds) for at in watch.faults}
    assert {at[0] for at in found} == {"Controller", *("C8", "C3")[: len(faults)]}
    stored = np.vstack([at.values for at in feed.rows])[:, -3 * len(low)]
    written = pd.read_csv(tmp_path / "out.csv").iloc[:, 1]
    assert stored[~np.isnan(stored)][:690] == pytest.approx(written[:690], abs=1e-3)


def test_the_advice_on_an_alarm_cures_the_twin_and_clears_the_alarm(tmp_path):
    made = plant()
    feed = Replay(made.feed_file(tmp_path)).take(made.table(range(20), np.arange(20) >= 10))
    assert feed.said == [("alarm", made.load, "too high", 10)]
    advised = np.array([at["advised_MPa"] for at in feed.events[0].advice["springs"]])
    assert feed.status().advice_table()["Set to [MPa]"].tolist() == pytest.approx(advised)

    after = made.twin.measure(np.tile(advised, (12, 1)), made.rng)
    assert after[f"{made.load} [kg]"].max() < made.high
    after.insert(0, "Time", START + pd.to_timedelta(range(20, 32), unit="s"))
    feed.take(after.iloc[:, :-3])

    assert feed.said[1:] == [("cleared", made.load, "too high", 30)]
    assert feed.status().advice is None


def test_a_gauge_counts_again_once_it_is_mended(tmp_path):
    made = plant()
    frame = made.table(60 * np.arange(900), False)
    frame.loc[200:299, "C2 [µε]"] = np.nan
    frame.loc[400:599, "C5 [µε]"] += 3

    feed = Replay(made.feed_file(tmp_path)).take(frame.drop(columns="C9 [µε]"))

    assert [at[:3] for at in feed.said] == [
        (event, *fault)
        for fault in (("C2", "dead"), ("C5", "drifting"))
        for event in ("fault", "cleared")
    ]


def test_a_spring_without_a_possible_reading_makes_the_loads_unknown(tmp_path):
    made = plant("small")
    frame, spring = made.table(range(40), False), made.model.rig.springs[2]
    frame.loc[10:19, f"{spring} [MPa]"] = 9999
    feed = Replay(made.feed_file(tmp_path)).take(frame[:10])
    assert feed.states()[made.load] == "Inside" and feed.states(31)[made.load] == "Unknown"

    feed.take(frame[10:20])
    assert feed.states()[made.load] == feed.states()[spring] == "Unknown"
    assert "9999 MPa" in feed.events[0].detail
    feed.take(frame[20:])

    assert feed.said == [
        ("fault", spring, "bad quality", 10),
        ("cleared", spring, "bad quality", 23),
    ]
    assert feed.states()[made.load] == "Inside"


def temperatures(values, **others):
    times = START + pd.to_timedelta(range(len(values)), unit="s")
    return pd.DataFrame({"Time": times, "Aft [°F]": values, **others})


def test_a_tag_is_judged_in_its_own_unit_with_its_own_delay_and_dead_band(tmp_path):
    tag = {"name": "aft", "unit": "°C", "high": 65, "delay_s": 5, "dead_band": 5}
    feed = Replay(write_feed(tmp_path, source={"file": "log.csv", "tag": [tag]}))
    celsius = np.repeat([50, 70, 50, 70, 62, 58], [5, 4, 20, 5, 20, 11])

    feed.take(temperatures(celsius * 1.8 + 32))

    assert feed.said == [("alarm", "aft", "too high", 29), ("cleared", "aft", "too high", 64)]
    assert feed.monitor.snapshot.values["aft"].value == pytest.approx(58)


@pytest.mark.parametrize("code", [-9999, -500, 3276.7])
def test_a_broken_sensor_does_not_clear_its_alarm_which_ends_with_its_peak(tmp_path, code):
    source = {"file": "log.csv", "tag": [{"name": "Aft", "unit": "°F", "high": 150}]}
    values = np.repeat([160, 190, code, 100], [5, 1, 40, 11])

    feed = Replay(write_feed(tmp_path, source=source)).take(temperatures(values))

    assert [(at[0], at[2]) for at in feed.said] == [
        *(("alarm", "too high"), ("fault", "bad quality")),
        *(("cleared", "bad quality"), ("cleared", "too high")),
    ]
    assert feed.events[-1].detail == "Its highest was 190 °F."


def test_a_clock_that_stands_is_a_fault(tmp_path, monkeypatch):
    monkeypatch.setattr("shaftwright.feeds.monitor._CLOCK_STANDS_S", 0)
    path = write_feed(tmp_path, source={"file": "log.csv", "tag": [{"name": "Aft"}]})
    monitor = FeedMonitor(Feed.read(path), {})
    (task,) = source_tasks(monitor, None)
    for row in (0, 0, 1):
        append(tmp_path / "log.csv", temperatures([120.0] * 2)[row : row + 1])
        monitor.take(*task.poll())

    said = [(at.event, at.kind) for at in monitor.changes.events]
    assert said == [("fault", "clock stands"), ("cleared", "clock stands")]


def test_a_slow_tag_may_be_blank_but_not_for_too_long(tmp_path):
    source = {"file": "log.csv", "tag": [{"name": "Aft"}]}
    values = np.where((np.arange(100) % 10 == 0) & (np.arange(100) < 55), 120.0, np.nan)

    feed = Replay(write_feed(tmp_path, source=source)).take(temperatures(values))

    assert feed.said == [("fault", "Aft", "bad quality", 51)] and feed.states() == {
        "Aft": "Unknown"
    }


def test_a_heartbeat_that_stops_makes_every_value_old(tmp_path):
    tags = [{"name": "Aft", "unit": "°F", "high": 150}, {"name": "Scan", "heartbeat": True}]
    path = write_feed(tmp_path, stale_after_s=5, source={"file": "log.csv", "tag": tags})
    frame = temperatures([120.0] * 30, Scan=np.r_[0:10, [9] * 10, 10:20])

    feed = Replay(path).take(frame[:20])
    assert feed.states() == {"Aft": "Unknown"}
    feed.take(frame[20:])

    assert feed.said == [("fault", "Scan", "frozen", 9), ("cleared", "Scan", "frozen", 20)]
    assert feed.states() == {"Aft": "Inside"} and sum(len(at.seconds) for at in feed.rows) == 24


def test_an_alarm_ends_when_its_limit_or_its_tag_is_taken_away(tmp_path):
    made = plant("small")
    source = {"file": "log.csv", "tag": [{"name": "Aft oil", "unit": "°C", "high": 65}]}
    frame = made.table(range(40), True).assign(**{"Aft oil [°C]": 70})
    feed = Replay(made.feed_file(tmp_path, source)).take(frame[:5])
    made.feed_file(tmp_path)
    feed.take(frame[5:10])
    (tmp_path / "limits.csv").write_text(f"load,high [kg]\n{made.load},\n")
    feed.take(frame[10:])

    assert [at[0] for at in feed.said if at[1] == "Aft oil"] == ["alarm", "cleared"]
    assert [at[0] for at in feed.said if at[1] == made.load] == ["alarm", "cleared"]


def test_an_edit_that_is_refused_ends_no_alarm_and_a_harmless_one_is_not_refused(tmp_path):
    made, oil = plant("small"), {"name": "Oil", "unit": "°C", "high": 65}
    frame = made.table(range(30), True).assign(**{"Oil [°C]": 70})
    frame.loc[10:, "P3 [MPa]"] = -6.0
    feed = Replay(made.feed_file(tmp_path, {"file": "log.csv", "tag": [oil]})).take(frame[:10])

    made.feed_file(tmp_path, {"file": "log.csv", "tag": [oil | {"high": 66}]})
    feed.take(frame[10:20])
    made.feed_file(tmp_path, {"file": "log.csv", "tag": [{"name": "P1", "scale": 100}]})
    with pytest.raises(InputError, match="'P1'"):
        feed.take(frame[20:])

    assert [at[0] for at in feed.said] == ["alarm", "alarm", "fault"]
    assert feed.monitor.changes.events == []


@pytest.mark.parametrize("has_heartbeat", [False, True])
def test_steady_pressures_hide_no_hot_bearing(tmp_path, has_heartbeat):
    made, rows = plant("small"), np.arange(200)
    frame = made.table(rows, False)
    frame.iloc[70:, 1:] = frame.iloc[70, 1:].to_numpy()
    frame = frame.assign(**{"Oil [°C]": 50 + (rows - 180).clip(0) * 2, "Scan": rows})
    tags = [{"name": "Oil", "unit": "°C", "high": 65}, {"name": "Scan", "heartbeat": True}]
    path = made.feed_file(tmp_path, {"file": "log.csv", "tag": tags[: 1 + has_heartbeat]})

    feed = Replay(path).take(frame[:150])
    assert (feed.states()["Oil"] == "Unknown") != has_heartbeat
    feed.take(frame[150:])

    assert [at[2] for at in feed.said] == ["frozen", "too high"][has_heartbeat:]
    assert feed.states()["Oil"] == "Too high"
    assert (feed.states()[made.load] == "Unknown") != has_heartbeat


@pytest.mark.parametrize(
    ("factor", "message"), [(10, "no air spring here holds"), (0.1, "0.1 times its levelled")]
)
def test_pressures_in_a_wrong_unit_are_refused_at_the_start(tmp_path, factor, message):
    frame = plant("small").table(range(5), False)
    frame.iloc[:, 1:] *= factor

    with pytest.raises(InputError, match=message):
        Replay(plant("small").feed_file(tmp_path)).take(frame)
