"""Logs as ships keep them: at any rate, in any zone, and with a logger that fails."""

from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from shaftwright.charts.load_limits import log_chart
from shaftwright.files.tables import Table
from shaftwright.loads.campaign import Campaign
from shaftwright.loads.limits import Limits
from shaftwright.loads.methods import LoadModel
from shaftwright.loads.monitoring import monitor

HOUR = 3600
START = pd.Timestamp("2026-03-02")


@pytest.fixture(scope="module")
def logs(test_data):
    return test_data / "faults" / "logs"


@pytest.fixture(scope="module")
def run(logs):
    return lambda cli, command, log, *options: cli(
        "raft", command, logs / "raft.model", log, "--limits", logs / "limits.csv", *options
    )


@pytest.fixture(scope="module")
def hourly(test_data, logs):
    names = ("simulated", "calibration", "training", "zones")
    model = LoadModel.train(Campaign.read(*(test_data / "raft" / f"{name}.csv" for name in names)))
    table = Table.from_frame(pd.DataFrame({"load": ["Aft radial"], "high [kg]": [2850]}), "limits")
    return lambda name: monitor(model, logs / name, Limits.of_loads(table, model.rig))


@pytest.fixture(scope="module")
def logged(twin):
    """A log at these times. `overloaded` marks the rows in which two springs have lost air."""
    level = twin.design.levelled.pressures_mpa
    states = twin.as_built.solve([level, level * np.where(np.isin(range(17), [4, 6]), 0.7, 1)])

    def log(seconds, overloaded):
        rows, rng = np.asarray(overloaded, int), np.random.default_rng(2)
        values = (at[rows] for at in (states.pressures_mpa, states.strain_ue, states.load_kg))
        table = twin.design.table(*twin.readings(*values, rng)).iloc[:, :-3]
        return table.assign(Time=START + pd.to_timedelta(seconds, unit="s"))

    return log


def watched(model, frame, piece=10**9, **options):
    high = np.r_[model.predict(model.reference_mpa).loads[0, 0] + 60, np.inf, np.inf]
    limits = Limits(model.rig.loads, model.rig.load_units, np.full(3, -np.inf), high)
    parts = [Table.from_frame(frame[at : at + piece], "log") for at in range(0, len(frame), piece)]
    return monitor(model, lambda: parts, limits, **options)


def test_a_log_without_dates_passes_midnight(cli, run, logs, tmp_path):
    cli("raft", "example", "small", "--out", raft := tmp_path / "raft.toml")

    watch = run(cli, "monitor", logs / "midnight.csv", "--json").json
    advice = run(cli, "advise", logs / "midnight.csv", "--raft", raft, "--json").json

    assert watch["headline"] == "Aft is too low and Middle is too high at the end of the log"
    assert max(abs(at["change_MPa"]) for at in advice["springs"]) == pytest.approx(0.109, abs=0.002)


def test_a_frozen_controller_gives_no_loads_and_no_advice(cli, run, logs):
    watch = run(cli, "monitor", logs / "frozen.csv", "--json").json
    printed, advice = (run(cli, command, logs / "frozen.csv") for command in ("monitor", "advise"))

    (fault,) = watch["faults"]
    assert (fault["kind"], fault["seconds"]) == (
        "frozen",
        pd.Timestamp("2026-03-07 05:00").timestamp(),
    )
    assert "loads are unknown" in watch["headline"]
    assert "Inside" not in printed.out and "cleared" not in printed.out
    assert advice.code == 2 and "frozen since 2026-03-07 05:00:00" in advice.err


def test_a_gauge_that_is_blank_for_two_days_of_hourly_rows_is_dead(hourly):
    watch = hourly("hourly_blank_gauge.csv")

    assert watch.fault_table().iloc[:, :3].to_numpy().tolist() == [
        ["C4", "Dead", "2026-03-07 00:00:00"]
    ]


def test_a_gauge_at_zero_is_dead_and_overloads_a_day_apart_are_two_alarms(hourly):
    watch = hourly("hourly_zero_gauge.csv")

    assert watch.fault_table().iloc[:, :3].to_numpy().tolist() == [
        ["C6", "Dead", "2026-03-05 08:00:00"]
    ]
    assert watch.spell_table()[["From", "To"]].to_numpy().tolist() == [
        ["2026-03-03 06:00:00", "2026-03-03 07:00:00"],
        ["2026-03-04 04:00:00", "2026-03-04 05:00:00"],
    ]
    assert watch.notes == []


