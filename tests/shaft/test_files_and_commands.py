import io
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfReader
from pytest import approx

from shaftwright.errors import InputError
from shaftwright.mechanics.line import EXAMPLES, ShaftLine, example_line, example_text
from shaftwright.mechanics.line.calculation import Calculation
from shaftwright.mechanics.line.tables import line_from_tables, line_tables
from shaftwright.reports.shaft_line import shaft_line_report
from shaftwright.resources import ASSETS
from shaftwright.results import ResultTable
from tests.shaft.lines import G, weight
from tests.shaft.test_properties import random_line

HULL_12 = """\
name = "Hull 12"
theory = "timoshenko"        # the default

[material]
youngs_modulus_GPa = 206
shear_modulus_GPa = 79
density_kg_m3 = 7850

[[segment]]                  # from the aft end
length_mm = 6353
outer_diameter_mm = 500

[[load]]
name = "Propeller"
x_mm = 650
mass_kg = 16524

[[bearing]]
name = "Stern tube"
x_mm = 1950
offset_mm = 0                # up is positive
stiffness_kN_mm = 2000
clearance_mm = 0.9

[[bearing]]
name = "Intermediate"        # drawing 41
x_mm = 6000
clearance_mm = 0.5
"""


@pytest.fixture
def line_file(tmp_path):
    def write(text=HULL_12):
        (tmp_path / "hull12.toml").write_text(text, encoding="utf-8")
        return tmp_path / "hull12.toml"

    return write


def test_solve_gives_the_documented_json(cli, line_file):
    result = cli("shaft", "solve", line_file(), "--json").json
    forward = (weight(500) * 6353 * (6353 / 2 - 1950) - 16524 * G * 1300) / 4050
    stern, intermediate = result["bearings"]
    assert (intermediate["name"], intermediate["lifted"]) == ("Intermediate", False)
    assert intermediate["load_kN"] == approx(forward)
    assert stern["load_kN"] == approx(weight(500) * 6353 + 16524 * G - forward)
    assert result["influence_kN_per_mm"] == [[approx(0, abs=1e-9)] * 2] * 2
    stations = {at["x_mm"]: at["deflection_mm"] for at in result["stations"]}
    assert (min(stations), max(stations), len(stations)) == (0, 6353, len(result["stations"]))
    assert stations[1950] == approx(-stern["load_kN"] / 2000)
    assert result["passed"] is False


def test_without_a_cap_on_its_forward_bearing_that_line_tips_and_the_cure_is_named(cli, line_file):
    run = cli("shaft", "solve", line_file(HULL_12.removesuffix("clearance_mm = 0.5\n")), "--json")
    assert (run.code, run.out) == (2, "")
    assert all(word in run.err for word in ("hull12.toml", "tip", "Intermediate", "clearance_mm"))


def test_the_report_holds_what_is_set_and_witnessed_on_board():
    def section(line, heading):
        sections = shaft_line_report(Calculation.of(line)).sections
        return next(at.blocks for at in sections if at.heading == heading)

    line = example_line()
    flanges = next(at for at in section(line, "Gap and sag") if isinstance(at, ResultTable)).frame
    assert list(flanges["Flange"]) == [flange.name for flange in line.flanges]
    jack = section(line, "Jack-up")[0].frame.set_index("Bearing").loc["Intermediate"].iloc[0]
    load = line.solve().bearings["Intermediate"].load_kN
    assert jack["Jack load [kN]"] * jack["Correction factor"] == approx(load)
    assert "Not calculated" in section(line.changed(temporary_supports=()), "Gap and sag")[0]
    inputs = {at.caption: at for at in section(line, "Input data") if isinstance(at, ResultTable)}
    assert inputs["Loads"].frame["Mass [kg]"][0] == 17900


