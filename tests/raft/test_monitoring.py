import tracemalloc

import numpy as np
import pandas as pd
import pytest

from shaftwright.errors import InputError
from shaftwright.files.tables import Table
from shaftwright.loads import log
from shaftwright.loads.limits import Limits
from shaftwright.loads.monitoring import monitor
from shaftwright.loads.twin import service_log

ROWS = 600


@pytest.fixture(scope="module")
def sound(twin):
    return service_log(twin, ROWS, wander=0.5)


def watch_of(model, frame, limits=None, piece=ROWS, **options):
    tables = [
        Table.from_frame(frame[at : at + piece], "log.csv") for at in range(0, len(frame), piece)
    ]
    return monitor(model, lambda: tables, limits, **options)


def error_kg(watch, true_loads):
    return np.abs(np.array([series.mean for series in watch.series]).T - true_loads).mean()


def test_a_sound_log_names_no_sensor_and_follows_the_true_loads(model, sound):
    watch = watch_of(model, sound.table)

    assert watch.faults == [] and watch.rows == ROWS
    assert error_kg(watch, sound.true_loads_kg) < 2
    assert watch.conclusion.headline.startswith("No limits")


def test_a_dead_and_a_drifting_gauge_are_named_and_left_out(twin, model):
    faulty = service_log(twin, ROWS, wander=0.5, dead="C8", drifts_ue={"C3": 3.0})

    watch = watch_of(model, faulty.table)

    found = {fault.sensor: fault for fault in watch.faults}
    assert {name: at.kind for name, at in found.items()} == {"C8": "dead", "C3": "drifting"}
    assert watch.when(found["C8"].seconds).startswith("2026-03-02 16:4")
    assert watch.when(found["C3"].seconds).startswith("2026-03-03")
    without = watch_of(model, faulty.table.drop(columns=["C3 [µε]", "C8 [µε]"]))
    assert watch.series[0].mean[450:] == pytest.approx(without.series[0].mean[450:])
    assert error_kg(watch, faulty.true_loads_kg) < 2


def test_a_gauge_that_goes_blank_is_dead_and_a_spike_is_only_dropped(model, sound):
    frame = sound.table.copy()
    frame.loc[400:, "C2 [µε]"] = np.nan
    frame.loc[50, "C7 [µε]"] += 40

    watch = watch_of(model, frame)

    assert [(at.sensor, at.kind) for at in watch.faults] == [("C2", "dead")]
    assert any("'C7'" in note for note in watch.notes)
    assert abs(watch.series[2].mean[50] - sound.true_loads_kg[50, 2]) < 8


def test_a_faulty_pressure_sensor_is_not_blamed_on_the_gauges(model, sound):
    frame = sound.table.copy()
    frame.loc[300:, "V8 [MPa]"] += 0.15

    watch = watch_of(model, frame)

    assert [(at.sensor, at.kind) for at in watch.faults] == [("V8", "disagrees")]
    assert "lower than logged" in watch.faults[0].detail and watch.conclusion.state == "caution"


def test_a_coarse_logger_on_a_quiet_raft_has_no_dead_gauge(twin, model):
    frame = service_log(twin, ROWS, wander=0).table
    gauges = frame.filter(like="µε").columns
    frame[gauges] = frame[gauges].round(0)

    assert watch_of(model, frame).faults == []


def test_a_leak_raises_an_alarm_when_the_true_load_crosses_its_limit(twin, model, tmp_path):
    leaking = service_log(twin, ROWS, wander=0, leaks={"V7": 0.4})
    high = leaking.true_loads_kg[450, 0]
    limits = Limits(model.rig.loads, ("kg",) * 3, np.full(3, -np.inf), np.r_[high, np.inf, np.inf])

    watch = watch_of(model, leaking.table, limits, piece=170, out=tmp_path / "loads.csv")

    written = pd.read_csv(tmp_path / "loads.csv", parse_dates=["Time"])
    assert written["Time"].tolist() == leaking.table["Time"].tolist()
    assert not written["Alarm"][:430].any() and written["Alarm"][470:].all()
    assert (watch.alarms, watch.conclusion.state) == (1, "bad")
    assert watch.conclusion.headline == "Aft radial is too high at the end of the log"
    assert watch.spells[0].excess == pytest.approx(leaking.true_loads_kg[-1, 0] - high, abs=5)


def test_every_alarm_is_counted_though_only_the_worst_are_kept(small_model):
    rig, usual = small_model.rig, small_model.reference_mpa
    spring = small_model.sensitivity(usual)[0].argmax()
    pressures = np.tile(usual, (900, 1)) + 1e-5 * np.arange(900)[:, None] % 2e-5
    pressures[::3, spring] *= np.linspace(1.15, 1.3, 300)
    frame = pd.DataFrame(pressures, columns=[f"{name} [MPa]" for name in rig.springs])
    loads = small_model.predict(pressures).loads[:, 0]
    high = np.r_[loads[0] - 1, np.inf]
    limits = Limits(rig.loads, rig.load_units, np.full(2, -np.inf), high)

    watch = watch_of(small_model, frame.assign(**{"t [h]": np.arange(900.0)}), limits, piece=70)

    assert watch.alarms == 300
    assert [at.excess for at in watch.spells] == pytest.approx(loads[300::3] - high[0])


def test_time_may_be_split_elapsed_or_newest_first(model, sound):
    frame, plain = sound.table, watch_of(model, sound.table)
    split = frame.assign(Date=frame["Time"].dt.strftime("%d.%m.%Y"), Time=frame["Time"].dt.time)
    elapsed = frame.drop(columns="Time").assign(**{"t [min]": 5.0 * np.arange(ROWS)})

    for other in (split, frame[::-1]):
        watch = watch_of(model, other)
        assert (watch.latest.seconds, watch.notes) == (plain.latest.seconds, plain.notes)
        assert watch.series[0].mean == pytest.approx(plain.series[0].mean)
    assert watch_of(model, elapsed).latest.seconds == 300 * (ROWS - 1)