TIMES = {
    "1 s": np.arange(0, 5 * HOUR),
    "1 min": np.arange(0, 50 * HOUR, 60),
    "1 h": np.arange(0, 200 * HOUR, HOUR),
    "4 h": np.arange(0, 200 * HOUR, 4 * HOUR),
    "uneven": np.random.default_rng(0).choice([5, 300, 2400], 400).cumsum(),
}


@pytest.mark.parametrize("rate", TIMES)
def test_events_are_found_at_any_rate(model, logged, rate):
    seconds = TIMES[rate]
    share = seconds / seconds[-1]
    overloads = [(share > start) & (share < start + 0.05) for start in (0.1, 0.3)]
    frame = logged(seconds, np.any(overloads, axis=0))
    blank, stuck, frozen = share > 0.6, share > 0.5, share > 0.85
    frame.loc[blank, "C2 [µε]"], frame.loc[stuck, "C6 [µε]"] = np.nan, 0.777
    frame.loc[frozen, frame.columns[:17]] = frame.iloc[frozen.argmax(), :17].to_numpy()

    watch = watched(model, frame)

    seconds = seconds + START.timestamp()
    assert [(at.start_seconds, at.end_seconds, at.rows) for at in watch.spells] == [
        (seconds[rows][0], seconds[rows][-1], rows.sum()) for rows in overloads
    ]
    assert {(at.sensor, at.kind): at.seconds for at in watch.faults} == {
        found: pytest.approx(seconds[rows][0], abs=2)
        for found, rows in (
            (("C2", "dead"), blank),
            (("C6", "dead"), stuck),
            (("Controller", "frozen"), frozen),
        )
    }
    assert set(watch.load_table()["State"]) == {"Unknown"} and watch.rows_frozen == frozen.sum() - 1