def test_a_static_solve_imports_neither_pandas_nor_scipy():
    code = (
        "import atexit, sys; from shaftwright.cli import main; "
        "atexit.register(lambda: print(*{'pandas', 'scipy'} & set(sys.modules), file=sys.stderr)); "
        "main(sys.argv[1:])"
    )
    arguments = "shaft", "solve", ASSETS / "examples" / "conventional.toml"
    run = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, check=True)
    assert b"checks pass" in run.stdout and not run.stderr.strip()


def test_letter_case_and_pasted_spaces_change_nothing():
    typed = HULL_12.replace('"timoshenko"', '"Timoshenko"').replace(
        "Stern tube", "Stern\u00a0tube "
    )
    assert ShaftLine.from_toml(typed) == ShaftLine.from_toml(HULL_12)


def test_solve_prints_a_condition_as_tables(cli, tmp_path):
    path = tmp_path / "line.toml"
    assert cli("shaft", "example", "--out", path).code == 0
    assert "exists" in cli("shaft", "example", "--out", path).err
    out = cli("shaft", "solve", path, "--condition", "hot, light").out
    load = example_line().under("hot, light").solve().bearings["Main 8"].load_kN
    assert f"{load:.1f}" in out.split("Loads in each")[0]
    assert "ClassNK" in out and "synthetic" in out and "checks pass" in out


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("clearance_mm = 0.5", "", ["tip over", "'Intermediate'", "clearance_mm"]),
        ("x_mm = 6000", "x_mm = 7000", ["'Intermediate'", "beyond the shaft", "6353"]),
        ("x_mm = 650", "x_mm = -1", ["'Propeller'", "beyond the shaft"]),
        ("_mm = 500", "_mm = 500\ninner_diameter_mm = 600", ["segment 1", "bore", "600"]),
        ("stiffness_kN_mm", "stifness_kN_mm", ["bearing 1", "Did you mean 'stiffness_kN_mm'"]),
        ("[[load]]", "[[laod]]", ["laod", "Did you mean 'load'"]),
        ("[[segment]]", "[segment]", ["[[segment]]"]),
        ("x_mm = 6000", "x_mm = 1950", ["both touch"]),
        ('"Intermediate"', '"Stern tube"', ["listed 2 times"]),
        ("x_mm = 6000", "x_mm = nan", ["bearing 2 x_mm", "finite"]),
        ("x_mm = 6000", "x_mm = true", ["bearing 2 x_mm", "number"]),
        ("x_mm = 6000", 'x_mm = "6.000"', ["bearing 2 x_mm", "number"]),
        ("length_mm = 6353", "length_mm = 0", ["segment 1 length_mm"]),
        ("GPa = 206", "GPa = 206000", ["youngs_modulus_GPa"]),
        ("GPa = 79", "GPa = 790", ["shear modulus"]),
        ("= 7850", "= 7.85", ["density_kg_m3", "kg/m³"]),
        ("= 0.9", "= 0,9", ["decimal point"]),
        ("= 0.9", "= 0.9\ncontact_points = 5", ["length_mm"]),
        (
            "= 0.5",
            '= 0.5\n[[limit]]\nquantity = "pressure_MPa"\nhigh = 1',
            ["limit 1", "length_mm"],
        ),
        (
            "= 0.5",
            '= 0.5\n[[condition]]\nname = "hot"\n[[condition.bearing]]\nname = "Stern tube"\n'
            "temperature_C = 50",
            ["'hot'", "foundation_height_mm"],
        ),
    ],
)
def test_a_faulty_file_gets_one_clear_message(cli, line_file, old, new, words):
    run = cli("shaft", "solve", line_file(HULL_12.replace(old, new)), "--json")
    assert (run.code, run.out, run.err.count("\n")) == (2, "", 1)
    for word in ("hull12.toml", *words):
        assert word in run.err


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_examples_survive_the_tables_to_the_letter(name):
    line, text = example_line(name), example_text(name)
    assert line_from_tables(line_tables(line), line).to_toml(text) == text
    assert ShaftLine.from_toml(line.to_toml()) == line


