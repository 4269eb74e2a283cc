import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shaftwright.alignment.measurements.reverse import ReverseSetup, reverse_calculate
from shaftwright.alignment.measurements.strain_gauges import StrainSetup, evaluate_strain
from shaftwright.errors import InputError
from shaftwright.files.tables import Table, read_table
from shaftwright.mechanics.line import example_text
from shaftwright.workspace.areas import measurements, shaft
from tests.fitting.lines import DIAMETER_MM, RIGIDITY_KN_MM2, WEIGHT_KN_MM, uniform_line

BEAM = uniform_line(8000, [0, 8000], load=[{"x_mm": 4000, "force_port_kN": 2}])
# At x = 3000 the weight sags the beam, and the force to port stretches its port side.
SAGGING_KNM, SIDEWAYS_KNM = WEIGHT_KN_MM * 3000 * 5000 / 2 / 1000, -3.0
HALF = StrainSetup(bridge="half", at_90="port")


def microstrain(angle_deg, vertical_kNm=SAGGING_KNM, horizontal_kNm=SIDEWAYS_KNM):
    """Of the fibre at this angle from the top towards port: -M y / EI."""
    up, to_port = math.cos(math.radians(angle_deg)), math.sin(math.radians(angle_deg))
    return -1e9 * (vertical_kNm * up + horizontal_kNm * to_port) * DIAMETER_MM / 2 / RIGIDITY_KN_MM2


def evaluate(columns, setup=HALF, line=BEAM):
    return evaluate_strain(Table.from_frame(pd.DataFrame(columns), "sheet"), setup, line)


def by_angle(angles, values, unit="µε", x=3000):
    return {"x [mm]": x, "Angle [°]": angles, f"Reading [{unit}]": values}


@pytest.mark.parametrize(
    ("settings", "unit", "per_microstrain"),
    [
        ({"bridge": "quarter", "at_90": "port"}, "µε", 1),
        ({"bridge": "half", "at_90": "starboard", "tension": "negative"}, "µm/m", -2),
        ({"bridge": "full", "at_90": "port", "gauge_factor": 2.1}, "mV/V", 2.1e-3),
        ({"bridge": "half", "at_90": "port", "gauge_factor": 2.1}, "uV/V", 1.05),
        (
            {"bridge": "half", "at_90": "port", "gauge_factor": 2.1, "indicator_factor": 2},
            "µε",
            2.1,
        ),
    ],
)
def test_every_bridge_gives_the_closed_form_moments(settings, unit, per_microstrain):
    angles, sense = [0, 70, 180, 225, 300, 360], 1 if settings["at_90"] == "port" else -1
    values = [per_microstrain * (microstrain(sense * at) + 431) for at in angles]
    [found] = evaluate(by_angle(angles, values, unit), StrainSetup(**settings)).stations
    assert (found.moment_kNm, found.calculated_kNm) == pytest.approx([SAGGING_KNM] * 2)
    assert found.horizontal_moment_kNm == pytest.approx(SIDEWAYS_KNM)
    assert found.calculated_horizontal_kNm == pytest.approx(SIDEWAYS_KNM)


@pytest.mark.parametrize(
    "text",
    [
        "x [m];0° [µε];90° [µε];180° [µε];270° [µε]\n3,0;{};{};{};{}",
        "Angle;x = 3000 [µε]\n0;{}\n90;{}\n180;{}\n270;{}",
        "Gauge;x [mm];Shaft angle [deg];Strain [µε]\nSG1;3000;0;{}\n;;90;{}\n;;180;{}\n;;-90;{}",
    ],
)
def test_each_layout_is_read_as_people_write_it(tmp_path, text):
    values = (f"{2 * microstrain(at):.3f}".replace(".", ",") for at in range(0, 360, 90))
    (path := tmp_path / "gauges.csv").write_text(text.format(*values), encoding="utf-8")
    [found] = evaluate_strain(read_table(path), HALF, BEAM).stations
    moments = found.moment_kNm, found.horizontal_moment_kNm
    assert moments == pytest.approx((SAGGING_KNM, SIDEWAYS_KNM), abs=1e-3)