def test_a_log_without_time_or_a_spring_is_refused_and_writes_nothing(model, sound, tmp_path):
    with pytest.raises(InputError, match="no column gives the time"):
        watch_of(model, sound.table.drop(columns="Time"))
    with pytest.raises(InputError, match="'V4' lacks most"):
        watch_of(model, sound.table.assign(**{"V4 [MPa]": np.nan}), out=tmp_path / "loads.csv")
    assert not list(tmp_path.iterdir())


def test_a_pressure_sensor_that_fails_leaves_the_end_in_doubt(model, sound):
    frame = sound.table.copy()
    frame.loc[400:, "V4 [MPa]"] = np.nan

    for rows in (frame, frame[::-1]):
        watch = watch_of(model, rows, piece=150)
        assert (
            watch.conclusion.state == "caution"
            and "newest 200 rows give no loads" in watch.conclusion.detail
        )


def test_shuffled_and_repeated_times_give_the_ordered_logs_alarm(twin, model):
    leaking = service_log(twin, 1800, wander=0, leaks={"V7": 0.4})
    high = np.r_[leaking.true_loads_kg[1400, 0], np.inf, np.inf]
    limits = Limits(model.rig.loads, ("kg",) * 3, np.full(3, -np.inf), high)
    frame = pd.concat([leaking.table, leaking.table[:3]]).sort_values("Time", kind="stable")

    plain = watch_of(model, frame, limits, piece=2000)
    shuffled = watch_of(model, frame.sample(frac=1, random_state=0), limits, piece=300)

    assert plain.notes == ["The time repeats in 3 rows. Each reading counts."]
    assert "out of order" in shuffled.notes[-1]
    pd.testing.assert_frame_equal(shuffled.spell_table(), plain.spell_table(), atol=1e-6)
    assert shuffled.series[0].mean == pytest.approx(plain.series[0].mean)


def test_the_order_of_day_and_month_may_show_late_in_the_log(model, sound):
    times = pd.date_range("2026-03-02", periods=ROWS, freq="h")
    frame = sound.table.assign(Time=times.strftime("%m/%d/%Y %H:%M"))

    watch = watch_of(model, frame, piece=100)

    assert watch.when(watch.latest.seconds) == "2026-03-26 23:00:00" and watch.notes == []


def test_a_rig_without_gauges_is_watched_from_its_pressures(small_twin, small_model):
    logged = service_log(small_twin, ROWS, wander=0.5)

    watch = watch_of(small_model, logged.table)

    assert watch.faults == [] and error_kg(watch, logged.true_loads_kg) < 3


def test_memory_does_not_grow_with_the_logs_length(model, sound, monkeypatch):
    monkeypatch.setattr(log, "SAMPLE_ROWS", 500)
    piece = Table.from_frame(sound.table.assign(Time=0.0).rename(columns={"Time": "t [s]"}), "log")

    def peak(pieces):
        tracemalloc.start()
        assert monitor(model, lambda: [piece] * pieces).rows == ROWS * pieces
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(20) < 1.2 * peak(2)


def test_incomplete_rows_of_a_long_file_are_named_and_left_out(twin, model, tmp_path):
    frame = service_log(twin, 14_000).table
    spoilt, path = frame.astype(object), tmp_path / "log.csv"
    faults = {5: "", 9000: "", 9001: 9.9e37, 12_000: -9999, 13_500: "ERR"}
    spoilt.loc[list(faults), "V4 [MPa]"] = list(faults.values())
    spoilt.loc[11_000, "Time"], spoilt.loc[20, "C1 [µε]"] = "", "OVER"
    spoilt.loc[13_990] = list(frame.columns)
    spoilt.to_csv(path, index=False)
    frame.loc[20, "C1 [µε]"] = np.nan
    frame.drop([*faults, 11_000, 13_990]).to_csv(tmp_path / "clean.csv", index=False)

    watch, clean = monitor(model, path), monitor(model, tmp_path / "clean.csv")

    assert (watch.rows, watch.rows_left_out, watch.conclusion.state) == (
        13_993,
        7,
        clean.conclusion.state,
    )
    assert "'V4': 6 rows, first at log.csv, row 7." in watch.notes[0]
    assert len(watch.notes) <= 4
    assert any("'Time': 1 row, first at log.csv, row 11002." in note for note in watch.notes)
    assert watch.series[0].mean == pytest.approx(clean.series[0].mean)


def test_a_second_header_in_another_unit_is_refused(model, sound):
    frame = sound.table.astype(object)
    frame.loc[300] = frame.columns.str.replace("MPa", "bar")

    with pytest.raises(InputError, match=r"row 301.*header comes again"):
        watch_of(model, frame)


def test_advice_starts_from_the_newest_row_whatever_older_ones_lack(model, sound, tmp_path):
    frame = sound.table[::-1].astype(object)
    frame.loc[10, "Time"], frame.loc[20, "V4 [MPa]"] = "", "ERR"

    frame.loc[frame.index > 400, "C3 [µε]"] = 0.777
    frame.to_csv(tmp_path / "log.csv", index=False)

    now, _ = log.newest_row(tmp_path / "log.csv", model)

    assert now.pressures_mpa[0, 3] == pytest.approx(sound.table["V4 [MPa]"].iloc[-1])
    assert np.flatnonzero(np.isnan(now.strains_ue)).tolist() == [2]
