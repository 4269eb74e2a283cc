"""The answer of all three kinds: on its page, on the overview and in the report."""

import pytest

import shaftwright as sw
from pages.widgets.text import plain
from shaftwright.mechanics.line import example_text
from shaftwright.mechanics.line.format_1 import format_1_json
from shaftwright.results import ResultTable
from shaftwright.vibration.speeds import SpeedRange, joined
from shaftwright.vibration.what_if import with_bearing, with_diameter
from shaftwright.workspace.areas import shaft, vibration


def test_ranges_that_overlap_are_one():
    ranges = [SpeedRange(50, 60, "b"), SpeedRange(90, 95, "c"), SpeedRange(40, 70, "a")]
    assert joined([*ranges, SpeedRange(65, 80, "a")]) == [SpeedRange(40, 80, "b; a"), ranges[1]]


def test_the_page_its_what_if_and_the_report(project, open_page):
    item = shaft.LINES.save_text(project, example_text("6s60mc"), "example")
    (status,) = vibration.TOPICS[0].statuses(project)
    page = open_page("shaft_vibration", project)
    assert status.verdict.headline.startswith("Avoid ")
    assert plain(status.verdict.headline) in page.error[0].value

    sections = {at.heading: at.blocks for at in vibration.report(project, item).sections}
    assert sections["Result"][0] == status.verdict
    tables = {at.caption: at.frame for at in sections["Whirling"] if isinstance(at, ResultTable)}
    saved_rpm = sw.whirling(sw.example_line()).critical_speeds[0].rpm
    assert tables["Whirling critical speeds"]["Speed [rpm]"][0] == pytest.approx(saved_rpm)

    def seat():
        return next(at for at in page.text_input if at.label.startswith("Seat"))

    seat().set_value("stiff").run()
    assert any("No change is applied" in at.value for at in page.error)
    seat().set_value("300").run()
    assert plain(status.verdict.headline) not in (*page.error, *page.warning)[0].value
    next(at for at in page.button if at.label == "Save as a new line").click().run()
    softer = shaft.LINES.load(shaft.LINES.items(project)[0])
    assert softer.bearing("Stern tube").whirl_stiffness_kN_mm == 300
    assert sw.whirling(softer).critical_speeds[0].rpm < saved_rpm - 5
    assert shaft.LINES.load(shaft.LINES.get(project, item.name)) == sw.example_line()


def test_a_shorter_overhang_and_a_thicker_shaft_raise_the_whirling_speed():
    line = sw.example_line()
    tried = line, with_bearing(line, "Stern tube", x_mm=1800), with_diameter(line, 1, 540)
    saved, *others = (sw.whirling(at, condition="hot, loaded").modes[0] for at in tried)
    assert all(mode.frequency_Hz > saved.frequency_Hz for mode in others)
    assert with_diameter(line, 0, 450).segments[0].outer_diameter_end_mm == 510


@pytest.mark.parametrize(("tab", "needs"), [("Whirling", "inertia"), ("Axial", "thrust")])
def test_a_line_without_the_data_gets_no_figure(tab, needs):
    found = vibration.assessment_of(sw.example_line("conventional"))
    assert needs in found.missing[tab]
    assert (found.conclusion.headline, found.tables()) == ("Not calculated", [])


def test_vibration_data_outdates_no_alignment(project):
    line = sw.example_line("simple")
    loads = [dict(at) | {"blades": 5, "polar_inertia_kg_m2": 9000} for at in line.loads]
    more = line.changed(loads=loads, thrust_bearing={"x_mm": 100, "stiffness_kN_mm": 900})
    before = shaft.LINES.values.of(shaft.LINES.save_model(project, line))
    assert vibration.TOPICS[0].statuses(project) == []
    after = shaft.LINES.values.of(shaft.LINES.save_model(project, more))
    assert after.digest == before.digest and after.item_digest != before.item_digest
    assert format_1_json(more) == format_1_json(line) != ""