def test_a_slip_of_the_pen_is_caught_and_kept_from_the_reverse_calculation():
    angles = [0, 90, 180, 270]
    values = [2 * microstrain(at) for at in angles]
    assert len(evaluate(by_angle(angles, values)).readings) == 2
    result = evaluate(by_angle(angles, [values[0], values[1], -values[2], values[3]]))
    assert (result.passed, result.conclusion.state, result.readings) == (False, "bad", [])


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        (by_angle([0, 180, 360, 540], [1, 2, 1, 2]), "4 or more angles"),
        (by_angle([0, 1.57, 3.14, 4.71], [1, 2, 1, 0]), "all round"),
        (by_angle([0, 90, 180, 270], [1, 2, 1, 0], "mV/V"), "needs the gauge factor"),
        (by_angle([0, 90, 180, 270], [9, 0, -9, 0], "mm/m"), "not possible"),
        (by_angle([0, 90, 180, 270], [1, 2, 1, 0], x=9000), "beyond the shaft"),
        ({"x [mm]": [3000], "Reading [µε]": [5]}, "no angles"),
    ],
)
def test_a_sheet_that_cannot_give_moments_is_refused(columns, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(columns)


def test_gauges_find_a_bearing_that_is_out_in_both_planes():
    # Moving the middle of two equal spans L by d adds a moment of -3 EI d / L² over it.
    length, up_mm, port_mm, angles = 4000, -0.15, 0.25, np.arange(0, 360, 90)
    line, sheets = uniform_line(2 * length, [0, length, 2 * length]), []
    for x in (2000, 3500):
        per_mm = -3 * RIGIDITY_KN_MM2 / length**2 * x / length / 1000
        weight = WEIGHT_KN_MM * (3 * length * x / 8 - x**2 / 2) / 1000
        values = [2 * microstrain(at, weight + per_mm * up_mm, per_mm * port_mm) for at in angles]
        sheets.append(pd.DataFrame(by_angle(angles, values, x=x)))
    readings = evaluate(pd.concat(sheets), line=line).readings
    result = reverse_calculate(readings, ReverseSetup(reference=("A", "C")), line)
    found = result.bearings[1]
    assert (found.offset_mm, found.offset_port_mm) == pytest.approx((up_mm, port_mm), abs=0.003)
    assert result.line.bearings[1].offset_port_mm == pytest.approx(port_mm, abs=0.003)
    assert "horizontal offsets" not in result.conclusion.not_checked


def test_the_commands_take_the_moments_to_the_reverse_calculation(cli, tmp_path):
    line, sheet, moments = (tmp_path / name for name in ("line.toml", "gauges.xlsx", "moments.csv"))
    line.write_text(example_text("6s60mc"), encoding="utf-8")
    cli("measure", "template", "strain", "--example", "--out", sheet)
    settings = "--line", line, "--bridge", "half", "--at-90", "port", "--out", moments
    assert len(cli("measure", "strain", sheet, *settings, "--json").json["stations"]) == 3
    assert cli("measure", "strain", sheet, *settings).code == 2
    found = cli("measure", "reverse", moments, "--line", line, "--json").json
    assert (found["passed"], len(found["readings"])) == (True, 6)


def test_a_reverse_sheet_takes_over_only_the_gauges_of_its_own_condition(project):
    shaft.add_example(project)
    measurements.add_example(project)
    sheet = measurements.load_sheet(measurements.KINDS["reverse"].items(project)[0])
    filled = measurements.with_stored_readings(project, sheet)
    again = measurements.with_stored_readings(project, filled)
    assert list(again.readings["Quantity"]).count("Horizontal moment") == 3
    assert measurements.evaluate(project, again).passed
    with pytest.raises(InputError, match="No jack-up, crank or strain"):
        measurements.with_stored_readings(
            project, replace(sheet, setup={"condition": "hot, light"})
        )
