"""Torsion from makers' tables, through the API, the command and the page."""

import math

import numpy as np
import pandas as pd
import pytest

import shaftwright as sw
from shaftwright.files.tables import Table
from shaftwright.mechanics.line.torsion import Torsion
from shaftwright.vibration.torsion import editing, excitation
from shaftwright.workspace.areas.shaft import LINES
from tests.vibration.torsion_plants import TWIN, geared_rows, hertz, mass, plain_line, written


def test_harmonics_as_amplitude_and_phase_by_mean_pressure():
    rows = [(order, mip * size, 30, mip) for mip in (5, 20) for order, size in ((1, 0.4), (2, 0.2))]
    frame = pd.DataFrame(rows, columns=["Order", "Amplitude [bar]", "Phase [deg]", "MIP [bar]"])
    keys = editing.excitation_from(Table.from_frame(frame, "harmonics"))
    torsion = Torsion(**keys, bore_mm=200, stroke_mm=400, rated_mip_MPa=2)
    firing, idle = excitation.gas_harmonics(torsion, np.array([1.0, 2.0]), np.array([80.0]), 100)
    torque = 0.4 * 0.64 * 2e6 * math.pi * 0.01 * 0.2
    assert (firing[0, 0] * np.exp(0.7j)).real == pytest.approx(torque * math.sin(0.7 + math.pi / 6))
    assert not idle.any()


HEAD = "name,inertia [kg m2],stiffness [MNm/rad]"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEAD}\nA,1,1\nB,,1\nC,1,\n", r"row 3, column 'inertia.*empty"),
        (f"{HEAD}\nA,1,1\nB,1,1\nC,1,\nD,1,\n", "Not connected to the other masses: 'D'"),
        (f"{HEAD}\nA,1,0\nB,1,1\nC,1,\n", "Not connected to the other masses: 'A'"),
        (f"{HEAD},next\nA,1,1,\nB,1,1,\nC,1,1,A\n", "loop of gears"),
        (f"{HEAD},next\nA,1,1,Z\nB,1,,\n", "No mass is named 'Z'"),
        ("name,inertia [kg],stiffness [MNm/rad]\nA,1,1\nB,1,\n", "kg measures mass, not inertia"),
        ("name,inertia [kg m2],stiffness [kN/mm]\nA,1,1\nB,1,\n", "not torsional stiffness"),
        ("name,inertia [kg m2],stiffness\nA,1,1\nB,1,\n", "has no unit"),
        (f"{HEAD}\nA,1,18000000\nB,1,\n", "row 2: stiffness_MNm_rad"),
        (f"{HEAD},gear ratio\nA,1,1,1\nB,1,,3\n", "could be read in two ways"),
        (f"{HEAD},speed ratio\nA,1,1,1\nPropeller,1,,3\n", "not the other way round"),
        (f"{HEAD},speed ratio\nA,1,1,3\nB,1,,\n", "speed ratio is missing for 'B'"),
    ],
)
def test_a_faulty_table_gets_a_clear_error(tmp_path, text, message):
    with pytest.raises(sw.InputError, match=message):
        sw.torsional_vibration(written(tmp_path, text))


def test_a_faulty_line_gets_a_clear_error():
    line = sw.example_line()
    dry = [dict(at) | {"polar_inertia_kg_m2": None} for at in line.loads]
    for changed, message in (
        (line.changed(loads=dry), "inertia of 'Propeller' is missing"),
        (line.changed(torsion={}), "inertia of 'Throw 6' is missing"),
    ):
        with pytest.raises(sw.InputError, match=message):
            sw.torsional_vibration(changed)
    backwards = [mass("Flywheel", 9e3, 900), mass("Cyl 2", 9e3, 900), mass("Cyl 1", 9e3)]
    for settings, message in (
        ({"strokes": 4}, "spans 360°"),
        ({"firing_order": [1, 3, 2]}, "has 6 cylinders"),
        ({"mass": backwards}, "join_mass"),
    ):
        with pytest.raises(sw.InputError, match=message):
            sw.torsional_vibration(line, settings=settings)


def test_the_command_joins_a_makers_table_to_a_line(cli, tmp_path):
    (tmp_path / "line.toml").write_text(plain_line().to_toml())
    table = written(tmp_path, f"{HEAD}\nMotor,400,0.01\nCoupling,1,\n")
    found = cli("shaft", "torsion", tmp_path / "line.toml", "--masses", table, "--json").json
    # The coupling is so soft that the shaft's 75 kg m² turn with the propeller.
    by_hand = math.sqrt(1e4 * (1 / 400 + 1 / 276)) / math.tau
    assert found["modes"][0]["frequency_Hz"] == pytest.approx(by_hand, rel=2e-3)


def test_the_page_on_a_geared_ship(project, open_page):
    torsion = {"masses": geared_rows()[:5], **TWIN}
    line = plain_line().changed(torsion=torsion, drive={"power_kW": 500, "rpm": 200})
    LINES.save_model(project, line)
    page, result = open_page("shaft_vibration", project), sw.torsional_vibration(line)
    for view, column, expected in (
        ("Modes", "Frequency [Hz]", hertz(result)),
        ("Diameters and rules", "Least [mm]", [at.least_mm for at in result.diameters]),
    ):
        page.session_state["torsion view"] = view
        shown = next(at.value for at in page.run().dataframe if column in at.value)
        assert list(shown[column]) == pytest.approx(list(expected))
    page.session_state["torsion view"] = "Makers' data"
    shown = next(at.value for at in page.run().dataframe if "Loss factor" in at.value)
    assert list(shown["Name"]) == [row["name"] for row in torsion["masses"]]
