"""A yard's own lines and files, not the examples."""

import numpy as np
import pandas as pd
import pytest

from shaftwright.alignment.advice.advice import advise
from shaftwright.alignment.advice.design import MeasurementHistory
from shaftwright.alignment.advice.export import measured_table
from shaftwright.alignment.session.plant import Gauges
from shaftwright.mechanics.line import ShaftLine


@pytest.fixture(scope="module")
def faults(test_data):
    return test_data / "faults"


@pytest.fixture
def advised(cli, test_data):
    def run(history, targets=test_data / "engine/targets.csv", *options):
        tables = ("--design", test_data / "engine/design.csv", "--targets", targets)
        return cli("align", "next", *tables, "--history", history, *options, "--json")

    return run


def first(values):
    return MeasurementHistory(np.zeros((1, 3)), np.array([values]))


@pytest.mark.parametrize(
    ("name", "heights"),
    [("own_engine", (0, 0, 0)), ("own_engine", (-0.5, -0.5, 0)), ("bulker", (0, 0, 0))],
)
def test_the_default_targets_accept_the_designs_own_readings(cli, faults, tmp_path, name, heights):
    line = ShaftLine.read(faults / f"lines/{name}.toml").with_engine_moved(heights)
    drawn, design, targets, history = (tmp_path / n for n in ("l.toml", "d.csv", "t.csv", "h.csv"))
    drawn.write_text(line.to_toml(), encoding="utf-8")
    assert cli("align", "design", drawn, "--out", design, "--targets", targets).code == 0
    check = [c for c in line.solve().check() if c.limit.quantity == "crank_vertical_mm"][-1]
    vertical = pd.read_csv(targets).iloc[2]
    assert vertical["target"] == pytest.approx(check.value, abs=5e-4)
    assert (vertical["low"], vertical["high"]) == pytest.approx((check.low, check.high))
    pd.read_csv(design).head(1).round(2).to_csv(history, index=False)
    tables = ("--design", design, "--targets", targets, "--history", history)
    assert cli("align", "next", *tables, "--json").json["verdict"] == "accepted"


def test_no_reading_beyond_the_lines_limit_is_accepted(faults):
    line = ShaftLine.read(faults / "lines/own_engine.toml")
    limits = [
        {"quantity": "crank_vertical_mm", "low": -0.05, "high": 0.05, "source": "The maker"},
        {"quantity": "load_kN", "bearing": "Main 5", "high": 47},
    ]
    design = Gauges(line.changed(limits=limits)).design()
    own = design.values[0]
    assert "The maker" in design.readings[2].source and advise(design, first(own)).accepted
    for column, value in ((1, 47.5), (2, -0.06)):
        values = np.where(np.arange(4) == column, value, own)
        assert abs(value - own[column]) < design.readings[column].tolerance
        assert not advise(design, first(values)).accepted
        assert measured_table(design, values, "").frame["State"][column] == "Beyond the limit"


def test_a_limit_that_the_design_fails_is_named(faults):
    line = ShaftLine.read(faults / "lines/own_engine.toml")
    tight = line.changed(limits=[{"quantity": "crank_vertical_mm", "low": -0.02}])
    assert "fails the line's low limit of -0.02" in Gauges(tight).usual_readings()[2].source


def test_a_first_thrust_load_in_tonnes_is_queried(advised, faults):
    result = advised(faults / "tables/history_tonnes.csv").json
    (query,) = result["queries"]
    assert (result["verdict"], query["reading"]) == ("query", "Thrust bearing")
    assert query["suggestion"] == pytest.approx(28.05)


def test_a_percentage_is_a_share_of_the_target(advised, faults, tmp_path):
    history, column = faults / "tables/history_in_tolerance.csv", tmp_path / "targets.csv"
    assert advised(history, faults / "tables/targets_percent.xlsx").json["accepted"]
    for percent, accepted in ((5, True), (2, False)):
        column.write_text(f"reading,target,tolerance [%]\nThrust bearing [kN],88.45,{percent}\n")
        assert advised(history, column).json["accepted"] == accepted
    column.write_text("reading,target,tolerance [%]\nVertical deflection,0,5\n")
    assert "Give the tolerance in mm" in advised(history, column).err


def test_a_history_beyond_the_bolts_travel_is_queried(advised, test_data, session, tmp_path):
    bolts = tmp_path / "bolts.csv"
    session.layout.table().replace(5.0, 0.2).to_csv(bolts, index=False)
    tables = (test_data / f"engine/{name}.csv" for name in ("history", "targets"))
    (query,) = advised(*tables, "--bolts", bolts).json["queries"]
    assert (query["measurement"], query["about"]) == (2, "travel")