def test_at_a_fast_rate_short_lapses_are_no_fault_and_do_not_split_an_alarm(model, logged):
    seconds = np.arange(2 * HOUR)
    frame = logged(seconds, (seconds < HOUR) & (seconds // 8 % 2 == 0))
    frame.loc[4000:4200, "C2 [µε]"], frame.loc[5000:5100, "C6 [µε]"] = np.nan, 9.0
    frame.iloc[6000:6050, :17] = frame.iloc[6000, :17].to_numpy()

    watch = watched(model, frame)

    assert (watch.alarms, watch.faults) == (1, [])


@pytest.mark.parametrize(("rows_to_a_change", "frozen_rows"), [(1, 199), (20, 0)])
def test_a_freeze_is_found_soon_where_the_pressures_are_lively(
    model, logged, rows_to_a_change, frozen_rows
):
    rows = np.arange(2000)
    frame = logged(rows, np.zeros(2000))
    frame.iloc[:, :17] = frame.iloc[rows.clip(max=1800) // rows_to_a_change, :17].to_numpy()

    assert watched(model, frame).rows_frozen == frozen_rows


def test_a_pause_is_named_and_does_not_clear_an_alarm(model, logged):
    seconds = np.r_[0:40, 4000:4040] * 60

    watch = watched(model, logged(seconds, (seconds > 1800) & (seconds < 4010 * 60)))

    assert watch.alarms == 1
    assert "pause is from 2026-03-02 00:39:00 to 2026-03-04 18:40:00" in watch.notes[0]


def test_strains_may_be_logged_seldom_but_not_stop(model, logged):
    frame = logged(np.arange(600) * 600, np.zeros(600))
    gauges = frame.filter(like="µε").columns
    frame.loc[frame.index % 24 > 0, gauges] = np.nan
    assert watched(model, frame).faults == []

    frame.loc[400:, gauges] = np.nan
    assert [at.kind for at in watched(model, frame).faults] == ["dead"] * 9


def test_a_coarse_logger_on_a_quiet_raft_is_not_frozen(model, logged):
    seconds = np.arange(0, 20 * HOUR, 300)
    frame = logged(seconds, seconds < HOUR)
    frame.iloc[:, :17] = frame.iloc[:, :17].round(1)

    assert not watched(model, frame).rows_frozen


def near(value):
    return pytest.approx(value, rel=1e-12, abs=1e-6)


def flat(value):
    if isinstance(value, dict | list | tuple):
        parts = value.items() if isinstance(value, dict) else value
        return [each for part in parts for each in flat(part)]
    return [value]


@pytest.mark.parametrize("form", ["%H:%M", "%m/%d/%Y %H:%M+08:00"])
@pytest.mark.parametrize("way", [1, -1])
def test_the_result_does_not_depend_on_how_the_log_is_cut(model, logged, tmp_path, form, way):
    rows = np.arange(90)
    frame = logged(10.5 * 24 * HOUR + 1200 * rows, rows % 30 < 5)
    frame.loc[60:, "C2 [µε]"], frame.loc[7, "C3 [µε]"], frame.loc[20, "V4 [MPa]"] = np.nan, 1e10, -9
    frame.iloc[40:50, :17] = frame.iloc[40, :17].to_numpy()
    frame = frame.assign(Time=frame["Time"].dt.strftime(form)).iloc[np.r_[:33, 35, 33, 34, 36:90]]

    whole, *cut = (watched(model, frame[::way], n, out=tmp_path / f"{n}.csv") for n in (90, 7, 1))

    assert (whole.alarms, whole.rows_frozen, whole.rows_left_out) == (3, 9, 1)
    assert [at.kind for at in whole.faults] == ["frozen", "dead"]
    for other, piece in zip(cut, (7, 1), strict=True):
        # A note's row is counted within its piece here, as these pieces are of no file.
        mine, theirs = (flat(asdict(at) | {"notes": at.notes[1:]}) for at in (other, whole))
        assert mine == [near(at) if isinstance(at, float) else at for at in theirs]
        written = (pd.read_csv(tmp_path / f"{n}.csv") for n in (piece, 90))
        pd.testing.assert_frame_equal(*written, atol=0.002)


def test_times_show_in_the_logs_own_zone(model, logged, tmp_path):
    frame = logged(np.arange(9) * HOUR, np.arange(9) > 6)
    frame["Time"] = frame["Time"].dt.strftime("%Y-%m-%dT%H:%M:%S+08:00")

    watch = watched(model, frame, out=tmp_path / "loads.csv")

    assert watch.spell_table()["From"][0] == "2026-03-02 07:00:00 UTC+08:00"
    assert watch.latest.seconds == pd.Timestamp("2026-03-02 00:00Z").timestamp()
    assert pd.read_csv(tmp_path / "loads.csv")["Time"][0] == "2026-03-02 00:00:00+08:00"
    chart = log_chart(watch, watch.series[0]).to_json()
    assert "Time (UTC+08:00)" in chart and "2026-03-01" not in chart


@pytest.mark.parametrize("lost", [2, 4, 6, 7, 30, 58])
def test_a_half_written_last_row_is_no_reading(cli, run, logs, tmp_path, lost):
    *rows, last = (logs / "midnight.csv").read_text().splitlines(keepends=True)
    (tmp_path / "cut.csv").write_text("".join(rows) + last[:-lost])
    (tmp_path / "whole.csv").write_text("".join(rows))

    cut, whole = (
        run(cli, "monitor", tmp_path / f"{at}.csv", "--json").json for at in ("cut", "whole")
    )
    advice = run(cli, "advise", tmp_path / "cut.csv", "--json").json

    assert flat(cut["latest"]) == pytest.approx(flat(whole["latest"]))
    present = {at["name"]: at["present_MPa"] for at in advice["springs"]}
    assert present == pytest.approx(whole["latest"]["pressures_mpa"])


def test_dates_of_unknown_order_need_the_option(cli, run, logs, tmp_path):
    frame = pd.read_csv(logs / "midnight.csv")[:20]
    frame.assign(Time="02/03/2026 " + frame["Time"]).to_csv(tmp_path / "log.csv", index=False)

    for command in ("monitor", "advise"):
        assert "--date-order" in run(cli, command, tmp_path / "log.csv").err
        assert run(cli, command, tmp_path / "log.csv", "--date-order", "mdy").code == 0
    assert "2026-02-03" in run(cli, "monitor", tmp_path / "log.csv", "--date-order", "mdy").out


def test_commands_refuse_a_pressure_below_a_vacuum(cli, run, logs, tmp_path):
    frame = pd.read_csv(logs / "midnight.csv")
    frame.loc[59, "S2 [MPa]"] = -6.7
    frame.to_csv(tmp_path / "log.csv", index=False)
    cli("raft", "example", "small", "--out", tmp_path / "raft.toml")

    advice = run(cli, "advise", tmp_path / "log.csv")
    solved = cli("raft", "solve", tmp_path / "raft.toml", "--pressures", tmp_path / "log.csv")

    for refused in (advice, solved):
        assert refused.code == 2 and "'S2' is -6.7 MPa, which is below a vacuum" in refused.err
