import pytest

from shaftwright.mechanics.line import example_text
from shaftwright.mechanics.line.calculation import Calculation
from shaftwright.reports.document import Facts, Figure
from shaftwright.reports.shaft_line import shaft_line_report
from shaftwright.reports.shaft_particulars import missing_inputs
from shaftwright.results import ResultTable
from shaftwright.workspace.areas import shaft
from tests.fitting import submitted_lines
from tests.fitting.test_pages import click, on_tab, said
from tests.shaft.lines import fault


def contents(line):
    """The report, its tables and figures by caption, and its facts."""
    report = shaft_line_report(Calculation.of(line))
    blocks = [block for section in report.sections for block in section.blocks]
    captioned = {at.caption: at for at in blocks if isinstance(at, ResultTable | Figure)}
    facts = {k: v for at in blocks if isinstance(at, Facts) for k, v in at.entries.items()}
    return report, captioned, facts


def test_a_line_as_it_is_gives_a_whole_submission_that_says_what_is_missing():
    report, shown, facts = contents(fault("ferry"))
    assert (facts["Ship"], facts["Power and speed"]) == ("Not given", "Not given")
    for words in ("rpm of 'hot running'", "gearbox maker", "draughts", "scatter"):
        assert words in facts["Not given"] and words in report.sections[0].blocks[1].detail
    bore = shown["Slope boring"].frame
    assert list(bore["Centre of the bore [mm]"]) == pytest.approx([-0.14, 0.14])
    assert "hot static" in set(shown["Jack-up loads to expect, cold and hot"].frame["Condition"])
    assert "A-bracket, Aft tube and Fwd tube" in facts["1. Sight"]


def test_a_full_submission_has_its_particulars_films_and_double_slope():
    line = submitted_lines.bulker().with_bore("ASTB", [(300, 0.5), (None, 0.2)])
    assert missing_inputs(line) == missing_inputs(submitted_lines.ferry()) == []
    report, shown, facts = contents(
        line.changed(conditions=line.conditions[2:4], flanges=line.flanges[1:])
    )
    assert report.subject.endswith("H2041-425-001 · Revision B")
    assert facts["Torque"].value == pytest.approx(1039.8, abs=0.1)
    assert list(shown["The conditions calculated"].frame["Draught aft [m]"][1:]) == [14.4, 14.4]
    # The bore's own slopes add to the bearing's 0.25 mrad, about its middle.
    heights = [-0.23 * 0.45 - 0.3 * 0.75, -0.23 * 0.45, 0.53 * 0.45]
    assert list(shown["Slope boring"].frame["Centre of the bore [mm]"]) == pytest.approx(heights)
    assert set(shown["Films"].frame["Bearing"]) == {"ASTB", "FSTB", "IB"}
    assert {"The flange's loads in the maker's envelope", "The film along ASTB"} <= set(shown)


def test_the_commands_give_the_tolerances(cli, tmp_path):
    (path := tmp_path / "line.toml").write_text(
        example_text("simple") + "[scatter]\noffset_mm = 0.1\n"
    )
    found = cli("shaft", "tolerances", path, "--json").json
    assert found["chance"]["samples"] == 2000 and found["tolerances"][0]["quantity"] == "Offset"
    assert found["conclusion"]["headline"] in cli("shaft", "tolerances", path).out


def test_the_page_saves_particulars_rules_and_scatter_into_the_line(project, open_page):
    assert "no shaft line yet" in said(open_page("shaft_submission", project))
    name = shaft.LINES.add_text(project, example_text("simple"), "simple").name
    page = open_page("shaft_submission", project)

    def type_in(label, text, tab):
        next(at for at in page.text_input if at.label == label).set_value(text)
        click(on_tab(page, "submission", tab), "Save", "submission", tab)

    assert "The ship's name" in said(page)
    type_in("Ship", "Example Trader", "Document")
    assert "The ship's name" not in said(page)
    on_tab(page, "submission", "Rules")
    next(at for at in page.selectbox if at.label == "Rules").set_value("DNV")
    click(on_tab(page, "submission", "Rules"), "Use these rules", "submission", "Rules")
    on_tab(page, "submission", "Tolerances")
    type_in("Bearing offsets [mm]", "0,1", "Tolerances")
    assert "of lines pass" in said(page)
    line = shaft.LINES.load(shaft.LINES.require(project, name))
    assert (line.submission.ship, line.rules, line.scatter.offset_mm) == (
        "Example Trader",
        "DNV",
        0.1,
    )
