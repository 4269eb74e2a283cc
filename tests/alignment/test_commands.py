import pandas as pd
import pytest

from shaftwright.resources import ASSETS

LINE = ASSETS / "examples" / "6s60mc.toml"
TARGETS = "reading,target,tolerance\n"


@pytest.fixture
def advise(cli, test_data, tmp_path):
    """`align next` on the sample, with any of its files replaced by a text."""

    def run(*options, **texts):
        arguments = []
        for name in ("design", "targets", "history"):
            path = test_data / "engine" / f"{name}.csv"
            if name in texts:
                path = tmp_path / path.name
                path.write_text(texts[name], encoding="utf-8")
            arguments += [f"--{name}", path]
        return cli("align", "next", *arguments, *options)

    return run


def test_the_move_brings_the_design_table_into_tolerance(advise, sample):
    result = advise("--json").json
    assert (result["accepted"], result["reachable"], result["queries"]) == (False, True, [])
    port, starboard, free_end = (result["move_mm"][name] for name in ("h1", "h2", "h3"))
    # The table's own influence numbers, from a plane through its rows within ±0.6 mm.
    assert 66.8 - 17.15 * (port + starboard) + 9.68 * free_end == pytest.approx(62.79, abs=3.14)
    assert 56.55 + 47.46 * (port + starboard) - 34.15 * free_end == pytest.approx(88.45, abs=4.42)
    assert -0.06 + 0.0297 * (port - starboard) == pytest.approx(0, abs=0.05)
    assert list(result["predicted"]) == [reading.header for reading in sample[0].readings]
    assert "Chance of being in tolerance" in advise().out


def test_other_units_and_notations_give_the_same_move(advise):
    targets = (
        "Reading;Target;Tolerance\nhorizontal deflection (µm);0;±50\n"
        "Vertical deflection;0;0,050\nThrust bearing [N];88450;4,42 kN\n"
        "Intermediate bearing [kN];62,79;5 %\n"
    )
    history = (
        "Remark,h3 [µm],h2 [µm],h1 [µm],Intermediate bearing [t],Thrust bearing [kN],"
        "Vertical deflection [1/100 mm],Horizontal deflection [mm]\n"
        "first,100,100,100,7.8263,28.05,3,-0.07\n,100,400,400,6.8117,56.55,1,-0.06\n"
    )
    other = advise("--json", targets=targets, history=history).json
    assert other["move_mm"] == pytest.approx(advise("--json").json["move_mm"], abs=0.05)


def test_an_empty_cell_is_a_missing_reading(advise, test_data):
    history = (test_data / "engine" / "history.csv").read_text().replace("56.55", "")
    result = advise("--json", history=history).json
    assert result["missing"] == ["Thrust bearing"] and result["reachable"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("targets", TARGETS + "Trust bearing [kN],88,4\n", "has no reading 'Trust bearing'"),
        ("targets", TARGETS + "Thrust bearing [kN],88,0\n", "tolerance"),
        ("targets", TARGETS + "Thrust bearing [mm],88,4\n", "measures force"),
        ("targets", TARGETS + "Thrust bearing,88,4\nthrust bearing,80,4\n", "comes twice"),
        ("history", "h1 [mm],h2 [mm],h3 [mm]\n0,0,0\n", "no column 'Intermediate bearing'"),
        ("history", "h1,h2,h3\n0,0,0\n", "has no unit"),
        ("history", "h1 [m],h2 [m],h3 [m]\n0,0,0\n0.3,0.3,0\n", "beyond 100 mm"),
    ],
)
def test_bad_input_names_its_cause(advise, name, text, message):
    run = advise("--json", **{name: text})
    assert (run.code, run.out) == (2, "")
    assert message in run.err


def test_a_table_without_roll_is_refused(advise, test_data):
    table = pd.read_csv(test_data / "engine" / "design.csv").head(30)
    run = advise(design=table.assign(**{"h2 [mm]": table["h1 [mm]"]}).to_csv(index=False))
    assert run.code == 2 and "do not vary independently" in run.err


def test_from_a_line_to_bolt_moves_with_both_advisers(cli, tmp_path):
    design, targets, bolts, history, model = (tmp_path / f"{name}.csv" for name in "dtbhm")
    written = cli("align", "design", LINE, "--out", design, "--targets", targets, "--bolts", bolts)
    assert written.code == 0
    table = pd.read_csv(design)
    too_high = table[table["Main 8 load [kN]"].between(130, 150)].head(1)
    too_high.to_csv(history, index=False)
    tables = ("--design", design, "--targets", targets)
    card = cli("align", "pretrain", *tables, "--out", model, "--epochs", 40, "--json").json
    assert card["validation_errors"]["r2"] > 0.7
    for method in ([], ["--method", "fine-tune", "--network", model]):
        result = cli(
            "align", "next", *tables, "--history", history, "--bolts", bolts, *method, "--json"
        )
        assert result.json["predicted"]["Main 8 load [kN]"] == pytest.approx(80, abs=20)
        assert result.json["bolts_mm"]["Aft port"] == pytest.approx(
            result.json["move_mm"]["h1"], abs=0.0051
        )


def test_study_and_chocks(cli, tmp_path):
    study = cli("align", "study", LINE, "--plants", 2, "--method", "auto", "--json").json
    assert study["summary"][0]["Accepted [%]"] == 100
    assert study["curves"]["auto"][-1]["cs"] > 0.9
    gaps = tmp_path / "gaps.csv"
    gaps.write_text("Chock,Gap [cm]\nP1,4.995\n")
    (chock,) = cli("align", "chocks", gaps, "--shrinkage", 0.1, "--json").json["chocks"]
    assert chock["height_mm"] == pytest.approx(50)
