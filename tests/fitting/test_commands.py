import re

import pytest
import typer

from shaftwright.alignment.measurements.kinds import SHEETS
from shaftwright.cli import measure
from shaftwright.mechanics.line import ShaftLine, example_text


@pytest.fixture
def line(tmp_path):
    path = tmp_path / "line.toml"
    path.write_text(example_text("6s60mc"), encoding="utf-8")
    return path


@pytest.fixture
def example(cli, tmp_path):
    def write(kind, suffix="csv"):
        path = tmp_path / f"{kind}.{suffix}"
        assert cli("measure", "template", kind, "--example", "--out", path).code == 0
        return path

    return write


def both_ways(cli, *arguments):
    """The JSON, after checking that the readable form ends in the same verdict."""
    value, readable = cli(*arguments, "--json").json, cli(*arguments)
    verdict = value.get("measured", value)["verdict"]
    assert readable.out.strip().partition(" Not checked: ")[0].endswith(verdict)
    return value


def test_jack_up(cli, example, line):
    options = "--line", line, "--bearing", "intermediate", "--piston-diameter", 60
    result = both_ways(cli, "measure", "jack-up", example("jack-up", "xlsx"), *options)
    plant = ShaftLine.read(line).with_engine_moved((-0.27, -0.33, -0.2)).solve()
    assert result["load_kN"] == pytest.approx(plant.bearings["Intermediate"].load_kN, rel=0.02)
    assert result["factors"]["basis"] == "influence numbers"


def test_a_crank_sheet_as_a_european_spreadsheet_saves_it(cli, tmp_path):
    path = tmp_path / "crank.csv"
    text = "Hull 12;;;;;\n\nCyl.;B1 (mm);P (mm);T (mm);S (mm);B2 (mm)\n1;0;-0,02;-0,50;-0,48;0\n"
    path.write_text(text, encoding="utf-16")
    options = (
        "--positions",
        "crankpin",
        "--in-service",
        "WinGD X62",
        "--numbered-from",
        "driving-end",
    )
    throw = both_ways(cli, "measure", "crank", path, *options)["throws"][0]
    assert (throw["vertical_mm"], throw["horizontal_mm"]) == (-0.5, 0.46)
    assert (throw["vertical_limits_mm"], throw["within_limits"]) == ([-0.56, 0.56], False)


def test_sighting(cli, example, line):
    options = "--larger-reading", "lower", "--wire", 1000, 22_000, 0.5, 40, "--twist", 0.01
    result = both_ways(cli, "measure", "sighting", example("sighting"), "--line", line, *options)
    assert result["bedplate"]["sag_mm"] == pytest.approx(0.15, abs=0.03)
    assert "Beyond its limits: twist" in result["verdict"]


def test_reverse_writes_the_line_that_it_found(cli, example, line, tmp_path):
    out = tmp_path / "found.toml"
    both_ways(cli, "measure", "reverse", example("reverse"), "--line", line, "--out", out)
    assert ShaftLine.read(out).bearing("Main 8").offset_mm == pytest.approx(-2.3, abs=0.1)


def test_gap_sag(cli, example, line):
    options = "--measured", example("gap-sag"), "--attitude", 0, 0, 1, 0, 0, 0
    result = both_ways(cli, "shaft", "gap-sag", line, *options)
    assert result["at_attitude"]["sag_mm"] == pytest.approx(result["flanges"][1]["sag_mm"] - 1)
    assert result["measured"]["engine_move"]["up_mm"] == pytest.approx(0.8, abs=0.05)


def test_optimise_writes_a_line_that_passes_and_never_one_that_fails(cli, line, tmp_path):
    good, bad = tmp_path / "good.toml", tmp_path / "bad.toml"
    result = both_ways(cli, "shaft", "optimise", line, "--bound", "Main 1=-3:", "--out", good)
    assert result["margin"] > result["margin_before"]
    assert cli("shaft", "solve", good, "--json").json["passed"]
    assert ShaftLine.read(good).bearing("Main 1").offset_mm >= -3
    options = "--lock", "Intermediate", "--bound", "Main 8=0:1", "--out", bad, "--json"
    assert cli("shaft", "optimise", line, *options).json["conflicts"]
    assert not bad.exists()


def test_what_sets_a_sign_is_asked_for_and_nothing_is_overwritten(cli, example, line):
    crank, design = example("crank"), line.read_bytes()
    for arguments, cause in (
        (("measure", "crank", crank), "--positions"),
        (("measure", "sighting", crank), "--larger-reading"),
        (("measure", "jack-up", example("jack-up"), "--piston-area", 2000), "correction factor"),
        (("measure", "template", "crank", "--out", crank), "exists"),
        (("shaft", "optimise", line, "--out", line), "would overwrite it"),
        (("shaft", "optimise", line, "--bound", "Main 1"), "write it as in"),
        (("shaft", "optimise", line, "--lock", "Main 9"), "no bearing 'Main 9'"),
    ):
        run = cli(*arguments)
        assert (run.code, run.out) == (2, "")
        assert cause in run.err
    assert line.read_bytes() == design


def test_a_place_that_may_be_thousands_is_queried_in_a_sheet_with_decimal_commas(cli, line):
    sheet = line.with_name("readings.csv")
    sheet.write_text("Quantity;At;Value;Unit\nStrain;5.000;18,9;um/m\nLoad;Main 8;57,8;kN\n")
    run = cli("measure", "reverse", sheet, "--line", line)
    assert run.code == 2
    assert "row 2" in run.err and "5000" in run.err


@pytest.mark.parametrize("kind", ["jack-up", "crank", "sighting", "reverse"])
def test_every_option_reaches_a_setting(kind):
    settings = {re.sub("_(mm2?|percent)$", "", name) for name in SHEETS[kind].setup.model_fields}
    passed_on = {"sheet", "line", "worksheet", "out", "as_json", "sag", "flatness", "twist"}
    passed_on |= {"limit", "in_service", "loaded_free_end"}
    command = typer.main.get_group(measure.app).commands[kind]
    assert {option.name for option in command.params} <= settings | passed_on