@given(st.integers(0, 1000), st.text(min_size=1, max_size=30))
def test_any_line_survives_the_file_and_the_tables(seed, note):
    line = random_line(seed)[0].changed(note=note, shear_factor=0.875)
    assert ShaftLine.from_toml(line.to_toml()) == line
    assert line_from_tables(line_tables(line), line) == line


def test_any_line_can_be_written_over_any_other_text():
    inline = "segment = [{length_mm = 9, outer_diameter_mm = 1}]\nmaterial.density_kg_m3 = 1\n"
    inline += 'bearing = [{name = "a", x_mm = 0}, {name = "b", x_mm = 9}]\nload = []\n'
    texts = [
        HULL_12,
        inline,
        inline.replace("bearing =", "bearings ="),
        *map(example_text, EXAMPLES),
    ]
    for text in texts:
        for other in texts:
            line = ShaftLine.from_toml(other)
            assert ShaftLine.from_toml(line.to_toml(text)) == line


def add_row(tables, title, cells):
    row = {name: False if tables[title][name].dtype == bool else "" for name in tables[title]}
    tables[title] = pd.concat([tables[title], pd.DataFrame([row | cells])], ignore_index=True)


def test_edits_in_the_tables_keep_the_files_comments():
    line = ShaftLine.from_toml(HULL_12)
    tables = line_tables(line)
    tables["Bearings"].loc[1, "Offset [mm]"] = "-0,35"
    add_row(
        tables, "Segments", {"Order": "0.5", "Length [mm]": "0.2 m", "Outer diameter [mm]": "450"}
    )
    add_row(tables, "Loads", {})
    tables["Limits"].loc[1, "High"] = "0.5"
    text = line_from_tables(tables, line).to_toml(HULL_12)
    edited = ShaftLine.from_toml(text)
    assert [at.length_mm for at in edited.segments] == [200, 6353]
    assert edited.bearings[1].offset_mm == -0.35
    assert [(at.high, at.source) for at in edited.limits] == [(0.5, "Entered by the user")]
    assert set(HULL_12.splitlines()) <= set(text.splitlines())


def test_a_faulty_cell_is_named():
    line = ShaftLine.from_toml(HULL_12)
    tables = line_tables(line)
    tables["Bearings"].loc[1, "x [mm]"] = "6,000"
    with pytest.raises(InputError, match=r"Bearings, row 2, x \[mm\].*may mean"):
        line_from_tables(tables, line)


def test_the_report_states_its_result_and_keeps_names_as_text(cli, line_file, tmp_path):
    name = "<b>#emph[尾管]</b>"
    path = line_file(example_text("6s60mc").replace("Intermediate", name))
    assert cli("shaft", "report", path, "--out", tmp_path / "line.pdf").code == 0
    pages = PdfReader(io.BytesIO((tmp_path / "line.pdf").read_bytes())).pages
    text = " ".join(page.extract_text() for page in pages)
    load = example_line().solve().bearings["Intermediate"].load_kN
    for words in ("checks pass", "Synthetic", "ClassNK", "Surveyor", "<b>#emph[", f"{load:.1f}"):
        assert words in text

    path = line_file(HULL_12.replace("Intermediate", name))
    assert cli("shaft", "report", path, "--out", tmp_path / "line.html").code == 0
    html = (tmp_path / "line.html").read_text(encoding="utf-8")
    assert "FAIL" in html and "&lt;b&gt;#emph[尾管]" in html and name not in html


def test_the_guides_file_and_code_run():
    guide = (Path(__file__).parents[2] / "docs/guides/shaft-line.md").read_text(encoding="utf-8")
    text, code = (guide.split(f"```{kind}\n")[1].split("```")[0] for kind in ("toml", "python"))
    assert ShaftLine.from_toml(text).under("hot").solve().bearings["Stern tube"].load_kN > 0
    exec(code, names := {})
    assert names["sweep"].loads_kN.shape == (2000, 10)
